"""One run of the benchmark: its settings, and how it starts programs and reads their figures."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from .binaries import BenchError, Program

Figures = dict[str, float]


def figures_of(command: Sequence[str], env: Mapping[str, str]) -> Figures:
    """Runs a program that prints lines of `name<TAB>value<TAB>ok`."""
    done = subprocess.run(command, env={**os.environ, **env}, capture_output=True, text=True, errors="replace")
    rows = [line.split("\t") for line in done.stdout.splitlines()]
    if any(row[-1] == "FAIL" for row in rows):
        raise BenchError(f"wrong result: {shlex.join(command)}")
    if done.returncode != 0:
        raise BenchError(f"exit status {done.returncode}: {shlex.join(command)}\n{done.stderr}")
    return {row[0]: float(row[1]) for row in rows if len(row) == 3}


@dataclass(frozen=True)
class Session:
    gridlock: Path
    out: Path
    cache: Path  # gridlock's, empty at the start, so that no code from another build is measured
    cpu: int
    reps: int
    small: bool
    reuse_pocl: bool
    avx2: bool
    failures: list[str] = field(default_factory=list)

    @property
    def size_flags(self) -> list[str]:
        return ["--small"] if self.small else []

    @property
    def pin(self) -> list[str]:
        return ["taskset", "--cpu-list", str(self.cpu)]

    def run(
        self,
        binary: Path,
        args: Sequence[str] = (),
        *,
        pinned: bool = False,
        options: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
    ) -> Figures:
        command = [*(self.pin if pinned else []), str(self.gridlock), "run", *options, "--", str(binary), *args]
        return figures_of(command, {"XDG_CACHE_HOME": str(self.cache), **(env or {})})

    def measure(self, program: Program, name: str, *, pinned: bool = False, options: Sequence[str] = ()) -> Figures:
        """Takes one named measurement of a program that has the command line of harness/command.h."""
        args = [name, str(self.reps), *self.size_flags]
        return self.run(program.built(self.out), args, pinned=pinned, options=options)

    @contextmanager
    def cold(self) -> Iterator["Session"]:
        """The same session with an empty cache."""
        with tempfile.TemporaryDirectory(dir=self.cache) as cache:
            yield replace(self, cache=Path(cache))

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        """Gives a measurement that fails a row that says so, and lets the others go on."""
        try:
            yield
        except BenchError as error:
            print(f"bench: {error}", file=sys.stderr)
            print(f"| {name} | FAILED |", flush=True)
            self.failures.append(name)

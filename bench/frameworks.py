"""What start-up and a launch cost through Python's frameworks."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

from .binaries import BENCH
from .markdown import heading, row, table
from .session import Session, figures_of

# Each has the script programs/frameworks/with_NAME.py. These are the modules that it imports.
FRAMEWORKS = {"torch": "torch", "triton": "torch, triton", "cuda_core": "numpy, cuda.core", "numba": "numba.cuda"}
PYTHON = Path(os.environ.get("PYTHON", BENCH.parent / ".tools/frameworks/bin/python"))


def seconds(action: Callable[[], object], reps: int = 1) -> float:
    times = []
    for _ in range(reps):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def measure(session: Session, name: str) -> None:
    script = str(BENCH / f"programs/frameworks/with_{name}.py")
    imports = seconds(lambda: figures_of([str(PYTHON), "-c", f"import {FRAMEWORKS[name]}"], {}), session.reps)
    with session.cold() as fresh:
        cold = seconds(lambda: fresh.run(PYTHON, [script]))
        warm = seconds(lambda: fresh.run(PYTHON, [script]), session.reps)
        launch = fresh.run(PYTHON, [script, str(session.reps)])["microseconds"]
    row(name, imports, warm, cold, launch)


def run(session: Session, names: list[str]) -> None:
    if not PYTHON.exists():
        print("bench: no frameworks to measure: run `make test-python` once, or set PYTHON", file=sys.stderr)
        return
    heading(
        "Python",
        "A script imports the framework, launches one small kernel and checks its result. The first column is the "
        "import alone, without gridlock.",
    )
    table("framework", "import s", "script s, cache warm", "script s, cache cold", "a launch µs")
    for name in names:
        with session.attempt(name):
            measure(session, name)

"""PoCL, the yardstick: each kernel's time under the best of four settings."""

import json
import subprocess
from typing import NamedTuple

from .binaries import KERNELS_OPENCL, BenchError
from .session import Session, figures_of

# No one setting is PoCL's best for every kernel.
WIDE = {"POCL_VECTORIZER_PREFER_VECTOR_WIDTH": "512"}
SETTINGS = {
    "default": {},
    "wide": WIDE,
    "forced": {**WIDE, "POCL_VECTORIZER_FORCE_VECTOR_WIDTH": "16"},
    "cbs": {**WIDE, "POCL_WORK_GROUP_METHOD": "cbs"},
}


class Best(NamedTuple):
    milliseconds: float
    setting: str


class Pocl:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._binary = KERNELS_OPENCL.built(session.out)
        self._file = session.out / ("pocl-times-small.json" if session.small else "pocl-times.json")
        # Times from before the last build may be of other kernels or sizes.
        current = self._file.exists() and self._file.stat().st_mtime > self._binary.stat().st_mtime
        kept = json.loads(self._file.read_text()) if current else {}
        self._times = {kernel: Best(*best) for kernel, best in kept.items()}

    def describe(self) -> str:
        done = subprocess.run([self._binary, "--list"], capture_output=True, text=True)
        if done.returncode != 0:
            raise BenchError(f"the kernels need PoCL 7.1 (conda-forge's pocl-cpu): {done.stderr.strip()}")
        return done.stderr.strip()

    def best(self, kernel: str) -> Best:
        if not (self._session.reuse_pocl and kernel in self._times):
            self._times[kernel] = min(Best(self._time(kernel, setting), setting) for setting in SETTINGS)
            self._file.write_text(json.dumps(self._times))
        return self._times[kernel]

    def _time(self, kernel: str, setting: str) -> float:
        session = self._session
        # A cache for each setting, so that none reuses code compiled under another.
        cache = session.out / f"pocl-{setting}"
        env = {**SETTINGS[setting], "POCL_CPU_MAX_CU_COUNT": "1", "POCL_CACHE_DIR": str(cache)}
        command = [*session.pin, str(self._binary), "--reps", str(session.reps), *session.size_flags, kernel]
        return figures_of(command, env)[kernel]

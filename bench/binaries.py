"""The benchmark's binaries, each built when it is missing or older than its sources."""

import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent


class BenchError(Exception):
    """Something that the user is told in a sentence."""


@dataclass(frozen=True)
class Program:
    name: str
    source: str
    flags: tuple[str, ...]
    header_folders: tuple[str, ...] = ("harness",)
    needs: str = "nvcc, from the CUDA toolkit"

    def built(self, out: Path) -> Path:
        binary, source = out / self.name, BENCH / self.source
        headers = [header for folder in self.header_folders for header in (BENCH / folder).rglob("*.h")]
        if binary.exists() and all(path.stat().st_mtime < binary.stat().st_mtime for path in [source, *headers]):
            return binary
        compiler = "nvcc" if source.suffix == ".cu" else "c++"
        command = [compiler, "-std=c++20", "-O2", str(source), *self.flags, "-o", str(binary)]
        print(f"bench: building {self.name}", file=sys.stderr)
        if not shutil.which(compiler) or subprocess.run(command).returncode != 0:
            raise BenchError(f"cannot build {self.name}, which needs {self.needs}: {shlex.join(command)}")
        return binary


KERNELS_OPENCL = Program(
    "kernels_opencl",
    "harness/host_opencl.cpp",
    (f'-DBENCH_DIR="{BENCH}"', "-lOpenCL"),
    ("harness", "suites"),
    needs="a C++ compiler and the OpenCL headers and loader (Debian: ocl-icd-opencl-dev)",
)
KERNELS_CUDA = Program(
    "kernels_cuda", "harness/host_cuda.cu", ("-arch=sm_75", "-cudart", "shared"), ("harness", "suites")
)
GROWTH = Program("growth", "programs/growth.cu", ("-arch=sm_90",))
LIBRARY = Program("library", "programs/library.cu", ("-arch=sm_90",))
DRIVER = Program("driver", "programs/driver.cu", ("-cudart", "shared", "-lcuda"))
OVERHEADS = Program("overheads", "programs/overheads.cu", ("-arch=sm_90",))
SMALL = Program("small", "programs/small.cu", ("-arch=sm_90",))
SMALL_SM75 = Program("small_sm75", "programs/small.cu", ("-arch=sm_75",))

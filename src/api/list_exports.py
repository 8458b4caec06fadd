"""Lists the exports and the error texts of the toolkit's runtime and driver, as files to include.

Usage: list_exports.py LIBCUDART INCLUDE_FOLDER NM OUTPUT_FOLDER
"""

import ctypes
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

LAST_ERROR_CODE = 10000

# CUDA 12's names that CUDA 13 has changed, with the same arguments.
RENAMED = {
    **{
        f"cuda{name}_v2": f"cuda{name}"
        for name in (
            "EventElapsedTime",
            "GraphAddDependencies",
            "GraphAddNode",
            "GraphGetEdges",
            "GraphNodeGetDependencies",
            "GraphNodeGetDependentNodes",
            "GraphRemoveDependencies",
            "MemAdvise",
            "MemPrefetchAsync",
            "SignalExternalSemaphoresAsync",
            "StreamUpdateCaptureDependencies",
            "WaitExternalSemaphoresAsync",
        )
    },
    **{
        f"cudaThread{name}": f"cudaDevice{name}"
        for name in ("GetCacheConfig", "GetLimit", "SetCacheConfig", "SetLimit", "Synchronize")
    },
    "cudaStreamGetCaptureInfo_v3": "cudaStreamGetCaptureInfo",
    "cudaThreadExit": "cudaDeviceReset",
}
# Those that it has removed, and that are not implemented.
REMOVED = ["cudaLaunchCooperativeKernelMultiDevice", "cudaSetDoubleForDevice", "cudaSetDoubleForHost"]


def functions_of(library: str, nm: str) -> list[str]:
    symbols = subprocess.check_output([nm, "--dynamic", "--defined-only", library], text=True)
    return re.findall(r" T (\w+)", symbols)


def exports(names: list[str]) -> Iterator[str]:
    per_thread = {name[:-5]: name[-5:] for name in names if name.endswith(("_ptsz", "_ptds"))}
    plain = [name for name in names if not name.endswith(("_ptsz", "_ptds"))] + REMOVED
    yield from (f"ENTRY_POINT({name})\n" for name in plain)
    yield from (f"PER_THREAD_FORM({name}{suffix}, {name})\n" for name, suffix in per_thread.items())

    adapted = re.findall(r" cuda12_(\w+)\(", Path(__file__).parent.joinpath("cudart/cuda12.cpp").read_text())
    targets = {name: name for name in plain} | RENAMED | {name: f"cuda12_{name}" for name in adapted}
    for name, target in targets.items():
        yield f'CUDA12_FORM({name}, {target}, "")\n'
        if suffix := per_thread.get(re.sub(r"_v\d$", "", name)):
            yield f"CUDA12_FORM({name}{suffix}, {target}, PER_THREAD)\n"


def error_texts(library: str) -> Iterator[str]:
    runtime = ctypes.CDLL(library)
    runtime.cudaGetErrorName.restype = runtime.cudaGetErrorString.restype = ctypes.c_char_p
    for code in range(LAST_ERROR_CODE + 1):
        name = runtime.cudaGetErrorName(code).decode()
        if name.startswith("cuda"):
            description = runtime.cudaGetErrorString(code).decode()
            yield f"{{{code}, {json.dumps(name)}, {json.dumps(description)}}},\n"


class DriverFunction(NamedTuple):
    name: str
    since: int
    suffix: str  # of a per-thread form
    plain: str  # the symbol without that

    @property
    def symbol(self) -> str:
        return self.plain + self.suffix


def driver_functions(include: Path) -> list[DriverFunction]:
    """The toolkit has no driver, but it has a type for each version of each function. Symbols count those versions."""
    typedefs = "".join(path.read_text(errors="replace") for path in include.glob("cuda*Typedefs.h"))
    found = re.findall(r"\*\s*PFN_(cu\w+?)_v(\d+)(_pt..)?\)", typedefs)
    forms = sorted({(name, int(since), suffix) for name, since, suffix in found})
    counts: dict[str, int] = {}
    functions = []
    for name, since, suffix in forms:
        counts[name] = counts.get(name, 0) + (not suffix)
        functions.append(DriverFunction(name, since, suffix, name if counts[name] <= 1 else f"{name}_v{counts[name]}"))
    return functions


def driver_exports(functions: list[DriverFunction]) -> Iterator[str]:
    yield from (f"DRIVER_ENTRY_POINT({each.symbol})\n" for each in functions if not each.suffix)
    yield from (f"PER_THREAD_FORM({each.symbol}, {each.plain})\n" for each in functions if each.suffix)


def driver_versions(functions: list[DriverFunction]) -> Iterator[str]:
    for each in functions:
        yield f"VERSION({each.name}, {each.since}, {json.dumps(bool(each.suffix))}, {each.symbol})\n"


def driver_errors(include: Path) -> Iterator[str]:
    header = include.joinpath("cuda.h").read_text(errors="replace")
    yield from (f"ERROR({name})\n" for name in re.findall(r"^ +(CUDA_SUCCESS|CUDA_ERROR_\w+) += ", header, re.M))


def main() -> None:
    library, include, nm, folder = sys.argv[1:]
    driver = driver_functions(Path(include))
    lists = {
        "exports.inc": [*exports(functions_of(library, nm)), *driver_exports(driver)],
        "error_texts.inc": [*error_texts(library)],
        "driver_versions.inc": [*driver_versions(driver)],
        "driver_errors.inc": [*driver_errors(Path(include))],
    }
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, lines in lists.items():
        Path(folder, name).write_text("".join(lines))


if __name__ == "__main__":
    main()

"""Lists the exports and the error texts of the toolkit's runtime, for exports.cpp and errors.cpp.

Usage: list_runtime.py LIBCUDART NM OUTPUT_FOLDER
"""

import ctypes
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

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

    adapted = re.findall(r" cuda12_(\w+)\(", Path(__file__).with_name("cuda12.cpp").read_text())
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


def main() -> None:
    library, nm, folder = sys.argv[1:]
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, "exports.inc").write_text("".join(exports(functions_of(library, nm))))
    Path(folder, "error_texts.inc").write_text("".join(error_texts(library)))


if __name__ == "__main__":
    main()

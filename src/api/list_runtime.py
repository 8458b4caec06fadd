"""Lists the exports and the error texts of the toolkit's runtime, for exports.cpp and errors.cpp.

Usage: list_runtime.py LIBCUDART NM OUTPUT_FOLDER
"""

import ctypes
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

LAST_ERROR_CODE = 10000


def exports(library: str, nm: str) -> Iterator[str]:
    symbols = subprocess.check_output([nm, "--dynamic", "--defined-only", library], text=True)
    for line in symbols.splitlines():
        _, kind, versioned = line.split()
        name = versioned.partition("@")[0]
        if name.endswith(("_ptsz", "_ptds")):
            yield f"PER_THREAD_FORM({name}, {name.rpartition('_')[0]})\n"
        elif kind == "T":
            yield f"ENTRY_POINT({name})\n"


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
    Path(folder, "exports.inc").write_text("".join(exports(library, nm)))
    Path(folder, "error_texts.inc").write_text("".join(error_texts(library)))


if __name__ == "__main__":
    main()

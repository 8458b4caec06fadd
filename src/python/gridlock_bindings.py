"""Gives cuda.bindings, and so CuPy, gridlock's runtime in place of the stripped copy of NVIDIA's that it carries.

Cython modules call the runtime through the table of C functions that cuda.bindings.cyruntime publishes.
"""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder
from types import ModuleType

MODULE = "cuda.bindings.cyruntime"


def redirect(table: dict[str, object]) -> None:
    import ctypes  # only a process that uses CUDA pays for it

    signature_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
    new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_void_p] * 3)(("PyCapsule_New", ctypes.pythonapi))
    runtime = ctypes.CDLL("libcudart.so.13")
    per_thread = os.environ.get("CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM", "0") != "0"
    suffixes = ("_ptsz", "_ptds", "") if per_thread else ("",)
    for name, capsule in table.items():
        if forms := [name + suffix for suffix in suffixes if hasattr(runtime, name + suffix)]:
            table[name] = new_capsule(runtime[forms[0]], signature_of(capsule), None)


class Loader(ExtensionFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        # CUDA 12 has other arguments under the same names.
        if sys.modules["cuda.bindings"].__version__.startswith("13."):
            redirect(module.__pyx_capi__)


class Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name == MODULE else None
        if spec and isinstance(spec.loader, ExtensionFileLoader):
            spec.loader = Loader(name, spec.loader.path)
        return spec


def install() -> None:
    sys.meta_path.insert(0, Finder)

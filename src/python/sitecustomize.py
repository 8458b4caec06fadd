"""Python runs this as it starts. It stands before any other module of this name, and so runs that one too."""

import os
import sys
from importlib.machinery import PathFinder

import gridlock_bindings


def run_hidden_namesake() -> None:
    folder = os.path.dirname(__file__)
    spec = PathFinder.find_spec(__name__, [entry for entry in sys.path if os.path.abspath(entry) != folder])
    if spec and spec.loader:
        from importlib.util import module_from_spec

        sys.modules[__name__] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


gridlock_bindings.install()
run_hidden_namesake()

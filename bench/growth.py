"""How time and memory grow from a usual input to one ten times its size."""

import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass

from .binaries import GROWTH, BenchError
from .markdown import heading, row, table
from .session import Session

HEAD = ".version 8.0\n.target sm_80\n.address_size 64\n"
STEP = """ld.global.u32 %r1, [%rd0 + {0}]; mad.lo.u32 %r0, %r0, %r1, {0};
xor.b32 %r0, %r0, %r1; st.global.u32 [%rd0], %r0;
"""
REGISTERS = ".reg .b32 %r<2>; .reg .b64 %rd<1>; .reg .pred %p;"


def kernel(name: str, statements: str) -> str:
    start = f"{REGISTERS} ld.param.u64 %rd0, [p]; mov.u32 %r0, %tid.x;"
    return f".entry {name}(.param .u64 p) {{ {start}\n{statements} ret; }}\n"


def straight(statements: int) -> str:
    return kernel("k", "".join(STEP.format(4 * index) for index in range(statements // 4)))


def module(kernels: int) -> str:
    return straight(100) + "".join(straight(100).replace("entry k", f"entry k{index}") for index in range(kernels - 1))


def branches(depth: int) -> str:
    opening = "".join(f"{STEP.format(4 * n)} setp.eq.u32 %p, %r0, {n}; @%p bra L{n};\n" for n in range(depth))
    return kernel("k", opening + "".join(f"L{n}: {STEP.format(4 * n)}" for n in reversed(range(depth))))


def calls(depth: int) -> str:
    def function(n: int) -> str:
        deeper = f"call f{n - 1}, (%rd0);" if n else ""
        start = f"{REGISTERS} mov.b64 %rd0, p; mov.u32 %r0, %tid.x;"
        return f".func f{n}(.reg .b64 p) {{ {start} {STEP.format(4)} {deeper} }}\n"

    return "".join(map(function, range(depth))) + kernel("k", f"call f{depth - 1}, (%rd0);")


@dataclass(frozen=True)
class Case:
    unit: str
    usual: int
    ptx: Callable[[int], str] | None = None  # to compile; else the case is one of programs/growth.cu


CASES = {
    "module": Case("kernels in a module, one compiled", 1000, module),
    "statements": Case("statements in a kernel", 1000, straight),
    "nesting": Case("nested branches", 10, branches),
    "calls": Case("nested calls", 20, calls),
    "recursion": Case("levels of recursion, in 262,144 threads", 20),
    "printf": Case("lines of `printf`", 50_000),
    "heap": Case("calls of device `malloc`", 20_000),
    "memory": Case("MiB of device memory, all written", 100),
    "launches": Case("launches", 20_000),
}
NAMES = [f"growth_{name}" for name in CASES]


def cost(command: list[str], text: str, session: Session) -> tuple[float, float]:
    """Milliseconds of CPU time, and the peak resident MiB."""
    usage = ["/usr/bin/time", "--format", "%U %S %M"]
    environment = {**os.environ, "XDG_CACHE_HOME": str(session.cache)}
    done = subprocess.run(
        usage + command, input=text, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, env=environment
    )
    if done.returncode != 0:
        raise BenchError(done.stderr)
    user, system, kibibytes = map(float, done.stderr.split()[-3:])
    return (user + system) * 1e3, kibibytes / 1024


def measure(session: Session, name: str, size: int) -> tuple[float, float]:
    if make_ptx := CASES[name].ptx:
        compiler = session.gridlock.parent.parent / "libexec/gridlock/gridlock-compile"
        command = [str(compiler), "k", "256", "1", "1"]
        text = HEAD + make_ptx(size)
    else:
        command, text = [str(session.gridlock), "run", "--jobs=1", str(GROWTH.built(session.out)), name, str(size)], ""
    return min(cost(command, text, session) for _ in range(session.reps))


def run(session: Session, names: list[str]) -> None:
    heading("Growth", "CPU time and peak memory, of compiling a kernel or of a whole run with a warm cache.")
    table("input", "usual size", "ms", "MiB", "ten times: ms", "MiB")
    for name in (name.removeprefix("growth_") for name in names):
        case = CASES[name]
        with session.attempt(name):
            row(
                case.unit,
                f"{case.usual:,}",
                *measure(session, name, case.usual),
                *measure(session, name, 10 * case.usual),
            )

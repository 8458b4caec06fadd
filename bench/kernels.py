"""The suites of kernels, under gridlock and under PoCL."""

import re
from statistics import geometric_mean

from .binaries import BENCH, KERNELS_CUDA
from .markdown import heading, number, row, table
from .pocl import Pocl
from .session import Session

NATIVE: dict[str, dict[str, str]] = {"gridlock": {}}
AVX2 = {"AVX2": {"GRIDLOCK_CPU": "x86-64-v3"}}


def suites() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for suite, kernel in re.findall(r"\bX\((\w+), (\w+)\)", (BENCH / "suites/cases.h").read_text()):
        found.setdefault(suite, []).append(kernel)
    return found


def summarise(ratios: list[dict[str, float]]) -> None:
    means: list[str | float] = []
    worst: list[str] = []
    for column in ratios:
        kernel = max(column, key=column.__getitem__)
        means += ["", geometric_mean(column.values())]
        worst += [kernel, number(column[kernel])]
    row("**geometric mean**", "", "", *means)
    row("**worst**", "", "", *worst)


def compare(session: Session, pocl: Pocl, suite: str, kernels: list[str]) -> None:
    binary = KERNELS_CUDA.built(session.out)
    targets = NATIVE | AVX2 if session.avx2 else NATIVE
    table(suite, "PoCL ms", "setting", *(title for target in targets for title in (f"{target} ms", "ratio")))
    ratios: list[dict[str, float]] = [{} for _ in targets]
    for kernel in kernels:
        with session.attempt(kernel):
            best = pocl.best(kernel)
            args = ["--reps", str(session.reps), *session.size_flags, kernel]
            times = [session.run(binary, args, pinned=True, env=env)[kernel] for env in targets.values()]
            cells: list[float] = []
            for column, time in zip(ratios, times, strict=True):
                column[kernel] = time / best.milliseconds
                cells += [time, column[kernel]]
            row(kernel, *best, *cells)
    # A mean without the kernels that failed would flatter.
    if len(ratios[0]) == len(kernels) > 1:
        summarise(ratios)


def run(session: Session, names: list[str]) -> None:
    pocl = Pocl(session)
    reused = " PoCL's times are from an earlier run, where it had them." if session.reuse_pocl else ""
    text = f"One core; the ratio is gridlock's time over PoCL's. {pocl.describe()}.{reused}"
    heading("Kernels against PoCL", text)
    for suite, kernels in suites().items():
        if chosen := [kernel for kernel in kernels if kernel in names]:
            compare(session, pocl, suite, chosen)

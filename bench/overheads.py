"""What a program pays around its kernels."""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from .binaries import DRIVER, OVERHEADS, SMALL, SMALL_SM75
from .markdown import heading, number, row, table
from .session import Session

Rows = Iterator[tuple[str, float, str]]  # what, how much, the unit


def start_to_exit_ms(session: Session, binary: Path) -> float:
    start = time.perf_counter()
    session.run(binary)
    return (time.perf_counter() - start) * 1e3


def starts(session: Session, binary: Path, label: str) -> Rows:
    colds, warms = [], []
    for _ in range(session.reps):
        with session.cold() as fresh:
            colds.append(start_to_exit_ms(fresh, binary))
            warms.append(start_to_exit_ms(fresh, binary))
    yield f"{label}, start to exit, cache warm", min(warms), "ms"
    yield f"{label}, start to exit, cache cold", min(colds), "ms"


def startup(session: Session) -> Rows:
    yield from starts(session, SMALL.built(session.out), "a small program")
    yield from starts(session, SMALL_SM75.built(session.out), "the same built for an older GPU")


def driver(session: Session) -> Rows:
    folder = session.gridlock.resolve().parents[1] / "lib/gridlock/driver"
    program = replace(DRIVER, flags=(*DRIVER.flags, f"-L{folder}"))
    yield from starts(session, program.built(session.out), "a small program for the driver API")
    yield "a launch through the driver API", session.measure(program, "launches")["microseconds"], "µs"


def launches(session: Session) -> Rows:
    yield "empty launches, back to back", session.measure(OVERHEADS, "launches")["per_second"], "a second"
    yield "an empty launch and a synchronise", session.measure(OVERHEADS, "round_trips")["microseconds"], "µs"


def copies(session: Session) -> Rows:
    rates = session.measure(OVERHEADS, "copies")
    yield "copy, host to device", rates["to_device"], "GB/s"
    yield "copy, device to device", rates["on_device"], "GB/s"
    yield "copy, device to host", rates["to_host"], "GB/s"


def grid_sync(session: Session) -> Rows:
    figures = session.measure(OVERHEADS, "grid_sync")
    yield f"`grid.sync()`, {figures['blocks']:.0f} blocks of 256 threads", figures["microseconds"], "µs"


def scaling(session: Session) -> Rows:
    cores = len(os.sched_getaffinity(0))
    one, every = (
        session.measure(OVERHEADS, "compute", options=["--jobs", str(jobs)])["milliseconds"] for jobs in (1, cores)
    )
    yield "a compute-bound kernel, `--jobs 1`", one, "ms"
    yield f"the same, `--jobs {cores}`", every, "ms"
    yield f"speed-up on {cores} cores", one / every, "times"


def memory(session: Session) -> Rows:
    session.measure(OVERHEADS, "memory")  # fills the cache
    for name in ("memory", "memory_grid", "memory_launches"):
        figures = session.measure(OVERHEADS, name)
        work = f"a grid of {number(figures['blocks'])} blocks and {number(figures['launches'])} launches"
        yield f"peak memory, {work}", figures["mebibytes"], "MiB"


MEASURES: dict[str, Callable[[Session], Rows]] = {
    measure.__name__: measure for measure in (startup, launches, driver, copies, grid_sync, scaling, memory)
}


def run(session: Session, names: list[str]) -> None:
    heading(
        "Overheads",
        "Every core, unless a row says otherwise. Memory is the peak resident size of `gridlock run` plus that of "
        "a program with four bytes of data, with a warm cache.",
    )
    table("measure", "value", "unit")
    for name in names:
        with session.attempt(name):
            for cells in MEASURES[name](session):
                row(*cells)

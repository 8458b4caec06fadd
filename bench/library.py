"""CUB and warp shuffles, against plain C++ on one thread."""

from dataclasses import replace

from .binaries import LIBRARY
from .markdown import heading, row, table
from .session import Session

CASES = {
    "cub_scan": "`std::partial_sum`",
    "cub_reduce": "`std::accumulate`",
    "cub_radix_sort": "`std::sort`",
    "shuffle_sort": "`std::sort` of each 32",
}


def run(session: Session, names: list[str]) -> None:
    LIBRARY.built(session.out)
    heading(
        "Library code against plain C++",
        "One core; the ratio is gridlock's time over that of C++ at -O2. The first launch is timed to its end, "
        "with an empty cache and every core.",
    )
    table("case", "ints", "C++", "C++ ms", "gridlock ms", "ratio", "cold first launch ms")
    for name in names:
        with session.attempt(name), session.cold() as cold:
            first = replace(cold, reps=1).measure(LIBRARY, name)["first"]
            warm = cold.measure(LIBRARY, name, pinned=True)
            plain, best = warm["plain"], warm["best"]
            row(name, warm["elements"], CASES[name], plain, best, best / plain, first)

"""With a number of repetitions as its argument, a script times its launch. Without, it launches once."""

import sys
import timeit
from collections.abc import Callable

LAUNCHES = 1000


def main(launch: Callable[[], object], count: Callable[[], float]) -> None:
    """Each `launch` adds one to a number on the GPU, which `count` waits for and returns."""
    launch()
    assert count() == 1

    def batch() -> None:
        for _ in range(LAUNCHES):
            launch()
        count()

    if len(sys.argv) > 1:
        reps = int(sys.argv[1])
        best = min(timeit.repeat(batch, number=1, repeat=reps))
        print("microseconds", best / LAUNCHES * 1e6, "ok" if count() == 1 + reps * LAUNCHES else "FAIL", sep="\t")

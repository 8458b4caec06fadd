"""Measures gridlock's speed and overheads, and prints Markdown tables."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from . import frameworks, growth, kernels, library, overheads
from .binaries import BENCH, BenchError
from .session import Session

SECTIONS = {
    "kernels": kernels.run,
    "library": library.run,
    "overheads": overheads.run,
    "frameworks": frameworks.run,
    "growth": growth.run,
}


def parse_arguments() -> argparse.Namespace:
    build = BENCH.parent / "build"
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="sections, suites, kernels or measurements (default: all)")
    add("--list", action="store_true", help="print the names")
    add("--gridlock", type=Path, default=build / "bin/gridlock", help="the gridlock to measure")
    add("--out", type=Path, default=build / "benchmark", help="folder for the binaries, and PoCL's caches and times")
    add("--reuse-pocl", action="store_true", help="take PoCL's times from an earlier run with the same --out")
    add("--no-avx2", action="store_true", help="leave out the columns for code restricted to AVX2")
    add("--cpu", type=int, default=max(os.sched_getaffinity(0)), help="core for one-core times (default: the last)")
    add("--reps", type=int, default=5, help="repetitions; the fastest counts (default: 5)")
    add("--small", action="store_true", help="small sizes, to check results rather than to time them")
    args = parser.parse_args()
    if args.reps < 2:
        parser.error("--reps must be at least 2: the first repetition includes compilation")
    if args.cpu not in os.sched_getaffinity(0):
        parser.error(f"--cpu must be one of {sorted(os.sched_getaffinity(0))}")
    return args


def groups() -> dict[str, list[str]]:
    """The measurements that each section and suite stands for."""
    suites = kernels.suites()
    every_kernel = [kernel for suite in suites.values() for kernel in suite]
    return {
        "kernels": every_kernel,
        **suites,
        "library": list(library.CASES),
        "overheads": list(overheads.MEASURES),
        "frameworks": list(frameworks.FRAMEWORKS),
        "growth": growth.NAMES,
    }


def choose(names: list[str]) -> dict[str, list[str]]:
    """The chosen measurements of each section that has any."""
    known = groups()
    wanted = {member for name in names or SECTIONS for member in known.get(name, [name])}
    if unknown := wanted.difference(*known.values()):
        raise BenchError(f"nothing is called {', '.join(sorted(unknown))}; --list prints the names")
    chosen = {section: [name for name in known[section] if name in wanted] for section in SECTIONS}
    return {section: members for section, members in chosen.items() if members}


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), "Unknown CPU")
    return f"{model}, {len(os.sched_getaffinity(0))} cores; load average {os.getloadavg()[0]:.1f} at the start."


def measure(args: argparse.Namespace) -> None:
    chosen = choose(args.names)
    if not args.gridlock.is_file():
        raise BenchError(f"there is no {args.gridlock}: run `make`, or name one with --gridlock")
    out = args.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    print(f"# Benchmark{' (small sizes)' if args.small else ''}\n\n{describe_machine()}")
    with tempfile.TemporaryDirectory(prefix="cache-", dir=out) as cache:
        session = Session(
            gridlock=args.gridlock.resolve(),
            out=out,
            cache=Path(cache),
            cpu=args.cpu,
            reps=args.reps,
            small=args.small,
            reuse_pocl=args.reuse_pocl,
            avx2=not args.no_avx2,
        )
        for section, names in chosen.items():
            SECTIONS[section](session, names)
    if session.failures:
        raise BenchError(f"failed: {', '.join(session.failures)}")


def main() -> None:
    args = parse_arguments()
    if args.list:
        for group, members in groups().items():
            print(f"{group}: {' '.join(members)}")
        return
    try:
        measure(args)
    except (BenchError, OSError) as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()

"""Runs the scenarios of streams.cu under gridlock, and compares each pass or hang with the H100's.

Seeds on which the H100 itself varied are left out. The check fails unless 98% of the others agree.
"""

import argparse
import csv
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

RECORDING = Path(__file__).parent.parent / "recordings/h100/scenarios.tsv"
HANG_STATUS = 120
LEAST_AGREEMENT = 0.98


def recorded_outcomes(first: int, last: int) -> dict[int, str]:
    with RECORDING.open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if first <= int(row["seed"]) <= last]
    stable = [row for row in rows if "0" in (row["passes"], row["hangs"])]
    return {int(row["seed"]): "pass" if row["hangs"] == "0" else "hang" for row in stable}


def outcomes(gridlock: str, program: str, seeds: list[int]) -> Iterator[str]:
    """One process runs seeds until one hangs, and the next goes on from there."""
    while seeds:
        command = [gridlock, "run", "--gpu", "h100", "--time-limit", "100", "--", program, *map(str, seeds)]
        done = subprocess.run(command, capture_output=True, text=True)
        found = [line.split()[1] for line in done.stdout.splitlines()]
        if done.returncode == HANG_STATUS:
            found.append("hang")
        elif done.returncode != 0:
            sys.exit(f"exit status {done.returncode} after {len(found)} seeds from {seeds[0]} on:\n{done.stderr}")
        yield from found
        seeds = seeds[len(found) :]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gridlock")
    parser.add_argument("program", help="streams.cu, built for sm_90")
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("last", type=int, help="the last seed")
    args = parser.parse_args()

    recorded = recorded_outcomes(args.first, args.last)
    agreed = 0
    for seed, outcome in zip(recorded, outcomes(args.gridlock, args.program, list(recorded)), strict=True):
        if outcome == recorded[seed]:
            agreed += 1
        else:
            print(f"seed {seed}: {outcome} under gridlock, {recorded[seed]} on the H100", flush=True)
    print(f"{agreed} of {len(recorded)} seeds agree; the H100 hung on {list(recorded.values()).count('hang')}")
    return 0 if agreed >= LEAST_AGREEMENT * len(recorded) else 1


if __name__ == "__main__":
    sys.exit(main())

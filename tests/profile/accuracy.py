"""Compares `gridlock profile` with the H100's recordings.

BUILD_DIR=build python3 tests/profile/accuracy.py held-out|development|calibration [PATTERN]
"""

import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUILD = Path(os.environ["BUILD_DIR"]).resolve()
RECORDINGS = Path(__file__).resolve().parent.parent / "recordings/h100/timing"
PROFILED_ROUNDS = 4  # as in probes/timing/harness.h; a case of `suites` has one
# For each set: its programs, and which of their cases belong to it.
SETS = {
    "calibration": {"calibration": ""},
    "development": {"development": "", "suites": "^(core|more)"},
    "held-out": {"held_out": "", "suites": "^unseen"},
}


@dataclass
class Result:
    name: str
    measured_us: float
    estimated_us: float
    launches: Any

    @property
    def error(self) -> float:
        return self.estimated_us / self.measured_us - 1


def launches_of(program: str, case: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        command = [BUILD / "bin/gridlock", "profile", "--report", report, BUILD / "tests/profile" / program, case]
        done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(f"{case} ended with {done.returncode}: {done.stderr}")
        return json.loads(report.read_text())["launches"]


def compare(which: str, pattern: str = "") -> list[Result]:
    results = []
    for program, own in SETS[which].items():
        for row in (RECORDINGS / f"{program}.tsv").read_text().splitlines():
            name, in_graph, _ = row.split("\t")
            if re.search(own, name) and re.search(pattern, name):
                launches = launches_of(program, name)
                total = sum(launch["estimated_us"] * launch["count"] for launch in launches)
                rounds = 1 if program == "suites" else PROFILED_ROUNDS
                results.append(Result(name, float(in_graph), total / rounds, launches))
    return results


def median_error(results: list[Result]) -> float:
    return statistics.median(abs(result.error) for result in results)


def pairs(results: list[Result]) -> dict[tuple[str, str], bool]:
    """For each faster and slower variant of one family, over 10% apart on the H100: does the estimate agree?"""
    return {
        (fast.name, slow.name): fast.estimated_us < slow.estimated_us
        for fast, slow in itertools.permutations(results, 2)
        if fast.name.split("/")[0] == slow.name.split("/")[0] and slow.measured_us > 1.1 * fast.measured_us
    }


def main(arguments: list[str]) -> None:
    if not 1 <= len(arguments) <= 2 or arguments[0] not in SETS:
        sys.exit(__doc__)
    results = compare(*arguments)
    for result in results:
        launch = max(result.launches, key=lambda one: one["estimated_us"] * one["count"])
        busiest = ", ".join(f"{unit} {share:.0%}" for unit, share in list(launch["utilisation"].items())[:2])
        times = f"{result.measured_us:9.2f} {result.estimated_us:9.2f} {result.error:+6.0%}"
        print(f"{result.name:30} {times}  {launch['bound']:8} {busiest}")
    judged = pairs(results)
    close = sum(abs(result.error) <= 0.2 for result in results)
    print(f"median error {median_error(results):.1%} over {len(results)} kernels, {close} within 20%")
    print(f"{sum(judged.values())} of {len(judged)} pairs in order")
    for (fast, slow), agrees in judged.items():
        if not agrees:
            print(f"  wrong: {fast} is faster than {slow}")


if __name__ == "__main__":
    main(sys.argv[1:])

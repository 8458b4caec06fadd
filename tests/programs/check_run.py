"""Runs one program under gridlock, and compares the verdict with the one that is expected.

A .cu file in this folder declares, in comments at the margin:

    // nvcc: FLAG...                                   a build; every run is made with each
    // run: OPTION... [-- ARG...] => OUTCOME [CAUSE]   a run; write a|b if either cause is right
    // says: TEXT                                      the last run prints this, on either stream
    // never: TEXT                                     and does not print this
    // exit: STATUS                                    the program's own status in a pass, if not 0

Line breaks and margins in gridlock's wrapped text count as one space.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

STATUSES = {"hang": 120, "finding": 121, "unsupported": 122, "time-limit": 124}
SECONDS = "60"  # a run that takes longer says where it stands, and fails
# Each run is made as machine code, and starting as bytecode, whatever the cache holds.
INTERPRETED_STEPS = ("0", "1000000")


@dataclass
class Run:
    line: str
    says: list[str] = field(default_factory=list)
    never: list[str] = field(default_factory=list)
    exit: int = 0


def declared_runs(source: Path) -> list[Run]:
    runs: list[Run] = []
    for key, text in re.findall(r"^// (run|says|never|exit): *(.*)$", source.read_text(), re.MULTILINE):
        if key == "run":
            runs.append(Run(text))
        elif key == "exit":
            runs[-1].exit = int(text)
        else:
            getattr(runs[-1], key).append(text)
    return runs


def unwrapped(text: str) -> str:
    return " ".join(re.sub(r"\n +\|", " ", text).split())


def faults(gridlock: str, verb: str, program: str, run: Run, steps: str) -> list[str]:
    invocation, _, verdict = run.line.partition("=>")
    words = shlex.split(invocation)
    end = words.index("--") if "--" in words else len(words)
    outcome, _, causes = verdict.strip().partition(" ")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "report.json")
        options = ["--time-limit", SECONDS, "--report", str(path), *words[:end]]
        command = [gridlock, verb, *options, "--", program, *words[end + 1 :]]
        environment = {**os.environ, "GRIDLOCK_INTERPRET": steps}
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", env=environment)
        print(f"GRIDLOCK_INTERPRET={steps} " + shlex.join(command), done.stdout, done.stderr, sep="\n")
        if not path.exists():
            return [f"no report, and exit status {done.returncode}"]
        report = json.loads(path.read_text())

    output = unwrapped(f"{done.stdout}\n{done.stderr}")
    cause = report["findings"][0]["cause"] if report["findings"] else ""
    status = STATUSES.get(outcome, run.exit)
    checks = [
        (report["outcome"] == outcome, f"the outcome is {report['outcome']}, not {outcome}"),
        (not causes or cause in causes.split("|"), f"the cause is '{cause}', not {causes}"),
        (done.returncode == status, f"the exit status is {done.returncode}, not {status}"),
        *((unwrapped(text) in output, f"the output lacks: {text}") for text in run.says),
        *((unwrapped(text) not in output, f"the output has: {text}") for text in run.never),
    ]
    return [fault for holds, fault in checks if not holds]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gridlock")
    parser.add_argument("program")
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--declared", nargs=2, metavar=("SOURCE", "NUMBER"), help="a source's run, counted from 1")
    which.add_argument("--run", help="what would follow '// run:'")
    parser.add_argument("--says", action="append", default=[], help="with --run")
    parser.add_argument("--verb", default="run")
    args = parser.parse_args()

    run = (
        declared_runs(Path(args.declared[0]))[int(args.declared[1]) - 1] if args.declared else Run(args.run, args.says)
    )
    found = [
        fault for steps in INTERPRETED_STEPS for fault in faults(args.gridlock, args.verb, args.program, run, steps)
    ]
    for fault in found:
        print("WRONG:", fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())

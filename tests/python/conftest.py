"""Runs the scripts in programs/ under gridlock, with the interpreter that runs these tests."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
BUILD = Path(os.environ.get("BUILD_DIR", Path(__file__).parents[2] / "build"))
SECONDS = "1200"  # a run that takes longer says where it stands, and fails

collect_ignore = ["programs"]


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    report: dict

    def expect(self, outcome, cause=None):
        """Asserts the verdict, and returns the root cause if there is one."""
        shown = f"{self.stdout}\n{self.stderr}"
        assert self.report["outcome"] == outcome, shown
        if outcome == "pass":
            assert self.status == 0, shown
            return None
        assert cause in (None, self.report["findings"][0]["cause"]), shown
        return self.report["findings"][0]


@pytest.fixture(scope="session")
def gridlock(tmp_path_factory):
    """gridlock("script.py", "argument", options=["--gpu", "h20"]), where the script is in programs/."""

    def run(*arguments, options=(), verb="run", variables=None):
        report = tmp_path_factory.mktemp("run") / "report.json"
        command = [BUILD / "bin/gridlock", verb, "--time-limit", SECONDS, "--report", report, *options]
        environment = {
            **os.environ,
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "XDG_CACHE_HOME": str(BUILD / "test-cache"),
            **(variables or {}),
        }
        done = subprocess.run(
            [*command, "--", sys.executable, *arguments], cwd=PROGRAMS, env=environment, capture_output=True, text=True
        )
        assert report.exists(), done.stderr
        return Run(done.returncode, done.stdout, done.stderr, json.loads(report.read_text()))

    return run


@pytest.fixture(scope="session")
def line_of():
    """The number of the first line of a file in programs/ that holds a text."""

    def find(program, text):
        lines = (PROGRAMS / program).read_text().splitlines()
        return next(number for number, line in enumerate(lines, 1) if text in line)

    return find

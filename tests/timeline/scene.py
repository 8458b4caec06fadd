"""What the tests of the trace and of the page share."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["BUILD_DIR"])
GRIDLOCK = str(BUILD / "bin/gridlock")
SCENES, EXCHANGE, TWO_KERNELS = (str(BUILD / "tests/timeline" / name) for name in ("scenes", "exchange", "two_kernels"))


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="é dir ")))

    def write(self, option: str, verb: str, words: tuple[str, ...], status: int) -> Path:
        """Runs gridlock, checks how it ends and that it leaves no logs behind, and returns the option's file."""
        scratch = self.folder / "scratch"
        scratch.mkdir(exist_ok=True)
        file = self.folder / "out.html"
        command = [GRIDLOCK, verb, option, str(file), *words]
        ended = subprocess.run(command, capture_output=True, env={**os.environ, "TMPDIR": str(scratch)})
        self.assertEqual(ended.returncode, status, ended.stderr)
        self.assertEqual(list(scratch.iterdir()), [])
        return file

"""Runs the gridlock commands in the indented blocks of README.md and docs/.

One must not end with `unsupported` or fail to start. After one with a `$` prompt, the next line must begin a line of
what it prints. `./app` and `./program` stand for a small CUDA program. A synopsis, or a command for another project's
build or for Python, is only checked for options that do not exist.
"""

import os
import re
import subprocess
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["BUILD_DIR"])
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMAND = re.compile(r"^    (\$ )?(?:build/bin/)?(gridlock [a-z].*)\n(?:    (?!\$ )(.*))?", re.MULTILINE)
NOT_RUNNABLE = re.compile(r"\[[A-Z-]|\b(PROGRAM|FILE|cmake|ctest|pytest|python3?)\b")
os.environ["PATH"] = f"{BUILD / 'bin'}:{Path(os.environ['NVCC']).parent}:{os.environ['PATH']}"


def commands() -> Iterator[tuple[str, str, str]]:
    """Each with its page, and with the line that it is shown to print."""
    for page in PAGES:
        text = page.read_text()
        for line in re.finditer(r"^", text, re.MULTILINE):
            if found := COMMAND.match(text, line.start()):
                yield page.name, found[2], (found[3] or "") if found[1] else ""


def shell(command: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, shell=True, input=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


class Docs(unittest.TestCase):
    def setUp(self) -> None:
        os.chdir(self.enterContext(tempfile.TemporaryDirectory()))
        for name in ("app", "program"):
            Path(name).symlink_to(BUILD / "tests/docs/app")

    def test_commands(self) -> None:
        self.assertGreater(len(list(commands())), 20)
        for page, command, shown in commands():
            with self.subTest(page=page, command=command):
                usage = shell(f"gridlock {command.split()[1]} --help")
                self.assertEqual(usage.returncode, 0)
                for option in re.findall(r"--[a-z-]+", command.partition(" -- ")[0].partition(" #")[0]):
                    self.assertRegex(usage.stdout, rf"{option}\b")
                if NOT_RUNNABLE.search(command):
                    continue
                # By its full path, a source stays in the cache from one test run to the next.
                done = shell(command.replace(" examples/", f" '{ROOT}'/examples/"))
                self.assertIn(done.returncode, (0, 120, 121), done.stdout)
                if not shown.startswith("(gdb)"):
                    self.assertIn("\n" + shown, "\n" + done.stdout)

    def test_the_sample_project_file(self) -> None:
        [sample] = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
        Path("gridlock.toml").write_text(sample)
        for verb in ("run", "explore --runs 1"):
            done = shell(f"gridlock {verb} ./app")
            self.assertEqual(done.returncode, 0, done.stdout)

    def test_links(self) -> None:
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
                    self.assertIn(anchor, [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings])


if __name__ == "__main__":
    unittest.main()

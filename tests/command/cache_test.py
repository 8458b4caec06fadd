"""Whatever state the cache is in, a run gives the same result."""

import os
import subprocess
import unittest
from pathlib import Path
from unittest import mock

from run_test import BUILD, Case

COMPUTE = [str(BUILD / "tests/command/unruly"), "compute"]
PRIVATE_MOUNTS = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
OWN_ENTRIES = "[kr]*/*"  # of kernels and resources
SOURCE = 'extern "C" int status();\nint main() { return status(); }\n'


def stamps(pattern: str) -> dict[Path, int]:
    return {path: path.stat().st_ino for path in Path("cache/gridlock").glob(pattern)}


class Cache(Case):
    def setUp(self) -> None:
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, HOME="/proc/read-only", TMPDIR=str(self.folder)))
        os.environ["GRIDLOCK_INTERPRET"] = "0"

    def assert_computes(self, *before: str) -> None:
        done = subprocess.run([*before, *self.command(*COMPUTE)], capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "42\n", ""))

    def assert_computes_on_disk(self, options: str, prepare: str = "true") -> None:
        Path("cache").mkdir()
        script = f'mount -t tmpfs -o {options} none cache && {prepare} && TMPDIR="$PWD/cache" exec "$@"'
        mounted = [*PRIVATE_MOUNTS, "sh", "-c", script, "sh"]
        if subprocess.run([*mounted, "true"], capture_output=True).returncode != 0:
            self.skipTest("this machine allows no private mounts")
        self.assert_computes(*mounted)

    def test_it_is_private_and_used_again(self) -> None:
        Path("cache/gridlock").mkdir(parents=True)
        Path("cache/gridlock").chmod(0o777)
        self.assert_computes()
        self.assertEqual(Path("cache/gridlock").stat().st_mode & 0o777, 0o700)
        first = stamps(OWN_ENTRIES)
        self.assertEqual(sorted(path.parent.name for path in first), ["kernels", "kernels", "resources"])
        self.assert_computes()
        self.assertEqual(stamps(OWN_ENTRIES), first)

    def test_code_for_another_cpu_or_analysis_is_kept_apart(self) -> None:
        self.assert_computes()
        self.assert_computes("env", "GRIDLOCK_CPU=generic" if os.uname().machine != "x86_64" else "GRIDLOCK_CPU=x86-64")
        self.assert_computes("env", "GRIDLOCK_NO_ANALYSES=1")
        self.assertEqual(len(stamps("kernels/*")), 6)

    def test_code_from_another_compiler_is_kept_apart(self) -> None:
        Path("compiler").write_text(f'#!/bin/sh\nexec "{BUILD}/libexec/gridlock/gridlock-compile" "$@"\n')
        Path("compiler").chmod(0o700)
        self.assert_computes()
        self.assertEqual(self.finish("env", "GRIDLOCK_COMPILER=./compiler", *COMPUTE).stdout, "42\n")
        self.assertEqual(len(stamps("kernels/*")), 4)

    def test_truncated_files_are_made_again(self) -> None:
        self.assert_computes("env", "GRIDLOCK_INTERPRET=1")  # leaves bytecode and machine code
        sizes = {path: path.stat().st_size for path in stamps(OWN_ENTRIES)}
        for path, size in sizes.items():
            os.truncate(path, size // 2)
        self.assert_computes("env", "GRIDLOCK_INTERPRET=1")
        self.assertEqual({path: path.stat().st_size for path in sizes}, sizes)

    def test_its_size_is_bounded(self) -> None:
        self.assert_computes("env", "GRIDLOCK_CACHE_MIB=0")
        self.assertEqual(stamps(OWN_ENTRIES), {})
        Path("report.json").unlink()
        os.environ["GRIDLOCK_CACHE_MIB"] = "lots"
        self.assert_refused(COMPUTE, "GRIDLOCK_CACHE_MIB")

    def test_a_read_only_home(self) -> None:
        self.assert_computes("env", "-u", "XDG_CACHE_HOME")
        self.assertEqual(len(list(self.folder.glob("gridlock-cache-*/kernels/*"))), 2)

    def test_nowhere_to_write(self) -> None:
        self.assert_computes_on_disk("ro")

    def test_a_full_disk(self) -> None:
        self.assert_computes_on_disk("size=64k", "head -c 65536 /dev/zero > cache/filler")

    def test_a_disk_that_allows_no_code(self) -> None:
        self.assert_computes_on_disk("noexec")

    def test_twenty_runs_at_once_while_entries_are_evicted(self) -> None:
        command = self.command(*COMPUTE)
        runs = [
            subprocess.Popen(["env", f"GRIDLOCK_CACHE_MIB={index % 2}", *command], stdout=subprocess.PIPE)
            for index in range(20)
        ]
        self.assertEqual({(run.communicate()[0], run.returncode) for run in runs}, {(b"42\n", 0)})

    def make_library(self, status: int) -> None:
        Path("status.c").write_text(f"int status(void) {{ return {status}; }}\n")
        subprocess.run("gcc -c status.c && ar rc libstatus.a status.o", shell=True, check=True)

    def test_twenty_runs_compile_a_source_once_and_a_changed_library_compiles_it_again(self) -> None:
        Path("app.cu").write_text(SOURCE)
        Path("nvcc").write_text(f'#!/bin/sh\necho >> nvcc.log\nexec "{os.environ["NVCC"]}" "$@"\n')
        Path("nvcc").chmod(0o700)
        os.environ["PATH"] = f"{self.folder}:{os.environ['PATH']}"
        self.make_library(3)
        words = ["--nvcc-flags", "-L. -lstatus", "app.cu"]
        runs = [subprocess.Popen(self.command(*words), stderr=subprocess.DEVNULL) for _ in range(20)]
        self.assertEqual({run.wait() for run in runs}, {3})
        self.assertEqual(Path("nvcc.log").read_text(), "\n\n")  # to build, and to list the inputs
        self.make_library(4)
        self.assertEqual(self.finish(*words).returncode, 4)
        (built,) = stamps("programs/*/bin/app")
        os.truncate(built, 1000)
        self.assertEqual(self.finish(*words).returncode, 4)


if __name__ == "__main__":
    unittest.main()

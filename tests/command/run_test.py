"""`gridlock run` as a user's shell sees it. Most programs here are stand-ins: tests/programs has the real ones."""

import json
import os
import pty
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

BUILD = Path(os.environ["BUILD_DIR"])
GRIDLOCK = str(BUILD / "bin/gridlock")
STAND_IN = str(BUILD / "tests/command/stand_in")
COUNT_SMS = """#include <cstdio>
__global__ void idle() {}
int main() { int n = 0; cudaDeviceGetAttribute(&n, cudaDevAttrMultiProcessorCount, 0); printf("%d\\n", n); }
"""


def has_ended(pid: int) -> bool:
    for _ in range(500):
        try:
            if Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z"):
                return True
        except OSError:
            return True
        time.sleep(0.01)
    return False


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="é dir ")))
        self.gridlock = GRIDLOCK
        os.chdir(self.folder)
        os.environ["XDG_CACHE_HOME"] = str(self.folder / "cache")

    def command(self, *words: str) -> list[str]:
        return [self.gridlock, "run", "--report", "report.json", *words]

    def finish(self, *words: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(self.command(*words), input=stdin, capture_output=True, text=True)

    def start(self, *words: str) -> tuple[subprocess.Popen[str], int]:
        """Returns once the program has printed a process id."""
        process = self.enterContext(subprocess.Popen(self.command(*words), stdout=subprocess.PIPE, text=True))
        assert process.stdout
        return process, int(process.stdout.readline())

    def report(self, *keys: str) -> list[Any]:
        report = json.loads(Path("report.json").read_text())
        return [report[key] for key in keys]

    def build(self, *flags: str) -> None:
        Path("app.cu").write_text(COUNT_SMS)
        subprocess.run([os.environ["NVCC"], "app.cu", "-o", "app", *flags], check=True)

    def assert_refused(self, words: list[str], text: str) -> None:
        done = self.finish(*words)
        self.assertEqual(done.returncode, 125, words)
        self.assertIn(text, done.stderr)
        self.assertFalse(Path("report.json").exists())


class Outcomes(Case):
    def test_a_clean_run_is_silent(self) -> None:
        done = self.finish("--gpu", "H20", STAND_IN, "launch")
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "", ""))
        self.assertEqual(self.report("outcome", "gpu", "program_exit", "findings"), ["pass", "h20", 0, []])

    def test_no_kernel_is_said(self) -> None:
        done = self.finish("sh", "-c", "exit 7")
        self.assertEqual(done.returncode, 7)
        self.assertIn("no kernel ran", done.stderr)

    def test_a_hang_ends_the_program_with_its_output_flushed(self) -> None:
        words = [STAND_IN, "print", "sync-mask", "residency", "end"]
        done = self.finish("--sms=4", *words)
        self.assertEqual((done.returncode, done.stdout), (120, "buffered\n"))
        program_exit, (first, _) = self.report("program_exit", "findings")
        self.assertEqual((program_exit, first["cause"]), (None, "residency"))
        self.assertEqual(first["replay"], ["gridlock", "run", "--gpu", "h100", "--sms", "4", "--", *words])

    def test_the_journal_survives_closing_forking_and_a_crash(self) -> None:
        done = self.finish(STAND_IN, "close", "launch", "fork", "launch", "misaligned", "crash")
        self.assertEqual(done.returncode, 121)
        self.assertEqual(done.stderr.count("planted"), 1)
        program_exit, (launch,) = self.report("program_exit", "launches")
        self.assertEqual((program_exit, launch["count"]), (137, 3))

    def test_one_report_covers_all_processes(self) -> None:
        done = self.finish("sh", "-c", '"$0" launch barrier end; "$0" launch unsupported; echo on', STAND_IN)
        self.assertEqual((done.returncode, done.stdout), (120, "on\n"))
        findings, (launch,) = self.report("findings", "launches")
        self.assertEqual(([each["cause"] for each in findings], launch["count"]), (["barrier", "unsupported"], 2))

    def test_the_report_can_follow_the_output(self) -> None:
        script = '{ "$0" run --report /dev/stdout echo first; echo last; } > out'
        subprocess.run(["sh", "-c", script, GRIDLOCK], check=True)
        first, *report, last = Path("out").read_text().splitlines()
        self.assertEqual((first, json.loads("".join(report))["outcome"], last), ("first", "pass", "last"))

    def test_an_allowed_cause_is_a_note(self) -> None:
        done = self.finish("--allow", "race,sync-mask", STAND_IN, "launch", "sync-mask")
        self.assertEqual(done.returncode, 0)
        self.assertIn("note: planted [sync-mask]", done.stderr)


class Transparency(Case):
    def test_arguments_and_streams(self) -> None:
        words = ["[a,b]", "--gpu", "", "--", "run", "-h", "a b"]
        done = self.finish("sh", "-c", 'cat; printf "<%s>" "$@"', "sh", *words, stdin="in")
        self.assertEqual(done.stdout, "in" + "".join(f"<{word}>" for word in words))

    def test_signal_state_and_descriptors(self) -> None:
        for probe in (["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]):
            alone = subprocess.run(probe, input="", capture_output=True, text=True)
            self.assertEqual(self.finish(*probe).stdout, alone.stdout)

    def test_a_fatal_signal_is_passed_on(self) -> None:
        self.assertEqual(self.finish("sh", "-c", "kill -USR1 $$").returncode, -signal.SIGUSR1)

    def test_the_program_handles_its_own_signals(self) -> None:
        process, _ = self.start("sh", "-c", "trap 'exit 9' TERM; echo $$; while :; do sleep 0.01; done")
        process.terminate()
        self.assertEqual(process.wait(), 9)

    def test_the_program_can_read_the_terminal(self) -> None:
        pid, terminal = pty.fork()
        if pid == 0:
            os.execv(GRIDLOCK, self.command("sh", "-c", "read status; exit $status"))
        os.write(terminal, b"42\n")
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), 42)


class Ending(Case):
    def test_the_time_limit_says_where_things_stand(self) -> None:
        done = self.finish("--time-limit", "1", STAND_IN, "listen", "sleep")
        self.assertEqual(done.returncode, 124)
        self.assertIn("3 warps wait", done.stderr)
        self.assertEqual(self.report("outcome", "program_exit"), ["time-limit", None])

    def test_ctrl_c_says_where_things_stand(self) -> None:
        process, _ = self.start(STAND_IN, "listen", "ready", "sleep")
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(), -signal.SIGINT)
        outcome, (note,) = self.report("outcome", "notes")
        self.assertEqual((outcome, note["message"]), ("time-limit", "3 warps wait"))

    def test_no_daemon_is_left(self) -> None:
        done = self.finish("sh", "-c", "sleep 60 & echo $!; setsid sleep 60 & echo $!")
        self.assertEqual([has_ended(int(pid)) for pid in done.stdout.split()], [True, True])

    def test_nothing_outlives_a_killed_gridlock(self) -> None:
        process, grandchild = self.start("sh", "-c", "sleep 60 & echo $!; wait")
        process.kill()
        self.assertTrue(has_ended(grandchild))


class BadInput(Case):
    def test_usage(self) -> None:
        Path("notes.txt").touch()
        self.assert_refused([], "no program")
        self.assert_refused(["./missing"], "no such file")
        self.assert_refused(["missing.cu"], "missing.cu: No such file")
        self.assert_refused(["./notes.txt"], "not executable")
        self.assert_refused(["--gpux", "h20", "true"], "no option --gpux")
        self.assert_refused(["--gpu", "h1000", "true"], "h100")
        self.assert_refused(["--sms", "500", "true"], "132")
        self.assert_refused(["--jobs", "0", "true"], "--jobs")
        self.assert_refused(["--memory", "lots", "true"], "--memory")
        self.assert_refused(["--time-limit", "nan", "true"], "--time-limit")
        self.assert_refused(["--allow", "typo", "true"], "residency")
        self.assert_refused(["--report", "notes.txt/report.json", "true"], "cannot write")
        self.assert_refused(["--gpu", "h100,h20", "true"], "only `gridlock explore` takes several")

    def test_no_output_overwrites_another_or_the_program(self) -> None:
        Path("script").write_text("#!/bin/sh\n")
        Path("script").chmod(0o755)
        self.assert_refused(["--trace", "script", "./script"], "which is the program")
        self.assertEqual(Path("script").read_text(), "#!/bin/sh\n")
        self.assert_refused(["--timeline", "kernel.cu", "true"], "a source file")
        self.assert_refused(["--sarif", "out", "--junit", "./out", "true"], "the file of --sarif")
        self.assertEqual(self.finish("--sarif", "/dev/null", "--junit", "/dev/null", "true").returncode, 0)

    def test_no_ptx(self) -> None:
        self.build("-gencode", "arch=compute_80,code=sm_80")
        self.assert_refused(["./app"], "nvcc -arch=sm_80")

    def test_stripped(self) -> None:
        self.build("-Xlinker", "-s")
        self.assert_refused(["./app"], "-cudart shared")
        done = self.finish("sh", "-c", "./app; true")
        self.assertEqual((done.returncode, done.stdout), (122, ""))
        self.assertIn("is stripped", done.stderr)


class Sources(Case):
    def test_a_source_is_compiled_again_only_when_an_input_changes(self) -> None:
        Path("my app.cu").write_text('#include "status.h"\nint main() { return kStatus + MORE; }\n')
        Path("status.h").write_text("const int kStatus = 3;\n")
        words = ["--nvcc-flags", "-DMORE='(1 + 1)'", "my app.cu"]
        self.assertEqual(self.finish(*words).returncode, 5)
        (built,) = self.folder.glob("cache/gridlock/programs/*/bin/*")
        stamp = built.stat().st_ctime_ns
        self.assertEqual(self.finish(*words).returncode, 5)
        self.assertEqual(built.stat().st_ctime_ns, stamp)
        self.assertEqual(Path("cache/gridlock").stat().st_mode & 0o777, 0o700)

        Path("report.json").unlink()
        Path("status.h").write_text("const int kStatus = oops;\n")
        self.assert_refused(words, '"oops" is undefined')


class Installed(Case):
    def test_a_moved_tree_takes_over_a_static_runtime(self) -> None:
        subprocess.run(["cmake", "--install", BUILD, "--prefix", "first"], check=True)
        self.gridlock = str(Path("first").rename("second: place").resolve() / "bin/gridlock")
        self.build()
        self.assertEqual(self.finish("--gpu", "h20", "./app").stdout, "78\n")


if __name__ == "__main__":
    unittest.main()

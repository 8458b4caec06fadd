"""A CUDA program that treats its own process roughly still gets a true report, and leaves nothing running."""

import os
import signal
import subprocess
import unittest
from pathlib import Path

from run_test import BUILD, Case, has_ended

UNRULY = str(BUILD / "tests/command/unruly")


def processes_in(folder: Path) -> list[int]:
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").readlink() == folder and int(process.name) != os.getpid():
                found.append(int(process.name))
        except OSError:
            continue
    return found


class Processes(Case):
    def tearDown(self) -> None:
        self.assertEqual([pid for pid in processes_in(self.folder) if not has_ended(pid)], [])

    def verdict(self, steps: str) -> tuple[int, list[str]]:
        status = self.finish(UNRULY, *steps.split()).returncode
        return status, [finding["cause"] for finding in self.report("findings")[0]]

    def test_a_hang_is_proved_whatever_came_before(self) -> None:
        for steps in ("fork", "compute exec", "close", "compute close", "handle", "block", "reap", "fork setsid"):
            with self.subTest(steps):
                self.assertEqual(self.verdict(steps + " hang"), (120, ["no-signal"]))

    def test_a_finding_is_kept_whatever_comes_after(self) -> None:
        for steps, status in (("_exit", 7), ("abort", 134), ("kill", 137), ("close exec compute", 0), ("fork", 0)):
            with self.subTest(steps):
                self.assertEqual(self.verdict("overrun " + steps), (121, ["out-of-bounds"]))
                self.assertEqual(self.report("program_exit"), [status])

    def test_a_correct_program_keeps_its_own_status(self) -> None:
        for steps, status in (("_exit", 7), ("kill", -signal.SIGKILL), ("handle compute", 0), ("exec compute", 0)):
            with self.subTest(steps):
                self.assertEqual(self.verdict("compute " + steps), (status, []))
                launches = sum(launch["count"] for launch in self.report("launches")[0])
                self.assertEqual(launches, 2 + 2 * steps.count("compute"))

    def test_a_cleared_environment_keeps_the_gpu_and_the_report(self) -> None:
        self.assertEqual(self.verdict("clearenv hang"), (120, ["no-signal"]))

    def test_a_forked_child_of_a_cuda_process_is_refused_as_on_a_gpu(self) -> None:
        done = self.finish(UNRULY, "compute", "fork", "compute")
        self.assertEqual((done.returncode, done.stdout), (0, "42\n-1\n"))

    def test_the_programs_handler_hides_no_access_to_device_memory(self) -> None:
        for steps in ("handle touch", "compute handle touch"):
            self.assertEqual(self.verdict(steps), (121, ["host-access"]))
            self.assertEqual(self.report("program_exit"), [signal.SIGSEGV])
        done = self.finish(UNRULY, "compute", "chain", "touch")
        self.assertEqual((done.returncode, done.stdout), (121, "42\nchained\n"))

    def test_the_time_limit_ends_a_program_that_takes_no_signal(self) -> None:
        done = self.finish("--time-limit", "0.5", UNRULY, "block", "fork", "setsid", "ages")
        self.assertEqual(done.returncode, 124)

    def test_a_killed_program_is_reported_as_killed(self) -> None:
        gridlock, program = self.start(UNRULY, "ages")
        os.kill(program, signal.SIGKILL)
        self.assertEqual(gridlock.wait(), -signal.SIGKILL)
        self.assertEqual(self.report("program_exit", "findings"), [137, []])

    def test_a_daemon_ends_when_gridlocks_whole_group_is_killed(self) -> None:
        command = self.command("sh", "-c", 'setsid sleep 60 & exec "$0" fork setsid ages', UNRULY)
        with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as gridlock:
            assert gridlock.stdout
            daemon = int(gridlock.stdout.readline())
            os.killpg(gridlock.pid, signal.SIGKILL)
        self.assertTrue(has_ended(daemon))
        self.assertFalse(Path("report.json").exists())


if __name__ == "__main__":
    unittest.main()

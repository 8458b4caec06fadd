"""`gridlock explore` and `--seed`, as a user's shell sees them."""

import json
import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

BUILD = Path(os.environ["BUILD_DIR"])
GRIDLOCK = str(BUILD / "bin/gridlock")
TIMING = str(BUILD / "tests/explore/timing")


class Case(unittest.TestCase):
    def setUp(self) -> None:
        os.chdir(self.enterContext(tempfile.TemporaryDirectory()))

    def gridlock(self, verb: str, *words: str, status: int = 0, stdin: str = "") -> Any:
        command = [GRIDLOCK, verb, "--report", "report.json", *words]
        self.done = subprocess.run(command, input=stdin, capture_output=True, text=True)
        self.assertEqual(self.done.returncode, status, self.done.stderr)
        return json.loads(Path("report.json").read_text()) if Path("report.json").exists() else None

    def failure(self, *words: str, status: int) -> Any:
        return self.gridlock("explore", *words, status=status)["findings"][0]


def story(finding: Any) -> list[str]:
    return [fact["text"] for fact in finding["facts"] if fact["name"] in ("schedule", "and")]


class Seeds(Case):
    def output(self, seed: int, *options: str) -> str:
        self.gridlock("run", "--seed", str(seed), *options, TIMING, "tickets")
        return self.done.stdout

    def test_a_seed_repeats_on_any_number_of_cores(self) -> None:
        outputs = [self.output(seed, "--jobs", "1") for seed in range(12)]
        self.assertEqual(outputs, [self.output(seed, "--jobs", "7") for seed in range(12)])
        self.assertGreater(len(set(outputs)), 3)

    def test_without_its_decisions_every_seed_is_the_plain_schedule(self) -> None:
        self.assertEqual({self.output(seed, "--decisions", "none") for seed in range(1, 9)}, {self.output(0)})

    def test_the_device_runs_for_a_host_that_never_blocks(self) -> None:
        for program in ("mailbox", "poll"):
            self.gridlock("explore", "--runs", "8", TIMING, program)


class Failures(Case):
    def test_a_hang_is_shrunk_and_replays(self) -> None:
        hang = self.failure("--seed", "100", TIMING, "locks", status=120)
        self.assertEqual(hang["cause"], "no-signal")
        self.assertLessEqual(len(story(hang)), 2)
        for _ in range(5):
            again = self.gridlock(*hang["replay"][1:], status=120)["findings"][0]
            self.assertEqual((again["labels"], again["replay"]), (hang["labels"], hang["replay"]))

    def test_a_result_that_depends_on_the_schedule(self) -> None:
        lines = Path(__file__).with_name("timing.cu").read_text().splitlines()
        write = 1 + next(number for number, line in enumerate(lines) if "the late write" in line)
        finding = self.failure(TIMING, "lost-update", status=121)
        self.assertEqual(finding["cause"], "schedule-dependent")
        self.assertRegex(" ".join(story(finding)), rf"before block . writes it at timing.cu:{write}")
        self.gridlock(*finding["replay"][1:], status=3)

    def test_an_overwritten_signal_is_told(self) -> None:
        self.assertRegex(story(self.failure(TIMING, "reset", status=120))[-1], "block 0 overwrites .* before block")

    def test_streams_race(self) -> None:
        self.assertEqual(self.failure(TIMING, "streams", status=121)["cause"], "schedule-dependent")

    def test_a_copy_lands_during_and_after_a_kernel_of_another_stream(self) -> None:
        report = self.gridlock("explore", "--runs", "60", TIMING, "memset", status=120)
        self.assertEqual([finding["cause"] for finding in report["findings"]], ["no-signal", "schedule-dependent"])

    def test_an_allowed_hang_is_no_failure_of_the_program(self) -> None:
        self.gridlock("explore", "--allow", "no-signal", "--runs", "24", TIMING, "locks")

    def test_lanes_part_only_from_volta_on(self) -> None:
        self.failure("--gpu", "v100", TIMING, "lanes", status=121)
        self.gridlock("explore", "--gpu", "p100", "--runs", "24", TIMING, "lanes")

    def test_a_hang_out_of_index_order_is_a_note_unless_asked_for(self) -> None:
        options = ["--runs", "5", "--sms", "2", TIMING, "chain"]
        report = self.gridlock("explore", *options)
        self.assertEqual([note["cause"] for note in report["notes"]], ["residency"])
        self.assertEqual(self.gridlock("explore", "--order", "index", *options)["notes"], [])
        self.assertEqual(self.failure("--order", "any", *options, status=120)["cause"], "residency")
        self.assertIn("out of index order", self.done.stderr)


class OneLaunch(Case):
    def test_its_failures_are_found_and_replay(self) -> None:
        hang = self.failure("--kernel", "cross_", TIMING, "locks", status=120)
        self.gridlock(*hang["replay"][1:], status=120)
        result = self.failure("--kernel", "lose", TIMING, "lost-update", status=121)
        self.gridlock(*result["replay"][1:], status=3)

    def test_waiting_for_the_host_is_no_hang(self) -> None:
        for program in ("mailbox", "poll"):
            self.assertEqual(len(self.gridlock("explore", "--kernel", ".", "--runs", "6", TIMING, program)["runs"]), 6)

    def test_a_bad_pattern(self) -> None:
        for pattern, reason in (("(", "regular expression"), ("absent", "cross_locks")):
            self.gridlock("explore", "--kernel", pattern, TIMING, "locks", status=125)
            self.assertIn(reason, self.done.stderr)


class Gpus(Case):
    def test_the_table_and_its_boundary(self) -> None:
        report = self.gridlock(
            "explore", "--gpu", "h100,g80,rtx2080ti,gtx480", "--runs", "2", TIMING, "meet", status=120
        )
        verdicts = {row["gpu"]: row["verdict"] for row in report["gpus"]}
        self.assertEqual(verdicts, {"h100": "pass", "g80": "cannot-launch", "rtx2080ti": "hang", "gtx480": "hang"})
        self.assertEqual(len(report["findings"]), 1)
        self.assertRegex(self.done.stderr, "needed: 100 .* fewer than 132 SMs")
        self.assertIn("no hang in 2 schedules", self.done.stderr)

    def test_a_launch_that_no_gpu_takes_is_a_finding(self) -> None:
        self.assertEqual(self.failure("--gpu", "g80", TIMING, "meet", status=121)["cause"], "invalid-launch")

    def test_only_newer_instructions_rule_an_old_gpu_out(self) -> None:
        for program, verdict in (("poll", "pass"), ("redux", "cannot-launch")):
            report = self.gridlock("explore", "--gpu", "v100,a100", "--runs", "1", f"{TIMING}_sm80", program)
            self.assertEqual([row["verdict"] for row in report["gpus"]], [verdict, "pass"])

    def test_gpus_that_are_alike_are_searched_once(self) -> None:
        report = self.gridlock("explore", "--gpu", "h100,h20,p100", "--runs", "4", TIMING, "poll")
        self.assertEqual([row["same_as"] for row in report["gpus"]], [None, "h100", None])
        self.assertEqual(len(report["runs"]), 4 + 1 + 4)


class Budgets(Case):
    def schedules(self, *options: str) -> list[tuple[str, int]]:
        runs = self.gridlock("explore", "--runs", "10", *options, TIMING, "tickets")["runs"]
        return [(run["order"], run["seed"]) for run in runs]

    def test_shards_share_out_the_schedules(self) -> None:
        whole = self.schedules()
        self.assertEqual((whole[0], len(set(whole))), (("index", 0), 10))
        self.assertCountEqual([run for k in (1, 2, 3) for run in self.schedules("--shard", f"{k}/3")], whole)


class BadInput(Case):
    def test_bad_options(self) -> None:
        for words in (["--shard", "0/2"], ["--shard", "3/2"], ["--runs", "0"], ["--seed", "-1"], ["--order", "up"]):
            self.gridlock("explore", *words, TIMING, status=125)
            self.assertIn(words[0], self.done.stderr)
        self.gridlock("run", "--seed", "1", "--decisions", "sleep:1", TIMING, status=125)

    def test_no_kernel_is_no_pass(self) -> None:
        self.gridlock("explore", "true", status=125)
        self.assertIn("no kernel ran", self.done.stderr)

    def test_every_run_gets_the_input_and_none_floods_the_output(self) -> None:
        script = 'read name && head -c 1000000 /dev/zero && "$0" "$name"'
        self.gridlock("explore", "--runs", "4", "sh", "-c", script, TIMING, stdin="poll\n")
        self.assertEqual(self.done.stdout, "")

    def test_a_crash_spoils_only_its_own_run(self) -> None:
        finding = self.failure("sh", "-c", '"$0" lost-update || kill -SEGV $$', TIMING, status=121)
        self.assertIn("signal 11", finding["message"])

    def test_ctrl_c_keeps_the_results_so_far(self) -> None:
        os.mkfifo("second")
        script = '"$0" poll; if [ "$GRIDLOCK_SEED" = 1 ]; then echo $$ > second; exec sleep 100; fi'
        command = [GRIDLOCK, "explore", "--jobs", "1", "--report", "report.json", "sh", "-c", script, TIMING]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL) as process:
            sleeper = int(Path("second").read_text())
            process.send_signal(signal.SIGINT)
        self.assertEqual(process.returncode, 124)
        runs = json.loads(Path("report.json").read_text())["runs"]
        self.assertEqual([run["outcome"] for run in runs], ["pass", "time-limit"])
        self.assertFalse(Path(f"/proc/{sleeper}").exists())


if __name__ == "__main__":
    unittest.main()

"""`gridlock profile`, as a user's shell sees it."""

import json
import os
import subprocess
import tempfile
import unittest
from collections import defaultdict
from pathlib import Path
from typing import Any
from unittest.mock import patch

import accuracy

GRIDLOCK = str(accuracy.BUILD / "bin/gridlock")
KERNELS = str(accuracy.BUILD / "tests/profile/kernels")
SOURCE = Path(__file__).resolve().with_name("kernels.cu").read_text().splitlines()


class Case(unittest.TestCase):
    def setUp(self) -> None:
        os.chdir(self.enterContext(tempfile.TemporaryDirectory()))

    def report(self, *words: str, status: int = 0, verb: str = "profile") -> Any:
        done = subprocess.run([GRIDLOCK, verb, "--report", "report.json", *words], capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        self.text = " ".join(done.stderr.split())
        return json.loads(Path("report.json").read_text())

    def launch(self, kernel: str, *options: str) -> Any:
        (launch,) = self.report(*options, KERNELS + ("_sm75" if "--gpu" in options else ""), *kernel.split())[
            "launches"
        ]
        return launch

    def assertNear(self, value: float, expected: float, tolerance: float) -> None:
        self.assertAlmostEqual(value, expected, delta=tolerance * expected)


def counters_at(launch: Any, comment: str) -> Any:
    (line,) = (line for line in launch["lines"] if SOURCE[line["line"] - 1].endswith("// " + comment))
    return line["counters"]


class Counts(Case):
    def test_a_stride_sets_sectors_and_conflicts(self) -> None:
        for stride, sectors, conflicts in ((0, 1, 0), (1, 4, 0), (2, 8, 1), (32, 32, 31), (33, 32, 0)):
            launch = self.launch(f"strided {stride}")
            line = counters_at(launch, "strides")
            self.assertEqual((line["global_load_requests"], line["shared_store_requests"]), (6, 6))
            self.assertEqual((line["sectors_per_request"], line["shared_bank_conflicts"]), (sectors, 6 * conflicts))
            self.assertEqual(counters_at(launch, "eight lanes")["global_store_sectors"], 6)
            self.assertTrue(launch["counters_exact"])

    def test_the_first_gpus_serve_half_warps(self) -> None:
        for gpu, stride, transactions, conflicts in (("g80", 1, 2, 0), ("g80", 2, 32, 2), ("c1060", 16, 16, 30)):
            launch = self.launch(f"strided {stride}", "--gpu", gpu)
            self.assertEqual(launch["counters"]["half_warp_transactions"], 6 * (transactions + 1))
            self.assertEqual(launch["counters"]["shared_bank_conflicts"], 6 * conflicts)

    def test_atomics_barriers_and_lanes(self) -> None:
        counters = self.launch("counts 7")["counters"]
        warps = 5 * 3
        self.assertEqual(
            (counters["barriers"], counters["atomic_requests"], counters["atomics"]),
            (7 * warps, 7 * warps, 7 * warps * 8),
        )
        self.assertLess(counters["active_lanes"], 32)
        more = [self.launch(f"counts {turns}")["counters"]["warp_instructions"] for turns in (8, 10)]
        self.assertEqual(more[1] - more[0], 2 * (more[0] - counters["warp_instructions"]))

    def test_a_cluster_barrier_counts_once(self) -> None:
        self.assertEqual(self.launch("syncs_cluster")["counters"]["barriers"], 2)

    def test_shared_counts_are_combined_from_ampere_on(self) -> None:
        for gpu, conflicts in (("t4", 15), ("a100", 0)):
            self.assertEqual(
                self.launch("counts_in_halves", "--gpu", gpu)["counters"]["shared_atomic_conflicts"], conflicts
            )

    def test_bytecode_and_machine_code_agree_on_any_number_of_cores(self) -> None:
        results = []
        for patience, jobs in (("0", "1"), ("0", "5"), ("1000000000000", "2")):
            with patch.dict(os.environ, GRIDLOCK_INTERPRET=patience):
                launch = self.launch("gathers 40", "--jobs", jobs)
                results.append((launch["counters"], launch["estimated_us"]))
        self.assertEqual(results, [results[0]] * 3)

    def test_samples_are_marked_and_close_to_the_exact_counts(self) -> None:
        sampled = self.launch("gathers 60000")
        self.assertIn("scaled from samples", self.text)
        exact = self.launch("gathers 60000", "--exact")
        self.assertEqual((sampled["counters_exact"], exact["counters_exact"]), (False, True))
        for name in ("warp_instructions", "thread_instructions", "global_requests"):
            self.assertEqual(sampled["counters"][name], exact["counters"][name])
        self.assertNear(sampled["counters"]["global_sectors"], exact["counters"]["global_sectors"], 0.01)


class Estimates(Case):
    def test_each_bound(self) -> None:
        bounds = {"strided 1": "launch", "streams 96": "memory", "multiplies 528 500": "compute", "chases 0": "latency"}
        self.assertEqual({kernel: self.launch(kernel)["bound"] for kernel in bounds}, bounds)

    def test_l2_keeps_what_earlier_work_left(self) -> None:
        self.assertEqual(self.launch("streams 16")["estimated_dram_bytes"], 0)
        self.assertGreater(self.launch("streams 96")["estimated_dram_bytes"], 160 << 20)

    def test_what_if_predicts_the_launch_that_it_describes(self) -> None:
        rows = {row["blocks_per_sm"]: row for row in self.launch("chases 200")["what_if"]}
        self.assertEqual((rows[1]["needs"], rows[2]["needs"]), (None, "at most 113 KiB of shared memory per block"))
        self.assertRegex(self.text, r"help: 2 blocks on an SM would take \d+% less time: use at most 113 KiB")
        self.assertNear(rows[2]["estimated_us"], self.launch("chases 113")["estimated_us"], 0.02)

    def test_the_busiest_sm_sets_the_time(self) -> None:
        even, uneven = (self.launch(f"multiplies {blocks} 20000")["estimated_us"] for blocks in (264, 265))
        self.assertNear(uneven / even, 1.5, 0.1)

    def test_one_heavy_block_sets_the_time_wherever_it_is(self) -> None:
        alone = self.launch("straggles 1 0")["estimated_us"]
        for blocks, heavy in ((4000, 0), (4000, 777), (40000, 31001)):
            launch = self.launch(f"straggles {blocks} {heavy}")
            self.assertNear(launch["estimated_us"], alone, 0.25)
            self.assertEqual(launch["bound"], "latency")
            self.assertRegex(launch["advice"][0], f"^block {heavy} runs")

    def test_an_h20_has_slow_doubles(self) -> None:
        h100, h20 = (self.launch("squares_doubles", "--gpu", gpu)["estimated_us"] for gpu in ("h100", "h20"))
        self.assertGreater(h20, 8 * h100)

    def test_a_wait_for_other_blocks_costs_no_polls(self) -> None:
        self.assertLess(self.launch("meets 200")["estimated_us"], 3)

    def test_a_wait_for_the_clock_takes_its_time(self) -> None:
        # The wait is long, since the GPU's clock also follows the wall's, by up to a few milliseconds at once.
        self.assertNear(self.launch("pauses 1980000000")["estimated_us"], 1e6, 0.05)

    def test_a_named_barrier_orders_warps(self) -> None:
        self.assertGreater(self.launch("takes_turns 2000")["estimated_us"], 2 * 2000 * 4 / 1980)

    def test_other_gpus_are_uncalibrated(self) -> None:
        h100 = self.launch("multiplies 528 500")
        self.assertNotIn("uncalibrated", self.text)
        t4 = self.launch("multiplies 528 500", "--gpu", "t4")
        self.assertIn("uncalibrated", self.text)
        self.assertEqual((h100["calibrated"], t4["calibrated"]), (True, False))
        self.assertGreater(t4["estimated_us"], 4 * h100["estimated_us"])


class Command(Case):
    def test_the_text_names_lines_and_fixes(self) -> None:
        self.launch("strided 32")
        self.assertRegex(self.text, r"kernels\.cu:10 \d+% \d+ 32\.0 32\.0 186 tile\[threadIdx")
        self.launch("gathers 2000")
        self.assertRegex(self.text, r"help: kernels\.cu:\d+ takes [\d.]+ sectors for each request")

    def test_run_reports_no_profile(self) -> None:
        self.assertNotIn("counters", self.report(KERNELS, "strided", "1", verb="run")["launches"][0])

    def test_verdicts_are_those_of_run(self) -> None:
        self.assertEqual(self.report(KERNELS, "meets", "265", status=120)["findings"][0]["cause"], "residency")
        self.assertEqual(self.report(KERNELS, "exits_early")["outcome"], "pass")
        self.assertEqual(self.report("--check", "races", KERNELS, "strided", "0")["notes"][0]["cause"], "race")

    def test_a_kernel_that_hangs_has_no_estimate(self) -> None:
        launches = self.report(KERNELS, "meets_second", "265", status=120)["launches"]
        self.assertEqual(["estimated_us" in launch for launch in launches], [True, False])
        self.assertIn("without kernels that did not finish: meets(", self.text)

    def test_recursion_graphs_and_seeds(self) -> None:
        self.assertLess(self.launch("recurses")["counters"]["active_lanes"], 16)
        once, often = self.launch("graph 1"), self.launch("graph 300", "--seed", "3")
        self.assertEqual((often["profiled_launches"], often["counters"]), (300, once["counters"]))
        self.assertNear(often["estimated_us"], once["estimated_us"], 0.01)

    def test_a_process_that_dies_keeps_its_profile(self) -> None:
        self.assertGreater(self.report(KERNELS, "dies", "1", "100", status=3)["launches"][0]["estimated_us"], 1)

    def test_processes_are_averaged(self) -> None:
        (launch,) = self.report("sh", "-c", '"$0" counts 2; "$0" counts 4', KERNELS)["launches"]
        self.assertEqual((launch["profiled_launches"], launch["counters"]["barriers"]), (2, 3 * 15))


class Hardware(Case):
    def test_counts_are_nsight_computes(self) -> None:
        recorded: dict[str, dict[str, float]] = defaultdict(dict)
        for row in (accuracy.RECORDINGS / "counters.tsv").read_text().splitlines():
            kernel, metric, value = row.split("\t")
            recorded[kernel][metric] = float(value)
        self.assertEqual(len(recorded), 12)
        for kernel, ncu in recorded.items():
            with self.subTest(kernel):
                own = accuracy.launches_of("suites", "core." + kernel)[0]["counters"]
                for ours, theirs in (("load", "ld"), ("store", "st")):
                    for unit in ("requests", "sectors"):
                        expected = ncu[f"l1tex__t_{unit}_pipe_lsu_mem_global_op_{theirs}.sum"]
                        # ptxas unrolls spmv's loop again, by 16 and 8, so that lanes with unlike rows part more often.
                        tolerance = 0.04 if (kernel, unit) == ("spmv", "requests") else 0.02
                        self.assertNear(own[f"global_{ours}_{unit}"], expected, tolerance)
                wavefronts = ncu["memory_l1_wavefronts_shared"]
                if own["shared_atomic_conflicts"] == 0:
                    self.assertNear(own["shared_load_wavefronts"] + own["shared_store_wavefronts"], wavefronts, 0.02)
                self.assertNear(
                    own["shared_bank_conflicts"], wavefronts - ncu["memory_l1_wavefronts_shared_ideal"], 0.02
                )

    def test_estimates_of_held_out_kernels(self) -> None:
        results = accuracy.compare("held-out", "/")
        self.assertLessEqual(accuracy.median_error(results), 0.2)
        pairs = accuracy.pairs(results)
        self.assertGreaterEqual(sum(pairs.values()), 0.85 * len(pairs))
        self.assertTrue(pairs["odd_even/2_blocks", "odd_even/1_block"] and pairs["product/32x32", "product/32x8"])
        self.assertTrue(pairs["filter/ahead", "filter/in_turn"], "asynchronous copies overlap with work")


if __name__ == "__main__":
    unittest.main()

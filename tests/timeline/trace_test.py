"""--trace, and through it the times and places that the page shows too."""

import json
import random
import signal
import unittest
from collections import Counter
from typing import Any

from scene import EXCHANGE, SCENES, TWO_KERNELS, Case

Event = dict[str, Any]


def start(event: Event) -> int:
    return int(round(event["ts"] * 1000))


def end(event: Event) -> int:
    return start(event) + int(round(event["dur"] * 1000))


def most_at_once(events: list[Event]) -> int:
    most = now = 0
    for _, change in sorted([(start(event), 1) for event in events] + [(end(event), -1) for event in events]):
        now += change
        most = max(most, now)
    return most


def with_argument(events: list[Event], name: str, value: object = True) -> list[Event]:
    return [event for event in events if event["args"].get(name) == value]


class Trace(Case):
    def blocks(self, *words: str, status: int = 0, verb: str = "run") -> list[Event]:
        self.events = json.loads(self.write("--trace", verb, words, status).read_text())["traceEvents"]
        tracks: dict[int, list[Event]] = {}
        for event in self.events:
            if event["ph"] == "X":
                self.assertGreater(event["dur"], 0)
                tracks.setdefault(event["tid"], []).append(event)
        for track in tracks.values():
            self.assertEqual(most_at_once(track), 1)
        return self.category("block")

    def category(self, name: str) -> list[Event]:
        return [event for event in self.events if event.get("cat") == name]

    def test_each_block_appears_once_and_as_many_are_resident_as_fit(self) -> None:
        draw = random.Random(1)
        for seeded in [(), ("--seed", "3", "--order", "any")] * 4:
            sms, count = draw.randint(1, 132), draw.randint(1, 900)
            blocks = self.blocks("--sms", str(sms), *seeded, SCENES, "waves", str(count))
            self.assertEqual(sorted(block["args"]["block"] for block in blocks), list(range(count)))
            self.assertEqual(most_at_once(blocks), min(count, 2 * sms))
            self.assertLessEqual(max(most_at_once(with_argument(blocks, "sm", sm)) for sm in range(sms)), 2)

    def test_the_queue_loses_a_wave_at_a_time(self) -> None:
        self.blocks("--sms", "2", SCENES, "waves", "13")
        self.assertEqual([step["args"]["unplaced"] for step in self.category("queue")], [9, 5, 1])

    def test_short_blocks_pass_a_long_one(self) -> None:
        blocks = self.blocks("--sms", "1", SCENES, "uneven")
        self.assertEqual(max(blocks, key=end)["args"]["block"], 0)

    def test_the_number_of_threads_changes_nothing(self) -> None:
        self.assertEqual(self.blocks("--jobs", "1", TWO_KERNELS), self.blocks("--jobs", "3", TWO_KERNELS))

    def test_kernels_overlap_unless_something_orders_them(self) -> None:
        for how, overlaps in {"free": True, "event": False, "sync": False, "legacy": False, "lazy": False}.items():
            with self.subTest(how):
                self.assertEqual(most_at_once(self.blocks(SCENES, "overlap", how)), 8 if overlaps else 4)

    def test_the_host_waits_until_the_kernel_ends(self) -> None:
        blocks = self.blocks(SCENES, "uneven")
        memset, launch, wait = self.category("host")
        self.assertEqual((memset["name"], wait["name"]), ("cudaMemset", "cudaDeviceSynchronize"))
        self.assertRegex(launch["args"]["from"], r"scenes\.cu:\d+")
        self.assertEqual(end(wait), max(map(end, blocks)))

    def test_a_profile_gives_a_launch_its_estimated_time(self) -> None:
        report = self.folder / "report.json"
        self.blocks("--report", str(report), SCENES, "waves", "1000", verb="profile")
        [launch] = json.loads(report.read_text())["launches"]
        self.assertAlmostEqual(self.category("kernel")[0]["dur"], launch["estimated_us"], delta=0.01)

    def test_like_launches_of_a_profile_keep_their_proportions(self) -> None:
        report = self.folder / "report.json"
        self.blocks("--report", str(report), SCENES, "grows", verb="profile")
        [launch] = json.loads(report.read_text())["launches"]
        short, long = (kernel["dur"] for kernel in self.category("kernel"))
        self.assertGreater(long, 20 * short)
        self.assertAlmostEqual((short + long) / 2, launch["estimated_us"], delta=0.01)

    def test_a_cluster_is_placed_whole(self) -> None:
        blocks = self.blocks("--sms", "4", SCENES, "clusters")
        self.assertEqual(sorted(block["args"]["block"] for block in blocks), list(range(24)))
        self.assertEqual(len({start(block) for block in blocks if block["args"]["block"] in (4, 5, 10, 11)}), 1)

    def test_blocks_that_wait_for_each_other_are_resident_together(self) -> None:
        self.assertEqual(most_at_once(self.blocks(EXCHANGE)), 132)

    def test_a_hang_shows_nothing_of_the_search_for_its_cause(self) -> None:
        for verb, gpus in {"run": "h20", "explore": "h100,h20"}.items():
            blocks = self.blocks("--gpu", gpus, EXCHANGE, status=120, verb=verb)
            self.assertEqual(len(blocks), 78)
            self.assertEqual(with_argument(blocks, "unfinished"), blocks)
            self.assertEqual([step["args"]["unplaced"] for step in self.category("queue")], [54])

    def test_work_behind_a_hang_never_starts(self) -> None:
        self.assertEqual(len(self.blocks(SCENES, "hang", status=120)), 2)
        self.assertEqual([event["name"] for event in with_argument(self.events, "never_started")], ["post(int*)"])

    def test_runs_that_end_badly(self) -> None:
        self.assertEqual(len(self.blocks(SCENES, "crash", "300", status=-signal.SIGKILL)), 300)
        self.assertEqual(len(with_argument(self.blocks(SCENES, "fault", status=121), "unfinished")), 2)
        self.assertEqual(
            len(with_argument(self.blocks("--time-limit", "1", SCENES, "endless", status=124), "unfinished")), 3
        )

    def test_devices_work_side_by_side(self) -> None:
        blocks = self.blocks("--devices", "2", SCENES, "devices")
        self.assertEqual(Counter(block["args"]["device"] for block in blocks), {0: 3, 1: 4})
        self.assertEqual(most_at_once(blocks), 7)

    def test_each_process_has_its_own_gpu(self) -> None:
        blocks = self.blocks("sh", "-c", 'cd /; "$0" waves 5; "$0" hang; "$0" waves 7', SCENES, status=120)
        self.assertEqual(list(Counter(block["pid"] for block in blocks).values()), [5, 2, 7])

    def test_a_program_without_cuda_gives_an_empty_trace(self) -> None:
        self.assertEqual(self.blocks("true"), [])


if __name__ == "__main__":
    unittest.main()

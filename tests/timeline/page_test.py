"""--timeline, in headless Chromium."""

import shutil
import unittest
from typing import Any

from scene import EXCHANGE, SCENES, TWO_KERNELS, Case
from selenium.webdriver import ActionChains, Chrome, ChromeOptions, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.utils import is_connectable
from selenium.webdriver.support.select import Select

MARKUP = "</script><img src=x onerror=document.title=1><!-- {data} &amp;"
MARKED_UP_SOURCE = f"""\ufefftemplate <class> __global__ void wait(volatile int* flag) {{\r
  while (*flag == 0) continue;  // {MARKUP}\r
}}\r
struct script;\r
int main() {{ int* flag; cudaMalloc(&flag, 4); cudaMemset(flag, 0, 4);\r
  wait<script><<<1, 1>>>(flag); cudaDeviceSynchronize(); }}\r
"""


class LoopbackService(Service):  # type: ignore[misc]
    """A minimal system has no /etc/hosts, and so no name for localhost."""

    @property
    def service_url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def is_connectable(self) -> bool:
        return bool(is_connectable(self.port, "127.0.0.1"))


class Page(Case):
    browser: Any

    @classmethod
    def setUpClass(cls) -> None:
        options = ChromeOptions()
        # Containers have no room for Chromium's sandbox. No name resolves, so nothing can be fetched.
        for flag in ("headless", "no-sandbox", "disable-dev-shm-usage", "window-size=1400,1200",
                     "remote-debugging-pipe", "host-resolver-rules=MAP * ~NOTFOUND"):  # fmt: skip
            options.add_argument(f"--{flag}")
        cls.browser = cls.enterClassContext(Chrome(service=LoopbackService("/usr/bin/chromedriver"), options=options))

    def tearDown(self) -> None:
        self.assertEqual(self.browser.get_log("browser"), [])

    def open(self, *words: str, status: int = 0, verb: str = "run") -> None:
        self.file = self.write("--timeline", verb, words, status)
        self.browser.get(self.file.as_uri())

    def find(self, selector: str) -> Any:
        return self.browser.find_element("css selector", selector)

    def texts(self, selector: str) -> list[str]:
        script = "return [...document.querySelectorAll(arguments[0])].map((element) => element.textContent)"
        return list(self.browser.execute_script(script, selector))

    def text(self, selector: str) -> str:
        return "\n".join(self.texts(selector))

    def arrows(self) -> set[tuple[str, str]]:
        waits = self.browser.execute_script("return chart.view.process.waits")
        self.assertEqual(len(self.texts("#waits .arrow")), len(waits["arrows"]))
        titles = [title.partition("(")[0] for title in self.texts("#waits h3")]
        return {(titles[arrow["from"]], titles[arrow["to"]]) for arrow in waits["arrows"]}

    def test_a_residency_hang(self) -> None:
        self.open("--gpu", "h20", EXCHANGE, status=120)
        resident, unplaced = "78 resident blocks of exchange", "54 unplaced blocks of exchange"
        self.assertEqual(self.arrows(), {(resident, unplaced), (unplaced, resident), ("The host", resident)})
        self.assertEqual(len(self.texts("#chart .arrow")), 3)
        self.assertIn("while (*arrived < gridDim.x)", self.texts("#waits .here")[0])
        self.assertIn("201 KiB of 228 KiB", self.text("[data-resource=shared]"))
        self.assertIn("lacks shared memory (needs 201 KiB, 27 KiB free)", self.text("#sm"))

    def test_a_wait_for_queued_work(self) -> None:
        self.open(SCENES, "hang", status=120, verb="explore")
        resident = "2 resident blocks of await"
        self.assertEqual(self.arrows(), {(resident, "post"), ("post", resident), ("The host", resident)})

    def test_lanes_of_one_warp_wait_for_each_other(self) -> None:
        self.open("--gpu", "p100", SCENES, "lanes", status=120)
        arrows = self.browser.execute_script("return chart.view.process.waits.arrows")
        self.assertLessEqual({(0, 1), (1, 0)}, {(arrow["from"], arrow["to"]) for arrow in arrows})

    def test_two_kernels_share_an_sm(self) -> None:
        self.open(TWO_KERNELS)
        self.assertEqual(self.texts("#sm .name")[:2], ["smooth(float*, int)", "decay(float*, int)"])
        self.assertIn("56 of 64", self.text("[data-resource=warps]"))
        self.assertEqual(len(self.texts("#curves circle")), 3)
        self.assertFalse(self.find("#waits").is_displayed() or self.find("#merged").is_displayed())

    def test_a_profile_adds_its_estimates(self) -> None:
        self.open("--gpu", "a100", TWO_KERNELS, verb="profile")
        self.assertRegex(self.text("tbody tr"), r"µs \(uncalibrated\)(latency|memory|compute)")
        self.assertIn("scaled to the profile's estimate", self.text("#axis-note"))
        self.assertRegex(self.text("#estimates .chosen"), r"^\d blocks per SM[\d.]+ µs")

    def test_mouse_and_keys(self) -> None:
        self.open("--sms", "2", SCENES, "waves", "12")
        chart = self.find("#chart")
        ActionChains(self.browser).move_to_element_with_offset(
            chart, 400, chart.size["height"] // 2 - 10
        ).click().perform()
        self.assertRegex(self.text("#tip"), r"block 1[01] of launch 1, on SM [01]")
        chart.send_keys(Keys.DOWN)
        self.assertRegex(self.text("#sm"), r"^SM 1 at .*Blocks 9, 11\.")
        chart.send_keys(Keys.UP, Keys.LEFT, Keys.LEFT)
        self.assertRegex(self.text("#sm"), r"^SM 0 at .*Blocks 4, 6\.")

        whole = self.texts("#chart .tick")
        chart.send_keys("www", Keys.DOWN)
        self.assertNotEqual(self.texts("#chart .tick"), whole)
        chart.send_keys("0", Keys.UP)
        self.assertEqual(self.texts("#chart .tick"), whole)

        light = self.find("body").value_of_css_property("background-color")
        chart.send_keys("t")
        self.assertNotEqual(self.find("body").value_of_css_property("background-color"), light)

    def test_the_hung_process_is_shown_first_and_the_others_can_be_chosen(self) -> None:
        self.open("--devices", "2", "sh", "-c", '"$0" devices; "$0" hang', SCENES, status=120)
        views = Select(self.find("#view"))
        self.assertEqual([option.text.rpartition(", ")[2] for option in views.options], ["GPU 0", "GPU 1", "hung"])
        self.assertTrue(self.find("#waits").is_displayed())
        views.select_by_index(1)
        self.assertFalse(self.find("#waits").is_displayed())

    def test_a_million_blocks_are_merged(self) -> None:
        self.open(SCENES, "blocks", "1000000")
        self.assertLess(self.file.stat().st_size, 10_000_000)
        self.assertRegex(self.text("#merged"), r"^1,000,000 blocks are merged into [\d,]+ bars")

    def test_names_paths_and_source_stay_text(self) -> None:
        source = self.folder / "<b><" / "script>.cu"
        source.parent.mkdir()
        source.write_bytes(MARKED_UP_SOURCE.encode())
        program = shutil.copy(SCENES, self.folder / "<i>&lt;")
        self.open(str(source), MARKUP, status=120)
        self.assertIn("wait<script>", self.text("#headline"))
        self.assertTrue(self.texts("#waits .here")[0].endswith(MARKUP))
        self.assertIn(str(source), self.text("#waits"))
        self.assertIn(MARKUP, self.text("#findings"))
        self.assertEqual((len(self.texts("script")), self.texts("img, b")), (3, []))
        self.open(str(program), "waves", "1")
        self.assertTrue(self.text("#headline").startswith("<i>&lt; on H100"))

    def test_no_kernel(self) -> None:
        self.open("true")
        self.assertIn("no kernel ran", self.text("#findings"))


if __name__ == "__main__":
    unittest.main()

"""How programs find the driver, and what the commands say of those that use it."""

import json
import os
import subprocess
import sys
import unittest
from pathlib import Path

from run_test import GRIDLOCK, Case

WAITS = str(Path(os.environ["BUILD_DIR"], "tests/programs/driver_waits-lcuda-lineinfo-g"))
BYTES_OF_AN_H100 = 132 * (256 + 228) * 1024  # its registers and shared memory
COUNTS_DEVICES = """int cuInit(unsigned), cuDeviceGetCount(int*), cuCtxAttach(void*, unsigned);
int main(int count, char** arguments) {
  if (count > 9) cuCtxAttach(0, 0);
  return cuInit(0) || cuDeviceGetCount(&count) ? 0 : count;
}
"""
LOADS_FILE = """import ctypes, ctypes.util, sys
driver = ctypes.CDLL(ctypes.util.find_library("cuda"))
handle = ctypes.byref(ctypes.c_void_p())
print(driver.cuInit(0), driver.cuCtxCreate_v2(handle, 0, 0), driver.cuModuleLoad(handle, sys.argv[1].encode()))
"""


class Driver(Case):
    def test_a_build_links_it_and_doctor_knows_its_calls(self) -> None:
        Path("app.c").write_text(COUNTS_DEVICES)
        done = self.finish("--devices", "3", "sh", "-c", "cc app.c -lcuda -o app && ./app")
        self.assertEqual(done.returncode, 3, done.stderr)
        advice = subprocess.run([GRIDLOCK, "doctor", "./app"], capture_output=True, text=True).stdout
        self.assertEqual([line.split()[-1] for line in advice.splitlines() if "the function" in line], ["cuCtxAttach"])

    def test_ctypes_finds_it_and_a_truncated_fatbin_is_refused(self) -> None:
        Path("cut.fatbin").write_bytes(b"\x50\xed\x55\xba\x01\x00\x10\x00" + (1 << 30).to_bytes(8, "little"))
        self.assertEqual(self.finish(sys.executable, "-c", LOADS_FILE, "cut.fatbin").stdout, "0 0 200\n")

    def test_the_report_counts_switches_and_saved_bytes(self) -> None:
        self.finish(WAITS, "rally")
        [switches] = self.report("context_switches")
        self.assertGreaterEqual(switches["count"], 19)  # one between each two strokes
        self.assertGreaterEqual(switches["saved_bytes"], 9 * BYTES_OF_AN_H100)
        self.assertLessEqual(switches["saved_bytes"], switches["count"] * BYTES_OF_AN_H100)

    def test_explore_tells_which_gpu_cannot_preempt(self) -> None:
        command = [GRIDLOCK, "explore", "--gpu", "h100,gtx480", "--runs", "3", "--report", "gpus.json"]
        done = subprocess.run([*command, WAITS, "contexts"], capture_output=True, text=True)
        verdicts = {gpu["gpu"]: gpu["verdict"] for gpu in json.loads(Path("gpus.json").read_text())["gpus"]}
        self.assertEqual(verdicts, {"h100": "pass", "gtx480": "hang"}, done.stderr)
        self.assertIn("blocked in cuCtxSynchronize", done.stderr)


if __name__ == "__main__":
    unittest.main()

"""nvidia-smi and NVML under `gridlock run`."""

import sys
import unittest

from run_test import Case

NVML = """
import ctypes
nvml = ctypes.CDLL("libnvidia-ml.so.1")
count, device, name = ctypes.c_uint(), ctypes.c_void_p(), ctypes.create_string_buffer(96)
assert nvml.nvmlDeviceGetCount_v2(ctypes.byref(count)) == 1
assert nvml.nvmlInit_v2() == nvml.nvmlDeviceGetCount_v2(ctypes.byref(count)) == 0
assert nvml.nvmlDeviceGetHandleByIndex_v2(count, ctypes.byref(device)) == 2
assert nvml.nvmlDeviceGetHandleByPciBusId_v2(b"0000:01:06.0", ctypes.byref(device)) == 0
assert nvml.nvmlDeviceGetName(device, name, 8) == 7
assert nvml.nvmlDeviceGetName(device, name, 96) == 0
assert nvml.nvmlDeviceGetTemperature(device, 0, ctypes.byref(count)) == 3
print(count.value, name.value.decode())
"""


class Management(Case):
    def output(self, *words: str) -> str:
        done = self.finish("--gpu", "t4", "--devices", "2", "--memory", "1GiB", "--", *words)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_nvml_has_the_chosen_gpus(self) -> None:
        self.assertEqual(self.output(sys.executable, "-c", NVML), "2 Tesla T4\n")

    def test_the_list_and_the_summary(self) -> None:
        self.assertRegex(self.output("nvidia-smi", "-L"), r"^(GPU \d: Tesla T4 \(UUID: GPU-[-0-9a-f]{36}\)\n){2}$")
        self.assertRegex(self.output("nvidia-smi"), r"CUDA Version: 13.0[\s\S]*Tesla T4.*0MiB / 1024MiB")

    def test_queries(self) -> None:
        query = ["nvidia-smi", "--query-gpu=index,gpu_name,compute_cap,memory.total,power.draw", "-i", "1"]
        self.assertEqual(
            self.output(*query, "--format=csv"),
            "index, name, compute_cap, memory.total [MiB], power.draw [W]\n1, Tesla T4, 7.5, 1024 MiB, [N/A]\n",
        )
        self.assertEqual(self.output(*query, "--format", "csv,noheader,nounits"), "1, Tesla T4, 7.5, 1024, [N/A]\n")

    def test_what_it_lacks_is_an_error(self) -> None:
        for word, named in (("--query-gpu=colour", "colour"), ("topo", "topo"), ("-i", "-i"), ("--id=5", "No dev")):
            done = self.finish("--", "sh", "-c", 'nvidia-smi "$0"', word)
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn(named, done.stderr)


if __name__ == "__main__":
    unittest.main()

"""Builds under `gridlock run`, and `gridlock doctor`."""

import os
import subprocess
import unittest
from pathlib import Path

from run_test import GRIDLOCK, Case

NVCC = os.environ["NVCC"]
ONLY_ON_HOPPER = """#include <cstdio>
__global__ void say() {
#if __CUDA_ARCH__ >= 900
  printf("built for %d\\n", __CUDA_ARCH__);
#endif
}
int main(int count, char**) {
  say<<<1, 1>>>();
  if (count > 9) cudaIpcCloseMemHandle(nullptr);
  return cudaDeviceSynchronize();
}
"""
LACKING_PTX = """.version 8.8
.target sm_100a
.address_size 64
.extern .func elsewhere();
.entry first() { tcgen05.fence::before_thread_sync; call elsewhere; ret; }
.entry second() { tcgen05.fence::before_thread_sync; ret; }
.entry third() { ret; }
"""


def doctor(*words: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([GRIDLOCK, "doctor", *words], capture_output=True, text=True)


class Builds(Case):
    def setUp(self) -> None:
        super().setUp()
        Path("app.cu").write_text(ONLY_ON_HOPPER)

    def test_a_native_build_is_for_the_chosen_gpu_and_survives_stripping(self) -> None:
        done = self.finish("--gpu", "b200", "sh", "-c", '"$0" -arch=native app.cu -o app && strip app && ./app', NVCC)
        self.assertEqual((done.returncode, done.stdout), (0, "built for 1000\n"), done.stderr)

    def test_ptxas_keeps_the_ptx(self) -> None:
        subprocess.run([NVCC, "-arch=sm_90", "-ptx", "app.cu"], check=True)
        ptxas = str(Path(NVCC).with_name("ptxas"))
        self.finish(ptxas, "-arch=sm_90", "-lineinfo", "-suppress-debug-info", "app.ptx", "-o", "app.cubin")
        self.assertIn(b".entry _Z3sayv", Path("app.cubin").read_bytes())

    def test_a_kernel_that_is_empty_only_in_the_ptx_does_not_run(self) -> None:
        targets = ["-gencode=arch=compute_75,code=compute_75", "-gencode=arch=compute_90,code=sm_90"]
        subprocess.run([NVCC, *targets, "app.cu", "-o", "app"], check=True)
        done = self.finish("./app")
        self.assertEqual(done.returncode, 122)
        self.assertIn("say() has machine code for sm_90", done.stderr)
        self.assertEqual(self.finish("--gpu", "a100", "./app").returncode, 0)

        lacks = [line for line in doctor("./app").stdout.partition("1 kernel\n")[2].splitlines() if "lacks" in line]
        self.assertEqual(len(lacks), 2, lacks)
        self.assertIn("say() has machine code", lacks[0])
        self.assertIn("cudaIpcCloseMemHandle", lacks[1])


class Doctor(Case):
    def test_this_machine_is_fit(self) -> None:
        self.assertEqual(doctor().returncode, 0)

    def test_a_limit_on_addresses_has_a_fix(self) -> None:
        done = subprocess.run(["sh", "-c", 'ulimit -v 8000000; "$0" doctor', GRIDLOCK], capture_output=True, text=True)
        self.assertEqual(done.returncode, 0)  # small programs still run
        self.assertIn("ulimit -v unlimited", done.stdout)

    def test_every_lack_is_listed_once(self) -> None:
        Path("kernels.ptx").write_text(LACKING_PTX)
        done = doctor("--gpu", "b200", "kernels.ptx")
        self.assertEqual((done.returncode, done.stdout.count("tcgen05.fence")), (122, 1), done.stdout)
        self.assertIn("in first and 1 other kernel", done.stdout)
        self.assertIn("the device function elsewhere", done.stdout)


if __name__ == "__main__":
    unittest.main()

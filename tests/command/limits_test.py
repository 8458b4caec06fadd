"""Input past each limit of docs/limits.md is refused in plain words, and under a cap on memory."""

import subprocess
import unittest
from pathlib import Path

from run_test import BUILD, Case

CAP = ["prlimit", f"--as={2 << 30}"]
HEAD = ".version 8.0\n.target sm_80\n.address_size 64\n"
UNRULY = str(BUILD / "tests/command/unruly")


def kernel(statements: str, before: str = "") -> str:
    return f"{HEAD}{before}\n.entry k() {{\n.reg .b32 %r<2>;\n{statements}\nret;\n}}\n"


def chain_of_calls(length: int) -> str:
    functions = "".join(f".func f{n}() {{ call f{n - 1}; ret; }}\n" for n in range(1, length))
    return kernel(f"call f{length - 1};", ".func f0() { ret; }\n" + functions)


class Limits(Case):
    def examine(self, ptx: str) -> tuple[int, str]:
        Path("module.ptx").write_text(ptx)
        done = subprocess.run([*CAP, self.gridlock, "doctor", "module.ptx"], capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    def test_past_each_limit(self) -> None:
        for ptx, words in (
            (kernel("mov.b32 %r0, " + "(" * 100_000 + "1" + ")" * 100_000 + ";"), "nested too deeply"),
            (kernel("mov.b32 %r0, " + "{" * 100_000 + "%r1" + "}" * 100_000 + ";"), "nested too deeply"),
            (kernel("", ".global .b8 a" + "[1]" * 100_000 + ";"), "more than 64 dimensions"),
            (kernel("", ".global .b8 a[1 << 62];"), "too large"),
            (kernel(".local .b8 a[1 << 30]; st.local.b8 [a], 0;"), "local memory"),
            (kernel(".shared .b8 a[1 << 30]; st.shared.b8 [a], 0;"), "more than any GPU has"),
            (kernel("mov.b32 %r0, %r1;\n" * 4_000_000), "64 MiB of PTX"),
            (chain_of_calls(1001), "more than 1000 different functions"),
            (chain_of_calls(30_000), "more than 20000 functions"),
        ):
            with self.subTest(words):
                status, text = self.examine(ptx)
                self.assertIn(status, (122, 125))
                self.assertIn(words, text)
                self.assertLess(len(text), 2000)

    def test_at_the_limits(self) -> None:
        for ptx in (
            chain_of_calls(1000),
            kernel("{" * 100_000 + "}" * 100_000),
            kernel(".reg .b32 %many<2000000000>;"),
        ):
            status, text = self.examine(ptx)
            self.assertEqual(status, 0, text)

    def test_recursion_fails_as_on_a_gpu_unless_the_program_asks_for_more_stack(self) -> None:
        done = self.finish(UNRULY, "recurse")
        self.assertEqual((done.returncode, done.stdout), (121, "cudaErrorIllegalAddress\n"))
        done = self.finish(UNRULY, "stack", "recurse")
        self.assertEqual((done.returncode, done.stdout), (0, "cudaSuccess\n"))

    def test_a_program_runs_and_a_hang_is_proved_under_the_cap(self) -> None:
        done = subprocess.run([*CAP, *self.command("--jobs=2", UNRULY, "compute", "hang")], capture_output=True)
        self.assertEqual((done.returncode, done.stdout), (120, b"42\n"))


class SavedAnyhow(Case):
    """With a byte-order mark and CRLF, in a folder with a space and an accent."""

    def save(self, name: str, text: str) -> None:
        Path(name).write_text(text, encoding="utf-8-sig", newline="\r\n")

    def test_ptx(self) -> None:
        self.save("noyau é.ptx", kernel("mov.b32 %r0, 1; // set"))
        done = subprocess.run([self.gridlock, "doctor", "noyau é.ptx"], capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("1 kernel", done.stdout)

    def test_a_source(self) -> None:
        self.save(
            "attente é.cu",
            "__global__ void k(volatile int* p) { while (*p == 0) continue; }\n"
            "int main() { int* p; cudaMalloc(&p, 4); cudaMemset(p, 0, 4); k<<<1, 1>>>(p); cudaDeviceSynchronize(); }\n",
        )
        done = subprocess.run(self.command("attente é.cu"), capture_output=True)
        self.assertEqual(done.returncode, 120)
        self.assertIn(
            "attente é.cu:1 | __global__ void k(volatile int* p) { while (*p == 0) continue; }\n".encode(), done.stderr
        )
        self.assertEqual(self.report("findings")[0][0]["file"].rpartition("/")[2], "attente é.cu")


if __name__ == "__main__":
    unittest.main()

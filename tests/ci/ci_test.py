"""How gridlock fits into a project: report formats, gridlock.toml, CMake, the action, shells and gdb."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["BUILD_DIR"])
EXCHANGE = str(BUILD / "tests/timeline/exchange")
SCENES = str(BUILD / "tests/timeline/scenes")
AWKWARD = 'a "b" <c> & $(touch expanded) {d} [e](f); ]]>'
os.environ["PATH"] = f"{BUILD / 'bin'}:{os.environ['PATH']}"


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="é dir ")))
        os.chdir(self.folder)

    def output(self, *command: str, status: int = 0, **more: Any) -> str:
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace", **more)
        self.assertEqual(done.returncode, status, done.stdout)
        return str(done.stdout)

    def report(self, *words: str, status: int = 0) -> Any:
        self.output("gridlock", words[0], "--report", "report.json", *words[1:], status=status)
        return json.loads(Path("report.json").read_text())


class Formats(Case):
    def sarif(self, *words: str, status: int, root: Path = ROOT) -> Any:
        self.output("gridlock", "run", "--sarif", str(self.folder / "out"), *words, status=status, cwd=root)
        return json.loads(Path("out").read_text())["runs"][0]

    def junit(self, verb: str, *words: str, status: int) -> dict[str, str]:
        self.output("gridlock", verb, "--junit", "out", *words, status=status)
        self.suite = ElementTree.parse("out").getroot()[0]
        verdicts = {
            case.attrib["classname"]: next((f"{inner.tag} {inner.get('type', '')}".strip() for inner in case), "")
            for case in self.suite
        }
        self.assertEqual(int(self.suite.attrib["failures"]), sum("failure" in text for text in verdicts.values()))
        return verdicts

    def test_sarif_places_a_hang_in_the_repository(self) -> None:
        run = self.sarif("--gpu", "h20", EXCHANGE, AWKWARD, status=120)
        [result] = run["results"]
        self.assertEqual((result["ruleId"], result["level"]), ("residency", "error"))
        self.assertEqual(run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"], "residency")
        place = result["locations"][0]["physicalLocation"]
        self.assertEqual((place["artifactLocation"]["uri"], place["region"]["startLine"]), ("examples/exchange.cu", 19))
        self.assertIn("{{d}} [e] (f)", result["message"]["text"])

    def test_sarif_puts_a_finding_without_a_line_on_the_program(self) -> None:
        shutil.copy("/bin/true", "é #1")
        [result] = self.sarif("./é #1", status=0, root=self.folder)["results"]
        self.assertEqual(result["level"], "note")
        self.assertEqual(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "%C3%A9%20%231")

    def test_junit_has_a_case_for_each_gpu(self) -> None:
        self.assertEqual(
            self.junit("explore", "--gpu", "h100,h20,t4", "--runs", "2", EXCHANGE, status=120),
            {"gridlock.h100": "", "gridlock.h20": "failure residency", "gridlock.t4": "skipped"},
        )

    def test_a_profile_writes_junit_too(self) -> None:
        self.assertEqual(self.junit("profile", EXCHANGE, status=0), {"gridlock.h100": ""})

    def test_junit_keeps_any_text(self) -> None:
        self.junit("run", "--gpu", "h20", EXCHANGE, AWKWARD, "\x01\udcff\uffff", status=120)
        self.assertIn(AWKWARD, self.suite[0].attrib["name"])
        self.assertIn("while (*arrived < gridDim.x)", self.suite[0][0].text or "")

    def test_junit_passes_only_what_was_checked(self) -> None:
        for words, status, verdict in [
            ((EXCHANGE,), 0, ""),
            (("false",), 1, "failure exit-status"),
            (("true",), 0, "skipped"),
            (("--require-kernel", "true"), 125, "error no-kernel"),
            (("--time-limit", "0.05", "sleep", "9"), 124, "error time-limit"),
        ]:
            self.assertEqual(self.junit("run", *words, status=status), {"gridlock.h100": verdict})


class ProjectFile(Case):
    def setUp(self) -> None:
        super().setUp()
        self.file = self.folder / "gridlock.toml"
        (self.folder / "a/b").mkdir(parents=True)
        os.chdir("a/b")

    def test_the_command_line_wins_then_the_verb(self) -> None:
        self.file.write_bytes(
            '\ufeffgpu = "h20"\r\nnvcc-flags = "-O3"\r\n[explore]\r\ngpu = ["h100", "h200"]\r\nruns = 1\r\n'.encode()
        )
        self.assertEqual(self.report("run", EXCHANGE, status=120)["gpu"], "h20")
        self.assertEqual(self.report("run", "--gpu", "h200", EXCHANGE)["gpu"], "h200")
        self.assertEqual(self.report("run", "--no-config", EXCHANGE)["gpu"], "h100")
        self.assertEqual([gpu["gpu"] for gpu in self.report("explore", EXCHANGE)["gpus"]], ["h100", "h200"])
        self.assertIn("H20", self.output("gridlock", "occupancy", "--threads", "32"))

    def test_a_replay_does_not_depend_on_the_file(self) -> None:
        self.file.write_text('sms = 100\n[run]\nallow = ["residency"]\n')
        replay = self.report("explore", EXCHANGE, status=120)["findings"][0]["replay"]
        self.output(*replay, status=120)
        self.output(*replay, status=120, cwd="/")

    def test_paths_are_relative_to_the_file(self) -> None:
        (self.folder / "mine.toml").write_text(self.output("gridlock", "gpus", "h20"))
        self.file.write_text('gpu = "mine.toml"\njunit = "out.xml"\n')
        self.output("gridlock", "run", EXCHANGE, status=120)
        self.assertTrue((self.folder / "out.xml").exists())

    def test_suppressions(self) -> None:
        (self.folder / "known").write_text("leak:scenes.cu\n")
        for rules, status in {"[]": 121, '["race:x", "leak:scenes.cu"]': 0, '"known"': 0}.items():
            self.file.write_text(f'check = "leaks"\nsuppress = {rules}\n')
            self.output("gridlock", "run", SCENES, "waves", "1", status=status)

    def test_mistakes_name_their_line(self) -> None:
        for text, reason in {
            "time_limit = 3": "2: unknown key 'time_limit'; the nearest is 'time-limit'",
            "[explore]\nrun = 3": "3: unknown key 'run' in [explore]; the nearest is 'runs'",
            "explore = 1": "2: 'explore' must be a table",
            "devices = 0": "2: --devices: Value 0 not in range",
            "sms = [1, 2]": "2: 'sms' takes one value",
            'check = ["race"]': "2: --check: race not in",
            'require-kernel = "no"': "2: 'require-kernel' must be true or false",
            "gpu = h20": "2: not TOML",
        }.items():
            self.file.write_text(f"# defaults\n{text}\n")
            self.assertIn(f"{self.file}:{reason}", self.output("gridlock", "run", "true", status=125))
        self.file.write_text('gpu = "h21"')
        self.assertIn(f"({self.file} sets gpu)", self.output("gridlock", "run", "true", status=125))

    @unittest.skipUnless(os.geteuid() == 0, "only root can give a file away")
    def test_a_strangers_file_in_a_shared_folder_is_ignored(self) -> None:
        self.file.write_text('gpu = "h20"')
        os.chown(self.file, 12345, -1)
        self.assertEqual(self.report("run", "true")["gpu"], "h20")
        self.folder.chmod(0o1777)
        self.assertEqual(self.report("run", "true")["gpu"], "h100")


class CMakePackage(Case):
    def verdicts(self, source: Path, status: int) -> dict[str, str]:
        self.output(
            "cmake", "-G", "Ninja", "-S", str(source), "-B", "build", env={**os.environ, "CUDACXX": os.environ["NVCC"]}
        )
        self.output("cmake", "--build", "build")
        self.log = self.output("ctest", "--test-dir", "build", "--verbose", status=status)
        return dict(re.findall(r"Test +#\d+: (\S+) \W+(\w+)", self.log))

    def test_the_sample_project(self) -> None:
        self.assertEqual(
            self.verdicts(ROOT / "examples/cmake", status=8),
            {"exchange/h100": "Passed", "exchange/h20": "Failed", "no_kernel/default": "Failed"},
        )
        self.assertIn("[residency]", self.log)
        self.assertIn("no kernel ran", self.log)

    def test_arguments_options_and_the_projects_file(self) -> None:
        Path("source").mkdir()
        Path("source/gridlock.toml").write_text("sms = 10")
        Path("source/CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.20)
            project(sample NONE)
            find_package(gridlock REQUIRED)
            enable_testing()
            gridlock_add_test(NAME few COMMAND "{EXCHANGE}" EXPLORE)
            gridlock_add_test(NAME all COMMAND sh -c [[echo "<$1>"; "$0"]] "{EXCHANGE}" "a; b" OPTIONS --sms 132)""")
        self.assertEqual(self.verdicts(Path("source"), status=8), {"few/default": "Failed", "all/default": "Passed"})
        self.assertIn("<a; b>", self.log)


class Action(Case):
    def step(self, status: int, **inputs: str) -> str:
        defaults = dict(re.findall(r'^  (\w+):\n.*\n    default: "?([^"\n]*)', (ROOT / "action.yml").read_text(), re.M))
        variables = {f"INPUT_{name.upper()}": value for name, value in (defaults | inputs).items()}
        return self.output(str(ROOT / "scripts/action"), status=status, env={**os.environ, **variables})

    def test_a_hang_fails_the_step_and_leaves_both_files(self) -> None:
        self.step(120, command=f"'{EXCHANGE}'", gpus="h100,h20", options="--runs 1\n--check races")
        self.assertEqual(sorted(os.listdir()), ["gridlock.sarif", "gridlock.xml"])

    def test_inputs_stay_text(self) -> None:
        printed = self.step(0, verb="run", command=f"printf %s| '{AWKWARD}' * $HOME", sarif="", junit="$(touch a) b")
        self.assertIn(f"{AWKWARD}|*|$HOME|", printed)
        self.assertEqual(os.listdir(), ["$(touch a) b"])
        self.step(125, command="echo 'unclosed")


class Shells(Case):
    def offers(self, *words: str) -> list[str]:
        script = 'source "$0"; COMP_WORDS=(gridlock "$@") COMP_CWORD=$#; _gridlock gridlock; echo "${COMPREPLY[@]}"'
        return self.output(
            "bash", "-c", script, str(BUILD / "share/bash-completion/completions/gridlock"), *words
        ).split()

    def test_completion(self) -> None:
        self.assertEqual(self.offers("ex"), ["explore"])
        self.assertNotIn("complete", self.offers(""))
        self.assertEqual(self.offers("run", "--sms", "4", "--ti"), ["--time-limit", "--timeline"])
        self.assertEqual(self.offers("run", "--order", "=", "a"), ["any"])
        self.assertEqual(self.offers("run", "--check=races,l"), ["--check=races,leaks"])
        self.assertIn("h100,h20", self.offers("explore", "--gpu", "h100,h2"))
        for file_belongs in [("run", ""), ("run", "--report", ""), ("run", "./app", "--"), ("run", "--", "--")]:
            self.assertEqual(self.offers(*file_belongs), [])

    def test_the_manual_has_every_option(self) -> None:
        manual = self.output("gridlock", "manual").replace("\\-", "-")
        verbs = self.offers("")
        self.assertEqual(re.findall(r"^\.SS gridlock (\w+)", manual, re.M), verbs)
        for verb, section in zip(verbs, manual.split(".SS ")[1:], strict=True):
            for option in set(self.offers(verb, "--")) - {"--help"}:
                self.assertIn(f"{option}\\fR", section)

    def test_no_color(self) -> None:
        for setting, is_coloured in {"": True, "1": False}.items():
            ours, theirs = os.openpty()
            subprocess.run(
                ["gridlock", "run", "true"], stderr=theirs, env={**os.environ, "TERM": "xterm", "NO_COLOR": setting}
            )
            self.assertEqual(b"\x1b[1" in os.read(ours, 1000), is_coloured)


class Debugger(Case):
    def test_gdb_stops_at_a_kernels_line(self) -> None:
        commands = [
            "break exchange.cu:16 -force-condition if blockIdx.x == 5",
            "break exchange.cu:12 -force-condition if blockIdx.x == 5 && warp == 3",
        ]
        show = r'printf "block %u, warp %u, lanes %x\n", blockIdx.x, warp, lanes'
        commands += ["run", show, "continue", show, "continue"]
        printed = self.output("gridlock", "run", "--gdb", EXCHANGE, input="\n".join(commands) + "\n")
        self.assertRegex(
            printed,
            r"(?s)12\s+tile\[threadIdx.x\] = .*block 5, warp 3, lanes ffffffff\n"
            r".*16\s+posted\[blockIdx.x\] = .*block 5, warp 0, lanes 1\n.*all 132 blocks exchanged",
        )


if __name__ == "__main__":
    unittest.main()

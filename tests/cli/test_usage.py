"""Help, bad usage, the styles of diagnostics, and the commands that build nothing."""

import json
import os
import pty
import subprocess
import unittest

from command import ADD, ARCH, KILN, CommandTest, needs_toolkit

BROKEN = ADD.replace("a[i];", "b[i];")
WARNED = ADD.replace("a[i];", "a[i]; a[0];")


class Usage(CommandTest):
    def test_help_and_version(self):
        self.assertRegex(self.kiln("--version").stdout, r"^kiln \d+\.\d+\.\d+\n$")
        overview = self.kiln("--help").stdout
        self.assertEqual(self.kiln("-h").stdout, overview)
        self.assertEqual(self.kiln(status=2).stderr, overview)
        for command in ("build", "check", "run", "explain", "schema", "doctor"):
            self.assertIn(f"\n  {command} ", overview)
            text = self.kiln(command, "--help").stdout
            self.assertTrue(text.startswith(f"Usage: kiln {command} "))
            self.assertEqual(self.kiln("help", command).stdout, text)
            self.assertEqual("--save" in text, command == "run")
            self.assertLessEqual(max(map(len, text.splitlines())), 80)

    def test_bad_usage(self):
        cases = {
            "biuld a": "did you mean 'build'?",
            "build": "needs a spec",
            "build a b": "unexpected 'b'",
            "run a": "needs the name of a kernel",
            "schema a": "unexpected 'a'",
            "build a --depfil d": "did you mean '--depfile'?",
            "build a --zzzzzz": "see `kiln build --help`",
            "build a --json": "`kiln build` does not take --json",
            "--arch none": "--arch must follow a command",
            "build a -o": "-o needs a value",
            "build a -o --python": "-o needs a value",
            "build a --python=yes": "--python takes no value",
            "build a --arch sm_70": "unknown architecture 'sm_70'\nfix: choose from sm_75,",
            "build a --arch=sm_90,none": "unknown architecture 'none'",
            "build a --emit ptx,cubim": "did you mean 'cubin'?",
            "build a --emit ptx --arch none": "there is no PTX",
            "build a --host riscv": "choose from x86_64, aarch64",
            "build a --host x86_64 --cpu neoverse-v2": "unknown x86_64 processor",
            "build a -D TILE": "-D takes NAME=VALUE",
            "check a --diagnostics xml": "choose from plain, colour, json",
            "run a k x": "expected ARG=VALUE, not 'x'",
            "run a k --save y": "--save takes NAME=FILE",
            "run a k --grid 4": "--grid and --block go together",
            "run a k --block 1 --grid 1,2,3,4": "one to three whole numbers",
            "run a k --block 1 --grid=-1": "one to three whole numbers",
        }
        for line, words in cases.items():
            with self.subTest(line):
                self.refused(*line.split(), saying=words, status=2)

    def test_a_spec_may_start_with_a_dash(self):
        self.write("-a.yaml", ADD)
        self.kiln("check", "--", "-a.yaml")

    def test_output_that_cannot_be_written_is_a_failure(self):
        with open("/dev/full", "w") as full:
            self.refused("schema", stdout=full, saying="cannot write the output")


class Check(CommandTest):
    def test_reports_every_spec_and_writes_nothing(self):
        self.write("good.yaml", ADD)
        self.write("bad.yaml", BROKEN)
        result = self.kiln("check", "good.yaml")
        self.assertEqual(result.stdout + result.stderr, "")
        self.refused(
            *("check", "bad.yaml", "good.yaml", "gone.yaml"),
            saying=["bad.yaml:7:19: error:", "gone.yaml"],
            errors=2,
        )
        self.assertEqual(set(self.contents(".")), {"good.yaml", "bad.yaml"})

    def test_a_definition_is_for_one_spec_at_least(self):
        self.write("a.yaml", ADD)
        self.write("b.yaml", "constants: {N: 1}\n" + ADD)
        self.kiln("check", "a.yaml", "b.yaml", "-DN=2")
        self.refused("check", "a.yaml", "b.yaml", "-DM=2", saying="none of the specs has")
        self.refused("build", "a.yaml", "-DN=2", "--arch=none", saying="has no constant `N`")
        self.kiln("build", "a.yaml", "-DN=2", "--arch=none", "--loose-defines")

    def test_werror(self):
        self.write("a.yaml", WARNED)
        self.assertIn("warning:", self.kiln("check", "a.yaml").stderr)
        self.refused("check", "a.yaml", "-Werror", saying="a.yaml:7:")

    def test_json_is_one_array(self):
        self.write("good.yaml", ADD)
        self.write("bad.yaml", BROKEN)
        self.assertEqual(self.kiln("check", "good.yaml", "--diagnostics=json").stderr, "[]\n")
        errors = self.kiln("check", "bad.yaml", "gone", "--diagnostics", "json", status=1).stderr
        places = {(each.get("file"), each.get("line")) for each in json.loads(errors)}
        self.assertEqual(places, {("bad.yaml", 7), (None, None)})

    def on_a_terminal(self, *words, **env):
        ours, theirs = pty.openpty()
        env = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **env}
        subprocess.run([KILN, *words], stderr=theirs, cwd=self.folder, env=env)
        output = os.read(ours, 4096)
        os.close(ours)
        os.close(theirs)
        self.assertIn(b"error", output)
        return output

    def test_colour(self):
        self.write("a.yaml", BROKEN)
        self.assertIn(b"\x1b[", self.on_a_terminal("check", "a.yaml"))
        self.assertNotIn(b"\x1b[", self.on_a_terminal("check", "a.yaml", NO_COLOR="1"))
        self.assertNotIn(b"\x1b[", self.on_a_terminal("check", "a.yaml", TERM="dumb"))
        self.assertNotIn(b"\x1b[", self.on_a_terminal("check", "a.yaml", "--diagnostics=plain"))
        self.assertNotIn("\x1b[", self.kiln("check", "a.yaml", status=1).stderr)
        forced = self.kiln("check", "a.yaml", "--diagnostics=colour", status=1)
        self.assertIn("\x1b[", forced.stderr)


class Reports(CommandTest):
    def test_schema(self):
        self.assertIn("kernels", json.loads(self.kiln("schema").stdout)["properties"])

    def test_explain(self):
        self.write("a.yaml", ADD)
        text = self.kiln("explain", "a.yaml", "--arch", ARCH).stdout
        self.assertIn("add", text)
        self.assertEqual("registers" in text, ARCH != "none")
        self.assertEqual(set(self.contents(".")), {"a.yaml"})

    @needs_toolkit
    def test_explain_gives_the_cost_of_a_large_stack(self):
        body = "f32 t[N]; for (i32 j = 0; j < N; j++) t[j] = a[j]; c[i] = t[(i64)a[i]];"
        self.write("a.yaml", "constants: {N: 60000}\n" + ADD.replace("c[i] += a[i];", body))
        words = ("explain", "a.yaml", "--arch=sm_90")
        self.assertIn("reserves 491.5 MB for each multiprocessor", self.kiln(*words).stdout)
        self.assertNotIn("reserves", self.kiln(*words, "-DN=50").stdout)

    @needs_toolkit
    def test_doctor_with_a_toolkit(self):
        text = self.kiln("doctor").stdout
        for row in (r"LLVM +22\.", r"ptxas +/.*release \d+", r"libdevice +/", "driver ", "cpu "):
            self.assertRegex(text, f"(?m)^{row}")

    def test_doctor_says_what_to_do(self):
        text = self.kiln("doctor", "--cuda-path", "nowhere", status=1).stdout
        self.assertRegex(text, r"ptxas +not found")
        self.assertIn("fix: install the toolkit", text)
        self.write("broken/bin/ptxas", "#!/bin/sh\nexit 3\n", executable=True)
        text = self.kiln("doctor", "--cuda-path", "broken", status=1).stdout
        self.assertIn("exited with status 3", text)
        text = self.kiln("doctor", env={"KILN_DEVICE": "tpu"}, status=1).stdout
        self.assertIn('unknown device "tpu"', text)


if __name__ == "__main__":
    unittest.main()

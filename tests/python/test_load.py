"""kiln.load and kiln.loads: builds, the cache, and edits."""

import copy
import itertools
import os
import pickle
import re
import subprocess
import sys
import unittest
import warnings
from pathlib import Path
from unittest import mock

import kiln
import numpy as np
from command import ADD, KINDS, CommandTest
from kiln import building, loading

FILL = """\
import: [step.yaml]
constants: {SCALE: 1, FLIP: false}
kernels:
  fill: {params: {y: "out i32[]"}, over: {i: 1}, body: "y = FLIP ? -STEP : STEP * SCALE;"}
"""


class Loading(CommandTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        self.enterContext(mock.patch.dict(os.environ, KILN_CACHE=str(self.folder / "cache")))
        self.enterContext(mock.patch.object(loading, "SETTLING_NANOSECONDS", -(10**9)))
        self.builds = self.enterContext(mock.patch.object(loading, "build", wraps=building.build))
        self.write("ops.yaml", FILL)
        self.write("step.yaml", "constants: {STEP: 2}\n")

    def filled(self, spec="ops.yaml", **options):
        return int(kiln.load(spec, **options).fill())

    def test_a_second_load_runs_no_compiler(self):
        ops = kiln.load("ops.yaml")
        self.assertIs(kiln.load(self.folder / "ops.yaml"), ops)
        self.assertEqual((ops.fill(), ops.SCALE, self.builds.call_count), (2, 1, 1))

    def test_an_edit_gives_new_kernels_and_leaves_the_old(self):
        old = kiln.load("ops.yaml")
        self.write("ops.yaml", FILL.replace("STEP * SCALE", "STEP + SCALE"))
        self.assertEqual(self.filled(), 3)
        self.write("step.yaml", "constants: {STEP: 5}\n")
        self.assertEqual((self.filled(), old.fill()), (6, 2))

    def test_an_edit_during_the_build_is_not_taken_for_built(self):
        for name, text, value in (
            ("ops.yaml", FILL.replace("P * S", "P + S"), 3),
            ("step.yaml", "constants: {STEP: 5}\n", 6),
        ):

            def build_and_edit(*arguments, name=name, text=text):
                built = building.build(*arguments)
                self.write(name, text)
                return built

            late = {"build": build_and_edit, "SETTLING_NANOSECONDS": 10**8}
            with mock.patch.multiple(loading, **late):
                self.assertNotEqual(self.filled(), value)
            self.assertEqual(self.filled(), value)
            self.write("ops.yaml", Path("ops.yaml").read_text() + "\n")

    def test_defines_and_options(self):
        self.assertEqual([self.filled(defines={"SCALE": n}) for n in (3, 4, 3)], [6, 8, 6])
        self.assertEqual(self.filled(defines={"FLIP": True}), -2)
        self.write("far/ops.yaml", FILL)
        self.assertEqual(self.filled("far/ops.yaml", options=["-I", "."]), 2)
        self.write("far/step.yaml", "constants: {STEP: 7}\n")
        self.assertEqual(self.filled("far/ops.yaml", options=["-I", "."]), 7)
        with self.assertRaisesRegex(TypeError, "a list of words"):
            kiln.load("ops.yaml", options="-g")

    def test_a_pickle_finds_the_same_kernels_or_none(self):
        ops = kiln.load("ops.yaml", defines={"SCALE": 3})
        self.assertIs(copy.deepcopy([ops])[0], ops)
        Path("saved").write_bytes(pickle.dumps((ops, ops.fill)))
        self.write("far/ops.yaml", FILL)
        self.write("far/step.yaml", Path("step.yaml").read_text())
        self.write("step.yaml", "constants: {STEP: 5}\n")
        script = """if True:
            import kiln, pickle
            for spec, scale in ("ops.yaml", 3), ("far/ops.yaml", 4), ("far/ops.yaml", 3):
                kiln.load(spec, defines={"SCALE": scale}, options=["-g"])
                try:
                    ops, fill = pickle.load(open("saved", "rb"))
                    print(ops.fill(), fill())
                except ModuleNotFoundError as error:
                    print("first load the spec" in str(error))
        """
        said = subprocess.check_output([sys.executable, "-c", script], text=True)
        self.assertEqual(said, "True\nTrue\n6 6\n")

    def test_defines_are_part_of_the_name_in_any_order(self):
        cases = {"STEP": 3, "SCALE": 2}, {"SCALE": 2, "STEP": 3}, {"STEP": 4, "SCALE": 2}
        names = [kiln.load("ops.yaml", defines=each).fill.__module__ for each in cases]
        self.assertEqual([name == names[0] for name in names], [True, True, False])

    def test_awkward_paths(self):
        for folder in ("a b#c$d:e%f", "rate=0.1"):
            self.write(f"{folder}/class.yaml", FILL)
            for step in (3, 4):
                self.write(f"{folder}/step.yaml", f"constants: {{STEP: {step}}}\n")
                self.assertEqual(self.filled(f"{folder}/class.yaml"), step)

    def test_text(self):
        self.assertEqual((kiln.loads(FILL).fill(), kiln.loads(FILL).fill()), (2, 2))
        self.assertEqual(self.builds.call_count, 1)
        x = np.ones(2, "f4")
        with self.assertRaisesRegex(kiln.KilnFault, r"^mine\.yaml:7:.*in mine_add"):
            kiln.loads(ADD.replace("a[i]", "a[i + 1]"), "mine").add(x, x.copy())

    def test_the_standard_library(self):
        nn = kiln.load("std/nn", options=["--only=softmax_rows_f32"])
        np.testing.assert_allclose(nn.softmax_rows(np.ones((1, 4), "f4")), [[0.25] * 4])

    def test_an_error_has_the_compilers_words(self):
        self.write("bad.yaml", ADD.replace("a[i]", "b[i]"))
        said = self.kiln("check", self.folder / "bad.yaml", status=1).stderr.rstrip()
        for load, words in (
            (lambda: kiln.load("bad.yaml"), said),
            (
                lambda: kiln.loads(ADD.replace("a[i]", "b[i]"), "bad"),
                said.replace(f"{self.folder}/", ""),
            ),
        ):
            with self.assertRaises(kiln.BuildError) as caught:
                load()
            self.assertEqual(str(caught.exception), words)
        with self.assertRaisesRegex(kiln.BuildError, "none.yaml"):
            kiln.load("none.yaml")

    def test_a_warning_is_given_from_the_cache_too(self):
        for _ in range(2):
            with warnings.catch_warnings(record=True, action="always") as given:
                kiln.loads(ADD.replace("c[i] += a[i];", "|\n      if (c[i] = a[i]) c[i] += 1;"))
            self.assertEqual([each.filename for each in given], [__file__])
            self.assertRegex(str(given[0].message), r"^kernels\.yaml:8:\d+: warning")
        self.assertEqual(self.builds.call_count, 1)

    def test_a_cache_that_is_damaged_or_cannot_be_written(self):
        self.filled()
        for path in (self.folder / "cache").glob("*/*"):
            half = path.read_bytes()[: path.stat().st_size // 2]
            path.unlink()  # this process has one of them mapped
            path.write_bytes(half)
        self.assertEqual((self.filled(), self.filled(), self.builds.call_count), (2, 2, 2))
        os.environ["KILN_CACHE"] = str(self.folder / "ops.yaml/cache")
        self.assertEqual(self.filled(defines={"SCALE": 9}), 18)

    def test_several_processes_at_once_with_no_tools_and_no_pytorch(self):
        script = "import kiln, sys; print(kiln.loads(sys.argv[1]).fill(), 'torch' in sys.modules)"
        self.write("torch.py", "")
        env = {**os.environ, "PATH": "", "CC": ""}
        for _ in range(2):
            command = [sys.executable, "-c", script, FILL]
            running = [subprocess.Popen(command, env=env, stdout=subprocess.PIPE) for _ in range(3)]
            self.assertEqual([each.communicate()[0] for each in running], [b"2 False\n"] * 3)

    def test_each_gpu_gets_the_architecture_that_suits_it(self):
        said = self.kiln("build", KINDS, "--arch=sm_1", status=2).stderr.split("choose from")[1]
        self.assertEqual(tuple(map(int, re.findall(r"sm_(\d+)", said))), building.CAPABILITIES)
        cases = {(): "none", (61,): "none", (90, 86, 90): "sm_86,sm_90", (130,): "sm_121"}
        for present, wanted in cases.items():
            with mock.patch.object(
                building.devices().library, "gpu_capabilities", lambda present=present: present
            ):
                self.assertIn(f"--arch={wanted}", building.options_for_this_machine([]))


class Shapes(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.layers = kiln.load(Path(__file__).with_name("layers.yaml"))

    def test_the_stub_agrees_with_every_formula(self):
        for n, k, scale in itertools.product((0, 1, 6, 10, 27), (0, 2, 3), (0.1, 1.5)):
            made = self.layers.formulas(np.ones(n, "f4"), k, scale, (4, 3))
        self.assertEqual([each.shape for each in made], [(10, 1), (41, 8), (18, 5, 4)])

    def test_one_that_cannot_be_worked_out(self):
        with self.assertRaisesRegex(TypeError, "`y`.* only the stub can work out; pass it"):
            self.layers.cases(np.ones(1, "f4"))
        self.layers.cases(np.ones(1, "f4"), np.ones(2, "u1"))

    def test_a_parameter_after_an_output(self):
        x, w = np.ones((1, 2)), np.array([1.0, 2])
        self.assertEqual(self.layers.weigh(x, w, a=2).tolist(), [[2, 4]])
        for arguments in ((x, w, 2), (x, w)):
            with self.assertRaisesRegex(TypeError, "`a`.* is missing; it follows an output"):
                self.layers.weigh(*arguments)


if __name__ == "__main__":
    unittest.main()

"""The package itself, and those parts of its GPU path that the CPU can stand in for."""

import importlib
import inspect
import os
import shutil
import subprocess
import sys
import sysconfig
import unittest
from pathlib import Path
from unittest import mock

import kinds
import numpy as np
from command import ADD, SOURCE, CommandTest
from kinds._kiln import arrays, launcher, mirror


class Package(CommandTest):
    def test_it_reads_like_the_spec(self):
        self.assertEqual((kinds.STEP, kinds.HALF), (1, 0.5))
        self.assertEqual(
            list(inspect.signature(kinds.saxpy).parameters), ["a", "x", "y", "device", "T"]
        )
        self.assertTrue(kinds.saxpy.__doc__.startswith('y = a * x + y, or "axpy" \\ """\n'))
        self.assertIn("saxpy(a: f64, x: in f64[n], y: inout f64[n])", kinds.saxpy.__doc__)
        defaults = {
            name: each.default for name, each in inspect.signature(kinds.count).parameters.items()
        }
        self.assertEqual(defaults, {"numbers": None, "device": None, "n": None})
        self.assertIn("If left out, made and returned: `groups`, `pairs`.", kinds.sizes.__doc__)

    def test_it_is_the_same_anywhere_and_lives_beside_another(self):
        self.write("class.yaml", ADD)
        for folder in ("one", "two/deep"):
            self.kiln(
                "build",
                "class.yaml",
                "--python",
                "--arch=none",
                "-o",
                folder,
                env={"PATH": "", "CC": ""},
            )
        self.assertEqual(self.contents("one"), self.contents("two/deep"))
        with mock.patch.object(sys, "path", [str(self.folder), *sys.path]):
            other = importlib.import_module("two.deep.class_")
        x, y = np.ones(3, "f4"), np.ones(3, "f4")
        other.add(x, y, device="cpu")
        kinds.saxpy(2, x, y, device="cpu")
        self.assertEqual(y.tolist(), [4, 4, 4])

    @unittest.skipUnless(shutil.which("mypy"), "mypy is not installed")
    def test_a_type_checker_finds_wrong_calls(self):
        calls = ["kinds.saxpy(2, x, x)", "kinds.saxpy(2, [1], x)", "kinds.pick(x, 1.5, x)"]
        self.write("use.py", "\n".join(["import kinds, numpy; x = numpy.ones(3)", *calls]))
        env = {**os.environ, "MYPYPATH": os.getcwd(), "PYTHONPATH": "", "LD_PRELOAD": ""}
        command = ["mypy", "--strict", "use.py"]
        result = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True)
        places = [line.split(": ")[0] for line in result.stdout.splitlines() if ": error:" in line]
        self.assertEqual(places, ["use.py:3", "use.py:4"], result.stdout + result.stderr)

    def test_the_declarations_agree_with_pythons(self):
        include = Path(sysconfig.get_paths()["include"])
        if not (include / "Python.h").exists():
            self.skipTest("Python's headers are not installed")
        flags = ["-fsyntax-only", "-Werror", "-DPy_LIMITED_API=0x030B0000", "-include", "Python.h"]
        folders = [f"-I{include}", f"-I{os.environ['KILN_INCLUDE']}"]
        source = SOURCE / "runtime/python/arguments.c"
        subprocess.run([os.environ["CC"], *flags, *folders, source], check=True)


class Mirror(unittest.TestCase):
    def test_copies_keep_layout_and_only_written_ones_return(self):
        devices = kinds._module.devices
        queue, library = devices.own_queue("cpu"), devices.library
        whole, apart = np.arange(40, dtype="f4"), np.ones(5, "f4")
        views = dict(
            enumerate(map(arrays.view_of, [whole[20:3:-2], whole[9:30], apart, apart[:0]]))
        )
        with mirror.mirrored(library, queue, views, written={1}) as copies:
            shifts = [copies[at].data.ptr - views[at].data.ptr for at in range(3)]
            self.assertEqual(shifts[0], shifts[1])
            self.assertEqual([shift % 16 for shift in shifts], [0, 0, 0])
            self.assertNotIn(0, shifts)
            whole[:] = apart[:] = -1
        self.assertEqual(whole.tolist(), [-1] * 9 + list(range(9, 30)) + [-1] * 10)
        self.assertEqual(apart.tolist(), [-1] * 5)

    def test_the_bytes_between_a_views_elements_are_left_alone(self):
        devices = kinds._module.devices
        for cut in (np.s_[::2], np.s_[::-1, 1], np.s_[1:3, 2:5], np.s_[::-1, ::-1]):
            whole = np.arange(24, dtype="f4").reshape(4, 6)
            expected = np.full_like(whole, -1)
            expected[cut] = whole[cut]
            views = {0: arrays.view_of(whole[cut])}
            with mirror.mirrored(devices.library, devices.own_queue("cpu"), views, written={0}):
                whole[:] = -1
            np.testing.assert_array_equal(whole, expected)


class Plans(unittest.TestCase):
    def test_a_plan_is_replayed_only_for_arguments_like_its_own(self):
        saxpy = launcher.Launcher(kinds._module, "saxpy")
        with mock.patch.object(launcher, "traits_of", wraps=arrays.traits_of) as looked:
            for size, (dtype, a) in enumerate([("i4", 2), ("f4", 0.5), ("f8", 1.5)] * 3):
                x, y = np.arange(size, dtype=dtype), np.ones(size, dtype)
                saxpy.call((a, x, y), ("cpu", None))
                np.testing.assert_array_equal(y, a * x + 1)
        self.assertEqual(looked.call_count, 3 * 2)

    def test_launches_keep_no_references(self):
        x, by = np.ones((2, 4), "f4"), [1, 1, 1, 1]
        held = [x, by, x.dtype]
        counts = []
        for _ in range(3):
            kinds.scale(by, x, device="cpu")
            made = [kinds.transpose(x, device="cpu"), *kinds.sizes(2, x[0], device="cpu")]
            counts.append([sys.getrefcount(each) for each in held])
        self.assertEqual(counts[1], counts[2])
        made.append(np.empty(0))
        self.assertEqual(len({sys.getrefcount(each) for each in made}), 1)


if __name__ == "__main__":
    unittest.main()

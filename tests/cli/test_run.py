"""`kiln run` on the device that KILN_DEVICE names."""

import json
import math
import os
import re
import unittest

import numpy as np
from command import ARCH, KINDS, CommandTest

on_a_gpu = unittest.skipUnless(os.environ["KILN_DEVICE"] == "cuda", "this is about GPU code")

PARTICLE = np.dtype([("alive", "?"), ("mass", "f8"), ("position", "f4", 3)], align=True)
NUDGE = 'by={"alive": true, "mass": 0.5, "position": [1, 2, 3]}'


class RunTest(CommandTest):
    def output(self, *words, **options):
        return self.kiln("run", KINDS, *words, **options).stdout

    def results(self, *words, **options):
        return json.loads(self.output(*words, "--json", **options).splitlines()[-1])

    def save(self, name, array, **options):
        with open(self.folder / name, "wb") as file:
            np.lib.format.write_array(file, array, **options)


class Scalars(RunTest):
    def test_every_scalar_type_there_and_back(self):
        cases = {
            "bool": True,
            "i8": -128,
            "i16": -32768,
            "i32": -(2**31),
            "i64": -(2**63),
            "u8": 255,
            "u16": 65535,
            "u32": 2**32 - 1,
            "u64": 2**64 - 1,
            "f8e4m3": -448.0,
            "f8e5m2": math.inf,
            "f16": 2.0**-24,
            "bf16": -1.5 * 2.0**100,
            "f32": float(np.float32(0.1)),
            "f64": 0.1 + 0.2,
            "c64": [0.125, -math.inf],
            "c128": [5e-324, 1e300],
        }
        for name, value in cases.items():
            with self.subTest(name):
                copy = self.results("echo", f"T={name}", f"value={json.dumps(value)}")["copy"]
                self.assertEqual(repr(copy), repr(value))


class Values(RunTest):
    def test_the_first_instance_that_fits(self):
        self.assertEqual(self.output("saxpy", "a=2", "x=[1]", "y=[3]"), "y: i32[1] = [5]\n")
        self.assertEqual(self.output("saxpy", "a=0.1", "x=[1]", "y=[0]"), "y: f32[1] = [0.1]\n")
        self.assertEqual(self.output("saxpy_f64", "a=2", "x=[1]", "y=[3]"), "y: f64[1] = [5.0]\n")
        self.save("x.npy", np.array([math.nan]))
        self.assertEqual(self.output("saxpy", "a=2", "x=@x.npy", "y=[3]"), "y: f64[1] = [NaN]\n")

    def test_rows(self):
        self.assertEqual(
            self.output("transpose", "a=[[1, 2, 3], [4, 5, 6]]"),
            "b: f32[3, 2] =\n[[1.0, 4.0],\n [2.0, 5.0],\n [3.0, 6.0]]\n",
        )

    def test_empty_values(self):
        self.assertEqual(self.results("transpose", "a=[]"), {"b": []})
        self.assertEqual(self.results("transpose", "a=[]", "columns=2"), {"b": [[], []]})

    def test_an_extent_and_a_definition(self):
        self.assertEqual(self.results("count", "n=3", "-D", "STEP=5"), {"numbers": [0, 5, 10]})
        self.assertEqual(
            self.output("count", "n=2000"),
            "numbers: i64[2000] = [0, 1, 2, ..., 1997, 1998, 1999]\n",
        )

    def test_computed_extents_start_at_zero(self):
        self.assertEqual(
            self.results("sizes", "k=2", "x=[1, 2, 3]"), {"groups": [1, 0], "pairs": [[0, 0]] * 6}
        )

    def test_a_function(self):
        self.assertEqual(self.results("apply", "f=twice", "x=[2]"), {"x": [4]})
        self.assertEqual(self.results("apply", "f=thrice", "x=[2]"), {"x": [6]})

    def test_a_pipeline(self):
        self.assertEqual(
            self.results("add_squares", "a=3", "x=[1, 2]", "y=[1, 1]"), {"y": [10, 37]}
        )

    def test_structs(self):
        given = 'particles=[{"position": [0, 0, 1], "mass": 1, "alive": false}]'
        expected = {"alive": True, "mass": 1.5, "position": [1, 2, 4]}
        self.assertEqual(self.results("push", NUDGE, given), {"particles": [expected]})

    def test_text_and_a_printf_that_leaves_its_line_open(self):
        self.assertEqual(
            self.output("mark", 'text="abcd"', "--json"),
            'marking 4 bytes\n{"marks": [1, 0, 1, 0]}\n',
        )

    def test_the_callers_geometry(self):
        self.assertEqual(self.results("place", "--grid=4", "--block=8"), {"where": [41, 81, 1]})
        where = self.results("place", "--grid=4,2", "--block=8,3,1")["where"]
        self.assertEqual(where, [42, 83, 3])


class Files(RunTest):
    def test_every_layout(self):
        a = np.arange(15, dtype="f4").reshape(3, 5)
        cases = {
            "version 1": (a, (1, 0)),
            "version 2, Fortran order": (np.asfortranarray(a), (2, 0)),
            "version 3, big-endian": (a.astype(">f4"), (3, 0)),
            "no elements": (a[:0], None),
        }
        for name, (array, version) in cases.items():
            with self.subTest(name):
                self.save("a.npy", array, version=version)
                text = self.output("transpose", "a=@a.npy", "--save", "b=b.npy")
                self.assertEqual(text, f"b: f32[5, {len(array)}], saved to b.npy\n")
                np.testing.assert_array_equal(np.load(self.folder / "b.npy"), array.T.astype("f4"))

    def test_structs_in_any_layout(self):
        packed = np.dtype([("position", ">f4", 3), ("alive", "?"), ("mass", ">f8")])
        for dtype in (PARTICLE, packed):
            particles = np.zeros(2, dtype)
            particles["mass"] = [1, 2]
            particles["position"][1] = [4, 5, 6]
            self.save("p.npy", particles)
            self.output("push", NUDGE, "particles=@p.npy", "--save=particles=p.npy")
            pushed = np.load(self.folder / "p.npy")
            self.assertEqual(pushed.dtype, PARTICLE)
            self.assertEqual(pushed["mass"].tolist(), [1.5, 2.5])
            self.assertEqual(pushed["position"].tolist(), [[1, 2, 3], [5, 7, 9]])

    def test_vectors_take_another_axis(self):
        v = np.asfortranarray(np.arange(12, dtype="f4").reshape(3, 4))
        self.save("v.npy", v)
        self.output("scale", "by=[1, 2, 3, 4]", "v=@v.npy", "--save", "v=v.npy")
        np.testing.assert_array_equal(np.load(self.folder / "v.npy"), v * [1, 2, 3, 4])

    def test_a_single_value(self):
        self.save("value.npy", np.array(1 - 2j, ">c8"))
        self.output("echo", "value=@value.npy", "--save", "copy=copy.npy")
        self.assertEqual(repr(np.load(self.folder / "copy.npy")), repr(np.array(1 - 2j, "c8")))


class Launches(RunTest):
    def test_timing_leaves_the_results_alone(self):
        timing, results = self.output(
            *("saxpy", "T=f32", "a=2", "x=[1, 2]", "y=[3, 4]", "--time", "--json")
        ).splitlines()
        self.assertEqual(json.loads(results), {"y": [5, 8]})
        device = os.environ["KILN_DEVICE"]
        pattern = (
            rf"saxpy_f32 on {device}\S*: median \S+ [um]s of \d+ launches, \S+ GB/s for 24 bytes"
        )
        self.assertTrue(re.fullmatch(pattern, timing), timing)
        self.assertEqual(self.output("mark", 'text="a"', "--time").count("marking"), 1)

    def test_a_fault_saves_nothing(self):
        words = ("run", KINDS, "pick", "x=[1, 2]", "at=5", "--save", "picked=p.npy")
        self.refused(*words, saying=["kinds.yaml:", "5"])
        self.assertEqual(self.contents("."), {})

    def test_the_stub_refuses(self):
        self.refused("run", KINDS, "pick", "x=[1, 2]", "at=7", saying="at != 7")
        self.refused("run", KINDS, "saxpy", "a=1", "x=[1, 2]", "y=[3]", saying="kinds_saxpy_i32")

    @on_a_gpu
    def test_ptx_serves_a_later_gpu(self):
        words = ("count", "n=3", "--arch", "sm_75")
        self.assertEqual(
            self.results(*words, env={"CUDA_CACHE_DISABLE": "1"}), {"numbers": [0, 1, 2]}
        )
        if ARCH != "sm_75":
            no_jit = {"CUDA_CACHE_DISABLE": "1", "CUDA_DISABLE_PTX_JIT": "1"}
            self.refused("run", KINDS, *words, env=no_jit, saying="The PTX for sm_75 failed")

    @on_a_gpu
    @unittest.skipIf(ARCH == "sm_121", "there is no later GPU")
    def test_code_for_a_later_gpu_is_refused(self):
        words = ("run", KINDS, "count", "n=3", "--arch", "sm_121")
        self.refused(*words, saying=["sm_121, PTX for sm_121", f"--arch {ARCH}", "driver for CUDA"])

    def test_the_check_device_finds_a_read_of_an_output_that_was_never_written(self):
        kernel = "{params: {y: 'out i32[3]'}, threads: 1, body: 'y[0] = 7; y[1] = y[y[0] - AT];'}"
        self.write("a.yaml", f"constants: {{AT: 7}}\nkernels: {{k: {kernel}}}")
        words = ("run", "a.yaml", "k", "--device=check")
        self.assertEqual(self.kiln(*words).stdout, "y: i32[3] = [7, 7, 0]\n")
        self.refused(*words, "-DAT=5", saying=["read of unwritten memory", "`y[2]`"])
        self.assertIn("[7, 3, 3]", self.kiln(*words, "-DAT=5", "y=[1, 2, 3]").stdout)

    def test_the_cpu_needs_no_other_program(self):
        words = ("count", "n=2", "--device", "cpu", "--cuda-path", "nowhere")
        self.assertEqual(self.results(*words, env={"PATH": ""}), {"numbers": [0, 1]})


if __name__ == "__main__":
    unittest.main()

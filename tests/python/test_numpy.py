"""A package with NumPy arrays, on the device that KILN_DEVICE names."""

import math
import os
import unittest
from concurrent.futures import ThreadPoolExecutor

import kinds
import numpy as np
from numpy.testing import assert_array_equal


def echo(value, dtype):
    copy = np.zeros((), dtype)
    kinds.echo(value, copy)
    return copy[()]


def floats(*shape):
    return np.arange(math.prod(shape), dtype="f4").reshape(shape)


class Launches(unittest.TestCase):
    def test_the_arrays_choose_the_instance(self):
        for dtype, a in (("i4", 3), ("f4", 0.5), ("f8", 2), ("f4", np.float64(4))):
            x, y = np.arange(1001, dtype=dtype), np.ones(1001, dtype)
            kinds.saxpy(a, x=x, y=y)
            assert_array_equal(y, a * x + 1)

    def test_the_shapes_choose_the_size(self):
        for width in (2, 3, 2):
            x, y = floats(4, width), np.zeros((4, width), "f4")
            kinds.reverse(x, y)
            assert_array_equal(y, x[:, ::-1])
        with self.assertRaisesRegex(ValueError, "takes 2 or 3 as D, but here it is 5"):
            kinds.reverse(floats(4, 5), floats(4, 5))

    def test_a_pipeline(self):
        for dtype in ("i4", "f4"):
            x, y = np.arange(1001, dtype=dtype), np.ones(1001, dtype)
            kinds.add_squares(3, x, y)
            assert_array_equal(y, 9 * x * x + 1)
        with self.assertRaisesRegex(ValueError, "kinds_add_squares_f32: .*a != 7"):
            kinds.add_squares(7, x, y)

    def test_a_type_that_no_array_tells(self):
        size = np.zeros((), "i4")
        kinds.width(size, T="f64")
        self.assertEqual(size, 8)
        with self.assertRaisesRegex(TypeError, 'no array tells T; pass it, as in T="u8"'):
            kinds.width(size)
        with self.assertRaisesRegex(TypeError, "T must be one of"):
            kinds.width(size, T="f32")

    def test_every_scalar_type(self):
        for dtype in ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"):
            for value in (np.iinfo(dtype).min, np.iinfo(dtype).max):
                self.assertEqual(int(echo(value, dtype)), value)
        for dtype in ("f2", "f4", "f8", "c8", "c16"):
            for value in (0.1, -math.inf, 3):
                self.assertEqual(echo(value, dtype), np.array(value, dtype))
        self.assertEqual(echo(1 - 2j, "c8"), 1 - 2j)
        self.assertEqual(echo(True, "?"), True)
        # 1 + 3/256 lies halfway between two bf16 values, and goes to the even one.
        self.assertEqual(echo(1 + 3 / 256, "V2").tobytes(), b"\x82\x3f")

    def test_fp8(self):
        copy = np.zeros((), "V1")
        for name, value, bits in [
            ("f8e4m3", 19, 0x5A),
            ("f8e4m3", -464.0, 0xFE),
            ("f8e4m3", 1.5 * 2.0**-9, 0x02),
            ("f8e4m3", np.nan, 0x7F),
            ("f8e5m2", -0.0, 0x80),
            ("f8e5m2", 1.125, 0x3C),
            ("f8e5m2", np.inf, 0x7C),
        ]:
            kinds.echo(value, copy, T=name)
            self.assertEqual(copy.tobytes(), bytes([bits]), (name, value))
        for name, value in [("f8e4m3", 465), ("f8e4m3", np.inf), ("f8e5m2", 61440)]:
            with self.assertRaisesRegex(ValueError, "does not fit"):
                kinds.echo(value, copy, T=name)
        with self.assertRaisesRegex(TypeError, "no array tells T"):
            kinds.echo(1, copy)

    def test_views(self):
        a, b = floats(9, 11), np.full((12, 13), -1, "f4")
        expected = b.copy()
        expected[2:9, 3:8] = a[1:6, 3:10].T
        kinds.transpose(a[1:6, 3:10], b[2:9, 3:8])
        assert_array_equal(b, expected)
        for view in (a[::-2, 3], np.broadcast_to(a[1, 1], 5)):
            y = np.zeros(5, "f4")
            kinds.gather(view, y)
            assert_array_equal(y, view)

    def test_in_place_and_side_by_side(self):
        x = floats(2, 6)
        kinds.saxpy(2, x[0], x[0])
        assert_array_equal(x[0], 3 * floats(6))
        m = floats(2, 4)
        kinds.transpose(m[:, :2], m[:, 2:])
        assert_array_equal(m, [[0, 1, 0, 4], [4, 5, 1, 5]])

    def test_empty_arrays(self):
        kinds.transpose(floats(0, 3), floats(3, 0))
        with self.assertRaises(ValueError):
            kinds.transpose(floats(0, 3), floats(2, 0))

    def test_functions(self):
        x = np.array([2], "i4")
        kinds.apply(kinds.twice, x)
        kinds.apply(kinds.thrice, x)
        self.assertEqual(x[0], 12)

    def test_structs(self):
        self.assertEqual(kinds.Particle.itemsize, 32)
        particles = np.zeros(3, kinds.Particle)
        kinds.push({"alive": False, "mass": 1, "position": [1, 2, 3]}, particles)
        kinds.push(particles[0], particles)
        kinds.push((True, 0.5, np.zeros(3)), particles)
        self.assertEqual(particles["mass"].tolist(), [2.5] * 3)
        self.assertEqual(particles["position"].tolist(), [[2, 4, 6]] * 3)
        self.assertTrue(particles["alive"].all())

    def test_vectors(self):
        v = floats(3, 4)
        kinds.scale([1, 2, 3, 4], v)
        assert_array_equal(v, floats(3, 4) * [1, 2, 3, 4])

    def test_the_callers_geometry(self):
        where = np.zeros(3, "i4")
        kinds.place(where, grid=4, block=8)
        self.assertEqual(where.tolist(), [41, 81, 1])
        kinds.place(where, grid=(4, 2), block=(8, 3, 1))
        self.assertEqual(where.tolist(), [42, 83, 3])

    def test_names_that_python_has_taken(self):
        result = np.zeros((), "i4")
        kinds.lambda_(device=5, from_=result, device_=os.environ["KILN_DEVICE"])
        self.assertEqual(result, 5)

    def test_a_fault_and_then_a_launch(self):
        x, picked = np.array([4, 5], "i4"), np.zeros((), "i4")
        with self.assertRaisesRegex(kinds.KilnFault, r"kinds\.yaml:\d+"):
            kinds.pick(x, 2, picked)
        kinds.pick(x, 1, picked)
        self.assertEqual(picked, 5)

    def test_a_fault_stays_in_its_thread(self):
        def pick(at):
            picked = np.zeros((), "i4")
            try:
                kinds.pick(np.array([4, 5], "i4"), at, picked)
            except kinds.KilnFault:
                return None
            return int(picked)

        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(pick, [0, 1, 2] * 30)), [4, 5, None] * 30)


class Outputs(unittest.TestCase):
    def test_those_left_out_are_made_and_returned(self):
        for rows in (3, 0, 5):
            made = kinds.transpose(floats(rows, 4))
            self.assertEqual((type(made), made.dtype), (np.ndarray, "f4"))
            assert_array_equal(made, floats(rows, 4).T)
        self.assertIsNone(kinds.transpose(floats(5, 4), made))
        self.assertEqual(kinds.pick(np.array([4, 5], "i4"), 1)[()], 5)

    def test_several_are_a_tuple_of_those_that_were_made(self):
        for _ in range(2):
            groups, pairs = kinds.sizes(2, floats(5))
            self.assertEqual((groups.shape, pairs.tolist()), ((3,), [[0, 0]] * 15))
            self.assertEqual(kinds.sizes(2, floats(5), pairs=pairs).shape, (3,))
        with self.assertRaisesRegex(ValueError, "`groups`.* no shape with these arguments"):
            kinds.sizes(0, floats(5))
        with self.assertRaisesRegex(ValueError, r"`groups`.* would have the shape \(-3,\)"):
            kinds.sizes(-1, floats(5))

    def test_an_extent_that_no_input_shows_is_a_keyword(self):
        for n in (3, np.int8(2), 0):
            self.assertEqual(kinds.count(n=n).tolist(), list(range(n)))
        for _ in range(2):
            kinds.count(np.zeros(3, "i8"), n=3)
            with self.assertRaisesRegex(ValueError, "n is given as 4, but an output makes it 3"):
                kinds.count(np.zeros(3, "i8"), n=4)
        with self.assertRaisesRegex(TypeError, "no array tells the extent n; pass it"):
            kinds.count()
        with self.assertRaisesRegex(TypeError, "`n` must be an integer, not float"):
            kinds.count(n=2.0)
        with self.assertRaisesRegex(ValueError, "would have the shape"):
            kinds.count(n=-1)

    def test_a_type_that_only_outputs_show_is_a_keyword(self):
        echo(1, "i2")
        self.assertEqual(kinds.echo(1, T="i16").dtype, "i2")
        self.assertEqual(kinds.echo(1, T="bf16").tobytes(), b"\x80\x3f")
        with self.assertRaisesRegex(TypeError, "no array tells T"):
            kinds.echo(1)


class Refusals(unittest.TestCase):
    def refused(self, kind, words, function, *arguments, **options):
        with self.assertRaises(kind) as caught:
            function(*arguments, **options)
        self.assertIn(words, str(caught.exception))

    def test_arrays(self):
        x, saxpy = floats(4), kinds.saxpy
        saxpy(0, x, x)  # so that there is a plan, which must refuse them too
        frozen = np.broadcast_to(x, 4)
        self.refused(TypeError, "`x` must be a NumPy array", saxpy, 1, [1.0], x)
        self.refused(TypeError, "must hold f32, not float16", saxpy, 1, x, x.astype("f2"))
        self.refused(TypeError, "must hold f32, not >f4", saxpy, 1, x, x.astype(">f4"))
        self.refused(ValueError, "1 axis, but its shape is (2, 2)", saxpy, 1, floats(2, 2), x)
        self.refused(ValueError, "`y` (inout f32[n]) is written", saxpy, 1, x.copy(), frozen)
        self.refused(ValueError, "1 axis and then (4,)", kinds.scale, x, floats(4, 3))
        self.refused(ValueError, "break up its elements", kinds.scale, x, floats(4, 4).T)

    def test_masked_elements(self):
        masked, particles = np.ma.array(floats(4), mask=[0, 1, 0, 0]), np.zeros(2, kinds.Particle)
        some = np.ma.array(particles)
        some["mass"][1] = np.ma.masked
        calls = [
            (kinds.saxpy, 1, masked, floats(4)),
            (kinds.saxpy, 1, floats(4), masked),
            (kinds.push, particles[0], some),
            (kinds.push, some[1], particles),
            (echo, np.ma.array(3, mask=True), "i4"),
        ]
        for call in calls:
            self.refused(ValueError, "has masked elements", *call)
        y = np.ma.array(floats(4), mask=False)
        kinds.saxpy(1, masked.filled(10), y)
        assert_array_equal(y, [0, 11, 4, 6])

    def test_the_stubs_own_words(self):
        x, saxpy, words = floats(8), kinds.saxpy, "kinds_saxpy_f32: "
        self.refused(ValueError, words, saxpy, 1, x, floats(7))
        self.refused(ValueError, "overlap", saxpy, 1, x[1:], x[:-1])
        self.refused(ValueError, words, saxpy, 1, x[::2], floats(4))
        numbers, picked = np.zeros(8, "i4"), np.zeros((), "i4")
        self.refused(ValueError, "40000", kinds.pick, numbers, 40000, picked)
        self.refused(ValueError, "at != 7", kinds.pick, numbers, 7, picked)
        assert_array_equal(x, floats(8))

    def test_values(self):
        self.refused(TypeError, "must be an integer, not float", echo, 2.0, "i4")
        self.refused(TypeError, "must be a real number, not str", echo, "2", "f4")
        self.refused(TypeError, "must be a real number, not complex", echo, 2j, "f8")
        self.refused(TypeError, "must be a bool, not int", echo, 1, "?")
        for value, dtype in ((2**64, "u8"), (1e39, "f4"), (1e5, "f2"), (1e39, "V2")):
            self.refused(ValueError, "does not fit", echo, value, dtype)
        x, particles = np.zeros(1, "i4"), np.zeros(1, kinds.Particle)
        self.refused(TypeError, "halve, which is fn(f32) -> f32", kinds.apply, kinds.halve, x)
        self.refused(TypeError, "one of the functions of kinds", kinds.apply, abs, x)
        self.refused(TypeError, "tuple of alive, mass, position", kinds.push, {}, particles)
        self.refused(ValueError, ".position must have 3", kinds.push, (True, 1, [1]), particles)
        self.refused(ValueError, "one to three", kinds.place, x, grid=(), block=1)

    def test_devices(self):
        numbers = np.zeros(1, "i8")
        self.refused(ValueError, 'unknown device "tpu"', kinds.count, numbers, device="tpu")
        with self.assertRaises(kinds.KilnError):
            kinds.count(numbers, device="cuda:99")


if __name__ == "__main__":
    unittest.main()

"""The edges of the CPU's panels, slices and vectors, against the untuned build and bit for bit.

A patch works on lanes that an edge has cut off. So each buffer ends where its memory does, and a
load past it would end the process.
"""

import ctypes
import itertools
import mmap
from pathlib import Path

import numpy as np
from harness import DEVICE, Fault, Skip, build, device, fresh, same

SPEC = """
kernels:
  product:
    params: {a: "in f32[m, k]", b: "in f32[k, n]", c: "inout f32[m, n]"}
    over: {i: m, j: n}
    body: |
      f32 total = c[i, j];
      for (i64 p = 0; p < k; p++) total += a[i, p] * b[p, j];
      c[i, j] = total;
  turned_product:
    params: {a: "in f16[k, m]", b: "in f64[n, k]", scale: "in f64[n]", c: "out f64[m, n]"}
    over: {i: m, j: n}
    body: |
      f64 total = 0;
      for (i64 p = k - 1; p >= 0; p--) total += a[p, i] * (b[j, p] * scale[j]);
      c[i, j] = total;
  picked_rows:
    params:
      a: in f32[m, k]
      b: in f32[k, n]
      at: in i32[m]
      w: in f32[e, k]
      c: out f32[m, n]
    over: {i: m, j: n}
    body: |
      i32 row = 0;
      if (at[i] > 0) row = at[at[i] % m];
      f32 total = 0;
      for (i64 p = 0; p < k; p++) total += a[i, p] * b[p, j] + w[row, p];
      c[i, j] = total;
  lookups:
    params: {x: "in i32[k, n]", table: "in f32[e]", y: "out f32[n]"}
    over: {j: n}
    body: |
      i32 state = (i32)(j % 5);
      f32 total = 0;
      for (i64 p = 0; p < k; p++) { state = (state + x[p, j]) % 7; total += table[state]; }
      y[j] = total;
  running_places:
    params: {x: "in f32[e]", w: "in f32[k]", y: "out f32[m, n]"}
    checks: off
    over: {i: m, j: n}
    body: |
      i64 own = j, shared_place = k - 1;
      f32 total = 0;
      for (i64 p = 0; p < k; p++) {
        total += x[own] * w[shared_place] + x[p + j];
        own += 100;
        shared_place -= 1;
      }
      y[i, j] = total;
  window:
    params: {x: "in f32[h + p - 1, w + q - 1]", f: "in f32[p, q]", y: "out f32[h, w]"}
    over: {r: h, s: w}
    body: |
      f32 total = 0;
      for (i64 u = 0; u < p; u++) {
        f32 first = x[r + u, s] * 0.5, row = 0;
        for (i64 v = 0; v < q; v++) row += f[u, v] * x[r + u, s + v];
        total += row * first;
      }
      y[r, s] = total;
  down_columns:
    params: {x: "in f32[k]", a: "in f32[k, n]", y: "out f32[n]"}
    over: {j: n}
    body: |
      f32 total = 0;
      for (i64 p = 0; p < k; p++) total += x[p] * a[p, j];
      y[j] = total;
  along_rows:
    params: {a: "in f32[m, k]", x: "in f32[k]", y: "out f32[m, k]"}
    over: {i: m}
    body: |
      f32 total = 0;
      for (i64 p = 0; p < k; p++) total += a[i, p] * x[p];
      for (i64 p = 0; p < k; p++) y[i, p] = a[i, p] - total;
  regrouped:
    params: {a: "in f32[m, k]", x: "in f32[e]", y: "out f32[m]"}
    math: fast
    over: {i: m}
    body: |
      f32 total = 0;
      for (i64 p = 0; p < k; p++) total += a[i, p] * x[p];
      y[i] = total;
  extremes:
    params: {x: "in f32[m, k]", y: "out f32[m, 2]"}
    over: {i: m}
    body: |
      f32 least = 1, most = -1;
      for (i64 p = 0; p < k; p++) { least = min(least, x[i, p]); most = max(most, -x[i, p]); }
      y[i, 0] = least; y[i, 1] = most;
  crossed:
    params: {x: "in f32[r, c]", y: "out f32[c, r]"}
    over: {i: r, j: c}
    body: y[j, i] = x[i, j];
"""
tuned = build(SPEC)
plain = tuned.with_flags("--untuned")


class GuardedMirror(device.Mirror):
    def __init__(self, owner):
        size = owner.nbytes + -owner.nbytes % mmap.PAGESIZE
        self.owner, self.buffer = owner, device.Buffer()
        self.pages = mmap.mmap(-1, size + mmap.PAGESIZE)
        end = ctypes.addressof(ctypes.c_char.from_buffer(self.pages)) + size
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(end), mmap.PAGESIZE, 0) == 0
        start = ctypes.c_void_p(end - owner.nbytes)
        self.call("wrap", start, (ctypes.c_int64 * 1)(owner.nbytes), None)
        self.transfer("upload")


def real(*shape, dtype="f4"):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


def run(module, name, *arrays):
    """Gives the last array, or the fault's message."""
    if DEVICE != "cpu":
        raise Skip("these schedules are the CPU's")
    given, usual = [array.copy() for array in arrays], device.Mirror
    device.Mirror = GuardedMirror
    try:
        getattr(module, name)(*given)
    except Fault as fault:
        return str(fault)
    finally:
        device.Mirror = usual
    return given[-1]


def compare(name, *arrays):
    sizes = [array.shape for array in arrays]
    same(run(tuned, name, *arrays), run(plain, name, *arrays), f"{name} {sizes}")


def same_fault(name, *arrays):
    said = [run(module, name, *arrays) for module in (tuned, plain)]
    assert isinstance(said[0], str) and said[0] == said[1], said
    return said[0]


PRODUCTS = [(3, 5, 9), (7, 3, 5), (13, 15, 7), (6, 16, 8), (5, 17, 257), (1, 271, 300)]
PRODUCTS += [(111, 272, 3), (112, 527, 2), (400, 9, 11), (501, 33, 520)]


def test_each_kernel_has_the_schedule_that_it_is_here_for():
    for words, names in (
        ("panels of i by j", "product turned_product picked_rows"),
        ("runs it in order, in vectors", "lookups running_places window down_columns"),
        ("turns their rows", "along_rows"),
        ("among the lanes", "regrouped"),
        ("turns what they load", "crossed"),
    ):
        for name in names.split():
            assert words in tuned.explanation.split(f"spec_{name} (")[1].split("\n\n")[0], name


def test_products():
    for m, n, k in PRODUCTS:
        compare("product", real(m, k), real(k, n), real(m, n))
        given = real(k, m, dtype="f2"), real(n, k, dtype="f8"), real(n, dtype="f8")
        compare("turned_product", *given, fresh((m, n), "f8"))


def test_an_address_from_before_the_loop():
    for m, n, k in PRODUCTS[:-1]:
        at = np.arange(m, dtype="i4") * 3 % 4
        compare("picked_rows", real(m, k), real(k, n), at, real(4, k), fresh((m, n), "f4"))


def test_a_fault_that_only_running_the_loop_shows():
    for n in (5, 16, 70):
        x = np.random.default_rng(n).integers(0, 7, (19, n), "i4")
        compare("lookups", x, real(7), fresh(n, "f4"))
        x[...] = 0
        x[11, n - 2] = 6 - (n - 2) % 5
        said = same_fault("lookups", x, real(6), fresh(n, "f4"))
        assert "index 6 " in said and f"j = {n - 2}" in said, said


def test_lanes_that_repeat_a_column_or_have_none_follow_no_stray_address():
    for n in (5, 9, 33, 67, 130):
        compare("running_places", real(1900 + n), real(20), fresh((2, n), "f4"))


def test_loops_within_a_patch():
    for w, (p, q) in itertools.product((3, 4, 15, 16, 65, 280), ((1, 1), (3, 7), (9, 2))):
        compare("window", real(2 + p, w + q - 1), real(p, q), fresh((3, w), "f4"))


def test_columns():
    for n, k in itertools.product((3, 4, 15, 17, 63, 81, 271, 272, 4111, 4112), (1, 8, 21)):
        compare("down_columns", real(k), real(k, n), fresh(n, "f4"))


def test_rows_in_order():
    for m, k in itertools.product((7, 8, 9, 23, 24, 41), (1, 7, 8, 9, 64, 67, 137)):
        compare("along_rows", real(m, k), real(k), fresh((m, k), "f4"))


def test_a_regrouped_row_has_the_same_bits_wherever_it_is():
    for k in (1, 7, 8, 15, 16, 25, 1000):
        a, x = np.tile(real(k), (7, 1)), real(1, k)[0]
        y = run(tuned, "regrouped", a, x, fresh(7, "f4"))
        same(y, np.full(7, y[0]))
        assert abs(y[0] - a[0].astype("f8") @ x) <= 1e-6 * (abs(a[0]) @ abs(x))
    assert "index 998 " in same_fault("regrouped", a[:1], x[:-2], fresh(1, "f4"))


def test_the_lesser_zero_wins_in_any_lane():
    x = np.where(np.eye(75), -0.0, 0.0).astype("f4")
    for module in (tuned, plain):
        y = run(module, "extremes", x, fresh((75, 2), "f4"))
        assert (y == 0).all() and (np.signbit(y) == [True, False]).all()


def test_a_nan_loses_to_what_is_known_to_be_a_number_with_avx512():
    if "avx512dq" not in Path("/proc/cpuinfo").read_text():
        raise Skip("this processor has no AVX-512")
    spec = """
    kernels:
      larger:
        params: {x: "in f32[n]", k: "in i32[n]", y: "out f32[n]"}
        over: {i: n}
        body: y[i] = max(x[i], (f32)k[i]);
    """
    x, k = np.full(67, np.nan, "f4"), np.arange(67, dtype="i4")
    same(run(build(spec, "--cpu", "x86-64-v4"), "larger", x, k, fresh(67, "f4")), k.astype("f4"))


def test_transposes():
    for r, c in ((7, 40), (8, 8), (9, 263), (135, 264), (136, 17), (300, 530)):
        x = real(r, c)
        same(run(tuned, "crossed", x, fresh((c, r), "f4")), x.T)

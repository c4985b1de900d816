"""Loops that threads share, or that a block stages, against the untuned build.

Where floats may be regrouped, the data are small whole numbers, so every grouping is exact.
Elsewhere they are arbitrary, and the bits must still agree.
"""

import itertools
import os

import numpy as np
from harness import DEVICE, Fault, Skip, build, fresh, random, same, to_bf16

SPEC = """
structs:
  Sample: {value: f32, weight: i16, tag: u8}
kernels:
  turned:
    types: {T: [u8, f16, f32, f64]}
    params: {x: "in T[r, c]", y: "out T[c, r]"}
    over: {i: r, j: c}
    body: y[j, i] = x[i, j];
  turned_and_mixed:
    params: {x: "in i16[b, r, c]", z: "in i32[b, s, c]", shift: i32, y: "inout i32[b, c, r]"}
    over: {k: b, j: c, i: r}
    body: |
      if (i == 3) return;
      y[k, j, i] += x[k, r - 1 - i, c - 1 - j] + (j > 0 ? z[k, i + shift, j - 1] : 5);
  counted:
    params: {x: "in u8[n]", counts: "inout i32[bins]"}
    over: {i: n}
    body: atomic_add(counts[x[i]], 1);
  folded:
    params:
      x: in i32[n]
      at: i64
      total: inout f32[]
      least: inout i64[3, 2]
      most: inout u32[k]
      bits: inout i32[2]
    over: {i: n}
    body: |
      atomic_add(total, (f32)x[i]);
      if (x[i] == 2) atomic_sub(total, 0.5);
      atomic_min(least[i % 3, x[i] & 1], x[i] * i);
      if (x[i] > 6) atomic_max(most[at], (u32)i);
      atomic_and(bits[x[i] > 0], x[i] | 16);
  scattered:
    params: {labels: "in i32[n]", x: "in f64[n, d]", sums: "inout f64[k, d]", sizes: "inout u64[k]"}
    over: {i: n, j: d}
    body: |
      atomic_add(sums[labels[i], j], x[i, j]);
      if (j == 0) atomic_add(sizes[labels[i]], 1);
  row_sums:
    params: {x: "in f32[r, c]", y: "inout f32[r]"}
    math: fast
    over: {i: r}
    body: |
      f32 total = 3;
      for (i64 j = 0; j < c; j++) total += x[i, j];
      y[i] += total;
  many_folds:
    params: {x: "in i16[r, c]", y: "out i64[r, 6]"}
    over: {i: r}
    body: |
      i64 total = 1; u32 product = 3; i32 least = 5, bits = 0; bool some = false; f64 most = -1e9;
      for (i32 j = 1; j <= c - 1; j++) {
        total -= x[i, j];
        product *= (u32)x[i, j] | 1;
        least = min(least, x[i, j]);
        if (x[i, j] > 0) bits ^= x[i, j];
        some = some || x[i, j] == 7;
        most = max(most, (f64)x[i, j]);
      }
      y[i, 0] = total; y[i, 1] = product; y[i, 2] = least; y[i, 3] = bits; y[i, 4] = some;
      y[i, 5] = (i64)most;
  picks:
    params: {x: "in f32[r, c]", y: "out i64[r, 2]", z: "out f32[r]"}
    over: {i: r}
    body: |
      f32 most = -INFINITY, least = 0;
      i32 first = -1; i64 last = -1;
      for (i32 j = 0; j < c; j++) {
        f32 v = x[i, j];
        if (v > most) { most = v; first = j; }
        if (v <= least) { least = v; last = 2 * j; }
      }
      y[i, 0] = first; y[i, 1] = last; z[i] = most;
  three_passes:
    params: {x: "in bf16[r, c]", w: "in f32[c]", y: "out f32[r, c]"}
    math: fast
    over: {i: r}
    body: |
      f32 peak = -INFINITY, total = 0;
      for (i64 j = 0; j < c; j++) peak = max(peak, x[i, j]);
      for (i64 j = 0; j < c; j++) { y[i, j] = x[i, j] - peak; total += y[i, j]; }
      for (i64 j = 0; j < c; j++) y[i, j] = y[i, j] * w[j] + total;
  reversed_reuse:
    params: {x: "in i32[r, c]", y: "out i32[r, c]", z: "out i32[r, c]"}
    over: {i: r}
    body: |
      if (i % 5 == 3) return;
      for (i32 turn = 0; turn < 1 + i % 3; turn++) {
        y[i, 0] = turn;
        i32 total = y[i, 0];
        for (i64 j = 0; j < c; j++) total += x[i, j];
        for (i64 j = 0; j < c; j++) y[i, j] = x[i, j] + total;
        for (i64 j = c - 1; j >= 0; j--) z[i, j] = y[i, c - 1 - j];
      }
  fields:
    params: {x: "in Sample[r, 40]", y: "out i32[r]"}
    over: {i: r}
    body: |
      i32 total = 0;
      for (i32 j = 0; j < 40; j++) total += x[i, j].weight * x[i, j].tag;
      y[i] = total;
  sparse:
    params:
      {starts: "in i32[r + 1]", at: "in i32[e]", x: "in i32[m]", y: "out i32[r]", z: "out i32[e]"}
    over: {i: r}
    body: |
      i32 total = 0;
      for (i32 j = starts[i]; j < starts[i + 1]; j++) { total += x[at[j]]; z[j] = x[at[j]]; }
      y[i] = total;
  sparse_dense:
    params: {starts: "in i32[r + 1]", at: "in i32[e]", x: "in i32[m, d]", y: "inout i32[r, d]"}
    over: {i: r, k: d}
    body: |
      i32 total = y[i, k], most = 0;
      for (i32 j = starts[i]; j < starts[i + 1]; j++) total += x[at[j], k];
      for (i32 j = starts[i]; j < starts[i + 1]; j++) most = max(most, x[at[j], k] ^ total);
      y[i, k] = total - most;
  padded_rows:
    params: {lengths: "in i32[r]", x: "inout i32[r, c]", z: "out i64[r]"}
    over: {i: r}
    body: |
      z[i] = -1;
      if (lengths[i] == 2) return;
      i32 most = -9; i64 at = 0;
      for (i64 j = 0; j < lengths[i]; j++) if (x[i, j] >= most) { most = x[i, j]; at = j; }
      for (i64 j = 0; j < lengths[i]; j++) x[i, j] -= most;
      z[i] += at;
  peeled:
    types: {T: [u8, i16]}
    params: {x: "in T[r + 1, c + 2]", w: "in u8[c]", y: "inout T[r, m]", skipped: i32}
    over: {i: r, j: c}
    body: |
      if (j % 37 != skipped) y[i, j + 1] = (T)(y[i, j + 1] + x[i, j] - x[i + 1, j + 2] * w[j]);
  peeled_flat:
    params: {x: "in f16[r, c]", k: "in u8[r, c]", y: "out f16[r, c]"}
    over: {i: r, j: c}
    body: y[i, j] = (f16)(x[i, j] + k[i, j]);
  peeled_ends:
    params: {x: "in u8[n]", y: "inout u8[n]"}
    over: {i: n}
    body: if (i > n - 16) y[i] = x[i];
  paired:
    types: {T: [f16, bf16]}
    params: {at: "in i32[n]", x: "in T[n, d]", y: "inout T[k, d]"}
    over: {i: n, j: d}
    body: |
      if (x[i, j] < 6) atomic_add(y[at[i], j], x[i, j]);
      atomic_sub(y[at[i], d - 1 - j], (T)1);
  updated_product:
    params: {a: "in f32[m, k]", b: "in f32[k, n]", c: "out f32[m, n]"}
    over: {i: m, j: n}
    body: |
      c[i, j] = 0;
      for (i64 p = 0; p < k; p++) c[i, j] += a[i, p] * b[p, j];
  updated_sums:
    params: {x: "in i32[r, c]", at: "in i32[r]", y: "inout i32[m]", z: "inout i32[e]"}
    over: {i: r}
    body: |
      for (i64 j = 0; j < c; j++) {
        if (x[i, j] > 5) y[i] -= x[i, j];
        z[unique(at[i])] += x[i, j];
      }
  short_rows:
    params: {x: "in f32[m, c]", y: "inout f32[m, c]", z: "out f32[r]"}
    over: {i: r}
    body: |
      assert(i < m);
      f32 total = 0;
      for (i64 j = 0; j < c; j++) { total += x[i, j]; y[i, j] = total; }
      z[i] = total;
  mixed_atomics:
    params: {x: "in i32[r, c]", y: "inout i32[r]"}
    over: {i: r}
    body: |
      for (i64 j = 0; j < c; j++) { atomic_add(y[i], x[i, j] - 2); atomic_max(y[i], 0); }
  steered:
    params: {x: "in f32[r, c]", at: "in i32[r]", y: "inout f32[r]", z: "out f32[r]"}
    over: {i: r}
    body: |
      f32 total = 0;
      for (i64 j = 0; j < c; j++) total += x[i, j];
      i32 k = 0;
      if (y[i] < 0) { k = at[i]; z[i] = 1; }
      y[i] = -1 - abs(total + x[i, k]);
  unchecked:
    params: {x: "in f32[r, c]", at: "inout i32[r]", z: "out f32[r]"}
    checks: off
    over: {i: r}
    body: |
      f32 total = 0;
      for (i64 j = 0; j < c; j++) total += x[i, j];
      z[i] = total + x[i, at[i]];
      at[i] = 1 << 30;
  gathering_product:
    params:
      {a: "in f32[m, k]", b: "in f32[k, n]", at: "in i32[k]", w: "in f32[e]", c: "out f32[m, n]"}
    over: {i: m, j: n}
    body: |
      f32 total = 0;
      for (i64 p = 0; p < k; p++) total += a[i, p] * b[p, j] * w[at[p]];
      c[i, j] = total;
  in_place:
    params: {x: "in f32[r, c]", at: "in i32[r]", z: "out i32[r]"}
    over: {i: r}
    body: |
      f32 total = 0;
      for (i64 j = 0; j < c; j++) total += x[i, j];
      z[i] = 1000 + (i32)abs(total + x[i, at[i]]);
  first_found:
    params: {x: "in i32[r, c]", found: "inout i32[1]"}
    over: {i: r}
    body: |
      if (found[0]) return;
      i32 total = 0;
      for (i64 j = 0; j < c; j++) total += x[i, j];
      if (total == 77) atomic_max(found[0], 1);
  counted_down:
    params: {d: i32, x: "in u8[r, c]", y: "inout i32[r]", z: "out u32[r]"}
    over: {i: r}
    body: |
      if (y[i] > 0) y[i] += x[i, 0];
      u32 left = 100000;
      if (d != 0) for (i64 j = 0; j < c / d; j++) if (x[i, j] > y[i]) left -= 1;
      z[i] = left / 3;
  falling:
    params: {low: "in i32[r]", high: "in i32[r]", y: "out i64[r, 4]"}
    over: {i: r}
    body: |
      i64 a = 0, b = 0; u8 k = (u8)high[i]; i8 s = (i8)high[i];
      for (i32 j = high[i]; j > low[i]; j--) a += j;
      for (; k > (u8)low[i]; k--) a ^= k;
      for (; s > (i8)low[i]; s -= 1) { if (s % 7 == 0) continue; b += s; if (b > 500) break; }
      y[i, 0] = a; y[i, 1] = b; y[i, 2] = k; y[i, 3] = s;
  wrapping:
    params: {n: i32, s: i32, x: "in i32[r, c]", y: "out i32[r]"}
    over: {i: r}
    body: |
      i32 total = 0;
      for (i32 j = 0; j < n; j++) { i32 k = j * s; total += x[i, k]; }
      y[i] = total;
  column_sums:
    params: {x: "in i32[r, c]", y: "out i32[r, c]", z: "inout i32[c]"}
    over: {j: c}
    body: |
      i32 total = z[j], most = -9, at = 0;
      for (i64 i = 0; i < r; i++) {
        i32 v = x[i, j];
        total += v;
        if (v > most) { most = v; at = (i32)i; }
      }
      for (i64 i = 0; i < r; i++) y[i, j] = x[i, j] - total;
      z[j] = total + at;
  column_products:
    params: {x: "in f32[r, c]", w: "in f32[r]", y: "out f32[c]"}
    math: fast
    over: {j: c}
    body: |
      f32 total = 1;
      for (i64 i = 0; i < r; i++) total += x[i, j] * w[i];
      y[j] = total;
  in_order:
    params: {x: "in f32[r, c]", y: "inout f32[r, c]", z: "out f32[r]"}
    over: {i: r}
    body: |
      f32 total = 0;
      for (i64 j = 0; j < c; j++) { total += x[i, j] * y[i, j]; y[i, j] = total; }
      for (i64 j = c - 1; j >= 0; j--) total = total * 0.5 + y[i, j];
      z[i] = total;
  product:
    types: {T: [f32, f64, f16]}
    params: {a: "in T[m, k]", b: "in T[k, n]", c: "inout T[m, n]"}
    over: {i: m, j: n}
    body: |
      auto total = c[i, j] * 0.5;
      for (i64 p = 0; p < k; p++) total += a[i, p] * b[p, j];
      c[i, j] = (T)total;
  flat_product:
    params: {m: i32, n: i32, k: i32, a: "in f32[x]", b: "in f32[y]", c: "out f32[m, n]"}
    over: {i: m, j: n}
    body: |
      f32 total = 0;
      for (i32 p = 0; p < k; p++) total += a[i * k + p] * b[j * k + p];
      c[i, j] = total;
  padded_convolution:
    params: {x: "in f32[b, c, h, w]", f: "in f32[o, c, 3]", y: "out f32[b, o, h, w]"}
    over: {n: b, k: o, r: h, s: w}
    body: |
      f32 total = 0;
      for (i64 d = 0; d < c; d++)
        for (i64 t = 0; t < 3; t++)
          if (s + t >= 1 && s + t <= w) total += f[k, d, t] * x[n, d, r, s + t - 1];
      y[n, k, r, s] = total;
  batched_distances:
    params: {a: "in f32[t, m, k]", b: "in f32[t, n, k]", y: "out f32[t, m, n]"}
    over: {s: t, i: m, j: n}
    body: |
      f32 total = 0, most = 0;
      for (i64 p = 1; p < k; p++) {
        total += abs(a[s, i, p] - b[s, j, p - 1]);
        most = max(most, a[s, i, p] * b[s, j, p - 1]);
      }
      if (i != j) y[s, i, j] = total - most;
"""
tuned = build(SPEC)
plain = tuned.with_flags("--untuned")
IS_SMALL = DEVICE != "cuda" or "KILN_SIMULATED" in os.environ
SHAPES = [(1, 0), (1, 1), (3, 5), (70, 17), (33, 64), (5, 131), (2, 1100), (17, 260)]
SHAPES += [(1, 50_003)] if IS_SMALL else [(3, 1_000_003), (2, 1 << 20), (3000, 1024), (300_000, 19)]
# Elements before the first, and the multiple that rows are padded to.
LAYOUTS = ((0, 1), (16, 8), (1, 1))


def whole(shape, dtype, seed=0):
    values = np.random.default_rng(seed).integers(-3, 8, shape)
    return to_bf16(values) if dtype == "bf16" else values.astype(dtype)


def real(shape, dtype="f4", seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def placed(values, offset, multiple):
    """A copy of the values in the middle of a larger array, which is their `base`."""
    padded = (*values.shape[:-1], values.shape[-1] + -values.shape[-1] % multiple)
    size = int(np.prod(padded))
    view = fresh(offset + size + 32, values.dtype)[offset : offset + size].reshape(padded)
    view = view[tuple(map(slice, values.shape))]
    view[...] = values
    return view


def compare(name, *arguments, layouts=LAYOUTS):
    """Every byte around the arrays is compared too. Gives the untuned build's last ones."""
    for layout in layouts:
        results = []
        for module in (tuned, plain):
            given = [placed(a, *layout) if isinstance(a, np.ndarray) else a for a in arguments]
            getattr(module, name)(*given)
            results.append([a for a in given if isinstance(a, np.ndarray)])
        for got, wanted in zip(*results, strict=True):
            if got.dtype.names is None:
                same(got.base, wanted.base, f"{name} {[a.shape for a in results[0]]} {layout}")
    return results[1]


def fault_of(module, name, *arguments):
    try:
        getattr(module, name)(*arguments)
    except Fault as fault:
        return str(fault)
    raise AssertionError(f"{name} did not fault")


def test_each_kernel_has_the_schedule_that_it_is_here_for():
    if DEVICE != "cuda":
        raise Skip("these schedules are a GPU's")
    said = tuned.gpu_explanation
    for words, names in (
        (
            "neighbouring threads",
            "row_sums many_folds picks three_passes reversed_reuse fields sparse",
        ),
        ("the warps of a block", "column_sums column_products"),
        ("each thread runs it alone", "first_found"),
        ("sorts its indices", "sparse sparse_dense padded_rows"),
        ("stores are aligned", "peeled_u8 peeled_i16 peeled_flat peeled_ends"),
        ("stages the operands", "updated_product"),
        ("turns a patch", "turned_u8 turned_f64 turned_and_mixed"),
        ("own copies", "counted folded scattered"),
        ("stages the rows", "in_order"),
        ("stages the operands", "product_f32 product_f64 product_f16 flat_product"),
        ("stages the operands", "padded_convolution batched_distances"),
    ):
        for name in names.split():
            assert words in said.split(f"spec_{name} (")[1].split("\n\n")[0], name


def test_each_kernel_has_the_schedule_that_it_is_here_for_on_the_cpu():
    if DEVICE != "cpu":
        raise Skip("these schedules are the CPU's")
    said = tuned.explanation
    for words, names in (
        ("6 by 16 indices", "product_f32 product_f16 flat_product"),
        ("6 by 8 indices", "product_f64"),
        ("panels of k by s", "padded_convolution"),
        ("panels of i by j", "batched_distances gathering_product"),
        ("a patch has 32 indices", "column_products"),
        ("made for a whole panel", "column_sums"),
        ("turns their rows", "steered unchecked"),
        ("turns what they load", "turned_u8 turned_f16 turned_f64 turned_and_mixed"),
        ("among the lanes", "row_sums many_folds picks three_passes"),
        ("side by side", "row_sums short_rows in_order"),
    ):
        for name in names.split():
            assert words in said.split(f"spec_{name} (")[1].split("\n\n")[0], name


def test_transposes_of_any_shape():
    for r, c in ((8, 9), (64, 64), (65, 131), (17, 300), (259, 15), (33, 127), (3, 70), (573, 131)):
        for name, dtype in (("u8", "u1"), ("f16", "f2"), ("f32", "f4"), ("f64", "f8")):
            x = (np.arange(r * c) % 251).reshape(r, c).astype(dtype)
            same(compare(f"turned_{name}", x, fresh((c, r), dtype))[1], x.T)
        x, z, y = random((2, r, c), "i2"), random((2, r + 1, c), "i4"), random((2, c, r), "i4")
        compare("turned_and_mixed", x, z, 1, y)
        assert "`z`" in fault_of(tuned, "turned_and_mixed", x, z, 2, y)


def test_narrow_elements_at_any_alignment():
    layouts = ((0, 1), (1, 1), (7, 1), (14, 16))
    for r, c in ((1, 1024), (3, 1027), (5, 1054), (2, 90)):
        for name, dtype in (("u8", "u1"), ("i16", "i2")):
            x, y = random((r + 1, c + 2), dtype), random((r, c + 4), dtype)
            for skipped in (-1, 5):
                compare(f"peeled_{name}", x, random(c, "u1"), y, skipped, layouts=layouts)
        x, k = real((r, c), "f2"), random((r, c), "u1")
        compare("peeled_flat", x, k, fresh((r, c), "f2"), layouts=layouts)
        compare("peeled_ends", random(c, "u1"), fresh(c, "u1"), layouts=layouts)


def test_atomics_on_16_bit_floats():
    for n, d in ((30, 1), (20, 33), (9, 64)):
        at, x = np.arange(n, dtype="i4") % 4 * 2, whole((n, d), "f4")
        wanted = np.full((8, d), np.nan, "f4")
        wanted[::2] = 0
        start = wanted.copy()
        np.add.at(wanted, at, np.where(x < 6, x, 0) - 1)
        for name, narrow in (("f16", np.float16), ("bf16", to_bf16)):
            same(compare(f"paired_{name}", at, narrow(x), narrow(start))[2], narrow(wanted))


def test_atomics_on_few_addresses():
    for n, bins in ((100, 256), (4096, 256), (9001, 300), (20003, 5000), (50000, 12289)):
        x, counts = random(n, "u1"), np.arange(bins, dtype="i4")
        same(compare("counted", x, counts)[1], counts + np.bincount(x, minlength=bins))
    assert "index 200" in fault_of(tuned, "counted", np.full(9000, 200, "u1"), counts[:200])
    rest = np.full(1, 3, "f4").reshape(()), np.full((3, 2), -5), np.full(4, 9, "u4")
    for n in (50, 4099, 12000):
        x, results = whole(n, "i4"), []
        for module in (tuned, plain):
            results.append([a.copy() for a in (*rest, np.full(2, -1, "i4"))])
            module.folded(x, 2, *results[-1])
            module.folded(np.minimum(x, 6), 1 << 20, *results[-1])
        for got, wanted in zip(*results, strict=True):
            same(got, wanted)
    for n, d, k in ((700, 7, 3), (300, 32, 40), (5000, 1, 9), (200, 65, 50)):
        labels = np.arange(n, dtype="i4") * 7 % k
        compare("scattered", labels, whole((n, d), "f8"), np.ones((k, d)), np.ones(k, "u8"))


def test_blocks_with_copies_take_several_steps():
    x, counts = np.resize(np.arange(251, dtype="u1"), 5_000_003), np.zeros(256, "i4")
    if os.environ.get("KILN_SIMULATED"):
        x = x[1:1_200_000]
    tuned.counted(x, counts)
    same(counts, np.bincount(x, minlength=256))


def test_sums_along_rows():
    for r, c in SHAPES:
        x = whole((r, c), "f4")
        same(compare("row_sums", x, np.ones(r, "f4"))[1], x.sum(1) + 4)


def test_indices_that_leave_at_a_flag_which_another_sets():
    for r, c in SHAPES[2:]:
        x = np.zeros((r, c), "i4")
        x[r // 2, -1] = 77
        same(compare("first_found", x, np.zeros(1, "i4"))[1], np.ones(1, "i4"))


def test_loops_that_update_an_element():
    compare("updated_product", real((33, 20)), real((20, 17), seed=1), fresh((33, 17), "f4"))
    for r, c in SHAPES[:7]:
        x, at = whole((r, c), "i4"), np.arange(r, dtype="i4")[::-1].copy()
        compare("updated_sums", x, at, whole(r, "i4"), whole(r, "i4"))
    # An element that no pass touches need not exist.
    x[-1] = 0
    compare("updated_sums", x, at, whole(r - 1, "i4"), whole(r, "i4"))
    compare("updated_sums", x[:, :0], at + 9, whole(0, "i4"), whole(1, "i4"))
    assert "`z`" in fault_of(tuned, "updated_sums", x, at, whole(r, "i4"), whole(r - 1, "i4"))


def test_each_kind_of_fold():
    for r, c in SHAPES:
        compare("many_folds", random((r, c), "i2"), fresh((r, 6), "i8"), layouts=((0, 1), (1, 1)))


def test_the_first_or_last_of_equals_is_picked():
    for r, c in SHAPES:
        x = whole((r, c), "f4")
        x[:, 2::7], x[:, 1::5] = np.nan, -0.0
        compare("picks", x, fresh((r, 2), "i8"), fresh(r, "f4"), layouts=((0, 1), (1, 1)))


def test_loops_that_follow_each_other():
    for r, c in SHAPES:
        compare("three_passes", whole((r, c), "bf16"), whole(c, "f4"), fresh((r, c), "f4"))


def test_a_thread_reads_what_another_of_its_team_stored():
    for r, c in SHAPES[1:8]:
        compare("reversed_reuse", whole((r, c), "i4"), fresh((r, c), "i4"), fresh((r, c), "i4"))


def test_fields_of_a_constant_row():
    for r in (1, 37):
        x = (random((r, 40), "u8") & ~np.uint64(1 << 30)).view(tuned.dtype("Sample"))
        compare("fields", x, fresh(r, "i4"), layouts=((0, 1), (1, 1)))


def sparse_rows(lengths):
    starts = np.cumsum([0, *lengths]).astype("i4")
    at = np.random.default_rng(1).integers(0, 50, starts[-1]).astype("i4")
    return [starts, at, random(50, "i4"), fresh(len(lengths), "i4"), fresh(len(at), "i4")]


def power_law(count):
    return (2 * np.random.default_rng(count).random(count) ** -0.9).clip(0, 9000).astype("i4") - 2


UNEVEN = ([0], [3, 0, 1, 700, 2, 0, 33] * 9, [2500, 1, 3000], power_law(700 if IS_SMALL else 10**6))


def test_rows_of_uneven_length():
    for lengths in UNEVEN:
        compare("sparse", *sparse_rows(lengths), layouts=LAYOUTS[:1])


def test_rows_of_uneven_length_that_several_columns_share():
    for lengths, d in zip(UNEVEN, (1, 37, 32, 3), strict=True):
        starts, at = sparse_rows(lengths)[:2]
        given = starts, at, random((50, d), "i4"), random((len(lengths), d), "i4")
        compare("sparse_dense", *given, layouts=LAYOUTS[:1])
        at[-1:] = 50
        assert not len(at) or "index 50 " in fault_of(tuned, "sparse_dense", *given)


def test_rows_that_are_padded_to_one_length():
    for lengths in (*UNEVEN[:3], [5000, 2, 4609, 17]):
        x = whole((len(lengths), max(lengths)), "i4")
        compare("padded_rows", np.array(lengths, "i4"), x, fresh(len(lengths), "i8"))


def test_a_shared_loop_reports_the_fault_that_comes_first():
    for lengths in ([3, 0, 90, 2] * 9, [5, 1, 3000]):
        given = sparse_rows(lengths)
        given[1][[40, 41, 77]] = 50, 51, -1
        said = [fault_of(module, "sparse", *given) for module in (tuned, plain)]
        assert "index 50 " in said[0] and "i = 2" in said[0] and said[0] == said[1], said
        given = sparse_rows(lengths)
        given[0][-1] += 5
        assert fault_of(tuned, "sparse", *given) == fault_of(plain, "sparse", *given)


def test_no_thread_moves_the_row_of_an_index_that_has_faulted():
    x, y = real((20, 40)), fresh((40, 40), "f4")
    assert "i < m" in fault_of(tuned, "short_rows", x, y[:20], fresh(40, "f4"))
    same(y[20:], fresh((20, 40), "f4"))


def test_atomics_of_two_kinds_keep_their_order():
    compare("mixed_atomics", whole((9, 300), "i4"), whole(9, "i4"), layouts=LAYOUTS[:1])


def test_a_thread_past_the_end_is_not_led_astray_by_the_last_ones_store():
    x, z = real((17, 40)), fresh(17, "f4")
    compare("steered", x, np.full(17, 999, "i4"), np.ones(17, "f4"), z, layouts=LAYOUTS[:1])
    compare("unchecked", x, np.ones(17, "i4"), z, layouts=LAYOUTS[:1])


def test_a_staged_loop_with_a_check_that_cannot_be_tested_first():
    given = real((17, 20)), real((20, 33), seed=1), whole(20, "i4") + 3, real(11)
    compare("gathering_product", *given, fresh((17, 33), "f4"), layouts=LAYOUTS[:1])


def test_nor_by_a_store_to_an_input_that_is_the_output_too():
    x, z = whole((17, 40), "f4"), np.ones(17, "i4")
    tuned.in_place(x, z, z)
    same(z, (1000 + abs(x.sum(1) + x[:, 1])).astype("i4"))


def test_a_part_of_a_count_may_wrap_and_the_stub_may_divide_by_zero():
    for d, c in itertools.product((0, -1, 1, 3), (40, 3000)):
        given = whole((9, c), "u1"), whole(9, "i4"), fresh(9, "u4")
        compare("counted_down", d, *given, layouts=LAYOUTS[:1])


def test_loops_that_fall_to_the_end_of_their_type():
    for middle in (0, 300 - 2**31, 2**31 - 301):
        low, high = np.random.default_rng(1).integers(-300, 301, (2, 60)) + middle
        low[:9], high[5:20] = middle - 300, middle + 300
        given = low.astype("i4"), high.astype("i4"), fresh((60, 4), "i8")
        compare("falling", *given, layouts=LAYOUTS[:1])


def test_an_index_that_wraps_back_into_range_by_the_last_pass():
    given = 257, 1 << 24, whole((1, 400), "i4"), fresh(1, "i4")
    assert fault_of(tuned, "wrapping", *given) == fault_of(plain, "wrapping", *given)


def test_sums_down_columns():
    for c, r in SHAPES:
        x = whole((r, c), "i4")
        compare("column_sums", x, fresh((r, c), "i4"), random(c, "i4"), layouts=LAYOUTS[::2])
        x, w = whole((r, c), "f4"), whole(r, "f4", 1) % 2
        same(compare("column_products", x, w, fresh(c, "f4"), layouts=LAYOUTS[:1])[2], w @ x + 1)


def test_floats_that_keep_their_order():
    for r, c in (*SHAPES[:8], (64, 32), (129, 33), (65, 95)):
        compare("in_order", real((r, c)), real((r, c), seed=1), fresh(r, "f4"))


def test_products():
    sizes = [(1, 1, 1), (16, 16, 8), (17, 70, 33), (65, 19, 16), (20, 20, 0)]
    sizes += [] if IS_SMALL else [(2048, 2048, 24), (2047, 1999, 41), (500, 700, 1025)]
    for (m, n, k), dtype in itertools.product(sizes, ("f4", "f8", "f2")):
        given = real((m, k), dtype), real((k, n), dtype, 1), real((m, n), dtype, 2)
        compare("product", *given, layouts=LAYOUTS[::2] if dtype == "f4" else LAYOUTS[2:])


def test_a_product_whose_indices_are_checked_as_it_goes():
    for m, n, k in ((17, 33, 20), *([] if IS_SMALL else [(2048, 2040, 19)])):
        a, b, c = real(m * k), real(n * k, seed=1), fresh((m, n), "f4")
        compare("flat_product", m, n, k, a, b, c, layouts=LAYOUTS[:1])
        said = fault_of(tuned, "flat_product", m, n, k, a[:-2], b, c)
        assert f"index {m * k - 2} " in said and f"i = {m - 1}," in said, said


def test_convolutions_and_distances():
    for b, c, o, h, w in ((2, 9, 17, 3, 5), *([] if IS_SMALL else [(8, 11, 250, 45, 47)])):
        given = real((b, c, h, w)), real((o, c, 3), seed=1), fresh((b, o, h, w), "f4")
        compare("padded_convolution", *given, layouts=((0, 1), (1, 1)))
    given = real((3, 18, 21)), real((3, 35, 21), seed=1), fresh((3, 18, 35), "f4")
    compare("batched_distances", *given)

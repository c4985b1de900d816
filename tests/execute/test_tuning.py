"""Each optimisation against the untuned build and NumPy, in layouts that suit every variant."""

import itertools
import os

import numpy as np
from harness import DEVICE, Skip, build, faults, fresh, random, same, unwaited
from harness.device import Mirror

tuned = build("""
structs:
  Mixed: {weight: f32, tag: u16, low: u8, high: u8}
  Table: {first: u8, values: "i32[4]"}
  Tables: {low: Table, high: Table}
kernels:
  copies:
    params: {tables: Tables, y: "out i32[n]"}
    over: {i: n}
    body: |
      Table kept = tables.high, changed = tables.low;
      if (i & 4) changed = tables.high;
      y[i] = 100 * kept.values[i & 3] + changed.values[i & 3];
  add:
    types: {T: [u8, f16, f64]}
    params: {x: "in T[n]", y: "in T[n]", z: "out T[n]"}
    over: {i: n}
    body: z[i] = (T)(x[i] + y[i]);
  widths:
    params: {x: "in u8[n]", y: "in i16[n]", z: "out f32[n]", w: "out i64[n]"}
    over: {i: n}
    body: z[i] = x[i] - y[i]; w[i] = i * y[i];
  fields:
    params: {x: "inout Mixed[n]"}
    over: {i: n}
    body: x[i].high = x[i].low; x[i].weight = x[i].tag;
  swap_channels:
    params: {x: "in u8[h, w, 3]", y: "out u8[h, w, 3]"}
    over: {i: h, j: w}
    body: y[i, j, 0] = x[i, j, 2]; y[i, j, 1] = x[i, j, 1]; y[i, j, 2] = x[i, j, 0];
  pairs:
    params: {x: "in i16[m]", y: "out i16[n]"}
    over: {i: n}
    body: y[i] = x[2 * i] ^ x[2 * i + 1];
  shifted:
    params: {x: "in u8[n]", y: "out u8[n]"}
    over: {i: n - 6}
    body: y[i + 1] = x[i] ^ x[i + 3] ^ x[i + 6];
  delayed:
    params: {x: "in i16[n]", y: "out i16[n]"}
    over: {i: n}
    body: if (i + 3 < n) y[i + 3] = x[i];
  three_of_four:
    params: {x: "in i32[m]", y: "out i32[n]"}
    over: {i: n}
    body: y[i] = x[4 * i] ^ x[4 * i + 1] ^ x[4 * i + 2];
  stencil:
    params: {x: "in i32[h, w]", y: "out i32[h, w]"}
    over: {i: h, j: w}
    body: |
      i32 above = i > 0 ? x[i - 1, j] : 7;
      y[i, j] = above + 3 * x[min(i + 1, h - 1), j] + 5 * x[i, max(j - 1, 0)];
      if (j + 2 < w) y[i, j] ^= x[i, j + 2];
  edges:
    params: {x: "in i32[h, w]", y: "out i32[h, w]"}
    over: {i: h, j: w}
    body: |
      if (i == 0 || j == w - 1) y[i, j] = -x[i, j];
      else y[i, j] = x[i - 1, j] + x[i, j + 1];
  inside:
    params: {x: "in i16[h, w]", y: "out i16[h, w]"}
    over: {i: h - 2, j: w - 2}
    body: y[i + 1, j + 1] = (i16)(x[i, j + 1] + x[i + 2, j + 1] - x[i + 1, j] * x[i + 1, j + 2]);
  reverse:
    params: {x: "in i16[n]", y: "out i16[n]"}
    over: {i: n}
    body: y[n - 1 - i] = x[i];
  torus:
    params: {x: "in u8[h, w]", y: "out u8[h, w]"}
    over: {i: h, j: w}
    body: |
      y[i, j] = (u8)(x[(i + h - 1) % h, j] + 3 * x[(i + 1) % h, (j + 1 + w) % w]
                     + 5 * x[i, (j + w - 1) % w] + 7 * x[i, (j + 3) % w]);
  window:
    params: {offset: i64, x: "in i32[m]", taps: "in i32[k]", y: "out i32[n]"}
    over: {i: n}
    body: |
      i32 sum = x[i / 2];
      for (i64 j = 0; j < k; j++) sum += x[offset + i + j] * taps[j];
      y[i] = sum;
  tint:
    params: {x: "in u8[h, w, 3]", gains: "in u8[p, q]", y: "out u8[h, w]"}
    over: {i: h, j: w}
    body: y[i, j] = (u8)(x[i, j, 0] * gains[1, 0] + x[i, j, 2]);
  transpose:
    params: {x: "in i16[h, w]", y: "out i16[w, h]"}
    over: {i: h, j: w}
    body: y[j, i] = x[i, j];
  keep_odd:
    params: {x: "in u8[n]", y: "out u8[n]", z: "inout u8[m]"}
    over: {i: n}
    body: |
      if (x[i] & 1) y[i] = 1;
      if (x[i] & 2) return;
      z[i + 16] = x[i];
  flat:
    params: {x: "in i16[a, b, c]", y: "inout i16[a, b, c]"}
    over: {i: a, j: b, k: c}
    body: y[i, j, k] ^= x[i, j, k];
  broadcast:
    params: {row: "in i32[w]", column: "in i32[h]", y: "inout i32[h, w]"}
    over: {i: h, j: w}
    body: y[i, j] += row[j] * column[i];
  divide:
    types: {T: [i32, u32, i64, u64]}
    params: {d: T, x: "in T[n]", quotient: "out T[n]", rest: "out T[n]"}
    over: {i: n}
    body: quotient[i] = x[i] / d; rest[i] = x[i] % d;
  unravel:
    params: {w: i64, y: "out i64[n]"}
    requires: [w > 0]
    over: {i: n}
    body: y[i] = i / w * 1000 + i % w;
  modular:
    params: {m: u64, x: "in u64[n]", y: "in u64[n]", z: "out u64[n]"}
    over: {i: n}
    body: z[i] = mul_mod(x[i], y[i], m);
  uniform_work:
    params: {a: f32, p: i32, q: i32, y: "inout f32[n]"}
    over: {i: n}
    body: if (q != 0) y[i] = y[i] / sqrt(a) + p / q;
  gather:
    params: {x: "in i32[m]", first: "in i64[n]", second: "in i32[n]", y: "out i32[n]"}
    over: {i: n}
    body: |
      i32 a = x[first[i]];
      y[i] = a - x[second[i]];
  ragged:
    params: {ends: "in i64[n + 1]", columns: "in i32[k]", x: "in i32[m]", y: "out i32[n]"}
    over: {i: n}
    body: |
      i32 sum = 0;
      for (i64 at = ends[i]; at < ends[i + 1]; at++) sum = 3 * sum + x[columns[at]];
      y[i] = sum;
  row_products:
    params: {a: "in i32[h, w]", x: "in i32[w]", y: "out i32[h]"}
    over: {i: h}
    body: |
      i32 sum = 0;
      for (i64 j = 0; j < w; j++) sum = 3 * sum + a[i, j] * x[j];
      y[i] = sum;
  past_end:
    params: {x: "in u8[h, w]", y: "out u8[rows, columns]"}
    over: {i: rows, j: columns}
    body: y[i, j] = x[i, j + 1];
  stamp:
    params: {x: "out u8[h, w]"}
    over: {i: h, j: w}
    body: x[i, j] = (u8)(i * 3 + j + (j >> 24));
  probe:
    params: {x: "in u8[h, w]", at: "in i64[n, 2]", y: "out u8[n]"}
    over: {i: n}
    body: y[i] = x[at[i, 0], at[i, 1]];
""")
BUILDS = (tuned, tuned.with_flags("--untuned"))
LENGTHS = (1, 15, 16, 17, 255, 1037, 4096)
SHAPES = ((1, 1), (1, 33), (2, 2), (5, 16), (7, 19), (16, 32), (35, 67), (70, 3))
# Elements before the first, and the multiple that rows are padded to. The first two suit the
# fast variant.
LAYOUTS = ((0, 1), (16, 16), (1, 1), (0, 7))


def placed(values, offset, multiple):
    """A copy of the values in the middle of a larger array, which is their `base`."""
    row_axis = 1 if values.shape[2:] == (3,) else values.ndim - 1
    padded = list(values.shape)
    padded[row_axis] += -padded[row_axis] % multiple
    size = int(np.prod(padded))
    view = fresh(offset + size + 32, values.dtype)[offset : offset + size].reshape(padded)
    view = view[tuple(map(slice, values.shape))]
    view[...] = values
    return view


def compare(name, reference, *arguments, layouts=LAYOUTS):
    """The reference changes its arrays as the kernel should. Every byte around them is compared."""

    def place(layout):
        copies = {id(a): placed(a, *layout) for a in arguments if isinstance(a, np.ndarray)}
        return [copies.get(id(argument), argument) for argument in arguments]

    for layout in layouts:
        expected = place(layout)
        reference(*expected)
        for module in BUILDS:
            actual = place(layout)
            getattr(module, name)(*actual)
            for got, wanted in zip(actual, expected, strict=True):
                if isinstance(got, np.ndarray):
                    what = f"{name} {got.shape} {layout} {'tuned' if module is tuned else ''}"
                    same(got.base, wanted.base, what)


def test_wide_accesses():
    for dtype, n in itertools.product(("u1", "f2", "f8"), LENGTHS):
        x, y = random(n, dtype), random(n, dtype, seed=1)
        compare("add", np.add, x, y, fresh(n, dtype))
        compare("add", np.add, x, y, x)
        compare("add", np.add, x, x, x)


def test_mixed_widths():
    def widths(x, y, z, w):
        z[:] = x.astype("i4") - y
        w[:] = np.arange(len(x)) * y

    def fields(x):
        x["high"], x["weight"] = x["low"], x["tag"]

    for n in LENGTHS:
        compare("widths", widths, random(n, "u1"), random(n, "i2"), fresh(n, "f4"), fresh(n, "i8"))
        compare(
            "fields", fields, (random(n, "u8") & ~np.uint64(1 << 30)).view(tuned.dtype("Mixed"))
        )


def test_interleaved_channels():
    def swap(x, y):
        y[...] = x[..., ::-1].copy()

    def pairs(x, y):
        y[:] = x[::2] ^ x[1::2]

    for shape in SHAPES:
        x = random((*shape, 3), "u1")
        compare("swap_channels", swap, x, fresh(x.shape, "u1"))
        compare("swap_channels", swap, x, x)
    for n in LENGTHS:
        compare("pairs", pairs, random(2 * n, "i2"), fresh(n, "i2"))


def test_long_runs_of_stores():
    """Warps exchange such stores, unless a row ends, one is left out or a thread has stopped."""
    runs = [("i4", 8), ("i4", 3), ("f8", 8), ("i2", 5), ("f8", 12)]
    spec = "kernels:" + "".join(
        f"""
  spread{i}:
    params: {{x: "in i32[h, w]", z: "in u8[m]", y: "out {t[0]}{8 * int(t[1])}[h, w, {k}]"}}
    over: {{i: h, j: w}}
    body: |
      if (x[i, j] == 1) return;
      for (i32 c = 0; c < {k}; c++) y[i, j, c] = (i16)(x[i, j] + c * i + z[x[i, j] == 2]);"""
        for i, (t, k) in enumerate(runs)
    )
    module = build(spec)
    for (i, (dtype, k)), (h, w) in itertools.product(enumerate(runs), ((3, 1024), (9, 328))):
        x, z = random((h, w), "i4") % 1000 + 3, np.zeros(1, "u1")
        x[1, 77] = 1
        y = fresh((h, w, k), dtype)
        expected = y.copy()
        expected[x != 1] = (x[..., None] + np.arange(k) * np.arange(h)[:, None, None])[x != 1]
        getattr(module, f"spread{i}")(x, z, y)
        same(y, expected, f"{dtype} {k}")
        x[0, 32] = x[2, 5] = 2
        with faults("`z`"):
            getattr(module, f"spread{i}")(x, z, y)


def test_shifted_neighbours():
    def shifted(x, y):
        y[1:-5] = x[:-6] ^ x[3:-3] ^ x[6:]

    def reverse(x, y):
        y[:] = x[::-1]

    def inside(x, y):
        y[1:-1, 1:-1] = x[:-2, 1:-1] + x[2:, 1:-1] - x[1:-1, :-2] * x[1:-1, 2:]

    for shape in SHAPES[2:]:
        compare("inside", inside, random(shape, "i2"), fresh(shape, "i2"))
    for n in (6, 7, 21, 22, 23, 38, 1037):
        compare("reverse", reverse, random(n, "i2"), fresh(n, "i2"))
        compare("shifted", shifted, random(n, "u1"), fresh(n, "u1"))


def test_no_load_passes_the_end_of_a_buffer():
    """The arrays have no room after them, so the simulator and memcheck would see one."""
    for n in range(17, 33):
        x, y = random(n, "i2").copy(), np.zeros(n, "i2")
        tuned.delayed(x, y)
        same(y[3:], x[:-3], f"delayed {n}")
        x, y = random(4 * n - 1, "i4").copy(), np.zeros(n, "i4")
        tuned.three_of_four(x, y)
        same(y, x[::4] ^ x[1::4] ^ x[2::4], f"three_of_four {n}")


def test_several_rows_a_thread():
    def stencil(x, y):
        around = np.pad(x, 1, "edge")
        around[0] = 7
        y[...] = around[:-2, 1:-1] + 3 * around[2:, 1:-1] + 5 * around[1:-1, :-2]
        y[:, :-2] ^= x[:, 2:]

    def transpose(x, y):
        y[...] = x.T

    def broadcast(row, column, y):
        y += row * column[:, None]

    for h, w in SHAPES:
        compare("stencil", stencil, random((h, w), "i4"), fresh((h, w), "i4"))
        compare("transpose", transpose, random((h, w), "i2"), fresh((w, h), "i2"))
        compare("broadcast", broadcast, random(w, "i4"), random(h, "i4"), random((h, w), "i4"))


def test_edges_by_branch_and_by_wrapping():
    def edges(x, y):
        y[...] = -x
        y[1:, :-1] = x[:-1, :-1] + x[1:, 1:]

    def torus(x, y):
        def moved(rows, columns):
            return np.roll(x, (-rows, -columns), (0, 1))

        y[...] = moved(-1, 0) + 3 * moved(1, 1) + 5 * moved(0, -1) + 7 * moved(0, 3)

    for shape in SHAPES:
        compare("edges", edges, random(shape, "i4"), fresh(shape, "i4"))
        compare("torus", torus, random(shape, "u1"), fresh(shape, "u1"))


def test_checks_that_the_stub_makes():
    def window(offset, x, taps, y):
        at = np.arange(len(y))
        y[:] = x[at // 2]
        for j, tap in enumerate(taps):
            y += x[offset + at + j] * tap

    for n, k, offset in ((1, 1, 0), (37, 5, 0), (64, 3, 9), (50, 0, -(2**40))):
        x = random(n + k - 1 + max(offset, 0), "i4")
        compare("window", window, offset, x, random(k, "i4"), fresh(n, "i4"))
    x, taps, y = random(68, "i4"), random(5, "i4"), fresh(64, "i4")
    for module in BUILDS:
        for offset, words in ((1, " 68 "), (-1, " -1 "), (2**32, "42949"), (2**63 - 1, "92233")):
            with faults(tuned.place_of("x[offset + i + j]"), words):
                module.window(offset, x, taps, y)
        with faults(tuned.place_of("x[i / 2]"), " 31 "):
            module.window(0, x[:31], taps[:0], y)


def test_conditional_stores():
    def keep_odd(x, y, z):
        y[x & 1 != 0] = 1
        z[16:][x & 2 == 0] = x[x & 2 == 0]

    for n in LENGTHS:
        for x in (random(n, "u1"), np.full(n, 1, "u1"), np.full(n, 2, "u1")):
            compare("keep_odd", keep_odd, x, fresh(n, "u1"), fresh(n + 16, "u1"))


def test_flattening():
    def flat(x, y):
        y ^= x

    for shape in ((1, 1, 1), (3, 5, 7), (4, 1, 8), (1, 9, 16), (6, 7, 1), (2, 33, 40)):
        x, y = random(shape, "i2"), random(shape, "i2", seed=1)
        compare("flat", flat, x, y)
        compare("flat", flat, x, x)
        # One buffer with gaps is enough to keep the rows apart.
        expected = x ^ y
        tuned.flat(placed(x, 0, 16), y)
        same(y, expected)


def test_flattening_with_channels():
    def tint(x, gains, y):
        y[...] = x[..., 0] * gains[1, 0] + x[..., 2]

    for shape in SHAPES:
        compare("tint", tint, random((*shape, 3), "u1"), random((2, 3), "u1"), fresh(shape, "u1"))


def test_reciprocals():
    def divide(d, x, quotient, rest):
        exact = [abs(v) // abs(d) * (-1 if (v < 0) != (d < 0) else 1) for v in x.tolist()]
        quotient[:] = np.array([q % 2**64 for q in exact], "u8").astype(x.dtype)
        rest[:] = [v - q * d for v, q in zip(x.tolist(), exact, strict=True)]

    def unravel(w, y):
        y[:] = np.arange(len(y)) // w * 1000 + np.arange(len(y)) % w

    for dtype in ("i4", "u4", "i8", "u8"):
        low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
        for d in (1, 2, 3, 7, 641, 2**31 - 1, high // 2 + 1, high - 1, high, -1, -2, -7, low):
            if d >= low and d != 0:
                near = [k * d + e for k in (0, 1, -1, high // d) for e in (-1, 0, 1)]
                x = np.array([v for v in [low, high, *near] if low <= v <= high], dtype)
                x = np.concatenate([x, random(40, dtype)])
                compare("divide", divide, d, x, x.copy(), x.copy(), layouts=LAYOUTS[::2])
    for w in (1, 2, 3, 1000, 2**31 - 1, 2**31, 2**32 + 1, 2**63 - 1):
        compare("unravel", unravel, w, fresh(2100, "i8"), layouts=LAYOUTS[::2])


def test_modular_products():
    def modular(m, x, y, z):
        z[:] = [a * b % m for a, b in zip(x.tolist(), y.tolist(), strict=True)]

    for m in (1, 2, 3, 2**32 - 1, 2**32, 2**61 - 1, 2**63, 2**63 + 1, 2**64 - 59, 2**64 - 1):
        values = np.array([0, 1, m - 1, m, 2**64 - 1, *random(6, "u8").tolist()], "u8")
        x, y = np.repeat(values, len(values)), np.tile(values, len(values))
        compare("modular", modular, m, x, y, x.copy(), layouts=LAYOUTS[::2])


def test_uniform_work():
    def uniform_work(a, p, q, y):
        if q:
            y[:] = y / np.sqrt(np.float32(a)) + np.array(int(p / q)).astype("f4")

    for a, p, q in ((2, 7, -2), (1e-40, 5, 0), (-1, 1, 1), (3, -(2**31), -1)):
        compare("uniform_work", uniform_work, a, p, q, random(37, "f4"))


def test_copies_of_an_argument():
    for module in BUILDS:
        y = fresh(8, "i4")
        module.copies(((0, [1, 2, 3, 4]), (0, [5, 6, 7, 8])), y)
        same(y, [501, 602, 703, 804, 505, 606, 707, 808])


def test_division_by_zero_still_faults():
    x = random(64, "i4")
    for module in BUILDS:
        with faults("zero"):
            module.divide(0, x, x.copy(), x.copy())
        module.divide(0, x[:0], x[:0].copy(), x[:0].copy())


def test_merged_checks():
    def gather(x, first, second, y):
        y[:] = x[first] - x[second]

    x, first, second = random(50, "i4"), random(37, "i8") % 50, random(37, "i4") % 50
    compare("gather", gather, x, first, second, fresh(37, "i4"))
    wild = (50, -1, 2**32, 2**62, -(2**63))
    for module, at, index in itertools.product(BUILDS, (0, 3, 35, 36), wild):
        bad_first, bad_second = first.copy(), second.copy()
        bad_first[at], bad_second[at] = index, -7
        with faults(tuned.place_of("x[first[i]]"), f" {index} ", f"i = {at}"):
            module.gather(x, bad_first, bad_second, fresh(37, "i4"))
        with faults(tuned.place_of("x[second[i]]"), " -7 ", f"i = {at}"):
            module.gather(x, first, bad_second, fresh(37, "i4"))


def ragged_rows():
    """Rows of each length up to past twice the unrolling."""
    ends = np.cumsum([0, *range(12)], dtype="i8")
    return ends, random(int(ends[-1]), "i4") % 29, random(29, "i4"), fresh(12, "i4")


def test_unrolled_loops():
    def ragged(ends, columns, x, y):
        for i in range(len(y)):
            terms = x[columns[ends[i] : ends[i + 1]]].astype("i8")
            y[i : i + 1] = np.polyval(terms, np.array([3])).astype("i4")

    def row_products(a, x, y):
        y[:] = 0
        for column, factor in zip(a.T, x, strict=True):
            y[:] = 3 * y + column * factor

    compare("ragged", ragged, *ragged_rows())
    for w in (0, 3, 4, 7, 8, 12, 15, 28):
        compare("row_products", row_products, random((5, w), "i4"), random(w, "i4"), fresh(5, "i4"))


def test_deferred_checks():
    for module, at in itertools.product(BUILDS, range(55, 66)):
        ends, columns, x, y = ragged_rows()
        columns[at], columns[at + 1 :] = 29, -5
        with faults(" 29 ", "i = 11"):
            module.ragged(ends, columns, x, y)


def test_a_deferred_check_ends_a_loop_that_would_run_for_years():
    for module in BUILDS:
        ends, columns, x, y = ragged_rows()
        ends[-1] = 2**62
        with faults(" 66 ", "i = 11"):
            module.ragged(ends, columns, x, y)


def test_faults_at_the_edges():
    for module, layout, w in itertools.product(BUILDS, LAYOUTS, (1, 16, 17, 31, 32)):
        x = placed(random((1, w), "u1"), *layout)
        y = placed(fresh((1, w), "u1"), *layout)
        with faults(f" {w} ", "i = 0", f"j = {w - 1}"):
            module.past_end(x, y)
        y = placed(fresh((2, w - 1), "u1"), *layout)
        module.past_end(x, y[:1])
        same(y[:1], x[:, 1:])
        if w > 1:
            with faults("i = 1"):
                module.past_end(x, y)


class Resident(Mirror):
    """Device memory for an array that is too large to copy over and back."""

    def transfer(self, way):
        pass


def stamp_and_probe(shape, pitch):
    size = (shape[0] - 1) * pitch + shape[1]
    free = os.sysconf("SC_AVPHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if not DEVICE.startswith("cuda") and free < 1.5 * shape[0] * shape[1]:
        raise Skip(f"it needs {size >> 20} MiB, and {free >> 20} are free")
    owner = np.empty(size, "u1")
    x = np.ndarray(shape, "u1", owner, strides=(pitch, 1))
    rows, columns = ([0, n // 2, *range(max(n - 40, 0), n)] for n in shape)
    at = np.array(list(itertools.product(rows, columns)), "i8")
    y = fresh(len(at), "u1")
    with unwaited() as batch:
        try:
            batch.mirrors[id(owner)] = Resident(owner)
        except RuntimeError as error:
            raise Skip(error) from None
        tuned.stamp(x)
        tuned.probe(x, at, y)
    same(y, (at[:, 0] * 3 + at[:, 1] + (at[:, 1] >> 24)).astype("u1"), (shape, pitch))


def test_calls_past_the_budget_for_inlining():
    """The call in the loop comes last, and is inlined in spite of that."""
    chain = build(
        f"""
    kernels:
      k:
        params: {{x: "inout f64[n]", rounds: i32}}
        over: {{i: n}}
        body: |
          f64 t = x[i];
          {"t = t + log(t + 1); " * 130}
          for (i32 r = 0; r < rounds; r++) t = exp(t / 512);
          x[i] = t;
    """,
        "--emit",
        "json,ll",
    )
    x = np.linspace(0, 9, 37)
    expected = x.copy()
    for _ in range(130):
        expected = expected + np.log(expected + 1)
    chain.k(x, 1)
    assert np.allclose(x, np.exp(expected / 512), rtol=1e-12, atol=0)
    if DEVICE.startswith("cuda"):
        code = chain.output(f".{os.environ['KILN_ARCH'].split(',')[0]}.ll")
        assert "@__nv_log(" in code and "@__nv_exp(" not in code


def test_offsets_around_the_limit_of_32_bit_addressing():
    for pitch in (2**30 - 2**19 - 32, 2**30 - 16, 2**30, 2**31 + 16):
        stamp_and_probe((3, 48), pitch)


def test_past_2_to_the_31_elements():
    if "KILN_SIMULATED" in os.environ:
        raise Skip("the simulated GPU is too slow")
    stamp_and_probe((1, 2**31 + 37), 2**31 + 37)
    if DEVICE.startswith("cuda"):
        for shape in ((1, 2**31 - 2**20 - 2), (2**16 + 3, 2**16), (2**31 + 3, 1)):
            stamp_and_probe(shape, shape[1])

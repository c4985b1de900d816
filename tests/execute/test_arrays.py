"""Rows, slices and fixed arrays inside kernels and functions, against NumPy."""

import itertools

import numpy as np
from harness import build, faults, fresh, same
from harness.device import Fault

RANDOM = np.random.default_rng(12)
REDUCTIONS = ("sum", "prod", "mean", "var", "min", "max", "argmin", "argmax", "any", "all")
TYPES = ("?", "i1", "u1", "i4", "u4", "i8", "f2", "f4", "f8")

# Each is of x[t, d], w[d], at[d] and k, and gives a row of y.
STATEMENTS = {
    "y[r] = x[r] * w + k": lambda x, w, at, k: x * w + k,
    "y[r] = 2; y[r, 1:] -= x[r, :d - 1]": lambda x, w, at, k: 2 - np.append(0, x[:-1]),
    "y[r] = x[r] - max(x[r])": lambda x, w, at, k: x - x.max(),
    "y[r] = x[r] * 0.1 - max(x[r] * 0.1)": lambda x, *_: (s := x * np.float32(0.1)) - s.max(),
    "y[r] = where(arange(d) < k, x[r], -w)": lambda x, w, at, k: np.where(k > RANK, x, -w),
    "y[r] = x[r] > 0 && w > 0": lambda x, w, at, k: (x > 0) & (w > 0),
    "y[r] = (i32)(x[r] / 2) + abs(floor(w))": lambda x, w, at, k: np.trunc(x / 2) + abs(w // 1),
    "y[r] = x[r, at] + w[at[at]]": lambda x, w, at, k: x[at] + w[at[at]],
    "y[r] = x[r, k:k + 1] * w": lambda x, w, at, k: x[k] * w,
    "y[r] = x[r, :k - 1] * w": lambda x, w, at, k: x[0] * w,
    "y[r] = k > 5 ? x[r + 9, 1:] * w[99] : w + 1": lambda x, w, at, k: w + 1,
    "y[r] = k < 5 ? w : x[r]": lambda x, w, at, k: w,
    "y[r] = twice(x[r]) + total(x[r] * w)": lambda x, w, at, k: 2 * x + x @ w,
    "y[r] = (x[r] + w)[k] + len(w[1:] * 2)": lambda x, w, at, k: x[k] + w[k] + len(w) - 1,
    "y[r] = sum(x[r][:, None] * w)": lambda x, w, at, k: np.outer(x, w).sum(),
    "y[r] = argmax(transpose(x[r, :3, None] * w))": lambda x, w, *_: np.outer(w, x[:3]).argmax(),
    "auto e = x[r] * k; k = 0; y[r] = e - sum(e[1:])": lambda x, w, at, k: k * (x - x[1:].sum()),
    "y[r] = x[r]; y[r] -= y[r, 0] + min(y[r])": lambda x, w, at, k: x - x[0] - x.min(),
    "y[r] = x[r]; y[r, 1:] += y[r, :d - 1]": lambda x, w, at, k: x + np.append(0, x[:-1]),
    "y[r] = x[r]; y[r, :d - 1] *= y[r, 1:]": lambda x, w, at, k: x * np.append(x[1:], 1),
    "y[r] = 0; y[r, :4] = (f32x4)x[r, :4] * 2": lambda x, w, at, k: 2 * x * (RANK < 4),
    "y[r] = bitcast(f32, bitcast(u32, x[r]) & 0x7fffffff)": lambda x, w, at, k: abs(x),
    "f32 sum = sum(w), dot = 1; i32 None = 2; y[r] = sum + dot + w[None]": (
        lambda x, w, at, k: w.sum() + 1 + w[2]
    ),
}
RANK = np.arange(7)
ROWS = "".join(
    f"""
  row{i}:
    params: {{x: "in f32[t, d]", w: "in f32[d]", at: "in i32[d]", k: i32, y: "out f32[t, d]"}}
    over: {{r: t}}
    body: |
      {text};"""
    for i, text in enumerate(STATEMENTS)
)
RESULTS = " ".join(f"y[r, {i}] = (f64){name}(x[r]);" for i, name in enumerate(REDUCTIONS))

kernels = build(
    """
structs:
  Body: {mass: f32, place: "f32[3]"}
functions:
  twice: {params: {v: f32}, returns: f32, body: return 2 * v;}
  total: {types: [T], params: {v: "in T[n]"}, returns: T, body: return sum(v);}
  cross:
    params: {a: "f32[3]", b: "f32[3]"}
    returns: f32[3]
    body: |
      const i32 next[] = {1, 2, 0}, last[] = {2, 0, 1};
      return a[next] * b[last] - a[last] * b[next];
  softmax:
    params: {x: "in f32[n]", y: "out f32[n]"}
    body: auto e = exp(x - max(x)); y = e / sum(e);
  mix:
    params: {m: "inout i32[r, c]", a: "in i32[8]", way: i32}
    body: |
      auto target = m[a[0]:a[0] + a[6], a[1]:a[1] + a[7]];
      auto first = m[a[2]:a[2] + a[6], a[3]:a[3] + a[7]];
      auto second = m[a[4]:a[4] + a[6], a[5]:a[5] + a[7]];
      if (way == 0) target = first * 100 + second;
      if (way == 1) target += (a[0] > 1 ? first : second)[:1] * 100;
      if (way == 2) transpose(target) = transpose(first * 100 + 1);
      if (way == 3) target = transpose(m)[a[2]:a[2] + a[6], a[3]:a[3] + a[7]];
  smooth:
    params: {x: "in f32[m]", y: "out f32[n]"}
    body: y = x[:n] + x[2:];
kernels:
  reduced:
    types: {T: [bool, i8, u8, i32, u32, i64, f16, f32, f64]}
    params: {x: "in T[t, d]", y: "out f64[t, 10]"}
    over: {r: t}
    body: """
    + RESULTS
    + """
  emptied:
    params: {x: "in f32[n]", y: "out f32[5]"}
    over: {i: 1}
    body: y[0] = sum(x); y[1] = prod(x); y[2] = mean(x); y[3] = any(x); y[4] = all(x);
  wide:
    params: {x: "in i32[n]", z: "in c64[n]", y: "out i64[4]", c: "out c64[4]"}
    over: {i: 1}
    body: |
      y[0] = sum(x * x); y[1] = max(x * x); y[2] = argmax(x * x);
      y[3] = sum(copy(x[:2] * x[:2]));
      c[0] = sum(z * z); c[1] = mean(z); c[2] = var(z); c[3] = std(z);
  rmsnorm:
    params: {x: "in f16[t, d]", w: "in f16[d]", y: "out f16[t, d]"}
    over: {r: t}
    body: |
      f32 scale = rsqrt(sum(x[r] * x[r]) / d + 1e-5);
      y[r] = (f16)(x[r] * scale * w);
  softmax_rows:
    params: {x: "inout f32[t, d]", y: "inout f32[t, d]", in_place: bool}
    over: {r: t}
    body: if (in_place) softmax(x[r], x[r]); else softmax(x[r], y[r]);
  product:
    params: {a: "in f32[m, k]", b: "in f32[j, n]", y: "out f32[m, n]"}
    over: {r: m, c: n}
    body: y[r, c] = sum(a[r] * b[:, c]);
  copied:
    params: {x: "in f32[m]", y: "out f32[n]"}
    over: {i: 1}
    body: y = x;
  moved:
    params: {x: "inout f32[n]", to: i32, from: i32, count: i32}
    over: {i: 1}
    body: x[to:to + count] = x[from:from + count];
  blocks:
    params: {m: "inout i32[6, 6]", a: "in i32[8]", way: i32}
    over: {i: 1}
    body: |
      i32 own[6][6] = m;
      if (way & 4) mix(own, a, way & 3);
      m = own;
      if (!(way & 4)) mix(m, a, way & 3);
  smoothed:
    params: {x: "inout f32[n]", to: i32}
    over: {i: 1}
    body: smooth(x[:5], x[to:to + 3]);
  eliminate:
    params: {m: "inout f64[n, n]", small: "inout f64[4, 4]"}
    over: {i: 1}
    body: |
      f64 own[4][4] = small;
      for (i64 k = 0; k < n; k++) {
        m[k + 1:, k] /= m[k, k];
        for (i64 r = k + 1; r < n; r++) m[r, k + 1:] -= m[r, k] * m[k, k + 1:];
      }
      for (i32 k = 0; k < 4; k++) {
        own[k + 1:, k] /= own[k, k];
        own[k + 1:, k + 1:] -= own[k + 1:, k, None] * own[k, k + 1:];
      }
      small = own;
  fixed:
    params: {p: "inout Body[n]", y: "out f32[5, 3]"}
    over: {i: 1}
    body: |
      f32 ones[3] = 1, square[3][3] = arange(3)[:, None] * 3 + arange(3);
      auto shifted = p[0].place + ones;
      ones *= 5;
      shifted[0] = sum(p.mass);
      y[0] = shifted;
      y[1] = cross(p[0].place * 2, ones - p[1].place);
      square = copy(transpose(square));
      y[2:] = square;
      p[1].place += ones;
  staged:
    params: {x: "in f32[t, d]", y: "out f32[t]"}
    requires: [d <= 8]
    grid: [1]
    block: [t]
    body: |
      shared f32 rows[t, d];
      f32 own[d];
      i32 me = get_local_id(0);
      rows[me] = x[me] * 2;
      barrier();
      own[:] = rows[(me + 1) % t] + 1;
      y[me] = sum(own * x[me]);
  vectors:
    params: {a: f32x4, b: f32x4, c: u8x4, y: "out f32x4[3]", z: "out f32[3]"}
    over: {i: 1}
    body: |
      y[0] = where(a > b, a, 0); y[1] = where((a > 0) & (c != 200), 1.0, -1.0);
      y[2] = where(c, b, a * 2);
      y[2:] = where(y[2:] > 4, 6, y[2:]);
      z[0] = dot(a, b); z[1] = length(a); z[2] = dot(c, c);"""
    + ROWS
    + """
pipelines:
  rowwise:
    params: {x: "in f32[t, d]", y: "out f32[t, 1]"}
    body: |
      f32 taps[] = {1, 2, 3};
      product(x * total(taps), transpose(x[:1] + total(x[0])), y);
"""
)


def numbers(*shape):
    """Their sums and products are exact."""
    return RANDOM.integers(-8, 9, shape).astype("f4") / 2


def close(got, wanted, tolerance=1e-6):
    assert np.allclose(got, wanted, rtol=tolerance, atol=0, equal_nan=True), (got, wanted)


def test_statements():
    x, w, at = numbers(3, 7), numbers(7), RANDOM.permutation(7).astype("i4")
    for i, (text, formula) in enumerate(STATEMENTS.items()):
        getattr(kernels, f"row{i}")(x, w, at, 2, y := fresh(x.shape, "f4"))
        for row, got in zip(x, y, strict=True):
            assert (got == formula(row, w, at, 2)).all(), (text, row, got)


def check_reductions(x, tolerance=1e-6):
    kernels.reduced(x, y := fresh((len(x), len(REDUCTIONS)), "f8"))
    wide = x.astype("f8") if x.dtype.kind == "f" else x
    for column, name in zip(y.T, REDUCTIONS, strict=True):
        with np.errstate(all="ignore"):
            close(column, getattr(np, name)(wide, axis=1), tolerance)


def test_reductions_in_each_type():
    for dtype, length in itertools.product(TYPES, (1, 5, 37)):
        x = RANDOM.integers(-2, 4, (6, length))
        x[:3] |= 1
        check_reductions(x.astype(dtype))


def test_a_nan_wins_and_the_first_place_counts():
    nan, inf = np.nan, np.inf
    rows = [[1, nan, 7, nan], [-inf] * 4, [inf] * 4, [3, 9, 9, 3], [nan] * 4, [0, inf, -inf, 1]]
    check_reductions(np.float32(rows))


def test_a_variance_far_from_zero():
    x = (1e4 + RANDOM.normal(size=(1, 50000))).astype("f4")
    kernels.reduced(x, y := fresh((1, len(REDUCTIONS)), "f8"))
    close(y[0, REDUCTIONS.index("var")], x.var(dtype="f8"), 1e-2)


def test_empty_arrays():
    kernels.emptied(np.zeros(0, "f4"), y := fresh(5, "f4"))
    same(y, [0, 1, np.nan, 0, 1])
    with faults("`min(x[r])` has no value, since its array is empty"):
        kernels.reduced(np.zeros((1, 0), "f4"), fresh((1, len(REDUCTIONS)), "f8"))


def test_width_and_complex_numbers():
    x, z = np.int32([3, 65536, -70000]), np.complex64([1 + 2j, 3j, 2 - 8j])
    kernels.wide(x, z, y := fresh(4, "i8"), c := fresh(4, "c8"))
    same(y, [9 + 2**32 + 70000**2, 70000**2, 2, 9 + 2**32])
    close(c, [(z * z).sum(), z.mean(), z.var(), z.std()])


def test_norms_and_softmax():
    x, w = RANDOM.normal(size=(5, 131)).astype("f2"), RANDOM.normal(size=131).astype("f2")
    kernels.rmsnorm(x, w, y := fresh(x.shape, "f2"))
    x = x.astype("f4")
    assert np.allclose(y, x * w / np.sqrt((x * x).mean(1, keepdims=True) + 1e-5), 1e-3, 1e-6)
    kernels.softmax_rows(x, y := fresh(x.shape, "f4"), False)
    close(y, np.exp(x) / np.exp(x).sum(1, keepdims=True), 1e-5)
    with faults("`e` is worked out at each use, from memory that `y` may change"):
        kernels.softmax_rows(x, y, True)


def test_extents_broadcast_or_fault():
    a, y = numbers(3, 5), fresh((3, 4), "f4")
    for b in (numbers(5, 4), numbers(1, 4)):
        kernels.product(a, b, y)
        close(y, a @ np.broadcast_to(b, (5, 4)))
    with faults("`b[:, c]` has extent 6 on axis 0, which does not broadcast to the 5 of"):
        kernels.product(a, numbers(6, 4), y)
    with faults("`x` has extent 2 on axis 0, which does not broadcast to the 1 of `y`"):
        kernels.copied(numbers(2), fresh(1, "f4"))


def test_the_right_side_is_read_first():
    for to, start in itertools.product(range(4), repeat=2):
        x = np.arange(8, dtype="f4")
        wanted = x.copy()
        wanted[to : to + 5] = x[start : start + 5]
        kernels.moved(x, to, start, 5)
        same(x, wanted)
    for to in (0, 2, 3, 5):
        x = np.arange(8, dtype="f4") ** 2
        wanted = x.copy()
        wanted[to : to + 3] = x[:3] + x[2:5]
        kernels.smoothed(x, to)
        same(x, wanted)
    with faults("`y` overlaps the right side"):
        kernels.smoothed(x, 1)


def test_any_two_blocks_of_a_matrix_are_right_or_a_fault():
    outcomes = set()
    for way in list(range(8)) * 60:
        a = np.int32([*RANDOM.integers(0, 4, 6), *RANDOM.integers(1, 4, 2)])
        m = np.arange(36, dtype="i4").reshape(6, 6)
        target, first, second = (np.s_[r : r + a[6], c : c + a[7]] for r, c in a[:6].reshape(3, 2))
        wanted = m.copy()
        wanted[target] = (
            m[first] * 100 + m[second],
            m[target] + m[first if a[0] > 1 else second][:1] * 100,
            m[first] * 100 + 1,
            m.T[first],
        )[way % 4]
        sources = (m.T[first],) if way % 4 == 3 else (m[first], m[second])
        overlaps = any(np.shares_memory(m[target], source) for source in sources)
        try:
            kernels.blocks(m, a, way)
        except Fault as error:
            assert overlaps and "overlaps the right side" in str(error), (way, a, error)
            outcomes.add("fault")
        else:
            assert (m == wanted).all(), (way, a)
            outcomes.add(bool(overlaps))
    assert outcomes == {"fault", True, False}


def test_parts_of_one_matrix():
    matrices = [RANDOM.normal(size=(n, n)) + 9 * np.eye(n) for n in (6, 4)]
    factors = [m.copy() for m in matrices]
    kernels.eliminate(*factors)
    for m, both in zip(matrices, factors, strict=True):
        close((np.tril(both, -1) + np.eye(len(m))) @ np.triu(both), m, 1e-10)


def test_fixed_arrays():
    p = np.array([(2, [1, 2, 3]), (5, [4, 6, 9])], kernels.dtype("Body"))
    kernels.fixed(p, y := fresh((5, 3), "f4"))
    same(y, [[7, 3, 4], np.cross([2, 4, 6], [1, -1, -4]), *np.arange(9).reshape(3, 3).T])
    same(p["place"][1], [9, 11, 14])


def test_each_thread_works_alone():
    x = numbers(5, 6)
    kernels.staged(x, y := fresh(5, "f4"))
    close(y, ((np.roll(x, -1, 0) * 2 + 1) * x).sum(1))


def test_vectors():
    a, b, c = np.float32([1, -2, 2, 4]), np.float32([0, 5, 3, 1]), np.uint8([0, 9, 200, 255])
    kernels.vectors(a, b, c, y := fresh((3, 4), "f4"), z := fresh(3, "f4"))
    same(y, [[1, 0, 0, 4], [1, -1, -1, 1], [2, 6, 3, 1]])
    same(z, [a @ b, 5, 81 + 200**2 + 255**2])


def test_a_pipeline_calls_them():
    x = numbers(3, 4)
    kernels.rowwise(x, y := fresh((3, 1), "f4"))
    close(y, 6 * x @ (x[:1] + x[0].sum()).T)


def test_a_users_own_names_win():
    own = build("""
functions:
  sum: {params: {v: "in f32[n]"}, returns: f32, body: "return v[0];"}
  dot: {params: {a: f32x2, b: f32x2}, returns: f32, body: return 7;}
kernels:
  mean:
    params: {x: "in f32[2]", y: "out f32[3]"}
    over: {i: 1}
    body: y[0] = sum(x); y[1] = dot(x, x); y[2] = mean(x);
""")
    own.mean(np.float32([1, 2]), y := fresh(3, "f4"))
    same(y, [1, 7, 1.5])


def test_statistics_at_large_offsets_and_lengths():
    module = build("""
        kernels:
          rows:
            types: {T: [f32, i64]}
            params: {x: "in T[r, c]", y: "out f64[r, 2]"}
            over: {i: r}
            body: y[i, 0] = mean(x[i]); y[i, 1] = var(x[i]);
          alone:
            params: {x: "in f32[r, c]", y: "out f64[r, 2]"}
            grid: [r]
            block: [1]
            body: y[blockIdx.x, 0] = mean(x[blockIdx.x]); y[blockIdx.x, 1] = var(x[blockIdx.x]);
    """)
    for offset, length in ((1e6, 16384), (1e5, 65536), (1e3, 300_000)):
        x = (offset + np.resize([0, 1], (1, length))).astype("f4")
        for kernel in (module.rows_f32, module.alone):
            kernel(x, y := fresh((1, 2), "f8"))
            assert np.allclose(y, [offset + 0.5, 0.25], 1e-6), (offset, y)
    module.rows_f32(np.full((1, 4), 3e38, "f4"), y)
    assert np.allclose(y, [3e38, 0], 1e-6), y
    module.rows_i64(np.array([[1 << 60, (1 << 60) + 2]]), y)
    same(y, np.array([[2.0**60, 1]]))

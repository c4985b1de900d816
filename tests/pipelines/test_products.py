"""`@`: its shapes and layouts, and the statement that fuses into its store.

Elements are small integers, so every order of summing gives the same bits. Most extents are
constants, so that one of the library's ways is enough to build.
"""

import re

import numpy as np
from harness import BF16, build, faults, fresh, from_bf16, refused, same, to_bf16

sizes = build("""
pipelines:
  plain:
    params: {a: "in f32[m, k]", b: "in f32[j, n]", c: "out f32[m, n]"}
    body: c = a @ b;
  turned:
    params: {a: "in bf16[k, m]", b: "in bf16[n, k]", bias: "in f32[n]", c: "inout f32[m, n]"}
    body: c += transpose(a) @ transpose(b) + bias;
""")

shapes = build("""
pipelines:
  vectors:
    params: {m: "in f32[5, 7]", u: "in f32[5]", v: "in f32[7]", y: "out f32[13]"}
    body: |
      y[:5] = m @ v;
      y[5:12] = u @ m;
      y[12] = v @ v;
  batches:
    params: {a: "in f32[p, q, 3, 4]", b: "in f32[r, 4, 5]", c: "out f32[p, s, 3, 5]"}
    body: c = a @ b;
  stacked:
    params: {x: "in f32[p, t, 4]", w: "in f32[4, 5]", bias: "in f32[5]", y: "out f32[p, t, 5]"}
    body: y = x @ w + bias;
  batch_and_vector:
    params: {x: "in f32[2, 3, 4]", u: "in f32[3]", v: "in f32[4]", y: "out f32[2, 7]"}
    body: |
      y[:, :3] = x @ v;
      y[:, 3:] = u @ x;
  repeated:
    params: {a: "in f32[m, 4]", b: "in f32[4, 5]", y: "inout f32[6, 5]"}
    requires: [m < 7]
    body: y += a @ b;
  types:
    types: {T: [f16, f64]}
    params: {a: "in T[3, 70]", b: "in T[70, 5]", c: "out T[3, 5]"}
    body: c = (T)(a @ b);
  eighths:
    params: {a: "in f32[5, 70]", b: "in f32[6, 70]", c: "out f32[5, 6]"}
    body: c = (f8e4m3)a @ transpose((f8e4m3)b);
  bytes:
    params: {a: "in i8[3, 70]", b: "in i8[70, 5]", c: "out i32[3, 5]"}
    body: c = a @ b;
""")

statements = build("""
functions:
  ramp: {params: {x: f32}, returns: f32, body: "return x > 0 ? x : x / 4;"}
pipelines:
  layer:
    params: {x: "in bf16[9, 6]", w: "in bf16[11, 6]", bias: "in f32[11]", y: "out bf16[9, 11]"}
    body: y = (bf16)ramp(x @ transpose(w) + bias);
  in_place:
    params: &squares {x: "inout f32[9, 9]", w: "in f32[9, 9]"}
    body: |
      x = x @ w;
      x[1:] = transpose(x[:, 1:]) @ w - x[:8];
  may_overlap:
    params: {a: "in f32[9, 9]", b: "in f32[9, 9]", c: "out f32[9, 9]"}
    overlap: [[a, c], [b, c]]
    body: c = a @ a + b;
  sides:
    params: *squares
    body: |
      auto y = (2 * x) @ abs(w);
      transpose(x) = y @ w;
  strides:
    params: {cube: "in f32[9, 9, 2]", y: "out f32[9, 9, 2]"}
    body: y[:, :, 1] = cube[:, :, 0] @ cube[:, :, 1];
  unfused:
    params: *squares
    body: |
      auto both = (x @ w) * (w @ x);
      x = both - w[0] @ w + sum(w @ w, axis=1, keepdims=true);
      x += w[1] @ w;
  masked:
    params: {a: "in i8[9, 6]", divisors: "in i32[9]", y: "out i32[9, 9]"}
    body: y = where(arange(9) <= arange(9)[:, None], a @ transpose(a) / divisors, -1);
""")


def small(*shape, dtype=np.float32):
    return np.random.default_rng(shape).integers(-4, 5, shape).astype(dtype)


def with_gaps(array):
    """The same elements, in a larger buffer whose others would spoil a result."""
    poison = to_bf16(np.nan) if array.dtype == BF16 else np.nan
    whole = np.full([extent + 3 for extent in array.shape], poison, array.dtype)
    view = whole[tuple(slice(1, extent + 1) for extent in array.shape)]
    view[...] = array
    return view


def equal(actual, expected, what=""):
    """A zero may have either sign."""
    same(actual + actual.dtype.type(0), (expected + 0).astype(actual.dtype), what)


def steps(module, code):
    """What `kiln explain` lists under the one line that holds this code, less the calls."""
    line = module.place_of(code).split(":")[1]
    found = re.search(rf"^  line {line}: .*\n((?:    .*\n)*)", module.explanation, re.MULTILINE)
    return [" ".join(step.split()) for step in found[1].splitlines() if "  call  " not in step]


# As (m, k, n): empty, single, thin either way, with a long inner axis, and past a tile.
SIZES = [(0, 3, 2), (2, 3, 0), (5, 0, 7), (70, 0, 70), (1, 1, 1), (1, 97, 45), (3, 90, 48)]
SIZES += [
    (45, 97, 1),
    (48, 90, 3),
    (1, 2100, 1),
    (9, 600, 10),
    (2, 4200, 9),
    (9, 4200, 2),
    (33, 17, 21),
    (130, 40, 136),
]


def test_any_sizes():
    for m, k, n in SIZES:
        a, b = small(m, k), small(k, n) + 1
        for arrange in (np.copy, with_gaps):
            sizes.plain(arrange(a), arrange(b), c := arrange(fresh((m, n), "f4")))
            equal(c, a @ b, (m, k, n))


def test_any_sizes_of_transposes():
    for m, k, n in SIZES:
        a, b, bias, old = small(k, m), small(n, k) + 1, small(n), small(m, n)
        for arrange in (np.copy, with_gaps):
            sizes.turned(arrange(to_bf16(a)), arrange(to_bf16(b)), bias, c := arrange(old))
            equal(c, old + a.T @ b.T + bias, (m, k, n))
    assert not [step for step in steps(sizes, "c += transpose") if step.startswith("copy")]


def test_no_step_waits():
    """So a CUDA graph can capture them."""
    assert "launch" in sizes.gpu_explanation and not re.search(r"\n +wait ", sizes.gpu_explanation)


def test_extents_that_disagree_are_refused():
    with refused(sizes.place_of("c = a @ b"), "`a` has 3 columns, but `b` has 4 rows"):
        sizes.plain(small(2, 3), small(4, 5), fresh((2, 5), "f4"))
    with refused("`b` has extent 3 on axis 0, which does not broadcast to the 2"):
        shapes.batches(small(1, 2, 3, 4), small(3, 4, 5), fresh((1, 2, 3, 5), "f4"))
    with refused("`a @ b` has extent 2 on axis 0, which does not broadcast to the 6"):
        shapes.repeated(small(2, 4), small(4, 5), small(6, 5))


def test_vectors():
    m, u, v = small(5, 7), small(5), small(7)
    shapes.vectors(m, u, v, y := fresh(13, "f4"))
    equal(y, np.concatenate([m @ v, u @ m, [v @ v]]))
    x, u, v = small(2, 3, 4), small(3), small(4)
    shapes.batch_and_vector(x, u, v, y := fresh((2, 7), "f4"))
    equal(y, np.hstack([x @ v, u @ x]))


def test_batches_broadcast():
    for p, q, r in ((2, 3, 3), (2, 1, 3), (2, 3, 1), (1, 1, 1), (3, 1, 1), (0, 2, 2), (2, 0, 1)):
        a, b = small(p, q, 3, 4), small(r, 4, 5)
        for arrange in (np.copy, with_gaps):
            shapes.batches(arrange(a), b, c := fresh((a @ b).shape, "f4"))
            equal(c, a @ b, (p, q, r))


def test_a_batch_times_one_matrix():
    for p, t in ((3, 7), (6, 1), (1, 6), (0, 2), (2, 0)):
        x, w, bias = small(p, t, 4), small(4, 5), small(5)
        for of_x, of_y in ((np.copy, np.copy), (with_gaps, np.copy), (np.copy, with_gaps)):
            shapes.stacked(of_x(x), w, bias, y := of_y(fresh((p, t, 5), "f4")))
            equal(y, x @ w + bias, (p, t))


def test_a_product_of_one_row_is_broadcast():
    for m in (1, 6):
        a, b, old = small(m, 4), small(4, 5), small(6, 5)
        shapes.repeated(a, b, y := old.copy())
        equal(y, old + a @ b)


def test_types():
    a, b = small(3, 70, dtype="f8") + 40, small(70, 5, dtype="f8") + 9
    shapes.types(a.astype("f2"), b.astype("f2"), c := fresh((3, 5), "f2"))
    equal(c, a @ b)
    shapes.types(a + 2**30, b, c := fresh((3, 5), "f8"))
    equal(c, (a + 2**30) @ b)
    a, b = small(3, 70, dtype="i4") - 124, small(70, 5, dtype="i4") * 31
    shapes.bytes(a.astype("i1"), b.astype("i1"), c := fresh((3, 5), "i4"))
    same(c, a @ b)
    a, b = small(5, 70), small(6, 70) + 5
    shapes.eighths(a * 1.01, b * 0.99, c := fresh((5, 6), "f4"))
    equal(c, a @ b.T)


def test_the_statement_is_the_store():
    x, w, bias = small(9, 6), small(11, 6) * 9, small(11)
    statements.layer(to_bf16(x), to_bf16(w), bias, y := fresh((9, 11), BF16))
    linear = x @ w.T + bias
    equal(from_bf16(y), from_bf16(to_bf16(np.where(linear > 0, linear, linear / 4))))
    (only,) = steps(statements, "ramp(x @")
    assert only.startswith("launch") and "stores `(bf16)ramp(x @ transpose(w) + bias)`" in only


def test_the_right_side_is_read_first():
    x, w = small(9, 9), small(9, 9).T + 1
    expected = x @ w
    expected[1:] = expected[:, 1:].T @ w - expected[:8]
    statements.in_place(x, np.ascontiguousarray(w))
    equal(x, expected)
    for a_at, b_at in ((0, 1), (1, 0), (0, 0), (1, 2)):
        three = small(3, 9, 9)
        expected = three[a_at] @ three[a_at] + three[b_at]
        statements.may_overlap(three[a_at], three[b_at], three[0])
        equal(three[0], expected)


def test_sides_that_are_computed_or_strided():
    x, w = small(9, 9), small(9, 9) + 1
    expected = ((2 * x) @ abs(w) @ w).T
    statements.sides(x, w)
    equal(x, expected)
    kernel, launch = [s for s in steps(statements, "abs(w)") if not s.startswith("scratch")]
    assert "computes `abs(w)`" in kernel and "2 * x" in launch
    cube, y = small(9, 9, 2), np.ones((9, 9, 2), "f4")
    statements.strides(cube, y)
    equal(y, np.dstack([np.ones((9, 9)), cube[:, :, 0] @ cube[:, :, 1]]))


def test_what_cannot_fuse_goes_through_scratch():
    x, w = small(9, 9), small(9, 9).T.copy() + 1
    expected = (x @ w) * (w @ x) - w[0] @ w + (w @ w).sum(1, keepdims=True)
    statements.unfused(x, w)
    equal(x, expected + w[1] @ w)
    assert sum(step.startswith("launch") for step in steps(statements, "auto both")) == 2


def test_a_fault_names_the_statement():
    a, divisors = small(9, 6, dtype="i4"), np.full(9, 2, "i4")
    statements.masked(a.astype("i1"), divisors, y := fresh((9, 9), "i4"))
    same(y, np.where(np.tri(9), np.trunc(a @ a.T / 2), -1).astype("i4"))
    divisors[8] = 0
    with faults("division by zero", statements.place_of("/ divisors")):
        statements.masked(a.astype("i1"), divisors, y)

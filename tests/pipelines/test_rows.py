"""Statements that reduce rows in their own kernel, and the rows that go to the library instead."""

import re

import numpy as np
from harness import build, faults, fresh, random, refused, same

floats = build("""
pipelines:
  normalise:
    params: &rows {x: "in f32[t, d]", y: "out f32[t, d]"}
    body: y = (x - mean(x, axis=1, keepdims=true)) * rsqrt(var(x, axis=1, keepdims=true) + 1e-5);
  softmax:
    params: *rows
    body: |
      auto e = exp(x - max(x, axis=-1, keepdims=true));
      y = e / sum(e, axis=-1)[:, None];
""")

# Integers, so that results are exact; and constant extents where one way is enough to build.
integers = build("""
pipelines:
  in_steps:
    params: {x: "in i32[t, 4, 100]", w: "in i32[100]", y: "out i64[t, 4, 100]"}
    body: |
      auto least = min(x, axis=2, keepdims=true);
      auto above = x - least;
      auto weight = sum(above * w, axis=2, keepdims=true) + 1;
      y = above * weight;
  nested:
    params: {x: "in i32[t, 100]", ties: "out i64[t]"}
    body: ties = sum(x == max(x, axis=1, keepdims=true), axis=1);
  in_place:
    params: {m: "inout i64[t, 100]", twice: "out i64[t, 100]"}
    body: |
      m -= max(m, axis=1, keepdims=true);
      twice = m * 2;
  may_overlap:
    params: {x: "in i64[t, 100]", y: "out i64[t, 100]"}
    overlap: [[x, y]]
    body: y = x - max(x, axis=1, keepdims=true);
  shifted:
    params: {m: "inout i64[t, 100]"}
    body: m[1:] -= max(m[:t - 1], axis=1, keepdims=true);
  crossing:
    params: {m: "inout i64[n, n]", v: "inout i64[n]"}
    body: |
      m[:, 1] = max(m, axis=1) + 1;
      v = max(m * v, axis=1) + 1;
      m += max(m, axis=1);
  changed:
    params: {m: "inout i64[t, 100]", tops: "out i64[t, 1]"}
    body: |
      auto before = max(m, axis=1, keepdims=true);
      m = 3;
      auto needed_twice = max(m + before, axis=1, keepdims=true);
      m -= needed_twice;
      tops = needed_twice;
  others_rows:
    params: {x: "in i32[s, k]", y: "out i32[t, d]"}
    body: y = max(100 / x, axis=1, keepdims=true) + (i32)arange(d);
""")


def steps(module, code):
    """What `kiln explain` lists first under the one line that holds this code."""
    line = module.place_of(code).split(":")[1]
    found = re.search(rf"^  line {line}: .*\n((?:    .*\n)*)", module.explanation, re.MULTILINE)
    return [" ".join(step.split()) for step in found[1].splitlines()]


def is_one_kernel(module, code):
    first, *others = steps(module, code)
    return first.endswith("reduces its own rows") and (not others or "otherwise" in others[0])


def small(*shape, dtype=np.int64):
    return np.random.default_rng(shape).integers(-50, 50, shape, dtype)


# Rows for one thread, a few, a warp and a block; and too long for the CPU, and for any device.
SHAPES = [(0, 5), (70, 1), (33, 7), (9, 128), (3, 2051), (2, 8200), (1, 70000)]


def test_a_layer_norm():
    assert is_one_kernel(floats, "rsqrt(var")
    for shape in [*SHAPES, (3, 0)]:
        x, y = random(shape, "f4") + np.float32(3), fresh(shape, "f4")
        floats.normalise(x, y)
        if x.size:
            x = x.astype("f8")
            expected = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
            np.testing.assert_allclose(y, expected, 1e-5, 1e-5)


def test_a_softmax():
    assert is_one_kernel(floats, "y = e / sum")
    for shape in SHAPES:
        x, y = random(shape, "f4"), fresh(shape, "f4")
        floats.softmax(x, y)
        e = np.exp(x.astype("f8") - x.max(1, keepdims=True))
        np.testing.assert_allclose(y, e / e.sum(1, keepdims=True), 1e-5, 1e-30)
    with refused("n > 0", floats.place_of("auto e")):
        floats.softmax(fresh((3, 0), "f4"), fresh((3, 0), "f4"))


def test_names_wait_for_the_statement():
    for name in ("least", "above", "weight"):
        assert steps(integers, f"auto {name}") == [f"fused into what reads `{name}`"]
    assert is_one_kernel(integers, "y = above")
    x, w = small(3, 4, 100, dtype=np.int32), small(100, dtype=np.int32)
    integers.in_steps(x, w, y := fresh(x.shape, "i8"))
    above = x - x.min(2, keepdims=True)
    same(y, above * ((above * w).sum(2, keepdims=True) + 1))


def test_a_reduction_of_a_reduction():
    assert is_one_kernel(integers, "ties = sum")
    x = small(40, 100, dtype=np.int32)
    integers.nested(x, ties := fresh(40, "i8"))
    same(ties, (x == x.max(1, keepdims=True)).sum(1))


def test_rows_are_read_before_they_are_written():
    assert is_one_kernel(integers, "m -= max(m")
    m = small(9, 100)
    expected = m - m.max(1, keepdims=True)
    integers.in_place(m, twice := fresh(m.shape, "i8"))
    same([m, twice], [expected, 2 * expected])
    for x_at, y_at in ((0, 9), (0, 0)):
        both = small(18, 100)
        x, y = both[x_at : x_at + 9], both[y_at : y_at + 9]
        expected = x - x.max(1, keepdims=True)
        integers.may_overlap(x, y)
        same(y, expected)
    m = small(9, 100)
    expected = m[1:] - m[:-1].max(1, keepdims=True)
    integers.shifted(m)
    same(m[1:], expected)


def test_what_crosses_rows_goes_to_the_library():
    m, v = small(70, 70), small(70)
    new_m = m.copy()
    new_m[:, 1] = m.max(1) + 1
    new_v = (new_m * v).max(1) + 1
    integers.crossing(m, v)
    same(m, new_m + new_m.max(1))
    same(v, new_v)


def test_a_name_keeps_its_value():
    m = small(5, 100)
    expected = m.max(1, keepdims=True) + 3
    integers.changed(m, tops := fresh((5, 1), "i8"))
    same(tops, expected)
    same(m, np.broadcast_to(3 - expected, m.shape))


def test_rows_of_another_shape():
    for rows, length in ((6, 300), (1, 300), (6, 2)):
        x = abs(small(rows, length, dtype=np.int32)) + 1
        integers.others_rows(x, y := fresh((6, 50), "i4"))
        same(y, np.broadcast_to((100 // x).max(1, keepdims=True) + np.arange(50), y.shape))
    with refused("does not broadcast"):
        integers.others_rows(x[:5], y)
    x = np.ones((6, 300), np.int32)
    x[4, 123] = 0
    with faults("division by zero", integers.place_of("100 / x"), "i = 4"):
        integers.others_rows(x, y)

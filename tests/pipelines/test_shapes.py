"""Extents that are seen to agree need no check, and those that only seem to are still checked."""

import os

import numpy as np
from harness import build, fresh, refused, same

agreed = build(
    """
pipelines:
  windows:
    params: {x: "in i32[n]", y: "inout i32[n]"}
    body: |
      for (i64 i = 0; i + 3 <= n; i++) y[i:i + 2] += x[i + 1:i + 3] * x[i:i + 2];
      y[1:] = y[1:] + x[:n - 1];
""",
    "--emit",
    "ll",
)

unsure = build("""
pipelines:
  moved:
    params: {k: i64, x: "in i32[k]", y: "out i32[n]"}
    body: k = k + 1; i32 t[k] = x; y = t;
  grown:
    params: {k: i64, x: "in i32[n]", y: "out i32[3]"}
    body: auto first = x[:k]; k++; y = first + x[:k];
  steps:
    params: {x: "in i32[n]", y: "out i32[n]"}
    body: y[:n - 1] = diff(x);
  sides:
    params: {k: i32, a: "in i32[n]", b: "in i32[m]", y: "out i32[n]"}
    body: "auto chosen = k ? b : a; y = chosen + a;"
""")


def test_extents_that_agree_have_no_check():
    x, y = np.int32([1, 2, 3, 4]), np.zeros(4, "i4")
    agreed.windows(x, y)
    same(y, [2, 13, 14, 3])
    code = agreed.output(f".{os.uname().machine}.ll")
    assert "is out of range" in code, "the messages of the slices are there to be seen"
    assert "does not broadcast" not in code


def test_a_variable_that_changes_names_no_extent():
    with refused("`x` has extent 2", "the 3 of `t`"):
        unsure.moved(2, np.int32([1, 2]), fresh(3, "i4"))
    unsure.moved(1, np.int32([7]), y := fresh(2, "i4"))
    same(y, [7, 7])
    with refused("does not broadcast"):
        unsure.grown(2, np.int32([1, 2, 3]), fresh(3, "i4"))


def test_results_and_choices():
    unsure.steps(np.int32([1, 4, 9]), y := np.zeros(3, "i4"))
    same(y, [3, 5, 0])
    a = np.int32([1, 2, 3])
    unsure.sides(1, a, np.int32([10]), y)
    same(y, a + 10)
    with refused("does not broadcast"):
        unsure.sides(1, a, np.int32([10, 20]), y)


ordered = build("""
kernels:
  add_cubes:
    params: {x: "in i32[a, b, c]", y: "inout i32[a, b, c]"}
    over: {i: a, j: b, k: c}
    body: y[i, j, k] += x[i, j, k];
  within:
    params: {x: "in i32[n, a, b, c]", y: "out i32[n, c, a, b]"}
    over: {i: n}
    body: y[i] = transpose(x[i], (-1, 0, 1));
pipelines:
  rolled:
    params: {x: "in i32[a, b, c]", y: "out i32[b, c, a]"}
    body: y = transpose(where(x + arange(c) > 0, x, 1), (1, 2, 0));
  in_place:
    params: {x: "inout i32[a, a, c]"}
    body: x = transpose(x, (1, 0, 2));
  passed:
    params: {x: "in i32[a, b, c]", y: "inout i32[c, b, a]"}
    body: add_cubes(transpose(x, (1, 0, 2)), transpose(y, (1, 2, 0)));
  flat:
    params: {x: "in i32[a, b, c]", y: "out i32[n]"}
    body: y = reshape(transpose(x, (1, 0, 2)), n);
""")


def test_axes_in_any_order():
    x = np.arange(-5, 19, dtype="i4").reshape(2, 3, 4)
    ordered.rolled(x, y := fresh((3, 4, 2), "i4"))
    same(y, np.where(x + np.arange(4) > 0, x, 1).transpose(1, 2, 0))
    ordered.in_place(y := x[:, :2].copy())
    same(y, x[:, :2].transpose(1, 0, 2))
    ordered.passed(x, y := np.ones((4, 3, 2), "i4"))
    same(y, x.T + 1)
    ordered.flat(x, y := fresh(24, "i4"))
    same(y, x.transpose(1, 0, 2).ravel())
    ordered.within(x[None], y := fresh((1, 4, 2, 3), "i4"))
    same(y[0], x.transpose(2, 0, 1))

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

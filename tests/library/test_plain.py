"""Short, plain programs on which a careless library goes wrong, each with its known answer."""

import numpy as np
from harness import build, fresh, same

functions = build("""
pipelines:
  standardise:
    params: {x: "in f16[n]", y: "out f32[n]"}
    body: y = (x - mean(x)) * rsqrt(var(x) + 1e-5);
  ramp: {params: {n: i64, v: "out f32[]"}, body: v = var(1e5f + (f32)arange(n) / n);}
  alternate:
    params: {n: i64, p: "out f32[]"}
    body: p = prod(where(arange(n) % 2 == 0, 2.0f, 0.5f));
  spread: {params: {x: "in f32[n]", v: "out f32[]"}, body: v = var(x);}
""")

algebra = build("""
import: [std/linalg]
pipelines:
  fit:
    params: {a: "in f32[1, m, 2]", b: "in f32[1, m, 1]", x: "out f32[1, 2, 1]", info: "out i32[1]"}
    body: |
      f32 residuals[1, 1], s[1, 2];
      i32 rank[1];
      lstsq(a, b, x, residuals, rank, s, info);
  singular:
    params: {a: "in f64[1, n, n]", b: "in f64[1, n, 1]", x: "out f64[1, n, 1]", info: "out i32[1]"}
    body: solve(a, b, x, info);
  length: {params: {a: "in f32[1, 1, n]", c: "out f32[1]"}, body: "norm(a, c);"}
""")


def test_a_variance_past_the_range_of_f16():
    functions.standardise(np.float16([-400, 0, 400, 100]), y := fresh(4, "f4"))
    np.testing.assert_allclose(y, [-1.49, -0.09, 1.31, 0.26], atol=0.005)


def test_a_variance_with_an_offset():
    functions.ramp(8192, v := fresh((), "f4"))
    np.testing.assert_allclose(v, 1 / 12, 1e-3)


def test_a_product_whose_parts_overflow():
    functions.alternate(10000, p := fresh((), "f4"))
    same(p, 1)


def test_an_infinity_in_either_place():
    for x in ([1, np.inf], [np.inf, 1]):
        functions.spread(np.float32(x), v := fresh((), "f4"))
        assert np.isnan(v), x


def test_a_line_through_years():
    a, b = np.float32([[[2000, 1], [2001, 1], [2002, 1]]]), np.float32([[[0], [1], [2]]])
    algebra.fit(a, b, x := fresh((1, 2, 1), "f4"), info := fresh(1, "i4"))
    np.testing.assert_allclose(x.ravel(), [1, -2000], 1e-3)
    same(info, [0])


def test_a_singular_system():
    a, b = np.float64([[[3, 3], [1, 1]]]), np.ones((1, 2, 1))
    algebra.singular(a, b, x := fresh((1, 2, 1), "f8"), info := fresh(1, "i4"))
    assert np.isnan(x).all(), x
    same(info, [2])


def test_a_norm_whose_square_overflows():
    algebra.length(np.float32([[[1e20, 1, 1]]]), c := fresh(1, "f4"))
    same(c, np.float32([1e20]))

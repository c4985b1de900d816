"""The activations and the row kernels of std/nn, held to the bounds in docs/nn.md."""

import math

import numpy as np
from harness import BF16, build, edges, fresh, from_bf16, random, refused, same, to_bf16

nn = build("""
import: [std/nn]
pipelines:
  activate:
    params: {x: "in f32[n]", y: "out f32[3, n]"}
    body: y[0] = gelu(x); y[1] = gelu_tanh(x); y[2] = silu(x);
  narrow:
    params: {x: "in bf16[n]", y: "out bf16[n]"}
    body: y = (bf16)gelu(x);
  softmax:
    types: &floats {T: [f16, bf16, f32]}
    params: {x: "in T[rows, d]", y: "out T[rows, d]"}
    body: softmax_rows(x, y);
  rms:
    types: *floats
    params: {x: "in T[rows, d]", w: "in T[k]", eps: f32, y: "out T[rows, d]"}
    body: rmsnorm(x, w, eps, y);
  layer:
    types: *floats
    params: {x: "in T[rows, d]", w: "in T[d]", b: "in T[d]", eps: f32, y: "out T[rows, d]"}
    body: layernorm(x, w, b, eps, y);
""")

ULP = 2.0**-23
ROUNDING = {np.dtype("f2"): 2.0**-11, BF16: 2.0**-8, np.dtype("f4"): 2.0**-24}
SHAPES = [(0, 5), (3, 0), (1, 1), (5, 7), (33, 64), (3, 769), (2, 4104)]
EPS = 1e-3


def wide(values):
    return (from_bf16(values) if values.dtype == BF16 else values).astype("f8")


def narrowed(values, dtype):
    return to_bf16(values) if dtype == BF16 else np.asarray(values, dtype)


def activations(x):
    inner = math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)
    below = np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2
    return np.array([x * below, x / (1 + np.exp(-2 * inner)), x / (1 + np.exp(-x))])


def activated(x):
    nn.activate(np.float32(x), y := fresh((3, len(x)), "f4"))
    return y


def test_the_bounds_of_the_activations():
    sizes = np.concatenate([np.linspace(0, 20, 20001), np.geomspace(1e-30, 3e38, 4000)])
    x = np.float32([*sizes, *-sizes])
    exact = activations(wide(x))
    error = np.abs(activated(x) - exact)
    assert (error <= 2 * ULP * np.maximum(np.abs(exact), 1)).all(), error.max(1)
    assert (error <= 6 * ULP * np.abs(exact))[:, x >= -1].all()
    assert (error <= 2.0**-11 * np.abs(exact))[:, x >= -4].all()


def test_the_ends_of_the_activations():
    y = activated([np.inf, 3e38, 200, 0, -200, -3e38, -np.inf, np.nan])
    expected = np.float32([np.inf, 3e38, 200, 0, 0, 0, 0, np.nan])
    np.testing.assert_array_equal(y, [expected] * 3)


def test_an_activation_of_a_narrow_type():
    x = edges(BF16)
    nn.narrow(x, y := fresh(len(x), BF16))
    same(from_bf16(y), from_bf16(to_bf16(activated(from_bf16(x))[0])))


def rows():
    """With gaps between them, and a mean far from 0."""
    for dtype in ROUNDING:
        for count, d in SHAPES:
            x = narrowed(random((count, d + 3), "f8") * 3 + 20, dtype)[:, :d]
            yield x, random(d, dtype, 1), random(d, dtype, 2), fresh((count, d), dtype)


def close(y, exact, slack):
    np.testing.assert_allclose(wide(y), exact, ROUNDING[y.dtype] + 32 * ULP, slack)


def test_softmax_rows():
    for x, _, _, y in rows():
        nn.softmax(x, y)
        e = np.exp(wide(x))
        close(y, e / e.sum(1, keepdims=True), 2.0**-25 if y.dtype == "f2" else 0)


def test_softmax_of_masked_and_large_values():
    x = np.float32([[1e30, -np.inf, 1e30], [-1e4, -1e4, -np.inf], [0, np.nan, 1], [-np.inf] * 3])
    nn.softmax(x, y := fresh(x.shape, "f4"))
    same(y, np.float32([[0.5, 0, 0.5], [0.5, 0.5, 0], [np.nan] * 3, [np.nan] * 3]))


def test_rmsnorm():
    for x, w, _, y in rows():
        nn.rms(x, w, EPS, y)
        squares = (wide(x) ** 2).sum(1, keepdims=True) / x.shape[1]
        close(y, wide(x) / np.sqrt(squares + EPS) * wide(w), 2.0**-25)


def test_layernorm():
    for x, w, b, y in rows():
        nn.layer(x, w, b, EPS, y)
        centred = wide(x) - wide(x).sum(1, keepdims=True) / x.shape[1]
        variance = (centred**2).sum(1, keepdims=True) / x.shape[1]
        # The check device adds a row in order.
        close(y, centred / np.sqrt(variance + EPS) * wide(w) + wide(b), 1e-5 + 5e-8 * x.shape[1])


def test_squares_past_the_range_of_f16():
    nn.rms(np.float16([[6e4, -6e4]]), np.float16([1, 2]), 0, y := fresh((1, 2), "f2"))
    same(y, np.float16([[1, -2]]))


def test_weights_of_another_length():
    with refused("`w`"):
        nn.rms(random((2, 4), "f4"), random(5, "f4"), EPS, fresh((2, 4), "f4"))

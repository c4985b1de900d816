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
gradients = build("""
import: [std/nn]
pipelines:
  norms:
    params:
      x: in bf16[rows, d]
      w: in bf16[d]
      eps: f32
      g: in bf16[rows, d]
      of_x: out bf16[2, rows, d]
      of_rest: out bf16[3, d]
    body: |
      rmsnorm_backward(x, w, eps, g, of_x[0], of_rest[0]);
      layernorm_backward(x, w, eps, g, of_x[1], of_rest[1], of_rest[2]);
  others:
    params: {x: "in f32[rows, d]", g: "in f32[rows, d]", y: "out f32[4, rows, d]"}
    body: |
      gelu_rows_backward(x, g, y[0]);
      gelu_tanh_rows_backward(x, g, y[1]);
      silu_rows_backward(x, g, y[2]);
      softmax_rows_backward(x, g, y[3]);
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


def test_the_gradients_of_the_norms():
    for count, d in [*SHAPES, (0, 8), (300, 8), (11, 264)]:
        x, g = (random((count, d + 3), BF16, seed)[:, :d] for seed in (0, 1))
        w, of_x, of_rest = random(d, BF16, 2), fresh((2, count, d), BF16), fresh((3, d), BF16)
        gradients.norms(x, w, EPS, g, of_x, of_rest)
        x, g, w = wide(x), wide(g), wide(w)
        for is_centred in (0, 1):
            away, h = (v - is_centred * v.sum(1, keepdims=True) / max(d, 1) for v in (x, g * w))
            scale = ((away**2).sum(1, keepdims=True) / max(d, 1) + EPS) ** -0.5
            along = (h * away).sum(1, keepdims=True) / max(d, 1) * scale**2
            close(of_x[is_centred], (h - away * along) * scale, 1e-4)
            close(of_rest[is_centred], (g * away * scale).sum(0), 1e-3)
        close(of_rest[2], g.sum(0), 1e-3)


def test_the_gradients_of_the_activations_and_the_softmax():
    x = np.float32([np.linspace(-12, 12, 961)])
    g, y = random(x.shape, "f4"), fresh((4, *x.shape), "f4")
    gradients.others(x, g, y)
    x, g = wide(x), wide(g)
    slopes = (activations(x + 1e-6) - activations(x - 1e-6)) / 2e-6
    close(y[:3], g * slopes, 1e-6)
    close(y[3], x * (g - (x * g).sum()), 1e-2)
    gradients.others(np.float32([[-np.inf, 3e38, np.nan]]), np.ones((1, 3), "f4"), y[:, :, :3])
    same(y[:3, 0, :3], np.float32([[0, 1, np.nan]] * 3))

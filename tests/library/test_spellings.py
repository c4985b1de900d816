"""softmax, topk, searchsorted and the options of the library's other functions, against NumPy."""

import re
import warnings

import numpy as np
from harness import BF16, DEVICE, build, faults, fresh, from_bf16, refused, same, to_bf16

warnings.simplefilter("ignore")  # of empty lines, and those with only NaNs


def quickly(spec):
    """The library's kernels for the CPU are slow to tune, and other tests have them tuned."""
    return build(spec, *["--untuned"] * (DEVICE == "cpu"))


exponentials = quickly("""
pipelines:
  softmax:
    params: {x: "in f32[a, b, n]", y: "out f32[a, b, n]", z: "out f32[a, b]"}
    body: |
      y = softmax(x);
      z = logsumexp(x, axis=-1);
  columns:
    params: {x: "inout f32[n, 5]", z: "out f32[1, 5]"}
    body: |
      z = logsumexp(x, axis=0, keepdims=true);
      x = softmax(x, axis=0);
""")

integers = build("""
pipelines:
  whole:
    params: {x: "in i32[3, 7]", y: "out f64[3, 7]"}
    body: y = softmax(x, axis=None);
""")

# These two are explained too, which costs as much as a build.
rounded = quickly("""
pipelines:
  narrow:
    params: {x: "in f32[a, b, n]", y: "out bf16[a, b, n]"}
    body: y = (bf16)softmax(x * 2);
""")

twins = quickly("""
pipelines:
  named:
    params: {x: "in i64[r, n]", y: "out i64[r, 3]"}
    body: |
      auto at = argtopk(x, 3);
      i64 best[r, 3] = topk(x, 3);
      y = best - at;
  changed:
    params: {x: "inout i64[r, n]", y: "out i64[r, 3]"}
    body: |
      x[:, 1:4] = topk(x, 3);
      y = argtopk(x, 3);
  plain:
    params: {x: "in i64[n, c]", values: "out i64[3, c]", indices: "out i64[3, c]"}
    body: |
      values = topk(x, 3, axis=0);
      indices = argtopk(x, 3, axis=0);
""")

# Sorts down columns double the time of this build, so only a GPU gets those.
HAS_COLUMNS = DEVICE != "cpu"
GREATEST = """
pipelines:
  topk:
    params: {x: "in f32[a, n, c]", values: "out f32[a, k, c]", indices: "out i64[a, k, c]"}
    body: |
      values = topk(x, k, axis=1);
      indices = argtopk(x, k, axis=1);
  descending:
    params: {x: "in f32[a, n, c]", y: "out f32[a, n, c]", order: "out i64[a, n, c]"}
    body: |
      y = sort(x, axis=1, descending=true);
      order = argsort(x, descending=True, axis=1);
  quantiles:
    params: {x: "in f32[a, n, c]", q: "in f32[m]", y: "out f32[m, a, c]", z: "out f32[2, a, 1, c]"}
    body: |
      y = quantile(x, q, axis=1);
      z = nanpercentile(x, {25, 100}, axis=1, keepdims=true);
"""
greatest = quickly(GREATEST if HAS_COLUMNS else GREATEST.replace(", c]", ", 1]"))

options = quickly("""
pipelines:
  axes:
    params:
      x: in i64[a, b, c, d]
      front: out i64[c, d]
      apart: out i64[b]
      kept: out i64[1, b, 1, d]
      total: out i64[]
    body: |
      front = sum(x, axis=(0, 1));
      apart = sum(x, axis=(-1, 0, 2));
      kept = sum(x, axis=(0, 2), keepdims=true);
      total = sum(x, axis=(0, 1, 2, 3));
  spreads:
    params: {x: "in f32[r, n]", ddof: i32, y: "out f32[2, r]"}
    body: |
      y[0] = var(x, axis=1, ddof=ddof);
      y[1] = nanstd(x, axis=1, ddof=ddof);
  places:
    params: {x: "in f32[r, n]", y: "out i64[2, r]"}
    body: |
      y[0] = nanargmin(x, axis=1);
      y[1] = nanargmax(x, axis=1);
  search:
    params: {a: "in f32[n]", v: "in f32[r, c]", y: "out i64[3, r, c]", one: "out i64[]"}
    body: |
      y[0] = searchsorted(a, v);
      y[1] = searchsorted(a, v, side="right");
      y[2] = searchsorted(2 * arange(n), v);
      one = searchsorted(a, 1);
  squares:
    params: {a: "in i32[n]", y: "out i64[n]"}
    body: y = searchsorted(a * a, a * a);
""")

own = build("""
functions:
  softmax: {params: {x: f32}, returns: f32, body: return x + 1;}
kernels:
  topk: {params: {y: "inout f32[n]", k: f32}, over: {i: n}, body: "y[i] *= k;"}
pipelines:
  both:
    params: {y: "inout f32[n]"}
    body: |
      y = softmax(y);
      topk(y, 3);
""")


def numbers(*shape, special=(), spread=20):
    """Halves, so that many are equal. About one in eight is special."""
    generator = np.random.default_rng(shape)
    x = np.float32(generator.integers(-spread, spread, shape) / 2)
    if special:
        x = np.where(generator.random(shape) < 1 / 8, generator.choice(special, shape), x)
    return x.astype("f4")


def suited(shapes):
    """Each has its columns third."""
    return [shape if HAS_COLUMNS else (*shape[:2], 1, *shape[3:]) for shape in shapes]


def close(actual, expected):
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, 1e-5, 1e-30)


def softmax(x, axis):
    e = np.exp(x.astype("f8") - x.astype("f8").max(axis, keepdims=True, initial=-np.inf))
    return e / e.sum(axis, keepdims=True)


def logsumexp(x, axis):
    return np.logaddexp.reduce(x.astype("f8"), axis)


def falling_order(x):
    """Along axis 1, with NaNs first, and equal values in their order."""
    ranks = np.searchsorted(np.unique(x), x)
    return np.argsort(-ranks, 1, "stable")


def calls(module, code):
    """Of the library, in the pipeline that has this code."""
    (pipeline,) = [part for part in module.explanation.split("\n\n") if code in part]
    return len(re.findall(r"(?m)^    call ", pipeline))


def test_softmax_and_logsumexp_along_rows():
    edges = np.float32([[[-np.inf, 0], [-np.inf, -np.inf], [np.inf, 1], [np.nan, 1], [1e30, 0]]])
    shapes = (0, 2, 3), (2, 3, 0), (3, 1, 1), (3, 5, 7), (1, 2, 300), (1, 1, 8200)
    shapes += (3, 11, 4), (1, 19, 128), (1, 2, 512), (1, 2, 516)
    for x in [edges, np.tile(edges, 10), *(numbers(*shape) + 1000 for shape in shapes)]:
        exponentials.softmax(x, y := fresh(x.shape, "f4"), z := fresh(x.shape[:2], "f4"))
        close(y, softmax(x, 2))
        close(z, logsumexp(x, 2))


def test_a_softmax_into_a_buffer_with_gaps():
    x, y = numbers(3, 4, 5), np.zeros((3, 6, 7), "f4")
    exponentials.softmax(x, y[:, :4, :5], fresh((3, 4), "f4"))
    close(y, np.pad(softmax(x, 2), [(0, 0), (0, 2), (0, 2)]))


def test_a_softmax_along_rows_is_one_kernel():
    steps = rounded.explanation.split("\n\n")[0]
    assert not re.search(r"(?m)^    (kernel|scratch) ", steps), steps
    assert "reduces its own rows" in re.search(r"  (kernel|launch)  .*", steps)[0], steps


def test_softmax_along_other_axes_and_in_other_types():
    for shape in (0, 5), (1, 5), (33, 5):
        x = numbers(*shape, special=[-np.inf])
        exponentials.columns(y := x.copy(), z := fresh((1, shape[1]), "f4"))
        close(y, softmax(x, 0))
        close(z[0], logsumexp(x, 0))
    if DEVICE != "cpu":  # where it would add a second to every run of CI
        x = np.int32(numbers(3, 7)) + 2_000
        integers.whole(x, y := fresh(x.shape, "f8"))
        np.testing.assert_allclose(y, softmax(x, None), 1e-13)
    rounded.narrow(x := numbers(2, 3, 8), y := fresh(x.shape, BF16))
    np.testing.assert_allclose(
        from_bf16(y), from_bf16(to_bf16(np.float32(softmax(2 * x, 2)))), 0.01
    )


def test_topk():
    # For a warp, a block, two rounds and a sort; then three rounds, or two on the CPU.
    cases = [(0, 5, 1, 2), (2, 5, 0, 2), (2, 0, 1, 0), (2, 5, 1, 0), (11, 1, 1, 1), (3, 7, 2, 7)]
    cases += [(2, 256, 1, 32), (2, 257, 2, 5), (1, 40, 1, 33), (1, 4099, 1, 9), (1, 1030, 1, 1025)]
    cases += [(1, 20_000, 1, 1000)] if DEVICE != "cpu" else [(2, 65_539, 1, 1024)]
    for a, n, c, k in suited(cases):
        for x in numbers(a, n, c, special=[np.nan, -np.inf, -0.0]), numbers(a, n, c, spread=9999):
            greatest.topk(x, values := fresh((a, k, c), "f4"), indices := fresh((a, k, c), "i8"))
            order = falling_order(x)[:, :k]
            same(indices, order, f"{k} of {x.shape}")
            same(values, np.take_along_axis(x, order, 1))
    with refused("3 elements cannot be chosen from a line of 2", greatest.place_of("values = t")):
        greatest.topk(numbers(1, 2, 1), fresh((1, 3, 1), "f4"), fresh((1, 3, 1), "i8"))


def test_topk_and_argtopk_are_one_call_unless_the_array_changes():
    assert calls(twins, "values = topk") == calls(twins, "auto at =") == 1
    assert calls(twins, "x[:, 1:4] =") == 2
    for n in 5, 300:
        x = np.int64(numbers(3, n)) << 40
        x[0] = np.iinfo("i8").min + 5
        twins.named(x, y := fresh((3, 3), "i8"))
        order = falling_order(x)[:, :3]
        same(y, np.take_along_axis(x, order, 1) - order)
        twins.plain(x.T.copy(), y, indices := fresh((3, 3), "i8"))
        same(indices.T, order)
        same(y.T, np.take_along_axis(x, order, 1))
        twins.changed(x, y)
        same(y, falling_order(x)[:, :3])


def test_descending_sorts():
    for shape in suited([(0, 3, 1), (2, 0, 1), (2, 1, 3), (3, 7, 1), (2, 34, 3), (1, 4099, 1)]):
        x = numbers(*shape, special=[np.nan, np.inf])
        greatest.descending(x, y := fresh(shape, "f4"), order := fresh(shape, "i8"))
        same(order, falling_order(x))
        same(y, np.sort(x, 1)[:, ::-1])


def test_an_array_of_q():
    cases = (3, 1, 1, 1), (2, 9, 3, 4), (2, 9, 1, 0), (0, 9, 2, 2), (2, 0, 1, 2)
    for a, n, c, m in suited(cases):
        x, q = numbers(a, n, c, special=[np.nan]), np.float32([0.3, 0, 1, 0.5][:m])
        greatest.quantiles(x, q, y := fresh((m, a, c), "f4"), z := fresh((2, a, 1, c), "f4"))
        if x.size:
            close(y, np.quantile(x.astype("f8"), q.astype("f8"), 1))
            close(z, np.nanpercentile(x, [25, 100], 1, keepdims=True))
        else:
            assert np.isnan(y).all() and np.isnan(z).all()
    with faults("q_is_in_range"):
        greatest.quantiles(x, np.float32([0, 1.5]), y, z)


def test_several_axes():
    for shape in (2, 3, 5, 7), (1, 3, 1, 2), (0, 2, 3, 2), (2, 0, 3, 1):
        x = np.int64(numbers(*shape))
        expected = x.sum((0, 1)), x.sum((0, 2, 3)), x.sum((0, 2), keepdims=True), x.sum()
        options.axes(x, *(results := [fresh(np.shape(each), "i8") for each in expected]))
        for result, each in zip(results, expected, strict=True):
            same(result, each)


def test_ddof():
    for shape in (0, 3), (2, 0), (3, 1), (9, 2), (9, 3), (5, 77):
        for ddof in 0, 1, 3:
            x = numbers(*shape, special=[np.nan] * (shape[1] < 9))
            options.spreads(x, ddof, y := fresh((2, shape[0]), "f4"))
            close(y, np.array([x.var(1, ddof=ddof), np.nanstd(x, 1, ddof=ddof)]))


def test_nanargmin_and_nanargmax():
    for shape in (0, 3), (9, 7), (2, 9001):
        x = numbers(*shape, special=[np.nan])
        options.places(x, y := fresh((2, shape[0]), "i8"))
        same(y, np.array([np.nanargmin(x, 1), np.nanargmax(x, 1)]))
    options.places(np.float32([[np.nan, -np.inf], [np.nan, np.inf]]), y)
    same(y, 1)
    with faults("line_has_a_number"):
        options.places(np.float32([[1, 2], [np.nan, np.nan]]), y)
    with refused("n > 0"):
        options.places(numbers(2, 0), y)


def test_searchsorted():
    for n, *shape in (0, 2, 3), (5, 0, 3), (1, 3, 3), (2, 3, 3), (37, 9, 11), (64, 9, 11):
        a, v = np.sort(numbers(n, special=[np.nan])), numbers(*shape, special=[np.nan, np.inf])
        options.search(a, v, y := fresh((3, *shape), "i8"), one := fresh((), "i8"))
        same(y[0], np.searchsorted(a, v))
        same(y[1], np.searchsorted(a, v, "right"))
        same(y[2], np.searchsorted(2 * np.arange(n), v))
        same(one, np.searchsorted(a, 1))
    options.squares(np.int32([1, 40000, 50000, 60000]), y := fresh(4, "i8"))
    same(y, np.arange(4))


def test_a_spec_keeps_its_own_names():
    own.both(y := np.float32([1, 2]))
    same(y, [6, 9])

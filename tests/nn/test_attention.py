"""std/nn's attention against NumPy, on views with poison round them."""

import numpy as np
from harness import BF16, Skip, build, random, refused
from harness.tiles import IS_SIMULATED, ON_GPU, amid_poison, as_numbers, output, stored, written

F16, F32 = np.dtype("f2"), np.dtype("f4")
TOLERANCES = {BF16: 0.01, F16: 0.002, F32: 2e-6}


def attention_of(element, depth):
    """With a constant depth, only that depth's kernels are built."""
    return build(f"""
        import: [std/nn]
        pipelines:
          run:
            params:
              q: in {element}[batch, heads, n, {depth}]
              k: in {element}[batch, groups, m, {depth}]
              v: in {element}[batch, groups, m, {depth}]
              scale: f32
              causal: bool
              o: out {element}[batch, heads, n, {depth}]
            body: attention(q, k, v, scale, causal, o);
        """)


MODULES = {
    (BF16, 64): attention_of("bf16", 64),
    (F16, 72): attention_of("f16", 72),
    (F32, 21): attention_of("f32", 21),
    (BF16, 256): attention_of("bf16", 256),
}


def reference(q, k, v, scale, causal):
    q, k, v = map(as_numbers, (q, k, v))
    k, v = (each.repeat(q.shape[1] // each.shape[1], 1) for each in (k, v))
    n, m = q.shape[2], k.shape[2]
    scores = q @ k.swapaxes(2, 3) * scale
    scores = np.where(np.tri(n, m, m - n if causal else m, dtype=bool), scores, -np.inf)
    top = scores.max(3, keepdims=True, initial=-1e300)
    weights = np.exp(scores - top)
    return weights @ v / np.maximum(weights.sum(3, keepdims=True), 1e-300)


def check(dtype, depth, heads, groups, n, m, batch=1, scale=0.125, aligned=True):
    q = amid_poison(random((batch, heads, n, depth), dtype), aligned)
    k, v = (amid_poison(random((batch, groups, m, depth), dtype, s), aligned) for s in (1, 2))
    for causal in (False, True):
        o = output(q.shape, dtype, aligned)
        MODULES[dtype, depth].run(q, k, v, scale, causal, o)
        what = f"{heads} heads in {groups} groups, {n} on {m}, causal: {causal}"
        written(o, reference(q, k, v, scale, causal), what, TOLERANCES[dtype])


def test_any_lengths():
    for n, m in [(0, 5), (5, 0), (1, 1), (65, 65), (130, 257), (200, 70)]:
        check(BF16, 64, 2, 2, n, m, aligned=m != 65)


def test_a_few_queries_on_a_long_cache():
    for heads, groups, n, m in [(1, 1, 1, 1500), (8, 2, 1, 129), (6, 1, 13, 1030), (2, 1, 9, 4)]:
        check(BF16, 64, heads, groups, n, m, batch=2)


def test_other_types_and_depths():
    for dtype, depth in [(F16, 72), (F32, 21)]:
        check(dtype, depth, 4, 2, 70, 150)
        check(dtype, depth, 4, 2, 2, 300)


def test_scores_far_from_zero():
    check(F16, 72, 1, 1, 20, 300, scale=40)
    check(F16, 72, 1, 1, 20, 300, scale=3e11)
    check(F16, 72, 4, 1, 1, 300, scale=3e11)


def test_large_tiles_and_deep_heads():
    if IS_SIMULATED or not ON_GPU:
        raise Skip("only a GPU takes these ways, and the simulator would take minutes")
    for dtype, depth in [(BF16, 64), (F16, 72), (BF16, 256)]:
        check(dtype, depth, 36, 4, 450, 500, batch=2)
        check(dtype, depth, 4, 4, 70, 70)
        check(dtype, depth, 4, 2, 1, 3000)
    check(F16, 72, 12, 4, 2100, 2200)


def test_a_nan_reaches_the_queries_that_see_it():
    q, k, v = (as_numbers(random((1, 1, 40, 64), BF16, seed)) for seed in range(3))
    k[0, 0, 30, 5] = np.nan
    o = output(q.shape, BF16)
    MODULES[BF16, 64].run(*(stored(each, BF16) for each in (q, k, v)), 0.125, True, o)
    assert np.array_equal(np.isnan(as_numbers(o)).all(3)[0, 0], np.arange(40) >= 30)


def test_refusals():
    q, k = random((1, 3, 4, 64), BF16), random((1, 2, 4, 64), BF16)
    with refused("heads % groups == 0"):
        MODULES[BF16, 64].run(q, k, k, 1, False, output(q.shape, BF16))
    with refused("scale > 0"):
        MODULES[BF16, 64].run(k, k, k, 0, False, output(k.shape, BF16))

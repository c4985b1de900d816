"""Exactly singular matrices, ill-conditioned fits, and huge and tiny entries."""

import hostile
import numpy as np
from harness import same
from library import LARGE, REALS, Library, definite, largest, normal, precise, small

SCALED = ("inv", "cholesky", "qr", "svd", "eigvalsh", "eigvals", "pinv", "cond", "matrix_rank")
linalg = Library("solve", "det", "slogdet", "norm", "lstsq", "eig", *SCALED)


def test_exactly_singular_matrices():
    for dtype in REALS:
        for count, n in [(100, 2), (100, 3), (40, 8), (9, 32), (5, 33), (2, 90)] + [
            (1, 700)
        ] * LARGE:
            hostile.check_singular_matrices(linalg, dtype, count, n)
            hostile.check_singular_grams(linalg, dtype, 4 * count, n)
        a = np.array([[[1, 2, 3], [4, 5, 6], [7, 8, 9]], [[3, 3, 3], [1, 1, 1], [1, 1, 1]]], dtype)
        same(linalg.inv(a)[1], [3, 2])
        same(linalg.slogdet(a)[1], -np.inf)
        # Many right-hand sides are split among blocks.
        assert np.isnan(linalg.solve(a, normal(dtype, 2, 3, 70))[0]).all()


def test_nearly_singular_matrices():
    for n in (2, 7, 40):
        for dtype in REALS:
            hostile.check_nearly_singular_matrices(linalg, dtype, n)
        hostile.check_f32_gets_what_numpy_does(linalg, n)


def test_norms():
    for dtype in REALS:
        hostile.check_norms(linalg, dtype)


def test_fits():
    for dtype in REALS:
        hostile.check_fits(linalg, dtype)
        hostile.check_dependent_fits(linalg, dtype)


def test_long_matrices():
    m = 2_000_000 if LARGE else 300_000
    steps = np.arange(m) / m
    a = np.stack([steps, np.ones(m), steps**2 / 100], 1)[None].astype(np.float32)
    x, _, rank, s, _ = linalg.lstsq(a, a @ np.float32([[2], [3], [500]]))
    same(rank, 3)
    np.testing.assert_allclose(x[0, :, 0], [2, 3, 500], 1e-5)
    same(linalg.matrix_rank(a)[0], 3)
    small(linalg.svd(a)[1] - s, largest(s), np.float32, 8, "s")
    a[:, :, 2] = 0.1
    same(linalg.matrix_rank(a)[0], 2)
    same(linalg.lstsq(a, a)[2], 2)


def test_scale_changes_nothing_else():
    # Each function's first results, with the power of the scale that they follow.
    powers = {"inv": [-1], "cholesky": [0.5], "qr": [0, 1], "svd": [0, 1, 0], "eigvalsh": [1]}
    powers |= {"eigvals": [1], "pinv": [-1], "cond": [0], "matrix_rank": [0]}
    for dtype in REALS:
        limits = np.finfo(dtype)
        for m, n in [(3, 3), (5, 3), (20, 20), (40, 40), (70, 35)]:
            plain = definite(dtype, 1, m)[:, :, :n] + m * np.eye(m, n, dtype=dtype)
            plain /= 2 ** np.ceil(np.log2(largest(plain)))
            for name in SCALED if m == n else ("qr", "svd", "pinv", "cond", "matrix_rank"):
                expected = getattr(linalg, name)(plain)
                for exponent in (limits.maxexp - 4, limits.maxexp // 2, limits.minexp + 12):
                    *results, info = getattr(linalg, name)(np.ldexp(plain, exponent))
                    what = f"{name} at 2^{exponent}"
                    same(info, 0, what)
                    for found, wanted, power in zip(results, expected, powers[name], strict=False):
                        found = precise(found) * 2.0 ** (-power * exponent)
                        small(found - wanted, largest(wanted), dtype, 200, what)


def test_singular_values_that_overflow_still_give_ratios():
    for dtype in REALS:
        a = np.array([[[1, 1], [1, -1]]], dtype) * np.finfo(dtype).max
        np.testing.assert_allclose(linalg.cond(a)[0], 1, 1e-6)
        same(linalg.matrix_rank(a)[0], 2)
        same(linalg.lstsq(a, a[:, :, :1])[0].round(6) + 0, [[[1], [0]]])


def test_small_eigenvalues_of_a_covariance_in_mixed_units():
    for n in (3, 8, 40):
        units = np.random.default_rng(n).permutation(np.geomspace(1, 1e5, n))
        correlations = definite(np.float64, 4, n) / n + np.eye(n)
        a = (correlations * units * units[:, None]).astype(np.float32)
        expected = np.linalg.eigvalsh(precise(a))
        np.testing.assert_allclose(linalg.eigvalsh(a)[0], expected, 1e-4)
        np.testing.assert_allclose(linalg.svd(a)[1][:, ::-1], expected, 1e-4)


def test_an_eigenvector_is_right_or_reported():
    for dtype in REALS:
        reach, failures = np.log10(np.finfo(dtype).max) * 0.9, []
        for n in (2, 3, 8, 20):
            powers = np.random.default_rng(n).uniform(-reach, reach, (100, 1, n))
            powers *= np.linspace(0, 1, 100)[:, None, None]
            a = (normal(np.float64, 100, n, n) * 10**powers).astype(dtype)
            w, v, info = linalg.eig(a)
            same(info[:3], 0)
            assert np.isfinite(w).all() and np.isnan(v[info != 0]).all()
            a, w, v = (precise(array[info == 0]) for array in (a, w, v))
            assert (largest(a @ v - v * w[:, None]) <= largest(a) / 1000).all()
            failures += info.tolist()
        assert set(failures) == {0, 2}

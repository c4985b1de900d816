"""qr, svd, and what is worked out from the singular values."""

import numpy as np
from harness import refused, same
from library import (
    LARGE,
    REALS,
    Library,
    allowance,
    awkward,
    largest,
    normal,
    precise,
    small,
    spares_the_rest,
    spectral_norm,
    with_values,
)
from verdicts import check_qr, check_svd

linalg = Library("qr", "svd", "pinv", "lstsq", "cond", "matrix_rank")
EMPTY = [(0, 3, 2), (0, 50, 50), (2, 0, 0), (2, 0, 3), (2, 3, 0)]
SHAPES = [(3, 1, 1), (2, 7, 1), (2, 1, 7), (70, 3, 3), (40, 8, 5), (3, 20, 31), (2, 32, 32)]
SHAPES += [(2, 33, 33), (1, 70, 40), (1, 35, 80), (2, 1500, 3)]
SHAPES += [(1, 600, 520), (1, 100000, 10), (300, 40, 40)] * LARGE
HARD = [(2, 2), (5, 5), (9, 6), (6, 9), (16, 16), (34, 34), (60, 30)]
HARD += [(200, 200), (150, 70)] * LARGE


def test_qr():
    for dtype in REALS:
        for shape in EMPTY + SHAPES:
            a = normal(dtype, *shape)
            r = check_qr(linalg, a, pitched=shape[1] % 2 == 1)
            # The signs are NumPy's too.
            small(r - np.linalg.qr(precise(a))[1], spectral_norm(a), dtype, 300, "r")
        for m, n in HARD:
            check_qr(linalg, awkward(dtype, m, n))


def test_svd():
    for dtype in REALS:
        for shape in EMPTY + SHAPES:
            check_svd(linalg, normal(dtype, *shape), pitched=shape[1] % 2 == 1)


def test_svd_of_hard_matrices():
    for dtype in REALS:
        for m, n in HARD:
            check_svd(linalg, awkward(dtype, m, n))


def test_matrices_that_are_not_finite():
    for dtype in REALS:
        for m, n in [(1, 1), (4, 4), (5, 3), (3, 5), (33, 33)]:
            a = normal(dtype, 5, m, n)
            spares_the_rest(linalg.qr, a)
            for function in (linalg.svd, linalg.pinv, linalg.cond):
                assert all(np.isnan(result).all() for result in spares_the_rest(function, a))
            same(spares_the_rest(linalg.matrix_rank, a)[0], 0)
            assert np.isnan(spares_the_rest(linalg.lstsq, a, normal(dtype, 5, m, 2))[0]).all()


def of_several_ranks(dtype):
    """Batches with ranks from 0 to full, whose other singular values are far from the cutoff."""
    for m, n in [(1, 1), (4, 4), (9, 4), (4, 9), (50, 36)]:
        k = min(m, n)
        ranks = np.array([k, k // 2, 1, 0])
        matrices = [with_values(np.geomspace(1, 0.05, k) * (np.arange(k) < r), m, n) for r in ranks]
        yield np.array(matrices, dtype), ranks


def test_pinv_and_matrix_rank():
    for dtype in REALS:
        for a, ranks in of_several_ranks(dtype):
            expected = np.linalg.pinv(precise(a), 1e-4)
            x, info = linalg.pinv(a)
            assert not info.any()
            small(x - expected, largest(expected), dtype, 20 * allowance(*a.shape[1:]), "pinv")
            same(linalg.matrix_rank(a)[0], ranks)
        for shape in EMPTY:
            same(linalg.pinv(normal(dtype, *shape))[1], 0)
            same(linalg.matrix_rank(normal(dtype, *shape))[0], 0)


def test_lstsq():
    for dtype in REALS:
        for a, ranks in of_several_ranks(dtype):
            b = normal(dtype, *a.shape[:2], 3)
            x, residuals, rank, s, info = linalg.lstsq(a, b)
            solved = [np.linalg.lstsq(*pair, 1e-4) for pair in zip(precise(a), b, strict=True)]
            expected, values = (np.array([each[i] for each in solved]) for i in (0, 3))
            roundings = 20 * allowance(*a.shape[1:])
            assert not info.any()
            same(rank, ranks)
            small(x - expected, largest(expected), dtype, roundings, "x")
            small(s - values, 1, dtype, roundings, "s")
            squares = ((a @ expected - b) ** 2).sum(axis=1)
            small(residuals - squares, largest((b**2).sum(axis=1)), dtype, roundings, "residuals")
        for batch, m, n in EMPTY:
            b = np.ones((batch, m, 2), dtype)
            x, residuals, rank, _, info = linalg.lstsq(normal(dtype, batch, m, n), b)
            assert not x.any() and not rank.any() and not info.any()
            same(residuals, m)


def test_cond():
    for dtype in REALS:
        for m, n in [(2, 2), (6, 4), (4, 6), (40, 40)]:
            for ratio in (1, 1e3):
                a = with_values(np.geomspace(1, 1 / ratio, min(m, n)), m, n)[None].astype(dtype)
                expected = np.linalg.cond(precise(a))
                small(linalg.cond(a)[0] - expected, ratio**2, dtype, allowance(m, n), "cond")
        same(linalg.cond(np.array([[[1, 1], [1, 1]], [[0, 0], [0, 0]]], dtype))[0], np.inf)
    with refused("m > 0"):
        linalg.cond(np.zeros((1, 0, 2)))

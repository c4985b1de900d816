"""eig and eigvals."""

import numpy as np
from harness import same
from library import (
    LARGE,
    REALS,
    Library,
    allowance,
    awkward,
    normal,
    precise,
    small,
    spares_the_rest,
    spectral_norm,
)
from verdicts import check_eig

linalg = Library("eig", "eigvals")


def distances(w, expected):
    """From each value to the nearest of the other set, both ways."""
    apart = np.abs(w[:, :, None] - expected[:, None, :])
    return np.maximum(apart.min(axis=1, initial=np.inf), apart.min(axis=2, initial=np.inf))


def test_random_matrices():
    sizes = [(0, 3), (0, 40), (2, 0), (3, 1), (70, 2), (200, 3), (70, 8), (9, 16), (3, 17), (1, 70)]
    for dtype in REALS:
        for batch, n in sizes + [(1, 300), (200, 40)] * LARGE:
            a = normal(dtype, batch, n, n)
            w = check_eig(linalg, a, pitched=n % 2 == 1)
            small(distances(w, np.linalg.eigvals(precise(a))), spectral_norm(a), dtype, 500, "w")


def test_hard_matrices():
    for dtype in REALS:
        for n in [2, 3, 4, 6, 11, 20] + [100] * LARGE:
            check_eig(linalg, awkward(dtype, n, n))
            check_eig(linalg, awkward(dtype, n, n, symmetric=True))


def test_rotations_and_cycles_have_roots_of_unity():
    for dtype in REALS:
        same(linalg.eigvals(np.array([[[0, -1], [1, 0]]], dtype))[0].imag, [[1, -1]])
        for n in (3, 4, 8, 24):
            w = check_eig(linalg, np.roll(np.eye(n, dtype=dtype), 1, 0)[None])
            roots = np.exp(2j * np.pi * np.arange(n) / n)[None]
            small(distances(w, roots), 1, dtype, allowance(n), "roots")


def test_balancing_keeps_badly_scaled_values_accurate():
    for dtype in REALS:
        for n in (4, 20):
            plain = normal(dtype, 3, n, n)
            grades = (2.0 ** np.linspace(0, 40, n).round()).astype(dtype)
            w, _ = linalg.eigvals(plain * grades[:, None] / grades)
            error = distances(w, np.linalg.eigvals(precise(plain)))
            small(error, spectral_norm(plain), dtype, 500, "w")


def test_shuffled_triangles_have_exact_values():
    for dtype in REALS:
        for n in (5, 40):
            order = np.random.default_rng(n).permutation(n)
            plain = normal(dtype, n, n)
            # This block stays, and so some values are isolated by rows and others by columns.
            blocked = np.triu(plain)
            blocked[2:4, 2:4] = [[0, -1], [1, 0]]
            a = np.array([np.tril(plain), blocked[order][:, order]])
            values = np.diag(plain).astype(complex)
            expected = [values, [*values[:2], 1j, -1j, *values[4:]]]
            np.testing.assert_array_equal(np.sort(check_eig(linalg, a)), np.sort(expected))


def test_repeated_values_of_a_symmetric_matrix_get_independent_vectors():
    for dtype in REALS:
        a = np.array([np.eye(5), np.zeros((5, 5)), np.ones((5, 5))], dtype)
        assert (np.linalg.cond(linalg.eig(a)[1]) < 1e4).all()


def test_matrices_that_are_not_finite():
    for dtype in REALS:
        for n in (1, 6, 20):
            results = spares_the_rest(linalg.eig, normal(dtype, 6, n, n))
            assert all(np.isnan(result).all() for result in results)

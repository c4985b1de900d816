"""Checks on matrices that are exactly singular, ill conditioned, huge or tiny.

The judge is exact fractions, or NumPy in f64 at an ordinary scale.
"""

from fractions import Fraction

import numpy as np
from harness import same
from library import largest, normal, precise, small, transposed


def integers(*shape):
    return np.random.default_rng(shape).integers(-9, 10, shape).astype(np.float64)


def singular_matrices(count, n):
    """Of whole numbers, with the place of the first column that depends on earlier ones."""
    plain = integers(3, count, n, n) + 20 * np.eye(n)
    plain[0, :, :, -1] = (plain[0, :, :, :-1] @ integers(count, n - 1, 1))[:, :, 0]
    plain[1, :, -1] = 3 * plain[1, :, 0] - (n > 2) * plain[1, :, 1]
    plain[2, :, :, n // 2] = 49 * plain[2, :, :, 0]
    return plain.reshape(-1, n, n), np.repeat([n, n, n // 2 + 1], count)


def check_singular_matrices(linalg, dtype, count, n):
    a, places = singular_matrices(count, n)
    # Powers of two keep them singular, and change which pivots are chosen.
    powers = 2 ** (4 * integers(2, len(a), n))
    a = np.concatenate([a, a * powers[0, :, None] * powers[1, :, :, None], normal(dtype, 2, n, n)])
    a, places = a.astype(dtype), [*places, *places, 0, 0]
    x, info = linalg.solve(a, normal(dtype, len(a), n, 2))
    # Rounding may make a zero of an earlier pivot, where rows are far apart.
    same(info[: 3 * count], places[: 3 * count], f"info of order {n}")
    assert (info <= places).all() and info[:-2].all(), info
    assert np.isnan(x[:-2]).all() and np.isfinite(x[-2:]).all()
    determinants, det_info = linalg.det(a)
    same(det_info, info)
    same(determinants[:-2], 0)


def check_singular_grams(linalg, dtype, count, n):
    rows = integers(count, n, n + 3)
    rows[:, n // 2] = 3 * rows[:, 0] - (n > 3) * rows[:, 1]
    rows[1::2, n // 2, 0] += 1 / 4 * (np.arange(count // 2) % 2 == 0)
    grams = (rows @ transposed(rows)).astype(dtype)
    lower, info = linalg.cholesky(np.where(np.tri(n), grams, np.nan))
    is_singular = np.arange(count) % 4 != 1
    same(info[is_singular], n // 2 + 1, f"info of order {n}")
    assert np.isnan(lower[is_singular]).all()
    in_place, in_place_info = grams.copy(), np.empty_like(info)
    linalg.module.call_cholesky(in_place, in_place, in_place_info)
    same(in_place_info, info, f"info of order {n}, in place")
    same(in_place, lower)
    if dtype == np.float64:
        same(info[~is_singular], 0)
        lower = lower[~is_singular]
        small(
            lower @ transposed(lower) - grams[~is_singular], largest(grams[:1]), dtype, 30, "l l'"
        )


def bordered(corner, n):
    """The corner among rows of the identity, in reverse order."""
    a = np.eye(n)
    a[-len(corner) :, -len(corner) :] = corner
    return a[::-1]


def check_nearly_singular_matrices(linalg, dtype, n):
    """The least step from a singular matrix is not one."""
    step = float(np.finfo(dtype).eps)
    a = bordered([[1, 1], [1, 1 + step]], n)[None].astype(dtype)
    x, info = linalg.solve(a, a[:, :, -1:])
    same(info, 0)
    same(abs(x[0, :, 0]), np.eye(n, dtype=dtype)[-1])
    same(abs(linalg.det(a)[0]), step)
    lower, info = linalg.cholesky(a[:, ::-1])
    same(info, 0)
    same(lower[0, -1, -1], np.sqrt(dtype(step)))


def check_f32_gets_what_numpy_does(linalg, n):
    """NumPy works in f64."""
    corners = [
        [[2000, 2001], [2001, 2002]],
        [[1e30, 1e30], [1e-30, 2e-30]],
        [[1, 1e10], [1, 1]],
        [[3e38, 3e38], [3e38, -3e38]],
        np.array([[3, 1], [5, 7]]) * 1e-43,
        1 / (np.arange(6)[:, None] + np.arange(6) + 1),
    ]
    matrices = [bordered(corner, n) for corner in corners if len(corner) <= n]
    plain = normal(np.float64, n, n) + 3 * np.sqrt(n) * np.eye(n)
    matrices += [plain * 1e-41, plain * np.geomspace(1e-30, 1e30, n)[:, None]]
    a = np.array(matrices, np.float32)
    b = (precise(a) @ np.linspace(0.1, 0.5, 2 * n).reshape(n, 2)).astype(np.float32)
    x, info = linalg.solve(a, b)
    same(info, 0)
    np.testing.assert_allclose(x, np.linalg.solve(precise(a), precise(b)), 1e-4)
    signs, logarithms = np.linalg.slogdet(precise(a))
    expected = (signs * np.exp(logarithms)).astype(np.float32)
    np.testing.assert_allclose(linalg.det(a)[0], expected, 1e-4)


def check_norms(linalg, dtype):
    limits = np.finfo(dtype)
    scales = np.geomspace(limits.smallest_subnormal, limits.max / 8, 120, dtype=np.longdouble)
    for n in (1, 3, 3000):
        a = (normal(dtype, 1, 1, n) * scales[:, None, None]).astype(dtype)
        expected = np.sqrt((a.astype(np.longdouble) ** 2).sum(axis=(1, 2))).astype(dtype)
        np.testing.assert_allclose(linalg.norm(a), expected, 8 * limits.eps, 2 * scales[0])
    a = np.array([[1e20, 1, 1], [1, np.inf, 0], [-np.inf, 1, np.nan], [0, 0, 0]], dtype)
    same(linalg.norm(a[:, None]), [1e20, np.inf, np.nan, 0])


def exact_fit(a, b):
    """The least-squares solution for a matrix of full rank, from the normal equations."""
    rows = np.array([[Fraction(float(value)) for value in row] for row in np.hstack([a, b])])
    system = rows.T[: a.shape[1]] @ rows
    for i, row in enumerate(system):
        row /= row[i]
        for other in (*system[:i], *system[i + 1 :]):
            other -= other[i] * row
    return system[:, a.shape[1] :].astype(np.float64)


def designs(dtype):
    """Ordinary fits whose singular values are far apart."""
    steps = np.arange(21.0)
    yield np.vander(2000 + steps[:3], 2)
    yield np.vander(2000 + steps, 3)
    yield np.vander((3e6 if dtype == np.float32 else 1.7e9) + steps, 2)
    yield normal(np.float64, 21, 3) * [1e-7, 1, 1e7]
    yield normal(np.float64, 21, 3) * np.where(steps == 0, 1e8, 1)[:, None]
    for scale in (np.finfo(dtype).max / 8, np.finfo(dtype).tiny / 8):
        yield normal(np.float64, 21, 3) * scale


def check_fits(linalg, dtype):
    for design in designs(dtype):
        a = design.astype(dtype)
        m, n = a.shape
        b = (precise(a) @ (0.1 / np.arange(1, n + 1)[:, None])).astype(dtype)
        b[1:] += normal(dtype, m - 1, 1) * abs(b[1:]).max() / 8
        expected = exact_fit(a, b)
        x, _, rank, _, info = linalg.lstsq(a[None], b[None])
        same([rank[0], info[0]], [n, 0], str(a))
        np.testing.assert_allclose(x[0], expected, 1e-6)
        if np.finfo(dtype).tiny < abs(a).max() < 1e30:
            inverse = exact_fit(a, np.eye(m))
            for found in (linalg.pinv(a[None])[0][0], linalg.pinv(a.T[None])[0][0].T):
                assert (abs(found - inverse) <= 1e-6 * abs(inverse).max(axis=1)[:, None]).all()


def check_dependent_fits(linalg, dtype):
    """Of the many solutions, it gives the shortest in the columns' own units."""
    steps = np.arange(12.0)
    basis = np.stack([1e5 + steps, steps % 2, 1 - steps % 2], 1)
    mixing = np.array([[1, 0, 0, 0, 0], [0, 1, 0, 1, 0], [0, 0, 1024, 1, 0]])
    a, b = (basis @ mixing).astype(dtype), normal(dtype, 12, 1)
    x, _, rank, _, _ = linalg.lstsq(a[None], b[None])
    same(rank, 3)
    expected = exact_fit(mixing.T, np.eye(5)).T @ exact_fit(basis, b)
    small(x - expected, largest(expected[None]), np.float32, 8, "x")
    # A column that is all rounding does not count.
    same(linalg.pinv(np.array([[[1, 0], [0, 6e-17]]], dtype))[0] + 0, [[[1, 0], [0, 0]]])

"""Each kernel once, with the blocks that a GPU gives it. The check device looks for races in them.

The CPU device takes other paths, so these are what covers the GPU's where there is none.
"""

import hostile
import numpy as np
from harness import DEVICE
from library import Library, definite, normal, spoiled
from verdicts import (
    check_cholesky,
    check_eig,
    check_eigh,
    check_product,
    check_qr,
    check_solution,
    check_svd,
)

NAMES = ("matmul", "solve", "cholesky", "qr", "eigh", "eigvalsh", "svd", "eig", "eigvals")
NAMES += ("det", "norm", "lstsq", "pinv")
# Host code for a debugger is not optimised, and so is built in a fraction of the time.
FLAGS = ["-g"] * (DEVICE == "check")
linalg = Library(*NAMES, types="f32", flags=FLAGS)


def matrices(*shape):
    return normal(np.float32, *shape)


def test_products():
    for batch, m, k, n in [(2, 3, 3, 3), (1, 2, 1100, 1), (2, 17, 21, 70), (1, 130, 19, 135)]:
        check_product(linalg, matrices(batch, m, k), matrices(batch, k, n))


def test_elimination():
    for batch, n, k in [(35, 5, 1), (2, 20, 35), (2, 70, 3)]:
        a, b = matrices(batch, n, n), matrices(batch, n, k)
        check_solution(a, b, *linalg.solve(a, b))
    for batch, n in [(1025, 4), (2, 70)]:
        check_cholesky(linalg, definite(np.float32, batch, n))


def test_second_looks():
    doubles = Library("solve", "det", "cholesky", types="f64", flags=FLAGS)
    for library, dtype in ((linalg, np.float32), (doubles, np.float64)):
        for count, n in [(12, 3), (1, 20), (1, 35)]:
            hostile.check_singular_matrices(library, dtype, count, n)
            hostile.check_nearly_singular_matrices(library, dtype, n)
        for count, n in [(1028, 3), (4, 20), (4, 35)]:
            hostile.check_singular_grams(library, dtype, count, n)
    for n in (7, 34):
        hostile.check_f32_gets_what_numpy_does(linalg, n)


def test_norms_and_fits():
    hostile.check_norms(linalg, np.float32)
    hostile.check_fits(linalg, np.float32)
    hostile.check_dependent_fits(linalg, np.float32)


def test_reflections():
    for shape in [(35, 5, 4), (2, 4, 9), (2, 520, 3)]:
        check_qr(linalg, matrices(*shape))


def test_rotations():
    for batch, n in [(35, 3), (1, 16), (1, 33)]:
        check_eigh(linalg, matrices(batch, n, n))
        check_svd(linalg, matrices(batch, n, n))


def test_schur_forms():
    for batch, n in [(35, 4), (2, 17), (1, 36)]:
        check_eig(linalg, matrices(batch, n, n))
        nearly_triangular = np.tril(matrices(1, n, n))
        nearly_triangular[0, 1, 2] = 1
        check_eig(linalg, nearly_triangular)


def test_failures():
    for n in (3, 33):
        a = spoiled(np.tile(np.eye(n, dtype=np.float32), (4, 1, 1)))
        results = [linalg.solve(a, a[:, :, :1])]
        results += [function(a) for function in (linalg.cholesky, linalg.svd, linalg.eig)]
        for *_, info in results:
            assert (info != 0).tolist() == [False, True, True, True]

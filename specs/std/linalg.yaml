# NumPy's linear algebra, for batches of matrices. docs/linalg.md is the manual.
#
# Whatever factors a matrix ends with `info`, which is 0 for each matrix that succeeded. A failure
# does not touch the other matrices of the batch.
module: linalg
import:
  - detail/squares.yaml
  - linalg/common.yaml
  - linalg/product.yaml
  - linalg/lu.yaml
  - linalg/cholesky.yaml
  - linalg/householder.yaml
  - linalg/block_jacobi.yaml
  - linalg/singular.yaml
  - linalg/pseudoinverse.yaml
  - linalg/eigenvectors.yaml

pipelines:
  dot:
    doc: The inner product of each pair of vectors.
    types: &inexact {T: [f32, f64, c64, c128]}
    params: &inner_product
      a: in T[batch, n]
      b: in T[batch, n]
      c: out T[batch]
    body: c = sum(a * b, axis=1);

  vdot:
    doc: The inner product of each pair of vectors, with a conjugated.
    types: *inexact
    params: *inner_product
    body: c = sum(conj(a) * b, axis=1);

  outer:
    doc: The outer product of each pair of vectors.
    types: &real {T: [f32, f64]}
    params:
      a: in T[batch, m]
      b: in T[batch, n]
      c: out T[batch, m, n]
    body: c = reshape(a, batch, m, 1) * reshape(b, batch, 1, n);

  kron:
    doc: The Kronecker product of each pair of matrices.
    types: *real
    params:
      a: in T[batch, m, n]
      b: in T[batch, p, q]
      c: out T[batch, m * p, n * q]
    body: multiply_kronecker(a, b, c);

  trace:
    doc: The sum of each matrix's diagonal.
    types: *real
    params: &measure
      a: in T[batch, m, n]
      c: out T[batch]
    body: |
      auto diagonals = empty(T, batch, min(m, n));
      copy_diagonals(a, diagonals);
      c = sum(diagonals, axis=1);

  norm:
    doc: The Frobenius norm of each matrix, which for a single row is a vector's length.
    types: *real
    params: *measure
    body: find_lengths(reshape(a, batch, m * n, 1), c[:, None]);

  matmul:
    doc: c = a b
    types: *real
    params:
      a: in T[batch, m, k]
      b: in T[batch, k, n]
      c: out T[batch, m, n]
    body: c = a @ b;

  matrix_power:
    doc: a to the power n, by squaring. A negative n inverts a first, and sets info as inv does.
    types: *real
    params:
      a: in T[batch, m, m]
      n: i64
      c: out T[batch, m, m]
      info: out i32[batch]
    body: |
      auto base = empty(T, batch, m, m);
      auto product = empty(T, batch, m, m);
      if (n < 0) {
        inv(a, base, info);
      } else {
        base = a;
        info = 0;
      }
      if (n == 0) {
        set_to_identity(c);
        return;
      }
      // From the exponent's leading bit down, each bit squares, and each 1 then multiplies.
      u64 exponent = n < 0 ? 0 - (u64)n : (u64)n;
      c = base;
      for (i32 bit = 62 - clz(exponent); bit >= 0; bit--) {
        product = c @ c;
        if ((exponent >> bit & 1) != 0) c = product @ base;
        else c = product;
      }

  cholesky:
    doc: |
      a = l l', from a's lower triangle. If a is not positive definite, l is NaN, and info is the
      order of the first leading minor that is not positive.
    types: *real
    params:
      a: in T[batch, n, n]
      l: out T[batch, n, n]
      info: out i32[batch]
    overlap: [[a, l]]
    body: |
      if (n <= LINALG_SMALL) cholesky_of_small_matrices(a, l, info);
      else cholesky_in_panels(a, l, info);

  det:
    doc: The determinant. For a singular matrix it is 0, and info is set as solve sets it.
    types: *real
    params:
      a: in T[batch, n, n]
      d: out T[batch]
      info: out i32[batch]
    body: |
      auto pivots = empty(f64, batch, n);
      find_pivots(a, pivots, info);
      determinants_of_pivots(pivots, d);

  slogdet:
    doc: |
      The determinant as sign * exp(logabsdet). A singular matrix gives 0 and -INFINITY, and info.
    types: *real
    params:
      a: in T[batch, n, n]
      sign: out T[batch]
      logabsdet: out T[batch]
      info: out i32[batch]
    body: |
      auto pivots = empty(f64, batch, n);
      find_pivots(a, pivots, info);
      logarithms_of_pivots(pivots, sign, logabsdet);

  solve:
    doc: |
      Solves a x = b. If a is singular, or a pivot is not finite, x is NaN, and info is that pivot's
      place, counting from 1.
    types: *real
    params:
      a: in T[batch, n, n]
      b: in T[batch, n, k]
      x: out T[batch, n, k]
      info: out i32[batch]
    body: |
      auto no_pivots = empty(f64, batch, 0);
      solve_by_elimination(a, b, x, no_pivots, info);

  inv:
    doc: The inverse. It fails as solve does.
    types: *real
    params:
      a: in T[batch, n, n]
      x: out T[batch, n, n]
      info: out i32[batch]
    body: |
      auto identity = empty(T, batch, n, n);
      set_to_identity(identity);
      solve(a, identity, x, info);

  qr:
    doc: a = q r, reduced. info is 1 if r is not finite.
    types: *real
    params:
      a: in T[batch, m, n]
      q: out T[batch, m, min(m, n)]
      r: out T[batch, min(m, n), n]
      info: out i32[batch]
    body: factor_qr(a, q, r, info);

  lstsq:
    doc: |
      The shortest x among those that minimise |a x - b|, and that minimum squared, for each column
      of b; a's rank; and its singular values. It fails as svd does.
    types: *real
    params:
      a: in T[batch, m, n]
      b: in T[batch, m, k]
      x: out T[batch, n, k]
      residuals: out T[batch, k]
      rank: out i32[batch]
      s: out T[batch, min(m, n)]
      info: out i32[batch]
    body: |
      i64 r = min(m, n);
      auto matrix = empty(f64, batch, m, n), sides = empty(f64, batch, m, k);
      auto of_a = empty(i32, batch), of_b = empty(i32, batch);
      scale_matrices(a, matrix, of_a);
      scale_matrices(b, sides, of_b);

      auto left = empty(f64, batch, n, r), right = empty(f64, batch, r, m);
      auto triangle = empty(f64, batch, r, r), values = empty(f64, batch, r);
      auto unused = empty(i32, batch);
      factor_pseudoinverse(matrix, epsilon(T), left, right, triangle, rank, info);
      find_singular_values(triangle, values, unused);

      auto weights = empty(f64, batch, r, k), solution = empty(f64, batch, n, k);
      auto fitted = empty(f64, batch, m, k);
      weights = right @ sides;
      solution = left @ weights;
      fitted = matrix @ solution;
      s = (T)ldexp(values, of_a[:, None]);
      x = (T)ldexp(solution, (of_b - of_a)[:, None, None]);
      residuals = (T)ldexp(sum(square(fitted - sides), axis=1), 2 * of_b[:, None]);

  eigh:
    doc: |
      The rising eigenvalues w of a symmetric matrix, from its lower triangle, and orthonormal
      eigenvectors as the columns of v. If a is not finite, or does not converge, both are NaN and
      info is 1.
    types: *real
    params:
      a: in T[batch, n, n]
      w: out T[batch, n]
      v: out T[batch, n, n]
      info: out i32[batch]
    body: |
      auto no_right = empty(T, batch, 0, 0);
      diagonalize_matrices(a, w, v, no_right, info, true);

  eigvalsh:
    doc: The eigenvalues of eigh.
    types: *real
    params:
      a: in T[batch, n, n]
      w: out T[batch, n]
      info: out i32[batch]
    body: |
      auto no_left = empty(T, batch, 0, 0);
      auto no_right = empty(T, batch, 0, 0);
      diagonalize_matrices(a, w, no_left, no_right, info, true);

  eig:
    doc: |
      The eigenvalues w, in no set order, and eigenvectors of length 1 as the columns of v. It fails
      as eigh does; or, if only the vectors are lost, they are NaN and info is 2.
    types: *real
    params:
      a: in T[batch, n, n]
      w: out complex(T)[batch, n]
      v: out complex(T)[batch, n, n]
      info: out i32[batch]
    body: decompose_general(a, w, v, info);

  eigvals:
    doc: The eigenvalues of eig.
    types: *real
    params:
      a: in T[batch, n, n]
      w: out complex(T)[batch, n]
      info: out i32[batch]
    body: |
      auto no_vectors = empty(complex(T), batch, 0, 0);
      decompose_general(a, w, no_vectors, info);

  svd:
    doc: a = u diag(s) vh, reduced, with s falling. It fails as eigh does.
    types: *real
    params:
      a: in T[batch, m, n]
      u: out T[batch, m, min(m, n)]
      s: out T[batch, min(m, n)]
      vh: out T[batch, min(m, n), n]
      info: out i32[batch]
    body: decompose_singular(a, u, s, vh, info);

  pinv:
    doc: The pseudoinverse. It fails as svd does.
    types: *real
    params:
      a: in T[batch, m, n]
      x: out T[batch, n, m]
      info: out i32[batch]
    body: |
      i64 r = min(m, n);
      auto matrix = empty(f64, batch, m, n), inverse = empty(f64, batch, n, m);
      auto left = empty(f64, batch, n, r), right = empty(f64, batch, r, m);
      auto triangle = empty(f64, batch, r, r);
      auto exponents = empty(i32, batch), ranks = empty(i32, batch);
      scale_matrices(a, matrix, exponents);
      factor_pseudoinverse(matrix, epsilon(T), left, right, triangle, ranks, info);
      inverse = left @ right;
      x = (T)ldexp(inverse, -exponents[:, None, None]);

  cond:
    doc: The largest singular value over the smallest; infinite if that is 0. It fails as svd does.
    types: *real
    params:
      a: in T[batch, m, n]
      c: out T[batch]
      info: out i32[batch]
    requires: [m > 0, n > 0]
    body: |
      auto s = empty(T, batch, min(m, n));
      find_singular_ratios(a, s, info);
      auto smallest = s[:, min(m, n) - 1];
      c = smallest == 0 ? INFINITY : s[:, 0] / smallest;

  matrix_rank:
    doc: How many singular values are more than the rounding of the largest. It fails as svd does.
    types: *real
    params:
      a: in T[batch, m, n]
      rank: out i32[batch]
      info: out i32[batch]
    body: |
      auto s = empty(T, batch, min(m, n));
      find_singular_ratios(a, s, info);
      count_singular_values(s, (T)rank_roundings(m, n) * epsilon(T), rank);

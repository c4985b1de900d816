# The SVD of any shape, and the rank. A QR factorisation makes the matrix square.
import: [common.yaml, block_jacobi.yaml, householder.yaml, scaling.yaml]

functions:
  rank_roundings:
    doc: |
      A singular value counts as zero up to this many roundings of the largest. NumPy's max(m, n)
      would swallow every value of a long matrix, whose sums here are no less accurate.
    params: {m: i64, n: i64}
    returns: i64
    body: return min(max(m, n), min(m, n) + LINALG_SMALL_AREA);

kernels:
  count_singular_values:
    types: [T]
    params:
      s: in T[batch, k]
      cutoff: T
      ranks: out i32[batch]
    over: {item: batch}
    body: |
      i32 rank = 0;
      for (i64 i = 0; i < k; i++) rank += s[item, i] > cutoff * s[item, 0];
      ranks[item] = rank;

pipelines:
  make_tall:
    doc: a, or its transpose if that is the taller.
    types: [T]
    params:
      a: in T[batch, m, n]
      tall: out T[batch, max(m, n), min(m, n)]
    body: |
      if (m >= n) tall = a;
      else transpose_matrices(a, tall);

  reduce_to_square:
    doc: q r * 2^exponent is a, or its transpose if that is the taller.
    types: [T]
    params:
      a: in T[batch, m, n]
      q: out T[batch, max(m, n), formed]
      r: out T[batch, min(m, n), min(m, n)]
      exponents: out i32[batch]
      info: out i32[batch]
    body: |
      auto scaled = empty(T, batch, m, n);
      auto tall = empty(T, batch, max(m, n), min(m, n));
      scale_matrices(a, scaled, exponents);
      make_tall(scaled, tall);
      factor_qr(tall, q, r, info);

  decompose_singular:
    types: [T]
    params:
      a: in T[batch, m, n]
      u: out T[batch, m, k]
      s: out T[batch, k]
      vh: out T[batch, k, n]
      info: out i32[batch]
    body: |
      if (m == n) {
        diagonalize_matrices(a, s, u, vh, info, false);
        return;
      }
      auto q = empty(T, batch, max(m, n), k);
      auto r = empty(T, batch, k, k);
      auto turned = empty(T, batch, k, k);
      auto left = empty(T, batch, max(m, n), k);
      auto right = empty(T, batch, k, k);
      auto exponents = empty(i32, batch);
      reduce_to_square(a, q, r, exponents, info);
      diagonalize_matrices(r, s, turned, right, info, false);
      s = ldexp(s, exponents[:, None]);
      left = q @ turned;
      if (m > n) {
        u = left;
        vh = right;
      } else {
        transpose_matrices(right, u);
        transpose_matrices(left, vh);
      }

  find_singular_values:
    types: [T]
    params:
      a: in T[batch, k, k]
      s: out T[batch, k]
      info: out i32[batch]
    body: |
      auto no_left = empty(T, batch, 0, 0);
      auto no_right = empty(T, batch, 0, 0);
      diagonalize_matrices(a, s, no_left, no_right, info, false);

  find_singular_ratios:
    doc: The singular values at a scale where the largest can neither overflow nor vanish.
    types: [T]
    params:
      a: in T[batch, m, n]
      s: out T[batch, k]
      info: out i32[batch]
    body: |
      auto no_q = empty(T, batch, max(m, n), 0);
      auto r = empty(T, batch, k, k);
      auto exponents = empty(i32, batch);
      if (m == n) scale_matrices(a, r, exponents);
      else reduce_to_square(a, no_q, r, exponents, info);
      find_singular_values(r, s, info);

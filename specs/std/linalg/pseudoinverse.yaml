# The factors of the pseudoinverse, in f64 whatever the data's type, as in NumPy. Which singular
# values count must not depend on the columns' units, so each column is first scaled to a length
# near 1: tall d = u diag(s) vh, for a diagonal d, where `tall` is the matrix or its transpose.
import: [common.yaml, block_jacobi.yaml, householder.yaml, singular.yaml]

constants:
  LINALG_NEGLIGIBLE: 1e-15 # a column this much shorter than another is taken for rounding

kernels:
  measure_columns:
    params:
      r: in f64[batch, k, k]
      lengths: out f64[batch, k]
    over: {item: batch, j: k}
    body: |
      f64 squares = 0;
      for (i64 i = 0; i <= j; i++) squares += r[item, i, j] * r[item, i, j];
      lengths[item, j] = sqrt(squares);

  choose_column_scales:
    params:
      lengths: in f64[batch, k]
      d: out f64[batch, k]
    over: {item: batch, j: k}
    body: |
      f64 longest = largest_of(lengths[item]), own = lengths[item, j];
      d[item, j] = unit_scale(own > LINALG_NEGLIGIBLE * longest ? own : longest);

  measure_rows:
    params:
      tall: in f64[batch, m, k]
      d: in f64[batch, k]
      squares: out f64[batch, m]
    over: {item: batch, i: m}
    body: |
      f64 total = 0;
      for (i64 j = 0; j < k; j++) total += square(tall[item, i, j] * d[item, j]);
      squares[item, i] = total;

  drop_noise:
    doc: |
      Lowers each rank to the first singular value that rounding could have made: that of this
      arithmetic, or that of the data, by `precision` in each element. The latter is less where the
      value's left vector lies in short rows.
    params:
      s: in f64[batch, k]
      uh: in f64[batch, k, m]
      row_squares: in f64[batch, m]
      precision: f64
      ranks: inout i32[batch]
      threads: i32
    grid: [batch * k]
    block: [threads]
    body: |
      i64 item = get_group_id(0) / k, j = get_group_id(0) % k;
      f64 everywhere = 0, along_vector = 0;
      for (i64 i = get_local_id(0); i < m; i += threads) {
        everywhere += row_squares[item, i];
        along_vector += row_squares[item, i] * square(uh[item, j, i]);
      }
      f64 of_data = precision * sqrt(min(block_sum(everywhere), m * block_sum(along_vector)));
      f64 of_arithmetic = max(rank_roundings(m, k) * epsilon(f64), LINALG_NEGLIGIBLE) * s[item, 0];
      if (get_local_id(0) == 0 && !(s[item, j] > max(of_data, of_arithmetic)))
        atomic_min(ranks[item], (i32)j);

  invert_right_factors:
    doc: |
      The pseudoinverse of tall is p uh. At full rank p is d vh' / s. Otherwise the solution must be
      the shortest in the matrix's own units, which takes q r, the factors of vh' / d.
    params:
      vh: in f64[batch, k, k]
      d: in f64[batch, k]
      q: in f64[batch, k, k]
      r: in f64[batch, k, k]
      s: in f64[batch, k]
      ranks: in i32[batch]
      p: out f64[batch, k, k]
    over: {item: batch, i: k}
    body: |
      i64 rank = ranks[item];
      for (i64 j = k - 1; j >= 0; j--) {
        f64 value = rank == k ? d[item, i] * vh[item, j, i] : j < rank ? q[item, i, j] : 0;
        if (rank < k && j < rank) {
          for (i64 later = j + 1; later < rank; later++)
            value -= p[item, i, later] * r[item, j, later];
          value /= r[item, j, j];
        }
        p[item, i, j] = value;
      }
      for (i64 j = 0; j < k; j++)
        if (j < rank || isnan(s[item, j])) p[item, i, j] /= s[item, j];

pipelines:
  factor_pseudoinverse:
    doc: |
      The pseudoinverse of a, whose largest element is near 1, is `left` times `right`. r has a's
      singular values.
    params:
      a: in f64[batch, m, n]
      precision: f64
      left: out f64[batch, n, k]
      right: out f64[batch, k, m]
      r: out f64[batch, k, k]
      ranks: out i32[batch]
      info: out i32[batch]
    body: |
      i64 length = max(m, n);
      auto tall = empty(f64, batch, length, k);
      auto q = empty(f64, batch, length, k);
      auto d = empty(f64, batch, k);
      auto s = empty(f64, batch, k);
      auto work = empty(f64, 4, batch, k, k);
      auto scaled = work[0], turned = work[1], vh = work[2], p = work[3];
      make_tall(a, tall);
      factor_qr(tall, q, r, info);
      measure_columns(r, s);
      choose_column_scales(s, d);
      scaled = r * d[:, None, :];
      diagonalize_matrices(scaled, s, turned, vh, info, false);

      auto u = empty(f64, batch, length, k);
      auto uh = empty(f64, batch, k, length);
      auto row_squares = empty(f64, batch, length);
      u = q @ turned;
      transpose_matrices(u, uh);
      measure_rows(tall, d, row_squares);
      ranks = (i32)k;
      drop_noise(s, uh, row_squares, precision, ranks, on_cpu() ? 1 : threads_for_column(length));

      auto triangle = empty(f64, batch, k, k);
      auto unused = empty(i32, batch);
      transpose_matrices(vh, scaled);
      scaled /= d[:, :, None];
      factor_qr(scaled, turned, triangle, unused);
      invert_right_factors(vh, d, turned, triangle, s, ranks, p);
      if (m >= n) {
        left = p;
        right = uh;
      } else {
        left = u;
        transpose_matrices(p, right);
      }

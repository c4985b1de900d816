# Two-sided Jacobi rotations, which make a square matrix diagonal: by the same rotation on both
# sides if it is symmetric, and else by Kogbetliantz's pair, which gives the SVD. Disjoint pairs of
# indices rotate at once. This file has the rotations and the kernel for small matrices.
#
# Matrices are scaled so that the largest element is near 1, and padded with zeros, which never
# rotate.
import: [common.yaml]

constants:
  LINALG_SWEEPS: 100 # a matrix that needs more has failed
  LINALG_GRADED: 32 # the contrast in scale between lines from which small values are sought too

functions:
  meet_in_round:
    doc: A tournament in which an even number of indices all meet within `size - 1` rounds.
    params: {size: i32, round: i32, pair: i32, p: out i32, q: out i32}
    body: |
      i32 last = size - 1;
      p = round + pair < last ? round + pair : round + pair - last;
      q = pair == 0 ? last : round >= pair ? round - pair : round - pair + last;

  meet_across:
    doc: In `size / 2` rounds, each index of the first half meets each of the second.
    params: {size: i32, round: i32, pair: i32, p: out i32, q: out i32}
    body: |
      p = pair;
      q = round + pair < size / 2 ? round + pair + size / 2 : round + pair;

  coupling_of:
    doc: The size of what a rotation would remove from two mirrored elements.
    types: [T]
    params: {above: T, below: T, symmetric: bool}
    returns: T
    body: |
      return symmetric ? abs(above + below) / 2 : max(abs(above + below), abs(below - above)) / 2;

  negligible_between:
    doc: |
      A coupling this small cannot change either of its diagonal elements. If those are equal, its
      rotation is steep and only makes more such roundings, so the sweeps would never end.
    types: [T]
    params: {one: T, other: T}
    returns: T
    body: return min(abs(one), abs(other)) * (epsilon(T) / 2);

  largest_coupling_in_row:
    doc: |
      Of those left of the diagonal that this lane sees. Unless the matrix is `graded`, one bound
      for all of it is larger than that of any pair, so those need not be read.
    types: [T]
    params: {w: "in T[n, n]", i: i32, symmetric: bool, graded: bool, lane: i32, lanes: i32}
    returns: T
    body: |
      T peak = 0;
      if (!graded) {
        for (i32 j = lane; j < i; j += lanes)
          peak = max(peak, coupling_of(w[j, i], w[i, j], symmetric));
        return peak;
      }
      #pragma unroll 1
      for (i32 j = lane; j < i; j += lanes) {
        T coupling = coupling_of(w[j, i], w[i, j], symmetric);
        if (coupling > negligible_between(w[i, i], w[j, j])) peak = max(peak, coupling);
      }
      return peak;

  find_line_peaks:
    doc: The largest elements of row i and of column i that this lane sees.
    types: [T]
    params:
      {a: "in T[n, n]", i: i64, symmetric: bool, lane: i32, lanes: i32, row: out T, column: out T}
    body: |
      row = column = 0;
      for (i64 j = lane; j < n; j += lanes) {
        if (!symmetric || j <= i) row = max(row, magnitude_or_infinity(a[i, j]));
        if (!symmetric || j >= i) column = max(column, magnitude_or_infinity(a[j, i]));
      }
      if (symmetric) row = column = max(row, column);

  faintness_of:
    doc: The reciprocal of a line's largest element, or 0 if it has only zeros.
    types: [T]
    params: {peak: T}
    returns: T
    body: 'return peak > 0 ? 1 / peak : 0;'

  negligible_beside:
    doc: |
      `contrast` is the greatest of the lines' largest elements over the least. Where lines differ
      much in scale, small values are known far better than to a rounding of the largest, and more
      rotations find them, as long as the couplings' squares do not vanish.
    types: [T]
    params: {largest_diagonal: T, contrast: T}
    returns: T
    body: |
      T usual = epsilon(T) / 2, least = power_of_two(usual, 3 - exponent_limit(usual) / 2);
      return largest_diagonal * clamp(usual * square(LINALG_GRADED / contrast), least, usual);

  half_angle_tangent:
    doc: |
      tan(atan(y / x) / 2), or 0 if y is to stay for now. A steep rotation for a small y would stir
      up larger elements, and with repeated values that makes convergence linear.
    types: [T]
    params: {x: T, y: T, negligible: T, largest_coupling: T}
    returns: T
    body: |
      if (abs(y) <= negligible || (abs(y) < largest_coupling / 64 && abs(y) > abs(x) / 8)) return 0;
      return y / (x + copysign(sqrt(x * x + y * y), x));

  rotate_values:
    doc: |
      Rotates (x, y) by the angle with this sine and half-angle tangent. Adding a correction to each
      keeps small rotations from stretching, as a cosine rounded to 1 would.
    types: [T]
    params: {x: inout T, y: inout T, sine: T, tangent: T}
    body: |
      T old = x;
      x += sine * (y - tangent * old);
      y -= sine * (old + tangent * y);

  rotate_vectors:
    doc: If `offset`, the array holds the vectors less the identity, which keeps more of their bits.
    types: [T]
    params: {vectors: "inout T[count, size]", p: i32, q: i32, sine: T, tangent: T, offset: bool}
    body: |
      auto first = vectors[p], second = vectors[q];
      for (i32 i = get_local_id(2); i < size; i += get_local_size(2)) {
        T x = offset && i == p ? first[i] + 1 : first[i];
        T y = offset && i == q ? second[i] + 1 : second[i];
        first[i] += sine * (y - tangent * x);
        second[i] -= sine * (x + tangent * y);
      }

  plan_rotations:
    doc: |
      Makes the 2 x 2 corner at p and q diagonal. That corner is a multiple of a rotation plus one
      of a reflection; the left angle is the mean of their angles, the right half their difference.
    types: [T]
    params:
      w: inout T[size, size]
      p: i32
      q: i32
      angles: out T[4] # sine and half-angle tangent on the left, then on the right
      symmetric: bool
      negligible: T
      largest_coupling: T
    body: |
      T a = w[p, p], b = w[p, q], c = w[q, p], d = w[q, q];
      T even = (b + c) / 2, odd = symmetric ? 0 : (c - b) / 2;
      T ignored = max(negligible, negligible_between(a, d));
      T reflect = half_angle_tangent((a - d) / 2, even, ignored, largest_coupling);
      T turn = symmetric ? 0 : half_angle_tangent((a + d) / 2, odd, ignored, largest_coupling);
      if (reflect != 0 || turn != 0) {
        w[p, p] = a + (reflect * even + turn * odd);
        w[q, q] = d - (reflect * even - turn * odd);
        if (reflect != 0) even = 0;
        if (turn != 0) odd = 0;
        w[p, q] = even - odd;
        w[q, p] = even + odd;
      }
      T length = sqrt((1 + reflect * reflect) * (1 + turn * turn));
      angles[0] = (reflect + turn) / length;
      angles[1] = (reflect + turn) / (length + (1 - reflect * turn));
      if (symmetric) return;
      angles[2] = (reflect - turn) / length;
      angles[3] = (reflect - turn) / (length + (1 + reflect * turn));

  rotate_round:
    doc: |
      One round for a team. The block's second axis picks a pair of rows, and its third shares out
      their columns. The vectors are rows, and either array may have none.
    types: [T]
    params:
      w: inout T[size, size]
      left: inout T[size, left_size]
      right: inout T[size, right_size]
      angles: inout T[4, pairs]
      round: i32
      meet: fn(i32, i32, i32, out i32, out i32)
      symmetric: bool
      offset: bool
      negligible: T
      largest_coupling: T
    body: |
      i32 pair = get_local_id(1), p, q;
      meet((i32)size, round, pair, p, q);
      if (get_local_id(2) == 0)
        plan_rotations(w, p, q, angles[:, pair], symmetric, negligible, largest_coupling);
      barrier();
      i32 other_side = symmetric ? 0 : 2;
      T sine = angles[0, pair], tangent = angles[1, pair];
      auto upper = w[p], lower = w[q];
      for (i32 other = get_local_id(2); other < pairs; other += get_local_size(2)) {
        if (other == pair) continue;
        i32 r, s;
        meet((i32)size, round, other, r, s);
        T a = upper[r], b = upper[s], c = lower[r], d = lower[s];
        T right_sine = angles[other_side, other], right_tangent = angles[other_side + 1, other];
        rotate_values(a, c, sine, tangent);
        rotate_values(b, d, sine, tangent);
        rotate_values(a, b, right_sine, right_tangent);
        rotate_values(c, d, right_sine, right_tangent);
        upper[r] = a;
        upper[s] = b;
        lower[r] = c;
        lower[s] = d;
      }
      rotate_vectors(left, p, q, sine, tangent, offset);
      if (!symmetric) rotate_vectors(right, p, q, angles[2, pair], angles[3, pair], offset);
      barrier();

  rank_on_diagonal:
    doc: The place of w[i, i] among rising eigenvalues, or among falling singular values.
    types: [T]
    params: {w: "in T[n, n]", i: i64, symmetric: bool}
    returns: i32
    body: |
      T own = symmetric ? w[i, i] : -abs(w[i, i]);
      i32 rank = 0;
      for (i64 j = 0; j < n; j++) {
        T other = symmetric ? w[j, j] : -abs(w[j, j]);
        if (other < own || (other == own && j < i)) rank++;
      }
      return rank;

  largest_of:
    types: [T]
    params: {values: "in T[n]"}
    returns: T
    body: |
      T largest = 0;
      for (i64 i = 0; i < n; i++) largest = max(largest, values[i]);
      return largest;

kernels:
  diagonalize_in_teams:
    doc: a = u diag(values) vh. Either of u and vh may be empty; vh is if `symmetric`.
    types: [T]
    params:
      a: in T[batch, n, n]
      values: out T[batch, n]
      u: out T[batch, left_size, left_size]
      vh: out T[batch, right_size, right_size]
      info: out i32[batch]
      symmetric: bool
      pairs: i32
      teams: i32
      spread: i32
    requires:
      [n <= 2 * pairs, pairs <= 16, left_size <= n, right_size <= n, teams * pairs * spread <= 256]
    grid: ["ceil_div(batch, teams)"]
    block: [teams, pairs, spread]
    registers: 20 * sizeof(T)
    body: |
      const i32 size = 2 * pairs;
      shared T matrices[size][size + 1][teams], angles[4][pairs][teams], peaks[2][pairs][teams];
      shared T left[size][left_size + 1][teams], right[size][right_size + 1][teams];
      shared i32 order[n][teams];
      i32 team = get_local_id(0), pair = get_local_id(1), part = get_local_id(2);
      auto w = matrices[:, :size, team];
      load_teams(a, matrices[:n, :n]);
      barrier();

      T largest = 0, faintness = 0;
      for (i32 i = pair; i < n && part == 0; i += pairs) {
        T row, column;
        find_line_peaks(w[:n, :n], i, symmetric, 0, 1, row, column);
        largest = max(largest, row);
        faintness = max(faintness, faintness_of(min(row, column)));
      }
      if (part == 0) {
        peaks[0, pair, team] = largest;
        peaks[1, pair, team] = faintness;
      }
      barrier();
      largest = largest_of(peaks[0, :, team]);
      T contrast = largest * largest_of(peaks[1, :, team]);
      bool failed = isinf(largest), graded = contrast > LINALG_GRADED;
      T scale = unit_scale(largest);
      for (i32 i = pair; i < size; i += pairs) {
        for (i32 j = part; j <= i; j += spread) {
          T below = i < n && !failed ? w[i, j] * scale : 0;
          w[j, i] = symmetric ? below : i < n && !failed ? w[j, i] * scale : 0;
          w[i, j] = below;
        }
        for (i32 j = part; j < left_size; j += spread) left[i, j, team] = i == j ? 1 : 0;
        for (i32 j = part; j < right_size; j += spread) right[i, j, team] = i == j ? 1 : 0;
      }
      barrier();

      // A team that has converged rotates nothing while it waits for the others.
      for (i32 sweep = 0;; sweep++) {
        if (part == 0) {
          T coupling = 0, diagonal = 0;
          for (i32 i = pair; i < size; i += pairs) {
            diagonal = max(diagonal, abs(w[i, i]));
            coupling = max(coupling, largest_coupling_in_row(w, i, symmetric, graded, 0, 1));
          }
          peaks[0, pair, team] = coupling;
          peaks[1, pair, team] = diagonal;
        }
        barrier();
        T coupling = largest_of(peaks[0, :, team]);
        T diagonal = largest_of(peaks[1, :, team]);
        T negligible = negligible_beside(diagonal, contrast);
        if (block_max(coupling > negligible ? 1 : 0) == 0) break;
        if (sweep == LINALG_SWEEPS) {
          failed |= coupling > negligible_beside(diagonal, (T)1);
          break;
        }
        for (i32 round = 0; round < size - 1; round++)
          rotate_round(w, left[:, :left_size, team], right[:, :right_size, team],
                       angles[:, :, team], round, meet_in_round, symmetric, false, negligible,
                       coupling);
      }

      i64 item = team_matrix();
      for (i32 i = pair; i < n && part == 0; i += pairs) {
        i32 rank = rank_on_diagonal(w[:n, :n], i, symmetric);
        order[rank, team] = i;
        T value = symmetric ? w[i, i] : abs(w[i, i]);
        if (item < batch) values[item, rank] = failed ? NAN : value / scale;
        T sign = failed ? NAN : w[i, i] < 0 ? -1 : 1;
        for (i32 j = 0; j < right_size; j++) right[i, j, team] *= sign;
        for (i32 j = 0; j < left_size && failed; j++) left[i, j, team] = NAN;
      }
      if (pair == 0 && part == 0 && item < batch) info[item] = failed;
      barrier();

      i32 lane, lanes;
      copying_role(team, lane, lanes);
      item = (i64)get_group_id(0) * teams + team;
      if (item >= batch) return;
      for (i32 j = lane; j < left_size; j += lanes)
        for (i32 i = 0; i < left_size; i++) u[item, i, j] = left[order[j, team], i, team];
      for (i32 j = lane; j < right_size; j += lanes)
        for (i32 i = 0; i < right_size; i++) vh[item, i, j] = right[order[i, team], j, team];

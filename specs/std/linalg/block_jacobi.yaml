# Jacobi's method for large matrices. The indices are cut into bands of 16, and the bands meet in a
# tournament. In each round one block for each pair of bands rotates their 32 x 32 corner, and
# gathers the rotations in a matrix; the rest of the GPU then applies those as matrix products.
import: [common.yaml, jacobi.yaml]

functions:
  index_in_bands:
    doc: The index in the matrix of the i-th of the 32 that a pair of bands has in this round.
    params: {size: i64, round: i32, pair: i32, i: i32}
    returns: i64
    body: |
      i32 p, q;
      meet_in_round((i32)(size / 16), round, pair, p, q);
      return (i64)(i < 16 ? p : q) * 16 + i % 16;

  add_tile_product:
    doc: Adds one thread's 4 x 4 part of p' q.
    types: [T]
    params: {p: "in T[32, 36]", q: "in T[32, 36]", top: i32, left: i32, sums: "inout T[4, 4]"}
    body: |
      T product[4][4];
      #pragma unroll 8
      for (i32 step = 0; step < 32; step++)
        for (i32 i = 0; i < 4; i++)
          for (i32 j = 0; j < 4; j++) product[i][j] += p[step, top + i] * q[step, left + j];
      for (i32 i = 0; i < 4; i++)
        for (i32 j = 0; j < 4; j++) sums[i, j] += product[i][j];

kernels:
  find_largest_elements:
    types: [T]
    params:
      a: in T[batch, n, n]
      extremes: out zeroed T[2, batch] # the largest element, and the greatest faintness of a line
      symmetric: bool
    grid: [batch * n]
    block: [32]
    body: |
      i64 item = get_group_id(0) / n, i = get_group_id(0) % n;
      T row, column;
      find_line_peaks(a[item], i, symmetric, get_local_id(0), 32, row, column);
      row = warp_max(row);
      column = warp_max(column);
      if (get_local_id(0) != 0) return;
      atomic_max(extremes[0, item], row);
      atomic_max(extremes[1, item], faintness_of(min(row, column)));

  scale_and_pad:
    types: [T]
    params:
      a: in T[batch, n, n]
      largest: in T[batch]
      w: out T[batch, size, size]
      symmetric: bool
    over: {item: batch, i: size, j: size}
    body: |
      T value = 0;
      if (i < n && j < n && isfinite(largest[item]))
        value = symmetric && j > i ? a[item, j, i] : a[item, i, j];
      w[item, i, j] = value * unit_scale(largest[item]);

  measure_couplings:
    doc: The largest coupling and the largest diagonal element of each matrix.
    types: [T]
    params:
      w: in T[batch, size, size]
      peaks: out zeroed T[batch, 2]
      symmetric: bool
    grid: [batch * size]
    block: [32]
    body: |
      i64 item = get_group_id(0) / size, i = get_group_id(0) % size;
      T peak = largest_coupling_in_row(w[item], (i32)i, symmetric, true, get_local_id(0), 32);
      peak = warp_max(peak);
      if (get_local_id(0) != 0) return;
      atomic_max(peaks[item, 0], peak);
      atomic_max(peaks[item, 1], abs(w[item, i, i]));

  judge_convergence:
    types: [T]
    params:
      extremes: in T[2, batch]
      peaks: in T[batch, 2]
      negligibles: out T[batch]
      info: out i32[batch]
      unfinished: out zeroed i32[]
    over: {item: batch}
    body: |
      T coupling = peaks[item, 0], diagonal = peaks[item, 1], largest = extremes[0, item];
      negligibles[item] = negligible_beside(diagonal, largest * extremes[1, item]);
      info[item] = coupling > negligible_beside(diagonal, (T)1) || isinf(largest);
      if (coupling > negligibles[item]) atomic_store(unfinished, 1);

  rotate_corners:
    doc: |
      Indices of one band meet each other in a sweep's first round only. `turns` gets the product of
      the rotations on each side, less the identity.
    types: [T]
    params:
      w: inout T[batch, size, size]
      peaks: in T[batch, 2]
      negligibles: in T[batch]
      turns: out T[batch * (size / 32), 2, 32, 32]
      round: i32
      symmetric: bool
    grid: [batch * (size / 32)]
    block: [1, 16, 16]
    body: |
      shared T corner[32][33], left[32][33], right[32][33], angles[4][16];
      i32 pairs = (i32)(size / 32), item = get_group_id(0) / pairs, pair = get_group_id(0) % pairs;
      i32 t = get_local_id(2) * 16 + get_local_id(1), j = t % 32;
      i64 column = index_in_bands(size, round, pair, j);
      for (i32 part = 0; part < 4; part++) {
        i32 i = t / 32 + part * 8;
        corner[i][j] = w[item, index_in_bands(size, round, pair, i), column];
        left[i][j] = 0;
        if (!symmetric) right[i][j] = 0;
      }
      T coupling = peaks[item, 0], negligible = negligibles[item];
      barrier();
      #pragma unroll 1
      for (i32 step = 0; step < (round == 0 ? 31 : 16); step++)
        rotate_round(corner[:, :32], left[:, :32], right[:, :32], angles, step,
                     round == 0 ? meet_in_round : meet_across, symmetric, true, negligible,
                     coupling);
      for (i32 part = 0; part < 4; part++) {
        i32 i = t / 32 + part * 8;
        w[item, index_in_bands(size, round, pair, i), column] = corner[i][j];
        turns[get_group_id(0), 0, i, j] = left[j][i];
        if (!symmetric) turns[get_group_id(0), 1, i, j] = right[j][i];
      }

  apply_turns:
    doc: |
      A block for each 32 x 32 tile. Layer 0 of `w` is the matrix, which turns on both sides.
      Layers 1 and 2, if it has them, are the left and right vectors, as rows.
    types: [T]
    params:
      w: inout T[layers, batch, size, size]
      turns: in T[batch * (size / 32), 2, 32, 32]
      round: i32
      symmetric: bool
    grid: [batch * (size / 32), size / 32, layers]
    block: [64]
    body: |
      shared T tile[32][36], turn[32][36];
      i32 pairs = (i32)(size / 32), item = get_group_id(0) / pairs, layer = get_group_id(2);
      i32 down = get_group_id(0) % pairs, across = get_group_id(1);
      // A symmetric matrix gets its upper tiles by mirroring.
      if (layer == 0 && (across == down || (symmetric && across > down))) return;
      i32 t = get_local_id(0), top = t / 8 * 4, left = t % 8 * 4;
      i64 row = index_in_bands(size, round, down, top);
      i64 column = layer == 0 ? index_in_bands(size, round, across, left) : (i64)across * 32 + left;
      auto own = w[layer, item, row:row + 4, column:column + 4];
      auto first_turn = turns[get_group_id(0), layer == 2 ? 1 : 0];
      T sums[4][4];
      for (i32 i = 0; i < 4; i++)
        for (i32 j = 0; j < 4; j++) sums[i][j] = own[i, j];
      for (i32 i = 0; i < 4; i++)
        for (i32 j = 0; j < 4; j++) turn[top + i][left + j] = first_turn[top + i, left + j];
      for (i32 i = 0; i < 4; i++)
        for (i32 j = 0; j < 4; j++) tile[top + i][left + j] = sums[i][j];
      barrier();
      add_tile_product(turn, tile, top, left, sums);

      if (layer == 0) {
        auto second_turn = turns[item * pairs + across, symmetric ? 0 : 1];
        barrier();
        for (i32 i = 0; i < 4; i++)
          for (i32 j = 0; j < 4; j++) turn[top + i][left + j] = second_turn[top + i, left + j];
        for (i32 j = 0; j < 4; j++)
          for (i32 i = 0; i < 4; i++) tile[left + j][top + i] = sums[i][j];
        barrier();
        add_tile_product(tile, turn, top, left, sums);
        if (symmetric) {
          auto mirrored = w[0, item, column:column + 4, row:row + 4];
          for (i32 j = 0; j < 4; j++)
            for (i32 i = 0; i < 4; i++) mirrored[j, i] = sums[i][j];
        }
      }
      for (i32 i = 0; i < 4; i++)
        for (i32 j = 0; j < 4; j++) own[i, j] = sums[i][j];

  sort_diagonals:
    types: [T]
    params:
      w: in T[batch, n, n]
      largest: in T[batch]
      info: in i32[batch]
      values: out T[batch, n]
      order: out i32[batch, n]
      symmetric: bool
    threads: [batch * n]
    block: [32]
    body: |
      i64 item = get_global_id(0) / n, i = get_global_id(0) % n;
      i32 rank = rank_on_diagonal(w[item], i, symmetric);
      T value = symmetric ? w[item, i, i] : abs(w[item, i, i]);
      values[item, rank] = info[item] == 0 ? value / unit_scale(largest[item]) : NAN;
      order[item, rank] = (i32)i;

  collect_vectors:
    types: [T]
    params:
      w: in T[layers, batch, size, size]
      order: in i32[batch, n]
      info: in i32[batch]
      u: out T[batch, left_size, left_size]
      vh: out T[batch, right_size, right_size]
    over: {item: batch, i: left_size, j: left_size}
    body: |
      bool failed = info[item] != 0;
      u[item, i, j] = failed ? NAN : w[1, item, order[item, j], i];
      if (right_size == 0) return;
      i32 source = order[item, i];
      T value = w[2, item, source, j];
      vh[item, i, j] = failed ? NAN : w[0, item, source, source] < 0 ? -value : value;

pipelines:
  diagonalize_in_bands:
    types: [T]
    params: &decomposition
      a: in T[batch, n, n]
      values: out T[batch, n]
      u: out T[batch, left_size, left_size]
      vh: out T[batch, right_size, right_size]
      info: out i32[batch]
      symmetric: bool
    body: |
      i64 size = ceil_div(n, 32) * 32, layers = left_size == 0 ? 1 : symmetric ? 2 : 3;
      auto w = empty(T, layers, batch, size, size);
      auto turns = empty(T, batch * (size / 32), 2, 32, 32);
      auto extremes = empty(T, 2, batch);
      auto largest = extremes[0];
      auto negligibles = empty(T, batch);
      auto peaks = empty(T, batch, 2);
      auto order = empty(i32, batch, n);
      find_largest_elements(a, extremes, symmetric);
      scale_and_pad(a, largest, w[0], symmetric);
      for (i64 layer = 1; layer < layers; layer++) set_to_identity(w[layer]);
      for (i32 sweep = 0;; sweep++) {
        i32 unfinished;
        measure_couplings(w[0], peaks, symmetric);
        judge_convergence(extremes, peaks, negligibles, info, unfinished);
        if (sweep == LINALG_SWEEPS || unfinished == 0) break;
        for (i32 round = 0; round < size / 16 - 1; round++) {
          rotate_corners(w[0], peaks, negligibles, turns, round, symmetric);
          apply_turns(w, turns, round, symmetric);
        }
      }
      sort_diagonals(w[0, :, :n, :n], largest, info, values, order, symmetric);
      collect_vectors(w, order, info, u, vh);

  diagonalize_matrices:
    doc: a = u diag(values) vh. Both u and vh may be empty; vh is if `symmetric`.
    types: [T]
    params: *decomposition
    body: |
      if (n > LINALG_SMALL) {
        diagonalize_in_bands(a, values, u, vh, info, symmetric);
        return;
      }
      i64 pairs = max(ceil_div(n, 2), 1), spread = on_cpu() ? 1 : max(pairs / 4, 1);
      i64 elements = 2 * pairs * (2 * pairs + left_size + right_size + 7);
      i32 teams = on_cpu() ? 1 : count_teams(pairs * spread, elements * sizeof(T));
      diagonalize_in_teams(a, values, u, vh, info, symmetric, (i32)pairs, teams, (i32)spread);

# Products of matrices, by the shape of the operands.
constants:
  LINALG_WIDE_TILES: 200 # with fewer, most of a large GPU would idle

functions:
  fetch_slices:
    doc: |
      This thread's share of a tile's next columns of a and rows of b, in runs of 16 bytes, with
      zeros for those that are missing. Below the edge of c, the last row stands in, and its sums
      are dropped.
    types: [T]
    params:
      a: in T[rows, present]
      b: in T[present, columns]
      side: i32
      from_a: out T[2, run]
      from_b: out T[2, run]
    body: |
      i32 t = get_local_id(0), runs = side / (i32)run;
      for (i32 part = 0; part < side / 64; part++) {
        i64 a_step = t % 4 * run, b_step = t / runs + part * (256 / runs), column = t % runs * run;
        auto a_row = a[min(t / 4 + part * 64, rows - 1)];
        for (i32 i = 0; i < run; i++)
          from_a[part, i] = a_step + i < present ? a_row[a_step + i] : 0;
        for (i32 i = 0; i < run; i++)
          from_b[part, i] = b_step < present && column + i < columns ? b[b_step, column + i] : 0;
      }

kernels:
  multiply_tiles:
    doc: |
      c = a b, or c -= a b, in tiles of 128 x 128 or 64 x 64. While a block multiplies one slice of
      the operands out of shared memory, the next is on its way there through registers. A whole
      panel's terms are added in order, so an elimination rounds as one by single columns does.
    types: [T]
    params:
      a: in T[batch, m, k]
      b: in T[batch, k, n]
      c: inout T[batch, m, n]
      wide: bool
      subtract: bool
      lower: i32 # if set, tiles above the diagonal are left out
    requires: [k > 0]
    grid: ["batch * ceil_div(m, wide ? 128 : 64) * ceil_div(n, wide ? 128 : 64)"]
    block: [256]
    registers: min(32 * sizeof(T), 255) # two blocks of f32 fit a multiprocessor
    body: |
      const i32 run = 16 / sizeof(T), depth = 4 * run;
      shared T a_slices[2][depth][132], b_slices[2][depth][128];
      i32 side = wide ? 128 : 64, span = side / 16;
      i32 across = (i32)ceil_div(n, side), down = (i32)ceil_div(m, side), tile = get_group_id(0);
      i32 item = tile / across / down;
      i64 top = (i64)(tile / across % down) * side, left = (i64)(tile % across) * side;
      if (lower != 0 && left > top) return;
      assert(top < m && left < n);
      auto rows = a[item, top:], columns = b[item, :, left:], corner = c[item, top:, left:];

      // A thread has squares of 4 x 4, 64 apart. A warp has 8 x 4 such threads, in an order that
      // lets neighbours share their loads.
      i32 t = get_local_id(0);
      i32 x = (t / 32 % 2 * 8 + t / 2 % 8) * 4, y = (t / 64 * 4 + t / 16 % 2 * 2 + t % 2) * 4;
      T sums[8][8];
      for (i32 i = 0; i < span; i++)
        for (i32 j = 0; j < span; j++) {
          i32 row = y + i / 4 * 64 + i % 4, column = x + j / 4 * 64 + j % 4;
          if (subtract && row < m - top && column < n - left) sums[i][j] = corner[row, column];
        }

      // A short slice at the end is taken first, so the loop meets only whole ones.
      T a_next[2][run], b_next[2][run];
      i64 whole = k / depth;
      i64 lead = k % depth == 0 ? 0 : whole * depth;
      fetch_slices(rows[:, lead:], columns[lead:], side, a_next, b_next);
      i32 runs = side / run;
      for (i64 slice = k % depth == 0 ? 1 : 0; slice <= whole; slice++) {
        auto a_slice = a_slices[slice & 1], b_slice = b_slices[slice & 1];
        for (i32 part = 0; part < side / 64; part++) {
          for (i32 i = 0; i < run; i++)
            a_slice[t % 4 * run + i][t / 4 + part * 64] =
                subtract ? -a_next[part][i] : a_next[part][i];
          for (i32 i = 0; i < run; i++)
            b_slice[t / runs + part * (256 / runs)][t % runs * run + i] = b_next[part][i];
        }
        barrier();
        i64 next = slice * depth;
        if (slice < whole)
          fetch_slices(rows[:, next:next + depth], columns[next:next + depth], side, a_next,
                       b_next);
        #pragma unroll
        for (i32 step = 0; step < depth; step++) {
          T from_a[8], from_b[8];
          for (i32 i = 0; i < span; i++) {
            from_a[i] = a_slice[step][y + i / 4 * 64 + i % 4];
            from_b[i] = b_slice[step][x + i / 4 * 64 + i % 4];
          }
          for (i32 i = 0; i < span; i++)
            for (i32 j = 0; j < span; j++) sums[i][j] += from_a[i] * from_b[j];
        }
      }

      for (i32 i = 0; i < span; i++)
        for (i32 j = 0; j < span; j++) {
          i32 row = y + i / 4 * 64 + i % 4, column = x + j / 4 * 64 + j % 4;
          if (row < m - top && column < n - left) corner[row, column] = sums[i][j];
        }

  multiply_directly:
    doc: A thread for each element of c, for matrices that would leave a tile mostly empty.
    types: [T]
    params:
      a: in T[batch, m, k]
      b: in T[batch, k, n]
      c: out T[batch, m, n]
    over: {item: batch, i: m, j: n}
    body: |
      T total = 0;
      for (i64 step = 0; step < k; step++) total += a[item, i, step] * b[item, step, j];
      c[item, i, j] = total;

  multiply_in_parts:
    doc: A warp for each of several parts of an element's sum, for long sums with few results.
    types: [T]
    params:
      a: in T[batch, m, k]
      b: in T[batch, k, n]
      partial: out T[batch, m, n, parts]
    grid: ["ceil_div(batch * m * n * parts, 8)"]
    block: [32, 8]
    body: |
      i64 warp = (i64)get_group_id(0) * 8 + get_local_id(1);
      i64 j = warp % n, part = warp / n % parts, i = warp / n / parts % m;
      i64 item = warp / n / parts / m;
      if (item >= batch) return;
      T total = 0;
      for (i64 step = part * 32 + get_local_id(0); step < k; step += parts * 32)
        total += a[item, i, step] * b[item, step, j];
      total = warp_sum(total);
      if (get_local_id(0) == 0) partial[item, i, j, part] = total;

  add_partial_products:
    types: [T]
    params:
      partial: in T[batch, m, n, parts]
      c: out T[batch, m, n]
    over: {item: batch, i: m, j: n}
    body: |
      T total = 0;
      for (i64 part = 0; part < parts; part++) total += partial[item, i, j, part];
      c[item, i, j] = total;

  multiply_kronecker:
    types: [T]
    params:
      a: in T[batch, m, n]
      b: in T[batch, p, q]
      c: out T[batch, m * p, n * q]
    over: {item: batch, i: m * p, j: n * q}
    body: c[item, i, j] = a[item, i / p, j / q] * b[item, i % p, j % q];

  copy_diagonals:
    types: [T]
    params:
      a: in T[batch, m, n]
      diagonals: out T[batch, min(m, n)]
    over: {item: batch, i: "min(m, n)"}
    body: diagonals[item, i] = a[item, i, i];

pipelines:
  multiply_matrices:
    types: [T]
    params:
      a: in T[batch, m, k]
      b: in T[batch, k, n]
      c: out T[batch, m, n]
    body: |
      i64 results = batch * m * n;
      if (results == 0) return;
      if (k >= 128 && (n <= 4 || results <= 1024 || results * 4 <= k)) {
        // Enough warps to fill a large GPU, if each still gets a few hundred terms; and enough to
        // keep each thread's sum short, and so accurate.
        i64 parts = clamp(max(min(8192 / results, k / 512), k / 16384), 1, 1024);
        auto partial = empty(T, batch, m, n, parts);
        multiply_in_parts(a, b, partial);
        add_partial_products(partial, c);
      } else if (min(m, n) <= 16 || k < 4) {
        multiply_directly(a, b, c);
      } else if (!on_cpu() && min(m, n) > 64 && results >= 128 * 128 * LINALG_WIDE_TILES) {
        multiply_tiles(a, b, c, true, false, 0);
      } else {
        multiply_tiles(a, b, c, false, false, 0);
      }

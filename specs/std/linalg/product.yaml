# The products that `@` does not give.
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
      from_a: out T[run]
      from_b: out T[run]
    body: |
      i32 t = get_local_id(0), runs = 64 / (i32)run;
      i64 a_step = t % 4 * run, b_step = t / runs, column = t % runs * run;
      auto a_row = a[min(t / 4, rows - 1)];
      for (i32 i = 0; i < run; i++) from_a[i] = a_step + i < present ? a_row[a_step + i] : 0;
      for (i32 i = 0; i < run; i++)
        from_b[i] = b_step < present && column + i < columns ? b[b_step, column + i] : 0;

kernels:
  subtract_product:
    doc: |
      c -= a b, in tiles of 64 x 64. Unlike those of `@`, the terms come off c one by one, in order,
      so an elimination by panels rounds as one by single columns does. While a block multiplies one
      slice of the operands out of shared memory, the next is on its way there through registers.
    types: [T]
    params:
      a: in T[batch, m, k]
      b: in T[batch, k, n]
      c: inout T[batch, m, n]
      lower: i32 # if set, tiles above the diagonal are left out
    requires: [k > 0]
    grid: ["batch * ceil_div(m, 64) * ceil_div(n, 64)"]
    block: [256]
    registers: min(32 * sizeof(T), 255) # two blocks of f32 fit a multiprocessor
    body: |
      const i32 run = 16 / sizeof(T), depth = 4 * run, runs = 64 / run;
      shared T a_slices[2][depth][68], b_slices[2][depth][64];
      i32 across = (i32)ceil_div(n, 64), down = (i32)ceil_div(m, 64), tile = get_group_id(0);
      i32 item = tile / across / down;
      i64 top = (i64)(tile / across % down) * 64, left = (i64)(tile % across) * 64;
      if (lower != 0 && left > top) return;
      assert(top < m && left < n);
      auto rows = a[item, top:], columns = b[item, :, left:], corner = c[item, top:, left:];

      // A thread has a square of 4 x 4. A warp has 8 x 4 such threads, in an order that lets
      // neighbours share their loads.
      i32 t = get_local_id(0);
      i32 x = (t / 32 % 2 * 8 + t / 2 % 8) * 4, y = (t / 64 * 4 + t / 16 % 2 * 2 + t % 2) * 4;
      T sums[4][4];
      for (i32 i = 0; i < 4; i++)
        for (i32 j = 0; j < 4; j++)
          if (y + i < m - top && x + j < n - left) sums[i][j] = corner[y + i, x + j];

      // A short slice at the end is taken first, so the loop meets only whole ones.
      T a_next[run], b_next[run];
      i64 whole = k / depth;
      i64 lead = k % depth == 0 ? 0 : whole * depth;
      fetch_slices(rows[:, lead:], columns[lead:], a_next, b_next);
      for (i64 slice = k % depth == 0 ? 1 : 0; slice <= whole; slice++) {
        auto a_slice = a_slices[slice & 1], b_slice = b_slices[slice & 1];
        for (i32 i = 0; i < run; i++) a_slice[t % 4 * run + i][t / 4] = -a_next[i];
        for (i32 i = 0; i < run; i++) b_slice[t / runs][t % runs * run + i] = b_next[i];
        barrier();
        i64 next = slice * depth;
        if (slice < whole)
          fetch_slices(rows[:, next:next + depth], columns[next:next + depth], a_next, b_next);
        #pragma unroll
        for (i32 step = 0; step < depth; step++)
          for (i32 i = 0; i < 4; i++)
            for (i32 j = 0; j < 4; j++) sums[i][j] += a_slice[step][y + i] * b_slice[step][x + j];
      }

      for (i32 i = 0; i < 4; i++)
        for (i32 j = 0; j < 4; j++)
          if (y + i < m - top && x + j < n - left) corner[y + i, x + j] = sums[i][j];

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

# The operator `@` of pipelines. T is the type of the two sides, and R that of the sums.
#
# What is stored in `c` goes through the formula of the statement that the product stands in. So
# each way here stores every element of `c` once, in one kernel, and never reads it.
constants:
  MATMUL_FEW: 4 # with up to so many rows or columns, reading the other side is all of the work
  MATMUL_BLOCKS: 128 # with fewer, much of a large GPU would idle
  MATMUL_STRIP_THREADS: 512
  MATMUL_PROCESSORS: 132 # of such a GPU
  MATMUL_WORTH_A_COPY: 1 << 22 # multiplications, for a side that TMA could not read as it lies
  MATMUL_WORTH_ALIGNING: 2048 # uses of each element, for one that it would read at half speed

functions:
  inner_product:
    types: [T, R]
    params: {a: "in T[k]", b: "in T[k]", total: out R}
    body: |
      if (is_float(T)) {
        total = sum((R)a * (R)b);
      } else {
        // `sum` would add in 64 bits.
        total = 0;
        for (i64 step = 0; step < k; step++) total += (R)a[step] * (R)b[step];
      }

  multiply_strip:
    doc: |
      A block's share of c = a b, from column `first`. A thread reads 16 bytes of b at a time.
      `across` neighbours share a row, and the other threads take other rows.
    types: [T, R]
    params: {a: "in T[k]", b: "in T[k, n]", first: i64, across: i32, c: "out R[n]"}
    body: |
      const i32 run = 16 / sizeof(T), warps = MATMUL_STRIP_THREADS / 32, in_flight = 6;
      shared R of_warps[warps][8 * run];
      i32 thread = get_local_id(0), place = (thread & (across - 1)) * run;
      i64 column = first + place, rows = MATMUL_STRIP_THREADS / across;
      R totals[run];
      if (column + run <= n) {
        // The last row stands in for those past the end, so that no load waits for a test.
        #pragma unroll 1
        for (i64 top = thread / across; top < k; top += in_flight * rows) {
          T of_a[in_flight], of_b[in_flight][run];
          for (i32 turn = 0; turn < in_flight; turn++) {
            i64 row = min(top + turn * rows, k - 1);
            of_a[turn] = a[row];
            for (i32 i = 0; i < run; i++) of_b[turn][i] = b[row, column + i];
          }
          for (i32 turn = 0; turn < in_flight; turn++)
            for (i32 i = 0; i < run; i++) {
              R more = totals[i] + (R)of_a[turn] * (R)of_b[turn][i];
              totals[i] = top + turn * rows < k ? more : totals[i];
            }
        }
      } else if (column < n) {
        #pragma unroll 1
        for (i64 row = thread / across; row < k; row += rows)
          for (i32 i = 0; i < run; i++) totals[i] += (R)a[row] * (R)b[row, min(column + i, n - 1)];
      }
      for (i32 apart = 16; apart >= across; apart /= 2)
        for (i32 i = 0; i < run; i++) totals[i] += warp_shuffle_xor(totals[i], apart);
      if (thread % 32 < across)
        for (i32 i = 0; i < run; i++) of_warps[thread / 32][place + i] = totals[i];
      barrier();
      if (thread >= across * run || first + thread >= n) return;
      R total = 0;
      for (i32 warp = 0; warp < warps; warp++) total += of_warps[warp][thread];
      c[first + thread] = total;

  time_in_tiles:
    doc: |
      About how many nanoseconds a product takes in tiles of this shape, on Hopper. A step of 128
      bytes along the inner axis waits for the tensor cores, or for TMA, which takes twice as long
      over a line that straddles two of the cache's. Bit 0 of `straddles` is for a, and 1 for b.
    params: {batch: i64, m: i64, n: i64, steps: i64, straddles: i32, rows: i32, columns: i32}
    returns: f64
    body: |
      i64 rounds = ceil_div(batch * ceil_div(m, rows) * ceil_div(n, columns), MATMUL_PROCESSORS);
      f64 area = rows * columns, lines = (rows << (straddles & 1)) + (columns << (straddles >> 1));
      return (f64)rounds * ((f64)steps * max(area / 50, 1.14 * lines) + area / 16);

kernels:
  multiply_elements:
    doc: The scheduler finds what neighbouring elements share, on each device.
    types: [T, R]
    params: &product
      a: in T[batch, m, k]
      b: in T[batch, k, n]
      c: out R[batch, m, n]
    over: {item: batch, i: m, j: n}
    body: |
      R total;
      inner_product(a[item, i], b[item, :, j], total);
      c[item, i, j] = total;

  # ---- For the CPU.
  multiply_few_rows:
    doc: With a single axis, a core streams the larger side and packs nothing.
    types: [T, R]
    params: *product
    over: {j: n}
    body: |
      for (i64 item = 0; item < batch; item++)
        for (i64 i = 0; i < m; i++) {
          R total;
          inner_product(a[item, i], b[item, :, j], total);
          c[item, i, j] = total;
        }

  multiply_few_columns:
    types: [T, R]
    params:
      a: in T[batch, m, k]
      columns: in T[batch, n, k]
      c: out R[batch, m, n]
    over: {i: m}
    body: |
      for (i64 item = 0; item < batch; item++)
        for (i64 j = 0; j < n; j++) {
          R total;
          inner_product(a[item, i], columns[item, j], total);
          c[item, i, j] = total;
        }

  multiply_down_columns:
    doc: Its vectors run down the columns of c, which suits a tall `a` whose columns are dense.
    types: [T, R]
    params: *product
    over: {item: batch, j: n, i: m}
    body: |
      R total;
      inner_product(a[item, i], b[item, :, j], total);
      c[item, i, j] = total;

  copy_columns:
    types: [T]
    params: {b: "in T[batch, k, n]", columns: "out T[batch, n, k]"}
    over: {j: n}
    body: for (i64 item = 0; item < batch; item++) columns[item, j] = b[item, :, j];

  # ---- For the GPU.
  multiply_apart:
    doc: |
      Each element has a thread or a team of its own. Those that read the same part of the larger
      side are neighbours, so that it comes from memory once.
    types: [T, R]
    params: *product
    over: {element: batch * m * n}
    body: |
      i64 few = m == 1 ? 1 : min(m, n), many = m == 1 ? n : max(m, n);
      i64 near = element % few, far = element / few % many, item = element / few / many;
      i64 i = m == few ? near : far, j = m == few ? far : near;
      R total;
      inner_product(a[item, i], b[item, :, j], total);
      c[item, i, j] = total;

  multiply_strips:
    doc: |
      For a few rows of a, where b has dense rows; or if `flipped`, for a few columns of b, where a
      has dense columns. Each part is the product over `depth` steps of the inner axis.
    types: [T, R]
    params:
      a: in T[batch, m, k]
      b: in T[batch, k, n]
      flipped: bool
      across: i32
      strips: i32
      depth: i64
      c: out R[batch, parts, m, n]
    requires: [across >= 1 && across <= 8, strips > 0, depth >= 0]
    grid: ["batch * parts * strips * (flipped ? n : m)"]
    block: [MATMUL_STRIP_THREADS]
    registers: 64 # with fewer, the loads would wait for each other
    body: |
      i32 lines = (i32)(flipped ? n : m), rest = get_group_id(0) / lines;
      i32 line = get_group_id(0) % lines, part = rest / strips % (i32)parts;
      i32 item = rest / strips / (i32)parts;
      i64 first = (i64)(rest % strips) * across * (i32)(16 / sizeof(T));
      i64 low = min(part * depth, k), high = min(low + depth, k);
      if (flipped)
        multiply_strip(b[item, low:high, line], transpose(a[item, :, low:high]), first, across,
                       c[item, part, :, line]);
      else
        multiply_strip(a[item, line, low:high], b[item, low:high], first, across,
                       c[item, part, line]);

  multiply_in_tiles:
    doc: A side that is turned is given as its transpose.
    types: [T, R]
    sizes: {A_TURNED: [0, 1], B_TURNED: [0, 1], ROWS: [64, 128], COLUMNS: [64, 128, 192, 256]}
    params:
      <<: &sides
        a: "in T[batch, A_TURNED ? k : m, A_TURNED ? m : k]"
        b: "in T[batch, B_TURNED ? n : k, B_TURNED ? k : n]"
        k: i64
        A_TURNED: bool
        B_TURNED: bool
      ROWS: i32
      COLUMNS: i32
      c: out R[batch, m, n]
    requires: [ROWS * COLUMNS * sizeof(R) <= 131072]
    tiles: {item: batch, i: m by ROWS, j: n by COLUMNS}
    body: |
      auto left = A_TURNED ? transpose(a[item, :, i +: ROWS]) : a[item, i +: ROWS];
      auto right = B_TURNED ? transpose(b[item, j +: COLUMNS]) : b[item, :, j +: COLUMNS];
      c[item, i +: ROWS, j +: COLUMNS] = left @ right;

  multiply_parts:
    doc: Each part is the product over `blocks` times 128 steps of the inner axis.
    types: [T, R]
    sizes: {A_TURNED: [0, 1], B_TURNED: [0, 1]}
    params:
      <<: *sides
      blocks: i64
      partial: out R[batch, parts, m, n]
    requires: [blocks > 0, blocks <= k]
    tiles: {item: batch, part: parts, i: m by 64, j: n by 64}
    body: |
      i64 low = part * blocks * 128, high = min(low + blocks * 128, k);
      auto left = A_TURNED ? transpose(a[item, :, i +: 64]) : a[item, i +: 64];
      auto right = B_TURNED ? transpose(b[item, j +: 64]) : b[item, :, j +: 64];
      partial[item, part, i +: 64, j +: 64] = left[:, low:high] @ right[low:high];

  add_parts:
    types: [R]
    params: {partial: "in R[batch, parts, m, n]", c: "out R[batch, m, n]"}
    over: {item: batch, i: m, j: n}
    body: |
      R total = 0;
      for (i64 part = 0; part < parts; part++) total += partial[item, part, i, j];
      c[item, i, j] = total;

pipelines:
  multiply:
    doc: |
      c = a b. The four flags are constants. A side that is `turned` has dense columns, and any
      other has dense rows. One that is `computed` is a cheap formula, such as a cast, of an array
      with that layout. A vector, or any side that is known to be one, is always the row of `a`.
    types: [T, R]
    params:
      a: in T[batch, m, k]
      b: in T[batch, k, n]
      a_turned: bool
      b_turned: bool
      a_computed: bool
      b_computed: bool
      c: out R[batch, m, n]
    body: |
      if (batch == 0 || m == 0 || n == 0) return;
      if (on_cpu()) multiply_on_cpu(a, b, a_turned, c);
      else if (m == 1 || (m <= MATMUL_FEW && m <= n)) multiply_thin(a, b, false, !b_turned, c);
      else if (n <= MATMUL_FEW) multiply_thin(a, b, true, a_turned, c);
      // A matrix is read many times, and fastest as it lies in memory.
      else if (a_computed && b_computed) multiply_wide(copy(a), copy(b), false, false, c);
      else if (a_computed) multiply_wide(copy(a), b, false, b_turned, c);
      else if (b_computed) multiply_wide(a, copy(b), a_turned, false, c);
      else multiply_wide(a, b, a_turned, b_turned, c);

  multiply_on_cpu:
    types: [T, R]
    params:
      a: in T[batch, m, k]
      b: in T[batch, k, n]
      a_turned: bool
      c: out R[batch, m, n]
    body: |
      if (batch > 1 && batch > max(m, n)) {
        multiply_elements(a, b, c);
      } else if (m == 1 || (m <= MATMUL_FEW && m <= n)) {
        multiply_few_rows(a, b, c);
      } else if (n <= MATMUL_FEW) {
        auto columns = empty(T, batch, n, k);
        copy_columns(b, columns);
        // A loop along the rows of c would keep the columns of a out of vectors.
        if (a_turned)
          for (i64 j = 0; j < n; j++)
            multiply_few_columns(a, columns[:, j, None], c[:, :, j, None]);
        else
          multiply_few_columns(a, columns, c);
      } else if (a_turned && n <= 64 && n < m) {
        multiply_down_columns(a, b, c);
      } else {
        multiply_elements(a, b, c);
      }

  multiply_thin:
    doc: |
      On the GPU, for a few rows of a; or if `flipped`, a few columns of b. With `is_across`, the
      other side is dense along its outer axis.
    types: [T, R]
    params:
      a: in T[batch, m, k]
      b: in T[batch, k, n]
      flipped: bool
      is_across: bool
      c: out R[batch, m, n]
    body: |
      i64 many = flipped ? m : n, lines = batch * (flipped ? n : m);
      if (!is_across || many == 1 || k < 64 || many * k < 4096) {
        multiply_apart(a, b, c);
      } else {
        // The widest strips that still fill the GPU. The narrowest is a sector.
        i64 runs = ceil_div(many, (i64)(16 / sizeof(T))), each = lines * runs / MATMUL_BLOCKS;
        i32 across = each >= 8 ? 8 : each >= 4 ? 4 : 2;
        i32 strips = (i32)ceil_div(runs, across);
        if (k <= 4096 || lines * strips > MATMUL_BLOCKS / 2) {
          multiply_strips(a, b, flipped, across, strips, k, c[:, None]);
        } else {
          i64 parts = min(2 * MATMUL_BLOCKS / (lines * strips), k / 1024);
          auto partial = empty(R, batch, parts, m, n);
          multiply_strips(a, b, flipped, across, strips, ceil_div(k, parts), partial);
          add_parts(partial, c);
        }
      }

  multiply_wide:
    doc: |
      On the GPU, for two matrices in memory. A tensor core takes elements of 8 bits only if they
      are dense along the inner axis.
    types: [T, R]
    params:
      a: in T[batch, m, k]
      b: in T[batch, k, n]
      a_turned: bool
      b_turned: bool
      c: out R[batch, m, n]
    body: |
      if (sizeof(T) == 1) multiply_padded(a, b, false, true, a_turned, !b_turned, c);
      else multiply_padded(a, b, a_turned, b_turned, false, false, c);

  multiply_padded:
    doc: |
      Copies each side that must be, so that it is turned as asked. Where a product is large, it
      also pays to copy one whose lines are not a multiple of 16 bytes long; or for b, of 128.
    types: [T, R]
    sizes: {A_TURNED: [0, 1], B_TURNED: [0, 1]}
    params:
      a: in T[batch, m, k]
      b: in T[batch, k, n]
      A_TURNED: bool
      B_TURNED: bool
      must_copy_a: bool
      must_copy_b: bool
      c: out R[batch, m, n]
    body: |
      const i64 grain = 16 / sizeof(T), line = 128 / sizeof(T);
      bool pays = (f64)m * n * k >= MATMUL_WORTH_A_COPY;
      auto left = A_TURNED ? transpose(a, (0, 2, 1)) : a;
      auto right = B_TURNED ? transpose(b, (0, 2, 1)) : b;
      i64 a_lines = A_TURNED ? k : m, a_length = A_TURNED ? m : k;
      i64 b_lines = B_TURNED ? n : k, b_length = B_TURNED ? k : n;
      i64 b_grain = m >= MATMUL_WORTH_ALIGNING && sizeof(T) <= 2 ? line : grain;
      bool copies_a = must_copy_a || (pays && a_length % grain != 0);
      bool copies_b = must_copy_b || (pays && b_length % b_grain != 0);
      auto a_room = empty(T, copies_a ? batch : 0, a_lines, ceil_div(a_length, line) * line);
      auto b_room = empty(T, copies_b ? batch : 0, b_lines, ceil_div(b_length, line) * line);
      if (copies_a) a_room[:, :, :a_length] = left;
      if (copies_b) b_room[:, :, :b_length] = right;
      auto a_used = copies_a ? a_room[:, :, :a_length] : left;
      auto b_used = copies_b ? b_room[:, :, :b_length] : right;
      i32 straddles = !copies_a && a_length % line != 0 ? 1 : 0;
      if (!copies_b && b_length % line != 0) straddles += 2;
      multiply_as_they_lie(a_used, b_used, k, A_TURNED, B_TURNED, straddles, c);

  multiply_as_they_lie:
    types: [T, R]
    params:
      <<: *sides
      straddles: i32
      c: out R[batch, m, n]
    body: |
      i64 steps = ceil_div(k, (i64)(128 / sizeof(T)));
      i64 parts = min(MATMUL_PROCESSORS / (batch * ceil_div(m, 64) * ceil_div(n, 64)), steps / 4);
      if (parts > 1 && steps - steps / parts > 20) {
        i64 blocks = ceil_div(k, 128 * parts);
        auto partial = empty(R, batch, ceil_div(k, 128 * blocks), m, n);
        multiply_parts(a, b, k, A_TURNED, B_TURNED, blocks, partial);
        add_parts(partial, c);
        return;
      }
      // Only the tensor cores gain by the two widest, and with 16 bits only where they save time.
      const bool has_wide = sizeof(T) <= 2;
      f64 by_64 = time_in_tiles(batch, m, n, steps, straddles, 64, 128);
      f64 by_128 = time_in_tiles(batch, m, n, steps, straddles, 128, 128);
      by_128 *= sizeof(T) == 1 ? 1.05 : 0.98;
      f64 by_192 = has_wide ? time_in_tiles(batch, m, n, steps, straddles, 128, 192) : INFINITY;
      f64 by_256 = has_wide ? time_in_tiles(batch, m, n, steps, straddles, 128, 256) : INFINITY;
      f64 least = min(min(by_64, by_128), min(by_192, by_256));
      if (time_in_tiles(batch, m, n, steps, straddles, 64, 64) < least)
        multiply_in_tiles(a, b, k, A_TURNED, B_TURNED, 64, 64, c);
      else if (has_wide && least == by_256)
        multiply_in_tiles(a, b, k, A_TURNED, B_TURNED, 128, has_wide ? 256 : 128, c);
      else if (has_wide && least == by_192)
        multiply_in_tiles(a, b, k, A_TURNED, B_TURNED, 128, has_wide ? 192 : 128, c);
      else if (least == by_128)
        multiply_in_tiles(a, b, k, A_TURNED, B_TURNED, 128, 128, c);
      else
        multiply_in_tiles(a, b, k, A_TURNED, B_TURNED, 64, 128, c);

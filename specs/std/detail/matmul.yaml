# The operator `@` of pipelines. T is the type of the two sides, and R that of the sums.
#
# What is stored in `c` goes through the formula of the statement that the product stands in. So
# each way here stores every element of `c` once, in one kernel, and never reads it.
constants:
  MATMUL_FEW: 4 # with up to so many rows or columns, reading the other side is all of the work
  MATMUL_BLOCKS: 128 # with fewer, much of a large GPU would idle
  MATMUL_STRIP_THREADS: 512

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

  multiply_parts:
    doc: Each part is the product over `depth` steps of the inner axis.
    types: [T, R]
    params:
      a: in T[batch, m, k]
      b: in T[batch, k, n]
      depth: i64
      partial: out R[batch, parts, m, n]
    requires: [k > 0, depth > 0, depth <= k]
    over: {item: batch, part: parts, i: m, j: n}
    body: |
      // Only where every part makes the same passes does a block stage what its indices share.
      R total = 0;
      for (i64 step = 0; step < depth; step++) {
        i64 at = min(part * depth + step, k - 1);
        bool is_there = part * depth + step < k;
        R of_a = (R)a[item, i, at], of_b = (R)b[item, at, j];
        total += (is_there ? of_a : 0) * (is_there ? of_b : 0);
      }
      partial[item, part, i, j] = total;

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
    doc: On the GPU, for two matrices in memory.
    types: [T, R]
    params:
      a: in T[batch, m, k]
      b: in T[batch, k, n]
      a_turned: bool
      b_turned: bool
      c: out R[batch, m, n]
    body: |
      i64 tiles = batch * ceil_div(m, 64) * ceil_div(n, 64);
      if (k < 512 || tiles > MATMUL_BLOCKS / 2) {
        multiply_elements(a, b, c);
      } else {
        i64 depth = 64 * ceil_div(k, 64 * min(2 * MATMUL_BLOCKS / tiles, k / 256));
        auto partial = empty(R, batch, ceil_div(k, depth), m, n);
        multiply_parts(a, b, depth, partial);
        add_parts(partial, c);
      }

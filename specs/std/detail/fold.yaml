# Combines the n values of each line of an array [outer, n, inner]. A fold is three functions:
# `lift` makes a state from a value and its index, `merge` joins two states, and `finish` makes
# the result from a state and n. Long lines are cut into parts, which a second launch merges. The
# order of the merges depends only on the shape and the device, so every run gives the same bits.
# Unless the fold is `ordered`, `merge` must commute.
import: [logarithms.yaml]

constants:
  FOLD_BLOCK: 256
  FOLD_BLOCKS: 8192 # fill any GPU several times over
  FOLD_COLUMN_BLOCKS: 2048 # fewer, as each leaves many partial results
  FOLD_ROUNDS: 8 # the fewest batches of loads that are worth a part of their own
  FOLD_LOADS: 4 # of up to 16 bytes, that a thread has in flight along a row
  FOLD_DEPTH: 8 # elements that a thread has in flight down a column
  FOLD_STRIP: 32 # states that a CPU thread keeps side by side along a row
  FOLD_WIDE_STRIP: 256 # columns that a core takes at once
  FOLD_SERIAL_SPAN: 8192 # short enough that a float sum stays accurate
  FOLD_SERIAL_TASKS: 256

functions:
  as_it_is:
    types: [A]
    params: {state: A, unused: i64}
    returns: A
    body: return state;

  converted:
    types: [T, A]
    params: {value: T, unused: i64}
    returns: A
    body: |
      if (is_same(T, A)) return value;
      else return (A)value;

  merge_lanes:
    doc: Gives lane 0 the merge of all lanes in order. Neighbouring lanes are `apart` threads apart.
    types: [A]
    params: {merge: "fn(A, A) -> A", state: A, lane: i32, lanes: i32, apart: i32}
    returns: A
    body: |
      shared A given[FOLD_BLOCK];
      i32 t = get_local_id(0);
      for (i32 reach = 1; reach < lanes; reach *= 2) {
        i32 place = lane & (2 * reach - 1);
        if (place == reach) given[t] = state;
        barrier();
        if (place == 0) state = merge(state, given[(t + reach * apart) & (FOLD_BLOCK - 1)]);
      }
      return state;

  load_width:
    doc: The neighbours that a thread takes at once along a row.
    params: {size: i32}
    returns: i32
    body: return clamp(16 / size, 1, 8);

  column_lane_bits:
    doc: How many threads share a column, as a power of two. They leave room for 64 columns.
    params: {n: i64, inner: i64, each: i64}
    returns: i32
    body: return min(floor_log2(n / each), max(2, floor_log2(FOLD_BLOCK / max(inner, 1))));

  serial_column_span:
    params: {outer: i64, n: i64, inner: i64}
    returns: i64
    body: |
      i64 parts = max(1, FOLD_SERIAL_TASKS / max(1, outer * ceil_div(inner, FOLD_WIDE_STRIP)));
      return max(ceil_div(n, parts), FOLD_SERIAL_SPAN / clamp(inner, 1, 64));

kernels:
  fold_rows:
    types: [T, A, R]
    params:
      <<: &fold
        lift: fn(T, i64) -> A
        merge: fn(A, A) -> A
        finish: fn(A, i64) -> R
        identity: A
        ordered: bool
      lane_bits: i32
      steps: i64 # loads for each thread
      parts: i64
      count: i64 # what `finish` is told
      x: in T[rows, n]
      partial: out A[rows, kept, 1]
      result: out R[rows, 1]
    requires: [lane_bits >= 0, lane_bits <= 8, steps >= 0, steps <= 1 << 36]
    grid: ["ceil_div(rows, FOLD_BLOCK >> lane_bits)", parts]
    block: [FOLD_BLOCK]
    body: |
      const i32 WIDTH = load_width(sizeof(T));
      i32 lanes = 1 << lane_bits, lane = get_local_id(0) & (lanes - 1), part = get_group_id(1);
      i64 row = get_global_id(0) >> lane_bits;
      if (row >= rows) return;

      // Lanes take turns, so that a warp reads neighbours; or, to keep the order, a range each.
      i64 first = (i64)part * lanes * steps + (ordered ? lane * steps : lane);
      i64 end = min(n, WIDTH * (ordered ? first + steps : ((i64)part + 1) * lanes * steps));
      i64 step = ordered ? 1 : lanes, at = first;
      A state = identity;
      #pragma unroll 1
      for (; at < end / WIDTH - (FOLD_LOADS - 1) * step; at += FOLD_LOADS * step) {
        // Loads merge only if little lies between them.
        T loaded[FOLD_LOADS * WIDTH];
        #pragma unroll
        for (i32 i = 0; i < FOLD_LOADS * WIDTH; i++)
          loaded[i] = x[row, (at + i / WIDTH * step) * WIDTH + i % WIDTH];
        A batch = identity;
        #pragma unroll
        for (i32 i = 0; i < FOLD_LOADS * WIDTH; i++) {
          A one = lift(loaded[i], (at + i / WIDTH * step) * WIDTH + i % WIDTH);
          batch = i == 0 ? one : merge(batch, one);
        }
        state = merge(state, batch);
      }
      #pragma unroll 1
      for (; at < end / WIDTH; at += step) {
        #pragma unroll
        for (i32 i = 0; i < WIDTH; i++)
          state = merge(state, lift(x[row, at * WIDTH + i], at * WIDTH + i));
      }
      if (at == end / WIDTH) {
        #pragma unroll 1
        for (i64 j = at * WIDTH; j < end; j++) state = merge(state, lift(x[row, j], j));
      }

      state = merge_lanes(merge, state, lane, lanes, 1);
      if (lane != 0) return;
      if (parts == 1) result[row, 0] = finish(state, count);
      else partial[row, part, 0] = state;

  fold_columns:
    doc: A block's threads are rows, of lanes, of `width` columns. `count` is what `finish` is told.
    types: [T, A, R]
    params:
      <<: *fold
      lane_bits: i32
      width: i32
      span: i64
      parts: i64
      count: i64
      x: in T[outer, n, inner]
      partial: out A[outer, kept, inner]
      result: out R[outer, inner]
    requires:
      [lane_bits >= 0, lane_bits <= 8, width >= 1, width <= FOLD_BLOCK, span >= 0, span <= 1 << 44]
    grid: ["ceil_div(outer, FOLD_BLOCK / width >> lane_bits) * ceil_div(inner, width)", parts]
    block: [FOLD_BLOCK]
    body: |
      i32 t = get_local_id(0), part = get_group_id(1), lanes = 1 << lane_bits;
      i32 lane = t / width & (lanes - 1), team = t / width >> lane_bits;
      i32 teams = FOLD_BLOCK / width >> lane_bits;
      i64 across = ceil_div(inner, width);
      i64 o = get_group_id(0) / across * teams + team;
      i64 k = get_group_id(0) % across * width + t % width;
      if (team >= teams || o >= outer || k >= inner) return;

      i64 share = (span + lanes - 1) >> lane_bits, step = ordered ? 1 : lanes;
      i64 j = part * span + (ordered ? lane * share : lane);
      i64 end = min(n, (part + 1) * span);
      if (ordered) end = min(end, j + share);
      A state = identity;
      #pragma unroll 1
      for (; j < end - (FOLD_DEPTH - 1) * step; j += FOLD_DEPTH * step) {
        A batch = lift(x[o, j, k], j);
        #pragma unroll
        for (i32 i = 1; i < FOLD_DEPTH; i++)
          batch = merge(batch, lift(x[o, j + i * step, k], j + i * step));
        state = merge(state, batch);
      }
      #pragma unroll 1
      for (; j < end; j += step) state = merge(state, lift(x[o, j, k], j));

      state = merge_lanes(merge, state, lane, lanes, width);
      if (lane != 0) return;
      if (parts == 1) result[o, k] = finish(state, count);
      else partial[o, part, k] = state;

  fold_rows_serially:
    types: [T, A, R]
    params:
      <<: *fold
      parts: i64
      x: in T[rows, n]
      partial: out A[rows, kept, 1]
      result: out R[rows, 1]
    over: {row: rows, part: parts}
    body: |
      i64 j = part * FOLD_SERIAL_SPAN, end = min(n, j + FOLD_SERIAL_SPAN);
      A state = identity;
      if (!ordered && j + 2 * FOLD_STRIP <= end) {
        A strip[FOLD_STRIP];
        #pragma unroll 1
        for (i32 c = 0; c < FOLD_STRIP; c++) strip[c] = identity;
        for (; j <= end - FOLD_STRIP; j += FOLD_STRIP)
          for (i32 c = 0; c < FOLD_STRIP; c++)
            strip[c] = merge(strip[c], lift(x[row, j + c], j + c));
        #pragma unroll 1
        for (i32 c = 0; c < FOLD_STRIP; c++) state = merge(state, strip[c]);
      }
      #pragma unroll 1
      for (; j < end; j++) state = merge(state, lift(x[row, j], j));
      if (parts == 1) result[row, 0] = finish(state, n);
      else partial[row, part, 0] = state;

  fold_columns_serially:
    types: [T, A, R]
    params:
      <<: *fold
      span: i64
      parts: i64
      x: in T[outer, n, inner]
      partial: out A[outer, kept, inner]
      result: out R[outer, inner]
    requires: [span >= 0, span <= 1 << 44, parts <= FOLD_SERIAL_TASKS]
    over: {o: outer, part: parts, k: inner}
    body: |
      A state = identity;
      for (i64 j = part * span; j < min(n, (part + 1) * span); j++)
        state = merge(state, lift(x[o, j, k], j));
      if (parts == 1) result[o, k] = finish(state, n);
      else partial[o, part, k] = state;

  merge_parts_serially:
    doc: Merges as a balanced tree. The stack holds a subtree for each set bit of the count so far.
    types: [A, R]
    params:
      merge: fn(A, A) -> A
      finish: fn(A, i64) -> R
      count: i64
      partial: in A[outer, parts, inner]
      result: out R[outer, inner]
    over: {o: outer, k: inner}
    body: |
      A stack[64];
      i32 height = 0;
      for (i64 done = 1; done <= parts; done++) {
        A state = partial[o, done - 1, k];
        for (i32 joins = done == parts ? height : ctz(done); joins > 0; joins--)
          state = merge(stack[--height & 63], state);
        stack[height++ & 63] = state;
      }
      result[o, k] = finish(stack[0], count);

pipelines:
  fold:
    types: [T, A, R]
    params: &whole
      <<: *fold
      x: in T[outer, n, inner]
      result: out R[outer, inner]
    body: |
      if (outer == 0 || inner == 0) return;
      if (on_cpu()) fold_serially(lift, merge, finish, identity, ordered, x, result);
      else fold_in_parallel(lift, merge, finish, identity, ordered, x, result);

  fold_in_parallel:
    types: [T, A, R]
    params: *whole
    body: |
      const i32 BATCH = FOLD_LOADS * load_width(sizeof(T));
      // A warp to a row, unless that would leave each thread less than one batch or more than four.
      i32 row_bits = clamp(5, floor_log2(n / (4 * BATCH)), floor_log2(n / BATCH));
      i32 lane_bits = inner == 1 ? min(row_bits, 8) : column_lane_bits(n, inner, FOLD_DEPTH);
      i32 width = (i32)min(inner, FOLD_BLOCK >> lane_bits);
      i64 blocks = ceil_div(outer, FOLD_BLOCK / width >> lane_bits) * ceil_div(inner, width);
      i64 round = (inner == 1 ? BATCH : FOLD_DEPTH) << lane_bits;
      i64 wanted = max(1, (inner == 1 ? FOLD_BLOCKS : FOLD_COLUMN_BLOCKS) / blocks);
      i64 span = max(FOLD_ROUNDS, ceil_div(n, wanted * round)) * round;
      i64 parts = max(1, ceil_div(n, span));
      if (parts == 1) span = ceil_div(n, round) * round;
      auto partial = empty(A, outer, parts > 1 ? parts : 0, inner);
      if (inner == 1)
        fold_rows(lift, merge, finish, identity, ordered, lane_bits, span / round * FOLD_LOADS,
                  parts, n, x[:, :, 0], partial, result);
      else
        fold_columns(lift, merge, finish, identity, ordered, lane_bits, width, span, parts, n, x,
                     partial, result);
      if (parts == 1) return;

      // Where the first launch only converted too, and to the same type, this is the same kernel.
      lane_bits = min(floor_log2(parts), max(5, floor_log2(FOLD_BLOCK / inner)));
      auto unused = empty(A, outer, 0, inner);
      i64 steps = ceil_div(parts, load_width(sizeof(A)) << lane_bits);
      width = (i32)min(inner, FOLD_BLOCK >> lane_bits);
      if (inner == 1)
        fold_rows(converted, merge, finish, identity, ordered, lane_bits, steps, 1, n,
                  partial[:, :, 0], unused, result);
      else
        fold_columns(converted, merge, finish, identity, ordered, lane_bits, width, parts, 1, n,
                     partial, unused, result);

  fold_serially:
    types: [T, A, R]
    params: *whole
    body: |
      i64 span = inner == 1 ? FOLD_SERIAL_SPAN : serial_column_span(outer, n, inner);
      i64 parts = max(1, ceil_div(n, span));
      auto partial = empty(A, outer, parts > 1 ? parts : 0, inner);
      if (inner == 1)
        fold_rows_serially(lift, merge, finish, identity, ordered, parts, x[:, :, 0], partial,
                           result);
      else
        fold_columns_serially(lift, merge, finish, identity, ordered, span, parts, x, partial,
                              result);
      if (parts > 1) merge_parts_serially(merge, finish, n, partial, result);

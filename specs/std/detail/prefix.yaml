# Running results along the middle axis of [outer, n, inner], with `lift`, `merge` and `finish` as
# in a fold. `merge` need not commute. `finish` gives the type of the values, and only those pass
# through shared memory, so a large state costs only registers. How the values are grouped never
# depends on timing, so every run gives the same bits.
import: [logarithms.yaml, fold.yaml, operations.yaml, posting.yaml]

constants:
  SCAN_BLOCK: 256 # at least a warp for each level of the tree of tiles
  SCAN_BYTES: 176 # of values, for each thread of a long row
  SCAN_REGISTERS: 64 # enough to have all of those in flight
  SCAN_SHORT_BYTES: 64 # and for each thread otherwise
  SCAN_BLOCKS: 1024 # columns are cut into parts until there are this many blocks
  SCAN_COLUMNS: 1 << 16 # from this many on, each gets one thread
  SCAN_GROUP: 32 # tiles or parts that are merged among themselves first, lest a float sum drift

functions:
  run_length:
    doc: The values that a thread scans. An odd count keeps threads off each other's memory banks.
    params: {bytes: i32, size: i32}
    returns: i32
    body: return (max(bytes / max(size, 4), 1) - 1) | 1;

  scan_warp:
    types: [A]
    params: {merge: "fn(A, A) -> A", state: A}
    returns: A
    body: |
      #pragma unroll
      for (i32 reach = 1; reach < 32; reach *= 2) {
        A earlier = warp_shuffle_up(state, reach);
        if ((get_local_id(0) & 31) >= reach) state = merge(earlier, state);
      }
      return state;

kernels:
  scan_long_rows:
    doc: |
      Reads and writes each element once. A row's tiles are the leaves of a tree with 32 children to
      a node, and the last tile under a node posts its total. What comes before a tile is then its
      elder siblings and those of its ancestors: one warp looks back along each level.
    types: [T, A, R]
    params:
      <<: &scan
        lift: fn(T, i64) -> A
        merge: fn(A, A) -> A
        finish: fn(A, i64) -> T
        identity: A
      tiles: i32
      x: in T[rows, n]
      tickets: inout u64[1]
      flags: inout u64[rows, nodes, words]
      totals: inout A[rows, nodes]
      result: out R[rows, n]
    requires: [tiles > 0]
    grid: [rows * tiles]
    block: [SCAN_BLOCK]
    registers: SCAN_REGISTERS
    body: |
      const i32 RUN = run_length(SCAN_BYTES, sizeof(T)), WARPS = SCAN_BLOCK / 32;
      shared T staged[WARPS][32 * RUN];
      shared A of_warp[WARPS], before_warp[WARPS], before_node[8];
      shared i32 ticket[1];
      i32 t = get_local_id(0), lane = t & 31, warp = t >> 5;

      // Tiles go out in the order that blocks start, so a block waits only for running ones.
      if (t == 0) ticket[0] = (i32)atomic_add(tickets[0], 1);
      barrier();
      i32 row = ticket[0] / tiles, tile = ticket[0] % tiles;
      assert(row >= 0 && row < rows && tile >= 0);
      i64 first = ((i64)tile * WARPS + warp) * (32 * RUN) + lane;
      bool is_full = first + 32 * (RUN - 1) < n;
      auto own = staged[warp];
      if (is_full) {
        #pragma unroll
        for (i32 i = 0; i < 32 * RUN; i += 32) own[lane + i] = x[row, first + i];
      } else {
        #pragma unroll 1
        for (i32 i = 0; i < 32 * RUN; i += 32)
          own[lane + i] = first + i < n ? x[row, first + i] : finish(identity, 0);
      }
      sub_group_barrier();

      A total = lift(own[lane * RUN], 0);
      for (i32 i = 1; i < RUN; i++) total = merge(total, lift(own[lane * RUN + i], 0));
      total = scan_warp(merge, total);
      A before_lane = warp_shuffle_up(total, 1);
      if (lane == 31) of_warp[warp] = total;
      barrier();

      if (t == SCAN_BLOCK - 1) {
        total = of_warp[0];
        for (i32 w = 1; w < WARPS; w++) {
          before_warp[w] = total;
          total = merge(total, of_warp[w]);
        }
        post_total(total, flags[row, tile], totals[row, tile:tile + 1]);
      }
      i32 levels = floor_log2(tile) / 5 + 1;
      if (warp < levels) {
        i64 start = 0;
        for (i32 level = 0; level < warp; level++) start += tiles >> 5 * level;
        i32 node = tile >> 5 * warp, elders = node & 31;
        bool is_last = ctz(tile + 1) >= 5 * (warp + 1);
        i64 sibling = start + node - elders + lane;
        total = identity;
        if (lane < elders || is_last)
          await_total(total, flags[row, sibling], totals[row, sibling:sibling + 1]);
        total = scan_warp(merge, total);
        i64 parent = start + (tiles >> 5 * warp) + (node >> 5);
        if (is_last && lane == 31)
          post_total(total, flags[row, parent], totals[row, parent:parent + 1]);
        if (lane == max(elders - 1, 0)) before_node[warp & 7] = total;
      }
      barrier();

      total = identity;
      #pragma unroll 1
      for (i32 level = levels - 1; level >= 0; level--)
        total = merge(total, before_node[level & 7]);
      if (warp > 0) total = merge(total, before_warp[warp]);
      if (lane > 0) total = merge(total, before_lane);
      for (i32 i = 0; i < RUN; i++) {
        total = merge(total, lift(own[lane * RUN + i], 0));
        own[lane * RUN + i] = finish(total, 0);
      }
      sub_group_barrier();
      if (is_full) {
        #pragma unroll
        for (i32 i = 0; i < 32 * RUN; i += 32) assign(result[row, first + i], own[lane + i]);
      } else {
        #pragma unroll 1
        for (i32 i = 0; first + i < n && i < 32 * RUN; i += 32)
          assign(result[row, first + i], own[lane + i]);
      }

  scan_tiles:
    doc: |
      A block's threads are teams, of lanes, of `width` columns, and a team walks down one part of
      one slab. Tiles pass through shared memory in the order that they have in x.
    types: [T, A, R]
    params:
      <<: *scan
      lanes: i32
      width: i32
      run: i32
      span: i64
      x: in T[outer, n, inner]
      carried: in A[outer, earlier, inner] # the result at the end of each part but the last
      result: out R[outer, n, inner]
    requires:
      - lanes >= 1 && lanes <= SCAN_BLOCK && width >= 1 && width <= SCAN_BLOCK
      - run >= 1 && run <= run_length(SCAN_SHORT_BYTES, sizeof(T)) && span >= 1 && span <= 1 << 44
    grid: ["ceil_div(outer, SCAN_BLOCK / width / lanes) * ceil_div(inner, width)", earlier + 1]
    block: [SCAN_BLOCK]
    body: |
      const i32 RUN = run_length(SCAN_SHORT_BYTES, sizeof(T)), LOADS = (RUN + 1) / 2;
      shared T staged[SCAN_BLOCK * RUN];
      shared A totals[2][SCAN_BLOCK];
      i32 t = get_local_id(0), part = get_group_id(1), teams = SCAN_BLOCK / width / lanes;
      i32 slot = t / width, lane = slot % lanes, slots = teams * lanes, depth = lanes * run;
      i64 across = ceil_div(inner, width), first = get_group_id(0) / across * teams;
      i64 k = get_group_id(0) % across * width + t % width;
      if (slot >= slots || k >= inner) return;

      i64 end = min(n, (part + 1) * span), slab = first + slot / lanes;
      A before_group = part > 0 && slab < outer ? carried[slab, part - 1, k] : identity;
      A carry = identity;
      i32 own = slot * run * width + t % width, grouped = 0;
      for (i64 top = part * span; top < end; top += depth) {
        #pragma unroll 1
        for (i32 done = 0; done < run; done += LOADS) {
          T loaded[LOADS];
          #pragma unroll
          for (i32 i = 0; i < LOADS; i++) {
            i32 place = slot + (done + i) * slots;
            i64 o = first + place / depth, j = top + place % depth;
            loaded[i] = done + i < run && o < outer && j < end ? x[o, j, k] : finish(identity, 0);
          }
          #pragma unroll
          for (i32 i = 0; i < LOADS; i++)
            if (done + i < run) staged[t + (done + i) * slots * width] = loaded[i];
        }
        barrier();

        A total = lift(staged[own], 0);
        for (i32 i = 1; i < run; i++) total = merge(total, lift(staged[own + i * width], 0));
        i32 side = 0;
        totals[side][t] = total;
        barrier();
        for (i32 reach = 1; reach < lanes; reach *= 2) {
          if (lane >= reach) total = merge(totals[side & 1][t - reach * width], total);
          totals[++side & 1][t] = total;
          barrier();
        }
        total = lane > 0 ? merge(carry, totals[side & 1][t - width]) : carry;
        total = merge(before_group, total);
        carry = merge(carry, totals[side & 1][t + (lanes - 1 - lane) * width]);
        if (++grouped == SCAN_GROUP) {
          before_group = merge(before_group, carry);
          carry = identity;
          grouped = 0;
        }
        for (i32 i = 0; i < run; i++) {
          total = merge(total, lift(staged[own + i * width], 0));
          staged[own + i * width] = finish(total, 0);
        }
        barrier();

        for (i32 i = 0; i < run; i++) {
          i64 o = first + (slot + i * slots) / depth, j = top + (slot + i * slots) % depth;
          if (o < outer && j < end) assign(result[o, j, k], staged[t + i * slots * width]);
        }
      }

  scan_columns:
    doc: A thread for each column, where they are enough to fill the GPU.
    types: [T, A, R]
    params:
      <<: *scan
      x: in T[outer, n, inner]
      result: out R[outer, n, inner]
    threads: [outer * inner]
    block: [SCAN_BLOCK]
    body: |
      i64 o = get_global_id(0) / inner, k = get_global_id(0) % inner, j = 0;
      A total = identity;
      #pragma unroll 1
      for (; j <= n - FOLD_DEPTH; j += FOLD_DEPTH) {
        T loaded[FOLD_DEPTH];
        #pragma unroll
        for (i32 i = 0; i < FOLD_DEPTH; i++) loaded[i] = x[o, j + i, k];
        #pragma unroll
        for (i32 i = 0; i < FOLD_DEPTH; i++) {
          total = merge(total, lift(loaded[i], 0));
          assign(result[o, j + i, k], finish(total, 0));
        }
      }
      #pragma unroll 1
      for (; j < n; j++) {
        total = merge(total, lift(x[o, j, k], j));
        assign(result[o, j, k], finish(total, 0));
      }

  scan_rows_serially:
    types: [T, A, R]
    params:
      <<: *scan
      x: in T[rows, n]
      carried: in A[rows, earlier, 1]
      result: out R[rows, n]
    over: {row: rows, part: earlier + 1}
    body: |
      A total = part > 0 ? carried[row, part - 1, 0] : identity;
      i64 end = part == earlier ? n : min(n, (part + 1) * FOLD_SERIAL_SPAN);
      for (i64 j = part * FOLD_SERIAL_SPAN; j < end; j++) {
        total = merge(total, lift(x[row, j], j));
        assign(result[row, j], finish(total, 0));
      }

  scan_columns_serially:
    types: [T, A, R]
    params:
      <<: *scan
      span: i64
      x: in T[outer, n, inner]
      carried: in A[outer, earlier, inner]
      result: out R[outer, n, inner]
    requires: [span >= 0, span <= 1 << 44]
    grid: ["min(outer, 1 << 16) * ceil_div(inner, FOLD_WIDE_STRIP)", earlier + 1]
    block: [1]
    body: |
      shared A strip[FOLD_WIDE_STRIP];
      i64 across = ceil_div(inner, FOLD_WIDE_STRIP), part = get_group_id(1);
      i64 first = get_group_id(0) % across * FOLD_WIDE_STRIP;
      i64 width = min(inner - first, FOLD_WIDE_STRIP);
      i64 each = ceil_div(outer, 1 << 16), start = get_group_id(0) / across * each;
      for (i64 o = start; o < min(outer, start + each); o++) {
        #pragma unroll 1
        for (i64 c = 0; c < width; c++)
          strip[c] = part > 0 ? carried[o, part - 1, first + c] : identity;
        for (i64 j = part * span; j < min(n, (part + 1) * span); j++)
          for (i64 c = 0; c < width; c++) {
            strip[c] = merge(strip[c], lift(x[o, j, first + c], j));
            assign(result[o, j, first + c], finish(strip[c], 0));
          }
      }

  carry_parts:
    types: [A]
    params:
      merge: fn(A, A) -> A
      identity: A
      partial: in A[outer, parts, inner]
      carried: out A[outer, earlier, inner]
    requires: [earlier > 0, earlier < parts]
    over: {o: outer, k: inner}
    body: |
      A before_group = identity;
      #pragma unroll 1
      for (i64 first = 0; first < earlier; first += SCAN_GROUP) {
        A total = identity;
        #pragma unroll 8
        for (i64 part = first; part < min(first + SCAN_GROUP, earlier); part++) {
          total = merge(total, partial[o, part, k]);
          carried[o, part, k] = merge(before_group, total);
        }
        before_group = merge(before_group, total);
      }

pipelines:
  prefix:
    types: [T, A, R]
    params: &whole
      <<: *scan
      ordered: bool
      x: in T[outer, n, inner]
      result: out R[outer, n, inner]
    body: |
      if (outer == 0 || n == 0 || inner == 0) return;
      const i32 TILE = SCAN_BLOCK * run_length(SCAN_BYTES, sizeof(T));
      bool has_many_columns = inner >= 16 && outer * inner >= SCAN_COLUMNS;
      if (on_cpu()) prefix_serially(lift, merge, finish, identity, ordered, x, result);
      else if (has_many_columns) scan_columns(lift, merge, finish, identity, x, result);
      else if (inner != 1) prefix_in_parts(lift, merge, finish, identity, ordered, x, result);
      else if (outer == 1 || n >= TILE / 3)
        prefix_of_rows(lift, merge, finish, identity, x, result);
      else prefix_of_whole_lines(lift, merge, finish, identity, x, result);

  prefix_of_rows:
    types: [T, A, R]
    params: &unsplit
      <<: *scan
      x: in T[outer, n, inner]
      result: out R[outer, n, inner]
    body: |
      i64 tiles = ceil_div(n, SCAN_BLOCK * run_length(SCAN_BYTES, sizeof(T)));
      i64 nodes = tiles + tiles / 31, words = flag_count(identity);
      // One allocation takes one launch to clear. The counter comes last.
      i64 count = outer * nodes * words;
      u64 cleared[count + 1];
      auto flags = reshape(cleared[0:count], outer, nodes, words);
      auto totals = empty(A, outer, nodes);
      scan_long_rows(lift, merge, finish, identity, (i32)tiles, x[:, :, 0],
                     cleared[count:count + 1], flags, totals, result[:, :, 0]);

  prefix_of_whole_lines:
    doc: One launch, for lines that are many or short.
    types: [T, A, R]
    params: *unsplit
    body: |
      auto carried = empty(A, outer, 0, inner);
      if (on_cpu()) scan_columns_serially(lift, merge, finish, identity, n, x, carried, result);
      else scan_parts(lift, merge, finish, identity, n, x, carried, result);

  scan_parts:
    types: [T, A, R]
    params:
      <<: *scan
      span: i64
      x: in T[outer, n, inner]
      carried: in A[outer, earlier, inner]
      result: out R[outer, n, inner]
    body: |
      const i32 RUN = run_length(SCAN_SHORT_BYTES, sizeof(T));
      // Narrower tiles make more blocks, where there would be few.
      i64 widest = outer * (earlier + 1) * inner < 8192 ? 8 : 64;
      i32 lanes = (i32)min(ceil_div(span, RUN), SCAN_BLOCK / min(inner, widest));
      i32 run = (i32)min(ceil_div(span, lanes) | 1, RUN);
      scan_tiles(lift, merge, finish, identity, lanes, (i32)min(inner, SCAN_BLOCK / lanes), run,
                 span, x, carried, result);

  prefix_in_parts:
    doc: Where columns are too few to fill the GPU, first finds what each part of them starts from.
    types: [T, A, R]
    params: *whole
    body: |
      i32 lane_bits = column_lane_bits(n, inner, FOLD_DEPTH);
      i32 width = (i32)min(inner, FOLD_BLOCK >> lane_bits);
      i64 tile = SCAN_BLOCK / min(inner, 64) * run_length(SCAN_SHORT_BYTES, sizeof(T));
      i64 blocks = outer * ceil_div(inner, 64);
      i64 wanted = blocks * 4 > SCAN_BLOCKS ? 1 : SCAN_BLOCKS / blocks;
      i64 span = min(n, max(4, ceil_div(n, wanted * tile)) * tile), parts = ceil_div(n, span);
      auto carried = empty(A, outer, parts - 1, inner);
      if (parts > 1) {
        auto partial = empty(A, outer, parts, inner);
        auto unused = empty(A, outer, inner);
        fold_columns(lift, merge, as_it_is, identity, ordered, lane_bits, width, span, parts, n, x,
                     partial, unused);
        carry_parts(merge, identity, partial, carried);
      }
      scan_parts(lift, merge, finish, identity, span, x, carried, result);

  prefix_serially:
    types: [T, A, R]
    params: *whole
    body: |
      i64 row_span = outer >= FOLD_SERIAL_TASKS ? n : FOLD_SERIAL_SPAN;
      i64 span = inner == 1 ? row_span : serial_column_span(outer, n, inner);
      i64 parts = ceil_div(n, span);
      auto carried = empty(A, outer, parts - 1, inner);
      if (parts > 1) {
        auto partial = empty(A, outer, parts, inner);
        auto unused = empty(A, outer, inner);
        if (inner == 1)
          fold_rows_serially(lift, merge, as_it_is, identity, ordered, parts, x[:, :, 0], partial,
                             unused);
        else
          fold_columns_serially(lift, merge, as_it_is, identity, ordered, span, parts, x, partial,
                                unused);
        carry_parts(merge, identity, partial, carried);
      }
      if (inner == 1)
        scan_rows_serially(lift, merge, finish, identity, x[:, :, 0], carried, result[:, :, 0]);
      else
        scan_columns_serially(lift, merge, finish, identity, span, x, carried, result);

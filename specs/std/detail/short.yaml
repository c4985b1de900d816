# Sorts lines that fit in shared memory, as many to a block as there is room for. `pick` makes each
# result from the value that belongs there and the index that it came from.
import: [fold.yaml, logarithms.yaml, network.yaml, order.yaml]

constants:
  SHORT_BLOCK: 256
  RANK_LANES: 8 # elements that a CPU thread ranks side by side

functions:
  short_limit:
    doc: The longest line that counts as short.
    params: {size: i32}
    returns: i32
    body: 'return size <= 4 ? 4096 : 2048;'

  skewed:
    doc: Spreads places that are a power of two apart over the banks.
    params: {place: i32}
    returns: i32
    body: return place + (place >> 5);

  exchange:
    types: [T]
    params: {with_indices: bool, a: i32, b: i32, values: "inout T[8]", indices: "inout u16[8]"}
    body: |
      T first = values[a], second = values[b];
      u16 from_a = indices[a], from_b = indices[b];
      bool wins_tie = with_indices && from_b < from_a;
      bool swaps = wins_tie ? !precedes(first, second) : precedes(second, first);
      values[a] = swaps ? second : first;
      values[b] = swaps ? first : second;
      indices[a] = swaps ? from_b : from_a;
      indices[b] = swaps ? from_a : from_b;

kernels:
  sort_by_network:
    doc: |
      A bitonic network in which every exchange puts the lesser first, so that what pads a line to a
      power of two stays at its end. A thread takes eight elements through three levels at a time.
      It is stable only `with_indices`.
    types: [T, R]
    params:
      pick: fn(T, i64) -> R
      with_indices: bool
      bits: i32 # of a line's length, rounded up
      tile_bits: i32
      x: in T[outer, n, inner]
      result: out R[outer, n, inner]
    requires:
      - bits >= 0 && bits <= tile_bits && tile_bits >= 3
      - tile_bits <= floor_log2(short_limit(sizeof(T)))
      - n <= 1 << bits && inner > 0
    grid: ["ceil_div(outer * inner, 1 << (tile_bits - bits))"]
    block: [SHORT_BLOCK]
    body: |
      const i32 LAST = short_limit(sizeof(T)) - 1, ROOM = skewed(LAST) + 1;
      shared T values[ROOM];
      shared u16 indices[ROOM];
      i32 t = get_local_id(0), tile = 1 << tile_bits, line_bits = tile_bits - bits;
      i32 within = (1 << bits) - 1;
      i64 first = (i64)get_group_id(0) << line_bits;
      // Neighbouring threads take neighbours in x, which for columns are in different lines.
      i32 turn = inner == 1 ? 0 : min(line_bits, ceil_log2(inner));

      #pragma unroll 4
      for (i32 i = t; i < tile; i += SHORT_BLOCK) {
        i32 j = i >> turn & within, line = (i >> (turn + bits) << turn) + (i & ((1 << turn) - 1));
        i32 place = skewed(((line << bits) + j) & LAST);
        i64 o = (first + line) / inner, k = (first + line) % inner;
        values[place] = j < n && o < outer ? x[o, j, k] : last_value((T)0);
        if (with_indices) indices[place] = (u16)j;
      }
      i32 used = (i32)min(outer * inner - first, 1 << line_bits) << bits;
      for (i32 stage = 0; stage < bits; stage++)
        for (i32 top = stage; top >= 0; top -= 3) {
          barrier();
          // A stage's first level pairs each place with its mirror image.
          i32 low = max(top - 2, 0) & 15, below = (1 << low) - 1, mirror = top == stage ? below : 0;
          for (i32 i = t; 8 * i < used; i += SHORT_BLOCK) {
            T own[8];
            u16 from[8];
            i32 places[8];
            #pragma unroll
            for (i32 e = 0; e < 8; e++) {
              i32 start = 8 * (i & ~below) + ((e < 4 ? i : i ^ mirror) & below);
              places[e] = skewed((start + (e << low)) & LAST);
              own[e] = values[places[e]];
              if (with_indices) from[e] = indices[places[e]];
            }
            #pragma unroll
            for (i32 bit = 2; bit >= 0; bit--) {
              if (low + bit == stage) {
                i32 flip = (2 << bit) - 1;
                #pragma unroll
                for (i32 e = 0; e < 8; e++)
                  if ((e >> bit & 1) == 0) exchange(with_indices, e, e ^ flip, own, from);
              } else if (low + bit <= top) {
                #pragma unroll
                for (i32 e = 0; e < 8; e++)
                  if ((e >> bit & 1) == 0) exchange(with_indices, e, e + (1 << bit), own, from);
              }
            }
            #pragma unroll
            for (i32 e = 0; e < 8; e++) {
              values[places[e]] = own[e];
              if (with_indices) indices[places[e]] = from[e];
            }
          }
        }
      barrier();
      for (i32 i = t; i < tile; i += SHORT_BLOCK) {
        i32 j = i >> turn & within, line = (i >> (turn + bits) << turn) + (i & ((1 << turn) - 1));
        if (j >= n || first + line >= outer * inner) continue;
        i32 place = skewed((line << bits) + j);
        result[(first + line) / inner, j, (first + line) % inner] =
            pick(values[place], with_indices ? indices[place] : 0);
      }

  sort_lines_serially:
    doc: |
      Stable, with no branch that depends on the values. In the shortest lines, each element counts
      those that come before it; others are sorted by one byte of the key at a time.
    types: [T, R]
    params:
      pick: fn(T, i64) -> R
      with_indices: bool
      each: i64 # lines for a block
      x: in T[outer, n, inner]
      result: out R[outer, n, inner]
    requires: [each >= 1, each <= 4096, n <= short_limit(sizeof(T)), inner > 0]
    grid: ["ceil_div(outer * inner, each)"]
    block: [1]
    body: |
      const i32 LAST = short_limit(sizeof(T)) - 1, MOST_RANKED = is_complex(T) ? 32 : 64;
      shared T values[2][LAST + 1];
      shared u16 indices[2][LAST + 1];
      shared i32 places[DIGITS];
      i64 first = get_group_id(0) * each;
      for (i64 line = first; line < min(outer * inner, first + each); line++) {
        i64 o = line / inner, k = line % inner;
        for (i64 j = 0; j < n; j++) {
          values[0][j] = x[o, j, k];
          if (with_indices) indices[0][j] = (u16)j;
        }
        if (n <= MOST_RANKED) {
          for (i32 group = 0; group < n; group += RANK_LANES) {
            T own[RANK_LANES];
            i32 ranks[RANK_LANES];
            for (i32 i = 0; i < RANK_LANES; i++) own[i] = values[0][min(group + i, n - 1)];
            for (i32 j = 0; j < n; j++)
              for (i32 i = 0; i < RANK_LANES; i++)
                ranks[i] += precedes(values[0][j], own[i]) |
                            ((j < group + i) & !precedes(own[i], values[0][j]));
            for (i32 i = 0; i < RANK_LANES; i++)
              if (group + i < n) result[o, ranks[i], k] = pick(own[i], group + i);
          }
          continue;
        }
        i32 side = 0;
        #pragma unroll 1
        for (i32 shift = 0; shift < 8 * sizeof(T); shift += 8, side ^= 1) {
          for (i32 digit = 0; digit < DIGITS; digit++) places[digit] = 0;
          for (i32 j = 0; j < n; j++) places[digit_of(values[side & 1][j], shift)]++;
          for (i32 digit = 0, start = 0; digit < DIGITS; digit++) {
            start += places[digit];
            places[digit] = start - places[digit];
          }
          for (i32 j = 0; j < n; j++) {
            i32 to = places[digit_of(values[side & 1][j], shift)]++ & LAST;
            values[~side & 1][to] = values[side & 1][j];
            if (with_indices) indices[~side & 1][to] = indices[side & 1][j];
          }
        }
        for (i64 j = 0; j < n; j++)
          result[o, j, k] = pick(values[side & 1][j], with_indices ? indices[side & 1][j] : 0);
      }

pipelines:
  sort_short_lines:
    types: [T, R]
    params:
      pick: fn(T, i64) -> R
      with_indices: bool
      x: in T[outer, n, inner]
      result: out R[outer, n, inner]
    body: |
      i32 bits = ceil_log2(n);
      // Rows are read well a few at a time, but columns only many together.
      i32 tile_bits = inner == 1 ? max(bits, 11) : floor_log2(short_limit(sizeof(T)));
      if (on_cpu()) sort_lines_serially(pick, with_indices, max(1, 4096 / n), x, result);
      else sort_by_network(pick, with_indices, bits, tile_bits, x, result);

  sort_short_values:
    doc: Where the order of equal values does not matter.
    types: [T]
    params:
      x: in T[outer, n, inner]
      result: out T[outer, n, inner]
    body: |
      if (!is_complex(T)) {
        // One or two passes of a radix sort soon take less than the network.
        if (on_cpu() && (sizeof(T) >= 4 || n <= 256 * sizeof(T))) {
          sort_in_lanes(x, result);
          return;
        }
      }
      sort_short_lines(as_it_is, false, x, result);

# Quantiles of each line of [outer, n, inner]. A long line is not sorted: each pass counts one more
# byte of the keys that may still be the one sought, from the highest.
import: [../sort.yaml, interpolation.yaml, order.yaml, radix.yaml, short.yaml, transpose.yaml]

structs:
  Search:
    key: u64 # its bytes so far
    rank: i64 # among the elements that share them
    numbers: i64 # in the line

functions:
  tally_value:
    doc: Counts a value if it is still in the search, and gives how far beyond the search it is.
    types: [T, K]
    params: {value: T, key: K, shift: i32, seen: "inout u32[DIGITS + 1]"}
    returns: K
    body: |
      K offset = (K)real_key(value) - key, digit = offset >> (shift & (8 * sizeof(K) - 1));
      if (digit < DIGITS) atomic_add(seen[is_missing(value) ? DIGITS : digit], 1);
      // Lesser keys wrap round to beyond every greater one.
      return offset - DIGITS;

  read_quantile:
    types: [T, R]
    params:
      q: f64
      skips_nan: bool
      sorted: in T[outer, n, inner]
      o: i64
      k: i64
      result: out R
    body: |
      i64 numbers = n;
      if (n > 0 && is_missing(sorted[o, n - 1, k])) {
        numbers = 0;
        for (i64 end = skips_nan ? n - 1 : 0; numbers < end;) {
          i64 middle = (numbers + end) / 2;
          if (is_missing(sorted[o, middle, k])) end = middle;
          else numbers = middle + 1;
        }
      }
      i64 rank = lower_rank(q, numbers);
      if (numbers == 0) result = (R)NAN;
      else interpolate(q, numbers, sorted[o, rank, k], sorted[o, min(rank + 1, numbers - 1), k],
                       result);

kernels:
  tally_digits:
    doc: |
      Counts NaNs in a bin of their own. The last pass also finds the nearest key past its 256, and
      keeps the distance inverted, so that zeroed memory stands for none.
    types: [T, K]
    params:
      threads: i32
      shift: i32
      span: i64
      x: in T[rows, n]
      searches: in Search[rows]
      counts: inout i64[rows, DIGITS + 1]
      nearness: inout K[rows]
    requires: [threads >= 1, threads <= COUNT_BLOCK, span >= 0, span <= MOST_SPAN, span > 0]
    grid: [rows, "ceil_div(n, span)"]
    block: [threads]
    body: |
      shared u32 seen[DIGITS + 1];
      shared K nearest[1];
      i32 t = get_local_id(0), row = get_group_id(0), part = get_group_id(1);
      for (i32 digit = t; digit <= DIGITS; digit += threads) seen[digit] = 0;
      if (t == 0) nearest[0] = max_value(K);
      barrier();
      K key = (K)searches[row].key, beyond = max_value(K);
      i64 j = part * span + t, end = min(n, (part + 1) * span);
      for (; j < end - (COUNT_DEPTH - 1) * threads; j += COUNT_DEPTH * threads) {
        T values[COUNT_DEPTH];
        #pragma unroll
        for (i32 i = 0; i < COUNT_DEPTH; i++) values[i] = x[row, j + i * threads];
        #pragma unroll
        for (i32 i = 0; i < COUNT_DEPTH; i++)
          beyond = min(beyond, tally_value(values[i], key, shift, seen));
      }
      #pragma unroll 1
      for (; j < end; j += threads) beyond = min(beyond, tally_value(x[row, j], key, shift, seen));
      if (shift == 0) atomic_min(nearest[0], beyond);
      barrier();
      for (i32 digit = t; digit <= DIGITS; digit += threads)
        if (seen[digit] != 0) atomic_add(counts[row, digit], seen[digit]);
      if (shift == 0 && t == 0) atomic_max(nearness[row], ~nearest[0]);

  narrow_searches:
    doc: Settles one more byte of each key. After the last, it works out the results.
    types: [T, K, R]
    params:
      like: T
      q: f64
      skips_nan: bool
      shift: i32
      n: i64
      counts: in i64[outer * inner, DIGITS + 1]
      nearness: in K[outer * inner]
      searches: inout Search[outer * inner]
      result: out R[outer, inner]
    over: {o: outer, k: inner}
    body: |
      i64 row = o * inner + k;
      Search search = searches[row];
      if (shift == 8 * sizeof(T) - 8) {
        search.numbers = n - counts[row, DIGITS];
        search.rank = lower_rank(q, search.numbers);
      }
      // The digits of the number of that rank and of the next; DIGITS if that has none of them.
      i64 total = 0, below = 0;
      u32 digit = 0, next_digit = 0;
      #pragma unroll 16
      for (i32 bin = 0; bin < DIGITS; bin++) {
        total += counts[row, bin];
        below = total <= search.rank ? total : below;
        digit += total <= search.rank;
        next_digit += total <= search.rank + 1;
      }
      u64 next_key = search.key + next_digit + (next_digit == DIGITS ? ~nearness[row] : 0);
      search.key += (u64)digit << shift;
      search.rank -= below;
      searches[row] = search;
      if (shift > 0) return;

      T low = like, high = like;
      from_key(search.key, low);
      from_key(lower_rank(q, search.numbers) + 1 < search.numbers ? next_key : search.key, high);
      if (search.numbers == 0 || (search.numbers < n && !skips_nan)) result[o, k] = (R)NAN;
      else interpolate(q, search.numbers, low, high, result[o, k]);

  read_quantiles:
    types: [T, R]
    params:
      q: f64
      skips_nan: bool
      sorted: in T[outer, n, inner]
      result: out R[outer, inner]
    over: {o: outer, k: inner}
    body: |
      read_quantile(q, skips_nan, sorted, o, k, result[o, k]);

  read_many_quantiles:
    types: [T, R]
    params:
      q: in f64[m]
      skips_nan: bool
      sorted: in T[outer, n, inner]
      result: out R[m, outer, inner]
    over: {i: m, o: outer, k: inner}
    body: |
      bool q_is_in_range = q[i] >= 0 && q[i] <= 1;
      assert(q_is_in_range);
      read_quantile(q[i], skips_nan, sorted, o, k, result[i, o, k]);

pipelines:
  find_quantiles:
    types: [T, R]
    params:
      q: f64
      skips_nan: bool
      x: in T[outer, n, inner]
      result: out R[outer, inner]
    body: |
      if (outer == 0 || inner == 0) return;
      if (is_complex(T)) {
        find_by_sorting(q, skips_nan, x, result);
      } else if (n < 1024 || n * sizeof(T) < 4096) {
        // A search's counts would take longer to go through than the line, or much more room.
        auto sorted = empty(T, outer, n, inner);
        if (n > 0) sort_short_values(x, sorted);
        read_quantiles(q, skips_nan, sorted, result);
      } else if (inner == 1) {
        select_in_rows(q, skips_nan, x[:, :, 0], result);
      } else {
        auto lines = empty(T, outer, inner, n);
        transpose_slabs(x, lines);
        select_in_rows(q, skips_nan, reshape(lines, outer * inner, n), result);
      }

  find_by_sorting:
    types: [T, R]
    params:
      q: f64
      skips_nan: bool
      x: in T[outer, n, inner]
      result: out R[outer, inner]
    body: |
      auto sorted = empty(T, outer, n, inner);
      sort(x, sorted);
      read_quantiles(q, skips_nan, sorted, result);

  find_many_quantiles:
    types: [T, R]
    params:
      q: in f64[m]
      skips_nan: bool
      x: in T[outer, n, inner]
      result: out R[m, outer, inner]
    body: |
      auto sorted = empty(T, outer, n, inner);
      sort(x, sorted);
      read_many_quantiles(q, skips_nan, sorted, result);

  select_in_rows:
    types: [T, R]
    params: &rows
      q: f64
      skips_nan: bool
      x: in T[rows, n]
      result: out R[outer, inner]
    body: |
      if (sizeof(T) <= 4) select_by_keys(q, skips_nan, x, result, (u32)0);
      else select_by_keys(q, skips_nan, x, result, (u64)0);

  select_by_keys:
    types: [T, R, K]
    params: {<<: *rows, like_keys: K}
    body: |
      Search searches[rows];
      K nearness[rows];
      i64 blocks = on_cpu() ? SERIAL_PARTS : RADIX_BLOCKS;
      i64 span = part_span(blocks, rows, n, 4 * COUNT_BLOCK * COUNT_DEPTH);
      for (i32 shift = 8 * sizeof(T) - 8; shift >= 0; shift -= 8) {
        i64 counts[rows, DIGITS + 1];
        tally_digits(on_cpu() ? 1 : COUNT_BLOCK, shift, span, x, searches, counts, nearness);
        narrow_searches((T)0, q, skips_nan, shift, n, counts, nearness, searches, result);
      }

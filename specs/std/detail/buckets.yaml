# The CPU's sort of long rows of real numbers of 4 or 8 bytes. Their keys are dealt into ever
# smaller buckets by their leading bits, until the network can sort those side by side. Meanwhile
# the result holds the bits of keys.
import: [logarithms.yaml, network.yaml]

constants:
  BUCKETS: 256 # of the first deal, in which the cores share a row
  SHARED_LENGTH: 1 << 16 # of a row that gets that deal, and of each part of it
  MOST_PARTS: 64
  SAMPLES: 4096
  DEAL_BITS: 11 # of each later deal
  DEALT: 8 # keys at a time, whose bins are worked out as a vector
  LEAF: 128 # the most keys that the network gets at once

functions:
  bin_bits:
    doc: Most of an f64's leading bits are its exponent's, and tell few values apart.
    types: [T]
    params: {like: T}
    returns: i32
    body: 'return is_same(T, f64) ? 16 : 14;'

  distance:
    types: [K]
    params: {low: K, high: K}
    returns: u64
    body: |
      if (sizeof(K) == 4) return (u32)high - (u32)low;
      else return (u64)high - (u64)low;

  shift_to_fit:
    doc: How far the distance between two keys must be shifted to fit so many bits.
    types: [K]
    params: {low: K, high: K, bits: i32}
    returns: i32
    body: return clamp(64 - clz(distance(low, high)) - bits, 0, 63);

  bin_of:
    types: [K]
    params: {key: K, low: K, high: K, bits: i32}
    returns: i64
    body: return (i64)(distance(low, key) >> shift_to_fit(low, high, bits)) & ((1 << bits) - 1);

  deal_some:
    types: [T, K, U]
    params:
      count: i32
      first: i64
      is_planned: bool
      moves: bool
      low: K
      high: K
      bits: i32
      buckets: in u8[bins]
      from: in T[m]
      next: inout i64[room]
      to: out U[n]
    body: |
      auto some = from[first:first + count];
      K keys[DEALT];
      i64 places[DEALT];
      #pragma unroll
      for (i32 i = 0; i < count; i++) {
        keys[i] = exact_key(some[i], low);
        places[i] = is_planned ? buckets[bin_of(clamp(keys[i], low, high), low, high, bits)]
                               : bin_of(keys[i], low, high, bits) & (room - 1);
      }
      #pragma unroll
      for (i32 i = 0; i < count; i++) places[i] = next[places[i]]++;
      #pragma unroll
      for (i32 i = 0; i < count; i++)
        if (moves) to[places[i]] = bitcast(U, keys[i]);

  deal:
    doc: |
      Counts each key in `next`, under its bin or, if `is_planned`, that bin's bucket. With `moves`,
      the count so far is the place in `to` that its bits go to.
    types: [T, K, U]
    params:
      is_planned: bool
      moves: bool
      low: K
      high: K
      bits: i32
      buckets: in u8[bins]
      from: in T[m]
      next: inout i64[room]
      to: out U[n]
    body: |
      #pragma unroll 1
      for (i64 j = 0; j <= m - DEALT; j += DEALT)
        deal_some(DEALT, j, is_planned, moves, low, high, bits, buckets, from, next, to);
      #pragma unroll 1
      for (i64 j = m - m % DEALT; j < m; j++)
        deal_some(1, j, is_planned, moves, low, high, bits, buckets, from, next, to);

  sort_leaves:
    doc: Turns each of these runs of keys into its values, in order.
    types: [K, T]
    params:
      firsts: in i64[lanes]
      lengths: in i64[lanes]
      keys: out K[room, lanes]
      row: inout T[n]
    body: |
      keys[:padded(max(lengths))] = max_value(K);
      #pragma unroll 1
      for (i32 lane = 0; lane < lanes; lane++) {
        auto run = row[firsts[lane]:firsts[lane] + lengths[lane]];
        auto column = keys[:len(run), lane];
        #pragma unroll 4
        for (i64 j = 0; j < len(run); j++) column[j] = bitcast(K, run[j]);
      }
      sort_lanes(max(lengths), keys);
      #pragma unroll 1
      for (i32 lane = 0; lane < lanes; lane++) {
        auto run = row[firsts[lane]:firsts[lane] + lengths[lane]];
        auto column = keys[:len(run), lane];
        for (i64 j = 0; j < len(run); j++) run[j] = from_exact_key(column[j], (T)0);
      }

kernels:
  plan_buckets:
    doc: Cuts the range of a sample into equal bins, and gives each bucket as many of its keys.
    types: [T, K]
    params:
      x: in T[rows, n]
      ends: out K[rows, 2]
      buckets: out u8[rows, bins]
    requires: [n > 0, bins == 1 << bin_bits((T)0)]
    grid: [rows]
    block: [1]
    body: |
      const i32 BITS = bin_bits((T)0);
      shared K sample[SAMPLES];
      shared u16 seen[1 << BITS];
      i32 row = get_group_id(0);
      // Steps of the golden ratio fall in with no period of the data's.
      for (u64 i = 0; i < SAMPLES; i++)
        sample[i] = exact_key(x[row, mul_hi(i * 0x9e3779b97f4a7c15, (u64)n)], (K)0);
      K low = min(sample), high = max(sample);
      ends[row, 0] = low;
      ends[row, 1] = high;
      seen = 0;
      for (i32 i = 0; i < SAMPLES; i++) seen[bin_of(sample[i], low, high, BITS)]++;
      u32 before = 0;
      for (i32 bin = 0; bin < 1 << BITS; bin++) {
        buckets[row, bin] = (u8)min(before / (SAMPLES / BUCKETS), BUCKETS - 1);
        before += seen[bin];
      }

  count_buckets:
    types: [T, K]
    params:
      span: i64
      x: in T[rows, n]
      ends: in K[rows, 2]
      buckets: in u8[rows, bins]
      counts: out i64[rows, parts, BUCKETS]
    requires: &planned [span >= 0, span <= n, bins == 1 << bin_bits((T)0)]
    grid: [rows, parts]
    block: [1]
    body: |
      shared i64 seen[BUCKETS];
      i32 row = get_group_id(0), part = get_group_id(1);
      auto own = x[row, min(n, part * span):min(n, (part + 1) * span)];
      K low = ends[row, 0], high = ends[row, 1];
      seen = 0;
      K nowhere[1];
      deal(true, false, low, high, bin_bits((T)0), buckets[row], own, seen, nowhere);
      counts[row, part] = seen;

  place_buckets:
    doc: Turns each count into the place where those keys begin.
    params: {places: "inout i64[rows, parts, BUCKETS]"}
    grid: [rows]
    block: [1]
    body: |
      i64 row = get_group_id(0), next = 0;
      for (i32 bucket = 0; bucket < BUCKETS; bucket++)
        for (i64 part = 0; part < parts; part++) {
          next += places[row, part, bucket];
          places[row, part, bucket] = next - places[row, part, bucket];
        }

  fill_buckets:
    types: [T, K]
    params:
      span: i64
      x: in T[rows, n]
      ends: in K[rows, 2]
      buckets: in u8[rows, bins]
      places: in i64[rows, parts, BUCKETS]
      keys: out K[rows, n]
    requires: *planned
    grid: [rows, parts]
    block: [1]
    body: |
      shared i64 next[BUCKETS];
      i32 row = get_group_id(0), part = get_group_id(1);
      auto own = x[row, min(n, part * span):min(n, (part + 1) * span)];
      K low = ends[row, 0], high = ends[row, 1];
      next = places[row, part];
      deal(true, true, low, high, bin_bits((T)0), buckets[row], own, next, keys[row]);

  make_keys:
    types: [T, K]
    params: {x: "in T[rows, n]", keys: "out K[rows, n]"}
    over: {row: rows, j: n}
    body: keys[row, j] = exact_key(x[row, j], (K)0);

  sort_buckets:
    doc: |
      Deals a bucket from `keys` into bins in `result`. Neighbouring bins make up leaves, and one
      that is too full goes back to be dealt again.
    types: [K, T]
    params:
      starts: in i64[rows, count]
      keys: inout K[rows, n]
      result: out T[rows, n]
    grid: [rows, count]
    block: [1]
    body: |
      // A deal that leaves 2^b bins waiting has used up b of their keys' bits.
      const i32 MOST_WAITING = (8 * sizeof(K) / DEAL_BITS + 1) << DEAL_BITS;
      const i32 LANES = NETWORK_BYTES / sizeof(K), LAST_BIN = (1 << DEAL_BITS) - 1;
      shared i64 waiting[MOST_WAITING][2], next[LAST_BIN + 1], firsts[LANES], lengths[LANES];
      shared K leaves[LEAF][LANES];
      i32 row = get_group_id(0), bucket = get_group_id(1), left = 1, lane = 0;
      waiting[0][0] = starts[row, bucket];
      waiting[0][1] = bucket + 1 < count ? starts[row, bucket + 1] : n;
      while (left-- > 0) {
        i64 first = waiting[left][0], end = waiting[left][1];
        auto from = keys[row, first:end];
        auto to = result[row, first:end];
        K low = max_value(K), high = min_value(K);
        for (i64 j = 0; j < len(from); j++) low = min(low, from[j]), high = max(high, from[j]);
        i32 bins = 0;
        if (low >= high) {
          to = from_exact_key(low, (T)0);
        } else {
          i32 bits = clamp(floor_log2(len(from)) - 4, 4, DEAL_BITS);
          u8 no_plan[1];
          bins = (i32)(bin_of(high, low, high, bits) & LAST_BIN) + 1;
          next[:bins] = 0;
          deal(false, false, low, high, bits, no_plan, from, next, to);
          i64 total = 0;
          for (i32 bin = 0; bin < bins; bin++) {
            total += next[bin];
            next[bin] = total - next[bin];
          }
          deal(false, true, low, high, bits, no_plan, from, next, to);
        }
        // `next` now holds the bins' ends. The last pass has no bin, and is for the last leaves.
        i64 done = 0;
        for (i32 bin = 0; bin < bins || (left == 0 && lane > 0);) {
          i64 begin = done;
          while (bin < bins && next[bin] - begin <= LEAF) done = next[bin++];
          if (done == begin && bin < bins) {
            done = next[bin++];
            auto back = from[begin:done], full = to[begin:done];
            for (i64 j = 0; j < len(back); j++) back[j] = bitcast(K, full[j]);
            waiting[left][0] = first + begin;
            waiting[left++][1] = first + done;
            continue;
          }
          firsts[lane] = first + begin;
          lengths[lane] = done - begin;
          lane = (lane + 1) % LANES;
          if (lane == 0) sort_leaves(firsts, lengths, leaves, result[row]);
        }
      }

pipelines:
  sort_by_buckets:
    doc: The keys are scratch, of i32 or i64 as wide as T.
    types: [T, K]
    params:
      x: in T[rows, n]
      keys: out K[rows, n]
      result: out T[rows, n]
    body: |
      i64 parts = clamp(n / SHARED_LENGTH, 1, MOST_PARTS);
      i64 places[rows][parts][n < SHARED_LENGTH ? 1 : BUCKETS];
      if (n < SHARED_LENGTH) {
        make_keys(x, keys);
      } else {
        auto ends = empty(K, rows, 2);
        auto buckets = empty(u8, rows, 1 << bin_bits((T)0));
        plan_buckets(x, ends, buckets);
        count_buckets(ceil_div(n, parts), x, ends, buckets, places);
        place_buckets(places);
        fill_buckets(ceil_div(n, parts), x, ends, buckets, places, keys);
      }
      sort_buckets(places[:, 0], keys, result);

  sort_rows_on_cpu:
    types: [T]
    params:
      x: in T[rows, n]
      result: out T[rows, n]
    body: |
      if (sizeof(T) == 4) {
        auto keys = empty(i32, rows, n);
        sort_by_buckets(x, keys, result);
      } else {
        auto keys = empty(i64, rows, n);
        sort_by_buckets(x, keys, result);
      }

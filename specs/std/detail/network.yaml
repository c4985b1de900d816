# The CPU's sort of short lines of real numbers. Each has a lane of a vector, and all go through
# one sorting network, which takes no branch that depends on the values.
import: [logarithms.yaml, order.yaml]

constants:
  NETWORK_BYTES: 32 # of keys, side by side
  NETWORK_LIMIT: 4096 # the longest line

functions:
  suits_network:
    doc: One line takes as long as a vector of them, which matters only for the longer ones.
    params: {lines: i64, n: i64}
    returns: bool
    body: 'return n <= (lines >= 4 ? NETWORK_LIMIT : NETWORK_LIMIT / 8);'

  signed_bits:
    doc: The bits of `value` in the type of `like`, which is at least as wide.
    types: [T, K]
    params: {value: T, like: K}
    returns: K
    body: |
      if (sizeof(T) == 2) return bitcast(i16, value);
      else return bitcast(K, value);

  exact_key:
    doc: |
      An i32 or an i64 that rises with the value, and from which from_exact_key gets every bit
      back. The NaNs whose sign is set would come first, so they are wrapped round to the end.
    types: [T, K]
    params: {value: T, like: K}
    returns: K
    body: |
      if (is_float(T)) {
        const K MAGNITUDE = (K)(((u64)1 << (8 * sizeof(T) - 1)) - 1);
        K bits = signed_bits(value, like), nans = MAGNITUDE - signed_bits((T)INFINITY, like);
        K key = (bits ^ (bits >> (8 * sizeof(K) - 1) & MAGNITUDE)) - nans;
        return sizeof(T) == 2 ? (i16)key : key;
      } else {
        return (K)value ^ (is_signed(T) ? 0 : min_value(K));
      }

  from_exact_key:
    types: [K, T]
    params: {key: K, like: T}
    returns: T
    body: |
      if (is_float(T)) {
        const K MAGNITUDE = (K)(((u64)1 << (8 * sizeof(T) - 1)) - 1);
        K folded = key + (MAGNITUDE - signed_bits((T)INFINITY, key));
        if (sizeof(T) == 2) folded = (i16)folded;
        K bits = folded ^ (folded >> (8 * sizeof(K) - 1) & MAGNITUDE);
        if (sizeof(T) == 2) return bitcast(T, (i16)bits);
        else return bitcast(T, bits);
      } else {
        return (T)(key ^ (is_signed(T) ? 0 : min_value(K)));
      }

  order_pair:
    types: [K]
    params: {a: i32, b: i32, own: "inout K[8]"}
    body: |
      K least = min(own[a], own[b]);
      own[b] = max(own[a], own[b]);
      own[a] = least;

  order_eight:
    doc: |
      Takes four keys from each place, `step` apart, through the last three levels of a bitonic
      network. With `turns` the upper four come in reverse, and with `is_first` in any order.
    types: [K]
    params:
      is_first: bool
      turns: bool
      low: i64
      high: i64
      step: i64
      keys: inout K[room, lanes]
    body: |
      const i32 LANES = NETWORK_BYTES / sizeof(K);
      auto lower = keys[low:low + 3 * step + 1], upper = keys[high:high + 3 * step + 1];
      // In a copy, LLVM can see that the lanes are apart. It then makes their loop one of vectors.
      K rows[8][LANES];
      #pragma unroll
      for (i32 e = 0; e < 4; e++) {
        rows[e] = lower[e * step];
        rows[4 + e] = upper[clamp(turns ? (3 - e) * step : e * step, 0, 3 * step)];
      }
      #pragma unroll 1
      for (i32 lane = 0; lane < LANES; lane++) {
        K own[8];
        #pragma unroll
        for (i32 e = 0; e < 8; e++) own[e] = rows[e][lane];
        if (is_first) {
          // Two runs of four, of which the second falls.
          order_pair(0, 1, own), order_pair(2, 3, own), order_pair(0, 2, own);
          order_pair(1, 3, own), order_pair(1, 2, own);
          order_pair(7, 6, own), order_pair(5, 4, own), order_pair(7, 5, own);
          order_pair(6, 4, own), order_pair(6, 5, own);
        }
        #pragma unroll
        for (i32 level = 2; level >= 0; level--)
          #pragma unroll
          for (i32 e = 0; e < 8; e++)
            if ((e >> level & 1) == 0) order_pair(e, e + (1 << level), own);
        #pragma unroll
        for (i32 e = 0; e < 8; e++) rows[e][lane] = own[e];
      }
      #pragma unroll
      for (i32 e = 0; e < 4; e++) {
        lower[e * step] = rows[e];
        upper[e * step] = rows[4 + e];
      }

  padded:
    params: {n: i64}
    returns: i64
    body: return 1 << clamp(ceil_log2(n), 3, floor_log2(NETWORK_LIMIT));

  sort_lanes:
    doc: |
      Sorts the first n keys of each column. From there up to padded(n) they must be the greatest
      there are. Every exchange puts the lesser first, so those stay, and need not all be visited.
    types: [K]
    params: {n: i64, keys: "inout K[room, lanes]"}
    body: |
      for (i64 first = 0; first < n; first += 8)
        order_eight(true, false, first, first + 4, 1, keys);
      for (i32 stage = 3; stage < ceil_log2(n); stage++)
        for (i32 top = stage; top >= 0; top -= 3) {
          // A stage's first level pairs each place with its mirror image.
          i64 step = clamp(1 << (max(top - 2, 0) & 15), 1, NETWORK_LIMIT);
          i64 mirror = top == stage ? step - 1 : 0;
          for (i64 first = 0; first + step < n; first = (first + 7 * step + 1) & ~(7 * step))
            order_eight(false, top == stage, first, first ^ (mirror + 4 * step), step, keys);
        }

kernels:
  sort_side_by_side:
    doc: The type of `like` is that of the keys.
    types: [K, T, R]
    params:
      like: K
      each: i64 # vectors of lines for a block
      x: in T[outer, n, inner]
      result: out R[outer, n, inner]
    requires: [each >= 1, each <= 8192, outer > 0, n <= NETWORK_LIMIT, inner > 0]
    grid: ["ceil_div(outer * inner, each * (NETWORK_BYTES / sizeof(K)))"]
    block: [1]
    body: |
      const i32 LANES = NETWORK_BYTES / sizeof(K);
      shared K keys[NETWORK_LIMIT][LANES];
      keys[n:padded(n)] = max_value(K);
      i64 first = get_group_id(0) * each * LANES, o = first / inner, k = first % inner;
      i64 run = min(each, ceil_div(outer * inner - first, LANES));
      for (i64 done = 0; done < run; done++) {
        // Each lane takes a run of rows, which a processor reads ahead in, but a column beside the
        // next lane's. Past the end they repeat the last line.
        i64 os[LANES], ks[LANES];
        #pragma unroll
        for (i32 lane = 0; lane < LANES; lane++) {
          os[lane] = clamp(inner == 1 ? first + lane * run + done : o, 0, outer - 1);
          ks[lane] = clamp(o < outer ? k : inner, 0, inner - 1);
          o += k + 1 == inner;
          k = k + 1 == inner ? 0 : k + 1;
        }
        #pragma unroll 1
        for (i64 j = 0; j < n; j++)
          #pragma unroll
          for (i32 lane = 0; lane < LANES; lane++) {
            T value = x[os[lane], j, ks[lane]];
            if (is_same(T, R)) keys[j, lane] = exact_key(value, like);
            else keys[j, lane] = (i64)real_key(value) << 16 | j;
          }
        sort_lanes(n, keys);
        #pragma unroll 1
        for (i64 j = 0; j < n; j++)
          #pragma unroll
          for (i32 lane = 0; lane < LANES; lane++) {
            if (is_same(T, R)) result[os[lane], j, ks[lane]] = from_exact_key(keys[j, lane], (T)0);
            else result[os[lane], j, ks[lane]] = keys[j, lane] & 0xffff;
          }
      }

pipelines:
  sort_in_lanes:
    doc: Gives the values if R is T, and otherwise their indices, for a T of at most 4 bytes.
    types: [T, R]
    params:
      x: in T[outer, n, inner]
      result: out R[outer, n, inner]
    body: |
      i64 each = 4096 / n | 1; // odd, so that the runs start in different sets of the cache
      if (sizeof(R) == 8) sort_side_by_side((i64)0, each, x, result);
      else sort_side_by_side((i32)0, each, x, result);

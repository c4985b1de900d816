# The CPU's sort of short lines of real numbers. A line to each lane of a vector, they all go through
# one sorting network, which takes no branch that depends on the values.
import: [logarithms.yaml, order.yaml]

constants:
  NETWORK_BYTES: 32 # of keys, side by side
  NETWORK_LIMIT: 1024 # the longest line

functions:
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
    params: {a: i32, b: i32, own: "inout K[8, lanes]"}
    body: |
      #pragma unroll
      for (i32 lane = 0; lane < lanes; lane++) {
        K least = min(own[a, lane], own[b, lane]);
        own[b, lane] = max(own[a, lane], own[b, lane]);
        own[a, lane] = least;
      }

  order_eight:
    doc: |
      Takes the keys at `from` through the last three levels of a bitonic network, and puts them
      at `to`. With `is_first` they go through the levels that make them bitonic before.
    types: [K]
    params:
      is_first: bool
      from: in u32[8]
      to: in u32[8]
      keys: inout K[room, lanes]
    body: |
      const i32 LANES = NETWORK_BYTES / sizeof(K);
      K own[8][LANES];
      #pragma unroll
      for (i32 e = 0; e < 8; e++) own[e] = keys[min(from[e], room - 1)];
      if (is_first) {
        order_pair(0, 1, own), order_pair(2, 3, own), order_pair(7, 6, own), order_pair(5, 4, own);
        order_pair(0, 2, own), order_pair(1, 3, own), order_pair(7, 5, own), order_pair(6, 4, own);
        order_pair(1, 2, own), order_pair(6, 5, own);
      }
      #pragma unroll
      for (i32 level = 2; level >= 0; level--)
        #pragma unroll
        for (i32 e = 0; e < 8; e++)
          if ((e >> level & 1) == 0) order_pair(e, e + (1 << level), own);
      #pragma unroll
      for (i32 e = 0; e < 8; e++) keys[min(to[e], room - 1)] = own[e];

  sort_lanes:
    doc: |
      Sorts each column but for its last key, which must be the greatest there is. That stands for
      all that would pad the column to a power of two, since every exchange puts the lesser first.
    types: [K]
    params: {keys: "inout K[room, lanes]"}
    body: |
      u32 n = (u32)(room - 1), from[8], to[8];
      for (u32 first = 0; first < n; first += 8) {
        #pragma unroll
        for (u32 e = 0; e < 8; e++) to[e] = first + e;
        order_eight(true, to, to, keys);
      }
      for (i32 stage = 3; stage < ceil_log2(n); stage++)
        for (i32 top = stage; top >= 0; top -= 3) {
          // A stage's first level pairs each place with its mirror image.
          u32 step = 1u << (max(top - 2, 0) & 15), mirror = top == stage ? step - 1 : 0;
          u32 turn = top == stage ? 3 * step : 0;
          for (u32 i = 0;; i++) {
            u32 first = i + 7 * (i & -step);
            if (first + step >= n) break;
            #pragma unroll
            for (u32 e = 0; e < 8; e++) {
              to[e] = (e < 4 ? first : first ^ mirror) + e * step;
              from[e] = e < 4 ? to[e] : to[e] ^ turn;
            }
            order_eight(false, from, to, keys);
          }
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
    requires: [each >= 1, each <= 4096, outer > 0, n <= NETWORK_LIMIT, inner > 0]
    grid: ["ceil_div(outer * inner, each * (NETWORK_BYTES / sizeof(K)))"]
    block: [1]
    body: |
      const i32 LANES = NETWORK_BYTES / sizeof(K);
      shared K keys[NETWORK_LIMIT + 1][LANES];
      keys[n] = max_value(K);
      i64 first = get_group_id(0) * each * LANES, o = first / inner, k = first % inner;
      for (i64 done = 0; done < each && o < outer; done++) {
        // Lanes past the end repeat the last line.
        i64 os[LANES], ks[LANES];
        #pragma unroll
        for (i32 lane = 0; lane < LANES; lane++) {
          os[lane] = clamp(o, 0, outer - 1);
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
        sort_lanes(keys[:n + 1]);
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
      if (sizeof(R) == 8) sort_side_by_side((i64)0, max(1, 1024 / n), x, result);
      else sort_side_by_side((i32)0, max(1, 1024 / n), x, result);

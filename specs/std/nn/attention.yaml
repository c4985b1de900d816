# The kernels of `attention`. Each takes the keys KEYS at a time, and keeps for each query the
# greatest score so far, the sum of the weights and the sum of the values by those weights. Both
# sums shrink when the greatest score grows.
#
# A head of any depth up to D is a window of D, whose other elements are absent.
constants:
  ATTENTION_BLOCKS: 132 # the multiprocessors of a large GPU
  ATTENTION_LOG2_E: 1.4426950408889634f

functions:
  attention_rate:
    doc: |
      What a row's scores are multiplied by. The greatest one's product is rounded, and from 2^24 on
      the error could overflow a weight. Such scores have no digit left for the slope to tell on, so
      a power of 2 stands in for it, whose products are exact.
    params: {greatest: f32, slope: f32}
    returns: f32
    body: |
      f32 coarse = bitcast(f32, bitcast(u32, slope) & 0x7f800000);
      return where(abs(greatest) < 16777216 / slope, slope, coarse);

kernels:
  attend:
    types: [T]
    sizes: {D: [64, 128, 256], ROWS: [32, 64, 128, 192], KEYS: [32, 64, 128]}
    params:
      q: in T[batch, heads, n, d]
      k: in T[batch, groups, m, d]
      v: in T[batch, groups, m, d]
      scale: f32
      causal: bool
      D: i32
      ROWS: i32
      KEYS: i32
      o: out T[batch, heads, n, d]
    requires: [groups > 0, d <= D]
    math: fast
    tiles: {b: batch, h: heads, r: n by ROWS}
    body: |
      // The first of these queries sees the keys up to `own`.
      i64 g = h * groups / heads, own = r + m - n;
      i64 end = causal ? min(m, own + ROWS) : m;
      f32 slope = scale * ATTENTION_LOG2_E;
      f32 mixed[ROWS, D], total[ROWS, 1];
      f32 best[ROWS, 1] = -INFINITY;
      for (i64 p = 0; p < end; p += KEYS) {
        auto s = q[b, h, r +: ROWS, 0 +: D] @ transpose(k[b, g, p +: KEYS, 0 +: D]);
        if (causal && p + KEYS > own + 1) {
          auto last = (i32)max(own - p, -ROWS) + (i32)arange(ROWS);
          s = where((i32)arange(KEYS) <= last[:, None], s, -INFINITY);
        }
        auto most = max(best, max(s, axis=1, keepdims=true));
        auto base = where(most == -INFINITY, 0, most);
        auto rate = attention_rate(base, slope);
        auto top = base * rate;
        auto e = exp2(s * rate - top);
        auto shrink = exp2((best - base) * slope);
        total = total * shrink + sum(e, axis=1, keepdims=true);
        mixed = mixed * shrink + (T)e @ v[b, g, p +: KEYS, 0 +: D];
        best = most;
      }
      auto share = where(total == 0, 0, 1 / total);
      o[b, h, r +: ROWS, 0 +: D] = (T)(mixed * share);

  attend_to_parts:
    doc: |
      The queries of all of a group's heads are the rows of one matrix, n to a head. Each part of
      the keys gives the sums of its own, and the power of 2 that they have been divided by.
    types: [T]
    sizes: {D: [64, 128, 256], ROWS: [32, 64], KEYS: [32, 64, 128]}
    params:
      q: in T[batch, groups, rows, d]
      k: in T[batch, groups, m, d]
      v: in T[batch, groups, m, d]
      scale: f32
      causal: bool
      n: i64
      length: i64
      D: i32
      ROWS: i32
      KEYS: i32
      sums: out f32[batch * groups, parts, rows, d]
      totals: out f32[batch * groups, parts, rows]
      tops: out f32[batch * groups, parts, rows]
    requires: [n > 0, d <= D, length > 0, length <= m + KEYS]
    math: fast
    tiles: {b: batch, g: groups, part: parts, r: rows by ROWS}
    body: |
      f32 slope = scale * ATTENTION_LOG2_E;
      f32 mixed[ROWS, D], total[ROWS, 1];
      f32 best[ROWS, 1] = -INFINITY;
      for (i64 p = part * length; p < min(m, (part + 1) * length); p += KEYS) {
        auto s = q[b, g, r +: ROWS, 0 +: D] @ transpose(k[b, g, p +: KEYS, 0 +: D]);
        if (causal && p + KEYS > m - n + 1) {
          auto last = (i32)clamp((r + arange(ROWS)) % n + m - n - p, -1, KEYS);
          s = where((i32)arange(KEYS) <= last[:, None], s, -INFINITY);
        }
        auto most = max(best, max(s, axis=1, keepdims=true));
        auto base = where(most == -INFINITY, 0, most);
        auto rate = attention_rate(base, slope);
        auto top = base * rate;
        auto e = exp2(s * rate - top);
        auto shrink = exp2((best - base) * slope);
        total = total * shrink + sum(e, axis=1, keepdims=true);
        mixed = mixed * shrink + (T)e @ v[b, g, p +: KEYS, 0 +: D];
        best = most;
      }
      i64 at = b * groups + g;
      sums[at, part, r +: ROWS, 0 +: D] = mixed;
      totals[at, part, r +: ROWS] = total[:, 0];
      tops[at, part, r +: ROWS] = best[:, 0] * slope;

  join_attention:
    types: [T]
    params:
      sums: in f32[all_groups, parts, rows, d]
      totals: in f32[all_groups, parts, rows]
      tops: in f32[all_groups, parts, rows]
      o: out T[batch, heads, n, d]
    requires: [rows > 0, parts > 0]
    math: fast
    over: {b: batch, h: heads, i: n, j: d}
    body: |
      i64 query = (b * heads + h) * n + i, at = query / rows, row = query % rows;
      f32 top = max(tops[at, :, row]);
      auto weights = exp2(tops[at, :, row] - (top == -INFINITY ? 0 : top));
      f32 total = sum(weights * totals[at, :, row]);
      o[b, h, i, j] = (T)(total == 0 ? 0 : sum(weights * sums[at, :, row, j]) / total);

pipelines:
  attend_at_depth:
    types: [T]
    sizes: {D: [64, 128, 256]}
    params:
      q: in T[batch, heads, n, d]
      k: in T[batch, groups, m, d]
      v: in T[batch, groups, m, d]
      scale: f32
      causal: bool
      D: i32
      o: out T[batch, heads, n, d]
    body: |
      // The tensor cores do not take f32, whose tiles are smaller to fit the registers.
      const bool is_single = sizeof(T) == 4;
      const i32 few = is_single ? 32 : 64;
      const i32 keys = D == 256 ? few : 2 * few;
      i64 rows = heads / groups * n, tiles = batch * groups * ceil_div(rows, few);
      bool is_sparse = batch * heads * ceil_div(n, few) < ATTENTION_BLOCKS / 2 && m >= 8 * keys;
      if (m > 0 && (is_sparse || (n <= few / 4 && groups < heads))) {
        i64 parts = max((D == 64 ? 2 : 1) * ATTENTION_BLOCKS / tiles, 1);
        i64 length = keys * ceil_div(m, keys * parts);
        parts = ceil_div(m, length);
        auto sums = empty(f32, batch * groups, parts, rows, d);
        auto totals = empty(f32, batch * groups, parts, rows);
        auto tops = empty(f32, batch * groups, parts, rows);
        attend_to_parts(reshape(q, batch, groups, rows, d), k, v, scale, causal, n, length, D, few,
                        keys, sums, totals, tops);
        join_attention(sums, totals, tops, o);
      } else if (D == 64 && !is_single && !on_cpu()) {
        attend(q, k, v, scale, causal, D, 64, keys, o);
      } else if (is_single || on_cpu() || n <= (causal ? 2048 : 64) ||
                 batch * heads * ceil_div(n, 192) < ATTENTION_BLOCKS) {
        attend(q, k, v, scale, causal, D, 64, 64, o);
      } else if (D > 64) {
        attend(q, k, v, scale, causal, D, D == 256 ? 128 : 192, keys, o);
      }

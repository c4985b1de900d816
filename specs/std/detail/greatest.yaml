# The k greatest elements of each line of [outer, n, inner], with no sort of the line.
#
# An element's rank is its key and then its tag, which is n less its index. So no two are equal, the
# earlier of equal values wins, and a key and a tag of 0 stand for no element. A long line is a
# tournament: each part leaves the tags of its k greatest, and those are the next round's line.
import: [../sort.yaml, logarithms.yaml, order.yaml]

constants:
  MOST_CHOSEN: 1024 # a greater k takes a sort
  CHOICE_BLOCK: DIGITS
  CHOICE_DEPTH: 16 # elements that a thread holds
  WARP_DEPTH: 8 # the same, where a warp has the line
  WARP_CHOSEN: 32
  SERIAL_CHOICE_SPAN: 1 << 16

functions:
  outranks:
    types: [K]
    params: {key: K, tag: u32, other_key: K, other_tag: u32}
    returns: bool
    body: return (key > other_key) | ((key == other_key) & (tag > other_tag));

  sink:
    doc: Puts an element in place of the root of a heap that has its least on top.
    types: [K]
    params:
      key: K
      tag: u32
      size: i32
      keys: inout K[MOST_CHOSEN]
      tags: inout u32[MOST_CHOSEN]
    body: |
      i32 at = 0;
      for (i32 child = 1; child < size; child = 2 * at + 1) {
        i32 next = min(child + 1, size - 1);
        child += outranks(keys[child], tags[child], keys[next], tags[next]);
        if (!outranks(key, tag, keys[child], tags[child])) break;
        keys[at] = keys[child];
        tags[at] = tags[child];
        at = child;
      }
      keys[at] = key;
      tags[at] = tag;

  sort_chosen:
    doc: A block's bitonic network, greatest first. The first k of its places are set.
    types: [K]
    params: {k: i32, keys: "inout K[MOST_CHOSEN]", tags: "inout u32[MOST_CHOSEN]"}
    body: |
      i32 bits = ceil_log2(k);
      for (i32 stage = 0; stage < bits; stage++)
        for (i32 level = stage; level >= 0; level--) {
          // A stage's first level pairs each place with its mirror image.
          i32 below = (1 << level) - 1, flip = level == stage ? 2 * below + 1 : below + 1;
          for (i32 pair = get_local_id(0); 2 * pair < 1 << bits; pair += CHOICE_BLOCK) {
            i32 a = (2 * pair - (pair & below)) & (MOST_CHOSEN - 1);
            i32 b = (a ^ flip) & (MOST_CHOSEN - 1);
            if (b < k && outranks(keys[b], tags[b], keys[a], tags[a])) {
              swap(keys[a], keys[b]);
              swap(tags[a], tags[b]);
            }
          }
          barrier();
        }

kernels:
  choose_in_warps:
    doc: A warp holds a short line, and takes out its greatest k times. Lane i keeps the i-th.
    types: [T, K]
    params:
      like_keys: K
      x: in T[outer, n, inner]
      values: out T[outer, k, inner]
      indices: out i64[outer, k, inner]
    requires: [n <= 32 * WARP_DEPTH, k <= WARP_CHOSEN, inner > 0]
    grid: ["ceil_div(outer * inner, CHOICE_BLOCK / 32)"]
    block: [CHOICE_BLOCK]
    body: |
      i32 lane = get_local_id(0) & 31;
      i64 line = get_global_id(0) >> 5, o = line / inner, c = line % inner;
      if (o >= outer) return;
      K keys[WARP_DEPTH];
      u32 left = 0; // a bit for each of those that is still to be had
      #pragma unroll
      for (i32 i = 0; i < WARP_DEPTH; i++)
        if (32 * i + lane < n) {
          keys[i] = (K)real_key(x[o, 32 * i + lane, c]);
          left |= 1u << i;
        }
      i32 kept = 0;
      for (i32 rank = 0; rank < k; rank++) {
        K best = 0;
        i32 at = WARP_DEPTH;
        #pragma unroll
        for (i32 i = WARP_DEPTH - 1; i >= 0; i--)
          if ((left >> i & 1) != 0 && keys[i] >= best) {
            best = keys[i];
            at = i;
          }
        K most = warp_max(best);
        i32 j = warp_min(best == most ? 32 * at + lane : 32 * WARP_DEPTH);
        if ((j & 31) == lane) left &= ~(1u << (at & 31));
        if (rank == lane) kept = j;
      }
      if (lane < k) {
        values[o, lane, c] = x[o, kept, c];
        indices[o, lane, c] = kept;
      }

  choose_in_blocks:
    doc: |
      A block holds a part, and finds the rank of its k-th greatest a byte at a time. It stops once
      all that share the bytes so far are wanted, so it comes to the tags only for a tie.
    types: [T, K]
    params: &round
      like_keys: K
      span: i64
      count: i64 # of a line in this round
      x: in T[outer, n, inner]
      entrants: in u32[outer * inner, earlier] # none in the first round, which takes all of x
      winners: out u32[outer * inner, later] # none in the last, which gives the results
      values: out T[outer, k, inner]
      indices: out i64[outer, k, inner]
    requires:
      - span == CHOICE_BLOCK * CHOICE_DEPTH && k <= MOST_CHOSEN
      - n > 0 && n < 1 << 32 && inner > 0
    grid: ["outer * inner * ceil_div(count, CHOICE_BLOCK * CHOICE_DEPTH)"]
    block: [CHOICE_BLOCK]
    registers: 16 * sizeof(K)
    body: |
      const i32 SPAN = CHOICE_BLOCK * CHOICE_DEPTH;
      shared i32 seen[DIGITS], found[3], filled[1];
      shared K best_keys[MOST_CHOSEN];
      shared u32 best_tags[MOST_CHOSEN];
      i32 t = get_local_id(0);
      i64 parts = max(1, ceil_div(count, SPAN));
      i64 line = get_group_id(0) / parts, part = get_group_id(0) % parts;
      i64 o = line / inner, c = line % inner;
      if (o >= outer) return;
      i32 size = (i32)min(count - part * SPAN, SPAN);

      K keys[CHOICE_DEPTH];
      u32 tags[CHOICE_DEPTH];
      i64 first = part * SPAN + t;
      #pragma unroll
      for (i32 i = 0; i < CHOICE_DEPTH; i++)
        tags[i] = i * CHOICE_BLOCK + t < size ? (u32)(n - first - i * CHOICE_BLOCK) : 0;
      if (earlier > 0) {
        #pragma unroll
        for (i32 i = 0; i < CHOICE_DEPTH; i++)
          if (tags[i] != 0) tags[i] = entrants[line, first + i * CHOICE_BLOCK];
      }
      // With no branch round them, the loads are all in flight at once.
      #pragma unroll
      for (i32 i = 0; i < CHOICE_DEPTH; i++)
        keys[i] = (K)real_key(x[o, min((i64)((u32)n - tags[i]), n - 1), c]);

      K key = 0, key_mask = 0;
      u32 tag = 0, tag_mask = 0;
      i32 wanted = (i32)min(k, size), sharing = size;
      i32 key_shift = 8 * sizeof(T) - 8, tag_shift = floor_log2(n) & 24;
      if (t == 0) filled[0] = 0;
      while (sharing > wanted) {
        bool by_key = key_shift >= 0;
        i32 shift = (by_key ? key_shift : tag_shift) & (8 * sizeof(K) - 1);
        seen[t] = 0;
        barrier();
        #pragma unroll
        for (i32 i = 0; i < CHOICE_DEPTH; i++) {
          if (i * CHOICE_BLOCK >= size) break;
          if (tags[i] != 0 && (keys[i] & key_mask) == key && (tags[i] & tag_mask) == tag)
            atomic_add(seen[~((by_key ? keys[i] : tags[i]) >> shift) & (DIGITS - 1)], 1);
        }
        barrier();
        i32 own = seen[t], above = block_scan(own) - own;
        if (above < wanted && wanted <= above + own) {
          found[0] = DIGITS - 1 - t;
          found[1] = wanted - above;
          found[2] = own;
        }
        barrier();
        wanted = found[1];
        sharing = found[2];
        if (by_key) {
          key |= (K)found[0] << shift;
          key_mask |= (K)(DIGITS - 1) << shift;
          key_shift -= 8;
        } else {
          tag |= (u32)found[0] << (shift & 31);
          tag_mask |= (u32)(DIGITS - 1) << (shift & 31);
          tag_shift -= 8;
        }
      }
      barrier();

      #pragma unroll
      for (i32 i = 0; i < CHOICE_DEPTH; i++) {
        if (i * CHOICE_BLOCK >= size) break;
        if (tags[i] != 0 && !outranks(key, tag, keys[i], tags[i])) {
          i32 place = atomic_add(filled[0], 1) & (MOST_CHOSEN - 1);
          best_keys[place] = keys[i];
          best_tags[place] = tags[i];
        }
      }
      barrier();
      if (later > 0) {
        for (i32 i = t; i < min(k, size); i += CHOICE_BLOCK)
          winners[line, part * k + i] = best_tags[i];
        return;
      }
      sort_chosen((i32)k, best_keys, best_tags);
      for (i32 i = t; i < k; i += CHOICE_BLOCK) {
        values[o, i, c] = x[o, n - best_tags[i], c];
        indices[o, i, c] = n - best_tags[i];
      }

  choose_serially:
    doc: A core keeps a heap of the k greatest so far, which most elements do not enter.
    types: [T, K]
    params: {<<: *round, each: i64}
    requires: [span > 0, each > 0, each <= 4096, k <= MOST_CHOSEN, n < 1 << 32, inner > 0]
    grid: ["ceil_div(outer * inner, each)", "ceil_div(count, span)"]
    block: [1]
    body: |
      shared K keys[MOST_CHOSEN];
      shared u32 tags[MOST_CHOSEN];
      i64 first = get_group_id(0) * each, part = get_group_id(1);
      i64 start = part * span, end = min(count, start + span);
      i32 size = (i32)min(k, end - start);
      for (i64 line = first; line < min(outer * inner, first + each); line++) {
        i64 o = line / inner, c = line % inner;
        for (i32 i = 0; i < size; i++) {
          keys[i] = 0;
          tags[i] = 0;
        }
        K least = 0;
        for (i64 at = start; at < end; at++) {
          i64 j = earlier > 0 ? n - entrants[line, at] : at;
          K key = (K)real_key(x[o, j, c]);
          if (key < least || !outranks(key, (u32)(n - j), keys[0], tags[0])) continue;
          sink(key, (u32)(n - j), size, keys, tags);
          least = keys[0];
        }
        for (i32 i = size - 1; i >= 0; i--) {
          if (later > 0) {
            winners[line, part * k + i] = tags[i];
          } else {
            values[o, i, c] = x[o, n - tags[0], c];
            indices[o, i, c] = n - tags[0];
            sink(keys[i], tags[i], i, keys, tags);
          }
        }
      }

pipelines:
  find_greatest:
    types: [T]
    params: &lines
      x: in T[outer, n, inner]
      values: out T[outer, k, inner]
      indices: out i64[outer, k, inner]
    body: |
      if (outer == 0 || k == 0 || inner == 0) return;
      if (k > MOST_CHOSEN) {
        auto order = empty(i64, outer, n, inner);
        argsort_descending(x, order);
        indices = order[:, :k];
        values = x[arange(outer)[:, None, None], indices, arange(inner)];
      } else if (sizeof(T) <= 4) {
        choose_by_keys(x, values, indices, (u32)0);
      } else {
        choose_by_keys(x, values, indices, (u64)0);
      }

  choose_by_keys:
    types: [T, K]
    params: {<<: *lines, like_keys: K}
    body: |
      if (!on_cpu() && k <= WARP_CHOSEN && n <= 32 * WARP_DEPTH) {
        choose_in_warps(like_keys, x, values, indices);
        return;
      }
      i64 span = on_cpu() ? SERIAL_CHOICE_SPAN : CHOICE_BLOCK * CHOICE_DEPTH;
      i64 room = n > span ? ceil_div(n, span) * k : 0;
      auto entrants = empty(u32, outer * inner, room);
      auto winners = empty(u32, outer * inner, room);
      for (i64 count = n, earlier = 0; count > 0;) {
        i64 later = count > span ? count / span * k + min(count % span, k) : 0;
        if (on_cpu())
          choose_serially(like_keys, span, count, x, entrants[:, :earlier], winners[:, :later],
                          values, indices, max(1, 4096 / count));
        else
          choose_in_blocks(like_keys, span, count, x, entrants[:, :earlier], winners[:, :later],
                           values, indices);
        swap(entrants, winners);
        count = earlier = later;
      }

# The kernels of one token on a GPU, where the position is known only to the device.
#
# Each takes a few microseconds, so what counts is how often it waits for memory. In a product, a
# block takes ROWS rows and a thread takes RUN columns of them. The thread asks for all its weights
# first, and prepares its part of the vector while they are on their way. Without `registers`, ptxas
# would put some loads off, to save a few.
import: [std/nn]

constants:
  HEAD: 64 # these three hold for GPT-2 of every size
  CONTEXT: 1024
  EPSILON: 1e-5
  SCALE: 1 / sqrt((f32)HEAD)
  WIDEST: 2048
  ROWS: 6
  RUN: 8
  PART: 128 # the positions that one block attends to
  PARTS: CONTEXT / PART

functions:
  read_run:
    doc: This thread's columns. A spare thread reads the last run again.
    types: [T]
    params: {row: "in T[k]", run: "out T[RUN]"}
    body: |
      i64 first = min(get_local_id(0), k / RUN - 1) * RUN;
      for (i32 i = 0; i < RUN; i++) run[i] = row[first + i];

  own_row:
    doc: The row whose result this thread stores, if it is one of the block's first ROWS.
    returns: i64
    body: return (i64)get_group_id(0) * ROWS + get_local_id(0);

  read_rows:
    types: [T]
    params: {w: "in T[n, k]", runs: "out T[ROWS, RUN]"}
    body: |
      for (i32 r = 0; r < ROWS; r++)
        read_run(w[min((i64)get_group_id(0) * ROWS + r, n - 1)], runs[r]);

  sum_in_warps:
    doc: Adds up each of the totals over each warp's share of k columns, for all the block to read.
    params: {totals: "inout f32[m]", k: i64, of_warps: "out f32[m, 32]"}
    body: |
      i32 t = get_local_id(0);
      if (t >= k / RUN) totals[:] = 0;
      #pragma unroll
      for (i32 apart = 16; apart > 0; apart /= 2)
        for (i32 i = 0; i < m; i++) totals[i] += warp_shuffle_xor(totals[i], apart);
      if (t % 32 == 0) of_warps[:, t / 32] = totals;
      barrier();

  read_normalised:
    types: [T]
    params: {x: "in f32[d]", norm: "in T[2, d]", v: "out f32[RUN]"}
    body: |
      shared f32 of_warps[2][32];
      T gain[RUN], offset[RUN];
      read_run(x, v);
      read_run(norm[0], gain);
      read_run(norm[1], offset);
      // One round serves both sums, since the model's means are small beside its variances.
      f32 moments[2] = {sum(v), sum(v * v)};
      sum_in_warps(moments, d, of_warps);
      moments = 0;
      #pragma unroll 1
      for (i32 warp = 0; warp < get_local_size(0) / 32; warp++) moments += of_warps[:, warp];
      f32 centre = moments[0] / d, variance = max(moments[1] / d - centre * centre, 0);
      v[:] = (v - centre) * rsqrt(variance + EPSILON) * gain + offset;

  add_up:
    doc: Gives thread r the product of the block's row r with the vector.
    types: [T]
    params: {runs: "in T[ROWS, RUN]", v: "in f32[RUN]", k: i64}
    returns: f32
    body: |
      shared f32 of_warps[ROWS][32];
      i32 t = get_local_id(0);
      f32 totals[ROWS];
      for (i32 r = 0; r < ROWS; r++) totals[r] = sum(runs[r] * v);
      sum_in_warps(totals, k, of_warps);
      return t < ROWS ? sum(of_warps[t, :get_local_size(0) / 32]) : 0;

kernels:
  embed_next:
    types: [T]
    params:
      tokens: in i32[context + 1]
      at: in i32[]
      embedding: in T[vocabulary, d]
      positions: in T[context, d]
      x: out f32[d]
    over: {j: d}
    body: x[j] = embedding[tokens[at], j] + positions[at, j];

  project_qkv:
    <<: &product
      types: [T]
      requires: [n > 0, k >= RUN, k % RUN == 0, k <= WIDEST]
      grid: ["ceil_div(n, ROWS)"]
      block: ["ceil_div(k, 32 * RUN) * 32"]
      math: fast
    params:
      x: in f32[k]
      norm: in T[2, k]
      w: in T[n, k]
      bias: in T[n]
      at: in i32[]
      cache: inout T[context, n]
    body: |
      T runs[ROWS, RUN];
      f32 v[RUN], y = bias[min(own_row(), n - 1)];
      i32 position = at;
      read_rows(w, runs);
      read_normalised(x, norm, v);
      y += add_up(runs, v, k);
      if (get_local_id(0) < ROWS && own_row() < n) cache[position, own_row()] = (T)y;

  attend_in_parts:
    doc: |
      A block has one head and PART positions. It leaves their weighted values in `mixed`, and in
      `shares` its best score and the sum of its weights, for `project_out` to join.
    types: [T]
    params:
      cache: in T[context, 3, d]
      at: in i32[]
      shares: out f32[heads, PARTS, 2]
      mixed: out f32[PARTS, d]
    requires: [context <= CONTEXT, d == heads * HEAD]
    grid: [heads, PARTS]
    block: [256]
    registers: 128
    math: fast
    body: |
      const i32 lanes = HEAD / RUN, abreast = 256 / lanes, turns = PART / abreast;
      shared f32 of_warps[8][HEAD];
      i32 t = get_local_id(0), head = get_group_id(0), part = get_group_id(1), last = at;
      i32 column = head * HEAD + t % lanes * RUN, first = part * PART + t / lanes;
      T query[RUN], keys[turns, RUN], values[turns, RUN];
      assert(last >= 0 && last < context);
      for (i32 i = 0; i < RUN; i++) query[i] = cache[last, 0, column + i];
      for (i32 turn = 0; turn < turns; turn++) {
        auto row = cache[min(first + turn * abreast, last)];
        for (i32 i = 0; i < RUN; i++) keys[turn, i] = row[1, column + i];
        for (i32 i = 0; i < RUN; i++) values[turn, i] = row[2, column + i];
      }

      f32 scores[turns], mine[RUN];
      for (i32 turn = 0; turn < turns; turn++) {
        f32 score = sum(query * keys[turn]) * SCALE;
        for (i32 apart = 1; apart < lanes; apart *= 2) score += warp_shuffle_xor(score, apart);
        scores[turn] = first + turn * abreast <= last ? score : -INFINITY;
      }
      f32 best = max(block_max(max(scores)), -FLT_MAX); // a part may have no positions yet
      auto weights = exp(scores - best);
      for (i32 turn = 0; turn < turns; turn++) mine += weights[turn] * values[turn];
      for (i32 apart = lanes; apart < 32; apart *= 2)
        for (i32 i = 0; i < RUN; i++) mine[i] += warp_shuffle_xor(mine[i], apart);
      if (t % 32 < lanes)
        for (i32 i = 0; i < RUN; i++) of_warps[t / 32, t % 32 * RUN + i] = mine[i];
      f32 total = block_sum(sum(weights)) / lanes;
      barrier();
      if (t < HEAD) mixed[part, head * HEAD + t] = sum(of_warps[:, t]);
      if (t < 2) shares[head, part, t] = t ? total : best;

  project_out:
    <<: *product
    registers: 128
    params:
      shares: in f32[heads, PARTS, 2]
      mixed: in f32[PARTS, k]
      w: in T[n, k]
      bias: in T[n]
      x: inout f32[n]
    requires: [n > 0, heads > 0, k == heads * HEAD, k <= WIDEST]
    body: |
      T runs[ROWS, RUN];
      f32 v[RUN], parts[PARTS, RUN], y = bias[min(own_row(), n - 1)];
      bool stores = get_local_id(0) < ROWS && own_row() < n;
      f32 before = stores ? x[own_row()] : 0;
      read_rows(w, runs);
      for (i32 part = 0; part < PARTS; part++) read_run(mixed[part], parts[part]);
      auto of_head = copy(shares[min(get_local_id(0) / (HEAD / RUN), heads - 1)]);
      auto weights = exp(of_head[:, 0] - max(of_head[:, 0]));
      for (i32 part = 0; part < PARTS; part++) v += weights[part] * parts[part];
      y += add_up(runs, v * (1 / sum(weights * of_head[:, 1])), k);
      if (stores) x[own_row()] = before + y;

  project_up:
    <<: *product
    params:
      x: in f32[k]
      norm: in T[2, k]
      w: in T[n, k]
      bias: in T[n]
      hidden: out f32[n]
    body: |
      T runs[ROWS, RUN];
      f32 v[RUN], y = bias[min(own_row(), n - 1)];
      read_rows(w, runs);
      read_normalised(x, norm, v);
      y += add_up(runs, v, k);
      if (get_local_id(0) < ROWS && own_row() < n) hidden[own_row()] = gelu_tanh(y);

  project_down:
    <<: *product
    params: {hidden: "in f32[k]", w: "in T[n, k]", bias: "in T[n]", x: "inout f32[n]"}
    requires: [n > 0, k >= RUN, k % RUN == 0, k <= 4 * WIDEST]
    registers: 64
    body: |
      T runs[ROWS, RUN];
      f32 v[RUN], y = bias[min(own_row(), n - 1)];
      bool stores = get_local_id(0) < ROWS && own_row() < n;
      f32 before = stores ? x[own_row()] : 0;
      read_rows(w, runs);
      read_run(hidden, v);
      y += add_up(runs, v, k);
      if (stores) x[own_row()] = before + y;

  project_logits:
    <<: *product
    params: {x: "in f32[k]", norm: "in T[2, k]", w: "in T[n, k]", logits: "out f32[n]"}
    body: |
      T runs[ROWS, RUN];
      f32 v[RUN];
      read_rows(w, runs);
      read_normalised(x, norm, v);
      f32 y = add_up(runs, v, k);
      if (get_local_id(0) < ROWS && own_row() < n) logits[own_row()] = y;

  choose:
    doc: Counts the token at `length`, and writes the likeliest one after them.
    params: {logits: "in f32[n]", tokens: "inout i32[room]", length: "inout i32[]"}
    requires: [n > 0, n <= INT_MAX / 2]
    grid: [1]
    block: [1024]
    body: |
      f32 best = -INFINITY;
      i32 token = 0;
      for (i32 first = get_local_id(0); first < n; first += 16 * 1024)
        for (i32 turn = 0; turn < 16; turn++) {
          i32 i = (i32)min(first + turn * 1024, n - 1);
          f32 logit = logits[i];
          token = logit > best ? i : token;
          best = max(best, logit);
        }
      token = block_min(best == block_max(best) ? token : INT_MAX);
      if (get_local_id(0) > 0) return;
      length += 1;
      tokens[length] = token;

# GPT-2. A matrix has a row for each output, and a norm is a row of gains and a row of offsets.
#
# `cache[layer, position]` holds that token's queries, keys and values, side by side. `length` is the
# number of tokens in it, and `tokens[length]` is the next one to go in.
import: [std/nn, one_token.yaml]

constants:
  WORK_ROWS: 6 + PARTS

pipelines:
  extend:
    doc: Puts the tokens from `start` to before `end` in the cache, and chooses the next.
    types: {T: [bf16, f32]}
    params:
      start: i32
      end: i32
      <<: &model
        embedding: in T[vocabulary, d]
        positions: in T[context, d]
        norm_1: in T[layers, 2, d]
        w_qkv: in T[layers, 3 * d, d]
        b_qkv: in T[layers, 3 * d]
        w_out: in T[layers, d, d]
        b_out: in T[layers, d]
        norm_2: in T[layers, 2, d]
        w_up: in T[layers, 4 * d, d]
        b_up: in T[layers, 4 * d]
        w_down: in T[layers, d, 4 * d]
        b_down: in T[layers, d]
        last_norm: in T[2, d]
        cache: inout T[layers, context, 3 * d]
        tokens: inout i32[context + 1]
        length: inout i32[]
        logits: out f32[vocabulary]
    requires: [start >= 0, start < end, end <= context, d % HEAD == 0]
    math: fast
    body: |
      // So that each type is built only for the device that uses it.
      assert(on_cpu() == is_same(T, f32));
      if (on_cpu() != is_same(T, f32)) return;
      i64 n = end - start, heads = d / HEAD;
      auto x = empty(T, n, d);
      auto h = empty(T, n, d);
      auto hidden = empty(T, n, 4 * d);
      embed(tokens[start:end], embedding, positions[start:end], x);
      for (i64 l = 0; l < layers; l++) {
        layernorm(x, norm_1[l, 0], norm_1[l, 1], EPSILON, h);
        cache[l, start:end] = (T)(h @ transpose(w_qkv[l]) + b_qkv[l]);
        attend_to_cache(reshape(cache[l, :end], end, 3, heads, HEAD), reshape(h, n, heads, HEAD));
        x = (T)(x + h @ transpose(w_out[l]) + b_out[l]);

        layernorm(x, norm_2[l, 0], norm_2[l, 1], EPSILON, h);
        hidden = (T)gelu_tanh(h @ transpose(w_up[l]) + b_up[l]);
        x = (T)(x + hidden @ transpose(w_down[l]) + b_down[l]);
      }
      layernorm(x[n - 1:], last_norm[0], last_norm[1], EPSILON, h[:1]);
      logits = embedding @ h[0];
      length = end - 1;
      choose(logits, tokens, length);

  attend_to_cache:
    doc: For the last n positions.
    types: [T]
    params: {cache: "in T[end, 3, heads, HEAD]", mixed: "out T[n, heads, HEAD]"}
    body: |
      if (on_cpu() && n == 1) {
        // A core reads the cache fastest in its order, with all the heads at once.
        auto scores = empty(f32, heads, end);
        auto weights = empty(f32, heads, end);
        score_keys(cache[end - 1, 0], cache[:, 1], scores);
        softmax_rows(scores, weights);
        mix_values(weights, cache[:, 2], mixed[0]);
      } else {
        auto qkv = transpose(cache, (1, 2, 0, 3));
        attention(qkv[0, None, :, end - n:], qkv[1, None], qkv[2, None], SCALE, true,
                  transpose(mixed, (1, 0, 2))[None]);
      }

  step:
    doc: |
      The same for the one token at `length`, for a GPU. It waits for nothing and borrows no memory,
      so one graph of it serves every position.
    types: {T: [bf16]}
    params: {<<: *model, work: "out f32[WORK_ROWS, d]"}
    requires: [d % HEAD == 0, d <= WIDEST, context <= CONTEXT]
    body: |
      auto x = work[0];
      auto hidden = reshape(work[1:5], 4 * d);
      auto shares = reshape(work[5, :d / HEAD * PARTS * 2], d / HEAD, PARTS, 2);
      auto mixed = work[6:];
      embed_next(tokens, length, embedding, positions, x);
      for (i64 l = 0; l < layers; l++) {
        project_qkv(x, norm_1[l], w_qkv[l], b_qkv[l], length, cache[l]);
        attend_in_parts(reshape(cache[l], context, 3, d), length, shares, mixed);
        project_out(shares, mixed, w_out[l], b_out[l], x);
        project_up(x, norm_2[l], w_up[l], b_up[l], hidden);
        project_down(hidden, w_down[l], b_down[l], x);
      }
      project_logits(x, last_norm, embedding, logits);
      choose(logits, tokens, length);

kernels:
  embed:
    types: [T]
    params:
      tokens: in i32[n]
      embedding: in T[vocabulary, d]
      positions: in T[n, d]
      x: out T[n, d]
    over: {i: n, j: d}
    body: x[i, j] = embedding[tokens[i], j] + positions[i, j];

  score_keys:
    types: [T]
    params:
      query: in T[heads, HEAD]
      keys: in T[end, heads, HEAD]
      scores: out f32[heads, end]
    over: {p: end, h: heads}
    body: scores[h, p] = sum(query[h] * keys[p, h]) * SCALE;

  mix_values:
    types: [T]
    params:
      weights: in f32[heads, end]
      values: in T[end, heads, HEAD]
      mixed: out T[heads, HEAD]
    over: {h: heads, j: HEAD}
    body: mixed[h, j] = (T)sum(weights[h] * values[:, h, j]);

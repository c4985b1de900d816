# Tile kernels as a user would first write them.
kernels:
  linear:
    types: {T: [f16, bf16]}
    params: {a: "in T[m, k]", b: "in T[k, n]", bias: "in f32[n]", y: "out T[m, n]"}
    tiles: {r: m by 128, c: n by 256}
    body: |
      y[r +: 128, c +: 256] = (T)max(a[r +: 128] @ b[:, c +: 256] + bias[c +: 256], 0);

  causal_attention:
    sizes: {D: [64, 128]}
    params:
      q: in bf16[heads, n, D]
      k: in bf16[heads, n, D]
      v: in bf16[heads, n, D]
      scale: f32
      o: out bf16[heads, n, D]
    math: fast
    tiles: {h: heads, r: n by 192}
    body: |
      f32 mixed[192, D], total[192, 1];
      f32 best[192, 1] = -INFINITY;
      for (i64 p = 0; p < min(n, r + 192); p += 128) {
        auto s = q[h, r +: 192] @ transpose(k[h, p +: 128]) * scale;
        if (p + 128 > r) s = where(p + arange(128) <= r + arange(192)[:, None], s, -INFINITY);
        auto most = max(best, max(s, axis=1, keepdims=true));
        auto e = exp(s - most);
        auto shrink = exp(best - most);
        total = total * shrink + sum(e, axis=1, keepdims=true);
        mixed = mixed * shrink + (bf16)e @ v[h, p +: 128];
        best = most;
      }
      o[h, r +: 192] = (bf16)(mixed / total);

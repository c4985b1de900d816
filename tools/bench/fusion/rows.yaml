pipelines:
  normalise_rows:
    params: &rows {x: "in f32[t, d]", y: "out f32[t, d]"}
    body: y = (x - mean(x, axis=1, keepdims=true)) * rsqrt(var(x, axis=1, keepdims=true) + 1e-5);
  softmax:
    params: *rows
    body: |
      auto e = exp(x - max(x, axis=1, keepdims=true));
      y = e / sum(e, axis=1, keepdims=true);
kernels:
  normalise_rows_by_hand:
    params: *rows
    over: {r: t}
    body: y[r] = (x[r] - mean(x[r])) * rsqrt(var(x[r]) + 1e-5);
  softmax_by_hand:
    params: *rows
    over: {r: t}
    body: |
      auto e = exp(x[r] - max(x[r]));
      y[r] = e / sum(e);

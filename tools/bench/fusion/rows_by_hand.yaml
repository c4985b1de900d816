# The statements of rows.yaml, as `over` kernels.
kernels:
  normalise_rows:
    params: &rows {x: "in f32[t, d]", y: "out f32[t, d]"}
    over: {r: t}
    body: y[r] = (x[r] - mean(x[r])) * rsqrt(var(x[r]) + 1e-5);
  softmax:
    params: *rows
    over: {r: t}
    body: |
      auto e = exp(x[r] - max(x[r]));
      y[r] = e / sum(e);
  row_lengths:
    params: &each_row {x: "in f32[t, d]", y: "out f32[t]"}
    over: {r: t}
    body: y[r] = sqrt(sum(x[r] * x[r]));
  row_sums: {params: *each_row, over: {r: t}, body: "y[r] = sum(x[r]);"}
  row_maxima: {params: *each_row, over: {r: t}, body: "y[r] = max(x[r]);"}
  column_sums:
    params: &each_column {x: "in f32[t, d]", y: "out f32[d]"}
    over: {c: d}
    body: y[c] = sum(x[:, c]);
  column_maxima: {params: *each_column, over: {c: d}, body: "y[c] = max(x[:, c]);"}

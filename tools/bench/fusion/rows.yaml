pipelines:
  normalise_rows:
    params: &rows {x: "in f32[t, d]", y: "out f32[t, d]"}
    body: y = (x - mean(x, axis=1, keepdims=true)) * rsqrt(var(x, axis=1, keepdims=true) + 1e-5);
  softmax:
    params: *rows
    body: |
      auto e = exp(x - max(x, axis=1, keepdims=true));
      y = e / sum(e, axis=1, keepdims=true);
  row_lengths:
    params: &each_row {x: "in f32[t, d]", y: "out f32[t]"}
    body: y = sqrt(sum(x * x, axis=1));
  row_sums: {params: *each_row, body: "y = sum(x, axis=1);"}
  row_maxima: {params: *each_row, body: "y = max(x, axis=1);"}
  column_sums:
    params: &each_column {x: "in f32[t, d]", y: "out f32[d]"}
    body: y = sum(x, axis=0);
  column_maxima: {params: *each_column, body: "y = max(x, axis=0);"}

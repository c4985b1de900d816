# Loops along rows or down columns, which may be regrouped.
module: loops_rows
kernels:
  row_sums:
    params: {x: "in f32[rows, columns]", sums: "out f32[rows]"}
    math: fast
    over: {r: rows}
    body: |
      f32 total = 0;
      for (i64 c = 0; c < columns; c++) total += x[r, c];
      sums[r] = total;

  column_sums:
    params: {x: "in f32[rows, columns]", sums: "out f32[columns]"}
    math: fast
    over: {c: columns}
    body: |
      f32 total = 0;
      for (i64 r = 0; r < rows; r++) total += x[r, c];
      sums[c] = total;

  inner_product:
    params: {a: "in f32[n]", b: "in f32[n]", result: "out f32[1]"}
    math: fast
    over: {only: 1}
    body: |
      f32 total = 0;
      for (i64 i = 0; i < n; i++) total += a[i] * b[i];
      result[only] = total;

  matrix_vector:
    params: {a: "in f32[rows, columns]", x: "in f32[columns]", y: "out f32[rows]"}
    math: fast
    over: {r: rows}
    body: |
      f32 total = 0;
      for (i64 c = 0; c < columns; c++) total += a[r, c] * x[c];
      y[r] = total;

  matrix_vector_bf16:
    params: {a: "in bf16[rows, columns]", x: "in bf16[columns]", y: "out bf16[rows]"}
    math: fast
    over: {r: rows}
    body: |
      f32 total = 0;
      for (i64 c = 0; c < columns; c++) total += a[r, c] * x[c];
      y[r] = (bf16)total;

  vector_matrix:
    params: {x: "in f32[rows]", a: "in f32[rows, columns]", y: "out f32[columns]"}
    math: fast
    over: {c: columns}
    body: |
      f32 total = 0;
      for (i64 r = 0; r < rows; r++) total += x[r] * a[r, c];
      y[c] = total;

  row_argmax:
    params: {x: "in f32[rows, columns]", places: "out i64[rows]"}
    math: fast
    over: {r: rows}
    body: |
      f32 best = -INFINITY;
      i64 place = 0;
      for (i64 c = 0; c < columns; c++)
        if (x[r, c] > best) {
          best = x[r, c];
          place = c;
        }
      places[r] = place;

  softmax:
    params: {x: "in f32[rows, columns]", y: "out f32[rows, columns]"}
    math: fast
    over: {r: rows}
    body: |
      f32 peak = -INFINITY, total = 0;
      for (i64 c = 0; c < columns; c++) peak = fmax(peak, x[r, c]);
      for (i64 c = 0; c < columns; c++) total += exp(x[r, c] - peak);
      for (i64 c = 0; c < columns; c++) y[r, c] = exp(x[r, c] - peak) / total;

  layer_norm:
    params:
      x: in f32[rows, columns]
      gain: in f32[columns]
      bias: in f32[columns]
      y: out f32[rows, columns]
    math: fast
    over: {r: rows}
    body: |
      f32 total = 0, squares = 0;
      for (i64 c = 0; c < columns; c++) total += x[r, c];
      f32 centre = total / columns;
      for (i64 c = 0; c < columns; c++) squares += (x[r, c] - centre) * (x[r, c] - centre);
      f32 scale = rsqrt(squares / columns + 1e-5);
      for (i64 c = 0; c < columns; c++) y[r, c] = (x[r, c] - centre) * scale * gain[c] + bias[c];

  rms_norm_bf16:
    params: {x: "in bf16[rows, columns]", gain: "in bf16[columns]", y: "out bf16[rows, columns]"}
    math: fast
    over: {r: rows}
    body: |
      f32 squares = 0;
      for (i64 c = 0; c < columns; c++) squares += x[r, c] * x[r, c];
      f32 scale = rsqrt(squares / columns + 1e-5);
      for (i64 c = 0; c < columns; c++) y[r, c] = (bf16)(x[r, c] * scale * gain[c]);

pipelines:
  standardize:
    params: {x: "in f32[rows, columns]", y: "out f32[rows, columns]"}
    body: |
      y = (x - mean(x, axis=1, keepdims=true)) / sqrt(var(x, axis=1, keepdims=true) + 1e-5);

# `@` in pipelines, for the step `numpy`.
module: loops_operator
pipelines:
  plain:
    params: {a: "in f32[m, k]", b: "in f32[k, n]", c: "out f32[m, n]"}
    body: c = a @ b;
  right_transposed:
    params: {a: "in f32[m, k]", b: "in f32[n, k]", c: "out f32[m, n]"}
    body: c = a @ transpose(b);
  left_transposed:
    params: {a: "in f32[k, m]", b: "in f32[k, n]", c: "out f32[m, n]"}
    body: c = transpose(a) @ b;

  # A language model's token reads each of many matrices once.
  layers_by_vector:
    params: {w: "in f32[layers, n, k]", x: "in f32[k]", y: "out f32[layers, n]"}
    body: for (i64 i = 0; i < layers; i++) y[i] = w[i] @ x;
  vector_by_layers:
    params: {x: "in f32[k]", w: "in f32[layers, k, n]", y: "out f32[layers, n]"}
    body: for (i64 i = 0; i < layers; i++) y[i] = x @ w[i];

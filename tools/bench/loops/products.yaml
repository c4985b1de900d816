# Loops whose operands are shared among indices. Each sum must keep its order.
module: loops_products
kernels:
  product:
    params: {a: "in f32[m, k]", b: "in f32[k, n]", c: "out f32[m, n]"}
    over: {i: m, j: n}
    body: |
      f32 total = 0;
      for (i64 p = 0; p < k; p++) total += a[i, p] * b[p, j];
      c[i, j] = total;

  linear_layer:
    params: {x: "in f32[m, k]", weights: "in f32[n, k]", bias: "in f32[n]", y: "out f32[m, n]"}
    over: {i: m, j: n}
    body: |
      f32 total = bias[j];
      for (i64 p = 0; p < k; p++) total += x[i, p] * weights[j, p];
      y[i, j] = total;

  batched_product:
    params: {a: "in f32[batch, m, k]", b: "in f32[batch, k, n]", c: "out f32[batch, m, n]"}
    over: {item: batch, i: m, j: n}
    body: |
      f32 total = 0;
      for (i64 p = 0; p < k; p++) total += a[item, i, p] * b[item, p, j];
      c[item, i, j] = total;

  distances:
    params: {a: "in f32[m, k]", b: "in f32[n, k]", apart: "out f32[m, n]"}
    over: {i: m, j: n}
    body: |
      f32 squares = 0;
      for (i64 p = 0; p < k; p++) {
        f32 gap = a[i, p] - b[j, p];
        squares += gap * gap;
      }
      apart[i, j] = sqrt(squares);

  shortest_paths:
    params: {lengths: "in f32[n, n]", shorter: "out f32[n, n]"}
    over: {i: n, j: n}
    body: |
      f32 best = INFINITY;
      for (i64 via = 0; via < n; via++) best = fmin(best, lengths[i, via] + lengths[via, j]);
      shorter[i, j] = best;

  signal_filter:
    params: {x: "in f32[n + taps - 1]", weights: "in f32[taps]", y: "out f32[n]"}
    over: {i: n}
    body: |
      f32 total = 0;
      for (i64 t = 0; t < taps; t++) total += weights[t] * x[i + t];
      y[i] = total;

  image_filter:
    params:
      image: in f32[height + 4, width + 4]
      weights: in f32[5, 5]
      filtered: out f32[height, width]
    over: {y: height, x: width}
    body: |
      f32 total = 0;
      for (i64 dy = 0; dy < 5; dy++)
        for (i64 dx = 0; dx < 5; dx++) total += weights[dy, dx] * image[y + dy, x + dx];
      filtered[y, x] = total;

  convolution_layer:
    params:
      images: in f32[batch, channels, side + 2, side + 2]
      weights: in f32[filters, channels, 3, 3]
      maps: out f32[batch, filters, side, side]
    over: {item: batch, f: filters, y: side, x: side}
    body: |
      f32 total = 0;
      for (i64 c = 0; c < channels; c++)
        for (i64 dy = 0; dy < 3; dy++)
          for (i64 dx = 0; dx < 3; dx++)
            total += weights[f, c, dy, dx] * images[item, c, y + dy, x + dx];
      maps[item, f, y, x] = total;

# The gradients of both norms. Only a layer norm is CENTERED.
kernels:
  norm_gradients:
    doc: |
      A row's gradient is what is left of grad_y * w without its parts along the normalised row and,
      if it is centered, along a row of ones. The gradient of w needs the centers and the scales.
    types: [T]
    sizes: {CENTERED: [0, 1]}
    params:
      x: in T[rows, d]
      w: in T[d]
      eps: f32
      grad_y: in T[rows, d]
      CENTERED: bool
      grad_x: out T[rows, d]
      centers: out f32[rows]
      scales: out f32[rows]
    over: {r: rows}
    body: |
      f32 center = CENTERED ? sum((f32)x[r]) / d : 0;
      auto away = x[r] - center;
      auto g = grad_y[r] * w;
      f32 squares = sum(away * away), along = sum(g * away), level = CENTERED ? sum(g) / d : 0;
      f32 scale = rsqrt(squares / d + eps), slope = along / d * scale * scale;
      grad_x[r] = (T)((g - level - away * slope) * scale);
      centers[r] = center;
      scales[r] = scale;

  rmsnorm_weights:
    types: [T]
    params: &sums
      x: in T[rows, d]
      grad_y: in T[rows, d]
      scales: in f32[rows]
      grad_w: out T[d]
    over: {j: d}
    body: grad_w[j] = (T)sum(grad_y[:, j] * x[:, j] * scales);

  layernorm_weights:
    types: [T]
    params:
      <<: *sums
      centers: in f32[rows]
      grad_b: out T[d]
    math: fast # so that one loop may share both sums among threads
    over: {j: d}
    body: |
      f32 of_w = 0, of_b = 0;
      for (i64 r = 0; r < rows; r++) {
        of_w += grad_y[r, j] * (x[r, j] - centers[r]) * scales[r];
        of_b += grad_y[r, j];
      }
      grad_w[j] = (T)of_w;
      grad_b[j] = (T)of_b;

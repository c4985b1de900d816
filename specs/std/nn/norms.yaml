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

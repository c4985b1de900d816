# The gradients of both norms. Only a layer norm is CENTERED, and has a bias.
#
# With `unit` for a normalised row and g for grad_y * w, a row's gradient is what is left of g
# without its parts along `unit` and, if it is centered, along a row of ones.
constants:
  NORM_PARTS: 528 # blocks that fill a large GPU
  NORM_TILE: 4096 # elements that a block takes at a time, if its rows are shorter

kernels:
  norm_gradients_in_tiles:
    doc: It reads x and grad_y once. Each part has its own sums for the gradients of w and b.
    types: [T]
    sizes: {CENTERED: [0, 1], D: [1024, 4096, 8192]}
    params:
      <<: &given
        x: in T[rows, d]
        w: in T[d]
        eps: f32
        grad_y: in T[rows, d]
        CENTERED: bool
        grad_x: out T[rows, d]
      D: i32
      of_w: out f32[parts, d]
      of_b: "out f32[CENTERED ? parts : 0, d]"
    requires: [d <= D]
    tiles: {part: parts}
    body: |
      const i32 R = max(NORM_TILE / D, 1);
      f32 w_sums[R, D], b_sums[R, D];
      for (i64 r = part * R; r < rows; r += parts * R) {
        auto unit = (f32)x[r +: R, 0 +: D];
        auto given = (f32)grad_y[r +: R, 0 +: D];
        if (CENTERED) unit -= mean(unit, axis=1, keepdims=true);
        auto scale = rsqrt(mean(unit * unit, axis=1, keepdims=true) + eps);
        unit *= scale;
        w_sums += given * unit;
        if (CENTERED) b_sums += given;
        given *= w[0 +: D];
        auto along = mean(given * unit, axis=1, keepdims=true);
        if (CENTERED) given -= mean(given, axis=1, keepdims=true);
        grad_x[r +: R, 0 +: D] = (T)((given - unit * along) * scale);
      }
      of_w[part, 0 +: D] = sum(w_sums, axis=0);
      if (CENTERED) of_b[part, 0 +: D] = sum(b_sums, axis=0);

  norm_gradients_of_rows:
    types: [T]
    sizes: {CENTERED: [0, 1]}
    params:
      <<: *given
      centers: out f32[rows]
      scales: out f32[rows]
    over: {r: rows}
    body: |
      f32 center = CENTERED ? sum((f32)x[r]) / d : 0;
      auto away = x[r] - center;
      f32 scale = rsqrt(sum(away * away) / d + eps);
      auto g = grad_y[r] * w;
      f32 along = sum(g * away) / d * scale * scale, level = CENTERED ? sum(g) / d : 0;
      grad_x[r] = (T)((g - level - away * along) * scale);
      centers[r] = center;
      scales[r] = scale;

pipelines:
  norm_gradients:
    types: [T]
    sizes: {CENTERED: [0, 1]}
    params:
      <<: *given
      grad_w: out T[d]
      grad_b: "out T[CENTERED ? d : 0]"
    body: |
      if (on_cpu() || d > 8192) {
        auto centers = empty(f32, rows), scales = empty(f32, rows);
        norm_gradients_of_rows(x, w, eps, grad_y, CENTERED, grad_x, centers, scales);
        grad_w = (T)sum(grad_y * (x - centers[:, None]) * scales[:, None], axis=0);
        if (CENTERED) grad_b = (T)sum((f32)grad_y, axis=0);
        return;
      }
      i64 parts = min(ceil_div(rows, 4), NORM_PARTS);
      auto of_w = empty(f32, parts, d), of_b = empty(f32, CENTERED ? parts : 0, d);
      if (d <= 1024) norm_gradients_in_tiles(x, w, eps, grad_y, CENTERED, grad_x, 1024, of_w, of_b);
      else if (d <= 4096)
        norm_gradients_in_tiles(x, w, eps, grad_y, CENTERED, grad_x, 4096, of_w, of_b);
      else norm_gradients_in_tiles(x, w, eps, grad_y, CENTERED, grad_x, 8192, of_w, of_b);
      grad_w = (T)sum(of_w, axis=0);
      if (CENTERED) grad_b = (T)sum(of_b, axis=0);

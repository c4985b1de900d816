# The gradients of both norms. Only a layer norm is CENTERED, and has a bias.
#
# A row's gradient is what is left of grad_y * w without its parts along the normalised row and, if
# it is centered, along a row of ones.
constants:
  NORM_RUN: 8 # columns of a thread
  NORM_PROCESSORS: 132 # of a large GPU, each of which holds 32 of these warps

functions:
  norm_totals:
    doc: Sums each value over the block. Successive calls must take turns at two rooms.
    params: {values: "inout f32[count]", room: "inout f32[places, 32]"}
    body: |
      i32 lane = get_local_id(0) % 32;
      for (i32 i = 0; i < count; i++) {
        f32 total = warp_sum(values[i]);
        if (lane == 0) room[i, get_local_id(0) / 32] = total;
      }
      barrier();
      for (i32 i = 0; i < count; i++)
        values[i] = warp_sum(lane < get_local_size(0) / 32 ? room[i, lane] : 0);

kernels:
  norm_gradients_at_once:
    doc: |
      It reads x and grad_y once. A thread keeps its columns from row to row, and so sums its
      block's part of the gradients of w and b.
    types: [T]
    sizes: {CENTERED: [0, 1]}
    params:
      <<: &given
        x: in T[rows, d]
        w: in T[d]
        eps: f32
        grad_y: in T[rows, d]
        CENTERED: bool
        grad_x: out T[rows, d]
      partial: "out f32[CENTERED ? 2 : 1, parts, d]"
    requires: [d > 0, d % NORM_RUN == 0, d <= 1024 * NORM_RUN]
    grid: [parts]
    block: ["ceil_div(d, 32 * NORM_RUN) * 32"]
    body: |
      const i32 run = NORM_RUN, kinds = CENTERED ? 3 : 2;
      shared f32 rooms[2][kinds][32];
      // Spare threads repeat the last one, and count for nothing.
      bool is_live = get_local_id(0) < d / run;
      i64 first = min(get_local_id(0), d / run - 1) * run;
      f32 share = is_live ? 1 / (f32)d : 0, weights[run], of_w[run], of_b[run];
      for (i32 j = 0; j < run; j++) weights[j] = w[first + j];
      i32 turn = 0;
      for (i64 r = get_group_id(0); r < rows; r += parts, turn ^= 1) {
        f32 away[run], given[run], center[1], means[kinds];
        for (i32 j = 0; j < run; j++) {
          away[j] = x[r, first + j];
          given[j] = grad_y[r, first + j];
        }
        if (CENTERED) {
          center[0] = sum(away) * share;
          norm_totals(center, rooms[0]);
          away -= center[0];
          means[kinds - 1] = sum(given * weights) * share;
        }
        means[0] = sum(away * away) * share;
        means[1] = sum(given * weights * away) * share;
        norm_totals(means, rooms[CENTERED ? 1 : turn]);
        f32 scale = rsqrt(means[0] + eps), slope = means[1] * scale * scale;
        f32 level = CENTERED ? means[kinds - 1] : 0;
        if (is_live)
          for (i32 j = 0; j < run; j++)
            grad_x[r, first + j] = (T)((given[j] * weights[j] - level - away[j] * slope) * scale);
        of_w += given * away * scale;
        of_b += given;
      }
      for (i32 j = 0; is_live && j < run; j++) {
        partial[0, get_group_id(0), first + j] = of_w[j];
        if (CENTERED) partial[CENTERED ? 1 : 0, get_group_id(0), first + j] = of_b[j];
      }

  norm_add_parts:
    types: [T]
    params: {partial: "in f32[parts, d]", total: "out T[d]"}
    over: {j: d}
    body: total[j] = (T)sum(partial[:, j]);

  # ---- For the CPU, and for rows of other lengths.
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
      auto g = grad_y[r] * w;
      f32 squares = sum(away * away), along = sum(g * away), level = CENTERED ? sum(g) / d : 0;
      f32 scale = rsqrt(squares / d + eps), slope = along / d * scale * scale;
      grad_x[r] = (T)((g - level - away * slope) * scale);
      centers[r] = center;
      scales[r] = scale;

  norm_gradients_of_columns:
    types: [T]
    sizes: {CENTERED: [0, 1]}
    params:
      x: in T[rows, d]
      grad_y: in T[rows, d]
      centers: in f32[rows]
      scales: in f32[rows]
      CENTERED: bool
      grad_w: out T[d]
      grad_b: "out T[CENTERED ? d : 0]"
    over: {j: d}
    body: |
      grad_w[j] = (T)sum(grad_y[:, j] * (x[:, j] - centers) * scales);
      if (CENTERED) grad_b[j] = (T)sum((f32)grad_y[:, j]);

pipelines:
  norm_gradients:
    types: [T]
    sizes: {CENTERED: [0, 1]}
    params:
      <<: *given
      grad_w: out T[d]
      grad_b: "out T[CENTERED ? d : 0]"
    body: |
      if (on_cpu() || d == 0 || d % NORM_RUN != 0 || d > 1024 * NORM_RUN) {
        auto centers = empty(f32, rows), scales = empty(f32, rows);
        norm_gradients_of_rows(x, w, eps, grad_y, CENTERED, grad_x, centers, scales);
        norm_gradients_of_columns(x, grad_y, centers, scales, CENTERED, grad_w, grad_b);
        return;
      }
      i64 blocks = NORM_PROCESSORS * (32 / ceil_div(d, 32 * NORM_RUN));
      auto partial = empty(f32, CENTERED ? 2 : 1, min(ceil_div(rows, 8), blocks), d);
      norm_gradients_at_once(x, w, eps, grad_y, CENTERED, grad_x, partial);
      norm_add_parts(partial[0], grad_w);
      if (CENTERED) norm_add_parts(partial[CENTERED ? 1 : 0], grad_b);

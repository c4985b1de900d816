# Loops along many rows, whose floats must stay in order.
module: loops_ordered
kernels:
  ordered_sums:
    params: {x: "in f32[rows, columns]", sums: "out f32[rows]"}
    over: {r: rows}
    body: |
      f32 total = 0;
      for (i64 c = 0; c < columns; c++) total += x[r, c];
      sums[r] = total;

  ordered_matrix_vector:
    params: {a: "in f32[rows, columns]", x: "in f32[columns]", y: "out f32[rows]"}
    over: {r: rows}
    body: |
      f32 total = 0;
      for (i64 c = 0; c < columns; c++) total += a[r, c] * x[c];
      y[r] = total;

  running_totals:
    params: {x: "in f32[rows, columns]", totals: "out f32[rows, columns]"}
    over: {r: rows}
    body: |
      f32 total = 0;
      for (i64 c = 0; c < columns; c++) {
        total += x[r, c];
        totals[r, c] = total;
      }

  discounted_returns:
    params: {rewards: "in f32[episodes, steps]", returns: "out f32[episodes, steps]"}
    over: {e: episodes}
    body: |
      f32 future = 0;
      for (i64 t = steps - 1; t >= 0; t--) {
        future = 0.99 * future + rewards[e, t];
        returns[e, t] = future;
      }

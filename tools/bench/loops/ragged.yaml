# Loops whose lengths come from data, and may be regrouped.
module: loops_ragged
kernels:
  sparse_vector:
    params:
      starts: in i32[rows + 1]
      columns: in i32[entries]
      values: in f32[entries]
      x: in f32[rows]
      y: out f32[rows]
    math: fast
    over: {r: rows}
    body: |
      f32 total = 0;
      for (i32 j = starts[r]; j < starts[r + 1]; j++) total += values[j] * x[columns[j]];
      y[r] = total;

  sparse_dense:
    params:
      starts: in i32[rows + 1]
      columns: in i32[entries]
      values: in f32[entries]
      x: in f32[rows, depth]
      y: out f32[rows, depth]
    math: fast
    over: {r: rows, d: depth}
    body: |
      f32 total = 0;
      for (i32 j = starts[r]; j < starts[r + 1]; j++) total += values[j] * x[columns[j], d];
      y[r, d] = total;

  segment_sums:
    params: {starts: "in i32[segments + 1]", values: "in f32[entries]", sums: "out f32[segments]"}
    math: fast
    over: {s: segments}
    body: |
      f32 total = 0;
      for (i32 j = starts[s]; j < starts[s + 1]; j++) total += values[j];
      sums[s] = total;

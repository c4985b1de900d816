kernels:
  scale:
    params:
      x: in f32[n]
      y: out f32[n]
    over: {i: n}
    body: |
      y[i] = 2 * x;
      // 18: error: `x` is an array, but one value is needed here
      // fix: pick an element, as in x[i]; or reduce them all, as in sum(x)
      y[i] = median(x);
      // 14: error: unknown function `median`
      // fix: only a pipeline has it
      y[i] = x.sum;
      // 16: error: has no member `sum`
      // fix: call it as a function, as in sum(x)
  as_in_numpy:
    params: {x: "in f32[n]", y: "out f32[n]"}
    over: {i: n}
    body: y = 2 * x;
    # 11: error: this would assign the whole array again for each `i`, which the body never uses
    # fix: index each array, as in y[i] = x[i]; or move this to a pipeline
  by_one_index:
    params: {x: "in f32[n]", y: "out f32[n]"}
    over: {i: n}
    body: if (i == 0) y = 2 * x;
  flat_transpose:
    params: {a: "in f32[rows, cols]", b: "out f32[cols, rows]"}
    over: {r: rows, c: cols}
    body: b[c * rows + r] = a[r * cols + c];
    # 11: error: `b[c * rows + r]` is a whole row, but its index counts elements
    # fix: `b` takes 2 indices, one for each axis, as in b[i, j]
  flat_with_a_pitch:
    params: {a: "in f32[rows, cols]", b: "out f32[rows, cols]", pitch: i32}
    over: {r: rows, c: cols}
    body: |
      i64 i = r * pitch + c;
      b[i] = 2 * a[i];
      // 7: error: `b[i]` is a whole row, but its index counts elements
      // fix: For a whole row, write b[i, :]
  flat_by_its_guard:
    params: {a: "in f32[rows, cols]", b: "inout f32[rows, cols]"}
    threads: [rows * cols]
    body: |
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i >= rows * cols) return;
      b[i] += a[i];
      // 7: error: `b[i]` is a whole row, but its index counts elements
      // fix: `b` takes 2 indices
  rows_of_two_indices:
    params: {x: "in f32[batch, t, d]", y: "out f32[all, d]", z: "out f32[batch * d, d]", w: "out f32[all, d]"}
    over: {b: batch, p: t}
    body: |
      y[b * t + p] = x[b, p];
      z[b * d + p] = x[b, p];
      w[b * d + p, :] = x[b, p];

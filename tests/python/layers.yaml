# Kernels with gradients, and outputs of computed shapes, for the tests of kiln.load.
structs:
  Window: {size: i32, step: i32}

functions:
  steps_to_one:
    params: {start: i64}
    returns: i64
    body: |
      i64 steps = 0;
      for (i64 v = start + 1; true; steps++) {
        if (v == 1) break;
        if (v % 2 == 0) { v /= 2; continue; }
        v = 3 * v + 1;
      }
      return steps;
  by_cases:
    params: {v: i64}
    returns: i64
    body: |
      switch (v) { case 1: return 2; }
      return 3;

kernels:
  weigh:
    doc: y = a x w, row by row.
    types: &inexact {T: [f32, f64, c128]}
    params: {x: "in T[m, n]", w: "in T[n]", y: "out T[m, n]", a: f64}
    backward: weigh_backward
    over: {r: m, c: n}
    body: y[r, c] = (T)(a * x[r, c] * w[c]);

  weigh_backward:
    types: *inexact
    params:
      x: in T[m, n]
      w: in T[n]
      a: f64
      grad_y: in T[m, n]
      grad_x: out T[m, n]
      grad_w: out zeroed T[n]
    over: {c: n}
    body: |
      for (i64 r = 0; r < m; r++) {
        grad_x[r, c] = (T)(a * grad_y[r, c] * conj(w[c]));
        grad_w[c] += (T)(a * grad_y[r, c] * conj(x[r, c]));
      }

  split:
    params:
      x: in f64[n]
      fixed: in f64[]
      squares: out f64[n]
      cubes: out f64[n]
      signs: out f64[n]
    backward: split_backward
    over: {i: n}
    body: |
      squares[i] = x[i] * x[i] * fixed;
      cubes[i] = x[i] * x[i] * x[i];
      signs[i] = sign(x[i]);

  split_backward:
    params:
      grad_x: out f64[n]
      grad_cubes: in strided f64[n]
      grad_squares: in f64[n]
      x: in f64[n]
      fixed: in f64[]
    over: {i: n}
    body: grad_x[i] = 2 * x[i] * fixed * grad_squares[i] + 3 * x[i] * x[i] * grad_cubes[i];

  total:
    sizes: {N: [3, 5]}
    params: {x: "in bf16[N]", y: "out bf16[]"}
    backward: total_backward
    over: {i: 1}
    body: y = (bf16)sum(x);

  total_backward:
    params: {grad_y: "in bf16[]", grad_x: "out f32[n]"}
    over: {i: n}
    body: grad_x[i] = grad_y;

  first:
    params: {x: "in f64[n]", y: "out f64[]"}
    backward: first_backward
    over: {i: 1}
    body: y = x[0];

  first_backward:
    doc: Wrong, unless n is 1.
    params: {grad_y: "in f64[]", grad_x: "out f64[2]"}
    over: {i: 2}
    body: grad_x[i] = grad_y;

  gain:
    params: {x: "in f32[n]", c: f32x2, window: Window, k: i32, y: "out f32[n]"}
    backward: gain_backward
    over: {i: n}
    body: y[i] = c.x * window.size * k * x[i] + c.y;

  gain_backward:
    params: {c: f32x2, window: Window, k: i32, grad_y: "in f32[n]", grad_x: "out f32[n]"}
    over: {i: n}
    body: grad_x[i] = c.x * window.size * k * grad_y[i];

  pool:
    params: {x: "in f32[n]", k: i32, y: "out f32[ceil_div(n, k)]", gaps: "out f32[max(n - 1, 0)]"}
    requires: [k > 0]
    over: {i: n}
    body: |
      if (i % k == 0) y[i / k] = x[i];
      if (i > 0) gaps[i - 1] = x[i] - x[i - 1];

  formulas:
    params:
      x: in f32[n]
      k: i32
      scale: f32
      window: Window
      a: out zeroed u8[(n - window.size) / window.step + 3, (k - 9) % 4 + 3]
      b: "out zeroed u8[(i64)ceil(n * scale), n > 3 && k != 2 ? 1 << k : abs(k - 7)]"
      c: out zeroed u8[steps_to_one(n), 64 - clz(n), (u8)(n * 100) >> 5]
    over: {i: 0}
    body: a[0, 0] = b[0, 0] = c[0, 0, 0] = 1;

  cases:
    params: {x: "in f32[n]", y: "out zeroed u8[by_cases(n)]"}
    over: {i: 1}
    body: y[0] = 1;

  expect_positive:
    params: {x: "in f32[n]"}
    over: {i: n}
    body: assert(x[i] > 0);

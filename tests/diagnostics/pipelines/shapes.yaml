# Constant extents that disagree are an error where they meet, even in a branch.
constants: {WIDE: false}
functions:
  dot3: {params: {a: "in f32[3]", b: "in f32[3]"}, returns: f32, body: "return a[0] * b[0];"}
kernels:
  add:
    params: {a: "in f32[n]", b: "inout f32[n]"}
    over: {i: n}
    body: b[i] += a[i];
  windows:
    params: {x: "in f32[n]", y: "out f32[n]"}
    over: {i: n}
    body: |
      y[i] = dot3(x[i:i + 3], x[i - 1:i + 3]);
      // 31: error: `x[i - 1:i + 3]` has extent 4 on axis 0, but the parameter `b` is `in f32[3]`
      f32x4 v = x[i:i + 2];
      // 17: error: `x[i:i + 2]` has 2 elements, but f32x4 has 4 lanes
      y[i] += v.x;
pipelines:
  meetings:
    params: {k: i32, a: "inout f32[3]", b: "inout f32[4]", m: "inout f32[3, 4]", x: "inout f32[n]"}
    body: |
      if (k > 0) x = a * x + b;
      // 30: error: `b` has extent 4 on axis 0, which does not broadcast to the 3 of `a`
      m = m - sum(m, axis=1);
      // 15: error: `sum(m, axis=1)` has extent 3 on axis 0, which does not broadcast to the 4 of `m`
      m = transpose(m);
      // 11: error: `transpose(m)` has extent 4 on axis 0, which does not broadcast to the 3 of `m`
      m = transpose(m, (1, 0));
      // 11: error: `transpose(m, (1, 0))` has extent 4 on axis 0, which does not broadcast to the 3 of `m`
      m = transpose(m, (1, -1));
      // 24: error: `m` has 2 axes, and `transpose` needs each of them once
      m = transpose(m, (0, 1, 2));
      // 24: error: `m` has 2 axes, and `transpose` needs each of them once
      m = transpose(m, (1, 0, 1));
      // 24: error: `m` has 2 axes, and `transpose` needs each of them once
      b = diff(b);
      // 11: error: `diff(b)` has extent 3 on axis 0, which does not broadcast to the 4 of `b`
      auto all = cumsum(m)[2:];
      all += m[0];
      // 14: error: `m[0]` has extent 4 on axis 0, which does not broadcast to the 10 of `all`
      x[k:k + 1] = arange(2);
      // 20: error: `arange(2)` has extent 2 on axis 0, which does not broadcast to the 1 of `x[k:k + 1]`
      f32 t[len(a) + 2] = b;
      // 27: error: `b` has extent 4 on axis 0, which does not broadcast to the 5 of `t`
      add(m[:, 0] * 2, b);
      // 24: error: `b` has extent 4 on axis 0, but `m[:, 0] * 2` makes `n` 3
      swap(a, b);
      // 7: error: `a` has extent 3 on axis 0, so it cannot be swapped with `b`, which has 4
  neighbours:
    params: {k: i32, a: "inout f32[3]", b: "inout f32[4]", m: "inout f32[3, 4]", x: "inout f32[k]"}
    body: |
      m = a[:, None] * b + sum(m, axis=1, keepdims=true) + max(m, keepdims=true) + x;
      a = diff(b) + b[1:] + m[:, 0] + sum(m, axis=1) + b[:1];
      b = transpose(m)[:, 0] + reshape(m, 12)[8:];
      auto either = k > 0 ? m[0] : a;
      if (k > 0) b = either;
      if (WIDE) a = b;
      k = k - 3;
      a = x[k:len(x)];

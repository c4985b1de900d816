constants:
  TAPS: {type: "f32[2]", value: "{1, 2}"}
  TOTAL: sum(TAPS)
  # 10: error: unknown function `sum`
  # fix: only a body can call it
functions:
  first: {params: {v: "in f32[n]"}, returns: f32, body: "return v[0];"}
  fixed: {params: {v: "f32[3]"}, returns: f32, body: "return v[0];"}
  advance:
    params: {v: "inout f32[n]", k: i32}
    body: v += k;
    # 11: error: `v += k` could move a pointer, or change every element of `v`
kernels:
  pointers:
    params: {x: "in f32[n]", y: "inout f32[n]", k: i32}
    grid: [1]
    block: [1]
    body: |
      shared f32 tile[8];
      f32 own[4];
      x += k * 4;
      // 7: error: `x += k * 4` could move a pointer, or change every element of `x`
      y -= k;
      // 7: error: could move a pointer
      // fix: write y[:] -= k to change every element, or name a part: auto rest = y[k:];
      y++;
      // 7: error: could move a pointer
      // fix: write y[:] += 1 to change
      y = y + k;
      // 7: error: could move a pointer
      y = x;
      // 7: error: could move a pointer
      auto same = y;
      same += 4;
      // 7: error: could move a pointer
      auto p = x + k * n + 1;
      // 16: error: `x + k * n + 1` could be a pointer into `x`, or arithmetic on its elements
      // fix: x[i:] for those from i on, or x[:] + i to add to each
      auto q = k + tile;
      // 16: error: could be a pointer into `tile`
      y[0] = (own + 1)[k];
      // 14: error: could be a pointer into `own`
      y[0] = first(x + k);
      // 20: error: could be a pointer into `x`
  not_pointers:
    params: {x: "in f32[n]", y: "inout f32[n]", k: i32}
    grid: [1]
    block: [1]
    body: |
      f32 own[4];
      y[:] += k; y += 0.5; y *= k; y += x; y[:] = x + k; own += 1;
      auto rest = x[k:], raised = x[:] + k, more = own[:] + 1;
      y[0] = first(rest) + first(raised) + sum(x + k) + more[0];
  overlaps:
    params: {m: "inout f32[n, n]", y: "inout f32[n]", at: "in i32[n]", k: i32}
    over: {i: 1}
    body: |
      y[1:n - 1] = y[:n - 2] + y[2:];
      // 32: error: `y[2:]` overlaps `y[1:n - 1]`, and no order reads each element before it is written
      // fix: store the result in another array
      m -= m[k];
      // 12: error: `m[k]` overlaps `m`
      m = transpose(m);
      // 11: error: `transpose(m)` overlaps `m`
      m[:, 0] = m[0];
      // 17: error: `m[0]` overlaps `m[:, 0]`
      m[k] = m[k, at];
      // 14: error: `m[k, at]` overlaps `m[k]`
      y[at] = 0;
      // 7: error: a whole-array statement writes a buffer, a row or a slice
      // fix: write a loop that stores each element
  ordered:
    params: {m: "inout f32[n, n]", y: "inout f32[n]", at: "in i32[n]", k: i32}
    over: {i: 1}
    body: |
      y[2:] = y[1:n - 1] + y[:n - 2];
      y[4:8] = y[:4] + y[8:12];
      y /= y[0] + sum(y);
      m[1:] -= m[0];
      m[1] = m[0, at] + m[2];
      m[k] = m[k - 1] + m[k + 1];
      m[1:, 0] = m[0, 1:];
  allocations:
    params: {m: "inout f32[n, n]", x: "in f32[n]", z: "in c64[n]", y: "inout f32[n]"}
    over: {i: 1}
    body: |
      auto doubled = m[0] * 2;
      // 22: error: a kernel allocates nothing, so it cannot keep this array while `m` may change
      auto e = exp(x);
      e[0] = 1;
      // 7: error: `e` is worked out at each use, so it cannot be written
      y = sum(m, axis=1);
      // 11: error: a kernel allocates nothing, so its `sum` gives only one value
      y[0] = prod(z).real;
      // 14: error: only in a pipeline does `prod` take complex numbers
      y[0] = dot(x, x);
      // 18: error: `dot` takes vectors, such as f32x4
      // fix: for arrays, write sum(a * b)
  shapes:
    params: {m: "inout f32[n, n]", x: "in i32[n]", y: "inout f32[n]", k: i32, v: f32x4}
    over: {i: 1}
    body: |
      f32 three[3], four[4];
      three = four * 2;
      // 15: error: `four * 2` has extent 4 on axis 0, which does not broadcast to the 3 of `three`
      y[0] = sum(three + y[k:k + 2]);
      // 26: error: `y[k:k + 2]` has extent 2 on axis 0, which does not broadcast to the 3 of `three`
      y[0] = fixed(1);
      // 20: error: `1` is a number, but f32[3] is needed here
      y = m;
      // 11: error: `m` has 2 axes, but `y` has only 1
      y = x * k++;
      // 15: error: a whole-array expression runs once for each element, so it cannot write `k`
      y = x / 2 * 0.5;
      // 11: error: `x / 2` divides integers, so it loses its fraction
      y[0] = sum(x) / n * 0.5;
      // 14: error: divides integers
      y = ~(x > 0);
      // 11: error: `~` of a bool is never false
      if (x > 0) y[0] = 1;
      // 11: error: `x` is an array, but one value is needed here
      y[0] = where(v > 0 && v < 1, v, 0).x;
      // 20: error: vectors cannot be compared
      // 29: error: vectors cannot be compared
      sum(y);
      // 7: error: this is computed, and then nothing is done with it
  racing:
    params: {x: "in f32[t, d]", y: "inout f32[d]"}
    over: {r: t}
    body: y += x[r];
    # 11: error: may update this element of `y`

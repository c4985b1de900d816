kernels:
  split:
    params: &usual {a: "in f16[m, k]", b: "in f16[k, n]", w: "in f32[m, n]", ids: "in i32[m]",
                    q: "in f16[g, m, k]", y: "inout f32[m, n]", z: "inout f32[m]", s: i64}
    tiles: {r: m by 64, p: k by 64}
    body: |
      y[r +: 64, 0 +: 64] += a[r +: 64, p +: 64] @ b[p +: 64, 0 +: 64];
      // 7: error: several tiles may update this element of `y` at once, and lose each other's
      // fix: give each tile a window of its own, no longer than its step; or use an atomic, as in
  row_totals:
    params: *usual
    tiles: {r: m by 64, c: n by 64}
    body: |
      f32 t[64, 64];
      for (i64 p = 0; p < k; p += 64) {
        auto e = a[r +: 64, p +: 64] @ b[p +: 64, c +: 64];
        t = t * max(e, axis=1, keepdims=true) + (f16)e @ b[p +: 64, c +: 64];
      }
      z[r +: 64] += sum(t, axis=1);
      // 7: error: several tiles may update this element of `z` at once, and lose each other's
      // fix: give each tile a window of its own, no longer than its step; or use an atomic, as in
  one_total:
    params: *usual
    tiles: {r: m by 64, c: n by 64}
    body: |
      z[0] += sum(w[r +: 64, c +: 64]);
      // 7: error: several tiles may update this element of `z` at once, and lose each other's
      // fix: use an atomic, as in atomic_add(element, value)
  short_step:
    params: *usual
    tiles: {r: m by 32}
    body: |
      z[r +: 64] += 1;
      // 7: error: several tiles may update this element of `z` at once, and lose each other's
      // fix: give each tile a window of its own, no longer than its step; or use an atomic, as in
  halo:
    params: *usual
    tiles: {r: m by 64}
    body: |
      z[r +: 64] = z[r + 1 +: 64];
      // 20: error: `z` is read at an index that another tile may be writing; tiles run in any order
      // fix: read from one buffer and write to another
  turn:
    params: *usual
    tiles: {r: m by 64, c: n by 64}
    body: |
      y[r +: 64, c +: 64] = transpose(y[c +: 64, r +: 64]);
      // 29: error: `y` is read at an index that another tile may be writing; tiles run in any order
      // fix: read from one buffer and write to another
  apart:
    params: *usual
    tiles: {r: m by 64, c: n by 64}
    body: |
      y[r +: 64, c +: 64] += a[r +: 64] @ b[:, c +: 64];
      y[r +: 64, c +: 64] -= transpose(y[r +: 64, c +: 64]);
      if (c == 0) z[r +: 64] += 1;
  added_atomically:
    params: *usual
    tiles: {r: m by 64, c: n by 64}
    body: |
      atomic_add(z[r +: 64], sum(w[r +: 64, c +: 64], axis=1));
  guarded_step:
    params: *usual
    tiles: {r: m by 32}
    body: |
      if (r % 64 == 0) z[r +: 64] += 1;
  own_rows:
    params: *usual
    tiles: {r: m by 64}
    body: |
      y[r +: 64] *= 2;
      z[r +: 64] = z[r +: 64] * z[r];

kernels:
  shifted:
    params: &usual {a: "in f16[m, k]", b: "in f16[k, n]", w: "in f32[m, n]", ids: "in i32[m]",
                    q: "in f16[g, m, k]", y: "inout f32[m, n]", z: "inout f32[m]", s: i64}
    tiles: {r: m by 64}
    body: |
      y[r +: 64, 1:] = y[r +: 64, :n - 1];
      // 7: error: this reads elements that it may also write, and its right side is no tile that
      // fix: assign one window at a time, or store the result in another buffer

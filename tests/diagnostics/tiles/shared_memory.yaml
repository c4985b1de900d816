kernels:
  turned:
  # 3: error: the tiles of `turned` need 270336 bytes of a GPU's shared memory, past the limit of
  # fix: make the tiles smaller, by a factor of 2 or more
    params: &usual {a: "in f16[m, k]", b: "in f16[k, n]", w: "in f32[m, n]", ids: "in i32[m]",
                    q: "in f16[g, m, k]", y: "inout f32[m, n]", z: "inout f32[m]", s: i64}
    tiles: {r: m by 128, c: n by 256}
    body: |
      auto t = w[r +: 256, c +: 128] * 2;
      auto u = t + 1;
      y[r +: 128, c +: 256] = transpose(t) + transpose(u) + t[0, 0] + u[0, 0];
  vast:
  # 3: error: the tiles of `vast` need 1925120 bytes of a GPU's shared memory, past the limit of 227
  # fix: make the tiles smaller, by a factor of 9 or more
    params: *usual
    tiles: {r: m}
    body: |
      z[r] = sum(sum(w[0 +: 30000, 0 +: 30000], axis=0));

kernels:
  products:
    params: &usual {a: "in f16[m, k]", b: "in f16[k, n]", w: "in f32[m, n]", ids: "in i32[m]",
                    q: "in f16[g, m, k]", y: "inout f32[m, n]", z: "inout f32[m]", s: i64}
    tiles: {r: m by 64, c: n by 64}
    body: |
      auto t = y[r +: 64, c +: 64];
      t = a @ b[:, c +: 64];
      // 11: error: a product is a tile, so `a` needs a constant number of rows
      // fix: take a window of its rows, as in a[r +: 128]
      t = a[r +: 64] @ b;
      // 24: error: a product is a tile, so `b` needs a constant number of columns
      // fix: take a window of its columns, as in b[:, c +: 128]
      t = a[r:min(r + 64, m)] @ b[:, c +: 64];
      // 11: error: a product is a tile, so `a[r:min(r + 64, m)]` needs a constant number of rows
      // fix: take a window of its rows, as in a[r +: 128]
      t = w[r +: 64] @ b[:, c +: 64];
      // 11: error: both sides of `@` have one element type, but `w[r +: 64]` has f32 and `b[:, c +:
      // fix: cast one side, as in (f16)w[r +: 64]
      t = 2 * a[r +: 64] @ b[:, c +: 64];
      // 11: error: both sides of `@` have one element type, but `2 * a[r +: 64]` has f32 and `b[:,
      // fix: cast one side, as in (f16)(2 * a[r +: 64]); or, since `@` binds only as tightly as *,
      t = a[r +: 64, 0 +: 32] @ b[c +: 64, 0 +: 32];
      // 11: error: `a[r +: 64, 0 +: 32]` has 32 columns, but `b[c +: 64, 0 +: 32]` has 64 rows
      // fix: give both the same inner extent; or write transpose(b[c +: 64, 0 +: 32])
      t = (q[0 +: 2, r +: 64] @ b[:, c +: 64])[0];
      // 12: error: a tile has one or two axes, but `q[0 +: 2, r +: 64]` has 3
      // fix: give each of the others an index, as in x[h, r +: 64]
      t = a[r +: 64] @ q[:, :, c +: 64];
      // 24: error: a tile has one or two axes, but `q[:, :, c +: 64]` has 3
      // fix: give each of the others an index, as in x[h, r +: 64]
      t = sum(a[r +: 256] @ b[:, c +: 256]);
      // 15: error: this product is 256 by 256, which a GPU's registers cannot hold
      // fix: take smaller windows: up to 128 by 256, or 256 by 128
      t = sum(a[r +: 512] @ b[:, c +: 16]);
      // 15: error: this product is 512 by 16, which a GPU's registers cannot hold
      // fix: take smaller windows: up to 128 by 256, or 256 by 128

kernels:
  lengths:
    params: &usual {a: "in f16[m, k]", b: "in f16[k, n]", w: "in f32[m, n]", ids: "in i32[m]",
                    q: "in f16[g, m, k]", y: "inout f32[m, n]", z: "inout f32[m]", s: i64}
    tiles: {r: m by 64}
    body: |
      z[r +: s] = 1;
      // 14: error: a window's length must be a constant, but `s` is not
      z[r +: 0] = 1;
      // 14: error: a window's length is from 1 to 32768
      z[r +: 64] = z[ids[r +: 64] +: 64];
      // 22: error: a window has one start, but `ids[r +: 64]` is an array
      // fix: gather with the array alone, as in x[ids]
      const i32 B = 64;
      z[r +: B] = 1;
  shapes:
    params: *usual
    tiles: {r: m by 64, c: n by 64}
    body: |
      y[r +: 64, c +: 64] = sum(q[:, r +: 64, 0 +: 64], axis=0);
      // 33: error: a tile has one or two axes, but `q[:, r +: 64, 0 +: 64]` has 3
      // fix: give each of the others an index, as in x[h, r +: 64]
      f32 long_rows[64, n];
      // 11: error: `long_rows` is a tile, so its extents must be constants of 1 or more
      f32 large[512, 512];
      // 11: error: a tile that is worked out has at most 32768 elements, but `large` has more
      // fix: work in smaller tiles, such as 128 by 256
      y[r +: 64, c +: 64] = sum(w, axis=0);
      // 29: error: this gives a tile, so axis 1 of `w` needs a constant extent
      // fix: take a window of the axis that stays, as in x[r +: 16]
      auto rows = w[r +: 64] * 2;
      rows += 1;
      // 7: error: `rows` is worked out at each use, so it cannot be written
      // fix: only a tile is held, so take a window on each axis
      auto view = w[r +: 64, c +: 64];
      view *= 2;
      // 7: error: `w` is an `in` parameter, so it cannot be written
      // fix: `view` is a view of it; for a tile of your own, write auto view = copy(...)
  triton:
    params: *usual
    tiles: {r: m by 64, c: n by 64}
    body: |
      i64 first = program_id(0) * 64;
      // 19: error: this name is Triton's
      // fix: `tiles: {r: m by 64}` gives each tile's start, and the window x[r +: 64] loads or
      auto at = r + arange(64);
      z[at] = 1;
      // 7: error: a whole-array statement writes a buffer, a row or a slice, and `z[at]` is not one
      // fix: store a window, as in y[r +: 64]; or write a loop that stores each element
      auto total = zeros(64, 64);
      // 20: error: an array is made by declaring it
      // fix: write f32 a[n]; for zeros, or in a pipeline or among tiles f32 a[n] = 1; for another
      y[r +: 64, c +: 64] = dot(a[r +: 64], b[:, c +: 64]);
      // 33: error: `dot` takes vectors, such as f32x4
      // fix: for the product of two tiles, write a @ b
      y[r +: 64, c +: 64] = matmul(a[r +: 64], b[:, c +: 64]);
      // 29: error: unknown function `matmul`
      // fix: write a @ b
  atomics:
    params: *usual
    tiles: {r: m by 64}
    body: |
      auto old = atomic_add(z[r +: 64], 1);
      // 18: error: an atomic on a whole window gives no value, and must be a statement of its own
      atomic_add(z[ids[r +: 64]], 1);
      // 18: error: `atomic_add` takes an element or a window, but `z[ids[r +: 64]]` is a gather
      // fix: loop over the indices, as in for (i64 j = r; j < min(r + 64, n); j++)
      f32 own[64];
      atomic_add(own, 1);
      // 18: error: `atomic_add` takes an element of a buffer or of shared memory
      // fix: what only one thread sees needs no atomic
  complex:
    params: {u: "in c64[m]", o: "out f32[m]"}
    tiles: {r: m by 64}
    body: |
      o[r / 64] = sum(u[r +: 64]).real;
      // 19: error: a tile's `sum` takes no complex numbers
      // fix: reduce z.real and z.imag apart
  only_updated:
    params: {x: "in f32[m]", o: "out f32[m]"}
    tiles: {r: m by 64}
    body: |
      o[r +: 64] += x[r +: 64];
      // 7: error: `o` is only ever added to, but a plain `out` buffer is not cleared first
      // fix: declare it `out zeroed` to start from 0, or `inout` to add to what it holds
  never_written:
    params: {x: "in f32[m]", o: "out f32[m]"}
    # 30: error: `o` is an `out` buffer, but nothing writes it
    # fix: store its result; or declare it `in`, or `out zeroed`
    tiles: {r: m by 64}
    body: |
      assert(sum(x[r +: 64]) > 0);
  changes_with_it:
    params: {x: "inout f32[m, 2]"}
    tiles: {r: m by 64}
    body: |
      auto a = x[r +: 64, 0], b = x[r +: 64, 1];
      x[r +: 64, 0] = a - b;
      // 7: note: `x[r +: 64, 0]` is written here
      x[r +: 64, 1] = a + b;
      // 23: error: `a` is another name for `x[r +: 64, 0]`, so it has changed with it
  rounds_a_product:
    params: {a: "in f16[64, 64]", y: "out f16[64, 64]"}
    tiles: {r: 1}
    body: |
      y = a @ a;
      // 11: error: `a @ a` is f32, and would be rounded in f16
      // fix: keep it in f32, or say that the loss is meant: (f16)(a @ a)

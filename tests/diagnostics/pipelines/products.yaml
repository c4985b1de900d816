# What `@` refuses in a pipeline.
pipelines:
  extents:
    params:
      a: in f32[3, 4]
      b: in f32[5, 4]
      v: in f32[3]
      two: in f32[2, 3, 3]
      four: in f32[4, 3, 3]
      y: out f32[3, 3]
    body: |
      y = a @ b;
      // 11: error: `a` has 4 columns, but `b` has 5 rows
      // fix: write transpose(b)
      y = a @ v;
      // 11: error: `a` has 4 columns, but `v` has 3 elements
      y = v @ transpose(a);
      // 11: error: `v` has 3 elements, but `transpose(a)` has 4 rows
      y = sum(two @ four, axis=0);
      // 21: error: `four` has extent 4 on axis 0, which does not broadcast to the 2 of `two`
      y = a @ transpose(b);
      // 11: error: `a @ transpose(b)` has extent 5 on axis 1, which does not broadcast to the 3 of `y`
      y = two @ two;
      // 11: error: `two @ two` has 3 axes, but `y` has only 2
  elements:
    params: {scale: f32, a: "in f32[n, n]", h: "in f16[n, n]", w: "in i32[n, n]", y: "out f32[n, n]"}
    body: |
      y = scale @ a;
      // 11: error: `@` multiplies matrices and vectors, but `scale` is
      y = a @ h;
      // 11: error: both sides of `@` have one element type, but `a` has f32 and `h` has f16
      // fix: (f16)a
      y = a @ w;
      // 15: error: `@` takes floats or i8, but the elements of `w` are i32

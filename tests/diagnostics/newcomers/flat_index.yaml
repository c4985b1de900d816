kernels:
  transpose:
    params:
      a: in f32[rows, columns]
      b: out f32[columns, rows]
    over: {r: rows, c: columns}
    body: |
      f32 v = a[r * columns + c];
      // 15: error: `a[r * columns + c]` is an array, but one value is needed here
      // fix: `a` takes 2 indices, one for each axis, as in a[i, j]
      b(c, r) = v;
      // 7: error: `b` is an array of f32 with 2 axes, which cannot be called
      // fix: index it with [ ]

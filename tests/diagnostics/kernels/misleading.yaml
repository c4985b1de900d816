constants:
  HALF: 1024 // 2
  # 14: error: // starts a comment, and does not divide as in Python
  TILE: 32 // the side of a tile
functions:
  lost: {params: {v: i32}, body: v = 1;}
  # 34: error: `v` is passed by value, so the caller never sees this
kernels:
  scale:
    params:
      x: in f32[n]
      y: out f32[n]
    over: {i: n}
    body: |
      y[i] = 1;
      if (y[i] = 0) y[i] = 1;
      // 11: error: this condition assigns
      if ((y[i] = 0)) y[i] = 1;
      if (y[i] > 0); y[i] = 2;
      // 20: error: this `;` is all that the `if` controls
      y[i] = 1 / 2 * x[i];
      // 14: error: `1 / 2` divides integers, so it is 0
      y[i] = 4 / 2 * x[i] + (f32)(1 / 2);

kernels:
  scale:
    params:
      x: in f32[n]
      y: out f32[n]
    over: {i: n}
    body: |
      if (i > 0) y[i] = 1; y[i] = 2; else y[i] = 3;
      // 38: error: this `else` has no `if`
      case 1: y[i] = 0;
      // 7: error: a case label belongs directly inside a switch
      switch (i) { y[i] = 0; }
      // 20: error: expected `case` or `default`, but found `y`
      #pragma once
      // 7: error: the only pragma is `#pragma unroll`, on the line before a loop
      #pragma unroll
      // 7: error: `#pragma unroll` must come right before a loop
      y[i] = 0;
      long double wide = 0;
      // 12: error: there is no long double
      f32 twice(f32 v) { return 2 * v; }
      // 11: error: a function cannot be declared inside a body
      f32 a[2] = [1, 2];
      // 18: error: a list is written in braces
      return 1, 2;
      // 15: error: a function returns one value

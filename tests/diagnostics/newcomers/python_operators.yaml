kernels:
  scale:
    params:
      x: in f32[n]
      y: out f32[n]
    over: {i: n}
    body: |
      y[i] = x[i] ** 2;
      // 19: error: there is no ** operator
      // fix: write power(x, y), or x * x
      y[i] = x[i] ^ 2;
      // 14: error: `^` takes integers, but `x[i]` is f32
      // fix: `^` is exclusive or; a power is power(x, y), or x * x
      if (x[i] > 0 and x[i] < 1) y[i] = 0;
      // 20: error: `and` is Python's
      // fix: write &&
      if (not isnan(x[i])) y[i] = 0;
      // 11: error: `not` is Python's
      // fix: write !, and mind that it binds tightly: !(a < b)
      y[i] = x[i] if x[i] > 0 else 0;
      // 19: error: `a if condition else b` is Python's
      // fix: write condition ? a : b
      i64 middle = n // 2;
      // 21: error: expected `;` at the end of the statement
      // fix: add it before the //, which starts a comment; / divides integers
      y[i] = x[middle];
      if (0 < x[i] < 1) y[i] = 1;
      // 11: error: comparisons do not chain: this compares the first one's result, which is 0 or 1
      // fix: write a < b && b < c
      bool found = True;
      // 20: error: `True` and `False` are Python's
      // fix: write true or false
      y[i] = x[i] % 2;
      // 14: error: `%` takes integers, but `x[i]` is f32
      // fix: use fmod(x, y) as in C, or remainder(x, y) as in Python

pipelines:
  subscripts:
    params: {x: "inout f32[n]", m: "inout f32[r, n]", at: "in i32[n]"}
    body: |
      i32 row = 0;
      x = x[::0];
      // 15: error: a slice's step cannot be 0
      x = x[::0.5];
      // 15: error: a step must be an integer, but `0.5` is a float
      x = m[..., 0, ...];
      // 21: error: a pair of brackets takes only one `...`
      x = x[..., 0, 0];
      // 11: error: this has too many indices: `x` has 1 axis
      x[0] = sum(m[at[:, None, None, None]]);
      // 18: error: an array has at most 4 axes, but `m[at[:, None, None, None]]` would have 5
      m = m[row++:, at];
      // 11: error: a subscript beside an array of indices cannot change a variable
      m = reshape(m, -1, -1);
      // 26: error: an extent cannot be negative
      // fix: only one extent may be left as -1
      x = concatenate((x[:2], x[:2]))[::2] + x[:3];
      // 46: error: `x[:3]` has extent 3 on axis 0, which does not broadcast to the 2 of
  stores:
    params: {x: "in f32[n]", y: "inout f32[n]", m: "inout f32[r, n]", at: "in i32[n]", bytes: "inout u8[n]"}
    body: |
      y[at] += x;
      // 7: error: where an index repeats, `y[at]` would get only one of its updates
      // fix: write add_at(y, at, x) to count them all; or, if no index repeats, write y[unique(at)]
      y[at]--;
      // 7: error: where an index repeats, `y[at]` would get only one of its updates
      // fix: write add_at(y, at, -1) to count them all
      y[at] *= 2;
      // 7: error: where an index repeats, `y[at]` would get only one of its updates
      // fix: if no index repeats, write y[unique(at)]
      x[at] = 0;
      // 7: error: `x` is an `in` parameter, so it cannot be written
      y[at] = m;
      // 15: error: `m` has 2 axes, but `y[at]` has only 1
      add_at(bytes, at, 1);
      // 14: error: `add_at` adds to an array of floats of 16 bits or more, or of integers of 32 or 64, but `bytes` is
      add_at(y, 0, 1);
      // 17: error: `add_at` takes an array of indices, but `0` has none
      add_at(y, x > 0, 1);
      // 17: error: `add_at` takes indices, and not a mask
      add_at(y, (at, at), 1);
      // 17: error: this has too many indices: `y` has 1 axis
  unset:
    params: {at: "in i32[n]", counts: "out i32[k]"}
    body: |
      add_at(counts, at, 1);
      // 14: error: `counts`
  masks:
    params: {x: "inout f32[n]", m: "inout f32[n, n]", at: "in i32[n]"}
    body: |
      i32 row = 0;
      x[x < 0] = -x;
      // 18: error: `-x` would have to match what the mask selects, whose size is not known
      // fix: choose for each element, as in x = where(mask, y, x)
      m[x < 0, at] = 0;
      // 7: error: a mask cannot share its brackets with an array of indices
      m[x < 0, x > 0] = 0;
      // 16: error: a pair of brackets takes only one mask
      m[row++, x < 0] = 0;
      // 7: error: a subscript beside a mask cannot change a variable
      x[m < 0] = 0;
      // 7: error: this has too many indices: `x` has 1 axis
  joins:
    params: {x: "inout f32[n]", m: "inout f32[n, 3]", at: "in i64[n]", big: "in u64[n]"}
    body: |
      x = concatenate(x, x);
      // 11: error: `concatenate` takes two or more arrays, in parentheses of their own
      x = concatenate((x, 1));
      // 27: error: `concatenate` takes arrays of 1 to 4 axes, but `1` is i32
      x = concatenate((x, m));
      // 27: error: `m` has 2 axes, but `x` has 1
      m = concatenate((m, m[:, 1:]));
      // 27: error: `m[:, 1:]` has extent 2 on axis 1, so it cannot be joined to `m`, which has 3
      x = concatenate((at, big));
      // 23: error: none of these arrays has a type that holds the elements of all
      x = concatenate((at, x));
      // 23: error: none of these arrays has a type that holds the elements of all
      m = roll(m, (1, 2, 3), axis=(0, 1));
      // 11: error: `roll` is given 3 shifts for 2 axes
      m = roll(m, 1, axis=2);
      // 27: error: there is no axis 2 in `m`, which has 2 axes
kernels:
  rows:
    params: {m: "in f32[r, n]", at: "in i32[4]", y: "out f32[n]"}
    over: {i: n}
    body: |
      y[i] = sum(m[at]);
      // 18: error: an array as an index gathers elements, but `m[at]` would gather whole rows
      // fix: index every axis in one pair of brackets, as in m[at[:, None], arange(n)]
      y[i] = sum(m[0, ::2]) + m[..., i][0];
      // 25: error: a slice has a step only in a pipeline

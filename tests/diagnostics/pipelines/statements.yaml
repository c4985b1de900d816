structs:
  Body: {mass: f32}
pipelines:
  shapes:
    params: {x: "in f32[n]", m: "inout f32[r, c]", y: "inout f32[n]", total: "out f32[]"}
    body: |
      y = m;
      // 11: error: `m` has 2 axes, but `y` has only 1
      // fix: reduce it along an axis, as in sum(x, axis=0), or pick a row
      total = x;
      // 15: error: `x` is an array, but one value is needed here
      if (x > 0) y = 1;
      // 11: error: `x` is an array, but one value is needed here
      x = y;
      // 7: error: `x` is an `in` parameter, so it cannot be written
      x[:, None] = 1;
      // 7: error: `x` is an `in` parameter, so it cannot be written
      m = m[None, None, None];
      // 11: error: a view has at most 4 axes, but this has 5
      m = transpose(total);
      // 21: error: an array is needed here, but `total` is f32
      m = m.T;
      // 13: error: `m` is an array of f32 with 2 axes, which has no member `T`
      // fix: call it as a function, as in transpose(m)
      y = (y * 2)[0] = 1;
      // 11: error: `(y * 2)[0]` is not a variable, so it cannot be written
      f32 deep[1][1][1][1][1] = {};
      m = deep + 1;
      // 11: error: an array in a whole-array expression has at most 4 axes
  effects:
    params: {x: "in f32[n]", y: "inout f32[n]", m: "inout f32[r, n]", bodies: "inout Body[n]"}
    body: |
      i32 row = 0;
      y = x + row++;
      // 15: error: a whole-array expression runs once for each element, so it cannot write `row`
      m[row++] += x;
      // 7: error: the target of a whole-array update cannot change a variable
      m[0] = y = x;
      // 14: error: an assignment to a whole array must be a statement of its own
      bodies.mass = x;
      // 7: error: a whole-array statement writes a buffer, a row or a slice, and `bodies.mass` is not one
      y = x[x > 0];
      // 13: error: an array of bool cannot select elements, since the result's size is not known
      // fix: keep the shape, as in where(mask, x, 0)
  masks_and_rows:
    params: {m: "in f32[n, n]", at: "in i32[n]", y: "inout f32[n]", z: "out f32[n, n]"}
    body: |
      y = where(~isnan(y), y, 0);
      // 17: error: `~` of a bool is never false, since it flips the bits of an i32
      // fix: write `!` for the opposite of a condition
      if (~any(y > 0)) y = 0;
      // 11: error: `~` of a bool is never false, since it flips the bits of an i32
      z = m[at[:, None], arange(n)] + m[0][at] + ~at;
  scratch:
    params: {x: "in f32[n]", y: "out f32[n]"}
    body: |
      f32 unsized[];
      // 11: error: a scratch buffer needs its extents
      f32 negative[-1];
      // 20: error: an extent cannot be negative
      f32 deep[n][n][n][n][n];
      // 11: error: a buffer has 1 to 4 extents, but this has 5
      auto untyped = empty(n);
      // 22: error: `empty` takes an element type, and then the extents
      auto shapeless = reshape(n, 1);
      // 24: error: `reshape` takes an array of at most 4 axes, and then its new extents
      y = zeros(n);
      // 11: error: an array is made by declaring it
      y = arange(1, n);
      // 11: error: `arange` takes 1 argument (count), but is given 2

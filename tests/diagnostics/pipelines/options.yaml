pipelines:
  axes:
    params: {m: "in f32[r, c]", y: "out f32[r]", at: "out i64[]"}
    body: |
      y = sum(m, axis=(0, 2));
      // 27: error: there is no axis 2 in `m`, which has 2 axes
      y = sum(m, axis=(1, -1));
      // 24: error: axis 1 is named twice
      y = sum(m, axis={0, 1});
      // 23: error: a list of axes is in parentheses
      at = argmax(m, axis=(0, 1));
      // 27: error: `argmax` works along one axis, not several
  options:
    params: {x: "in f32[n]", cube: "in f32[n, n, n, n]", down: bool, y: "out f32[n]"}
    body: |
      y = sort(x, descending=down);
      // 30: error: `descending` must be a constant, but `down` is not
      y = sort(x, reverse=true);
      // 19: error: `sort` takes no `reverse=`
      // fix: it takes `axis=` and `descending=`
      y = var(x, correction=1);
      // 18: error: `var` takes no `correction=`
      // fix: it takes `axis=`, `keepdims=` and `ddof=`
      y = quantile(x, cube[0, 0]);
      // 23: error: an array of `q` has one axis, but `cube[0, 0]` has 2
      auto q = quantile(cube, x, keepdims=true);
      // 16: error: an array has at most 4 axes, but this has 5
  searches:
    params: {m: "in f32[r, c]", y: "out i64[r]"}
    body: |
      y = searchsorted(m, 1);
      // 24: error: `searchsorted` looks in an array of numbers with one axis
      y = searchsorted(m[0], 1, side="up");
      // 38: error: `side` is "left" or "right"
      y = argtopk(m[0]);
      // 11: error: `argtopk` takes 2 arguments (x, k), but is given 1
      y = searchsorted(m[0], (f32x2){1, 2});
      // 30: error: `searchsorted` looks for numbers

structs:
  Body: {mass: f32}
pipelines:
  axes:
    params: {m: "in f32[r, c]", which: i32, y: "out f32[r]"}
    body: |
      y = sum(m, 1);
      // 11: error: `sum` takes 1 argument (x), but is given 2
      y = sum(m, axis=2);
      // 23: error: there is no axis 2 in `m`, which has 2 axes
      y = sum(m, axis=which);
      // 23: error: `axis` must be a constant, but `which` is not
      y = sum(m, dim=1);
      // 18: error: `sum` takes no `dim=`
      // fix: it takes `axis=` and `keepdims=`
      y = sum(m, axis=1, axis=0);
      // 26: error: `axis` is given twice
      y = sum(axis=1, m);
      // 23: error: an argument with no name cannot follow a named one
      y = cumsum(m[0], keepdims=true);
      // 24: error: `cumsum` takes no `keepdims=`
      // fix: it takes only `axis=`
  subjects:
    params: {x: "in f32[n]", bodies: "in Body[n]", total: "out f32[]"}
    body: |
      total = sum(n);
      // 19: error: `sum` takes an array of 1 to 4 axes, but `n` is i64
      total = sum(bodies);
      // 19: error: `sum` takes an array of numbers, but the elements of `bodies` are Body
      total = summ(x);
      // 15: error: unknown function `summ`
      // fix: did you mean `sum`?
      total = x.sum();
      // 17: error: `x` is an array of f32 with 1 axis, which has no member `sum`
      // fix: call it as a function, as in sum(x)
      sum(x);
      // 7: error: this is computed, and then nothing is done with it

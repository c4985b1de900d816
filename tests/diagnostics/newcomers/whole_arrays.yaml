kernels:
  scale:
    params:
      x: in f32[n]
      y: out f32[n]
    over: {i: n}
    body: |
      y[i] = 2 * x;
      // 18: error: `x` is an array, but one value is needed here
      // fix: pick an element, as in x[i]; or reduce them all, as in sum(x)
      y[i] = median(x);
      // 14: error: unknown function `median`
      // fix: only a pipeline has it
      y[i] = x.sum;
      // 16: error: has no member `sum`
      // fix: call it as a function, as in sum(x)
  as_in_numpy:
    params: {x: "in f32[n]", y: "out f32[n]"}
    over: {i: n}
    body: y = 2 * x;
    # 11: error: this would assign the whole array again for each `i`, which the body never uses
    # fix: index each array, as in y[i] = x[i]; or move this to a pipeline
  by_one_index:
    params: {x: "in f32[n]", y: "out f32[n]"}
    over: {i: n}
    body: if (i == 0) y = 2 * x;

functions:
  lane: {returns: i32, body: return get_local_id(0);}
  # 37: error: a pipeline has no blocks or threads of its own, so it cannot use `get_local_id`
kernels:
  copy:
    params: {x: "in f32[n]", y: "out f32[n]"}
    over: {i: n}
    body: y[i] = x[i];
  unshaped:
    params: {y: "out f32[n]"}
    body: y[get_global_id(0)] = median(y);
    # 33: error: unknown function `median`
    # fix: only a pipeline has it
pipelines:
  arguments:
    params: {x: "in f32[n]", m: "in f32[r, n]", y: "out f32[n]"}
    body: |
      copy(x);
      // 7: error: `copy` takes 2 arguments (x, y), but is given 1
      copy(m, y);
      // 12: error: `m` is an array of f32 with 2 axes, but this parameter is passed by reference and needs an array of f32 with 1 axis
      copy(x, y + 1);
      // 15: error: `y + 1` is not a variable, so it cannot be written
      cpy(x, y);
      // 7: error: unknown function `cpy`
      // fix: did you mean `copy`?
      f32 result = copy(x, y);
      // 20: error: a launch of `copy` gives no value, and must be a statement of its own
      copy(x, y, grid=1, block=1);
      // 18: error: `copy` takes no `grid=`
      unshaped(y);
      // 7: error: `unshaped` has no geometry of its own, so its launch needs `grid=` and `block=`
      // fix: end the arguments with grid=BLOCKS, block=THREADS; each may be a list, as in grid={4, 2}
      unshaped(y, grid={1, 1, 1, 1}, block=1);
      // 24: error: `grid` has 1 to 3 axes
  threads:
    params: {y: "out i32[n]"}
    requires: [on_cpu()]
    # 16: error: a requirement cannot depend on the device
    body: |
      barrier();
      // 7: error: a pipeline has no blocks or threads of its own, so it cannot use `barrier`
      y = lane();
  again:
    params: {y: "out i32[n]"}
    body: again(y);
    # 11: error: this call makes `again` recursive, and there is no recursion

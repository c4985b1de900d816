functions:
  inner: {params: {j: i32}, returns: f32, body: "f32 w[60000]; w[j] = 1; return w[j + 1];"}
  outer: {params: {j: i32}, returns: f32, body: "f32 w[60000]; w[j] = inner(j); return w[j + 1];"}
kernels:
  deep:
  # 3: error: with its calls, `deep` has 720000 bytes of local arrays at once, past the limit of 496
  # fix: keep the data in a buffer, and pass large arrays as `in`
    params: {j: i32, y: "out f32[]"}
    over: {i: 1}
    body: f32 w[60000]; w[j] = outer(j); y = w[j + 1];

pipelines:
  softmax:
    params: {x: "in f32[t, d]", y: "out f32[t, d]"}
    body: y = softmax(x);
  topk:
    params: {x: "in f32[t, d]", indices: "out i64[t, k]", values: "out f32[t, k]"}
    body: |
      values = topk(x, k);
      indices = argtopk(x, k);

import: [std/nn]
pipelines:
  plain:
    types: {T: [f16, bf16]}
    params: {a: "in T[m, k]", b: "in T[k, n]", y: "out T[m, n]"}
    body: y = (T)(a @ b);
  bytes:
    params: {a: "in i8[m, k]", w: "in i8[n, k]", y: "out i32[m, n]"}
    body: y = a @ transpose(w);
  eighths:
    params: {a: "in f8e4m3[m, k]", w: "in f8e4m3[n, k]", y: "out bf16[m, n]"}
    body: y = (bf16)(a @ transpose(w));
  layer:
    params: {x: "in bf16[m, k]", w: "in bf16[n, k]", bias: "in bf16[n]", y: "out bf16[m, n]"}
    body: y = (bf16)gelu(x @ transpose(w) + bias);
  rectified:
    params: {a: "in bf16[m, k]", b: "in bf16[k, n]", bias: "in f32[n]", y: "out bf16[m, n]"}
    body: y = (bf16)max(a @ b + bias, 0);
  attend_bf16:
    params:
      q: in bf16[batch, heads, n, d]
      k: in bf16[batch, groups, m, d]
      v: in bf16[batch, groups, m, d]
      scale: f32
      causal: bool
      o: out bf16[batch, heads, n, d]
    body: attention(q, k, v, scale, causal, o);

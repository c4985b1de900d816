# Transposes and other permutations.
module: loops_permutations
kernels:
  transpose_f32:
    params: {a: "in f32[rows, columns]", b: "out f32[columns, rows]"}
    over: {c: columns, r: rows}
    body: b[c, r] = a[r, c];

  transpose_bf16:
    params: {a: "in bf16[rows, columns]", b: "out bf16[columns, rows]"}
    over: {r: rows, c: columns}
    body: b[c, r] = a[r, c];

  channels_last:
    params:
      planes: in f32[batch, channels, side, side]
      pixels: out f32[batch, side, side, channels]
    over: {item: batch, y: side, x: side, c: channels}
    body: pixels[item, y, x, c] = planes[item, c, y, x];

  split_heads:
    params: {x: "in bf16[tokens, heads, depth]", y: "out bf16[heads, tokens, depth]"}
    over: {h: heads, t: tokens, d: depth}
    body: y[h, t, d] = x[t, h, d];

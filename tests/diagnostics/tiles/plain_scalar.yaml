kernels:
  clear:
    params: {z: "out f32[m]"}
    tiles: {r: m by 64}
    body: z[r +: 64] = 0;
    # 16: error: YAML takes this `: ` for the end of a key, which cuts the text in two
    # fix: put it in quotes, as "z[r +: 64] = 0;", or in a `|` block

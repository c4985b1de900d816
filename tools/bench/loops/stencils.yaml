# Stencils and element-wise work.
module: loops_stencils
kernels:
  five_points:
    params: {u: "in f32[height, width]", v: "out f32[height, width]"}
    over: {y: height, x: width}
    body: |
      if (y == 0 || y == height - 1 || x == 0 || x == width - 1) v[y, x] = u[y, x];
      else v[y, x] = 0.2 * (u[y, x] + u[y - 1, x] + u[y + 1, x] + u[y, x - 1] + u[y, x + 1]);

  seven_points:
    params: {u: "in f32[depth + 2, height + 2, width + 2]", v: "out f32[depth, height, width]"}
    over: {z: depth, y: height, x: width}
    body: |
      v[z, y, x] = u[z, y + 1, x + 1] + u[z + 2, y + 1, x + 1] + u[z + 1, y, x + 1]
                 + u[z + 1, y + 2, x + 1] + u[z + 1, y + 1, x] + u[z + 1, y + 1, x + 2]
                 - 6 * u[z + 1, y + 1, x + 1];

  scaled_sum:
    params: {x: "in f32[n]", y: "in f32[n]", z: "out f32[n]"}
    over: {i: n}
    body: z[i] = 1.5 * x[i] + y[i];

  bias_relu_bf16:
    params: {x: "in bf16[rows, columns]", bias: "in bf16[columns]", y: "out bf16[rows, columns]"}
    over: {r: rows, c: columns}
    body: y[r, c] = (bf16)fmax(x[r, c] + bias[c], 0);

  edges_u8:
    params: {image: "in u8[height, width + 1]", edges: "out u8[height, width]"}
    over: {y: height, x: width}
    body: edges[y, x] = (u8)abs(image[y, x + 1] - image[y, x]);

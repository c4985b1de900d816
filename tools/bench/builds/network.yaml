# A small neural network for each index: 16,384 products in loops of constant length.
kernels:
  run:
    params:
      inputs: in f32[n, 64]
      weights: in f32[4, 64, 64]
      score: out f32[n]
    over: {i: n}
    body: |
      f32 below[64], above[64];
      for (i32 unit = 0; unit < 64; unit++) below[unit] = inputs[i, unit];
      for (i32 layer = 0; layer < 4; layer++) {
        for (i32 unit = 0; unit < 64; unit++) {
          f32 total = 0;
          for (i32 from = 0; from < 64; from++) total += weights[layer, unit, from] * below[from];
          above[unit] = tanh(total);
        }
        below = above;
      }
      score[i] = below[0];

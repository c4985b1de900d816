# Three nested loops of constant length, which could all be unrolled, over a large local array.
kernels:
  run:
    params:
      matrices: inout f64[n, 32, 32]
    over: {i: n}
    body: |
      f64 m[32][32];
      for (i32 row = 0; row < 32; row++)
        for (i32 column = 0; column < 32; column++) m[row][column] = matrices[i, row, column];
      for (i32 pivot = 0; pivot < 32; pivot++)
        for (i32 row = pivot + 1; row < 32; row++) {
          m[row][pivot] /= m[pivot][pivot];
          for (i32 column = pivot + 1; column < 32; column++)
            m[row][column] -= m[row][pivot] * m[pivot][column];
        }
      for (i32 row = 0; row < 32; row++)
        for (i32 column = 0; column < 32; column++) matrices[i, row, column] = m[row][column];

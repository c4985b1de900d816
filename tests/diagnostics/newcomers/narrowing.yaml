kernels:
  scale:
    params:
      x: in f32[n]
      y: out f32[n]
    threads: [n]
    body: |
      int i = get_global_id(0);
      // 15: error: `get_global_id(0)` is i64, and may not fit in i32
      // fix: keep it in i64, or say that the loss is meant: (i32)get_global_id(0)
      unsigned t = threadIdx.x;
      unsigned int g = blockIdx.x * blockDim.x + threadIdx.x;
      size_t s = blockIdx.x * blockDim.x + threadIdx.x;
      int stride = blockDim.x * gridDim.x;
      for (int j = g; j < n; j += stride) y[j] = x[j];
      int hash = g * 2654435761u;
      // 18: error: `g` is u32, and may not fit in i32
      // fix: keep it in u32, or say that the loss is meant: (i32)(g * 2654435761u)
      int bin = x[i] * 10;
      // 17: error: `x[i] * 10` is f32, and would lose its fraction in i32
      // fix: keep it in f32, or say that the loss is meant: (i32)(x[i] * 10)
      y[i] = x[n / 2.0];
      // 16: error: an index must be an integer, but `n / 2.0` is a float
      // fix: convert it with a cast, such as (i64)

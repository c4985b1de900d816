# Kernels with threads of their own, as people bring them from CUDA. The checks stay on.
module: loops_pasted
kernels:
  pasted_product:
    params: {n: int, a: "in float[n * n]", b: "in float[n * n]", c: "out float[n * n]"}
    body: |
      int i = blockIdx.y * blockDim.y + threadIdx.y;
      int j = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n && j < n) {
        float total = 0;
        for (int p = 0; p < n; p++) total += a[i * n + p] * b[p * n + j];
        c[i * n + j] = total;
      }

  pasted_nearest:
    params: {queries: "in float[n]", sites: "in float[n]", gaps: "out float[n]"}
    body: |
      __shared__ float tile[256];
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      float query = i < n ? queries[i] : 0.0f, best = INFINITY;
      for (int start = 0; start < n; start += blockDim.x) {
        int j = start + threadIdx.x;
        tile[threadIdx.x] = j < n ? sites[j] : INFINITY;
        __syncthreads();
        #pragma unroll 32
        for (unsigned s = 0; s < blockDim.x; s++) best = fminf(best, fabsf(tile[s] - query));
        __syncthreads();
      }
      if (i < n) gaps[i] = best;

  pasted_intrinsics:
    params: {x: "in float[n]", y: "out float[n]"}
    body: |
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i >= n) return;
      float phase = x[i], total = 0;
      for (int wave = 1; wave <= 8; wave++)
        total += __expf(-phase * wave) * __sinf(phase * wave) + __powf(phase + wave, 0.4f);
      y[i] = total;

  pasted_registers:
    registers: 200
    params: {steps: int, before: "in double[40, n]", after: "out double[40, n]"}
    body: |
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i >= n) return;
      double ring[40];
      for (int j = 0; j < 40; j++) ring[j] = before[j][i];
      for (int step = 0; step < steps; step++)
        for (int j = 0; j < 40; j++) ring[j] += 0.001 * ring[(j + 7) % 40];
      for (int j = 0; j < 40; j++) after[j][i] = ring[j];

  pasted_wide_loads:
    params: {a: "in bf16[rows, columns]", x: "in bf16[columns]", y: "out bf16[rows]"}
    requires: [columns % 8 == 0]
    grid: ["ceil_div(rows, 4)"]
    block: [32, 4]
    body: |
      i64 r = blockIdx.x * 4 + threadIdx.y;
      if (r >= rows) return;
      f32 part = 0;
      for (i64 c = threadIdx.x * 8; c < columns; c += 32 * 8) {
        bf16x8 left = a[r, c:c + 8];
        bf16x8 right = x[c:c + 8];
        for (i32 lane = 0; lane < 8; lane++) part += left[lane] * right[lane];
      }
      f32 total = warp_sum(part);
      if (threadIdx.x == 0) y[r] = (bf16)total;

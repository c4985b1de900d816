kernels:
  scale:
    params:
      x: in f32[n]
      y: out f32[n]
    threads: [n]
    body: |
      other<<<1, 32>>>(x);
      // 12: error: a kernel cannot launch a kernel
      // fix: call its stub from C
      cudaDeviceSynchronize();
      // 7: error: CUDA's runtime cannot be called from a spec
      // fix: from C, call kiln_sync, kiln_upload, kiln_download or kiln_fill
      curandState state;
      // 7: error: there is no built-in random state
      // fix: import std/random, which has Philox and Sobol states
      float3 p = make_float3(1, 2, 3);
      // 7: error: a vector has 2, 4, 8 or 16 lanes
      // fix: use an array such as f32[3], or a struct
      // 18: error: a vector has 2, 4, 8 or 16 lanes
      // fix: use an array such as f32[3], or a struct
      y[0] = __shfl_down(x[0], 1);
      // 14: error: CUDA's warp functions without _sync are gone
      // fix: write warp_shuffle_down(x, delta), warp_ballot(condition) and so on
      y[0] = __saturatef(x[0]);
      // 14: error: a value is kept in a range with clamp
      // fix: write clamp(x, 0, 1)
      y[0] = __fmul_rn(x[0], x[1]);
      // 14: error: arithmetic always rounds to nearest
      // fix: use the operator, sqrt or fma; a cast, as in (f32)(a * b) + c, prevents fusing
      auto block = cg::this_thread_block();
      // 22: error: there are no namespaces, and no C++ libraries
      // fix: call a builtin by its plain name, as in min(a, b), printf(...) or barrier()
      y[0] = threadidx.x + blockIdx;
      // 14: error: unknown name `threadidx`
      // fix: did you mean `threadIdx`?
      // 28: error: `blockIdx` needs an axis
      // fix: write blockIdx.x
      y[0] = FLT_MIN + FLT_EPSILON + PI;
      // 38: error: pi has another name
      // fix: write M_PI
      sincosf(x[0], &y[0], &y[1]);
      // 7: error: no builtin gives two results
      // fix: use one call for each, such as sin(x) and cos(x)

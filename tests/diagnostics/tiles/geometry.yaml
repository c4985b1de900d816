kernels:
  run_time_step:
    params: &usual {a: "in f16[m, k]", b: "in f16[k, n]", w: "in f32[m, n]", ids: "in i32[m]",
                    q: "in f16[g, m, k]", y: "inout f32[m, n]", z: "inout f32[m]", s: i64}
    tiles: {r: m by s}
    # 21: error: the step of `tiles` must be a constant, but `s` is not
    body: |
      z[r +: 64] = 1;
  zero_step:
    params: *usual
    tiles: {r: m by 0}
    # 21: error: the step of `tiles` is from 1 to 32768
    body: |
      z[r +: 64] = 1;
  unknown_step:
    params: *usual
    tiles: {r: m by BLOCK}
    # 21: error: unknown name `BLOCK`
    # fix: list `BLOCK` under `constants:` if it is a step; an extent may also be a scalar
    body: |
      z[r +: 64] = 1;
  counts_tiles:
    params: *usual
    tiles: {r: (m + 63) / 64}
    body: |
      z[r +: 64] = 1;
      // 7: warning: `r` goes up by 1, so several tiles store to this window of 64
      // fix: under `tiles`, give the whole extent and the step: {r: n by 64}
  own_copies:
    params: *usual
    tiles: {r: m by 32}
    body: |
      y[r / 32, r +: 64] = 1;
  indices:
    params: *usual
    tiles: {r: m by 64, c: n by 64}
    body: |
      i64 c = 0;
      // 11: error: `c` is already declared
      // fix: `tiles` already gives `c` its value, so remove this
      r = 0;
      // 7: error: `r` is an index of `tiles`, so it cannot be written
      // fix: copy it into a variable of your own
  whole:
    params: *usual
    tiles: {r: m by 64, c: n by 64}
    body: |
      y = w * 2;
      // 7: error: this would assign the whole array again for each `c`, which the body never uses
      // fix: index each array, as in y[c +: 64] = x[c +: 64]; or move this to a pipeline
  thread_ids:
    params: *usual
    tiles: {r: m by 64}
    body: |
      z[r +: 64] = threadIdx.x;
      // 20: error: Kiln chooses the threads of a kernel with `tiles`, so it cannot use `threadIdx`
      // fix: work on whole tiles, as in sum(x[r +: 64]); or replace `tiles` with `grid` and `block`
  shares:
    params: *usual
    tiles: {r: m by 64}
    body: |
      shared f32 t[64];
      // 7: error: Kiln chooses the threads of a kernel with `tiles`, so it cannot use `shared`
      // fix: work on whole tiles, as in sum(x[r +: 64]); or replace `tiles` with `grid` and `block`
      z[r +: 64] = t;
  waits:
    params: *usual
    tiles: {r: m by 64}
    body: |
      barrier();
      // 7: error: Kiln chooses the threads of a kernel with `tiles`, so it cannot use `barrier`
      // fix: work on whole tiles, as in sum(x[r +: 64]); or replace `tiles` with `grid` and `block`
  outside:
    params: *usual
    over: {r: m}
    body: |
      z[r +: 64] = 1;
      // 11: error: a window stands only in the body of a kernel that has `tiles:`
      // fix: write the slice r:r + 64, which has to lie within the array
      y[r] = a[r] @ b;
      // 19: error: `@` stands only in a pipeline, or in the body of a kernel that has `tiles:`
      // fix: move it to one of those; for one element, write sum(a[i] * b[:, j])

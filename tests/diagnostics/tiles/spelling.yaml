kernels:
  turned_round:
    params: &usual {a: "in f16[m, k]", b: "in f16[k, n]", w: "in f32[m, n]", ids: "in i32[m]",
                    q: "in f16[g, m, k]", y: "inout f32[m, n]", z: "inout f32[m]", s: i64}
    tiles: {r: m by 64}
    body: |
      z[r:+64] = 1;
      // 10: error: `:+` is neither a window nor a plain slice
      // fix: write x[start +: length] for a window, or x[start:end] for a slice
  spaced:
    params: *usual
    tiles: {r: m by 64}
    body: |
      z[r + : 64] = 1;
      // 11: error: a window's `+:` has no space in it
      // fix: write x[start +: length]
  no_start:
    params: *usual
    tiles: {r: m by 64}
    body: |
      z[+: 64] = 1;
      // 9: error: a window needs its start
      // fix: write x[0 +: length]
  no_length:
    params: *usual
    tiles: {r: m by 64}
    body: |
      z[r +:] = 1;
      // 11: error: a window needs its length
      // fix: write x[start +: 64], or x[start:] for all the rest
  stepped:
    params: *usual
    tiles: {r: m by 64}
    body: |
      z[r +: 64:2] = 1;
      // 16: error: a window has no step
      // fix: gather instead, as in x[start + 2 * arange(64)]
  update:
    params: *usual
    tiles: {r: m by 64}
    body: |
      y[r +: 64, 0 +: 64] @= w[0 +: 64, 0 +: 64];
      // 27: error: there is no `@=`
      // fix: write a = a @ b
  no_step:
    params: *usual
    tiles: {r: m by}
    # 16: error: the step is missing after `by`
    # fix: give the extent and then the step, as in {r: m by 64}
    body: |
      z[r] = 1;
  no_extent:
    params: *usual
    tiles: {r: by 64}
    # 16: error: the extent is missing before `by`
    # fix: give the extent and then the step, as in {r: m by 64}
    body: |
      z[r] = 1;
  other_word:
    params: *usual
    tiles: {r: m step 64}
    # 18: error: expected `by` and a step, but found `step`
    body: |
      z[r] = 1;
  over_by:
    params: *usual
    over: {r: m by 64}
    # 17: error: only an index of `tiles` has a step
    # fix: write tiles: {r: m by 64}; or count the steps, as in (m + 63) / 64
    body: |
      z[r] = 1;

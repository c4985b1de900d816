kernels:
  with_over:
    params: &usual {a: "in f16[m, k]", b: "in f16[k, n]", w: "in f32[m, n]", ids: "in i32[m]",
                    q: "in f16[g, m, k]", y: "inout f32[m, n]", z: "inout f32[m]", s: i64}
    tiles: {r: m by 64}
    # 5: error: `tiles` cannot be combined with `over`
    over: {i: m}
    body: |
      z[r +: 64] = 1;
  with_grid:
    params: *usual
    tiles: {r: m by 64}
    grid: [1]
    # 5: error: `grid` cannot be combined with `tiles`
    body: |
      z[r +: 64] = 1;
  with_threads:
    params: *usual
    tiles: {r: m by 64}
    threads: [64]
    # 5: error: `threads` cannot be combined with `tiles`
    body: |
      z[r +: 64] = 1;
  with_block:
    params: *usual
    tiles: {r: m by 64}
    block: [64]
    # 5: error: `block` cannot be combined with `tiles`
    body: |
      z[r +: 64] = 1;
  with_registers:
    params: *usual
    tiles: {r: m by 64}
    registers: 64
    # 5: error: `registers` cannot be combined with `tiles`
    body: |
      z[r +: 64] = 1;
  sizes_alone:
    params: *usual
    tiles: [64, 64]
    # 13: error: each item of `tiles` must be one pair, with a name as its key
    # fix: name each index, and give its extent and step: tiles: {r: m by 64}
    body: |
      z[0] = 1;
  one_size:
    params: *usual
    tiles: 64
    # 12: error: `tiles` takes `key: value` pairs, but YAML reads this as text
    # fix: name each index, and give its extent and step: tiles: {r: m by 64}
    body: |
      z[0] = 1;
  five:
    params: *usual
    tiles: {r: m, c: m, d: m, e: m, f: m}
    # 5: error: `tiles` takes 1 to 4 indices, but has 5
    body: |
      z[r] = 1;

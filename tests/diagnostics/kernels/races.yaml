kernels:
  smooth:
    params: {x: "inout f32[n]"}
    over: {i: n - 1}
    body: x[i] = x[i] + x[i + 1];
    # 25: error: `x` is read at an index that another thread may be writing; indices run in any
    # 11: note: it is written here
  total:
    params: {x: "in f32[n]", sum: "out zeroed f32[]"}
    over: {i: n}
    body: sum += x[i];
    # 11: error: several indices may update this element of `sum` at once, and lose each other's
  histogram:
    params: {x: "in u8[n]", counts: "out zeroed u32[256]"}
    over: {i: n}
    body: counts[x[i]]++;
    # 11: error: several indices may update this element of `counts` at once, and lose each
  columns:
    params: {x: "in f32[m, n]", sums: "out zeroed f32[n]"}
    over: {r: m, c: n}
    body: sums[c] += x[r, c];
    # 11: error: several indices may update this element of `sums` at once, and lose each other's
  first_only:
    params: {count: "inout i32[]", n: i32}
    over: {i: n}
    body: if (i == 0) count++;
  after_a_return:
    params: {count: "inout i32[]", n: i32}
    over: {i: n}
    body: if (i) return; count++;
  flat:
    params: {x: "inout f32[m * n]", m: i32, n: i32}
    over: {r: m, c: n}
    body: x[r * n + c] *= 2;
  rows:
    params: {x: "in f32[m, n]", sums: "out zeroed f32[m]"}
    over: {r: m}
    body: for (i64 c = 0; c < n; c++) sums[r] += x[r, c];

kernels:
  lanes:
    params: {a: i64x2, b: u64x2, y: "out i64x2[]"}
    over: {i: 1}
    body: |
      y = (i64x2)min((i64x2)(a + b), a);
      y = (i64x2)min(a + b, a);
      // 22: error: a lane of `a + b` may be negative, or too large for an i64

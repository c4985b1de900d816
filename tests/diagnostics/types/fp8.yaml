kernels:
  k:
    params: {f: f32, a: "inout f8e4m3[n]", b: "inout f8e5m2[n]", h: "out f16[n]"}
    body: |
      a[0] = f;
      // 14: error: `f` is f32, and would be rounded in f8e4m3
      a[1] = b[1];
      // 14: error: `b[1]` is f8e5m2, and would be rounded in f8e4m3
      a[2] = 465;
      // 14: error: 465 does not fit in f8e4m3
      b[2] = INFINITY;
      // 14: error: INFINITY does not fit in f8e5m2
      a[3] = 0.0001;
      // 14: error: 0.0001 is too small for f8e4m3, and becomes 0
      atomic_add(a[0], 1);
      // 18: error: `atomic_add` takes an integer or a float of 32 or 64 bits, but this is f8e4m3
      h[0] = a[4];
      h[1] = b[4];
      a[5] = (f8e4m3)INFINITY;
      a[6] = 464;

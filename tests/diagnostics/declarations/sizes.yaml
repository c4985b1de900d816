kernels:
  empty_list: {sizes: {D: []}, body: ";"}
  # 24: error: a size needs the values to build it for
  names_alone: {sizes: [D], body: ";"}
  # 24: error: a size needs the values to build it for
  repeated: {sizes: {D: [4, 2 + 2]}, params: {D: i32}, body: ";"}
  # 29: error: 4 is listed twice
  fraction: {sizes: {D: [1.5]}, params: {D: i32}, body: ";"}
  # 26: error: a size must be an integer, but `1.5` is a float
  negative: {sizes: {D: [-1]}, params: {D: i32}, body: ";"}
  # 26: error: a size is from 0 to 2147483647
  hidden: {sizes: {D: [4]}, params: {x: "in f32[2 * D]"}, body: ";"}
  # 20: error: nothing in a call shows `D`
  real: {sizes: {D: [4]}, params: {D: f32}, body: ";"}
  # 18: error: a size is an extent, or an integer or a bool that is passed by value, but `D` is f32
  narrow: {sizes: {D: [256]}, params: {D: u8}, body: ";"}
  # 20: error: `D` is u8, so it cannot be 256
  twice: {types: {T: [f32]}, sizes: {T: [4]}, body: ";"}
  # 38: error: `T` is one of the `types` too
  many:
    sizes: {A: [1, 2, 3, 4, 5, 6, 7], B: [1, 2, 3, 4, 5, 6, 7], C: [1, 2, 3, 4, 5, 6]}
    # 65: error: with this, `sizes` passes the limit of 256 combinations
    params: {x: "in f32[A, B, C]"}
    body: ;
  body:
    sizes: {D: [2, 4], K: [1]}
    params: {K: i32, y: "out f32[D]"}
    over: {i: 1}
    body: |
      f32 t[D - 2];
      // 13: error: an array needs at least 1 element, but this is 0
      // -: note: in `body`, with D = 2, K = 1
      K = 2;
      // 7: error: `K` is a constant, so it cannot be written
      y[0] = 0;
  k:
    sizes: {D: [2, 4], K: [1, 3]}
    params: {K: i32, y: "out f32[D]"}
    requires: D * K < 12
    over: {i: D}
    body: y[i] = K;
pipelines:
  p:
    params: {y: "out f32[4]", z: "out f32[5]"}
    body: |
      k(2, y);
      // 9: error: `k` takes 1 or 3 as K, but here it is 2
      k(1, z);
      // 12: error: `k` takes 2 or 4 as D, but here it is 5
      k(3, y);
      // 7: error: `k` requires `D * K < 12`, but here D = 4, K = 3
  again:
    sizes: {D: [1, 2]}
    params: {y: "out f32[D]"}
    body: again(y);
    # 11: error: this call makes `again` recursive, and there is no recursion

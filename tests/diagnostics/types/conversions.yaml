structs:
  Pair: {a: i32, b: i32}
kernels:
  k:
    params: {w: i64, d: f64, s: i32, z: c64, v: f32x4, p: Pair, h: f16, x: "in f32[n]"}
    body: |
      i32 narrow = w;
      // 20: error: `w` is i64, and may not fit in i32
      f32 rounded = d;
      // 21: error: `d` is f64, and would be rounded in f32
      u32 positive = s;
      // 22: error: `s` is i32, and may be negative in u32
      f32 part = z;
      // 18: error: `z` is c64, and would lose its imaginary part in f32
      bool flag = s;
      // 19: error: `s` is i32, and may not fit in bool
      i32 whole = 2.5;
      // 19: error: `2.5` is a float, and would lose its fraction in i32
      u8 byte = 256;
      // 17: error: 256 does not fit in u8
      u32 below = -1;
      // 19: error: -1 does not fit in u32
      f16 large = 1e6;
      // 19: error: 1e6 does not fit in f16
      u8 size = sizeof(f64[64]);
      // 17: error: `sizeof(f64[64])`, which is 512, does not fit in u8
      f32 tiny = 1e-60;
      // 18: error: 1e-60 is too small for f32, and becomes 0
      i32 wrapped = 2000000000 + 2000000000;
      // 21: error: this is 4000000000, which wraps to -294967296 in i32
      f32 lane = v;
      // 18: error: `v` is f32x4, but f32 is needed here
      Pair pair = 1;
      // 19: error: `1` is a number, but Pair is needed here
      Pair copy = (f32[4]){1, 2};
      // 19: error: is f32, but Pair is needed here
      f32 three[3];
      f32x4 four = three;
      // 20: error: `three` has 3 elements, but f32x4 has 4 lanes
      s *= w + 1;
      // 12: error: `w` is i64, and may not fit in i32
      // fix: keep it in i64, or say that the loss is meant: s = (i32)(s * (w + 1))
      // These lose nothing.
      u8 masked = w & 255;
      i32 rest = w % 1000;
      i32 high = w >> 32;
      f16 same = h * h + 0.5;
      i64 index = s * 256 + s;

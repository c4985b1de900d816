structs:
  Pair: {a: i32, b: i32}
functions:
  nothing:
    body: return;
kernels:
  k:
    params: {f: f32, s: i32, z: c64, v: f32x4, u: f32x2, p: Pair, x: "in f32[n]", y: "in f32[n]"}
    body: |
      auto a = ~f;
      // 16: error: `~` takes an integer, but this is f32
      auto b = f << 1;
      // 16: error: `<<` takes integers, but `f` is f32
      auto c = v < v;
      // 16: error: vectors cannot be compared
      auto d = z < z;
      // 16: error: complex numbers have no order
      auto e = v + u;
      // 16: error: f32x4 and f32x2 cannot be combined lane by lane
      auto g = p + 1;
      // 16: error: a number is needed here, but `p` is the struct Pair
      auto h = nothing + 1;
      // 16: error: a number is needed here, but `nothing` is a function, fn()
      auto j = nothing() + 1;
      // 16: error: a number is needed here, but `nothing()` is a call that gives no value
      auto l = s / 0;
      // 16: error: this divides an integer by zero
      auto m = s ? p : 1;
      // 16: error: the two sides of this choice differ: one is the struct Pair, and the other is
      auto q = (nothing(), x);
      // 16: error: a comma cannot give a row or a slice
      auto r = &s;
      // 16: error: there are no pointers, so nothing has an address
      auto t = "text";
      // 16: error: a kernel cannot allocate text: a string is a format or a u8 array's initial
      // fix: a character is written 'a'; to build text, write into a u8 array with format(buffer,
      auto w = min({1, 2}, 3);
      // 20: error: nothing here says which type this list has
      auto name = f32;
      // 19: error: `f32` is a type, but a value is needed here
      auto other = k + 1;
      // 20: error: `k` is a kernel, but a value is needed here
      f32 part = real(f32);
      // 18: error: `real(f32)` is a type, but a value is needed here
      f32 row = f32[2];
      // 17: error: `f32[2]` is a type, but a value is needed here
      s == 1;
      // 7: error: this is computed, and then nothing is done with it

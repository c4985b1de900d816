# options: -D COUNT=2.5
# 1: error: `COUNT` is an integer constant, but this is not an integer
# fix: give a whole number, or declare it as a float, as in 2.0
constants:
  COUNT: 2
  SIZE: 2^10
  # 10: error: `^` is exclusive or, and not a power
  # fix: write power(2, 10); for exclusive or, write in hexadecimal
  TEN: 010
  # 8: error: the leading zero makes 010 octal, so it is 8
  # fix: write 10, or 0x8 for the octal value
structs:
  Body: {velocity: "f32[2]", tag: char}
kernels:
  arithmetic:
    params: {a: i32, p: "inout Body[n]", y: "out f32[n]"}
    body: |
      y[0] = a / 2;
      // 14: error: `a / 2` divides integers, so it loses its fraction
      // fix: write (f32)a / 2; or, if the fraction is meant to go, (f32)(a / 2)
      y[1] = p[0].tag < 0;
      // 14: error: `p[0].tag` is a `char`, which is unsigned in Kiln, so it is never negative
      // fix: declare it `signed char`, or `i8`
      y[1] = a - '0' < 10u;
      // 14: error: `a - '0'` may be negative, and C would then take it for a huge number
      // fix: write (u32)(a - '0') for C's meaning, or (i64)(a - '0') to keep the sign
      y[1] = a == 0xff800000;
      // 19: error: `a` is i32, which never holds 0xff800000, and integers compare by value
      // fix: to compare the bits, write (i32)0xff800000
      y[2] = (blockIdx.x * 73856093 ^ a) % 7;
      // 14: error: `(blockIdx.x * 73856093 ^ a)` wraps to negative numbers here, but not in CUDA C,
      // fix: write u after the large factor, so that the product is a u32
      auto v = p[0].velocity;
      v[0] = 1;
      // 7: error: `v` is a copy of `p[0].velocity`, which this would not change
      // fix: write `auto v = p[0].velocity[:]` to change the original, or copy(p[0].velocity) to ke
      swap(a, y[0]);
      // 7: error: `swap` takes two of one type, but one is i32, and the other is f32
      swap(y[0:a], y[a:]);
      // 7: error: a kernel cannot swap arrays whose size is set at run time
      // fix: swap their elements in a loop; or pick one by turns, as in auto now = step % 2 ? b : a
      auto kept = copy(y);
      // 19: error: a kernel allocates nothing, so it cannot copy an array whose size is set at run
      // fix: assign it to a local array, or to a buffer
      a;
      // 7: warning: this is computed, and then nothing is done with it
      if (a = p[0].tag) return;
      // 11: error: this condition assigns
      // fix: to compare, write ==; to assign, add parentheses round it
  bits_and_signs:
    params: {a: u32, b: u32, m: "inout f32[n, 4]", y: "out u64[3]"}
    grid: [1]
    block: [1]
    body: |
      y[0] = a & 1 == 0;
      // 14: error: `==` binds more tightly than `&`, which here takes its result of 0 or 1
      // fix: write (a & 1) == 0; or, for C's meaning, put `1 == 0` in parentheses
      y[1] = abs(a - b);
      // 18: error: `a - b` is u32, so it wraps and is never negative
      // fix: write (i64)a - (i64)b; or, if it is to wrap, (u32)(a - b)
      y[2] = a << 32 | b;
      // 14: error: `a` is u32, so this shifts all of its bits out
      // fix: write (u64)a << 32
      m[0, 0] = exp(-(a * a) / 2.0f);
      // 21: error: `-(a * a)` is u32, so it wraps, and gives a huge float in place of a negative one
      // fix: write -(i64)(a * a); or, if it is to wrap, (u32)-(a * a)
      auto p = m[0], q = m[1];
      swap(p, q);
      // 7: error: this could swap two pointers, or the elements of two arrays
      // fix: write swap(p[:], q[:]) for the elements; or pick one by turns
      swap(m[0], m[1, 1:]);
      // 7: error: `swap` takes two of one type, but one is f32[4], and the other is f32[3]
  unset:
    params: {x: "in i32[32]", y: "out i32[]", z: "out i32[32]"}
    # 47: error: `z` is an `out` buffer, but nothing writes it
    # fix: store its result; or declare it `in`, or `out zeroed`
    body: |
      shared i32 c, d;
      atomic_add(c, d);
      // 18: error: `c` is only ever updated, but shared memory starts with no set value
      // fix: give it its first value, and then call barrier()
      // 21: error: `d` is only ever read, but shared memory starts with no set value
      // fix: give it its first value, and then call barrier()
      if (x[0] > y) y = x[0];
      // 21: error: `y` is only ever updated, but a plain `out` buffer is not cleared first
      // fix: declare it `inout` and give it its first value, or `out zeroed` to start from 0
  trick:
    params: {y: "out i32[4]"}
    body: y[threadIdx.x] = threadIdx.x - 1 < 2;
    # 28: error: `threadIdx.x - 1` may be negative here, but would wrap in CUDA C, whose thread ids
    # fix: write (u32)(threadIdx.x - 1) for CUDA's meaning, or (i32)(threadIdx.x - 1) to keep the si
  stride:
    params: {y: "out i32[n]"}
    threads: 10000
    body: for (i64 j = get_global_id(0); j < n; j += gridDim.x * blockDim.x) y[j] = 1;
    # 66: error: `threads` may not fill the last block, so a stride made of `blockDim.x` counts thre
    # fix: stride by get_global_size(0); or give `grid` in place of `threads`
pipelines:
  names:
    params: {x: "inout f32[r, c]"}
    body: |
      auto old = x;
      x = x * 2;
      x = x - old;
      // 15: error: `old` is another name for `x`, so it has changed with it
      // fix: write `auto old = copy(x)` to keep the old elements, or `auto old = x[:]` to follow th
  axes:
    params: {x: "inout f32[r, c]"}
    body: x = x - max(x, 1);
    # 19: error: NumPy would take this 1 for an axis, but here it is a value
    # fix: write max(x, axis=1, keepdims=true) to reduce along that axis, or maximum(x, 1) to compar

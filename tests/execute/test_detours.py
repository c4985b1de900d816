"""Kernels that ptxas gets wrong without compiler/target/detours.c."""

import numpy as np
from harness import build, random, same, to_bf16

module = build("""
kernels:
  rest:
    params: {d: u8, x: "in i32[n]", y: "inout u64[n]"}
    over: {i: n}
    body: y[i] += x[i] % (d | 1);
  far_shift:
    params: {x: "in i64[n]", y: "inout i64[n, 2]", z: "out i64[n]", w: "out u32[n]"}
    over: {i: n}
    # The other work moves the shift to the registers that a warp has in common.
    body: |
      i64 v = x[i] + (x[i] - 32770 << (n & 63));
      y[i, 0] >>= n << 31;
      z[i] = x[i] - (n << 31);
      w[i] = (u32)(v + (v >> 29)) + (u32)(n + (n >> 29)) * 31;
  negated:
    params: {x: "in i64[n]", y: "inout i32[n]"}
    over: {i: n}
    body: y[i] += -(i32)x[i] >> 29;
  low_bits:
    params:
      d: in f64[n]
      f: in f32[n]
      h: in f16[n]
      words: out u32[n]
      halves: out u16[2, n]
      bytes: out u8[3, n]
    over: {i: n}
    body: |
      words[i] = (u32)bitcast(u64, d[i] * d[i]);
      halves[0, i] = (u16)bitcast(u64, d[i] * 3);
      halves[1, i] = (u16)bitcast(u32, f[i] * f[i]);
      bytes[0, i] = (u8)bitcast(u64, d[i] * 5);
      bytes[1, i] = (u8)bitcast(u32, f[i] * 3);
      bytes[2, i] = (u8)bitcast(u16, (f16)(h[i] * h[i]));
  shorts:
    params: {x: "inout i16[2]", y: "out i32[2]"}
    threads: 1
    body: y[0] = (i16)negative(x[0]); y[1] = (i16)abs(x[1]);
  products:
    params:
      x: in strided f32[r, c, 4]
      wide: out u64[r, c]
      turned: out strided f16[c, r]
      halves: in bf16[r, c]
      copy: out bf16[r, c]
      ones: out u16[r, c]
    over: {i: r, j: c}
    # The products are the offsets in the loop for a tile that crosses the edge.
    body: |
      wide[i, j] = (u64)x[r - 1 - i, (u16)~(i | 15) % c, 3];
      turned[j, i] = (f16)(x[(u16)(i + 3) % r, j, 1] + halves[i, j]);
      copy[i, j] = halves[i, j];
      ones[i, j] = 1;
  short_products:
    params: {x: "in u16[3]", y: "out u16[]"}
    threads: 1
    body: y = (u16)((x[0] * x[1] << 2) + x[2]);
""")


def unaligned(dtype):
    """The general variant runs, and leaves the last elements to a loop."""
    return random(51, dtype)[1:]


def test_the_upper_half_of_a_product_in_a_loop():
    for divisor in (1, 7, 255):
        x, y = unaligned("i4"), np.zeros(51, "u8")[1:]
        module.rest(divisor, x, y)
        same(y, np.fmod(x, divisor).astype("u8"))


def test_a_uniform_shift_by_31():
    x, y, z = unaligned("i8"), random((50, 2), "i8"), unaligned("i8")
    module.far_shift(x, y, z, unaligned("u4"))
    same(z, x - (50 << 31))


def test_a_negation_that_is_shifted_and_added():
    x, y = unaligned("i8"), unaligned("i4")
    expected = y + (-x.astype("i4") >> 29)
    module.negated(x, y)
    same(y, expected)


def test_the_low_bits_of_a_float_are_stored_as_they_are():
    for count in (1, 37, 4096):
        d, f, h = (np.linspace(1.1, 9, count).astype(dtype) for dtype in ("f8", "f4", "f2"))
        words, halves = np.zeros(count, "u4"), np.zeros((2, count), "u2")
        octets = np.zeros((3, count), "u1")
        module.low_bits(d, f, h, words, halves, octets)
        same(words, (d * d).view("u4")[::2])
        same(halves, [(d * 3).view("u2")[::4], (f * f).view("u2")[::2]])
        same(octets, [(d * 5).view("u1")[::8], (f * 3).view("u1")[::4], (h * h).view("u1")[::2]])


def test_the_least_short_wraps():
    y = np.zeros(2, "i4")
    module.shorts(np.int16([-32768, -32768]), y)
    same(y, -32768)


def test_products_with_a_factor_in_common():
    x, halves = np.ones((5, 32, 4), "f4"), to_bf16(np.full((5, 32), 2))
    wide, turned, ones = np.zeros((5, 32), "u8"), np.zeros((32, 5), "f2"), np.zeros((5, 32), "u2")
    module.products(x, wide, turned, halves, halves.copy(), ones)
    same(turned, 3)
    y = np.zeros((), "u2")
    module.short_products(np.uint16([300, 500, 7]), y)
    same(y, 600007 % 65536)

"""Ordinary code gives the value that its author meant: in width, in sign and in what names hold."""

import contextlib
import itertools
import math

import numpy as np
from harness import build, faults, fresh, from_bf16, refused, same, to_bf16

I32 = (-(2**31), -100000, -7, -1, 0, 3, 65536, 2**31 - 1)
U32 = (1, 3, 2**31, 2**32 - 1)


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def rest(a, b):
    return a - quotient(a, b) * b


def signed(number):
    return (number + 2**31) % 2**32 - 2**31


# Of two i32, stored in an i64 and in an f64.
WIDE = {
    "a * b": lambda a, b: a * b,
    "a * b / 2": lambda a, b: quotient(a * b, 2),
    "a * b % 1000003": lambda a, b: rest(a * b, 1000003),
    "(a + b) >> 1": lambda a, b: (a + b) >> 1,
    "(i32)((a + b) / 2)": lambda a, b: quotient(a + b, 2),
    "(i32)((a - b + 1) >> 2)": lambda a, b: (a - b + 1) >> 2,
    "(i32)((a + (b << 3)) >> 2)": lambda a, b: signed(a + (b << 3)) >> 2,
    "-a - b": lambda a, b: -a - b,
    "abs(a) + square(b)": lambda a, b: abs(a) + b * b,
    "max(a * b, 0)": lambda a, b: max(a * b, 0),
    "clamp(a - b, -5, 1 << 30)": lambda a, b: min(max(a - b, -5), 1 << 30),
    "multiply(a, b)": lambda a, b: a * b,
    "power(a, 2)": lambda a, b: a * a,
    "a < b ? a * 3 : b * 5": lambda a, b: a * 3 if a < b else b * 5,
    "floor_divide(a * b, 7)": lambda a, b: a * b // 7,
    "floor(a / (b | 1))": lambda a, b: a // (b | 1),
    "floor(a * b / 7) + floor(-3 / 2)": lambda a, b: a * b // 7 - 2,
    "(i32)floor(a / 2)": lambda a, b: a // 2,
    "a * b > 100": lambda a, b: int(a * b > 100),
    "square(a) + b == 0": lambda a, b: int(a * a + b == 0),
    "(i32)(a * b / 3)": lambda a, b: signed(quotient(a * b, 3)),
    "(i32)(a * b % 1009)": lambda a, b: rest(a * b, 1009),
    "(i32)(a * b >> 16)": lambda a, b: signed(a * b >> 16),
    "(u8)clamp(a * b, 0, 255)": lambda a, b: min(max(a * b, 0), 255),
    "(i32)(a * 1103515245 >> 16)": lambda a, b: signed(a * 1103515245) >> 16,
    "(i32)(a * b) > 100": lambda a, b: int(signed(a * b) > 100),
    "a % 16u": lambda a, b: a % 16,
    "a % 16ull == 15": lambda a, b: int(a % 16 == 15),
    "a % 10u": lambda a, b: rest(a, 10),
    "(i64)(a * b)": lambda a, b: a * b,
    "(i32)(a * b)": lambda a, b: signed(a * b),
    "a << 24 >> 24": lambda a, b: (a + 128) % 256 - 128,
    "a * b ^ 255": lambda a, b: a * b ^ 255,
    "a * b > 10000000000": lambda a, b: int(a * b > 10**10),
    "a * b < (i64)b": lambda a, b: int(a * b < b),
    "a * b > 5000000000": lambda a, b: int(a * b > 5000000000),
}
# Of an i32 and a u32.
MIXED = {
    "a / b": quotient,
    "a % b": rest,
    "b % (a | 1)": lambda a, b: rest(b, a | 1),
    "b / (a | 1)": lambda a, b: quotient(b, a | 1),
    "a < 0 ? a : b": lambda a, b: a if a < 0 else b,
    "a + b": lambda a, b: a + b,
    "floor(a / b)": lambda a, b: a // b,
    "floor((a - b) / 2)": lambda a, b: (a - b) // 2,
    "a + b < 0": lambda a, b: int(a + b < 0),
    "a * b >= b": lambda a, b: int(a * b >= b),
    "a + b == -4": lambda a, b: int(a + b == -4),
    "a + b == (u32)0": lambda a, b: int((a + b) % 2**32 == 0),
    "(i32)((a + b) / 2)": lambda a, b: signed(quotient(a + b, 2)),
    "(i32)min(a + b, 100)": lambda a, b: min(a + b, 100),
    "a * b + 12345u": lambda a, b: (a * b + 12345) % 2**32,
    "a * b + 1013904223": lambda a, b: (a * b + 1013904223) % 2**32,
    "a * b + 1u": lambda a, b: a * b + 1,
    "(a - b) * 2": lambda a, b: (a - b) * 2,
    "a * b": lambda a, b: a * b,
    "abs(a * b)": lambda a, b: abs(a * b),
    "(u32)abs(a - b)": lambda a, b: abs(a - b) % 2**32,
    "max(a + b, b)": lambda a, b: max(a + b, b),
    "remainder(a - b, 1009)": lambda a, b: (a - b) % 1009,
    "(a - b) / (u64)b": lambda a, b: quotient(a - b, b),
    "remainder(a - b, (u64)b)": lambda a, b: (a - b) % b,
    "min(a - b, (u64)b)": lambda a, b: min(a - b, b),
    "(a + b) % 8": lambda a, b: (a + b) % 8,
    "a * 2654435761u": lambda a, b: a * 2654435761 % 2**32,
    "b * b": lambda a, b: b * b % 2**32,
}
# Of an i64 and a u64, as an f64.
LONG = {
    "a + b": lambda a, b: a + b,
    "floor(a / b)": lambda a, b: a // b,
    "floor(b / (a | 1))": lambda a, b: b // (a | 1),
    "b - a": lambda a, b: b - a,
    "b + a - b": lambda a, b: a,
    "add(a, b)": lambda a, b: a + b,
    "subtract(a, b) + b": lambda a, b: a,
    "abs(a - b)": lambda a, b: abs(a - b),
    "max(a % 9 + b % 9, a % 5)": lambda a, b: max(rest(a, 9) + b % 9, rest(a, 5)),
    "min(a + b, b)": lambda a, b: min(a + b, b),
    "a / b": quotient,
    "a % b": rest,
    "b % (a | 1)": lambda a, b: rest(b, a | 1),
    "b / (a | 1)": lambda a, b: quotient(b, a | 1),
    "a < 0 ? a : b": lambda a, b: a if a < 0 else b,
}
# Of a u64 sum that may be negative, or past an i64, and of another i64.
EXTREMES = {
    "min(a + b, c)": lambda a, b, c: min(a + b, c),
    "max(c, a + b)": lambda a, b, c: max(c, a + b),
    "max(c < 0 ? a : b, c)": lambda a, b, c: max(a if c < 0 else b, c),
    "clamp(a + b, c, b)": lambda a, b, c: min(max(a + b, c), b),
    "clamp(b + a, -5, c)": lambda a, b, c: min(max(a + b, -5), c),
    "clamp(c, a + b, b + a)": lambda a, b, c: a + b,
    "min(c != 0 ? a % c : b, -1)": lambda a, b, c: min(rest(a, c) if c else b, -1),
    "min(b + count++, c) + count": lambda a, b, c: min(b, c) + 1,
}
# Of two u64 and an i64.
REQUIREMENTS = {
    "a - b < 10": lambda a, b, c: a - b < 10,
    "a - b > c": lambda a, b, c: a - b > c,
    "abs(a - b) <= 2": lambda a, b, c: abs(a - b) <= 2,
    "(a - 1) % 4 == 0": lambda a, b, c: rest(a - 1, 4) == 0,
    "(f64)(a - b) * 2 < 3": lambda a, b, c: (a - b) * 2 < 3,
    "a + c >= b": lambda a, b, c: a + c >= b,
    "(c < 0 ? c : a - b) < 0": lambda a, b, c: (c if c < 0 else a - b) < 0,
    "gcd(a, c) <= 2": lambda a, b, c: math.gcd(a, c) <= 2,
    "floor_divide(a % 9, c) < 0": lambda a, b, c: a % 9 // c < 0,
}


def table(name, first, second, formulas, whole=True):
    lines = [f"      real[{i}] = (f64)({text});" for i, text in enumerate(formulas)]
    lines += [f"      whole[{i}] = {text};" for i, text in enumerate(formulas) if whole]
    outputs = f'whole: "inout i64[{len(formulas)}]", real: "out f64[{len(formulas)}]"'
    head = f"  {name}:\n    params: {{a: {first}, b: {second}, {outputs}}}\n    over: {{i: 1}}\n"
    return head + "    body: |\n" + "\n".join(lines) + "\n"


tables = build(
    "kernels:\n"
    + table("wide", "i32", "i32", WIDE)
    + table("mixed", "i32", "u32", MIXED)
    + table("longs", "i64", "u64", LONG, whole=False)
    + "".join(
        f"""
  extreme{i}:
    params: {{a: i64, b: u64, c: i64, bits: "out u64[]", real: "out f64[]"}}
    over: {{i: 1}}
    body: |
      i32 count = 0; bits = (u64)({text}); count = 0; real = (f64)({text});"""
        for i, text in enumerate(EXTREMES)
    )
    + "".join(
        f"""
  required{i}:
    params: {{a: u64, b: u64, c: i64, y: "out i32[]"}}
    requires: ["{text}"]
    over: {{i: 1}}
    body: y = 1;"""
        for i, text in enumerate(REQUIREMENTS)
    )
)

kernels = build("""
constants: {SCALE: 4.0, COUNT: 3}
structs:
  Body: {velocity: "f32[2]", mass: f32}
functions:
  large: {params: {j: i32}, returns: f32, body: "f32 w[60000]; w[j] = 1; return w[j * j] + w[1];"}
  lesser: {types: [T], params: {a: T, b: T}, returns: T, body: "return min(a, b);"}
kernels:
  pick:
    params: {row: i32, width: i32, x: "in f32[n]", y: "out f32[]"}
    over: {i: 1}
    body: y = x[row * width];
  narrow:
    params: {b: u8, c: i8, h: f16, g: bf16, y: "out f32[8]", back: "out f16[4]"}
    over: {i: 1}
    body: |
      y[0] = square(b); y[1] = exp(h); y[2] = max(h - h, 1e-8); y[3] = max((f16)0, 1e-8);
      y[4] = abs(c); y[5] = add(b, b); y[6] = invert(b); y[7] = sqrt(g);
      auto root = sqrt(h);
      back[0] = root; back[1] = lesser(exp(h), h); back[2] = sqrt(h) / 2;
      back[3] = bitcast(f16, bitcast(u16, max(h, 0)));
  stamp:
    params: {t: i64, f: f32, y: "out f64[4]"}
    over: {i: 1}
    body: y[0] = t + f; y[1] = (t - f) * f; y[2] = f * f; y[3] = t > (f32)t;
  ring:
    params: {i: i64, n: u64, y: "out i64[]"}
    over: {j: 1}
    body: y = remainder(i, n);
  count:
    params: {w: u32, h: u32, y: "out zeroed i32[]"}
    requires: [w * h <= 1024]
    over: {i: w * h - 1}
    body: atomic_add(y, 1);
  sized:
    types: {T: [i32, u32, i64, u64]}
    params: {w: T, like: "in T[]", x: "in u8[w * w]", y: "out zeroed i32[]"}
    over: {i: w - 1}
    body: atomic_add(y, 1);
  chosen:
    params: {a: i32, b: u64, y: "out zeroed i32[]"}
    over: {i: "min(a < 0 ? a : b, 9) + 9"}
    body: atomic_add(y, 1);
  grown:
    params: {a: i64, b: i64, c: i64, d: i64}
    requires: ["power(a, 3) >= 0", square(b) >= 0, "multiply(c, 4) >= 0", "lcm(d, d + 1) >= 0"]
    over: {i: 1}
    body: u8 t[power(2, 3) + square(3)]; assert(len(t) == 17);
  shifted:
    params: {k: i32, x: "in u8[1 << k]"}
    requires: [k + k >= 0]
    over: {i: 1}
    body: assert(len(x) > 0);
  scaled:
    params: {x: i32, y: "out f64[2]"}
    over: {i: 1}
    body: y[0] = x / SCALE; y[1] = COUNT;
  values:
    params: {p: "inout Body[2]", y: "out i32[8]"}
    over: {i: 1}
    body: |
      i32 a[2] = {1, 2}, b[2] = {3, 4}, m[2][2] = {{5, 6}, {7, 8}};
      auto t = a; a = b; b = t;
      y[0] = a[0]; y[1] = b[0];
      swap(a, b); swap(a[0], a[1]); swap(m[0], m[1]);
      y[2] = a[0]; y[3] = m[0][0];
      auto row = m[0], kept = copy(m[0]);
      row[1] = 9;
      y[4] = m[0][1]; y[5] = kept[1];
      auto before = p[0].velocity, through = p[0].velocity[:];
      through[0] = 11;
      y[6] = (i32)before[0];
      i32 at = 0;
      swap(p[at++], p[1]);
      y[7] = at;
  turns:
    params: {first: bool, x: "inout i32[n]", z: "inout i32[m]", y: "out i32[64]"}
    grid: [1]
    block: [64]
    body: |
      shared i32 even[64], odd[64];
      i32 t = get_local_id(0);
      auto source = first ? x : z[1:];
      even[t] = t < len(source) ? source[t] : 0;
      for (i32 step = 0; step < 3; step++) {
        auto now = step % 2 ? odd : even;
        auto next = step % 2 ? even : odd;
        barrier();
        next[t] = now[t] + now[(t + 1) % 64];
      }
      y[t] = odd[t];
      atomic_add(source[0], 1);
  deep:
    params: {j: i32, y: "out f32[]"}
    over: {i: 1}
    body: y = large(j) + large(j + 1) + large(j + 2);
  squares:
    params: {x: u16, y: "out u32[3]"}
    over: {i: 1}
    body: y[0] = x * x > 100; y[1] = x * x / 2; u16 high = x * x >> 16; y[2] = high;
  middle:
    params: {a: i32, b: u32, y: "out i32[2]"}
    over: {i: 1}
    body: y[0] = (a + b) / 2; int gap = b - 5 * b; y[1] = gap;
  slot:
    params: {a: i32, b: u32, y: "out u32[2]"}
    over: {i: 1}
    body: y[0] = a % 16u; y[1] = a % b;
  tree:
    params: {x: "in f32[n]", y: "out zeroed f32[1]"}
    grid: [2]
    block: [64]
    body: |
      __shared__ float s[64];
      unsigned int tid = threadIdx.x, i = blockIdx.x * blockDim.x + threadIdx.x;
      s[tid] = i < n ? x[i] : 0;
      __syncthreads();
      for (unsigned int k = 1; k < blockDim.x; k *= 2) {
        int index = 2 * k * tid;
        if (index < blockDim.x) s[index] += s[index + k];
        __syncthreads();
      }
      if (tid == 0) atomicAdd(&y[0], s[0]);
  times:
    params: {t: i64, start: i64, y: "out f32[5]"}
    over: {i: 1}
    body: |
      y[0] = (t - 1700000000000.0) / 1000; y[1] = fmod(t / 1000.0, 60.0);
      y[2] = t * 0.001 - start * 0.001; y[3] = sin(t * 0.001); y[4] = t / 1e3 - floor(t / 1e3);
  scatter:
    params: {at: "in i32[n]", y: "inout i32[n]"}
    over: {i: n}
    body: y[unique(at[i])] += (i32)i;
""")

pipelines = build("""
kernels:
  twice: {params: {x: "inout f32[n]"}, over: {i: n}, body: "x[i] *= 2;"}
  halves:
    types: {T: [f16, bf16]}
    params: {x: "in T[n]", y: "out f16[n]"}
    over: {i: n}
    body: y[i] = (f16)x[i];
pipelines:
  choose:
    params: {x: "in i32[n]", u: "in u32[n]", y: "out i64[n]"}
    body: y = where(x < 0, x, u);
  stamp: {params: {t: "in i64[n]", f: "in f32[n]", y: "out f64[n]"}, body: y = t + f;}
  squares: {params: {x: "in i32[n]", y: "out i64[]"}, body: y = sum(copy(x * x));}
  elapsed: {params: {t: "in i64[n]", y: "out f32[n]"}, body: y = (t - 1.7e12) / 1000;}
  totals:
    params: {x: "in u8[n]", w: "in u16[n]", y: "out f32[5]", z: "out u64[]"}
    body: |
      auto first = sum(x[:1]);
      y[0] = first - sum(x[1:]); y[1] = abs(2 * first - sum(x)); y[2] = -first;
      y[3] = first - 100 < 0; y[4] = sum(w * w > 100);
      z = sum(x) - first;
  centre: {params: {x: "in u8[n]", y: "out f32[n]"}, body: y = x * n - sum(x);}
  softmax:
    params: {x: "in f32[n]", s: f32, y: "out f32[n]"}
    body: auto e = exp(x * s - max(x * s)); y = e / sum(e);
  roots:
    params: {x: "in f16[n]", y: "out f16[n]", z: "out f16[n]"}
    body: halves(sqrt(x), y); auto r = sqrt(x); z = r;
  ping_pong:
    params: {x: "in f32[n]", y: "out f32[n]"}
    body: |
      f32 a[n] = x, b[n];
      for (i32 s = 0; s < 3; s++) {
        auto now = s % 2 ? b : a;
        auto next = s % 2 ? a : b;
        next = now + 1;
      }
      y = b;
  chosen:
    params: {k: i32, m: "inout f32[rows, n]", y: "out f32[n]"}
    body: |
      auto doubled = m[0] * 2;
      auto kept = where(k < rows, m[0], m[1]);
      auto row = k < rows ? m[k] : m[0];
      row[1:] = row[:n - 1];
      (m[0, 0] > 0 ? m[0] : m[1]) += 100;
      twice(k < rows ? m[1] : m[0]);
      y = doubled + kept;
  jacobi:
    params: {steps: i32, x: "inout f32[n]", d: "out f32[]"}
    body: |
      auto a = copy(x), b = copy(x);
      auto first = a + 1;
      for (i32 s = 0; s < steps; s++) {
        f32 t[n] = a * 2;
        b[1:] = t[:n - 1];
        b[0] = t[n - 1];
        swap(a, b);
        if (s == 1) swap(t, b);
      }
      auto old = copy(a);
      a = a * 0.5;
      d = max(abs(a - old)) + sum(first);
      swap(x, a);
  halves_swapped:
    params: {k: i64, x: "inout f32[n]", y: "out f32[n]"}
    body: |
      f32 a[n] = x, b[n];
      auto tail = a[1:];
      swap(a, b);
      tail += 1;
      y = a + b;
      swap(x[:k], x[k:]);
  scratch:
    params: {w: u32, y: "out i64[]"}
    body: y = len(arange(w * w)) + len(arange(w * w * w));
""")


def check_table(kernel, formulas, firsts, seconds, whole=True):
    for a, b in itertools.product(firsts, seconds):
        integers, reals = fresh(len(formulas), "i8"), fresh(len(formulas), "f8")
        kernel(a, b, integers, reals)
        for i, (text, formula) in enumerate(formulas.items()):
            assert not whole or integers[i] == formula(a, b), (text, a, b, integers[i])
            assert reals[i] == float(formula(a, b)), (text, a, b, reals[i])


def test_signed_arithmetic_is_as_wide_as_its_use():
    check_table(tables.wide, WIDE, I32, I32)


def test_mixed_signs_go_by_value():
    check_table(tables.mixed, MIXED, I32, U32)
    longs = (-(2**63), -7, -1, 5, 2**62 + 1)
    check_table(tables.longs, LONG, longs, (3, 2**62, 2**64 - 1), whole=False)
    kernels.ring(-1, 5, y := fresh((), "i8"))
    same(y, 4)
    with faults("not defined for these operands"):
        kernels.ring(-1, 2**63, y)


def test_rows_of_constant_size():
    module = build("""
functions:
  last: {params: {v: "f32[4]"}, returns: f32, body: "return v[3];"}
kernels:
  swapped:
    params: {y: "inout f32[n, 2, 3]"}
    over: {i: n}
    body: f32 v[2] = {-1, -2}; swap(y[i, 0], y[i, 1]); swap(v, y[i, :, 2]); y[i, 0, 0] += v[0];
  kept:
    params: {named: bool, x: "in f32[n, d]", y: "out f32[n]"}
    over: {r: n}
    body: if (named) { f32 a[4] = x[r]; y[r] = a[3]; } else y[r] = last(x[r]);
""")
    module.swapped(y := np.arange(12, dtype="f4").reshape(2, 2, 3))
    same(y, [[[8, 4, -1], [0, 1, -2]], [[20, 10, -1], [6, 7, -2]]])
    for named, words in ((True, "the 4 of `a`"), (False, "the 4 of f32[4]")):
        with faults(words):
            module.kept(named, np.zeros((1, 3), "f4"), fresh(1, "f4"))


def test_extremes_of_a_u64_that_has_met_a_negative_number():
    bits, real = fresh((), "u8"), fresh((), "f8")
    for i, (text, formula) in enumerate(EXTREMES.items()):
        for operands in itertools.product((-7, 5), (3, 2**63 + 9, 2**64 - 8), (-9, 0, 2**62)):
            getattr(tables, f"extreme{i}")(*operands, bits, real)
            wanted = formula(*operands)
            assert (int(bits), float(real)) == (wanted % 2**64, float(wanted)), (text, operands)


def test_requirements_are_exact_in_u64():
    pairs = ((0, 1), (5, 3), (3, 40), (2**63 + 1, 2**63 + 2), (2**64 - 7, 6))
    for i, (text, holds) in enumerate(REQUIREMENTS.items()):
        for (a, b), c in itertools.product(pairs, (-6, 4)):
            with contextlib.nullcontext() if holds(a, b, c) else refused(text):
                getattr(tables, f"required{i}")(a, b, c, fresh((), "i4"))


def test_a_copy_is_as_wide_as_its_use():
    pipelines.squares(np.int32([65536, 3]), y := fresh((), "i8"))
    same(y, 2**32 + 9)


def test_a_product_is_exact_where_its_size_matters():
    kernels.squares(50000, y := fresh(3, "u4"))
    same(y, [1, 50000**2 // 2, 50000**2 >> 16])


def test_a_store_across_signs_is_right_or_a_fault():
    kernels.middle(-7, 3, y := fresh(2, "i4"))
    same(y, [-2, -12])
    with faults("is -4294967296, which does not fit in i32"):
        kernels.middle(0, 2**30, y)
    kernels.slot(-1, 1, y := fresh(2, "u4"))
    same(y, [15, 0])
    with faults("`a % b` is -1, which does not fit in u32"):
        kernels.slot(-1, 10, y)
    kernels.tree(np.arange(100, dtype="f4"), y := fresh(1, "f4"))
    same(y, [4950])


def test_a_difference_of_totals_may_be_negative():
    x, w = np.uint8([1, 2, 3]), np.uint16([50000, 3, 11])
    pipelines.totals(x, w, y := fresh(5, "f4"), z := fresh((), "u8"))
    same(y, [-4, 4, -1, 1, 2])
    same(z, 5)


def test_a_large_integer_keeps_its_digits_until_they_cancel():
    t = 1700000001500
    kernels.times(t, t - 250, y := fresh(5, "f4"))
    assert np.allclose(y, [1.5, 21.5, 0.25, math.sin(t / 1000), 0.5], rtol=0, atol=1e-6), y
    pipelines.elapsed(np.int64([t]), y := fresh(1, "f4"))
    same(y, [1.5])


def test_small_integers_stay_in_f32():
    module = build(
        """
kernels:
  plain:
    params: {pixel: "in u8[n]", k: i32, y: "out f32[n, 7]"}
    over: {i: n}
    body: |
      y[i, 0] = pixel[i] / 255.0 - 0.5; y[i, 1] = i * 0.5; y[i, 2] = (i + 0.5) / n;
      y[i, 3] = i - n * 0.5; y[i, 4] = k * 0.1 - 1.0; y[i, 5] = 2.0 * k / n - 1.0;
      y[i, 6] = sin(i * 0.1);
""",
        "--emit",
        "ir",
    )
    bodies = [body for body in module.output(".ir").split('body "') if "store" in body]
    assert bodies and not any("f64" in body for body in bodies)


def test_an_index_does_not_wrap():
    with faults("index 4294967296 is out of range"):
        kernels.pick(65536, 65536, np.float32([7, 8]), fresh((), "f4"))


def test_functions_of_narrow_types_are_not_rounded_back():
    y, back = fresh(8, "f4"), fresh(4, "f2")
    kernels.narrow(200, -128, 12, to_bf16(np.float32(2)), y, back)
    wanted = [
        40000,
        math.exp(12),
        1e-8,
        1e-8,
        128,
        400,
        55,
        math.sqrt(from_bf16(to_bf16(np.float32(2)))),
    ]
    assert np.allclose(y, wanted, rtol=1e-6, atol=0), y
    same(back, [math.sqrt(12), 12, math.sqrt(12) / 2, 12])
    x = np.float16([2, 3])
    pipelines.roots(x, y := fresh(2, "f2"), z := fresh(2, "f2"))
    same(y, np.sqrt(x))
    same(z, np.sqrt(x))


def test_an_integer_with_an_f32_is_f64_on_its_way_to_one():
    t, f = 1700000001, np.float32(0.1)
    kernels.stamp(t, f, y := fresh(4, "f8"))
    same(y, [t + float(f), (t - float(f)) * float(f), f * f, 1])
    pipelines.stamp(np.int64([t]), np.float32([0]), y := fresh(1, "f8"))
    same(y, t)


def test_sizes_do_not_wrap():
    y = fresh((), "i4")
    with refused("requires"):
        kernels.count(65536, 65536, y)
    for w, h in ((0, 5), (3, 4)):
        kernels.count(w, h, y)
        same(y, max(w * h - 1, 0))
    for dtype in ("i4", "u4", "i8", "u8"):
        like, nothing = np.zeros((), dtype), np.zeros(0, "u1")
        kernels.sized(0, like, nothing, y)
        same(y, 0)
        with refused("`w * w` is"):
            kernels.sized(2 ** (4 * like.itemsize), like, nothing, y)
    kernels.chosen(-2, 5, y)
    same(y, 7)
    largest = (2**21 - 1, 2**31, 2**61 - 1, 2**31)
    kernels.grown(*largest)
    for place, excess in enumerate((2**22, 2**32, 2**62, 2**32)):
        with refused("overflows" if place == 2 else "is not defined for these operands"):
            kernels.grown(*largest[:place], excess, *largest[place + 1 :])
    kernels.shifted(2, np.zeros(4, "u1"))
    for k in (32, 64, 2**30):
        with refused("`1 << k` is"):
            kernels.shifted(k, np.zeros(0, "u1"))
    pipelines.scratch(65536, y := fresh((), "i8"))
    same(y, 2**32 + 2**48)
    with refused("overflows i64"):
        pipelines.scratch(2**22, y)


def test_a_constant_keeps_its_kind():
    kernels.with_flags("-D", "SCALE=2", "-D", "COUNT=1e3").scaled(3, y := fresh(2, "f8"))
    same(y, [1.5, 1000])


def test_fixed_arrays_are_values():
    p = np.array([([1, 2], 3), ([4, 5], 6)], kernels.dtype("Body"))
    kernels.values(p, y := fresh(8, "i4"))
    same(y, [3, 1, 2, 7, 9, 8, 1, 1])
    same(p["velocity"], [[4, 5], [11, 2]])


def test_a_choice_of_arrays_in_a_kernel_is_a_view():
    for first in (True, False):
        x, z = np.arange(70, dtype="i4"), np.arange(100, 140, dtype="i4")
        wanted = np.pad(x if first else z[1:], (0, 64))[:64]
        for _ in range(3):
            wanted = wanted + np.roll(wanted, -1)
        kernels.turns(first, x, z, y := fresh(64, "i4"))
        same(y, wanted)
        assert (x[0], z[1]) == ((64, 101) if first else (0, 165))


def test_calls_share_their_large_arrays():
    kernels.deep(0, y := fresh((), "f4"))
    same(y, 3)


def test_an_index_that_is_vouched_for():
    kernels.scatter(np.int32([2, 0, 1]), y := np.int32([10, 20, 30]))
    same(y, [11, 22, 30])


def test_signs_in_a_pipeline():
    pipelines.choose(np.int32([-1, 1]), np.uint32([2, 3]), y := fresh(2, "i8"))
    same(y, [-1, 3])
    pipelines.centre(np.uint8([5, 3, 10]), y := fresh(3, "f4"))
    same(y, [-3, -9, 12])


def test_a_pipeline_rounds_each_product():
    pipelines.softmax(np.float32([1e10, 0]), 0.3, y := fresh(2, "f4"))
    same(y, [1, 0])


def test_a_choice_of_views_is_a_view():
    pipelines.ping_pong(np.float32([1, 2, 3]), y := fresh(3, "f4"))
    same(y, [4, 5, 6])
    for k, rows in ((1, [[101, 102, 103], [8, 8, 10]]), (2, [[202, 202, 204], [4, 5, 6]])):
        pipelines.chosen(k, m := np.float32([[1, 2, 3], [4, 5, 6]]), y)
        same(m, rows)
        same(y, [3, 6, 9] if k == 1 else [6, 9, 12])


def test_swap_and_copy():
    for steps in range(5):
        x = np.float32([1, 2, 3])
        wanted = np.roll(x, steps) * 2**steps / 2
        pipelines.jacobi(steps, x, d := fresh((), "f4"))
        same(x, wanted)
        same(d, wanted.max() + 9)
    assert pipelines.explanation.count("trade their memory") == 2
    pipelines.halves_swapped(2, x := np.float32([1, 2, 3, 4]), y := fresh(4, "f4"))
    same(x, [3, 4, 1, 2])
    same(y, [1, 3, 4, 5])
    with refused("cannot be swapped"):
        pipelines.halves_swapped(1, x, y)

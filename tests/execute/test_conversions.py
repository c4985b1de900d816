"""Conversions between scalar types, the types of literals, and which products are fused."""

from fractions import Fraction

import numpy as np
from harness import (
    BF16,
    FLOATS,
    INTEGERS,
    TYPES,
    build,
    edges,
    fresh,
    from_bf16,
    random,
    same,
    to_bf16,
)
from harness.accuracy import Findings
from harness.formulas import Formulas

REALS = ["bool", *INTEGERS, *FLOATS, "bf16"]
outputs = "".join(f"      as_{name}: out {name}[n]\n" for name in REALS)
casts = "".join(f"      as_{name}[i] = ({name})x[i];\n" for name in REALS)
converter = build(f"""
kernels:
  convert:
    types: {{T: [{", ".join(REALS)}]}}
    params:
      x: in T[n]
{outputs}    threads: n
    body: |
      i64 i = get_global_id(0);
{casts}""")


def hard_cases(dtype):
    """Limits of the integer types, and values just off the ties of the narrower floats."""
    numbers = [2**bits + step for bits in (7, 8, 15, 16, 31, 32, 63) for step in (-1, 0, 1)]
    numbers += [
        2**top + 2 ** (top - digits) + step
        for top in (14, 30, 52, 62)
        for digits in (8, 11, 24, 53)
        for step in (-1, 0, 1)
        if top >= digits
    ]
    exact = np.array([*numbers, 65519, 65520], np.uint64).astype(np.longdouble)
    if dtype.kind in "iub":
        signed = np.concatenate([exact.astype(np.uint64), -exact.astype(np.uint64)])
        return signed.astype(dtype)
    exact = np.concatenate([exact, *(exact / 2.0**bits for bits in (52, 76, 186)), [2.0**64, 0.99]])
    exact = np.concatenate([exact, -exact])
    return to_bf16(exact) if dtype == BF16 else exact.astype(dtype)


def converted(exact, name):
    """From long doubles, which hold every value of every type."""
    dtype = TYPES[name]
    if name == "bf16":
        return to_bf16(exact)
    if name == "f16":
        step = np.maximum(np.frexp(exact)[1] - 11, -24)
        return np.ldexp(np.rint(np.ldexp(exact, -step)), step).astype(np.float64).astype(dtype)
    if name in INTEGERS:
        low, high = (np.array(limit, dtype) for limit in (np.iinfo(dtype).min, np.iinfo(dtype).max))
        exact = np.clip(np.nan_to_num(exact), low.astype(exact.dtype), high.astype(exact.dtype))
    return np.trunc(exact).astype(dtype) if name in INTEGERS else exact.astype(dtype)


def test_every_cast():
    with Findings() as findings:
        for source in REALS:
            dtype = TYPES[source]
            x = np.concatenate([edges(dtype), hard_cases(dtype), random(200, dtype)])
            results = {name: fresh(len(x), TYPES[name]) for name in REALS}
            converter.convert(x, *results.values())
            exact = (from_bf16(x) if dtype == BF16 else x).astype(np.longdouble)
            for target, actual in results.items():
                wraps = dtype.kind in "iu" and target in INTEGERS
                expected = x.astype(TYPES[target]) if wraps else converted(exact, target)
                findings.expect(same, actual, expected, f"{source} to {target}", (exact,))


def fused(a, b, c):
    """a * b + c, rounded once."""
    exact = [
        Fraction(x) * Fraction(y) + Fraction(z)
        for x, y, z in zip(a.tolist(), b.tolist(), c.tolist(), strict=True)
    ]
    return np.array([float(value) for value in exact]).astype(a.dtype)


FUSING = {
    "x * y + z": lambda x, y, z: fused(x, y, z),
    "z + x * y": lambda x, y, z: fused(x, y, z),
    "x * y - z": lambda x, y, z: fused(x, y, -z),
    "z - x * y": lambda x, y, z: fused(-x, y, z),
    "(x * y) + z": lambda x, y, z: fused(x, y, z),
    "fma(x, y, z)": lambda x, y, z: fused(x, y, z),
    "(z += x * y)": lambda x, y, z: fused(x, y, z),
    "(z -= x * y)": lambda x, y, z: fused(-x, y, z),
    "x * y + y * z": lambda x, y, z: fused(x, y, y * z),
    "x * y * z + x": lambda x, y, z: fused(x * y, z, x),
    "(T)(x * y) + z": lambda x, y, z: x * y + z,
    "multiply(x, y) + z": lambda x, y, z: x * y + z,
    "(x *= y) + z": lambda x, y, z: x * y + z,
    "x + y + z": lambda x, y, z: x + y + z,
    "x / y + z": lambda x, y, z: x / y + z,
    "x / 3": lambda x, y, z: x / x.dtype.type(3),
    "x * 0.1": lambda x, y, z: x * x.dtype.type(0.1),
    "sqrt(abs(x))": lambda x, y, z: np.sqrt(np.abs(x)),
}
formulas = Formulas()
fusing = {
    name: formulas.define(name, name, [f.replace("T", name) for f in FUSING])
    for name in ("f32", "f64")
}


def test_only_a_product_that_is_directly_added_is_fused():
    for name, evaluate in fusing.items():
        x, y, z = (random(300, TYPES[name], seed) for seed in range(3))
        assert (fused(x, y, z) != x * y + z).any()
        for (formula, actual), model in zip(
            evaluate(x, y, z).items(), FUSING.values(), strict=True
        ):
            same(actual, model(x, y, z), formula, (x, y, z))


def test_subnormals_are_kept():
    for name, evaluate in fusing.items():
        tiny = np.finfo(TYPES[name]).smallest_subnormal
        x, y, z = np.array([[6 * tiny], [2], [tiny]], TYPES[name])
        results = evaluate(x, y, z)
        same(results["x * y + z"], [13 * tiny])
        same(results["x / y + z"], [4 * tiny])
        same(results["sqrt(abs(x))"], np.sqrt(x))


halves = {name: formulas.define(name, name, ["(x + y) * z / y"]) for name in ("f16", "bf16")}


def test_halves_compute_in_f32_and_round_once():
    for name, evaluate in halves.items():
        operands = [random(500, TYPES[name], seed) for seed in range(3)]
        x, y, z = (from_bf16(a) if name == "bf16" else a.astype("f4") for a in operands)
        expected = converted(((x + y) * z / y).astype(np.longdouble), name)
        same(evaluate(*operands)["(x + y) * z / y"], expected, name)


WHOLE = {
    "0x7f + 0b101 + 'a' + '\\n'": 127 + 5 + 97 + 10,
    "1u + 2L + 3ull": 6,
    "sizeof(1)": 4,
    "sizeof(5000000000)": 8,
    "sizeof(1.0)": 8,
    "sizeof(1.0f)": 4,
    "sizeof(x * 0.5)": 4,
    "-7 / 2": -3,
    "-7 % 2": -1,
    "(i32)1e10": 2**31 - 1,
    "(i32)NAN": 0,
    "(u8)300": 44,
    "(char)255": 255,
    "sizeof(int) + 10 * sizeof(long) + 100 * sizeof(short) + 1000 * sizeof(size_t)": 8284,
    "sizeof(float) + 10 * sizeof(double) + 100 * sizeof(uint8_t) + 1000 * sizeof(unsigned)": 4184,
    "(signed char)200 + (signed)3e9": -56 + 2**31 - 1,
    "(int8_t)0x180 + (int16_t)0x18000 + (uint16_t)0x18001": -128 - 2**15 + 2**15 + 1,
    "(int32_t)(x * 1e30)": 2**31 - 1,
    "(uint32_t)(x * 1e30)": 2**32 - 1,
    "(int64_t)(x * 1e30)": 2**63 - 1,
    "(uint64_t)(x * 1e30) >> 2": 2**62 - 1,
    "(uchar)-1 + (ushort)-1 + (i64)(uint)-1": 2**8 + 2**16 + 2**32 - 3,
    "is_same(ulong, u64) && is_same(ulonglong, u64) && is_same(longlong, i64)": 1,
    "is_same(ssize_t, i64) && is_same(ptrdiff_t, i64)": 1,
    "bitcast(u16, (__half)x) + bitcast(u16, (__nv_bfloat16)x) + (_Bool)x": 0x3E00 + 0x3FC0 + 1,
    "true + true + false": 2,
    "INT_MIN": -(2**31),
    "INT_MAX": 2**31 - 1,
    "UINT_MAX": 2**32 - 1,
    "warpSize": 32,
    "min_value(i64)": -(2**63),
    "max_value(u16)": 65535,
    "is_integer(u8) + 2 * is_signed(u8) + 4 * is_float(bf16) + 8 * is_complex(f64)": 5,
    "is_same(real(c64), f32) + 2 * is_same(complex(f64), c128) + 4 * is_same(i32, u32)": 3,
    "bitcast(i32, x)": 0x3FC00000,
    "bitcast(u16, (f16)x)": 0x3E00,
    "bitcast(u16, (bf16)x)": 0x3FC0,
    "bitcast(i64, (f64)x)": 0x3FF8 << 48,
}
REAL = {
    "M_PI": np.pi,
    "M_E": np.e,
    "-INFINITY": -np.inf,
    "NAN": np.nan,
    "FLT_MAX": np.finfo("f4").max,
    "DBL_MAX": np.finfo("f8").max,
    "FLT_MIN": np.finfo("f4").tiny,
    "DBL_MIN": np.finfo("f8").tiny,
    "FLT_EPSILON": np.finfo("f4").eps,
    "DBL_EPSILON": np.finfo("f8").eps,
    "min_value(f16)": -65504,
    "epsilon(f32)": 2.0**-23,
    "epsilon(bf16)": 2.0**-7,
    "epsilon(c128)": 2.0**-52,
    "0.1": 0.1,
    "0.1f": np.float32(0.1),
    "1.5e3 + .5": 1500.5,
    "-0.0": -0.0,
    "bitcast(f32, bitcast(u32, x) + 1)": 1.5 + 2.0**-23,
}
whole = formulas.define("f32", "i64", [f"(i64)({formula})" for formula in WHOLE])
real = formulas.define("f32", "f64", REAL)


def test_literals_constants_and_type_queries():
    x = np.float32([1.5])
    with Findings() as findings:
        for table, evaluate in ((WHOLE, whole), (REAL, real)):
            for (formula, actual), value in zip(evaluate(x).items(), table.values(), strict=True):
                findings.expect(same, actual, value, formula)


def test_a_large_power_of_two_overflows_an_f16():
    module = build("""
    kernels:
      k:
        params: {direct: "out f32[4]", through_f32: "out f32[4]"}
        over: {i: 4}
        body: |
          direct[i] = (f16)(u32)(i << 30);
          through_f32[i] = (f16)(f32)(i32)(i << 30);
    """)
    direct, through_f32 = fresh(4, "f4"), fresh(4, "f4")
    module.k(direct, through_f32)
    same(direct, [0, np.inf, np.inf, np.inf])
    same(through_f32, [0, np.inf, -np.inf, -np.inf])

"""Integer operators and functions at edge values, against Python's integers and NumPy."""

import math
import operator

import numpy as np
from harness import INTEGERS, build, edges, pairs, random, same, wrap
from harness.accuracy import Findings
from harness.formulas import RELATIONS, Formulas, ufuncs

formulas = Formulas()


def operands(dtype, other=None):
    other = other or dtype
    x, y = pairs(edges(dtype), edges(other))
    return np.concatenate([x, random(300, dtype)]), np.concatenate([y, random(300, other, seed=1)])


def quotient(x, y):
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


def rest(x, y):
    return x - quotient(x, y) * y


def operators(dtype):
    """Each gives the exact result, which the test then wraps. Narrow types compute in i32."""
    bits = 8 * dtype.itemsize
    width = max(bits, 32)
    return {
        "x + y": operator.add,
        "x - y": operator.sub,
        "x * y": operator.mul,
        "x & y": operator.and_,
        "x | y": operator.or_,
        "x ^ y": operator.xor,
        "-x": lambda x, y: -x,
        "~x": lambda x, y: ~x,
        "!x": lambda x, y: not x,
        "x << y": lambda x, y: x << y if 0 <= y < width else 0,
        "x >> y": lambda x, y: x >> y if 0 <= y < width else -(x < 0),
        "x + 1 > x": lambda x, y: bits < 32 or x != int(np.iinfo(dtype).max),
        "y != 0 ? x / y : 0": lambda x, y: y and quotient(x, y),
        "y != 0 ? x % y : 0": lambda x, y: y and rest(x, y),
        "x / 7": lambda x, y: quotient(x, 7),
        "x % 8": lambda x, y: rest(x, 8),
        "y != 0 ? ceil_div(x, y) : 0": lambda x, y: y and -(-x // y),
        "y != 0 ? mul_mod(x, (T)(x ^ 5), y) : 0": lambda x, y: y and rest(x * (x ^ 5), y),
        "mul_hi(x, y)": lambda x, y: x * y >> width,
        "power(x, (T)(y & 63))": lambda x, y: pow(x, y & 63, 2**64),
        "reciprocal(x)": lambda x, y: x if abs(x) == 1 else 0,
        "gcd(x, y)": math.gcd,
        "lcm(x, y)": math.lcm,
        "clamp(x, 3, y)": lambda x, y: min(max(x, 3), y),
        "popcount(x)": lambda x, y: (x % 2**bits).bit_count(),
        "clz(x)": lambda x, y: bits - (x % 2**bits).bit_length(),
        "ctz(x)": lambda x, y: (x & -x).bit_length() - 1 if x else bits,
        "ffs(x)": lambda x, y: (x & -x).bit_length(),
    }


UNARY = "negative abs absolute sign conj conjugate square invert bitwise_not"
BINARY = """add subtract multiply floor_divide remainder mod fmod minimum maximum fmin fmax
    bitwise_and bitwise_or bitwise_xor left_shift right_shift"""
FUNCTIONS = {
    **ufuncs(UNARY + " isfinite isinf isnan signbit logical_not", f"{BINARY} {RELATIONS}"),
    **{f"{name}(x)": lambda x, y: x for name in ("floor", "ceil", "trunc")},
    "min(x, y)": np.minimum,
    "max(x, y)": np.maximum,
}
by_operator = {
    name: formulas.define(
        name, name, [f"(T)({f})".replace("(T)", f"({name})") for f in operators(dtype)]
    )
    for name, dtype in INTEGERS.items()
}
by_function = {name: formulas.define(name, name, FUNCTIONS) for name in INTEGERS}


def test_operators():
    with Findings() as findings:
        for name, dtype in INTEGERS.items():
            x, y = operands(dtype)
            models = operators(dtype)
            results = by_operator[name](x, y)
            for (formula, actual), model in zip(results.items(), models.values(), strict=True):
                expected = wrap(map(model, x.tolist(), y.tolist()), dtype)
                findings.expect(same, actual, expected, formula, (x, y))


def test_functions_are_numpys():
    with Findings() as findings:
        for name, dtype in INTEGERS.items():
            x, y = operands(dtype)
            for formula, actual in by_function[name](x, y).items():
                findings.expect(same, actual, FUNCTIONS[formula](x, y), f"{formula} {name}", (x, y))


BOOLS = ufuncs(
    "abs invert logical_not isfinite isnan",
    f"add multiply minimum maximum fmin fmax bitwise_and bitwise_or bitwise_xor {RELATIONS}",
) | {"x && y": np.logical_and, "x || y": np.logical_or, "x ^ y": np.logical_xor}
of_bools = formulas.define("bool", "bool", BOOLS)


def test_bools():
    x, y = pairs(edges(bool))
    for formula, actual in of_bools(x, y).items():
        same(actual, BOOLS[formula](x, y), formula)


COMPARISONS = {
    "x < y": operator.lt,
    "x <= y": operator.le,
    "x == y": operator.eq,
    "x != y": operator.ne,
    "x >= y": operator.ge,
    "x > y": operator.gt,
}
MIXED = [("i32", "u32"), ("u64", "i64"), ("i8", "u64"), ("u32", "i64"), ("u8", "i8")]
comparisons = {pair: formulas.define(pair[0], "bool", COMPARISONS, y=pair[1]) for pair in MIXED}


def test_signed_and_unsigned_compare_by_value():
    for (first, second), evaluate in comparisons.items():
        x, y = operands(INTEGERS[first], INTEGERS[second])
        for formula, actual in evaluate(x, y).items():
            expected = list(map(COMPARISONS[formula], x.tolist(), y.tolist()))
            same(actual, expected, f"{first} {formula} {second}", (x, y))


def as_i32(number):
    return (number + 2**31) % 2**32 - 2**31


WIDENED = {
    "x * 256 + y": lambda x, y: x * 256 + y,
    "x * y - x": lambda x, y: x * y - x,
    "x << 20": lambda x, y: x << 20,
    "(i32)(x * y)": lambda x, y: as_i32(x * y),
    "x + 3000000000": lambda x, y: x + 3000000000,
}
widened = formulas.define("i32", "i64", WIDENED)
unsigned_product = formulas.define("u32", "u64", ["x * y"])
narrow_product = formulas.define("u8", "i32", ["x * y - 65000"])


def test_signed_arithmetic_widens_to_its_target():
    x, y = operands(np.dtype("i4"))
    for formula, actual in widened(x, y).items():
        same(actual, list(map(WIDENED[formula], x.tolist(), y.tolist())), formula, (x, y))
    x, y = operands(np.dtype("u4"))
    same(unsigned_product(x, y)["x * y"], x * y)
    x, y = operands(np.dtype("u1"))
    same(narrow_product(x, y)["x * y - 65000"], x.astype("i4") * y - 65000)


in_floats = formulas.define("i32", "f64", ["divide(x, y)", "fabs(x)", "sqrt(x)", "rint(x)"])


def test_integers_become_floats_where_numpy_makes_them():
    x, y = operands(np.dtype("i4"))
    expected = [np.divide(x, y), np.fabs(x), np.sqrt(x), np.rint(x)]
    for (formula, actual), values in zip(in_floats(x, y).items(), expected, strict=True):
        same(actual, values, formula, (x, y))


SPELLINGS = {
    "i32": {"__popc(x)": "popcount(x)", "__clz(x)": "clz(x)", "__ffs(x)": "ffs(x)"}
    | {"__mulhi(x, y)": "mul_hi(x, y)"},
    "u32": {"__umulhi(x, y)": "mul_hi(x, y)"},
    "i64": {"__popcll(x)": "popcount(x)", "__clzll(x)": "clz(x)", "__ffsll(x)": "ffs(x)"}
    | {"__mul64hi(x, y)": "mul_hi(x, y)", "labs(x)": "abs(x)", "llabs(x)": "abs(x)"},
    "u64": {"__umul64hi(x, y)": "mul_hi(x, y)"},
}
spellings = {
    name: formulas.define(name, "bool", [f"{alias} == {own}" for alias, own in table.items()])
    for name, table in SPELLINGS.items()
}


def test_other_spellings():
    for name, evaluate in spellings.items():
        for formula, actual in evaluate(*operands(INTEGERS[name])).items():
            same(actual, True, formula)


mixed = build("""
constants:
  TABLE: {type: "i16[4]", value: [5, 6, 7, 8]}
kernels:
  wild_shift:
    params: {zeros: "out strided u32[m]", y: "out strided i16[n]"}
    over: {i: n}
    body: "zeros[i] = (u32)(i << 65); y[i] = i < 4 ? TABLE[i] : 1;"
  stored:
    params: {a: i32, b: i64, whole: "out i64[]", real: "out f64[]"}
    threads: 1
    body: whole = a + a + b; real = a + a + b;
""")


def test_a_shift_past_the_width_stands_for_no_offset():
    zeros, y = np.ones(40, "u4"), np.zeros(40, "i2")
    mixed.wild_shift(zeros, y)
    same(zeros, 0)
    same(y, [5, 6, 7, 8] + [1] * 36)


def test_a_store_in_a_float_widens_too():
    whole, real = np.zeros((), "i8"), np.zeros(())
    mixed.stored(2**30, 1, whole, real)
    same(whole, 2**31 + 1)
    same(real, 2**31 + 1)

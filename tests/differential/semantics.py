"""What the language's operations give, on Python's integers and floats."""

import ctypes
import ctypes.util
import functools
import marshal
import math
import operator
import struct
import warnings

import numpy as np
from tree import FLOATS, INTEGERS, NUMBERS, SIGNED, bits, limits, named


class Fault(Exception):
    """The thread stops."""


class Unspecified(Exception):
    """The language leaves the result open, or the program runs too long to be worth following."""


# ---- Conversions.

# Significant bits, and the exponents of the least subnormal and of overflow.
FORMATS = {
    "f16": (11, -24, 16),
    "bf16": (8, -133, 128),
    "f32": (24, -149, 128),
    "f64": (53, -1074, 1024),
}


def rounded(type, value):
    """An integer or a double, rounded once, to nearest and even."""
    if not value or not math.isfinite(value):
        return float(value)
    digits, least, end = FORMATS[type]
    top, bottom = abs(value).as_integer_ratio()
    step = max(top.bit_length() - bottom.bit_length() + 1 - digits, least)
    top, bottom = (top, bottom << step) if step >= 0 else (top << -step, bottom)
    count, rest = divmod(top, bottom)
    count += 2 * rest > bottom or (2 * rest == bottom and count & 1)
    size = math.inf if count.bit_length() + step > end else math.ldexp(count, step)
    return math.copysign(size, value)


def single(value):
    return ctypes.c_float(value).value


def wrap(type, value):
    low, high = limits(type)
    return (value - low & high - low) + low


def saturate(type, value):
    low, high = limits(type)
    return 0 if value != value else low if value <= low else high if value >= high else int(value)


def fit(type, value):
    if type == "bool":
        return bool(value)
    return rounded(type, value) if type in FLOATS else wrap(type, value)


CODES = dict(zip(INTEGERS, "bhiqBHIQ", strict=True), f16="e", f32="f", f64="d")


def known(value):
    if value != value:
        raise Unspecified("the bits of a NaN")
    return value


def bitcast(type, source, value):
    return struct.unpack(CODES[type], struct.pack(CODES[source], known(value)))[0]


# ---- Operators.


def quotient(a, b):
    if b == 0:
        raise Fault
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def remainder(a, b):
    return a - quotient(a, b) * b


def ratio(a, b):
    if b:
        return a / b
    return math.nan if a == 0 or a != a else math.copysign(math.inf, a) * math.copysign(1, b)


def shift_left(a, count, width):
    return a << count if 0 <= count < width else 0


def shift_right(a, count, width):
    return a >> (count if 0 <= count < width else width)


LIBM = ctypes.CDLL(ctypes.util.find_library("m") or "libm.so.6")
FUSED = {
    type: ctypes.CFUNCTYPE(real, real, real, real)((symbol, LIBM))
    for type, symbol, real in (("f32", "fmaf", ctypes.c_float), ("f64", "fma", ctypes.c_double))
}

# ---- Memory: arrays, structs and vectors are all lists.


def copy(value):
    # Version 2 does not keep track of lists that appear twice.
    return marshal.loads(marshal.dumps(value, 2))


def at(array, position):
    if not 0 <= position < len(array):
        raise Fault
    return position


def load(array, position):
    if not 0 <= position < len(array):
        raise Fault
    return array[position]


def put(array, position, value):
    array[at(array, position)] = value


class Slice:
    def __init__(self, array, low, high):
        if not 0 <= low <= high <= len(array):
            raise Fault
        self.array, self.low, self.high = array, low, high

    def __len__(self):
        return self.high - self.low

    def __getitem__(self, position):
        return self.array[self.low + position]

    def __setitem__(self, position, value):
        self.array[self.low + position] = value


def open_slice(array, side, bound):
    return Slice(array, bound, len(array)) if side == "low" else Slice(array, 0, bound)


class Column:
    def __init__(self, rows, position):
        if not rows:
            raise Unspecified("an empty list does not tell how long its rows would be")
        self.rows, self.position = rows, at(rows[0], position)

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, row):
        return self.rows[row][self.position]

    def __setitem__(self, row, value):
        self.rows[row][self.position] = value


def filled(value, length, *rest):
    return [filled(value, *rest) if rest else value for _ in range(length)]


def lanes(array, count):
    if len(array) != count:
        raise Fault
    return [array[i] for i in range(count)]


def overwrite(target, value):
    """In place, since other names may refer to the target or its parts."""
    for i, part in enumerate(copy(lanes(value, len(target)))):
        if isinstance(part, list):
            overwrite(target[i], part)
        else:
            target[i] = part


def snapshot(value):
    if not hasattr(value, "__len__"):
        return value
    return [snapshot(value[i]) for i in range(len(value))]


def swap_arrays(first, second):
    kept = snapshot(first)
    overwrite(first, snapshot(second))
    overwrite(second, kept)


# ---- Whole arrays.


def as_array(view):
    """A copy, whose elements stay Python's numbers."""
    if not hasattr(view, "__len__"):
        return view
    return np.array([as_array(view[i]) for i in range(len(view))], object)


def element_wise(function, *views):
    if not views:
        return function()
    return np.frompyfunc(function, len(views), 1)(*map(as_array, views)).tolist()


def spread(target, value):
    overwrite(target, np.broadcast_to(as_array(value), as_array(target).shape).tolist())


def scatter(form, type, target, places, value):
    array = as_array(target)
    if form == "add":
        np.add.at(array, np.array(places), as_array(value))
        array = np.frompyfunc(lambda total: fit(type, total), 1, 1)(array)
    else:
        array[np.array(places)] = as_array(value)
    overwrite(target, array.tolist())


class Backwards(Slice):
    def __init__(self, array):
        super().__init__(array, 0, len(array))

    def __getitem__(self, position):
        return self.array[self.high - 1 - position]

    def __setitem__(self, position, value):
        self.array[self.high - 1 - position] = value


def backwards_rows(array):
    if not len(array) or not hasattr(array[0], "__len__"):
        return Backwards(array)
    return [Backwards(array[i]) for i in range(len(array))]


def in_numpy(form, array):
    names = {"roll": np.roll, "concatenate": np.concatenate, "copy": np.copy}
    names["reshape"] = lambda x, *shape: x.reshape(shape)
    return eval(form.format("x"), names, {"x": as_array(array)}).tolist()


def rearranged(form, array):
    return REARRANGEMENTS[form](array) if form in REARRANGEMENTS else in_numpy(form, array)


REARRANGEMENTS = {
    "{}[::-1]": Backwards,
    "{}[..., ::-1]": backwards_rows,
    "transpose({})": lambda rows: [Column(rows, i) for i in range(len(rows[0]))],
    "{}[:, None]": lambda row: [[row[i]] for i in range(len(row))],
    "{}[:]": lambda array: array,
    "arange({})": lambda count: list(range(count)),
}
REDUCTIONS = ("sum", "prod", "min", "max", "any", "all", "argmin", "argmax")
REDUCTIONS += ("nansum", "nanprod", "nanmin", "nanmax")
ALONG = ("cumsum", "cumprod", "sort", "argsort", "nancumsum", "nancumprod")
# Functions that round are asked only what no rounding changes. They take whole numbers that are
# GAP apart, where the exponential of a difference is 0 or 1.
GAP = 1024
ROUNDING = {
    "softmax": "({} > 0)",
    "logsumexp": f"floor({{}} / {GAP})",
    "var": "({} > 0)",
    "quantile": "{}[1]",
}


def falling_order(values, axis):
    """NaNs come first, and equal values keep their order."""
    return np.argsort(-np.searchsorted(np.unique(values), values), axis, "stable")


def across(name, axis, keeps, option, type, values):
    """Only of values for which the order of the operations does not matter."""
    values = np.array(values, CODES[type])
    if option == "descending=true" or "topk" in name:
        order = falling_order(values, axis)
        order = order.take([0], axis) if "topk" in name else order
        return (order if "arg" in name else np.take_along_axis(values, order, axis)).tolist()
    if name == "searchsorted":
        return np.searchsorted(np.arange(0, 900, 3), values, option[6:-1] or "left").tolist()
    if name in ("softmax", "logsumexp"):
        most = values.max(axis, keepdims=True)
        e = np.exp(values - most)
        if name == "softmax":
            return (e > 0).tolist()
        total = most + np.log(e.sum(axis, keepdims=True))
        return np.floor(total / GAP if keeps else total.squeeze(axis) / GAP).tolist()
    options = {"keepdims": keeps} if name not in ALONG else {}
    options |= {"kind": "stable"} if name == "argsort" else {}
    options |= {"dtype": values.dtype} if name.endswith(("sum", "prod")) else {}
    with warnings.catch_warnings(action="ignore"):  # of a line with only NaNs
        if name == "quantile":
            return np.quantile(values, [0, 1], axis, **options)[1].tolist()
        if name == "var":
            return (np.var(values, axis, ddof=-1, **options) > 0).tolist()
        return getattr(np, name)(values, axis=axis, **options).tolist()


# ---- Text.


def format_into(array, pattern, *values):
    text = (pattern % values).encode()
    for i, byte in enumerate(text[: len(array) - 1] + b"\0"):
        array[i] = byte
    return len(text)


# ---- Constants.


def greatest_finite(type):
    if type in INTEGERS:
        return limits(type)[1]
    digits, _, end = FORMATS[type]
    return math.ldexp(2**digits - 1, end - digits)


def queries(type):
    most = greatest_finite(type)
    yield named(f"max_value({type})", most, type)
    yield named(f"min_value({type})", -most if type in FLOATS else limits(type)[0], type)
    yield named(f"sizeof({type})", bits(type) // 8, "u8")
    yield named(f"is_integer({type})", type in INTEGERS, "i8")
    yield named(f"is_signed({type})", type in SIGNED, "i8")
    yield named(f"is_float({type})", type in FLOATS, "i16")
    yield named(f"is_complex({type})", False, "u16")
    yield named(f"is_same({type}, u8)", type == "u8", "u16")
    if type in FLOATS:
        yield named(f"epsilon({type})", 2.0 ** (1 - FORMATS[type][0]), type)


CONSTANTS = (
    *(query for type in NUMBERS for query in queries(type)),
    named("M_PI", math.pi, "f64"),
    named("M_E", math.e, "f32"),
    named("FLT_MAX", greatest_finite("f32"), "f32"),
    named("DBL_MAX", greatest_finite("f64"), "f64"),
    named("FLT_MIN", 2.0**-126, "f32"),
    named("DBL_MIN", 2.0**-1022, "f64"),
    named("FLT_EPSILON", 2.0**-23, "f32"),
    named("DBL_EPSILON", 2.0**-52, "f64"),
    named("INT_MIN", -(2**31), "i32"),
    named("INT_MAX", 2**31 - 1, "i32"),
    named("UINT_MAX", 2**32 - 1, "u32"),
    named("warpSize", 32, "i32"),
)

# ---- Builtins. Each takes its operands' type first, and its result is then fitted to its own.


def order(value):
    return value, math.copysign(1, value)


def least(a, b):
    return b if a != a else a if b != b else min(a, b, key=order)


def greatest(a, b):
    return b if a != a else a if b != b else max(a, b, key=order)


def nan_wins(pick):
    def function(_, a, b):
        if a == b and order(a) != order(b):
            raise Unspecified("which of two zeros")
        return math.nan if a != a or b != b else pick(a, b)

    return function


def to_whole(function):
    return lambda _, a: math.copysign(function(a), a) if math.isfinite(a) else a


def plain(function):
    return lambda _, *operands: function(*operands)


def unsigned(type, value):
    return value % (1 << bits(type))


def trailing_zeros(type, value):
    return (value & -value).bit_length() - 1 if value else bits(type)


def real_remainder(_, a, b):
    return math.fmod(a, b) if b and math.isfinite(a) else math.nan


def numpys(name):
    def function(type, *operands):
        with np.errstate(all="ignore"):
            return getattr(np, name)(*map(np.dtype(CODES[type]).type, operands)).item()

    return function


def scaled(_, a, exponent):
    try:
        return math.ldexp(a, exponent)
    except OverflowError:
        return math.copysign(math.inf, a)


def require(_, condition):
    if not condition:
        raise Fault


# By name: the number of operands, and the function.
ON_NUMBERS = {
    "min": (2, plain(least)),
    "max": (2, plain(greatest)),
    "fmin": (2, plain(least)),
    "fmax": (2, plain(greatest)),
    "minimum": (2, nan_wins(min)),
    "maximum": (2, nan_wins(max)),
    "clamp": (3, lambda _, a, low, high: least(greatest(a, low), high)),
    "abs": (1, plain(abs)),
    "add": (2, plain(operator.add)),
    "subtract": (2, plain(operator.sub)),
    "multiply": (2, plain(operator.mul)),
    "negative": (1, plain(operator.neg)),
    "square": (1, lambda _, a: a * a),
    "sign": (1, lambda _, a: a if a != a else (a > 0) - (a < 0)),
    "conj": (1, lambda _, a: a),
}
ON_INTEGERS = {
    "floor_divide": (2, lambda _, a, b: a // b if b else 0),
    "remainder": (2, lambda _, a, b: a % b if b else 0),
    "fmod": (2, lambda _, a, b: remainder(a, b) if b else 0),
    "reciprocal": (1, lambda _, a: quotient(1, a) if a else 0),
    "gcd": (2, plain(math.gcd)),
    "lcm": (2, plain(math.lcm)),
    "bitwise_and": (2, plain(operator.and_)),
    "bitwise_or": (2, plain(operator.or_)),
    "bitwise_xor": (2, plain(operator.xor)),
    "invert": (1, plain(operator.invert)),
    "left_shift": (2, lambda t, a, b: shift_left(a, b, bits(t))),
    "right_shift": (2, lambda t, a, b: shift_right(a, b, bits(t))),
}
DIVISIONS = {
    "ceil_div": (2, lambda _, a, b: quotient(a, b) + (a % b != 0 and (a < 0) == (b < 0))),
    "mul_mod": (3, lambda _, a, b, m: remainder(a * b, m)),
    "mul_hi": (2, lambda t, a, b: a * b >> bits(t)),
}
BIT_COUNTS = {
    "popcount": (1, lambda t, a: unsigned(t, a).bit_count()),
    "clz": (1, lambda t, a: bits(t) - unsigned(t, a).bit_length()),
    "ctz": (1, trailing_zeros),
    "ffs": (1, lambda t, a: trailing_zeros(t, a) + 1 if a else 0),
}
ON_FLOATS = {
    "sqrt": (1, lambda _, a: math.sqrt(a) if a >= 0 else math.nan),
    "fma": (3, lambda t, *operands: FUSED[t](*operands)),
    "floor": (1, to_whole(math.floor)),
    "ceil": (1, to_whole(math.ceil)),
    "trunc": (1, to_whole(math.trunc)),
    "rint": (1, to_whole(round)),
    "round": (1, to_whole(lambda a: math.trunc(abs(a)) + (abs(a) % 1 >= 0.5))),
    "copysign": (2, lambda _, a, b: math.copysign(a, known(b))),
    "fabs": (1, plain(abs)),
    "divide": (2, plain(ratio)),
    "fmod": (2, real_remainder),
    "reciprocal": (1, lambda _, a: ratio(1.0, a)),
    "spacing": (1, numpys("spacing")),
    "nextafter": (2, numpys("nextafter")),
    "remainder": (2, numpys("remainder")),
    "floor_divide": (2, numpys("floor_divide")),
}
FLOAT_TESTS = {
    "isnan": (1, plain(math.isnan)),
    "isinf": (1, plain(math.isinf)),
    "isfinite": (1, plain(math.isfinite)),
    "signbit": (1, lambda _, a: math.copysign(1, known(a)) < 0),
}
RELATIONS = {
    "equal": (2, plain(operator.eq)),
    "not_equal": (2, plain(operator.ne)),
    "less": (2, plain(operator.lt)),
    "less_equal": (2, plain(operator.le)),
    "greater": (2, plain(operator.gt)),
    "greater_equal": (2, plain(operator.ge)),
    "logical_and": (2, lambda _, a, b: bool(a) and bool(b)),
    "logical_or": (2, lambda _, a, b: bool(a) or bool(b)),
    "logical_xor": (2, lambda _, a, b: bool(a) != bool(b)),
    "logical_not": (1, plain(operator.not_)),
}
OTHERS = {
    "assert": (1, require),
    "len": (1, plain(len)),
    "ldexp": (2, scaled),
    "power": (2, lambda _, a, b: pow(a, b, 1 << 64)),
    "uniform": (1, lambda _, a: a),
}


@functools.cache
def builtin(name, operand, result):
    tables = (ON_FLOATS, FLOAT_TESTS) if operand in FLOATS else (ON_INTEGERS, DIVISIONS, BIT_COUNTS)
    (function,) = [t[name][1] for t in (*tables, ON_NUMBERS, RELATIONS, OTHERS) if name in t]
    if result is None:
        return functools.partial(function, operand)
    return lambda *operands: fit(result, function(operand, *operands))


ATOMICS = {
    "atomic_add": operator.add,
    "atomic_sub": operator.sub,
    "atomic_min": least,
    "atomic_max": greatest,
    "atomic_and": operator.and_,
    "atomic_or": operator.or_,
    "atomic_xor": operator.xor,
    "atomic_exchange": lambda _, value: value,
    "atomic_store": lambda _, value: value,
    "atomic_load": lambda old: old,
    "atomic_cas": lambda old, expected, value: (
        value if order(known(old)) == order(expected) else old
    ),
}


def atomic(name, type, array, position, *operands):
    old = load(array, position)
    array[position] = fit(type, ATOMICS[name](old, *operands))
    return old

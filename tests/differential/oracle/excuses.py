"""The places where the manual lets a value differ from what it means. There are no others."""

import enum
from typing import NamedTuple

from .terms import COMPARISONS, FLOATS, INTEGERS, limits, variables_in


class Doubt(enum.IntEnum):
    """What is to be said of a value, beside the number. A later one outweighs an earlier one."""

    NONE = 0
    TRUNCATED = enum.auto()
    LOSES_FRACTION = enum.auto()  # so it should not have compiled
    FAULTS = enum.auto()  # a divisor of 0, or an index out of range
    UNDECIDED = enum.auto()  # it is not finite, or a rounding may change it altogether
    PAST_64_BITS = enum.auto()
    STAYS_NARROW = enum.auto()
    UNSIGNED = enum.auto()
    SIGN_EXTENSION = enum.auto()
    JOINED_BYTES = enum.auto()


# With the first, the value must still be that of the truncated quotient.
EXCUSES = {
    Doubt.TRUNCATED: "a quotient of scalars that goes on, and then meets a float, is truncated",
    Doubt.PAST_64_BITS: "a step that needs more than 64 bits wraps",
    Doubt.STAYS_NARROW: "a result that stays in 32 bits or fewer wraps",
    Doubt.UNSIGNED: "unsigned arithmetic wraps",
    Doubt.SIGN_EXTENSION: "`x << 24 >> 24` stays in 32 bits",
    Doubt.JOINED_BYTES: "bytes that are shifted, joined and become a float stay in 32 bits",
}
NARROW_FLOATS = {"f16", "bf16", "f32"}
JOINERS = ("&", "|", "^")
BIT_OPERATORS = (*JOINERS, "%", "<<", ">>")
SUMS_AND_PRODUCTS = ("+", "-", "*", "add", "subtract", "multiply", "negative", "square", "abs")
OF_WHOLE_NUMBERS = ("floor_divide", "remainder", "ceil_div", "fmod", "gcd", "power")
# Functions that give a float, whatever they take.
OF_FLOATS = ("sqrt", "rsqrt", "cbrt", "exp", "log", "log1p", "tanh", "arctan", "sin", "cos")
OF_FLOATS += ("hypot", "divide", "fma", "rint")


class Place(NamedTuple):
    """Where a value is going."""

    is_wide: bool = False  # to a 64-bit integer, a float, an index or a sum
    takes_sign: bool = False  # to a float or an i64, through steps that `keeps_sign` allows
    precision: str | None = None  # to an f32 or an f64
    fraction: str | None = (
        None  # an integer is to become a float: "at once", "later" or "by a cast"
    )
    is_size: bool = False  # an extent, a geometry or a requirement, which has no excuse
    is_factor: bool = False  # of a float


def place_of(type):
    if type in FLOATS:
        return Place(True, True, "f64" if type == "f64" else "f32", "at once")
    return Place(type.endswith("64"), type == "i64")


def sources_across(term):
    function, types = term.detail.function, sources(term.parts[0])
    if is_real(types) or not function.endswith(("sum", "min", "max", "sort", "diff")):
        return {"f32" if types & NARROW_FLOATS and "f64" not in types else "f64"}
    if function.endswith("sum"):
        return types | {"i64" if any(type[0] == "i" for type in types) else "u64"}
    return types


def sources(term):
    """The declared types of what a value is made from. "real" is a float that has none."""
    kind, detail, parts = term
    match kind:
        case "variable":
            return {detail.type}
        case "number" if isinstance(detail, float):
            return {"real"}
        case "number":
            return {"i64"} if abs(detail) >= 2**32 else {"i8"} if detail < 0 else set()
        case "cast" | "index" | "bound":
            return {{"index": "i32", "bound": "i64"}.get(kind, detail)}
        case "whole":
            return sources_across(term)
        case "operator" if detail in COMPARISONS:
            return set()
    parts = parts[1:] if kind == "choice" else parts[:1] if detail in ("<<", ">>") else parts
    types = set().union(*map(sources, parts), {"real"} if detail in OF_FLOATS else ())
    if is_real(types):  # a bare integer is then a float too
        return {"real"}.union(*(sources(part) for part in parts if part.kind != "number"))
    return types


def is_real(types):
    return not types <= set(INTEGERS)


def has_64_bits(types):
    return bool(types & {"i64", "u64"})


def holds(target, types):
    """Whether it has room for each, so that a store needs no cast."""
    if target in FLOATS:
        narrower = {"f32": NARROW_FLOATS, "f64": set(FLOATS)}.get(target, {target})
        return types <= {*INTEGERS, "real", *narrower}
    least, most = limits(target)
    return not is_real(types) and all(least <= a and b <= most for a, b in map(limits, types))


def precision_of(types, place):
    """The coarsest float that a step may be rounded to."""
    if "f64" in types:
        return "f64"
    if types & NARROW_FLOATS:
        return "f64" if place.precision == "f64" and types & set(INTEGERS) else "f32"
    return place.precision or "f64"


def cancels(term):
    """Whether it takes the upper digits from a large integer, with no float but literals."""
    types = sources(term)
    if not types <= {*INTEGERS, "real"} or term.detail not in ("-", "sin", "cos", "floor", "rint"):
        return False
    first, *others = term.parts
    while first.detail in ("*", "/") and first.parts[1].kind == "number" and first.parts[1].detail:
        first = first.parts[0]
    is_large = first.kind == "variable" and first.detail.type[1:] in ("32", "64")
    return is_large and (term.detail != "-" or any(map(variables_in, others)))


def has_left_shift(term):
    is_joined = term.detail in JOINERS and any(map(has_left_shift, term.parts))
    return term.detail == "<<" or is_joined


def products_in(term):
    if term.kind in ("operator", "call", "choice") and term.detail not in COMPARISONS:
        if term.detail in ("*", "multiply", "square", "power") and variables_in(term):
            yield term
        is_shift = term.detail in ("<<", ">>")
        for part in term.parts[:1] if is_shift else term.parts[term.kind == "choice" :]:
            yield from products_in(part)


def is_exact_in(name, term):
    """Whether an operand of this step or comparison is 64 bits wide, wherever the result goes."""
    types, products = sources(term), list(products_in(term))
    sees_size = name in (*COMPARISONS[:4], "/", "min", "max", "minimum", "maximum", "clamp", "abs")
    if "u32" in types:
        return sees_size and meets_sign(term)
    is_hash = any(p.kind == "number" and p.detail > 2**16 for t in products for p in t.parts)
    return bool(products) and (sees_size or name == "==" or (name in ("%", ">>") and not is_hash))


def scales_sum_down(term):
    """As in `(a + b) / 2`, where the sum has no excuse."""
    if term.detail not in ("/", ">>") or term.parts[1].kind != "number":
        return False
    total = term.parts[0]
    is_sum = total.detail in ("+", "-") and len(total.parts) == 2
    are_plain = all(part.kind in ("variable", "number") for part in total.parts)
    return is_sum and are_plain and "u32" not in sources(term)


def is_total(term):
    """Whether it is a sum that an i64 holds, although it may be a u64."""
    is_sum = term.kind == "whole" and term.detail.function.endswith("sum")
    return is_sum and "u64" not in sources(term.parts[0])


def bit_idiom(term, place):
    if place.is_size or has_64_bits(sources(term)):
        return None
    if term.detail == ">>" and has_left_shift(term.parts[0]):
        return Doubt.SIGN_EXTENSION
    is_joined = term.detail in JOINERS and has_left_shift(term)
    return Doubt.JOINED_BYTES if is_joined and place.fraction else None


def is_unsigned(types):
    return "u64" in types or ("u32" in types and "i64" not in types)


def is_mixed(term):
    return any(type[0] == "i" for type in sources(term))


def has_sign(term):
    """Whether a reader sees at once that it may be negative."""
    kind, detail, parts = term
    match kind:
        case "variable" | "index":
            return kind == "index" or detail.type[0] == "i"
        case "number":
            return detail < 0
        case "cast":
            return detail[0] == "i" and has_sign(parts[0])
        case "whole" | "block":
            return has_sign(parts[0])
        case "choice":
            return any(map(has_sign, parts[1:]))
    if detail in ("%", "<<", ">>"):
        return has_sign(parts[0]) and not (detail != "%" and is_unsigned(sources(term)))
    passes = detail in (*"+-*/", "+=", "add", "subtract", "multiply", "negative", "min", "minimum")
    return passes and any(map(has_sign, parts)) and ("number", 0, ()) not in parts


def meets_sign(term):
    """Whether arithmetic with an unsigned operand has one that may be negative, too."""
    if term.kind in ("cast", "index", "bound") or term.detail in BIT_OPERATORS:
        return has_sign(term)
    parts = term.parts[term.kind == "choice" :]
    return any(has_sign(part) or hands_on_sign(part) for part in parts)


def hands_on_sign(term):
    types = sources(term)
    is_plain = "u64" in types and term.detail in (*OF_WHOLE_NUMBERS, "max", "maximum", "clamp")
    return is_unsigned(types) and not is_plain and meets_sign(term)


def keeps_sign(term, place):
    """Whether a u64 that has met a negative number goes by value through this step."""
    if place.precision:
        return term.detail not in (*BIT_OPERATORS, *OF_WHOLE_NUMBERS)
    return term.kind == "choice" or term.detail in SUMS_AND_PRODUCTS


def allowance(term, place):
    """The range that a step on integers must be right in, and the excuse for what lies outside."""
    types = sources(term)
    if place.is_size or (term.detail == "-" and all(map(is_total, term.parts))):
        return *limits("i64"), Doubt.PAST_64_BITS
    if is_unsigned(types) and not meets_sign(term):
        most = limits("u32" if "u64" not in types else "i64" if is_mixed(term) else "u64")[1]
        return 0, most, Doubt.UNSIGNED
    if "u64" in types:
        return -(2**63) * place.takes_sign, 2**63 - 1, Doubt.UNSIGNED
    if place.is_wide or "i64" in types:
        return *limits("i64"), Doubt.PAST_64_BITS
    if "u32" in types:
        return *limits("u32"), Doubt.UNSIGNED
    return *limits("i32"), Doubt.STAYS_NARROW

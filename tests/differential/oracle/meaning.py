"""Works out what a statement means, for arrays of values of its variables."""

import functools
import math
import operator
from typing import NamedTuple

import numpy as np

from . import bounds, excuses
from .excuses import BIT_OPERATORS, OF_FLOATS, Doubt, Place, has_64_bits, is_real, sources
from .terms import COMPARISONS, FAR_LENGTH, FLOATS, TABLE_LENGTH, limits, variables_in, walk


class Value(NamedTuple):
    """Integers are Python's, and their two bounds are one array."""

    low: np.ndarray
    high: np.ndarray
    doubts: np.ndarray

    @property
    def is_integer(self):
        return self.low.dtype == object

    @property
    def bounds(self):
        return self.low.astype(bounds.REAL), self.high.astype(bounds.REAL)


def truncated(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


ON_INTEGERS = {
    **dict.fromkeys(("+", "+=", "add"), operator.add),
    **dict.fromkeys(("-", "subtract", "negative"), lambda a, b=None: -a if b is None else a - b),
    **dict.fromkeys(("*", "multiply"), operator.mul),
    **dict.fromkeys(("min", "minimum"), min),
    **dict.fromkeys(("max", "maximum"), max),
    **dict.fromkeys(("%", "fmod"), lambda a, b: a - truncated(a, b) * b),
    "ceil": operator.pos,
    "/": truncated,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "abs": abs,
    "clamp": lambda a, low, high: min(max(a, low), high),
    "square": lambda a: a * a,
    "power": operator.pow,
    "sign": lambda a: (a > 0) - (a < 0),
    "gcd": math.gcd,
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
    "ceil_div": lambda a, b: -(-a // b),
}
DIVISIONS = ("/", "%", "fmod", "floor_divide", "remainder", "ceil_div")
RELATIONS = (operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne)
RELATIONS = dict(zip(COMPARISONS, RELATIONS, strict=True))
IN_BLOCKS = {"block_scan": "cumsum"}


def doubts_of(*values):
    return functools.reduce(np.maximum, (value.doubts for value in values))


def doubting(value, where, doubt):
    return value._replace(doubts=np.maximum(value.doubts, np.where(where, doubt, Doubt.NONE)))


def exact(numbers, doubts=0):
    numbers = np.atleast_1d(numbers).astype(object)
    return Value(numbers, numbers, np.zeros(numbers.shape, int) + doubts)


def real(interval, doubts=0):
    low, high = np.broadcast_arrays(*interval)
    value = Value(low, high, np.zeros(low.shape, int) + doubts)
    return doubting(value, ~np.isfinite(high - low), Doubt.UNDECIDED)


def within(value, least, most, doubt):
    return doubting(value, (value.low < least) | (value.low > most), doubt)


def passed_on(place):
    """A choice or a minus sign among floats hands a quotient straight to its place."""
    return "at once" if place.fraction == "at once" else "later"


def operands_place(term, place):
    """Where the operands of a step on integers are going."""
    name = term.detail
    fraction = "later" if place.fraction == "at once" else place.fraction
    if term.kind == "choice" or (term.kind == "operator" and len(term.parts) == 1):
        fraction = place.fraction
    elif name == "ceil":
        fraction = "at once"
    elif name in (*BIT_OPERATORS, "floor", "remainder", "fmod"):
        fraction = None
    return place._replace(
        is_wide=place.is_wide or has_64_bits(sources(term)),
        takes_sign=place.takes_sign and excuses.keeps_sign(term, place),
        fraction=fraction,
        is_factor=place.is_factor and (name == "*" or (name == "-" and len(term.parts) == 1)),
    )


class Meaning:
    def __init__(self, values):
        self.values = values  # of each variable, as Python's integers or as long doubles
        self.has_refusable_quotient = False
        self.may_fault = False  # anywhere, even in an element that is not chosen

    def of(self, term, place):
        value = getattr(self, term.kind)(term, place)
        self.may_fault |= bool((value.doubts >= Doubt.FAULTS).any())
        return value

    def operand(self, name, term, place):
        is_wide = place.is_wide or excuses.is_exact_in(name, term)
        return self.of(term, place._replace(is_wide=is_wide))

    def stored(self, term, type):
        value = self.of(term, excuses.place_of(type))
        if type in FLOATS:
            return real(bounds.rounded(value.bounds, type), value.doubts)
        if not value.is_integer:
            return value
        least, most = limits(type)
        is_outside = (value.low < least) | (value.low > most)
        # The store is checked where an unsigned number becomes signed, or a quotient unsigned.
        is_checked = "u32" in sources(term) if type == "i32" else term.detail in ("/", "%")
        self.may_fault |= bool(is_checked and is_outside.any())
        doubt = Doubt.UNSIGNED if type in ("u32", "u64") else Doubt.STAYS_NARROW
        if not is_outside.any() or (doubt == Doubt.UNSIGNED and sources(term) & {"u32", "u64"}):
            return doubting(value, is_outside, doubt)
        value = doubting(value, is_outside & is_checked, Doubt.FAULTS)
        return doubting(value, is_outside & self.is_made_of(term, type), doubt)

    def is_made_of(self, term, type):
        """Where it is arithmetic on numbers that the type holds. Any other store needs a cast."""
        if is_real(sources(term)):
            return np.array(False)
        value, (least, most) = self.of(term, excuses.place_of(type)), limits(type)
        fits = ((least <= value.low) & (value.low <= most)) | (value.doubts > Doubt.FAULTS)
        if term.kind not in ("operator", "call", "choice", "block", "whole"):
            return fits
        parts = [self.is_made_of(part, type) for part in term.parts[term.kind == "choice" :]]
        are_fit = functools.reduce(np.logical_and, parts)
        return fits | (are_fit.all() if term.kind in ("block", "whole") else are_fit)

    def variable(self, term, place):
        given = self.values[term.detail.name]
        if term.detail.type in FLOATS:
            return real((given, given))
        if place.is_size:
            return within(exact(given), *limits("i64"), Doubt.PAST_64_BITS)
        return exact(given)

    def number(self, term, _):
        if isinstance(term.detail, int):
            return exact(term.detail)
        return real([np.array([term.detail], bounds.REAL)] * 2)

    def cast(self, term, place):
        type = term.detail
        inner = excuses.place_of(type)._replace(is_size=place.is_size)
        value = self.of(term.parts[0], inner._replace(fraction=type in FLOATS and "by a cast"))
        if type in FLOATS:
            return real(bounds.rounded(value.bounds, type), value.doubts)
        least, most = limits(type)
        if value.is_integer:
            return exact((value.low - least) % (most - least + 1) + least, value.doubts)
        low, high = (np.trunc(np.nan_to_num(end, posinf=0, neginf=0)) for end in value.bounds)
        value = exact(np.frompyfunc(int, 1, 1)(low.astype(object)), value.doubts)
        return within(doubting(value, low != high, Doubt.UNDECIDED), least, most, Doubt.UNDECIDED)

    def index(self, term, _):
        last = TABLE_LENGTH - 1 if term.kind == "index" else FAR_LENGTH
        return within(self.of(term.parts[0], Place(is_wide=True)), 0, last, Doubt.FAULTS)

    bound = index

    def choice(self, term, place):
        test = self.of(term.parts[0], Place(is_size=place.is_size))
        holds, types = test.low != 0, sources(term)
        if is_real(types):
            type = excuses.precision_of(types, place)
            sides = [
                self.of(part, Place(True, True, type, passed_on(place))) for part in term.parts[1:]
            ]
            made = real(
                map(np.where, [holds] * 2, *(bounds.rounded(s.bounds, type) for s in sides))
            )
        else:
            sides = [self.of(part, operands_place(term, place)) for part in term.parts[1:]]
            made = exact(np.where(holds, sides[0].low, sides[1].low))
            made = within(made, *excuses.allowance(term, place))
        chosen = made._replace(doubts=np.where(holds, sides[0].doubts, sides[1].doubts))
        return made._replace(doubts=doubts_of(test, made, chosen))

    def comparison(self, term, place):
        relation, types = RELATIONS[term.detail], set().union(*map(sources, term.parts))
        if not is_real(types):
            inner = Place(has_64_bits(types), is_size=place.is_size)
            left, right = (self.operand(term.detail, part, inner) for part in term.parts)
            return exact(relation(left.low, right.low).astype(int), doubts_of(left, right))
        type = excuses.precision_of(types, Place())
        sides = [self.of(part, Place(True, True, type, "later")) for part in term.parts]
        left, right = (
            bounds.rounded(side.bounds, "f64" if side.is_integer and variables_in(part) else type)
            for side, part in zip(sides, term.parts, strict=True)
        )
        low, high = bounds.difference(left, right)
        is_clear = (low > 0) | (high < 0) | (low == high)
        value = exact(relation(low, 0).astype(int), doubts_of(*sides))
        return doubting(value, ~is_clear, Doubt.UNDECIDED)

    def real_step(self, term, place):
        name, type = term.detail, excuses.precision_of(sources(term), place)
        type = "f64" if excuses.cancels(term) else type
        inner = Place(True, True, type, "at once" if name in (*OF_FLOATS, "+=") else "later")
        inner = inner._replace(is_factor=name in ("*", "/"))
        if term.kind == "operator" and len(term.parts) == 1:
            inner = inner._replace(fraction=passed_on(place))
        operands = [self.of(part, inner) for part in term.parts]
        interval = bounds.step(name, [operand.bounds for operand in operands], type)
        return real(interval, doubts_of(*operands))

    def quotient_doubt(self, term, place):
        """Of one that has a fraction."""
        if place.fraction not in ("at once", "later"):
            return Doubt.NONE
        variables = variables_in(term)
        if place.fraction == "at once" or not variables or any(v.rank for v in variables):
            self.has_refusable_quotient = True
            return Doubt.LOSES_FRACTION
        dividend = term.parts[0]
        self.has_refusable_quotient |= not variables_in(dividend) or place.is_factor
        return Doubt.LOSES_FRACTION if dividend == ("number", 1, ()) else Doubt.TRUNCATED

    def floored(self, term, place):
        """`floor` of anything but one quotient has nothing left to round, and may be refused."""
        (part,) = term.parts
        self.has_refusable_quotient |= sum(t.detail == "/" for t in walk(part)) > (
            part.detail == "/"
        )
        if part.detail == "/":
            return self.integer_step(part, operands_place(term, place), operator.floordiv)
        return self.of(part, operands_place(term, place))

    def integer_step(self, term, place, function=None):
        name, types = term.detail, sources(term)
        if name == "floor":
            return self.floored(term, place)
        idiom = excuses.bit_idiom(term, place)
        is_hash = name in BIT_OPERATORS and types & {"u32", "u64"}
        if idiom or is_hash:
            place = place._replace(is_wide=False, takes_sign=False)
        inner = operands_place(term, place)
        if excuses.scales_sum_down(term):
            inner = inner._replace(is_wide=True)
        operands = [self.operand(None if idiom else name, part, inner) for part in term.parts]
        if term.kind == "call" and name in (*DIVISIONS, "gcd", "power") and "u64" in types:
            allowed = excuses.allowance(term, place._replace(takes_sign=False))
            operands = [within(operand, *allowed) for operand in operands]
        if name in DIVISIONS:
            is_zero = operands[1].low == 0
            doubt = Doubt.FAULTS if name in ("/", "%", "ceil_div") else Doubt.UNDECIDED
            divisor = exact(np.where(is_zero, 1, operands[1].low), operands[1].doubts)
            operands[1] = doubting(divisor, is_zero, doubt)
        numbers = [operand.low for operand in operands]
        result = np.frompyfunc(function or ON_INTEGERS[name], len(numbers), 1)(*numbers)
        value = exact(result, doubts_of(*operands))
        if name == "/":
            value = doubting(value, numbers[0] % numbers[1] != 0, self.quotient_doubt(term, place))
        if place.is_size and "u64" in types:  # no type holds both a u64 and a negative number
            least = functools.reduce(np.minimum, numbers, result)
            value = doubting(value, least < 0, Doubt.PAST_64_BITS)
        value = within(value, *excuses.allowance(term, place))
        return doubting(value, value.doubts == Doubt.STAYS_NARROW, idiom or Doubt.NONE)

    def operator(self, term, place):
        if term.detail in COMPARISONS:
            return self.comparison(term, place)
        return (self.real_step if is_real(sources(term)) else self.integer_step)(term, place)

    call = operator

    def block(self, term, place):
        """The block is one warp, whose lanes have the rows."""
        function = IN_BLOCKS.get(term.detail, term.detail.partition("_")[2])
        types = sources(term)
        type = excuses.precision_of(types, place) if is_real(types) else None
        inner = place._replace(precision=type) if type else operands_place(term, place)
        value = along(function, 0, self.of(term.parts[0], inner._replace(takes_sign=False)), type)
        return value if type else within(value, *excuses.allowance(term, place))

    def whole(self, term, place):
        (function, axis), types = term.detail, sources(term)
        type = ("f64" if "f64" in types else "f32") if is_real(types) else None
        is_wide = place.is_wide or bool(type) or "sum" in function
        fraction = "later" if type or place.fraction == "at once" else place.fraction
        value = self.of(term.parts[0], Place(is_wide, fraction=fraction))
        if term.parts[1:]:
            is_there = self.of(term.parts[1], Place())
            ends = (np.where(is_there.low != 0, end, np.nan) for end in value.bounds)
            value = Value(*ends, doubts_of(value, is_there))
        value = along(function.removeprefix("nan"), axis, value, type)
        return value if type else within(value, *excuses.allowance(term, place))


def along(function, axis, value, type):
    doubts = value.doubts.max(axis, keepdims=True)
    if type:
        return real(bounds.across(function, axis, value.bounds, type), doubts)
    options = {"keepdims": True} if function in ("sum", "min", "max") else {}
    return exact(getattr(np, function)(value.low, axis=axis, **options), doubts)

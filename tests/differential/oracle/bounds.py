"""Real numbers as intervals of long doubles, which hold every rounding that a step may have."""

import warnings

import numpy as np
from harness.accuracy import documented_bounds

from .terms import FLOATS, SHARES

REAL = np.longdouble
ULPS = documented_bounds("Real functions")
# The roundings that an element may meet in a sum, since long lines are summed in parts.
MOST_ROUNDINGS = 128

RISING = {name: getattr(np, name) for name in ("sqrt", "cbrt", "exp", "log", "log1p", "tanh")}
RISING |= {"arctan": np.arctan, "floor": np.floor, "ceil": np.ceil, "rint": np.rint}
RISING |= dict.fromkeys(("+", "+=", "add"), np.add)
RISING |= dict.fromkeys(("min", "minimum"), np.minimum)
RISING |= dict.fromkeys(("max", "maximum"), np.maximum)
RISING["clamp"] = lambda x, low, high: np.minimum(np.maximum(x, low), high)


def to_grid(number, digits, least, way):
    step = np.maximum(np.frexp(number)[1] - digits, least)
    return np.ldexp(way(np.ldexp(number, -step)), step)


def rounded(bounds, type):
    """Outwards, so that an exact value stays as it is. What overflows becomes NaN."""
    digits, least, end = FLOATS[type]
    low, high = map(to_grid, bounds, [digits] * 2, [least] * 2, (np.floor, np.ceil))
    is_finite = np.maximum(-low, high) < np.ldexp(REAL(1), end)
    return np.where(is_finite, low, np.nan), np.where(is_finite, high, np.nan)


def loosened(bounds, share):
    low, high = bounds
    return low - abs(low) * share, high + abs(high) * share


def unit(type):
    return REAL(2) ** (1 - FLOATS[type][0])


def corners(function, first, second):
    results = np.broadcast_arrays(*(function(a, b) for a in first for b in second))
    return np.min(results, 0), np.max(results, 0)


def magnitude(bounds):
    low, high = bounds
    return np.maximum(np.maximum(low, -high), 0), np.maximum(-low, high)


def product(first, second):
    """It may be fused into a sum, so even a long double's rounding of it could show."""
    low, high = corners(np.multiply, first, second)
    is_exact = to_grid(low, 48, -(2**14), np.floor) == high
    return loosened((low, high), np.where(is_exact, 0, 2.0**-62))


def ratio(first, second):
    low, high = corners(np.divide, first, second)
    return np.where(magnitude(second)[0] > 0, low, np.nan), high


def wave(function):
    def bounds(operand):
        middle, radius = sum(operand) / 2, (operand[1] - operand[0]) / 2
        return function(middle) - radius, function(middle) + radius

    return bounds


def difference(first, second=None):
    first, second = ((0, 0), first) if second is None else (first, second)
    return first[0] - second[1], first[1] - second[0]


OTHERS = {
    **dict.fromkeys(("-", "subtract", "negative"), difference),
    **dict.fromkeys(("*", "multiply"), product),
    **dict.fromkeys(("/", "divide"), ratio),
    "abs": magnitude,
    "square": lambda x: product(magnitude(x), magnitude(x)),
    "fma": lambda x, y, z: tuple(map(np.add, product(x, y), z)),
    "hypot": lambda x, y: tuple(map(np.hypot, magnitude(x), magnitude(y))),
    "rsqrt": lambda x: (1 / np.sqrt(x[1]), 1 / np.sqrt(x[0])),
    "sin": wave(np.sin),
    "cos": wave(np.cos),
}


def step(name, operands, type):
    """An operator or a function, within the error that docs/accuracy.md gives it."""
    operands = [rounded(operand, type) for operand in operands]
    bounds = tuple(map(RISING[name], *operands)) if name in RISING else OTHERS[name](*operands)
    if ulps := ULPS.get(name, (0, 0))[type == "f64"]:
        low, high = loosened(bounds, (ulps + 1) * unit(type))
        tiny = (ulps + 1) * np.ldexp(REAL(1), FLOATS[type][1])
        bounds = low - tiny, high + tiny
    return rounded(bounds, type)


def spread(function, bounds, options):
    """No change to the elements moves their standard deviation further than the greatest does."""
    low, high = bounds
    middle = np.nanstd((low + high) / 2, **options)
    radius = np.nanmax((high - low) / 2, **options)
    power = 2 if function == "var" else 1
    return np.maximum(middle - radius, 0) ** power, (middle + radius) ** power


def across(function, axis, bounds, type):
    """The exact result for elements that are each off by a few roundings. NaNs are left out."""
    count = bounds[0].size if axis is None else bounds[0].shape[axis]
    roundings = {"min": 0, "max": 0, "sort": 0, "diff": 0, "prod": 1, "cumprod": 1, "median": 2}
    roundings = roundings.get(function, 8 + min(count, MOST_ROUNDINGS))
    low, high = loosened(rounded(bounds, type), roundings * unit(type) / 2)
    options = {"axis": axis} | ({} if "cum" in function else {"keepdims": True})
    with warnings.catch_warnings(action="ignore"):  # of a line with only NaNs
        if function in ("var", "std"):
            results = spread(function, (low, high), options)
        elif function == "sort":
            results = np.sort(low, axis), np.sort(high, axis)
        elif function == "diff":
            results = difference((low[:, 1:], high[:, 1:]), (low[:, :-1], high[:, :-1]))
        else:
            more = SHARES.get(function, ())
            results = [getattr(np, f"nan{function}")(end, *more, **options) for end in (low, high)]
    return rounded(results, type)

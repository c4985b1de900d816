"""Prints specs/prelude/cpu_polynomials.yaml, the coefficients of the CPU's math functions.

Each polynomial is a weighted least-squares fit at Chebyshev's nodes, which comes close to the least
greatest error. Its coefficients are rounded one at a time, and the rest fitted again, so that they
make up for the rounding.
"""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass

import mpmath
from mpmath import mp, mpf

mp.prec = 400
NODES = 160

Function = Callable[[mpf], mpf]


@dataclass
class Fit:
    name: str
    doc: str
    interval: tuple[float, float]
    terms: tuple[int, int]  # in f32 and in f64, where 0 leaves it out
    target: Function
    weight: Function  # what an error of 1 in the polynomial does to the result, relatively


def odd(name: str, function: Function, end: float, terms: tuple[int, int]) -> Fit:
    return Fit(
        name,
        f"{name.lower()}(x) = x + x^3 P(x^2)",
        (0, end**2),
        terms,
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
    )


def even(name: str, function: Function, end: float, terms: tuple[int, int]) -> Fit:
    return Fit(
        name,
        f"{name.lower()}(x) = 1 + x^2 P(x^2)",
        (0, end**2),
        terms,
        lambda z: (function(mp.sqrt(z)) - 1) / z,
        lambda z: z / function(mp.sqrt(z)),
    )


def plain_log(base: int, terms: int, apart: int) -> Fit:
    return Fit(
        f"PLAIN_LOG{base}",
        f"log{base}(1 + x) = {'x + ' * apart}x P(x)",
        FRACTIONS,
        (terms, 0),
        lambda x: mp.log(1 + x, base) / x - apart,
        lambda x: x / mp.log(1 + x, base),
    )


def scaled_erfc(t: mpf) -> mpf:
    x = 3 * (1 + t) / (1 - t)
    return mp.erfc(x) * mp.exp(x * x) * (1 + 2 * x)


def log_series(z: mpf) -> mpf:
    return (2 * mp.atanh(mp.sqrt(z) / 2) / mp.sqrt(z) - 1) / z


# Each a little past what its reduction gives, since that rounds.
HALF_LN_2, QUARTER_PI, LOG_END = 0.3467, 0.79, 0.3432
FRACTIONS = (-0.293, 0.4143)

FITS = [
    Fit(
        "EXP",
        "exp(x) = 1 + x + x^2 P(x)",
        (-HALF_LN_2, HALF_LN_2),
        (5, 10),
        lambda x: (mp.expm1(x) - x) / x**2,
        lambda x: x**2 / mp.exp(x),
    ),
    Fit(
        "EXP2",
        "exp2(x) = 1 + x P(x)",
        (-0.5, 0.5),
        (6, 11),
        lambda x: (2**x - 1) / x,
        lambda x: x / 2**x,
    ),
    Fit(
        "EXPM1",
        "expm1(x) = x + x^2 P(x)",
        (-HALF_LN_2, HALF_LN_2),
        (5, 11),
        lambda x: (mp.expm1(x) - x) / x**2,
        lambda x: x**2 / mp.expm1(x),
    ),
    odd("SINH", mp.sinh, HALF_LN_2, (2, 5)),
    even("COSH", mp.cosh, HALF_LN_2, (3, 5)),
    odd("TANH", mp.tanh, HALF_LN_2 / 2, (3, 6)),
    Fit(
        "LOG",
        "2 atanh(s) = 2 s + s^3 P(s^2)",
        (0, LOG_END**2 / 4),
        (3, 7),
        lambda z: 8 * log_series(4 * z),
        lambda z: z / 2,
    ),
    Fit(
        "PLAIN_LOG",
        "log(1 + x) = x + x^2 P(x)",
        FRACTIONS,
        (8, 0),
        lambda x: (mp.log1p(x) - x) / x**2,
        lambda x: x**2 / mp.log1p(x),
    ),
    plain_log(2, 10, 1),
    plain_log(10, 9, 0),
    Fit(
        "LONG_LOG",
        "2 atanh(s / 2) = s + s^3 / 12 + s^5 P(s^2)",
        (0, LOG_END**2),
        (3, 7),
        lambda z: (log_series(z) - mpf(1) / 12) / z,
        lambda z: z * z,
    ),
    Fit(
        "CBRT",
        "cbrt(1 + x) is roughly P(x)",
        FRACTIONS,
        (3, 6),
        lambda x: mp.cbrt(1 + x),
        lambda x: 1 / mp.cbrt(1 + x),
    ),
    odd("SIN", mp.sin, QUARTER_PI, (3, 6)),
    even("COS", mp.cos, QUARTER_PI, (4, 7)),
    odd("TAN", mp.tan, QUARTER_PI, (6, 14)),
    odd("ASIN", mp.asin, 0.5, (5, 12)),
    odd("ATAN", mp.atan, 1, (8, 19)),
    Fit(
        "ERF",
        "erf(x) = x + x P(x^2)",
        (0, 1),
        (7, 12),
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)),
    ),
    Fit(
        "ERFC",
        "erfc(x) = exp(-x^2) (1 + P(t)) / (1 + 2 x), with t = (x - 3) / (x + 3)",
        (-1, 0.81),
        (11, 23),
        lambda t: scaled_erfc(t) - 1,
        lambda t: 1 / scaled_erfc(t),
    ),
]


def solve(fit: Fit, terms: int, bits: int) -> tuple[list[mpf], mpf]:
    """The coefficients from the lowest power up, and the greatest error in units of 2^-bits."""
    low, high = fit.interval
    nodes = [
        (low + high) / 2 + (high - low) / 2 * mp.cospi(mpf(2 * i + 1) / (2 * NODES))
        for i in range(NODES)
    ]
    weights = [fit.weight(x) for x in nodes]
    left = [w * fit.target(x) for x, w in zip(nodes, weights, strict=True)]
    columns = [[w * x**k for x, w in zip(nodes, weights, strict=True)] for k in range(terms)]
    products = mpmath.matrix([[mp.fdot(a, b) for a in columns] for b in columns])
    coefficients = []
    for k in range(terms):
        best = mp.lu_solve(products[k:, k:], [mp.fdot(column, left) for column in columns[k:]])[0]
        with mp.workprec(bits):
            coefficients.append(+best)
        left = [y - coefficients[k] * c for y, c in zip(left, columns[k], strict=True)]
    return coefficients, max(map(abs, left)) * 2**bits


def main() -> None:
    print(
        "# Made by tools/fit_polynomials.py. Coefficients go from the lowest power up. An error is"
    )
    print("# that of the fit alone, relative to the result, in units of 2^-24 or 2^-53.")
    print("constants:")
    for fit in FITS:
        print(f"  # {fit.doc}")
        for terms, width, bits, digits in zip(fit.terms, (32, 64), (24, 53), (9, 17), strict=True):
            if not terms:
                continue
            coefficients, error = solve(fit, terms, bits)
            listed = ", ".join(f"{float(c):.{digits - 1}e}" for c in coefficients)
            print(f"  {fit.name}_{width}: # error {float(error):.2g}\n    type: f{width}[{terms}]")
            print(
                textwrap.fill(
                    f"value: [{listed}]",
                    100,
                    initial_indent=" " * 4,
                    subsequent_indent=" " * 12,
                    break_on_hyphens=False,
                )
            )


if __name__ == "__main__":
    main()

"""Real functions keep their documented bounds, and give NumPy's results at special values."""

import math

import mpmath
import numpy as np
from harness import TYPES, edges, from_bf16, pairs, random, same, to_bf16
from harness.accuracy import Findings, documented_bounds, ulps, within
from harness.formulas import RELATIONS, Formulas, ufuncs

BOUNDS = documented_bounds("Real functions")
KINDS = ["f32", "f64", "f16", "bf16"]
BINARY = {"divide", "arctan2", "hypot", "pow", "power", "logaddexp", "logaddexp2"}
# Where each function is most often used, or hardest; the default is (-10, 10).
RANGES = {
    (-1, 1): "arcsin arccos arctanh",
    (-2, 2): "tanh expm1",
    (0, 4): "log log2 log10 log1p sqrt rsqrt pow power",
    (1, 4): "arccosh",
    (-4, 4): "erf",
    (-100, 100): "exp exp2",
    (-3, 26): "erfc",
    (-20, 34): "tgamma",
    (-2, 30): "lgamma",
}
COUNT = 3000


def by_mpmath(function, at_infinity, at_minus_infinity):
    def one(x):
        if not abs(x) < 1e4:
            return np.longdouble(at_infinity if x > 0 else at_minus_infinity if x < 0 else x)
        with mpmath.workprec(70):
            exact = function(mpmath.mpf(float(x)))
            if not mpmath.isfinite(exact):
                return np.longdouble(float(exact))
            mantissa, exponent = mpmath.frexp(exact)
            high = float(mantissa)
            return np.ldexp(np.longdouble(high) + float(mantissa - high), int(exponent))

    return lambda values: np.array([one(x) for x in values])


def is_pole(x):
    return x <= 0 and x == int(x)


def gamma(x):
    return mpmath.gamma(x) if not is_pole(x) else mpmath.mpf(math.nan if x else math.inf)


def log_gamma(x):
    return mpmath.loggamma(x).real if not is_pole(x) else mpmath.inf


PI = np.arccos(np.longdouble(-1))
SLOW_REFERENCES = {
    "erf": by_mpmath(mpmath.erf, 1, -1),
    "erfc": by_mpmath(mpmath.erfc, 0, 2),
    "tgamma": by_mpmath(gamma, math.inf, math.nan),
    "lgamma": by_mpmath(log_gamma, math.inf, math.inf),
}
ODD_AT_ZERO = {"erf", "tgamma"}  # mpmath has one zero
REFERENCES = {
    "exp10": lambda x: np.power(x.dtype.type(10), x),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "pow": np.power,
    "deg2rad": lambda x: x * (PI / 180),
    "rad2deg": lambda x: x * (180 / PI),
    **SLOW_REFERENCES,
}


def call(name):
    return f"{name}(x, y)" if name in BINARY else f"{name}(x)"


def reference(name, x, y):
    function = REFERENCES.get(name) or getattr(np, name)
    exact = function(*(a.astype(np.longdouble) for a in (x, y)[: 1 + (name in BINARY)]))
    return np.where((x == 0) & (name in ODD_AT_ZERO), np.copysign(exact, x), exact)


def rounded(values, kind):
    """bf16 values are held as float32, which NumPy can compute with."""
    return from_bf16(to_bf16(values)) if kind == "bf16" else values.astype(TYPES[kind])


def run(evaluate, kind, *operands):
    if kind != "bf16":
        return evaluate(*operands)
    results = evaluate(*(to_bf16(a) if a.dtype.kind == "f" else a for a in operands))
    return {call: from_bf16(a) if a.dtype == TYPES[kind] else a for call, a in results.items()}


def edge_values(kind):
    return from_bf16(edges(TYPES[kind])) if kind == "bf16" else edges(TYPES[kind])


def samples(name, kind, seed):
    """Of every three, two are from the usual range and one has any exponent."""
    generator = np.random.default_rng([seed, *name.encode()])
    low, high = next((r for r, names in RANGES.items() if name in names.split()), (-10, 10))
    values = generator.uniform(low, high, COUNT)
    info = np.finfo("f4" if kind == "bf16" else TYPES[kind])
    top = 7 if name in SLOW_REFERENCES else info.maxexp
    exponents = generator.integers(info.minexp - info.nmant, top, COUNT // 3)
    exponents[::2] = generator.integers(-12, 7, COUNT // 6)
    values[::3] = np.ldexp(generator.uniform(-1, 1, COUNT // 3), exponents)
    return rounded(values, kind)


def check_bound(name, kind, actual, x, y):
    if name == "lgamma":
        has_bound = ~((x > -23.0001) & (x < -2.2637)) & ~((x >= 1e4) & np.isfinite(x))
        actual, x, y = actual[has_bound], x[has_bound], y[has_bound]
    exact = reference(name, x, y)
    scale = np.clip(np.abs(exact), 1, np.finfo(x.dtype).max) if "logadd" in name else None
    if kind == "bf16":
        exact = np.where(np.isinf(rounded(exact, kind)), exact * np.inf, exact)
    errors = ulps(actual, exact, scale, digits=8 if kind == "bf16" else None)
    bound = BOUNDS[name][kind == "f64"] if kind in ("f32", "f64") else 1
    within(errors, bound, f"{name} of {kind}", actual, (x, y))


formulas = Formulas()
bounded = {kind: formulas.define(kind, kind, map(call, BOUNDS)) for kind in KINDS}


def test_bounds():
    with Findings() as findings:
        for kind in KINDS:
            xs, ys = (np.array([samples(name, kind, seed) for name in BOUNDS]) for seed in (0, 1))
            results = run(bounded[kind], kind, xs, ys)
            for name, x, y in zip(BOUNDS, xs, ys, strict=True):
                some = slice(300 if name in SLOW_REFERENCES else None)
                findings.expect(
                    check_bound, name, kind, results[call(name)][some], x[some], y[some]
                )


def test_special_values():
    with Findings() as findings:
        for kind in KINDS:
            values = edge_values(kind)
            all_x, all_y = pairs(values)
            results = run(bounded[kind], kind, all_x, all_y)
            for name in BOUNDS:
                some = slice(None, None, 1 if name in BINARY else len(values))
                actual, x, y = results[call(name)][some], all_x[some], all_y[some]
                findings.expect(check_bound, name, kind, actual, x, y)
                exact = reference(name, x, y)
                special = ~np.isfinite(exact) | (exact == 0)
                inputs = (x[special], y[special])
                what = f"{name} of {kind}"
                findings.expect(same, actual[special], exact[special], what, inputs)


def round_away(x):
    return np.where(np.abs(x - np.trunc(x)) >= 0.5, np.trunc(x) + np.sign(x), np.trunc(x))


def ordering_zeros(function, prefer):
    """NumPy leaves the choice between two zeros open."""

    def ordered(x, y):
        zero = np.where(prefer(np.signbit(x), np.signbit(y)), -0.0, 0.0).astype(x.dtype)
        return np.where((x == 0) & (y == 0), zero, function(x, y))

    return ordered


least = ordering_zeros(np.fmin, np.logical_or)
greatest = ordering_zeros(np.fmax, np.logical_and)
EXACT = {
    **ufuncs(
        "floor ceil trunc rint negative abs absolute fabs sign conj conjugate",
        "add subtract multiply true_divide floor_divide remainder mod fmod copysign",
    ),
    "round(x)": lambda x, y: round_away(x),
    "nearbyint(x)": lambda x, y: np.rint(x),
    "min(x, y)": least,
    "fmin(x, y)": least,
    "max(x, y)": greatest,
    "fmax(x, y)": greatest,
    "minimum(x, y)": ordering_zeros(np.minimum, np.logical_or),
    "maximum(x, y)": ordering_zeros(np.maximum, np.logical_and),
    "clamp(x, -1, y)": lambda x, y: least(greatest(x, np.full_like(x, -1)), y),
}
TESTS = ufuncs("isfinite isinf isnan signbit logical_not", RELATIONS)
exact_functions = {kind: formulas.define(kind, kind, EXACT) for kind in KINDS}
predicates = {kind: formulas.define(kind, "bool", TESTS) for kind in KINDS}
steps = {kind: formulas.define(kind, kind, ["nextafter(x, y)", "spacing(x)"]) for kind in KINDS}
scalings = {kind: formulas.define(kind, kind, ["ldexp(x, y)"], y="i32") for kind in KINDS}


def operands(kind):
    spread = [rounded(random(500, "f8", seed) * 10.0 ** (3 * seed), kind) for seed in (1, 0)]
    return [np.concatenate(both) for both in zip(pairs(edge_values(kind)), spread, strict=True)]


def test_exact_functions():
    with Findings() as findings:
        for kind in KINDS:
            x, y = operands(kind)
            for formula, actual in run(exact_functions[kind], kind, x, y).items():
                expected = rounded(EXACT[formula](x, y), kind)
                findings.expect(same, actual, expected, f"{formula} of {kind}", (x, y))
            for formula, actual in run(predicates[kind], kind, x, y).items():
                findings.expect(same, actual, TESTS[formula](x, y), f"{formula} of {kind}", (x, y))


def test_fmod_is_exact_for_a_large_quotient():
    results = exact_functions["f32"](np.float32([1e10, -1e10]), np.float32([3, 3]))
    same(results["fmod(x, y)"], [1, -1])
    same(results["remainder(x, y)"], [1, 2])


def test_neighbours():
    for kind in ("f16", "f32", "f64"):
        x, y = operands(kind)
        results = steps[kind](x, y)
        same(results["nextafter(x, y)"], np.where(x == y, y, np.nextafter(x, y)), kind, (x, y))
        same(results["spacing(x)"], np.spacing(x), kind, (x,))
    x, y = np.float32([[1, 1, -1, 0, np.inf], [2, 0, -2, -1, 0]])
    results = run(steps["bf16"], "bf16", x, y)
    largest = 2.0**128 - 2.0**120
    same(results["nextafter(x, y)"], [1 + 2**-7, 1 - 2**-8, -1 - 2**-7, -(2.0**-133), largest])
    same(results["spacing(x)"], [2**-7, 2**-7, -(2**-7), 2.0**-133, np.nan])


def test_ldexp():
    powers = np.int32([0, 1, 10, 24, 127, 149, 277, 300, 1023, 1074, 2097, 5000, 2**31 - 1])
    for kind in KINDS:
        x, n = pairs(edge_values(kind), np.concatenate([powers, -powers]))
        expected = rounded(np.ldexp(x.astype(np.longdouble), n), kind)
        same(run(scalings[kind], kind, x, n)["ldexp(x, y)"], expected, kind, (x, n))


C_NAMES = {
    **{f"a{name}": f"arc{name}" for name in ["sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh"]},
    **{f"{name}f": name for name in ["sin", "cos", "exp", "log", "sqrt", "rsqrt", "pow", "erf"]},
    "asinf": "arcsin",
    "radians": "deg2rad",
    "degrees": "rad2deg",
}
aliases = formulas.define(
    "f32", "f32", [call(name).replace(name, alias, 1) for alias, name in C_NAMES.items()]
)
FAST = ["sin", "cos", "exp", "exp2", "sqrt", "rsqrt", "reciprocal", "divide", "pow", "tanh"]
fast = formulas.define("f32", "f32", [*map(call, FAST), "log(x + 1)", "x / y"], math="fast")


def test_other_spellings():
    x, y = np.linspace(0.25, 1.25, 100, dtype="f4"), np.linspace(1.25, 0.25, 100, dtype="f4")
    results = bounded["f32"](x, y)
    for (alias, name), actual in zip(C_NAMES.items(), aliases(x, y).values(), strict=True):
        same(actual, results[call(name)], alias)


def test_fast_math_is_close():
    x, y = np.linspace(0.25, 1.25, 100, dtype="f4"), np.linspace(1.25, 0.25, 100, dtype="f4")
    expected = [*(reference(name, x, y) for name in FAST), np.log1p(x), x / y]
    for (formula, actual), exact in zip(fast(x, y).items(), expected, strict=True):
        assert np.abs(actual / exact - 1).max() < 1e-5, formula


# Each with its precise twin, and the manual's bound on operands from 0.5 to 1.25, as a distance.
INTRINSICS = {
    "__expf(x)": ("exp", 3 * 2**-22),
    "__exp10f(x)": ("exp10", 5 * 2**-19),
    "__logf(x)": ("log", 2**-21.41),
    "__log2f(x)": ("log2", 2**-22),
    "__log10f(x)": ("log10", 2**-24),
    "__sinf(x)": ("sin", 2**-21.41),
    "__cosf(x)": ("cos", 2**-21.19),
    "__tanf(x)": ("tan", 2**-17),
    "__powf(x, y)": ("pow", 2**-20),
    "__fdividef(x, y)": ("divide", 2 * 2**-22),
}
intrinsics = {kind: formulas.define(kind, kind, list(INTRINSICS)) for kind in ("f32", "f64")}


def test_cudas_fast_functions():
    x, y = np.linspace(0.5, 1.25, 100, dtype="f4"), np.linspace(1.25, 0.5, 100, dtype="f4")
    wide = x.astype("f8"), y.astype("f8")
    singles, doubles, exact = (
        intrinsics["f32"](x, y),
        intrinsics["f64"](*wide),
        bounded["f64"](*wide),
    )
    for formula, (name, bound) in INTRINSICS.items():
        same(doubles[formula], exact[call(name)], formula)
        assert np.abs(singles[formula] - exact[call(name)]).max() <= bound, formula

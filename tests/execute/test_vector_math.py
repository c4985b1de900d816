"""The CPU's own math functions: alike in vectors and alone, and within bounds over a sweep of f32.

With KILN_EXHAUSTIVE=1 the sweep takes every f32, in some minutes.
"""

import os

import numpy as np
from harness import DEVICE, TYPES, Skip, build, edges, fresh, pairs, random, same
from harness.accuracy import Findings, documented_bounds

BOUNDS = documented_bounds("Real functions")
UNARY = """exp exp2 exp10 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan sinh cosh tanh
    arcsinh arccosh arctanh cbrt erf erfc""".split()  # noqa: SIM905
CALLS = [f"{name}(x[i])" for name in UNARY]
CALLS += [f"{name}(x[i], y[i])" for name in ("pow", "arctan2", "hypot")]
STRIDE = 1 if os.environ.get("KILN_EXHAUSTIVE") else 4093

loops = build(
    """\
kernels:
  each:
    types: {T: [f32, f64]}
    params: {row: i32, x: "in T[n]", y: "in T[n]", z: "out T[n]"}
    grid: [1]
    block: [1]
    body: |
"""
    + "".join(
        f"      if (row == {row}) for (i64 i = 0; i < n; i++) z[i] = {call};\n"
        for row, call in enumerate(CALLS)
    )
    + """\
  count_up:
    params: {first: i64, stride: i64, x: "out f32[n]", wide: "out f64[n]"}
    over: {i: n}
    body: wide[i] = x[i] = bitcast(f32, (u32)(first + i * stride));
  judge:
    doc: Keeps the greatest error, in last places, above the bits of its operand.
    params: {x: "in f32[n]", actual: "in f32[n]", exact: "in f64[n]", worst: "inout i64[]"}
    grid: [1]
    block: [1]
    body: |
      i64 most = worst;
      for (i64 i = 0; i < n; i++) {
        // Infinity counts as the number after the greatest.
        f64 a = clamp((f64)actual[i], -0x1p128, 0x1p128), e = clamp(exact[i], -0x1p128, 0x1p128);
        f64 power = bitcast(f64, bitcast(u64, max(abs(e), 0x1p-126)) >> 52 << 52);
        bool is_wrong = (isnan(actual[i]) != isnan(exact[i])) | (signbit(a) != signbit(e));
        f32 error = is_wrong ? INFINITY : (f32)(abs(a - e) / power * 0x1p23);
        most = max(most, (i64)bitcast(u32, error) << 32 | bitcast(u32, x[i]));
      }
      worst = most;
pipelines:
  sweep:
    params: {row: i32, begin: i64, end: i64, stride: i64, worst: "inout i64[]"}
    body: |
      auto x = empty(f32, 4096), actual = empty(f32, 4096);
      auto wide = empty(f64, 4096), exact = empty(f64, 4096);
      for (i64 first = begin; first < end; first += 4096 * stride) {
        count_up(first, stride, x, wide);
        each(row, x, x, actual);
        each(row, wide, wide, exact);
        judge(x, actual, exact, worst);
      }
"""
)
mixed = build("""
kernels:
  branches:
    types: {T: [f32, f64]}
    params: {x: "in T[n]", y: "in T[n]", z: "out T[n]"}
    over: {i: n}
    body: |
      if (y[i] > 0) z[i] = sin(sin(x[i])) + pow(y[i], x[i]);
      else z[i] = exp(log(x[i]));
""")


def evaluate(call, x, y=None):
    z = fresh(x.shape, x.dtype)
    loops.each(CALLS.index(call), x, x if y is None else y, z)
    return z


def only_on_the_cpu():
    if DEVICE != "cpu":
        raise Skip("a GPU has libdevice")


def operands(kind):
    """Ordinary values alone, and then with special ones among them."""
    usual = [(4 * random(150, "f8", seed)).astype(TYPES[kind]) for seed in (0, 1)]
    order = np.random.default_rng(0).permutation
    special = order(np.stack(pairs(edges(TYPES[kind])), 1))[:200]
    return np.concatenate([np.stack(usual, 1), order([*special, *np.stack(usual, 1)])]).T.copy()


def test_neighbours_make_no_difference():
    only_on_the_cpu()
    for kind in ("f32", "f64"):
        x, y = operands(kind)
        for call in CALLS:
            whole = evaluate(call, x, y)
            for length in (1, 13):
                for i in range(0, len(x), 29):
                    part = x[i : i + length].copy(), y[i : i + length].copy()
                    same(evaluate(call, *part), whole[i : i + length], f"{call} of {kind}", part)


def test_branches_and_tuning_make_no_difference():
    only_on_the_cpu()
    untuned = mixed.with_flags("--untuned")
    for kind in ("f32", "f64"):
        x, y = operands(kind)
        first = evaluate("sin(x[i])", evaluate("sin(x[i])", x)) + evaluate("pow(x[i], y[i])", y, x)
        expected = np.where(y > 0, first, evaluate("exp(x[i])", evaluate("log(x[i])", x)))
        for module in (mixed, untuned):
            z = fresh(x.shape, x.dtype)
            module.branches(x, y, z)
            same(z, expected, kind, (x, y))


def test_loops_call_the_wide_forms():
    only_on_the_cpu()
    for host, lanes in (("x86_64", 32), ("aarch64", 16)):
        module = build(
            """
            kernels:
              run: {params: {x: "inout f32[n]"}, over: {i: n}, body: "x[i] = tanh(x[i]);"}
            """,
            *("--host", host, "--emit", "ll"),
        )
        assert f"call <{lanes} x float> @kiln_math.tanh" in module.output(f".{host}.ll"), host


def test_whole_results_are_exact():
    only_on_the_cpu()
    for dtype in (np.float32, np.float64):
        limit = 2 ** (np.finfo(dtype).nmant + 1)
        cases = [(a, b, a**b) for a in range(-99, 100) for b in range(54) if abs(a) ** b < limit]
        bases, exponents, powers = np.array(cases, dtype).T.copy()
        same(evaluate("pow(x[i], y[i])", bases, exponents), powers, "pow", (bases, exponents))
        same(evaluate("cbrt(x[i])", powers[exponents == 3]), bases[exponents == 3], "cbrt")
        for base in (2, 10):
            counts, values = exponents[bases == base], powers[bases == base]
            same(evaluate(f"exp{base}(x[i])", counts), values, f"exp{base}")
            same(evaluate(f"log{base}(x[i])", values), counts, f"log{base}")


def sweep(name):
    """Against the same function in f64, which test_real_math.py holds to its own bound."""
    worst = np.zeros((), "i8")
    last = 1e6 if name in ("sin", "cos", "tan") else np.nan  # libm has the rest
    end = int(np.float32(last).view("i4")) + 1
    for sign in (0, 2**31):
        loops.sweep(CALLS.index(f"{name}(x[i])"), sign, sign + end, STRIDE, worst)
    x, error = worst.reshape(1).view("f4")
    finding = f"{name}: {error:.3f} ulp at {x!r}"
    if STRIDE == 1:
        print(finding, flush=True)
    assert error <= BOUNDS[name][0] + 0.5, finding


def test_sweep():
    only_on_the_cpu()
    with Findings() as findings:
        for name in UNARY:
            findings.expect(sweep, name)

"""Functions of narrow types give f32 or i32, and may still be stored in the narrow type."""

import subprocess
import tempfile

import numpy as np
from harness import BF16, DEVICE, Skip, build, fresh, from_bf16, same, to_bf16
from harness.device import COMPILER

HALVES = np.float16([-400, 0, 400, 100, 60000, 60000])
REDUCTIONS = ("sum", "prod", "mean", "var", "std", "median", "quantile", "percentile")


def call_of(name):
    return f"{name}(x, 0.3)" if name.endswith("tile") else f"{name}(x)"


def verdict(body, types="f16"):
    """What the compiler says of a pipeline, or "" if it takes it."""
    if DEVICE != "cpu":
        raise Skip("it does not depend on the device")
    spec = f"""
    functions:
      twice: {{params: {{v: f16}}, returns: f16, body: return v * 2;}}
      lesser: {{types: [T], params: {{a: T, b: T}}, returns: T, body: "return min(a, b);"}}
    kernels:
      fixed: &copy
        params: {{x: "in f16[n]", y: "out f16[n]"}}
        over: {{i: n}}
        body: y[i] = x[i];
      generic: {{<<: *copy, types: [T], params: {{x: "in T[n]", y: "out T[n]"}}}}
      listed: {{<<: *copy, types: {{T: [bf16, f16]}}, params: {{x: "in T[n]", y: "out f32[n]"}}}}
    pipelines:
      run:
        types: {{T: [{types}]}}
        params: {{x: "in T[n]", y: "inout T[n]", z: "inout f32[n]"}}
        body: "{body}"
    """
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        file.write(spec)
        file.flush()
        return subprocess.run([COMPILER, "check", file.name], capture_output=True, text=True).stderr


def accepts(*arguments):
    message = verdict(*arguments)
    assert not message, message


def test_every_function_gives_f32():
    names = [*REDUCTIONS, "cumsum", "cumprod"]
    calls = [call_of(prefix + name) for name in names for prefix in ("", "nan")] + ["diff(x)"]
    # A bitcast takes only its own size.
    accepts(" ".join(f"z = bitcast(u32, {call}); y = {call};" for call in calls), "f16, bf16")
    accepts("z = bitcast(u16, sort(x)) + bitcast(u16, min(x)) + bitcast(u16, nanmax(x));")
    accepts("z[1:] = bitcast(f32, diff(x)); y[1:] = diff(x);", "i8, u8, i16, u16")


def test_results_need_no_cast_to_go_back():
    body = """
    sum_type(T) s = sum(x); mean_type(T) m = mean(x); y[0] = var(x) + s * m; y = x - mean(x);
    auto centre = median(x); auto running = cumsum(x); y = running - centre; y[0] = running[1];
    y[0] = max(abs(diff(x))); y[0] = sqrt(var(x)); y = sort(cumsum(x)); y = reshape(cumsum(x), n);
    y[0] = twice(mean(x)) + lesser(mean(x), x[0]); y[0] = reduce(lesser, x[0], cumsum(x));
    fixed(cumsum(x), y); generic(cumsum(x), y); generic(running, z); listed(cumsum(x), z);
    """
    accepts(" ".join(body.split()))
    for body in ("y = sum(z);", "y = sum(x) + z;", "y = sum(x * x);", "fixed(cumsum(z), y);"):
        assert "f16" in verdict(body), body


def test_nothing_is_rounded_on_the_way():
    module = build("""
    pipelines:
      standardise:
        types: {T: [f16, bf16]}
        params: {x: "in T[n]", y: "out f32[n]"}
        body: y = (x - mean(x)) * rsqrt(var(x) + 1e-5);
      others:
        params: {x: "in f16[n]", y: "out f32[n]", z: "out f32[2]"}
        body: |
          y = cumsum(x) / sum(x);
          z[0] = median(x[3:5]);
          z[1] = prod(x[2:]);
    """)
    for x, exact in ((HALVES, HALVES), (to_bf16(HALVES), from_bf16(to_bf16(HALVES)))):
        y, exact = fresh(6, "f4"), exact.astype("f8")
        module.standardise(x, y)
        np.testing.assert_allclose(y, (exact - exact.mean()) / exact.std(), 1e-6)
    z, exact = fresh(2, "f4"), HALVES.astype("f8")
    module.others(HALVES, y, z)
    np.testing.assert_allclose(y, exact.cumsum() / exact.sum(), 1e-6)
    np.testing.assert_allclose(z, [30050, exact[2:].prod()], 1e-6)


def test_differences_keep_their_sign():
    module = build("""
    pipelines:
      steps:
        types: {T: [u8, i16, i32]}
        params: {x: "in T[3]", wide: "out i64[2]", real: "out f64[2]", same: "out T[2]"}
        body: wide = diff(x); real = diff(x) * 0.5; same = diff(x);
    """)
    for dtype in ("u1", "i2", "i4"):
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        x = np.array([high, low, high], dtype)
        wide, real, narrow = fresh(2, "i8"), fresh(2, "f8"), fresh(2, dtype)
        module.steps(x, wide, real, narrow)
        same(wide, [low - high, high - low])
        same(real, wide / 2)
        same(narrow, np.diff(x))


def test_a_narrow_buffer_is_written_directly():
    for name, dtype, x in (("f16", "f2", HALVES), ("bf16", BF16, to_bf16(HALVES))):
        module = build(f"""
        pipelines:
          run:
            params: {{x: "in {name}[n]", y: "out {name}[n]", total: "out {name}[]"}}
            body: y = cumsum(x); total = mean(x);
        """)
        y, total = fresh(6, dtype), fresh((), dtype)
        module.run(x, y, total)
        exact = (from_bf16(x) if dtype == BF16 else x).astype("f8")
        rounded = to_bf16 if dtype == BF16 else np.float16
        same(y, rounded(exact.cumsum()))
        same(total, rounded(exact.mean()))
        assert "for `cumsum(x)`" not in module.explanation, "it has scratch"
        assert "    kernel " not in module.explanation, "it has a kernel that rounds"

"""The floats of one byte. The reference searches a list of their values, and has no bit tricks."""

import ctypes
import math

import numpy as np
from harness import BF16, INTEGERS, TYPES, build, edges, fresh, from_bf16, pairs, printed, same
from harness.device import runtime

FP8 = np.dtype("V1")
NAN_BITS = 0x7F


def listed(exponent_bits, specials):
    """All 256 values, in the order of their bits."""
    steps, bias = 2 ** (7 - exponent_bits), 2 ** (exponent_bits - 1) - 1
    values = [step / steps * 2.0 ** (1 - bias) for step in range(steps)]
    for exponent in range(1, 2**exponent_bits):
        values += [(1 + step / steps) * 2.0 ** (exponent - bias) for step in range(steps)]
    values[-len(specials) :] = specials
    return np.array(values + [-value for value in values])


VALUES = {"f8e4m3": listed(4, [math.nan]), "f8e5m2": listed(5, [math.inf, *3 * [math.nan]])}
EVERY = np.arange(256, dtype=np.uint8).view(FP8)


def finite(name):
    return VALUES[name][:128][np.isfinite(VALUES[name][:128])]


def ties(name):
    """Halfway between neighbours, and to where the next would be after the greatest."""
    values = finite(name)
    return (values + np.append(values[1:], 2 * values[-1] - values[-2])) / 2


def rounded(name, numbers):
    """The bits that a cast gives."""
    numbers = np.asarray(numbers, np.float64)
    middles = ties(name)[:-1]
    below, above = (np.searchsorted(middles, np.abs(numbers), side) for side in ("left", "right"))
    bits = np.where(below % 2, above, below) + 128 * np.signbit(numbers)
    return np.where(np.isnan(numbers), NAN_BITS, bits).astype(np.uint8)


def bits_of(array):
    return array.view(np.uint8)


def decoded(name, array):
    return VALUES[name][bits_of(array)]


def hard_cases(dtype):
    if dtype.itemsize <= 2 and dtype.kind != "b":
        return np.arange(256**dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype)
    marks = np.concatenate([find(name) for name in VALUES for find in (finite, ties)])
    marks = np.concatenate([marks, -marks])
    if dtype.kind == "f":
        marks = marks.astype(dtype)
        near = [np.nextafter(marks, dtype.type(side)) for side in (-np.inf, np.inf)]
        powers = np.ldexp(1.0, np.arange(-160, 140)).astype(dtype)
        return np.concatenate([marks, *near, powers, edges(dtype), -edges(dtype)])
    near = [(marks.astype(np.int64) + step).astype(dtype) for step in (-1, 0, 1)]
    return np.concatenate([*near, edges(dtype)])


SOURCES = ["bool", "i8", "u16", "i32", "u32", "i64", "u64", "f16", "bf16", "f32", "f64"]
TARGETS = ["bool", "i8", "u32", "i64", "f16", "bf16", "f32", "f64"]
casts = build(f"""
kernels:
  narrow:
    types: {{T: [{", ".join(SOURCES)}]}}
    params: {{x: "in T[n]", a: "out f8e4m3[n]", b: "out f8e5m2[n]"}}
    over: {{i: n}}
    body: |
      a[i] = (f8e4m3)x[i];
      b[i] = (f8e5m2)x[i];
  widen:
    types: {{T: [f8e4m3, f8e5m2]}}
    params: {{x: "in T[n]", {", ".join(f'as_{t}: "out {t}[n]"' for t in TARGETS)}}}
    over: {{i: n}}
    body: {" ".join(f"as_{t}[i] = ({t})x[i];" for t in TARGETS)}
  exchange:
    params: {{a: "inout __nv_fp8_e4m3[n]", b: "inout __nv_fp8_e5m2[n]"}}
    over: {{i: n}}
    body: |
      f8e4m3 old = a[i];
      a[i] = (f8e4m3)b[i];
      b[i] = (f8e5m2)old;
""")


def test_the_reference_has_the_published_limits():
    same(finite("f8e4m3")[[1, 8, 0x38, -1]], [2.0**-9, 2.0**-6, 1, 448])
    same(finite("f8e5m2")[[1, 4, 0x3C, -1]], [2.0**-16, 2.0**-14, 1, 57344])
    same(rounded("f8e4m3", [17, 19, 464, 465, -np.inf, -(2.0**-10)]), [88, 90, 126, 126, 254, 128])


def test_casts_round_once_and_saturate():
    for source in SOURCES:
        x = hard_cases(TYPES[source])
        results = {name: fresh(len(x), FP8) for name in VALUES}
        casts.narrow(x, *results.values())
        exact = from_bf16(x) if x.dtype == BF16 else x
        for name, actual in results.items():
            same(bits_of(actual), rounded(name, exact), f"{source} to {name}", (exact,))


def test_every_value_widens():
    for name, values in VALUES.items():
        results = {target: fresh(256, TYPES[target]) for target in TARGETS}
        getattr(casts, f"widen_{name}")(EVERY, *results.values())
        for target, actual in results.items():
            expected = values != 0 if target == "bool" else values
            if target in INTEGERS:
                limits = np.iinfo(actual.dtype)
                whole = np.trunc(np.nan_to_num(values, posinf=2.0**70, neginf=-(2.0**70)))
                expected = [min(max(int(each), limits.min), limits.max) for each in whole]
            same(actual, expected, f"{name} to {target}", (values,))
        same(results["f32"].view(np.uint32)[np.isnan(values)], 0x7FFFFFFF, "the bits of NaN")


def test_one_becomes_the_other():
    a, b = EVERY.copy(), EVERY.copy()
    casts.exchange(a, b)
    same(bits_of(a), rounded("f8e4m3", VALUES["f8e5m2"]))
    same(bits_of(b), rounded("f8e5m2", VALUES["f8e4m3"]))


def test_libkiln_converts_alike():
    for name, values in VALUES.items():
        for kind, c_type in (("float", ctypes.c_float), ("double", ctypes.c_double)):
            narrow = ctypes.CFUNCTYPE(ctypes.c_uint8, c_type)(
                (f"kiln_{name}_from_{kind}", runtime())
            )
            x = hard_cases(np.dtype(c_type))
            same(np.array([narrow(each) for each in x.tolist()]), rounded(name, x), name, (x,))
        widen = ctypes.CFUNCTYPE(ctypes.c_float, ctypes.c_uint8)(
            (f"kiln_{name}_to_float", runtime())
        )
        same(np.array([widen(bits) for bits in range(256)]), values, name)


NUMBERS = np.concatenate([np.nextafter(ties(name), 0) for name in VALUES] + [*map(ties, VALUES)])
folded = build(f"""
kernels:
  tables:
    types: {{T: [f8e4m3, f8e5m2]}}
    params: {{cast: "out T[{len(NUMBERS)}]", read: "out f32[256]", limits: "out f32[8]"}}
    over: {{i: 1}}
    body: |
      const T CAST[] = {{{", ".join(f"(T){each!r}" for each in NUMBERS.tolist())}}};
      const f32 READ[] = {{{", ".join(f"bitcast(T, (u8){bits})" for bits in range(256))}}};
      cast = CAST;
      read = READ;
      f32 found[8] = {{max_value(T), min_value(T), epsilon(T), sizeof(T), is_float(T), (T)-INFINITY,
                      (T)1000000, (T)NAN}};
      limits = found;
""")


def test_constants_are_folded_to_the_same_bits():
    for name, epsilon in (("f8e4m3", 0.125), ("f8e5m2", 0.25)):
        cast, read, limits = fresh(len(NUMBERS), FP8), fresh(256, "f4"), fresh(8, "f4")
        getattr(folded, f"tables_{name}")(cast, read, limits)
        same(bits_of(cast), rounded(name, NUMBERS), name, (NUMBERS,))
        same(read, VALUES[name], name)
        most = finite(name)[-1]
        same(limits, [most, -most, epsilon, 1, 1, -most, most, np.nan], name)


uses = build("""
structs:
  Scaled: {tag: u8, value: f8e4m3, pair: f8e5m2x2, scale: f32}
kernels:
  arithmetic:
    types: {T: [f8e4m3, f8e5m2]}
    params: {x: "in T[n]", y: "in T[n]", wide: "out f32[5, n]", kept: "out T[5, n]"}
    over: {i: n}
    body: |
      T a = x[i], b = y[i];
      wide[0, i] = a * b * 1000;
      wide[1, i] = a < b ? a : -INFINITY;
      wide[2, i] = max(a, 1e6);
      wide[3, i] = sqrt(a);
      wide[4, i] = where(a == b, a, 1e6);
      kept[0, i] = a + b;
      kept[1, i] = a;
      kept[2, i] = -a;
      kept[3, i] = nextafter(a, b);
      kept[4, i] = abs(a);
  parts:
    params: {s: Scaled, k: f8e5m2, x: "in f8e4m3x4[n]", y: "out f32x4[n]", z: "out Scaled[n]"}
    threads: n
    block: 32
    body: |
      i64 i = get_global_id(0);
      y[i] = x[i] * k + s.value;
      z[i] = s;
      z[i].value = __shfl_xor_sync(0xffffffff, x[i].w, 1);
      z[i].pair = bitcast(f8e5m2x2, (u16)(bitcast(u32, x[i]) >> 16));
      if (i == 0) printf("%g %g\\n", s.pair.y, k);
  rows:
    params: {x: "in f8e4m3[m, n]", total: "out f32[m]", most: "out f8e4m3[m]", at: "out i64[m]"}
    over: {r: m}
    body: |
      total[r] = sum(x[r]);
      most[r] = max(x[r]);
      at[r] = argmin(x[r]);
pipelines:
  whole:
    params: {x: "in f8e4m3[m, n]", total: "out f32[]", most: "out f8e4m3[m]", q: "out f8e5m2[m, n]"}
    body: |
      total = sum(x);
      most = max(x, axis=1);
      q = (f8e5m2)(x * (57344 / max(abs(x))));
""")


def test_they_compute_in_f32():
    for name in VALUES:
        x, y = pairs(EVERY, EVERY[[0, 1, 0x35, 0x7B, 0x80, 0xC2, 0xFF]])
        wide, kept = fresh((5, len(x)), "f4"), fresh((5, len(x)), FP8)
        getattr(uses, f"arithmetic_{name}")(x, y, wide, kept)
        a, b = (decoded(name, each).astype("f4") for each in (x, y))
        expected = [a * b * 1000, np.where(a < b, a, -np.inf), np.fmax(a, 1e6), np.sqrt(a)]
        same(wide, np.array([*expected, np.where(a == b, a, 1e6)]), name)
        same(bits_of(kept[0]), rounded(name, a + b), name, (a, b))
        same(bits_of(kept[1]), bits_of(x), name)
        plain = np.isfinite(a) & np.isfinite(b)
        a, b, kept = a[plain], b[plain], decoded(name, kept)[:, plain]
        ladder = np.concatenate([-finite(name)[:0:-1], finite(name)])
        stepped = ladder[np.searchsorted(ladder, a) + np.sign(b - a).astype(int)]
        same(kept[2], -a, name)
        same(kept[3] + 0, stepped, name, (a, b))
        same(kept[4], np.abs(a), name)


def test_structs_vectors_and_scalar_parameters():
    scaled = uses.dtype("Scaled")
    s = np.frombuffer(bytes([7, 0x3C, 0x3C, 0xC1, 0, 0, 0, 0x40]), scaled)[0]
    x, y, z = EVERY.reshape(64, 4), fresh((64, 4), "f4"), fresh(64, scaled)
    assert printed(uses.parts, s, EVERY[0x42], x, y, z) == "-2.5 3\n"
    same(y, decoded("f8e4m3", x) * 3 + 1.5)
    same(bits_of(z["value"].copy()), bits_of(x)[np.arange(64) ^ 1, 3])
    same(bits_of(z["pair"].copy()), bits_of(x)[:, 2:])
    same(z["scale"], 2)


def test_reductions():
    x = rounded("f8e4m3", np.random.default_rng(0).integers(-30, 400, (5, 77))).view(FP8)
    values = decoded("f8e4m3", x).astype("f4")
    total, most, at = fresh(5, "f4"), fresh(5, FP8), fresh(5, "i8")
    uses.rows(x, total, most, at)
    same(total, values.sum(axis=1))
    same(decoded("f8e4m3", most), values.max(axis=1))
    same(at, values.argmin(axis=1))
    total, most, q = fresh((), "f4"), fresh(5, FP8), fresh(x.shape, FP8)
    uses.whole(x, total, most, q)
    same(total, values.sum())
    same(decoded("f8e4m3", most), values.max(axis=1))
    same(bits_of(q), rounded("f8e5m2", values * (np.float32(57344) / values.max())))


older = build("""
structs:
  f8e4m3: {bits: u16}
  f8e5m2x2: {both: u32}
functions:
  same:
    types: [f8e5m2]
    params: {x: f8e5m2}
    returns: f8e5m2
    body: return x;
  __nv_fp8_e4m3: {params: {x: i64}, returns: i64, body: return x + 1;}
kernels:
  f8e5m2:
    params: {o: "out i64[f8e4m3x4]"}
    over: {i: f8e4m3x4}
    body: |
      f8e4m3 own = {1000};
      i64 f8e5m2 = sizeof(f8e5m2x2);
      o[i] = same(own.bits) + (f8e5m2) * __nv_fp8_e4m3(f8e4m3x4);
""")


def test_a_spec_keeps_its_own_names():
    o = fresh(2, "i8")
    older.f8e5m2(o)
    same(o, 1012)

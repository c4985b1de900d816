"""Large offsets, wide ranges, infinities in each place and long axes.

NumPy is wrong about many of these, so the judge is long double, whose range holds any square, or
exact fractions.
"""

import sys
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import numpy as np
from harness import BF16, DEVICE, TYPES, edges, random, same

sys.path.append(str(Path(__file__).parent))
import lines

# One thread, one block, and several parts or tiles.
LENGTHS = lines.sizes([1, 2, 3, 40, 700, 12001], gpu_only=[1000001])
INEXACT = [name for name, dtype in TYPES.items() if dtype.kind in "fcV"]
NUMBERS = [name for name in TYPES if name != "bool"]
REALS = [name for name in NUMBERS if TYPES[name].kind != "c"]


def limits(dtype):
    """The greatest number, the least normal one, and the step from 1."""
    info = np.finfo("f4" if dtype == BF16 else dtype)
    step = 2.0**-7 if dtype == BF16 else float(info.eps)
    return np.longdouble(info.max) * (1 - step), np.longdouble(info.tiny), step


def exactly(x):
    return lines.in_numpy(x).astype(np.clongdouble if x.dtype.kind == "c" else np.longdouble)


def layouts(rows):
    """As rows and as columns, which take different kernels."""
    yield rows[:, :, None], lambda result: result[..., 0]
    yield rows.T[None].copy(), lambda result: result[0].T


def judge(case, rows, expected, scale, roundings, *scalars):
    """Within so many roundings of `scale`. Beyond the type's range it must be infinite."""
    largest, tiny, step = limits(case.result_type)
    if case.result_type.itemsize == 2:
        roundings = 1 + np.asarray(roundings) * 2.0**-23 / step
    bound = step * (roundings * np.nan_to_num(scale, posinf=0) + 4 * tiny)
    for x, restore in layouts(rows):
        shape = x.shape if expected.ndim == 2 else x.shape[::2]
        found = restore(exactly(case.run(shape, x, *scalars)))
        for part in (np.real, np.imag) if case.result_type.kind == "c" else (np.real,):
            actual, wanted = part(found), part(expected)
            right = (abs(actual - wanted) <= bound) | (actual == wanted)
            if right.all():
                continue
            right |= np.isinf(actual) & (wanted * np.sign(actual) + bound >= largest)
            right |= np.isnan(actual) & np.isnan(wanted)
            same(np.where(right, wanted, actual), wanted, f"{case}, {x.shape}, {scalars}")


def spoiled(row):
    """Copies with infinities and NaN first, last and in the middle."""
    n = len(row)
    for values in ([np.inf], [-np.inf], [np.nan], [np.inf, -np.inf]):
        for place in sorted({0, n // 2, n - 1}):
            copy = row.copy()
            copy[[place, place - 1][: len(values)]] = values
            yield copy


def stacked(rows, dtype):
    rows = np.array(rows)
    if dtype.kind == "c":
        return (rows * (1 - 0.5j)).astype(dtype)
    return lines.converted(rows, dtype)


def terms(n, dtype):
    """Lines whose sums and spreads are hard."""
    noise, turn = random(n, "f8").astype(np.longdouble), np.where(np.arange(n) % 2, -1, 1)
    if dtype.kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        near = (np.arange(n) % 3).astype(dtype)
        top, bottom = dtype.type(high) - near, dtype.type(low) + near
        return np.array([top, bottom, np.where(turn > 0, top, bottom), near, random(n, dtype)])
    largest, tiny, step = limits(dtype)
    rows = [
        1 / (100 * step) + np.arange(n) / n,
        1 / (100 * step) + noise,
        np.full(n, 0.1),
        np.full(n, largest),
        turn * largest,
        np.where((np.arange(n) + 1) % 4 < 2, -largest, largest),
        noise * (largest / 8),
        noise * np.sqrt(largest) / 2,
        noise * np.sqrt(tiny),
        noise * tiny * 64,
        np.where(np.arange(n) == 0, np.sqrt(largest) * 4, noise),
        np.where(np.arange(n) == 0, 1000, 1 + noise * step),
    ]
    finite = stacked(rows, dtype)
    if n > 1000:
        return finite
    return np.concatenate([finite, lines.converted(np.array(list(spoiled(noise))), dtype)])


def numbers_of(case, rows, otherwise):
    """The exact values, with `otherwise` for each that the function leaves out; and the others."""
    x = exactly(rows)
    counted = ~np.isnan(x) | (not case.name.startswith("nan"))
    return np.where(counted, x, otherwise), counted


def divided(total, count):
    """Part by part, since a complex division would turn an infinity into NaN."""
    quotient = np.array(total)
    quotient.real /= count
    if quotient.dtype.kind == "c":
        quotient.imag /= count
    return quotient


def roundings(case, n):
    """Only the CPU adds f64 in long runs. The check device runs a fused sum as the CPU does."""
    on_cpu = DEVICE == "cpu"
    if isinstance(case, lines.FusedCase):
        on_cpu, n = on_cpu or DEVICE == "check", min(n, 256)
    return 16 + n / 4 * (on_cpu and limits(case.result_type)[2] < 1e-10)


def test_sums_and_means():
    usual = {"sum": "f32! f64", "nansum": "bf16", "fused sum": "f32!"}
    sums = lines.cases("reduce", usual, types=INEXACT)
    usual = {"mean": "f32 c64!", "nanmean": "f32! c128", "fused mean": ""}
    means = lines.cases("stats", usual, types=INEXACT)
    for case in sums + means:
        for n in LENGTHS:
            rows = terms(n, case.dtype)
            x, counted = numbers_of(case, rows, 0)
            count = counted.sum(axis=1) if case in means else 1
            scale = abs(x).sum(axis=1) / count
            judge(case, rows, divided(x.sum(axis=1), count), scale, roundings(case, n))


def test_many_long_columns():
    """The CPU cuts none of these into parts."""
    n = lines.sizes([300], [10000])[-1]
    x = np.broadcast_to(np.float32(1e5 + np.arange(n) / n)[:, None], (256, n, 2)).copy()
    for case in lines.cases("stats", {"mean": "f32", "var": "f32!"}, types=["f32"]):
        case.agrees(x)


def running_sums(x):
    """In groups, since a plain loop over a million long doubles drifts by 30 roundings of f64."""
    groups = [group.cumsum(axis=1) for group in np.split(x, range(1000, x.shape[1], 1000), axis=1)]
    for earlier, group in pairwise(groups):
        group += earlier[:, -1:]
    return np.concatenate(groups, axis=1)


def test_running_sums():
    for case in lines.cases("scan", {"cumsum": "f32! f64!", "nancumsum": "c64"}, types=INEXACT):
        for n in LENGTHS:
            rows = terms(n, case.dtype)
            x, _ = numbers_of(case, rows, 0)
            judge(case, rows, running_sums(x), abs(x).cumsum(axis=1), 2 * roundings(case, n))


def test_drift_over_many_parts_and_tiles():
    """Equal terms round the same way each time, so a plain loop over the parts would drift."""
    (case,) = lines.cases("scan", {"cumsum": "f32!"}, types=["f32"])
    for shape in lines.sizes([(1, 100000, 64)], gpu_only=[(257, 8000, 64)]):
        steps = np.linspace(0.1, 0.2, shape[2], dtype="f4")
        found = case.run(shape, np.broadcast_to(steps, shape).copy())
        expected = np.arange(1.0, shape[1] + 1)[:, None] * steps
        for slab in (found[0], found[-1]):
            np.testing.assert_allclose(slab, expected, 16 * np.finfo("f4").eps)


def test_means_of_integers_are_rounded_from_the_exact_sum():
    integers = [name for name in NUMBERS if name not in INEXACT]
    for case in lines.cases("stats", {"mean": "i64! u64", "fused mean": "i64"}, types=integers):
        for n in LENGTHS:
            rows = terms(n, case.dtype)
            expected = np.array([float(Fraction(sum(row.tolist()), n)) for row in rows])
            judge(case, rows, expected, abs(expected), 2)


def test_spreads():
    usual = {"var": "f32! i64", "std": "f32! f64 c64", "nanvar": "f16!", "nanstd": "bf16!"}
    usual |= {"fused var": "f32!", "fused std": "f64"}
    for case in lines.cases("stats", usual, types=NUMBERS):
        for n in LENGTHS:
            rows = terms(n, case.dtype)
            x, counted = numbers_of(case, rows, 0)
            count = counted.sum(axis=1, keepdims=True)
            x = (x - np.take_along_axis(x, counted.argmax(axis=1)[:, None], 1)) * counted
            x = (x - x.sum(axis=1, keepdims=True) / count) * counted
            expected = (x.real**2 + x.imag**2).sum(axis=1) / count[:, 0]
            expected = expected ** (0.5 if "std" in case.name else 1)
            judge(case, rows, expected, expected, roundings(case, n))


def test_a_spread_as_small_as_the_error_of_the_mean():
    for case in lines.cases("stats", {"fused var": "f32!"}, types=["f32", "f64"]):
        for n in lines.sizes([5, 1001], [8191, 65533, 65536]):
            rows = np.repeat(np.linspace(1, 2, 14, dtype=case.dtype)[:, None], n, 1)
            judge(case, rows, np.zeros(len(rows)), 0, 0)
            rows[:, n // 3] = np.nextafter(rows[:, 0], 3)
            expected = exactly(rows[:, n // 3] - rows[:, 0]) ** 2 * (n - 1) / n**2
            judge(case, rows, expected, expected, 16)


def factors(n, dtype):
    """Lines in which a part's product leaves the type's range, whether or not the whole does."""
    largest, tiny, _ = limits(dtype)
    place, far = np.arange(n), -int(np.log2(tiny))
    turn, half = np.where(place % 2, -1, 1), np.where(place < n // 2, 1, -1)
    shuffled = np.random.default_rng(n).permutation(turn)
    powers = [turn, half, -half, far * turn, far * half, -far * half, 3 * shuffled, 0 * turn + far]
    rows = [np.ldexp(np.longdouble(1), power) for power in powers]
    rows += [np.where(turn > 0, -1 / tiny, tiny / 8) * np.where(place % 2, 4, 2)]
    for row in rows[:8:3]:
        row[n // 3] *= -1.5
    rows += [np.where(place == n - 1, 0, largest), np.where(place == 0, -0.0, largest)]
    if dtype.kind == "c":
        return (np.array(rows) * lines.drawn_from(np.array([1, 1j, -1j]), (n,))).astype(dtype)
    if n < 1000:
        rows += [*spoiled(np.full(n, tiny)), *spoiled(np.where(place == n // 3, 0.0, 2.0))]
    return lines.converted(np.array(rows), dtype)


def running_products(x):
    usable = np.isfinite(x) & (x != 0)
    powers = np.where(usable, np.rint(np.log2(abs(x))), 0).astype(int)
    fractions = (x * np.ldexp(np.longdouble(1), -powers)).cumprod(axis=1)
    return fractions * np.ldexp(np.longdouble(1), powers.cumsum(axis=1).clip(-9000, 9000))


def test_products():
    usual = {"prod": "f32! f64 c64!", "nanprod": "f16!", "fused prod": "f64"}
    for case in lines.cases("reduce", usual, types=INEXACT):
        for n in LENGTHS:
            rows = factors(n, case.dtype)
            expected = running_products(numbers_of(case, rows, 1)[0])[:, -1]
            judge(case, rows, expected, abs(expected), 0)


def judge_running_products(usual):
    for case in lines.cases("scan", usual, types=INEXACT):
        for n in LENGTHS:
            rows = factors(n, case.dtype)
            expected = running_products(numbers_of(case, rows, 1)[0])
            judge(case, rows, expected, abs(expected), 0)


def test_running_products():
    judge_running_products({"cumprod": "f32! c128"})


def test_nan_running_products():
    judge_running_products({"nancumprod": "f64!"})


def exact_quantile(row, q, skips_nan):
    """The value, and the size that its error is measured against."""
    numbers = np.sort(row[row == row])
    if not len(numbers) or (len(numbers) < len(row) and not skips_nan):
        return np.nan, 0
    rank, share = divmod(q * (len(numbers) - 1), 1)
    low, high = numbers[rank], numbers[min(rank + 1, len(numbers) - 1)]
    if share == 0 or low == high:
        return low, 0 if row.dtype.kind == "f" else abs(np.longdouble(low))
    if np.isinf(low) or np.isinf(high):
        return low + high, 0
    low, high = Fraction(low.item()), Fraction(high.item())
    value = float(low + (high - low) * share)
    # Only half way is known with no rounding of q.
    slack = 0 if q == Fraction(1, 2) else np.longdouble(float((high - low) / 2)) * len(row)
    return value, abs(value) + slack * (2.0**-52 / limits(mean_type(row.dtype))[2])


def mean_type(dtype):
    return dtype if dtype.kind == "f" else TYPES["f64"]


def judge_quantiles(case, q, *scalars):
    values = edges(case.dtype)
    numbers = values[lines.in_numpy(values) == lines.in_numpy(values)]
    batches = [lines.drawn_from(values, (200, n)) for n in (1, 2, 5, 11)]
    # Two values, which meet at the quantile or beside it. The longer lines are searched.
    for n in (101, 102, 4101, 4102):
        ends = lines.drawn_from(numbers, (12 if lines.IS_SLOW else 60, 2), seed=n)
        ends = np.take_along_axis(ends, lines.in_numpy(ends).argsort(axis=1), 1)
        lower = int(q * (n - 1)) + np.arange(len(ends))[:, None] % 2
        shuffled = np.random.default_rng(n).permutation(n)
        batches.append(np.take_along_axis(ends, (shuffled >= lower).astype(int), 1))
    for rows in batches:
        found = [exact_quantile(row, q, "nan" in case.name) for row in lines.in_numpy(rows)]
        expected, scale = np.array(found, np.longdouble).T
        judge(case, rows, expected, scale, 2, *scalars)


def test_medians():
    for case in lines.cases("stats", {"median": "f32 i64!", "nanmedian": "f64"}, types=REALS):
        judge_quantiles(case, Fraction(1, 2))


def test_quantiles():
    for case in lines.cases(
        "stats", {"quantile": "f64!", "nanpercentile": "f32"}, "q", types=REALS
    ):
        # In f64, 0.07 * 100 is over 7 and 0.29 * 100 is under 29.
        for percent in (0, 7, 29, 50, 70, 100):
            q = percent if "percentile" in case.name else percent / 100
            judge_quantiles(case, Fraction(percent, 100), q)


def test_the_median_of_huge_complex_numbers():
    for case in lines.cases("stats", {"median": "c64"}, types=["c64", "c128"]):
        large = np.finfo(case.dtype).max
        x = np.array([complex(large, -large), complex(large, np.inf)] * 2, case.dtype)
        same(case.run((1, 1), x.reshape(1, 4, 1)), complex(large, np.inf))

"""std/stats against NumPy."""

import sys
from pathlib import Path

import numpy as np
from harness import TYPES, random, refused

sys.path.append(str(Path(__file__).parent))
import lines

SHAPES = lines.sizes(
    [(1, 1, 1), (0, 3, 1), (2, 3, 0), (30, 2, 1), (9, 101, 1), (4, 1024, 1), (1, 20001, 1)]
    + [(3, 1, 5), (4, 8, 3), (1, 1100, 4)],
    [(2, 100000, 1), (2, 600, 70), (1, 4100, 3)],
    [(1, 3000000, 1)],
)


def gives_nan_for_nothing(case, *scalars):
    result = case.run((3, 2), np.zeros((3, 0, 2), case.dtype), *scalars)
    assert np.isnan(lines.in_numpy(result)).all(), case


def largest(x):
    return np.nan_to_num(abs(lines.widened(x)), posinf=0).max(axis=1)


def test_means():
    for case in lines.cases("stats", {"mean": "i16", "nanmean": "c64", "fused mean": ""}):
        for shape in SHAPES:
            x = random(shape, case.dtype)
            case.agrees(x, scale=largest(x))
            case.agrees(lines.pitched(lines.with_nans(x)), scale=largest(x))
        gives_nan_for_nothing(case)


def test_spreads():
    for case in lines.cases(
        "stats", {"var": "f32!", "std": "u8", "nanvar": "c128", "nanstd": "f16", "fused std": ""}
    ):
        for shape in SHAPES:
            x = random(shape, case.dtype)
            scale = largest(x) ** (2 if "var" in case.name else 1) if shape[1] < 10 else None
            case.agrees(x, scale=scale)
            case.agrees(lines.pitched(lines.with_nans(x)), scale=scale)
        gives_nan_for_nothing(case)


def test_medians():
    for case in lines.cases("stats", {"median": "f32 c64", "nanmedian": "f64!"}):
        for shape in SHAPES:
            x = random(shape, case.dtype)
            for values in (
                x,
                lines.pitched(lines.with_nans(x)),
                lines.drawn_from(random(2, x.dtype), shape),
            ):
                case.agrees(values)
        gives_nan_for_nothing(case)


def test_quantiles():
    usual = {"quantile": "i8", "nanquantile": "f16", "percentile": "u64", "nanpercentile": "f32"}
    reals = [name for name, dtype in TYPES.items() if dtype.kind not in "bc"]
    for case in lines.cases("stats", usual, "q", types=reals):
        whole = 100 if "percentile" in case.name else 1
        for shape in SHAPES:
            x = random(shape, case.dtype)
            for q, values in [(0, x), (1, x), (0.37, x), (0.999, lines.with_nans(x))]:
                if x.size:
                    case.agrees(values, q * whole, scale=largest(x))
        gives_nan_for_nothing(case, 0.5)
        for q in (-0.1, 1.01 * whole, np.nan):
            with refused("q >= 0"):
                case.run((1, 1), np.zeros((1, 3, 1), case.dtype), q)

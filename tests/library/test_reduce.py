"""std/reduce against NumPy."""

import sys
from pathlib import Path

import numpy as np
from harness import build, fresh, random, refused, same

sys.path.append(str(Path(__file__).parent))
import lines

SHAPES = lines.sizes(
    [(1, 1, 1), (0, 3, 1), (2, 3, 0), (70, 7, 1), (9, 100, 1), (2, 2052, 1), (1, 70001, 1)]
    + [(3, 1, 5), (40, 9, 3), (2, 33, 300), (1, 9001, 3), (2, 600, 70)],
    [(3, 100000, 1), (70000, 3, 2)],
    [(1, 5000000, 1), (1, 3000, 1000)],
)
EMPTY = [(1, 0, 1), (3, 0, 2)]


def test_sums():
    for case in lines.cases("reduce", {"sum": "f32! i8 f16", "nansum": "c128", "fused sum": ""}):
        for shape in SHAPES + EMPTY:
            x = random(shape, case.dtype)
            scale = abs(lines.widened(x)).sum(axis=1)
            case.agrees(x, scale=scale)
            case.agrees(lines.pitched(lines.with_nans(x)), scale=scale)


def test_a_long_sum_is_accurate_and_the_same_every_time():
    (case,) = lines.cases("reduce", {"sum": "f32!"}, types=["f32"])
    x = random((1, lines.sizes([100000], [1 << 22], [1 << 25])[-1], 1), "f4")
    case.agrees(abs(x))
    case.agrees(np.full_like(x, 0.1))
    assert len({case.run((1, 1), x).tobytes() for _ in range(5)}) == 1


def test_products():
    for case in lines.cases("reduce", {"prod": "u16", "nanprod": "f32", "fused prod": ""}):
        for shape in SHAPES + EMPTY:
            x = lines.factors(shape, case.dtype)
            case.agrees(x)
            case.agrees(lines.with_nans(x))


def test_extremes_and_their_places():
    usual = {"min": "f32", "max": "u8", "nanmin": "c64", "nanmax": "bf16"}
    usual |= {"fused min": "f16", "fused max": "", "fused argmin": "", "fused argmax": "f32"}
    for case in lines.cases("reduce", {**usual, "argmin": "f32! c128", "argmax": "i64"}):
        for shape in SHAPES:
            for x in lines.orderings(shape, case.dtype):
                case.agrees_exactly(x)
        with refused("n > 0"):
            case.run((3, 2), np.zeros((3, 0, 2), case.dtype))


def test_votes():
    for case in lines.cases(
        "reduce", {"any": "f32", "all": "bool i32", "fused any": "f32", "fused all": ""}
    ):
        for shape in SHAPES + EMPTY:
            rare = np.random.default_rng(shape).random(shape) * shape[1] < 0.7
            for x in (rare, ~rare):
                case.agrees(lines.converted(x, case.dtype))
            case.agrees(lines.with_nans(np.zeros(shape, case.dtype)))


def test_a_function_that_does_not_commute():
    module = build(lines.AFFINE % ("outer, inner", "reduce"))
    for shape in SHAPES + EMPTY:
        x, running = lines.affine_maps(shape, module.dtype("Affine"))
        result = fresh(shape[::2], x.dtype)
        module.run(x, result)
        for field in ("scale", "shift"):
            same(result[field], running[field][:, -1], f"{field}, {shape}")

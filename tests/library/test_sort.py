"""std/sort against NumPy's stable sort."""

import sys
from pathlib import Path

import numpy as np
from harness import DEVICE, Skip, build, faults, fresh, random, same

sys.path.append(str(Path(__file__).parent))
import lines

SHAPES = lines.sizes(
    [(1, 1, 1), (0, 3, 1), (2, 0, 1), (2, 3, 0), (70, 7, 1), (3, 100, 1), (1, 2048, 1)]
    + [(3, 1, 5), (5, 16, 3), (1, 33, 70), (1, 8300, 1), (1, 4097, 2)],
    [(2, 4096, 1), (3, 13001, 1), (2, 4500, 11), (65, 4100, 1), (3, 64, 1)],
    [(1, 1000003, 1), (5000, 100, 1)],
)


def test_sort():
    for case in lines.cases("sort", {"sort": "f32! i8 c64"}):
        for shape in SHAPES:
            for x in lines.orderings(shape, case.dtype):
                case.agrees_exactly(x)


def test_argsort():
    for case in lines.cases("sort", {"argsort": "f16! i64"}):
        for shape in SHAPES:
            for x in lines.orderings(shape, case.dtype):
                case.agrees_exactly(x)


def hard_bits(shape, unsigned):
    """Any bits, so NaNs of both signs too; and then keys that fill even bins unevenly."""
    x = np.frombuffer(np.random.default_rng(shape).bytes(8 * np.prod(shape)), "u8")
    x = x.reshape(shape).astype(unsigned)
    yield x
    yield x >> (random(shape, "u1") % (8 * x.itemsize)).astype(unsigned)
    yield np.where(x % unsigned(5000) == 0, x, x % unsigned(300))
    yield np.sort(x, axis=1)[:, ::-1].copy()
    yield np.full_like(x, x.max())


def test_the_cpus_buckets_and_network_keep_every_bit():
    if DEVICE != "cpu":
        raise Skip("only the CPU has them")
    shapes = [(9, n, 1) for n in (2, 8, 9, 17, 33, 65, 129, 511, 1025, 4096)]
    shapes += [(3, 513, 1), (2, 600, 3), (1, 5000, 3), (1, 65535, 1), (2, 65536, 1), (1, 200003, 1)]
    for case in lines.cases("sort", {"sort": "f32! f64 u32 bf16"}):
        if case.dtype.kind in "bc":
            continue
        unsigned = np.dtype(f"u{case.dtype.itemsize}").type
        for shape in shapes:
            for bits in hard_bits(shape, unsigned):
                case.agrees_exactly(bits.view(case.dtype))
                kept = case.run(shape, bits.view(case.dtype)).view(unsigned)
                same(np.sort(kept, axis=1), np.sort(bits, axis=1), f"the bits of {case}, {shape}")


def test_a_fault_in_the_argument_does_no_harm():
    """The radix sort takes its indices on trust, and a scan's blocks wait for each other."""
    if not DEVICE.startswith("cuda"):
        raise Skip("only a GPU goes on after a fault")
    module = build("""
    pipelines:
      ordered:
        params: {x: "in i32[n]", y: "out i32[n]"}
        body: y = sort(1000 / x);
      running:
        params: {x: "in i32[n]", y: "out i64[n]"}
        body: y = cumsum(1000 / x);
    """)
    for call, reference in ((module.ordered, np.sort), (module.running, np.cumsum)):
        x = np.arange(20000, dtype="i4") % 777 + 1
        expected = reference(1000 // x)
        y = fresh(x.shape, expected.dtype)
        with faults("division by zero"):
            call(np.where(np.arange(x.size) == 5000, 0, x).astype("i4"), y)
        call(x, y)
        same(y, expected)

"""Arrays for tests of tiles: views with poison round them, and numbers whose products are exact."""

import os

import numpy as np

from .device import DEVICE
from .expect import same
from .values import BF16, from_bf16, to_bf16

ON_GPU = DEVICE.startswith("cuda")
IS_SIMULATED = "KILN_SIMULATED" in os.environ
FP8 = np.dtype("V1")
# The bits of -3 to 3.
FP8_BITS = {
    "f8e4m3": [0xC4, 0xC0, 0xB8, 0, 0x38, 0x40, 0x44],
    "f8e5m2": [0xC2, 0xC0, 0xBC, 0, 0x3C, 0x40, 0x42],
}


def small(shape, seed=0):
    """From -3 to 3, as f64."""
    return np.random.default_rng([seed, *shape]).integers(-3, 4, shape).astype(np.float64)


def stored(values, kind):
    """As the elements of a buffer. `kind` is a NumPy type, or the name of an fp8."""
    if isinstance(kind, str):
        return np.array(FP8_BITS[kind], np.uint8)[values.astype(int) + 3].view(FP8)
    return to_bf16(values) if np.dtype(kind) == BF16 else values.astype(kind)


def as_numbers(array):
    return (from_bf16(array) if array.dtype == BF16 else array).astype(np.float64)


def amid_poison(array, aligned=True):
    """A view of these elements, with gaps between its rows, among bytes that are a NaN or -1.

    Unless it is `aligned`, neither it nor its rows start at a multiple of 16 bytes.
    """
    grain = 16 // array.itemsize
    lead = grain if aligned else 1
    width = (array.shape[-1] // grain + 3) * grain + (not aligned)
    whole = np.empty((*(extent + 2 for extent in array.shape[:-1]), width), array.dtype)
    whole.reshape(-1).view(np.uint8)[:] = 0xFF
    rows = tuple(slice(1, 1 + extent) for extent in array.shape[:-1])
    view = whole[(*rows, slice(lead, lead + array.shape[-1]))]
    view[...] = array
    return view


def output(shape, dtype, aligned=True):
    blank = np.empty(shape, dtype)
    blank.reshape(-1).view(np.uint8)[:] = 0xFF
    return amid_poison(blank, aligned)


def written(view, expected, what="", tolerance=0):
    """The view holds these numbers, and the poison round it is as it was."""
    actual = as_numbers(view)
    if tolerance:
        close = np.abs(actual - expected) <= tolerance * (1 + np.abs(expected))
        actual = np.where(close, expected, actual)
    same(actual + 0.0, np.asarray(expected, np.float64) + 0.0, what)
    kept = view.copy()
    view[...] = output(view.shape, view.dtype)
    assert (view.base.reshape(-1).view(np.uint8) == 0xFF).all(), f"{what}: wrote outside its view"
    view[...] = kept


def sizes_past(tile):
    """Every size to past two tiles; or where launches are slow, those beside each kind of edge."""
    if not IS_SIMULATED:
        return range(2 * tile + 10)
    return sorted({0, 1, 7, 8, 17, tile - 1, tile, tile + 1, 2 * tile + 3})


def paths(module):
    """The module as each way of multiplying builds it."""
    return [module, module.with_flags("--skip-pass", "warpgroups")] if ON_GPU else [module]

"""Calls a random kernel of tiles at several sizes, on views with poison round them."""

import re

import harness
import numpy as np
from harness.tiles import FP8, FP8_BITS, IS_SIMULATED, amid_poison, as_numbers, stored

from .meaning import Inexact
from .places import integer


def pick_extents(kernel, generator, is_plain):
    """From 0 to past two windows. Plain ones are never 0."""
    extents = {}
    for name, side in kernel.extents.items():
        sizes = [
            side,
            side + 1,
            max(1, side - 1),
            2 * side,
            *generator.integers(1, 2 * side + 4, 5),
        ]
        sizes += [] if is_plain else [generator.choice([0, 1, 3 * side + 5])]
        extents[name] = int(generator.choice(sizes))
    while integer(kernel.tile_count).run(extents) > 8:
        extent = kernel.axes[generator.integers(len(kernel.axes))][1]
        extents[extent] = (extents[extent] + 1) // 2
    return extents


def with_many_tiles(kernel, extents):
    """More than a GPU has blocks at once, where a batch axis can give them cheaply."""
    count = integer(kernel.tile_count).run(extents)
    if not kernel.lead or not count:
        return extents
    many = {**extents, "n0": extents["n0"] * 300 // count}
    shapes = ([integer(e).run(many) + 4 for e in buffer.extents] for buffer in kernel.buffers)
    return many if sum(map(np.prod, shapes)) < 1 << 24 else extents


def pick_values(buffer, extents, generator):
    shape = [integer(extent).run(extents) for extent in buffer.extents]
    low, high = (0, buffer.limit) if buffer.limit else (0, 2) if buffer.type == "bool" else (-3, 4)
    return generator.integers(0 if buffer.type[0] == "u" else low, high, shape).astype(np.float64)


def lay_out(buffer, values, is_aligned):
    elements = stored(values, harness.TYPES.get(buffer.type, buffer.type))
    if is_aligned and not buffer.is_strided and values.size % 3 == 1:
        return amid_poison(elements.reshape(-1)).reshape(elements.shape)
    if not buffer.is_strided:
        return amid_poison(elements, is_aligned)
    if values.size % 2:
        return amid_poison(elements[::-1], is_aligned)[::-1]
    if elements.ndim > 1:
        return amid_poison(elements.swapaxes(-1, -2), is_aligned).swapaxes(-1, -2)
    return amid_poison(elements[:, None], is_aligned)[:, 0]


def numbers_in(buffer, view):
    if view.dtype != FP8:
        return as_numbers(view)
    table = np.full(256, np.nan)
    table[FP8_BITS[buffer.type]], table[0x80] = range(-3, 4), 0
    return table[view.view(np.uint8)]


def difference(buffer, view, expected):
    actual = numbers_in(buffer, view)
    if len(wrong := np.argwhere(actual != expected)):
        first, shape = tuple(wrong[0]), list(view.shape)
        return (
            f"{buffer.name}{list(first)} is {actual[first]}, not {expected[first]}; "
            f"{len(wrong)} of {shape} differ, up to {wrong[-1].tolist()}"
        )
    view.view(f"u{view.itemsize}")[...] = 256**view.itemsize - 1
    if (view.base.reshape(-1).view(np.uint8) != 0xFF).any():
        return f"{buffer.name} was written outside its view"
    return None


def try_call(kernel, module, case, counts):
    """Gives what went wrong, or None."""
    generator = np.random.default_rng([kernel.seed, case])
    extents = pick_extents(kernel, generator, case == 0)
    if case % 4 == 3 and not IS_SIMULATED:
        extents = with_many_tiles(kernel, extents)
    arrays, views = {}, {}
    for buffer in kernel.buffers:
        values = pick_values(buffer, extents, generator)
        view = lay_out(buffer, values, case % 3 != 1 or generator.random() < 0.4)
        if buffer.role == "in" and view.ndim > 1 and view.size and generator.random() < 0.05:
            values[:] = values[0]
            view = np.broadcast_to(view[0], view.shape)
        for name in filter(None, (buffer.name, buffer.twin)):
            arrays[name], views[name] = values, view
    try:
        faults = kernel.run(extents, arrays)
    except Inexact:
        counts["calls left out, as inexact"] += 1
        return None
    if faults and kernel.is_unchecked:
        return None
    lines = [i for i, (_, statement) in enumerate(kernel.lines(), 1) if statement in faults]
    counts["calls that fault" if faults else "calls compared"] += 1
    where = f"\nin case {case}, {extents}"
    try:
        module.k(*map(extents.get, kernel.unbound()), *(views[n] for n, _ in kernel.parameters()))
    except harness.Fault as fault:
        if set(map(int, re.findall(r"spec\.yaml:(\d+):", str(fault)))) & set(lines):
            return None
        return f"a fault, where lines {lines} should: {fault}{where}"
    if faults:
        return f"no fault, where lines {lines} should{where}"
    for buffer in kernel.buffers:
        if buffer.role == "in":
            continue
        if found := difference(buffer, views[buffer.name], arrays[buffer.name]):
            return f"a wrong value: {found}{where}"
    return None

"""Makes the arguments of a random nest, and holds its tuned build against its untuned one."""

import math
import random
import re

import harness
import numpy as np

from .buffers import FIELDS

SAMPLE = np.dtype([(name, harness.TYPES[type]) for name, type in FIELDS.items()])
# Elements before the first, and the multiple that rows are padded to.
LAYOUTS = ((0, 1), (16, 16), (16, 16), (1, 1), (3, 5))


class Mismatch(Exception):
    pass


def length_of(axis, sizes):
    return eval(axis.length, {}, sizes)


def shape_of(buffer, sizes):
    return [length_of(axis, sizes) for axis in buffer.axes]


def choose_sizes(nest, chance, aim, scale):
    """Of a kind of call: "any", "long" loops for few indices, or "many" indices."""
    counts = [1, 2, 3, 5, 16, 17, 31, 33, 64, 65, 70, 129, 300]
    lengths = [1, 2, 7, 8, 16, 17, 31, 32, 33, 63, 64, 65, 100, 131, 256, 260, 515, 1100, 2050]
    sizes = {name: chance.choice(counts) for name in nest.over}
    sizes |= {"c": chance.choice(lengths), "d": chance.choice([1, 2, 3, 9, 16, 19, 33])}
    least = dict.fromkeys(nest.sides, 16) | {"c": 8 if nest.sides else 64}
    if aim == "any" and chance.random() < 0.15:
        sizes[chance.choice(list(sizes))], least = 0, {}
    if aim == "long":
        sizes = {name: chance.choice([1, 1, 2, 3, 9]) for name in sizes}
        sizes["c"] = chance.choice([65_536, 100_003, 200_001, 393_216])
        least, scale = {"c": 100_000}, max(scale, 101_000)
    elif aim == "many":
        sizes |= {name: chance.choice([1, 1, 2]) for name in nest.over}
        # Large patches are taken from about two million indices.
        many = dict(zip(nest.sides, chance.sample([1024, 2048], 2), strict=False))
        many = many or {chance.choice(list(nest.over)): chance.choice([3000, 20_000, 300_000])}
        sizes |= {name: count - chance.choice([0, 0, 1, 47]) for name, count in many.items()}
        sizes["c"], least = max(sizes["c"], 9), (many if nest.sides else {}) | {"c": 40}
    elif nest.sides:
        scale *= 4
        sizes |= {name: chance.choice([16, 17, 20, 33, 65, 70, 130]) for name in nest.sides}
    elif nest.family == "sweep":
        longest = chance.choice([*nest.over, *[list(nest.over)[-1]] * 2])
        sizes[longest], sizes["c"] = chance.choice([515, 1024, 1100, 2050, 4099]), 1
        least, scale = dict.fromkeys(nest.over, 9) | {longest: 1024}, 4 * scale
    elif nest.family == "ordered":
        sizes["m"], least = chance.choice([16, 17, 33, 64, 65, 130]), {"m": 16, "c": 33}
    elif nest.family == "columns" and least:
        sizes["c"] = max(sizes["c"], chance.choice([64, 65, 131]))
    sizes |= nest.constants
    # A product's passes are cheap, but no buffer may be large.
    used, work = [*nest.over, *sorted(nest.extents)], scale * (50 if aim == "many" else 1)

    def is_too_large():
        elements = [math.prod(shape_of(buffer, sizes)) for buffer in nest.buffers]
        has_totals = any(buffer.role == "totals" for buffer in nest.buffers)
        passes = math.prod(sizes[name] for name in used)
        return passes > (scale if has_totals else work) or sum(elements) > 6 * scale

    while is_too_large():
        free = [name for name in sizes if name not in nest.constants and sizes[name] > 1]
        if not free:
            break
        name = chance.choice([name for name in free if sizes[name] > least.get(name, 0)] or free)
        sizes[name] = (sizes[name] + 1) // 2
    return sizes


def numbers(generator, shape, type, is_exact):
    """Ties are common, since they are what tells one order of picks from another."""
    dtype, kind = harness.TYPES[type], generator.integers(4)
    if type in harness.INTEGERS and kind == 0 and not is_exact:
        return harness.random(tuple(shape), dtype, generator.integers(1 << 30))
    values = generator.integers(0 if dtype.kind == "u" else -2, 3, shape, "i1")
    if type not in harness.INTEGERS and not is_exact and kind:
        values = np.asarray(generator.standard_normal(shape, "f4") if kind > 1 else values, "f4")
        if kind != 2:
            odd = generator.integers(0, generator.choice([40, 4000]), shape)
            values[odd == 0], values[odd == 1], values[odd == 2] = np.nan, -0.0, np.inf
    if type == "bf16":
        return np.asarray(np.asarray(values, "f4").view("u4") >> 16).astype("u2").view(dtype)
    return np.asarray(values).astype(dtype)


def contents(nest, buffer, sizes, generator):
    shape = shape_of(buffer, sizes)
    if buffer.role in sizes:
        dtype = harness.TYPES[buffer.type]
        values = np.asarray(generator.integers(0, max(sizes[buffer.role], 1), shape, dtype))
    elif buffer.type == "Sample":
        values = np.empty(shape, SAMPLE)
        for name, type in FIELDS.items():
            values[name] = numbers(generator, shape, type, nest.is_fast)
    else:
        values = numbers(generator, shape, buffer.type, nest.is_fast or buffer.role == "totals")
    return values.reshape(-1) if buffer.flat else values


def spoil(nest, arrays, sizes, chance):
    """Plants a bad position, or cuts a buffer short. Says whether only one index can then fault."""
    # With a bad position, one index could store in another's part of a flat buffer.
    may_stray = any(buffer.flat and buffer.role == "own" for buffer in nest.buffers)
    choices = []
    for place, buffer in enumerate(nest.buffers):
        if buffer.role in nest.extents and buffer.flat not in sizes and not may_stray:
            choices += [(place, None)] * 2
        if buffer.flat.startswith("e"):
            choices.append((place, 0))
        elif not buffer.flat:
            choices += [(place, k) for k, axis in enumerate(buffer.axes) if axis.name]
    if not choices or not arrays[(choice := chance.choice(choices))[0]].size:
        return None
    place, axis = choice
    buffer, array = nest.buffers[place], arrays[place]
    if axis is None:
        for _ in range(chance.choice([1, 2])):
            bad = chance.choice([sizes[buffer.role], 2 * sizes[buffer.role] + 5, -1])
            array.reshape(-1)[chance.randrange(array.size)] = (
                abs(bad) if "u" in buffer.type else bad
            )
            if is_owned := {axis.along for axis in buffer.axes} >= set(nest.over):
                break
        return is_owned
    cut = chance.choice([1, 1, (array.shape[axis] + 1) // 2])
    arrays[place] = array[(slice(None),) * axis + (slice(-cut),)]
    return False


def placed(values, offset, multiple):
    """A copy in the middle of a larger array, which is its `base`."""
    padded = (*values.shape[:-1], *(size + -size % multiple for size in values.shape[-1:]))
    size = math.prod(padded)
    view = harness.fresh(offset + size + 32, values.dtype)[offset : offset + size].reshape(padded)
    view = view[(*map(slice, values.shape), ...)]
    view[...] = values
    return view


def differences(got, wanted):
    """Which elements have other bits, though one NaN is as good as another."""
    if got.dtype.names:
        return np.any([differences(got[name], wanted[name]) for name in got.dtype.names], 0)
    if got.dtype == harness.BF16:
        got, wanted = harness.from_bf16(got), harness.from_bf16(wanted)
    bits = f"u{got.dtype.itemsize}"
    return (got.view(bits) != wanted.view(bits)) & ((got == got) | (wanted == wanted))


def launch(kernel, nest, arrays, layouts):
    """Gives the fault's message or None, and the memory in and around each buffer."""
    given = [placed(array, *layout) for array, layout in zip(arrays, layouts, strict=True)]
    try:
        kernel(*given)
    except harness.Fault as fault:
        # What is inside the outputs is unspecified.
        for buffer, array, original in zip(nest.buffers, given, arrays, strict=True):
            if buffer.role in ("own", "totals"):
                array[...] = original
        return str(fault), [array.base for array in given]
    return None, [array.base for array in given]


def compare(nest, kernels, arrays, layouts, has_one_culprit=False):
    """Returns whether both faulted."""
    (fault, got), (expected, wanted) = (launch(k, nest, arrays, layouts) for k in kernels)
    index, expected_index = (re.findall(r"; in spec_k.*", text or "") for text in (fault, expected))
    if fault != expected and (
        has_one_culprit or index == expected_index or not (fault and expected)
    ):
        raise Mismatch(f"tuned: {fault or 'no fault'}\nuntuned: {expected or 'no fault'}")
    for buffer, tuned, untuned in zip(nest.buffers, got, wanted, strict=True):
        if len(wrong := np.flatnonzero(differences(tuned, untuned))):
            raise Mismatch(
                f"{len(wrong)} elements in or around {buffer.name} differ: at {wrong[0]} of its "
                f"memory is {tuned[wrong[0]]}, not {untuned[wrong[0]]}\n{fault or 'No fault'}"
            )
    return bool(fault)


def try_nest(nest, kernels, counts, has_teams, is_large):
    aims = ["any"] * 3 + ["long"] * has_teams
    for case, aim in enumerate(aims + ["any", "any", "many"] * is_large):
        chance = random.Random(f"call {nest.seed} {case}")
        generator = np.random.default_rng([nest.seed, case])
        scale = 2_200_000 if aim == "many" else 400_000 if is_large and case > 2 else 6000
        sizes = choose_sizes(nest, chance, aim, scale)
        arrays = [contents(nest, buffer, sizes, generator) for buffer in nest.buffers]
        layout = chance.choice(LAYOUTS)
        layouts = [chance.choice(LAYOUTS) if chance.random() < 0.1 else layout for _ in arrays]
        try:
            has_faulted = compare(nest, kernels, arrays, layouts)
            counts["calls that faulted" if has_faulted else "calls compared"] += 1
            if not has_faulted and (is_one := spoil(nest, arrays, sizes, chance)) is not None:
                has_faulted = compare(nest, kernels, arrays, layouts, is_one)
                counts["calls that faulted" if has_faulted else "calls compared"] += 1
        except (Mismatch, harness.Refusal) as mismatch:
            shapes = {buffer.name: a.shape for buffer, a in zip(nest.buffers, arrays, strict=True)}
            return f"{mismatch}\nin call {case}, with {sizes}, {shapes} and layouts {layouts}"
    return None

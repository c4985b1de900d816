"""What tiles mean, in NumPy. Every number is a small integer, held as an f64."""

from dataclasses import dataclass

import numpy as np

# Below these, no order of adding can round or wrap.
EXACT = {"f32": 2**21, "f64": 2**50, "i32": 2**30, "i64": 2**50}
FLOATS = ("f8e4m3", "f8e5m2", "f16", "bf16", "f32", "f64")


class Faulted(Exception):
    """The tile stops here."""


class Inexact(Exception):
    """The result may depend on the order of operations, so this call proves nothing."""


@dataclass
class Part:
    """An array of this shape. `values` has only what is present, and may be a view."""

    values: np.ndarray
    shape: tuple

    @property
    def turned(self):
        return Part(self.values.T, self.shape[::-1])

    def copy(self):
        return Part(self.values.copy(), self.shape)


def whole(values):
    values = np.asarray(values, np.float64)
    return Part(values, values.shape)


def exact(values, type):
    if not (np.abs(values) < EXACT[type]).all():
        raise Inexact
    return values


def common(*parts):
    """The shape that they broadcast to, and the elements of each that all of them have."""
    shape = np.broadcast_shapes(*(part.shape for part in parts))
    counts = list(shape)
    for part in parts:
        for axis in range(-len(part.shape), 0):
            count = part.values.shape[axis]
            is_spread = part.shape[axis] == 1 and count == 1
            counts[axis] = counts[axis] if is_spread else min(counts[axis], count)
    cuts = [slice(count) for count in counts]
    return shape, counts, [p.values[(*cuts[len(cuts) - len(p.shape) :], ...)] for p in parts]


def each(function, *parts):
    shape, counts, values = common(*parts)
    result = function(*(np.broadcast_to(array, counts) for array in values))
    return Part(np.array(result, np.float64), shape)


def assign(target, source):
    _, counts, (place, values) = common(target, source)
    if all(counts):
        place[...] = values.copy()


def subscript(part, items):
    """Each item is an index, None, or (start, length, is_window)."""
    keys, shape, axes = [], [], iter(zip(part.shape, part.values.shape, strict=True))
    for item in items:
        extent, count = (1, 1) if item is None else next(axes)
        if isinstance(item, tuple):
            start, length, is_window = item
            length = extent - start if length is None else length
            if not 0 <= start <= extent - (0 if is_window else length):
                raise Faulted
            keys.append(slice(start, start + length))
            shape.append(length)
        elif item is None or 0 <= item < count:
            keys.append(item)
            shape += [1] * (item is None)
        else:
            raise Faulted
    return Part(part.values[(*keys, ...)], (*shape, *(extent for extent, _ in axes)))


def product(left, right, type):
    depth = min(left.values.shape[-1], right.values.shape[0])
    first, second = left.values[..., :depth], right.values[:depth]
    exact(first, type), exact(second, type), exact(np.abs(first) @ np.abs(second), type)
    return Part(np.array(first @ second), left.shape[:-1] + right.shape[1:])


def extreme(type, sign):
    if type in FLOATS:
        return sign * np.inf
    return float(getattr(np.iinfo(type[0] + str(int(type[1:]) // 8)), "max" if sign > 0 else "min"))


def position(part, name, axis):
    """Of the first extreme, counted in the full shape; or 0 among none."""
    values = part.values
    if not values.size:
        return values.sum(axis) * 0
    found = getattr(values, name)(axis)
    if axis is not None:
        return found
    return np.ravel_multi_index(np.unravel_index(found, values.shape), part.shape)


def reduce(part, name, type, axis, keepdims):
    values = part.values
    if name in ("any", "all"):
        result = getattr(values, name)(axis)
    elif name == "sum":
        exact(np.abs(values).sum(axis), type)
        result = values.sum(axis)
    elif 0 in (part.shape if axis is None else [part.shape[axis]]):
        raise Faulted
    elif name in ("min", "max"):
        result = getattr(values, name)(axis, initial=extreme(type, 1 if name == "min" else -1))
    else:
        result = position(part, name, axis)
    result, shape = np.array(result, np.float64), list(part.shape)
    if axis is None:
        return whole(result)
    shape[axis : axis + 1] = [1] * keepdims
    return Part(np.expand_dims(result, axis) if keepdims else result, tuple(shape))

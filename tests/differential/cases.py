"""Makes arguments for a program, and lays them out in memory in ways that suit each variant."""

import copy
import functools
import math

import numpy as np
import tree
from evaluate import zero
from expressions import sample
from harness import TYPES
from tree import Array, Struct, Vector

FILLER = 0xA5
LAST_EXTENTS = (1, 2, 3, 5, 8, 15, 16, 16, 17, 20, 31, 32, 32, 33, 48, 50, 64, 70)


def choose_extents(program, random):
    names = {
        str(node.detail)
        for parameter in program.parameters
        for extent in parameter.extents
        for node in tree.walk(extent)
        if node.kind == "name"
    }
    axes = sorted(name for name in names if name[0] == "n")
    values = {axis: random.choice((1, 2, 3, 4, 5, 9, 17)) for axis in axes}
    values[axes[-1]] = random.choice(LAST_EXTENTS) + (len(axes) == 1) * random.choice((0, 64, 128))
    if not program.is_pipeline and random.random() < 0.02:
        values[random.choice(axes)] = 0
    while math.prod(values.values()) > 300:
        values[max(axes[:-1], key=values.get)] //= 2
    for name in sorted(names.difference(axes)):
        if name[0] == "b" and "_" in name:
            values[name] = random.choice((1, values[name.partition("_")[2]]))  # it broadcasts
            continue
        # A name such as m3_n1 is usually, but not always, enough for that axis.
        like = values.get(name.partition("_")[2], 6)
        values[name] = max(like + random.choice((0, 0, 0, 0, 1, 3, 7, 16, 16, 16, -1)), 0)
    return values


def choose_scalars(program, random):
    values = {}
    for name, type, access, _, small, _ in program.parameters:
        if name == "callback":
            suited = [f for f in program.functions if len(f.parameters) == 1]
            values[name] = random.choice(suited).name
        elif name == "room":
            values[name] = random.randint(1, 7)
        elif not access:
            values[name] = sample(random, type, small)
    return values


def make_case(evaluator, random):
    """A value for each parameter and extent. They nearly always meet the requirements."""
    program = evaluator.program
    for _ in range(12):
        values = choose_extents(program, random) | choose_scalars(program, random)
        if all(evaluator.compute(condition, values) for condition in program.requires):
            break
    for parameter in program.parameters:
        type = parameter.type
        for extent in reversed(parameter.extents):
            type = Array(type, evaluator.compute(extent, values))
        if parameter.twin:
            values[parameter.name] = copy.deepcopy(values[parameter.twin])
        elif "zeroed" in parameter.access:
            values[parameter.name] = zero(type)
        elif parameter.access:
            values[parameter.name] = sample(random, type, parameter.small)
    return values


def dtype_of(type, bf16="u2"):
    if isinstance(type, Struct):
        return np.dtype([(name, dtype_of(part)) for name, part in type.fields], align=True)
    if tree.is_complex(type):
        return TYPES[type.name]
    if isinstance(type, Array | Vector):
        return np.dtype((dtype_of(type.element, bf16), (type.length,)))
    return np.dtype(bf16) if type == "bf16" else TYPES[type]


def is_plain(type):
    """Whether NumPy and the evaluator hold it in the same lists."""
    return tree.innermost(type) in tree.SCALARS and tree.innermost(type) != "bf16"


def to_numpy(type, value):
    """In the form that NumPy takes for an array of that type."""
    if is_plain(type):
        return value
    if isinstance(type, Struct):
        return tuple(to_numpy(t, part) for (_, t), part in zip(type.fields, value, strict=True))
    if tree.is_complex(type):
        return complex(*value)
    if isinstance(type, Array | Vector):
        return [to_numpy(type.element, part) for part in value]
    return int(np.float32(value).view("u4")) >> 16


def from_numpy(type, value):
    if is_plain(type):
        return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if isinstance(type, Struct):
        return [from_numpy(t, part) for (_, t), part in zip(type.fields, value, strict=True)]
    if tree.is_complex(type):
        return [value.real, value.imag]
    if isinstance(type, Array | Vector):
        return [from_numpy(type.element, part) for part in value]
    return float(np.uint32(int(value) << 16).view("f4"))


def strides_for(parameter, shape, layout, random):
    """In elements, with the offset of the first."""
    constant = [extent.kind == "literal" for extent in parameter.extents]
    strides, step = [], 1
    if "strided" in parameter.access and layout != "dense":
        step = random.choice((2, 3))
    for axis in reversed(range(len(shape))):
        strides.insert(0, step)
        step *= max(shape[axis], 1)
        if layout == "aligned" and not constant[axis]:
            step += -step % 16
        elif layout == "odd":
            step += random.choice((0, 1, 3))
    return strides, {"dense": 0, "aligned": 16, "odd": random.choice((0, 1, 1, 3))}[layout]


class Memory:
    """One allocation for all of a launch's buffers, which a GPU copies sooner than several."""

    ALIGNMENT = 256

    def __init__(self):
        self.size = self.ALIGNMENT

    def reserve(self, size):
        start = self.size + -self.size % self.ALIGNMENT
        self.size = start + size
        return start

    @functools.cached_property
    def bytes(self):
        return np.full(self.size, FILLER, "u1")

    def repeated(self, count):
        """Any number of bytes in the room of one. No fast variant takes 2^31 of them."""
        return np.ndarray(count, "u1", self.bytes, strides=(0,))

    def has_filler_around(self, buffers):
        for buffer in buffers:
            buffer.view(np.dtype(("u1", buffer.plain.itemsize)))[...] = FILLER
        return (self.bytes == FILLER).all()


class Buffer:
    """A buffer's elements, among filler."""

    def __init__(self, parameter, shape, layout, random, memory):
        self.parameter, self.shape, self.memory = parameter, shape, memory
        self.type = tree.view_of(parameter).type
        self.plain = dtype_of(parameter.type)
        size = self.plain.itemsize
        strides, first = strides_for(parameter, shape, layout, random)
        span = sum(max(n - 1, 0) * stride for n, stride in zip(shape, strides, strict=True)) + 1
        self.offset = memory.reserve((2 * first + span) * size) + first * size
        self.strides = [stride * size for stride in strides]

    def view(self, dtype):
        return np.ndarray(self.shape, dtype, self.memory.bytes, self.offset, self.strides)

    def fill(self, values, dtype):
        self.argument, self.elements = self.view(dtype), self.view(self.plain)
        if "zeroed" not in self.parameter.access:
            given = np.array(to_numpy(self.type, values), self.plain.base)
            self.elements[...] = given.reshape(self.elements.shape)

    def values(self):
        return from_numpy(self.type, self.elements.tolist())

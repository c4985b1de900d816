"""Picks a random kernel's geometry and buffers, and writes windows of them and parts of tiles.

A side of a shape is a constant, or the name of an extent.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass

from .meaning import FLOATS, subscript, whole

SIDES = (1, 2, 3, 5, 7, 8, 12, 16, 16, 17, 24, 32, 32, 33, 48, 64, 64, 64, 65, 72, 96, 100, 128)
LARGE_SIDES = (128, 130, 192, 200, 256, 256)
SIGNED = ("i8", "i16", "i32", "i64")
TYPES = (*FLOATS, "f16", "f32", "f32", *SIGNED, "i32", "u8", "u16", "u32", "u64", "bool")


@dataclass
class Term:
    """Code, and `run`, which gives its value from the names' values."""

    text: str
    run: Callable
    type: str = "i64"
    shape: tuple = ()
    is_small: bool = False  # from -3 to 3

    def __str__(self):
        return self.text


@dataclass
class Buffer:
    name: str
    role: str  # "in"; "owned" or "private", of which each tile has a part; or "atomic"
    type: str
    extents: list
    lead: int = 0  # how many axes come before a tile's
    is_strided: bool = False
    is_written: bool = False
    twin: str = ""  # another parameter that is given the same elements
    limit: str = ""  # the extent that its elements are indices of


def integer(text):
    """Of names and constants that are never negative, so that Python can work it out."""
    code = compile(str(text).replace("/", "//"), "", "eval")
    return Term(str(text), lambda names: eval(code, {}, names))


def name_of(name, type, shape, is_small=False):
    return Term(name, lambda names: names[name], type, tuple(shape), is_small)


def turned(term):
    def run(names):
        return term.run(names).turned

    return Term(f"transpose({term})", run, term.type, term.shape[::-1], term.is_small)


def indexed(term, items):
    """Each item is None, ":", an integer's term, or (start, length, is_window)."""
    texts, shape, sides = [], [], iter(term.shape)
    for item in items:
        side = 1 if item is None else next(sides)
        if isinstance(item, tuple):
            start, length, is_window = item
            texts.append(f"{start} +: {length}" if is_window else f"{start}:{start} + {length}")
            shape.append(length)
        else:
            texts.append(str(item))
            shape += [side] * (not isinstance(item, Term))

    def value_of(item, names):
        if isinstance(item, tuple):
            return int(item[0].run(names)), integer(item[1]).run(names), item[2]
        return int(item.run(names)) if isinstance(item, Term) else item and (0, None, False)

    def run(names):
        return subscript(term.run(names), [value_of(item, names) for item in items])

    return Term(f"{term}[{', '.join(texts)}]", run, term.type, (*shape, *sides), term.is_small)


def element_of(term):
    """A scalar's term as an integer's."""
    return Term(term.text, lambda names: term.run(names).values)


def scalar_of(term):
    return Term(f"({term})", lambda names: whole(term.run(names)))


class Places:
    def __init__(self, seed):
        self.seed, self.random = seed, random.Random(f"tiles {seed}")
        self.is_unchecked = self.chance(0.1)
        self.risk = 0.1 if not self.is_unchecked and self.chance(0.15) else 0
        self.sides = [self.pick(SIDES) for _ in range(3)]
        if self.chance(0.15):
            self.sides[self.random.randrange(3)] = self.pick(LARGE_SIDES)
        elif self.chance(0.08):
            self.sides = [self.pick((1, 2, 4)), self.pick((300, 512, 1024, 2000)), 8]
            self.sides[:2] = self.sides[:2][:: self.pick((1, -1))]
        if self.chance(0.25) and max(self.sides) <= 256:
            self.sides[self.pick((1, 2))] = self.sides[0]
        self.usual_type = self.pick(("f16", "f16", "f16", "bf16", "i8", "f32", *FLOATS))
        # Its products are mostly of plain windows, which take the GPU's fastest ways.
        self.is_typical = self.chance(0.4)
        self.has_products = self.is_typical or self.chance(0.4)
        self.extents = {}  # the side of the windows that each is meant for
        self.buffers, self.tiles, self.scalars = [], [], []
        self.starts = []  # names that lie below an extent
        self.axes = [(f"h{i}", self.new_extent(1), 1) for i in range(self.pick((0, 0, 0, 1, 2)))]
        self.lead = len(self.axes)
        for name, side in list(zip("rc", self.sides, strict=False))[: self.pick((1, 2))]:
            self.axes.append((name, self.new_extent(side), side))
        self.starts += [axis[:2] for axis in self.axes]
        self.tile_count, self.tile_number = "1", "0"
        for name, extent, step in self.axes:
            steps = f"(({extent} + {step - 1}) / {step})"
            self.tile_count += f" * {steps}"
            self.tile_number = f"({self.tile_number}) * {steps} + {name} / {step}"

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, items):
        return self.random.choice(items)

    def new_extent(self, side):
        self.extents[f"n{len(self.extents)}"] = side
        return f"n{len(self.extents) - 1}"

    def extent_for(self, side):
        if isinstance(side, str):
            return side
        if self.chance(0.2):
            return side + self.pick((0, 0, 0, 3, 16))
        known = [name for name, usual in self.extents.items() if usual == side]
        return self.pick(known) if known and self.chance(0.8) else self.new_extent(side)

    def new_buffer(self, role, type, extents, lead=0):
        buffer = Buffer(f"b{len(self.buffers)}", role, type, extents, lead, self.chance(0.07))
        if role == "private" and self.chance(0.2):
            buffer.twin = f"{buffer.name}_too"
        self.buffers.append(buffer)
        return buffer

    def start_on(self, extent):
        own = [name for name, end in self.starts if end == extent]
        if own and self.chance(0.8):
            return integer(own[-1] if self.chance(0.7) else self.pick(own))
        start = self.pick((self.pick(self.starts)[0], self.pick((1, 3, 8, 16, 64))))
        if isinstance(extent, str) and self.chance(self.risk):
            return integer(start)
        if isinstance(extent, int):
            starts = (0, extent // 3, extent // 2, min(8, extent), f"min({start}, {extent // 2})")
            return integer(self.pick(starts))
        return integer(self.pick((0, 0, f"min({start}, {extent})", f"{extent} / 2")))

    def item_for(self, extent, side):
        if extent == side and (isinstance(side, str) or self.chance(0.8)):
            return ":"
        if isinstance(extent, int) and extent >= side and self.chance(0.6 * (extent > side) + 0.1):
            return integer(self.pick((0, extent - side, (extent - side) // 2))), side, False
        if isinstance(extent, int) and extent > side + 1 and self.chance(0.7):
            return integer("shift"), side, False
        return self.start_on(extent), side, True

    def index_below(self, extent):
        return integer(self.pick((0, extent - 1, f"{self.pick(self.starts)[0]} % {extent}")))

    def array_of(self, buffer, name=None):
        return name_of(name or buffer.name, buffer.type, buffer.extents, buffer.role == "in")

    def suits(self, buffer, shape, type):
        extents = buffer.extents[buffer.lead :]
        return (
            type in (None, buffer.type)
            and not buffer.limit
            and len(extents) == len(shape)
            and all(
                extent == side or (isinstance(side, int) and self.chance(0.4))
                for extent, side in zip(extents, shape, strict=True)
            )
        )

    def window(self, role, shape, type=None, is_new=False, writes=False):
        """Of a buffer with that role, which is made if none suits."""
        if len(shape) == 2 and self.chance(0.25):
            return turned(self.window(role, shape[::-1], type, is_new, writes))
        if len(shape) == 1 and isinstance(shape[0], int) and self.chance(0.15):
            buffer = self.new_buffer(role, type or self.pick(TYPES), [])
            buffer.extents = [self.extent_for(shape[0]), 3]
            items = [self.item_for(buffer.extents[0], shape[0]), self.index_below(3)]
            buffer.extents[:0] = [self.tile_count] * (role == "private")
            buffer.lead = int(role == "private")
        else:
            known = [b for b in self.buffers if b.role == role and self.suits(b, shape, type)]
            if known and not is_new and self.chance(0.6 if role == "in" else 0.9):
                buffer = self.pick(known)
            else:
                lead = [self.tile_count] if role == "private" else []
                if role == "in" and self.chance(0.3):
                    lead = [extent for _, extent, _ in self.axes[: self.lead]] or [2]
                extents = lead + [self.extent_for(side) for side in shape]
                buffer = self.new_buffer(role, type or self.pick(TYPES), extents, len(lead))
            items = list(map(self.item_for, buffer.extents[buffer.lead :], shape))
        buffer.is_written |= writes
        lead = buffer.extents[: buffer.lead]
        if role == "private":
            lead = [integer("tile")]
        else:
            lead = [self.index_below(2) if e == 2 else integer(f"h{e[1:]}") for e in lead]
        name = buffer.twin if not writes and self.chance(0.5) else None
        return indexed(self.array_of(buffer, name), lead + items)

    def owned(self, type=None):
        """The part of a buffer that the geometry gives to this tile."""
        known = [b for b in self.buffers if b.role == "owned" and type in (None, b.type)]
        axes = self.axes[: self.lead] + self.axes[self.lead :][:: self.pick((1, 1, -1))]
        if known and self.chance(0.5):
            buffer = self.pick(known)
        else:
            buffer = self.new_buffer("owned", type or self.pick(TYPES), [a[1] for a in axes])
            if len(axes) == self.lead + 1 and self.chance(0.7):
                buffer.extents.append(self.extent_for(self.sides[1]))
        buffer.is_written = True
        items = [integer(name) for name, _, _ in self.axes[: self.lead]]
        across = {extent: (integer(name), step, True) for name, extent, step in self.axes}
        items += [across[extent] for extent in buffer.extents[self.lead : len(self.axes)]]
        items += [self.item_for(e, self.sides[1]) for e in buffer.extents[len(self.axes) :]]
        return indexed(self.array_of(buffer), items)

    def part_of(self, tile, shape):
        """A view of a named tile with that shape, or None."""
        if tile.shape == shape and self.chance(0.85):
            return tile
        if len(shape) == 2 and tile.shape == shape[::-1] and self.chance(0.7):
            return turned(tile)
        if not all(isinstance(side, int) for side in (*shape, *tile.shape)) or len(shape) > len(
            tile.shape
        ):
            return None
        if len(shape) == len(tile.shape):
            return indexed(tile, list(map(self.item_for, tile.shape, shape)))
        # An element that is absent would fault.
        if tile.text[0] not in "da" and not self.chance(self.risk * 5):
            return None
        items = [self.index_below(side) for side in tile.shape]
        if shape:
            axis = self.pick([i for i in (0, 1) if tile.shape[i] == shape[0]] or (0, 1))
            items[axis] = self.item_for(tile.shape[axis], shape[0])
        return indexed(tile, items)

"""The buffers of a random nest, and the ways to name one of their elements.

A written buffer has every axis of `over`, so each index owns a part of it and may touch that in any
order. No program has a race, and its result is the same on any schedule.
"""

import dataclasses
import random

INTEGERS = ("i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64")
FLOATS = ("f16", "bf16", "f32", "f64")
FIELDS = {"value": "f32", "weight": "i16", "tag": "u8", "mark": "i8"}
SLOTS = 5  # of a buffer that all indices add to


@dataclasses.dataclass(frozen=True)
class Axis:
    along: str  # the extent that it goes with
    length: str  # at least that
    name: str = ""  # what the spec calls its length, if that is to stay unknown to the compiler


@dataclasses.dataclass
class Buffer:
    name: str
    role: str  # "read", "own", "totals", or for positions the extent that they are below
    type: str
    axes: list
    flat: str = ""  # the name of its one extent, if the kernel works out the offsets itself

    def __str__(self):
        extents = self.flat or ", ".join(axis.name or axis.length for axis in self.axes)
        access = "inout" if self.role in ("own", "totals") else "in"
        return f'{self.name}: "{access} {self.type}[{extents}]"'

    def element(self, positions):
        if not self.flat:
            return f"{self.name}[{', '.join(positions)}]" if positions else self.name
        offset = positions[0]
        for axis, position in zip(self.axes[1:], positions[1:], strict=True):
            offset = f"({offset}) * ({axis.length}) + ({position})"
        return f"{self.name}[{offset}]"


class Buffers:
    def __init__(self, seed, family, given_rank):
        self.seed, self.family, self.random = seed, family, random.Random(f"nest {seed}")
        self.is_plain = self.chance(0.75)
        is_wide = family in ("product", "convolution")
        rank = self.pick(2, 2, 2, 3, 4) if is_wide else self.pick(1, 1, 1, 1, 2, 2, 3, 4)
        rank = min(rank, 2) if family == "columns" and not self.hindrance(1) else rank
        self.over = dict(zip("mnpq"[: given_rank or rank], "ijkl", strict=False))
        self.sides = self.random.sample(list(self.over), 2) if is_wide else []
        self.constants = {}
        for name, share, values in (
            ("c", 0.15, (64, 127, 128, 200, *(() if self.is_plain else (15, 16, 17, 33, 40)))),
            ("d", 0.4, (1, 2, 3, 4, 17)),
            (self.pick(*self.over), 0.15, (17, 32) if is_wide else (1, 3, 16, 37)),
        ):
            if self.chance(share):
                self.constants[name] = self.pick(*values)
        self.is_fast = family not in ("ordered", "product") and self.chance(0.4)
        # It has indices that the compiler cannot prove.
        self.is_checked = self.hindrance(0.4) if family == "columns" else self.chance(0.45)
        self.loops = {}  # from extent to counter, for those round this place
        self.buffers, self.names = [], 0
        self.usual = {}  # the element of each written buffer that a loop touched first

    def chance(self, share):
        return self.random.random() < share

    def hindrance(self, share):
        """The chance of something that rules most schedules out. Too many would hide the rest."""
        return self.chance(share / 8 if self.is_plain else share)

    def pick(self, *choices):
        return self.random.choice(choices)

    def new_name(self, letter):
        self.names += 1
        return f"{letter}{self.names}"

    def extent(self, name):
        return str(self.constants.get(name, name))

    def any_type(self, floats=FLOATS):
        return self.pick("i32", "i32", *INTEGERS, *floats, *(("f32",) * 4 if floats else ()))

    def new_axis(self, along, may_pad):
        length = self.extent(along)
        if may_pad and along not in self.over:
            length = self.pick(*[length] * 5, f"{length} + 2", f"2 * {length} + 2")
        return Axis(along, length, self.new_name("e") * (self.is_checked and self.chance(0.2)))

    def new_buffer(self, role, type, alongs):
        inner = [along for along in alongs if along not in self.over]
        alongs = [along for along in alongs if along in self.over]
        is_first = (self.family == "columns") != (
            self.chance(0.4) if self.sides else self.hindrance(0.15)
        )
        place = self.random.randrange(len(alongs) or 1) if is_first else len(alongs)
        alongs[place:place] = inner[::-1]
        axes = [self.new_axis(along, role in ("read", "own")) for along in alongs]
        buffer = Buffer(self.new_name("x" if role == "read" else role[0]), role, type, axes)
        if len(axes) > 4 or (axes and self.is_checked and self.chance(0.12)):
            buffer.flat = self.new_name("e")
        self.buffers.append(buffer)
        return buffer

    def buffer(self, role, alongs, type, reuse):
        old = [
            buffer
            for buffer in self.buffers
            if buffer.role == role and {axis.along for axis in buffer.axes} == set(alongs)
        ]
        return (
            self.pick(*old) if old and self.chance(reuse) else self.new_buffer(role, type, alongs)
        )

    def position_from_data(self, along, alongs):
        buffer = self.buffer(along, alongs, self.pick("i32", "i32", "i64", "u32"), 0.2)
        return self.element(buffer, 0)

    def position(self, axis, oddness):
        """With that chance it is not simply the loop's counter."""
        if axis.along in self.over:
            return self.over[axis.along]
        end, t = self.extent(axis.along), self.loops.get(axis.along)
        if not t:
            return self.pick("0", "0", f"max({end} - 1, 0)", f"{end} / 2")
        choices = [f"{end} - 1 - {t}"]
        if axis.length != end:
            choices += [f"{t} + 1", f"{t} + 2"]
        if axis.length.startswith("2 * "):
            choices += [f"2 * {t}", f"2 * {t} + 1"] * 2
        if not self.chance(oddness):
            return self.pick(t, *choices[1:]) if self.chance(0.85) else choices[0]
        choices += ["0", f"{t} / 2", f"{t} % 3", f"(u8){t}", f"{t} & ~1", f"max({t}, 1) - 1"]
        choices += [f"min({t} + 1, {end} - 1)", f"({t} + {self.over['m']}) % {end}"]
        if axis.length != end:
            choices += [f"{t} ^ 1", f"{t} + {t} % 2", f"{t} + 1", f"{t} + 2"]
        if self.is_checked and self.chance(0.5):
            return self.position_from_data(axis.along, self.pick([*self.over], []) + [axis.along])
        return self.pick(*choices)

    def element(self, buffer, oddness):
        return buffer.element([self.position(axis, oddness) for axis in buffer.axes])

    def scalar(self, buffer, oddness):
        """An element or one of its fields, and the type of that."""
        element = self.element(buffer, oddness)
        if buffer.role == "own" and self.loops and oddness < 0.5 and not self.hindrance(0.5):
            element = self.usual.setdefault((buffer.name, *self.loops.values()), element)
        if buffer.type != "Sample":
            return element, buffer.type
        field = self.pick(*FIELDS)
        return f"{element}.{field}", FIELDS[field]

    def read(self, alongs):
        type = "Sample" if self.chance(0.07) else self.any_type()
        return self.scalar(
            self.buffer("read", alongs, type, 0.5), self.is_checked and self.chance(0.15)
        )

    def own(self, oddness=0, reuse=0.6, is_row=True):
        """Under `math: fast` these are integers, so that floats are never far from 0."""
        type = self.any_type(() if self.is_fast else FLOATS)
        type = "Sample" if not self.is_fast and self.chance(0.06) else type
        row = list(self.loops)[-1:] if self.chance(0.8) else list(self.loops)
        alongs = [*self.over, *((row or ["c"]) if is_row else ())]
        return self.scalar(self.buffer("own", alongs, type, reuse), oddness)

    def window(self, along):
        """An element of a convolution's input, which is padded with zeros or is longer."""
        end, centre, t = self.extent(along), self.over[along], list(self.loops.values())[-1]
        others = [name for name in self.over if name not in self.sides][:2] + list(self.loops)[:-1]
        axes = [self.new_axis(name, False) for name in others]
        positions = [self.position(axis, 0) for axis in axes]
        is_padded = self.chance(0.5)
        length = end if is_padded else f"{end} + {self.extent(list(self.loops)[-1])}"
        buffer = Buffer(self.new_name("x"), "read", self.any_type(), [*axes, Axis("", length)])
        self.buffers.append(buffer)
        place = f"{centre} + (i64){t}"
        if not is_padded:
            return buffer.element([*positions, place]), buffer.type
        element = buffer.element([*positions, f"{place} - 1"])
        return f"({place} >= 1 && {place} <= {end} ? {element} : ({buffer.type})0)", buffer.type

    def total(self, type, is_own):
        """A buffer for atomics."""
        axes = [Axis(name, self.extent(name)) for name in self.over] if is_own else []
        axes = axes if is_own or self.chance(0.3) else [Axis("", str(SLOTS))]
        self.buffers.append(Buffer(self.new_name("h"), "totals", type, axes))
        return self.buffers[-1]

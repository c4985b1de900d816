"""Writes a random kernel of tiles, and runs it in NumPy."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from .formulas import FUNCTIONS, WIDE, Formulas, cast, chosen, combined, wide
from .meaning import Faulted, assign, each, exact, whole
from .places import TYPES, indexed, integer, name_of


@dataclass(eq=False)
class Statement:
    """`run` may give "break", "continue" or "return"."""

    text: str
    run: Callable
    blocks: list = field(default_factory=list)


def run_block(block, names):
    for statement in block:
        names["current"] = statement
        if jump := statement.run(names):
            return jump
    return None


def binding(text, name, make):
    return Statement(text, lambda names: names.update({name: make(names)}))


class Kernel(Formulas):
    def __init__(self, seed):
        super().__init__(seed)
        self.is_fast = self.chance(0.25)
        self.numbers, self.loops = itertools.count(), 0
        self.body = self.block(self.random.randint(1, 5), 2, shows=True)

    def depth(self):
        return self.pick((0, 1, 1, 1, 2, 2, 3))

    def block(self, count, nesting, shows=False, last=None):
        scope = [list(names) for names in (self.tiles, self.scalars, self.starts)]
        makers = [self.declare, self.hold, self.store, self.update] * 3
        makers += [self.keep_scalar, self.view, self.atomic, self.exchange, self.store_one]
        makers += [self.either, self.call_on_row, self.plain_array]
        makers += [self.lanes] * (not self.is_unchecked and self.chance(0.3))
        makers += [lambda: self.accumulation(nesting)] * (
            3 * self.has_products + 9 * self.is_typical
        )
        makers += [self.long_rows, self.shift] + [self.risky] * 3 * bool(self.risk)
        makers += [lambda: self.loop(nesting - 1), lambda: self.branch(nesting - 1)] * nesting
        makers += [self.update] * 4 * self.loops + [self.jump] * (1 + self.loops)
        block = []
        for make in [self.pick(makers) for _ in range(count)] + [last] * bool(last):
            made = make()
            block += made if isinstance(made, list) else [made]
        for tile in self.tiles[len(scope[0]) :] + self.scalars[len(scope[1]) :]:
            block += [self.show(tile)] * self.chance(0.8 if shows else 0.5)
        block += [self.store()] * shows
        self.tiles, self.scalars, self.starts = scope
        return block

    def assignment(self, target, source, symbol=""):
        result = combined(symbol, target, source) if symbol else source

        def run(names):
            assign(target.run(names), result.run(names))

        # Without the brackets, a tile from `auto` would take the source's absent elements.
        keeps = "[:]" * (not symbol and target.text[0] == "t" and target.text.isalnum())
        return Statement(f"{target}{keeps} {symbol}= {source};", run)

    def assign_to(self, target):
        shape = self.smaller(target.shape) if self.chance(0.3) else target.shape
        symbol = self.pick(("", "", "+", "+", "-")) if target.type in WIDE else ""
        return self.assignment(target, self.value(shape, target.type, self.depth()), symbol)

    def show(self, term):
        type = term.type if self.chance(0.8) else self.pick(TYPES)
        if term.shape:
            target = self.window("private", term.shape, type, is_new=True, writes=True)
        else:
            buffer = self.new_buffer("private", type, [self.tile_count], 1)
            buffer.is_written = True
            target = indexed(self.array_of(buffer), [integer("tile")])
        return self.assignment(target, cast(term, type))

    def new_tile(self, letter, type, shape):
        self.tiles.append(name_of(f"{letter}{next(self.numbers)}", type, shape))
        return self.tiles[-1]

    def declare(self):
        shape, type = self.usual_shape(), self.pick((*WIDE, *WIDE, "f16", "bf16", "i8", "bool"))
        first = self.value(self.smaller(shape), type, self.depth()) if self.chance(0.6) else None
        tile = self.new_tile("d", type, shape)

        def make(names):
            part = whole(np.zeros(shape))
            if first:
                assign(part, first.run(names))
            return part

        text = f"{type} {tile}{list(shape)}{f' = {first}' if first else ''};"
        return binding(text, tile.text, make)

    def hold(self, term=None):
        type = self.pick((*WIDE, self.usual_type))
        term = term or self.value(self.usual_shape(), type, self.depth())
        tile = self.new_tile("t", term.type, term.shape)
        is_view = "?" in term.text or term.text[0] != "(" or self.chance(0.1)
        text = f"auto {tile} = {f'copy({term})' if is_view else term};"
        return binding(text, tile.text, lambda names: term.run(names).copy())

    def view(self):
        role = self.pick(("in", "private"))
        term = self.window(role, self.usual_shape(), writes=role != "in")
        tile = self.new_tile("v" if role == "in" else "w", term.type, term.shape)
        return binding(f"auto {tile} = {term};", tile.text, term.run)

    def either(self):
        """A view of one of two places."""
        first = self.target(letters="dw")
        term = chosen(self.condition((), 1), first, self.target(first.shape, first.type, "dw"))
        tile = self.new_tile("w", term.type, term.shape)
        return binding(f"auto {tile} = {term}[:];", tile.text, term.run)

    def plain_array(self):
        """One with a list of values is no tile."""
        values = [self.random.randint(-3, 3) for _ in range(self.pick((3, 4, 8, 17)))]
        tile = self.new_tile("a", self.pick(WIDE), (len(values),))
        text = f"{tile.type} {tile}[] = {{{', '.join(map(str, values))}}};"
        return binding(text, tile.text, lambda _: whole(values))

    def call_on_row(self):
        row = self.target((self.side(),), "f32")

        def run(names):
            values = row.run(names).values
            values[::2] = np.arange(0, len(values), 2) % 5 - len(values) % 2

        return Statement(f"ramp({row});", run)

    def lanes(self):
        """A vector needs all its elements."""
        source, target = (self.target((4,), "f32", "ad") for _ in range(2))
        name = f"u{next(self.numbers)}"

        def run(names):
            if source.run(names).values.size < 4 or target.run(names).values.size < 4:
                raise Faulted
            assign(target.run(names), source.run(names))

        return Statement(f"f32x4 {name} = {source}; {target} = {name};", run)

    def accumulation(self, nesting):
        """A loop that adds products to a tile, as most real kernels have."""
        shape, type = (self.sides[0], self.pick(self.sides[1:])), wide(self.usual_type)
        if shape[0] * shape[1] > 128 * 256 or max(shape) > 256 or self.loops > 1:
            return self.declare()
        total = self.new_tile("d", type, shape)
        declaration = binding(
            f"{type} {total}{list(shape)};", total.text, lambda _: whole(np.zeros(shape))
        )

        def add():
            term = cast(self.product(shape, type, self.pick((0, 1, 2))), type)
            if self.chance(0.6):
                return self.assignment(total, term, "+")
            scaled = combined(self.pick("*-"), total, self.value(self.smaller(shape), type, 0))
            return self.assignment(total, combined("+", scaled, term))

        return [declaration, self.loop(max(nesting - 1, 0), add)]

    def keep_scalar(self):
        term = self.value((), self.pick(WIDE), self.depth() + 1)
        self.scalars.append(name := name_of(f"s{next(self.numbers)}", term.type, ()))
        text = f"{term.type} {name} = {term};"
        return binding(text, name.text, lambda names: term.run(names).copy())

    def target(self, shape=None, type=None, letters="adtw"):
        tiles = [t for t in self.tiles if t.text[0] in letters and type in (None, t.type)]
        if tiles and self.chance(0.85):
            tile = self.pick(tiles)
            wanted = shape or (tile.shape if self.chance(0.75) else self.usual_shape())
            if part := self.part_of(tile, wanted):
                return part
        return self.window("private", shape or self.usual_shape(), type, writes=True)

    def store(self):
        return self.assign_to(self.owned() if self.chance(0.6) else self.target(letters="w"))

    def update(self):
        if self.scalars and self.chance(0.2):
            return self.assign_to(self.pick(self.scalars))
        return self.assign_to(self.target())

    def shift(self):
        """Both sides are parts of one array."""
        side = self.side()
        shape = (side, side) if side <= 72 and self.chance(0.5) else self.usual_shape()
        array = self.target(shape, self.pick(WIDE))
        sides = tuple(max(1, side - self.pick((0, 0, 1, 2, side // 2))) for side in shape)
        first, second = (self.part_of(array, sides) for _ in range(2))
        return self.assignment(first, second, self.pick(("", "+")))

    def store_one(self):
        declared = [tile for tile in self.tiles if tile.text[0] == "d"]
        return self.assign_to(self.part_of(self.pick(declared), ())) if declared else self.declare()

    def long_rows(self):
        shape = self.pick(
            [(self.side(1),), (self.side(), self.side(1)), (self.side(1), self.side())]
        )
        type = self.pick(WIDE)
        source = self.value(shape, type, self.depth())
        target = self.window("private", shape, type, is_new=True, writes=True)
        return self.assignment(target, source, self.pick(("", "+")))

    def atomic(self):
        type = self.pick(("i32", "f32", "i64", "f64"))
        shape = self.usual_shape()
        target = self.window("atomic", shape, type, writes=True)
        source = self.value(self.smaller(shape), type, self.depth())

        # Atomics of one kind commute.
        name, fold = ("max", np.maximum) if type == "i64" else ("add", np.add)

        def run(names):
            values = source.run(names)
            exact(values.values * 64, type)
            assign(target.run(names), each(fold, target.run(names), values))

        return Statement(f"atomic_{name}({target}, {source});", run)

    def exchange(self):
        first = self.target(letters="dw")
        second = self.target(first.shape, first.type, "dw")

        def run(names):
            one, other = first.run(names), second.run(names)
            old = one.copy()
            assign(one, other)
            assign(other, old)

        return Statement(f"swap({first}, {second});", run)

    def risky(self):
        if self.chance(0.5):
            return self.hold(self.gather(self.usual_shape(), "f32", 0, may_fault=True))
        test = self.condition((), 2)

        def run(names):
            if not test.run(names).values:
                raise Faulted

        return Statement(f"assert({test});", run)

    def jump(self):
        word = self.pick(("break", "continue") * 2 * self.loops + ("return",))
        test = self.condition((), self.depth())
        return Statement(f"if {test} {word};", lambda names: test.run(names).values and word)

    def branch(self, nesting):
        test = self.condition((), self.depth())
        blocks = [self.block(self.pick((1, 2)), nesting) for _ in range(self.pick((1, 2)))]

        def run(names):
            return run_block([*blocks, []][not test.run(names).values], names)

        return Statement(f"if {test}", run, blocks)

    def loop(self, nesting, last=None):
        name = f"p{next(self.numbers)}"
        if self.chance(0.7):
            step = self.pick((self.sides[2], self.side()))
            end = integer(extent := self.extent_for(step))
        else:
            step, end, extent = 1, self.count(self.depth()), 3
        self.starts.append((name, extent))
        self.loops += 1
        block = self.block(self.pick((0, 0, 1, 2) if last else (1, 2, 3)), nesting, last=last)
        self.loops -= 1
        self.starts.pop()

        def run(names):
            names[name] = 0
            while names.update(current=statement) or names[name] < end.run(names):
                if (jump := run_block(block, names)) in ("break", "return"):
                    return jump if jump == "return" else None
                names[name] += step
            return None

        statement = Statement(
            f"for (i64 {name} = 0; {name} < {end}; {name} += {step})", run, [block]
        )
        return statement

    def parameters(self):
        for buffer in self.buffers:
            extents = ", ".join(map(str, buffer.extents))
            shape = f"{'strided ' * buffer.is_strided}{buffer.type}[{extents}]"
            yield buffer.name, f"{'inout' if buffer.is_written else 'in'} {shape}"
            if buffer.twin:
                yield buffer.twin, f"in {shape}"

    def unbound(self):
        """The extents that no buffer gives."""
        return [e for e in self.extents if not any(e in b.extents for b in self.buffers)]

    def lines(self):
        """The spec's, each with its statement or None."""

        def lines_of(block, indent):
            for statement in block:
                yield f"{indent}{statement.text}{' {' * bool(statement.blocks)}", statement
                for i, inner in enumerate(statement.blocks):
                    yield from [(f"{indent}}} else {{", None)] * i
                    yield from lines_of(inner, indent + "  ")
                yield from [(f"{indent}}}", None)] * bool(statement.blocks)

        axes = [f"{name}: {extent}{f' by {by}' * (by > 1)}" for name, extent, by in self.axes]
        twins = [f"[{b.name}, {b.twin}]" for b in self.buffers if b.twin and b.is_written]
        head = [*FUNCTIONS.splitlines(), "kernels:", "  k:", "    params:"]
        head += [f"      {extent}: i64" for extent in self.unbound()]
        head += [f'      {name}: "{declaration}"' for name, declaration in self.parameters()]
        head += [f"    overlap: [{', '.join(twins)}]"] * bool(twins)
        head += ["    math: fast"] * self.is_fast + ["    checks: off"] * self.is_unchecked
        head += [f"    tiles: {{{', '.join(axes)}}}", "    body: |"]
        head += [f"      i64 tile = {self.tile_number}, shift = tile % 3;"]
        return [(line, None) for line in head] + list(lines_of(self.body, " " * 6))

    def __str__(self):
        return "".join(f"{line}\n" for line, _ in self.lines())

    def run(self, extents, arrays):
        """Changes the arrays. Gives the statements at which tiles fault."""
        faults = []
        given = {name: whole(array) for name, array in arrays.items()}
        steps = [range(0, extents[extent], step) for _, extent, step in self.axes]
        for number, place in enumerate(itertools.product(*steps)):
            names = {**extents, **given, "tile": number, "shift": number % 3}
            names.update(zip((axis[0] for axis in self.axes), place, strict=True))
            try:
                run_block(self.body, names)
            except Faulted:
                faults.append(names["current"])
        return faults

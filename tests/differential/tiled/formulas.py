"""Writes random expressions of a given shape."""

import operator

import numpy as np

from .meaning import FLOATS, Faulted, Part, each, exact, product, reduce, whole
from .places import Places, Term, element_of, indexed, integer, scalar_of, turned

WIDE = ("f32", "f32", "f32", "f32", "i32", "i32", "f64", "i64")
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
COMPARISONS = {"<": operator.lt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne}
MOST_ELEMENTS = 128 * 256
FUNCTIONS = """\
functions:
  bend: {params: {v: f32}, returns: f32, body: "if (v > 1) return v - 2; return -v;"}
  climb:
    params: {v: f32}
    returns: f32
    body: "f32 total = 0; for (i32 j = 0; j < 3 && j < v; j++) total += j + 1; return total;"
  ramp:
    params: {v: "inout strided f32[k]"}
    body: "for (i64 j = 0; j < k; j += 2) v[j] = j % 5 - k % 2;"
  weigh:
    params: {v: "in strided f32[k]"}
    returns: f32
    body: "f32 total = k; for (i64 j = 0; j < k; j++) total += v[j] * (j % 3); return total;"
"""
MEANINGS = {
    "bend": lambda v: np.where(v > 1, v - 2, -v),
    "climb": lambda v: (v > 0) + 2.0 * (v > 1) + 3.0 * (v > 2),
}


def wide(type):
    return type if type in WIDE else "f32" if type in FLOATS else "i32"


def joint_shape(*terms):
    rank = max(len(term.shape) for term in terms)
    shapes = [(1,) * (rank - len(term.shape)) + term.shape for term in terms]
    return tuple(next((s for s in sides if s != 1), 1) for sides in zip(*shapes, strict=True))


def applied(text, function, type, *terms, is_small=False):
    def run(names):
        return each(function, *(term.run(names) for term in terms))

    return Term(text, run, type, joint_shape(*terms), is_small)


def constant(value, type):
    return Term(f"({type}){value}", lambda _: whole(value), type, (), abs(value) <= 3)


def cast(term, type):
    """Never rounds or wraps."""
    if term.type == type:
        return term
    if type == "bool":
        return applied(f"({term} != 0)", lambda v: v != 0, type, term, is_small=True)
    if type[0] == "u" or (type not in WIDE and not term.is_small):
        low, term = 0 if type[0] == "u" else -3, cast(term, wide(term.type))
        text = f"clamp({term}, {low}, 3)"
        term = applied(text, lambda v: np.clip(v, low, 3), term.type, term, is_small=True)
    limit = "f32" if "f32" in (term.type, type) else "i32"
    text = f"(({type}){term})"
    return applied(text, lambda v: exact(v, limit), type, term, is_small=term.is_small)


def combined(symbol, left, right):
    type = wide(left.type)

    def function(first, second):
        return exact(ARITHMETIC[symbol](exact(first, type), exact(second, type)), type)

    return applied(f"({left} {symbol} {right})", function, type, left, right)


def chosen(test, first, second):
    def run(names):
        return (first if test.run(names).values else second).run(names)

    return Term(f"({test} ? {first} : {second})", run, first.type, first.shape)


def is_holdable(shape):
    return all(isinstance(side, int) for side in shape) and np.prod(shape) <= MOST_ELEMENTS


class Formulas(Places):
    def side(self, may_vary=0.0):
        return self.pick(list(self.extents)) if self.chance(may_vary) else self.pick(self.sides)

    def usual_shape(self):
        rows, columns, depth = self.sides
        usual = [(rows, columns)] * 6 + [(rows, depth), (rows,), (columns,), (rows, 1)]
        shape = self.pick([*usual, (self.side(), self.side()), (self.side(),)])
        return shape if is_holdable(shape) else shape[:1]

    def smaller(self, shape):
        """One that broadcasts to it."""
        if self.chance(0.55):
            return shape
        return self.pick([(), shape[1:], (shape[0], 1), (1, shape[1])]) if shape[1:] else ()

    def leaf(self, shape, type):
        for tile in self.random.sample(self.tiles, len(self.tiles)):
            fits = sorted(map(str, tile.shape)) == sorted(map(str, shape))
            if self.chance(0.75 if fits else 0.12) and (part := self.part_of(tile, shape)):
                return part
        if not shape:
            return self.scalar(type)
        if len(shape) == 2 and 1 in shape and self.chance(0.5):
            items = [":", None] if shape[1] == 1 else [None, ":"]
            return indexed(self.leaf(shape[:1] if shape[1] == 1 else shape[1:], type), items)
        if len(shape) == 1 and self.chance(0.15):
            length = integer(shape[0])
            text = f"arange({length})"
            return Term(text, lambda names: whole(np.arange(length.run(names))), "i64", shape)
        role = "private" if self.chance(0.15) and is_holdable(shape) else "in"
        return self.window(role, shape, type if self.chance(0.7) else None)

    def scalar(self, type):
        kind = self.random.random()
        if self.scalars and kind < 0.4:
            return self.pick(self.scalars)
        if kind < 0.55:
            return scalar_of(integer(f"{self.pick(self.starts)[0]} % 3"))
        if kind < 0.7:
            buffer = self.new_buffer("in", type, [5])
            return indexed(self.array_of(buffer), [self.index_below(5)])
        if self.chance(self.risk * 3):
            side = self.side()
            return indexed(self.window("in", (side,), type), [self.index_below(side)])
        return constant(self.random.randint(-2, 3), wide(type))

    def value(self, shape, type, depth):
        """Of exactly that shape and type."""
        return cast(self.loose(shape, type, depth), type)

    def loose(self, shape, type, depth):
        if depth <= 0 or self.chance(0.15):
            return self.leaf(shape, type)
        makers = [self.arithmetic] * 5 + [self.selection, self.extreme, self.call, self.choice]
        if is_holdable(shape):
            makers += [self.cut, self.lookup] * bool(shape)
            makers += [self.product] * 4 * (self.has_products and max((1, *shape)) <= 256)
            makers += [self.reduction] * 4 * (len(shape) < 2 or 1 in shape)
        makers += [self.gather] * bool(shape) + [self.transposition] * (len(shape) == 2)
        return self.pick(makers)(shape, type, depth - 1)

    def operands(self, shape, type, depth):
        type = type if type in (*WIDE, "f16", "bf16", "i8", "i16") else wide(type)
        shapes = [shape, self.smaller(shape)]
        if len(shape) == 2 and self.chance(0.08):
            shapes = [(shape[0], 1), shape[1:]]
        self.random.shuffle(shapes)
        return [self.value(shape, type, depth) for shape in shapes]

    def arithmetic(self, shape, type, depth):
        return combined(self.pick("++-*"), *self.operands(shape, type, depth))

    def condition(self, shape, depth):
        symbol = self.pick(list(COMPARISONS))
        left, right = self.operands(shape, self.pick(WIDE), depth)
        text = f"({left} {symbol} {right})"
        return applied(text, COMPARISONS[symbol], "bool", left, right, is_small=True)

    def selection(self, shape, type, depth):
        test = self.condition(self.smaller(shape), depth - 1)
        first, second = self.operands(shape, wide(type), depth)
        text = f"where({test}, {first}, {second})"
        if test.shape:
            return applied(text, np.where, wide(type), test, first, second)

        # The side that is ruled out as a whole makes nothing absent.
        def run(names):
            full = whole(np.zeros([integer(side).run(names) for side in shape]))
            return each(np.add, full, (first if test.run(names).values else second).run(names))

        return Term(text, run, wide(type), shape)

    def extreme(self, shape, type, depth):
        name = self.pick(("minimum", "maximum"))
        first, second = self.operands(shape, wide(type), depth)
        return applied(f"{name}({first}, {second})", getattr(np, name), wide(type), first, second)

    def call(self, shape, _type, depth):
        if not shape and self.chance(0.7):
            row = self.leaf((self.side(),), "f32")
            row = row if row.type == "f32" else self.window("in", row.shape, "f32")

            def run(names):
                values = exact(row.run(names).values * 512, "f32") / 512
                return whole(len(values) + values @ (np.arange(len(values)) % 3))

            return Term(f"weigh({row})", run, "f32")
        name, term = self.pick(list(MEANINGS)), self.value(shape, "f32", depth)
        return applied(f"{name}({term})", lambda v: MEANINGS[name](exact(v, "f32")), "f32", term)

    def choice(self, shape, type, depth):
        test = self.condition((), depth - 1)
        if shape and self.chance(0.3):
            return chosen(test, *(self.window("in", shape, type) for _ in range(2)))
        return chosen(test, *(self.value(shape, wide(type), depth) for _ in range(2)))

    def cut(self, shape, type, depth):
        """A slice or a window of an expression."""
        sides = tuple(side + self.pick((0, 0, 2, 8, side)) for side in shape)
        term = self.loose(sides if is_holdable(sides) else shape, type, depth)
        return indexed(term, list(map(self.item_for, term.shape, shape)))

    def lookup(self, shape, type, depth):
        """A gather from a tile that has all its elements."""
        tiles = [tile for tile in self.tiles if tile.text[0] in "da"]
        if not tiles:
            return self.gather(shape, type, depth)
        tile = self.pick(tiles)
        at = [cast(self.loose(shape, "i32", depth - 1), "u8") for _ in tile.shape]
        at = [
            applied(f"{term} * 7 % {side}", lambda v, side=side: v * 7 % side, "i32", term)
            for term, side in zip(at, tile.shape, strict=True)
        ]

        def run(names):
            values = tile.run(names).values
            places = (term.run(names) for term in at)
            return each(lambda *index: values[tuple(i.astype(int) for i in index)], *places)

        return Term(f"{tile}[{', '.join(map(str, at))}]", run, tile.type, shape)

    def transposition(self, shape, type, depth):
        return turned(self.loose(shape[::-1], type, depth))

    def factor(self, shape, type, depth):
        if self.chance(0.65 if self.is_typical else 0.1):
            return self.window("in", shape, type)
        if self.is_typical and depth >= 0 and is_holdable(shape) and max(shape) <= 256:
            return cast(self.product(shape, type, depth - 1), type)
        return self.value(shape, type, depth if self.chance(0.4) else 0)

    def product(self, shape, _type, depth):
        type = self.usual_type if self.chance(0.85) else self.pick((*FLOATS, "i8"))
        inner = self.side(0.35)
        if len(shape) == 2 and self.chance(0.15):
            return self.product_of_slices(shape, type, inner)
        rows, columns = shape[:1], shape[1:]
        if len(shape) == 1 and self.chance(0.5):
            rows, columns = columns, rows
        left, right = (self.factor(s, type, depth) for s in ((*rows, inner), (inner, *columns)))

        def run(names):
            return product(left.run(names), right.run(names), wide(type))

        return Term(f"({left} @ {right})", run, wide(type), shape)

    def product_of_slices(self, shape, type, inner):
        """Its depth is known only at run time, and ends before the buffers do."""
        left, right = (self.window("in", s, type) for s in ((shape[0], inner), (inner, shape[1])))
        start = integer(f"min({self.pick((0, 3, 8, 'shift'))}, {inner})")
        span = start, f"({inner} - {start}) * 3 / 4", False
        left, right = indexed(left, [":", span]), indexed(right, [span])

        def run(names):
            return product(left.run(names), right.run(names), wide(type))

        return Term(f"({left} @ {right})", run, wide(type), shape)

    def reduction(self, shape, type, depth):
        name = self.pick(("sum", "sum", "sum", "max", "min", "argmax", "argmin", "any", "all"))
        inner, axis, keepdims = self.side(0.2), None, len(shape) == 2
        if not shape:
            sides = self.usual_shape() if self.chance(0.8) else (inner,)
        else:
            axis = self.pick([i for i in (0, 1) if not keepdims or shape[i] == 1])
            kept = shape[1 - axis] if keepdims else shape[0]
            sides = (kept, inner) if axis else (inner, kept)
        if name in ("any", "all"):
            term = self.condition(sides, depth)
        else:
            term = self.value(sides, wide(type), depth)
        result = {"arg": "i64", "any": "bool", "all": "bool"}.get(name[:3], term.type)
        result = "i64" if (name, result) == ("sum", "i32") else result
        options = "" if axis is None else f", axis={axis}" + ", keepdims=true" * keepdims

        def run(names):
            return reduce(term.run(names), name, wide(term.type), axis, keepdims)

        found = Term(f"{name}({term}{options})", run, result, shape)
        if name not in ("min", "max") or self.chance(0.3):
            return found
        # The extreme of nothing is too large to go on with.
        return applied(f"clamp({found}, -99, 99)", lambda v: np.clip(v, -99, 99), result, found)

    def gather(self, shape, type, _depth, may_fault=False):
        """Only an index that is absent is out of range, unless it `may_fault`."""
        length = self.pick((1, 4, 50))
        is_pair = len(shape) == 2 and self.chance(0.6)
        at = self.window("in", shape[:1] if is_pair else shape, self.pick(("i32", "i64")), True)
        self.buffers[-1].limit = length + may_fault
        table = self.array_of(self.new_buffer("in", type, [length, *shape[1:] * is_pair]))
        items = [indexed(at, [":", None]), f"arange({shape[1]})"] if is_pair else [at]

        def run(names):
            places, rows = at.run(names), table.run(names)
            if (places.values >= length).any():
                raise Faulted
            return Part(rows.values[places.values.astype(int)], places.shape + rows.shape[1:])

        return Term(f"{table}[{', '.join(map(str, items))}]", run, type, shape, True)

    def count(self, depth):
        """From 0 to 3."""
        term = cast(cast(self.loose((), "i32", depth), "u8"), "i64")
        return element_of(term)

"""Makes statements that give a kernel's arrays other names, copy them and exchange them."""

import tree
from expressions import Readable
from statements import Statements, mix, under
from tree import Array, Node, Struct, block, builtin, literal, pinned, statement


def whole(array):
    """`array[:]`, which is always a view."""
    return Node("rearranged", Array(array.type.element, None), "{}[:]", (array,))


def either(condition, then, otherwise):
    return Node("choice", then.type, None, (condition, pinned(then), pinned(otherwise)))


def swap(first, second):
    return statement("swap", pinned(first), pinned(second))


def readable(array):
    """Of a fixed array."""
    types = [type for type in (array.type, array.type.element) if isinstance(type, Array)]
    return Readable(array, [literal(type.length, "i64") for type in types], [None] * len(types))


def is_replaced(array, statements):
    """Whether a plain name for the array could not be read after these."""
    nodes = [node for made in statements for node in tree.walk(made)]
    targets = [node.parts[0] for node in nodes if node.kind in ("assign", "whole")]
    targets += [part for node in nodes if node.kind == "swap" for part in node.parts]
    return any(tree.root(target) == tree.root(array) for target in targets)


class Names(Statements):
    def __init__(self, random):
        super().__init__(random)
        self.naming = random.choice((0, 0.3, 0.3, 4))  # the weight of these statements

    def places_in(self, place):
        """The place and its parts, as far as constants reach them."""
        yield place
        if isinstance(place.type, Struct):
            position = self.random.randrange(len(place.type.fields))
            yield from self.places_in(tree.field(place, position))
        elif isinstance(place.type, Array):
            position = self.somewhere_in(place.type.length)
            yield from self.places_in(tree.index(place, position))

    def somewhere_in(self, length):
        if self.chance(0.5):
            return literal(self.random.randrange(length), "i32")
        return tree.binary("%", tree.cast("u32", self.small(0)), length)

    def places(self):
        return [place for v in self.scope.variables for place in self.places_in(v)]

    def fixed_arrays(self):
        return [place for place in self.places() if isinstance(place.type, Array)]

    def declare_pair(self):
        """Two arrays of one type, so that there is something to choose between."""
        type = Array(self.number_type(), self.pick(2, 3, 4, 8))
        type = Array(type, self.pick(2, 3)) if self.chance(0.3) else type
        made = [self.introduce(self.storable(type, 1), type) for _ in "ab"]
        self.scope.arrays += map(readable, self.scope.values[-2:])
        return statement("together", *made)

    def swap_places(self):
        first = self.random.choice(self.places())
        alike = [place for place in self.places() if place.type == first.type]
        # Two views of a fixed array may be swapped only element by element.
        if not alike or (isinstance(first.type, Array) and tree.root(first) in self.aliases):
            return self.declare_pair()
        alike = [
            p for p in alike if not isinstance(p.type, Array) or tree.root(p) not in self.aliases
        ]
        return swap(first, self.random.choice(alike))

    def name_value(self, array):
        """`auto` copies a local array or a field, and `copy` anything."""
        is_value = array.kind in ("name", "field")
        value = array if is_value and self.chance(0.7) else builtin("copy", array.type, array)
        made = self.introduce(pinned(value))
        self.scope.arrays.append(readable(self.scope.values[-1]))
        return made

    def name_view(self, array, others, depth):
        """The statements that follow may write through either name."""
        name = self.fresh(array.type)
        sides = [array, *self.random.choices(others, k=self.pick(0, 1))]
        condition = self.condition(1)
        with self.inner(aliases=(*self.aliases, name)):
            self.scope.values.append(name)
            self.scope.variables += [name, name, tree.root(array)]
            self.scope.arrays.append(readable(name))
            steps = [self.assign(), *self.sequence(self.pick(0, 1, 2), depth - 1)]
            steps += [mix(self.scalar_in(node)) for node in (name, *map(tree.root, sides))]
        if any(side.kind != "index" or is_replaced(side, steps) for side in sides):
            sides = list(map(whole, sides))
        value = either(condition, *sides) if sides[1:] else pinned(sides[0])
        return block(statement("bind", pinned(name), value), *steps)

    def name_array(self, depth):
        arrays = [array for array in self.fixed_arrays() if tree.root(array) not in self.aliases]
        arrays = [array for array in arrays if tree.innermost(array.type) in tree.SCALARS]
        if not arrays:
            return self.declare_pair()
        array = self.random.choice(arrays)
        others = [other for other in arrays if other.type == array.type]
        chosen = either(self.condition(1), array, self.random.choice(others))
        return self.weighted(
            2, lambda: self.name_value(array),
            3, lambda: self.name_view(array, others, depth),
            1, lambda: self.change(pinned(self.scalar_in(chosen))),
            1, lambda: statement("assign", pinned(self.random.choice(others)), chosen),
        )  # fmt: skip

    def choose_row(self):
        """Between rows of any memory: a buffer's, a table's or a local array's."""
        first = self.row(None, 0)
        second = first and self.row(first.node.type.element, 0)
        if not second:
            return self.declare_pair()
        view = self.fresh(Array(first.node.type.element, None))
        value = either(self.condition(1), whole(first.node), whole(second.node))
        length = builtin("len", "i64", view)
        with self.inner(together=False):
            self.scope.arrays = [Readable(view, [length], [None])]
            use = under([tree.compare(">", length, 0)], mix(self.read(1)))
        return block(statement("bind", pinned(view), value), use)

    def statements(self, depth):
        return (
            *super().statements(depth),
            self.naming, self.declare_pair,
            self.naming * 2 * bool(self.scope.variables), self.swap_places,
            self.naming * 4 * (depth >= 0), lambda: self.name_array(depth),
            self.naming * bool(self.scope.arrays), self.choose_row,
        )  # fmt: skip

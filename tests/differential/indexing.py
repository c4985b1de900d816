"""Makes a random pipeline's slices with steps, gathers, stores at indices and masks."""

import tree
from expressions import WORDS, stored_in
from kernels import Kernels
from tree import Array, Node, binary, cast, each, innermost, pinned, statement

# Each has the shape of the array. Those that are not views have NumPy's meaning in semantics.py.
VIEWS = ("{}[::-1]", "{}[..., ::-1]")
SHUFFLES = (
    "roll({}, 3, axis=-1)",
    "roll({}, -2)",
    "concatenate(({0}[..., ::2], {0}[..., 1::2]), axis=-1)",
    "concatenate(({0}[:0:-1], {0}[:1]))",
)
RESHAPED = "reshape(reshape(copy({0}), -1)[::-1], len({0}), -1)"


class Indexing(Kernels):
    def maybe_reversed(self, view):
        return (
            Node("rearranged", view.type, self.pick(*VIEWS), (view,)) if self.chance(0.1) else view
        )

    def places_on(self, extent, count):
        """`count` indices that are in range, and may repeat."""
        source = each(self.random.choice(self.views((count,))))
        return pinned(binary("%", cast("u32", source), extent))

    def shuffled(self, view, extents):
        """Elements of the view, in its shape."""
        if self.chance(0.5):
            form = self.pick(*SHUFFLES, *[RESHAPED] * (len(extents) == 2))
            return Node("rearranged", view.type, form, (pinned(view),))
        axis = self.random.randrange(len(extents))
        return Node(
            "gathered",
            view.type,
            axis,
            (pinned(view), self.places_on(extents[axis], extents[axis])),
        )

    def scatter(self, extents, count):
        target = self.random.choice(self.views(extents, True))
        type = innermost(target.type)
        # The order in which floats are added is not fixed.
        form = self.pick("last", "unique", "mask", *["add"] * 2 * (type in WORDS))
        if form == "mask":
            source = self.formula(self.pick(extents, extents[:1]))
            places, value = tree.compare("<", cast("u8", source), 100), cast(type, self.small(0))
        elif form == "unique":
            order = Node("rearranged", Array("i64", None), "arange({})", extents[:1])
            places = each(Node("rearranged", order.type, SHUFFLES[0], (order,)))
            value = stored_in(type, self.formula(extents))
        else:
            shape = (count, *extents[1:])
            shape = shape if self.views(shape) else extents
            places, value = self.places_on(extents[0], shape[0]), cast(type, self.formula(shape))
        return statement("scatter", pinned(target), pinned(places), pinned(value), detail=form)

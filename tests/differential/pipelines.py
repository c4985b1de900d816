"""Makes a random pipeline: a kernel's statements, with whole-array statements and launches."""

import semantics
import tree
from expressions import WORDS, Readable, Scope, sealed, stored_in
from indexing import Indexing
from kernels import number
from names import either, is_replaced, swap, whole
from statements import DIGEST, START, mix, under
from tree import (
    INTEGERS,
    Array,
    Function,
    Node,
    Parameter,
    Program,
    binary,
    block,
    cast,
    each,
    innermost,
    name,
    natural,
    pinned,
    statement,
)

ROWS, COLUMNS = natural("n0"), natural("n1")
# Each with its further argument. One element of a line broadcasts as the whole line does.
MORE_ALONG = ("sort descending=true", "argsort descending=true", "topk 1", "argtopk 1", "softmax")
MORE_ALONG += ("searchsorted", 'searchsorted side="right"')
MORE_REDUCTIONS = ("nanargmin", "nanargmax", "logsumexp", "var ddof=-1", "quantile {0, 1}")


def array_of(type, rank):
    return Array(array_of(type, rank - 1), None) if rank else type


class Pipelines(Indexing):
    def __init__(self, seed):
        super().__init__(seed)
        self.launched = []
        self.broadcast = []  # a pipeline's buffers whose extents may be 1
        # The library's pipelines are slow to build, so most programs do without.
        self.library_calls = self.pick(0, 0, 0, 1)

    def assertion(self):
        """One that is sure to fail in a pipeline does not compile, unless it is in a branch."""
        made = super().assertion()
        return under([tree.compare("!=", ROWS, 7)], made) if self.broadcast else made

    def somewhere(self, extent):
        """An index on an axis."""
        position = sealed(self.varying(self.small(1)))
        if self.chance(self.risk / 2):
            # An index that is sure to be out of range does not compile.
            return sealed(binary("%", position, 1024))
        return sealed(self.confined(position, extent))

    def view(self, array, extents):
        """A part of the array that has these extents, or None."""
        node, given = array.node, tuple(array.extents)
        if given == extents:
            return node
        if given[::-1] == extents:
            return Node("rearranged", node.type, "transpose({})", (node,))
        if len(given) == 2 and extents == given[1:]:
            return tree.index(node, self.somewhere(given[0]))
        if len(given) == 2 and extents == given[:1]:
            column = Array(innermost(node.type), None)
            return Node("column", column, None, (node, self.somewhere(given[1])))
        if extents[0].kind == "binary" and (row := self.view(array, extents[0].parts[:1])):
            cut = extents[0].parts[1]
            low = number(self.random.randint(0, cut.detail))
            high = binary("+", extents[0], low)
            return Node("slice", row.type, None, (row, low, high))
        return None

    def views(self, extents, writable=False):
        arrays = [a for a in self.scope.arrays if not writable or a.node.detail[0] in "yw"]
        found = [self.view(a, extents) for a in arrays if a.node.detail[0] in "xyw"]
        return [self.maybe_reversed(view) for view in found if view]

    def shape(self):
        shorter = binary("-", COLUMNS, 1)
        return self.pick((ROWS, COLUMNS), (ROWS, COLUMNS), (COLUMNS,), (ROWS,), (shorter,))

    def formula_of(self, elements, scalars, depth):
        """Nothing in it faults, since the language does not say which parts are worked out."""
        outer, risk, self.scope, self.risk = self.scope, self.risk, Scope(), 0
        self.scope.values = scalars + elements * 3
        self.scope.smalls = [tree.as_type("i32", value) for value in (elements[0], *scalars)]
        made = self.number(depth)
        if elements[0].parts[0] not in tree.operands(made):
            made = binary(self.pick("+", "-", "*"), made, elements[0])
        self.scope, self.risk = outer, risk
        return made

    def formula(self, extents):
        """An expression of arrays that has these extents."""
        exact = self.views(extents)
        others = [*exact, Node("rearranged", array_of("i64", 1), "arange({})", extents[-1:])]
        if len(extents) == 2:
            upright = self.random.choice(self.views(extents[:1]))
            upright = Node("rearranged", Array(upright.type, None), "{}[:, None]", (upright,))
            others += [*self.views(extents[1:]), *self.broadcast, upright]
        # The latest array may be an expression with a name, which is there to be fused.
        others += exact[-1:] * 3
        chosen = [self.random.choice(exact), *self.random.choices(others, k=self.pick(0, 1, 2))]
        if extents[0].kind == "name" and self.chance(0.2):
            chosen.append(self.shuffled(self.random.choice(exact), extents))
        elements = [each(view) for view in chosen]
        if self.chance(0.15):
            position = binary("%", cast("u32", elements[0]), COLUMNS)
            elements.append(
                pinned(tree.index(self.random.choice(self.views((COLUMNS,))), position))
            )
        if self.library_calls and extents[0].kind == "name" and self.chance(0.4):
            elements.append(self.across(extents))
        scalars = [value for value in self.scope.values if value.type in tree.NUMBERS] or [ROWS]
        scalars = self.random.choices(scalars, k=2)
        if self.chance(0.3):
            array = self.random.choice(self.scope.arrays)
            corner = tree.index(array.node, *(number(0) for _ in array.extents))
            scalars += [corner] * (corner.type in tree.NUMBERS and array.node.detail[0] in "xyw")
        return self.formula_of(elements, scalars, self.pick(0, 1, 2))

    def across(self, extents):
        """A whole-array function whose result broadcasts to these extents."""
        self.library_calls -= 1
        type, kept = self.pick(*WORDS, "f32", "f64"), self.chance(0.3)
        function = self.pick(*(semantics.ALONG if kept else semantics.REDUCTIONS))
        if self.chance(0.4):
            function = self.pick(*(MORE_ALONG if kept else MORE_REDUCTIONS))
        function, _, option = function.partition(" ")
        type = "f64" if function in semantics.ROUNDING else type
        function = function.replace("prod", "sum") if type in tree.FLOATS else function
        source, axis, keeps = self.pick((ROWS, COLUMNS), (COLUMNS,)), None, False
        if kept:
            source, axis = extents, self.random.randrange(len(extents))
        elif len(source) == 2 and self.chance(0.7):
            axis = self.random.randrange(2) if len(extents) == 2 else int(extents == (ROWS,))
            keeps = len(extents) == 2
        elif len(source) == 2 and "arg" not in function and self.chance(0.5):
            axis = self.pick((0, 1), (-1, 0))
        if function == "searchsorted":
            axis = None
        rank = len(source) if kept or keeps else int(isinstance(axis, int))
        subject = self.formula(source)
        if type in tree.FLOATS:
            # Small whole numbers add up exactly in any order; and adding 0 leaves one kind of zero.
            is_whole = "sum" in function or "nanarg" in function or function in semantics.ROUNDING
            subject = cast("i16", subject) if is_whole else subject
            if function in semantics.ROUNDING:
                subject = binary("*", cast(type, subject), semantics.GAP)
            subject = binary("+", cast(type, subject), 0)
        subject = cast(type, subject)
        result = "i64" if "arg" in function or function == "searchsorted" else type
        result = "bool" if function in ("any", "all", "softmax", "var") else result
        made = Node("across", array_of(result, rank), (function, axis, keeps, option), (subject,))
        return cast(type, each(made) if rank else pinned(made))

    def assign_whole(self, extents=None):
        extents = extents or self.shape()
        target = self.random.choice(self.views(extents, True))
        type = innermost(target.type)
        value = self.formula(extents) if self.chance(0.9) else self.small(0)
        sign = self.pick(None, None, "+", "*", "^" if type in INTEGERS else "-")
        value = cast(type, value) if sign or tree.is_constant(value) else stored_in(type, value)
        return statement("whole", pinned(target), value, detail=sign)

    def array_name(self, type, extents):
        self.names += 1
        return name(f"w{self.names}", array_of(type, len(extents)))

    def new_array(self, type, extents):
        """Its name, and its declaration."""
        array = self.array_name(type, extents)
        if self.chance(0.4):
            return array, statement("size", pinned(array), *map(pinned, extents))
        value = cast(type, self.formula(extents))
        return array, statement("whole", pinned(array), value, detail="auto")

    def scratch(self):
        extents = self.pick((ROWS, COLUMNS), (COLUMNS,), (ROWS,))
        type = self.number_type()
        array, made = self.new_array(type, extents)
        with self.inner():
            self.scope.arrays.append(Readable(array, extents, [None] * len(extents)))
            steps = [
                self.assign_whole(extents) if self.chance(0.7) else self.statement(0)
                for _ in range(self.pick(1, 2, 3))
            ]
            return block(made, *steps, *[mix(self.read(1))] * self.chance(0.3))

    def alike(self, view, extents):
        return [v for v in self.views(extents, True) if innermost(v.type) == innermost(view.type)]

    def rename(self, extents, depth):
        """A view, a choice of two or a copy, and statements that may write through any name."""
        sides = [self.random.choice(self.views(extents, True)[-3:])]
        array, luck = self.array_name(innermost(sides[0].type), extents), self.random.random()
        sides += [self.random.choice(self.alike(sides[0], extents)[-3:])] * (luck < 0.45)
        condition = self.condition(1)
        with self.inner():
            self.scope.arrays.append(Readable(array, extents, [None] * len(extents)))
            steps = [self.juggle(extents, depth - 1) for _ in range(self.pick(1, 2))]
            steps.append(self.assign_whole(extents))
        if luck > 0.75:
            value = pinned(tree.builtin("copy", array.type, sides[0]))
        elif sides[1:]:
            value = either(condition, *sides)
        else:
            value = pinned(whole(sides[0]) if is_replaced(sides[0], steps) else sides[0])
        return block(statement("bind", pinned(array), value), *steps)

    def swap_arrays(self, extents):
        first = self.random.choice(self.views(extents, True)[-3:])
        return swap(first, self.random.choice(self.alike(first, extents)[-3:]))

    def juggle(self, extents, depth):
        def again():
            counter = self.fresh("i32")
            with self.inner(jumps=()):
                self.scope.smalls += [counter] * 3
                self.scope.conditions = [tree.compare("<", binary("%", counter, 2), 1)]
                steps = [self.juggle(extents, depth - 1) for _ in "ab"]
            return self.repeat(counter, self.pick(2, 3), block(*steps))

        return self.weighted(
            3, lambda: self.assign_whole(extents),
            2, lambda: self.swap_arrays(extents),
            3 * (depth > 0), lambda: self.rename(extents, depth),
            2 * (depth > 0), again,
        )  # fmt: skip

    def scratch_pair(self):
        """Two arrays of one type, which take turns or trade places."""
        extents = self.pick((ROWS, COLUMNS), (COLUMNS,))
        target = self.random.choice(self.views(extents, True))
        type = innermost(target.type)
        with self.inner():
            arrays, made = zip(*(self.new_array(type, extents) for _ in "ab"), strict=True)
            self.scope.arrays += [Readable(a, extents, [None] * len(extents)) for a in arrays]
            steps = [self.juggle(extents, 2) for _ in range(self.pick(1, 2))]
        value = cast(type, binary("-", binary("*", each(arrays[0]), 3), each(arrays[1])))
        return block(*made, *steps, statement("whole", pinned(target), value, detail="+"))

    def write_element(self):
        array = self.random.choice([a for a in self.scope.arrays if a.node.detail[0] in "yw"])
        place, guards = self.element(array, 1)
        return under(guards, self.change(place))

    def reduce_to_scalar(self):
        if not self.library_calls:
            return self.assign_whole()
        made = self.across((COLUMNS,))
        if tree.rank(made):
            target = self.random.choice(self.views((COLUMNS,), True))
            return statement("whole", pinned(target), cast(innermost(target.type), made))
        return mix(made)

    def launch(self):
        """A kernel's `in` buffer is given an expression, which may read what the kernel writes."""
        extents = self.pick((COLUMNS,), (ROWS, COLUMNS))
        dense = [v for v in self.views(extents, True) if v.kind in ("name", "index")]
        target = self.random.choice(dense or self.views(extents, True))
        types = self.pick(*WORDS), self.number_type(), innermost(target.type)
        own = [name(letter, type) for letter, type in zip("axy", types, strict=True)]
        indices = [natural(f"i{axis}") for axis in range(len(extents))]
        elements = [pinned(tree.index(v._replace(type=array_of(v.type, len(extents))), *indices))
                    for v in own[1:]]  # fmt: skip
        value = cast(types[2], self.formula_of(elements, [own[0], *indices], 2))
        kernel = Function(
            f"k@_{len(self.launched)}",
            (
                Parameter("a", types[0]),
                Parameter("x", types[1], "in", extents),
                Parameter("y", types[2], "inout", extents),
            ),
            None,
            block(statement("assign", elements[1], value)),
        )
        self.launched.append(kernel)
        source = binary("+", self.formula(extents), 1)
        arguments = cast(types[0], self.small(1)), cast(types[1], pinned(source)), pinned(target)
        return statement("launch", *arguments, detail=kernel.name)

    def pipeline(self):
        self.uniforms += [ROWS, COLUMNS]
        self.scope.smalls += [ROWS, COLUMNS]
        self.loopiness, self.naming = min(self.loopiness, 1), 0
        shapes = (ROWS, COLUMNS), (COLUMNS, ROWS), (COLUMNS,), (ROWS,)
        extra = [self.pick(*shapes) for _ in range(self.pick(1, 2))]
        for extents in [(ROWS, COLUMNS), *extra]:
            prefix, access = self.pick(("x", "in"), ("x", "in strided"), ("y", "inout"))
            prefix, access = (prefix, access) if self.effects else ("y", "inout")
            view = self.buffer(prefix, self.number_type(), access, extents)
            self.scope.arrays.append(Readable(view, extents, [None] * len(extents)))
            self.effects.append(self.assign_whole)
        extents = [natural("b_n0"), self.pick(natural("b_n1"), number(1))]
        self.broadcast = [self.buffer("b", self.number_type(), "in", extents)]
        self.effects += [
            self.scratch,
            self.scratch,
            self.scratch_pair,
            lambda: self.rename(self.pick(*shapes[::2]), 1),
            self.write_element,
            *[lambda: self.scatter(self.pick(*shapes[::2]), self.pick(ROWS, COLUMNS))] * 2,
            self.launch,
            self.reduce_to_scalar,
        ]
        store = statement("assign", pinned(self.buffer("z", "u32", "out", ())), DIGEST)
        self.leave = lambda: [store, statement("return")]
        statements = self.sequence(self.pick(1, 2, 3), 2)
        statements += [self.random.choice(self.effects)() for _ in range(self.pick(1, 2))]
        statements += [self.reduce_to_scalar()] if self.library_calls else []
        declared = (self.structs, self.tables, self.all_functions, self.parameters)
        body = block(START, *statements, store)
        empty = (), (), (), ()
        return Program(
            self.seed, *map(tuple, declared), *empty, body, "pipeline", False, tuple(self.launched)
        )

"""Makes random statements. Each variable ends up in a digest, which shows a wrong value."""

import contextlib
import functools

import semantics
import tree
from expressions import COMPARISONS, Expressions, Readable, sealed
from tree import (
    FLOATS,
    INTEGERS,
    Array,
    Node,
    Vector,
    binary,
    block,
    builtin,
    cast,
    compare,
    constant,
    literal,
    logical,
    pinned,
    statement,
)

DIGEST = tree.name("digest", "u32")
START = statement("declare", pinned(DIGEST), constant(1, "u32"))
COMMUTING = ("add", "sub", "min", "max", "and", "or", "xor")


def under(guards, *statements):
    if not guards:
        return block(*statements)
    condition = functools.reduce(functools.partial(logical, "&&"), guards)
    return statement("if", condition, block(*statements), block())


def mix(value):
    if value.type in FLOATS:
        wide = tree.as_type("f64", value)
        value = tree.choice(compare("==", value, value), wide, constant(1, "f64"))
        value = builtin("bitcast", "u64", value)
    if tree.bits(value.type) == 64:
        value = binary("+", value, binary(">>", value, 29))
    return statement(
        "assign", pinned(DIGEST), binary("+", binary("*", DIGEST, 31), cast("u32", value))
    )


def perform(name, *operands):
    return statement("perform", builtin(name, None, *operands))


class Statements(Expressions):
    def __init__(self, random):
        super().__init__(random)
        self.names = 0
        self.structs = []
        self.procedures = []
        self.effects = []  # functions that each make a statement which writes to a buffer
        self.leave = None  # makes the statements that return
        self.jumps = ()
        self.aliases = ()  # variables that are other names for fixed arrays
        self.room = None  # a parameter from 1 to 7
        self.is_talkative = False
        self.loopiness = random.choice((0, 0, 1, 3))
        # In a group kernel, while all its threads are sure to be at the same place:
        self.together = False
        self.uniforms = []

    def fresh(self, type):
        self.names += 1
        return tree.name(f"v{self.names}", type)

    @contextlib.contextmanager
    def inner(self, **changes):
        before = {key: getattr(self, key) for key in ("scope", *changes)}
        vars(self).update(changes, scope=self.scope.nested())
        yield
        vars(self).update(before)

    def sequence(self, count, depth):
        known = len(self.scope.values)
        made = [self.statement(depth) for _ in range(count)]
        return [*made, *(mix(self.scalar_in(value)) for value in self.scope.values[known:])]

    def body(self, depth, together=False, **changes):
        with self.inner(together=together and self.together, **changes):
            return block(*self.sequence(self.random.randint(1, 3), depth - 1))

    # ---- Variables.

    def introduce(self, value, type=None, writable=True):
        variable = self.fresh(type or value.type)
        self.scope.values.append(variable)
        self.scope.variables += [variable] * writable
        return statement("declare", pinned(variable), value, detail=None if type else "auto")

    def declare_small(self):
        value = self.small(2)
        made = self.introduce(value, self.pick(None, value.type), self.chance(0.5))
        self.scope.smalls.append(self.scope.values[-1])
        return made

    def declare(self):
        type = self.weighted(8, self.number_type, 1, lambda: "bool", 2, lambda: "i64")
        return self.introduce(self.storable(type, self.pick(1, 2, 3)), type)

    def vector_type(self, element=None):
        element = element or self.number_type()
        length = self.pick(*(n for n in (2, 4, 8, 16) if n * tree.bits(element) <= 128))
        return Vector(element, length, f"{element}x{length}")

    def complex_type(self):
        return self.pick(Vector("f32", 2, "c64"), Vector("f64", 2, "c128"))

    def declare_sized(self):
        """A local array whose length is set at run time."""
        array = self.fresh(Array(self.number_type(), None))
        self.scope.arrays.append(Readable(array, [cast("i64", self.room)], [None]))
        place, guards = self.element(self.scope.arrays[-1], 1)
        made = statement("size", pinned(array), pinned(self.room))
        return statement("together", made, under(guards, self.change(place)), mix(self.read(1)))

    def declare_with_effects(self):
        """An expression that changes a variable, beside others that read it."""
        variables = [v for v in self.scope.variables if v.type in INTEGERS and v.detail[0] == "v"]
        if not variables:
            return self.declare()
        variable = self.random.choice(variables)

        def effect():
            step = self.pick("x++", "x--", "++x", "--x")
            stored = Node(
                "stored", variable.type, None, (pinned(variable), self.storable(variable.type, 1))
            )
            return self.weighted(
                2, lambda: stored,
                3, lambda: Node("stepped", variable.type, step, (pinned(variable),)),
                1, lambda: Node("comma", variable.type, None, (stored, variable)),
                1, lambda: tree.choice(self.condition(1), stored, variable),
            )  # fmt: skip

        operands = [effect(), self.pick(variable, effect())]
        self.random.shuffle(operands)
        return self.introduce(binary(self.pick("+", "-", "*", "^"), *operands))

    def choose_function(self):
        chosen = self.fresh("fn")
        first, second = (tree.name(self.pick("callback", *self.candidates), "fn") for _ in "ab")
        value = Node("choice", "fn", None, (self.condition(1), pinned(first), pinned(second)))
        called = self.call_back()._replace(detail=chosen.detail)
        return statement("together", statement("bind", pinned(chosen), value), mix(called))

    def text(self):
        """A format, and its arguments."""
        pieces, arguments = [], []
        for _ in range(self.pick(1, 2, 3)):
            value = self.integer(1)
            marks = "duxXo" if value.type in tree.UNSIGNED else "di"
            flags = self.pick("", "", "5", "-4", "07", "22")
            pieces.append(f"{self.pick('', 'a ', '%%')}%{flags}{self.pick(*marks)}")
            arguments.append(sealed(value))
        return "".join(pieces), arguments

    def format(self):
        pattern, arguments = self.text()
        array = self.fresh(Array("u8", self.pick(4, 9, 32)))
        start = statement("declare", pinned(array), Node("string", array.type, "abc"))
        with self.inner():
            made = builtin(
                "format", "i32", pinned(array), Node("string", None, pattern), *arguments
            )
            needed = self.introduce(made)
            self.scope.arrays = [Readable(array, [literal(array.type.length, "i64")], [None])]
            return block(start, needed, mix(self.scope.values[-1]), mix(self.read(0)))

    def print(self):
        pattern, arguments = self.text()
        return perform("printf", Node("string", None, pattern + "\n"), *arguments)

    def use_part(self):
        """Names a column, or a slice that is open at one end."""
        array = self.random.choice(self.scope.arrays)
        node, axis = array.node, len(array.extents) - 1
        if axis > 1:
            return self.declare()
        position, guard = self.position(array.extents[axis], None, 1)
        if axis:
            part = Node("column", Array(node.type.element.element, None), None, (node, position))
        else:
            side = self.pick("low", "high")
            part = Node("open slice", Array(node.type.element, None), side, (node, position))
        view = self.fresh(part.type)
        length = builtin("len", "i64", view)
        with self.inner(together=False):
            self.scope.arrays = [Readable(view, [length], [None])]
            use = under([compare(">", length, 0)], mix(self.read(1)))
        return under([guard] if guard else [], statement("bind", pinned(view), part), use)

    def declare_aggregate(self):
        type = self.weighted(
            3, lambda: Array(self.number_type(), self.pick(2, 3, 4, 8)),
            1, lambda: Array(Array(self.number_type(), 2), 3),
            3 * bool(self.structs), lambda: self.random.choice(self.structs),
            2, self.vector_type,
            1, self.complex_type,
        )  # fmt: skip
        made = self.introduce(self.storable(type, 2), type)
        if not isinstance(type, Array):
            return made
        extents = [literal(t.length, "i64") for t in (type, type.element) if isinstance(t, Array)]
        self.scope.arrays.append(Readable(self.scope.values[-1], extents, [None] * len(extents)))
        return made._replace(parts=made.parts[: self.pick(1, 2)])

    def use_slice(self):
        """Names a slice, or loads a vector from one."""
        row = self.row(None, 1)
        if not row or row.node.type.element not in tree.NUMBERS:
            return self.declare()
        type = self.vector_type(row.node.type.element)
        low = cast("i64", self.pick(self.small(1), binary("*", self.small(0), type.length)))
        high = sealed(binary("+", low, type.length))
        part = Node("slice", Array(type.element, None), None, (row.node, low, high))
        # Of a fixed array, `len` is a constant, and does not check the row's index.
        fixed = row.node.type.length
        length = builtin("len", "i64", row.node) if fixed is None else tree.constant(fixed, "i64")
        guards = [compare(">=", low, 0), compare("<=", high, length), compare("<", low, high)]
        with self.inner(together=False):
            if self.chance(0.5):
                first = self.introduce(part, type)
                last = mix(self.scalar_in(self.scope.values[-1]))
            else:
                view = self.fresh(part.type)
                first = statement("bind", pinned(view), part)
                self.scope.arrays = [Readable(view, [builtin("len", "i64", view)], [None])]
                last = mix(self.read(1))
            return under(guards[self.chance(self.risk) :], first, last)

    def change(self, place, readable=True):
        type = place.type
        if not readable or type not in tree.NUMBERS or self.chance(0.5):
            return statement("assign", place, self.storable(type, self.pick(1, 2, 3)))
        if type in INTEGERS and self.chance(0.2):
            return statement("step", place, detail=self.pick("+", "-"))
        sign = self.pick("+", "+", "-", "*", *(("^", "|", ">>") if type in INTEGERS else "/"))
        value = self.exactly(type, 2)
        if type in INTEGERS and self.chance(0.25):
            sign = self.pick("&", "<<", "/", "%")
            value = cast(type, self.divisor(value)) if sign in "/%" else value
        return statement("update", place, value, detail=sign)

    def assign(self):
        place = self.random.choice(self.scope.variables)
        arrays = [array for array in self.scope.arrays if array.node == place]
        place, guards = self.element(arrays[0], 1) if arrays else (place, [])
        is_whole = not isinstance(place.type, Array) and self.chance(0.3)
        return under(guards, self.change(place if is_whole else self.scalar_in(place)))

    def lend(self):
        procedure = self.random.choice(self.procedures)
        first, second = procedure.parameters
        made = self.introduce(self.storable(first.type, 1), first.type)
        arguments = (pinned(self.scope.values[-1]), self.storable(second.type, 1))
        return block(made, statement("lend", Node("call", None, procedure.name, arguments)))

    # ---- Control.

    def branch(self, depth):
        together = self.together and self.chance(0.3)
        condition = self.condition()
        if together:
            vouched = builtin("uniform", "i64", cast("i64", self.random.choice(self.uniforms)))
            condition = pinned(compare(self.pick(*COMPARISONS), vouched, self.pick(1, 3, 40)))
        then = self.body(depth, together)
        return statement(
            "if", condition, then, self.body(depth, together) if self.chance(0.4) else block()
        )

    def way_out(self):
        leaves = self.leave and (not self.jumps or self.chance(0.3))
        return self.leave() if leaves else [statement(self.random.choice(self.jumps))]

    def jump(self):
        return under([logical("&&", self.condition(1), self.condition(1))], *self.way_out())

    def assertion(self):
        return perform("assert", logical("||", self.condition(), self.condition()))

    def count(self, counter):
        """A loop's first value, test and step."""
        type, step = counter.type, self.pick(1, 1, 1, 2, 3, 4)
        first = self.pick(
            constant(self.pick(0, 0, 1), type), cast(type, binary("&", self.small(1), 7))
        )
        end = self.weighted(
            3, lambda: self.pick(2, 3, 4, 5, 8, 9),
            2, lambda: binary("&", self.integer(1), 15),
            2, lambda: builtin("min", "i64", cast("i64", self.small(1)), literal(13, "i64")),
        )  # fmt: skip
        luck = self.random.random()
        if luck < 0.1:
            high = tree.limits(type)[1]
            test = compare("!=", counter, constant(semantics.wrap(type, high + step), type))
            return constant(high - 3 * step, type), test, "+", step
        if luck < 0.25 and type in tree.SIGNED:
            return first, compare(self.pick(">", ">="), counter, self.pick(0, -2)), "-", step
        if luck < 0.32:
            return constant(1, type), compare("<", counter, end), "*", 2
        return first, compare(self.pick("<", "<", "<="), counter, end), "+", step

    def loop(self, depth):
        counter = self.fresh(self.pick("i32", "i32", "i64", "i64", "u32", "u8", "i16", "u64"))
        first, test, sign, step = self.count(counter)
        together = self.together and self.chance(0.5)
        if together:
            end = self.pick(2, binary("&", self.random.choice(self.uniforms), 3))
            first, test, sign, step = constant(0, counter.type), compare("<", counter, end), "+", 1
        start = statement("declare", pinned(counter), pinned(first))
        advance = statement(
            "update", pinned(counter), pinned(constant(step, counter.type)), detail=sign
        )
        with self.inner():
            self.scope.smalls += [counter, counter]
            body = self.body(depth, together, jumps=() if together else ("break", "continue"))
        if together or self.chance(0.8):
            unroll = self.pick(None, None, None, "unroll", "unroll 1", "unroll 4")
            return statement("for", start, pinned(test), advance, body, detail=unroll)
        # The test of a `do` has a line of its own, so it must not fault.
        kind = self.pick("while", "do")
        test = compare("<", counter, 5) if kind == "do" else test
        return block(start, statement(kind, pinned(test), statement("together", advance, body)))

    def repeat(self, counter, end, body):
        start = statement("declare", pinned(counter), pinned(constant(0, counter.type)))
        step = statement("step", pinned(counter), detail="+")
        return statement("for", start, pinned(compare("<", counter, end)), step, body)

    def walk_row(self):
        """A loop that only loads and computes, as in a dot product."""
        row = self.row(None, 0)
        if not row:
            return self.declare()
        counter = self.fresh(self.pick("i32", "i64"))
        extent = cast("i64", row.extents[0])
        first = cast(counter.type, binary("&", self.small(1), 3))
        end = self.pick(extent, builtin("min", "i64", extent, cast("i64", self.small(1))))
        if self.chance(2 * self.risk):
            end = self.pick(self.offset(extent), self.small(1))
        with self.inner():
            self.scope.smalls += [counter] * 3
            value = self.scalar_in(tree.index(row.node, counter))
            body = block(mix(value), *([mix(self.read(1))] * self.chance(0.5)))
        step = statement(
            "update", pinned(counter), constant(self.pick(1, 1, 2), counter.type), detail="+"
        )
        return statement(
            "for",
            statement("declare", pinned(counter), first),
            compare("<", counter, end),
            step,
            body,
        )

    def switch(self, depth):
        labels = tuple(self.random.sample([0, 1, 2, 3, 5, 6, None], self.random.randint(1, 5)))
        cases = [
            block(self.body(depth - 1, jumps=("break",)), *[statement("break")] * self.chance(0.7))
            for _ in labels
        ]
        return statement("switch", binary("&", self.small(1), 7), *cases, detail=labels)

    def statement(self, depth):
        return self.weighted(*self.statements(depth))

    def statements(self, depth):
        """Functions that each make one, after their weights."""
        scope, nests = self.scope, depth > 0
        return (
            4, self.declare,
            3, self.declare_small,
            1.5, self.declare_aggregate,
            1 * bool(scope.arrays), self.use_slice,
            0.7 * bool(scope.arrays), self.use_part,
            4 * bool(scope.variables), self.assign,
            2 * bool(scope.variables), self.declare_with_effects,
            3 * bool(self.room), self.declare_sized,
            2 * bool(self.callback), self.choose_function,
            0.1, self.format,
            2 * self.is_talkative, self.print,
            2, lambda: mix(self.condition()),
            5 * bool(self.effects), lambda: self.random.choice(self.effects)(),
            2 * bool(self.procedures), self.lend,
            4 * nests, lambda: self.branch(depth),
            0.7 * nests, lambda: self.switch(depth),
            self.loopiness * nests, lambda: self.loop(depth),
            self.loopiness * bool(scope.arrays), self.walk_row,
            1.5 * bool(self.leave or self.jumps), self.jump,
            2 * self.risk, self.assertion,
        )  # fmt: skip

"""Makes a random kernel, and the declarations that it uses. No two threads ever race."""

import functools
import math
import random

import tree
from expressions import WORDS, Readable, Scope, sample
from statements import COMMUTING, DIGEST, START, mix, perform, under
from threads import Threads
from tree import (
    Array,
    Function,
    Node,
    Parameter,
    Program,
    Struct,
    binary,
    block,
    builtin,
    cast,
    compare,
    constant,
    literal,
    name,
    natural,
    pinned,
    statement,
)

BLOCKS = ((32,), (64,), (96,), (48,), (7,), (8, 4), (16, 3), (4, 4, 4))


def number(value):
    return literal(value, "i64")


def targets(node):
    return node.parts[: {"assign": 1, "update": 1, "step": 1, "swap": 2}.get(node.kind, 0)]


class Kernels(Threads):
    def __init__(self, seed):
        super().__init__(random.Random(seed))
        self.seed = seed
        self.tables, self.all_functions, self.parameters, self.requires = [], [], [], []
        self.last_words = []  # functions that each make a statement for the kernel's end

    def element_type(self):
        return self.weighted(
            12, self.number_type,
            0.5, lambda: "bool",
            2 * bool(self.structs), lambda: self.random.choice(self.structs),
        )  # fmt: skip

    def buffer_type(self):
        return self.weighted(16, self.element_type, 1, self.vector_type, 0.5, self.complex_type)

    # ---- What a kernel may use.

    def add_struct(self):
        types = [self.element_type() for _ in range(self.random.randint(1, 4))]
        types = [Array(t, self.pick(2, 3)) if self.chance(0.2) else t for t in types]
        fields = tuple((f"m{i}", type) for i, type in enumerate(types))
        self.structs.append(Struct(f"S@_{len(self.structs)}", fields))

    def add_table(self):
        type = Array(self.pick("u8", "i16", "i32", "u32"), self.pick(3, 4, 8))
        table = name("TABLE@", type)
        self.tables.append((table, tuple(sample(self.random, type))))
        self.scope.arrays.append(Readable(table, [number(type.length)], [None]))

    def add_constant(self):
        type = self.pick(*tree.INTEGERS)
        value = sample(self.random, type)
        self.tables.append((name("K@", type), value))
        self.constants += [tree.named("K@", value, type)] * 20

    def function(self, parameters, returns, **changes):
        scope = Scope()
        for parameter in parameters:
            variable = tree.view_of(parameter)
            if parameter.extents:
                scope.arrays.append(Readable(variable, parameter.extents, [None]))
                scope.smalls.append(parameter.extents[0])
                continue
            scope.values.append(variable)
            scope.variables.append(variable)
            first = variable
            while first.type not in tree.SCALARS:
                is_struct = isinstance(first.type, Struct)
                first = tree.field(first, 0) if is_struct else tree.index(first, number(0))
            scope.smalls.append(tree.as_type("i32", first))

        def leave():
            if returns is None:
                target = scope.values[0]
                return [statement("assign", target, cast(target.type, DIGEST)), statement("return")]
            return [statement("return", cast(returns, binary("+", self.number(1), DIGEST)))]

        outer, self.scope = self.scope, scope
        with self.inner(leave=leave, room=None, callback=None, **changes):
            steps = [self.pick(self.warp_branch, self.warp_loop)(1)] if self.warping else []
            steps += self.sequence(self.pick(0, 1, 2), 1)
            # A store to a parameter that nothing reads is refused.
            changed = {tree.root(p) for node in tree.walk(block(*steps)) for p in targets(node)}
            steps += [mix(self.scalar_in(value)) for value in scope.values if value in changed]
            body = block(START, *steps, *leave())
        self.scope = outer
        label = f"f@_{len(self.all_functions)}"
        return Function(label, tuple(parameters), returns, body, waits="warping" in changes)

    def add_warp_function(self):
        parameters = [Parameter("a", "i32"), Parameter("b", self.number_type())]
        # It may change `a`, so its lanes go by an id of their own.
        thread = builtin("get_local_id", "i32", literal(0, "i32"))
        made = self.function(parameters, self.number_type(), warping=3, thread=thread)
        self.all_functions.append(made)
        self.warp_functions.append(made)

    def generic_value(self, depth):
        if depth == 0:
            return name(self.pick("a", "b"), "T")
        a, b = self.generic_value(depth - 1), self.generic_value(self.random.randrange(depth))
        return self.weighted(
            3, lambda: cast("T", binary(self.pick("+", "-", "*"), a, b)),
            1, lambda: cast("T", binary("+", binary("*", a, b), a)),
            1, lambda: builtin(self.pick("min", "max"), "T", a, b),
            1, lambda: tree.choice(compare("<", a, b), b, self.generic_value(0)),
        )  # fmt: skip

    def add_function(self):
        luck = self.random.random()
        second = Parameter("b", self.element_type())
        if luck < 0.25:
            body = block(statement("return", self.generic_value(2)))
            parameters = (Parameter("a", "T"), Parameter("b", "T"))
            made = Function(f"f@_{len(self.all_functions)}", parameters, "T", body, True)
        elif luck < 0.45:
            made = self.function([Parameter("a", self.number_type(), "inout"), second], None)
        else:
            row = Parameter("row", self.number_type(), "in", (natural("length"),))
            parameters = [Parameter("a", self.pick("i32", "i64")), self.pick(second, second, row)]
            made = self.function(parameters, self.number_type())
        self.all_functions.append(made)
        (self.functions if made.returns else self.procedures).append(made)

    def add_callback(self):
        """Its struct is this program's own, so that only this program's functions suit it."""
        struct = Struct("Given@", (("m0", "i32"), ("m1", self.number_type())))
        for _ in range(self.pick(1, 2, 2, 5)):
            self.all_functions.append(self.function([Parameter("a", struct)], "i32"))
        self.structs.append(struct)
        self.parameters.append(Parameter("callback", "fn(Given@) -> i32"))
        self.callback = struct
        self.candidates = [f.name for f in self.all_functions if len(f.parameters) == 1]

    def add_scalars(self):
        for _ in range(self.random.randint(1, 3)):
            small = self.chance(0.6)
            type = self.pick(*WORDS, "i32", "u8") if small else self.element_type()
            variable = name(f"p{len(self.parameters)}", type)
            self.parameters.append(Parameter(variable.detail, type, small=small))
            self.scope.values.append(variable)
            self.scope.smalls += [variable] * small
            self.uniforms += [variable] * small

    def add_room(self):
        """A parameter that can be the length of an array."""
        self.room = name("room", "i32")
        self.parameters.append(Parameter("room", "i32"))
        self.requires += [compare(">", self.room, 0), compare("<=", self.room, 7)]

    def add_requirement(self):
        subject, other = self.random.choice(self.uniforms), self.random.choice(self.uniforms)
        condition = self.weighted(
            3, lambda: compare(self.pick(">", ">=", "!="), subject, self.pick(0, 0, 1, 2)),
            2, lambda: compare(self.pick("<", "<="), subject, self.pick(8, 32, 64, 1000)),
            2, lambda: compare("==", binary("%", subject, self.pick(2, 4)), 0),
            2 * (subject != other), lambda: compare(self.pick("<", "<="), subject, other),
        )  # fmt: skip
        self.requires.append(condition)
        self.scope.conditions.append(condition)

    # ---- Buffers.

    def buffer(self, prefix, type, access, extents, **options):
        parameter = Parameter(
            f"{prefix}{len(self.parameters)}", type, access, tuple(extents), **options
        )
        self.parameters.append(parameter)
        return tree.view_of(parameter)

    def among(self, first, count):
        return binary("+", first, self.random.randrange(count))

    def interleaved(self, index, extent):
        factor = self.pick(2, 3, 4)
        return binary("*", extent, factor), lambda: self.among(binary("*", index, factor), factor)

    def input_axis(self, index, extent):
        """An extent, and a function that makes indices which lie within it."""
        if extent.kind == "literal":
            return extent, lambda: index
        margin = self.pick(1, 2, 5)
        free = natural(f"m{len(self.parameters)}_{extent.detail}")
        return self.weighted(
            6, lambda: (extent, lambda: index),
            2, lambda: (binary("+", extent, margin), lambda: self.among(index, margin + 1)),
            1, lambda: self.interleaved(index, extent),
            1.5, lambda: (free, lambda: index),
        )  # fmt: skip

    def add_input(self, axes, plain=False):
        if plain:
            made = [(extent, lambda index=index: index) for index, extent in axes]
        else:
            kept = [axis for axis in axes if self.chance(0.8)] or axes[-1:]
            kept = self.random.sample(kept, len(kept)) if self.chance(0.2) else kept
            made = [self.input_axis(*axis) for axis in kept]
        made += [(number(self.pick(2, 3, 4)), None)] * (len(made) < 4 and self.chance(0.15))
        extents, suited = zip(*made, strict=True)
        access = "in strided" if self.chance(0.08) else "in"
        view = self.buffer("x", self.buffer_type(), access, extents, small=self.chance(0.4))
        if self.together:
            suited = [suit and functools.partial(self.held_in, suit, e) for e, suit in made]
        self.scope.arrays.append(Readable(view, extents, suited))
        self.scope.smalls += [extent for extent in extents if extent.kind == "name"]

    def held_in(self, suited, extent):
        """A group kernel has threads past its buffers' ends."""
        return builtin("min", "i64", suited(), binary("-", extent, 1))

    def output_axis(self, index, extent):
        """As input_axis, but no two values of the index ever meet."""
        if extent.kind == "literal":
            return extent, lambda: index
        margin = self.pick(1, 3, 16)
        free = natural(f"m{len(self.parameters)}_{extent.detail}")
        return self.weighted(
            8, lambda: (extent, lambda: index),
            1, lambda: (extent, lambda: binary("-", binary("-", extent, 1), index)),
            1, lambda: (binary("+", extent, margin), lambda: binary("+", index, margin)),
            1, lambda: self.interleaved(index, extent),
            1, lambda: (free, lambda: index),
        )  # fmt: skip

    def add_output(self, axes, guards):
        axes = self.random.sample(axes, len(axes)) if self.chance(0.15) else axes
        made = [self.output_axis(*axis) for axis in axes]
        if len(made) < 4 and self.chance(0.2):
            channels = self.pick(2, 3, 4)
            made.append((number(channels), lambda: number(self.random.randrange(channels))))
        access = self.pick("out", "inout", "inout", "inout", "inout strided")
        view = self.buffer("y", self.buffer_type(), access, [extent for extent, _ in made])

        def place():
            return pinned(tree.index(view, *(suited() for _, suited in made)))

        def write():
            target = place() if self.chance(0.5) else self.scalar_in(place())
            return under(guards, self.change(target, access != "out"))

        self.effects.append(write)
        self.last_words.append(write)
        if access != "out":
            self.effects.append(lambda: under(guards, mix(self.scalar_in(place()))))

    def add_twins(self, axes):
        """An input and an output that may be the same buffer."""
        indices, extents = zip(*axes, strict=True)
        type = self.element_type()
        source = self.buffer("x", type, "in", extents)
        target = self.buffer("y", type, "out", extents, twin=source.detail)
        self.twins += [tree.root(source), tree.root(target)]
        self.scope.values += [pinned(tree.index(source, *indices))] * 3
        self.effects.append(lambda: self.change(pinned(tree.index(target, *indices)), False))
        self.last_words.append(self.effects[-1])

    def add_vectors(self, axes, guards):
        type = self.vector_type()
        *rows, (index, extent) = axes
        extents = [e for _, e in rows] + [binary("*", cast("i64", extent), type.length)]
        row = view = self.buffer("y", type.element, "inout", extents)
        row = tree.index(view, *(i for i, _ in rows)) if rows else row
        low = binary("*", index, type.length)
        part = pinned(Node("slice", row.type, None, (row, low, binary("+", low, type.length))))

        def write():
            with self.inner():
                first = self.introduce(part, type)
                vector = self.scope.values[-1]
                second = statement("assign", vector, self.vector(type, 1))
                return under(guards, first, second, statement("assign", part, vector))

        self.last_words.append(write)

    def add_totals(self):
        type, operation = self.pick(*WORDS), f"atomic_{self.pick(*COMMUTING)}"
        extent = self.pick(number(self.pick(1, 4, 5)), natural("bins"))
        access = self.pick("inout", "out zeroed")
        array = Readable(self.buffer("y", type, access, [extent]), [extent], [None])

        def write():
            place, guards = self.element(array, 1)
            return under(guards, perform(operation, place, cast(type, self.number(1))))

        self.effects.append(write)

    def add_single_values(self):
        """Buffers with no axes."""
        self.scope.values.append(self.buffer("x", self.number_type(), "in", ()))
        type, operation = self.pick(*WORDS), f"atomic_{self.pick(*COMMUTING)}"
        total = pinned(self.buffer("y", type, "out zeroed", ()))
        self.effects.append(lambda: perform(operation, total, cast(type, self.number(1))))

    def add_own_atomics(self, axes, guards):
        indices, extents = zip(*axes, strict=True)
        type = self.pick(*WORDS, "f32", "f64")
        place = pinned(tree.index(self.buffer("y", type, "inout", extents), *indices))

        def write():
            operation, count = self.pick(
                ("exchange", 1), ("cas", 2), ("load", 0), ("store", 1), ("max", 1)
            )
            operands = [cast(type, self.small(1)) for _ in range(count)]
            if operation == "store":
                return under(guards, perform("atomic_store", place, *operands))
            old = self.fresh(type)
            made = builtin(f"atomic_{operation}", type, place, *operands)
            return under(guards, statement("declare", pinned(old), made), mix(old))

        self.effects += [write, write]

    def add_buffers(self, axes, guards):
        """Returns the statement that stores the digest."""
        self.add_input(axes, plain=True)
        for _ in range(self.pick(0, 0, 1, 2)):
            self.add_input(axes)
        for _ in range(self.pick(0, 1, 1, 2)):
            self.add_output(axes, guards)
        if not self.together and self.chance(0.25):
            self.add_twins(axes)
        if axes[-1][1].kind != "literal" and self.chance(0.08):
            self.add_vectors(axes, guards)
        if self.chance(0.12):
            self.add_totals()
        if self.chance(0.08):
            self.add_single_values()
        if self.chance(0.06):
            self.add_own_atomics(axes, guards)
        indices, extents = zip(*axes, strict=True)
        type = self.pick("u8", "u16", "u32", "u32", "u64")
        place = pinned(tree.index(self.buffer("y", type, "out", extents), *indices))
        value = cast(type, binary("%", DIGEST, min(tree.limits(type)[1], 2**31 + 3) - 4))
        return lambda: under(guards, statement("assign", place, value))

    # ---- Kernels.

    def finish(self, opening, store, over=(), grid=(), threads=(), geometry="grid"):
        for _ in range(self.pick(0, 0, 0, 1, 2)):
            self.add_requirement()
        count = self.pick(0, 1, 2, 3, 4, 6) + 2 * self.together
        count = min(count, 3) if self.warping else count  # they are slow to build
        statements = self.sequence(count, 2) + [make() for make in self.last_words]
        return Program(
            self.seed,
            *map(tuple, (self.structs, self.tables, self.all_functions, self.parameters)),
            *map(tuple, (self.requires, over, grid, threads)),
            block(START, *opening, *statements, store()),
            geometry,
            self.chance(0.1),
        )

    def over_kernel(self):
        if self.chance(0.08):
            self.add_room()
        rank = self.pick(1, 1, 1, 2, 2, 2, 3, 4)
        extents = [natural(f"n{axis}") for axis in range(rank)]
        self.uniforms += extents
        if rank > 1 and self.chance(0.15):
            extents[-1] = number(self.pick(2, 3, 4, 8))
            self.uniforms.pop()
        indices = [natural(f"i{axis}") for axis in range(rank)]
        self.scope.smalls += indices * self.pick(0, 3, 3, 3)
        store = self.add_buffers(list(zip(indices, extents, strict=True)), [])
        self.leave = lambda: [store(), statement("return")]
        over = [
            binary("-", extent, 1) if extent.kind == "name" and self.chance(0.12) else extent
            for extent in extents
        ]
        return self.finish([], store, over)

    def add_shared(self, size):
        """Returns the statements that declare and clear it."""
        type, thread = self.number_type(), self.thread
        type = self.shared[0].node.type.element if self.shared and self.chance(0.6) else type
        array = self.fresh(Array(type, None if self.room else size))
        length = binary("+", self.room, size) if self.room else number(size)
        self.shared.append(Readable(array, [length], [lambda: thread]))

        def clear(position):
            return statement("assign", pinned(tree.index(array, position)), constant(0, type))

        made = [statement("share", pinned(array), pinned(length)), clear(thread)]
        if self.room:
            made.append(under([compare("<", thread, self.room)], clear(binary("+", thread, size))))
        return statement("together", *made, perform("barrier"))

    def group_kernel(self):
        threads = self.pick(*BLOCKS)
        size, extent = math.prod(threads), natural("n0")

        def coordinate(function, axis=0):
            return builtin(function, "i64" if "global" in function else "i32", literal(axis, "i32"))

        place = coordinate("get_local_id", len(threads) - 1)
        for axis in reversed(range(len(threads) - 1)):
            place = binary("*", place, coordinate("get_local_size", axis))
            place = binary("+", place, coordinate("get_local_id", axis))
        thread, item = name("t", "i32"), name("g", "i64")
        group, layers = coordinate("get_group_id"), self.pick(1, 1, 1, 2, 3)
        if layers > 1:
            group = binary("+", binary("*", group, layers), coordinate("get_group_id", 1))
        position = binary("+", binary("*", group, size), thread)
        position = coordinate("get_global_id") if len(threads) == layers == 1 else position
        opening = [
            statement("declare", pinned(v), pinned(e))
            for v, e in ((thread, place), (item, position))
        ]
        is_parted = self.chance(0.5)
        for _ in range(is_parted * self.pick(0, 0, 1)):
            self.add_warp_function()
        self.thread, self.together, self.warping = thread, True, 12 * is_parted
        self.uniforms += [extent]
        self.scope.smalls += [thread, item, thread, item]
        # Without the cast, arithmetic that would differ in CUDA C is refused.
        self.scope.smalls += [cast("i32", coordinate("get_group_id"))]
        self.scope.smalls += [coordinate(self.pick("get_num_groups", "get_global_size"))]
        self.scope.values.append(builtin("get_work_dim", "i32"))
        if self.chance(0.2):
            self.add_room()
        opening += [self.add_shared(size) for _ in range(self.pick(0, 1, 2))]
        returns = self.chance(0.5)
        present = pinned(compare("<", item, extent))
        store = self.add_buffers([(item, extent)], [] if returns else [present])
        if returns:
            opening.append(
                statement("together", under([tree.unary("!", present)], statement("return")))
            )
            self.leave = lambda: [store(), statement("return")]
        blocks = binary("/", binary("+", extent, size * layers - 1), size * layers)
        grid = [blocks, number(layers)][:layers]
        geometry = self.pick("grid", "grid", "threads", "caller")
        return self.finish(opening, store, (), grid, map(number, threads), geometry)

    def add_declarations(self, for_pipeline):
        for _ in range(self.pick(0, 0, 0, 1, 2)):
            self.add_struct()
        for _ in range(self.pick(0, 0, 0, 1, 2)):
            self.add_function()
        if self.chance(0.06) and not for_pipeline:
            self.add_callback()
        if self.chance(0.15):
            self.add_table()
        if self.chance(0.15):
            self.add_constant()
        self.add_scalars()
        self.is_talkative = self.chance(0.05) and not for_pipeline

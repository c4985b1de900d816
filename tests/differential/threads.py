"""Makes statements in which threads work together: all those of a block, or any lanes of a warp."""

import tree
from collectives import EVERY_LANE, MASKED, SHUFFLES, VOTES, WAITS
from expressions import COMPARISONS, WORDS, Readable
from names import Names, either
from statements import COMMUTING, mix, perform, under
from tree import (
    INTEGERS,
    Node,
    binary,
    block,
    builtin,
    cast,
    compare,
    constant,
    logical,
    pinned,
    statement,
)

CUDA_NAMES = {name: masked for masked, name in MASKED.items()}


class Threads(Names):
    def __init__(self, random):
        super().__init__(random)
        self.shared = []
        self.thread = None  # its place in the block
        self.warping = 0  # the weight of warp operations where lanes may have parted
        self.warp_functions = []

    # ---- A block.

    def exchange(self):
        array, barrier = self.random.choice(self.shared), perform("barrier")
        type = array.node.type.element
        if type in WORDS and self.chance(0.4):
            place, guards = self.element(array, 1)
            operand = cast(type, self.number(1))
            write = under(guards, perform(f"atomic_{self.pick(*COMMUTING)}", place, operand))
        else:
            write = self.change(pinned(tree.index(array.node, self.thread)))
        with self.inner():
            self.scope.arrays = [array]
            value = self.read(1)
        return statement("together", write, barrier, self.introduce(value), barrier)

    def take_turns(self):
        """Each pass reads one shared array, and writes the other."""
        first, second = self.shared
        counter, now, later = (self.fresh(t) for t in ("i32", first.node.type, first.node.type))
        is_odd = compare("==", binary("%", counter, 2), 1)
        with self.inner():
            self.scope.smalls.append(counter)
            self.scope.arrays = [Readable(now, first.extents, first.suited)]
            value = cast(now.type.element, binary("+", self.read(1), self.number(1)))
        body = block(
            statement("bind", pinned(now), pinned(either(is_odd, second.node, first.node))),
            statement("bind", pinned(later), pinned(either(is_odd, first.node, second.node))),
            statement("assign", pinned(tree.index(later, self.thread)), value),
            statement("together", perform("barrier")),
        )
        results = [mix(tree.index(array.node, self.thread)) for array in self.shared]
        return block(self.repeat(counter, self.pick(2, 3), body), *results)

    def block_operation(self):
        type = tree.promoted(self.number_type())
        name = self.pick("sum", "min", "max", *["scan"] * (type in INTEGERS))
        value = builtin(f"block_{name}", type, self.exactly(type, 1))
        return self.introduce(value, self.pick(None, "f64"))

    # ---- A warp.

    def lane_test(self):
        """A condition that is likely to part the lanes."""
        lane = self.weighted(
            2, lambda: binary("%", self.thread, self.pick(2, 3, 5, 32)),
            1, lambda: binary(self.pick("/", "&"), self.thread, self.pick(4, 16, 32)),
            1, lambda: binary("&", binary("+", self.thread, cast("i32", self.small(1))), 7),
        )  # fmt: skip
        made = compare(self.pick(*COMPARISONS), lane, self.pick(1, 1, 2, 4))
        return made if self.chance(0.8) else self.condition(1)

    def mask(self):
        halves = [constant(mask, "u32") for mask in (0xFFFF, 0xFFFF0000)]
        return self.weighted(
            3, lambda: constant(self.pick(EVERY_LANE, EVERY_LANE, 0xFFFF, 0x55555555, 1), "u32"),
            2, lambda: builtin("__activemask", "u32"),
            1, lambda: builtin("warp_ballot", "u32", self.lane_test()),
            1, lambda: tree.choice(compare("<", binary("%", self.thread, 32), 16), *halves),
        )  # fmt: skip

    def vote(self, name):
        type = "u32" if name == "warp_ballot" else "bool"
        if self.chance(0.4):
            return builtin(CUDA_NAMES[name], type, self.mask(), self.lane_test())
        return builtin(name, type, self.lane_test())

    def shuffle(self, operand):
        name = self.pick(*SHUFFLES)
        amount = self.pick(self.small(1), *(constant(k, "i32") for k in (0, 1, 5, 16)))
        amount = cast("i32", binary("&", amount, 31))
        if self.chance(0.5):
            return builtin(name, operand.type, operand, amount)
        width = [pinned(tree.literal(self.pick(1, 2, 8, 16, 32), "i32"))] * self.chance(0.6)
        return builtin(CUDA_NAMES[name], operand.type, self.mask(), operand, amount, *width)

    def lane_value(self):
        return binary(self.pick("+", "*"), self.number(1), self.thread)

    def warp_call(self):
        function = self.random.choice(self.warp_functions)
        arguments = (self.thread, self.storable(function.parameters[1].type, 1))
        return Node("call", function.returns, function.name, arguments)

    def warp_value(self, depth=1):
        """Unlike other expressions, it is never written twice, since lanes may part in between."""

        def operand():
            return self.warp_value(0) if depth and self.chance(0.15) else self.lane_value()

        def reduction():
            made = operand()
            made = tree.as_type(tree.promoted(made.type), made)
            return builtin(f"warp_{self.pick('sum', 'min', 'max')}", made.type, made)

        return self.weighted(
            2, reduction,
            4, lambda: self.shuffle(operand()),
            2, lambda: self.vote("warp_ballot"),
            1, lambda: builtin("__activemask", "u32"),
            1, lambda: cast("i32", self.warp_test()),
            4 * bool(self.warp_functions), self.warp_call,
            depth, lambda: tree.choice(self.lane_test(), self.warp_value(0), operand()),
        )  # fmt: skip

    def warp_test(self):
        vote = self.vote(self.pick(*VOTES[1:]))
        return logical(self.pick("&&", "||"), self.lane_test(), vote) if self.chance(0.4) else vote

    def warp_operation(self):
        records = [v for v in self.scope.values if isinstance(v.type, tree.Struct | tree.Vector)]
        if records and self.chance(0.2):
            return self.introduce(self.shuffle(self.random.choice(records)), writable=False)
        if self.chance(0.05):
            return perform("sub_group_barrier")
        made = self.introduce(self.warp_value())
        if self.scope.values[-1].type in INTEGERS and self.chance(0.3):
            self.scope.smalls.append(self.scope.values[-1])
        return made

    def parted(self, depth, **changes):
        """A body with a warp operation, which some lanes may leave early."""
        with self.inner(together=False, **changes):
            known = len(self.scope.values)
            makers = [self.warp_operation, lambda: self.statement(depth - 1)]
            makers += [self.part_lanes_early] * bool(self.leave or self.jumps) * self.pick(0, 1, 1)
            made = [make() for make in self.random.sample(makers, len(makers))]
            return block(*made, *(mix(self.scalar_in(v)) for v in self.scope.values[known:]))

    def part_lanes_early(self):
        return under([self.lane_test()], *self.way_out())

    def warp_branch(self, depth):
        condition = self.warp_test() if self.chance(0.2) else self.lane_test()
        otherwise = self.parted(depth) if self.chance(0.4) else block()
        return statement("if", condition, self.parted(depth), otherwise)

    def warp_loop(self, depth):
        counter = self.fresh("i32")
        end = self.pick(3, binary("%", self.thread, 4), binary("&", cast("i32", self.small(1)), 3))
        with self.inner():
            self.scope.smalls += [counter] * 4
            made = self.repeat(counter, end, self.parted(depth, jumps=("break", "continue")))
        start, test, *rest = made.parts
        if self.chance(0.25):
            test = pinned(builtin("warp_any", "bool", test))
        return made._replace(parts=(start, test, *rest))

    def warp_switch(self, depth):
        labels = tuple(self.random.sample([0, 1, 2, None], self.pick(2, 3)))
        cases = [
            block(
                self.parted(depth - 1, jumps=("break",)), *[statement("break")] * self.chance(0.5)
            )
            for _ in labels
        ]
        return statement("switch", binary("%", self.thread, 4), *cases, detail=labels)

    def statements(self, depth):
        together, nesting = self.together, self.warping * (depth > 0)
        are_twins = len({array.node.type for array in self.shared}) < len(self.shared)
        return (
            *super().statements(depth),
            6 * together * bool(self.shared), self.exchange,
            6 * together * are_twins, self.take_turns,
            3 * together, self.block_operation,
            0.5 * together, lambda: perform(self.pick(*WAITS)),
            3 * together + self.warping, self.warp_operation,
            nesting, lambda: self.warp_branch(depth),
            nesting, lambda: self.warp_loop(depth),
            nesting / 5, lambda: self.warp_switch(depth),
        )  # fmt: skip

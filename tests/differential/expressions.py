"""Makes random expressions. Many are like indices, and reuse earlier ones, to tempt the prover."""

import math
from typing import NamedTuple

import semantics
import tree
from tree import (
    FLOATS,
    INTEGERS,
    NUMBERS,
    SCALARS,
    SIGNED,
    Array,
    Node,
    Struct,
    Vector,
    as_type,
    binary,
    builtin,
    cast,
    choice,
    compare,
    constant,
    is_constant,
    literal,
    logical,
)
from widths import result_type, typed_operands

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
WORDS = ("i32", "u32", "i64", "u64")
REALS = (0.0, -0.0, 0.1, 0.5, 1.0, -1.0, 1.5, 2.5, 3.0, 255.5, 65504.0, 2.0**31, -(2.0**63), 1e-40)


class Readable(NamedTuple):
    """An array, and for each axis its extent and the index that suits it, if one does."""

    node: Node
    extents: tuple
    suited: tuple


def sample(random, type, small=False):
    """A value, often one at which arithmetic goes wrong."""
    if isinstance(type, Struct):
        return [sample(random, part, small) for _, part in type.fields]
    if isinstance(type, Array | Vector):
        return [sample(random, type.element, small) for _ in range(type.length)]
    luck = random.random()
    if type == "bool":
        return luck < 0.5
    if type in FLOATS:
        special = (*REALS, math.inf, -math.inf, math.nan)
        return semantics.rounded(
            type, random.choice(special) if luck < 0.15 else random.gauss(0, 9)
        )
    low, high = tree.limits(type)
    if luck < (0.93 if small else 0.25):
        return max(random.randint(-2, 9), low)
    if luck < 0.6 or small:
        near = random.choice((low, high, 1 << random.choice((7, 8, 15, 16, 31, 32, 62))))
        return semantics.wrap(type, near + random.randint(-2, 2))
    return random.randint(low, high)


def sealed(node):
    """Worked out in its own type, wherever it is used."""
    return cast(node.type, node) if typed_operands(tree.bare(node)) else node


def stored_in(type, node):
    """With a cast, if a store needs one."""
    is_refused = type in FLOATS and (
        is_constant(node) or tree.has_quotient(node) or tree.may_wrap_below_zero(node)
    )
    return node if tree.holds(type, node.type) and not is_refused else cast(type, node)


class Scope:
    def __init__(self):
        self.values = []  # that can be read, of any type
        self.variables = []  # those that can be written too
        self.smalls = []  # integer expressions that are like indices
        self.arrays = []
        self.conditions = []

    def nested(self):
        inner = Scope()
        vars(inner).update((key, list(value)) for key, value in vars(self).items())
        return inner


class Expressions:
    def __init__(self, random):
        self.random = random
        self.scope = Scope()
        self.functions = []
        self.callback = None  # the struct that a function parameter takes
        self.candidates = []
        self.twins = []  # buffers that may be one, and so take only constant places in an element
        self.constants = list(semantics.CONSTANTS)
        self.risk = random.choice((0, 0, 0, 0.05, 0.15, 0.4))  # of leaving out a precaution
        self.numbers = random.choice((NUMBERS, INTEGERS, INTEGERS, random.sample(NUMBERS, 2)))
        self.plainness = random.choice((0.3, 0.6, 0.9))  # how often an index is the suited one

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *options):
        return self.random.choice(options)

    def weighted(self, *options):
        """Calls one of the functions, each given after its weight."""
        return self.random.choices(options[1::2], options[::2])[0]()

    def number_type(self):
        return self.random.choice(self.numbers)

    def constant(self, type):
        if self.chance(0.1) and (known := [c for c in self.constants if c.type == type]):
            return self.random.choice(known)
        return constant(sample(self.random, type), type)

    def varying(self, node):
        return self.scope.smalls[0] if is_constant(node) else node

    # ---- Integers that are like indices.

    def offset(self, node):
        return binary(self.pick("+", "-"), node, self.pick(1, 1, 1, 2, 3, 4, 16))

    def one(self, node):
        """Beside an array, a bare 1 could be an axis."""
        return (constant if tree.rank(node) else literal)(1, node.type)

    def divisor(self, node):
        node = self.varying(node)
        if self.chance(self.risk):
            return node
        return self.weighted(
            2, lambda: binary("|", node, 1),
            2, lambda: builtin("max", node.type, node, self.one(node)),
            1, lambda: choice(compare("!=", node, 0), node, constant(3, node.type)),
        )  # fmt: skip

    def extreme(self, left, right):
        right = as_type(left.type, right)
        return builtin(self.pick("min", "max"), left.type, left, right)

    def small(self, depth=2):
        smalls = self.scope.smalls
        if depth <= 0 or self.chance(0.2):
            return self.random.choice(smalls[-4:] if self.chance(0.4) else smalls)
        a, b = self.small(depth - 1), self.small(depth - 2)
        highest = tree.limits(tree.promoted(a.type))[1]
        made = self.weighted(
            5, lambda: self.offset(a),
            4, lambda: binary(self.pick("+", "-"), a, b),
            2, lambda: binary("*", a, self.pick(2, 3, 4, 8, 2**16, 2**30, b)),
            3, lambda: binary(self.pick("/", "%"), a, self.pick(2, 3, 4, 7, 16, 32)),
            2, lambda: binary(self.pick("/", "%"), a, self.divisor(b)),
            2, lambda: binary(self.pick("&", "&", "|", "^"), a, self.pick(1, 3, 6, 7, 15, 255, b)),
            2, lambda: binary(self.pick(">>", ">>", "<<"), a, self.pick(1, 2, 3, 31, b)),
            2, lambda: self.extreme(a, self.pick(b, constant(self.random.randrange(9), a.type))),
            2, lambda: choice(self.condition(depth - 1), a, b),
            3, lambda: cast(self.pick(*INTEGERS, "i32", "i32", "i32", "u32", "i64"), a),
            1, lambda: tree.unary(self.pick("-", "~"), a),
            0.5, lambda: binary("+", a, highest - self.pick(0, 5, 20)),
            1, lambda: binary("&", self.integer(depth - 1), self.pick(3, 7, 31)),
        )  # fmt: skip
        if is_constant(made):
            return a
        if self.chance(0.4) and sum(1 for _ in tree.walk(made)) < 12:
            smalls.append(made)
        return made

    def condition(self, depth=2):
        known, sign, deep = self.scope.conditions, self.pick(*COMPARISONS), depth > 0
        depth -= 1

        def both(make):
            return make(depth), make(depth)

        made = self.weighted(
            6, lambda: compare(sign, *both(self.small)),
            5, lambda: compare(sign, self.small(depth + 1), self.pick(0, 0, 1, 2, 3, 7, 16)),
            3 * bool(known), lambda: self.akin(self.random.choice(known)),
            3 * deep, lambda: compare(sign, *both(self.number)),
            3 * deep, lambda: logical(self.pick("&&", "||"), *both(self.condition)),
            0.5 * deep, lambda: binary(self.pick("&", "|", "^"), *both(self.condition)),
            1 * deep, lambda: tree.unary("!", self.condition(depth)),
            1 * deep, lambda: self.test(depth),
        )  # fmt: skip
        if made.kind == "compare" and all(part.type in INTEGERS for part in made.parts):
            known.append(made)
        return made

    def akin(self, known):
        """A comparison that an earlier one decides, or only just fails to."""
        left, right = known.parts
        if self.chance(0.5):
            left = self.offset(left)
        if right.kind == "literal":
            right = max(right.detail + self.pick(-1, 0, 1), 0)
        return compare(self.pick(*COMPARISONS), left, right)

    # ---- Reading arrays.

    def confined(self, position, extent):
        if extent.kind == "literal":
            extent = constant(extent.detail, "i64")
        last, wide = binary("-", extent, 1), as_type("i64", position)
        return self.weighted(
            3, lambda: builtin("clamp", "i64", wide, literal(0, "i64"), last),
            2, lambda: binary("%", cast(self.pick("u32", "u16"), position), extent),
            1, lambda: builtin("remainder", "i64", wide, extent),
            1, lambda: choice(self.inside(wide, extent), wide, last),
        )  # fmt: skip

    def inside(self, position, extent):
        """A guard, which is sometimes not quite enough."""
        extent = literal(extent.detail, "i32") if extent.kind == "literal" else extent
        if extent.kind == "literal":
            extent = extent._replace(type=tree.promoted(position.type))
        low, high = compare(">=", position, 0), compare("<", position, extent)
        if self.chance(self.risk):
            return self.pick(low, high, logical("&&", low, compare("<=", position, extent)))
        if self.chance(0.2):
            return compare("<", cast("u64", position), extent)
        return logical("&&", low, high)

    def position(self, extent, suited, depth):
        """An index, and a guard for it or None."""
        if extent.kind == "literal" and suited is None and self.chance(0.6):
            return literal(self.random.randrange(extent.detail), "i32"), None
        if suited is not None and self.chance(self.plainness):
            return suited(), None
        near = suited() if suited else self.small(0)
        position = self.weighted(
            6, lambda: self.offset(near),
            1, lambda: binary("/", near, self.pick(2, 3, 4)),
            1, lambda: binary("+", binary("*", near, self.pick(2, 3)), self.pick(0, 1, 2)),
            1, lambda: binary("-", binary("-", cast("i64", extent), 1), near),
            3, lambda: self.small(depth),
            2 * (depth > 0), lambda: self.integer(depth - 1),
        )  # fmt: skip
        position = self.varying(position)
        # An index is worked out in 64 bits, so its guard must be too.
        guarded = as_type("i64", position)
        if position.type == "u64" or self.chance(0.6):
            position = guarded = sealed(position)
        if self.chance(self.risk / 2):
            return position, None
        if self.chance(0.5):
            return self.confined(position, extent), None
        return position, self.inside(guarded, extent)

    def element(self, array, depth, axes=None):
        """An element or a row, and the guards that it needs."""
        made = [self.position(*axis, depth) for axis in zip(*array[1:], strict=True)][:axes]
        indices = [position for position, _ in made]
        if len(indices) > 1 and self.chance(0.2):
            place = tree.index(tree.index(array.node, indices[0]), *indices[1:])
        else:
            place = tree.index(array.node, *indices)
        return place, [guard for _, guard in made if guard]

    def scalar_in(self, node):
        while node.type not in SCALARS:
            if isinstance(node.type, Struct):
                node = tree.field(node, self.random.randrange(len(node.type.fields)))
                continue
            type, lane = node.type, self.random.randrange(node.type.length)
            node = tree.index(node, literal(lane, "i32"))
            if isinstance(type, Vector) and type.name[0] == "c":
                node = node._replace(detail=("real", "imag")[lane])
            elif isinstance(type, Vector) and lane < 4 and self.chance(0.5):
                node = node._replace(detail="xyzw"[lane])
            elif self.chance(0.3) and tree.root(node) not in self.twins:
                lane = binary("%", cast("u32", self.small(0)), type.length)
                node = tree.index(node.parts[0], lane)
        return node

    def read(self, depth):
        place, guards = self.element(self.random.choice(self.scope.arrays), depth)
        value = self.scalar_in(place)
        for guard in guards:
            value = choice(guard, value, self.constant(value.type))
        return value

    # ---- Any value.

    def operand(self, left, depth):
        """A right operand, which may be a bare number."""
        if not self.chance(0.25):
            return self.number(depth)
        type = tree.promoted(left.type)
        value = sample(self.random, type)
        return literal(value if math.isfinite(value) else 0.25, type)

    def arithmetic(self, depth):
        left = self.number(depth - 1)
        right = self.operand(left, depth - 1)
        if tree.common(left.type, right.type) in FLOATS:
            return binary(self.pick("+", "+", "-", "*", "*", "/"), left, right)
        sign = self.pick("+", "+", "-", "*", "*", "/", "%", "&", "|", "^", "<<", ">>")
        if sign in "/%":
            right = right._replace(detail=right.detail or 7) if right.kind == "literal" else right
            right = right if right.kind == "literal" else self.divisor(right)
        elif sign in ("<<", ">>") and self.chance(0.7):
            right = self.pick(self.random.randrange(31), binary("&", self.integer(0), 63))
        return binary(sign, left, right)

    def apply(self, table, type, result, depth):
        name = self.random.choice(list(table))
        type = tree.promoted(type) if name in ("nextafter", "spacing") else type
        operands = [self.exactly(type, depth - 1) for _ in range(table[name][0])]
        if table is semantics.DIVISIONS:
            operands[-1] = as_type(type, self.divisor(self.pick(operands[-1], self.small(0))))
        return builtin(name, result or result_type(name, type), *operands)

    def bitcast(self, depth):
        source = self.number(depth - 1)
        types = [t for t in semantics.CODES if tree.bits(t) == tree.bits(source.type)]
        if source.type not in types or is_constant(source):
            return source
        made = builtin("bitcast", self.random.choice(types), source)
        return choice(compare("==", source, source), made, self.constant(made.type))

    def exponent(self, type):
        return cast(type, binary("&", self.small(1), 63))

    def math(self, depth):
        type = self.number_type()
        if type in FLOATS:
            if self.chance(0.04):
                operands = self.exactly(type, 0), cast("i32", self.small(1))
                return builtin("ldexp", tree.promoted(type), *operands)
            return self.apply(
                self.pick(semantics.ON_FLOATS, semantics.ON_NUMBERS), type, None, depth
            )
        word = self.pick(*WORDS)
        return self.weighted(
            4, lambda: self.apply(semantics.ON_NUMBERS, type, None, depth),
            3, lambda: self.apply(semantics.ON_INTEGERS, type, None, depth),
            2, lambda: self.apply(semantics.DIVISIONS, word, None, depth),
            0.3, lambda: builtin("power", word, self.exactly(word, 0), self.exponent(word)),
            1, lambda: self.apply(semantics.BIT_COUNTS, type, "i32", depth),
        )  # fmt: skip

    def test(self, depth):
        type = self.number_type()
        table = (
            semantics.FLOAT_TESTS if type in FLOATS and self.chance(0.7) else semantics.RELATIONS
        )
        return self.apply(table, type, "bool", depth)

    def row(self, element, depth):
        """A one-dimensional array of the type, or None."""
        for array in self.random.sample(self.scope.arrays, len(self.scope.arrays)):
            row, guards = array.node, []
            if len(array.extents) > 1:
                row, guards = self.element(array, depth, len(array.extents) - 1)
            if not guards and element in (None, row.type.element):
                return Readable(row, array.extents[-1:], array.suited[-1:])
        return None

    def call(self, depth):
        function = self.random.choice(self.functions)
        type = self.number_type() if function.generic else function.returns
        arguments = []
        for parameter in function.parameters:
            if parameter.extents and not (row := self.row(parameter.type, 0)):
                return self.number(depth)
            if parameter.extents:
                arguments.append(row.node)
            elif function.generic:
                arguments.append(cast(type, self.number(depth - 1)))
            else:
                arguments.append(self.storable(parameter.type, depth - 1))
        return Node("call", type, function.name, tuple(arguments))

    def call_back(self):
        struct = self.storable(self.callback, 0)
        return Node("call", "i32", "callback", (struct,))

    def either(self, depth):
        return choice(self.condition(depth), self.number(depth), self.number(depth))

    def number(self, depth):
        scope = self.scope
        made = self.weighted(
            4, lambda: self.scalar_in(self.random.choice(scope.values[-6:] + scope.values)),
            5 * bool(scope.arrays) * (depth >= 0), lambda: self.read(depth),
            0.7, lambda: self.constant(self.number_type()),
            2, lambda: self.small(depth),
            *(() if depth <= 0 else (
                12, lambda: self.arithmetic(depth),
                2, lambda: cast(self.number_type(), self.number(depth - 1)),
                1, lambda: tree.unary("-", self.number(depth - 1)),
                0.2, lambda: tree.unary("+", self.number(depth - 1)),
                0.5, lambda: tree.unary("~", self.integer(depth - 1)),
                2, lambda: self.either(depth - 1),
                1, lambda: self.condition(depth - 1),
                3, lambda: self.math(depth),
                0.5, lambda: self.bitcast(depth),
                3 * bool(self.functions), lambda: self.call(depth),
                3 * bool(self.callback), self.call_back,
            )),
        )  # fmt: skip
        return cast(self.pick(*SIGNED), made) if made.type == "bool" else made

    def integer(self, depth):
        made = self.number(depth)
        return made if made.type in INTEGERS else cast(self.pick(*INTEGERS), made)

    def exactly(self, type, depth):
        return self.condition(depth) if type == "bool" else as_type(type, self.number(depth))

    def vector(self, type, depth):
        alike = [value for value in self.scope.values if value.type == type]
        if not alike or self.chance(0.2):
            return self.composed(type, depth)
        left, right = self.random.choice(alike), self.random.choice(alike)
        if type.name[0] == "c":
            return Node("lanewise", type, self.pick("+", "-"), (left, right))
        right = self.pick(right, cast(type.element, self.number(0)))
        sign = self.pick("+", "-", "*", "/" if type.element in FLOATS else "^")
        return Node("lanewise", type, sign, (left, right))

    def composed(self, type, depth):
        is_struct = isinstance(type, Struct)
        types = [part for _, part in type.fields] if is_struct else [type.element] * type.length
        if not isinstance(type, Vector):
            types = types[: self.random.randint(1, len(types))]
        depth = min(depth - 1, 1 if len(types) < 4 else -1)
        designated = is_struct and self.chance(0.3)
        return Node(
            "compose", type, designated, tuple(self.storable(part, depth) for part in types)
        )

    def storable(self, type, depth):
        """A value that a variable of the type takes with no cast."""
        if isinstance(type, Vector):
            return self.vector(type, depth)
        if type not in SCALARS:
            alike = [value for value in self.scope.values if value.type == type]
            if isinstance(type, Struct) and alike and self.chance(0.7):
                return self.random.choice(alike)
            return self.composed(type, depth)
        made = self.condition(depth) if type == "bool" else self.number(depth)
        return stored_in(type, made)

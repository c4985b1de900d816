"""The types and the tree of a random program, with the language's rules for an operator's type."""

import functools
from typing import NamedTuple

SIGNED = ("i8", "i16", "i32", "i64")
UNSIGNED = ("u8", "u16", "u32", "u64")
INTEGERS = SIGNED + UNSIGNED
FLOATS = ("f16", "bf16", "f32", "f64")
NUMBERS = INTEGERS + FLOATS
SCALARS = (*NUMBERS, "bool")

# Functions whose result, of a narrow type, is of that type too.
ABOUT_TYPE = ("bitwise_and", "bitwise_or", "bitwise_xor", "invert", "left_shift", "right_shift")
ABOUT_TYPE += ("nextafter", "spacing", "mul_hi")
SELECTING = ("min", "max", "fmin", "fmax", "minimum", "maximum", "clamp", "sign", "conj")
SELECTING += ("floor", "ceil", "trunc", "rint", "round", "copysign", "fabs")
# Those that compute in the type of their result, as an operator does.
ARITHMETIC = SELECTING + ("abs", "negative", "add", "subtract", "multiply", "square", "power")
ARITHMETIC += ("divide", "floor_divide", "ceil_div", "remainder", "fmod", "reciprocal", "mul_mod")
ARITHMETIC += ("gcd", "lcm", "sqrt", "fma", "ldexp", "block_scan")
ARITHMETIC += tuple(f"{s}_{what}" for s in ("warp", "block") for what in ("sum", "min", "max"))

EXPRESSIONS = [
    "literal",
    "constant",
    "name",
    "cast",
    "unary",
    "binary",
    "compare",
    "logical",
    "choice",
    "index",
    "slice",
    "field",
    "builtin",
    "call",
    "compose",
    "lanewise",
    "named",
    "open slice",
    "column",
    "stored",
    "stepped",
    "comma",
    "string",
    "each",
    "across",
    "rearranged",
    "gathered",
]
STATEMENTS = [
    "declare",
    "bind",
    "assign",
    "update",
    "step",
    "perform",
    "lend",
    "swap",
    "if",
    "for",
    "while",
    "do",
    "switch",
    "break",
    "continue",
    "return",
    "share",
    "together",
    "size",
    "whole",
    "scatter",
    "launch",
]


class Array(NamedTuple):
    element: object
    length: int | None  # None if it is set at run time


class Vector(NamedTuple):
    element: str
    length: int
    name: str  # a complex number is a vector of two, with a name of its own


class Struct(NamedTuple):
    name: str
    fields: tuple  # of names and types


class Node(NamedTuple):
    """An expression, which has a type, or a statement."""

    kind: str
    type: object = None
    detail: object = None
    parts: tuple = ()


class Parameter(NamedTuple):
    name: str
    type: object  # of a buffer, its element's
    access: str = ""
    extents: tuple = ()
    small: bool = False  # its values are like indices
    twin: str = ""  # an input that may be passed in its place


class Function(NamedTuple):
    name: str
    parameters: tuple
    returns: object
    body: Node
    generic: bool = False
    waits: bool = False  # for the other lanes of its warp


class Program(NamedTuple):
    """In names that are the module's, `@` stands for the program's place in it."""

    seed: int
    structs: tuple
    tables: tuple  # of constant arrays, each a name node and its values
    functions: tuple
    parameters: tuple
    requires: tuple
    over: tuple  # an extent for each index, or else
    grid: tuple
    block: tuple
    body: Node
    geometry: str = "grid"  # or "threads" or "caller", which mean the same launch; or "pipeline"
    unchecked: bool = False
    kernels: tuple = ()  # that a pipeline launches, as functions of one element

    @property
    def is_pipeline(self):
        return self.geometry == "pipeline"


class Natural(str):
    """The name of an extent or an index, which the compiler knows is not negative."""


def is_complex(type):
    return isinstance(type, Vector) and type.name[0] == "c"


@functools.cache
def bits(scalar):
    return 8 if scalar == "bool" else int(scalar.lstrip("biuf"))


@functools.cache
def limits(integer):
    if integer in SIGNED:
        return -(1 << bits(integer) - 1), (1 << bits(integer) - 1) - 1
    return 0, 1 if integer == "bool" else (1 << bits(integer)) - 1


def promoted(scalar):
    if scalar == "T" or bits(scalar) >= 32:
        return scalar
    return "f32" if scalar in FLOATS else "i32"


def common(left, right):
    both = promoted(left), promoted(right)
    return next(t for t in ("T", "f64", "f32", "u64", "i64", "u32", "i32") if t in both)


def holds(target, source):
    """Whether a store needs no cast."""
    if target == source or target not in NUMBERS or source not in NUMBERS:
        return target == source
    if target in FLOATS:
        return source in INTEGERS or bits(source) < bits(target)
    keeps_sign = target in SIGNED or source in UNSIGNED
    return source in INTEGERS and bits(source) < bits(target) and keeps_sign


def name(text, type):
    return Node("name", type, text)


def natural(text):
    return name(Natural(text), "i64")


def literal(value, type):
    """A bare number, in a place where it takes this type."""
    return Node("literal", type, value)


def constant(value, type):
    return Node("constant", type, value)


def named(text, value, type):
    """A constant that has a name, or a question about a type."""
    return Node("named", type, (text, value))


def cast(type, operand):
    return Node("cast", type, None, (operand,))


def as_type(type, operand):
    return operand if operand.type == type else cast(type, operand)


def bare(node):
    """Without what leaves its value and its type as they are."""
    is_idle = node.kind == "pinned" or (node.kind, node.detail) == ("unary", "+")
    return bare(node.parts[0]) if is_idle else node


def root(place):
    """The variable that a place is in."""
    return root(place.parts[0]) if place.parts else place


def is_constant(node):
    """Whether the checker may know its value, and so refuse it as an index or a divisor."""
    if node.kind in ("name", "call"):
        return node.detail.startswith("TABLE")
    if node.kind == "builtin" and node.detail.startswith("get_"):
        return False
    if node.kind in ("choice", "logical") and is_constant(node.parts[0]):
        return True
    return node.detail in ("len", "sizeof") or all(map(is_constant, node.parts))


def is_fixed(node):
    """Whether the checker is sure to know its value."""
    return bare(node).kind in ("literal", "constant", "named")


def is_doubtful(node):
    return is_constant(node) and not is_fixed(node)


def is_step(node):
    return node.kind in ("binary", "unary") and node.detail in ("+", "-", "*", "/")


def has_minus(node):
    node = bare(node)
    passes = is_step(node) or node.kind == "choice"
    return passes and (node.detail == "-" or any(map(has_minus, node.parts[-2:])))


def signless(node):
    """With the cast that an unsigned difference needs, where its sign could be asked for."""
    is_refused = node.type in UNSIGNED and has_minus(node) and not crosses_signs(node)
    return cast(node.type, node) if is_refused else node


def may_wrap_below_zero(node):
    """Whether an integer has an unsigned step that could be refused on its way to a float."""
    node = bare(node)
    if node.type not in INTEGERS or not (is_step(node) or node.kind == "choice"):
        return False
    lowers = node.detail == "-" and (len(node.parts) == 1 or is_constant(node.parts[1]))
    return (lowers and node.type in UNSIGNED) or any(map(may_wrap_below_zero, node.parts[-2:]))


def is_unknown(node):
    """Whether the compiler must allow for every value of its type."""
    kind, type, detail, parts = bare(node)
    if kind == "cast":
        return (
            parts[0].type in INTEGERS and bits(parts[0].type) >= bits(type) and is_unknown(*parts)
        )
    if kind == "binary":
        return detail in "+-" and any(part.type == type and is_unknown(part) for part in parts)
    if kind in ("index", "field", "each"):
        return is_unknown(parts[0])
    return kind == "name" and not isinstance(detail, Natural) and not detail.startswith("TABLE")


def may_be_negative(node):
    """None where that depends on how closely the compiler follows ranges."""
    kind, type, detail, parts = bare(node)
    if type not in SIGNED or isinstance(detail, Natural):
        return False
    if kind in ("literal", "constant"):
        return detail < 0
    if kind == "binary" and detail == "-" and isinstance(parts[0].detail, Natural):
        return (parts[1].kind == "literal" and parts[1].detail > 0) or None
    return is_unknown(node) or None


def have_mixed_signs(left, right):
    is_unsigned = common(left.type, right.type) in UNSIGNED
    return is_unsigned and bool(may_be_negative(left) or may_be_negative(right))


def is_increment(product, number):
    """As in a generator of random numbers, which is meant to wrap."""
    is_large = number.kind == "literal" and number.detail > 2**28 and number.detail % 2
    return is_large and bare(product)[:3] == ("binary", number.type, "*")


def crosses_signs(node):
    """Whether it is unsigned, but goes by value on its way to a wider type."""
    kind, type, detail, parts = bare(node)
    by_value = kind in ("binary", "unary") and detail in ("+", "-", "*", "/")
    if type in UNSIGNED and kind == "builtin" and detail in ARITHMETIC:
        meets = detail in ("add", "subtract", "multiply") and have_mixed_signs(*parts)
        return meets or any(map(crosses_signs, parts))
    if type not in UNSIGNED or not (by_value or kind == "choice"):
        return False
    parts = parts[-2:]
    if detail == "+" and len(parts) == 2 and is_increment(*parts):
        return False
    if any(map(crosses_signs, parts)):
        return True
    is_hash = detail == "*" and not any(p.type == type and is_unknown(p) for p in parts)
    return len(parts) == 2 and have_mixed_signs(*parts) and not is_hash


def has_quotient(node, only_suspect=False):
    """Whether an integer is made from one; or from one that may be of constants or of arrays."""
    kind, type, detail, parts = bare(node)
    if type not in INTEGERS or kind not in ("binary", "unary", "choice", "builtin"):
        return False
    if detail == "/":
        is_plain = parts[0].kind == "name" and parts[1].kind in ("name", "literal")
        is_plain &= not isinstance(parts[0].detail, Natural)
        return not (only_suspect and is_plain)
    return any(has_quotient(part, only_suspect) for part in parts)


def meeting(left, right, sign=None):
    """Two operands, with a cast wherever they would be refused or their type would be in doubt."""
    type = common(left.type, right.type)
    if type in FLOATS:
        return tuple(
            cast(type, part) if has_quotient(part, True) or may_wrap_below_zero(part) else part
            for part in (left, right)
        )
    if type not in UNSIGNED or sign in ("&", "|", "^", "compare"):
        return left, right
    # A product with an unsigned constant is a hash, so it must be plain which are constants.
    is_clear = sign != "*" or any(
        part.type == type and (part.kind == "constant" or is_unknown(part))
        for part in (left, right)
    )
    allowed = (False, True) if is_clear else (False,)
    return tuple(p if may_be_negative(p) in allowed else cast(type, p) for p in (left, right))


def operation(kind, type, detail, *parts):
    """As a float, a u64 that has met a negative number has no one right result."""
    made = Node(kind, type, detail, parts)
    return cast(type, made) if type == "u64" and crosses_signs(made) else made


def unary(operator, operand):
    type = {"!": "bool", "+": operand.type}.get(operator, promoted(operand.type))
    return Node("unary", type, operator, (operand,))


def beside(left, right):
    return right if isinstance(right, Node) else literal(right, promoted(left.type))


def binary(operator, left, right):
    right = beside(left, right)
    if operator in ("/", ">>") and left.type == "i32" and is_doubtful(right):
        left = cast("i32", left)
    if operator == "<<" and left.type == "u32" and right.kind == "literal" and right.detail > 31:
        right = right._replace(kind="constant")
    if operator in ("<<", ">>"):
        return Node("binary", promoted(left.type), operator, (left, right))
    if operator in "&|^" and left.type == right.type == "bool":
        return Node("binary", "bool", operator, (left, right))
    left, right = meeting(left, right, operator)
    type = common(left.type, right.type)
    if operator in "/%" and have_mixed_signs(left, right) and left.type != "u64":
        type = "i64" if type == "u32" or left.type in SIGNED else type
    return operation("binary", type, operator, left, right)


def compared(side, other, operator):
    """With a cast where it could be C's test of a range, or its width would be in doubt."""
    if bare(other).kind in ("literal", "constant") and other.type == "u32":
        is_difference = (bare(side).kind, bare(side).detail) == ("binary", "-")
        if side.type == "i32" and (bare(other).detail >> 31 or is_difference):
            return cast("u32", side)
    if is_constant(other) and other.type not in FLOATS:
        side = signless(side)
    if side.type != "u32" or other.type in FLOATS or not crosses_signs(side):
        return side
    is_plain = (
        may_be_negative(other) is not None if operator in ("==", "!=") else bare(side).detail != "-"
    )
    return side if is_plain else cast("u32", side)


def compare(operator, left, right):
    sides = meeting(left, beside(left, right), "compare")
    return Node(
        "compare", "bool", operator, tuple(map(compared, sides, sides[::-1], [operator] * 2))
    )


def logical(operator, left, right):
    return Node("logical", "bool", operator, (left, right))


def choice(condition, then, otherwise):
    type = then.type
    if type != otherwise.type:
        then, otherwise = meeting(then, otherwise)
        type = common(then.type, otherwise.type)
        type = "i64" if type == "u32" and have_mixed_signs(then, otherwise) else type
    return operation("choice", type, None, condition, then, otherwise)


def index(base, *indices):
    type = base.type
    for _ in indices:
        type = type.element
    return Node("index", type, None, (base, *indices))


def field(base, position):
    return Node("field", base.type.fields[position][1], position, (base,))


def builtin(function, type, *arguments):
    if function in ("abs", "sign") or any(map(is_constant, arguments)):
        arguments = tuple(map(signless, arguments))
    if any(innermost(each) in FLOATS for each in (type, *(a.type for a in arguments))):
        arguments = tuple(cast(a.type, a) if may_wrap_below_zero(a) else a for a in arguments)
    return Node("builtin", type, function, arguments)


def pinned(node):
    """The same expression, which the reducer must leave alone."""
    return Node("pinned", node.type, None, (node,))


def statement(kind, *parts, detail=None):
    return Node(kind, None, detail, parts)


def block(*statements):
    return statement("block", *statements)


def view_of(parameter):
    type = parameter.type
    for extent in reversed(parameter.extents):
        type = Array(type, extent.detail if extent.kind == "literal" else None)
    return name(parameter.name, type)


def instantiate(node, type):
    """A generic function's body, for one type."""
    parts = tuple(instantiate(part, type) for part in node.parts)
    if node.kind == "binary":
        return binary(node.detail, *parts)
    return node._replace(type=type if node.type == "T" else node.type, parts=parts)


def innermost(type):
    return innermost(type.element) if isinstance(type, Array) else type


def each(view):
    return pinned(Node("each", innermost(view.type), None, (view,)))


def rank(node):
    """The number of axes of an array, or of an expression that is worked out for each element."""
    if node.kind == "each":
        return rank(node.parts[0])
    if isinstance(node.type, Array):
        return 1 + isinstance(node.type.element, Array)
    return max((rank(operand) for operand in operands(node)), default=0)


def operands(node):
    """The arrays that a formula takes an element at a time."""
    if node.kind == "each":
        yield node
    elif node.kind != "across":
        for part in node.parts:
            yield from operands(part)


def walk(node):
    yield node
    for part in node.parts:
        yield from walk(part)

"""The statements that the oracle judges, and their text."""

from typing import NamedTuple

INTEGERS = ("i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64")
# Significant bits, and the exponents of the least subnormal and of overflow.
FLOATS = {
    "f16": (11, -24, 16),
    "bf16": (8, -133, 128),
    "f32": (24, -149, 128),
    "f64": (53, -1074, 1024),
}
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
SHARES = {"quantile": (0.25,), "percentile": (90,)}  # the second argument of each
TABLE_LENGTH = 1009  # each element of `table` is its own index
FAR_LENGTH = 2**56  # the longest that a buffer may be


class Term(NamedTuple):
    """A variable, number, operator, call, cast or choice; an `index` into `table`; a `bound` of a
    slice of `far`; or a function of a `block`'s values or of a `whole` array."""

    kind: str
    detail: object
    parts: tuple = ()


class Variable(NamedTuple):
    name: str
    type: str
    rank: int  # in a pipeline; a kernel has an element of it


class Across(NamedTuple):
    """A whole-array function. Its operands are an array, and perhaps where that is not NaN."""

    function: str
    axis: int | None


class Statement(NamedTuple):
    term: Term
    type: str  # of the place that it is stored in
    form: str  # see specs.py


class Sheet(NamedTuple):
    """A program of statements that have the same variables, and are run one at a time."""

    seed: int
    setting: str  # "over", "block", "pipeline" or "sizes"
    variables: tuple
    statements: tuple


def limits(type):
    count = 2 ** int(type[1:])
    return (-count // 2, count // 2 - 1) if type[0] == "i" else (0, count - 1)


def walk(term):
    yield term
    for part in term.parts:
        yield from walk(part)


def variables_in(term):
    return list(dict.fromkeys(t.detail for t in walk(term) if t.kind == "variable"))


def operand_text(term):
    is_loose = term.kind in ("operator", "choice") or (term.kind == "number" and term.detail < 0)
    return f"({text(term)})" if is_loose else text(term)


def across_text(term):
    (function, axis), subject = term.detail, text(term.parts[0])
    if term.parts[1:]:
        subject = f"where({text(term.parts[1])}, {subject}, NAN)"
    options = "".join(f", {share}" for share in SHARES.get(function.removeprefix("nan"), ()))
    if axis is not None:
        keeps_shape = "cum" in function or function in ("sort", "diff")
        options += f", axis={axis}" + ", keepdims=true" * (not keeps_shape)
    return f"{function}({subject}{options})"


def text(term):
    kind, detail, parts = term
    match kind:
        case "variable":
            return detail.name
        case "number":
            return repr(detail)
        case "operator" if len(parts) == 1:
            return detail + operand_text(parts[0])
        case "operator":
            return f" {detail} ".join(map(operand_text, parts))
        case "cast":
            return f"({detail}){operand_text(parts[0])}"
        case "choice" if not detail:
            return "{} ? {} : {}".format(*map(operand_text, parts))
        case "index":
            return f"table[{text(parts[0])}]"
        case "bound":
            return f"len(far[:{text(parts[0])}])"
        case "whole":
            return across_text(term)
    return f"{detail}({', '.join(map(text, parts))})"

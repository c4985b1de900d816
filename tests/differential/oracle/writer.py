"""Writes the statements that a user might, with no thought for the types of their steps."""

import random

from .excuses import OF_FLOATS, holds, is_real, sources
from .terms import (
    COMPARISONS,
    FLOATS,
    INTEGERS,
    TABLE_LENGTH,
    Across,
    Sheet,
    Statement,
    Term,
    Variable,
    variables_in,
    walk,
)

# How many of each there are among 20 programs, and how many statements each has.
SETTINGS = {"over": (10, 20), "block": (2, 6), "pipeline": (5, 6), "sizes": (3, 5)}
COMMON_INTEGERS = INTEGERS + ("i32", "i32", "i32", "u32", "u8", "i64")
FUNCTIONS = {"min": 2, "max": 2, "abs": 1, "clamp": 3, "square": 1}
RARE_FUNCTIONS = {"add": 2, "subtract": 2, "multiply": 2, "negative": 1, "minimum": 2, "maximum": 2}
RARE_FUNCTIONS |= {"floor": 1, "ceil": 1}
ACROSS = ("sum", "sum", "sum", "mean", "mean", "min", "max", "cumsum", "var", "std")
RARE_ACROSS = ("prod", "cumprod", "sort", "median", "quantile", "percentile")


def number(value):
    return Term("number", value)


def operator(sign, *operands):
    return Term("operator", sign, operands)


def call(name, *operands):
    return Term("call", name, operands)


def cast(type, operand):
    return Term("cast", type, (operand,))


class Writer:
    def __init__(self, seed):
        self.seed, self.random = seed, random.Random(f"oracle {seed}")
        self.setting = self.random.choices(list(SETTINGS), [s[0] for s in SETTINGS.values()])[0]
        types = ["i32", "i32", *self.random.choices(COMMON_INTEGERS, k=4)]
        types += [] if self.setting == "sizes" else self.random.choices([*FLOATS, "f32"], k=3)
        ranks = (2, 2, 2, 2, 1, 0) if self.setting == "pipeline" else (0,)
        self.variables = [
            Variable(name, type, self.pick(*ranks) if name not in "ag" else ranks[0])
            for name, type in zip("abcdefghk", types, strict=False)
        ]

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *options):
        return self.random.choice(options)

    def weighted(self, *options):
        """Calls one of the functions, each given after its weight."""
        return self.random.choices(options[1::2], options[::2])[0]()

    def variable(self, types, rank=0):
        suited = [v for v in self.variables if v.type in types and v.rank >= rank]
        return Term("variable", self.random.choice(suited))

    def function(self, make, depth):
        table = FUNCTIONS if self.chance(0.75) else RARE_FUNCTIONS
        name = self.random.choice(list(table))
        if name == "clamp":
            return call(name, make(depth), *map(number, self.pick((0, 255), (-100, 100000))))
        return call(name, make(depth), *(self.beside(make, depth) for _ in range(table[name] - 1)))

    def choice(self, make, depth):
        spelling = self.pick(None, "where") if self.setting == "pipeline" else None
        return Term("choice", spelling, (self.test(0), make(depth), self.beside(make, depth)))

    def beside(self, make, depth):
        """A second operand."""
        if make == self.real:
            others = number(self.pick(0.5, 0.1, 2.0, 1e-8, 0.001, 255, 3)), self.integer(depth)
            return self.pick(*others, others[1], self.real(depth), self.real(depth))
        if self.chance(0.75):
            return self.integer(self.pick(0, depth))
        return number(self.pick(0, 1, 2, 3, 10, 255, 1000, 86400, 1000003, -1, 10**10))

    def test(self, depth):
        make = self.integer if self.setting == "sizes" else self.pick(self.integer, self.real)
        return operator(
            self.pick(*COMPARISONS[:4] * 2, "=="), make(depth), self.beside(make, depth)
        )

    # ---- Integers.

    def divisor(self):
        return self.pick(self.variable(INTEGERS), number(self.pick(2, 3, 8, 255, 1000, 1000003)))

    def bits(self, depth):
        first, count = self.integer(depth), number(self.pick(1, 4, 8, 16, 24))
        return self.weighted(
            3, lambda: operator(self.pick("<<", ">>", ">>"), first, count),
            2, lambda: operator(self.pick("&", "&", "|", "^"), first, number(self.pick(1, 0xFFFF))),
            1, lambda: operator(">>", operator("<<", first, count), count),
            1, lambda: operator("|", operator("<<", first, count), self.variable(INTEGERS)),
            1, lambda: operator("<<", number(1), operator("&", first, number(31))),
        )  # fmt: skip

    def lookup(self, depth):
        position, length = self.integer(depth), number(TABLE_LENGTH)
        if self.setting == "over" and self.chance(0.4):
            return Term("bound", None, (position,))
        forms = [call("remainder", position, length), operator("%", call("abs", position), length)]
        forms += [position, operator("%", position, length)] * (self.setting == "over")
        return Term("index", None, (self.pick(*forms),))

    def integer(self, depth):
        if depth <= 0:
            return self.variable(INTEGERS)
        depth -= 1 + self.chance(0.3)
        dividers = ("floor_divide", "remainder", "ceil_div", "fmod", "gcd")
        has_body = self.setting != "sizes"
        return self.weighted(
            12, lambda: self.arithmetic("+-**", self.integer, depth),
            3, lambda: operator(self.pick("/", "/", "%"), self.integer(depth), self.divisor()),
            3, lambda: self.function(self.integer, depth),
            1, lambda: call(self.pick(*dividers), self.integer(depth), self.divisor()),
            0.3, lambda: call("power", self.integer(depth), number(self.pick(2, 3))),
            0.2, lambda: call("sign", self.integer(depth)),
            0.5, lambda: operator("-", self.integer(depth)),
            2, lambda: self.choice(self.integer, depth),
            2, lambda: self.bits(depth),
            0.7, lambda: cast(self.pick("i64", "i64", "i32", "u64", "u32"), self.integer(depth)),
            0.4 * has_body, lambda: cast(self.pick("i32", "i64"), self.real(depth)),
            1.2 * has_body, lambda: self.lookup(depth + 1),
        )  # fmt: skip

    def arithmetic(self, signs, make, depth):
        operands = [make(depth), self.beside(make, depth)]
        return operator(self.pick(*signs), *operands[:: self.pick(1, 1, -1)])

    # ---- Floats.

    def of_floats(self, depth):
        name, operand = self.pick(*OF_FLOATS), self.pick(self.real, self.real, self.integer)(depth)
        if name in ("sqrt", "rsqrt", "log", "log1p"):
            operand = self.pick(call("abs", operand), operator("*", operand, operand))
        count = {"hypot": 1, "divide": 1, "fma": 2}.get(name, 0)
        return call(name, operand, *(self.beside(self.real, 0) for _ in range(count)))

    def real(self, depth):
        if depth <= 0:
            return self.variable(FLOATS)
        depth -= 1 + self.chance(0.3)
        fraction = operator("/", *map(number, self.pick((1, 2), (9, 5))))
        return self.weighted(
            10, lambda: self.arithmetic("+-**/", self.real, depth),
            2, lambda: operator(self.pick(*"*/+"), self.integer(depth + 1), number(0.1)),
            4, lambda: self.of_floats(depth),
            3, lambda: self.function(self.real, depth),
            2, lambda: self.choice(self.real, depth),
            1, lambda: cast(self.pick("f32", "f64", "f16"), self.either(depth + 1)),
            0.3, lambda: operator("-", self.real(depth)),
            0.1, lambda: operator("*", fraction, self.real(depth)),
        )  # fmt: skip

    def either(self, depth):
        return self.pick(self.integer, self.integer, self.real)(depth)

    # ---- Many values at once.

    def subject(self, make):
        """An expression of a whole array, which is often a product."""
        array = self.variable(FLOATS if make == self.real else INTEGERS, self.variables[0].rank)
        return self.pick(array, *(operator(sign, array, make(self.pick(0, 1))) for sign in "**-"))

    def across(self):
        make = self.pick(self.integer, self.real)
        function = self.pick(*(ACROSS if self.chance(0.8) else RARE_ACROSS))
        operands = (self.subject(make),)
        if "prod" in function:
            factor = operator("/", call("tanh", self.subject(self.real)), number(8))
            operands = (operator("+", factor, number(1)),)
        elif make == self.real and function != "sort" and self.chance(0.2):
            function, operands = f"nan{function}", (*operands, self.test(0))
        axes = (0, 1) if "cum" in function or function == "sort" else (0, 1, 1, None, None)
        return Term("whole", Across(function, self.pick(*axes)), operands)

    def gathered(self):
        if self.setting == "block":
            name = self.pick("warp_sum", "block_sum", "block_scan", "warp_min", "block_max")
            made = Term("block", name, (self.subject(self.pick(self.integer, self.real)),))
        elif self.chance(0.08):
            return Term("whole", Across("diff", 1), self.across().parts[:1])
        else:
            made = self.across()
        return self.pick(made, made, operator(self.pick(*"-*/"), self.either(0), made))

    # ---- Statements.

    def size(self):
        form = self.pick("requires", "requires", "over", "threads", "extent", "extent", "scratch")
        term, most = self.integer(self.pick(1, 2, 2)), number(1000)
        if form == "requires":
            term = operator(self.pick(*COMPARISONS[:4]), term, self.beside(self.integer, 1))
        elif form != "extent":
            term = self.pick(operator("%", term, most), call("min", term, most))
        return Statement(term, "i64", form)

    def store(self, term):
        types = sources(term)
        type = self.pick("f32", "f32", "f64", "f64", self.pick(*FLOATS))
        if not is_real(types) and self.chance(0.6):
            type = self.pick("i64", "i64", "i64", "i64", "u64", "i32", self.pick(*INTEGERS))
        if not holds(type, types) and self.chance(0.85):
            term = cast(type, term)
        if self.setting != "over" or self.chance(0.6):
            return Statement(term, type, "assign")
        old = [v for v in self.variables if v.type == type]
        if old and self.chance(0.5):
            return Statement(operator("+=", Term("variable", old[0]), term), type, "update")
        forms = ["declare", "argument"] + ["atomic"] * (type in ("i32", "i64", "u64", "f64"))
        return Statement(term, type, self.pick(*forms))

    def statement(self, position):
        if self.setting == "sizes":
            return self.size()
        # The library's pipelines are slow to build, so a program has few.
        if self.setting == "block" or (self.setting == "pipeline" and position < 2):
            return self.store(self.gathered())
        if self.chance(0.1):
            return Statement(self.test(self.pick(1, 2)), "u8", "assign")
        return self.store(self.either(self.pick(1, 2, 2, 3)))


def make_sheet(seed):
    writer = Writer(seed)
    statements = map(writer.statement, range(SETTINGS[writer.setting][1]))
    return Sheet(seed, writer.setting, tuple(writer.variables), tuple(statements))


def simpler_terms(term):
    """With one step replaced by an operand of the same sort."""
    kind, _, parts = term
    if kind not in ("whole", "block") and term.detail != "+=":
        for part in parts[kind == "choice" :]:
            if variables_in(part) and is_real(sources(part)) == is_real(sources(term)):
                yield part
    for i, part in enumerate(parts):
        keeps_rank = kind != "whole" or i
        for simpler in simpler_terms(part):
            if keeps_rank or any(variable.rank == 2 for variable in variables_in(simpler)):
                yield term._replace(parts=(*parts[:i], simpler, *parts[i + 1 :]))


def simpler_sheets(sheet):
    if len(sheet.statements) > 1:
        return [sheet._replace(statements=(statement,)) for statement in sheet.statements]
    (statement,) = sheet.statements
    terms = sorted(simpler_terms(statement.term), key=lambda term: len(list(walk(term))))
    # A size stays inside what keeps it small, and a requirement stays a comparison.
    terms = [t for t in terms if sheet.setting != "sizes" or t[:2] == statement.term[:2]]
    return [sheet._replace(statements=(statement._replace(term=term),)) for term in terms]

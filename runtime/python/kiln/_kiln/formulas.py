"""Works out the extent of an output, from the formula that compiler/emit/extents.c wrote.

Integers may be PyTorch's symbolic ones, which have the operators of `int`. The stub compares each
extent with its own result, so a mistake here is a refusal and never a wrong shape.
"""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

Formula = Any  # a number, a name, or [operation, type, operands...]


class UnknownOperation(Exception):
    pass


class Jump(Exception):
    """Its arguments are "break", "continue" or "return", and a value."""


def quotient(a: Any, b: Any) -> Any:
    if isinstance(a, float):
        return a / b
    a, a_sign = (a, 1) if a >= 0 else (-a, -1)
    b, b_sign = (b, 1) if b >= 0 else (-b, -1)
    return a // b * (a_sign * b_sign)


def extreme(plain: Callable[[Any, Any], Any], symbolic: str) -> Callable[[Any, Any], Any]:
    def choose(a: Any, b: Any) -> Any:
        is_plain = isinstance(a, int | float) and isinstance(b, int | float)
        return (plain if is_plain else getattr(sys.modules["torch"], symbolic))(a, b)

    return choose


OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": quotient,
    "%": lambda a, b: a % b if a >= 0 and b > 0 else a - quotient(a, b) * b,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": lambda a, count: a * 2 ** (count % 64),
    ">>": lambda a, count: a // 2 ** (count % 64),
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "!": operator.not_,
    "~": lambda a: -1 - a,
    "negate": operator.neg,
    "abs": abs,
    "min": extreme(min, "sym_min"),
    "max": extreme(max, "sym_max"),
    "ceil_div": lambda a, b: (a + b - 1) // b if b > 0 else -(a // -b),
    "convert": lambda a: a,
    "fit": lambda a: a,
    "index": operator.getitem,
    "fma": lambda a, b, c: a * b + c,
    "floor": math.floor,
    "ceil": math.ceil,
    "trunc": math.trunc,
    "rint": round,
    "round": lambda a: math.trunc(a + math.copysign(0.5, a)),
    "sqrt": math.sqrt,
    "log2": math.log2,
    "pow": math.pow,
}
INTEGERS = {f"{sign}{bits}": (sign == "i", bits) for sign in "iu" for bits in (8, 16, 32, 64)}


def as_type(name: str, value: Any) -> Any:
    """A symbolic integer is taken to fit. As a float it has to be given its present value."""
    if name in ("f32", "f64", "f16", "bf16"):
        return float(np.float32(float(value))) if name == "f32" else float(value)
    if name == "bool":
        return bool(value)
    if name not in INTEGERS or not isinstance(value, int | float | np.generic):
        return value
    is_signed, bits = INTEGERS[name]
    low = -(1 << bits - 1) if is_signed else 0
    return (int(value) - low) % (1 << bits) + low


class Frame:
    """One call's variables. `find` gives those of the kernel."""

    def __init__(self, find: Callable[[str], Any], variables: dict[str, Any]) -> None:
        self._find, self._variables = find, variables

    def value(self, formula: Formula) -> Any:
        if isinstance(formula, str):
            return self._variables[formula] if formula in self._variables else self._find(formula)
        if not isinstance(formula, list):
            return formula
        operation, result_type, *operands = formula
        if operation == "clz":
            width = INTEGERS[operands[0][1]][1] if isinstance(operands[0], list) else 64
            return width - (int(self.value(operands[0])) % (1 << width)).bit_length()
        if operation in OPERATIONS:
            return as_type(result_type, OPERATIONS[operation](*map(self.value, operands)))
        if operation == "field":
            return as_type(result_type, self.value(operands[0])[operands[1]])
        return self._control(operation, operands)

    def _control(self, operation: str, operands: list[Formula]) -> Any:
        if operation == "if":
            return self.value(operands[1] if self.value(operands[0]) else operands[2])
        if operation == "=":
            self._variables[operands[0]] = self.value(operands[1])
            return self._variables[operands[0]]
        if operation == "block":
            return [None, *map(self.value, operands)][-1]
        if operation == "call":
            return self._call(operands[0], operands[1::2], operands[2::2])
        if operation in ("while", "do"):
            return self._loop(operation == "do", *operands)
        if operation in ("break", "continue", "return"):
            raise Jump(operation, *map(self.value, operands))
        raise UnknownOperation(operation)

    def _call(self, body: Formula, names: list[str], arguments: list[Formula]) -> Any:
        variables = dict(zip(names, map(self.value, arguments), strict=True))
        try:
            return Frame(self._find, variables).value(body)
        except Jump as jump:
            return jump.args[1]

    def _loop(self, skips_test: bool, condition: Formula, body: Formula, step: Formula) -> Any:
        while skips_test or self.value(condition):
            skips_test = False
            try:
                self.value(body)
            except Jump as jump:
                if jump.args[0] == "return":
                    raise
                if jump.args[0] == "break":
                    break
            self.value(step)


def evaluate(formula: Formula, find: Callable[[str], Any]) -> Any:
    return Frame(find, {}).value(formula)

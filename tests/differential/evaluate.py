"""Runs a program without the compiler, by turning its tree into Python."""

import itertools
import math
from typing import NamedTuple

import semantics
import tree
from collectives import collective, is_collective
from semantics import Fault, Unspecified
from tree import FLOATS, INTEGERS, SCALARS, Array, Struct, Vector, bits, innermost, limits
from widths import has_product, is_exact, typed_operands, widened

MAX_PASSES = 30000  # of all loops in a launch
COORDINATES = ("get_local_id", "get_local_size", "get_group_id", "get_num_groups")


def zero(type):
    if isinstance(type, Struct):
        return [zero(part) for _, part in type.fields]
    if isinstance(type, Array | Vector):
        return [zero(type.element) for _ in range(type.length)]
    return semantics.fit(type, 0)


def fitted(type, code):
    """For the exact result of an integer operation, or a double."""
    if type in INTEGERS:
        low, high = limits(type)
        return f"((({code}) + {-low} & {high - low}) - {-low})" if low else f"(({code}) & {high})"
    return f"single({code})" if type == "f32" else f"({code})"


def converted(type, source, code):
    if type == source or (type in INTEGERS and tree.holds(type, source)):
        return code
    if type == "bool":
        return f"({code} != 0)"
    if type in FLOATS:
        return f"rounded({type!r}, {code})"
    return f"saturate({type!r}, {code})" if source in FLOATS else fitted(type, code)


def is_product(node, type):
    return widened(node, type)[:3] == ("binary", type, "*")


class Wait(NamedTuple):
    """What a thread yields at a warp or block operation."""

    path: tuple
    name: str
    type: str | None
    operands: tuple
    zero: object  # what a shuffle gives for a lane that is gone


class Translation:
    def __init__(self, program):
        self.program = program
        self.functions = {function.name: function for function in program.functions}
        self.scope = {**vars(semantics), "nan": math.nan, "inf": math.inf, "Wait": Wait}
        self.scope.update((table.detail.replace("@", ""), v) for table, v in program.tables)
        self.lines, self.statements, self.references, self.returns = [], [], (), None
        self.elements = {}  # the name of each array's element, in a formula
        self.fuses = True
        # Lanes meet where their paths are equal: the calls, loops and passes that they are in, and
        # then the operation. Those are numbered in the order in which a thread comes to them.
        self.path, self.numbers = "*_path, ", itertools.count()
        for function in program.functions:
            for type in tree.NUMBERS if function.generic else [""]:
                self.function(function, type)
        self.references = [p.name for p in program.parameters if p.access and not p.extents]
        for kernel in program.kernels:
            self.launched(kernel)
        self.fuses = not program.is_pipeline
        self.add(0, "def kernel(_path=()):", None)
        self.statement(1, program.body)
        self.add(1, "yield from ()", None)
        exec(compile("\n".join(self.lines).replace("@", ""), "<program>", "exec"), self.scope)

    def add(self, depth, line, statement):
        self.lines.append(" " * depth + line)
        self.statements.append(statement)

    def function(self, function, type):
        names = ", ".join(parameter.name for parameter in function.parameters)
        self.references = [p.name for p in function.parameters if p.access and not p.extents]
        self.returns = type or function.returns
        self.add(0, f"def {function.name}{type}({names}, _path=()):", None)
        for array in (p for p in function.parameters if p.extents):
            self.add(1, f"{array.extents[0].detail} = len({array.name})", None)
        self.statement(1, tree.instantiate(function.body, type) if type else function.body)
        if function.waits:
            self.add(1, "yield from ()", None)

    def launched(self, kernel):
        self.add(0, f"def {kernel.name}(a, x, y):", None)
        axes = range(len(kernel.parameters[-1].extents))
        for axis in axes:
            self.add(1 + axis, f"for i{axis} in range(len(y{'[0]' * axis})):", None)
        self.statement(1 + len(axes), kernel.body)

    # ---- Expressions.

    def as_type(self, type, node):
        node = widened(node, type)
        return converted(type, node.type, self.value(node))

    def position(self, node):
        return self.value(widened(node, "i64"))

    def stored(self, type, node):
        if isinstance(type, Vector) and isinstance(node.type, Array):
            return f"lanes({self.value(node)}, {type.length})"
        if type not in SCALARS:
            return f"copy({self.value(node)})"
        return self.as_type(type, node)

    def real_arithmetic(self, type, sign, left, right):
        for side, (product, other) in enumerate(((left, right), (right, left))):
            if sign in "+-" and self.fuses and is_product(product, type):
                a, b, c = (self.as_type(type, part) for part in (*tree.bare(product).parts, other))
                a, c = (f"{sign}{a}", c) if side else (a, f"{sign}{c}")
                return f"FUSED[{type!r}]({a}, {b}, {c})"
        a, b = self.as_type(type, left), self.as_type(type, right)
        return fitted(type, f"ratio({a}, {b})" if sign == "/" else f"{a} {sign} {b}")

    def arithmetic(self, type, sign, left, right):
        if type in FLOATS:
            return self.real_arithmetic(type, sign, left, right)
        if sign in "/%" and tree.have_mixed_signs(left, right) and "u64" in (left.type, right.type):
            a, b = (self.as_type(f"{part.type[0]}64", part) for part in (left, right))
            return fitted(type, f"{'quotient' if sign == '/' else 'remainder'}({a}, {b})")
        a = self.as_type(type, left)
        if sign in ("<<", ">>"):
            function = "shift_left" if sign == "<<" else "shift_right"
            return fitted(type, f"{function}({a}, {self.value(right)}, {bits(type)})")
        b = self.as_type(type, right)
        function = {"/": "quotient", "%": "remainder"}.get(sign)
        return fitted(type, f"{function}({a}, {b})" if function else f"{a} {sign} {b}")

    def compare(self, node):
        met = tree.common(*(part.type for part in node.parts))

        def side(part, other):
            if met in FLOATS:
                return self.as_type("f64" if part.type in INTEGERS else met, part)
            is_small = other.kind == "literal" and -(2**31) <= other.detail < 2**31
            is_wide = bits(other.type) == 64 and not is_small
            is_wide |= has_product(part)
            if part.type == "u32" and tree.crosses_signs(part):
                is_wide |= node.detail not in ("==", "!=") or bool(tree.may_be_negative(other))
            return self.position(part) if is_wide else self.value(part)

        return f"({side(*node.parts)} {node.detail} {side(*node.parts[::-1])})"

    def lanewise(self, node):
        lane, (left, right) = node.type.element, node.parts
        a, b = tree.name("_a", lane), tree.name("_b", lane)
        each = self.as_type(lane, tree.binary(node.detail, a, b))
        other = self.value(right) if right.type == node.type else f"[{self.value(right)}] * 16"
        return f"[{each} for _a, _b in zip({self.value(left)}, {other})]"

    def place(self, node):
        """The list that holds a place, and the position in it."""
        if node.kind == "pinned":
            return self.place(node.parts[0])
        if node.kind == "name":
            return f"{node.detail}, 0"
        if node.kind == "field":
            return f"{self.value(node.parts[0])}, {node.detail}"
        array = self.value(node.parts[0])
        for part in node.parts[1:-1]:
            array = f"load({array}, {self.position(part)})"
        return f"{array}, {self.position(node.parts[-1])}"

    def here(self):
        return f"({self.path}{next(self.numbers)})"

    def builtin(self, node):
        _, type, name, parts = node
        if name.startswith("atomic_"):
            rest = "".join(f", {self.value(part)}" for part in parts[1:])
            return f"atomic({name!r}, {parts[0].type!r}, {self.place(parts[0])}{rest})"
        typed = typed_operands(node)
        operands = "".join(f"{self.as_type(type, part)}, " for part in typed)
        operands += "".join(f"{self.value(part)}, " for part in parts[len(typed) :])
        if name == "copy":
            return f"snapshot({operands})"
        if name == "printf":
            return f"_print({operands})"
        if name == "format":
            return f"format_into({operands})"
        if name.startswith("get_"):
            return f"_thread[{name!r}][{operands[:-2] or 0}]"
        if is_collective(name):
            scalar, gone = type if type in SCALARS else None, type and zero(type)
            return f"(yield Wait({self.here()}, {name!r}, {scalar!r}, ({operands}), {gone}))"
        if name == "bitcast":
            return f"bitcast({type!r}, {parts[0].type!r}, {operands})"
        function = f"_builtin{len(self.scope)}"
        self.scope[function] = semantics.builtin(name, type if typed else parts[0].type, type)
        return f"{function}({operands})"

    def call(self, node, first=None):
        function = self.functions.get(node.detail)
        if function is None:
            return f"{node.detail}(copy({self.value(node.parts[0])}))"
        type = node.type if function.generic else ""
        arguments = [
            self.value(part) if p.access or type else self.stored(p.type, part)
            for p, part in zip(function.parameters, node.parts, strict=True)
        ]
        called = f"{function.name}{type}({', '.join([first or arguments[0], *arguments[1:]])}"
        return f"(yield from {called}, {self.here()}))" if function.waits else f"{called})"

    def formula(self, type, node):
        """The lists that hold its value for each element of its arrays."""
        arrays = list(dict.fromkeys(tree.operands(node)))
        views = "".join(f", {self.value(array.parts[0])}" for array in arrays)
        outer, self.elements = self.elements, {a: f"_e{i}" for i, a in enumerate(arrays)}
        code = f"lambda {', '.join(self.elements.values())}: {self.stored(type, node)}"
        self.elements = outer
        return f"element_wise({code}{views})"

    def across(self, node):
        (subject,) = node.parts
        return f"across(*{node.detail}, {subject.type!r}, {self.formula(subject.type, subject)})"

    def stepped(self, node):
        variable = self.value(node.parts[0])
        changed = fitted(node.type, f"{variable} {node.detail[1]} 1")
        return f"({variable}, {variable} := {changed})[{int(node.detail[0] != 'x')}]"

    def value(self, node):
        kind, type, detail, parts = node
        if is_exact(node):
            return self.as_type(type, node)
        match kind:
            case "named":
                return f"({semantics.fit(type, detail[1])!r})"
            case "string" if type:
                return str(list(detail.encode().ljust(type.length, b"\0")))
            case "string":
                return repr(detail)
            case "each":
                return self.elements[node]
            case "stored":
                return f"({self.value(parts[0])} := {self.stored(type, parts[1])})"
            case "comma":
                return f"({self.value(parts[0])}, {self.value(parts[1])})[1]"
            case "rearranged":
                return f"rearranged({detail!r}, {self.value(parts[0])})"
            case "gathered":
                places = self.formula(parts[1].type, parts[1])
                return f"as_array({self.value(parts[0])}).take({places}, {detail}).tolist()"
            case "column":
                return f"Column({self.value(parts[0])}, {self.position(parts[1])})"
            case "open slice":
                return f"open_slice({self.value(parts[0])}, {detail!r}, {self.position(parts[1])})"
            case "literal" | "constant":
                return f"({semantics.fit(type, detail)!r})"
            case "name":
                return f"{detail}[0]" if detail in self.references else detail
            case "pinned":
                return self.value(parts[0])
            case "cast":
                return self.as_type(type, parts[0])
            case "unary" if detail == "+":
                return self.value(parts[0])
            case "unary" if detail == "!":
                return f"(not {self.value(parts[0])})"
            case "unary":
                return fitted(type, f"{detail}(+{self.as_type(type, parts[0])})")
            case "binary":
                return self.arithmetic(type, detail, *parts)
            case "logical":
                a, b = map(self.value, parts)
                return f"bool({a} {'and' if detail == '&&' else 'or'} {b})"
            case "choice":
                condition = self.value(parts[0])
                then, otherwise = (
                    self.as_type(type, part) if type in SCALARS else self.value(part)
                    for part in parts[1:]
                )
                return f"({then} if {condition} else {otherwise})"
            case "index" | "field":
                return f"load({self.place(node)})"
            case "slice":
                return f"Slice({self.value(parts[0])}, {', '.join(map(self.position, parts[1:]))})"
            case "compose":
                is_struct = isinstance(type, Struct)
                types = [t for _, t in type.fields] if is_struct else [type.element] * type.length
                given = ", ".join(map(self.stored, types, parts))
                return f"([{given}] + {zero(type)[len(parts) :]})"
        return getattr(self, kind)(node)

    # ---- Statements.

    def assignment(self, target, code):
        while target.kind == "pinned":
            target = target.parts[0]
        if target.type not in SCALARS:
            return f"overwrite({self.value(target)}, {code})"
        if target.kind == "name":
            return f"{self.value(target)} = {code}"
        return f"put({self.place(target)}, {code})"

    def swap(self, *places):
        """Both are found before either changes."""
        steps, names = [], []
        for i, place in enumerate(map(tree.bare, places)):
            if place.kind != "name":
                steps.append(f"_array{i}, _at{i} = {self.place(place)}; at(_array{i}, _at{i})")
            names.append(self.value(place) if place.kind == "name" else f"_array{i}[_at{i}]")
        return "; ".join([*steps, "{0}, {1} = {1}, {0}".format(*names)])

    def simple(self, node):
        kind, _, detail, parts = node
        target = parts[0] if parts else None
        match kind:
            case "declare":
                value = parts[1:] and self.stored(target.type, parts[1])
                return f"{self.value(target)} = {value or zero(target.type)}"
            case "share":
                cleared = f"filled({zero(target.type.element)}, {self.value(parts[1])})"
                return f"{self.value(target)} = _shared.setdefault({id(node)}, {cleared})"
            case "size":
                lengths = ", ".join(map(self.value, parts[1:]))
                return f"{self.value(target)} = filled({zero(innermost(target.type))}, {lengths})"
            case "whole" if detail == "auto":
                return f"{self.value(target)} = {self.formula(parts[1].type, parts[1])}"
            case "whole":
                value = tree.binary(detail, tree.each(target), parts[1]) if detail else parts[1]
                return (
                    f"spread({self.value(target)}, {self.formula(innermost(target.type), value)})"
                )
            case "scatter":
                type = innermost(target.type)
                places, value = self.formula(parts[1].type, parts[1]), self.formula(type, parts[2])
                return f"scatter({detail!r}, {type!r}, {self.value(target)}, {places}, {value})"
            case "launch":
                source = self.formula(parts[1].type, parts[1])
                return f"{detail}({self.value(target)}, {source}, {self.value(parts[2])})"
            case "bind":
                return f"{self.value(target)} = {self.value(parts[1])}"
            case "assign":
                return self.assignment(target, self.stored(target.type, parts[1]))
            case "update" | "step":
                value = tree.binary(detail, target, parts[1] if kind == "update" else 1)
                return self.assignment(target, self.stored(target.type, value))
            case "swap" if target.type in SCALARS:
                return self.swap(*parts)
            case "swap":
                return f"swap_arrays({self.value(target)}, {self.value(parts[1])})"
            case "perform":
                return self.value(target)
            case "lend":
                variable = self.value(target.parts[0])
                return f"_lent = [{variable}]; {self.call(target, '_lent')}; {variable} = _lent[0]"
            case "return" if parts:
                return f"return {self.stored(self.returns, target)}"
        return kind

    def loop(self, depth, node, test, step, body):
        again, outer = f"_passes{depth}", self.path
        self.path += f"{next(self.numbers)}, {again}, "
        self.add(depth, f"{again} = 0", node)
        self.add(depth, "while _count_pass():", node)
        self.add(depth + 1, f"if {again}: {step}", node)
        self.add(depth + 1, f"{again} += 1", node)
        tested = f"{again} > 1" if node.kind == "do" else "True"
        self.add(depth + 1, f"if {tested} and not {self.value(test)}: break", node)
        self.statement(depth + 1, body)
        self.path = outer

    def switch(self, depth, node):
        labels, subject = node.detail, f"_subject{depth}"
        self.add(depth, f"{subject} = {self.value(node.parts[0])}", node)
        self.add(depth, f"{subject} = {subject} if {subject} in {labels} else None", node)
        self.add(depth, "for _ in (0,):", node)
        for i, body in enumerate(node.parts[1:]):
            self.add(depth + 1, f"if {subject} in {labels[: i + 1]}:", node)
            self.statement(depth + 2, body)

    def statement(self, depth, node):
        kind, _, _, parts = node
        match kind:
            case "block" | "together":
                self.add(depth, "pass", node)
                for part in parts:
                    self.statement(depth, part)
            case "if":
                self.add(depth, f"if {self.value(parts[0])}:", node)
                self.statement(depth + 1, parts[1])
                self.add(depth, "else:", node)
                self.statement(depth + 1, parts[2])
            case "for":
                self.add(depth, self.simple(parts[0]), node)
                self.loop(depth, node, parts[1], self.simple(parts[2]), parts[3])
            case "while" | "do":
                self.loop(depth, node, parts[0], "pass", parts[1])
            case "switch":
                self.switch(depth, node)
            case _:
                self.add(depth, self.simple(node), node)


class Outcome(NamedTuple):
    refused: bool
    faults: dict  # the kernel's statement at which each thread stopped, by its coordinates
    buffers: dict
    printed: list
    misses_lanes: bool = False  # a shuffle read one that was gone


class Evaluator(Translation):
    def compute(self, node, values):
        return eval(self.value(node), self.scope, values)

    def count_pass(self):
        self.passes += 1
        if self.passes > MAX_PASSES:
            raise Unspecified("it runs too long")
        return True

    def print(self, pattern, *values):
        self.printed.append((pattern % values).removesuffix("\n"))

    def resume(self, thread, coordinates, value=None):
        """Returns what the thread then waits for, or None if it has ended."""
        try:
            return thread.send(value)
        except StopIteration:
            return None
        except Fault as fault:
            self.faults[coordinates] = self.statements[fault.__traceback__.tb_next.tb_lineno - 1]
            return None

    def run_block(self, group, grid, block):
        self.scope["_shared"] = {}
        places = [place[::-1] for place in itertools.product(*map(range, block[::-1]))]
        threads = {
            i: (self.scope["kernel"](), self.coordinates(place, block, group, grid))
            for i, place in enumerate(places)
        }

        results, waits = dict.fromkeys(threads), {}
        while results:
            for i, result in results.items():
                thread, self.scope["_thread"] = threads[i]
                if wait := self.resume(thread, places[i] + group, result):
                    waits[i] = wait
            results = self.meet(waits) if waits else {}

    def meet(self, waits):
        """Carries out the earliest operation, and gives the results of those who are at it."""
        first = min(waits.values(), key=lambda wait: wait.path)
        met = {i: waits.pop(i).operands for i in sorted(waits) if waits[i].path == first.path}
        results = dict(zip(met, map(collective(first.name, first.type, met), met), strict=True))
        self.misses_lanes |= first.zero is not None and None in results.values()
        return {i: semantics.copy(first.zero if v is None else v) for i, v in results.items()}

    def coordinates(self, place, block, group, grid):
        known = dict(zip(COORDINATES, (place, block, group, grid), strict=True))
        known["get_global_id"] = [g * b + p for g, b, p in zip(group, block, place, strict=True)]
        known["get_global_size"] = [g * b for g, b in zip(grid, block, strict=True)]
        axes = max(len(self.program.block), len(self.program.grid))
        known["get_work_dim"] = [3 if self.program.geometry == "caller" and axes > 1 else axes]
        return known

    def launch(self, values):
        """`values` has each parameter's and each extent's. It raises Unspecified."""
        program, scope = self.program, self.scope
        values = semantics.copy(values)
        for parameter in program.parameters:
            if isinstance(values[parameter.name], str):
                values[parameter.name] = scope[values[parameter.name].replace("@", "")]
        scope.update(values, _count_pass=self.count_pass, _print=self.print)
        scope.update((name, [values[name]]) for name in self.references)
        self.passes, self.faults, self.printed, self.misses_lanes = 0, {}, [], False
        if not all(self.compute(condition, values) for condition in program.requires):
            return Outcome(True, {}, values, [])
        over, grid, block = (
            [self.compute(node, values) for node in nodes]
            for nodes in (program.over, program.grid, program.block)
        )
        if over or program.is_pipeline:
            for indices in itertools.product(*map(range, over)):
                scope.update((f"i{axis}", i) for axis, i in enumerate(indices))
                self.resume(scope["kernel"](), indices)
        else:
            grid, block = (*grid, 1, 1)[:3], (*block, 1, 1)[:3]
            for group in itertools.product(*map(range, grid)):
                self.run_block(group, grid, block)
        if self.faults and program.unchecked:
            raise Unspecified("what an index out of range does with the checks off")
        values.update((name, scope[name][0]) for name in self.references)
        return Outcome(False, self.faults, values, self.printed, self.misses_lanes)

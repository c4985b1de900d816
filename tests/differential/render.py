"""Writes programs as a spec, with one statement to a line."""

import itertools
import json
import math

import dialects
import semantics
import tree
from tree import FLOATS, Array

LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
PRECEDENCE = {sign: level for level, signs in enumerate(LEVELS, 1) for sign in signs.split()}
PREFIX, POSTFIX = len(LEVELS) + 1, len(LEVELS) + 2


def type_name(type):
    if isinstance(type, Array):
        return type_name(type.element)
    return type if isinstance(type, str) else type.name


def lengths(type):
    return f"[{type.length}]{lengths(type.element)}" if isinstance(type, Array) else ""


def number(value):
    if isinstance(value, float) and not math.isfinite(value):
        return "NAN" if math.isnan(value) else "-INFINITY" if value < 0 else "INFINITY"
    return repr(value)


def listed(nodes):
    return ", ".join(map(text, nodes))


def spell(node):
    """The text of an expression, and how tightly it binds."""
    kind, type, detail, parts = node
    match kind:
        case "constant" if type == "bool":
            return ("true" if detail else "false"), POSTFIX
        case "constant":
            return f"({type}){number(float(detail) if type in FLOATS else detail)}", PREFIX
        case "literal":
            return number(detail), PREFIX
        case "name":
            return detail, POSTFIX
        case "named":
            return f"({type}){detail[0]}", PREFIX
        case "string":
            return json.dumps(detail), POSTFIX
        case "stored":
            return f"({text(parts[0])} = {text(parts[1])})", POSTFIX
        case "stepped":
            return f"({detail.replace('x', text(parts[0]))})", POSTFIX
        case "comma":
            return f"({listed(parts)})", POSTFIX
        case "column":
            return f"{text(parts[0], POSTFIX)}[:, {text(parts[1])}]", POSTFIX
        case "open slice":
            bounds = ("{}:" if detail == "low" else ":{}").format(text(parts[1], 1))
            return f"{text(parts[0], POSTFIX)}[{bounds}]", POSTFIX
        case "rearranged":
            return detail.format(text(parts[0], POSTFIX)), POSTFIX
        case "gathered":
            return f"{text(parts[0], POSTFIX)}[{'..., ' * detail}{text(parts[1])}]", POSTFIX
        case "across":
            function, axis, keeps, option = detail
            options = f", {option}" * bool(option) + f", axis={axis}" * (axis is not None)
            first = "3 * arange(300), " * (function == "searchsorted")
            call = f"{function}({first}{text(parts[0])}{options}{', keepdims=True' * keeps})"
            return semantics.ROUNDING.get(function, "{}").format(call), POSTFIX
        case "choice" if tree.rank(parts[0]) and len(text(parts[0])) % 2:
            return f"where({listed(parts)})", POSTFIX
        case "compose" if detail:
            pairs = zip(type.fields, parts, strict=False)
            given = ", ".join(f".{field} = {text(part)}" for (field, _), part in pairs)
            return f"({type.name}){{{given}}}", PREFIX
        case "pinned" | "each":
            return spell(parts[0])
        case "cast":
            return f"({type_name(type)}){text(parts[0], PREFIX)}", PREFIX
        case "unary":
            return detail + text(parts[0], POSTFIX), PREFIX
        case "binary" | "compare" | "logical":
            level = PRECEDENCE[detail]
            left = text(parts[0], PRECEDENCE["<<"] if kind == "compare" else level)
            right = text(parts[1], PRECEDENCE["<<"] if kind == "compare" else level + 1)
            return f"{left} {detail} {right}", 3 if kind == "compare" else level
        case "lanewise":
            return (
                f"({type.name})({text(parts[0], PREFIX)} {detail} {text(parts[1], PREFIX)})",
                PREFIX,
            )
        case "choice":
            return f"{text(parts[0], 1)} ? {text(parts[1], 1)} : {text(parts[2])}", 0
        case "index" if detail:
            return f"{text(parts[0], POSTFIX)}.{detail}", POSTFIX
        case "index":
            return f"{text(parts[0], POSTFIX)}[{listed(parts[1:])}]", POSTFIX
        case "slice":
            return f"{text(parts[0], POSTFIX)}[{text(parts[1], 1)}:{text(parts[2], 1)}]", POSTFIX
        case "field":
            return f"{text(parts[0], POSTFIX)}.{parts[0].type.fields[detail][0]}", POSTFIX
        case "builtin" if detail == "bitcast":
            return f"bitcast({type}, {text(parts[0])})", POSTFIX
        case "builtin" | "call":
            return f"{detail}({listed(parts)})", POSTFIX
        case "compose":
            return f"{{{listed(parts)}}}", POSTFIX
    raise ValueError(kind)


def text(node, least=0):
    spelling, level = spell(node)
    return spelling if level >= least else f"({spelling})"


def simple(node):
    kind, _, detail, parts = node
    match kind:
        case "share" | "size":
            start = f"{type_name(parts[0].type)} {text(parts[0])}[{listed(parts[1:])}]"
            return ("shared " if kind == "share" else "") + start
        case "whole" if detail == "auto":
            return f"auto {text(parts[0])} = {text(parts[1])}"
        case "scatter" if detail == "add":
            return f"add_at({listed(parts)})"
        case "scatter":
            places = f"unique({text(parts[1])})" if detail == "unique" else text(parts[1])
            return f"{text(parts[0], POSTFIX)}[{places}] = {text(parts[2])}"
        case "launch" | "swap":
            return f"{detail or kind}({listed(parts)})"
        case "declare":
            variable = parts[0].parts[0]
            start = f"{type_name(variable.type)} {variable.detail}{lengths(variable.type)}"
            start = f"auto {variable.detail}" if detail else start
            value = f" = {text(parts[1])}" if parts[1:] else ""
            return start + value
        case "bind":
            return f"auto {text(parts[0])} = {text(parts[1])}"
        case "assign" | "update" | "whole":
            return f"{text(parts[0])} {detail or ''}= {text(parts[1])}"
        case "step":
            return text(parts[0]) + detail * 2
        case "perform" | "lend":
            return text(parts[0])
    return f"{kind} {listed(parts)}".strip()


def over(extents):
    indices = ", ".join(f"i{axis}: {text(extent)}" for axis, extent in enumerate(extents))
    return indices and f"{{{indices}}}"


class Spec:
    def __init__(self, programs):
        self.lines = []
        self.line_of = {}  # by a program's place and a statement's id
        self.texts = [""] * len(programs)  # each program's lines
        self.place, self.seed, self.generic = 0, 0, None
        for key, write in (
            ("structs", self.structs),
            ("constants", self.tables),
            ("functions", self.functions),
            ("kernels", self.kernels),
            ("pipelines", self.pipelines),
        ):
            self.add(0, f"{key}:")
            for place, program in enumerate(programs):
                self.place, self.seed, first = place, program.seed, len(self.lines)
                write(program)
                self.texts[place] += "\n".join(self.lines[first:]) + "\n"
            if self.lines[-1] == f"{key}:":
                self.lines.pop()

    def __str__(self):
        return "\n".join(self.lines) + "\n"

    def add(self, depth, line):
        if depth > 2 and self.generic:
            line = dialects.renamed(line, {self.generic: "E"})
        if depth > 2:
            line = dialects.respelled(line, self.seed)
        self.lines.append("  " * depth + line.replace("@", str(self.place)))

    def structs(self, program):
        for struct in program.structs:
            self.add(1, f"{struct.name}:")
            for name, type in struct.fields:
                self.add(2, f"{name}: {type_name(type)}{lengths(type)}")

    def tables(self, program):
        for table, values in program.tables:
            type = type_name(table.type) + lengths(table.type)
            self.add(1, f'{table.detail}: {{type: "{type}", value: {json.dumps(values)}}}')

    def routine(self, name, parameters, keys, body):
        self.add(1, f"{name}:")
        self.add(2, "params:")
        for p in parameters:
            shape = f"[{listed(p.extents)}]" if p.extents or (p.access and name == "k@") else ""
            self.add(3, f"{p.name}: {p.access} {type_name(p.type)}{shape}".replace("  ", " "))
        if name == "k@":
            self.add(3, "far: in strided u8[distance]")  # see Memory.repeated
        for key, value in keys.items():
            if value:
                self.add(2, f"{key}: {value}")
        self.add(2, "body: |")
        self.statement(3, body)

    def functions(self, program):
        for function in program.functions:
            keys = {"types": function.generic and "[T]", "returns": function.returns}
            self.routine(function.name, function.parameters, keys, function.body)

    def kernels(self, program):
        for kernel in program.kernels:
            keys = {"over": over(kernel.parameters[-1].extents)}
            self.routine(kernel.name, kernel.parameters, keys, kernel.body)
        if not program.is_pipeline:
            self.main(program)

    def pipelines(self, program):
        if program.is_pipeline:
            self.main(program)

    def main(self, program):
        self.generic = dialects.generic_type(program.seed)
        grid, block = ([text(part) for part in parts] for parts in (program.grid, program.block))
        keys = {
            "types": self.generic and f"{{E: [{self.generic}]}}",
            "over": over(program.over),
            "requires": [text(condition) for condition in program.requires],
            "checks": program.unchecked and "off",
        }
        if program.geometry == "grid":
            keys.update(grid=grid, block=block)
        elif program.geometry == "threads":
            pairs = itertools.zip_longest(grid, block, fillvalue=1)
            keys.update(threads=[f"({count}) * {size}" for count, size in pairs], block=block)
        self.routine("k@", program.parameters, keys, program.body)
        self.generic = None

    def braced(self, depth, opening, body, closing="}"):
        self.add(depth, opening + " {")
        self.statement(depth + 1, body)
        self.add(depth, closing)

    def statement(self, depth, node):
        kind, _, detail, parts = node
        if kind == "for" and detail:
            self.add(depth, f"#pragma {detail}")
        self.line_of[self.place, id(node)] = len(self.lines) + 1
        match kind:
            case "block" | "together":
                for part in parts:
                    self.statement(depth, part)
            case "if":
                self.braced(depth, f"if ({text(parts[0])})", parts[1])
                if parts[2].parts:
                    self.braced(depth, "else", parts[2])
            case "for":
                start, test, step, body = parts
                self.braced(depth, f"for ({simple(start)}; {text(test)}; {simple(step)})", body)
            case "while":
                self.braced(depth, f"while ({text(parts[0])})", parts[1])
            case "do":
                self.braced(depth, "do", parts[1], f"}} while ({text(parts[0])});")
            case "switch":
                self.add(depth, f"switch ({text(parts[0])}) {{")
                for label, body in zip(detail, parts[1:], strict=True):
                    self.braced(depth, "default:" if label is None else f"case {label}:", body)
                self.add(depth, "}")
            case _:
                self.add(depth, simple(node) + ";")

"""Writes a random `over` kernel with loops, of a kind that a GPU's schedules look for.

Two in five have a near miss: one statement that a schedule must notice, or give a wrong result.
Under `math: fast` every float is a small whole number, so that each grouping is exact.
"""

from .buffers import FIELDS, FLOATS, INTEGERS, SLOTS, Buffers

FAMILIES = ("rows", "product", "columns", "ordered", "rows", "convolution", "columns", "rows")


def spec_of(nests):
    fields = ", ".join(f"{name}: {type}" for name, type in FIELDS.items())
    return f"structs:\n  Sample: {{{fields}}}\nkernels:\n" + "".join(map(str, nests))


class Nest(Buffers):
    def __init__(self, seed, family=None, rank=None):
        super().__init__(seed, family or FAMILIES[seed % len(FAMILIES)], rank)
        self.lines, self.values, self.declarations, self.results = [], [], [], []
        self.miss, self.extents = None, set()  # of its loops
        self.outside = {}, []  # the loops and values round the innermost loop
        self.write()
        # This proves later checks, but a thread may stage the row of an index that it has stopped.
        for axis in (axis for buffer in self.buffers if not buffer.flat for axis in buffer.axes):
            if axis.name and axis.along in self.over and self.chance(0.5):
                self.lines.insert(0, f"assert({self.over[axis.along]} < {axis.name});")
        for name in (*self.over, "c", *self.extents - {"c"}):
            if name not in self.constants and not self.has_extent(name):
                self.new_buffer(name, "i32", [name]).flat = name

    def write(self):
        self.loops_left = self.pick(1, 1, 1, 2, 3) if self.sides else self.pick(1, 1, 2, 2, 3)
        self.missing_loop = self.random.randrange(self.loops_left) if self.chance(0.4) else None
        while self.loops_left:
            self.between()
            self.loop()
        self.between()
        for value, type in self.values:
            self.keep(value, type)

    def has_extent(self, name):
        plain = [axis for buffer in self.buffers if not buffer.flat for axis in buffer.axes]
        return any(axis.length == name and not axis.name for axis in plain)

    def __str__(self):
        over = ", ".join(f"{index}: {self.extent(name)}" for name, index in self.over.items())
        head = [f"k{self.seed}:", "  params:", *(f"    {buffer}" for buffer in self.buffers)]
        head += [f"  over: {{{over}}}", *["  math: fast"] * self.is_fast, "  body: |"]
        depth, body = 2, []
        for line in self.lines:
            depth -= line.startswith("}")
            body.append("  " * depth + line)
            depth += line.endswith("{")
        return "".join(f"  {line}\n" for line in head + body)

    # ---- Values.

    def convert(self, value, given, type):
        if self.is_fast and given in FLOATS and type in INTEGERS:
            return f"({type})(i64)({value})"
        return f"({type})({value})"

    def operand(self, side):
        loops = list(self.loops)
        loops = loops[-1:] if self.chance(0.4) else loops
        if self.family == "convolution" and loops and side:
            return self.window(self.sides[0])
        if self.sides and loops:
            others = [name for name in self.over if name not in self.sides and self.chance(0.6)]
            return self.read([n for n in self.over if n in (self.sides[side - 1], *others)] + loops)
        return self.read([*self.over, *loops] if not side or self.chance(0.5) else loops)

    def term(self, type):
        """Of that type. Under `math: fast`, a float is whole and at most 9 in size."""

        def operand(side):
            return self.convert(*self.operand(side), type)

        def known():
            counters = [(name, "i64") for name in (*self.loops.values(), *self.over.values())]
            value, given = self.pick(*self.values * 3, *counters)
            return self.small(value, given, type)

        if self.sides and self.loops:
            left, right = operand(0), operand(1)
            choices = (f"{left} * {right}",) * 3 + (f"max({left}, {right})", f"{left} - {right}")
            return self.pick(*choices)
        match self.random.randrange(8):
            case 0:
                return f"{operand(0)} * {operand(1)}"
            case 1 | 2:
                return f"{operand(0)} {self.pick('+', '-')} {known()}"
            case 3:
                own = self.own(self.hindrance(0.2), 0.95, bool(self.loops) or self.chance(0.5))
                return f"{self.small(*own, type)} + {operand(0)}"
        return operand(0)

    def small(self, value, given, type):
        if self.is_fast and type in FLOATS:
            return f"({type})((i64)({value}) & 3)"
        return self.convert(value, given, type)

    def cast_term(self, type):
        return f"({type})({self.term(type)})"

    def condition(self):
        counter = self.pick(*self.loops.values(), *self.loops.values(), *self.over.values())
        match self.random.randrange(6):
            case 0 | 1:
                return f"{counter} % {self.pick(2, 3, 5)} {self.pick('==', '!=')} 1"
            case 2:
                return f"{counter} {self.pick('<', '>=')} {self.pick(2, 20, self.extent('c'))}"
            case 3 if self.values:
                value, type = self.pick(*self.values)
                return f"({self.convert(value, type, 'i32')} & 3) != 1"
            case 4 if not self.loops:
                return f"{self.extent('c')} % 3 != 0"
        return f"{self.cast_term('f32')} > {self.pick(0, 1, -1)}"

    def variable(self, type, start=None, is_result=True):
        """One that is declared before this loop."""
        name = self.new_name("v")
        loops, values = self.loops, self.values
        self.loops, self.values = self.outside
        if start is None:
            start = self.pick("0", "3", "0", "own", "term")
            start = self.cast_term(type) if start == "term" else start
            start = self.small(*self.own(is_row=False), type) if start == "own" else start
        self.loops, self.values = loops, values
        self.declarations.append(f"{type} {name} = {start};")
        self.results += [(name, type)] * is_result
        return name

    def sum_type(self):
        if self.family == "ordered" or (self.sides and self.chance(0.6)):
            return self.pick("f32", "f32", "f32", "f64")
        if self.hindrance(0.6):
            return self.any_type(("f32", "f64") if self.is_fast else FLOATS)
        return self.pick(
            "i32", "i32", "u32", "i64", "u64", *("f32", "f32", "f64") * 2 * self.is_fast
        )

    # ---- What passes may do in any order.

    def guarded(self, statement, share=0.2):
        is_guarded = self.chance(share) if self.loops else self.may_part(share)
        self.lines.append(f"if ({self.condition()}) " * is_guarded + statement)

    def fold(self, term=None):
        type = self.sum_type()
        kind = self.pick("+", "+", "+", "-", "min", "max", "*", "bits", "bool")
        kind = "+" if self.family == "ordered" and not self.results else kind
        type = self.pick(type, "f32", "f64") if kind in ("min", "max") else type
        term = self.small(*term, type) if term else self.term(type)
        if kind == "bool":
            v, test = self.variable("bool", self.pick("true", "false")), f"({type})({term}) > 1"
            step = self.pick(f"{v} || {test}", f"{v} & !({test})", f"{v} != ({test})")
            step = f"{v} == ({test})" if self.hindrance(0.5) else step
        elif kind in ("min", "max"):
            v = self.variable(type)
            step = f"{kind}({v}, ({type})({term}))"
        elif kind == "*":
            v = self.variable(type, "3")
            step = f"{v} * ({type})({term} > 0 ? 1 : {-1 if type in FLOATS else 3})"
            step = f"({type})({step})"
        else:
            v = self.variable(type)
            sign = kind if kind != "bits" else "+" if type in FLOATS else self.pick(*"&|^")
            step = f"({type})({v} {sign} ({term}))"
        self.guarded(f"{v} = {step};")
        return v

    def best(self, extra=""):
        type = self.any_type() if self.hindrance(1) else self.pick("f32", "f64", *INTEGERS[4:])
        value = self.new_name("w")
        self.lines.append(f"{type} {value} = {self.cast_term(type)};")
        best, at = self.variable(type), self.variable(self.pick("i32", "i64"), "-1")
        sets = f"{at} = (i32){list(self.loops.values())[-1]};"
        if self.chance(0.3):
            other = self.any_type()
            sets += f" {self.variable(other)} = {self.cast_term(other)};"
        test = f"{value} {self.pick('<', '>', '<=', '>=')} {best}"
        names = {"test": test, "best": best, "value": value, "at": at, "sets": sets}
        self.lines.append((extra or "if ({test}) {{ {best} = {value}; {sets} }}").format(**names))

    def store(self, term=None, oddness=0, is_row=True):
        place, type = self.own(oddness, 0.5, is_row)
        value = self.convert(*term, type) if term else self.term(type)
        value = self.pick(value, value, f"{place} + {value}")
        self.guarded(f"{place} = ({type})({value});", 0.15)

    def atomic(self, names=None):
        type = self.pick("i32", "u32", "i64", "u64", *(() if names else ("f32", "f32", "f64")))
        kinds = ("add", "add", "add", "sub", "min", "max") + ("and", "or", "xor") * (type[0] != "f")
        buffer = self.total(type, bool(names) or self.chance(0.15))
        for name in names or [self.pick(*kinds)] * self.pick(1, 1, 2):
            slot = f"{self.cast_term('u8')} % {SLOTS}"
            slot = self.pick(slot, slot, "2", f"{self.pick(*self.over.values())} % {SLOTS}")
            place = buffer.element([self.over.get(axis.along, slot) for axis in buffer.axes])
            value = self.pick("1", self.cast_term("i32"), self.cast_term("i32"))
            value = f"({value}) & 1" if type in FLOATS else value
            self.guarded(f"atomic_{name}({place}, ({type})({value}));", 0.3)

    def temporary(self):
        type, name = self.any_type(), self.new_name("w")
        self.lines.append(f"{type} {name} = {self.cast_term(type)};")
        if self.chance(0.4):
            self.guarded(f"{name} = {self.cast_term(type)};", 1)
        self.values.append((name, type))
        self.pick(self.fold, self.store)((name, type))

    # ---- What they may not.

    def miss_running_value(self):
        name = self.fold()
        value = name, dict(self.results)[name]
        self.pick(self.store, self.store, self.fold)(value)

    def miss_recurrence(self):
        type = self.pick("i32", "u32", "i64", *(() if self.is_fast else ("f32", "f64")))
        v, term = self.variable(type), self.cast_term(type)
        steps = [f"{term} - {v}", f"max({v} + {term}, 0)", f"{v} > 5 ? 0 : {v} + {term}"]
        steps += [f"{term} > 0 ? {v} + 1 : 0", f"{term} > 0 ? {v} + 2 : {v} * ({type})-1"]
        steps += [f"{v} * 0.5 + {term}" if type in FLOATS else f"{v} + {v} + {term}"]
        self.lines.append(f"{v} = ({type})({self.pick(*steps)});")

    def miss_last_value(self):
        type = self.any_type()
        self.guarded(f"{self.variable(type)} = {self.cast_term(type)};", 0.6)

    def miss_previous_value(self):
        type = self.any_type()
        previous = self.variable(type, is_result=False)
        self.pick(self.fold, self.store)((previous, type))
        self.guarded(f"{previous} = {self.cast_term(type)};", 0.4)

    def miss_neighbour(self):
        place, type = self.own(0.3)
        other = self.scalar(next(b for b in self.buffers if place.startswith(f"{b.name}[")), 0.9)
        self.lines.append(f"{place} = ({type})({self.convert(*other, type)} + {self.term(type)});")

    def miss_same_element(self):
        self.store(None, 1, self.chance(0.7))

    def miss_pick(self):
        self.best(
            self.pick(
                "if ({test}) {{ {best} = {value}; {at} += 1; }}",
                "if ({test}) {{ {sets} }}",
                "if (!({test})) {{ {best} = {value}; {sets} }}",
                "if ({test}) {best} = {value}; else {{ {sets} }}",
                "if ({test}) {{ {at} = (i32){best}; {best} = {value}; }}",
                "if ({test} || {at} < 0) {{ {best} = {value}; {sets} }}",
                "if ({test} && {value} != 1) {{ {best} = {value}; {sets} }}",
                "if ({test}) {best} = {value}; if ({value} == {best}) {{ {sets} }}",
            )
        )

    def miss_exit(self):
        exits = ["break", "break", "return"]
        self.lines.append(f"if ({self.condition()} && {self.condition()}) {self.pick(*exits)};")

    def miss_atomics(self):
        self.atomic(self.pick(["exchange"], *[self.random.sample(["add", "max", "xor"], 2)] * 2))

    def miss_atomic_result(self):
        place = self.element(self.total("i32", True), 0)
        self.store((f"atomic_add({place}, {self.cast_term('i32')})", "i32"))

    def miss_local_array(self):
        name = self.new_name("a")
        self.declarations.append(f"i32 {name}[4];")
        self.lines.append(f"{name}[{self.cast_term('u8')} % 4] += {self.cast_term('i32')};")
        self.results += [(f"{name}[1]", "i32"), (f"{name}[3]", "i32")]

    def miss_compaction(self):
        count = self.variable("i32", "0")
        buffer = self.new_buffer("own", "i32", [*self.over, list(self.loops)[-1]])
        place = buffer.element([self.over.get(axis.along, count) for axis in buffer.axes])
        self.guarded(f"{{ {place} = {self.cast_term('i32')}; {count}++; }}", 1)

    # ---- Loops, and what stands round them.

    def header(self, along, t):
        end, type = self.extent(along), self.pick("i64", "i64", "i32", "i32", "i32")
        first, last = "0", end
        match self.random.randrange(20):
            case 0 | 1:
                first = self.pick("1", "2", "4", f"{end} / 2")
            case 2:
                last = self.pick(f"{end} - 1", f"{end} / 2", f"min({end}, 70)")
            case 3 if self.family == "rows" or self.hindrance(1):
                last = f"min({self.pick(*self.over.values(), *self.loops.values())} + 1, {end})"
            case 4 | 5 | 6 if self.family == "rows" or self.hindrance(0.5):
                first = self.position_from_data(along, list(self.over))
                last = self.pick(end, self.position_from_data(along, list(self.over)))
            case 7:
                type = "u64" if self.hindrance(0.5) else "u32"
        last = f"max({last}, 0)" if type[0] == "u" else last
        first, last = f"({type})({first})", self.pick(last, last, f"({type})({last})")
        match self.random.randrange(14):
            case 0 | 1 if type[0] == "i":
                return f"for ({type} {t} = ({type})({last} - 1); {t} >= {first}; {t}--) {{"
            case 2 | 5 if self.hindrance(1):
                return f"for ({type} {t} = {first}; {t} < {last}; {t} += 2) {{"
            case 3 if type[0] == "i":
                return f"for ({type} {t} = {first}; {t} <= {last} - 1; {t}++) {{"
            case 4 if self.hindrance(1):
                self.declarations.append(f"{type} {t} = {first};")
                self.results.append((t, type))
                return f"for (; {t} < {last}; {t}++) {{"
        return f"for ({type} {t} = {first}; {t} < {last}; {t}++) {{"

    def statement(self):
        if self.sides:
            self.pick(*[self.fold] * 12, self.best, self.temporary, self.atomic)()
        else:
            self.pick(
                *[self.fold, self.store] * 3,
                self.fold,
                self.best,
                self.best,
                self.temporary,
                self.atomic,
            )()

    def may_part(self, share):
        """Only teams along rows let indices go different ways."""
        return self.chance(share) if self.family == "rows" else self.hindrance(share)

    def loop(self):
        self.loops_left -= 1
        has_miss = self.loops_left == self.missing_loop
        is_outer = self.loops_left and not self.loops and self.chance(0.3)
        along = "d" if "c" in self.loops or (is_outer and self.chance(0.5)) else "c"
        self.extents.add(along)
        around = self.declarations, self.results, self.outside
        self.declarations, self.results, start = [], [], len(self.lines)
        self.outside = self.loops, self.values
        opening = [f"if ({self.condition()}) {{"] if self.may_part(0.2) else []
        t = self.new_name("t")
        self.lines += [*opening, self.header(along, t)]
        self.loops, self.values = {**self.loops, along: t}, list(self.values)
        steps = [self.statement] * self.pick(1, 1, 1, 2, *(() if self.sides else (2, 3)))
        if is_outer:
            steps = [self.loop] * self.pick(1, self.loops_left) + steps[1:]
        if has_miss:
            self.miss = self.pick(*(name for name in dir(self) if name.startswith("miss_")))
            steps.append(getattr(self, self.miss))
        self.random.shuffle(steps)
        if self.family == "ordered" and not is_outer:
            steps.insert(0, self.fold)
        if self.hindrance(0.15):
            self.lines.append(f"if ({self.condition()}) continue;")
        for step in steps:
            step()
        self.lines += ["}"] * (1 + len(opening))
        self.lines[start:start] = self.declarations
        results, (self.loops, self.values) = self.results, self.outside
        self.declarations, self.results, self.outside = around
        self.values += results
        for result in results if self.loops else ():
            self.pick(self.fold, self.fold, self.store)(result)

    def between(self):
        for _ in range(self.pick(0, 0, 0, 1, 1, 2)):
            match self.random.randrange(7):
                case 0 if self.may_part(1):
                    self.lines.append(f"if ({self.condition()} && {self.condition()}) return;")
                case 1:
                    self.atomic()
                case 2 | 3 | 4:
                    self.store(is_row=self.chance(0.5))
                case 5 | 6:
                    name, (place, type) = self.new_name("w"), self.own(0, 0.9, self.chance(0.5))
                    self.lines.append(f"{type} {name} = {place};")
                    self.values.append((name, type))

    def keep(self, value, type):
        kept = "i64" if type == "bool" or (self.is_fast and type in FLOATS) else type
        place = self.element(self.new_buffer("own", kept, list(self.over)), 0)
        self.lines.append(f"{place} = ({kept}){value};")

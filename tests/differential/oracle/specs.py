"""Writes sheets as a spec, with one statement to a line."""

from .terms import TABLE_LENGTH, text

SHAPES = ("", "[n]", "[rows, n]")
STORES = {
    "assign": "{y} = {value};",
    "declare": "{type} v = {value}; {y} = v;",
    "argument": "{y} = same_{type}({value});",
    "atomic": "atomic_add({y}, {value});",
    "update": "{type} v = {old}; v += {change}; {y} = v;",
}
# Each leaves its size in `y`, or 1 if its call is accepted.
SIZES = {
    "requires": 'requires: ["{value}"], over: {{i: 1}}, body: y = 1;',
    "extent": "over: {{i: 1}}, body: y = 1;",
    "over": 'over: {{i: "{value}"}}, body: "atomic_add(y, 1);"',
    "threads": 'threads: ["{value}"], body: "atomic_add(y, 1);"',
    "scratch": 'body: "auto t = empty(u8, {value}); y = len(t);"',
}


def outputs(sheet):
    return sorted({statement.type for statement in sheet.statements})


def code_of(sheet, statement):
    term, type, form = statement
    if sheet.setting == "sizes":
        return f"{form}: {text(term)}"
    whole = "[:, 1:]" if "diff(" in text(term) else ""
    y = f"y_{type}{whole if sheet.setting == 'pipeline' else '[i]'}"
    old, change = map(text, term.parts) if form == "update" else ("", "")
    return STORES[form].format(y=y, type=type, value=text(term), old=old, change=change)


def size_line(name, sheet, statement):
    value = text(statement.term)
    parameters = [f"{variable.name}: {variable.type}" for variable in sheet.variables]
    length = value if statement.form == "extent" else "distance"
    parameters += [f'far: "in strided u8[{length}]"', 'y: "inout i64[]"']
    rest = SIZES[statement.form].format(value=value)
    return f"  {name}: {{params: {{{', '.join(parameters)}}}, {rest}}}"


def opening(name, sheet):
    is_pipeline = sheet.setting == "pipeline"
    shape = SHAPES[1 + is_pipeline]
    parameters = ["which: i32", f"table: in i32[{TABLE_LENGTH}]", "far: in strided u8[distance]"]
    for label, type, rank in sheet.variables:
        own = f"{label}: {'in ' * bool(rank)}{type}{SHAPES[rank]}"
        parameters.append(own if is_pipeline else f"all_{label}: in {type}[n]")
    parameters += [f"y_{type}: inout {type}{shape}" for type in outputs(sheet)]
    geometry = {"over": ["over: {i: n}"], "block": ["grid: [1]", "block: [32]"], "pipeline": []}
    body = ["i32 i = get_local_id(0);"] * (sheet.setting == "block")
    body += [f"{t} {v} = all_{v}[i];" for v, t, _ in sheet.variables if not is_pipeline]
    return [
        f"  {name}:",
        "    params:",
        *(f"      {parameter}" for parameter in parameters),
        *(f"    {key}" for key in geometry[sheet.setting]),
        "    body: |",
        *(f"      {line}" for line in body),
    ]


class Spec:
    """`refusals` has the messages of statements to leave out, by a sheet's place and theirs."""

    def __init__(self, sheets, refusals=None):
        self.sheets, self.refusals = sheets, refusals or {}
        # Each line comes with the places of its statement, or None.
        sections = {"functions": [], "kernels": [], "pipelines": []}
        passed = {s.type for sheet in sheets for s in sheet.statements if s.form == "argument"}
        for type in sorted(passed):
            line = f"  same_{type}: {{params: {{v: {type}}}, returns: {type}, body: return v;}}"
            sections["functions"].append((line, None))
        for place, sheet in enumerate(sheets):
            self.add(sections, place, sheet)
        self.lines = [
            line for key, lines in sections.items() if lines for line in [(f"{key}:", None), *lines]
        ]

    def __str__(self):
        return "".join(f"{line}\n" for line, _ in self.lines)

    def add(self, sections, place, sheet):
        kept = [(k, s) for k, s in enumerate(sheet.statements) if (place, k) not in self.refusals]
        if sheet.setting == "sizes":
            for k, statement in kept:
                lines = sections["pipelines" if statement.form == "scratch" else "kernels"]
                lines.append((size_line(f"s{place}_{k}", sheet, statement), (place, k)))
        elif kept:
            lines = sections["pipelines" if sheet.setting == "pipeline" else "kernels"]
            lines += [(line, None) for line in opening(f"s{place}", sheet)]
            for k, statement in kept:
                line = f"      if (which == {k}) {{ {code_of(sheet, statement)} }}"
                lines.append((line, (place, k)))

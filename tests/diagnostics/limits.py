"""Each limit of docs/limits.md, as a spec that can be made at any size."""

from collections.abc import Callable
from dataclasses import dataclass

MEBIBYTE = 1 << 20
INTEGERS = ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"]


@dataclass
class Limit:
    """`make(count)` gives a spec's text, or several files by name, the first being the root."""

    name: str
    make: Callable
    allowed: int | None  # a count that passes
    message: str
    refused: int | None = None  # one more, unless the limit is not a count of these
    slow: bool = False  # left out of a quick run


def kernel(body, before="", parameters=""):
    head = f'kernels:\n  k:\n    params: {{x: "inout i32[n]", s: i32{parameters}}}\n'
    return before + head + "    body: |\n      " + body.replace("\n", "\n      ") + "\n"


def numbered(count, pattern):
    return "".join(pattern.format(i=i, next=i + 1) for i in range(count))


def functions(count, body, last="return v;", parameters="v: i32"):
    row = '  f{i}: {{params: {{%s}}, returns: i32, body: "%s"}}\n'
    return (
        "functions:\n"
        + numbered(count - 1, row % (parameters, body))
        + (row % (parameters, last)).format(i=count - 1)
    )


def file_of(size):
    text = kernel("return;")
    return (
        text + ("#" * 1023 + "\n") * ((size - len(text)) // 1024) + "#" * (-len(text) + size & 1023)
    )


def aliases(count):
    return "constants:\n  a0: &a0 [1, 1]\n" + numbered(
        count, "  a{next}: &a{next} [*a{i}, *a{i}]\n"
    )


def table(count):
    return f'constants:\n  T: {{type: "i32[{count}]", value: [{"7," * count}]}}\n'


def nested_lists(count):
    """Two levels for each struct, and three for the mappings round the value."""
    structs = numbered(148, '  S{next}: {{a: "S{i}[1]"}}\n')
    value = "[" * (count - 3) + "1" + "]" * (count - 3)
    constant = f"constants:\n  A: {{type: S148, value: {value}}}\n"
    return "structs:\n  S0: {a: i32}\n" + structs + constant


def imports(count):
    files = {f"{i}.yaml": f"import: [{i + 1}.yaml]\n" for i in range(count)}
    return files | {f"{count}.yaml": "constants: {A: 1}\n"}


def definitions(count):
    return "constants:\n" + numbered(count - 1, "  C{i}: C{next}\n") + f"  C{count - 1}: 1\n"


def nested_definitions(count):
    return (
        "constants:\n" + numbered(count, "  C{i}: " + "~" * 1000 + "C{next}\n") + f"  C{count}: 1\n"
    )


def instances(count):
    """16,384 in the first kernel, and the rest in the second."""
    choices = [INTEGERS] * 4 + [INTEGERS[:4]]
    types = ", ".join(f"T{i}: [{', '.join(names)}]" for i, names in enumerate(choices))
    more = numbered(count - 16384, "  l{i}: {{types: {{T: [i8]}}, body: return;}}\n")
    return f"kernels:\n  k: {{types: {{{types}}}, body: return;}}\n{more}"


def sizes(count):
    values = ", ".join(map(str, range(count)))
    return f"kernels:\n  k: {{sizes: {{D: [{values}]}}, params: {{D: i32}}, body: return;}}\n"


def bindings(count):
    """Each level passes its functions on in two orders, with one of them replaced."""
    names = [f"g{i}" for i in range(count)]
    parameters = ", ".join(f"{name}: fn()" for name in names)
    rest = ", ".join(names[1:])
    body = f"f{{next}}({rest}, a); return f{{next}}({rest}, b);"
    text = functions(count + 1, body, "return 0;", parameters)
    text += "  a: {body: return;}\n  b: {body: return;}\n"
    return text + f'  start: {{body: "f0({", ".join(["a"] * count)});"}}\n'


def growing_signature(_):
    pair = "  pair: {types: [T], params: {a: T, b: T}, body: return;}\n"
    grow = '  grow: {types: [T], params: {v: T}, body: "fn(T, T) h = pair; grow(h);"}\n'
    return kernel("grow(s);", "functions:\n" + pair + grow)


def steps(count):
    body = f"i32 k = 0; while (k < {count}) k++; return k;"
    return "constants: {A: f0(1)}\n" + functions(1, "", body)


def constant_data(count):
    return "constants:\n" + numbered(
        count, f'  T{{i}}: {{{{type: "u8[{16 * MEBIBYTE}]", value: [1]}}}}\n'
    )


def array_type(spelling):
    return kernel(f"x[0] = sizeof({spelling});")


def arguments(size):
    return (
        f'structs:\n  S: {{a: "u8[{size}]"}}\nkernels:\n  k: {{params: {{s: S}}, body: return;}}\n'
    )


def unrolled(count):
    loop = "#pragma unroll {0}\nfor (i32 {1} = 0; {1} < s; {1}++)\n"
    return kernel(loop.format(64, "a") + loop.format(count, "b") + "x[a] += b;")


def doubling_calls(count):
    return kernel("x[0] = f0(s);", functions(count, "return f{next}(v) + f{next}(v + 1);"))


def doubling_pipelines(count):
    calls = numbered(count, "  p{i}: {{<<: *shape, body: p{next}(s); p{next}(s + 1);}}\n")
    last = f"  p{count}: &shape {{types: [T], params: {{s: T}}, body: assert(s != 0);}}\n"
    return f"pipelines:\n{last}{calls}  p: {{params: {{s: i32}}, body: p0(s);}}\n"


def pipeline(body):
    return kernel(body).replace("kernels:\n  k:", "pipelines:\n  p:")


def steps_of(statement):
    return lambda count: pipeline(statement * count)


def named_expressions(count):
    return pipeline("auto a0 = x;" + numbered(count, "auto a{next} = a{i} + 1;") + f"x = a{count};")


def many_instances_of(count):
    types = ", ".join(f"T{i}: [{', '.join(INTEGERS)}]" for i in range(4))
    return kernel("x[0] += 1;" * count) + f"    types: {{{types}}}\n"


def unset_variables(count):
    return kernel(numbered(count, "i32 a{i}; if (s) x[0] = 1;"))


NESTING = "this code is nested more than 1024 levels deep"
VALUES = "this file passes the limit of 1000000 values, counting those that aliases repeat"
MEMORY = "checking this module takes more than the limit of 256 MiB"
TOO_LARGE = "kernel `k` is too large: with its calls inlined it passes 500000 instructions"
LONG_PIPELINE = TOO_LARGE.replace("kernel `k`", "pipeline `p`") + " or 192 MiB"
LIMITS = [
    Limit("file size", file_of, 32 * MEBIBYTE, "this file is larger than the limit of 32 MB"),
    Limit("values", table, 500_000, VALUES, 1_000_000),
    Limit("aliases", aliases, None, VALUES, 60),
    Limit(
        "YAML nesting", nested_lists, 300, "lists and mappings nest deeper than the limit of 300"
    ),
    Limit("imports", imports, 256, "imports nest deeper than the limit of 256"),
    Limit("blocks", lambda count: kernel("{" * count + "}" * count), 1024, NESTING),
    Limit("parentheses", lambda n: kernel(f"x[0] = {'(' * n}s{')' * n};"), 1021, NESTING),
    Limit("operators", lambda count: kernel("x[0] = s" + " + s" * count + ";"), 1021, NESTING),
    Limit("else if", lambda n: kernel("if (s) x[0] = 1; else " * n + "return;"), 1020, NESTING),
    Limit("open parentheses", lambda count: kernel("(" * count), None, NESTING, 1_000_000),
    Limit(
        "calls",
        lambda count: kernel("x[0] = f0(s);", functions(count, "return f{next}(v);")),
        512,
        "calls are nested more than the limit of 512 deep",
    ),
    Limit("definitions", definitions, 256, "definitions depend on each other more than 256 deep"),
    Limit(
        "nested definitions",
        nested_definitions,
        2,
        "with the definitions that need it, this is nested more than 2048 levels deep",
    ),
    Limit(
        "instances", instances, 16384, "with this, the module passes the limit of 16384 instances"
    ),
    Limit("sizes", sizes, 256, "with this, `sizes` passes the limit of 256 combinations"),
    Limit(
        "bindings",
        bindings,
        12,
        "functions are passed to functions in more than the limit of 262144 ways",
        20,
    ),
    Limit(
        "signatures",
        growing_signature,
        None,
        "`grow` is given a function type longer than the limit of 4096 characters",
        1,
    ),
    Limit(
        "steps",
        steps,
        100_000,
        "working out constants takes more than the limit of 1048576 steps",
        1 << 30,
    ),
    Limit(
        "parameters",
        lambda count: kernel("return;", parameters=numbered(count - 2, ", p{i}: u8")),
        256,
        "`k` has more than the limit of 256 parameters",
    ),
    Limit(
        "arguments", arguments, 3584, "the arguments of `k` take 3592 bytes, past the limit of 3584"
    ),
    Limit(
        "fields",
        lambda count: "structs:\n  S:\n" + numbered(count, "    f{i}: u8\n"),
        1024,
        "a struct has at most 1024 fields and 16 MiB",
    ),
    Limit("axes", lambda count: array_type("u8" + "[1]" * count), 8, "an array has at most 8 axes"),
    Limit(
        "array",
        lambda count: array_type(f"u8[{count}]"),
        16 * MEBIBYTE,
        "this array is larger than the limit of 16 MiB",
    ),
    Limit(
        "constants", constant_data, 8, "with this, the module's constants pass the limit of 128 MiB"
    ),
    Limit(
        "local memory",
        lambda count: kernel(f"u8 a[{count}];"),
        256 << 10,
        "with `a`, local memory comes to 262145 bytes, past the limit of 256 KiB",
    ),
    Limit(
        "shared memory",
        lambda count: kernel(f"shared u8 a[{count}];"),
        227 << 10,
        "with `a`, shared memory comes to 232449 bytes, past the limit of 227 KiB",
    ),
    Limit(
        "unrolling",
        unrolled,
        64,
        "a loop can be unrolled from 1 to 4096 times, with the loops round it",
    ),
    Limit("inlining", doubling_calls, 13, TOO_LARGE, 60),
    Limit("pipelines", doubling_pipelines, 8, LONG_PIPELINE, 60),
    Limit(
        "steps of a pipeline",
        steps_of("x[1:] += x[:n - 1];"),
        300,
        LONG_PIPELINE,
        20_000,
        slow=True,
    ),
    Limit("library calls", steps_of("x += (i32)sum(x);"), 100, LONG_PIPELINE, 2000, slow=True),
    Limit("named expressions", named_expressions, 300, LONG_PIPELINE, 5000, slow=True),
    Limit(
        "statements",
        lambda count: kernel("x[0] += 1;" * count),
        10_000,
        TOO_LARGE,
        80_000,
        slow=True,
    ),
    Limit(
        "memory, for one body",
        lambda count: kernel("x[0] += 1;" * count),
        None,
        MEMORY,
        3_000_000,
        slow=True,
    ),
    Limit("memory, for instances", many_instances_of, None, MEMORY, 5000, slow=True),
    Limit("memory, for unset variables", unset_variables, 1000, MEMORY, 50_000),
]

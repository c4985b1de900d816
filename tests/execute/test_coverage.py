"""Every builtin, type, operator, keyword and key is used by the spec of some execution test."""

import re
import runpy
from pathlib import Path

from harness import SOURCE
from harness.module import modules

for path in Path(__file__).parent.glob("test_*.py"):
    if path.name != Path(__file__).name:
        runpy.run_path(str(path))


def source(path):
    return (SOURCE / "compiler" / path).read_text()


def strings_in(path, table):
    """Those in the initialiser of a C array."""
    return re.findall(
        r'"([^"]+)"', re.search(rf"{table}\[\] = \{{(.*?)\}};", source(path), re.S)[1]
    )


SYMBOLS = strings_in("parse/lexer.c", "symbols")
SPECS = re.sub("//.*", "", "\n".join(map(str, modules)))
USED = set(re.findall("|".join([r"\w+", *map(re.escape, SYMBOLS)]), SPECS))


def require_used(names, at_least):
    assert len(names) >= at_least, "the table's rows were not found"
    unused = [name for name in names if name not in USED]
    assert not unused, f"no execution test uses {unused}"


def test_every_builtin_is_used():
    rows = re.findall(r'(?m)^    \{"([\w ]+)", (?!.*PRELUDE_ONLY)', source("lang/builtins.c"))
    require_used(" ".join(rows).split(), 150)


def test_every_type_is_used():
    scalars = re.findall(r'X\(\w+, "(\w+)", "(?:(u?int\d+_t)|[^"]+)"', source("lang/type.h"))
    require_used([name for names in scalars for name in names if name], 20)
    require_used(strings_in("check/common/type_names.c", "aliases"), 15)


def test_every_operator_and_keyword_is_used():
    known_only_to_be_refused = {"<<<", "**", "@", "goto"}
    words = SYMBOLS + strings_in("parse/parser.c", "keywords")
    require_used([word for word in words if word not in known_only_to_be_refused], 50)


def test_every_key_is_used():
    keys = set(re.findall(r'\[KEY_\w+\] = \{"(\w+)"', source("spec/keys.c")))
    assert len(keys) > 20, "the table's rows were not found"
    # Pipelines have tests/pipelines, and `backward` has tests/python.
    unused = keys - set(re.findall(r"(\w+):", SPECS)) - {"pipelines", "backward"}
    assert not unused, f"no execution test uses {unused}"

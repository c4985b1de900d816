"""The compiler's includes follow the table of docs/architecture.md, and form no cycle."""

import graphlib
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMPILER = ROOT / "compiler"
SOURCES = {str(path.relative_to(COMPILER)): path.read_text() for path in COMPILER.rglob("*.[ch]")}
INCLUDES = {name: re.findall(r'^#\s*include "(.+)"', text, re.M) for name, text in SOURCES.items()}
TABLE = re.search(r"^\| folder \|.*?\n\n", (ROOT / "docs/architecture.md").read_text(), re.M | re.S)
FOLDERS = re.findall(r"^\| `([\w/]+)` \|", TABLE[0], re.M)


def row_of(name, folders):
    """That of the innermost folder that has one, or None."""
    rows = (folders.index(str(folder)) for folder in Path(name).parents if str(folder) in folders)
    return next(rows, None)


def includes_from_below(includes, folders):
    return [
        f"{name} includes {header}"
        for name, headers in includes.items()
        for header in headers
        if row_of(header, folders) > row_of(name, folders)
    ]


def cycle_in(includes):
    try:
        graphlib.TopologicalSorter(includes).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return []


class Layers(unittest.TestCase):
    def test_the_table_has_every_folder_and_no_other(self):
        self.assertEqual([name for name in SOURCES if row_of(name, FOLDERS) is None], [])
        self.assertEqual([folder for folder in FOLDERS if not (COMPILER / folder).is_dir()], [])

    def test_headers_are_named_from_the_top(self):
        named = {header for headers in INCLUDES.values() for header in headers}
        self.assertEqual(named - SOURCES.keys(), set())

    def test_no_folder_includes_one_below_it(self):
        self.assertEqual(includes_from_below(INCLUDES, FOLDERS), [])

    def test_headers_form_no_cycle(self):
        self.assertEqual(cycle_in(INCLUDES), [])

    def test_no_type_name_is_defined_twice(self):
        defined = r"^(?:\} |typedef (?!struct \w+ \w+;).*[ *)}])([A-Z]\w+);"
        names = [name for text in SOURCES.values() for name in re.findall(defined, text, re.M)]
        self.assertGreater(len(names), 300)
        self.assertEqual({name for name in names if names.count(name) > 1}, set())

    def test_both_mistakes_are_found(self):
        includes = {"a/b/one.h": ["a/two.h"], "a/two.h": ["a/b/one.h"]}
        self.assertEqual(
            includes_from_below(includes, ["a/b", "a"]), ["a/b/one.h includes a/two.h"]
        )
        self.assertEqual(set(cycle_in(includes)), set(includes))


if __name__ == "__main__":
    unittest.main()

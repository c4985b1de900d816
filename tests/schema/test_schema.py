"""The schema accepts the repository's specs, and agrees with the compiler on small ones."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

try:
    import jsonschema
    import yaml
except ImportError as error:
    print(f"skipped: {error}; install python3-jsonschema and python3-yaml")
    sys.exit(77)

KILN = os.environ["KILN"]
SOURCE = Path(os.environ["KILN_SOURCE"])
SCHEMA = json.loads(subprocess.check_output([KILN, "schema"]))
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)


def kernel(keys):
    return f"kernels: {{k: {{body: ';', {keys}}}}}"


GOOD = [
    "kiln: 1\nconstants: {A: 1, B: {type: 'i32[2]', value: [1, 2]}}",
    "structs: {S: [{a: i32}, {b: f32}]}",
    "functions: {f: {types: [T], params: {v: T}, returns: T, body: return v;}}",
    kernel("params: [{a: i32}, {b: i32}], requires: a > b, over: {i: a}"),
    kernel("threads: '4, 4', block: [2, 2], math: fast, checks: off"),
    kernel("types: {T: [f32, f64]}, params: {a: T}, grid: 1"),
    kernel("sizes: {D: [64, 2 * 64], E: 1}, params: {D: i32, E: u8}, grid: 1"),
    kernel("types: [T], params: {a: T}, grid: 1, block: 32, registers: 64")
    + "\npipelines: {p: {params: {a: f32}, body: k(a);}}",
    "pipelines: {p: {doc: d, params: {x: 'inout f32[n]'}, requires: n > 0, body: x = -x;}}",
    "pipelines: {p: {types: {T: [f32]}, params: {a: T}, math: fast, checks: off, body: ';'}}",
]

BAD = [
    "",
    "{}",
    "- a",
    "kiln: 2\nconstants: {A: 1}",
    "module: a-b\nconstants: {A: 1}",
    "kernals: {k: {body: ';'}}",
    "kernels: {2k: {body: ';'}}",
    "kernels: {k: {doc: no body}}",
    "kernels: {k: {body: [a]}}",
    "constants: {A: {type: i32}}",
    "structs: {S: {}}",
    "functions: {f: {body: ';', over: {i: 1}}}",
    "functions: {f: {body: ';', types: {T: [f32]}}}",
    "functions: {f: {body: ';', sizes: {D: [1]}}}",
    kernel("sizes: {D: []}"),
    kernel("sizes: [D]"),
    "pipelines: {p: {body: ';', grid: 1}}",
    "pipelines: {p: {body: ';', over: {i: 1}}}",
    "pipelines: {p: {body: ';', registers: 64}}",
    kernel("returns: i32"),
    kernel("types: {T: []}"),
    kernel("params: [a, b]"),
    kernel("params: [{a: i32, b: i32}]"),
    kernel("over: {}"),
    kernel("over: {a: 1, b: 1, c: 1, d: 1, e: 1}"),
    kernel("over: {i: 1}, grid: 1"),
    kernel("over: {i: 1}, block: 1"),
    kernel("grid: 1, threads: 1"),
    kernel("grid: [1, 1, 1, 1]"),
    kernel("block: 32"),
    kernel("overlap: [a, b]"),
    kernel("math: quick"),
    kernel("checks: maybe"),
]


def compiler_status(text):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "case.yaml")
        path.write_text(text)
        return subprocess.run([KILN, "check", path], capture_output=True, check=False).returncode


class Schema(unittest.TestCase):
    def test_is_valid_and_describes_every_key(self):
        jsonschema.Draft7Validator.check_schema(SCHEMA)
        owners = [SCHEMA, *(d for d in SCHEMA["definitions"].values() if "properties" in d)]
        self.assertEqual(len(owners), 5)
        for owner in owners:
            for name, key in owner["properties"].items():
                self.assertTrue(key["description"], name)

    def test_accepts_the_specs_of_the_repository(self):
        paths = [*SOURCE.glob("specs/**/*.yaml"), *SOURCE.glob("tools/bench/*/*.yaml")]
        self.assertGreater(len(paths), 10)
        loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        for path in paths:
            with self.subTest(path):
                VALIDATOR.validate(yaml.load(path.read_bytes(), loader))

    def test_agrees_with_the_compiler(self):
        for text in GOOD + BAD:
            with self.subTest(text):
                self.assertEqual(VALIDATOR.is_valid(yaml.safe_load(text)), text in GOOD)
                self.assertEqual(compiler_status(text), 0 if text in GOOD else 1)


if __name__ == "__main__":
    unittest.main()

"""A module holds, and its build reads, only the parts of the library that its pipelines use."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

KILN = os.environ["KILN"]
PIPELINE = """\
import: [{imports}]
pipelines:
  run:
    params: {{x: "in f32[n]", y: "out f32[n]"}}
    body: {body}
"""


def build(body, imports=""):
    """The object's size, the specs that were read, and the kernels that were made."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "m.yaml").write_text(PIPELINE.format(imports=imports, body=body))
        common = ["m.yaml", "--arch", "none"]
        subprocess.run([KILN, "build", *common, "--depfile", "m.d"], cwd=folder, check=True)
        explanation = subprocess.check_output([KILN, "explain", *common], cwd=folder, text=True)
        return (
            (folder / "m.o").stat().st_size,
            set(re.findall(r"(\w+)\.yaml", (folder / "m.d").read_text())),
            re.findall(r"^m_(\w+)", explanation, re.MULTILINE)[1:],
        )


class Cost(unittest.TestCase):
    def test_a_statement_needs_no_library(self):
        _, specs, kernels = build("y = x + 1;")
        self.assertEqual((specs, kernels), ({"m"}, ["run_line5"]))

    def test_an_unused_import_adds_no_code(self):
        imported, _, kernels = build("y = x + 1;", "std/linalg, std/sort, std/stats, std/random")
        self.assertEqual((imported, kernels), (build("y = x + 1;")[0], ["run_line5"]))

    def test_a_sum_brings_its_own_kernels_in_one_type(self):
        _, specs, kernels = build("y[0] = sum(x);")
        self.assertIn("reduce", specs)
        self.assertFalse(specs & {"scan", "sort", "stats", "linalg"})
        self.assertEqual(len(kernels), 2, kernels)
        # The CPU adds in f64.
        self.assertEqual(set(re.findall(r"_([iufc]\d+)", " ".join(kernels))), {"f32", "f64"})

    def test_a_product_brings_only_what_its_shapes_can_reach(self):
        _, specs, kernels = build("y[0] = x @ x; y[1] = x[1:] @ x[1:];")
        self.assertEqual((specs, kernels), ({"m", "matmul"}, ["multiply_few_rows_f32_f32"]))

    def test_calls_share_kernels(self):
        self.assertEqual(build("y[0] = sum(x); y[1] = sum(x[1:]);")[2], build("y[0] = sum(x);")[2])


if __name__ == "__main__":
    unittest.main()

"""GPU code built with -g names the spec's lines, and is otherwise the same."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SPEC = """\
functions:
  write:
    params: {y: "out f32[n]", at: i64, value: f32}
    body: |
      y[at] = sin(value);
kernels:
  stray:
    params: {reach: i64, y: "out f32[n]"}
    over: {i: n}
    checks: off
    body: |
      // Ünïcödé in a comment.
      i64 far = i * reach;
      write(y, far, (f32)far);
"""
STORE_LINE, PRODUCT_LINE = 5, 13


class WithSpec(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def call(self, *command):
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True)


class Lines(WithSpec):
    def build(self, name, *flags):
        (self.folder / name).write_text(f"{SPEC}module: spec\n", "utf-8")
        command = [os.environ["KILN"], "build", name, "--emit", "ptx,cubin", *flags]
        result = self.call(*command)
        self.assertEqual(result.returncode, 0, result.stderr)
        return (self.folder / "spec.sm_90.ptx").read_text()

    def test_the_ptx_and_the_cubin_have_lines(self):
        ptx = self.build('größe "1".yaml', "-g", "--arch", "sm_75,sm_90")
        self.assertRegex(ptx, r'\.file\s+1 "gr____e _1_.yaml"')
        stores = re.findall(r"\.loc\s+1 (\d+) [^\n]*\n(?:(?!\s*\.loc)[^\n]*\n)*?\s*st\.global", ptx)
        self.assertEqual(set(stores), {str(STORE_LINE)})
        table = self.call("readelf", "--debug-dump=decodedline", "spec.sm_90.cubin").stdout
        for line in (STORE_LINE, PRODUCT_LINE):
            self.assertRegex(table, rf"\.yaml +{line} ")

    def test_the_code_is_as_without(self):
        plain, lined = (
            re.findall(r"(?m)^\t([a-z][\w.]*)", self.build("spec.yaml", "--arch", "sm_90", *flags))
            for flags in ([], ["-g"])
        )
        self.assertGreater(len(plain), 20)
        self.assertEqual(sorted(plain), sorted(lined))

    def test_the_bytes_are_the_same_in_another_folder(self):
        objects = set()
        for name in ("one", "ändern"):
            self.folder /= name
            self.folder.mkdir()
            self.build("spec.yaml", "-g", "--arch", "sm_90", "--no-cache")
            objects.add((self.folder / "spec.o").read_bytes())
        self.assertEqual(len(objects), 1)


class Sanitizer(WithSpec):
    def test_it_names_the_line_of_a_stray_store(self):
        sanitizer = shutil.which("compute-sanitizer") or "/usr/local/cuda/bin/compute-sanitizer"
        (self.folder / "spec.yaml").write_text(SPEC, "utf-8")
        launch = [os.environ["KILN"], "run", "-g", "spec.yaml", "stray", "n=2", "reach=100000000"]
        result = self.call(sanitizer, *launch)
        self.assertIn("Invalid __global__ write", result.stdout, result.stderr)
        self.assertIn(f"spec.yaml:{STORE_LINE}", result.stdout)


if __name__ == "__main__":
    if os.environ["KILN_ARCH"] == "none":
        print("skipped: there is no CUDA toolkit")
        sys.exit(77)
    unittest.main()

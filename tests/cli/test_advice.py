"""Advice on speed: where it is given, where it is not, and that it fails nothing."""

import json
import unittest

from command import CommandTest, needs_toolkit

SPEC = """\
kernels:
  rows:
    params: &rows {x: "in f32[m, n]", y: "out f32[m]"}
    over: {i: m}
    body: |
      f32 total = 0;
      for (i64 j = 0; j < n; j++) total += x[i, j];  // order
      y[i] = total;
  fast:
    params: *rows
    math: fast
    over: {i: m}
    body: |
      f32 total = 0;
      for (i64 j = 0; j < n; j++) total += x[i, j];
      y[i] = total;
  product:
    params: {a: "in f32[n, n]", b: "in f32[n, n]", c: "out f32[n, n]"}
    over: {i: n, j: n}
    body: |
      f32 total = 0;
      for (i64 k = 0; k < n; k++) total += a[i, k] * b[k, j];
      c[i, j] = total;
  few:
    params: {x: "inout f32[8, n]"}
    over: {i: 8}  # few
    body: for (i64 j = 1; j < n; j++) x[i, j] = sin(x[i, j - 1]);
  small:
    params: {x: "inout f32[8]"}
    over: {i: 8}
    body: for (i32 j = 0; j < 100; j++) x[i] = sin(x[i]);
pipelines:
  elements:
    params: {x: "inout f32[n]"}
    body: for (i64 i = 0; i < n; i++) x[i] *= 2;  // element
  steps:
    params: {x: "inout f32[n]", totals: "out f32[m]"}
    body: |
      for (i64 step = 0; step < m; step++) {
        x *= 2;
        totals[step] = x[0];
      }
"""


def line_of(mark):
    return next(n for n, line in enumerate(SPEC.splitlines(), 1) if line.endswith(f" {mark}"))


class Advice(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("m.yaml", SPEC)

    def test_each_kind_is_given_at_its_line(self):
        done = self.kiln("check", "m.yaml", "--advice", "-Werror", "--diagnostics", "json")
        found = json.loads(done.stderr)
        self.assertEqual(
            [(item["severity"], item["line"]) for item in found],
            [("advice", line_of(mark)) for mark in ("order", "few", "element")],
        )
        self.assertIn("`math: fast`", found[0]["fix"])
        self.assertIn("only 8 indices", found[1]["message"])
        self.assertIn("`x[i]`", found[2]["message"])

    def test_it_is_given_only_if_asked_for(self):
        self.assertEqual(self.kiln("check", "m.yaml").stderr, "")

    @needs_toolkit
    def test_explain_gives_it(self):
        flags = ["--only", "elements", "--arch", "sm_90", "-Werror", "--diagnostics", "json"]
        done = self.kiln("explain", "m.yaml", *flags)
        self.assertRegex(done.stdout, rf"m\.yaml:{line_of('element')}:\d+: advice: this loop")
        self.assertEqual([item["severity"] for item in json.loads(done.stderr)], ["advice"])


if __name__ == "__main__":
    unittest.main()

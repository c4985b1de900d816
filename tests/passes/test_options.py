"""--emit ir, --dump-after and --skip-pass; and the text of real kernels, read back."""

import os
import re
import subprocess
import unittest

from command import ARCH, SOURCE, CommandTest, needs_toolkit

PASSES = re.findall(
    r'^    \{"([a-z-]+)", (.*?),', (SOURCE / "compiler/plan/passes.c").read_text(), re.M
)
OPTIONAL = sorted({name for name, needs in PASSES if "TUNED" in needs or "FAST_GPU" in needs})
SPEC = """
kernels:
  rows:
    params: {x: "in i32[n, m]", at: "in i32[n]", d: i32, y: "out i32[n]"}
    over: {r: n}
    body: |
      i32 total = 0, taps[3] = {1, 2, 3};
      for (i32 j = 0; j < m; j++) total += x[r, j] / d;
      for (i32 j = 0; j < 3; j++) total += taps[j] * x[at[r], j];
      y[r] = total;
"""
ARGUMENTS = ("rows", "x=[[2,4,6,8],[10,12,14,16]]", "at=[1,0]", "d=2", "--device", "cpu", "--json")

# Each calls the one before it twice.
TWICE = "functions:\n  f0: {params: {v: i32}, returns: i32, body: return v ^ 1;}\n" + "".join(
    f"  f{k + 1}: {{params: {{v: i32}}, returns: i32, body: return f{k}(f{k}(v));}}\n"
    for k in range(13)
)


class Options(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("m.yaml", SPEC)

    def test_the_answer_is_the_same_without_any_one_pass_or_without_all(self):
        self.assertGreater(len(OPTIONAL), 15)
        for names in (*OPTIONAL, ",".join(OPTIONAL)):
            run = self.kiln("run", "m.yaml", *ARGUMENTS, "--skip-pass", names)
            self.assertIn("[86,54]", run.stdout.replace(" ", ""), names)

    def test_a_pass_that_is_skipped_leaves_its_work_undone(self):
        def loops(*options):
            self.kiln("build", "m.yaml", "--arch", "none", "--emit", "ir", *options)
            return (self.folder / "m.ir").read_text().count("= loop")

        self.assertGreater(loops("--skip-pass", "unroll"), loops())

    def test_only_passes_that_make_code_faster_can_be_skipped(self):
        said = self.kiln("build", "m.yaml", "--skip-pass", "distribute", status=2).stderr
        self.assertIn("'distribute' cannot be skipped", said)
        for option in ("--skip-pass", "--dump-after"):
            said = self.kiln("build", "m.yaml", option, "unrol", status=2).stderr
            self.assertIn("'unrol'", said)
            self.assertIn("unroll", said)

    @needs_toolkit
    def test_the_schedule_is_chosen_while_every_loop_is_whole(self):
        for _ in range(2):  # the second time, from the cache
            run = self.kiln("build", "m.yaml", "--arch", ARCH, "--dump-after", "schedule")
            fast = re.search(
                r'; after schedule: (.*)\nbody "m_rows, GPU, fast"(?s:.*?)\n}', run.stderr
            )
            self.assertIn("share an index's loops", fast[1])
            self.assertEqual(len(re.findall(r"= for .* regroups \$total by add", fast[0])), 2)

    def test_a_file_of_the_users_is_not_replaced(self):
        self.write("m.ir", "mine")
        self.kiln("build", "m.yaml", "--arch", "none", "--emit", "ir", status=1)
        self.assertEqual((self.folder / "m.ir").read_text(), "mine")

    def test_what_is_printed_reads_back_the_same(self):
        names = ("compact", "characters", "matmul", "powmod", "softmax", "vectors")
        specs = [SOURCE / f"specs/examples/{name}/{name}.yaml" for name in names]
        for spec in (*specs, self.folder / "m.yaml"):
            options = ("--emit", "ir", "--sanitize", "--dump-after", "build,schedule,overlap")
            text = self.kiln("build", str(spec), "--arch", ARCH, *options).stderr
            text += (self.folder / f"{spec.stem}.ir").read_text()
            self.write("all.ir", text)
            command = [os.environ["RUN_PASSES"], "--read-back", self.folder / "all.ir"]
            again = subprocess.run(command, capture_output=True, text=True)
            self.assertEqual(again.stderr, "")
            lines = [re.sub(r"  ; line \d+$", "", line) for line in text.splitlines()]
            self.assertEqual(again.stdout.splitlines(), [x for x in lines if x and x[0] != ";"])


class Budgets(CommandTest):
    """What runs out is said, and changes no result."""

    def explain(self, body, *arguments):
        params = '{x: "in i32[n, 64]", y: "out i32[n]"}'
        kernel = f"  k:\n    params: {params}\n    over: {{i: n}}\n    body: {body}\n"
        self.write("m.yaml", f"{TWICE}kernels:\n{kernel}")
        run = ("run", "m.yaml", "k", f"x=[{list(range(64))}]", "--device", "cpu", "--json")
        self.assertEqual(self.kiln(*run).stdout, self.kiln(*run, "--untuned").stdout)
        return self.kiln("explain", "m.yaml", "--arch", "none").stdout

    def test_an_ordinary_kernel_is_within_them(self):
        said = self.explain("i32 t = 0; for (i32 j = 0; j < 64; j++) t += x[i, j]; y[i] = t;")
        self.assertNotIn("budget", said)
        self.assertIn("loops     m.yaml:", said)

    def test_unrolling(self):
        said = self.explain(
            "i32 a[64]; for (i32 j = 0; j < 64; j++) a[j] = x[i, j];"
            "for (i32 r = 0; r < 6; r++) for (i32 j = 1; j < 64; j++) a[j] += (i32)sin(a[j - 1]);"
            "y[i] = a[63];"
        )
        self.assertIn("unrolling ran out", said)

    def test_inlining(self):
        self.assertIn("too long to be built again", self.explain("y[i] = f13(x[i, 1]);"))


if __name__ == "__main__":
    unittest.main()

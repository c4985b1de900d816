"""The loops step's report, on made-up times whose means and cliffs are known."""

import sys
import tempfile
import unittest
from pathlib import Path

BENCH = Path(__file__).parents[2] / "tools/bench"
sys.path.insert(0, str(BENCH / "measure"))

from results import LoopCase, Loops, Results  # noqa: E402
from tables import report  # noqa: E402
from targets import LOOP_GOALS, loop_targets  # noqa: E402


def case(name, kind, variant, elements, kiln, twin, ceiling, problem=""):
    times = {"kiln_seconds": kiln, "twin_seconds": twin, "ceiling_seconds": ceiling}
    return LoopCase(name, kind, "8", variant, problem=problem, elements=elements, **times)


LOOPS = Loops(
    cases=[
        case("sums", "rows", "round", 8, kiln=1, twin=4, ceiling=16),
        case("sums", "rows", "one more", 10, kiln=2, twin=1, ceiling=1),
        case("sums", "rows", "misaligned", 8, kiln=4, twin=8, ceiling=1),
        case("wrong", "structs", "round", 8, kiln=1, twin=9, ceiling=1, problem="outputs differ"),
        case("copied", "pasted", "round", 8, kiln=1, twin=1, ceiling=0.01),
        LoopCase("broken", "ragged", problem="crashed or hung"),
    ]
)


class Report(unittest.TestCase):
    def expect(self, start, measured, is_met):
        (target,) = (each for each in loop_targets(LOOPS) if each.what.startswith(start))
        self.assertAlmostEqual(target.measured, measured)
        self.assertEqual(target.is_met, is_met)

    def test_a_share_over_one_hides_nothing(self):
        self.expect("rows: share, mean of 3; least 0.250 (sums 8 misaligned)", 0.5, False)

    def test_failures_and_pasted_kernels_are_in_no_mean_share(self):
        self.expect("loops: failures", 2, False)
        self.expect("loops: share, mean of 3", 0.5, False)

    def test_the_slowest_against_nvcc_is_held_to_the_target(self):
        self.expect("loops: speed against nvcc, mean 1.59; least (sums 8 one more)", 0.5, False)
        self.expect("pasted: speed against nvcc", 1, True)

    def test_a_cliff_is_for_each_element(self):
        self.expect("cliffs: 1 of 1 too steep; most (sums 8 one more)", 1.6, False)

    def test_saved_results_give_the_same_report(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "results.json"
            Results(loops=LOOPS).save(path)
            text = report(Results.load(path))
        self.assertEqual(text, report(Results(loops=LOOPS)))
        self.assertRegex(text, r"broken .*FAILED")

    def test_each_kind_has_a_spec_and_twins(self):
        for suffix in ("yaml", "cu"):
            kinds = {path.stem for path in BENCH.glob(f"loops/*.{suffix}")}
            self.assertEqual(kinds, {*LOOP_GOALS, "pasted"})


if __name__ == "__main__":
    unittest.main()

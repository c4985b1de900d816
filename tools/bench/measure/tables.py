"""The results as Markdown tables, padded so that they also read well in a terminal."""

import math
from itertools import groupby

from results import LOOP_VARIANTS, Contest, Device, LoopCase, Loops, Results
from targets import all_targets


def table(title: str, headings: list[str], rows: list[list[str]]) -> str:
    rows = [row + [""] * (len(headings) - len(row)) for row in rows]
    widths = [max(len(cell) for cell in column) for column in zip(headings, *rows, strict=True)]
    lines = [
        "| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |"
        for row in [headings, ["-" * width for width in widths], *rows]
    ]
    return f"{title}\n\n" + "\n".join(lines) + "\n"


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.3f}" if seconds else ""


CONTEST_HEADINGS = ["kernel", "twin", "Kiln ms", "twin ms", "speed-up"]


def contest_row(contest: Contest) -> list[str]:
    outcome = f"{contest.speedup:.2f}"
    if not contest.is_timed:
        outcome = f"FAILED: {contest.problem}" if contest.problem else f"skipped: {contest.skipped}"
    times = [milliseconds(contest.kiln_seconds), milliseconds(contest.twin_seconds)]
    return [contest.name, contest.twin, *times, outcome]


def slowdown(contest: Contest) -> str:
    return f"{1 / contest.speedup:.1f}" if contest.is_timed else f"FAILED: {contest.problem}"


def gpu_table(gpu: Device, peer_seconds: dict[str, float]) -> str:
    headings = [*CONTEST_HEADINGS, "of ceiling"] + ["torch.compile ms"] * bool(peer_seconds)
    rows = []
    for contest in gpu.contests:
        share = f"{gpu.share(contest):.1%} {gpu.ceiling(contest)[1]}" if contest.is_timed else ""
        peer = milliseconds(peer_seconds.get(contest.name, 0))
        rows.append([*contest_row(contest), share, peer][: len(headings)])
    title = (
        f"{gpu.device}: copy {gpu.bytes_per_second / 1e9:.0f} GB/s, "
        f"f32 FMA {gpu.operations_per_second / 1e12:.1f} TFLOP/s"
    )
    return table(title, headings, rows)


def tensor_table(run: Device) -> str:
    def row(contest: Contest) -> list[str]:
        name, twin, _, _, outcome = contest_row(contest)
        times = [f"{each * 1e6:.1f}" for each in (contest.kiln_seconds, contest.twin_seconds)]
        rate = f"{contest.operations / contest.kiln_seconds / 1e12:.0f}"
        return [name, twin, *times, outcome, rate]

    headings = ["case", "twin", "Kiln us", "twin us", "speed-up", "Kiln TFLOP/s"]
    return table(run.device, headings, [row(contest) for contest in run.contests])


def loop_cell(case: LoopCase) -> str:
    if not case.kiln_seconds:
        return "FAILED"
    speedup = f"{case.speedup:.{2 if case.speedup < 10 else 0}f}"
    return f"{case.kiln_seconds * 1e6:.0f} {case.share:.{2 if case.share >= 0.1 else 3}f} {speedup}"


def loops_table(loops: Loops) -> str:
    """A row for each round shape, with a cell for each of its variants."""
    rows, cliffs = [], loops.cliffs()
    for (name, shape), group in groupby(loops.cases, lambda case: (case.name, case.shape)):
        cases = list(group)
        cliff = max(cliffs.get(case.title, 0) for case in cases)
        cells = [f"{name} {shape}", cases[0].ceiling, *map(loop_cell, cases)]
        rows.append(cells + [f"{cliff:.2f}"] * bool(cliff))
    title = (
        f"{loops.device}: copy {loops.bytes_per_second / 1e9:.0f} GB/s, "
        f"cuBLAS's f32 FMA {loops.operations_per_second / 1e12:.1f} TFLOP/s\n"
        "Each case: Kiln's microseconds, its share of the ceiling, and its speed against nvcc"
    )
    return table(title, ["kernel", "ceiling", *LOOP_VARIANTS, "cliff"], rows)


def report(results: Results) -> str:
    parts = []
    if results.gpu:
        parts.append(gpu_table(results.gpu, results.peer_seconds))
    if results.library:
        parts.append(gpu_table(results.library, {}))
    if results.loops:
        parts.append(loops_table(results.loops))
    if results.tensor:
        parts.append(tensor_table(results.tensor))
    if launch := results.launch:
        parts.append(
            f"Host time of a launch: stub {launch.stub_seconds * 1e6:.2f} us, "
            f"cuLaunchKernel {launch.bare_seconds * 1e6:.2f} us\n"
        )
    if results.python_seconds:
        rows = [[name, f"{each * 1e6:.2f}"] for name, each in results.python_seconds.items()]
        parts.append(table("Host time of a launch from Python", ["launcher", "us"], rows))
    if results.load_seconds:
        rows = [[name, f"{each * 1e3:.1f}"] for name, each in sorted(results.load_seconds.items())]
        parts.append(table("From a spec or a kernel to its first result", ["cache", "ms"], rows))
    runs = results.fusion, results.norms, results.cpu, results.math, results.numpy
    for run in filter(None, (*runs, results.gpt2, results.gpt2_cpu)):
        parts.append(table(run.device, CONTEST_HEADINGS, [contest_row(c) for c in run.contests]))
    if check := results.check:
        rows = [
            [c.name, milliseconds(c.twin_seconds), milliseconds(c.kiln_seconds), slowdown(c)]
            for c in check.contests
        ]
        parts.append(table(check.device, ["kernel", "cpu ms", "check ms", "slowdown"], rows))
    if results.builds:
        rows = [
            [name, f"{c.seconds:.3f}", f"{c.cpu_seconds:.3f}", f"{c.megabytes:.0f}"]
            for name, c in results.builds.items()
        ]
        parts.append(table("Builds, for one architecture", ["build", "s", "CPU s", "MB"], rows))
    rows = [
        [
            target.what,
            f"{target.measured:.3f}",
            f">= {target.least:.3g}" if math.isfinite(target.least) else f"<= {target.most:.3g}",
            "met" if target.is_met else "MISSED",
        ]
        for target in all_targets(results)
    ]
    parts.append(table("Targets", ["what", "measured", "target", ""], rows))
    return "\n".join(parts)

"""The performance targets, and whether the results meet them."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from results import Contest, Cost, Device, Launch, LoopCase, Loops, Results

# The share of the ceiling that each kind of loop should reach. Pasted kernels have no such goal,
# since their threads are their author's.
LOOP_GOALS = {
    "rows": 0.9,
    "ordered": 0.6,
    "products": 0.75,
    "permutations": 0.85,
    "structs": 0.85,
    "atomics": 0.6,
    "ragged": 0.7,
    "stencils": 0.8,
}

# By the start of a case's name: the speed against its twin as a geometric mean, and at the least.
TENSOR_GOALS = {
    "f16": (0.95, 0.75),
    "bf16": (0.95, 0.75),
    "i8": (0.85, 0.85),
    "fp8": (0.85, 0.85),
    "gelu": (1.1, 1.1),
    "attention": (1.0, 0.75),
    "by hand": (0.9, 0.9),
    "mma.sync": (0.5, 0.5),
}


@dataclass
class Target:
    what: str
    measured: float
    least: float = -math.inf
    most: float = math.inf

    @property
    def is_met(self) -> bool:
        return self.least <= self.measured <= self.most


def mean_speedup(contests: list[Contest]) -> float:
    """Zero if any kernel failed, so that a failure never improves the mean."""
    speedups = [contest.speedup for contest in contests]
    return statistics.geometric_mean(speedups) if all(speedups) else 0


def mean_target(device: Device, twin: str, what: str, least: float) -> Iterator[Target]:
    if contests := device.against(twin):
        scope = "" if device.is_complete else " (part of the suite)"
        what = f"{what}, geometric mean of {len(contests)}{scope}"
        yield Target(what, mean_speedup(contests), least)


def gpu_targets(gpu: Device) -> Iterator[Target]:
    yield from mean_target(gpu, "nvcc", "speed against nvcc", 1.3)
    if twins := gpu.against("nvcc"):
        slowest = min(twins, key=lambda contest: contest.speedup)
        yield Target(f"speed against nvcc, the least ({slowest.name})", slowest.speedup, 0.95)
    yield from contest_targets(gpu)


def contest_targets(gpu: Device) -> Iterator[Target]:
    for contest in gpu.contests:
        if contest.share_goal:
            what = f"{contest.name}, share of the copy bandwidth"
            yield Target(what, gpu.share(contest), contest.share_goal)
        if contest.speedup_goal:
            what = f"{contest.name}, speed against {contest.twin}"
            yield Target(what, contest.speedup, contest.speedup_goal)


def share_target(what: str, cases: list[LoopCase], least: float) -> Iterator[Target]:
    """No share counts as more than 1, so that a library's weak case hides none of Kiln's."""
    if cases:
        mean = statistics.geometric_mean(min(case.share, 1) for case in cases)
        worst = min(cases, key=lambda case: case.share)
        what = f"{what}: share, mean of {len(cases)}; least {worst.share:.3f} ({worst.title})"
        yield Target(what, mean, least)


def loop_targets(loops: Loops) -> Iterator[Target]:
    sound = [case for case in loops.cases if not case.problem]
    yield Target("loops: failures, which count in no mean", len(loops.cases) - len(sound), most=0)
    for kind, goal in LOOP_GOALS.items():
        yield from share_target(kind, [case for case in sound if case.kind == kind], goal)
    scheduled = [case for case in sound if case.kind in LOOP_GOALS]
    yield from share_target("loops" if loops.is_complete else "some loops", scheduled, 0.75)
    pasted = [case for case in sound if case.kind not in LOOP_GOALS]
    for what, cases in (("loops", scheduled), ("pasted", pasted)):
        if cases:
            mean = statistics.geometric_mean(case.speedup for case in cases)
            worst = min(cases, key=lambda case: case.speedup)
            what = f"{what}: speed against nvcc, mean {mean:.2f}; least ({worst.title})"
            yield Target(what, worst.speedup, 0.97)
    if cliffs := loops.cliffs():
        most = 1.3
        steepest = max(cliffs, key=cliffs.__getitem__)
        count = sum(cliff > most for cliff in cliffs.values())
        what = f"cliffs: {count} of {len(cliffs)} too steep; most ({steepest})"
        yield Target(what, cliffs[steepest], most=most)


def tensor_targets(run: Device) -> Iterator[Target]:
    for kind, (mean, least) in TENSOR_GOALS.items():
        if contests := [contest for contest in run.contests if contest.name.startswith(kind)]:
            slowest = min(contests, key=lambda contest: contest.speedup)
            yield Target(f"{kind}, geometric mean of {len(contests)}", mean_speedup(contests), mean)
            yield Target(f"the least ({slowest.name})", slowest.speedup, least)


def launch_targets(launch: Launch) -> Iterator[Target]:
    ratio = launch.stub_seconds / launch.bare_seconds
    yield Target("host time of a stub against cuLaunchKernel", ratio, most=1.05)
    yield Target("allocations by stubs", launch.allocations, most=0)


def python_targets(seconds: dict[str, float]) -> Iterator[Target]:
    ratio = seconds["Kiln, PyTorch tensors"] / seconds["torch.add, out="]
    yield Target("host time of a Python call against torch.add with out=", ratio, most=1.0)
    ratio = seconds["Kiln, returning"] / seconds["torch.add, returning"]
    yield Target("host time of one that returns its output, against torch.add", ratio, most=1.3)


def load_targets(seconds: dict[str, float]) -> Iterator[Target]:
    for state, least in (("warm", 5), ("cold", 2)):
        speedup = seconds[f"Triton, {state}"] / seconds[f"Kiln, {state}"]
        yield Target(f"kiln.load against Triton's first call, {state} cache", speedup, least)


def build_targets(builds: dict[str, Cost]) -> Iterator[Target]:
    def ratio(first: str, second: str) -> float:
        return builds[first].seconds / builds[second].seconds

    def named(prefix: str) -> list[str]:
        return [name.removeprefix(prefix) for name in builds if name.startswith(prefix)]

    for size, least in (("one kernel", 5), ("suite on one core", 1.5), ("suite", 2.8)):
        speedup = ratio(f"nvcc, {size}", f"kiln, {size}")
        yield Target(f"build speed against nvcc -c, {size}", speedup, least)
    yield Target("build memory in MB, suite", builds["kiln, suite"].megabytes, most=300)
    again = ratio("kiln, suite again", "kiln, suite")
    yield Target("build time of the suite again, against a cold build", again, most=0.1)
    prefix = "kiln, suite after an edit to "
    edits = {name: ratio(prefix + name, "kiln, suite") for name in named(prefix)}
    yield Target("the same after an edit, the mean", statistics.mean(edits.values()), most=0.2)
    worst = max(edits, key=edits.__getitem__)
    yield Target(f"the same after an edit, the most ({worst})", edits[worst], most=0.2)
    tuning = {n: ratio(f"kiln, tuned {n}", f"kiln, untuned {n}") for n in named("kiln, tuned ")}
    worst = max(tuning, key=tuning.__getitem__)
    yield Target(f"build time against --untuned, the most ({worst})", tuning[worst], most=15)
    for part in ("kernels", "body", "math"):
        small, large = builds[f"kiln, {part}"], builds[f"kiln, 10 x {part}"]
        yield Target(f"build time, 10 x {part}", large.seconds / small.seconds, most=12)
        yield Target(f"build memory, 10 x {part}", large.megabytes / small.megabytes, most=12)
    yield Target("build memory in MB, std/reduce", builds["kiln, std/reduce"].megabytes, most=500)
    if "earlier kiln, std/reduce" in builds:
        share = ratio("kiln, std/reduce", "earlier kiln, std/reduce")
        yield Target("build time of std/reduce, against the earlier kiln", share, most=1 / 3)


def all_targets(results: Results) -> Iterator[Target]:
    if results.gpu:
        yield from gpu_targets(results.gpu)
    for device in filter(None, (results.library, results.fusion, results.norms, results.numpy)):
        yield from contest_targets(device)
    if results.loops:
        yield from loop_targets(results.loops)
    if results.tensor:
        yield from tensor_targets(results.tensor)
    if results.launch:
        yield from launch_targets(results.launch)
    if results.python_seconds:
        yield from python_targets(results.python_seconds)
    if results.load_seconds:
        yield from load_targets(results.load_seconds)
    if results.builds:
        yield from build_targets(results.builds)
    for device in filter(None, (results.gpt2, results.gpt2_cpu)):
        yield from contest_targets(device)
    if results.check:
        slowest = min(results.check.contests, key=lambda contest: contest.speedup)
        ratio = 1 / slowest.speedup if slowest.is_timed else math.inf
        yield Target(f"slowdown of the check device, the most ({slowest.name})", ratio, most=50)
    if results.cpu:
        yield from mean_target(results.cpu, "OpenMP", "CPU speed against gcc and OpenMP", 1.0)
        yield from mean_target(results.cpu, "PoCL", "CPU speed against PoCL", 0.5)
    if results.math:
        yield from contest_targets(results.math)
        for kind in ("f32", "f64", "f32 v4", "f64 v4"):
            contests = [c for c in results.math.contests if c.name.endswith(kind)]
            if speedups := [c.speedup for c in contests]:
                what = f"math functions of {kind}, median speed against NumPy"
                yield Target(what, statistics.median(speedups), 1.0)

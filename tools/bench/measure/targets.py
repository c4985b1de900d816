"""The performance targets, and whether the results meet them."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from results import Contest, Cost, Device, Launch, Results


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


def launch_targets(launch: Launch) -> Iterator[Target]:
    ratio = launch.stub_seconds / launch.bare_seconds
    yield Target("host time of a stub against cuLaunchKernel", ratio, most=1.05)
    yield Target("allocations by stubs", launch.allocations, most=0)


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
    for device in filter(None, (results.library, results.fusion)):
        yield from contest_targets(device)
    if results.launch:
        yield from launch_targets(results.launch)
    if results.builds:
        yield from build_targets(results.builds)
    if results.check:
        slowest = min(results.check.contests, key=lambda contest: contest.speedup)
        ratio = 1 / slowest.speedup if slowest.is_timed else math.inf
        yield Target(f"slowdown of the check device, the most ({slowest.name})", ratio, most=50)
    if results.cpu:
        yield from mean_target(results.cpu, "OpenMP", "CPU speed against gcc and OpenMP", 1.0)
        yield from mean_target(results.cpu, "PoCL", "CPU speed against PoCL", 0.5)

"""What the benchmark measures, and its form in results.json."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class Contest:
    """One kernel against its twin. `problem` says why there are no times to trust."""

    name: str
    twin: str = ""
    problem: str = ""
    skipped: str = ""
    error: float = 0
    kiln_seconds: float = 0
    twin_seconds: float = 0
    bytes: float = 0
    operations: float = 0
    share_goal: float = 0
    speedup_goal: float = 0
    inputs: list[dict[str, Any]] = field(default_factory=list)

    @property
    def is_timed(self) -> bool:
        return not self.problem and not self.skipped

    @property
    def speedup(self) -> float:
        return self.twin_seconds / self.kiln_seconds if self.is_timed else 0


@dataclass
class Device:
    """One run of the contests, with the ceilings that were measured in it."""

    device: str = ""
    bytes_per_second: float = 0
    operations_per_second: float = 0
    contests: list[Contest] = field(default_factory=list)
    is_complete: bool = True

    def ceiling(self, contest: Contest) -> tuple[float, str]:
        """The least time that the kernel could take, and what sets it."""
        return max(
            (contest.bytes / self.bytes_per_second, "copy"),
            (contest.operations / self.operations_per_second, "FMA"),
        )

    def share(self, contest: Contest) -> float:
        return self.ceiling(contest)[0] / contest.kiln_seconds if contest.is_timed else 0

    def against(self, twin: str) -> list[Contest]:
        """A contest that crashed does not say who its twin was, so it counts against every mean."""
        return [c for c in self.contests if c.twin in (twin, "") and not c.skipped]


# What each adds to every size, and by how many elements it moves the start of every buffer.
LOOP_VARIANTS = {"round": (0, 0), "one less": (-1, 0), "one more": (1, 0), "misaligned": (0, 1)}


@dataclass
class LoopCase:
    """A kernel of the loops step, in one variant of a round shape. It may fail, yet have times."""

    name: str
    kind: str
    shape: str = ""
    variant: str = ""
    sizes: list[int] = field(default_factory=list)
    problem: str = ""
    error: float = 0
    elements: int = 0
    kiln_seconds: float = 0
    twin_seconds: float = 0
    twin_block: list[int] = field(default_factory=list)
    ceiling: str = ""
    ceiling_seconds: float = 0
    copy_seconds: float = 0

    @property
    def title(self) -> str:
        return " ".join(filter(None, (self.name, self.shape, self.variant)))

    @property
    def share(self) -> float:
        return self.ceiling_seconds / self.kiln_seconds

    @property
    def speedup(self) -> float:
        return self.twin_seconds / self.kiln_seconds


@dataclass
class Loops:
    device: str = ""
    bytes_per_second: float = 0
    operations_per_second: float = 0
    cases: list[LoopCase] = field(default_factory=list)
    is_complete: bool = True

    def cliffs(self) -> dict[str, float]:
        """By title, each odd case's time for an element over that of its round case."""
        timed = [case for case in self.cases if case.kiln_seconds]
        rounds = {(case.name, case.shape): case for case in timed if case.variant == "round"}
        return {
            case.title: case.kiln_seconds / case.elements / (even.kiln_seconds / even.elements)
            for case in timed
            if LOOP_VARIANTS[case.variant][0] and (even := rounds.get((case.name, case.shape)))
        }


@dataclass
class Launch:
    stub_seconds: float
    bare_seconds: float
    allocations: int


@dataclass
class Cost:
    """Of one run of a compiler, with the programs that it starts."""

    seconds: float
    megabytes: float
    cpu_seconds: float


@dataclass
class Results:
    gpu: Device | None = None
    library: Device | None = None
    fusion: Device | None = None
    tensor: Device | None = None
    norms: Device | None = None
    cpu: Device | None = None
    numpy: Device | None = None
    check: Device | None = None
    loops: Loops | None = None
    math: Device | None = None
    gpt2: Device | None = None
    gpt2_cpu: Device | None = None
    launch: Launch | None = None
    peer_seconds: dict[str, float] = field(default_factory=dict)
    python_seconds: dict[str, float] = field(default_factory=dict)
    load_seconds: dict[str, float] = field(default_factory=dict)
    builds: dict[str, Cost] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> "Results":
        def device(fields: dict[str, Any] | None) -> Device | None:
            if fields is None:
                return None
            return Device(**{**fields, "contests": [Contest(**c) for c in fields["contests"]]})

        def loops(fields: dict[str, Any]) -> Loops:
            return Loops(**{**fields, "cases": [LoopCase(**case) for case in fields["cases"]]})

        saved = json.loads(path.read_text())
        return Results(
            gpu=device(saved["gpu"]),
            library=device(saved.get("library")),
            fusion=device(saved.get("fusion")),
            tensor=device(saved.get("tensor")),
            norms=device(saved.get("norms")),
            cpu=device(saved["cpu"]),
            numpy=device(saved.get("numpy")),
            check=device(saved.get("check")),
            loops=loops(saved["loops"]) if saved.get("loops") else None,
            math=device(saved.get("math")),
            gpt2=device(saved.get("gpt2")),
            gpt2_cpu=device(saved.get("gpt2_cpu")),
            launch=Launch(**saved["launch"]) if saved["launch"] else None,
            peer_seconds=saved["peer_seconds"],
            python_seconds=saved.get("python_seconds", {}),
            load_seconds=saved.get("load_seconds", {}),
            builds={name: Cost(**cost) for name, cost in saved["builds"].items()},
        )

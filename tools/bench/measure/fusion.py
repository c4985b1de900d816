"""Whole-array statements against the same in PyTorch, and as `over` kernels."""

import re
import statistics
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import torch
import torch._inductor.config
from package import import_package
from results import Contest, Device
from torch import Tensor

SPECS = Path(__file__).parent.parent / "fusion"
COUNT = 1 << 28
ROUNDS = 15
SLOPE, OFFSET = 1.5, -0.25
TOLERANCE = 1e-5
ROW_TOLERANCE = 1e-4  # a rival may add a long line in a few long loops
LOSS_GOALS = {"eager PyTorch": 3, "torch.compile": 0.95}
ROW_GOALS = {"an over kernel": 0.9}

# Each is far larger than the cache.
MANY_SHORT, SQUARE, FEW_LONG = (1 << 20, 128), (1 << 15, 4096), (8, 1 << 24)
ROWS = [MANY_SHORT, SQUARE, (1 << 15, 4097), (2048, 1 << 16), FEW_LONG]
LINES = [MANY_SHORT, SQUARE, FEW_LONG]
ROW_JOBS: dict[str, tuple[Callable[[Tensor], Tensor], list[tuple[int, int]]]] = {
    "normalise_rows": (lambda x: torch.nn.functional.layer_norm(x, x.shape[1:]), ROWS),
    "softmax": (lambda x: x.softmax(1), ROWS),
    "row_lengths": (lambda x: torch.linalg.vector_norm(x, dim=1), LINES),
    "row_sums": (lambda x: x.sum(1), [*LINES, (1, COUNT)]),
    "row_maxima": (lambda x: x.amax(1), LINES),
    "column_sums": (lambda x: x.sum(0), [*LINES, (1 << 24, 8)]),
    "column_maxima": (lambda x: x.amax(0), [*LINES, (1 << 24, 8)]),
}
# A table's rows and columns, and the indices: of GPT-2, a larger model and a recommender.
EMBEDDINGS = [(50257, 768, 1 << 16), (128256, 4096, 1 << 14), (1 << 22, 64, 1 << 20)]
INDEXING_GOALS = {"table[ids]": 1.0, "index_select": 1.0, "index_add_": 1.0}

# The library's functions: many short rows, and a few of a vocabulary's length or more.
FUNCTION_GOALS = {"eager PyTorch": 1.0}
FEW_ROWS = [(1, 50_257), (8, 50_257), (64, 131_072), (8, 1 << 22)]
SOFTMAX_SHAPES = [(1 << 22, 32), MANY_SHORT, (1 << 17, 1000), SQUARE, (2048, 50_257), *FEW_ROWS]
TOPK_CASES = [((1 << 20, 64), 2), (MANY_SHORT, 8), ((1 << 18, 256), 64), ((1 << 16, 1024), 32)]
TOPK_CASES += [(SQUARE, 1000), ((2048, 50_257), 50)]
TOPK_CASES += [(shape, k) for shape in FEW_ROWS for k in (2, 50, 1000)]

Contenders = dict[str, Callable[[], Tensor]]


def weighted_error(x: Tensor, y: Tensor, weight: Tensor) -> Tensor:
    return (weight * (SLOPE * x + OFFSET - y).square()).sum()


def median_seconds(contenders: Contenders) -> dict[str, float]:
    """They take turns, and the host runs ahead, so only the GPU's time counts."""
    turns = list(contenders.values()) * ROUNDS
    marks = [torch.cuda.Event(enable_timing=True) for _ in range(len(turns) + 1)]
    marks[0].record()
    for turn, mark in zip(turns, marks[1:], strict=True):
        turn()
        mark.record()
    torch.cuda.synchronize()
    times = [marks[i].elapsed_time(marks[i + 1]) / 1e3 for i in range(len(turns))]
    step = len(contenders)
    return {name: statistics.median(times[i::step]) for i, name in enumerate(contenders)}


def difference(result: Tensor, reference: Tensor) -> float:
    """The largest, over the largest value."""
    return float((result - reference).abs_().max() / reference.abs().max())


def compete(
    name: str, contenders: Contenders, size: int, goals: dict[str, float], tolerance: float
) -> list[Contest]:
    """Kiln against each of the others. `size` is the bytes that have to move."""
    ours = contenders["Kiln"]().clone()
    errors = {twin: difference(ours, run()) for twin, run in contenders.items() if twin != "Kiln"}
    seconds = median_seconds(contenders)
    return [
        Contest(
            name,
            twin,
            problem="" if error <= tolerance else f"the results differ by {error:.2g}",
            error=error,
            kiln_seconds=seconds["Kiln"],
            twin_seconds=seconds[twin],
            bytes=size,
            speedup_goal=goals.get(twin, 0),
        )
        for twin, error in errors.items()
    ]


def writing(stub: Callable[..., None], like: Tensor, *arguments: object) -> Callable[[], Tensor]:
    """The stub with a result of its own as its last argument."""
    result = torch.full_like(like, torch.nan)

    def run() -> Tensor:
        stub(*arguments, result)
        return result

    return run


def loss_contests(packages: dict[str, Any]) -> list[Contest]:
    inputs = [torch.rand(COUNT, device="cuda") for _ in range(3)]
    torch._inductor.config.compile_threads = 1
    compiled = torch.compile(weighted_error, dynamic=False, fullgraph=True)
    contenders = {
        name: writing(package.weighted_error, inputs[0][0], SLOPE, OFFSET, *inputs)
        for name, package in packages.items()
    }
    contenders["eager PyTorch"] = partial(weighted_error, *inputs)
    contenders["torch.compile"] = partial(compiled, *inputs)
    return compete(
        "weighted_error", contenders, sum(each.nbytes for each in inputs), LOSS_GOALS, TOLERANCE
    )


def row_contests(packages: dict[str, Any], name: str, shape: tuple[int, int]) -> list[Contest]:
    x = torch.rand(shape, device="cuda")
    in_torch = partial(ROW_JOBS[name][0], x)
    like = in_torch()
    contenders = {twin: writing(getattr(each, name), like, x) for twin, each in packages.items()}
    contenders["eager PyTorch"] = in_torch
    title = f"{name} {shape[0]} x {shape[1]}"
    return compete(title, contenders, x.nbytes + like.nbytes, ROW_GOALS, ROW_TOLERANCE)


def indexing_contests(
    package: Any, name: str, shape: tuple[int, int, int], dtype: torch.dtype
) -> list[Contest]:
    """Low indices are the commonest, as words are. Sums of small whole numbers are exact."""
    v, d, n = shape
    ids = (torch.rand(n, device="cuda").pow(3) * v).long().clamp_(max=v - 1)
    table = torch.randn(v, d, device="cuda", dtype=dtype)
    rows = torch.randint(-1, 2, (n, d), device="cuda").to(dtype)
    contenders: Contenders
    if name == "gather_rows":
        contenders = {
            "Kiln": writing(package.gather_rows, rows, table, ids),
            "table[ids]": lambda: table[ids],
            "index_select": partial(torch.index_select, table, 0, ids, out=rows),
        }
    else:
        ours = torch.zeros_like(table)

        def add_rows() -> Tensor:
            package.add_rows(ids, rows, ours)
            return ours

        contenders = {
            "Kiln": add_rows,
            "index_add_": partial(table.zero_().index_add_, 0, ids, rows),
        }
    title = f"{name} {n} of {v} x {d}, {str(dtype).removeprefix('torch.')}"
    return compete(title, contenders, 2 * rows.nbytes, INDEXING_GOALS, TOLERANCE)


def softmax_contests(package: Any, shape: tuple[int, int]) -> list[Contest]:
    x = torch.randn(shape, device="cuda")
    contenders = {"Kiln": writing(package.softmax, x, x), "eager PyTorch": lambda: x.softmax(1)}
    title = f"library_softmax {shape[0]} x {shape[1]}"
    return compete(title, contenders, 2 * x.nbytes, FUNCTION_GOALS, ROW_TOLERANCE)


def topk_contests(package: Any, shape: tuple[int, int], k: int) -> list[Contest]:
    """Both give values and indices. PyTorch orders ties as it likes, so the values are compared."""
    x = torch.randn(shape, device="cuda")
    like, indices = x.topk(k)
    indices.zero_()
    contenders = {
        "Kiln": writing(package.topk, like, x, indices),
        "eager PyTorch": lambda: x.topk(k).values,
    }
    title = f"library_topk {k} of {shape[0]} x {shape[1]}"
    contests = compete(title, contenders, x.nbytes + 3 * like.nbytes, FUNCTION_GOALS, 0)
    if not torch.equal(x.gather(1, indices), like):
        contests[0].problem = "the indices are not those of the values"
    return contests


def measure_fusion(kiln: Path, earlier: Path | None, pattern: str) -> Device:
    def build(spec: str) -> dict[str, Any]:
        packages = {"Kiln": import_package(kiln, SPECS / spec)}
        if earlier:
            packages["earlier Kiln"] = import_package(earlier, SPECS / spec, "earlier_")
        built.extend(packages.values())
        return packages

    built: list[Any] = []
    torch.manual_seed(1)
    contests = loss_contests(build("loss.yaml")) if re.search(pattern, "weighted_error") else []
    if names := [name for name in ROW_JOBS if re.search(pattern, name)]:
        packages = build("rows.yaml")
        packages["an over kernel"] = import_package(kiln, SPECS / "rows_by_hand.yaml")
        built.append(packages["an over kernel"])
        for name in names:
            for shape in ROW_JOBS[name][1]:
                contests += row_contests(packages, name, shape)
    if names := [name for name in ("gather_rows", "add_rows") if re.search(pattern, name)]:
        built.append(import_package(kiln, SPECS / "indexing.yaml"))
        for name, sizes, dtype in product(names, EMBEDDINGS, (torch.float32, torch.bfloat16)):
            contests += indexing_contests(built[-1], name, sizes, dtype)
    softmaxes, topks = (re.search(pattern, f"library_{name}") for name in ("softmax", "topk"))
    if softmaxes or topks:
        built.append(functions := import_package(kiln, SPECS / "functions.yaml"))
        for shape in SOFTMAX_SHAPES if softmaxes else []:
            contests += softmax_contests(functions, shape)
        for shape, k in TOPK_CASES if topks else []:
            contests += topk_contests(functions, shape, k)
    for package in built:
        package.synchronize()
    return Device(torch.cuda.get_device_name(), contests=contests)

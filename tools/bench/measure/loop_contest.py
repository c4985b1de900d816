"""Usage: loop_contest.py FOLDER KERNEL...

Checks and times kernels of the loops step, which are built in FOLDER. It prints a line of JSON for
the device, and then one for each kernel. It stops early if a kernel leaves the GPU unusable.
"""

import importlib
import json
import math
import statistics
import sys
import warnings
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import torch
from cubin import Cubin
from loop_jobs import Job, Kernel, uniform
from loop_kernels import CATALOGUE
from results import LOOP_VARIANTS, LoopCase
from torch import Tensor

DEVICE = "cuda"
ROUNDS = 11
BUDGET = 0.02  # seconds of repetitions, for each contender in each case
SLOW = 0.05  # seconds; beside a run this long, what only a first run pays is lost
LIBRARY_TOLERANCE = 0.03  # shows only that the library does the same job, in its own order
WARMING_SIZE = 8
BLOCKS_IN_A_LINE = [(32, 1), (64, 1), (128, 1), (256, 1), (512, 1), (1024, 1)]
BLOCKS_IN_A_PLANE = [(32, 8), (32, 32), (16, 16), (8, 32), (64, 4), (128, 1), (256, 1)]
MOST_BLOCKS_IN_Y = 65535

Work = Callable[[], object]
Block = tuple[int, int]


class Clock:
    """Times work on the GPU, and knows the GPU's ceilings."""

    def __init__(self, floats: int = 1 << 28, side: int = 4096) -> None:
        with torch.device(DEVICE):
            self.scratch, matrix = uniform(floats), uniform(side, side)
        target = torch.empty_like(self.scratch)
        copy, multiply = partial(target.copy_, self.scratch), partial(torch.mm, matrix, matrix)
        copy(), multiply()
        self.bytes_per_second = 2 * target.nbytes / statistics.median(self.times([copy] * ROUNDS))
        self.operations_per_second = 2 * side**3 / statistics.median(self.times([multiply] * 5))

    def times(self, turns: list[Work]) -> list[float]:
        marks = []
        for turn in turns:
            start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            # This read empties the cache, leaves it nothing to write back, and lasts long enough
            # for the host to queue the turn behind it.
            self.scratch.sum()
            start.record()
            turn()
            stop.record()
            marks.append((start, stop))
        torch.cuda.synchronize()
        return [start.elapsed_time(stop) / 1e3 for start, stop in marks]

    def medians(self, works: list[Work], firsts: list[float], rounds: int = ROUNDS) -> list[float]:
        """Repeats the works in turns, as often as the time of each one's first run allows."""
        samples: list[list[float]] = [[] for _ in works]

        def take(turns: list[int]) -> None:
            for turn, seconds in zip(turns, self.times([works[t] for t in turns]), strict=True):
                samples[turn].append(seconds)

        # A first run may have loaded code, so the second says how many more there is time for.
        take([turn for turn, first in enumerate(firsts) if first < SLOW])
        counts = [int(BUDGET / times[0]) if times else 0 for times in samples]
        take([t for done in range(1, rounds) for t, count in enumerate(counts) if done < count])
        return [statistics.median(s or [first]) for s, first in zip(samples, firsts, strict=True)]


def placed(tensor: Tensor, offset: int) -> Tensor:
    """A copy that starts `offset` elements into its allocation."""
    room = tensor.new_empty(tensor.numel() + offset)
    return room[offset:].view(tensor.shape).copy_(tensor)


def difference(result: Tensor, reference: Tensor) -> float:
    """The largest, over the largest value. A reference of zeros would show nothing, so it fails."""
    reference = reference.flatten().double()
    gap = float((result.flatten() - reference).abs_().max() / reference.abs().max())
    return gap if math.isfinite(gap) else sys.float_info.max


def grid_for(job: Job, block: Block) -> tuple[int, int, int]:
    z, y, x = (1, 1, *job.indices)[-3:]
    return -(-x // block[0]), -(-y // block[1]), z


def twin_blocks(job: Job) -> list[Block]:
    if job.block:
        return [job.block]
    if len(job.indices) > 1:
        return [block for block in BLOCKS_IN_A_PLANE if grid_for(job, block)[1] <= MOST_BLOCKS_IN_Y]
    # A block that is larger than all the work runs no differently.
    return [block for block in BLOCKS_IN_A_LINE if block[0] <= max(job.indices[0], 32)]


class Contest:
    """One kernel, against its twin and its ceiling."""

    def __init__(self, kernel: Kernel, folder: Path, clock: Clock) -> None:
        self.kernel, self.clock = kernel, clock
        self.package: Any = importlib.import_module(f"loops_{kernel.kind}")
        self.twins = Cubin(folder / f"{kernel.kind}.cubin")
        self.best_blocks: dict[str, Block] = {}
        job = self.job((WARMING_SIZE,) * len(kernel.shapes[0]))
        self.in_kiln(job, job.inputs + job.outputs)()
        self.package.synchronize()

    def job(self, sizes: tuple[int, ...]) -> Job:
        torch.manual_seed(1)
        with torch.device(DEVICE):
            return self.kernel.job(*sizes)

    def in_kiln(self, job: Job, buffers: list[Tensor]) -> Work:
        if job.has_structs:
            buffers = [each.view(torch.uint8) if each.dim() == 2 else each for each in buffers]
        geometry = {}
        if job.block and job.takes_geometry:
            geometry = {"grid": grid_for(job, job.block), "block": job.block}
        return partial(getattr(self.package, self.kernel.name), *job.scalars, *buffers, **geometry)

    def in_twin(self, job: Job, buffers: list[Tensor], case: LoopCase, block: Block) -> None:
        if job.is_zeroed:
            buffers[-1].zero_()
        self.twins.launch(case.name, grid_for(job, block), block, buffers, tuple(case.sizes))

    def best_block(self, job: Job, inputs: list[Tensor], case: LoopCase) -> Block:
        """It is searched for at the round sizes, and kept for those near them."""
        blocks = twin_blocks(job)
        if len(blocks) == 1:
            return blocks[0]
        if self.best_blocks.get(case.shape) not in blocks:
            buffers = inputs + [output.clone() for output in job.outputs]
            works: list[Work] = [partial(self.in_twin, job, buffers, case, b) for b in blocks]
            seconds = self.clock.medians(works, self.clock.times(works), rounds=3)
            self.best_blocks[case.shape] = blocks[seconds.index(min(seconds))]
        return self.best_blocks[case.shape]

    def run(self, case: LoopCase, offset: int) -> None:
        job, clock = self.job(tuple(case.sizes)), self.clock
        inputs, mine, theirs = (
            [placed(tensor, offset) for tensor in tensors]
            for tensors in (job.inputs, job.outputs, job.outputs)
        )
        block = self.best_block(job, inputs, case)
        works: list[Work] = [
            self.in_kiln(job, inputs + mine),
            partial(self.in_twin, job, inputs + theirs, case, block),
        ]
        firsts = clock.times(works)
        self.package.synchronize()
        case.error = max(map(difference, mine, theirs))
        if case.error > job.tolerance:
            case.problem = f"outputs differ by {case.error:.3g}"

        moved = job.bytes or sum(tensor.nbytes for tensor in job.inputs + job.outputs)
        case.copy_seconds = moved / clock.bytes_per_second
        case.ceiling_seconds, case.ceiling = max(
            (case.copy_seconds, "copy"), (job.operations / clock.operations_per_second, "FMA")
        )
        if job.library:
            # Its inputs stay aligned: some libraries demand that.
            case.ceiling, call = job.library
            if (gap := difference(call(*job.inputs), theirs[0])) > LIBRARY_TOLERANCE:
                case.problem = f"{case.ceiling} and the twin differ by {gap:.3g}"
            works.append(partial(call, *job.inputs))
            firsts.append(0)
        seconds = clock.medians(works, firsts)
        self.package.synchronize()
        case.kiln_seconds, case.twin_seconds = seconds[:2]
        if job.library:
            case.ceiling_seconds = seconds[2]
        case.elements, case.twin_block = job.elements or math.prod(case.sizes), list(block)


def describe(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"


def run_kernel(kernel: Kernel, folder: Path, clock: Clock) -> list[LoopCase]:
    """Whatever goes wrong, in Kiln, the driver or PyTorch, is that case's problem alone."""
    try:
        contest = Contest(kernel, folder, clock)
    except Exception as error:
        return [LoopCase(kernel.name, kernel.kind, problem=describe(error))]
    cases = []
    for shape in kernel.shapes:
        for variant, (step, offset) in LOOP_VARIANTS.items():
            sizes = [size + step if size > 1 else size for size in shape]
            case = LoopCase(kernel.name, kernel.kind, shape_name(shape), variant, sizes)
            cases.append(case)
            try:
                contest.run(case, offset)
            except Exception as error:
                case.problem = describe(error)
    return cases


def shape_name(shape: tuple[int, ...]) -> str:
    def short(size: int) -> str:
        if size % (1 << 20) == 0:
            return f"{size >> 20}M"
        return f"{size >> 10}K" if size % (1 << 10) == 0 else str(size)

    return "x".join(map(short, shape))


def is_gpu_usable() -> bool:
    try:
        torch.cuda.synchronize()
    except RuntimeError:
        return False
    return True


def main(folder: Path, names: list[str]) -> None:
    sys.path.insert(0, str(folder))
    warnings.filterwarnings("ignore", "Sparse ")  # PyTorch calls its support for them a beta.
    # The libraries get their best algorithms, in the kernels' own precision.
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    clock = Clock()
    device = {
        "device": torch.cuda.get_device_name(),
        "bytes_per_second": clock.bytes_per_second,
        "operations_per_second": clock.operations_per_second,
    }
    print(json.dumps(device), flush=True)
    for name in names:
        cases = run_kernel(CATALOGUE.kernels[name], folder, clock)
        goes_on = is_gpu_usable()
        print(json.dumps({"cases": list(map(asdict, cases)), "goes_on": goes_on}), flush=True)
        if not goes_on:
            return


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])

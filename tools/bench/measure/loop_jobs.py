"""How a kernel of the loops step is described: its sizes, its inputs and its ceiling."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import torch
from torch import Tensor


@dataclass
class Job:
    """One call. The kernel takes `scalars`, `inputs` and `outputs`, in that order."""

    inputs: list[Tensor]
    outputs: list[Tensor]  # as they are before the call
    indices: tuple[int, ...]  # the twin has a thread for each
    tolerance: float = 0  # of the largest difference, relative to the largest value
    # The ceiling: a library's name, and its call on the inputs. Without one, it is the time to
    # copy `bytes` or to do `operations`, whichever is longer.
    library: tuple[str, Callable[..., Tensor]] | None = None
    bytes: int = 0  # that must move; by default, every buffer once
    operations: float = 0  # two for each instruction, as for a multiply-add
    elements: int = 0  # what the time should grow with; by default, the product of the sizes
    scalars: tuple[int, ...] = ()
    block: tuple[int, int] | None = None  # of a kernel with threads of its own, and of its twin
    takes_geometry: bool = False
    is_zeroed: bool = False  # the outputs are `out zeroed`, so the twin's time has their clearing
    has_structs: bool = False  # each buffer of two axes is one of structs, with a row for each


@dataclass
class Kernel:
    name: str
    kind: str  # the name of its spec, and of its twins' file
    shapes: tuple[tuple[int, ...], ...]  # round sizes, each a list of arguments for `job`
    job: Callable[..., Job]


@dataclass
class Catalogue:
    kernels: dict[str, Kernel] = field(default_factory=dict)

    def add(
        self, kind: str, *shapes: tuple[int, ...]
    ) -> Callable[[Callable[..., Job]], Callable[..., Job]]:
        """Decorates a function that is named after a kernel, and makes its job from sizes."""

        def register(job: Callable[..., Job]) -> Callable[..., Job]:
            self.kernels[job.__name__] = Kernel(job.__name__, kind, shapes, job)
            return job

        return register


def uniform(*shape: int, low: float = -1, high: float = 1) -> Tensor:
    return torch.empty(shape).uniform_(low, high)


def whole(*shape: int, low: int = 0, high: int, dtype: torch.dtype) -> Tensor:
    """From `low` to below `high`. Small whole floats have the same sum in any order."""
    return torch.empty(shape, dtype=dtype).random_(low, high)


def unwritten(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
    return torch.full(shape, math.nan if dtype.is_floating_point else 127, dtype=dtype)


def uneven_lengths(rows: int, mean: int) -> Tensor:
    """A power law, as of a web graph's links: the longest of a million is 5000 times the mean.

    They are its quantiles, shuffled, so that one more row is nearly the same work.
    """
    exponent = 0.7
    ranks = (torch.randperm(rows) + 1) / rows
    return ((1 - exponent) * mean * ranks**-exponent).ceil().long()


def sparse_matrix(rows: int, mean: int) -> list[Tensor]:
    """The starts, columns and values of a square matrix in compressed sparse row form."""
    row_of_entry = torch.repeat_interleave(uneven_lengths(rows, mean))
    places = (row_of_entry * rows + torch.randint_like(row_of_entry, rows)).unique()
    starts = torch.searchsorted(places, torch.arange(rows + 1) * rows)
    return [starts.int(), (places % rows).int(), uniform(len(places))]

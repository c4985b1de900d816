"""The twins in Triton of the kernels that are launched and loaded from Python."""

import triton.language as tl


def add(a: tl.tensor, b: tl.tensor, c: tl.tensor, n: tl.tensor) -> None:
    i = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(c + i, tl.load(a + i, i < n) + tl.load(b + i, i < n), i < n)


def subtract(a: tl.tensor, b: tl.tensor, c: tl.tensor, n: tl.tensor) -> None:
    i = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(c + i, tl.load(a + i, i < n) - tl.load(b + i, i < n), i < n)

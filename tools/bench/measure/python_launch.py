"""The host's time for one launch from Python: a `--python` package against its peers.

Each adds two vectors of 1024 floats that are already on the GPU.
"""

import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy
import torch
import triton
import triton_vectors
from package import import_package

SPEC = Path(__file__).parent.parent / "kernels/add.yaml"
COUNT = 1024
# A batch is shorter than the driver's queue, so the host never waits for the GPU within one.
BATCH, ROUNDS = 200, 51

# A name, and a launch that returns the sum, or else writes it to the third tensor.
Contender = tuple[str, Callable[[], object]]


def with_torch(package: Any, a: Any, b: Any, c: Any) -> Iterator[Contender]:
    kernel = triton.jit(triton_vectors.add)
    yield "Kiln, PyTorch tensors", lambda: package.vectors(a, b, c)
    yield "Triton", lambda: kernel[(COUNT // 256,)](a, b, c, COUNT)
    yield "torch.add, out=", lambda: torch.add(a, b, out=c)
    yield "Kiln, returning", lambda: package.vectors(a, b)
    yield "torch.add, returning", lambda: torch.add(a, b)


def with_cupy(package: Any, *tensors: Any) -> Iterator[Contender]:
    import cupy

    source = """extern "C" __global__ void add(const float *a, const float *b, float *c, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) c[i] = a[i] + b[i];
    }"""
    kernel, count = cupy.RawKernel(source, "add"), cupy.int32(COUNT)
    a, b, c = map(cupy.asarray, tensors)
    yield "Kiln, CuPy arrays", lambda: package.vectors(a, b, c)
    yield "CuPy RawKernel", lambda: kernel((COUNT // 256,), (256,), (a, b, c, count))


def with_numba(package: Any, *tensors: Any) -> Iterator[Contender]:
    # Numba's CUDA target looks for this old name of vstack, which NumPy 2.5 has dropped.
    vars(numpy).setdefault("row_stack", numpy.vstack)
    from numba import cuda

    def add(a: Any, b: Any, c: Any) -> None:
        i = cuda.grid(1)
        if i < c.size:
            c[i] = a[i] + b[i]

    warnings.filterwarnings("ignore", ".*Grid size")
    kernel = cuda.jit(add)
    a, b, c = map(cuda.as_cuda_array, tensors)
    kernel[1, 1](a, b, c)  # A Numba that does not suit this NumPy fails here, as it compiles.
    yield "Numba", lambda: kernel[COUNT // 256, 256](a, b, c)


def seconds_each(launch: Callable[[], object]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(BATCH):
        launch()
    return (time.perf_counter() - start) / BATCH


def measure_python_launches(kiln: Path) -> dict[str, float]:
    package = import_package(kiln, SPEC)
    a, b, c = (torch.rand(COUNT, device="cuda") for _ in range(3))
    launches: dict[str, Callable[[], object]] = {}
    for contenders in (with_torch, with_cupy, with_numba):
        try:
            launches.update(contenders(package, a, b, c))
        except (ImportError, AttributeError) as error:
            print(f"Leaving out a peer: {error}")
    for name, launch in launches.items():
        c.zero_()
        seconds_each(launch)
        result = launch()
        torch.cuda.synchronize()
        if not torch.equal(result if "returning" in name else c, a + b):
            raise RuntimeError(f"{name} gave a wrong sum")
    rounds = [[seconds_each(launch) for launch in launches.values()] for _ in range(ROUNDS)]
    return dict(zip(launches, map(statistics.median, zip(*rounds, strict=True)), strict=True))

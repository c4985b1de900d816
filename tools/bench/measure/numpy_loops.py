"""The plain loops of tools/bench/loops, and `@`, on one thread of the CPU, against NumPy from PyPI.

It runs in a process of its own, since both take their number of threads from the environment.
"""

import importlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from results import LOOP_VARIANTS, Contest, Device

BENCH = Path(__file__).parent.parent
ONE_THREAD = {"KILN_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
ROUNDS = 15
LEAST_SECONDS = 0.01  # of one turn
TOLERANCE = 1e-4
PRODUCT_GOAL, VECTOR_GOAL = 0.7, 0.9


@dataclass
class Rival:
    """`shapes` gives those of the kernel's buffers, the output last. `run` takes the same."""

    kernel: str
    sizes: list[tuple[int, ...]]
    shapes: Callable[..., list[tuple[int, ...]]]
    run: Callable[..., Any]
    goal: float = 0
    output: str = "f4"


def linear_layer(x: Any, weights: Any, bias: Any, y: Any) -> None:
    np.matmul(x, weights.T, out=y)
    y += bias


def distances(a: Any, b: Any, apart: Any) -> None:
    """As a product, which is the fast way in NumPy, though it loses digits."""
    np.matmul(-2 * a, b.T, out=apart)
    apart += np.einsum("ik,ik->i", a, a)[:, None]
    apart += np.einsum("jk,jk->j", b, b)
    np.sqrt(apart, out=apart)


def convolution_layer(images: Any, weights: Any, maps: Any) -> None:
    """As a product with each image's windows."""
    windows = np.lib.stride_tricks.sliding_window_view(images, maps.shape[2:], (2, 3))
    for item, each in zip(maps, windows, strict=True):
        columns = each.reshape(weights[0].size, -1)
        np.matmul(weights.reshape(len(item), -1), columns, out=item.reshape(len(item), -1))


def product(a: Any, b: Any, c: Any) -> None:
    np.matmul(a, b, out=c)


MATRICES: list[tuple[int, ...]] = [(1024, 2048), (8192, 4096)]
PRODUCTS: list[tuple[int, ...]] = [(1024, 1024, 1024), (16, 2304, 768), (2304, 16, 768)]
LAYERS: list[tuple[int, ...]] = [(24, 3072, 768), (24, 768, 3072)]
RIVALS = {
    "operator": [
        Rival("plain", PRODUCTS, lambda m, n, k: [(m, k), (k, n), (m, n)], product, PRODUCT_GOAL),
        Rival(
            "right_transposed",
            PRODUCTS,
            lambda m, n, k: [(m, k), (n, k), (m, n)],
            lambda a, b, c: product(a, b.T, c),
            PRODUCT_GOAL,
        ),
        Rival(
            "left_transposed",
            PRODUCTS,
            lambda m, n, k: [(k, m), (k, n), (m, n)],
            lambda a, b, c: product(a.T, b, c),
            PRODUCT_GOAL,
        ),
        Rival("layers_by_vector", LAYERS, lambda p, n, k: [(p, n, k), (k,), (p, n)], product, 1),
        Rival("vector_by_layers", LAYERS, lambda p, n, k: [(k,), (p, k, n), (p, n)], product, 1),
    ],
    "products": [
        Rival(
            "product",
            [(256, 256, 256), (1024, 1024, 1024)],
            lambda m, n, k: [(m, k), (k, n), (m, n)],
            product,
            PRODUCT_GOAL,
        ),
        Rival(
            "linear_layer",
            [(512, 1024, 2048)],
            lambda m, n, k: [(m, k), (n, k), (n,), (m, n)],
            linear_layer,
            PRODUCT_GOAL,
        ),
        Rival(
            "batched_product",
            [(32, 128, 128, 128)],
            lambda b, m, n, k: [(b, m, k), (b, k, n), (b, m, n)],
            product,
            PRODUCT_GOAL,
        ),
        Rival(
            "distances", [(1024, 1024, 128)], lambda m, n, k: [(m, k), (n, k), (m, n)], distances
        ),
        Rival(
            "signal_filter",
            [(1 << 20, 64)],
            lambda n, taps: [(n + taps - 1,), (taps,), (n,)],
            lambda x, weights, y: np.copyto(y, np.correlate(x, weights)),
        ),
        Rival(
            "convolution_layer",
            [(4, 64, 64, 56)],
            lambda b, c, f, s: [(b, c, s + 2, s + 2), (f, c, 3, 3), (b, f, s, s)],
            convolution_layer,
        ),
    ],
    "rows": [
        Rival("matrix_vector", MATRICES, lambda r, c: [(r, c), (c,), (r,)], product, VECTOR_GOAL),
        Rival("vector_matrix", MATRICES, lambda r, c: [(r,), (r, c), (c,)], product, VECTOR_GOAL),
        Rival("row_sums", MATRICES, lambda r, c: [(r, c), (r,)], lambda x, y: x.sum(1, out=y)),
        Rival("column_sums", MATRICES, lambda r, c: [(r, c), (c,)], lambda x, y: x.sum(0, out=y)),
        Rival(
            "row_argmax",
            MATRICES,
            lambda r, c: [(r, c), (r,)],
            lambda x, y: x.argmax(1, out=y),
            output="i8",
        ),
    ],
    "ordered": [
        Rival("ordered_matrix_vector", MATRICES, lambda r, c: [(r, c), (c,), (r,)], product),
        Rival(
            "running_totals",
            MATRICES,
            lambda r, c: [(r, c), (r, c)],
            lambda x, y: x.cumsum(1, out=y),
        ),
    ],
    "permutations": [
        Rival(
            "transpose_f32", MATRICES, lambda r, c: [(r, c), (c, r)], lambda a, b: np.copyto(b, a.T)
        ),
    ],
}


def random_array(shape: tuple[int, ...], dtype: str, offset: int, seed: int = 0) -> Any:
    """It starts so many elements past a cache line."""
    size, width = int(np.prod(shape)), np.dtype(dtype).itemsize
    room = np.random.default_rng([seed, *shape]).standard_normal(size + 64, "f4").astype(dtype)
    first = -room.ctypes.data % 64 // width + offset
    return room[first : first + size].reshape(shape)


def median_seconds(contenders: list[Callable[..., Any]], arrays: list[Any]) -> list[float]:
    """They take turns, and only the thread's own time counts."""

    def turn(contender: Callable[..., Any], calls: int) -> float:
        start = time.thread_time()
        for _ in range(calls):
            contender(*arrays)
        return (time.thread_time() - start) / calls

    counts = [1 + int(LEAST_SECONDS / turn(contender, 1)) for contender in contenders]
    rounds = [list(map(turn, contenders, counts)) for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def contests_of(rival: Rival, kernel: Callable[..., Any]) -> Iterator[Contest]:
    for sizes in rival.sizes:
        for variant, (more, offset) in LOOP_VARIANTS.items():
            *inputs, output = rival.shapes(*(size + more for size in sizes))
            arrays = [random_array(shape, "f4", offset, i) for i, shape in enumerate(inputs)]
            arrays.append(random_array(output, rival.output, offset))
            kernel(*arrays)
            ours, arrays[-1][...] = arrays[-1].copy(), -1
            rival.run(*arrays)
            error = float(np.abs(ours - arrays[-1]).max() / np.abs(arrays[-1]).max())
            kiln_seconds, twin_seconds = median_seconds([kernel, rival.run], arrays)
            yield Contest(
                f"{rival.kernel} {'x'.join(map(str, sizes))} {variant}",
                "NumPy",
                problem="" if error <= TOLERANCE else f"the results differ by {error:.2g}",
                error=error,
                kiln_seconds=kiln_seconds,
                twin_seconds=twin_seconds,
                speedup_goal=rival.goal,
            )


def run_contests(kiln: str, pattern: str) -> list[Contest]:
    contests: list[Contest] = []
    with tempfile.TemporaryDirectory() as folder:
        sys.path.insert(0, folder)
        for kind, listed in RIVALS.items():
            rivals = [rival for rival in listed if re.search(pattern, f"{kind} {rival.kernel}")]
            if not rivals:
                continue
            options = ["-o", folder, "--python", "--arch", "none"]
            spec = BENCH / ("operator" if kind == "operator" else "loops") / f"{kind}.yaml"
            subprocess.run([kiln, "build", spec, *options], check=True)
            importlib.invalidate_caches()
            package = importlib.import_module(f"loops_{kind}")
            for rival in rivals:
                contests += contests_of(rival, getattr(package, rival.kernel))
    return contests


def on_one_thread(script: str, *arguments: str) -> Device:
    """Runs a script that prints its contests."""
    # A distribution's NumPy may have only the reference BLAS, which would flatter Kiln.
    if not any(Path(np.__file__).parent.parent.glob("numpy.libs/*openblas*")):
        raise RuntimeError("it needs NumPy from PyPI, in the python3 that is first on the PATH")
    command = [sys.executable, "-B", script, *arguments]
    output = subprocess.check_output(command, env={**os.environ, **ONE_THREAD})
    contests = [Contest(**fields) for fields in json.loads(output)]
    return Device(f"One thread of the CPU, against NumPy {np.__version__}", contests=contests)


def measure_numpy_loops(kiln: Path, pattern: str) -> Device:
    return on_one_thread(__file__, str(kiln), pattern)


if __name__ == "__main__":
    print(json.dumps([asdict(contest) for contest in run_contests(*sys.argv[1:])]))

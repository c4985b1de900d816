"""Times two first calls in a new process, for python_loads.py: first_calls.py Kiln|Triton FOLDER.

The clock starts with the library imported and the GPU in use, and stops when the result is there.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import torch

COUNT = 1024
Launch = Callable[[Any, Any, Any], object]


def with_kiln(folder: str) -> list[Launch]:
    import kiln

    return [
        lambda a, b, c: kiln.load(f"{folder}/add.yaml").vectors(a, b, c),
        lambda a, b, c: kiln.load(f"{folder}/subtract.yaml").vectors(a, b, c),
    ]


def with_triton(folder: str) -> list[Launch]:
    import triton
    from triton_vectors import add, subtract

    first, second = triton.jit(add), triton.jit(subtract)
    return [
        lambda a, b, c: first[(COUNT // 256,)](a, b, c, COUNT),
        lambda a, b, c: second[(COUNT // 256,)](a, b, c, COUNT),
    ]


def main(library: str, folder: str) -> None:
    launches = (with_kiln if library == "Kiln" else with_triton)(folder)
    a, b, c = (torch.rand(COUNT, device="cuda") for _ in range(3))
    seconds = []
    for launch, expected in zip(launches, (a + b, a - b), strict=True):
        torch.cuda.synchronize()
        start = time.perf_counter()
        launch(a, b, c)
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
        if not torch.equal(c, expected):
            sys.exit(f"{library} gave a wrong result")
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])

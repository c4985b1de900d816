"""Builds the kernels of tools/bench/loops and their twins, and runs their contests."""

import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from contests import records
from loop_kernels import CATALOGUE
from results import LoopCase, Loops

HERE = Path(__file__).parent
SOURCES = HERE.parent / "loops"
WORKER = [sys.executable, "-B", str(HERE / "loop_contest.py")]
PATIENCE = 45


def build_commands(kind: str, kiln: Path, nvcc: str, arch: str, folder: Path) -> list[list[str]]:
    spec = SOURCES / f"{kind}.yaml"
    fast = ["--use_fast_math"] if "math: fast" in spec.read_text() else []
    twins = [str(SOURCES / f"{kind}.cu"), "-o", str(folder / f"{kind}.cubin")]
    return [
        [str(kiln), "build", str(spec), "-o", str(folder), "--python", "--arch", arch],
        [nvcc, "-O3", "-std=c++17", "-cubin", f"-arch={arch}", *fast, *twins],
    ]


def run_worker(folder: Path, waiting: list[str], result: Loops) -> None:
    """Takes at least one kernel off `waiting`: a worker that dies blames the one that it was at."""
    is_open = is_at_kernel = False
    for record in records([*WORKER, str(folder), *waiting], PATIENCE):
        if "device" in record:
            vars(result).update(record)
            is_open = is_at_kernel = True
            continue
        result.cases += [LoopCase(**case) for case in record["cases"]]
        is_at_kernel = record["goes_on"]
        waiting.pop(0)
    if not is_open:
        raise RuntimeError("PyTorch could not use the GPU; see above")
    if waiting and is_at_kernel:
        kernel = CATALOGUE.kernels[waiting.pop(0)]
        result.cases.append(LoopCase(kernel.name, kernel.kind, problem="crashed or hung"))


def measure_loops(kiln: Path, nvcc: str, pattern: str) -> Loops:
    kernels = CATALOGUE.kernels
    matches = re.compile(pattern).search
    waiting = [name for name, kernel in kernels.items() if matches(name) or matches(kernel.kind)]
    if not waiting:
        raise RuntimeError(f"no kernel matches {pattern!r}; there are {', '.join(kernels)}")
    if not torch.cuda.is_available():
        raise RuntimeError("PyTorch sees no GPU")
    arch = "sm_{}{}".format(*torch.cuda.get_device_capability())
    result = Loops(is_complete=len(waiting) == len(kernels))
    with tempfile.TemporaryDirectory() as temporary:
        folder, started = Path(temporary), time.monotonic()
        kinds = {kernels[name].kind for name in waiting}
        commands = [c for kind in kinds for c in build_commands(kind, kiln, nvcc, arch, folder)]
        # A build that fails says why here, and its kernels then fail one by one.
        with ThreadPoolExecutor() as pool:
            list(pool.map(subprocess.run, commands))
        built = time.monotonic()
        while waiting:
            run_worker(folder, waiting, result)
    print(f"Built in {built - started:.0f} s, and ran in {time.monotonic() - built:.0f} s")
    return result

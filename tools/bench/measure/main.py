"""Runs steps of the benchmark, and reports each target as met or missed."""

import argparse
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from builds import measure_builds
from contests import run_contests
from plot import plot
from python_loads import measure_python_loads
from results import Launch, Results
from tables import report

STEPS = {
    "gpu": "kernels against their CUDA C twins",
    "library": "the standard library against CUB, cuBLAS, cuSOLVER and cuRAND",
    "fusion": "whole-array statements against PyTorch and `over` kernels; needs PyTorch",
    "loops": "plain loops against their twins and NVIDIA's libraries; needs PyTorch",
    "tensor": "products and attention against cuBLAS and cuDNN; needs PyTorch",
    "norms": "an RMS norm and its gradients against torch.compile; needs PyTorch",
    "launch": "a stub's host time",
    "python": "a launch's host time from Python, beside Triton, CuPy and Numba; needs PyTorch",
    "load": "kiln.load against Triton's first call, with cold and warm caches; needs PyTorch",
    "peers": "torch.compile's times, after gpu; slow, so not among the defaults",
    "gpt2": "the GPT-2 example against PyTorch, in CUDA graphs; needs PyTorch",
    "gpt2cpu": "a token of it on one thread of the CPU against NumPy; needs NumPy from PyPI",
    "cpu": "kernels against their OpenMP and PoCL twins",
    "numpy": "plain loops on one thread of the CPU against NumPy; needs NumPy from PyPI",
    "check": "the check device against one thread of the CPU device; not among the defaults",
    "math": "math functions and sorts on one thread of the CPU; needs NumPy from PyPI",
    "build": "the compiler's time and memory",
    "report": "only the tables and the plot, from the results so far",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/bench/run",
        description=__doc__,
        epilog="steps:\n" + "".join(f"  {name:8}{doing}\n" for name, doing in STEPS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("steps", nargs="*", metavar="STEP", help="default: all that can run here")
    parser.add_argument("--only", default="", metavar="REGEX", help="the kernels to run")
    parser.add_argument("--out", type=Path, help="for results.json, results.md and speedup.svg")
    parser.add_argument("--keep", action="store_true", help="keep other steps' results in --out")
    parser.add_argument("--earlier", type=Path, metavar="KILN", help="a rival in build and fusion")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.steps) - set(STEPS):
        parser.error(f"unknown step {unknown.pop()}; there are {', '.join(STEPS)}")
    return arguments


def find_nvcc() -> str | None:
    return shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")


def need_nvcc() -> str:
    if nvcc := find_nvcc():
        return nvcc
    raise RuntimeError("it needs the CUDA toolkit's nvcc")


def possible_steps(build: Path) -> list[str]:
    if not find_nvcc():
        print("Skipping gpu, library, launch and build, which need the CUDA toolkit's nvcc.")
        return ["cpu"]
    if subprocess.run([build / "tests/has_gpu"], capture_output=True).returncode != 0:
        print("Skipping gpu, library and launch: there is no GPU.")
        return ["cpu", "build"]
    return ["gpu", "library", "launch", "cpu", "build"]


def run_step(step: str, arguments: argparse.Namespace, results: Results) -> None:
    build, pattern = arguments.build, arguments.only
    if step == "gpu":
        results.gpu = run_contests(build / "bench/bench_gpu", pattern, patience=20)
    elif step == "library":
        subprocess.run(["cmake", "--build", build, "--target", "bench_library"], check=True)
        results.library = run_contests(build / "bench/bench_library", pattern, patience=40)
    elif step == "cpu":
        results.cpu = run_contests(build / "bench/bench_cpu", pattern, patience=300)
    elif step == "numpy":
        from numpy_loops import measure_numpy_loops

        results.numpy = measure_numpy_loops(build / "bin/kiln", pattern)
    elif step == "check":
        subprocess.run(["cmake", "--build", build, "--target", "bench_check"], check=True)
        results.check = run_contests(build / "bench/bench_check", pattern, patience=300)
    elif step == "launch":
        output = subprocess.check_output([build / "bench/bench_launch"], timeout=30)
        results.launch = Launch(**json.loads(output))
    elif step == "python":
        from python_launch import measure_python_launches

        results.python_seconds = measure_python_launches(build / "bin/kiln")
    elif step == "load":
        results.load_seconds = measure_python_loads(build / "bin/kiln")
    elif step == "fusion":
        from fusion import measure_fusion

        results.fusion = measure_fusion(build / "bin/kiln", arguments.earlier, pattern)
    elif step == "norms":
        from norms import measure_norms

        results.norms = measure_norms(build / "bin/kiln")
    elif step == "tensor":
        from tensor import measure_tensor

        results.tensor = measure_tensor(build / "bin/kiln", pattern)
    elif step == "loops":
        from loops import measure_loops

        results.loops = measure_loops(build / "bin/kiln", need_nvcc(), pattern)
    elif step == "math":
        from numpy_functions import measure_numpy_functions

        results.math = measure_numpy_functions(build / "bin/kiln", pattern)
    elif step == "gpt2":
        from gpt2_torch import measure_gpt2

        results.gpt2 = measure_gpt2(build / "bin/kiln")
    elif step == "gpt2cpu":
        from gpt2_numpy import measure_gpt2_numpy

        results.gpt2_cpu = measure_gpt2_numpy(build / "bin/kiln")
    elif step == "build":
        nvcc = need_nvcc()
        results.builds = measure_builds(build / "bin/kiln", nvcc, "sm_90", arguments.earlier)
    elif step == "peers":
        if not results.gpu:
            raise RuntimeError("it takes its sizes from the gpu step, which must come first")
        from peers import measure_peers  # Few steps need PyTorch.

        results.peer_seconds = measure_peers(results.gpu.contests)


def main() -> int:
    arguments = parse_arguments()
    folder = arguments.out or arguments.build / "bench/results"
    folder.mkdir(parents=True, exist_ok=True)
    saved = folder / "results.json"
    keeps = arguments.keep or "report" in arguments.steps
    results = Results.load(saved) if keeps and saved.exists() else Results()

    failures = []
    for step in arguments.steps or possible_steps(arguments.build):
        print(f"Step {step}: {STEPS[step]}", flush=True)
        try:
            run_step(step, arguments, results)
        except (RuntimeError, OSError, ImportError, re.error, subprocess.SubprocessError) as error:
            failures.append(f"Step {step} FAILED: {error}")
        results.save(saved)

    tables = report(results)
    (folder / "results.md").write_text(tables)
    if results.gpu and results.gpu.against("nvcc"):
        (folder / "speedup.svg").write_text(plot(results.gpu))
    devices = (
        results.gpu,
        results.library,
        results.fusion,
        results.tensor,
        results.norms,
        results.cpu,
        results.check,
        results.math,
        results.numpy,
        results.gpt2,
        results.gpt2_cpu,
    )
    for device in filter(None, devices):
        failures += [f"{c.name} FAILED on {device.device}" for c in device.contests if c.problem]
    if results.loops:
        # A kernel's cases tend to fail alike, and results.json has them all.
        firsts = {case.name: case for case in reversed(results.loops.cases) if case.problem}
        failures += [f"{c.title} FAILED: {c.problem}" for c in reversed(firsts.values())]
    print("", tables, *failures, f"Results are in {folder}", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

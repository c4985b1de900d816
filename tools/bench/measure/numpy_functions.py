"""The math functions and the sorts on one thread of the CPU, against NumPy from PyPI.

It runs in a process of its own, since Kiln's threads and NumPy's instructions come from the
environment.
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
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from results import Contest, Device

# The functions, by the range that their operands are drawn from.
FUNCTIONS = {
    (-8, 8): "exp exp2 expm1 tanh sinh cosh sin cos tan arctan arcsinh cbrt arctan2 hypot",
    (0.01, 8): "log log2 log10 log1p power",
    (-0.99, 0.99): "arcsin arccos arctanh",
    (1, 8): "arccosh",
}
# The operands stay in the cache, so that memory hides nothing. A turn makes many calls.
COUNT, CALLS, ROUNDS = 1 << 15, 200, 9
MOST_ULPS = 8  # between the two; each may be off by 4
SORTS = {
    "sort": [(1, 10**6), (1, 10**7), (100, 10**4), (1000, 1000), (10**4, 100), (10**5, 16)],
    "argsort": [(1, 10**6), (10**4, 100)],
}
TYPES = {"f32": "f4", "f64": "f8", "i32": "i4", "i64": "i8"}
SORT_GOAL = 0.7

FUNCTION_SPEC = """\
  repeat_{name}:
    types: {{T: [f32, f64]}}
    params: {{calls: i32, x: "in T[n]", y: "in T[n]", z: "out T[n]"}}
    body: for (i32 call = 0; call < calls; call++) z = {name}({operands});
"""
SORT_SPEC = """\
  run_{name}:
    types: {{T: [f32, f64, i32, i64]}}
    params: {{x: "in T[rows, n]", y: "out {result}[rows, n]"}}
    body: y = {name}(x);
"""


def contest(name: str, problem: str, *contenders: Callable[[], object]) -> Contest:
    """They take turns, and only the thread's own time counts."""

    def turn(contender: Callable[[], object]) -> float:
        start = time.thread_time()
        contender()
        return time.thread_time() - start

    rounds = [list(map(turn, contenders)) for _ in range(ROUNDS)]
    ours, theirs = (statistics.median(times) for times in zip(*rounds, strict=True))
    return Contest(name, "NumPy", problem=problem, kiln_seconds=ours, twin_seconds=theirs)


def repeat(function: Any, *operands: Any) -> None:
    for _ in range(CALLS):
        function(*operands)


def function_contests(package: Any, name: str, low: float, high: float) -> Iterator[Contest]:
    function = getattr(np, name)
    for kind in ("f32", "f64"):
        x, y, z = np.random.default_rng(0).uniform(low, high, (3, COUNT)).astype(TYPES[kind])
        operands = (x, y)[: function.nin]
        ours = partial(getattr(package, f"repeat_{name}"), CALLS, x, y, z)
        ours()
        ulps = np.max(np.abs(z - function(*operands)) / np.spacing(np.abs(z)))
        problem = "" if ulps <= MOST_ULPS else f"the results differ by {ulps:.3g} ulp"
        yield contest(f"math {name} {kind}", problem, ours, partial(repeat, function, *operands, z))


def sort_contests(package: Any, name: str) -> Iterator[Contest]:
    generator = np.random.default_rng(0)
    for kind, dtype in TYPES.items():
        for shape in SORTS[name]:
            if kind.startswith("f"):
                x = generator.standard_normal(shape).astype(dtype)
            else:
                x = generator.integers(0, 256, (*shape, int(dtype[1])), "u1").view(dtype)[..., 0]
            y = np.empty(shape, dtype if name == "sort" else "i8")
            ours = partial(getattr(package, f"run_{name}"), x, y)
            ours()
            is_right = np.array_equal(y, getattr(np, name)(x, kind="stable"))
            title = f"{name} {kind} {shape[0]}x{shape[1]}"
            problem = "" if is_right else "the results differ"
            yield contest(title, problem, ours, partial(theirs_into, name, x, y))


def theirs_into(name: str, x: Any, y: Any) -> None:
    """As np.sort does, but with no new array to pay for."""
    if name == "argsort":
        x.argsort()
    else:
        np.copyto(y, x)
        y.sort()


def run_contests(kiln: str, pattern: str, *kinds: str) -> list[Contest]:
    functions = {
        name: span
        for span, names in FUNCTIONS.items()
        for name in names.split()
        if "math" in kinds and re.search(pattern, f"math {name}")
    }
    sorts = [name for name in SORTS if "sorts" in kinds and re.search(pattern, name)]
    if not functions and not sorts:
        return []
    spec = "pipelines:\n"
    for name in functions:
        spec += FUNCTION_SPEC.format(name=name, operands="x, y"[: 3 * getattr(np, name).nin - 2])
    for name in sorts:
        spec += SORT_SPEC.format(name=name, result="T" if name == "sort" else "i64")
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "rivals.yaml").write_text(spec)
        options = ["-o", folder, "--python", "--arch", "none"]
        options += ["--cpu", "x86-64-v4"] if "v4" in kinds else []
        subprocess.run([kiln, "build", f"{folder}/rivals.yaml", *options], check=True)
        sys.path.insert(0, folder)
        package = importlib.import_module("rivals")
    contests = [
        c for name, span in functions.items() for c in function_contests(package, name, *span)
    ]
    return contests + [c for name in sorts for c in sort_contests(package, name)]


def measure_numpy_functions(kiln: Path, pattern: str) -> Device:
    if int(np.__version__.split(".")[0]) < 2:
        raise RuntimeError("it needs NumPy 2 from PyPI, in the python3 that is first on the PATH")

    def run(*kinds: str, **variables: str) -> list[Contest]:
        command = [sys.executable, "-B", __file__, str(kiln.absolute()), pattern, *kinds]
        environment = {**os.environ, "KILN_THREADS": "1", "KILN_DEVICE": "cpu", **variables}
        output = subprocess.check_output(command, env=environment)
        return [Contest(**fields) for fields in json.loads(output)]

    contests = {c.name: c for c in run("math", "sorts")}
    found = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
    if widest := [name for name in found if name.startswith(("AVX512", "X86_V4"))]:
        # On some processors NumPy sorts several times faster without AVX-512. The faster counts.
        for other in run("sorts", NPY_DISABLE_CPU_FEATURES=" ".join(widest)):
            if other.speedup < contests[other.name].speedup:
                other.twin = "NumPy without AVX-512"
                contests[other.name] = other
        for other in run("math", "v4"):
            other.name += " v4"
            contests[other.name] = other
    for each in contests.values():
        each.speedup_goal = SORT_GOAL if each.name.startswith("sort") else 0
    title = f"Math and sorts on one thread of the CPU, against NumPy {np.__version__}"
    return Device(title, contests=list(contests.values()))


if __name__ == "__main__":
    print(json.dumps([asdict(each) for each in run_contests(*sys.argv[1:])]))

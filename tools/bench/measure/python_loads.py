"""`kiln.load` and a call, against Triton's first call, with the caches empty and then full."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROUNDS = 3
SPEC = """\
kernels:
  vectors:
    params: {a: "in f32[n]", b: "in f32[n]", c: "out f32[n]"}
    over: {i: n}
    body: c[i] = a[i] + b[i];
"""


def first_calls(kiln: Path, library: str, folder: Path, cache: Path) -> list[float]:
    installed = kiln.resolve().parent.parent / "share/kiln/python"
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(filter(None, [str(installed), os.getenv("PYTHONPATH")])),
        "KILN_CACHE": str(cache),
        "TRITON_CACHE_DIR": str(cache),
    }
    command = [
        sys.executable,
        str(Path(__file__).with_name("first_calls.py")),
        library,
        str(folder),
    ]
    seconds: list[float] = json.loads(subprocess.check_output(command, env=environment))
    return seconds


def measure_python_loads(kiln: Path) -> dict[str, float]:
    samples: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "add.yaml").write_text(SPEC)
        (folder / "subtract.yaml").write_text(SPEC.replace("+", "-"))
        for number in range(ROUNDS):
            for state in ("cold", "warm"):
                for library in ("Kiln", "Triton"):
                    times = first_calls(kiln, library, folder, folder / f"{library}{number}")
                    for which, seconds in zip(("", ", a second kernel"), times, strict=True):
                        samples.setdefault(f"{library}, {state}{which}", []).append(seconds)
    return {name: statistics.median(times) for name, times in samples.items()}

"""The time and memory of `kiln build`: against `nvcc -c`, with its cache, and as specs grow."""

import os
import re
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

from results import Cost

BENCH = Path(__file__).resolve().parent.parent
ONE_KERNEL = "black_scholes"
RUNS = 3


@dataclass(frozen=True)
class Job:
    command: list[str]
    cores: int = 2
    cache: Path | None = None  # None for an empty one


def run_once(job: Job) -> Cost:
    cores = sorted(os.sched_getaffinity(0))[: job.cores]
    with tempfile.TemporaryDirectory() as empty:
        start = time.perf_counter()
        with subprocess.Popen(
            job.command,
            env={**os.environ, "KILN_CACHE": str(job.cache or empty), "TERM": "dumb"},
            preexec_fn=lambda: os.sched_setaffinity(0, cores),
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        seconds = time.perf_counter() - start
    if process.returncode != 0:
        raise RuntimeError(f"this failed: {' '.join(job.command)}")
    return Cost(seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def summary(costs: list[Cost]) -> Cost:
    return Cost(
        statistics.median(cost.seconds for cost in costs),
        max(cost.megabytes for cost in costs),
        statistics.median(cost.cpu_seconds for cost in costs),
    )


def run_in_turns(jobs: dict[str, Job]) -> dict[str, Cost]:
    rounds = [{name: run_once(job) for name, job in jobs.items()} for _ in range(RUNS)]
    return {name: summary([costs[name] for costs in rounds]) for name in jobs}


def whole_suite(specs: dict[str, str]) -> str:
    """All the specs as one. nvcc gets one file too, so that it pays its start-up only once."""
    sections: dict[str, list[str]] = {}
    for name, text in specs.items():
        section: list[str] = []
        for line in text.splitlines():
            if re.fullmatch(r"\w+:", line):
                section = sections.setdefault(line, [line])
            elif line.startswith(" "):
                section.append(f"  {name}:" if line == "  run:" else line)
    return "".join(f"{line}\n" for section in sections.values() for line in section)


def edited(spec: str, number: int) -> str:
    """Its kernel starts with a new statement, which in a body of several lines moves the rest."""
    before, kernel = spec.split("\nkernels:")
    extent = re.findall(r"\bin \w+\[(\w+)", kernel)[0]
    statement = f"if ({extent} == {12345 + number}) return;"
    if "body: |" in kernel:
        kernel = kernel.replace("body: |\n", f"body: |\n      {statement}\n")
    else:
        kernel = kernel.replace("body: ", f"body: {statement} ")
    return f"{before}\nkernels:{kernel}"


def math_spec(statements: int) -> str:
    lines = [f"      t = pow(t, 1.{line + 1}) + sin(t);\n" for line in range(statements)]
    return (
        "kernels:\n  chain:\n    params:\n      x: in f64[n]\n      y: out f64[n]\n"
        "    over: {i: n}\n    body: |\n"
        f"      f64 t = x[i];\n{''.join(lines)}      y[i] = t;\n"
    )


def generated_spec(kernels: int, statements: int) -> str:
    """Each statement has its own constants and depends on the last, so none can be dropped."""
    lines = ["kernels:"]
    for kernel in range(kernels):
        lines += [
            f"  kernel{kernel}:",
            "    params:",
            "      x: in f32[n]",
            "      table: in f32[m]",
            "      y: out f32[n]",
            "    over: {i: n}",
            "    body: |",
            "      f32 v = x[i];",
        ]
        for statement in range(statements):
            c = kernel * statements + statement + 1
            forms = [
                f"v = v * 1.{c} + {c};",
                f"if (v > {c}) v -= table[{c}];",
                f"v = fmin(v, x[i] * {c});",
                f"v += table[(i + {c}) % m];",
            ]
            lines.append("      " + forms[statement % len(forms)])
        lines.append("      y[i] = v;")
    return "\n".join(lines) + "\n"


@dataclass
class Workshop:
    """The compilers, and a folder for their files."""

    kiln: Path
    nvcc: str
    architecture: str
    folder: Path

    def written(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.write_text(text)
        return path

    def by_kiln(self, spec: Path | str, *flags: str) -> Job:
        options = ["-o", str(self.folder), "--arch", self.architecture, *flags]
        return Job([str(self.kiln), "build", str(spec), *options])

    def by_nvcc(self, source: Path) -> Job:
        flags = ["-O3", f"-arch={self.architecture}", f"-I{BENCH}/harness", f"-I{BENCH}/kernels"]
        return Job([self.nvcc, *flags, "-c", str(source), "-o", f"{self.folder}/twin.o"])


def against_nvcc(shop: Workshop, specs: dict[str, str]) -> dict[str, Cost]:
    suite = shop.by_kiln(shop.written("suite.yaml", whole_suite(specs)))
    twins = shop.by_nvcc(shop.written("suite.cu", "".join(f'#include "{n}.cu"\n' for n in specs)))
    return run_in_turns(
        {
            "kiln, one kernel": shop.by_kiln(BENCH / "kernels" / f"{ONE_KERNEL}.yaml"),
            "nvcc, one kernel": shop.by_nvcc(BENCH / "kernels" / f"{ONE_KERNEL}.cu"),
            "kiln, suite on one core": replace(suite, cores=1),
            "nvcc, suite on one core": replace(twins, cores=1),
            "kiln, suite": suite,
            "nvcc, suite": twins,
        }
    )


def with_the_cache(shop: Workshop, specs: dict[str, str]) -> dict[str, Cost]:
    def build(texts: dict[str, str]) -> Cost:
        job = shop.by_kiln(shop.written("suite.yaml", whole_suite(texts)))
        return run_once(replace(job, cache=shop.folder / "cache"))

    build(specs)
    costs = {"kiln, suite again": summary([build(specs) for _ in range(RUNS)])}
    for name, text in specs.items():
        edits = [build({**specs, name: edited(text, number)}) for number in range(RUNS)]
        costs[f"kiln, suite after an edit to {name}"] = summary(edits)
    return costs


def as_specs_grow(shop: Workshop) -> dict[str, Cost]:
    specs = {
        "kernels": generated_spec(10, 4),
        "10 x kernels": generated_spec(100, 4),
        "body": generated_spec(1, 50),
        "10 x body": generated_spec(1, 500),
        "math": math_spec(30),
        "10 x math": math_spec(300),
    }
    return run_in_turns(
        {
            f"kiln, {name}": shop.by_kiln(shop.written(f"grown{number}.yaml", text))
            for number, (name, text) in enumerate(specs.items())
        }
    )


def against_untuned(shop: Workshop) -> dict[str, Cost]:
    jobs = {}
    for spec in sorted([*BENCH.glob("kernels/*.yaml"), *BENCH.glob("builds/*.yaml")]):
        jobs[f"kiln, tuned {spec.stem}"] = shop.by_kiln(spec)
        jobs[f"kiln, untuned {spec.stem}"] = shop.by_kiln(spec, "--untuned")
    return run_in_turns(jobs)


def measure_builds(
    kiln: Path, nvcc: str, architecture: str, earlier: Path | None
) -> dict[str, Cost]:
    specs = {spec.stem: spec.read_text() for spec in sorted(BENCH.glob("kernels/*.yaml"))}
    with tempfile.TemporaryDirectory() as folder:
        shop = Workshop(kiln, nvcc, architecture, Path(folder))
        costs = against_nvcc(shop, specs) | with_the_cache(shop, specs)
        costs |= as_specs_grow(shop) | against_untuned(shop)
        costs["kiln, std/reduce"] = run_once(shop.by_kiln("std/reduce"))
        if earlier:
            job = replace(shop, kiln=earlier).by_kiln("std/reduce")
            costs["earlier kiln, std/reduce"] = run_once(job)
        return costs

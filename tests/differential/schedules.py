"""Holds the schedules of $KILN against its untuned kernels, with random loops on $KILN_DEVICE.

Each module is tried by a process of its own, because wrong code may crash or hang.
"""

import argparse
import collections
import json
import os
import re
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from nests.kinds import nest_of
from nests.writer import spec_of

HERE = Path(__file__).resolve().parent
SECONDS_FOR_A_STEP = 300
ON_GPU = os.getenv("KILN_DEVICE", "").startswith("cuda")
# By the words of `kiln explain`, or for phases of this file.
GPU_SCHEDULES = {
    "teams along rows": "neighbouring threads share",
    "teams along rows, with wide accesses": "passes at once",
    "teams down columns": "the warps of a block share",
    "sorted teams": "sorts its indices",
    "teams in phases": "launched in phases",
    "staged rows": "stages the rows",
    "small patches": "4 by 4 indices",
    "large patches": "8 by 8 indices",
    "turned patches": "turns a patch",
    "peeled rows": "stores are aligned",
    "private copies": "own copies",
    "threads alone": "geometry  blocks of",
}
CPU_SCHEDULES = {
    "products in patches": " by 16 indices",
    "columns in patches": "a patch has 32 indices",
    "turned rows": "turns their rows",
    "crossed panels": "turns what they load",
    "passes over a panel": "made for a whole panel",
    "passes in lanes": "shared among the lanes",
    "independent passes": "its passes are independent",
    "indices side by side": "side by side",
}
SCHEDULES = GPU_SCHEDULES if ON_GPU else CPU_SCHEDULES


def try_module(seeds, options):
    """Prints a line once the module is built, and then a line of JSON for each nest."""
    import harness
    from harness import device
    from nests.calls import try_nest
    from run import preload_sanitizer
    from trial import Witness

    preload_sanitizer()
    witness, nests = Witness(), [nest_of(seed) for seed in seeds]
    device.queue()
    os.environ["KILN_CACHE"] = str(device.FOLDER / "cache")
    signal.alarm(SECONDS_FOR_A_STEP)
    tuned = harness.build(spec_of(nests), *options.flags)
    plain = tuned.with_flags("--untuned")
    for module in (tuned, plain):
        module.output(".h")
    (device.FOLDER / "spec.yaml").write_text(str(tuned))
    arch = os.getenv("KILN_ARCH", "sm_90") if ON_GPU else "none"
    command = [device.COMPILER, "explain", "spec.yaml", "--arch", arch]
    said = subprocess.check_output(command + options.flags, cwd=device.FOLDER, text=True)
    print("built", flush=True)
    for nest in nests:
        signal.alarm(SECONDS_FOR_A_STEP)
        variants = re.split(r"\n  [GC]PU, ", said.split(f"spec_k{nest.seed} (")[1].split("\n\n")[0])
        counts, launched = collections.Counter(), []

        def watched(*arguments, nest=nest, variants=variants, launched=launched):
            try:
                getattr(tuned, f"k{nest.seed}")(*arguments)
            finally:
                if number := witness.take("variant"):
                    launched.append(variants[number])
                    launched.append("launched in phases" * (witness.take("phases") > 1))

        def untuned(*arguments, nest=nest):
            try:
                getattr(plain, f"k{nest.seed}")(*arguments)
            finally:
                witness.take("variant")

        has_teams = "neighbouring threads" in (text := "".join(variants)) or "the warps of" in text
        mismatch = try_nest(nest, (watched, untuned), counts, has_teams, options.large)
        for name, words in SCHEDULES.items():
            counts[f"programs that ran as {name}"] = int(words in "".join(launched))
        counts["programs with a near miss"] = int(nest.miss is not None)
        print(json.dumps([mismatch, counts]), flush=True)


def attempt(seeds, options):
    """Gives each seed with its mismatch or None, and its counts."""
    if not seeds:
        return []
    environment = {**os.environ, "KILN_VERIFY_IR": "1", "OPENBLAS_NUM_THREADS": "1"}
    environment["PYTHONPATH"] = os.pathsep.join([str(HERE.parent / "execute"), *sys.path])
    command = [sys.executable, __file__, "--alone", "--count=1", "--seed", *map(str, seeds)]
    command += ["--large" if options.large else "--no-large", "--", *options.flags]
    process = subprocess.run(command, env=environment, capture_output=True, text=True)
    lines = process.stdout.splitlines()
    if not lines and len(seeds) > 1:
        half = len(seeds) // 2
        return attempt(seeds[:half], options) + attempt(seeds[half:], options)
    results = [(seed, *json.loads(line)) for seed, line in zip(seeds, lines[1:], strict=False)]
    if process.returncode:
        done = min(len(results), len(seeds) - 1)
        ending = f"exit status {process.returncode}\n{process.stderr[-1500:]}"
        return [*results[:done], (seeds[done], ending, {}), *attempt(seeds[done + 1 :], options)]
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, nargs="+", default=[0], help="of each run's first")
    parser.add_argument("--count", type=int, default=100, help="programs in each run")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--batch", type=int, default=16, help="programs in a module")
    parser.add_argument("--seconds", type=float, help="start no module after this long")
    parser.add_argument(
        "--large",
        action=argparse.BooleanOptionalAction,
        default="KILN_SIMULATED" not in os.environ,
        help="sizes that fill a GPU too; the default, unless it is simulated",
    )
    parser.add_argument("--alone", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("flags", nargs="*", help="for kiln build, after --")
    options = parser.parse_args()
    start = time.monotonic()
    seeds = [first + step for first in options.seed for step in range(options.count)]
    if options.alone:
        return try_module(seeds, options)

    def run_batch(first):
        is_late = options.seconds and time.monotonic() - start > options.seconds
        return [] if is_late else attempt(seeds[first : first + options.batch], options)

    counts, tried, failures = collections.Counter(), 0, 0
    examples = collections.defaultdict(list)
    with ThreadPoolExecutor(options.jobs) as pool:
        for batch in pool.map(run_batch, range(0, len(seeds), options.batch)):
            for seed, mismatch, counted in batch:
                tried += 1
                counts.update(counted)
                for what in (what for what, count in counted.items() if count and "ran as" in what):
                    examples[what].append(seed)
                if mismatch:
                    failures += 1
                    print(f"\nFAILED --seed {seed} --count 1: {mismatch}", flush=True)
                    print(spec_of([nest_of(seed)]) * (failures <= 3), flush=True)
    for what, count in sorted(counts.items()):
        print(f"{count:8} {what}", examples[what][:6] or "")
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    print(f"{failures} of {tried} programs failed, in {time.monotonic() - start:.0f} s", end="")
    print(f" and {seconds:.0f} s of CPU time")
    wanted = [name for name in SCHEDULES if options.large or name != "large patches"]
    missed = [name for name in wanted if not counts[f"programs that ran as {name}"]]
    sys.exit(bool(failures) or (f"no program ran as {'; '.join(missed)}" if missed else 0))


if __name__ == "__main__":
    main()

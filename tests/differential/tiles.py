"""Holds random kernels of tiles, built by $KILN and run on $KILN_DEVICE, against NumPy.

Each batch is tried by a process of its own, because wrong code may crash or hang.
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

from tiled.kernels import Kernel

HERE = Path(__file__).resolve().parent
SECONDS_FOR_A_KERNEL = 120
TOO_LARGE = "of a GPU's shared memory|registers cannot hold|bytes of stack"
# With --vary, each seed takes the next of these.
VARIATIONS = [[], [], ["--skip-pass", "warpgroups"], [], ["--untuned"], [], ["-g"]]


def flags_for(seed, options):
    return options.flags + VARIATIONS[seed % len(VARIATIONS)] * options.vary


def try_kernel(kernel, options, counts):
    import harness
    from tiled.calls import try_call

    signal.alarm(SECONDS_FOR_A_KERNEL)
    module = harness.build(str(kernel), "--no-cache", *flags_for(kernel.seed, options))
    try:
        module.output(".h")
    except RuntimeError as error:
        said = re.sub(r"(?m)^.*: warning: .*\n(^(?!\S+: error).*\n)*", "", str(error))
        if not re.search(TOO_LARGE, said):
            return said.replace("\n", " ", 1)[:1200]
        counts["kernels refused as too large"] += 1
        return None
    mismatches = (try_call(kernel, module, case, counts) for case in range(options.calls))
    return next(filter(None, mismatches), None)


def kind_of(mismatch):
    return re.sub(r"\d+|`.*?`|\[.*?\]", "", re.sub(r"(?s)(value|should|\n).*", "", mismatch or ""))


def shrink(kernel, block, mismatch, options):
    """Takes out the statements that the mismatch does not need."""
    for statement in block[::-1]:
        place = block.index(statement)
        block.remove(statement)
        found = try_kernel(kernel, options, collections.Counter())
        if kind_of(found) == kind_of(mismatch):
            mismatch = found
            continue
        block.insert(place, statement)
        for inner in statement.blocks:
            mismatch = shrink(kernel, inner, mismatch, options)
    return mismatch


def brief(kernel):
    """The spec, less the functions and the buffers that its body does not use."""
    head, body = str(kernel).split("kernels:\n")[1].split("    body: |\n")
    unused = {name for name, _ in kernel.parameters()} - set(re.findall(r"\w+", body))
    unused -= {buffer.name for buffer in kernel.buffers if buffer.twin}
    kept = [line for line in head.splitlines() if line.split(":")[0].strip() not in unused]
    return "\n".join([*kept, "    body: |", body])


def try_alone(seeds, options):
    """Prints a line of JSON for each seed."""
    from run import preload_sanitizer

    preload_sanitizer()
    for seed in seeds:
        kernel, counts = Kernel(seed), collections.Counter()
        mismatch = try_kernel(kernel, options, counts)
        if mismatch and options.reduce:
            mismatch = shrink(kernel, kernel.body, mismatch, options)
        print(json.dumps([mismatch and f"{mismatch}\n{brief(kernel)}", counts]), flush=True)


def attempt(seeds, options):
    """Gives each seed with its mismatch or None, and its counts."""
    if not seeds:
        return []
    environment = {**os.environ, "KILN_VERIFY_IR": "1", "OPENBLAS_NUM_THREADS": "1"}
    environment["PYTHONPATH"] = os.pathsep.join([str(HERE.parent / "execute"), *sys.path])
    command = [sys.executable, __file__, "--alone", "--count=1", f"--calls={options.calls}"]
    command += ["--vary"] * options.vary + ["--reduce"] * options.reduce
    command += ["--seed", *map(str, seeds), "--", *options.flags]
    process = subprocess.run(command, env=environment, capture_output=True, text=True)
    lines = process.stdout.splitlines()
    results = [(seed, *json.loads(line)) for seed, line in zip(seeds, lines, strict=False)]
    if not process.returncode:
        return results
    done = min(len(results), len(seeds) - 1)
    ending = f"exit status {process.returncode}\n{process.stderr[-1200:]}"
    return [*results[:done], (seeds[done], ending, {}), *attempt(seeds[done + 1 :], options)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, nargs="+", default=[0], help="of each run's first")
    parser.add_argument("--count", type=int, default=100, help="kernels in each run")
    parser.add_argument("--calls", type=int, default=4, help="of each kernel")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--batch", type=int, default=10, help="kernels for one process")
    parser.add_argument("--seconds", type=float, help="start no batch after this long")
    parser.add_argument("--vary", action="store_true", help="build some seeds with other flags")
    parser.add_argument("--reduce", action="store_true", help="shrink the kernels that fail")
    parser.add_argument("--show", action="store_true", help="only print the specs")
    parser.add_argument("--alone", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("flags", nargs="*", help="for kiln build, after --")
    options = parser.parse_args()
    start = time.monotonic()
    seeds = [first + step for first in options.seed for step in range(options.count)]
    if options.show:
        return print(*map(Kernel, seeds), sep="\n")
    if options.alone:
        return try_alone(seeds, options)

    def run_batch(first):
        is_late = options.seconds and time.monotonic() - start > options.seconds
        return [] if is_late else attempt(seeds[first : first + options.batch], options)

    counts, tried, failed = collections.Counter(), 0, []
    with ThreadPoolExecutor(options.jobs) as pool:
        for batch in pool.map(run_batch, range(0, len(seeds), options.batch)):
            for seed, mismatch, counted in batch:
                tried += 1
                counts.update(counted)
                if mismatch:
                    failed.append(seed)
                    flags = " ".join(flags_for(seed, options))
                    print(f"FAILED --seed {seed} --count 1 -- {flags}: {mismatch}", flush=True)
    for what, count in sorted(counts.items()):
        print(f"{count:8} {what}")
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    print(f"{len(failed)} of {tried} kernels failed, in {time.monotonic() - start:.0f} s", end="")
    print(f" and {seconds:.0f} s of CPU time", *failed)
    sys.exit(bool(failed) or (0 if counts["calls compared"] else "nothing was compared"))


if __name__ == "__main__":
    main()

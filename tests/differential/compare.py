"""Holds $KILN against an evaluator and an oracle, with random programs on $KILN_DEVICE."""

import argparse
import collections
import json
import os
import pickle
import re
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from oracle import specs
from oracle.terms import Sheet
from oracle.writer import simpler_sheets
from programs import ORACLE_SHARE, make_program
from reach import print_reach
from reduce import reduce, simpler_programs
from render import Spec

HERE = Path(__file__).resolve().parent
MODULES_FOR_A_PROCESS = 25  # it never unloads one
ENOUGH_STATEMENTS, MOST_REFUSED, LEAST_AGREED = 60, 0.25, 0.7


class Worker(threading.local):
    """This thread's process of trial.py, which is started again whenever it has died."""

    process = None

    def start(self, flags):
        path = os.pathsep.join([str(HERE), str(HERE.parent / "execute")])
        environment = {**os.environ, "PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"}
        self.errors, self.modules = tempfile.TemporaryFile(), 0  # noqa: SIM115
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self.errors}
        command = [sys.executable, HERE / "trial.py", *flags]
        self.process = subprocess.Popen(command, env=environment, **pipes)
        processes.append(self.process)
        if not self.process.stdout.readline():
            sys.exit(f"trial.py did not start: {self.stop()}")

    def stop(self):
        process, self.process = self.process, None
        process.communicate()
        with self.errors:
            self.errors.seek(0)
            return f"exit status {process.returncode}\n{self.errors.read().decode()[-1500:]}"

    def attempt(self, programs, flags):
        """Takes programs, or what makes each. Gives the mismatch, counts and reach of each."""
        if self.process and self.modules == MODULES_FOR_A_PROCESS:
            self.stop()
        if not self.process:
            self.start(flags)
        self.modules += 1
        self.process.stdin.write(pickle.dumps(programs))
        self.process.stdin.flush()
        line = self.process.stdout.readline()
        failure = json.loads(line) if line else self.stop()
        if failure and len(programs) == 1:
            return [(("a failed build", failure), {}, [])]
        if failure:
            half = len(programs) // 2
            return self.attempt(programs[:half], flags) + self.attempt(programs[half:], flags)
        results = []
        while len(results) < len(programs):
            if not (line := self.process.stdout.readline()):
                results.append((("a crash", self.stop()), {}, []))
                rest = programs[len(results) :]
                return results + (self.attempt(rest, flags) if rest else [])
            results.append(json.loads(line))
        return results


processes = []
worker = Worker()


def report(seed, mismatch, options):
    def first_error(details):
        return re.findall(r"error: (\S+ \S+)|\n(\w+Error)", details)[:1]

    def mismatch_of(program):
        return worker.attempt([program], options.flags)[0][0]

    def fails(candidate):
        found = mismatch_of(candidate)
        return (
            found and found[0] == mismatch[0] and first_error(found[1]) == first_error(mismatch[1])
        )

    program = make_program(seed, options.oracle)
    simpler, spec = (
        (simpler_sheets, specs.Spec) if isinstance(program, Sheet) else (simpler_programs, Spec)
    )
    program = options.reduce and reduce(program, simpler, fails, options.reduce)
    kind, details = (program and mismatch_of(program)) or mismatch
    print(
        f"\nFAILED --seed {seed} --count 1 --oracle {options.oracle}: {kind}\n{details}", flush=True
    )
    if program:
        print(spec([program]), flush=True)


def emptiness(counts):
    """Why a run with no failure shows too little, or None."""
    statements, values = counts["oracle: statements"], counts["oracle: values"]
    refused = sum(count for what, count in counts.items() if "statements refused" in what)
    if not values and not counts["launches compared"]:
        return "nothing was compared"
    if statements >= ENOUGH_STATEMENTS and refused > MOST_REFUSED * statements:
        return "too many of the oracle's statements were refused"
    if (
        statements >= ENOUGH_STATEMENTS
        and counts["oracle: values that agree"] < LEAST_AGREED * values
    ):
        return "too many of the oracle's values were excused, or had no meaning"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the first program; the rest follow")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument(
        "--oracle", type=float, default=ORACLE_SHARE, help="the share of programs that are for it"
    )
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--batch", type=int, default=20, help="programs in a module")
    parser.add_argument("--seconds", type=float, help="start no module after this long")
    parser.add_argument(
        "--reduce", type=int, default=150, help="attempts to shrink the first failure"
    )
    parser.add_argument("flags", nargs="*", help="for kiln build, after --")
    options = parser.parse_args()
    start, end = time.monotonic(), options.seed + options.count

    def run_batch(first):
        if options.seconds and time.monotonic() - start > options.seconds:
            return []
        seeds = range(first, min(first + options.batch, end))
        results = worker.attempt([(seed, options.oracle) for seed in seeds], options.flags)
        return list(zip(seeds, results, strict=True))

    counts, reached, tried, failures = collections.Counter(), set(), 0, 0
    with ThreadPoolExecutor(options.jobs) as pool:
        for batch in pool.map(run_batch, range(options.seed, end, options.batch)):
            for seed, (mismatch, counted, used) in batch:
                tried += 1
                counts.update(counted)
                reached.update(used)
                if mismatch:
                    report(seed, mismatch, options)
                    failures += 1
                    options.reduce = 0
                if tried % 250 == 0:
                    print(f"{tried} programs so far", flush=True)
    for process in processes:
        process.stdin.close()
    for process in processes:
        process.wait()
    print_reach(reached)
    print(*(f"{count:8} {what}" for what, count in sorted(counts.items())), sep="\n")
    print(f"{failures} of {tried} programs failed, in {time.monotonic() - start:.0f} s")
    sys.exit(bool(failures) or emptiness(counts))


if __name__ == "__main__":
    main()

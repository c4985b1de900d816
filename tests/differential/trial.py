"""Builds programs as one module, and holds each launch against the evaluator or the oracle.

It reads lists of programs, or of what makes each, from standard input. For each list it writes a
line of JSON with the build's errors, and then one for each program. It is a process of its own
because wrong code may crash or hang.
"""

import collections
import ctypes
import json
import os
import pickle
import random
import re
import signal
import sys
import traceback
from pathlib import Path

import cases
import harness
import numpy as np
from evaluate import Evaluator
from harness import device
from oracle import judge
from oracle.terms import Sheet
from programs import make_program
from reach import used_by
from render import Spec
from run import preload_sanitizer
from semantics import Unspecified
from tree import Program, Struct

# For each set of arguments, its layouts, and whether each is to get the general variant.
CASES = (
    (("dense", False), ("odd", False), ("aligned", True)),
    (("aligned", False), ("dense", False), ("odd", True)),
)
SECONDS_FOR_A_PROGRAM = 120


class Mismatch(Exception):
    """Its arguments are the kind of mismatch, and the details."""


def first_difference(actual, expected, path=""):
    if repr(actual) == repr(expected):
        return None
    if not isinstance(expected, list):
        return f"{path} is {actual}, not {expected}"
    for i, pair in enumerate(zip(actual, expected, strict=True)):
        if found := first_difference(*pair, f"{path}[{i}]"):
            return found
    return None


class Witness:
    """See witness.c. It must be loaded before libkiln."""

    def __init__(self):
        path, source = device.FOLDER / "witness.so", Path(__file__).with_name("witness.c")
        device.link(path, source, f"-I{harness.SOURCE / 'runtime/include'}")
        self.library = ctypes.CDLL(str(path), ctypes.RTLD_GLOBAL)
        start = ctypes.cast(device.runtime().kiln_rt_start, ctypes.c_void_p)
        ctypes.c_void_p.in_dll(self.library, "witness_start").value = start.value

    def take(self, name, type=ctypes.c_int):
        variable = type.in_dll(self.library, f"witness_{name}")
        value, variable.value = variable.value, 0
        return value

    def forget(self):
        self.take("latest", ctypes.c_void_p), self.take("fast"), self.take("general")


class Trial:
    def __init__(self, module, spec, place, program, witness):
        self.witness, self.variants = witness, set()
        self.module, self.spec, self.place, self.program = module, spec, place, program
        self.evaluator = Evaluator(program)
        self.counts = collections.Counter()

    def dtype(self, type):
        if isinstance(type, Struct):
            return self.module.dtype(type.name.replace("@", str(self.place)))
        return cases.dtype_of(type, harness.BF16)

    def scalar(self, parameter, value):
        if isinstance(value, str):
            return value.replace("@", str(self.place))
        if parameter.type in harness.INTEGERS:
            return value
        plain = cases.dtype_of(parameter.type).base
        return np.array(cases.to_numpy(parameter.type, value), plain).view(
            self.dtype(parameter.type).base
        )

    def lay_out(self, values, layout, chance):
        buffers, memory = {}, cases.Memory()
        for p in self.program.parameters:
            if p.twin and chance.random() < 0.5:
                buffers[p.name] = buffers.pop(p.twin)
                self.counts["launches in place"] += 1
            elif p.access:
                shape = [self.evaluator.compute(extent, values) for extent in p.extents]
                buffers[p.name] = cases.Buffer(p, shape, layout, chance, memory)
        twins = {p.name: p.twin for p in self.program.parameters}
        for name, buffer in buffers.items():
            buffer.fill(values[twins[name] or name], self.dtype(buffer.parameter.type))
        return buffers, memory

    def check_fault(self, message, faults):
        if not faults:
            raise Mismatch("a fault that the evaluator does not find", message)
        lines = [int(line) for line in re.findall(r"spec\.yaml:(\d+):", message)]
        thread = ()
        if not self.program.is_pipeline:
            where = re.search(r"; in spec_k\w+(.*)", message)[1]
            thread, lines = tuple(map(int, re.findall(r"\b\d+", where))), lines[-1:]
        expected = thread in faults and self.spec.line_of[self.place, id(faults[thread])]
        if expected not in lines:
            wanted = f"at line {expected}" if expected else f"in another thread: {list(faults)[:5]}"
            raise Mismatch("the wrong fault", f"{message}\nThe evaluator's is {wanted}")

    def call(self, values, buffers, far):
        """Returns the lines that the launch prints."""
        program = self.program
        twins = {p.twin: p.name for p in program.parameters}
        arguments = [
            buffers[p.name if p.name in buffers else twins[p.name]].argument
            if p.access
            else self.scalar(p, values[p.name])
            for p in program.parameters
        ]
        geometry = {
            key: [self.evaluator.compute(node, values) for node in getattr(program, key)]
            for key in ("grid", "block")
            if program.geometry == "caller"
        }
        kernel = getattr(self.module, f"k{self.place}")
        return harness.printed(kernel, *arguments, far, **geometry).splitlines()

    def launch(self, values, outcome, layout, is_general, chance):
        buffers, memory = self.lay_out(values, layout, chance)
        try:
            printed = self.call(values, buffers, memory.repeated(1 << 32 if is_general else 1))
        except harness.Refusal as refusal:
            # What goes wrong in a pipeline's code on the host is refused at once.
            if outcome.faults and self.program.is_pipeline:
                self.check_fault(str(refusal), outcome.faults)
            elif not outcome.refused:
                raise Mismatch("a refusal", str(refusal)) from None
        except harness.Fault as fault:
            if outcome.misses_lanes and "a lane that is gone" in str(fault):
                self.counts["launches in which the check device found a missing lane"] += 1
            else:
                self.check_fault(str(fault), outcome.faults)
        else:
            if outcome.refused or outcome.faults:
                raise Mismatch("no fault or refusal", f"threads {list(outcome.faults)[:5]} fault")
            for name, buffer in buffers.items():
                if found := first_difference(buffer.values(), outcome.buffers[name], name):
                    raise Mismatch("a wrong value", found)
            if sorted(printed) != sorted(outcome.printed):
                raise Mismatch("wrong text", f"{printed[:5]}, not {outcome.printed[:5]}")
        if not memory.has_filler_around(buffers.values()):
            raise Mismatch("a stray store", "between the buffers' elements")

    def note_variants(self):
        if variant := self.witness.take("latest", ctypes.c_void_p):
            self.variants.add(variant)
        for kind in ("fast", "general"):
            if count := self.witness.take(kind):
                self.counts[f"runs of a {kind} GPU variant"] += count
                self.counts[f"programs that ran a {kind} GPU variant"] = 1

    def run(self):
        self.witness.forget()
        self.counts["pipelines" if self.program.is_pipeline else "kernels"] += 1
        for case, layouts in enumerate(CASES):
            chance = random.Random(f"{self.program.seed} {case}")
            values = cases.make_case(self.evaluator, chance)
            try:
                outcome = self.evaluator.launch(values)
            except Unspecified:
                self.counts["sets of arguments left out, with no specified result"] += 1
                continue
            ending = "refused" if outcome.refused else "faulted" if outcome.faults else "compared"
            for layout, is_general in layouts:
                try:
                    self.launch(values, outcome, layout, is_general, chance)
                except Mismatch as mismatch:
                    buffers = {p.name for p in self.program.parameters if p.access}
                    given = {name: value for name, value in values.items() if name not in buffers}
                    where = f"in the {layout} layout{', general variant' * is_general}"
                    return mismatch.args[0], f"{mismatch.args[1]}\n{where}, {given}"
                finally:
                    self.note_variants()
                self.counts[f"launches {ending}"] += 1
        if not self.program.is_pipeline and len(self.variants) > 1:
            self.counts["kernels that ran in several variants"] += 1
        return None


def errors_of(module):
    try:
        module.output(".h")
    except RuntimeError as error:
        return re.sub(r"(?m)^.*: warning: .*\n(^(?!\S+: error).*\n)*", "", str(error))[:1500]
    return None


class Batch:
    """A module of the evaluator's programs, and one of the oracle's."""

    def __init__(self, programs, witness):
        self.witness, self.errors = witness, None
        self.programs = [program for program in programs if isinstance(program, Program)]
        self.sheets = [program for program in programs if isinstance(program, Sheet)]
        self.spec, self.sheets_spec = Spec(self.programs), judge.accepted(self.sheets)
        self.module, self.sheets_module = map(self.build, (self.spec, self.sheets_spec))

    def build(self, spec):
        module = harness.build(str(spec), "--no-cache", *sys.argv[1:])
        if re.search(r"(?m)^(kernels|pipelines):", str(spec)):
            self.errors = self.errors or errors_of(module)
        return module

    def run(self, program):
        """Its mismatch or None, what was counted, and what it uses."""
        if isinstance(program, Sheet):
            trial = judge.Judge(self.sheets_module, self.sheets_spec, self.sheets.index(program))
            return trial.run(), trial.counts, trial.used()
        place = [id(other) for other in self.programs].index(id(program))
        trial = Trial(self.module, self.spec, place, program, self.witness)
        return trial.run(), trial.counts, used_by(program, self.spec.texts[place])


def main():
    preload_sanitizer()
    witness = Witness()
    # Kernels print too.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    device.queue()
    print("ready", file=answers)
    while sys.stdin.buffer.peek(1):
        given = pickle.load(sys.stdin.buffer)
        programs = [p if isinstance(p, Program | Sheet) else make_program(*p) for p in given]
        batch = Batch(programs, witness)
        print(json.dumps(batch.errors), file=answers)
        for program in () if batch.errors else programs:
            signal.alarm(SECONDS_FOR_A_PROGRAM)
            try:
                result = batch.run(program)
            except Exception:  # to die of it would cost a build of the whole module
                result = ("an exception", traceback.format_exc()[-1500:]), {}, []
            print(json.dumps(result), file=answers)
            signal.alarm(0)


if __name__ == "__main__":
    main()

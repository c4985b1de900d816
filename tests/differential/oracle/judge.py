"""Runs a sheet's statements, and holds what comes of each against its meaning."""

import collections
import json
import re
import subprocess

import harness
import numpy as np
from harness.device import COMPILER, FOLDER

from .bounds import REAL
from .excuses import EXCUSES, Doubt, Place, holds, is_unsigned, sources
from .meaning import Meaning
from .specs import Spec, code_of, outputs
from .terms import COMPARISONS, FAR_LENGTH, FLOATS, TABLE_LENGTH, limits, variables_in, walk

LANES = 32
LENGTHS = (2, 5, 17, 33, 70, 70, 300, 4500)
SIZE_TRIALS, FAULT_TRIALS = 16, 2
TABLE = np.arange(TABLE_LENGTH, dtype=np.int32)
LOOSE = 2.0**-6  # the share of a value's size from which its bound says little


class Wrong(Exception):
    """Its arguments are the kind of mistake, and the details."""


def accepted(sheets, refusals=None):
    """A spec of the statements that compile. An error that is none's is left for the build."""
    spec, path, found = Spec(sheets, refusals), FOLDER / "oracle.yaml", {}
    if not spec.lines:
        return spec
    path.write_text(str(spec))
    command = [COMPILER, "check", path, "--diagnostics", "json"]
    run = subprocess.run(command, capture_output=True, text=True)
    for error in json.loads(run.stderr) if run.returncode == 1 else ():
        is_own = error["severity"] == "error" and error["file"] == str(path)
        if is_own and (places := spec.lines[error["line"] - 1][1]):
            found.setdefault(places, error["message"])
    return accepted(sheets, spec.refusals | found) if found else spec


def repeated(count):
    return np.ndarray(count, "u1", np.zeros(1, "u1"), strides=(0,))


def sample(generator, type, shape, is_mixed):
    """Sizes such as real data have: with `is_mixed`, one for each element, else one for all."""
    grades = generator.choice(5, shape if is_mixed else (), p=(0.25, 0.2, 0.3, 0.15, 0.1))
    if type in FLOATS:
        centre = np.array([0, 0, 0, 0, 1000])[grades]
        values = centre + generator.standard_normal(shape) * np.array([1, 1, 10, 300, 1])[grades]
        return harness.to_bf16(values) if type == "bf16" else values.astype(harness.TYPES[type])
    least, most = limits(type)
    sizes = np.minimum([9, 1000, 200_000, 2**32 - 1, 2**40], min(most, 2**40))[grades]
    values = generator.integers(1, sizes, shape, endpoint=True)
    if type.endswith("64"):
        values = np.where(grades == 4, 1_700_000_000 * 10**9 + values % 10**6, values)  # times
    signs = generator.choice((1, 1, -1), shape) if least else 1
    return np.asarray(values * signs).astype(harness.TYPES[type])


def widened(array):
    array = np.atleast_1d(array)
    array = harness.from_bf16(array) if array.dtype == harness.BF16 else array
    return array.astype(REAL if array.dtype.kind == "f" else object)


def argument(array):
    return int(array) if not array.shape and array.dtype.kind in "iu" else array


class Judge:
    def __init__(self, module, spec, place):
        self.module, self.refusals, self.place = module, spec.refusals, place
        self.sheet = spec.sheets[place]
        self.counts = collections.Counter()

    def count(self, what, count=1):
        self.counts[f"oracle: {what}"] += int(count)

    def data(self, trial):
        """Arrays for the variables, and the shape of a result."""
        generator, setting = np.random.default_rng([self.sheet.seed, trial]), self.sheet.setting
        shape = (SIZE_TRIALS if setting == "sizes" else LANES,)
        if setting == "pipeline":
            length = generator.choice(LENGTHS)
            shape = (generator.choice((1, 2, 3, 9)[: 4 - (length > 100)]), length)
        arrays = {}
        for name, type, rank in self.sheet.variables:
            own = shape[2 - rank :] if setting == "pipeline" else shape
            arrays[name] = sample(generator, type, own, setting in ("over", "sizes"))
        return arrays, shape

    def launch(self, which, arrays, shape):
        results = {type: np.zeros(shape, harness.TYPES[type]) for type in outputs(self.sheet)}
        given = [TABLE, repeated(FAR_LENGTH), *map(argument, arrays.values()), *results.values()]
        getattr(self.module, f"s{self.place}")(which, *given)
        return widened(results[self.sheet.statements[which].type])

    def wrong(self, kind, statement, arrays, shape, position, what):
        shown = []
        for name, type, _ in variables_in(statement.term):
            values = widened(arrays[name])
            whole = any(term.kind in ("whole", "block") for term in walk(statement.term))
            at = values.ravel()[:4] if whole else np.broadcast_to(values, shape)[position]
            shown.append(f"{type} {name} = {at}{' ...' * whole}")
        return Wrong(kind, f"{code_of(self.sheet, statement)}\n  {what}, with {', '.join(shown)}")

    def tally(self, doubts):
        for doubt, count in zip(*np.unique(doubts, return_counts=True), strict=True):
            if doubt in EXCUSES:
                self.count(f"values excused, since {EXCUSES[doubt]}", count)
            elif doubt > Doubt.LOSES_FRACTION:
                self.count("values that have no meaning, or none within a bound", count)

    def compare(self, statement, arrays, shape, actual, value):
        if "diff(" in code_of(self.sheet, statement):
            actual = actual[:, 1:]
        low, high, doubts = (np.broadcast_to(array, actual.shape) for array in value)
        is_off = ~((low <= actual) & (actual <= high)) & (doubts <= Doubt.TRUNCATED)
        for position in map(tuple, np.argwhere(is_off | (doubts == Doubt.LOSES_FRACTION))[:1]):
            ends = dict.fromkeys(map(str, (low[position], high[position])))
            meant = " to ".join(ends) if is_off[position] else "the quotient with its fraction"
            what = f"gives {actual[position]}, not {meant}"
            raise self.wrong("a wrong result", statement, arrays, shape, position, what)
        is_loose = (high - low > LOOSE * np.maximum(-low, high)) & (doubts == Doubt.NONE)
        return np.where(is_loose, Doubt.UNDECIDED, doubts)

    def judge_rows(self, which, statement):
        """The rows of an `over` kernel are apart, so only those sure to have a value run."""
        arrays, shape = self.data(0)

        def meaning(arrays):
            values = {name: widened(array) for name, array in arrays.items()}
            return Meaning(values).stored(statement.term, statement.type)

        def rows(chosen):
            return {name: array[chosen] for name, array in arrays.items()}, (len(chosen),)

        doubts = np.broadcast_to(meaning(arrays).doubts, shape).copy()
        for row in np.flatnonzero(doubts == Doubt.FAULTS)[:FAULT_TRIALS]:
            try:
                what = f"gives {self.launch(which, *rows([row]))[0]}, but has no value"
            except harness.Fault:
                self.count("faults where a statement has no value")
            else:
                raise self.wrong("a wrong result", statement, arrays, shape, row, what)
        sure = np.flatnonzero(doubts < Doubt.FAULTS)
        if len(sure):
            kept = rows(sure)
            try:
                actual = self.launch(which, *kept)
            except harness.Fault as fault:
                row = int(re.search(r"i = (\d+)", str(fault))[1])
                raise self.wrong("a needless fault", statement, *kept, row, fault) from None
            doubts[sure] = self.compare(statement, *kept, actual, meaning(kept[0]))
        return doubts

    def judge_arrays(self, which, statement, trial):
        arrays, shape = self.data(trial)
        meaning = Meaning({name: widened(array) for name, array in arrays.items()})
        value = meaning.stored(statement.term, statement.type)
        try:
            actual = self.launch(which, arrays, shape)
        except (harness.Fault, harness.Refusal) as fault:
            if not meaning.may_fault:
                corner = (0,) * len(shape)
                raise self.wrong(
                    "a needless fault", statement, arrays, shape, corner, fault
                ) from None
            return np.full(LANES, max(value.doubts.max(), Doubt.FAULTS))
        doubts = self.compare(statement, arrays, shape, actual, value).ravel()
        # Large arrays would swamp the counts.
        return doubts[np.linspace(0, len(doubts) - 1, LANES // 2).astype(int)]

    def measure(self, which, numbers, length=1):
        """What a kernel of sizes leaves in `y`, or None if the call is refused."""
        y = np.zeros((), np.int64)
        try:
            getattr(self.module, f"s{self.place}_{which}")(*numbers, repeated(length), y)
        except harness.Refusal:
            return None
        return int(y)

    def size_and_meaning(self, which, form, numbers, size):
        """What Kiln takes a size for, and what it should. None stands for a refusal."""
        if form == "extent":
            lengths = [n for n in (size % 2**32, size % 2**64, size) if 0 <= n <= FAR_LENGTH]
            taken = {n for n in lengths if self.measure(which, numbers, n)}
            return min(taken - {size} or taken, default=None), size if size in lengths else None
        actual = self.measure(which, numbers)
        if form == "requires":
            return actual, size or None
        return actual, None if size < 0 and actual is None else max(size, 0)

    def judge_size(self, which, statement):
        """A size has no excuse for being wrong, but one that needs over 64 bits may be refused."""
        arrays, shape = self.data(0)
        values = {name: widened(array) for name, array in arrays.items()}
        sizes, _, doubts = Meaning(values).of(statement.term, Place(is_size=True))
        verdicts = []
        for row, (size, doubt) in enumerate(zip(sizes, doubts, strict=True)):
            numbers = [array[row] for array in values.values()]
            actual, meant = self.size_and_meaning(which, statement.form, numbers, size)
            where = statement, arrays, shape, row
            if doubt == Doubt.UNDECIDED:
                verdicts.append(doubt)
            elif actual == (None if doubt == Doubt.FAULTS else meant):
                verdicts.append(Doubt.NONE)
            elif actual is not None:
                raise self.wrong("a wrong result", *where, f"gives {actual}, not {size}")
            elif doubt == Doubt.NONE:
                raise self.wrong("a needless refusal", *where, f"is refused, but is {size}")
            else:
                verdicts.append(Doubt.FAULTS)
        return np.array(verdicts)

    def judge_refusal(self, statement, message):
        """It must be one that the manual gives, of a statement that it gives it for."""
        term, type, _ = statement
        meaning = Meaning({name: widened(array) for name, array in self.data(0)[0].items()})
        meaning.stored(term, type)
        numbers = [t.detail for t in walk(term) if t.kind == "number"]
        needs_cast = not holds(type, sources(term)) or (
            type not in FLOATS and any(number > limits(type)[1] for number in numbers)
        )
        tests = [t for t in walk(term) if t.detail in COMPARISONS]
        sides = [(t.detail, side) for t in tests for side in t.parts]
        for words, what, is_due in (
            (
                "take it for a huge number",
                "C would test a range",
                any(side.detail == "-" and "u32" in sources(side) for _, side in sides),
            ),
            (
                "wraps and is never negative",
                "an unsigned difference is asked for its sign",
                any(
                    t.detail in ("-", "negative", "subtract") and is_unsigned(sources(t))
                    for t in walk(term)
                ),
            ),
            (
                "gives a huge float",
                "an unsigned number would wrap on its way to a float",
                any(
                    t.detail == "-"
                    and is_unsigned(sources(t))
                    and (len(t.parts) == 1 or not variables_in(t.parts[1]))
                    for t in walk(term)
                ),
            ),
            (
                "shifts all of its bits out",
                "a shift leaves nothing",
                any(t.detail == "<<" and "u32" in sources(t) for t in walk(term)),
            ),
            (
                "never holds",
                "a comparison has one outcome",
                any(sign == "==" and side.kind == "number" for sign, side in sides),
            ),
            (
                "divides integers",
                "a quotient would lose its fraction",
                meaning.has_refusable_quotient,
            ),
            (r"is .*, and .* in \w+$", "a store needs a cast", needs_cast),
            ("does not fit in|becomes 0", "a literal does not fit", bool(numbers)),
            ("for an axis", "a number could be an axis", self.sheet.setting == "pipeline"),
        ):
            if re.search(words, message) and is_due:
                return self.count(f"statements refused, since {what}")
        raise Wrong(
            "a needless refusal",
            f"{code_of(self.sheet, statement)}\n  {message}, with "
            + ", ".join(f"{type} {name}" for name, type, _ in variables_in(term)),
        )

    def judge(self, which, statement):
        if message := self.refusals.get((self.place, which)):
            return self.judge_refusal(statement, message)
        if self.sheet.setting in ("over", "sizes"):
            judge = self.judge_rows if self.sheet.setting == "over" else self.judge_size
            doubts = judge(which, statement)
        else:
            doubts = np.concatenate([self.judge_arrays(which, statement, t) for t in range(3)])
        self.tally(doubts)
        self.count("values", len(doubts))
        self.count("values that agree", (doubts == Doubt.NONE).sum())
        return None

    def run(self):
        """Gives the first kind of mistake, and the details of all; or None."""
        self.count("programs")
        mistakes = []
        for which, statement in enumerate(self.sheet.statements):
            self.count("statements")
            try:
                self.judge(which, statement)
            except Wrong as wrong:
                self.count(f"statements with {wrong.args[0]}")
                mistakes.append(wrong.args)
        return (mistakes[0][0], "\n".join(details for _, details in mistakes)) if mistakes else None

    def used(self):
        terms = [term for statement in self.sheet.statements for term in walk(statement.term)]
        return [f"{term.detail.function}[]" for term in terms if term.kind == "whole"]

"""Checks each spec in the folders here against the diagnostics that its comments state.

A comment speaks of the nearest line above it that is not such a comment. It gives the column, the
kind and words from the message:

    y[i] = z;
    // 14: error: unknown name `z`
    // fix: did you mean

Outside a `|` block it starts with `#`. Every error and warning must be stated; notes and fixes may
be. The first line may be `# options: -D N=1`, and `# -: error: ...` is one that has no place.

With paths as arguments, only those specs are checked. Without, every message in the compiler's
source must also be drawn by some spec.
"""

import re
import sys
from pathlib import Path

from limits import LIMITS
from messages import all_messages, pattern_of
from support import HERE, check

STATEMENT = re.compile(r"\s*(?://|#) (?:(\d+|-): )?(error|warning|note|fix): (.+)")
# Messages that no spec here can draw, and why.
EXCUSED = {
    "expected %s here": "it is about the IR's text; see tests/passes",
    "Kiln has a bug: its prelude has no fitting `%s`": "only a broken prelude has this",
    "`%s` needs the pipeline of that name in %s": "only a broken library has this",
    "the pipeline `%s` of %s does not take %s as [outer, n, inner]": "likewise",
    "`searchsorted` needs the function `%s` in std/search": "likewise",
    "a depfile cannot name %s": "it is about a path; see test_escapes.py",
}


def stated(path):
    subject, place = 0, None
    for number, line in enumerate(path.read_text().splitlines(), 1):
        statement = STATEMENT.fullmatch(line)
        if not statement:
            subject = number
            continue
        column, kind, words = statement.groups()
        place = None if column == "-" else (subject, int(column)) if column else place
        yield place, kind, words


def place_of(item):
    return (item["line"], item["column"]) if "line" in item else None


def told(diagnostics):
    for item in diagnostics:
        yield place_of(item), item["severity"], item["message"]
        yield from ((place_of(note), "note", note["message"]) for note in item["notes"])
        if "fix" in item:
            yield place_of(item), "fix", item["fix"]


def differences(path, diagnostics):
    left = list(told(diagnostics))
    for place, kind, words in stated(path):
        found = [item for item in left if item[:2] == (place, kind) and words in item[2]]
        if found:
            left.remove(found[0])
        else:
            yield place, f"missing {kind}: {words}"
    for place, kind, message in left:
        if kind in ("error", "warning"):
            yield place, f"unexpected {kind}: {message}"


def check_all(paths):
    """Each spec's diagnostics. One run serves all that need no options and import nothing."""
    alone = [path for path in paths if re.search("^(# options|import):", path.read_text(), re.M)]
    together = [path for path in paths if path not in alone]
    found = check(*together) if together else []
    results = {path: [item for item in found if item["file"] == str(path)] for path in together}
    for path in alone:
        options = re.match("# options: (.*)|", path.read_text())[1] or ""
        results[path] = check(*options.split(), path)
    return results


def untested(results):
    seen = {item["message"] for diagnostics in results.values() for item in diagnostics}
    seen |= {limit.message for limit in LIMITS}
    messages = sorted(set(all_messages()))
    assert len(messages) > 250, "the messages were not found"
    print(f"{len(messages)} messages in the source")
    for text, file in messages:
        if text not in EXCUSED and not any(re.fullmatch(pattern_of(text), item) for item in seen):
            yield f"compiler/{file}: no spec draws: {text}"


def main():
    chosen = [Path(argument).resolve() for argument in sys.argv[1:]]
    results = check_all(chosen or sorted(HERE.glob("*/*.yaml")))
    problems = [
        f"{path}:{'{}:{}:'.format(*place) if place else ''} {problem}"
        for path, diagnostics in results.items()
        for place, problem in differences(path, diagnostics)
    ]
    problems += [] if chosen else untested(results)
    print(*problems, f"{len(results)} specs, {len(problems)} problems", sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())

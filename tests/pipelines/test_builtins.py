"""Each math function of the manual gives for whole arrays the bits that it gives in a kernel."""

import re

import numpy as np
from harness import SOURCE, build, same

PAGE = (SOURCE / "docs/builtins.md").read_text().split("## Threads")[0]
ROWS = re.findall(r"^\| `(\w+)\((.*?)\)` \| .* \| (\w[\w, ]*) \|.*\|$", PAGE, re.MULTILINE)
PARAMETERS = '{f: "in f32[3, n]", k: "in i32[3, n]", digests: "out u64[count, n]"}'
CALLS_IN_A_ROW = 8


def call(name, parameters, takes, index):
    arrays = "f" if "float" in takes or takes == "any" else "k"
    arguments = [
        f"{'k' if parameter == 'n' else arrays}[{position}]{index}"
        for position, parameter in enumerate(parameters.split(", "))
    ]
    return f"digest((f64){name}({', '.join(arguments)}))"


def statements(index):
    """Several calls share a statement, since each statement is a kernel to build."""
    for first in range(0, len(ROWS), CALLS_IN_A_ROW):
        # Without weights, `less` and `greater_equal` would add up to a constant.
        rows = enumerate(ROWS[first : first + CALLS_IN_A_ROW])
        calls = [f"{2 * at + 1} * {call(*row, index)}" for at, row in rows]
        yield f"digests[{first // CALLS_IN_A_ROW}]{index} = {' + '.join(calls)};"


def test_every_function():
    assert len(ROWS) > 90
    module = build(f"""
        functions:
          digest:
            params: {{value: f64}}
            returns: u64
            body: "return isnan(value) ? 1 : bitcast(u64, value);"
        kernels:
          each:
            params: {PARAMETERS}
            over: {{i: n}}
            body: "{" ".join(statements("[i]"))}"
        pipelines:
          whole:
            params: {PARAMETERS}
            body: "{" ".join(statements(""))}"
    """)
    generator = np.random.default_rng(7)
    f, k = generator.random((3, 40), np.float32), generator.integers(1, 30, (3, 40), np.int32)
    f[:, 20:] += 1
    expected, actual = (np.zeros((len(list(statements(""))), 40), np.uint64) for _ in range(2))
    module.each(f, k, expected)
    module.whole(f, k, actual)
    same(actual, expected)
    assert all(len(set(row)) > 1 for row in actual)

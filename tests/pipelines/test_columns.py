"""A view that is one column wide has no dense axis, and is written all the same."""

import numpy as np
from harness import build, refused, same

module = build("""
kernels:
  bump: {params: {x: "inout i32[n]"}, over: {i: n}, body: "x[i] += 1;"}
  both: {params: {a: "out i32[n]", b: "out i32[n]"}, over: {i: n}, body: "a[i] = 1; b[i] = 2;"}
pipelines:
  running: {params: {m: "inout f32[rows, n]"}, body: "m[:, 1:] = cumsum(m[:, 1:], axis=0);"}
  sorted: {params: {m: "inout f32[rows, n]"}, body: "m[:, 1:] = sort(m[:, 1:], axis=0);"}
  steps: {params: {m: "inout f32[rows, n]"}, body: "m[1:, 1:] = diff(m[:, 1:], axis=0);"}
  totals:
    params: {m: "inout f32[rows, n]"}
    body: m[:, 1:] = sum(m[:, :, None] * m[:, None, 1:], axis=1);
  column: {params: {m: "inout i32[rows, n]"}, body: "bump(m[:, 1]);"}
  twice: {params: {m: "inout i32[rows, n]"}, body: "both(m[:, 1], m[:, 1]);"}
""")


def test_functions_write_a_block_of_any_width():
    for shape in ((2, 2), (2, 3), (1, 2), (70, 2), (5, 1)):
        x = np.random.default_rng(shape).integers(-9, 9, shape).astype("f4")
        block = x[:, 1:]
        for name, result in {
            "running": block.cumsum(0),
            "sorted": np.sort(block, 0),
            "steps": np.diff(block, axis=0),
            "totals": x.sum(1, keepdims=True) * block,
        }.items():
            getattr(module, name)(m := x.copy())
            expected = x.copy()
            expected[len(x) - len(result) :, 1:] = result
            same(m + 0, expected + 0, f"{name}, {shape}")


def test_a_kernel_writes_a_column():
    module.column(m := np.int32([[1, 2], [3, 4]]))
    same(m, [[1, 3], [3, 5]])
    with refused("both"):
        module.twice(m)

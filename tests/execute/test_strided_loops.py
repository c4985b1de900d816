"""A loop with a long step gives the same sums, and the same faults, at any length."""

import numpy as np
from harness import build, faults, same

module = build("""
kernels:
  slices:
    params: {x: "in i32[n]", y: "out i32[2]"}
    grid: 1
    block: 2
    body: |
      i32 total = 0;
      for (i64 j = 4 * threadIdx.x; j < n; j += 8) {
        i32x4 four = x[j:j + 4];
        total += four.x + four.w;
      }
      y[threadIdx.x] = total;
  hungry:
    registers: 200
    params: {x: "in i32[m, n]", y: "out i32[m]"}
    over: {i: m}
    body: |
      i32 total = 0;
      for (i64 j = 0; j < n; j++) total += x[i, j];
      y[i] = total;
""")


def test_every_pass_is_made_once():
    for n in (0, 4, 8, 36, 64, 108, 132):
        x = np.random.default_rng(n).integers(0, 999, n, "i4")
        module.slices(x, y := np.zeros(2, "i4"))
        same(y, [x[0::8].sum() + x[3::8].sum(), x[4::8].sum() + x[7::8].sum()], str(n))


def test_a_last_slice_that_is_cut_short_is_a_fault():
    for n in (105, 107):
        with faults("slice 104:108 is out of range", module.place_of("x[j:j + 4]")):
            module.slices(np.zeros(n, "i4"), np.zeros(2, "i4"))


def test_threads_share_a_long_row_with_many_registers_each():
    x = np.random.default_rng(1).integers(0, 999, (2, 20001), "i4")
    module.hungry(x, y := np.zeros(2, "i4"))
    same(y, x.sum(1))

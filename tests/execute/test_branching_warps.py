"""A warp operation works on the lanes that come to it, and a lane that is gone reads as 0."""

import numpy as np
from harness import DEVICE, build, faults, fresh, same

module = build("""
structs:
  Best: {value: i32, at: i32}
functions:
  count_until:
    params: {limit: i32}
    returns: i32
    body: |
      i32 total = 0;
      for (i32 round = 0; round < 40; round++) {
        if (round % 2) {
          if (round > limit) return total;
        }
        total += warp_sum(1);
      }
      return -1;
kernels:
  least:
    params: {x: "in i32[n]", y: "out i32[]"}
    grid: [1]
    block: [32]
    body: |
      i32 t = get_local_id(0);
      if (t < n) {
        i32 m = warp_min(x[t]);
        if (t == 0) y = m;
      }
  half_warp:
    params: {x: "inout f32[32]"}
    grid: [1]
    block: [32]
    body: |
      float v = x[threadIdx.x];
      if (threadIdx.x < 16)
        for (int o = 8; o > 0; o /= 2) v += __shfl_down_sync(0xffff, v, o, 16);
      __syncthreads();
      x[threadIdx.x] = v;
  discards:
    params: {x: "in i32[32]", y: "out i32[2]"}
    grid: [1]
    block: [32]
    body: |
      Best best = {x[threadIdx.x], threadIdx.x};
      if (threadIdx.x >= 16) return;
      for (int o = 8; o > 0; o /= 2) {
        Best other = __shfl_down_sync(0xffff, best, o);
        if (other.value > best.value) best = other;
      }
      if (threadIdx.x == 0) { y[0] = best.value; y[1] = best.at; }
  gone:
    params: {x: "in f32[n]", y: "out f32[]"}
    body: |
      if (threadIdx.x >= n) return;
      float v = x[threadIdx.x];
      for (int o = 16; o > 0; o /= 2) v = min(v, __shfl_down_sync(0xffffffff, v, o));
      if (threadIdx.x == 0) y = v;
  masked:
    params: {y: "out i32[32]"}
    grid: [1]
    block: [32]
    body: |
      u32 side = threadIdx.x < 16 ? 0xffffu : 0xffff0000u;
      y[threadIdx.x] = __shfl_xor_sync(side, threadIdx.x + 1, 16);
  paths:
    params: {x: "in i32[n]", y: "out zeroed i64[n, 5]"}
    body: |
      i32 t = get_local_id(0), v = x[t];
      if (v % 2) y[t, 0] = warp_sum(v);
      else if (v % 3) y[t, 0] = -warp_max(v);
      for (i32 round = 0; round < v; round++) {
        if ((v + round) % 5 == 0) continue;
        y[t, 1] += __activemask();
        if (v == 2 * round) break;
        y[t, 1] += warp_sum(round);
      }
      y[t, 2] = count_until(v);
      switch (v % 3) {
        case 0: y[t, 3] = warp_sum(1);
        case 1: y[t, 3] += 100 * warp_sum(1); break;
        default: if (v > 9) return;
      }
      y[t, 4] = warp_ballot(true);
""")
BUILDS = (module, module.with_flags("--untuned"))


def test_a_reduction_in_a_branch():
    for built in BUILDS:
        built.least(np.int32([7, 5, 9]), y := fresh((), "i4"))
        same(y, 5)


def test_a_mask_of_half_a_warp():
    for built in BUILDS:
        built.half_warp(x := np.arange(32, dtype="f4"))
        same(x[0], 120)
        same(x[16:], np.arange(16, 32, dtype="f4"))
        built.discards(np.int32([3, 9, 4] + [1] * 29), y := fresh(2, "i4"))
        same(y, [9, 1])


def test_a_lane_that_is_gone():
    x, y, z = np.float32([5, 6, 7]), fresh((), "f4"), fresh(32, "i4")
    for built in BUILDS:
        for block in (3, 32):
            if DEVICE == "check":
                with faults(module.place_of("y = v;"), "from a lane that is gone"):
                    built.gone(x, y, grid=1, block=block)
                continue
            built.gone(x, y, grid=1, block=block)
            same(y, 0)
        built.gone(np.arange(5, 37, dtype="f4"), y, grid=1, block=32)
        same(y, 5)
        if DEVICE == "check":
            with faults("from a lane that is gone"):
                built.masked(z)
        else:
            built.masked(z)
            same(z, 0)


def one_warp(v):
    y, bits = np.zeros((len(v), 5), "i8"), 1 << np.arange(len(v))
    odd, other = v % 2 == 1, (v % 2 == 0) & (v % 3 != 0)
    y[odd, 0], y[other, 0] = v[odd].sum(), -v[other].max(initial=0)
    looping, counting = np.ones(len(v), bool), np.ones(len(v), bool)
    for turn in range(40):
        looping &= turn < v
        here = looping & ((v + turn) % 5 != 0)
        y[here, 1] += bits[here].sum()
        looping &= ~(here & (v == 2 * turn))
        y[here & looping, 1] += turn * (here & looping).sum()
        counting &= (turn % 2 == 0) | (turn <= v)
        y[counting, 2] += counting.sum()
    y[v % 3 == 0, 3] = (v % 3 == 0).sum()
    y[v % 3 < 2, 3] += 100 * (v % 3 < 2).sum()
    stays = (v % 3 < 2) | (v <= 9)
    y[stays, 4] = bits[stays].sum()
    return y


def test_lanes_part_and_meet_again():
    for built in BUILDS:
        for n in (32, 75):
            x = np.random.default_rng(n).integers(0, 20, n, "i4")
            built.paths(x, y := fresh((n, 5), "i8"), grid=1, block=n)
            same(y, np.concatenate([one_warp(x[first : first + 32]) for first in range(0, n, 32)]))

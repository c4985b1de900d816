"""`sizes`: an instance for each value, behind one stub or one launch."""

import re

import numpy as np
from harness import build, faults, fresh, random, refused, same

KERNELS = """
constants:
  D: 1000
  WIDE: 8
kernels:
  reverse:
    types: {T: [f32, i16]}
    sizes: {D: [3, WIDE, 2 * WIDE]}
    params: {x: "in T[n, D]", y: "out T[n, D]"}
    over: {r: n}
    body: |
      T row[D];
      for (i32 j = 0; j < D; j++) row[D - 1 - j] = x[r, j];
      y[r] = row;
  tile:
    sizes: {M: [2, 4], N: [8, 16], twice: [false, true]}
    params: {M: u8, N: i32, twice: bool, o: "out zeroed i32[n]"}
    requires: [M * N <= 32, n % M == 0]
    grid: n / M
    block: N
    body: |
      shared i32 seen[M][N];
      for (i32 k = 0; k < M; k++) seen[k][threadIdx.x] = 100 * M + N;
      barrier();
      if (M == 4) {
        i32 longer[M - 2] = {0, 1000};
        if (threadIdx.x == 0) o[blockIdx.x * M] = longer[1];
      }
      if (threadIdx.x == 0) o[blockIdx.x * M + 1] = seen[M - 1][N - 1] * (twice ? 2 : 1);
  callers:
    sizes: {D: [1, 2]}
    params: {x: "in i32[D]", y: "out i32[n]"}
    body: y[get_global_id(0)] = x[get_global_id(0) % 2] + D;
"""
kernels = build(KERNELS)


def test_the_stub_reads_a_size_off_the_buffers():
    for dtype in ("f4", "i2"):
        for width in (3, 8, 16):
            x, y = random((5, width), dtype), fresh((5, width), dtype)
            kernels.reverse(x, y)
            same(y, x[:, ::-1])


def test_another_value_is_refused_with_the_list():
    with refused("_reverse_f32: takes 3, 8 or 16 as D, but here it is 4, from axis 1 of `x`"):
        kernels.reverse(fresh((0, 4), "f4"), fresh((0, 4), "f4"))
    with refused("_reverse_f32_D3: axis 1 of `y` has extent 8, but it must be 3"):
        kernels.reverse(fresh((2, 3), "f4"), fresh((2, 8), "f4"))
    for wrong in (0, -8, 2**32 + 8):
        with refused(f"takes 8 or 16 as N, but here it is {wrong}"):
            kernels.tile(2, wrong, False, fresh(4, "i4"))


def tiled(m, n, twice):
    return ([1000 * (m == 4), (100 * m + n) * (1 + twice), 0, 0][:m] * 4)[:8]


def test_several_parameters_size_arrays_and_geometry():
    for m, n, twice in [(2, 8, False), (2, 16, True), (4, 8, True)]:
        o = fresh(8, "i4")
        kernels.tile(m, n, twice, o)
        same(o, tiled(m, n, twice))
    with refused("requires `n % M == 0`, but n is 6"):
        kernels.tile(4, 8, False, fresh(6, "i4"))


def test_what_a_requirement_rules_out_is_not_built():
    with refused("requires `M * N <= 32`, but here M = 4, N = 16, twice = 0"):
        kernels.tile(4, 16, False, fresh(8, "i4"))
    assert "where M = 4, N = 8, twice = 1: spec_tile_M4_N8_twice1" in kernels.explanation
    assert "tile_M4_N16" not in kernels.explanation


def test_a_callers_geometry_and_a_fault():
    y = fresh(4, "i4")
    kernels.callers(np.array([10, 20], "i4"), y, grid=2, block=2)
    same(y, [12, 22, 12, 22])
    with faults(kernels.place_of("% 2] + D"), "index 1"):
        kernels.callers(np.array([10], "i4"), y, grid=2, block=2)


def test_only_some_values():
    some = kernels.with_flags("--only", "reverse_i16,D=3,D=16")
    assert re.findall(r"(?m)^spec_reverse_(\w+)", some.explanation) == ["i16", "i16_D3", "i16_D16"]
    with refused("takes 3 or 16 as D, but here it is 8"):
        some.reverse(fresh((1, 8), "i2"), fresh((1, 8), "i2"))


pipelines = build("""
kernels:
  shift:
    types: [T]
    sizes: {by: [1, 2, 3], D: [4, 32 / sizeof(T)]}
    params: {by: i32, x: "in T[n, D]", y: "out T[n, D]"}
    overlap: [[x, y]]
    grid: n
    block: D
    body: |
      shared T row[D];
      row[threadIdx.x] = x[blockIdx.x, threadIdx.x];
      barrier();
      y[blockIdx.x, (threadIdx.x + by) % D] = row[threadIdx.x];
pipelines:
  at_run_time:
    params: {by: "in i32[]", x: "in f32[n, d]", y: "out f32[n, d]"}
    body: shift(by, x - max(x, axis=1, keepdims=true), y);
  constant:
    params: {x: "in i16[n, 16]", y: "out i16[n, 16]"}
    body: |
      shift(2, x, y);
      if (false) shift(7, x, y);
  passed_on:
    types: [T]
    params: {by: i32, x: "in T[n, d]", y: "out T[n, d]"}
    body: shift(by, x, y);
  constant_further_out:
    params: {x: "in u8[n, 32]", y: "out u8[n, 32]"}
    body: passed_on(3, x, y);
  sized:
    sizes: {D: [4, 5]}
    params: {x: "in i32[n, D]", y: "out i32[n, D]"}
    body: |
      if (D == 4) shift(D - 1, x, y);
      else y = x * D;
  outer:
    params: {x: "inout i32[n, d]"}
    body: for (i32 pass = 0; pass < 2; pass++) sized(x, x);
""")


def test_a_pipeline_picks_at_run_time():
    for by, width in [(1, 4), (3, 4), (2, 8)]:
        x, y = random((5, width), "f4"), fresh((5, width), "f4")
        pipelines.at_run_time(np.array(by, "i4"), x, y)
        same(y, np.roll(x - x.max(axis=1, keepdims=True), by, axis=1))
    with refused("`shift` takes 1, 2 or 3 as by, but here it is 4", pipelines.place_of("x - max")):
        pipelines.at_run_time(np.array(4, "i4"), x, y)


def test_a_constant_builds_one_instance():
    for name, kind, by, width in [
        ("constant", "i16", 2, 16),
        ("constant_further_out", "u8", 3, 32),
    ]:
        dtype = f"{kind[0]}{32 // width}"
        x, y = random((3, width), dtype), fresh((3, width), dtype)
        getattr(pipelines, name)(x, y)
        same(y, np.roll(x, by, axis=1))
        built = re.findall(rf"(?m)^spec_shift_{kind}_(\w+)", pipelines.explanation)
        assert built == [f"by{by}_D{width}"], built


def test_a_pipeline_has_sizes_too():
    for width, once in [(4, lambda x: np.roll(x, 3, axis=1)), (5, lambda x: 5 * x)]:
        x, y = random((3, width), "i2").astype("i4"), fresh((3, width), "i4")
        pipelines.sized(x, y)
        same(y, once(x))
        pipelines.outer(y)
        same(y, once(once(once(x))))
    with refused("`sized` takes 4 or 5 as D, but here it is 6"):
        pipelines.outer(fresh((3, 6), "i4"))

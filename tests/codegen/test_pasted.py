"""Kernels that are pasted from CUDA get the code that they ask for."""

import re

from listing import Listing

pasted = Listing("""
kernels:
  intrinsics:
    params: {x: "inout float[n]"}
    body: |
      float v = x[threadIdx.x];
      x[threadIdx.x] = __fdividef(__expf(v) + __sinf(v), __powf(v, __logf(v)) + __cosf(v));
  precise:
    params: {x: "inout float[n]"}
    body: x[threadIdx.x] = sinf(x[threadIdx.x]);
""")


def test_cudas_fast_functions_are_single_instructions():
    for instruction in ["ex2", "lg2", "sin", "cos", "div"]:
        assert pasted.count("intrinsics", rf"{instruction}\.approx"), instruction
    assert not pasted.count("intrinsics", r"div\.rn|call")
    assert pasted.count("intrinsics", "fma") < 4
    assert not pasted.count("precise", r"sin\.approx")


hungry = Listing("""
kernels:
  ring:
    registers: 200
    params: {x: "inout double[n]", rounds: int}
    body: |
      double v[48];
      for (int j = 0; j < 48; j++) v[j] = x[threadIdx.x * 48 + j];
      for (int r = 0; r < rounds; r++)
        for (int j = 0; j < 48; j++) v[j] = v[j] * v[(j + 1) % 48] + 1;
      for (int j = 0; j < 48; j++) x[threadIdx.x * 48 + j] = v[j];
  modest:
    registers: 200
    params: {x: "out float[n]"}
    body: x[threadIdx.x] = 1;
  rows:
    registers: 200
    math: fast
    params: {x: "in f32[m, n]", y: "out f32[m]"}
    over: {i: m}
    body: |
      f32 total = 0;
      for (i64 j = 0; j < n; j++) total += x[i, j];
      y[i] = total;
""")


def test_a_kernel_gets_its_registers():
    words = hungry.explained("ring")
    assert int(re.search(r"(\d+) registers, 0 bytes of stack, 0 bytes of spills", words)[1]) > 96
    assert re.search(r"a block of more than (256|384|512) threads is refused", words)
    assert "refused" not in hungry.explained("modest")


def test_a_block_that_kiln_chooses_leaves_room_for_the_registers():
    assert "from 1 to 256 for each index" in hungry.explained("rows")
    assert ".maxntid 256" in hungry.entry("rows") and ".maxnreg 200" in hungry.entry("rows")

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


slices = Listing("""
kernels:
  rows:
    params: {w: "in bf16[n, k]", y: "out f32[n, 32]"}
    requires: [k % 8 == 0]
    grid: n
    block: 32
    body: |
      f32 total = 0;
      for (i64 j = 8 * threadIdx.x; j < k; j += 256) {
        bf16x8 a = w[blockIdx.x, j:j + 8];
        for (i32 c = 0; c < 8; c++) total += a[c];
      }
      y[blockIdx.x, threadIdx.x] = total;
  apart:
    params: {x: "inout f32[n]", at: "in i32[]"}
    body: |
      i64 i = 2 * threadIdx.x;
      f32 first = x[i];
      x[at] = 0;
      x[i] = first + x[i + 1];
""")


def test_a_loop_of_slices_has_only_wide_loads():
    assert slices.count("rows", r"ld\.global\.nc\.v4") > 2
    assert not slices.count("rows", r"ld\.global\S*16")
    assert "accesses  16-byte loads from w; 4-byte stores to y\n" in slices.explained("rows")


def test_explain_gives_the_widths_that_the_code_has():
    assert "accesses  2-byte loads from w;" in slices.explained("rows", "general")
    assert "accesses  4-byte loads from x; 4-byte stores to x;" in slices.explained("apart")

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

// What the loops' twins share. A twin has its kernel's name, and takes its buffers and then the
// sizes of its case. The last of a kernel's indices runs along x.
#pragma once

#include <cuda_bf16.h>
#include <stdint.h>

#define TWIN extern "C" __global__ void

typedef __nv_bfloat16 bf16;
template <typename Element> using In = const Element *__restrict__;
template <typename Element> using Out = Element *__restrict__;

static __device__ inline int index_x() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

static __device__ inline int index_y() {
    return blockIdx.y * blockDim.y + threadIdx.y;
}

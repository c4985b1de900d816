// The twins of pasted.yaml in CUDA C.
#include "twin.cuh"

TWIN pasted_product(In<float> a, In<float> b, Out<float> c, int n) {
    int i = index_y(), j = index_x();
    if (i < n && j < n) {
        float total = 0;
        for (int p = 0; p < n; p++)
            total += a[i * n + p] * b[p * n + j];
        c[i * n + j] = total;
    }
}

TWIN pasted_nearest(In<float> queries, In<float> sites, Out<float> gaps, int n) {
    __shared__ float tile[256];
    int i = index_x();
    float query = i < n ? queries[i] : 0.0f, best = INFINITY;
    for (int start = 0; start < n; start += blockDim.x) {
        int j = start + threadIdx.x;
        tile[threadIdx.x] = j < n ? sites[j] : INFINITY;
        __syncthreads();
#pragma unroll 32
        for (unsigned s = 0; s < blockDim.x; s++)
            best = fminf(best, fabsf(tile[s] - query));
        __syncthreads();
    }
    if (i < n)
        gaps[i] = best;
}

TWIN pasted_intrinsics(In<float> x, Out<float> y, int n) {
    int i = index_x();
    if (i >= n)
        return;
    float phase = x[i], total = 0;
    for (int wave = 1; wave <= 8; wave++)
        total += __expf(-phase * wave) * __sinf(phase * wave) + __powf(phase + wave, 0.4f);
    y[i] = total;
}

TWIN pasted_registers(In<double> before, Out<double> after, int n, int steps) {
    int i = index_x();
    if (i >= n)
        return;
    double ring[40];
    for (int j = 0; j < 40; j++)
        ring[j] = before[j * n + i];
    for (int step = 0; step < steps; step++)
        for (int j = 0; j < 40; j++)
            ring[j] += 0.001 * ring[(j + 7) % 40];
    for (int j = 0; j < 40; j++)
        after[j * n + i] = ring[j];
}

template <int ALIGNMENT> struct alignas(ALIGNMENT) Eight {
    uint16_t lanes[8];
};

template <typename Group> static __device__ float lane_part(In<bf16> row, In<bf16> x, int groups) {
    float part = 0;
    for (int group = threadIdx.x; group < groups; group += 32) {
        Group left = ((const Group *)row)[group], right = ((const Group *)x)[group];
        for (int lane = 0; lane < 8; lane++)
            part += (float)__ushort_as_bfloat16(left.lanes[lane]) *
                    (float)__ushort_as_bfloat16(right.lanes[lane]);
    }
    return part;
}

TWIN pasted_wide_loads(In<bf16> a, In<bf16> x, Out<bf16> y, int rows, int groups) {
    int r = index_y();
    if (r >= rows)
        return;
    const bf16 *row = a + r * groups * 8;
    // CUDA's wide loads must be aligned, and Kiln's slices need not be.
    bool is_aligned = ((uintptr_t)a | (uintptr_t)x) % 16 == 0;
    float total =
        is_aligned ? lane_part<Eight<16>>(row, x, groups) : lane_part<Eight<2>>(row, x, groups);
    for (int distance = 16; distance > 0; distance /= 2)
        total += __shfl_xor_sync(~0u, total, distance);
    if (threadIdx.x == 0)
        y[r] = (bf16)total;
}

// The twins of atomics.yaml in CUDA C.
#include "twin.cuh"

TWIN byte_histogram(In<uint8_t> bytes, Out<int> counts, int n) {
    int i = index_x();
    if (i < n)
        atomicAdd(&counts[bytes[i]], 1);
}

TWIN value_histogram(In<float> x, Out<int> counts, int n, int bins) {
    int i = index_x();
    if (i >= n)
        return;
    int bin = (int)(x[i] * bins);
    if (bin >= 0 && bin < bins)
        atomicAdd(&counts[bin], 1);
}

TWIN grand_total(In<float> x, Out<float> total, int n) {
    int i = index_x();
    if (i < n)
        atomicAdd(total, x[i]);
}

TWIN cluster_sums(In<int> labels, In<float> points, Out<float> sums, int n, int depth, int) {
    int i = index_y(), d = index_x();
    if (i < n && d < depth)
        atomicAdd(&sums[labels[i] * depth + d], points[i * depth + d]);
}

TWIN embedding_gradient_bf16(In<int64_t> words, In<bf16> changes, Out<bf16> gradient, int tokens,
                             int depth, int) {
    int t = index_y(), d = index_x();
    if (t < tokens && d < depth)
        atomicAdd(&gradient[words[t] * depth + d], changes[t * depth + d]);
}

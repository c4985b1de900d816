// The twins of permutations.yaml in CUDA C.
#include "twin.cuh"

TWIN transpose_f32(In<float> a, Out<float> b, int rows, int columns) {
    int c = index_y(), r = index_x();
    if (c < columns && r < rows)
        b[c * rows + r] = a[r * columns + c];
}

TWIN transpose_bf16(In<bf16> a, Out<bf16> b, int rows, int columns) {
    int r = index_y(), c = index_x();
    if (r < rows && c < columns)
        b[c * rows + r] = a[r * columns + c];
}

TWIN channels_last(In<float> planes, Out<float> pixels, int, int channels, int side) {
    int item = blockIdx.z, place = index_y(), c = index_x(), area = side * side;
    if (place < area && c < channels)
        pixels[(item * area + place) * channels + c] = planes[(item * channels + c) * area + place];
}

TWIN split_heads(In<bf16> x, Out<bf16> y, int tokens, int heads, int depth) {
    int h = blockIdx.z, t = index_y(), d = index_x();
    if (t < tokens && d < depth)
        y[(h * tokens + t) * depth + d] = x[(t * heads + h) * depth + d];
}

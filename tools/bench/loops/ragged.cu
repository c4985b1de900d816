// The twins of ragged.yaml in CUDA C.
#include "twin.cuh"

TWIN sparse_vector(In<int> starts, In<int> columns, In<float> values, In<float> x, Out<float> y,
                   int rows, int) {
    int r = index_x();
    if (r >= rows)
        return;
    float total = 0;
    for (int j = starts[r]; j < starts[r + 1]; j++)
        total += values[j] * x[columns[j]];
    y[r] = total;
}

TWIN sparse_dense(In<int> starts, In<int> columns, In<float> values, In<float> x, Out<float> y,
                  int rows, int, int depth) {
    int r = index_y(), d = index_x();
    if (r >= rows || d >= depth)
        return;
    float total = 0;
    for (int j = starts[r]; j < starts[r + 1]; j++)
        total += values[j] * x[columns[j] * depth + d];
    y[r * depth + d] = total;
}

TWIN segment_sums(In<int> starts, In<float> values, Out<float> sums, int segments, int) {
    int s = index_x();
    if (s >= segments)
        return;
    float total = 0;
    for (int j = starts[s]; j < starts[s + 1]; j++)
        total += values[j];
    sums[s] = total;
}

// The twins of ordered.yaml in CUDA C.
#include "twin.cuh"

TWIN ordered_sums(In<float> x, Out<float> sums, int rows, int columns) {
    int r = index_x();
    if (r >= rows)
        return;
    float total = 0;
    for (int c = 0; c < columns; c++)
        total += x[r * columns + c];
    sums[r] = total;
}

TWIN ordered_matrix_vector(In<float> a, In<float> x, Out<float> y, int rows, int columns) {
    int r = index_x();
    if (r >= rows)
        return;
    float total = 0;
    for (int c = 0; c < columns; c++)
        total += a[r * columns + c] * x[c];
    y[r] = total;
}

TWIN running_totals(In<float> x, Out<float> totals, int rows, int columns) {
    int r = index_x();
    if (r >= rows)
        return;
    float total = 0;
    for (int c = 0; c < columns; c++) {
        total += x[r * columns + c];
        totals[r * columns + c] = total;
    }
}

TWIN discounted_returns(In<float> rewards, Out<float> returns, int episodes, int steps) {
    int e = index_x();
    if (e >= episodes)
        return;
    float future = 0;
    for (int t = steps - 1; t >= 0; t--) {
        future = 0.99f * future + rewards[e * steps + t];
        returns[e * steps + t] = future;
    }
}

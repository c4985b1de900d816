// The twins of rows.yaml in CUDA C.
#include "twin.cuh"

TWIN row_sums(In<float> x, Out<float> sums, int rows, int columns) {
    int r = index_x();
    if (r >= rows)
        return;
    float total = 0;
    for (int c = 0; c < columns; c++)
        total += x[r * columns + c];
    sums[r] = total;
}

TWIN column_sums(In<float> x, Out<float> sums, int rows, int columns) {
    int c = index_x();
    if (c >= columns)
        return;
    float total = 0;
    for (int r = 0; r < rows; r++)
        total += x[r * columns + c];
    sums[c] = total;
}

TWIN inner_product(In<float> a, In<float> b, Out<float> result, int n) {
    if (index_x() > 0)
        return;
    float total = 0;
    for (int i = 0; i < n; i++)
        total += a[i] * b[i];
    result[0] = total;
}

TWIN matrix_vector(In<float> a, In<float> x, Out<float> y, int rows, int columns) {
    int r = index_x();
    if (r >= rows)
        return;
    float total = 0;
    for (int c = 0; c < columns; c++)
        total += a[r * columns + c] * x[c];
    y[r] = total;
}

TWIN matrix_vector_bf16(In<bf16> a, In<bf16> x, Out<bf16> y, int rows, int columns) {
    int r = index_x();
    if (r >= rows)
        return;
    float total = 0;
    for (int c = 0; c < columns; c++)
        total += (float)a[r * columns + c] * (float)x[c];
    y[r] = (bf16)total;
}

TWIN vector_matrix(In<float> x, In<float> a, Out<float> y, int rows, int columns) {
    int c = index_x();
    if (c >= columns)
        return;
    float total = 0;
    for (int r = 0; r < rows; r++)
        total += x[r] * a[r * columns + c];
    y[c] = total;
}

TWIN row_argmax(In<float> x, Out<int64_t> places, int rows, int columns) {
    int r = index_x();
    if (r >= rows)
        return;
    float best = -INFINITY;
    int place = 0;
    for (int c = 0; c < columns; c++)
        if (x[r * columns + c] > best) {
            best = x[r * columns + c];
            place = c;
        }
    places[r] = place;
}

TWIN softmax(In<float> x, Out<float> y, int rows, int columns) {
    int r = index_x();
    if (r >= rows)
        return;
    x += r * columns, y += r * columns;
    float peak = -INFINITY, total = 0;
    for (int c = 0; c < columns; c++)
        peak = fmaxf(peak, x[c]);
    for (int c = 0; c < columns; c++)
        total += expf(x[c] - peak);
    for (int c = 0; c < columns; c++)
        y[c] = expf(x[c] - peak) / total;
}

TWIN layer_norm(In<float> x, In<float> gain, In<float> bias, Out<float> y, int rows, int columns) {
    int r = index_x();
    if (r >= rows)
        return;
    x += r * columns, y += r * columns;
    float total = 0, squares = 0;
    for (int c = 0; c < columns; c++)
        total += x[c];
    float centre = total / columns;
    for (int c = 0; c < columns; c++)
        squares += (x[c] - centre) * (x[c] - centre);
    float scale = rsqrtf(squares / columns + 1e-5f);
    for (int c = 0; c < columns; c++)
        y[c] = (x[c] - centre) * scale * gain[c] + bias[c];
}

TWIN rms_norm_bf16(In<bf16> x, In<bf16> gain, Out<bf16> y, int rows, int columns) {
    int r = index_x();
    if (r >= rows)
        return;
    x += r * columns, y += r * columns;
    float squares = 0;
    for (int c = 0; c < columns; c++)
        squares += (float)x[c] * (float)x[c];
    float scale = rsqrtf(squares / columns + 1e-5f);
    for (int c = 0; c < columns; c++)
        y[c] = (bf16)((float)x[c] * scale * (float)gain[c]);
}

TWIN standardize(In<float> x, Out<float> y, int rows, int columns) {
    int r = index_x();
    if (r >= rows)
        return;
    x += r * columns, y += r * columns;
    float total = 0, squares = 0;
    for (int c = 0; c < columns; c++)
        total += x[c];
    float centre = total / columns;
    for (int c = 0; c < columns; c++)
        squares += (x[c] - centre) * (x[c] - centre);
    for (int c = 0; c < columns; c++)
        y[c] = (x[c] - centre) / sqrtf(squares / columns + 1e-5f);
}

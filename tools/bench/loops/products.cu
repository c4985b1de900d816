// The twins of products.yaml in CUDA C.
#include "twin.cuh"

TWIN product(In<float> a, In<float> b, Out<float> c, int m, int n, int k) {
    int i = index_y(), j = index_x();
    if (i >= m || j >= n)
        return;
    float total = 0;
    for (int p = 0; p < k; p++)
        total += a[i * k + p] * b[p * n + j];
    c[i * n + j] = total;
}

TWIN linear_layer(In<float> x, In<float> weights, In<float> bias, Out<float> y, int m, int n,
                  int k) {
    int i = index_y(), j = index_x();
    if (i >= m || j >= n)
        return;
    float total = bias[j];
    for (int p = 0; p < k; p++)
        total += x[i * k + p] * weights[j * k + p];
    y[i * n + j] = total;
}

TWIN batched_product(In<float> a, In<float> b, Out<float> c, int, int m, int n, int k) {
    int item = blockIdx.z, i = index_y(), j = index_x();
    if (i >= m || j >= n)
        return;
    float total = 0;
    for (int p = 0; p < k; p++)
        total += a[(item * m + i) * k + p] * b[(item * k + p) * n + j];
    c[(item * m + i) * n + j] = total;
}

TWIN distances(In<float> a, In<float> b, Out<float> apart, int m, int n, int k) {
    int i = index_y(), j = index_x();
    if (i >= m || j >= n)
        return;
    float squares = 0;
    for (int p = 0; p < k; p++) {
        float gap = a[i * k + p] - b[j * k + p];
        squares += gap * gap;
    }
    apart[i * n + j] = sqrtf(squares);
}

TWIN shortest_paths(In<float> lengths, Out<float> shorter, int n) {
    int i = index_y(), j = index_x();
    if (i >= n || j >= n)
        return;
    float best = INFINITY;
    for (int via = 0; via < n; via++)
        best = fminf(best, lengths[i * n + via] + lengths[via * n + j]);
    shorter[i * n + j] = best;
}

TWIN signal_filter(In<float> x, In<float> weights, Out<float> y, int n, int taps) {
    int i = index_x();
    if (i >= n)
        return;
    float total = 0;
    for (int t = 0; t < taps; t++)
        total += weights[t] * x[i + t];
    y[i] = total;
}

TWIN image_filter(In<float> image, In<float> weights, Out<float> filtered, int height, int width) {
    int y = index_y(), x = index_x();
    if (y >= height || x >= width)
        return;
    float total = 0;
    for (int dy = 0; dy < 5; dy++)
        for (int dx = 0; dx < 5; dx++)
            total += weights[dy * 5 + dx] * image[(y + dy) * (width + 4) + x + dx];
    filtered[y * width + x] = total;
}

TWIN convolution_layer(In<float> images, In<float> weights, Out<float> maps, int, int channels,
                       int side, int filters) {
    int item = blockIdx.z / filters, f = blockIdx.z % filters, y = index_y(), x = index_x();
    if (y >= side || x >= side)
        return;
    int padded = side + 2;
    float total = 0;
    for (int c = 0; c < channels; c++)
        for (int dy = 0; dy < 3; dy++)
            for (int dx = 0; dx < 3; dx++)
                total += weights[((f * channels + c) * 3 + dy) * 3 + dx] *
                         images[((item * channels + c) * padded + y + dy) * padded + x + dx];
    maps[((item * filters + f) * side + y) * side + x] = total;
}

// The twins of stencils.yaml in CUDA C.
#include "twin.cuh"

TWIN five_points(In<float> u, Out<float> v, int height, int width) {
    int y = index_y(), x = index_x();
    if (y >= height || x >= width)
        return;
    int at = y * width + x;
    if (y == 0 || y == height - 1 || x == 0 || x == width - 1)
        v[at] = u[at];
    else
        v[at] = 0.2f * (u[at] + u[at - width] + u[at + width] + u[at - 1] + u[at + 1]);
}

TWIN seven_points(In<float> u, Out<float> v, int, int height, int width) {
    int z = blockIdx.z, y = index_y(), x = index_x();
    if (y >= height || x >= width)
        return;
    int row = width + 2, plane = (height + 2) * row, at = (z + 1) * plane + (y + 1) * row + x + 1;
    v[(z * height + y) * width + x] = u[at - plane] + u[at + plane] + u[at - row] + u[at + row] +
                                      u[at - 1] + u[at + 1] - 6 * u[at];
}

TWIN scaled_sum(In<float> x, In<float> y, Out<float> z, int n) {
    int i = index_x();
    if (i < n)
        z[i] = 1.5f * x[i] + y[i];
}

TWIN bias_relu_bf16(In<bf16> x, In<bf16> bias, Out<bf16> y, int rows, int columns) {
    int r = index_y(), c = index_x();
    if (r < rows && c < columns)
        y[r * columns + c] = (bf16)fmaxf((float)x[r * columns + c] + (float)bias[c], 0);
}

TWIN edges_u8(In<uint8_t> image, Out<uint8_t> edges, int height, int width) {
    int y = index_y(), x = index_x();
    if (y < height && x < width)
        edges[y * width + x] = abs(image[y * (width + 1) + x + 1] - image[y * (width + 1) + x]);
}

"""The kernels of the loops step. Each function is named after one in tools/bench/loops."""

import torch
from loop_jobs import Catalogue, Job, sparse_matrix, uneven_lengths, uniform, unwritten, whole
from torch import Tensor, bfloat16, int32, int64, uint8
from torch.nn import functional

CATALOGUE = Catalogue()
kernel = CATALOGUE.add

K, M = 1 << 10, 1 << 20
# Tolerances. The twin of a regrouped loop errs most, as it adds a million terms in order.
REGROUPED, ROUNDED, ROUNDED_BF16 = 5e-4, 1e-6, 1e-2


@kernel("rows", (M, 64), (16 * K, 4 * K), (64, M))
def row_sums(rows: int, columns: int) -> Job:
    library = "PyTorch", lambda x: x.sum(1)
    return Job([uniform(rows, columns)], [unwritten(rows)], (rows,), REGROUPED, library)


@kernel("rows", (64, M), (16 * K, 4 * K), (512 * K, 64))
def column_sums(rows: int, columns: int) -> Job:
    library = "PyTorch", lambda x: x.sum(0)
    return Job([uniform(rows, columns)], [unwritten(columns)], (columns,), REGROUPED, library)


@kernel("rows", (4 * M,))
def inner_product(n: int) -> Job:
    a = uniform(n)
    # They are alike, so that the one result is not near 0 by chance, and whole, so that the
    # twin's long sum loses nothing.
    a, b = (2 * a).round(), (a + uniform(n)).round()
    return Job([a, b], [unwritten(1)], (1,), REGROUPED, ("cuBLAS", torch.dot))


@kernel("rows", (M, 64), (8 * K, 8 * K), (128, 256 * K))
def matrix_vector(rows: int, columns: int) -> Job:
    inputs = [uniform(rows, columns), uniform(columns)]
    return Job(inputs, [unwritten(rows)], (rows,), REGROUPED, ("cuBLAS", torch.mv))


@kernel("rows", (14 * K, 4 * K))
def matrix_vector_bf16(rows: int, columns: int) -> Job:
    inputs = [uniform(rows, columns).bfloat16(), uniform(columns).bfloat16()]
    outputs = [unwritten(rows, dtype=bfloat16)]
    return Job(inputs, outputs, (rows,), ROUNDED_BF16, ("cuBLAS", torch.mv))


@kernel("rows", (8 * K, 8 * K), (256 * K, 128))
def vector_matrix(rows: int, columns: int) -> Job:
    inputs = [uniform(rows), uniform(rows, columns)]
    library = "cuBLAS", lambda x, a: torch.mv(a.t(), x)
    return Job(inputs, [unwritten(columns)], (columns,), REGROUPED, library)


@kernel("rows", (64 * K, K), (64, 128 * K))
def row_argmax(rows: int, columns: int) -> Job:
    outputs = [unwritten(rows, dtype=int64)]
    library = "PyTorch", lambda x: x.argmax(1)
    return Job([uniform(rows, columns)], outputs, (rows,), library=library)


@kernel("rows", (256 * K, 128), (8 * K, 4 * K), (64, 128 * K))
def softmax(rows: int, columns: int) -> Job:
    inputs = [uniform(rows, columns, low=-4, high=4)]
    library = "PyTorch", lambda x: x.softmax(1)
    return Job(inputs, [unwritten(rows, columns)], (rows,), REGROUPED, library)


@kernel("rows", (32 * K, 768), (128, 64 * K))
def layer_norm(rows: int, columns: int) -> Job:
    inputs = [uniform(rows, columns), uniform(columns), uniform(columns)]
    library = "PyTorch", lambda x, gain, bias: functional.layer_norm(x, (columns,), gain, bias)
    return Job(inputs, [unwritten(rows, columns)], (rows,), REGROUPED, library)


@kernel("rows", (256 * K, 128), (8 * K, 4 * K), (1, 8 * K))
def rms_norm_bf16(rows: int, columns: int) -> Job:
    inputs = [uniform(rows, columns).bfloat16(), uniform(columns).bfloat16()]
    library = "PyTorch", lambda x, gain: functional.rms_norm(x, (columns,), gain, 1e-5)
    return Job(inputs, [unwritten(rows, columns, dtype=bfloat16)], (rows,), ROUNDED_BF16, library)


@kernel("rows", (8 * K, 4 * K))
def standardize(rows: int, columns: int) -> Job:
    library = "PyTorch", lambda x: functional.layer_norm(x, (columns,))
    return Job([uniform(rows, columns)], [unwritten(rows, columns)], (rows,), REGROUPED, library)


@kernel("ordered", (M, 64), (64 * K, K))
def ordered_sums(rows: int, columns: int) -> Job:
    library = "PyTorch", lambda x: x.sum(1)
    return Job([uniform(rows, columns)], [unwritten(rows)], (rows,), library=library)


@kernel("ordered", (128 * K, 512))
def ordered_matrix_vector(rows: int, columns: int) -> Job:
    inputs = [uniform(rows, columns), uniform(columns)]
    return Job(inputs, [unwritten(rows)], (rows,), library=("cuBLAS", torch.mv))


@kernel("ordered", (64 * K, 512))
def running_totals(rows: int, columns: int) -> Job:
    library = "PyTorch", lambda x: x.cumsum(1)
    return Job([uniform(rows, columns)], [unwritten(rows, columns)], (rows,), library=library)


@kernel("ordered", (128 * K, 256))
def discounted_returns(episodes: int, steps: int) -> Job:
    return Job([uniform(episodes, steps)], [unwritten(episodes, steps)], (episodes,))


@kernel("products", (K, K, K), (2 * K, 2 * K, 2 * K), (32 * K, 128, 256))
def product(m: int, n: int, k: int) -> Job:
    inputs = [uniform(m, k), uniform(k, n)]
    return Job(inputs, [unwritten(m, n)], (m, n), library=("cuBLAS", torch.mm))


@kernel("products", (2 * K, 3 * K, 768))
def linear_layer(m: int, n: int, k: int) -> Job:
    inputs = [uniform(m, k), uniform(n, k), uniform(n)]
    return Job(inputs, [unwritten(m, n)], (m, n), library=("cuBLAS", functional.linear))


@kernel("products", (96, 512, 64, 512))
def batched_product(batch: int, m: int, n: int, k: int) -> Job:
    inputs = [uniform(batch, m, k), uniform(batch, k, n)]
    return Job(inputs, [unwritten(batch, m, n)], (batch, m, n), library=("cuBLAS", torch.bmm))


@kernel("products", (16 * K, K, 128))
def distances(m: int, n: int, k: int) -> Job:
    inputs = [uniform(m, k), uniform(n, k)]
    return Job(inputs, [unwritten(m, n)], (m, n), library=("PyTorch", torch.cdist))


@kernel("products", (2 * K,))
def shortest_paths(n: int) -> Job:
    inputs = [uniform(n, n, low=0)]
    return Job(inputs, [unwritten(n, n)], (n, n), operations=4 * n**3, elements=n**3)


@kernel("products", (16 * M, 128))
def signal_filter(n: int, taps: int) -> Job:
    inputs = [uniform(n + taps - 1), uniform(taps)]
    return Job(inputs, [unwritten(n)], (n,), operations=2 * n * taps)


@kernel("products", (4 * K, 8 * K))
def image_filter(height: int, width: int) -> Job:
    inputs = [uniform(height + 4, width + 4), uniform(5, 5)]
    return Job(inputs, [unwritten(height, width)], (height, width), operations=50 * height * width)


@kernel("products", (32, 64, 56, 64))
def convolution_layer(batch: int, channels: int, side: int, filters: int) -> Job:
    inputs = [uniform(batch, channels, side + 2, side + 2), uniform(filters, channels, 3, 3)]
    maps = unwritten(batch, filters, side, side)
    indices, library = (batch * filters, side, side), ("cuDNN", functional.conv2d)
    return Job(inputs, [maps], indices, library=library, elements=maps.numel() * channels)


@kernel("permutations", (8 * K, 8 * K), (2 * M, 16))
def transpose_f32(rows: int, columns: int) -> Job:
    return Job([uniform(rows, columns)], [unwritten(columns, rows)], (columns, rows))


@kernel("permutations", (14 * K, 4 * K))
def transpose_bf16(rows: int, columns: int) -> Job:
    outputs = [unwritten(columns, rows, dtype=bfloat16)]
    return Job([uniform(rows, columns).bfloat16()], outputs, (rows, columns))


@kernel("permutations", (64, 256, 56))
def channels_last(batch: int, channels: int, side: int) -> Job:
    planes, pixels = uniform(batch, channels, side, side), unwritten(batch, side, side, channels)
    return Job([planes], [pixels], (batch, side * side, channels), elements=planes.numel())


@kernel("permutations", (16 * K, 32, 128))
def split_heads(tokens: int, heads: int, depth: int) -> Job:
    outputs = [unwritten(heads, tokens, depth, dtype=bfloat16)]
    return Job([uniform(tokens, heads, depth).bfloat16()], outputs, (heads, tokens, depth))


# No struct is longer than a sector, so every sector of these buffers must move.
@kernel("structs", (16 * M,))
def kinetic_energy(n: int) -> Job:
    return Job([uniform(n, 8)], [unwritten(n)], (n,), ROUNDED, has_structs=True)


@kernel("structs", (8 * M,))
def drift(n: int) -> Job:
    particles = uniform(n, 8)
    return Job([], [particles], (n,), bytes=2 * particles.nbytes, has_structs=True)


@kernel("structs", (16 * M,))
def echo_ranges(n: int) -> Job:
    return Job([uniform(n, 5)], [unwritten(n)], (n,), ROUNDED, has_structs=True)


@kernel("atomics", (128 * M,))
def byte_histogram(n: int) -> Job:
    inputs = [whole(n, high=256, dtype=uint8)]
    return Job(inputs, [unwritten(256, dtype=int32)], (n,), is_zeroed=True)


@kernel("atomics", (32 * M, 64), (32 * M, 4 * K))
def value_histogram(n: int, bins: int) -> Job:
    inputs = [torch.empty(n).normal_(0.5, 0.15)]
    return Job(inputs, [unwritten(bins, dtype=int32)], (n,), elements=n, is_zeroed=True)


@kernel("atomics", (16 * M,))
def grand_total(n: int) -> Job:
    inputs = [whole(n, low=-1, high=3, dtype=torch.float32)]
    return Job(inputs, [unwritten()], (n,), library=("PyTorch", torch.sum), is_zeroed=True)


@kernel("atomics", (M, 32, 64))
def cluster_sums(n: int, depth: int, clusters: int) -> Job:
    labels = whole(n, high=clusters, dtype=int32)
    inputs = [labels, whole(n, depth, low=-8, high=9, dtype=torch.float32)]
    return Job(inputs, [unwritten(clusters, depth)], (n, depth), elements=n * depth, is_zeroed=True)


@kernel("atomics", (16 * K, 4 * K, 4 * K))
def embedding_gradient_bf16(tokens: int, depth: int, vocabulary: int) -> Job:
    # Some words are far commoner than others, but none so common that its sums pass 256.
    words = (uniform(tokens, low=0) ** 2 * vocabulary).long().clamp(max=vocabulary - 1)
    inputs = [words, whole(tokens, depth, low=-1, high=2, dtype=bfloat16)]
    gradient = whole(vocabulary, depth, low=-8, high=9, dtype=bfloat16)
    its_own = gradient.clone()
    library = "PyTorch", lambda words, changes: its_own.index_add_(0, words, changes)
    return Job(inputs, [gradient], (tokens, depth), library=library, elements=tokens * depth)


def sparse_product(starts: Tensor, columns: Tensor, values: Tensor, x: Tensor) -> Tensor:
    matrix = torch.sparse_csr_tensor(
        starts, columns, values, (len(x), len(x)), device=x.device, check_invariants=False
    )
    return matrix @ x


@kernel("ragged", (M, 16), (128 * K, 256))
def sparse_vector(rows: int, mean: int) -> Job:
    inputs = [*sparse_matrix(rows, mean), uniform(rows)]
    library = "cuSPARSE", sparse_product
    return Job(inputs, [unwritten(rows)], (rows,), REGROUPED, library, elements=len(inputs[1]))


@kernel("ragged", (256 * K, 16, 64))
def sparse_dense(rows: int, mean: int, depth: int) -> Job:
    inputs = [*sparse_matrix(rows, mean), uniform(rows, depth)]
    library, elements = ("cuSPARSE", sparse_product), len(inputs[1]) * depth
    outputs = [unwritten(rows, depth)]
    return Job(inputs, outputs, (rows, depth), REGROUPED, library, elements=elements)


@kernel("ragged", (M, 64))
def segment_sums(segments: int, mean: int) -> Job:
    starts = functional.pad(uneven_lengths(segments, mean).cumsum(0), (1, 0)).int()
    entries = int(starts[-1])
    inputs = [starts, uniform(entries)]
    return Job(inputs, [unwritten(segments)], (segments,), REGROUPED, elements=entries)


@kernel("stencils", (8 * K, 8 * K))
def five_points(height: int, width: int) -> Job:
    return Job([uniform(height, width)], [unwritten(height, width)], (height, width))


@kernel("stencils", (256, 512, 512))
def seven_points(depth: int, height: int, width: int) -> Job:
    inputs = [uniform(depth + 2, height + 2, width + 2)]
    return Job(inputs, [unwritten(depth, height, width)], (depth, height, width), ROUNDED)


@kernel("stencils", (32 * M,))
def scaled_sum(n: int) -> Job:
    return Job([uniform(n), uniform(n)], [unwritten(n)], (n,))


@kernel("stencils", (32 * K, 3 * K))
def bias_relu_bf16(rows: int, columns: int) -> Job:
    inputs = [uniform(rows, columns).bfloat16(), uniform(columns).bfloat16()]
    return Job(inputs, [unwritten(rows, columns, dtype=bfloat16)], (rows, columns))


@kernel("stencils", (8 * K, 16 * K))
def edges_u8(height: int, width: int) -> Job:
    inputs = [whole(height, width + 1, high=256, dtype=uint8)]
    return Job(inputs, [unwritten(height, width, dtype=uint8)], (height, width))


@kernel("pasted", (K,))
def pasted_product(n: int) -> Job:
    return Job(
        [uniform(n * n), uniform(n * n)],
        [unwritten(n * n)],
        (n, n),
        library=("cuBLAS", lambda a, b: a.view(n, n) @ b.view(n, n)),
        elements=n**3,
        scalars=(n,),
        block=(16, 16),
        takes_geometry=True,
    )


@kernel("pasted", (128 * K,))
def pasted_nearest(n: int) -> Job:
    return Job(
        [uniform(n), uniform(n)],
        [unwritten(n)],
        (n,),
        operations=4 * n * n,
        elements=n * n,
        block=(256, 1),
        takes_geometry=True,
    )


@kernel("pasted", (16 * M,))
def pasted_intrinsics(n: int) -> Job:
    return Job([uniform(n, low=0)], [unwritten(n)], (n,), 1e-5, block=(256, 1), takes_geometry=True)


@kernel("pasted", (512 * K, 256))
def pasted_registers(n: int, steps: int) -> Job:
    return Job(
        [uniform(40, n).double()],
        [unwritten(40, n, dtype=torch.float64)],
        (n,),
        operations=2 * 40 * n * steps,
        scalars=(steps,),
        block=(128, 1),
        takes_geometry=True,
    )


@kernel("pasted", (14 * K, 512))
def pasted_wide_loads(rows: int, groups: int) -> Job:
    inputs = [uniform(rows, 8 * groups).bfloat16(), uniform(8 * groups).bfloat16()]
    outputs = [unwritten(rows, dtype=bfloat16)]
    return Job(inputs, outputs, (rows, 32), ROUNDED_BF16, ("cuBLAS", torch.mv), block=(32, 4))

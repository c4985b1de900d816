// A program of the CUDA runtime lends Kiln its memory and its stream, mixes stubs with cuBLAS and
// with a kernel of its own, and captures stubs and pipelines in graphs.
#include "api.h"
#include "expect.h"
#include "graph.h"

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <thread>
#include <vector>

#define CUDA_OK(call) EXPECT((call) == 0)

constexpr int n = 100003;

__global__ void set(float *x, float value) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        x[i] = value;
}

static void expect_all(kiln_queue *queue, kiln_f32_1d x, float value) {
    std::vector<float> host(n);
    OK(kiln_download(queue, host.data(), x, n));
    for (float each : host)
        EXPECT(each == value);
}

static cudaGraphExec_t end_capture(cudaStream_t stream) {
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    CUDA_OK(cudaStreamEndCapture(stream, &graph));
    CUDA_OK(cudaGraphInstantiate(&runnable, graph, 0));
    CUDA_OK(cudaGraphDestroy(graph));
    return runnable;
}

// The first launch of all, so the module loads during the capture. The overlapping copy takes
// scratch from the pool. y starts as 1, and x is 2.
static void replays(kiln_queue *queue, cudaStream_t stream, kiln_f32_1d x, kiln_f32_1d y) {
    kiln_f32_1d head, tail;
    OK(kiln_slice(&head, y, 0, 0, n - 1));
    OK(kiln_slice(&tail, y, 0, 1, n));
    CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(api_saxpy(queue, 3, x, y));
    OK(kiln_copy(queue, head, tail));
    REFUSED(api_saxpy(queue, 1, head, tail), "overlap");
    REFUSED(kiln_sync(queue), "captured");
    cudaGraphExec_t graph = end_capture(stream);
    expect_all(queue, y, 1);
    for (int i = 0; i < 3; i++)
        CUDA_OK(cudaGraphLaunch(graph, stream));
    expect_all(queue, y, 19);
    CUDA_OK(cudaGraphExecDestroy(graph));
}

static void fault_in_a_replay(kiln_queue *queue, cudaStream_t stream) {
    kiln_i32_1d x, places, y;
    OK(kiln_alloc(queue, &x, 5));
    OK(kiln_alloc(queue, &places, 1));
    OK(kiln_alloc(queue, &y, 1));
    OK(kiln_fill(queue, x, 0));
    CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(api_gather(queue, x, places, y));
    cudaGraphExec_t graph = end_capture(stream);
    for (int place : {4, 777, 0}) {
        OK(kiln_fill(queue, places, place));
        CUDA_OK(cudaGraphLaunch(graph, stream));
        if (place == 777)
            FAILS(KILN_ERROR_FAULT, kiln_sync(queue), "777");
        OK(kiln_sync(queue));
    }
    kiln_queue *other;
    OK(kiln_open(&other, "cuda"));
    OK(kiln_fill(other, places, 888));
    CUDA_OK(cudaGraphLaunch(graph, static_cast<cudaStream_t>(kiln_queue_stream(other))));
    FAILS(KILN_ERROR_FAULT, kiln_close(other), "888");
    FAILS(KILN_ERROR_FAULT, kiln_sync(queue), "888");
    CUDA_OK(cudaGraphExecDestroy(graph));
}

// Every sum here is a whole number below 2^24, and so exact in any order.
static void expect_remainders(kiln_queue *queue, kiln_f32_1d y, float step) {
    std::vector<float> host(n);
    OK(kiln_download(queue, host.data(), y, n));
    for (int i = 0; i < n; i++)
        EXPECT(host[i] == step * static_cast<float>(n - 1 - i));
}

// Between replays the pipeline also runs by itself, which would spoil any scratch that they shared.
// It leaves x as 2.
static void pipeline_in_a_graph(kiln_queue *queue, cudaStream_t stream, cublasHandle_t blas,
                                kiln_f32_1d x, kiln_f32_1d y) {
    const float three = 3;
    CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(graph_remainders(queue, x, y));
    REFUSED(graph_negate_if_positive(queue, y), "captured");
    CUDA_OK(cublasSscal(blas, n, &three, static_cast<float *>(kiln_address(y)), 1));
    cudaGraphExec_t graph = end_capture(stream);
    for (float value : {1.0f, 5.0f, 2.0f}) {
        OK(kiln_fill(queue, x, value));
        CUDA_OK(cudaGraphLaunch(graph, stream));
        CUDA_OK(cudaGraphLaunch(graph, stream));
        expect_remainders(queue, y, 6 * value);
        OK(graph_remainders(queue, x, y));
        OK(graph_negate_if_positive(queue, y));
        expect_remainders(queue, y, -2 * value);
    }
    CUDA_OK(cudaGraphExecDestroy(graph));
}

static void with_cublas(kiln_queue *queue, cudaStream_t stream, kiln_f32_1d x, kiln_f32_1d y) {
    cublasHandle_t blas;
    const float ten = 10;
    float *raw = static_cast<float *>(kiln_address(y));
    CUDA_OK(cublasCreate(&blas));
    CUDA_OK(cublasSetStream(blas, stream));
    set<<<64, 256, 0, stream>>>(raw, 1);
    OK(api_saxpy(queue, 1, x, y));
    CUDA_OK(cublasSscal(blas, n, &ten, raw, 1));
    std::thread([&] { OK(api_saxpy(queue, 2, x, y)); }).join();
    expect_all(queue, y, 34);
    pipeline_in_a_graph(queue, stream, blas, x, y);
    CUDA_OK(cublasDestroy(blas));
}

static void on_default_streams(kiln_f32_1d x, kiln_f32_1d y) {
    for (cudaStream_t stream : {cudaStream_t(), cudaStreamLegacy, cudaStreamPerThread}) {
        kiln_queue *queue;
        OK(kiln_open_stream(&queue, stream));
        OK(kiln_fill(queue, y, 0));
        OK(api_saxpy(queue, 1, x, y));
        expect_all(queue, y, 2);
        OK(kiln_close(queue));
    }
}

static void after_a_reset() {
    CUDA_OK(cudaDeviceReset());
    kiln_queue *queue;
    kiln_f32_1d x;
    OK(kiln_open(&queue, "cuda"));
    OK(kiln_alloc(queue, &x, n));
    OK(kiln_fill(queue, x, 1));
    OK(api_saxpy(queue, 1, x, x));
    expect_all(queue, x, 2);
    OK(kiln_close(queue));
}

int main() {
    cudaStream_t stream;
    float *raw_x, *raw_y;
    CUDA_OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CUDA_OK(cudaMalloc(&raw_x, n * sizeof(float)));
    CUDA_OK(cudaMallocAsync(&raw_y, n * sizeof(float), stream));
    set<<<64, 256, 0, stream>>>(raw_x, 2);
    set<<<64, 256, 0, stream>>>(raw_y, 1);

    kiln_queue *queue, *cpu;
    kiln_f32_1d x, y, unreachable;
    std::vector<float> host(n);
    OK(kiln_open_stream(&queue, stream));
    OK(kiln_wrap(queue, &x, raw_x, n));
    OK(kiln_wrap(queue, &y, raw_y, n));
    REFUSED(kiln_wrap(queue, &unreachable, host.data(), n), "cannot reach");
    OK(kiln_open(&cpu, "cpu"));
    REFUSED(kiln_wrap(cpu, &unreachable, raw_x, n), "cannot reach");
    OK(kiln_close(cpu));

    replays(queue, stream, x, y);
    fault_in_a_replay(queue, stream);
    with_cublas(queue, stream, x, y);
    on_default_streams(x, y);
    OK(kiln_free(queue, &x));
    OK(kiln_close(queue));

    // The memory and the stream are still the program's.
    CUDA_OK(cudaMemcpyAsync(host.data(), raw_x, n * sizeof(float), cudaMemcpyDefault, stream));
    CUDA_OK(cudaFreeAsync(raw_y, stream));
    CUDA_OK(cudaStreamSynchronize(stream));
    EXPECT(host[n - 1] == 2);
    CUDA_OK(cudaFree(raw_x));
    CUDA_OK(cudaStreamDestroy(stream));
    after_a_reset();
    return 0;
}

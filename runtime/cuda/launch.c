// Launches on a GPU. After a kernel's first, one takes no lock and costs two calls of the driver,
// or three if it may fault and the program could be capturing the stream.
#include "cuda/module.h"

#include <inttypes.h>

enum { DEFAULT_STACK_BYTES = 1024 }; // which a context has for each thread from its start

static CudaResult submit(CudaFunction function, const kiln_rt_launch *launch, CudaStream stream,
                         void *block) {
    const int64_t *grid = launch->grid, *threads = launch->block;
    return kiln_driver.cuLaunchKernel(
        function, (unsigned)grid[0], (unsigned)grid[1], (unsigned)grid[2], (unsigned)threads[0],
        (unsigned)threads[1], (unsigned)threads[2], (unsigned)launch->shared, stream, &block, NULL);
}

// Where the context is not current, a kernel's context-free handle saves a push and a pop. That
// cannot work for a default stream, and is given up if the driver will not have it.
static CudaResult submit_from_outside(GpuQueue *queue, const Loaded *loaded,
                                      const kiln_rt_launch *launch, void *block) {
    CudaStream stream = queue->base.stream;
    CudaResult result;
    if (!atomic_load_explicit(&queue->needs_context, memory_order_relaxed)) {
        result = submit((CudaFunction)loaded->kernel, launch, stream, block);
        if (result != RESULT_INVALID_CONTEXT && result != RESULT_INVALID_HANDLE)
            return result;
        queue->needs_context = true;
    }
    CudaContext context = kiln_gpu_of(&queue->base)->context;
    result = kiln_driver.cuCtxPushCurrent(context);
    if (result)
        return result;
    result = submit(loaded->function, launch, stream, block);
    kiln_driver.cuCtxPopCurrent(&context);
    return result;
}

// The driver says only that it is out of memory, of which a kernel's stack can take tens of GB.
static kiln_status explain_failure(const Gpu *gpu, const kiln_rt_kernel *kernel,
                                   const Loaded *loaded, CudaResult result) {
    kiln_status status =
        kiln_fail(kiln_driver_fail("cuLaunchKernel", result), "%s: the launch failed with %s",
                  kernel->name, kiln_result_text(result).chars);
    if (loaded->stack_bytes <= DEFAULT_STACK_BYTES ||
        (result != RESULT_OUT_OF_MEMORY && result != RESULT_INVALID_VALUE))
        return status;
    int64_t threads = (int64_t)gpu->resident_threads * gpu->base.info.processors;
    return kiln_fail(
        status,
        "%s. The kernel has %d bytes of stack, which the driver reserves for each of "
        "the %" PRId64 " threads that %s can hold: %.3g GB of its %.3g. Make its local "
        "arrays smaller, or move them to a buffer",
        kiln_error(), loaded->stack_bytes, threads, gpu->base.info.id,
        1e-9 * (double)threads * loaded->stack_bytes, 1e-9 * (double)gpu->base.info.memory);
}

kiln_status kiln_cuda_launch(kiln_queue *base, const kiln_rt_kernel *kernel,
                             const kiln_rt_launch *launch, kiln_rt_block *block) {
    GpuQueue *queue = (GpuQueue *)base;
    const Gpu *gpu = kiln_gpu_of(base);
    const Loaded *loaded;
    while (!(loaded = kiln_find_loaded(gpu, kernel)) || launch->shared > loaded->shared_allowed)
        TRY(kiln_prepare_kernel(gpu, kernel, (int)launch->shared));
    int64_t threads = launch->block[0] * launch->block[1] * launch->block[2];
    if (threads > loaded->max_threads)
        return REFUSE(
            "%s: a block has %" PRId64 " threads, but each takes %d registers, so %s has room "
            "for %d; launch smaller blocks, or lower `registers` in the spec",
            kernel->name, threads, loaded->registers, gpu->base.info.id, loaded->max_threads);

    if (kernel->may_stop && base->is_lent && queue->watches_for_capture)
        TRY(kiln_cuda_notice_capture(queue));
    if (kernel->map_count)
        TRY(IN_CONTEXT(gpu->context, kiln_cuda_make_maps(kernel, block)));
    block->fault = kiln_pointer_to(queue->fault);
    block->position = base->position;
    CudaContext current = NULL;
    kiln_driver.cuCtxGetCurrent(&current);
    CudaResult result = current == gpu->context
                            ? submit(loaded->function, launch, base->stream, block)
                            : submit_from_outside(queue, loaded, launch, block);
    return result ? explain_failure(gpu, kernel, loaded, result) : KILN_OK;
}

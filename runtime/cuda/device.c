// Finds the GPUs, and gathers the CUDA device's operations. Its events are the driver's.
#include "cuda/gpu.h"

#include <stdio.h>

static Gpu gpus[MAX_GPUS];

static CudaContext context_of(const kiln_event *event) {
    return ((const Gpu *)event->device)->context;
}

static kiln_status create_event(kiln_event *event) {
    CudaEvent handle = NULL;
    kiln_status status = IN_CONTEXT(context_of(event), CUDA(cuEventCreate, &handle, 0));
    if (status != KILN_OK && handle)
        kiln_driver.cuEventDestroy(handle);
    event->handle = handle;
    return status;
}

static kiln_status destroy_event(kiln_event *event) {
    return IN_CONTEXT(context_of(event), CUDA(cuEventDestroy, event->handle));
}

static kiln_status record_event(kiln_queue *queue, kiln_event *event) {
    return ON_GPU(queue, CUDA(cuEventRecord, event->handle, queue->stream));
}

static kiln_status follow_event(kiln_queue *queue, kiln_event *event) {
    return ON_GPU(queue, CUDA(cuStreamWaitEvent, queue->stream, event->handle, 0));
}

static kiln_status await_event(kiln_event *event) {
    return IN_CONTEXT(context_of(event), CUDA(cuEventSynchronize, event->handle));
}

static kiln_status time_events(double *seconds, kiln_event *start, kiln_event *end) {
    float milliseconds = 0;
    TRY(IN_CONTEXT(context_of(start),
                   CUDA(cuEventElapsedTime, &milliseconds, start->handle, end->handle)));
    *seconds = milliseconds * 1e-3;
    return KILN_OK;
}

static const Backend backend = {
    .open = kiln_cuda_open,
    .close = kiln_cuda_close,
    .rest = kiln_cuda_rest,
    .may_wait = kiln_cuda_may_wait,
    .wait = kiln_cuda_wait,
    .take_fault = kiln_cuda_take_fault,
    .allocate = kiln_cuda_allocate,
    .release = kiln_cuda_release,
    .borrow = kiln_cuda_borrow,
    .give_back = kiln_cuda_give_back,
    .allocate_host = kiln_cuda_allocate_host,
    .release_host = kiln_cuda_release_host,
    .adopt = kiln_cuda_adopt,
    .copy = kiln_cuda_copy,
    .fill = kiln_cuda_fill,
    .launch = kiln_cuda_launch,
    .create_event = create_event,
    .destroy_event = destroy_event,
    .record_event = record_event,
    .follow_event = follow_event,
    .await_event = await_event,
    .time_events = time_events,
};

kiln_status kiln_cuda_count(int *count) {
    *count = 0;
    TRY(kiln_driver_load());
    TRY(CUDA(cuDeviceGetCount, count));
    if (*count > MAX_GPUS)
        *count = MAX_GPUS;
    return *count ? KILN_OK : kiln_fail(KILN_ERROR_NO_DEVICE, "the CUDA driver finds no GPU");
}

// This makes no context, so listing GPUs is cheap.
static kiln_status describe(Gpu *gpu, int ordinal) {
    kiln_device_info *info = &gpu->base.info;
    int major, minor, shared_limit, has_pools;
    size_t memory;
    TRY(CUDA(cuDeviceGet, &gpu->handle, ordinal));
    TRY(CUDA(cuDeviceGetName, info->name, (int)sizeof info->name - 1, gpu->handle));
    TRY(CUDA(cuDeviceTotalMem, &memory, gpu->handle));
    TRY(CUDA(cuDeviceGetAttribute, &info->processors, DEVICE_MULTIPROCESSORS, gpu->handle));
    TRY(CUDA(cuDeviceGetAttribute, &gpu->resident_threads, DEVICE_RESIDENT_THREADS, gpu->handle));
    TRY(CUDA(cuDeviceGetAttribute, &major, DEVICE_MAJOR, gpu->handle));
    TRY(CUDA(cuDeviceGetAttribute, &minor, DEVICE_MINOR, gpu->handle));
    TRY(CUDA(cuDeviceGetAttribute, &shared_limit, DEVICE_SHARED_LIMIT, gpu->handle));
    TRY(CUDA(cuDeviceGetAttribute, &has_pools, DEVICE_HAS_POOLS, gpu->handle));
    (void)snprintf(info->id, sizeof info->id, "cuda:%u", (unsigned)ordinal % MAX_GPUS);
    info->memory = (int64_t)memory;
    info->capability = 10 * major + minor;
    info->driver_version = kiln_driver.version;
    gpu->ordinal = ordinal;
    gpu->has_pools = has_pools;
    gpu->base.kind = KILN_RT_GPU;
    gpu->base.shared_limit = shared_limit;
    gpu->base.backend = &backend;
    return KILN_OK;
}

kiln_status kiln_cuda_device(int ordinal, Device **device) {
    int count;
    TRY(kiln_cuda_count(&count));
    if (ordinal >= count)
        return kiln_fail(KILN_ERROR_NO_DEVICE, "there is no cuda:%d: the last GPU is cuda:%d",
                         ordinal, count - 1);
    *device = &gpus[ordinal].base;
    return (*device)->backend ? KILN_OK : describe(&gpus[ordinal], ordinal);
}

kiln_status kiln_cuda_adopt_stream(void *stream, kiln_queue **queue) {
    int count;
    TRY(kiln_cuda_count(&count));
    CudaContext context = NULL;
    TRY((uintptr_t)stream <= LAST_DEFAULT_STREAM ? CUDA(cuCtxGetCurrent, &context)
                                                 : CUDA(cuStreamGetCtx, stream, &context));
    int handle = 0;
    if (context)
        TRY(IN_CONTEXT(context, CUDA(cuCtxGetDevice, &handle)));
    for (int ordinal = 0; ordinal < count; ordinal++) {
        Device *device;
        TRY(kiln_cuda_device(ordinal, &device));
        if (!context || gpus[ordinal].handle == handle)
            return kiln_cuda_open_on(&gpus[ordinal], stream, context, queue);
    }
    return kiln_fail(KILN_ERROR_NO_DEVICE, "kiln_open_stream: the stream's GPU is not among the "
                                           "first 64");
}

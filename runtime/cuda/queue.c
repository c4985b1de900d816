// The CUDA device's contexts and streams.
#include "cuda/gpu.h"

#include "listener.h"

#include <stdlib.h>

kiln_status kiln_cuda_enter(CudaContext context, Visit *visit) {
    CudaContext current = NULL;
    *visit = (Visit){.capture_mode = CAPTURE_MODE_RELAXED};
    TRY(CUDA(cuCtxGetCurrent, &current));
    visit->pushed = current != context;
    if (visit->pushed)
        TRY(CUDA(cuCtxPushCurrent, context));
    kiln_status status = CUDA(cuThreadExchangeStreamCaptureMode, &visit->capture_mode);
    if (status != KILN_OK && visit->pushed)
        kiln_driver.cuCtxPopCurrent(&current);
    return status;
}

kiln_status kiln_cuda_leave(const Visit *visit, kiln_status status) {
    // Neither can fail after the calls that they undo, and the work is done whatever they say.
    unsigned mode = visit->capture_mode;
    CudaContext popped;
    kiln_driver.cuThreadExchangeStreamCaptureMode(&mode);
    if (visit->pushed)
        kiln_driver.cuCtxPopCurrent(&popped);
    return status;
}

static void free_records(Gpu *gpu) {
    while (gpu->spare_records) {
        FaultRecord *record = gpu->spare_records;
        gpu->spare_records = record->next;
        free(record);
    }
    free(gpu->graph_record);
    gpu->graph_record = NULL;
    gpu->base.graph_report = NULL;
}

// Making a context takes a good part of a second, and destroying it would unload every module. So
// one reference is kept for the life of the process, as the CUDA runtime keeps one.
static kiln_status notice_context(Gpu *gpu, CudaContext context) {
    unsigned long long id;
    TRY(CUDA(cuCtxGetId, context, &id));
    if (gpu->epoch && id == gpu->context_id)
        return KILN_OK;
    if (!gpu->epoch)
        TRY(CUDA(cuDevicePrimaryCtxRetain, &context, gpu->handle));
    free_records(gpu);
    gpu->context = context;
    gpu->context_id = id;
    gpu->setup = NULL;
    gpu->pool = NULL;
    gpu->epoch++;
    return KILN_OK;
}

// Like cudaStreamCreate's, the stream follows work on the default stream, such as a cudaMemcpy
// into memory that is then wrapped.
static kiln_status furnish(Gpu *gpu, GpuQueue *queue) {
    TRY(kiln_cuda_prepare_record(gpu, &gpu->spare_records));
    if (queue->owns_stream) {
        CudaStream stream;
        TRY(CUDA(cuStreamCreate, &stream, 0));
        queue->base.stream = stream;
    }
    queue->needs_context = (uintptr_t)queue->base.stream <= LAST_DEFAULT_STREAM;
    queue->base.is_lent = !queue->owns_stream;
    queue->base.is_for_one_thread = (uintptr_t)queue->base.stream == PER_THREAD_STREAM;
    // The legacy default stream cannot be captured.
    queue->watches_for_capture = (uintptr_t)queue->base.stream >= PER_THREAD_STREAM;
    queue->record = gpu->spare_records;
    queue->base.report = queue->record->report;
    queue->fault = queue->record->fault;
    gpu->spare_records = queue->record->next;
    pthread_mutex_init(&queue->reporting, NULL);
    return KILN_OK;
}

static kiln_status join_context(Gpu *gpu, GpuQueue *queue, CudaContext required) {
    CudaContext primary;
    TRY(CUDA(cuDevicePrimaryCtxRetain, &primary, gpu->handle));
    kiln_status status = notice_context(gpu, primary);
    if (status == KILN_OK && required && required != primary)
        status = REFUSE("kiln_open_stream: the stream is not of the primary context of %s, which "
                        "Kiln and the CUDA runtime use",
                        gpu->base.info.id);
    if (status == KILN_OK)
        status = IN_CONTEXT(primary, furnish(gpu, queue));
    if (status != KILN_OK)
        kiln_driver.cuDevicePrimaryCtxRelease(gpu->handle);
    return status;
}

static kiln_status open_queue(Gpu *gpu, CudaStream stream, bool owns_stream, CudaContext required,
                              kiln_queue **result) {
    GpuQueue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return kiln_fail(KILN_ERROR_MEMORY, "kiln_open: the host is out of memory");
    queue->base.device = &gpu->base;
    queue->base.stream = stream;
    queue->owns_stream = owns_stream;
    kiln_status status = join_context(gpu, queue, required);
    if (status == KILN_OK)
        *result = &queue->base;
    else
        free(queue);
    return status;
}

kiln_status kiln_cuda_open(Device *device, kiln_queue **queue) {
    return open_queue((Gpu *)device, NULL, true, NULL, queue);
}

kiln_status kiln_cuda_open_on(Gpu *gpu, CudaStream stream, CudaContext context,
                              kiln_queue **queue) {
    return open_queue(gpu, stream, false, context, queue);
}

void kiln_cuda_close(kiln_queue *base) {
    GpuQueue *queue = (GpuQueue *)base;
    Gpu *gpu = kiln_gpu_of(base);
    if (queue->owns_stream)
        kiln_driver.cuStreamDestroy(base->stream);
    queue->record->next = gpu->spare_records;
    gpu->spare_records = queue->record;
    kiln_driver.cuDevicePrimaryCtxRelease(gpu->handle);
    pthread_mutex_destroy(&queue->reporting);
    free(queue);
}

static kiln_status refuse_in_capture(CudaStream stream, const char *call) {
    unsigned capture = CAPTURE_NONE;
    CudaResult result = kiln_driver.cuStreamIsCapturing(stream, &capture);
    if (result == RESULT_CAPTURE_IMPLICIT || (!result && capture != CAPTURE_NONE))
        return REFUSE("%s: it has to wait for the queue, which is being captured in a CUDA graph",
                      call);
    return kiln_driver_check("cuStreamIsCapturing", result);
}

// Whether the queue's handle means its stream here, and can be trusted to be alive.
static bool can_name_stream(const kiln_queue *queue) {
    return !queue->is_for_one_thread || !queue->owner || queue->owner == kiln_this_thread();
}

kiln_status kiln_cuda_may_wait(kiln_queue *queue, const char *call) {
    return can_name_stream(queue) ? ON_GPU(queue, refuse_in_capture(queue->stream, call)) : KILN_OK;
}

static kiln_status await_context(void) {
    return kiln_driver_check("cuCtxSynchronize", kiln_driver.cuCtxSynchronize());
}

kiln_status kiln_cuda_wait(kiln_queue *queue, const char *call) {
    kiln_status status = ON_GPU(
        queue, can_name_stream(queue) ? CUDA(cuStreamSynchronize, queue->stream) : await_context());
    return status == KILN_OK ? status : kiln_fail(status, "%s: %s", call, kiln_error());
}

static kiln_status require_gpu(const kiln_queue *queue, const char *call) {
    TRY(kiln_require_queue(queue, call));
    return queue->device->kind == KILN_RT_GPU ? KILN_OK
                                              : REFUSE("%s: the queue is not a GPU's", call);
}

kiln_status kiln_wait_device(kiln_queue *queue) {
    TRY(require_gpu(queue, "kiln_wait_device"));
    TRY(kiln_cuda_may_wait(queue, "kiln_wait_device"));
    return ON_GPU(queue, await_context());
}

static kiln_status move_to(GpuQueue *queue, CudaStream stream) {
    const Gpu *gpu = kiln_gpu_of(&queue->base);
    bool is_default = (uintptr_t)stream <= LAST_DEFAULT_STREAM;
    CudaContext context = gpu->context;
    if (!is_default)
        TRY(CUDA(cuStreamGetCtx, stream, &context));
    if (context != gpu->context)
        return REFUSE("the current stream is not of the primary context of %s", gpu->base.info.id);
    queue->base.stream = stream;
    queue->needs_context = is_default;
    return KILN_OK;
}

kiln_status kiln_follow_stream(kiln_queue *queue, void *stream) {
    TRY(require_gpu(queue, "kiln_follow_stream"));
    GpuQueue *follower = (GpuQueue *)queue;
    uint64_t thread = kiln_this_thread();
    if (queue->owner != thread || follower->watches_for_capture) {
        if (follower->owns_stream)
            return REFUSE("kiln_follow_stream: the queue must be from kiln_open_stream");
        queue->is_for_one_thread = true;
        queue->owner = thread;
        follower->watches_for_capture = false;
    }
    return stream == queue->stream ? KILN_OK : move_to(follower, stream);
}

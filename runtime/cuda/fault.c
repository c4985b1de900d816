// The records that a GPU's kernels raise their faults in: one for each queue, and one for graphs.
#include "cuda/gpu.h"

#include "fault.h"

#include <stdlib.h>

// Held while the graphs' record is made or lowered.
static pthread_mutex_t graph_lock = PTHREAD_MUTEX_INITIALIZER;

kiln_status kiln_cuda_prepare_record(Gpu *gpu, FaultRecord **place) {
    if (!*place)
        *place = calloc(1, sizeof **place);
    FaultRecord *record = *place;
    if (!record)
        return kiln_fail(KILN_ERROR_MEMORY, "the host is out of memory for a fault record");
    if (!gpu->setup)
        TRY(CUDA(cuStreamCreate, &gpu->setup, STREAM_NON_BLOCKING));
    if (!record->fault)
        TRY(CUDA(cuMemAlloc, &record->fault, sizeof(kiln_rt_fault)));
    if (!record->report) {
        void *report;
        TRY(CUDA(cuMemHostAlloc, &report, sizeof *record->report, HOST_PORTABLE | HOST_MAPPED));
        record->report = report;
    }
    CudaAddress mapped;
    TRY(CUDA(cuMemHostGetDevicePointer, &mapped, record->report, 0));
    *record->report = (kiln_rt_report){0};
    kiln_rt_fault fault = {.report = kiln_pointer_to(mapped)};
    TRY(CUDA(cuMemcpyAsync, record->fault, (uintptr_t)&fault, sizeof fault, gpu->setup));
    return CUDA(cuStreamSynchronize, gpu->setup);
}

static kiln_status join_graphs(Gpu *gpu, GpuQueue *queue) {
    if (!gpu->base.graph_report) {
        TRY(kiln_cuda_prepare_record(gpu, &gpu->graph_record));
        gpu->base.graph_report = gpu->graph_record->report;
    }
    queue->fault = gpu->graph_record->fault;
    queue->watches_for_capture = false;
    return KILN_OK;
}

// The queue's later launches stay with the graphs' record too, so that they stop for a replay's
// fault as they would for a launch's.
kiln_status kiln_cuda_notice_capture(GpuQueue *queue) {
    Gpu *gpu = kiln_gpu_of(&queue->base);
    unsigned capture = CAPTURE_NONE;
    if (kiln_driver.cuStreamIsCapturing(queue->base.stream, &capture))
        TRY(IN_CONTEXT(gpu->context, CUDA(cuStreamIsCapturing, queue->base.stream, &capture)));
    if (capture == CAPTURE_NONE)
        return KILN_OK;
    pthread_mutex_lock(&graph_lock);
    kiln_status status = IN_CONTEXT(gpu->context, join_graphs(gpu, queue));
    pthread_mutex_unlock(&graph_lock);
    return status;
}

static kiln_status clear_flag(const FaultRecord *record, CudaStream stream) {
    TRY(CUDA(cuMemsetD32Async, record->fault + offsetof(kiln_rt_fault, raised), 0, 1, stream));
    return CUDA(cuStreamSynchronize, stream);
}

// The stream of a queue that is for one thread may be another's, or have ended, or be captured.
static kiln_status lower(kiln_queue *queue, const FaultRecord *record) {
    CudaStream stream = queue->is_for_one_thread ? kiln_gpu_of(queue)->setup : queue->stream;
    const char *messages = __atomic_exchange_n(&record->report->messages, NULL, __ATOMIC_SEQ_CST);
    kiln_status status = ON_GPU(queue, clear_flag(record, stream));
    // While `raised` may be set no other fault can be reported, so keep this one for the next wait.
    if (status != KILN_OK)
        __atomic_store_n(&record->report->messages, messages, __ATOMIC_SEQ_CST);
    return status;
}

static kiln_status lower_graph_fault(kiln_queue *queue) {
    Gpu *gpu = kiln_gpu_of(queue);
    if (!gpu->base.graph_report)
        return KILN_OK;
    kiln_status status = KILN_OK;
    pthread_mutex_lock(&graph_lock);
    if (kiln_notice_graph_fault(&gpu->base)) {
        status = lower(queue, gpu->graph_record);
        kiln_end_graph_fault(&gpu->base);
    }
    pthread_mutex_unlock(&graph_lock);
    return status;
}

static kiln_status take_fault(GpuQueue *queue) {
    if (kiln_notice_fault(&queue->base))
        TRY(lower(&queue->base, queue->record));
    TRY(lower_graph_fault(&queue->base));
    return kiln_deliver_fault(&queue->base);
}

kiln_status kiln_cuda_take_fault(kiln_queue *base) {
    GpuQueue *queue = (GpuQueue *)base;
    pthread_mutex_lock(&queue->reporting);
    kiln_status status = take_fault(queue);
    pthread_mutex_unlock(&queue->reporting);
    return status;
}

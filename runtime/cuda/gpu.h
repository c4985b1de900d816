// What the parts of the CUDA device share.
#pragma once

#include "cuda/driver.h"
#include "device.h"

enum { MAX_GPUS = 64 };

// A kiln_rt_fault and its report. These are reused but never freed.
typedef struct FaultRecord {
    CudaAddress fault;
    kiln_rt_report *report;
    struct FaultRecord *next;
} FaultRecord;

typedef struct Gpu {
    Device base;
    int ordinal, handle;
    int resident_threads; // the most that one multiprocessor holds
    bool has_pools;
    // The primary context. cudaDeviceReset destroys all that is in it, so `epoch` counts its lives.
    CudaContext context;
    unsigned long long context_id;
    uint32_t epoch;
    CudaStream setup; // for work that must stay out of any capture
    FaultRecord *spare_records;
    FaultRecord *graph_record; // for launches that are captured, which may outlive their queue
    CudaPool _Atomic pool;
} Gpu;

typedef struct GpuQueue {
    kiln_queue base;
    FaultRecord *record;
    _Atomic CudaAddress fault; // for launches: the record's, or after a capture the graphs'
    atomic_bool watches_for_capture;
    pthread_mutex_t reporting;
    bool owns_stream;
    atomic_bool needs_context; // its launches work only while the context is current
} GpuQueue;

static inline Gpu *kiln_gpu_of(const kiln_queue *queue) {
    return (Gpu *)queue->device;
}

// What to put back on the thread after a visit to a context.
typedef struct Visit {
    bool pushed;
    unsigned capture_mode;
} Visit;

// Makes the context current, and lets this thread allocate and wait while some other stream is
// being captured, which by default would spoil that capture.
kiln_status kiln_cuda_enter(CudaContext context, Visit *visit);
// Returns `status`.
kiln_status kiln_cuda_leave(const Visit *visit, kiln_status status);

// Evaluates an expression, which gives a kiln_status, in a context.
#define IN_CONTEXT(context, work)                                                                  \
    ({                                                                                             \
        Visit visit;                                                                               \
        kiln_status entered = kiln_cuda_enter(context, &visit);                                    \
        entered == KILN_OK ? kiln_cuda_leave(&visit, work) : entered;                              \
    })
#define ON_GPU(queue, work) IN_CONTEXT(kiln_gpu_of(queue)->context, work)

// The members of the Backend; device.h has their contracts.

// queue.c
kiln_status kiln_cuda_open(Device *device, kiln_queue **queue);
// Refuses a stream whose context is not the primary one. A null context stands for that one.
kiln_status kiln_cuda_open_on(Gpu *gpu, CudaStream stream, CudaContext context, kiln_queue **queue);
void kiln_cuda_close(kiln_queue *base);
kiln_status kiln_cuda_may_wait(kiln_queue *queue, const char *call);
kiln_status kiln_cuda_wait(kiln_queue *queue, const char *call);

// fault.c
// In the GPU's context, makes the record at `place` complete and clear. One that a failure left
// incomplete stays there, to be finished by the next call.
kiln_status kiln_cuda_prepare_record(Gpu *gpu, FaultRecord **place);
// Gives the queue the graphs' record, if it is being captured.
kiln_status kiln_cuda_notice_capture(GpuQueue *queue);
kiln_status kiln_cuda_take_fault(kiln_queue *base);

// memory.c
void kiln_cuda_rest(Device *device);
kiln_status kiln_cuda_allocate(kiln_queue *queue, const char *call, int64_t size,
                               uint64_t *address);
kiln_status kiln_cuda_release(kiln_queue *queue, uint64_t address);
kiln_status kiln_cuda_borrow(kiln_queue *queue, const char *call, int64_t size, uint64_t *address);
void kiln_cuda_give_back(kiln_queue *queue, uint64_t address);
kiln_status kiln_cuda_allocate_host(kiln_queue *queue, int64_t size, void **pointer);
kiln_status kiln_cuda_release_host(kiln_queue *queue, void *pointer);
kiln_status kiln_cuda_adopt(kiln_queue *queue, Footprint footprint);

// copy.c
kiln_status kiln_cuda_copy(kiln_queue *queue, const Transfer *transfer, Direction direction);
kiln_status kiln_cuda_fill(kiln_queue *queue, const Transfer *transfer, const void *pattern,
                           uint32_t pattern_size);

// maps.c, with the context current.
kiln_status kiln_cuda_make_maps(const kiln_rt_kernel *kernel, kiln_rt_block *block);

// launch.c
kiln_status kiln_cuda_launch(kiln_queue *base, const kiln_rt_kernel *kernel,
                             const kiln_rt_launch *launch, kiln_rt_block *block);

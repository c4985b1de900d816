// The mock driver's devices, contexts, streams, events and kernels.
#include "mock_state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Mock mock = {.version = 13000,
             .gpu_count = MOCK_GPUS,
             .capability = 90,
             .max_threads = 1024,
             .memory = 1 << 30,
             .failure = 999};
pthread_mutex_t mock_lock = PTHREAD_MUTEX_INITIALIZER;

static struct CUctx_st primaries[MOCK_GPUS] = {{0, 1}, {1, 2}}, foreign = {0, 3};
static _Thread_local CudaContext stack[8];
static _Thread_local int depth;
static _Thread_local unsigned capture_mode;

CudaContext mock_current(void) {
    return stack[depth];
}

CudaContext mock_foreign_context(void) {
    return &foreign;
}

void mock_reset(int ordinal) {
    primaries[ordinal].id += 10;
}

bool mock_may_be_unsafe(void) {
    bool spoils = mock.capturing && capture_mode != CAPTURE_MODE_RELAXED;
    mock.capture_spoiled |= spoils;
    return !spoils;
}

CudaResult cuDriverGetVersion(int *version) {
    CALL();
    *version = mock.version;
    return 0;
}

CudaResult cuInit(unsigned flags) {
    CALL();
    return flags ? INVALID_VALUE : 0;
}

CudaResult cuGetErrorName(CudaResult result, const char **name) {
    static _Thread_local char text[32];
    (void)snprintf(text, sizeof text, "MOCK_ERROR_%u", result);
    *name = text;
    return 0;
}

CudaResult cuGetErrorString(CudaResult result, const char **meaning) {
    *meaning = result == RESULT_OUT_OF_MEMORY ? "out of memory" : "mock failure";
    return 0;
}

CudaResult cuDeviceGetCount(int *count) {
    CALL();
    *count = mock.gpu_count;
    return 0;
}

CudaResult cuDeviceGet(int *device, int ordinal) {
    CALL();
    *device = ordinal;
    return ordinal < mock.gpu_count ? 0 : INVALID_VALUE;
}

CudaResult cuDeviceGetName(char *name, int size, int device) {
    CALL();
    (void)snprintf(name, (size_t)size, "Mock GPU %d", device);
    return 0;
}

CudaResult cuDeviceTotalMem_v2(size_t *bytes, int device) {
    (void)device;
    CALL();
    *bytes = mock.memory;
    return 0;
}

CudaResult cuDeviceGetAttribute(int *value, unsigned attribute, int device) {
    CALL();
    int capability = device && mock.second_capability ? mock.second_capability : mock.capability;
    switch (attribute) {
    case DEVICE_MULTIPROCESSORS: *value = 4; return 0;
    case DEVICE_RESIDENT_THREADS: *value = 2048; return 0;
    case DEVICE_MAJOR: *value = capability / 10; return 0;
    case DEVICE_MINOR: *value = capability % 10; return 0;
    case DEVICE_SHARED_LIMIT: *value = MOCK_SHARED_LIMIT; return 0;
    case DEVICE_HAS_POOLS: *value = !mock.has_no_pools; return 0;
    default: return INVALID_VALUE;
    }
}

CudaResult cuDevicePrimaryCtxRetain(CudaContext *context, int device) {
    CALL();
    mock.retained[device]++;
    *context = &primaries[device];
    return 0;
}

// Calls that undo another still do so when they are made to fail, which lets tests count leaks.
CudaResult cuDevicePrimaryCtxRelease_v2(int device) {
    {
        LOCKED();
        mock.retained[device]--;
    }
    CALL();
    return 0;
}

CudaResult cuCtxGetCurrent(CudaContext *context) {
    CALL();
    *context = mock_current();
    return 0;
}

CudaResult cuCtxPushCurrent_v2(CudaContext context) {
    CALL();
    mock.pushes++;
    stack[++depth] = context;
    return 0;
}

CudaResult cuCtxPopCurrent_v2(CudaContext *context) {
    if (depth == 0)
        abort();
    *context = stack[depth--];
    CALL();
    return 0;
}

CudaResult cuCtxGetDevice(int *device) {
    CALL_IN_CONTEXT();
    *device = mock_current()->ordinal;
    return 0;
}

CudaResult cuCtxGetId(CudaContext context, unsigned long long *id) {
    CALL();
    *id = context->id;
    return 0;
}

CudaResult cuCtxSynchronize(void) {
    CALL_IN_CONTEXT();
    mock.context_waits++;
    mock.capture_spoiled |= mock.capturing != NULL;
    return mock.capturing ? CAPTURE_UNSUPPORTED : 0;
}

CudaResult cuThreadExchangeStreamCaptureMode(unsigned *mode) {
    CALL();
    unsigned before = capture_mode;
    capture_mode = *mode;
    *mode = before;
    return 0;
}

CudaResult cuStreamCreate(CudaStream *stream, unsigned flags) {
    (void)flags;
    CALL_IN_CONTEXT();
    static struct CUstream_st streams[128];
    for (*stream = streams; (*stream)->context;)
        ++*stream;
    (*stream)->context = mock_current();
    mock.streams++;
    return 0;
}

CudaResult cuStreamDestroy_v2(CudaStream stream) {
    {
        LOCKED();
        stream->context = NULL;
        mock.streams--;
    }
    CALL();
    return 0;
}

long mock_waits_for(CudaStream stream) {
    return stream->waits;
}

static CudaContext context_of(CudaStream stream) {
    return (uintptr_t)stream <= LAST_DEFAULT_STREAM ? mock_current() : stream->context;
}

CudaResult cuStreamGetCtx(CudaStream stream, CudaContext *context) {
    CALL();
    *context = context_of(stream);
    return *context ? 0 : RESULT_INVALID_CONTEXT;
}

CudaResult cuStreamIsCapturing(CudaStream stream, unsigned *status) {
    CALL_IN_CONTEXT();
    *status = stream && stream == mock.capturing;
    return 0;
}

CudaResult cuStreamSynchronize(CudaStream stream) {
    CALL_IN_CONTEXT();
    if ((uintptr_t)stream > LAST_DEFAULT_STREAM)
        stream->waits++;
    mock_pooled += mock_releasing;
    mock_releasing = 0;
    mock.capture_spoiled |= stream && stream == mock.capturing;
    return mock_may_be_unsafe() && !mock.capture_spoiled ? 0 : CAPTURE_UNSUPPORTED;
}

// An event's time is the number of calls so far, in milliseconds.
struct CUevent_st {
    long time;
};

CudaResult cuEventCreate(CudaEvent *event, unsigned flags) {
    (void)flags;
    CALL_IN_CONTEXT();
    *event = calloc(1, sizeof **event);
    mock.events++;
    return 0;
}

CudaResult cuEventDestroy_v2(CudaEvent event) {
    {
        LOCKED();
        free(event);
        mock.events--;
    }
    CALL();
    return 0;
}

CudaResult cuEventRecord(CudaEvent event, CudaStream stream) {
    (void)stream;
    CALL_IN_CONTEXT();
    event->time = mock.calls;
    return 0;
}

CudaResult cuEventSynchronize(CudaEvent event) {
    CALL();
    return event->time ? 0 : INVALID_VALUE;
}

CudaResult cuStreamWaitEvent(CudaStream stream, CudaEvent event, unsigned flags) {
    (void)stream;
    CALL_IN_CONTEXT();
    return event->time && !flags ? 0 : INVALID_VALUE;
}

CudaResult cuEventElapsedTime(float *milliseconds, CudaEvent start, CudaEvent end) {
    CALL();
    *milliseconds = (float)(end->time - start->time);
    return 0;
}

// A kernel's handle is one of these with no context, and its function's is the next, with one.
struct CUfunc_st {
    unsigned long long context_id;
    struct CUkern_st *kernel;
};

struct CUkern_st {
    struct CUfunc_st anywhere, bound;
    const char *entry;
    CudaLibrary library;
    int shared_allowed;
};

struct CUlib_st {
    const char *image;
    struct CUkern_st kernels[64];
};

// NOLINTBEGIN(readability-non-const-parameter): the driver's signature
CudaResult cuLibraryLoadData(CudaLibrary *library, const void *image, unsigned *options,
                             void **values, unsigned count, unsigned *library_options,
                             void **library_values, unsigned library_count) {
    // NOLINTEND(readability-non-const-parameter)
    (void)library_options, (void)library_values, (void)library_count;
    CALL();
    if (strncmp(image, "bad", 3) == 0) {
        if (count == 2 && options[0] == JIT_ERROR_LOG && options[1] == JIT_ERROR_LOG_SIZE)
            (void)snprintf(values[0], (uintptr_t)values[1], "ptxas fatal: unsupported .version");
        return count ? INVALID_PTX : NO_BINARY;
    }
    *library = calloc(1, sizeof **library);
    (*library)->image = mock.last_image = image;
    mock.libraries++;
    mock.loads++;
    return 0;
}

CudaResult cuLibraryUnload(CudaLibrary library) {
    {
        LOCKED();
        free(library);
        mock.libraries--;
    }
    CALL();
    return 0;
}

CudaResult cuLibraryGetKernel(CudaKernel *result, CudaLibrary library, const char *entry) {
    CALL();
    CudaKernel kernel = library->kernels;
    while (kernel->entry && strcmp(kernel->entry, entry) != 0)
        kernel++;
    if (!kernel->entry)
        *kernel = (struct CUkern_st){{0, kernel}, {0, kernel}, entry, library, MOCK_DEFAULT_SHARED};
    *result = kernel;
    return 0;
}

CudaResult cuKernelGetFunction(CudaFunction *function, CudaKernel kernel) {
    CALL_IN_CONTEXT();
    if (strncmp(kernel->library->image, "late", 4) == 0)
        return NO_BINARY;
    kernel->bound.context_id = mock_current()->id;
    *function = &kernel->bound;
    return 0;
}

CudaResult cuFuncGetAttribute(int *value, unsigned attribute, CudaFunction function) {
    CALL_IN_CONTEXT();
    *value = attribute == FUNCTION_MAX_THREADS ? mock.max_threads
             : attribute == FUNCTION_REGISTERS ? 65536 / mock.max_threads
             : attribute == FUNCTION_STACK     ? mock.stack_bytes
                                               : function->kernel->shared_allowed;
    return 0;
}

CudaResult cuKernelSetAttribute(unsigned attribute, int value, CudaKernel kernel, int device) {
    (void)device;
    CALL();
    if (attribute != FUNCTION_MAX_SHARED || value > MOCK_SHARED_LIMIT)
        return INVALID_VALUE;
    mock.shared_lowered |= value < kernel->shared_allowed;
    kernel->shared_allowed = value;
    return 0;
}

CudaResult cuFuncSetAttribute(CudaFunction function, unsigned attribute, int value) {
    return cuKernelSetAttribute(attribute, value, function->kernel, 0);
}

// No kernel that runs on this driver has a map. The simulator's driver makes them.
CudaResult cuTensorMapEncodeTiled(CudaTensorMap *map, unsigned type, uint32_t rank, void *address,
                                  const uint64_t *extents, const uint64_t *pitches,
                                  const uint32_t *box, const uint32_t *steps, unsigned interleave,
                                  unsigned swizzle, unsigned promotion, unsigned fill) {
    (void)map, (void)type, (void)rank, (void)address, (void)extents, (void)pitches;
    (void)box, (void)steps, (void)interleave, (void)swizzle, (void)promotion, (void)fill;
    return RESULT_INVALID_VALUE;
}

CudaResult cuLaunchKernel(CudaFunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                          unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                          CudaStream stream, void **parameters, void **extra) {
    CALL();
    CudaContext context = context_of(stream);
    bool needs_context = function->context_id || mock.launches_need_context;
    if (!context || (needs_context && context != mock_current()))
        return RESULT_INVALID_CONTEXT;
    if (function->context_id && function->context_id != context->id)
        return RESULT_INVALID_HANDLE;
    unsigned threads = block_x * block_y * block_z;
    if (!grid_x || !grid_y || !grid_z || grid_y > 65535 || grid_z > 65535 || !threads ||
        threads > (unsigned)mock.max_threads ||
        shared > (unsigned)function->kernel->shared_allowed || extra)
        return INVALID_VALUE;
    if ((size_t)mock.stack_bytes * 4 * 2048 > mock.memory)
        return RESULT_OUT_OF_MEMORY;
    mock.launches++;
    if (strcmp(function->kernel->entry, "kiln_move") == 0)
        return mock_move(parameters[0]);
    if (mock.kernel)
        mock.kernel(function->kernel->entry, parameters[0]);
    return 0;
}

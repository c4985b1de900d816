// The driver's API, for one small sm_90 that does each call's work at once.
#include "cuda/driver.h"
#include "ptx.h"

#include <elf.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_VALUE = 1, NO_BINARY = 209, NOT_FOUND = 500, SHARED_LIMIT = 232448 };
// So few that a persistent block gets several tiles of a small problem.
enum { MULTIPROCESSORS = 3 };
#define MEMORY_SIZE ((size_t)1 << 34)

// NOLINTBEGIN(misc-use-internal-linkage): libkiln and the tests look these up by name
#pragma GCC visibility push(default)
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define X(name, suffix, parameters) CudaResult name##suffix parameters;
CUDA_FUNCTIONS(X)
#undef X
// For tests that ask which variant ran, and on which stream.
const char *simulated_entry;
CudaStream simulated_stream;
#pragma GCC visibility pop
// NOLINTEND(misc-use-internal-linkage)

static pthread_mutex_t launch_lock = PTHREAD_MUTEX_INITIALIZER;
static char object; // stands for the context, and for each stream, event and pool
static _Thread_local int contexts_pushed;

bool has_context(void) {
    return contexts_pushed > 0;
}

#define HANDLE ((void *)&object)
#define ON_HOST(address) ((void *)(uintptr_t)(address))
#define DOES(name, parameters, work)                                                               \
    CudaResult name parameters {                                                                   \
        work;                                                                                      \
        return 0;                                                                                  \
    }

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)
// clang-format off
DOES(cuDriverGetVersion, (int *version), *version = 13000)
DOES(cuInit, (unsigned flags), )
DOES(cuGetErrorName, (CudaResult result, const char **text), *text = "an error")
DOES(cuGetErrorString, (CudaResult result, const char **text), *text = "of the simulated GPU")
DOES(cuDeviceGetCount, (int *count), *count = 1)
DOES(cuDeviceGet, (int *device, int ordinal), *device = 0)
DOES(cuDeviceGetName, (char *name, int size, int device), strncpy(name, "simulated", (size_t)size))
DOES(cuDeviceTotalMem_v2, (size_t *size, int device), *size = MEMORY_SIZE)
DOES(cuDevicePrimaryCtxRetain, (CudaContext *context, int device), *context = HANDLE)
DOES(cuDevicePrimaryCtxRelease_v2, (int device), )
DOES(cuCtxGetCurrent, (CudaContext *context), *context = has_context() ? HANDLE : NULL)
DOES(cuCtxPushCurrent_v2, (CudaContext context), contexts_pushed++)
DOES(cuCtxPopCurrent_v2, (CudaContext *context), contexts_pushed--)
DOES(cuCtxGetDevice, (int *device), *device = 0)
DOES(cuCtxGetId, (CudaContext context, unsigned long long *id), *id = 1)
DOES(cuCtxSynchronize, (void), )
DOES(cuThreadExchangeStreamCaptureMode, (unsigned *mode), )
DOES(cuStreamCreate, (CudaStream *stream, unsigned flags), *stream = HANDLE)
DOES(cuStreamDestroy_v2, (CudaStream stream), )
DOES(cuStreamGetCtx, (CudaStream stream, CudaContext *context), *context = HANDLE)
DOES(cuStreamIsCapturing, (CudaStream stream, unsigned *status), *status = CAPTURE_NONE)
DOES(cuStreamSynchronize, (CudaStream stream), )
DOES(cuStreamWaitEvent, (CudaStream stream, CudaEvent event, unsigned flags), )
DOES(cuEventCreate, (CudaEvent *event, unsigned flags), *event = HANDLE)
DOES(cuEventDestroy_v2, (CudaEvent event), )
DOES(cuEventRecord, (CudaEvent event, CudaStream stream), )
DOES(cuEventSynchronize, (CudaEvent event), )
DOES(cuEventElapsedTime, (float *time, CudaEvent start, CudaEvent end), *time = 1)
DOES(cuMemFree_v2, (CudaAddress address), memory_free(ON_HOST(address)))
DOES(cuMemFreeAsync, (CudaAddress address, CudaStream stream), memory_free(ON_HOST(address)))
DOES(cuMemFreeHost, (void *pointer), memory_free(pointer))
DOES(cuMemHostGetDevicePointer_v2, (CudaAddress *address, void *pointer, unsigned flags),
     *address = (uintptr_t)pointer)
DOES(cuMemPoolCreate, (CudaPool *pool, const CudaPoolProperties *properties), *pool = HANDLE)
DOES(cuMemPoolSetAttribute, (CudaPool pool, unsigned attribute, void *value), )
DOES(cuMemPoolTrimTo, (CudaPool pool, size_t size), )
DOES(cuMemcpyAsync, (CudaAddress to, CudaAddress from, size_t size, CudaStream stream),
     memmove(ON_HOST(to), ON_HOST(from), size))
DOES(cuMemsetD8Async, (CudaAddress to, unsigned char byte, size_t size, CudaStream stream),
     memset(ON_HOST(to), byte, size))
DOES(cuMemsetD32Async, (CudaAddress to, unsigned word, size_t count, CudaStream stream),
     for (size_t i = 0; i < count; i++) memcpy(ON_HOST(to + 4 * i), &word, 4))
DOES(cuLibraryUnload, (CudaLibrary library), module_free((Module *)library))
DOES(cuKernelGetFunction, (CudaFunction *function, CudaKernel kernel), *function = (CudaFunction)kernel)
DOES(cuKernelSetAttribute, (unsigned attribute, int value, CudaKernel kernel, int device), )
// clang-format on

CudaResult cuFuncSetAttribute(CudaFunction function, unsigned attribute, int value) {
    if (attribute != FUNCTION_MAX_SHARED)
        return 0;
    if (value > SHARED_LIMIT)
        return INVALID_VALUE;
    ((Symbol *)function)->function->shared_allowed = value;
    return 0;
}

CudaResult cuDeviceGetAttribute(int *value, unsigned attribute, int device) {
    enum { SHARED_IN_ALL = 81, REGISTERS_IN_ALL = 82 }; // of one multiprocessor
    switch (attribute) {
    case DEVICE_MAJOR: *value = 9; break;
    case DEVICE_MINOR: *value = 0; break;
    case DEVICE_MULTIPROCESSORS: *value = MULTIPROCESSORS; break;
    case DEVICE_RESIDENT_THREADS: *value = 2048; break;
    case DEVICE_SHARED_LIMIT: *value = SHARED_LIMIT; break;
    case SHARED_IN_ALL: *value = SHARED_LIMIT + 1024; break;
    case REGISTERS_IN_ALL: *value = 1 << 16; break;
    default: *value = 1;
    }
    return 0;
}

CudaResult cuMemHostAlloc(void **pointer, size_t size, unsigned flags) {
    *pointer = size <= MEMORY_SIZE ? memory_allocate(size) : NULL;
    return *pointer ? 0 : RESULT_OUT_OF_MEMORY;
}

CudaResult cuMemAlloc_v2(CudaAddress *address, size_t size) {
    void *pointer;
    CudaResult result = cuMemHostAlloc(&pointer, size, 0);
    *address = (uintptr_t)pointer;
    return result;
}

CudaResult cuMemAllocFromPoolAsync(CudaAddress *address, size_t size, CudaPool pool,
                                   CudaStream stream) {
    return cuMemAlloc_v2(address, size);
}

CudaResult cuPointerGetAttributes(unsigned count, unsigned *questions, void **answers,
                                  CudaAddress address) {
    Extent extent = memory_find(address);
    for (unsigned i = 0; extent.size && i < count; i++)
        if (questions[i] == POINTER_MEMORY_TYPE)
            *(unsigned *)answers[i] = MEMORY_DEVICE;
        else if (questions[i] == POINTER_RANGE_START)
            *(CudaAddress *)answers[i] = extent.start;
        else if (questions[i] == POINTER_RANGE_SIZE)
            *(size_t *)answers[i] = extent.size;
    return 0;
}

static char *row_of(const CudaCopySide *side, size_t row) {
    char *start = side->memory_type == MEMORY_HOST ? side->host : ON_HOST(side->device);
    return start + row * side->pitch;
}

CudaResult cuMemcpy2DAsync_v2(const CudaCopy2D *copy, CudaStream stream) {
    for (size_t row = 0; row < copy->height; row++)
        memcpy(row_of(&copy->to, row), row_of(&copy->from, row), copy->width);
    return 0;
}

// The PTX that ptxas.in has put after a cubin. Without that, libkiln goes on to its next image.
static const char *source_of(const char *cubin) {
    char size[EI_NIDENT - EI_PAD + 1] = "";
    memcpy(size, cubin + EI_PAD, sizeof size - 1);
    return *size ? cubin + strtoul(size, NULL, 16) : NULL;
}

CudaResult cuLibraryLoadData(CudaLibrary *library, const void *image, unsigned *jit_options,
                             void **jit_values, unsigned jit_count, unsigned *options,
                             void **values, unsigned count) {
    bool is_cubin = strncmp(image, ELFMAG, SELFMAG) == 0;
    const char *text = is_cubin ? source_of(image) : image;
    if (!text)
        return NO_BINARY;
    Module *module = module_parse(text);
    if (module->capability > 90 || (is_cubin && module->capability < 90)) {
        module_free(module);
        return NO_BINARY;
    }
    *library = (CudaLibrary)module;
    return 0;
}

CudaResult cuLibraryGetKernel(CudaKernel *kernel, CudaLibrary library, const char *name) {
    Symbol *symbol = module_symbol((Module *)library, name, strlen(name));
    *kernel = (CudaKernel)symbol;
    return symbol->function ? 0 : NOT_FOUND;
}

CudaResult cuFuncGetAttribute(int *value, unsigned attribute, CudaFunction function) {
    const Function *entry = ((const Symbol *)function)->function;
    *value = attribute == FUNCTION_MAX_THREADS  ? entry->max_threads
             : attribute == FUNCTION_MAX_SHARED ? entry->shared_allowed
                                                : 0;
    return 0;
}

CudaResult cuLaunchKernel(CudaFunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                          unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                          CudaStream stream, void **arguments, void **extra) {
    const Symbol *symbol = (const Symbol *)function;
    const Function *entry = symbol->function;
    uint64_t threads = (uint64_t)block_x * block_y * block_z;
    if (grid_x - 1 >= INT32_MAX || grid_y - 1 >= UINT16_MAX || grid_z - 1 >= UINT16_MAX ||
        threads - 1 >= (uint64_t)entry->max_threads || block_z > 64 ||
        shared > (unsigned)entry->shared_allowed)
        return INVALID_VALUE;
    pthread_mutex_lock(&launch_lock);
    simulated_entry = entry->name;
    simulated_stream = stream;
    run_launch(&(Launch){entry,
                         (int)symbol->value.constant,
                         {grid_x, grid_y, grid_z},
                         {block_x, block_y, block_z},
                         shared,
                         arguments});
    pthread_mutex_unlock(&launch_lock);
    return 0;
}
// NOLINTEND(misc-unused-parameters)

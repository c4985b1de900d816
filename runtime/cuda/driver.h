// The part of the CUDA driver's API that Kiln uses, declared here so that libkiln builds with no
// toolkit. Where there is one, tests/runtime/declarations.c holds all of this against cuda.h.
#pragma once

#include <kiln.h>

typedef unsigned CudaResult;
typedef unsigned long long CudaAddress;
typedef struct CUctx_st *CudaContext;
typedef struct CUstream_st *CudaStream;
typedef struct CUevent_st *CudaEvent;
typedef struct CUlib_st *CudaLibrary;
typedef struct CUkern_st *CudaKernel;
typedef struct CUfunc_st *CudaFunction;
typedef struct CUmemPoolHandle_st *CudaPool;
typedef struct CUtensorMap_st CudaTensorMap;

// Our name, the value, and the name in cuda.h.
#define CUDA_CONSTANTS(X)                                                                          \
    X(RESULT_INVALID_VALUE, 1, CUDA_ERROR_INVALID_VALUE)                                           \
    X(RESULT_OUT_OF_MEMORY, 2, CUDA_ERROR_OUT_OF_MEMORY)                                           \
    X(RESULT_INVALID_CONTEXT, 201, CUDA_ERROR_INVALID_CONTEXT)                                     \
    X(RESULT_INVALID_HANDLE, 400, CUDA_ERROR_INVALID_HANDLE)                                       \
    X(RESULT_CAPTURE_IMPLICIT, 906, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)                            \
    X(DEVICE_MULTIPROCESSORS, 16, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)                        \
    X(DEVICE_RESIDENT_THREADS, 39, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)             \
    X(DEVICE_MAJOR, 75, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)                              \
    X(DEVICE_MINOR, 76, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)                              \
    X(DEVICE_SHARED_LIMIT, 97, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)              \
    X(DEVICE_HAS_POOLS, 115, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)                           \
    X(FUNCTION_MAX_THREADS, 0, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)                            \
    X(FUNCTION_STACK, 3, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)                                       \
    X(FUNCTION_REGISTERS, 4, CU_FUNC_ATTRIBUTE_NUM_REGS)                                           \
    X(FUNCTION_MAX_SHARED, 8, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)                     \
    X(JIT_ERROR_LOG, 5, CU_JIT_ERROR_LOG_BUFFER)                                                   \
    X(JIT_ERROR_LOG_SIZE, 6, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)                                   \
    X(POINTER_MEMORY_TYPE, 2, CU_POINTER_ATTRIBUTE_MEMORY_TYPE)                                    \
    X(POINTER_ON_DEVICE, 3, CU_POINTER_ATTRIBUTE_DEVICE_POINTER)                                   \
    X(POINTER_IS_MANAGED, 8, CU_POINTER_ATTRIBUTE_IS_MANAGED)                                      \
    X(POINTER_ORDINAL, 9, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)                                     \
    X(POINTER_RANGE_START, 11, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)                              \
    X(POINTER_RANGE_SIZE, 12, CU_POINTER_ATTRIBUTE_RANGE_SIZE)                                     \
    X(MEMORY_HOST, 1, CU_MEMORYTYPE_HOST)                                                          \
    X(MEMORY_DEVICE, 2, CU_MEMORYTYPE_DEVICE)                                                      \
    X(MEMORY_UNIFIED, 4, CU_MEMORYTYPE_UNIFIED)                                                    \
    X(HOST_PORTABLE, 1, CU_MEMHOSTALLOC_PORTABLE)                                                  \
    X(HOST_MAPPED, 2, CU_MEMHOSTALLOC_DEVICEMAP)                                                   \
    X(POOL_PINNED, 1, CU_MEM_ALLOCATION_TYPE_PINNED)                                               \
    X(POOL_ON_DEVICE, 1, CU_MEM_LOCATION_TYPE_DEVICE)                                              \
    X(POOL_RELEASE_THRESHOLD, 4, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)                                \
    X(STREAM_NON_BLOCKING, 1, CU_STREAM_NON_BLOCKING)                                              \
    X(CAPTURE_NONE, 0, CU_STREAM_CAPTURE_STATUS_NONE)                                              \
    X(CAPTURE_MODE_RELAXED, 2, CU_STREAM_CAPTURE_MODE_RELAXED)

enum {
#define X(name, value, theirs) name = (value),
    CUDA_CONSTANTS(X)
#undef X
    // The handles up to this one are the default streams, which mean the current context's.
    LAST_DEFAULT_STREAM = 2,
    PER_THREAD_STREAM = 2,
    // The first driver with cuLibraryLoadData.
    OLDEST_DRIVER = 12000,
};

typedef struct CudaCopySide {
    size_t x, y;
    unsigned memory_type;
    void *host;
    CudaAddress device;
    void *array;
    size_t pitch;
} CudaCopySide;

typedef struct CudaCopy2D {
    CudaCopySide from, to;
    size_t width, height;
} CudaCopy2D;

typedef struct CudaPoolProperties {
    unsigned allocation_type, handle_types, location_type;
    int location;
    unsigned char rest[72];
} CudaPoolProperties;

// The name, the suffix of its symbol, and the parameters. Enumerations are `unsigned`.
// clang-format off
#define CUDA_FUNCTIONS(X)                                                                          \
    X(cuDriverGetVersion, , (int *))                                                               \
    X(cuInit, , (unsigned))                                                                        \
    X(cuGetErrorName, , (CudaResult, const char **))                                               \
    X(cuGetErrorString, , (CudaResult, const char **))                                             \
    X(cuDeviceGetCount, , (int *))                                                                 \
    X(cuDeviceGet, , (int *, int))                                                                 \
    X(cuDeviceGetName, , (char *, int, int))                                                       \
    X(cuDeviceTotalMem, _v2, (size_t *, int))                                                      \
    X(cuDeviceGetAttribute, , (int *, unsigned, int))                                              \
    X(cuDevicePrimaryCtxRetain, , (CudaContext *, int))                                            \
    X(cuDevicePrimaryCtxRelease, _v2, (int))                                                       \
    X(cuCtxGetCurrent, , (CudaContext *))                                                          \
    X(cuCtxPushCurrent, _v2, (CudaContext))                                                        \
    X(cuCtxPopCurrent, _v2, (CudaContext *))                                                       \
    X(cuCtxGetDevice, , (int *))                                                                   \
    X(cuCtxGetId, , (CudaContext, unsigned long long *))                                           \
    X(cuCtxSynchronize, , (void))                                                                  \
    X(cuThreadExchangeStreamCaptureMode, , (unsigned *))                                           \
    X(cuStreamCreate, , (CudaStream *, unsigned))                                                  \
    X(cuStreamDestroy, _v2, (CudaStream))                                                          \
    X(cuStreamGetCtx, , (CudaStream, CudaContext *))                                               \
    X(cuStreamIsCapturing, , (CudaStream, unsigned *))                                             \
    X(cuStreamSynchronize, , (CudaStream))                                                         \
    X(cuStreamWaitEvent, , (CudaStream, CudaEvent, unsigned))                                      \
    X(cuEventCreate, , (CudaEvent *, unsigned))                                                    \
    X(cuEventDestroy, _v2, (CudaEvent))                                                            \
    X(cuEventRecord, , (CudaEvent, CudaStream))                                                    \
    X(cuEventSynchronize, , (CudaEvent))                                                           \
    X(cuEventElapsedTime, , (float *, CudaEvent, CudaEvent))                                       \
    X(cuMemAlloc, _v2, (CudaAddress *, size_t))                                                    \
    X(cuMemFree, _v2, (CudaAddress))                                                               \
    X(cuMemHostAlloc, , (void **, size_t, unsigned))                                               \
    X(cuMemHostGetDevicePointer, _v2, (CudaAddress *, void *, unsigned))                           \
    X(cuMemFreeHost, , (void *))                                                                   \
    X(cuMemPoolCreate, , (CudaPool *, const CudaPoolProperties *))                                 \
    X(cuMemPoolSetAttribute, , (CudaPool, unsigned, void *))                                       \
    X(cuMemPoolTrimTo, , (CudaPool, size_t))                                                       \
    X(cuMemAllocFromPoolAsync, , (CudaAddress *, size_t, CudaPool, CudaStream))                    \
    X(cuMemFreeAsync, , (CudaAddress, CudaStream))                                                 \
    X(cuPointerGetAttributes, , (unsigned, unsigned *, void **, CudaAddress))                      \
    X(cuMemcpyAsync, , (CudaAddress, CudaAddress, size_t, CudaStream))                             \
    X(cuMemcpy2DAsync, _v2, (const CudaCopy2D *, CudaStream))                                      \
    X(cuMemsetD8Async, , (CudaAddress, unsigned char, size_t, CudaStream))                         \
    X(cuMemsetD32Async, , (CudaAddress, unsigned, size_t, CudaStream))                             \
    X(cuLibraryLoadData, , (CudaLibrary *, const void *, unsigned *, void **, unsigned,            \
                            unsigned *, void **, unsigned))                                        \
    X(cuLibraryUnload, , (CudaLibrary))                                                            \
    X(cuLibraryGetKernel, , (CudaKernel *, CudaLibrary, const char *))                             \
    X(cuKernelGetFunction, , (CudaFunction *, CudaKernel))                                         \
    X(cuKernelSetAttribute, , (unsigned, int, CudaKernel, int))                                    \
    X(cuFuncGetAttribute, , (int *, unsigned, CudaFunction))                                       \
    X(cuFuncSetAttribute, , (CudaFunction, unsigned, int))                                         \
    X(cuTensorMapEncodeTiled, , (CudaTensorMap *, unsigned, uint32_t, void *, const uint64_t *,    \
                                 const uint64_t *, const uint32_t *, const uint32_t *, unsigned,   \
                                 unsigned, unsigned, unsigned))                                    \
    X(cuLaunchKernel, , (CudaFunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
                         unsigned, CudaStream, void **, void **))
// clang-format on

typedef struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define X(name, suffix, parameters) CudaResult(*name) parameters;
    CUDA_FUNCTIONS(X)
#undef X
    int version; // 0 until it is loaded
} Driver;

extern Driver kiln_driver __attribute__((visibility("hidden")));

// Opens and starts the driver, once. Every failure is KILN_ERROR_NO_DEVICE. Callers take turns.
kiln_status kiln_driver_load(void);

// "CUDA_ERROR_OUT_OF_MEMORY (out of memory)".
typedef struct ResultText {
    char chars[192];
} ResultText;
ResultText kiln_result_text(CudaResult result);

kiln_status kiln_driver_fail(const char *function, CudaResult result);

static inline kiln_status kiln_driver_check(const char *function, CudaResult result) {
    return result ? kiln_driver_fail(function, result) : KILN_OK;
}

// Calls the driver, and gives a kiln_status.
#define CUDA(function, ...) kiln_driver_check(#function, kiln_driver.function(__VA_ARGS__))

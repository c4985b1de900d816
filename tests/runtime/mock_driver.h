// The controls of a stand-in for libcuda.so.1. It does each call's work at once, in host memory at
// addresses that the host cannot read, and holds its caller to the driver's rules on contexts,
// captures and launch limits.
#pragma once

#include "cuda/driver.h"

enum { MOCK_GPUS = 2, MOCK_SHARED_LIMIT = 232448, MOCK_DEFAULT_SHARED = 49152 };

typedef struct Mock {
    // Settings.
    int version, gpu_count, capability, max_threads, stack_bytes;
    int second_capability; // of the second GPU, if it differs
    bool has_no_pools, launches_need_context;
    size_t memory;        // bytes that can be allocated at a time
    long fail_at;         // the number, in `calls`, of the one call to fail; 0 for none
    CudaResult failure;   // what that call returns
    CudaStream capturing; // a stream that is being captured, in global mode
    void (*kernel)(const char *entry, void *block);

    // Observations.
    long calls, launches, pushes, loads, pitched_copies, context_waits;
    const char *failed;     // the function that was made to fail
    const char *last_image; // the last one that loaded
    int retained[MOCK_GPUS], streams, events, libraries, allocations;
    bool capture_spoiled, shared_lowered;
} Mock;

// An image that starts with "bad" does not load, and one that starts with "late" seems to.
extern Mock mock;

// The host's way to a device address.
void *mock_memory(uint64_t address);
// How often a stream has been waited for.
long mock_waits_for(CudaStream stream);
// As cudaDeviceReset does, gives the primary context a new identity and ends its functions.
void mock_reset(int ordinal);
// One that is not a primary context, on the first GPU.
CudaContext mock_foreign_context(void);

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define X(name, suffix, parameters) CudaResult name##suffix parameters;
CUDA_FUNCTIONS(X)
#undef X

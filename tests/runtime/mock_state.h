// What the files of the mock driver share.
#pragma once

#include "mock_driver.h"

#include <pthread.h>

enum { INVALID_VALUE = 1, NO_BINARY = 209, INVALID_PTX = 218, CAPTURE_UNSUPPORTED = 900 };

struct CUctx_st {
    int ordinal;
    unsigned long long id;
};

struct CUstream_st {
    CudaContext context;
    long waits;
};

extern pthread_mutex_t mock_lock;
// Bytes that the pool holds: since the last wait, and from before it, which a trim frees.
extern size_t mock_releasing, mock_pooled;

CudaContext mock_current(void);
// Whether this thread may allocate or free now. If not, the capture is spoiled.
bool mock_may_be_unsafe(void);
// Runs libkiln's own kernel.
CudaResult mock_move(const void *block);

static inline void mock_unlock(const int *held) {
    (void)held;
    pthread_mutex_unlock(&mock_lock);
}

// Starts a call that cannot be made to fail. The lock is held until the function returns.
#define LOCKED()                                                                                   \
    __attribute__((cleanup(mock_unlock), unused)) const int held = pthread_mutex_lock(&mock_lock)

#define CALL()                                                                                     \
    LOCKED();                                                                                      \
    if (++mock.calls == mock.fail_at) {                                                            \
        mock.failed = __func__;                                                                    \
        return mock.failure;                                                                       \
    }

#define CALL_IN_CONTEXT()                                                                          \
    CALL();                                                                                        \
    if (!mock_current())                                                                           \
    return RESULT_INVALID_CONTEXT

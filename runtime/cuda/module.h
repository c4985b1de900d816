// Loads one of a kernel's images into a GPU when it is first launched there.
#pragma once

#include "cuda/gpu.h"

// One variant on one GPU. The rest may be read once `epoch` is the GPU's.
typedef struct Loaded {
    _Atomic uint32_t epoch;
    _Atomic int shared_allowed; // bytes of dynamic shared memory that it has opted into
    int max_threads, registers, stack_bytes;
    CudaKernel kernel;     // launches in the context of the stream
    CudaFunction function; // launches in the current context, with one look-up fewer
} Loaded;

// One kernel on one GPU. The driver may put off loading, so the JIT's options live as long as this.
typedef struct Library {
    CudaLibrary handle;
    const kiln_rt_image *image;
    unsigned options[2];
    void *option_values[2];
    char log[512];
    Loaded variants[];
} Library;

// What kiln_rt_code.loaded points to.
typedef struct Libraries {
    Library *_Atomic on[MAX_GPUS];
} Libraries;

// NULL unless it is loaded. Takes no lock.
static inline Loaded *kiln_find_loaded(const Gpu *gpu, const kiln_rt_kernel *kernel) {
    Libraries *libraries = __atomic_load_n(&kernel->code->loaded, __ATOMIC_ACQUIRE);
    Library *library = libraries ? libraries->on[gpu->ordinal] : NULL;
    Loaded *loaded = library ? &library->variants[kernel->index] : NULL;
    return loaded && loaded->epoch == gpu->epoch ? loaded : NULL;
}

// Loads the kernel if need be, and lets it have this much dynamic shared memory.
kiln_status kiln_prepare_kernel(const Gpu *gpu, const kiln_rt_kernel *kernel, int shared);

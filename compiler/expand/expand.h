// Turns a pipeline into the host code of its stub, and into the kernels that it launches.
#pragma once

#include "build/build.h"

enum { MAX_PIPELINE_BYTES = 192 << 20 }; // to turn one pipeline into its steps

// The kernels that were made for a module's pipelines, so that equal ones are made once.
typedef struct Expansions {
    Arena *arena;
    const Program *program;
    bool lacks_gpu_code, lacks_check_code; // which leaves fewer answers for `on_cpu()`
    size_t most_bytes;                     // that the arena may come to, or 0 for any number
    Table kernels;
} Expansions;

// The pipelines that it calls are inlined. Each launch is a HOST_STEP with a kernel: one of the
// program's, one that it imports, or a new one. Returns NULL, after an error, if it is too large.
Body *expand_pipeline(Expansions *expansions, Diagnostics *diagnostics, const Kernel *pipeline);

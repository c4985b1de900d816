// Builds kernels that have `tiles:`. On the CPU that is an `over` kernel whose tiles are arrays and
// whose statements are loops. On a GPU it is the code of each thread of a block.
#pragma once

#include "build/build.h"

typedef struct TileLaunch {
    // What is asked for.
    const Target *target;
    bool has_warpgroups; // wgmma, and TMA from a producer
    bool has_few_stages; // as few as will work
    // What came of it.
    int threads;
    int resident;           // blocks that are to fit a multiprocessor
    bool persists;          // so there are only that many, and each takes several tiles
    LIST(Memory *) fetched; // the buffers that TMA must be able to read
    const char *condition_words, *words;
} TileLaunch;

// For the CPU if `launch` is NULL. Gives NULL after an error, or where warpgroups have no use.
Body *build_tiles(Arena *arena, Diagnostics *diagnostics, const Program *program,
                  const Kernel *kernel, const Assumptions *assumptions, TileLaunch *launch);
// Refuses what no GPU could hold.
void verify_tiles(Arena *arena, Diagnostics *diagnostics, const Program *program,
                  const Kernel *kernel);

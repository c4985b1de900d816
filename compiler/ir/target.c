// The table of targets.
#include "ir/target.h"

#include <string.h>

const Target cpu_target = {"cpu", .unrolled_size = 600};

#define GPU(capability, ptx_version, resident_threads, multiprocessors, shared_kib, instructions)  \
    {"sm_" #capability, true,        1500,                                                         \
     capability,        ptx_version, resident_threads,                                             \
     multiprocessors,   1 << 16,     (shared_kib) << 10,                                           \
     instructions}

enum {
    SINCE_80 = COPIES_AHEAD | MULTIPLIES_WIDE,
    SINCE_89 = SINCE_80 | CONVERTS_FP8,
    SINCE_90 = SINCE_89 | ADDS_BF16_IN_MEMORY,
};

static const Target gpus[] = {
    GPU(75, 65, 1024, 72, 64, 0),
    GPU(80, 70, 2048, 108, 163, SINCE_80),
    GPU(86, 71, 1536, 84, 99, SINCE_80),
    GPU(87, 74, 1536, 16, 163, SINCE_80),
    GPU(88, 90, 1536, 12, 99, SINCE_80),
    GPU(89, 81, 1536, 142, 99, SINCE_89),
    GPU(90, 78, 2048, 132, 227, SINCE_90 | HAS_WARPGROUPS),
    GPU(100, 86, 2048, 148, 227, SINCE_90),
    GPU(103, 88, 2048, 160, 227, SINCE_90),
    GPU(110, 90, 1536, 20, 227, SINCE_90),
    GPU(120, 87, 1536, 188, 99, SINCE_90),
    GPU(121, 88, 1536, 48, 99, SINCE_90),
};

const Target *gpu_named(const char *name) {
    for (int i = 0; i < COUNT_OF(gpus); i++)
        if (strcmp(gpus[i].name, name) == 0)
            return &gpus[i];
    return NULL;
}

TargetList gpus_known(Arena *arena) {
    TargetList known = {0};
    for (int i = 0; i < COUNT_OF(gpus); i++)
        list_push(arena, &known, &gpus[i]);
    return known;
}

const Target *common_target(Arena *arena, TargetList list) {
    Target *common = arena_copy(arena, list.items[0], sizeof *common);
    LIST_EACH (item, &list) {
        if ((*item)->resident_threads < common->resident_threads)
            common->resident_threads = (*item)->resident_threads;
        // Too many blocks cost less than too few.
        if ((*item)->multiprocessors > common->multiprocessors)
            common->multiprocessors = (*item)->multiprocessors;
        common->instructions &= (*item)->instructions;
    }
    return common;
}

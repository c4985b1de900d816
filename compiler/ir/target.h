// What the passes may count on in the processor that a variant is for.
#pragma once

#include "base/list.h"

#include <stdbool.h>
#include <stdint.h>

// The language itself promises these, on every device.
enum {
    WARP_SIZE = 32,
    SWIZZLE_BYTES = 1024, // after which the layout of a product's operands repeats
    WIDEST_ACCESS = 16,   // bytes that a GPU thread can move at once
};

typedef enum Instruction {
    ADDS_BF16_IN_MEMORY = 1 << 0,
    COPIES_AHEAD = 1 << 1,    // cp.async
    MULTIPLIES_WIDE = 1 << 2, // mma.sync of 16 by 8 by 32 bytes, and of bf16; max.NaN
    HAS_WARPGROUPS = 1 << 3,  // wgmma and TMA, in a cubin for this very GPU
    CONVERTS_FP8 = 1 << 4,
} Instruction;

typedef struct Target {
    const char *name; // "sm_90"
    bool is_gpu;
    int unrolled_size; // the instructions that a loop may become unasked, in the usual variant
    // The rest is of a GPU.
    int capability;       // 90
    int ptx_version;      // the lowest that serves: 78
    int resident_threads; // the most that one multiprocessor holds
    int multiprocessors;  // of the largest such GPU
    int busy_threads;     // about what keeps the largest such GPU busy
    int shared_bytes;     // the most that a block can have
    unsigned instructions;
} Target;
typedef LIST(const Target *) TargetList;

extern const Target cpu_target;

// NULL for a name that Kiln does not know.
const Target *gpu_named(const char *name);
// Every one that it does know, in rising order.
TargetList gpus_known(Arena *arena);
// One stub serves all of an object's GPUs, so its variants are planned for what they have in
// common.
const Target *common_target(Arena *arena, TargetList list);

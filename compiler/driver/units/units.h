// What the files that compile a module share. A unit is one kernel for one target.
#pragma once

#include "driver/compile.h"
#include "driver/units/cache.h"
#include "driver/units/crew.h"
#include "lower/lower.h"

// A target is the position of an architecture among the build's. The host comes after them.

// What a unit compiles to. All but `key` are the fields of its entry in the cache.
typedef struct UnitCode {
    Bytes code; // PTX, or the host's object; nothing if the kernel never runs on this target
    Assembly assembly;
    Bytes bitcode; // optimised, if there is to be a listing
    Digest key;
} UnitCode;

typedef struct KernelCode {
    UnitCode *units; // by target
    ResolutionList resolutions;
    const char *explanation;
} KernelCode;

typedef struct Compilation {
    const CompileOptions *options;
    const Plan *plan;
    int host; // its target
    ImageKindList images;
    Cache *cache;             // or NULL
    Digest compiler, toolkit; // with a cache
    Crew crew;
    pthread_mutex_t lock; // of the next three, while the crew runs
    Arena *arena;
    Diagnostics *diagnostics;
    bool failed;
    KernelCode *kernels; // as the plan lists them
} Compilation;

// ---- queue.c
// Plans and compiles every kernel, until one fails.
void compile_kernels(Compilation *compilation);

// ---- unit.c. These may be called by the crew's threads.
bool has_unit(const Compilation *compilation, const KernelPlan *kernel, int target);
bool is_listed(const Compilation *compilation, int target);
bool open_target_machine(const Compilation *compilation, Machine *machine, Diagnostics *diagnostics,
                         int target);
bool assemble(Compilation *compilation, Diagnostics *diagnostics, int target, Bytes ptx,
              Assembly *assembly);
// Fills in its part of `code`.
void compile_unit(Compilation *compilation, const KernelPlan *kernel, int target, KernelCode *code);
// A copy that lasts as long as the compilation, with a closing NUL.
Bytes keep_bytes(Compilation *compilation, Bytes bytes);
// Only the first failure is told, since a tool that fails one unit is likely to fail them all.
void keep_failure(Compilation *compilation, const Diagnostics *diagnostics);

// ---- listing.c
// For each target that is listed, in order.
void make_listings(Compilation *compilation, const ObjectPart *parts, Compiled *compiled);

// What the files that compile a module share. A unit is one kernel for one target.
#pragma once

#include "driver/compile.h"
#include "driver/units/cache.h"
#include "driver/units/crew.h"
#include "driver/units/sources.h"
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
    Bytes messages;
    const char *explanation, *ir;
} KernelCode;

typedef struct Compilation {
    const CompileOptions *options;
    const Plan *plan;
    int host; // its target
    ImageKindList images;
    Cache *cache;                 // or NULL
    Digest compiler, toolkit;     // with a cache
    const SourceOutline *outline; // NULL if recipes are not to be used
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
// By its key, from the cache.
bool fetch_code(const Compilation *compilation, Arena *arena, UnitCode *code);
void store_entry(Compilation *compilation, Arena *arena, const Digest *key, BytesList fields);
// Each gives a copy that lasts as long as the compilation. Bytes get a closing NUL.
Bytes keep_bytes(Compilation *compilation, Bytes bytes);
ResolutionList keep_resolutions(Compilation *compilation, ResolutionList resolutions);
UnitCode keep_code(Compilation *compilation, int target, const UnitCode *code);
// Only the first failure is told, since a tool that fails one unit is likely to fail them all.
void keep_failure(Compilation *compilation, const Diagnostics *diagnostics);

// ---- recipe.c, for a compilation that has an outline.
// Fills in `code` without planning the kernel, if the cache has all that this takes.
bool follow_recipe(Compilation *compilation, Arena *arena, const KernelPlan *kernel,
                   KernelCode *code);
// For a planned kernel whose units are compiled.
void store_recipe(Compilation *compilation, Arena *arena, const KernelPlan *kernel,
                  const KernelCode *code);

// ---- listing.c
// For each target that is listed, in order.
void make_listings(Compilation *compilation, const ObjectPart *parts, Compiled *compiled);

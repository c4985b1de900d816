// Who does which part of an `over` kernel. A schedule is chosen from the kernel's nest of loops, as
// it was written; fitted to the code once that is unrolled; and then carried out.
#pragma once

#include "analysis/nest.h"
#include "ir/target.h"

// How one axis of `over` is dealt out. A block covers the product of these, and blocks take the
// rest. On the CPU, a loop takes the rest.
typedef struct Split {
    int batch; // indices that one thread takes at once
    int lanes; // of a warp, that lie along it
    int warps; // of a block, likewise
} Split;

// What becomes of a loop of the body.
typedef struct LoopRole {
    Span span;
    bool is_users, unrolls;
    int reductions, ordered; // how many it has, and how many of those must keep their order
} LoopRole;

// Where a batch's elements are kept between memory and the arithmetic.
typedef enum Staged { STAGED_NOWHERE, STAGED_IN_REGISTERS } Staged;

typedef struct Schedule {
    Split axes[MAX_RANK];
    LIST(LoopRole) loops;
    Staged staged;
    int fastest;       // the last axis that is not a small constant
    bool packed;       // a warp that comes to the end of that axis goes on in the next row
    bool widens;       // a batch has neighbours on that axis, for the sake of wide accesses
    bool is_unaligned; // a batch has several rows instead, whose single loads overlap
    bool spaced;       // a batch on axis 0 is spread evenly along it
    int lead;          // batches start this far before 0 on the fastest axis, to align their stores
    int64_t crowd;     // with fewer indices than this in all, each thread takes just one
    int margin;        // on the CPU: indices this near a row's ends get a loop of their own
    bool loads_ahead;  // a loop keeps several loads in flight, whatever registers that takes
    bool flattens;     // dense buffers are treated as one row
    Inst *extents[MAX_RANK]; // where it flattens: the leaves that replace those of `over`
    const char *reason;      // why a thread takes one index of the fastest axis, or NULL
} Schedule;

// ---- choose.c
// One index for each thread, which suits any kernel.
Schedule plain_schedule(int rank, const char *reason);
// `is_fallback`: nothing is known of the buffers' alignment, and the usual calls go elsewhere.
Schedule choose_schedule(const Nest *nest, const Target *target, bool is_fallback);
// Makes batches smaller where the body, now that it is unrolled, is too long to repeat.
void fit_schedule(Schedule *schedule, const Body *body, const Target *target);
int block_threads(const Schedule *schedule);
int batch_size(const Schedule *schedule);

// ---- words.c
// On a GPU.
const char *describe_batches(Arena *arena, const Schedule *schedule, const Kernel *kernel);
const char *describe_loop(const LoopRole *role);

// ---- distribute.c
// Replaces the OP_OVER by code that finds each thread's indices. With `narrow`, there are at most
// NARROW_LIMIT of those.
void distribute(Body *body, Schedule *schedule, const Target *target, bool narrow);
// The launch that matches it: grid, block and items.
void over_geometry(Body *stub, const Schedule *schedule, const Target *target, Inst *const *extents,
                   Inst **grid, Inst **block, Inst **items);

// ---- flatten.c: does nothing, and says so in the schedule, if the body tells rows apart.
void flatten(Body *body, Schedule *schedule, Inst *over);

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
typedef enum LoopUse {
    LOOP_UNROLLED,
    LOOP_ALONE,
    LOOP_SHARED,
    LOOP_STAGED,
    // On the CPU.
    LOOP_INDEPENDENT,
    LOOP_IN_LANES,
    LOOP_SWAPPED,
    LOOP_PATCHED,
} LoopUse;

typedef struct LoopRole {
    Span span;
    bool is_users;
    LoopUse use;
    int reductions, ordered; // how many it has, and how many of those must keep their order
    const char *obstacle;    // to sharing its passes, or NULL
} LoopRole;

typedef enum ScheduleKind {
    SCHEDULE_BATCHES,      // a thread takes whole indices, and stages their elements in registers
    SCHEDULE_ROW_TEAMS,    // neighbouring threads share one index's loops, which walk along rows
    SCHEDULE_COLUMN_TEAMS, // threads that are far apart do, since neighbours have the next columns
    SCHEDULE_PRODUCT,      // a block stages in shared memory what two sets of its indices share
    SCHEDULE_STAGED_ROWS,  // a thread has a row, which the block brings it through shared memory
    SCHEDULE_TURNED_PATCHES, // a block turns what it loads across rows, through shared memory
    SCHEDULE_PRIVATE_COPIES, // batches, whose atomics go to a block's own copies of small buffers
    SCHEDULE_PEELED_ROWS,    // batches, which start in each row where its stores are aligned
    // On the CPU.
    SCHEDULE_PANELS,         // the lanes of vectors take neighbouring indices through the loops
    SCHEDULE_PANELS_OF_ROWS, // likewise, but each index has a row, and those are turned first
    SCHEDULE_CROSSED_PANELS, // there is no loop, and what is loaded across rows is turned
    SCHEDULE_LANES,          // lanes take a loop's passes, and a few indices run side by side
} ScheduleKind;

enum { SECTOR_BYTES = 32 }; // the least that moves between a GPU's caches
enum { LAST_ATTEMPT = 2 };  // which is always batches

// What a schedule is chosen for.
typedef struct ScheduleRequest {
    const Target *target;
    bool is_fallback; // nothing is known of alignment, and the usual calls go elsewhere
    bool is_narrow;   // there are at most NARROW_LIMIT indices
    int attempt;      // 0, or the `next` of a schedule that suits only some calls
} ScheduleRequest;

typedef struct Schedule {
    ScheduleKind kind;
    LIST(LoopRole) loops;
    int attempt;
    int resident; // blocks that must fit a multiprocessor, which may then use all its registers; or
                  // 0

    // Of any kind but batches, once it is carried out. Values are made only of inputs.
    Inst *blocks, *threads;
    Inst *phases, *phase_bytes; // or NULL: how many launches, and the memory that they share
    int most_threads;
    const char *words;
    Inst *condition; // or NULL, if it suits every call
    const char *condition_words;
    int next;
    unsigned sides[2];  // SCHEDULE_PRODUCT: the two sets of axes, as bits
    int members, lanes; // on the CPU: a core runs so many indices, or vectors of them, side by side
    bool has_stretches; // indices that run side by side each walk their own part of a run
    bool vectorises_loops; // on the CPU, as it was chosen

    // Of batches. Every schedule has these, to fall back on if unrolling shows that it cannot be
    // used.
    Split axes[MAX_RANK];
    bool stages;       // in registers
    int fastest;       // the last axis that is not a small constant
    bool packed;       // a warp that comes to the end of that axis goes on in the next row
    bool widens;       // a batch has neighbours on that axis, for the sake of wide accesses
    bool is_unaligned; // a batch has several rows instead, whose single loads overlap
    bool spaced;       // a batch on axis 0 is spread evenly along it
    int lead;          // batches start this far before 0 on the fastest axis, to align their stores
    int64_t crowd;     // with fewer indices than this in all, each thread takes just one
    int most_blocks;   // or 0; past this, blocks take several steps each
    int margin;        // on the CPU: indices this near a row's ends get a loop of their own
    bool flattens;     // dense buffers are treated as one row
    Inst *extents[MAX_RANK]; // where it flattens: the leaves that replace those of `over`
    const char *reason;      // why a thread takes one index of the fastest axis, or NULL
} Schedule;

// ---- choose.c
// One index for each thread, which suits any kernel.
Schedule plain_schedule(int rank, const char *reason);
// Marks the loops that it has a use for.
Schedule choose_schedule(const Nest *nest, const ScheduleRequest *request);
// Replaces the OP_OVER by code that finds each thread's work.
void carry_out(Body *body, Schedule *schedule, const ScheduleRequest *request);
int block_threads(const Schedule *schedule); // the most
void note_loop_use(Schedule *schedule, const Inst *loop, LoopUse use);

// ---- batches.c
Schedule choose_batches(const Nest *nest, const ScheduleRequest *request);
Schedule one_index_each(int fastest);
// Chooses them afresh, to need no alignment.
void loosen_batches(Schedule *schedule, const Nest *nest);
// Makes batches smaller where the body, now that it is unrolled, is too long to repeat.
void fit_batches(Schedule *schedule, const Body *body, const Target *target);

// ---- team.c, staged.c, turned.c, peeled.c, copies.c
// Each makes the schedule one of its kinds, or returns false.
bool choose_row_teams(Schedule *schedule, const Nest *nest);
bool choose_column_teams(Schedule *schedule, const Nest *nest);
bool choose_product(Schedule *schedule, const Nest *nest);
bool choose_staged_rows(Schedule *schedule, const Nest *nest);
bool choose_turned_patches(Schedule *schedule, const Nest *nest); // or else its `next`
bool choose_peeled_rows(Schedule *schedule, const Nest *nest);    // likewise
bool choose_copies(Schedule *schedule, const Nest *nest);
// Each returns false, with the body as it was, if it cannot be done.
bool carry_out_teams(Body *body, Schedule *schedule, const Target *target);
bool carry_out_staged(Body *body, Schedule *schedule, const Target *target);
bool carry_out_turned(Body *body, Schedule *schedule);
bool carry_out_peeled(Body *body, Schedule *schedule, const Target *target);
bool carry_out_copies(Body *body, Schedule *schedule, const Target *target);

// ---- panel.c, panel_walk.c, row_lanes.c: the same for the CPU.
bool choose_panels(Schedule *schedule, const Nest *nest);
void choose_row_lanes(Schedule *schedule, const Nest *nest);
bool has_panels(const Schedule *schedule);
bool carry_out_panels(Body *body, Schedule *schedule);
Inst *count_panel_items(Body *body, const Schedule *schedule, Inst *const *extents);
// Rewrites the loops and sets `members`, for `distribute`.
void put_in_lanes(Body *body, Schedule *schedule);

// ---- words.c
const char *index_name(Arena *arena, const Kernel *kernel, int axis);
// On a GPU.
const char *describe_threads(Arena *arena, const Schedule *schedule, const Kernel *kernel);
const char *describe_loop(Arena *arena, const LoopRole *role);

// ---- cpu_words.c
const char *describe_cores(Arena *arena, const Schedule *schedule, const Kernel *kernel);
const char *describe_loop_on_cpu(Arena *arena, const LoopRole *role);

// ---- distribute.c
// Carries out batches. With `narrow`, there are at most
// NARROW_LIMIT of those.
void distribute(Body *body, Schedule *schedule, const Target *target, bool narrow);
// The launch that matches it: grid, block and items.
void over_geometry(Body *stub, const Schedule *schedule, const Target *target, Inst *const *extents,
                   Inst **grid, Inst **block, Inst **items);

// ---- flatten.c: does nothing, and says so in the schedule, if the body tells rows apart.
void flatten(Body *body, Schedule *schedule, Inst *over);

// What the files of staged schedules share. A block takes a patch of indices, and runs a loop a
// slice of its passes at a time. All its threads bring in the slice's elements together, so that
// their loads coalesce and each element is loaded once; and each thread then makes those passes for
// its own indices, in order. So every result has the bits that one thread alone would give it.
#pragma once

#include "analysis/motion.h"
#include "schedule/schedule.h"
#include "transform/transform.h"

// The axes of `over` are in two sides, each numbered as one row-major axis. Any other axis goes to
// blocks. Where there is nothing to share, the second side is empty.
typedef struct PatchSide {
    unsigned axes;
    int threads, batch;
    Inst *count;  // of its indices
    Inst *first;  // of the block's
    Inst *thread; // this one's place along it
} PatchSide;

typedef struct Patch {
    Body *body;
    Schedule *schedule;
    const Inst *over;
    PatchSide sides[2];
    int depth; // passes in a slice
    Inst *thread;
    Inst *indices[MAX_RANK]; // those of the axes that go to blocks
    Map loops;               // a StagedLoop for each
    Batch batch;             // a thread's indices
} Patch;

// A load or a store whose address depends on the pass and on one side's indices, and no more.
typedef struct StagedAccess {
    Inst *access;
    int side;
    bool along_passes; // neighbouring threads take neighbouring passes, and not indices
    bool may_be_absent;
    Memory *slices;   // two, that take turns, of a load; one of a store
    Register **ahead; // this thread's part of the next slice, on its way
} StagedAccess;

typedef struct StagedLoop {
    LoopView view;
    LIST(StagedAccess) accesses;
} StagedLoop;

// ---- staged.c
// Two loads that each leave out some axis of the other's. The later axis is on the second side.
bool find_sides(LoopView *view, unsigned *sides);

// ---- staged_loop.c
int64_t slice_bytes(const Patch *patch, const StagedAccess *staged);
int elements_for_each_thread(const Patch *patch, const StagedAccess *staged);
// The number, on its side, of a thread's index. A thread's indices are `threads` apart, so that
// neighbouring threads have neighbouring ones. It may be past the side's end.
Inst *number_on_side(Body *body, const PatchSide *side, Inst *thread, Inst *position);
// Sets a side's indices from such a number, or to the side's last where it is past the end.
void find_side_indices(const Patch *patch, int side, Inst *number, Inst **indices);
// Appends it for all of the batch, or returns false if it is not a staged loop.
bool stage_loop(Spreader *spreader, Inst *loop, Patch *patch);

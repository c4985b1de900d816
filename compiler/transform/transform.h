// Passes that rewrite a body without changing what it does.
#pragma once

#include "ir/ir.h"

typedef struct SimplifyOptions {
    int unroll_budget; // instructions that a loop may grow to; 0 unrolls only on request
    bool on_cpu;
    bool keep_indices; // even where a branch leaves an index one value, so neighbours stay alike
    bool find_narrow;  // also work out Inst.narrow and Register.wide, for lowering
} SimplifyOptions;

// Folds what the facts decide, checks included; shares equal values; turns small branches into
// selects; unrolls short loops; and drops dead code. Each run starts its proofs afresh, so other
// passes may move pure instructions freely as long as it runs after them.
void simplify(Body *body, const SimplifyOptions *options);
// Simplifies until that stops paying, keeping small local arrays in registers on the way.
void simplify_fully(Body *body, const SimplifyOptions *options);

// Turns an early exit from a block into an if around the rest of it.
void restructure(Body *body);
void remove_dead_code(Body *body);
// Moves each local memory that is only touched at constant offsets into registers.
bool promote_locals(Body *body);
// How many passes a loop makes, given the registers' values; -1 if unknown or more than `limit`.
int count_trips(const Inst *loop, int limit);

// Moves out of loops what is the same on each pass.
void hoist_invariants(Body *body);

// A loop that starts with `if (counter >= bound) break;` and ends with `counter += step;`.
typedef struct Count {
    Inst *counter;      // the read of its register
    Inst *bound, *step; // from before the loop
    bool inclusive;     // it also runs at the bound
} Count;

bool find_count(Body *body, const Inst *loop, Count *count);
// Runs short counted loops that load several passes at a time, so that the loads overlap.
bool unroll_partly(Body *body);
// Gives each warp operation the mask of the lanes that come to it. For a body as it was built.
void track_lanes(Body *body);
// For the check device: faults where a value that a shuffle read from a missing lane is used. For a
// body that was built with marks, once its lanes are tracked. It removes the marks.
void watch_missing_lanes(Body *body);
// Where no thread returns early, counts of the threads still running are constants. A thread that
// faults may then spoil the others' results, which no longer count.
bool assume_full_blocks(Body *body);

// So that a call in place gives what a call on separate buffers does, reads each input that may
// be an output too before anything is stored. For a body as it was built.
void read_inputs_first(Body *body);
// Adds an OP_WATCH to each loop that may wait for another thread, and before code that garbage from
// a faulted launch could send astray.
void watch_for_faults(Body *body, bool on_gpu);

// The indices of `over` that one thread takes at once.
typedef struct Lanes {
    int count;
    Inst *(*indices)[MAX_RANK];
    unsigned axes; // as bits: those on which they differ
} Lanes;

// Appends the body of an OP_OVER once for each lane: instruction by instruction where the lanes
// take the same path, so that their loads are neighbours, and one after the other elsewhere.
void emit_lanes(Body *body, const Region *region, const Lanes *lanes);
// Appends it once, for these indices.
void emit_once(Body *body, const Region *region, Inst *const *indices);

// A tile is the code for all of a thread's lanes. Its loads of buffers move to its start, so that
// they are in flight together, and its stores to its end; neighbours become accesses of up to 16
// bytes, and the buffers' alignment is raised to match. Simplify between the two steps.
void hoist_tile_addresses(Body *body);
void combine_tile_accesses(Body *body);
// Raises the alignment of buffers whose neighbouring accesses LLVM can then join by itself.
// For a simplified body.
void align_neighbours(Body *body);
// Drops assumptions, once nothing is left to prove.
void remove_assumptions(Body *body);

// How many places in the spec have a check left.
int count_checked_places(const Body *body);
// Tests runs of checks with one branch, before the loads between them.
void merge_checks(Body *body);
// Lets a loop that only computes run past a failing check, and run again to report it.
bool defer_loop_checks(Body *body);

// Where several accesses are guarded against a buffer's end, tests once whether all are clear of
// it, and then runs them unguarded. For a simplified body, which must be simplified again.
bool split_interior(Body *body);

// These add assumptions to a simplified body, and to `conditions`, for the stub to test. Each
// returns whether it added any.
// A divisor that is the same for every thread is positive, and fits 31 bits if its dividend does.
bool assume_plain_divisors(Body *body, InstList *conditions);
// A parameter that is added to an index fits 31 bits.
bool assume_small_offsets(Body *body, InstList *conditions);
// An index that follows those of `over` is in range where they are lowest and highest.
bool assume_corners_in_range(Body *body, InstList *conditions);

// Marks the values that are made only of inputs and constants, and returns the mark.
int mark_uniform_values(Body *body);
bool is_uniform(const Inst *value, int uniform);
// Has the stub compute reciprocals of divisors that are the same for every thread.
bool hoist_divisors(Body *body);
// Has the stub compute whatever else is costly and the same for every thread.
void hoist_uniform_work(Body *body);
// A new input that the stub computes, as a copy of `value`, which is made only of inputs.
Inst *derive_input(Body *body, Inst *value);

// Whether a CPU thread stops here to let the others of its block catch up.
bool is_pause(const Inst *inst);
// Numbers the pauses from 1, in `bits`, and routes values that cross one through registers.
// Returns how many there are.
int split_at_pauses(Body *body);

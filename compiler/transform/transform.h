// Passes that rewrite a body without changing what it does. Each that gives a bool gives false only
// if it has left the body as it was.
#pragma once

#include "analysis/unrolling.h"

// What all the simplifications of one body may spend together. Neither depends on the clock, so a
// build gives the same bytes on any machine.
typedef struct Budget {
    int64_t growth;      // the inst_cost that unrolling may still add
    int64_t proof_steps; // that are left
    bool growth_ran_out; // a loop stayed that was otherwise worth unrolling
} Budget;

typedef struct SimplifyOptions {
    Budget *budget; // NULL allows one simplification's usual steps of proof
    bool unrolls;   // needs a budget
    Unrolling unrolling;
    bool keep_indices; // even where a branch leaves an index one value, so neighbours stay alike
    bool find_narrow;  // also work out Inst.narrow and Register.wide, for lowering
} SimplifyOptions;

// For a body of that region_cost, as it was built.
Budget budget_for(int64_t cost);

// Folds what the facts decide, checks included; shares equal values; turns small branches into
// selects; unrolls short loops; and drops dead code. Each run starts its proofs afresh, so other
// passes may move pure instructions freely as long as it runs after them.
void simplify(Body *body, const SimplifyOptions *options);
// Simplifies until no more loops unroll, keeping small local arrays in registers on the way.
// Returns whether any did.
bool unroll_and_promote(Body *body, const SimplifyOptions *options);

// Turns an early exit from a block into an if around the rest of it.
void restructure(Body *body);
void remove_dead_code(Body *body);
// Moves each local memory that is only touched at constant offsets into registers.
bool promote_locals(Body *body);

// Turns each OP_LOOP that counts up to a bound, or down to one by 1, into an OP_FOR. For a
// simplified body, which must be simplified again.
bool count_loops(Body *body);
// Keeps in a register each element of a buffer that a counted loop updates over and over.
bool accumulate_in_registers(Body *body);
// Turns each OP_FOR back, with a register for its index.
bool lower_loops(Body *body);
// Moves out of loops what is the same on each pass.
bool hoist_invariants(Body *body);
// The same for the first `count` instructions of one loop, which has not been appended yet.
void hoist_from_loop(Body *body, Inst *loop, int count);
// Runs short counted loops that load several passes at a time, so that the loads overlap.
bool overlap_loads(Body *body);

// Gives each warp operation the mask of the lanes that come to it. For a body as it was built.
bool track_lanes(Body *body);
// For the check device: faults where a value that a shuffle read from a missing lane is used. For a
// body that was built with marks, once its lanes are tracked. It removes the marks.
bool watch_missing_lanes(Body *body);
// Where no thread returns early, counts of the threads still running are constants. A thread that
// faults may then spoil the others' results, which no longer count.
bool assume_full_blocks(Body *body);

// So that a call in place gives what a call on separate buffers does, reads each input that may
// be an output too before anything is stored. For a body as it was built.
bool read_inputs_first(Body *body);
// Adds an OP_WATCH to each loop that may wait for another thread, and before code that garbage from
// a faulted launch could send astray.
void watch_for_faults(Body *body, bool on_gpu);

typedef struct Spreader Spreader;

// The indices of `over` that one thread takes at once.
typedef struct Batch {
    int count;
    Inst *(*indices)[MAX_RANK];
    unsigned axes;  // as bits: those on which they differ
    Inst **is_real; // or NULL. Where one is false, that member only stands in, and has no effects.
    // Or NULL. It is offered each instruction that all members come to, and may append its own code
    // in place of that, and return true.
    bool (*take)(Spreader *spreader, Inst *inst, void *context);
    void *context;
} Batch;

// These are for `take`.
void spread_region(Spreader *spreader, const Region *region);
Inst *member_value(Spreader *spreader, Inst *value, int member);
// From here on the instruction is left out, and this stands for it.
void bind_member(Spreader *spreader, const Inst *inst, int member, Inst *value);

// Appends the body of an OP_OVER once for each member of a batch: instruction by instruction where
// they take the same path, so that their loads are neighbours, and one after the other elsewhere.
void emit_batch(Body *body, const Region *region, const Batch *batch);
// Appends it once, for these indices.
void emit_once(Body *body, const Region *region, Inst *const *indices);

// Stages an OP_BATCH in registers. Its loads of buffers move to its start, so that they are in
// flight together, and its stores to its end; neighbours become accesses of up to 16 bytes, and the
// buffers' alignment is raised to match. Simplify between the two steps.
bool hoist_batch_addresses(Body *body);
bool combine_batch_accesses(Body *body);
// Raises the alignment of buffers whose neighbouring accesses LLVM can then join by itself.
// For a simplified body.
bool align_neighbours(Body *body);
// Drops assumptions, once nothing is left to prove.
bool remove_assumptions(Body *body);

// How many places in the spec have a check left.
int count_checked_places(const Body *body);
// Tests runs of checks with one branch, before the loads between them.
bool merge_checks(Body *body);
// Tests a loop's checks once, before it; or lets it run past them, and again to report a failure.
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

// Has the stub compute reciprocals of divisors that are the same for every thread.
bool hoist_divisors(Body *body);
// Has the stub compute whatever else is costly and the same for every thread.
bool hoist_launch_work(Body *body);
// A new input that the stub computes, as a copy of `value`, which is made only of inputs.
Inst *derive_input(Body *body, Inst *value);

// Whether a CPU thread stops here to let the others of its block catch up.
bool is_pause(const Inst *inst);
// Numbers the pauses from 1, and routes values that cross one through registers.
// Returns how many there are.
int split_at_pauses(Body *body);

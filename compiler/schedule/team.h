// What the files of team schedules share. Several threads, a team, run one index of `over`. They
// all compute the same, but for the shared loops, whose passes they deal out among themselves; and
// only the first of them stores anything outside those. The stub picks the size of a team.
#pragma once

#include "analysis/motion.h"
#include "schedule/schedule.h"

enum { MAX_TEAM = 1024, PARTIAL_BYTES = 8, MAX_SPREAD_PARTIALS = 6 };
// The steps that a member makes together. Nine, so that one pass over a round number costs no more.
enum { WIDE_IN_FLIGHT = 4, NARROW_IN_FLIGHT = 9 };

// How the blocks of sorted teams share the work. The values are made only of inputs.
typedef struct Sorting {
    int threads; // of a block
    int at_once; // passes, where rows are aligned
    int singles; // passes in a round, where they are not
    Inst *slots_log;
    Inst *units, *units_in_row; // see team_sorted.c
    Inst *units_log;            // of those that a block takes
} Sorting;

typedef struct Team {
    Body *body;
    Schedule *schedule;
    bool is_spread; // the members are a block's slots apart, and not neighbours
    bool is_sorted; // each index gets a size of its own; see team_sorted.c
    Sorting sorting;
    Inst *is_real; // false where a thread only stands in, to keep its block in step
    Inst *size;    // a power of two
    Inst *slots;   // the teams in a block
    Inst *thread, *member, *slot;
    // A team may have several blocks. Blocks cannot wait for each other, so the kernel is then
    // launched once for each shared loop, and once for what follows; each launch is a phase.
    Inst *parts, *part;     // how many blocks, and which this is
    Inst *number, *indices; // of this index, and of all
    Inst *all_members;      // in all its blocks
    Inst *exit;             // the block whose end ends the thread
    Memory *results;        // of earlier phases; NULL if the team is always one block
    int loops;              // that are shared
    int phases, words;      // so far; a word is one partial of every part of every index
    Inst *busy_lanes;       // the u32 mask of those in this warp that have an index, or have left
    Inst *own_lanes;        // the u32 mask of the members in this warp
    Inst *is_aligned;       // every buffer that a loop could move 16 bytes at a time allows that
    Map twins;              // of those buffers
    int64_t boards_start;   // in shared memory, of what spread teams join their results in
    int depth;              // of the loops round this place, which are not shared
} Team;

// ---- team.c
// Whether an access walks along a row as the loop goes.
bool is_stream(LoopView *view, const Inst *access);
// And whether that row is long, and another than the next index's along the `fastest` axis.
bool walks_own_row(LoopView *view, const Inst *access, int fastest);
bool walks_a_row(LoopView *view, int fastest); // any of its accesses does

// ---- team_size.c
// Takes the OP_OVER out of the body, and sets the schedule's launch. Appends what fills in the
// members of the team and finds its indices, and leaves open the place for their code.
void form_team(Team *team, const Inst *over, const InstList *loops, const Target *target,
               Inst **indices);
// The u32 mask of a thread's team in its warp, where so many neighbours make one.
Inst *lanes_of_team(Body *body, Inst *thread, Inst *size_log);

// ---- team_sorted.c: the rest of form_team.
void open_sorted_teams(Team *team, const Inst *over, Inst **indices);

// One register of what a member has after its passes.
typedef struct Partial {
    Register *reg;
    Op op;            // of a reduction; OP_SELECT for the parts of a pick, which are
    const Pick *pick; // its best value, then the pass that gave it, and then its companions
    int best;         // the position of the first of those
} Partial;
typedef LIST(Partial) PartialList;

// ---- team_loop.c
// How many neighbouring passes a member can take at once, to make wide accesses; or 1.
int passes_at_once(LoopView *view);
// How many a member takes in a round otherwise.
int single_passes_in_flight(LoopView *view);
// Appends this member's passes of a loop that has no checks. `view` is of the loop that it is a
// copy of.
void share_passes(Team *team, LoopView *view, Inst *loop, const PartialList *partials);

// ---- team_join.c. `lanes` is the mask of those in the warp that come here.
// It has the loop note which pass each pick is from.
PartialList list_partials(LoopView *view);
// So that what each register held counts once, all members start afresh but the one that `keeps`.
void start_partials(Body *body, const PartialList *partials, Inst *keeps);
// Folds one value for each into the registers.
void fold_partials(Body *body, const PartialList *partials, Inst *const *others);
// Leaves every member in the block with the same results.
void join_partials(Team *team, const PartialList *partials, Inst *lanes);
// For a team that takes one index after another. It also orders their uses of shared memory.
void stop_if_short_handed(Team *team);
// Afterwards each member sees what the others stored before.
void team_barrier(Team *team, Inst *lanes);

// ---- team_phases.c
// Whether the body allows a team of several blocks. `loops` are the shared ones.
bool can_have_phases(const Region *code, const InstList *loops);
// Once all the loops have been shared, tells the schedule of them.
void count_phases(Team *team, bool has_rest);
// Starts the partials, or gives this member its part of the results of an earlier phase; and
// returns the condition on which it has to run the loop itself.
Inst *open_phase(Team *team, const PartialList *partials);
// After the join: leaves the block's results for the next phase, and stops, if this was the loop's.
void close_phase(Team *team, const PartialList *partials);

// What the files of team schedules share. Several threads, a team, run one index of `over`. They all
// compute the same, but for the shared loops, whose passes they deal out among themselves; and only
// the first of them stores anything outside those. The stub picks the size of a team.
#pragma once

#include "analysis/motion.h"
#include "schedule/schedule.h"

enum { MAX_TEAM = 1024, SECTOR_BYTES = 32 };

typedef struct Team {
    Body *body;
    Schedule *schedule;
    bool is_spread; // the members are a block's slots apart, and not neighbours
    Inst *size;     // a power of two
    Inst *slots;    // the teams in a block
    Inst *thread, *member, *slot;
    Inst *own_lanes; // the u32 mask of the members in this warp
    Inst *is_aligned; // every buffer that a loop could move 16 bytes at a time allows that
    Map twins;        // of those buffers
    Memory *partials; // where spread members' results meet; made when it is first needed
    int depth;        // of the loops round this place, which are not shared
} Team;

// ---- team.c
// Whether an access walks along a row as the loop goes.
bool is_stream(LoopView *view, const Inst *access);
// And whether that row is long, and another than the next index's along the `fastest` axis.
bool walks_own_row(LoopView *view, const Inst *access, int fastest);

// ---- team_size.c: takes the OP_OVER out of the body, appends what fills in the members of the team from `size` to `is_aligned`, and
// sets the schedule's launch. Gives the number of this thread's index.
Inst *form_team(Team *team, const Inst *over, const InstList *loops, const Target *target);

// ---- team_loop.c
// How many neighbouring passes a member can take at once, to make wide accesses; or 1.
int passes_at_once(LoopView *view);
// Appends this member's passes of a loop that has no checks. `view` is of the loop
// that it is a copy of.
void share_passes(Team *team, LoopView *view, Inst *loop);

// ---- team_join.c. `lanes` is the mask of those in the warp that come here.
// So that what each register held counts once, all members but the first start afresh.
void start_reductions(Team *team, const Reduction *reductions, int count);
// Leaves every member with the same results.
void join_reductions(Team *team, const Reduction *reductions, int count, Inst *lanes);
// Afterwards each member sees what the others stored before.
void team_barrier(Team *team, Inst *lanes);

// How the values and accesses of one counted loop move: from pass to pass, and from one index of
// `over` to the next.
#pragma once

#include "analysis/nest.h"

// What a value is made from, as bits. The first MAX_RANK are the indices of `over`.
enum {
    BY_LOOP = 1 << MAX_RANK,  // the loop's index
    BY_INNER = BY_LOOP << 1,  // that of a loop inside it
    BY_OUTER = BY_INNER << 1, // that of a loop round it
    BY_STATE = BY_OUTER << 1, // what was loaded or set before it
    BY_PASS = BY_STATE << 1,  // what is loaded or set in it
    BY_ANY_PASS = BY_LOOP | BY_INNER | BY_PASS,
};

// A stride that is not a known number of bytes.
#define FAR_STRIDE INT64_MAX

typedef struct LoopView {
    Body *body;
    Inst *loop;
    Set contents;      // see find_loop_contents
    InstList accesses; // of buffers, in order
    Map sources;
} LoopView;

// For an OP_FOR. Strides need a simplified body.
LoopView view_loop(Body *body, Inst *loop);
unsigned sources_of(LoopView *view, const Inst *value);
unsigned address_sources(LoopView *view, const Inst *access);
// How many bytes an access moves, whichever way, with a step of the loop or of an axis of `over`.
int64_t loop_stride(LoopView *view, const Inst *access);
int64_t axis_stride(LoopView *view, const Inst *access, int axis);

bool loop_may_be_left(const LoopView *view); // by a break
// Whether it steps by 1 from its start to its end, and nothing leaves it early.
bool runs_its_course(const LoopView *view);
// Whether no pass touches an element of this buffer that another stores to.
bool passes_keep_apart(LoopView *view, const Memory *memory);
// `if (value > best) { best = value; at = j; }`, and its like. Whichever threads make the passes,
// the same one wins, so long as ties go by the passes' order.
typedef struct Pick {
    Register *best;
    Inst *wins;   // the comparison
    bool greater; // else the least is picked
    bool last;    // of equals; else the first
    LIST(Register *) companions;
} Pick;
typedef LIST(Pick) PickList;

PickList find_picks(const LoopView *view);
// Whether different threads may make its passes, in any order, if they then join its reductions and
// its picks.
bool passes_are_independent(LoopView *view);
// Why not, in words for `kiln explain`; or NULL.
const char *obstacle_to_sharing(LoopView *view);

// What the files of the simplifier share. It walks the old body and makes a new one.
#pragma once

#include "analysis/facts.h"
#include "transform/transform.h"

// What a register holds: a known value, or only a range.
typedef struct Holding {
    Register *reg;
    Inst *value;
    Range range;
} Holding;
typedef LIST(Holding) HoldingList;

typedef struct Simplifier {
    Body *body;
    const SimplifyOptions *options;
    Facts facts;
    Map news;     // for an old instruction, the new value that stands for it
    Map targets;  // for an old block or loop, the new one that its breaks leave
    Map breaks;   // for a new block, how many leave it
    Table values; // equal instructions, by what they compute
    Set visible;  // new values that are in scope
    InstList made_visible;
    Holding *holdings;   // by the register's id
    HoldingList history; // what registers held before each change
    uint64_t changes;    // how many places so far might have changed a buffer
    bool speculating;    // in a branch that is becoming selects, so sets are held back
    bool unrolled;       // some loop
} Simplifier;

// The lengths of the three logs, to go back to.
typedef struct ScopeStart {
    int facts, visible, history;
} ScopeStart;

// ---- simplify.c
// What stands for an old value here.
Inst *value_now(Simplifier *simplifier, Inst *old);
Inst *with_new_operands(Simplifier *simplifier, const Inst *old);
void visit_region(Simplifier *simplifier, const Region *region);
// Visits a block, or that many passes of a loop, one after the other.
void visit_block(Simplifier *simplifier, Inst *old, int passes);

// ---- fold.c
// The simplest visible value equal to a new pure instruction or load, which is appended if need be.
Inst *simplify_value(Simplifier *simplifier, Inst *inst);
Inst *simplified(Simplifier *simplifier, Op op, Scalar type, int count, Inst *const *operands);
// A constant, if the facts here leave a value only one possibility; otherwise the value.
Inst *settle(Simplifier *simplifier, Inst *value);
Inst *make_visible(Simplifier *simplifier, Inst *inst);
bool fits_i32(Simplifier *simplifier, Inst *value);

// ---- registers.c
ScopeStart scope_enter(const Simplifier *simplifier);
// Puts the registers back as they were, and returns what those that changed held at the end.
HoldingList take_changes(Simplifier *simplifier, ScopeStart scope);
// The same, and drops the scope's facts and values too.
HoldingList scope_leave(Simplifier *simplifier, ScopeStart scope);
Holding register_holding(const Simplifier *simplifier, Register *reg);
void register_hold(Simplifier *simplifier, Register *reg, Inst *value, Range range);
void register_forget(Simplifier *simplifier, Register *reg);
void forget_registers_set(Simplifier *simplifier, const Region *region);
Inst *register_get(Simplifier *simplifier, Register *reg);
void register_set(Simplifier *simplifier, Register *reg, Inst *value);

// Pairs up what two branches left in each register that either changed.
typedef void Merge(Simplifier *simplifier, Inst *condition, Holding then, Holding otherwise);
void merge_branches(Simplifier *simplifier, Inst *condition, const HoldingList *then,
                    const HoldingList *otherwise, Merge *merge);
Merge merge_by_select, merge_by_range;

// ---- loops.c
void visit_loop(Simplifier *simplifier, Inst *old);

// ---- trips.c: the most passes that an old loop makes, given the registers' values here; -1 if
// constants do not decide that, or if it is more than MAX_UNROLLED_PASSES.
int count_passes(Simplifier *simplifier, const Inst *loop);

// ---- induction.c
// That `head`, a value at the start of a pass, has come from `start` in that way.
void assume_induction(Simplifier *simplifier, Inst *head, Induction induction, Inst *start);
// At the end of a new loop's body. What it finds is assumed from the next simplification on.
void find_inductions(Simplifier *simplifier, Inst *loop);

// Which loops are worth unrolling. The simplifier goes by this, and so a schedule can foresee it.
#pragma once

#include "ir/ir.h"
#include "ir/target.h"

enum { MAX_UNROLLED_PASSES = 256, MAX_PROMOTED_BYTES = 2048 };

typedef struct Unrolling {
    int usual_size; // the instructions that a loop may become unasked
    bool on_cpu;
} Unrolling;

// Whether the spec asks for it, or it may let a local array live in registers.
bool must_unroll(const Inst *loop, int passes);
// `size` is that of one pass. `holds_loop`: a loop inside this one stays a loop.
bool is_worth_unrolling(Unrolling rules, const Inst *loop, int passes, int size, bool holds_loop);
// The inst_cost of what would be left of each pass once the loop was unrolled.
int lasting_cost(Arena *arena, Inst *loop);

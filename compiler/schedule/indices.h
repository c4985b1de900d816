// Arithmetic that the schedules share.
#pragma once

#include "ir/ir.h"

enum { STATIC_SHARED_BYTES = 48 << 10 }; // which every GPU gives a block

// A thread's id or its block's, as an i64 within these bounds.
Inst *bounded_coordinate(Body *body, Coordinate which, int axis, int64_t low, int64_t high);
// Takes the last digit off a number in a mixed radix. The first digit is all that is left.
Inst *take_digit(Body *body, Inst **number, Inst *radix, bool is_first);
// How many indices these axes of `over` have together. `axes` has a bit for each.
Inst *count_indices(Body *body, const Inst *over, unsigned axes);
// Sets those axes' indices from their row-major number, which must be below that count.
void find_indices(Body *body, const Inst *over, unsigned axes, Inst *number, Inst **indices);
// How many passes a loop makes that runs its course, from its start and its end.
Inst *count_loop_passes(Body *body, const Inst *loop, Inst *first, Inst *end);
// The index of the loop's pass of that number.
Inst *index_of_pass(Body *body, const Inst *loop, Inst *first, Inst *pass);
// Of a positive i64.
Inst *floor_log2(Body *body, Inst *value);
Inst *ceil_log2(Body *body, Inst *value);
Inst *power_of_two(Body *body, Inst *exponent);
void block_barrier(Body *body);
Memory *new_shared_memory(Body *body, const char *name, int64_t bytes);
// Of i64, and never unrolled.
Open open_steps_of(Body *body, Inst *first, Inst *end, int step);
// On the CPU: a loop that becomes one step of vector instructions.
Open open_lanes(Body *body, int count);
// An array whose elements no two lanes share. If only such loops touch it, at places that are
// constant but for the lane, it ends up in vector registers.
Memory *new_lane_memory(Body *body, Scalar type, int count);
// Takes the OP_OVER out of the body, whose end is then where new instructions go.
Inst *take_over(Body *body);
// From here on, no pass asks the stub for more alignment than buffers already have.
void settle_alignments(Body *body);

// A CPU worker's loop over its items. Each round takes some of those from `next` up to `end`.
typedef struct ItemLoop {
    Open loop;
    Register *done;
    Inst *next, *end;
} ItemLoop;

ItemLoop open_items(Body *body);
void close_items(Body *body, const ItemLoop *items, Inst *taken);

// How a kernel touches its buffers, and so which of them may be the same.
#pragma once

#include "analysis/form.h"
#include "base/diagnostics.h"

// The kernel's OP_OVER, or NULL.
Inst *find_over(const Body *body);
bool is_over_index(const Inst *value, int axis);

// An access's distance in bytes from the start of its row; false if that is no linear form.
bool position_in_row(const Inst *access, Form *position);
// Whether two accesses have the same memory and type, and the very same values for an address.
bool is_same_place(const Inst *first, const Inst *second);
// How many of a memory's indices choose a row.
int row_axes(const Memory *memory);

// ANY_ROW: neither is known. SAME_ROW: the two positions in it differ only by a constant, too.
typedef enum RowRelation { SAME_ROW, OTHER_ROW, ANY_ROW } RowRelation;
// For two accesses to one memory, each with its position_in_row.
RowRelation relate_rows(const Inst *first, const Form *first_position, const Inst *second,
                        const Form *second_position);

// What a kernel does with its parameters, whichever variant runs.
typedef struct Sharing {
    const bool *own;       // for each: it is touched only at the `over` index
    const bool *may_equal; // for each pair: the very same view may be passed for both
} Sharing;

// For a body as it was built, with no assumptions.
Sharing find_sharing(Body *body);
// Tells a body's memories, and gives those that may be the same view one `alias`.
void apply_sharing(Body *body, Sharing sharing);

// How a kernel touches its buffers, and so which of them may be the same.
#pragma once

#include "analysis/form.h"
#include "base/diagnostics.h"

// The kernel's OP_OVER, or NULL.
Inst *find_over(const Body *body);

// An access's distance in bytes from the start of its row; false if that is no linear form.
bool position_in_row(const Inst *access, Form *position);
// How many of a memory's indices choose a row.
int row_axes(const Memory *memory);

// What a kernel does with its parameters, whichever variant runs.
typedef struct Sharing {
    const bool *own;       // for each: it is touched only at the `over` index
    const bool *may_equal; // for each pair: the very same view may be passed for both
} Sharing;

// For a body as it was built, with no assumptions.
Sharing find_sharing(Body *body);
// Tells a body's memories, and gives those that may be the same view one `alias`.
void apply_sharing(Body *body, Sharing sharing);

// In a body as it was built, many values are copies, in registers that are set once. After
// find_copies, `origin` looks through them.
void find_copies(Body *body);
Inst *origin(Inst *value);
// The same, and through conversions between integers and through marks.
Inst *plain_origin(Inst *value);

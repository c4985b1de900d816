// Which values may differ between threads that run together, and what they may not all reach.
#pragma once

#include "base/diagnostics.h"
#include "ir/ir.h"

// For the threads of a block, or, given the axes of `over` on which they differ as bits, for the
// indices that one thread takes. It has each instruction whose value may differ or that not all of
// them reach, and each block or loop that they may not leave together. A thread that has returned
// from a group kernel is not counted.
Set find_varying(Body *body, const Region *region, unsigned over_axes);

// Reports each barrier that a running thread may skip. For a body as it was built.
void verify_barriers(Body *body, Diagnostics *diagnostics);

// Adds a note for each call that led to a site.
void note_calls(Diagnostics *diagnostics, Diagnostic *diagnostic, const Site *site);

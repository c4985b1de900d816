// The mistakes that show only in a whole kernel. Each takes a body as it was built, with marks.
#pragma once

#include "base/diagnostics.h"
#include "ir/ir.h"

// races.c: updates that threads would lose, reads of what another index writes, and thread ids that
// count on being unsigned. Each is reported only if a rehearsal shows it.
void verify_threads(Body *body, Diagnostics *diagnostics);
// strides.c: a stride that counts other threads than those that `threads` runs.
void verify_strides(Body *body, Diagnostics *diagnostics);

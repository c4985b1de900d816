// The entries that only an sm_90 can run. Their instructions are inline assembly, so LLVM takes
// them for an sm_90's, but ptxas needs the target sm_90a. No later GPU can compile PTX that has
// that.
#pragma once

#include "base/text.h"

#include <stdbool.h>

#define WARPGROUP_SUFFIX "_warpgroups" // of such an entry's name

// Gives PTX the version and the target that such entries need, if it has one.
Bytes retarget_for_warpgroups(Arena *arena, Bytes ptx);
bool is_for_warpgroups(Bytes ptx);
// The same PTX without those entries, for later GPUs.
Bytes without_warpgroups(Arena *arena, Bytes ptx);

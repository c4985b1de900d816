// Where the lanes of one warp may part.
#pragma once

#include "ir/ir.h"

// For a group kernel as it was built. Gives a bool for each instruction, by id: for a branch,
// whether lanes that come to it together may go different ways; for a block or a loop, whether they
// may leave it at different times.
const bool *find_partings(Body *body);

// Which registers a loop only folds values into.
#pragma once

#include "ir/ir.h"

// Lists each counted loop's reductions, in place of any that it had. For a simplified body.
bool find_reductions(Body *body);

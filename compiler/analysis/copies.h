// In a body as it was built, many values are copies, in registers that are set once.
#pragma once

#include "ir/ir.h"

typedef struct Copies {
    Map sets; // the one OP_SET of each such register
} Copies;

Copies find_copies(const Body *body);
// The value that this is a copy of, or else itself.
Inst *origin(const Copies *copies, Inst *value);
// The same, and through conversions between integers and through marks.
Inst *plain_origin(const Copies *copies, Inst *value);

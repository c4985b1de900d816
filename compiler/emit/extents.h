// Describes buffers' extents, so that a binding can make the outputs of a call.
#pragma once

#include "base/text.h"
#include "lang/program.h"

// As JSON: a number, the name of an extent or a parameter, or a formula. That is a list of an
// operation, a type and operands, for runtime/python/kiln/_kiln/formulas.py to work out.
void add_extent_json(Text *text, const Kernel *kernel, const Expr *extent);

// The names of the extents that only `out` buffers show.
StringList extents_of_outputs(Arena *arena, const Kernel *kernel);

// The rules that every body keeps, before and after any pass.
#pragma once

#include "ir/ir.h"

// The first rule that it breaks, in words; or NULL.
const char *find_flaw(Arena *arena, const Body *body);

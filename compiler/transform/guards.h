// Tests that let a load run before the check that guards it. Most of them fold away.
#pragma once

#include "ir/ir.h"

// Whether the indices that choose a row are in range.
Inst *rows_exist(Body *body, const Memory *memory, Inst *const *address);
// Whether that many bytes lie inside the row.
Inst *bytes_exist(Body *body, const Memory *memory, Inst *const *address, int64_t count);
// Whether a buffer and each of its rows start at a multiple of that many bytes. It is made only of
// inputs, and only a stub can work it out.
Inst *rows_are_aligned(Body *body, const Memory *memory, Inst *const *extents, int64_t bytes);
// Gives 0 for an address outside the memory, which must not be shared memory sized at launch.
Inst *load_if_present(Body *body, Memory *memory, Inst *const *address, Scalar type);
// The same where a wide load would not fit, so that LLVM must not widen this one either.
Inst *load_at_edge(Body *body, Memory *memory, Inst *const *address, Scalar type);
// An i64 below `bytes`, which is a power of two.
Inst *bytes_past_alignment(Body *body, const Memory *memory, Inst *const *address, int64_t bytes);
Inst *element_exists(Body *body, const Memory *memory, Inst *const *address, Scalar type);

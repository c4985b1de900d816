// For the schedules that start their work in each row where a store is aligned.
#pragma once

#include "analysis/nest.h"

// The values that are not made of indices and inputs alone.
Set find_unsettled(const Body *body);
// Whether no part of the access's address is in the set.
bool has_settled_address(const Set *unsettled, const Inst *access);
// Whether a step along that axis of `over` moves the access to the next scalar of its row.
bool walks_densely(const Nest *nest, const Inst *access, int axis);
// Appends a copy of a settled address, for these indices of `over`.
void address_at(Body *body, const Inst *access, Inst *const *indices, Inst **address);
// How many of its scalars that address is past a multiple of `bytes`.
Inst *indices_past_alignment(Body *body, const Inst *access, Inst *const *indices, int64_t bytes);

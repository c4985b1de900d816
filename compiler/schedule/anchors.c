// Works out where an access lies, for other indices than a thread's own.
#include "schedule/anchors.h"

#include "analysis/dependence.h"
#include "transform/guards.h"

static bool is_effect(const Inst *inst) {
    return !inst_is_pure(inst);
}

Set find_unsettled(const Body *body) {
    return find_dependents(body->arena, &body->root, is_effect);
}

bool has_settled_address(const Set *unsettled, const Inst *access) {
    for (int i = 0; i <= access->memory->rank; i++)
        if (set_has(unsettled, access->operands[i]))
            return false;
    return true;
}

bool walks_densely(const Nest *nest, const Inst *access, int axis) {
    Form position;
    int64_t factor = 0;
    if (!position_in_row(access, &position))
        return false;
    for (int i = 0; i < row_axes(access->memory); i++)
        if (nest_dependence(nest, access->operands[i]) & 1U << axis)
            return false;
    for (int i = 0; i < position.count; i++) {
        if (is_over_index(position.terms[i].atom, axis))
            factor = position.terms[i].factor;
        else if (nest_dependence(nest, position.terms[i].atom) & 1U << axis)
            return false;
    }
    return factor == scalar_info[access->type].size;
}

static Inst *at_indices(Body *body, Inst *inst, void *indices) {
    (void)body;
    return inst->op == OP_COORDINATE && inst->coordinate == COORDINATE_INDEX
               ? ((Inst **)indices)[inst->axis]
               : NULL;
}

void address_at(Body *body, const Inst *access, Inst *const *indices, Inst **address) {
    for (int i = 0; i <= access->memory->rank; i++)
        address[i] = value_copy(body, access->operands[i], at_indices, (void *)indices);
}

Inst *indices_past_alignment(Body *body, const Inst *access, Inst *const *indices, int64_t bytes) {
    Inst *address[MAX_RANK + 1];
    address_at(body, access, indices, address);
    return ir_with(body, OP_DIVIDE, bytes_past_alignment(body, access->memory, address, bytes),
                   scalar_info[access->type].size);
}

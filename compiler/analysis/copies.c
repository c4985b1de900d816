// Looks through registers that are set once.
#include "analysis/copies.h"

typedef struct SetCounter {
    Copies copies;
    Set seen;
} SetCounter;

static bool count_set(Inst *inst, void *context) {
    SetCounter *counter = context;
    if (inst->op == OP_SET)
        map_put(&counter->copies.sets, inst->reg, set_add(&counter->seen, inst->reg) ? inst : NULL);
    return false;
}

Copies find_copies(const Body *body) {
    SetCounter counter = {{{body->arena}}, {body->arena}};
    region_any(&body->root, count_set, &counter);
    return counter.copies;
}

Inst *origin(const Copies *copies, Inst *value) {
    while (value->op == OP_GET) {
        const Inst *set = map_get(&copies->sets, value->reg);
        // A read that was made before the value sees that of an earlier pass of some loop.
        if (!set || set->operands[0]->id >= value->id)
            break;
        value = set->operands[0];
    }
    return value;
}

Inst *plain_origin(const Copies *copies, Inst *value) {
    value = origin(copies, value);
    while ((value->op == OP_CONVERT && inst_is_integer(value->operands[0])) || inst_is_mark(value))
        value = origin(copies, value->operands[0]);
    return value;
}

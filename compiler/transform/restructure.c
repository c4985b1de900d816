// Turns early exits into branches, which later passes can see through.
#include "transform/transform.h"

// The blocks whose ends directly follow the end of a region.
typedef struct Tail {
    const Inst *block;
    const struct Tail *outer;
} Tail;

static bool ends_at(const Region *region, const Tail *tail) {
    for (; tail && region_ends(region); tail = tail->outer)
        if (region->items[region->count - 1]->target == tail->block)
            return true;
    return false;
}

// `if (c) { a; leave; } b` at the end of what is left becomes `if (c) { a } else { b }`.
static void restructure_region(Body *body, Region *region, const Tail *tail) {
    if (ends_at(region, tail))
        region->count--;
    for (int i = 0; i < region->count; i++) {
        Inst *inst = region->items[i];
        if (!inst_is(inst, HAS_BODY))
            continue;
        Region *rest = ends_at(&inst->body, tail)        ? &inst->otherwise
                       : ends_at(&inst->otherwise, tail) ? &inst->body
                                                         : NULL;
        if (inst->op == OP_IF && rest) {
            for (int later = i + 1; later < region->count && !region_ends(rest); later++)
                list_push(body->arena, rest, region->items[later]);
            region->count = i + 1;
        }
        const Tail *after = i + 1 == region->count ? tail : NULL;
        if (inst->op == OP_BLOCK)
            restructure_region(body, &inst->body, &(Tail){inst, after});
        else
            restructure_region(body, &inst->body, inst->op == OP_IF ? after : NULL);
        restructure_region(body, &inst->otherwise, after);
    }
}

void restructure(Body *body) {
    restructure_region(body, &body->root, NULL);
}

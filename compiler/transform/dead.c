// Removes instructions whose values nothing needs.
#include "transform/transform.h"

typedef struct Liveness {
    Arena *scratch;
    Set needed;     // instructions, registers, and the memories that something reads
    InstList *sets; // for each register
    InstList pending;
} Liveness;

static void need(Liveness *liveness, Inst *inst) {
    if (!inst_is_leaf(inst) && set_add(&liveness->needed, inst))
        list_push(liveness->scratch, &liveness->pending, inst);
}

static bool has_effect(const Liveness *liveness, const Inst *inst) {
    if (inst->op == OP_STORE)
        return inst->memory->space != SPACE_LOCAL || set_has(&liveness->needed, inst->memory);
    return !inst_is_pure(inst) && !inst_is(inst, ON_DEMAND);
}

static bool note_reads(Inst *inst, void *context) {
    Liveness *liveness = context;
    if (inst_memory(inst) && inst->op != OP_STORE)
        set_add(&liveness->needed, inst->memory);
    return false;
}

static bool find_roots(Inst *inst, void *context) {
    Liveness *liveness = context;
    if (inst->op == OP_SET)
        list_push(liveness->scratch, &liveness->sets[inst->reg->id], inst);
    if (has_effect(liveness, inst))
        need(liveness, inst);
    return false;
}

static void propagate(Liveness *liveness) {
    while (liveness->pending.count) {
        Inst *inst = liveness->pending.items[--liveness->pending.count];
        for (int i = 0; i < inst->count; i++)
            need(liveness, inst->operands[i]);
        if (inst->op == OP_GET && set_add(&liveness->needed, inst->reg))
            LIST_EACH (set, &liveness->sets[inst->reg->id])
                need(liveness, *set);
    }
}

static void forget_dead_registers(Loop *loop, const Set *needed) {
    int kept = 0;
    LIST_EACH (induction, &loop->inductions)
        if (set_has(needed, induction->reg))
            loop->inductions.items[kept++] = *induction;
    loop->inductions.count = kept;
    kept = 0;
    LIST_EACH (reduction, &loop->reductions)
        if (set_has(needed, reduction->reg))
            loop->reductions.items[kept++] = *reduction;
    loop->reductions.count = kept;
}

// An empty loop that might never end has to stay.
static bool does_nothing(const Inst *inst) {
    bool ends = inst->op == OP_FOR && inst->loop->rises && inst->operands[2]->range.low > 0;
    return (inst->op == OP_IF || ends) && !inst->body.count && !inst->otherwise.count;
}

// Returns whether it removed a branch or a loop, whose operands may now be dead too.
static bool sweep_region(Region *region, const Set *needed) {
    bool again = false;
    int kept = 0;
    LIST_EACH (item, region) {
        Inst *inst = *item;
        again |= sweep_region(&inst->body, needed);
        again |= sweep_region(&inst->otherwise, needed);
        again |= does_nothing(inst);
        if (inst_is(inst, REPEATS))
            forget_dead_registers(inst->loop, needed);
        if (set_has(needed, inst) && !does_nothing(inst))
            region->items[kept++] = inst;
    }
    region->count = kept;
    return again;
}

void remove_dead_code(Body *body) {
    enum { MAX_SWEEPS = 3 };
    bool again = true;
    for (int i = 0; i < MAX_SWEEPS && again; i++) {
        Arena scratch = {.exhausted = body->arena->exhausted};
        Liveness liveness = {
            &scratch, {&scratch}, NEW_ARRAY(&scratch, InstList, body->registers.count)};
        region_any(&body->root, note_reads, &liveness);
        region_any(&body->root, find_roots, &liveness);
        propagate(&liveness);
        again = sweep_region(&body->root, &liveness.needed);
        arena_release(&scratch);
    }
}

static Inst *drop_assumption(Body *body, Inst *inst, void *context) {
    (void)context;
    return inst->op == OP_ASSUME ? NULL : ir_append(body, inst);
}

bool remove_assumptions(Body *body) {
    region_rewrite(body, &body->root, drop_assumption, NULL);
    remove_dead_code(body);
    return true;
}

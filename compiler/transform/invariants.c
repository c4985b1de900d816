// Moves out of a loop what is the same on each pass.
#include "analysis/dependence.h"
#include "transform/transform.h"

// `guarded`: something earlier in the loop may keep the instruction from running.
static bool is_invariant(const Inst *inst, const Set *contents, bool guarded) {
    if (uses_any(inst, contents))
        return false;
    if (inst->op == OP_GET)
        return !set_has(contents, inst->reg);
    if (inst->op == OP_LOAD)
        return !guarded && inst->memory->space == SPACE_GLOBAL && !inst->memory->written &&
               !inst->memory->may_be_another;
    return inst->op == OP_CHECK ? !guarded : inst_is_pure(inst);
}

void hoist_from_loop(Body *body, Inst *loop, int count) {
    Set contents = find_loop_contents(body->arena, loop);
    bool guarded = loop->op == OP_FOR; // which may make no pass at all
    int kept = 0;
    for (int i = 0; i < loop->body.count; i++) {
        Inst *inst = loop->body.items[i];
        if (i < count && is_invariant(inst, &contents, guarded)) {
            set_remove(&contents, ir_append(body, inst));
            continue;
        }
        guarded |= !inst_is_pure(inst) && inst->op != OP_GET && inst->op != OP_SET;
        loop->body.items[kept++] = inst;
    }
    loop->body.count = kept;
}

static Inst *hoist_if_loop(Body *body, Inst *inst, void *context) {
    (void)context;
    if (inst_is(inst, REPEATS))
        hoist_from_loop(body, inst, inst->body.count);
    return ir_append(body, inst);
}

bool hoist_invariants(Body *body) {
    region_rewrite(body, &body->root, hoist_if_loop, NULL);
    return true;
}

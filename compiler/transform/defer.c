// Lets a loop that only computes run past a failing check, so that no load waits for one. If any
// did fail, the loop runs again from its start, to report the first.
#include "analysis/dependence.h"
#include "transform/guards.h"
#include "transform/transform.h"

enum { MAX_DEFERRED_PASSES = 1 << 20 };

typedef struct Deferral {
    Body *body;
    const Inst *loop;
    Set loaded; // whatever depends on a load
    bool loads;
    Register *failed;
    Set registers;  // that the loop sets
    InstList saved; // reads of those, from before it
} Deferral;

static bool is_load(const Inst *inst) {
    return inst->op == OP_LOAD;
}

// Garbage from a failed load may not decide when the loop ends, or have any effect.
static bool forbids_deferral(Inst *inst, void *context) {
    Deferral *deferral = context;
    if (inst->op == OP_LOAD) {
        deferral->loads |= inst->memory->space == SPACE_GLOBAL;
        return inst->memory->space != SPACE_GLOBAL && !inst->memory->size;
    }
    if (inst->op == OP_IF)
        return set_has(&deferral->loaded, inst) &&
               (region_has(&inst->body, OP_BREAK) || region_has(&inst->otherwise, OP_BREAK));
    if (inst->op == OP_BREAK)
        return inst->target != deferral->loop;
    return !inst_is_pure(inst) && !inst_is(inst, ON_DEMAND) && inst->op != OP_CHECK &&
           inst->op != OP_ASSUME;
}

static bool can_defer(Deferral *deferral) {
    const Inst *loop = deferral->loop;
    if (loop->op != OP_FOR || !loop->loop->rises || !region_has(&loop->body, OP_CHECK))
        return false;
    deferral->loaded = find_dependents(deferral->body->arena, &loop->body, is_load);
    return !region_any(&loop->body, forbids_deferral, deferral) && deferral->loads;
}

static bool save_register(Inst *inst, void *context) {
    Deferral *deferral = context;
    if (inst->op == OP_SET && set_add(&deferral->registers, inst->reg))
        list_push(deferral->body->arena, &deferral->saved, ir_get(deferral->body, inst->reg));
    return false;
}

static Inst *run_past(Body *body, Inst *inst, void *context) {
    const Deferral *deferral = context;
    if (inst->op == OP_LOAD)
        return load_if_present(body, inst->memory, inst->operands, inst->type);
    if (inst->op == OP_CHECK)
        ir_set(body, deferral->failed,
               ir_binary(body, OP_OR, ir_get(body, deferral->failed),
                         ir_unary(body, OP_NOT, inst->operands[0])));
    return inst->op == OP_CHECK || inst->op == OP_ASSUME ? NULL : ir_append(body, inst);
}

// A failing check may be all that ends a loop, so only one that ends soon by itself runs past it.
static Inst *ends_soon(Body *body, const Inst *loop) {
    Inst *end = loop->operands[1];
    Inst *step = ir_convert(body, SCALAR_I64, loop->operands[2]);
    Inst *length = ir_binary(body, OP_SUBTRACT, ir_convert(body, SCALAR_I64, end),
                             ir_convert(body, SCALAR_I64, loop->operands[0]));
    Inst *most = ir_with(body, OP_MULTIPLY, step, MAX_DEFERRED_PASSES);
    Inst *highest = ir_integer(body, loop->type, scalar_range(loop->type).high);
    Inst *room =
        ir_convert(body, end->type, ir_binary(body, OP_SUBTRACT, highest, loop->operands[2]));
    Inst *soon = ir_binary(body, OP_AND, ir_with(body, OP_BELOW, step, INT32_MAX),
                           ir_binary(body, OP_BELOW, length, most));
    Inst *never_wraps = ir_binary(body, loop->loop->inclusive ? OP_LESS : OP_LESS_EQUAL, end, room);
    return ir_binary(body, OP_AND, soon, never_wraps);
}

static Inst *defer_in_loop(Body *body, Inst *inst, void *any) {
    Deferral deferral = {body, inst, .registers = {body->arena}};
    if (!can_defer(&deferral))
        return ir_append(body, inst);
    *(bool *)any = true;
    region_any(&inst->body, save_register, &deferral);
    deferral.failed = ir_register(body, SCALAR_BOOL);
    ir_set(body, deferral.failed, ir_bool(body, true));
    Open soon = ir_if(body, ends_soon(body, inst));
    ir_set(body, deferral.failed, ir_bool(body, false));
    region_copy(body, &(Region){&inst, 1, 1}, &(Map){body->arena});
    Inst *hot = body->region->items[body->region->count - 1];
    // What was proved of its counters may have rested on the checks.
    hot->loop->inductions.count = 0;
    hot->loop->rises = false;
    region_rewrite(body, &hot->body, run_past, &deferral);
    ir_close(body, soon);
    Open again = ir_if(body, ir_get(body, deferral.failed));
    again.inst->unlikely = inst->loop->cold = true;
    LIST_EACH (saved, &deferral.saved)
        ir_set(body, (*saved)->reg, *saved);
    ir_append(body, inst);
    ir_close(body, again);
    return NULL;
}

bool defer_loop_checks(Body *body) {
    bool any = false;
    region_rewrite(body, &body->root, defer_in_loop, &any);
    return any;
}

// Gets checks out of loops. Those that can be are tested once, before. A loop that only computes
// runs past the rest, so that no load waits for one; if any did fail, it runs again to report the
// first.
#include "analysis/dependence.h"
#include "transform/guards.h"
#include "transform/versions.h"

enum { MAX_DEFERRED_PASSES = 1 << 24 };

typedef struct Deferral {
    LoopView *view;
    bool has_effects;
    Set loaded;    // whatever depends on a load
    Set rewritten; // and on one of memory that the kernel writes
    bool loads;
    Set covered;     // checks that are tested before the loop
    int checks_left; // the others
    Set registers;   // that the loop sets
    LoopVersions *versions;
} Deferral;

static bool is_load(const Inst *inst) {
    return inst->op == OP_LOAD;
}

static bool loads_written(const Inst *inst) {
    return inst->op == OP_LOAD && inst->memory->written;
}

// Garbage from a failed load may not decide when the loop ends, or have any effect. And a second
// run must meet the same failure, whatever the first has stored.
static bool forbids_deferral(Inst *inst, void *context) {
    Deferral *deferral = context;
    if (inst_is(inst, TESTS) && !inst_is_pure(inst) && set_has(&deferral->rewritten, inst))
        return true;
    if (inst->op == OP_LOAD) {
        deferral->loads |= inst->memory->space == SPACE_GLOBAL;
        return inst->elements > 1 || (inst->memory->space != SPACE_GLOBAL && !inst->memory->size);
    }
    if (inst->op == OP_IF)
        return set_has(&deferral->loaded, inst) &&
               (region_has(&inst->body, OP_BREAK) || region_has(&inst->otherwise, OP_BREAK));
    if (inst->op == OP_BREAK)
        return inst->target != deferral->view->loop;
    if (inst_touches(inst, SPACE_GLOBAL))
        return !deferral->has_effects;
    return !inst_is_pure(inst) && !inst_is(inst, ON_DEMAND) && !inst_is(inst, TESTS);
}

static bool can_defer(Deferral *deferral) {
    Arena *arena = deferral->view->body->arena;
    const Region *inside = &deferral->view->loop->body;
    deferral->loaded = find_dependents(arena, inside, is_load);
    if (deferral->has_effects)
        deferral->rewritten = find_dependents(arena, inside, loads_written);
    return !region_any(inside, forbids_deferral, deferral) &&
           (deferral->loads || deferral->has_effects);
}

static bool count_left(Inst *inst, void *context) {
    Deferral *deferral = context;
    deferral->checks_left += inst->op == OP_CHECK && !set_has(&deferral->covered, inst);
    return false;
}

static Inst *cover_checks(Deferral *deferral) {
    deferral->covered = (Set){deferral->view->body->arena};
    Inst *holds = test_checks_first(deferral->view, &deferral->covered);
    region_any(&deferral->view->loop->body, count_left, deferral);
    return holds;
}

bool can_lose_checks(LoopView *view, bool has_effects) {
    Deferral deferral = {view, has_effects};
    Region *here = view->body->region;
    view->body->region = &(Region){0};
    cover_checks(&deferral);
    view->body->region = here;
    return !deferral.checks_left || can_defer(&deferral);
}

static bool save_register(Inst *inst, void *context) {
    Deferral *deferral = context;
    Body *body = deferral->view->body;
    if (inst->op == OP_SET && set_add(&deferral->registers, inst->reg))
        list_push(body->arena, &deferral->versions->saved, ir_get(body, inst->reg));
    return false;
}

static Inst *lose_check(Body *body, Inst *inst, void *context) {
    const Deferral *deferral = context;
    Register *failed = deferral->versions->failed;
    if (set_has(&deferral->covered, inst)) {
        ir_assume(body, inst->operands[0]);
        return NULL;
    }
    if (!deferral->versions->defers)
        return ir_append(body, inst);
    if (inst->op == OP_LOAD)
        return load_if_present(body, inst->memory, inst->operands, inst->type);
    if (inst->op == OP_CHECK)
        ir_set(body, failed,
               ir_binary(body, OP_OR, ir_get(body, failed),
                         ir_unary(body, OP_NOT, inst->operands[0])));
    if (inst->op == OP_CHECK || inst->op == OP_ASSUME)
        return NULL;
    if (!inst_is(inst, ACCESSES))
        return ir_append(body, inst);
    Open sound = ir_if(body, ir_unary(body, OP_NOT, ir_get(body, failed)));
    ir_append(body, inst);
    ir_close(body, sound);
    return NULL;
}

// A failing check may be all that ends a loop, so only one that ends soon by itself runs past it.
static Inst *ends_soon(Body *body, const Inst *loop) {
    Inst *step = ir_convert(body, SCALAR_I64, loop->operands[2]);
    Inst *length = ir_binary(body, OP_SUBTRACT, ir_convert(body, SCALAR_I64, loop->operands[1]),
                             ir_convert(body, SCALAR_I64, loop->operands[0]));
    Inst *most = ir_with(body, OP_MULTIPLY, step, MAX_DEFERRED_PASSES);
    return ir_binary(body, OP_AND, ir_with(body, OP_BELOW, step, INT32_MAX),
                     ir_binary(body, OP_BELOW, length, most));
}

static void make_hot(Deferral *deferral) {
    Body *body = deferral->view->body;
    Inst *loop = deferral->view->loop;
    Region aside = {0};
    Region *here = body->region;
    body->region = &aside;
    Map copies = {body->arena};
    region_copy(body, &(Region){&loop, 1, 1}, &copies);
    body->region = here;
    LIST_EACH (inst, &loop->body)
        if (set_has(&deferral->covered, *inst))
            set_add(&deferral->covered, map_get(&copies, *inst));
    Inst *hot = deferral->versions->hot = map_get(&copies, loop);
    hot->loop->rises = true;
    // What was proved of its other counters may have rested on the checks.
    if (deferral->versions->defers)
        hot->loop->inductions.count = 0;
    region_rewrite(body, &hot->body, lose_check, deferral);
}

bool open_versions(LoopView *view, bool has_effects, LoopVersions *versions) {
    Body *body = view->body;
    Deferral deferral = {view, has_effects, .registers = {body->arena}, .versions = versions};
    *versions = (LoopVersions){.runs_hot = cover_checks(&deferral), .cold = view->loop};
    versions->defers = deferral.checks_left && can_defer(&deferral);
    if (!versions->defers && !deferral.covered.count)
        return false;
    if (versions->defers) {
        versions->runs_hot =
            ir_binary(body, OP_AND, versions->runs_hot, ends_soon(body, view->loop));
        region_any(&view->loop->body, save_register, &deferral);
    }
    versions->failed = ir_register(body, SCALAR_BOOL);
    ir_set(body, versions->failed, ir_unary(body, OP_NOT, versions->runs_hot));
    make_hot(&deferral);
    return true;
}

void close_versions(Body *body, const LoopVersions *versions) {
    Open again = ir_if(body, ir_get(body, versions->failed));
    again.inst->unlikely = versions->cold->loop->cold = true;
    LIST_EACH (saved, &versions->saved)
        ir_set(body, (*saved)->reg, *saved);
    ir_append(body, versions->cold);
    ir_close(body, again);
}

// Threads that took different versions of a loop would not meet at its barriers.
static bool is_worth_versions(const Inst *loop) {
    return loop->op == OP_FOR && !loop->loop->cold && region_has(&loop->body, OP_CHECK) &&
           !region_has_any(&loop->body, REPEATS) && !region_has(&loop->body, OP_SYNC);
}

static Inst *defer_in_loop(Body *body, Inst *inst, void *any) {
    if (!is_worth_versions(inst))
        return ir_append(body, inst);
    LoopView view = view_loop(body, inst);
    LoopVersions versions;
    int before = body->region->count;
    if (!open_versions(&view, false, &versions)) {
        body->region->count = before;
        return ir_append(body, inst);
    }
    *(bool *)any = true;
    Open hot = ir_if(body, versions.runs_hot);
    ir_append(body, versions.hot);
    ir_close(body, hot);
    close_versions(body, &versions);
    return NULL;
}

bool defer_loop_checks(Body *body) {
    bool any = false;
    region_rewrite(body, &body->root, defer_in_loop, &any);
    return any;
}

// Walks a body in order and copies it, simplifying its branches, blocks and loops on the way.
#include "transform/simplifier.h"

enum {
    MAX_SPECULATED = 48, // instructions in a branch that becomes selects
    MAX_ROUNDS = 6,      // each unrolls the innermost loops
    LEAST_GROWTH = 1500,
    GROWTH_FOR_EACH = 6,
    LEAST_PROOF_STEPS = 600000,
    PROOF_STEPS_FOR_EACH = 400,
};

Budget budget_for(int64_t cost) {
    return (Budget){LEAST_GROWTH + cost * GROWTH_FOR_EACH,
                    LEAST_PROOF_STEPS + cost * PROOF_STEPS_FOR_EACH};
}

Inst *value_now(Simplifier *simplifier, Inst *old) {
    return settle(simplifier, inst_is_leaf(old) ? old : map_get(&simplifier->news, old));
}

Inst *with_new_operands(Simplifier *simplifier, const Inst *old) {
    Inst *inst = inst_duplicate(simplifier->body, old);
    for (int i = 0; i < inst->count; i++)
        inst->operands[i] = value_now(simplifier, old->operands[i]);
    return inst;
}

static bool is_cheap(const Inst *inst) {
    if (inst_is_pure(inst))
        return inst_cost(inst) == 1;
    return inst->op == OP_GET || inst->op == OP_SET || inst->op == OP_IF;
}

static bool resists_speculation(Inst *inst, void *budget) {
    return !is_cheap(inst) || --*(int *)budget < 0;
}

static bool read_if_unknown(Inst *inst, void *simplifier) {
    if (inst->op == OP_GET || inst->op == OP_SET)
        register_get(simplifier, inst->reg);
    return false;
}

// Runs both branches and selects between their results. Neither may assume the condition.
static void speculate(Simplifier *simplifier, const Inst *old, Inst *condition) {
    bool was_speculating = simplifier->speculating;
    region_any(&old->body, read_if_unknown, simplifier);
    region_any(&old->otherwise, read_if_unknown, simplifier);
    simplifier->speculating = true;
    ScopeStart scope = scope_enter(simplifier);
    visit_region(simplifier, &old->body);
    HoldingList then = take_changes(simplifier, scope);
    visit_region(simplifier, &old->otherwise);
    HoldingList otherwise = take_changes(simplifier, scope);
    simplifier->speculating = was_speculating;
    merge_branches(simplifier, condition, &then, &otherwise, merge_by_select);
}

static HoldingList visit_branch(Simplifier *simplifier, const Region *old, Inst *condition,
                                bool truth) {
    ScopeStart scope = scope_enter(simplifier);
    facts_assume(&simplifier->facts, condition, truth);
    visit_region(simplifier, old);
    return scope_leave(simplifier, scope);
}

// One branch leaves, so the other needs no if around it.
static void visit_exit(Simplifier *simplifier, const Inst *old, Inst *condition, bool leaves_if) {
    if (!leaves_if)
        condition = simplified(simplifier, OP_NOT, SCALAR_BOOL, 1, &condition);
    Open branch = ir_if(simplifier->body, condition);
    visit_branch(simplifier, leaves_if ? &old->body : &old->otherwise, condition, true);
    ir_close(simplifier->body, branch);
    facts_assume(&simplifier->facts, condition, false);
    visit_region(simplifier, leaves_if ? &old->otherwise : &old->body);
}

static void visit_if(Simplifier *simplifier, const Inst *old) {
    Body *body = simplifier->body;
    Inst *condition = value_now(simplifier, old->operands[0]);
    Wide known;
    int budget = MAX_SPECULATED;
    if (inst_constant(condition, &known)) {
        visit_region(simplifier, known ? &old->body : &old->otherwise);
    } else if (!region_any(&old->body, resists_speculation, &budget) &&
               !region_any(&old->otherwise, resists_speculation, &budget)) {
        speculate(simplifier, old, condition);
    } else if (region_ends(&old->body) || region_ends(&old->otherwise)) {
        visit_exit(simplifier, old, condition, region_ends(&old->body));
    } else {
        Open branch = ir_if(body, condition);
        branch.inst->unlikely = old->unlikely;
        HoldingList then = visit_branch(simplifier, &old->body, condition, true);
        ir_else(body, branch);
        HoldingList otherwise = visit_branch(simplifier, &old->otherwise, condition, false);
        ir_close(body, branch);
        merge_branches(simplifier, condition, &then, &otherwise, merge_by_range);
    }
}

static void count_break(Simplifier *simplifier, const Inst *target, int change) {
    map_put_number(&simplifier->breaks, target, map_number(&simplifier->breaks, target) + change);
}

// A block that nothing leaves is no block at all.
static void close_block(Simplifier *simplifier, Open block, ScopeStart scope) {
    Body *body = simplifier->body;
    Region *inside = &block.inst->body;
    if (region_ends(inside) && inside->items[inside->count - 1]->target == block.inst) {
        inside->count--;
        count_break(simplifier, block.inst, -1);
    }
    ir_close(body, block);
    if (map_number(&simplifier->breaks, block.inst)) {
        // A set just before a break never reaches the end, so all sets are looked for.
        scope_leave(simplifier, scope);
        forget_registers_set(simplifier, inside);
        return;
    }
    body->region->count--;
    ir_append_all(body, inside);
}

void visit_block(Simplifier *simplifier, Inst *old, int passes) {
    Body *body = simplifier->body;
    ScopeStart scope = scope_enter(simplifier);
    Inst *index = old->op == OP_FOR ? value_now(simplifier, old->operands[0]) : NULL;
    Open block = ir_block(body);
    map_put(&simplifier->targets, old, block.inst);
    for (int pass = 0; pass < passes && !region_ends(&block.inst->body); pass++) {
        if (index && pass)
            index = simplified(simplifier, OP_ADD, old->type, 2,
                               (Inst *[]){index, value_now(simplifier, old->operands[2])});
        map_put(&simplifier->news, old, index);
        visit_region(simplifier, &old->body);
    }
    close_block(simplifier, block, scope);
}

static void visit_over(Simplifier *simplifier, const Inst *old) {
    Body *body = simplifier->body;
    ScopeStart scope = scope_enter(simplifier);
    Open over = ir_open(body, with_new_operands(simplifier, old));
    for (int axis = 0; axis < old->count; axis++)
        facts_order(&simplifier->facts, ir_coordinate(body, COORDINATE_INDEX, axis), 1,
                    over.inst->operands[axis]);
    visit_region(simplifier, &old->body);
    ir_close(body, over);
    HoldingList changed = scope_leave(simplifier, scope);
    LIST_EACH (after, &changed)
        register_hold(simplifier, after->reg, NULL, after->range);
}

static void visit_condition(Simplifier *simplifier, const Inst *old) {
    Inst *condition = value_now(simplifier, old->operands[0]);
    if (condition == ir_bool(simplifier->body, true))
        return;
    ir_append(simplifier->body, with_new_operands(simplifier, old));
    facts_assume(&simplifier->facts, condition, true);
}

// Returns the new value, if there is one.
static Inst *visit(Simplifier *simplifier, Inst *old) {
    Op op = old->op;
    simplifier->body->site = old->site;
    if (inst_is_pure(old) || op == OP_LOAD)
        return simplify_value(simplifier, with_new_operands(simplifier, old));
    simplifier->changes +=
        inst_is(old, ACCESSES | REPEATS | IS_PTX) || op == OP_SYNC || op == OP_CALL;
    if (op == OP_GET)
        return register_get(simplifier, old->reg);
    if (op == OP_SET) {
        register_set(simplifier, old->reg, value_now(simplifier, old->operands[0]));
    } else if (op == OP_CHECK || op == OP_ASSUME) {
        visit_condition(simplifier, old);
    } else if (op == OP_BREAK) {
        Inst *target = map_get(&simplifier->targets, old->target);
        count_break(simplifier, target, 1);
        ir_break(simplifier->body, target);
    } else if (op == OP_IF) {
        visit_if(simplifier, old);
    } else if (op == OP_BLOCK) {
        visit_block(simplifier, old, 1);
    } else if (inst_is(old, REPEATS)) {
        visit_loop(simplifier, old);
    } else if (inst_is(old, HAS_BODY)) {
        visit_over(simplifier, old);
    } else {
        return make_visible(simplifier, with_new_operands(simplifier, old));
    }
    return NULL;
}

void visit_region(Simplifier *simplifier, const Region *region) {
    for (int i = 0; i < region->count && !region_ends(simplifier->body->region); i++) {
        Inst *value = visit(simplifier, region->items[i]);
        if (value)
            map_put(&simplifier->news, region->items[i], value);
    }
}

// Returns whether it unrolled a loop.
static bool simplify_once(Body *body, const SimplifyOptions *options) {
    restructure(body);
    Arena scratch = {.exhausted = body->arena->exhausted};
    Budget own = budget_for(options->budget ? 0 : region_size(&body->root));
    Budget *budget = options->budget ? options->budget : &own;
    Simplifier simplifier = {body,
                             options,
                             {body, &scratch, budget->proof_steps},
                             .news = {&scratch},
                             .targets = {&scratch},
                             .breaks = {&scratch},
                             .visible = {&scratch},
                             .holdings = NEW_ARRAY(&scratch, Holding, body->registers.count)};
    LIST_EACH (reg, &body->registers) {
        simplifier.holdings[(*reg)->id] = (Holding){*reg, NULL, scalar_range((*reg)->type)};
        (*reg)->wide = !options->find_narrow;
    }
    Region old = ir_take(body, &body->root);
    ScopeStart scope = scope_enter(&simplifier);
    visit_region(&simplifier, &old);
    scope_leave(&simplifier, scope);
    budget->proof_steps -= simplifier.facts.steps;
    arena_release(&scratch);
    remove_dead_code(body);
    return simplifier.unrolled;
}

void simplify(Body *body, const SimplifyOptions *options) {
    simplify_once(body, options);
}

bool unroll_and_promote(Body *body, const SimplifyOptions *options) {
    bool any = promote_locals(body);
    bool again = any || region_has_any(&body->root, REPEATS);
    for (int round = 0; again; round++) {
        bool unrolled = simplify_once(body, options);
        bool promoted = round < MAX_ROUNDS && promote_locals(body);
        any |= unrolled || promoted;
        // An outer loop waits until the round after its inner ones were met.
        again = round < MAX_ROUNDS &&
                (promoted || unrolled || (round == 0 && region_has_any(&body->root, REPEATS)));
    }
    return any;
}

// Simplifies a loop: unrolls it, or visits its body once with what is known of every pass.
#include "transform/simplifier.h"

static bool stays_a_loop(Inst *inst, void *context) {
    (void)context;
    return inst_is(inst, REPEATS) && inst->loop->stays;
}

static bool try_unrolling(Simplifier *simplifier, Inst *old, int passes) {
    const SimplifyOptions *options = simplifier->options;
    if (!options->unrolls || passes < 0)
        return false;
    // Inner loops go first, in an earlier round, so that the size here is the true one.
    if (passes > 1 && !old->loop->stays && region_has_any(&old->body, REPEATS))
        return false;
    int size = region_size(&old->body);
    if (!is_worth_unrolling(options->unrolling, old, passes, size,
                            region_any(&old->body, stays_a_loop, NULL)))
        return false;
    int64_t growth =
        passes > 1 ? (int64_t)(passes - 1) * lasting_cost(simplifier->facts.scratch, old) : 0;
    if (growth > options->budget->growth) {
        options->budget->growth_ran_out = true;
        return false;
    }
    options->budget->growth -= growth;
    simplifier->unrolled = true;
    // An OP_LOOP starts one more pass, in which it leaves.
    visit_block(simplifier, old, passes + (old->op == OP_LOOP));
    return true;
}

// Whether the facts here show that a step from the index neither falls nor wraps.
static bool steps_up(Simplifier *simplifier, Inst *loop) {
    Facts *facts = &simplifier->facts;
    Form index = form_of(loop);
    Form next = form_of(loop->operands[2]);
    return prove_form(facts, &next) && form_combine(&next, &next, 1, &index, 1) &&
           prove_within(facts, &next, scalar_range(loop->type));
}

// If every pass steps up, then by induction the index is never below the first.
static void assume_index(Simplifier *simplifier, Inst *loop) {
    facts_order(&simplifier->facts, loop, !loop->loop->inclusive, loop->operands[1]);
    loop->loop->rises = loop->loop->rises || steps_up(simplifier, loop);
    if (loop->loop->rises)
        assume_induction(simplifier, loop, index_induction(loop, NULL), loop->operands[0]);
}

typedef struct LoopOutcome {
    Simplifier *simplifier;
    HoldingList registers;
    Map places; // of each among those, from 1
} LoopOutcome;

static bool note_range_before(Inst *inst, void *context) {
    LoopOutcome *outcome = context;
    if (inst->op == OP_SET && inst_is_integer(inst) && !map_number(&outcome->places, inst->reg)) {
        list_push(outcome->places.arena, &outcome->registers,
                  register_holding(outcome->simplifier, inst->reg));
        map_put_number(&outcome->places, inst->reg, outcome->registers.count);
    }
    return false;
}

static bool add_range_set(Inst *inst, void *context) {
    LoopOutcome *outcome = context;
    int64_t place = inst->op == OP_SET ? map_number(&outcome->places, inst->reg) : 0;
    if (place) {
        Range *range = &outcome->registers.items[place - 1].range;
        *range = range_union(*range, inst->operands[0]->range);
    }
    return false;
}

static void keep_loop(Simplifier *simplifier, Inst *old, int passes) {
    Body *body = simplifier->body;
    Arena *scratch = simplifier->facts.scratch;
    Inst *inst = with_new_operands(simplifier, old);
    Loop *loop = inst->loop;
    map_put(&simplifier->news, old, inst);
    map_put(&simplifier->targets, old, inst);
    loop->stays |= simplifier->options->unrolls;
    loop->passes = passes > 0 ? passes : 0;
    LoopOutcome outcome = {simplifier, .places = {scratch}};
    region_any(&old->body, note_range_before, &outcome);
    InstList starts = {0};
    LIST_EACH (induction, &loop->inductions)
        list_push(scratch, &starts, register_get(simplifier, induction->reg));
    forget_registers_set(simplifier, &old->body);
    LIST_EACH (induction, &loop->inductions)
        register_forget(simplifier, induction->reg);

    ScopeStart scope = scope_enter(simplifier);
    Open open = ir_open(body, inst);
    if (inst->op == OP_FOR)
        assume_index(simplifier, inst);
    for (int i = 0; i < starts.count; i++)
        assume_induction(simplifier, register_get(simplifier, loop->inductions.items[i].reg),
                         loop->inductions.items[i], starts.items[i]);
    Range index = inst->range;
    visit_region(simplifier, &old->body);
    // A check that the pass has met may be what keeps the index from wrapping.
    if (inst->op == OP_FOR && !loop->rises)
        loop->rises = steps_up(simplifier, inst);
    find_inductions(simplifier, inst);
    scope_leave(simplifier, scope);
    ir_close(body, open);
    inst->range = index;

    // A register ends with what it had, or with something that the loop gave it. A second loop
    // often takes over its counter.
    region_any(&inst->body, add_range_set, &outcome);
    LIST_EACH (after, &outcome.registers)
        register_hold(simplifier, after->reg, NULL, after->range);
}

void visit_loop(Simplifier *simplifier, Inst *old) {
    int passes = count_passes(simplifier, old);
    if (!try_unrolling(simplifier, old, passes))
        keep_loop(simplifier, old, passes);
}

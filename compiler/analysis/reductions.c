// A register is a reduction if each read of it in the loop leads only back into it, through one
// kind of operation, with values that owe nothing to it. The values on the way are its partial
// results.
#include "analysis/reductions.h"

#include "analysis/dependence.h"

typedef struct Candidate {
    Reduction reduction;
    bool folds, refused;
} Candidate;

typedef struct ReductionSearch {
    Arena *arena;
    Set contents;   // of the loop
    Map candidates; // by register, and by partial result
    LIST(Candidate *) in_order;
} ReductionSearch;

static Candidate *candidate_for(ReductionSearch *search, Register *reg) {
    Candidate *candidate = map_get(&search->candidates, reg);
    if (!candidate) {
        candidate = NEW(search->arena, Candidate, {reg});
        map_put(&search->candidates, reg, candidate);
        list_push(search->arena, &search->in_order, candidate);
    }
    return candidate;
}

// The operation by which an instruction folds its other operands into this one, if it does.
static bool find_fold(const Inst *inst, int operand, Op *op) {
    *op = inst->op == OP_SUBTRACT || inst->op == OP_MATH ? OP_ADD : inst->op;
    if (inst->op == OP_MATH)
        return inst->primitive == PRIMITIVE_FMA && operand == 2;
    return inst->op == OP_SUBTRACT ? operand == 0 : inst_is(inst, COMMUTES) && inst_is(inst, ALIKE);
}

// Whether the instruction's value is a partial result again, given that this operand is one.
static bool carries_on(const ReductionSearch *search, Candidate *candidate, const Inst *inst,
                       int operand) {
    if (inst->op == OP_SELECT)
        return operand > 0 &&
               map_get(&search->candidates, inst->operands[3 - operand]) == candidate;
    for (int i = 0; i < inst->count; i++)
        if (i != operand && map_get(&search->candidates, inst->operands[i]) == candidate)
            return false;
    Op op;
    if (!find_fold(inst, operand, &op) || (candidate->folds && op != candidate->reduction.op))
        return false;
    candidate->folds = true;
    candidate->reduction.op = op;
    return true;
}

static bool follow_partials(Inst *inst, void *context) {
    ReductionSearch *search = context;
    if (inst->op == OP_GET && set_has(&search->contents, inst->reg))
        map_put(&search->candidates, inst, candidate_for(search, inst->reg));
    Candidate *set = inst->op == OP_SET ? candidate_for(search, inst->reg) : NULL;
    if (set && map_get(&search->candidates, inst->operands[0]) == set)
        return false;
    if (set)
        set->refused = true;
    for (int i = 0; i < inst->count; i++) {
        Candidate *candidate = map_get(&search->candidates, inst->operands[i]);
        if (!candidate)
            continue;
        Candidate *rival = map_get(&search->candidates, inst);
        if (!carries_on(search, candidate, inst, i) || (rival && rival != candidate))
            candidate->refused = true;
        else
            map_put(&search->candidates, inst, candidate);
    }
    return false;
}

static bool list_reductions(Inst *loop, void *context) {
    Body *body = context;
    if (loop->op != OP_FOR)
        return false;
    ReductionSearch search = {body->arena, find_loop_contents(body->arena, loop), {body->arena}};
    region_any(&loop->body, follow_partials, &search);
    loop->loop->reductions.count = 0;
    LIST_EACH (item, &search.in_order) {
        Reduction reduction = (*item)->reduction;
        // A least or greatest value is the same in any order.
        reduction.regroups = !scalar_is_float(reduction.reg->type) || body->kernel->fast_math ||
                             loop->loop->may_regroup || op_info[reduction.op].traits & PICKS;
        if ((*item)->folds && !(*item)->refused)
            list_push(body->arena, &loop->loop->reductions, reduction);
    }
    return false;
}

bool find_reductions(Body *body) {
    region_any(&body->root, list_reductions, body);
    return true;
}

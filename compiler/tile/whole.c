// Gives a loop a second copy of its body, for passes in which no window reaches past an edge.
// That one has no tests for absent elements, so ptxas can mingle the work between two products.
#include "tile/tiler.h"

typedef struct LoopPass {
    const Inst *block;
    Set inside;
} LoopPass;

static bool note_inside(Inst *inst, void *inside) {
    set_add(inside, inst);
    return false;
}

// A quotient may lean on a check that comes before it.
static bool is_known_at_start(const LoopPass *pass, const Inst *value, int depth) {
    if (!set_has(&pass->inside, value))
        return true;
    if (value->op == OP_GET)
        return !region_sets(&pass->block->body, value->reg);
    bool all = depth && inst_is_pure(value) && value->op != OP_DIVIDE && value->op != OP_REMAINDER;
    for (int i = 0; all && i < value->count; i++)
        all = is_known_at_start(pass, value->operands[i], depth - 1);
    return all;
}

static Inst *keep_outsider(Body *body, Inst *inst, void *inside) {
    (void)body;
    return set_has(inside, inst) ? NULL : inst;
}

// A window's count is the lesser of what is left and its length.
static void double_pass(Body *body, const UserLoop *loop, Inst *block) {
    enum { DEEPEST = 8 };
    LoopPass pass = {block, {body->arena}};
    region_any(&block->body, note_inside, &pass.inside);
    InstList counts = {0};
    LIST_EACH (count, &loop->counts)
        if (set_has(&pass.inside, *count) && is_known_at_start(&pass, *count, DEEPEST))
            list_push(body->arena, &counts, *count);
    if (!counts.count)
        return;
    Region usual = block->body;
    block->body = (Region){0};
    body->region = &block->body;
    Inst *is_whole = ir_bool(body, true);
    LIST_EACH (count, &counts) {
        Inst *left = value_copy(body, (*count)->operands[0], keep_outsider, &pass.inside);
        is_whole = ir_binary(body, OP_AND, is_whole,
                             ir_binary(body, OP_LESS_EQUAL, (*count)->operands[1], left));
    }
    Open branch = ir_if(body, is_whole);
    Map copies = {body->arena};
    region_copy(body, &usual, &copies);
    LIST_EACH (count, &counts)
        ((Inst *)map_get(&copies, *count))->operands[0] = (*count)->operands[1];
    branch.inst->otherwise = usual;
}

void note_counts(Tiler *tiler, const Place *operand) {
    for (int axis = 0; tiler->loop && axis < operand->rank; axis++) {
        Inst *count = operand->axes[axis].present;
        if (count && count->op == OP_MIN && constant_or_zero(count->operands[1]))
            list_push(tiler->body->arena, &tiler->loop->counts, count);
    }
}

// Only the innermost loops of products are doubled, so the code at most doubles.
void double_passes(Tiler *tiler) {
    Body *body = tiler->body;
    Region *outside = body->region;
    Set holders = {body->arena};
    LIST_EACH (item, &tiler->loops) {
        const UserLoop *loop = *item;
        if (!loop->counts.count || set_has(&holders, loop))
            continue;
        for (const UserLoop *outer = loop->outer; outer; outer = outer->outer)
            set_add(&holders, outer);
        LIST_EACH (inst, &loop->inst->body)
            if ((*inst)->op == OP_BLOCK)
                double_pass(body, loop, *inst);
    }
    body->region = outside;
}

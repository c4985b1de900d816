// Finds the registers that a loop moves in one direction, and the facts that follow from them.
#include "transform/simplifier.h"

void assume_induction(Simplifier *simplifier, Inst *head, Induction induction, Inst *start) {
    Facts *facts = &simplifier->facts;
    facts_order(facts, induction.direction > 0 ? start : head, 0,
                induction.direction > 0 ? head : start);
    if (induction.step >= -1 && induction.step <= 1)
        return;
    // head = start + step * passes, for a whole number that no instruction computes.
    Inst *passes = ir_new(simplifier->body, OP_GET, SCALAR_U64, 0, NULL);
    Form form = form_of(head);
    Form first = form_of(start);
    Form count = form_of(passes);
    uint64_t low_bits =
        (uint64_t)form_alignment(&first, 64) | (uint64_t)first.constant | (uint64_t)induction.step;
    head->zero_bits = (uint8_t)__builtin_ctzll(low_bits);
    if (!form_combine(&form, &form, 1, &first, -1) ||
        !form_combine(&form, &form, 1, &count, -induction.step))
        return;
    facts_add(facts, &form);
    if (form_combine(&form, &form, -1, &form, 0))
        facts_add(facts, &form);
}

static void find_induction(Simplifier *simplifier, Loop *loop, Inst *head) {
    Facts *facts = &simplifier->facts;
    Inst *next = simplifier->holdings[head->reg->id].value;
    LIST_EACH (known, &loop->inductions)
        if (known->reg == head->reg)
            return;
    if (!next || !inst_is_integer(head))
        return;
    Form before = form_of(head);
    Form after = form_of(next);
    Induction induction = {head->reg, 0, 0};
    if (form_same_terms(&before, &after) && after.constant == (int32_t)after.constant)
        induction.step = (int64_t)after.constant;
    induction.direction = prove_order(facts, head, 0, next)   ? 1
                          : prove_order(facts, next, 0, head) ? -1
                                                              : 0;
    if (induction.direction)
        list_push(simplifier->body->arena, &loop->inductions, induction);
}

static bool note_set(Inst *inst, void *set) {
    if (inst->op == OP_SET)
        set_add(set, inst->reg);
    return false;
}

void find_inductions(Simplifier *simplifier, Inst *loop) {
    Set set = {simplifier->facts.scratch};
    for (int i = 0; i < loop->body.count && !region_ends(&loop->body); i++) {
        // Only a read before anything in the loop could have set the register gives its old value.
        Inst *item = loop->body.items[i];
        if (item->op == OP_GET && !set_has(&set, item->reg))
            find_induction(simplifier, loop->loop, item);
        inst_any(item, note_set, &set);
    }
}

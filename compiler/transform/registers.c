// Follows what each register holds as the simplifier enters, leaves and joins scopes.
#include "transform/simplifier.h"

ScopeStart scope_enter(const Simplifier *simplifier) {
    return (ScopeStart){facts_mark(&simplifier->facts), simplifier->made_visible.count,
                        simplifier->history.count};
}

void register_hold(Simplifier *simplifier, Register *reg, Inst *value, Range range) {
    list_push(simplifier->facts.scratch, &simplifier->history, simplifier->holdings[reg->id]);
    simplifier->holdings[reg->id] = (Holding){reg, value, range};
}

void register_forget(Simplifier *simplifier, Register *reg) {
    register_hold(simplifier, reg, NULL, scalar_range(reg->type));
}

static bool forget_if_set(Inst *inst, void *simplifier) {
    if (inst->op == OP_SET)
        register_forget(simplifier, inst->reg);
    return false;
}

void forget_registers_set(Simplifier *simplifier, const Region *region) {
    region_any(region, forget_if_set, simplifier);
}

Holding register_holding(const Simplifier *simplifier, Register *reg) {
    Holding holding = simplifier->holdings[reg->id];
    if (holding.value && !scalar_is_float(reg->type))
        holding.range = current_range(holding.value);
    return holding;
}

HoldingList take_changes(Simplifier *simplifier, ScopeStart scope) {
    HoldingList changed = {0};
    Set seen = {simplifier->facts.scratch};
    while (simplifier->history.count > scope.history) {
        Holding before = simplifier->history.items[--simplifier->history.count];
        if (set_add(&seen, before.reg))
            list_push(simplifier->facts.scratch, &changed,
                      register_holding(simplifier, before.reg));
        simplifier->holdings[before.reg->id] = before;
    }
    return changed;
}

HoldingList scope_leave(Simplifier *simplifier, ScopeStart scope) {
    HoldingList changed = take_changes(simplifier, scope);
    facts_forget(&simplifier->facts, scope.facts);
    InstList *made = &simplifier->made_visible;
    while (made->count > scope.visible)
        set_remove(&simplifier->visible, made->items[--made->count]);
    return changed;
}

Inst *register_get(Simplifier *simplifier, Register *reg) {
    Holding holding = simplifier->holdings[reg->id];
    if (holding.value)
        return settle(simplifier, holding.value);
    Inst *inst = ir_new(simplifier->body, OP_GET, reg->type, 0, NULL);
    inst->reg = reg;
    inst->range = holding.range;
    register_hold(simplifier, reg, inst, holding.range);
    return make_visible(simplifier, inst);
}

void register_set(Simplifier *simplifier, Register *reg, Inst *value) {
    register_hold(simplifier, reg, value, value->range);
    if (simplifier->speculating)
        return;
    if (simplifier->options->find_narrow && !reg->wide)
        reg->wide = !fits_i32(simplifier, value);
    ir_set(simplifier->body, reg, value);
}

void merge_branches(Simplifier *simplifier, Inst *condition, const HoldingList *then,
                    const HoldingList *otherwise, Merge *merge) {
    Map unpaired = {simplifier->facts.scratch};
    LIST_EACH (second, otherwise)
        map_put(&unpaired, second->reg, second);
    LIST_EACH (first, then) {
        const Holding *second = map_get(&unpaired, first->reg);
        if (second)
            map_put(&unpaired, first->reg, NULL);
        merge(simplifier, condition, *first,
              second ? *second : register_holding(simplifier, first->reg));
    }
    LIST_EACH (second, otherwise)
        if (map_get(&unpaired, second->reg))
            merge(simplifier, condition, register_holding(simplifier, second->reg), *second);
}

void merge_by_select(Simplifier *simplifier, Inst *condition, Holding then, Holding otherwise) {
    Inst *operands[] = {condition, then.value, otherwise.value};
    register_set(simplifier, then.reg,
                 simplified(simplifier, OP_SELECT, then.reg->type, 3, operands));
}

void merge_by_range(Simplifier *simplifier, Inst *condition, Holding then, Holding otherwise) {
    (void)condition;
    register_hold(simplifier, then.reg, then.value == otherwise.value ? then.value : NULL,
                  range_union(then.range, otherwise.range));
}

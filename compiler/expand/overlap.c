// Finds where an operand may share memory with one that is written, and moves it out of the way.
#include "expand/expander.h"

bool may_overlap(const Operand *operand, const Operand *written) {
    if (written->choices[0])
        return may_overlap(operand, written->choices[0]) ||
               may_overlap(operand, written->choices[1]);
    if (operand->choices[0])
        return may_overlap(operand->choices[0], written) ||
               may_overlap(operand->choices[1], written);
    LIST_EACH (input, &operand->inputs)
        if (may_overlap(input->operand, written))
            return true;
    return operand->kind == OPERAND_STORED && operand->origin == written->origin;
}

static bool same_view(const Operand *first, const Operand *second) {
    bool same = first->element == second->element && first->absent == second->absent &&
                same_shape(first, second->rank, second->shape) &&
                surely_equal(first->address, second->address);
    for (int axis = 0; same && axis < first->rank; axis++)
        same =
            is_one(first->shape[axis]) || surely_equal(first->strides[axis], second->strides[axis]);
    return same;
}

bool is_same_view(const Operand *first, const Operand *second) {
    return first->kind == OPERAND_STORED && second->kind == OPERAND_STORED &&
           same_view(first, second);
}

static const Operand *stored_apart(Expander *expander, const Operand *stored,
                                   const Operand *written, bool may_equal) {
    may_equal &= !stored->absent && stored->element == written->element;
    if (may_equal && same_view(stored, written))
        return stored;
    const Operand *present = present_axes(expander, stored);
    // A copy has dense rows, and a transpose is to stay one.
    bool turns = !may_equal && is_transpose(present);
    const Operand *moved =
        separated(expander, turns ? transposed(expander, present) : present, written, may_equal);
    moved = turns ? transposed(expander, moved) : moved;
    Operand *view = copy_operand(expander, stored);
    view->address = moved->address;
    view->owner = moved->owner;
    view->mirror = NULL;
    for (int axis = 0, own = 0; axis < stored->rank; axis++)
        if (!is_absent(stored, axis))
            view->strides[axis] = moved->strides[own++];
    return view;
}

const Operand *kept_apart(Expander *expander, const Operand *operand, const Operand *written,
                          bool may_equal) {
    if (!may_overlap(operand, written))
        return operand;
    if (operand->kind == OPERAND_STORED)
        return stored_apart(expander, operand, written, may_equal);
    Operand *changed = copy_operand(expander, operand);
    LIST_EACH (input, &changed->inputs)
        input->operand =
            kept_apart(expander, input->operand, written, may_equal && input->element_wise);
    return changed;
}

// A kernel with loops may not be given one buffer twice, so only what is seen to be the target
// stays.
static const Operand *apart_unless_same(Expander *expander, const Operand *value,
                                        const Operand *target) {
    if (value->kind != OPERAND_COMPUTED)
        return is_same_view(value, target) ? target : kept_apart(expander, value, target, false);
    Operand *changed = copy_operand(expander, value);
    LIST_EACH (input, &changed->inputs)
        input->operand = input->element_wise ? apart_unless_same(expander, input->operand, target)
                                             : kept_apart(expander, input->operand, target, false);
    return changed;
}

const Operand *drain_into(Expander *expander, const Operand *target, const Operand *value,
                          const Type *given) {
    Operand *drain = NEW(expander->arena, Operand, OPERAND_DRAIN, given, target->rank,
                         .span = target->span, .layout = LAYOUT_ROWS);
    drain->origin = drain;
    for (int axis = 0; axis < target->rank; axis++)
        drain->shape[axis] = target->shape[axis];
    list_push(expander->arena, &drain->inputs, (FormulaInput){NULL, target, true});
    list_push(expander->arena, &drain->inputs,
              (FormulaInput){NULL, apart_unless_same(expander, value, target), true});
    return drain;
}

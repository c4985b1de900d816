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
    const Operand *moved = separated(expander, present_axes(expander, stored), written, may_equal);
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

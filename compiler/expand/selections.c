// Assigns to a view whose index lives on the device. The kernel reads that index and checks it, so
// the host need not wait.
#include "expand/expander.h"

static bool is_subscript(const Expr *expr) {
    return (expr->kind == EXPR_INDEX || expr->kind == EXPR_SLICE) &&
           expr->type->kind == TYPE_VIEW && expr->subscript.base->type->kind == TYPE_VIEW;
}

static bool has_device_index(const Expander *expander, const Expr *expr) {
    return expr->kind == EXPR_INDEX && touches_device(expander, expr->subscript.low);
}

// An index is read only when the kernel runs, which is too late if another changes it.
bool assigns_selection(const Expander *expander, const Expr *statement) {
    if (!is_array_node(statement, ARRAY_ASSIGN))
        return false;
    const Expr *target = statement->array.operands.items[0];
    for (const Expr *part = target; is_subscript(part); part = part->subscript.base)
        if (has_device_index(expander, part))
            return !writes_anything(expander->arena, target);
    return false;
}

// The axis of the whole that is this axis of the selection.
static int axis_in_whole(const Selection *selection, int axis) {
    for (int earlier = 0; earlier <= axis; earlier++)
        axis += selection->indices[earlier] != NULL;
    return axis;
}

static Selection find_selection(Expander *expander, const Expr *expr) {
    if (!is_subscript(expr))
        return (Selection){array_operand(expander, expr)};
    Selection selection = find_selection(expander, expr->subscript.base);
    int axis = axis_in_whole(&selection, expr->subscript.axis);
    selection.span = expr->span;
    if (expr->kind == EXPR_SLICE) {
        selection.whole = sliced_view(expander, expr, selection.whole, axis);
    } else if (has_device_index(expander, expr)) {
        selection.indices[axis] = value_operand(expander, expr->subscript.low);
    } else {
        selection.whole = indexed_view(expander, expr, selection.whole, axis);
        for (; axis < MAX_RANK; axis++)
            selection.indices[axis] = axis + 1 < MAX_RANK ? selection.indices[axis + 1] : NULL;
    }
    return selection;
}

const Operand *read_beforehand(Expander *expander, const Operand *operand, const Operand *whole) {
    if (!may_overlap(operand, whole))
        return operand;
    const Operand *scratch =
        new_scratch(expander, operand->element, operand->rank, operand->shape, operand->span);
    assign(expander, scratch, operand, "it may overlap the target");
    return scratch;
}

void assign_selection(Expander *expander, const Expr *statement) {
    Selection selection = find_selection(expander, statement->array.operands.items[0]);
    const Operand *whole = selection.whole;
    for (int axis = 0; axis < whole->rank; axis++)
        if (selection.indices[axis])
            selection.indices[axis] = read_beforehand(expander, selection.indices[axis], whole);
    const Selection *outer = expander->updated;
    expander->updated = &selection;
    const Operand *value = assigned_operand(expander, statement->array.operands.items[1]);
    expander->updated = outer;
    const Operand *target = selected_elements(expander, &selection);
    value =
        stretched(expander, read_beforehand(expander, value, whole), target->rank, target->shape,
                  statement->array.agreed, quote(&expander->builder, selection.span));
    store_in_selection(expander, &selection, value);
}

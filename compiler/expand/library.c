// Hands an array of any rank to the standard library, as [outer, n, inner].
#include "expand/expander.h"

#include "lang/array_functions.h"

// How the axes of the array and of the result fall into the library's.
typedef struct Handover {
    int ends[3];
    int rank; // the result's
    Inst *shape[MAX_RANK];
    int result_ends[3];
} Handover;

static Inst *result_length(Expander *expander, const ArrayFunction *function, Inst *length) {
    if (function->shape != SHAPE_SHORTER)
        return length;
    return ir_with(expander->body, OP_MAX, ir_with(expander->body, OP_SUBTRACT, length, 1), 0);
}

static Handover plan_handover(Expander *expander, const Expr *expr, const Operand *array) {
    const ArrayFunction *function = expr->array.function;
    bool all = expr->array.axis == ALL_AXES;
    int first = all ? 0 : expr->array.axis;
    int end = all ? array->rank : first + 1;
    Handover handover = {{first, end, array->rank},
                         expr->type->kind == TYPE_VIEW ? (int)expr->type->length : 0};
    int middle = handover.rank - first - (array->rank - end);
    Inst *length = function->shape == SHAPE_REDUCED
                       ? ir_i64(expander->body, 1)
                       : result_length(expander, function,
                                       product_of(expander, array->shape + first, end - first));
    for (int axis = 0; axis < handover.rank; axis++)
        handover.shape[axis] = axis < first            ? array->shape[axis]
                               : axis < first + middle ? length
                                                       : array->shape[axis - first - middle + end];
    handover.result_ends[0] = first;
    handover.result_ends[1] = function->shape == SHAPE_REDUCED ? handover.rank : first + middle;
    handover.result_ends[2] = handover.rank;
    return handover;
}

const Kernel *pipeline_of(const Expr *expr) {
    return expr->array.operands.items[0]->call.callee->function->kernel;
}

// The last of the arguments is yet to be filled in.
static const Operand *hand_over(Expander *expander, const Expr *expr, Arguments arguments,
                                const Operand *target) {
    const ArrayFunction *function = expr->array.function;
    const Kernel *pipeline = pipeline_of(expr);
    const Operand **array = &arguments.items[function->subject];
    Handover handover = plan_handover(expander, expr, *array);
    const Parameter *output = &pipeline->parameters.items[function->count];
    if (!target || target->kind != OPERAND_STORED ||
        !same_shape(target, handover.rank, handover.shape) ||
        !regroups_in_place(target, output->extents.count, handover.result_ends))
        target = new_scratch(expander, output->element, handover.rank, handover.shape, expr->span);
    int held = expander->held.count;
    *array = regrouped(expander, *array, 3, handover.ends);
    arguments.items[function->count] =
        regrouped(expander, target, output->extents.count, handover.result_ends);
    inline_pipeline(expander, pipeline, arguments, expr->span);
    release_scratch(expander, held);
    return target;
}

const Operand *call_library(Expander *expander, const Expr *expr, const Operand *target) {
    if (is_product(expr))
        return expand_product(expander, expr, target, 0);
    const ExprList *given = &expr->array.operands.items[0]->call.arguments;
    Arguments arguments = {0};
    for (int i = 0; i < expr->array.function->count; i++)
        list_push(
            expander->arena, &arguments,
            argument_operand(expander, &pipeline_of(expr)->parameters.items[i], given->items[i]));
    list_push(expander->arena, &arguments, NULL);
    return hand_over(expander, expr, arguments, target);
}

const Operand *reduce_in_library(Expander *expander, const Expr *expr, const Operand *array) {
    return hand_over(expander, expr, (Arguments){(const Operand *[]){array, NULL}, 2, 2}, NULL);
}

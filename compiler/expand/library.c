// Hands an array of any rank to the standard library, as [outer, n, inner].
#include "expand/expander.h"

#include "lang/array_functions.h"

// How the axes of the array and of the result fall into the library's.
typedef struct Handover {
    int order[MAX_RANK]; // of the array's axes, with those of a line side by side
    bool is_permuted;
    int ends[3];
    int rank; // the result's
    Inst *shape[MAX_RANK];
    int result_ends[3];
} Handover;

// The axes of a line gather at the last of them, so the densest axis stays where it is.
static void gather_axes(Handover *handover, unsigned along, int rank) {
    int end = 32 - __builtin_clz(along);
    int first = end - __builtin_popcount(along);
    for (int axis = 0, outer = 0, line = first; axis < rank; axis++) {
        int place = axis >= end ? axis : along >> axis & 1 ? line++ : outer++;
        handover->order[place] = axis;
        handover->is_permuted |= place != axis;
    }
    handover->ends[0] = first;
    handover->ends[1] = end;
    handover->ends[2] = rank;
}

// The result needs its room before the pipeline could refuse `k`.
static Inst *chosen_length(Expander *expander, const Operand *given, Inst *length) {
    Body *body = expander->body;
    Arena *arena = expander->arena;
    Inst *k = read_place(&expander->builder, given->place).lanes[0];
    locate(&expander->builder, given->span);
    build_check(&expander->builder,
                ir_binary(body, OP_AND, ir_binary(body, OP_LESS_EQUAL, ir_i64(body, 0), k),
                          ir_binary(body, OP_LESS_EQUAL, k, length)),
                arena_printf(arena, "%s elements cannot be chosen from a line of %s",
                             placeholder(arena, 0, SCALAR_I64), placeholder(arena, 1, SCALAR_I64)),
                2, (Inst *[]){k, length});
    return k;
}

static Inst *result_length(Expander *expander, const ArrayFunction *function,
                           const Arguments *arguments, Inst *length) {
    Body *body = expander->body;
    if (function->shape == SHAPE_CHOSEN)
        return chosen_length(expander, arguments->items[1], length);
    if (function->shape != SHAPE_SHORTER)
        return length;
    return ir_with(body, OP_MAX, ir_with(body, OP_SUBTRACT, length, 1), 0);
}

static Handover plan_handover(Expander *expander, const Expr *expr, const Arguments *arguments) {
    const ArrayFunction *function = expr->array.function;
    const Operand *array = arguments->items[function->subject];
    Handover handover = {0};
    gather_axes(&handover, expr->array.axes, array->rank);
    int first = handover.ends[0], end = handover.ends[1];
    int rank = expr->type->kind == TYPE_VIEW ? (int)expr->type->length : 0;
    bool keeps = rank - function->is_stacked == array->rank;
    int *ends = handover.result_ends;
    if (function->is_stacked) {
        handover.shape[handover.rank++] = arguments->items[1]->shape[0];
        *ends++ = 1;
    }
    for (int axis = 0; axis < array->rank; axis++) {
        if (!(expr->array.axes >> axis & 1) || function->shape == SHAPE_SAME)
            handover.shape[handover.rank++] = array->shape[axis];
        else if (function->shape == SHAPE_REDUCED && keeps)
            handover.shape[handover.rank++] = ir_i64(expander->body, 1);
        else if (function->shape != SHAPE_REDUCED && axis == first)
            handover.shape[handover.rank++] =
                result_length(expander, function, arguments,
                              product_of(expander, array->shape + first, end - first));
    }
    if (function->shape != SHAPE_REDUCED)
        *ends++ = first;
    *ends++ = rank - (array->rank - end);
    *ends = rank;
    return handover;
}

const Kernel *pipeline_of(const Expr *expr) {
    return expr->array.operands.items[0]->call.callee->function->kernel;
}

// A caller's buffer is usually dense, which the stub finds out. That saves a softmax its copy.
static bool may_be_arranged(const Expr *expr, const Operand *target) {
    return expr->array.function->shape == SHAPE_SAME && target->layout == LAYOUT_ROWS &&
           !target->has_gaps;
}

static const Operand *choose_result(Expander *expander, const Expr *expr, const Handover *handover,
                                    const Parameter *output, const Operand *target) {
    if (target && target->kind == OPERAND_STORED &&
        same_shape(target, handover->rank, handover->shape) &&
        (regroups_in_place(target, output->extents.count, handover->result_ends) ||
         may_be_arranged(expr, target)))
        return target;
    return new_scratch(expander, output->element, handover->rank, handover->shape, expr->span);
}

// Rows that are arranged as such are known to be dense, which a statement's kernel needs to see.
static const Operand *as_lines(Expander *expander, const Expr *expr, const Operand *operand,
                               int rank, const int *ends) {
    if (expr->array.function->shape == SHAPE_SAME && ends[1] == operand->rank)
        return with_new_axis(expander, regrouped(expander, operand, 2, ends), 2);
    return regrouped(expander, operand, rank, ends);
}

// `grouped` is the result itself, or a dense copy that regrouping it made.
static void put_back_result(Expander *expander, const Operand *result, const Operand *grouped) {
    Operand *copy = copy_operand(expander, result);
    copy->address = grouped->address;
    copy->owner = grouped->owner;
    make_dense(expander, copy);
    put_back(expander, result, copy);
}

// Each of the results is a target or NULL, and becomes what the pipeline wrote.
static void hand_over(Expander *expander, const Expr *expr, Arguments arguments,
                      const Operand **results) {
    const ArrayFunction *function = expr->array.function;
    const Kernel *pipeline = pipeline_of(expr);
    const Parameter *outputs = &pipeline->parameters.items[function->count];
    int count = function->twin ? 2 : 1;
    Handover handover = plan_handover(expander, expr, &arguments);
    for (int i = 0; i < count; i++)
        results[i] = choose_result(expander, expr, &handover, &outputs[i], results[i]);
    int held = expander->held.count;
    const Operand *array = arguments.items[function->subject];
    array = handover.is_permuted ? permuted(expander, array, handover.order) : array;
    arguments.items[function->subject] = as_lines(expander, expr, array, 3, handover.ends);
    int rank = outputs->extents.count;
    for (int i = 0; i < count; i++)
        list_push(expander->arena, &arguments,
                  as_lines(expander, expr, results[i], rank, handover.result_ends));
    inline_pipeline(expander, pipeline, arguments, expr->span);
    if (!regroups_in_place(results[0], rank, handover.result_ends))
        put_back_result(expander, results[0], arguments.items[function->count]);
    release_scratch(expander, held);
}

static const Operand *size_operand(Expander *expander, const Expr *expr) {
    Value size = scalar_value(host_size(expander, expr, "an extent"));
    return host_operand(expander, expr->type, &size, expr->span);
}

void call_for_results(Expander *expander, const Expr *expr, const Operand **results) {
    const ArrayFunction *function = expr->array.function;
    Expr *const *given = expr->array.operands.items[0]->call.arguments.items;
    const Parameter *parameters = pipeline_of(expr)->parameters.items;
    int count = function->count;
    Arguments arguments = {NEW_ARRAY(expander->arena, const Operand *, count), count, count};
    for (int i = 0; i < count; i++)
        arguments.items[i] = function->shape == SHAPE_CHOSEN && i == 1
                                 ? size_operand(expander, given[i])
                                 : argument_operand(expander, &parameters[i], given[i]);
    hand_over(expander, expr, arguments, results);
}

const Operand *call_library(Expander *expander, const Expr *expr, const Operand *target) {
    if (is_product(expr))
        return expand_product(expander, expr, target, 0);
    const Operand *early = take_early_result(expander, expr);
    if (early)
        return target && is_same_view(early, target) ? target : early;
    const Operand *results[2] = {target};
    call_for_results(expander, expr, results);
    return results[0];
}

const Operand *reduce_in_library(Expander *expander, const Expr *expr, const Operand *array) {
    Arguments arguments = {0};
    list_push(expander->arena, &arguments, array);
    const Operand *results[2] = {NULL};
    hand_over(expander, expr, arguments, results);
    return results[0];
}

// What the host works out and checks for a slice with a step, for `roll` and for `concatenate`.
#include "expand/expander.h"

#include "lang/array_functions.h"

// A longer step may overflow its stride, and then takes one element at most.
enum { LONGEST_PLAIN_STEP = 64 };

static Inst *given_bound(Expander *expander, const Expr *slice, int position,
                         const Operand *array) {
    const Expr *given = slice->array.operands.items[position];
    if (given->type == type_void())
        return NULL;
    Arena *arena = expander->arena;
    Inst *values[] = {host_integer(expander, given, "a slice"), array->shape[slice->array.axis]};
    locate(&expander->builder, slice->span);
    build_check(
        &expander->builder,
        ir_binary(expander->body, OP_BELOW, values[0],
                  ir_with(expander->body, OP_ADD, values[1], 1)),
        arena_printf(arena, "the bound %s is out of range in %s, where the axis has extent %s",
                     placeholder(arena, 0, SCALAR_I64), quote(&expander->builder, slice->span),
                     placeholder(arena, 1, SCALAR_I64)),
        2, values);
    return values[0];
}

const Operand *stepped_operand(Expander *expander, const Expr *expr) {
    Body *body = expander->body;
    Builder *builder = &expander->builder;
    Arena *arena = expander->arena;
    const Operand *array = array_operand(expander, expr->array.operands.items[0]);
    Inst *zero = ir_i64(body, 0), *extent = array->shape[expr->array.axis];
    Inst *start = given_bound(expander, expr, 2, array),
         *stop = given_bound(expander, expr, 3, array);
    Inst *step = host_size(expander, expr->array.operands.items[1], "a slice");
    Inst *falls = ir_with(body, OP_LESS, step, 0);
    locate(builder, expr->span);
    build_check(builder, ir_unary(body, OP_NOT, ir_with(body, OP_EQUAL, step, 0)),
                arena_printf(arena, "the step of %s is 0", quote(builder, expr->span)), 0, NULL);
    if (start && stop)
        build_check(builder,
                    ir_binary(body, OP_LESS_EQUAL, ir_select(body, falls, stop, start),
                              ir_select(body, falls, start, stop)),
                    arena_printf(arena, "slice %s:%s runs against its step of %s",
                                 placeholder(arena, 0, SCALAR_I64),
                                 placeholder(arena, 1, SCALAR_I64),
                                 placeholder(arena, 2, SCALAR_I64)),
                    3, (Inst *[]){start, stop, step});
    bool is_whole = !start && !stop;
    Inst *last = ir_with(body, OP_SUBTRACT, extent, 1);
    start = ir_select(body, falls, start ? ir_binary(body, OP_MIN, start, last) : last,
                      start ? start : zero);
    stop = stop ? stop : ir_select(body, falls, ir_i64(body, -1), extent);
    Inst *reach = ir_select(body, falls, ir_binary(body, OP_SUBTRACT, start, stop),
                            ir_binary(body, OP_SUBTRACT, stop, start));
    Inst *safe = ir_with(body, OP_MAX, step, -INT64_MAX);
    Inst *pace = ir_with(body, OP_MAX,
                         ir_select(body, falls, ir_binary(body, OP_SUBTRACT, zero, safe), safe), 1);
    Inst *further = ir_binary(body, OP_DIVIDE, ir_with(body, OP_SUBTRACT, reach, 1), pace);
    Inst *count = is_whole && is_one(pace) ? extent
                                           : ir_select(body, ir_binary(body, OP_LESS, zero, reach),
                                                       ir_with(body, OP_ADD, further, 1), zero);
    if (pace->op != OP_CONSTANT || pace->bits > LONGEST_PLAIN_STEP)
        step = ir_select(body, ir_with(body, OP_LESS_EQUAL, count, 1), ir_i64(body, 1), step);
    return steps_of(expander, array, expr->array.axis, ir_with(body, OP_MAX, start, 0), step,
                    count);
}

static const Operand *flattened(Expander *expander, const Operand *array) {
    Inst *count = product_of(expander, array->shape, array->rank);
    return array->rank == 1 ? array : reshaped(expander, array, 1, &count, true);
}

static const Operand *indexed_array(Expander *expander, const Operand *array, bool flattens) {
    return stored(expander, flattens ? flattened(expander, array) : array, "it is indexed");
}

const Operand *rolled_operand(Expander *expander, const Expr *expr) {
    Body *body = expander->body;
    const ExprList *operands = &expr->array.operands;
    const Operand *given = array_operand(expander, operands->items[0]);
    bool flattens = expr->array.order[0] == ALL_AXES;
    const Operand *array = indexed_array(expander, given, flattens);
    Inst *shifts[MAX_RANK] = {0};
    for (int i = 1; i < operands->count; i++) {
        int axis = flattens ? 0 : expr->array.order[i - 1];
        Inst *period = ir_with(body, OP_MAX, array->shape[axis], 1);
        Inst *shift = ir_binary(body, OP_REMAINDER,
                                host_size(expander, operands->items[i], "a shift"), period);
        shift = ir_binary(body, OP_ADD, shift,
                          shifts[axis] ? ir_binary(body, OP_ADD, shifts[axis], period) : period);
        shifts[axis] = ir_binary(body, OP_REMAINDER, shift, period);
    }
    const Operand *result = rolled(expander, array, shifts, expr->span);
    return given->rank == array->rank ? result
                                      : reshaped(expander, result, given->rank, given->shape, true);
}

static void check_beside(Expander *expander, const Operand *first, const Operand *part, int axis) {
    Arena *arena = expander->arena;
    Builder *builder = &expander->builder;
    Inst *extents[] = {part->shape[axis], first->shape[axis]};
    locate(builder, part->span);
    build_check(
        builder, ir_binary(expander->body, OP_EQUAL, extents[0], extents[1]),
        arena_printf(arena,
                     "%s has extent %s on axis %d, so it cannot be joined to %s, which has %s",
                     quote(builder, part->span), placeholder(arena, 0, SCALAR_I64), axis,
                     quote(builder, first->span), placeholder(arena, 1, SCALAR_I64)),
        2, extents);
}

const Operand *joined_operand(Expander *expander, const Expr *expr) {
    bool flattens = expr->array.axis == ALL_AXES;
    int along = flattens ? 0 : expr->array.axis;
    Arguments parts = {0};
    LIST_EACH (item, &expr->array.operands) {
        const Operand *part = indexed_array(expander, array_operand(expander, *item), flattens);
        list_push(expander->arena, &parts, part);
        for (int axis = 0; axis < part->rank; axis++)
            if (axis != along && !surely_equal(part->shape[axis], parts.items[0]->shape[axis]))
                check_beside(expander, parts.items[0], part, axis);
    }
    return joined_along(expander, &parts, along, expr->span);
}

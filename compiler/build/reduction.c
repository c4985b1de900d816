// Reductions of an array inside a kernel or a function. Each is loops that only fold values into
// registers, so that the scheduler may share them out.
#include "build/formula.h"

#include <math.h>

LoopNest open_reduction(Builder *builder, const Terms *terms, Value *term) {
    LoopNest nest = open_nest(builder, &terms->array);
    for (int axis = 0; axis < nest.rank; axis++)
        nest.index[axis]->loop->may_regroup = true;
    *term = read_place(builder, element_at(builder, terms->array, nest.index));
    term->lanes[0] = term->lanes[terms->first_lane];
    for (int lane = 0; lane < term->count; lane++)
        term->lanes[lane] = ir_convert(builder->body, terms->type, term->lanes[lane]);
    return nest;
}

static Inst *number(Body *body, Scalar type, int value) {
    return scalar_is_float(type) ? ir_real(body, type, value) : ir_integer(body, type, value);
}

Register *start_at(Body *body, Inst *first) {
    Register *reg = ir_register(body, first->type);
    ir_set(body, reg, first);
    return reg;
}

void fold_into(Body *body, Register *reg, Op op, Inst *value) {
    Inst *so_far = ir_get(body, reg);
    bool fuses = op == OP_ADD && value->op == OP_MULTIPLY && scalar_is_float(reg->type);
    ir_set(body, reg,
           fuses ? ir_math(body, PRIMITIVE_FMA, reg->type, 3,
                           (Inst *[]){value->operands[0], value->operands[1], so_far})
                 : ir_binary(body, op, so_far, value));
}

// The two parts of complex numbers are folded apart.
static Value fold_all(Builder *builder, const Terms *terms, Op op) {
    Body *body = builder->body;
    Value value = {.count = lane_count(terms->array.element)};
    Register *totals[2];
    for (int lane = 0; lane < value.count; lane++)
        totals[lane] = start_at(body, identity_of(body, op, terms->type));
    Value element;
    LoopNest nest = open_reduction(builder, terms, &element);
    for (int lane = 0; lane < value.count; lane++)
        fold_into(body, totals[lane], op, element.lanes[lane]);
    close_nest(builder, &nest);
    for (int lane = 0; lane < value.count; lane++)
        value.lanes[lane] = ir_get(body, totals[lane]);
    return value;
}

Inst *count_elements(Body *body, const Place *array) {
    Inst *count = ir_i64(body, 1);
    for (int axis = 0; axis < array->rank; axis++)
        count = ir_binary(body, OP_MULTIPLY, count, array->axes[axis].extent);
    return count;
}

Inst *is_nan(Body *body, Inst *value) {
    return scalar_is_float(value->type)
               ? ir_unary(body, OP_NOT, ir_binary(body, OP_EQUAL, value, value))
               : ir_bool(body, false);
}

void check_not_empty(Builder *builder, Inst *extent, Span span) {
    build_check(builder, ir_binary(builder->body, OP_LESS, ir_i64(builder->body, 0), extent),
                arena_printf(builder->arena, "%s has no value, since its array is empty",
                             quote(builder, span)),
                0, NULL);
}

Inst *identity_of(Body *body, Op op, Scalar type) {
    if (op != OP_MIN && op != OP_MAX)
        return number(body, type, op == OP_MULTIPLY || op == OP_AND);
    if (scalar_is_float(type))
        return ir_real(body, type, op == OP_MIN ? INFINITY : -INFINITY);
    return ir_integer(body, type, op == OP_MIN ? scalar_range(type).high : scalar_range(type).low);
}

// OP_MIN and OP_MAX pass over a NaN, which here must win.
static Inst *find_extreme(Builder *builder, const Terms *terms, Op op, Span span) {
    Body *body = builder->body;
    Scalar type = terms->type;
    bool is_float = scalar_is_float(type);
    for (int axis = 0; axis < terms->array.rank; axis++)
        check_not_empty(builder, terms->array.axes[axis].extent, span);
    Register *best = start_at(body, identity_of(body, op, type));
    Register *saw_nan = is_float ? start_at(body, ir_bool(body, false)) : NULL;
    Value element;
    LoopNest nest = open_reduction(builder, terms, &element);
    fold_into(body, best, op, element.lanes[0]);
    if (is_float)
        fold_into(body, saw_nan, OP_OR, is_nan(body, element.lanes[0]));
    close_nest(builder, &nest);
    Inst *extreme = ir_get(body, best);
    return is_float ? ir_select(body, ir_get(body, saw_nan), ir_real(body, type, NAN), extreme)
                    : extreme;
}

// The position in row-major order of the first element that is `extreme`, or is a NaN.
static Inst *find_first(Builder *builder, const Terms *terms, Inst *extreme) {
    Body *body = builder->body;
    Inst *last = ir_with(body, OP_SUBTRACT, count_elements(body, &terms->array), 1);
    Register *first = start_at(body, last);
    Value element;
    LoopNest nest = open_reduction(builder, terms, &element);
    Inst *position = ir_i64(body, 0);
    for (int axis = 0; axis < nest.rank; axis++)
        position = ir_binary(body, OP_ADD,
                             ir_binary(body, OP_MULTIPLY, position, terms->array.axes[axis].extent),
                             nest.index[axis]);
    Inst *matches = ir_binary(body, OP_OR, ir_binary(body, OP_EQUAL, element.lanes[0], extreme),
                              is_nan(body, element.lanes[0]));
    fold_into(body, first, OP_MIN, ir_select(body, matches, position, last));
    close_nest(builder, &nest);
    return ir_get(body, first);
}

Value reduce_terms(Builder *builder, Reducer reducer, const Terms *terms, Scalar type, Span span) {
    Body *body = builder->body;
    Op pick = reducer == REDUCER_MIN || reducer == REDUCER_ARGMIN ? OP_MIN : OP_MAX;
    locate(builder, span);
    switch (reducer) {
    case REDUCER_SUM: return fold_all(builder, terms, OP_ADD);
    case REDUCER_PRODUCT: return fold_all(builder, terms, OP_MULTIPLY);
    case REDUCER_ANY: return fold_all(builder, terms, OP_OR);
    case REDUCER_ALL: return fold_all(builder, terms, OP_AND);
    case REDUCER_MEAN:
    case REDUCER_VARIANCE:
    case REDUCER_DEVIATION: return find_statistic(builder, reducer, terms, type);
    case REDUCER_MIN:
    case REDUCER_MAX:
        return scalar_value(ir_convert(body, type, find_extreme(builder, terms, pick, span)));
    case REDUCER_ARGMIN:
    case REDUCER_ARGMAX:
        return scalar_value(find_first(builder, terms, find_extreme(builder, terms, pick, span)));
    case NO_REDUCER: break;
    }
    return (Value){.count = 0};
}

Value build_reduction(Builder *builder, const Expr *expr) {
    Place array = build_place(builder, expr->array.operands.items[0]);
    return reduce_terms(builder, expr->array.function->reducer,
                        &(Terms){array, lane_type(array.element)}, lane_type(expr->type),
                        expr->span);
}

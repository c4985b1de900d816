// Translates the builtins that the compiler implements itself.
#include "build/builder.h"

enum { MAX_OPERANDS = 3 };

static Inst *global_id(Builder *builder, int axis, Coordinate groups) {
    Body *body = builder->body;
    Inst *group = ir_convert(body, SCALAR_I64, ir_coordinate(body, groups, axis));
    return ir_binary(body, OP_MULTIPLY, group, builder->block[axis]);
}

static Inst *thread_query(Builder *builder, Primitive which, int axis) {
    Body *body = builder->body;
    Inst *local = ir_coordinate(body, COORDINATE_LOCAL_ID, axis);
    const Function *function = builder->frame->function;
    if (which == PRIMITIVE_GLOBAL_ID || which == PRIMITIVE_LOCAL_ID)
        body->asks_about[axis] |= !function || !function->in_prelude;
    if (which == PRIMITIVE_GLOBAL_ID)
        return ir_binary(body, OP_ADD, global_id(builder, axis, COORDINATE_GROUP_ID),
                         ir_convert(body, SCALAR_I64, local));
    if (which == PRIMITIVE_GLOBAL_SIZE)
        return builder->threads[axis] ? builder->threads[axis]
                                      : global_id(builder, axis, COORDINATE_GROUP_COUNT);
    if (which == PRIMITIVE_LOCAL_SIZE)
        return ir_convert(body, SCALAR_I32, builder->block[axis]);
    if (which == PRIMITIVE_LOCAL_ID)
        return local;
    return ir_coordinate(
        body, which == PRIMITIVE_GROUP_ID ? COORDINATE_GROUP_ID : COORDINATE_GROUP_COUNT, axis);
}

static Inst *build_thread_query(Builder *builder, const Expr *expr) {
    Body *body = builder->body;
    Primitive which = expr->primitive.which;
    Inst *axis = build_scalar(builder, expr->primitive.arguments.items[0]);
    bool is_id =
        which == PRIMITIVE_GLOBAL_ID || which == PRIMITIVE_LOCAL_ID || which == PRIMITIVE_GROUP_ID;
    Inst *result = ir_integer(body, expr->type->scalar, !is_id);
    for (int i = 0; i < MAX_GRID_RANK; i++) {
        Inst *is_this = ir_with(body, OP_EQUAL, axis, i);
        if (is_this != ir_bool(body, false))
            result = ir_select(body, is_this, thread_query(builder, which, i), result);
    }
    locate(builder, expr->span);
    return is_id ? result : mark_value(builder, which, result);
}

Inst *atomic_at(Builder *builder, Primitive which, Place place, Inst *const *values,
                int value_count) {
    Body *body = builder->body;
    if (place.memory->feed || place.memory->formula)
        return read_place(builder, place).lanes[0];
    if (place.memory->choices) {
        Register *old = ir_register(body, place.element->scalar);
        Open branch = ir_if(body, place.memory->chooses_first);
        for (int side = 0; side < 2; side++) {
            Inst *result =
                atomic_at(builder, which, chosen_side(builder, place, side), values, value_count);
            ir_set(body, old, which == PRIMITIVE_ATOMIC_STORE ? values[0] : result);
            ir_else(body, branch);
        }
        ir_close(body, branch);
        return ir_get(body, old);
    }
    Inst *operands[MAX_RANK + 1 + MAX_OPERANDS];
    int count = 0;
    for (int i = 0; i <= place.memory->rank; i++)
        operands[count++] = place.address[i];
    for (int i = 0; i < value_count; i++)
        operands[count++] = values[i];
    Inst *inst = ir_emit(body, OP_ATOMIC, place.element->scalar, count, operands);
    inst->primitive = which;
    inst->memory = place.memory;
    place.memory->written |= which != PRIMITIVE_ATOMIC_LOAD;
    return inst;
}

static Inst *build_atomic(Builder *builder, const Expr *expr) {
    const ExprList *arguments = &expr->primitive.arguments;
    Place place = build_place(builder, arguments->items[0]);
    Inst *values[MAX_OPERANDS] = {0};
    for (int i = 1; i < arguments->count; i++)
        values[i - 1] = build_scalar(builder, arguments->items[i]);
    locate(builder, expr->span);
    return atomic_at(builder, expr->primitive.which, place, values, arguments->count - 1);
}

// A function's inout parameter may turn out to be a local variable, which needs an address for
// this.
static Inst *build_atomic_anywhere(Builder *builder, const Expr *expr) {
    const Expr *target = expr->primitive.arguments.items[0];
    const Place *bound =
        target->kind == EXPR_VARIABLE ? bound_place(builder, target->variable) : NULL;
    if (!bound || !bound->reg)
        return build_atomic(builder, expr);
    Place original = *bound;
    Memory *memory = ir_memory(builder->body, SPACE_LOCAL, target->type->size, target->type->size);
    Place stand_in = place_in(builder, memory, target->type);
    Value value = read_place(builder, original);
    write_place(builder, stand_in, &value);
    bind_place(builder, target->variable, stand_in);
    Inst *result = build_atomic(builder, expr);
    bind_place(builder, target->variable, original);
    value = read_place(builder, stand_in);
    write_place(builder, original, &value);
    return result;
}

static Inst *build_arithmetic(Builder *builder, Primitive which, Scalar type, int count,
                              Inst **operands) {
    Body *body = builder->body;
    if (which == PRIMITIVE_MIN || which == PRIMITIVE_MAX)
        return ir_binary(body, which == PRIMITIVE_MIN ? OP_MIN : OP_MAX, operands[0], operands[1]);
    if (which == PRIMITIVE_MUL_HI)
        return ir_binary(body, OP_MULTIPLY_HIGH, operands[0], operands[1]);
    if (which == PRIMITIVE_ABS && scalar_is_integer(type))
        return ir_binary(body, OP_MAX, operands[0],
                         ir_binary(body, OP_SUBTRACT, ir_zero(body, type), operands[0]));
    if (which == PRIMITIVE_MUL_MOD)
        check_divisor(builder, operands[2]);
    if (which != PRIMITIVE_MUL_MOD || type == SCALAR_U64)
        return ir_math(body, which, type, count, operands);
    Inst *product = ir_binary(body, OP_MULTIPLY, ir_convert(body, SCALAR_U64, operands[0]),
                              ir_convert(body, SCALAR_U64, operands[1]));
    Inst *modulus = ir_convert(body, SCALAR_U64, operands[2]);
    return ir_convert(body, type, ir_binary(body, OP_REMAINDER, product, modulus));
}

static Value build_lanewise(Builder *builder, const Expr *expr, const Value *arguments) {
    int count = expr->primitive.arguments.count;
    Value result = {.count = lane_count(expr->type)};
    for (int lane = 0; lane < result.count; lane++) {
        Inst *operands[MAX_OPERANDS] = {0};
        for (int i = 0; i < count; i++)
            operands[i] = arguments[i].lanes[arguments[i].count == 1 ? 0 : lane];
        result.lanes[lane] = build_arithmetic(builder, expr->primitive.which, lane_type(expr->type),
                                              count, operands);
    }
    return result;
}

static void build_assertion(Builder *builder, const Expr *expr, Inst *condition) {
    const Function *function = builder->frame->function;
    Span span = expr->primitive.arguments.items[0]->span;
    const char *text = arena_printf(builder->arena, "assertion %s failed", quote(builder, span));
    if (function && function->in_prelude)
        text = arena_printf(builder->arena, "%s is not defined for these operands",
                            quote(builder, builder->frame->call->span));
    build_check(builder, condition, text, 0, NULL);
}

static Inst *build_fit(Builder *builder, const Expr *expr, Inst *wide) {
    Body *body = builder->body;
    Scalar type = lane_type(expr->type);
    Inst *fits =
        ir_binary(body, OP_LESS_EQUAL, ir_i64(body, type == SCALAR_I32 ? INT32_MIN : 0), wide);
    if (type != SCALAR_U64)
        fits = ir_binary(
            body, OP_AND, fits,
            ir_with(body, OP_LESS_EQUAL, wide, type == SCALAR_I32 ? INT32_MAX : UINT32_MAX));
    build_check(builder, fits,
                arena_printf(builder->arena, "%s is %s, which does not fit in %s",
                             quote(builder, expr->span), placeholder(builder->arena, 0, SCALAR_I64),
                             expr->type->name),
                1, &wide);
    return ir_convert(body, type, wide);
}

Value build_primitive(Builder *builder, const Expr *expr) {
    Body *body = builder->body;
    Primitive which = expr->primitive.which;
    if (primitive_is(which, ASKS_THREAD))
        return scalar_value(build_thread_query(builder, expr));
    if (primitive_is(which, IS_ATOMIC))
        return scalar_value(build_atomic_anywhere(builder, expr));
    if (which == PRIMITIVE_WORK_DIM)
        return scalar_value(builder->work_dim);

    Value arguments[MAX_OPERANDS] = {0};
    int count = expr->primitive.arguments.count;
    for (int i = 0; i < count; i++)
        arguments[i] = build_value(builder, expr->primitive.arguments.items[i]);
    locate(builder, expr->span);
    if (which == PRIMITIVE_UNIQUE || which == PRIMITIVE_UNSIGNED_IN_CUDA)
        return scalar_value(mark_value(builder, which, arguments[0].lanes[0]));
    if (which == PRIMITIVE_FIT)
        return scalar_value(build_fit(builder, expr, arguments[0].lanes[0]));
    if (which == PRIMITIVE_BITCAST)
        return reinterpret(body, &arguments[0], lane_type(expr->type), lane_count(expr->type));
    if (primitive_is(which, SHUFFLES))
        return build_shuffle(builder, expr, arguments);
    if (primitive_is(which, SYNCHRONISES))
        return scalar_value(ir_sync(body, which,
                                    which == PRIMITIVE_BALLOT ? SCALAR_U32 : SCALAR_I32, count,
                                    arguments[0].lanes));
    if (which != PRIMITIVE_ASSERT)
        return build_lanewise(builder, expr, arguments);
    build_assertion(builder, expr, arguments[0].lanes[0]);
    return (Value){.count = 0};
}

// Translates expressions.
#include "build/builder.h"

#include <kiln/abi.h>

const char *placeholder(Arena *arena, int index, Scalar type) {
    char style = scalar_is_float(type) ? 'f' : type == SCALAR_U64 ? 'u' : 'd';
    return arena_printf(arena, "%c%c%c", KILN_RT_PLACEHOLDER, 'a' + index, style);
}

const char *quote(Builder *builder, Span span) {
    char *text = arena_printf(builder->arena, "`%s`", span_excerpt(builder->arena, span));
    for (char *at = text; *at; at++)
        if (*at == KILN_RT_PLACEHOLDER)
            *at = '?';
    return text;
}

void locate(Builder *builder, Span span) {
    const Frame *frame = builder->frame;
    if (frame->function && frame->function->in_prelude)
        builder->body->site = frame->call;
    else if (span.file)
        builder->body->site =
            NEW(builder->arena, Site, span, frame->function ? frame->function->name : NULL,
                frame->call, frame->locals);
}

void build_check(Builder *builder, Inst *condition, const char *text, int count,
                 Inst *const *values) {
    Body *body = builder->body;
    if (builder->proven) {
        ir_assume(body, condition);
        return;
    }
    Inst *operands[1 + CHECK_VALUES + MAX_RANK] = {condition};
    for (int i = 0; i < CHECK_VALUES; i++) {
        Inst *value = i < count ? values[i] : ir_i64(body, 0);
        operands[1 + i] =
            ir_convert(body, scalar_is_float(value->type) ? SCALAR_F64 : SCALAR_I64, value);
    }
    int indices = builder->on_host ? 0 : builder->kernel->over.count;
    for (int axis = 0; axis < indices; axis++)
        operands[1 + CHECK_VALUES + axis] = builder->indices[axis];
    ir_emit(body, OP_CHECK, SCALAR_BOOL, 1 + CHECK_VALUES + indices, operands)->text = text;
}

void check_divisor(Builder *builder, Inst *divisor) {
    Inst *nonzero = ir_unary(builder->body, OP_NOT, ir_with(builder->body, OP_EQUAL, divisor, 0));
    build_check(builder, nonzero, "integer division by zero", 0, NULL);
}

static Inst *build_shift(Body *body, Op op, Inst *value, Inst *count) {
    int width = scalar_bits(value->type);
    Inst *fits = ir_with(body, OP_BELOW, ir_convert(body, SCALAR_I64, count), width);
    count = ir_convert(body, value->type, count);
    if (op == OP_SHIFT_RIGHT && scalar_is_signed(value->type))
        return ir_binary(body, op, value,
                         ir_select(body, fits, count, ir_integer(body, value->type, width - 1)));
    return ir_select(body, fits, ir_binary(body, op, value, count), ir_zero(body, value->type));
}

static Inst *build_operator(Builder *builder, BinaryOperator op, Inst *left, Inst *right) {
    Body *body = builder->body;
    if ((op == BINARY_DIVIDE || op == BINARY_REMAINDER) && inst_is_integer(left))
        check_divisor(builder, right);
    switch (op) {
    case BINARY_ADD: return ir_binary(body, OP_ADD, left, right);
    case BINARY_SUBTRACT: return ir_binary(body, OP_SUBTRACT, left, right);
    case BINARY_MULTIPLY: return ir_binary(body, OP_MULTIPLY, left, right);
    case BINARY_DIVIDE: return ir_binary(body, OP_DIVIDE, left, right);
    case BINARY_REMAINDER: return ir_binary(body, OP_REMAINDER, left, right);
    case BINARY_AND: return ir_binary(body, OP_AND, left, right);
    case BINARY_OR: return ir_binary(body, OP_OR, left, right);
    case BINARY_XOR: return ir_binary(body, OP_XOR, left, right);
    case BINARY_SHIFT_LEFT: return build_shift(body, OP_SHIFT_LEFT, left, right);
    case BINARY_SHIFT_RIGHT: return build_shift(body, OP_SHIFT_RIGHT, left, right);
    case BINARY_EQUAL: return ir_binary(body, OP_EQUAL, left, right);
    case BINARY_NOT_EQUAL: return ir_unary(body, OP_NOT, ir_binary(body, OP_EQUAL, left, right));
    case BINARY_LESS: return ir_binary(body, OP_LESS, left, right);
    case BINARY_LESS_EQUAL: return ir_binary(body, OP_LESS_EQUAL, left, right);
    case BINARY_GREATER: return ir_binary(body, OP_LESS, right, left);
    case BINARY_GREATER_EQUAL: return ir_binary(body, OP_LESS_EQUAL, right, left);
    }
    return NULL;
}

Inst *mark_value(Builder *builder, Primitive mark, Inst *value) {
    return builder->marked ? ir_math(builder->body, mark, value->type, 1, &value) : value;
}

static Value build_binary(Builder *builder, const Expr *expr) {
    Value left = build_value(builder, expr->binary.left);
    Value right = build_value(builder, expr->binary.right);
    locate(builder, expr->span);
    if (builder->sizing == builder->frame)
        check_exact(builder, expr, expr->binary.op, left.lanes[0], right.lanes[0]);
    for (int lane = 0; lane < left.count; lane++)
        left.lanes[lane] = build_operator(builder, expr->binary.op, left.lanes[lane],
                                          right.lanes[right.count == 1 ? 0 : lane]);
    return left;
}

static Inst *build_sign_change(Body *body, UnaryOperator op, Inst *operand) {
    switch (op) {
    case UNARY_NOT: return ir_unary(body, OP_NOT, operand);
    case UNARY_COMPLEMENT: return ir_with(body, OP_XOR, operand, -1);
    case UNARY_NEGATE: break;
    }
    if (scalar_is_float(operand->type))
        return ir_unary(body, OP_NEGATE, operand);
    return ir_binary(body, OP_SUBTRACT, ir_zero(body, operand->type), operand);
}

static Value build_unary(Builder *builder, const Expr *expr) {
    Value value = build_value(builder, expr->unary.operand);
    if (builder->sizing == builder->frame && expr->unary.op == UNARY_NEGATE)
        check_exact(builder, expr, BINARY_SUBTRACT, ir_zero(builder->body, value.lanes[0]->type),
                    value.lanes[0]);
    for (int lane = 0; lane < value.count; lane++)
        value.lanes[lane] = build_sign_change(builder->body, expr->unary.op, value.lanes[lane]);
    return value;
}

static void build_into(Builder *builder, Place place, const Expr *expr) {
    Value value = build_value(builder, expr);
    if (expr->type->kind != TYPE_VOID)
        write_place(builder, place, &value);
}

static Value build_conditional(Builder *builder, const Expr *expr) {
    if (expr->type->kind == TYPE_VIEW)
        return read_place(builder, choose_between(builder, expr));
    Inst *condition = build_scalar(builder, expr->conditional.condition);
    Place result = new_local(builder, expr->type, NULL);
    locate(builder, expr->conditional.condition->span);
    Open branch = ir_if(builder->body, condition);
    build_into(builder, result, expr->conditional.then);
    ir_else(builder->body, branch);
    build_into(builder, result, expr->conditional.otherwise);
    ir_close(builder->body, branch);
    return read_place(builder, result);
}

static Value build_conversion(Builder *builder, const Expr *expr) {
    if (!lane_count(expr->converted->type))
        return read_as_vector(builder, expr->converted, expr->type);
    Value from = build_value(builder, expr->converted);
    if (builder->sizing == builder->frame && expr->type == type_scalar(SCALAR_I64))
        check_fits_i64(builder, expr, from.lanes[0]);
    Value to = {.count = lane_count(expr->type)};
    for (int lane = 0; lane < to.count; lane++)
        to.lanes[lane] = ir_convert(builder->body, lane_type(expr->type),
                                    from.lanes[from.count == 1 ? 0 : lane]);
    return to;
}

static Value build_composition(Builder *builder, const Expr *expr) {
    Body *body = builder->body;
    const Type *type = expr->type;
    Value value = {.count = lane_count(type)};
    for (int lane = 0; lane < value.count; lane++)
        value.lanes[lane] = lane < expr->parts.count
                                ? build_scalar(builder, expr->parts.items[lane])
                                : ir_zero(body, lane_type(type));
    if (value.count)
        return value;
    value.place = new_local(builder, type, NULL);
    bool is_struct = type->kind == TYPE_STRUCT;
    if (expr->parts.count < (is_struct ? type->fields.count : type->length))
        clear_place(builder, value.place);
    for (int i = 0; i < expr->parts.count; i++) {
        Place part = place_in(builder, value.place.memory, expr->parts.items[i]->type);
        part.address[0] =
            ir_i64(body, is_struct ? type->fields.items[i].offset : i * type->element->size);
        build_into(builder, part, expr->parts.items[i]);
    }
    return value;
}

static Value build_assignment(Builder *builder, const Expr *expr) {
    const Expr *target = expr->assign.target;
    Place place = build_place(builder, target);
    Value value = build_value(builder, expr->assign.value);
    locate(builder, target->span);
    if (target->type == expr->assign.value->type)
        write_place(builder, place, &value);
    else
        write_as_vector(builder, place, target, &value);
    return value;
}

static Value build_read(Builder *builder, const Expr *expr) {
    Place place = build_place(builder, expr);
    if (place.memory)
        locate(builder, expr->span);
    return read_place(builder, place);
}

static Inst *build_constant(Body *body, const Expr *expr) {
    Scalar type = lane_type(expr->type);
    return scalar_is_float(type) ? ir_real(body, type, expr->constant.real)
                                 : ir_integer(body, type, expr->constant.bits);
}

static Inst *build_extent(Builder *builder, const Expr *expr) {
    int axis = expr->subscript.axis;
    return with_rank(builder, build_place(builder, expr->subscript.base), axis + 1)
        .axes[axis]
        .extent;
}

Value build_value(Builder *builder, const Expr *expr) {
    Value value;
    if (builder->frame->hooks && builder->frame->hooks->value(builder, expr, &value))
        return value;
    if (input_place(builder, expr))
        return build_read(builder, expr);
    switch (expr->kind) {
    case EXPR_POISON: break;
    case EXPR_ARRAY: return build_array_node(builder, expr);
    case EXPR_CONSTANT: return scalar_value(build_constant(builder->body, expr));
    case EXPR_FUNCTION:
        return scalar_value(ir_integer(builder->body, SCALAR_I32, expr->function->candidate));
    case EXPR_DATA:
    case EXPR_VARIABLE:
    case EXPR_INDEX:
    case EXPR_SLICE:
    case EXPR_FIELD: return build_read(builder, expr);
    case EXPR_EXTENT: return scalar_value(build_extent(builder, expr));
    case EXPR_UNARY: return build_unary(builder, expr);
    case EXPR_BINARY: return build_binary(builder, expr);
    case EXPR_CONDITIONAL: return build_conditional(builder, expr);
    case EXPR_CONVERT: return build_conversion(builder, expr);
    case EXPR_COMPOSE: return build_composition(builder, expr);
    case EXPR_ASSIGN: return build_assignment(builder, expr);
    case EXPR_CALL: return build_call(builder, expr);
    case EXPR_PRIMITIVE: return build_primitive(builder, expr);
    case EXPR_PRINT: build_print(builder, expr); break;
    case EXPR_SEQUENCE:
        build_statements(builder, &expr->sequence.statements);
        if (expr->sequence.value)
            return build_value(builder, expr->sequence.value);
        break;
    }
    return (Value){.count = 0};
}

Inst *build_scalar(Builder *builder, const Expr *expr) {
    return build_value(builder, expr).lanes[0];
}

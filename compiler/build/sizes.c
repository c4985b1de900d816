// Refuses a call whose extents, geometry or requirements overflow. A size that wrapped could agree
// with a small buffer, or launch nothing and succeed.
#include "build/builder.h"

static Inst *is_negative(Body *body, Inst *value) {
    return ir_with(body, OP_LESS, value, 0);
}

static Inst *product_fits(Body *body, Inst *left, Inst *right) {
    Inst *sign = scalar_is_signed(left->type)
                     ? ir_with(body, OP_SHIFT_RIGHT, ir_binary(body, OP_MULTIPLY, left, right), 63)
                     : ir_zero(body, left->type);
    return ir_binary(body, OP_EQUAL, ir_binary(body, OP_MULTIPLY_HIGH, left, right), sign);
}

// Adding what is not negative makes nothing smaller, and taking it away makes nothing larger.
static Inst *sum_fits(Body *body, bool adds, Inst *left, Inst *right) {
    Inst *result = ir_binary(body, adds ? OP_ADD : OP_SUBTRACT, left, right);
    Inst *goes_back =
        adds ? ir_binary(body, OP_LESS, result, left) : ir_binary(body, OP_LESS, left, result);
    return ir_binary(body, OP_EQUAL, goes_back, is_negative(body, right));
}

static Inst *shift_fits(Body *body, Inst *value, Inst *count) {
    Inst *in_range = ir_with(body, OP_BELOW, ir_convert(body, SCALAR_I64, count), 64);
    count = ir_with(body, OP_AND, ir_convert(body, value->type, count), 63);
    Inst *back =
        ir_binary(body, OP_SHIFT_RIGHT, ir_binary(body, OP_SHIFT_LEFT, value, count), count);
    return ir_binary(body, OP_AND, in_range, ir_binary(body, OP_EQUAL, back, value));
}

void check_exact(Builder *builder, const Expr *expr, BinaryOperator op, Inst *left, Inst *right) {
    static const char *const words[] = {[BINARY_ADD] = "plus",
                                        [BINARY_SUBTRACT] = "minus",
                                        [BINARY_MULTIPLY] = "times",
                                        [BINARY_SHIFT_LEFT] = "shifted by"};
    Body *body = builder->body;
    Arena *arena = builder->arena;
    if ((left->type != SCALAR_I64 && left->type != SCALAR_U64) ||
        (op > BINARY_MULTIPLY && op != BINARY_SHIFT_LEFT))
        return;
    Inst *fits = op == BINARY_MULTIPLY     ? product_fits(body, left, right)
                 : op == BINARY_SHIFT_LEFT ? shift_fits(body, left, right)
                                           : sum_fits(body, op == BINARY_ADD, left, right);
    build_check(builder, fits,
                arena_printf(arena, "%s is %s %s %s, which overflows %s",
                             quote(builder, expr->span), placeholder(arena, 0, left->type),
                             words[op], placeholder(arena, 1, right->type),
                             scalar_info[left->type].name),
                2, (Inst *[]){left, right});
}

void check_fits_i64(Builder *builder, const Expr *expr, Inst *value) {
    if (value->type != SCALAR_U64)
        return;
    locate(builder, expr->span);
    build_check(builder, ir_with(builder->body, OP_LESS_EQUAL, value, INT64_MAX),
                arena_printf(builder->arena, "%s is %s, which overflows i64",
                             quote(builder, expr->span),
                             placeholder(builder->arena, 0, SCALAR_U64)),
                1, &value);
}

// Finds the steps on integers and float literals that an f32 would spoil: those that take away the
// upper digits of a number whose lower ones it has rounded off. They are done in f64.
//
// A value's `inexact_from` is the magnitude that it has when its integer reaches 2^24, or 0 if it
// has no integer that can.
#include "check/scalars/scalars.h"

#include <math.h>

enum { EXACT_IN_F32 = 1 << 24, AFTER_UNKNOWN_FACTOR = 1 << 11 };

bool outgrows_f32(const PendingValue *value) {
    if (!(class_of(value->type) & INTEGERS) || value->open)
        return false;
    Range reach = reach_of(value);
    return reach.low < -EXACT_IN_F32 || reach.high > EXACT_IN_F32;
}

static bool is_position(const Expr *expr) {
    if (expr->kind == EXPR_CONVERT)
        return is_position(expr->converted);
    if (expr->kind == EXPR_VARIABLE)
        return expr->variable->kind == VARIABLE_EXTENT || expr->variable->kind == VARIABLE_INDEX;
    if (expr->kind == EXPR_PRIMITIVE)
        return primitive_is(expr->primitive.which, ASKS_THREAD);
    if (is_array_node(expr, ARRAY_EACH))
        return is_array_node(expr->array.operands.items[0], ARRAY_RANGE);
    return expr->kind == EXPR_EXTENT;
}

// Indices, extents and thread ids count as small.
static bool has_large_leaf(const PendingValue *value) {
    if (value->kind == VALUE_EXPR)
        return outgrows_f32(value) && !is_position(value->expr);
    for (int i = 0; i < value->count; i++)
        if (has_large_leaf(value->operands[i]))
            return true;
    return false;
}

static double inexact_from(const PendingValue *value) {
    return outgrows_f32(value) && has_large_leaf(value) ? EXACT_IN_F32 : value->inexact_from;
}

// Roughly; NaN unless it is made of literals.
static double constant_size(const PendingValue *value) {
    if (value->is_known)
        return fabs((double)value->exact);
    if (value->kind == VALUE_LITERAL)
        return fabs(value->real);
    if (value->kind == VALUE_UNARY)
        return constant_size(value->operands[0]);
    if (value->kind != VALUE_BINARY || value->binary > BINARY_DIVIDE)
        return NAN;
    double right = constant_size(value->operands[1]);
    double left = isnan(right) ? right : constant_size(value->operands[0]);
    return value->binary == BINARY_MULTIPLY ? left * right
           : value->binary == BINARY_DIVIDE ? left / right
                                            : left + right;
}

static bool drops_upper_digits(Checker *checker, const Builtin *builtin) {
    static const char *const names[] = {"fmod", "remainder", "sin",         "cos",
                                        "tan",  "floor",     "ceil",        "trunc",
                                        "rint", "round",     "floor_divide"};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (builtin == find_builtin(checker, names[i]))
            return true;
    return false;
}

// What the operand at `side` makes of its operation's `inexact_from`.
static double follow_operand(PendingValue *operation, int side, double from) {
    if (operation->kind != VALUE_BINARY)
        return operation->kind != VALUE_MATH || operation->builtin->keeps & FLOATS ? from : 0;
    double other = constant_size(operation->operands[!side]);
    if (operation->binary <= BINARY_SUBTRACT) {
        operation->cancels |=
            isnan(other) ? operation->binary == BINARY_SUBTRACT : 2 * other >= from;
        return from;
    }
    if (operation->binary == BINARY_DIVIDE && side == 1)
        return 0;
    if (isnan(other))
        return fmin(from, AFTER_UNKNOWN_FACTOR);
    return operation->binary == BINARY_MULTIPLY ? from * other : from / other;
}

void follow_cancellation(Checker *checker, PendingValue *operation) {
    for (int i = 0; i < operation->count && operation->open == OPEN_FLOAT; i++) {
        double from = inexact_from(operation->operands[i]);
        if (!from)
            continue;
        operation->cancels |= operation->kind == VALUE_MATH && i == 0 &&
                              drops_upper_digits(checker, operation->builtin);
        from = follow_operand(operation, i, from);
        if (from && (!operation->inexact_from || from < operation->inexact_from))
            operation->inexact_from = from;
    }
}

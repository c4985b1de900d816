// Interval arithmetic over one expression. It decides what compiles, so it stays simple enough for
// the manual to describe, and owes nothing to the optimiser.
#include "check/common/nodes.h"

static const Range unbounded = {-((Wide)1 << 100), (Wide)1 << 100};

static Wide least(Wide first, Wide second) {
    return first < second ? first : second;
}

static Wide greatest(Wide first, Wide second) {
    return first > second ? first : second;
}

static Wide magnitude(Range range) {
    return greatest(range.high, -range.low);
}

Range range_of_type(const Type *type) {
    Wide count = (Wide)1 << (type == TYPE(BOOL) ? 1 : 8 * type->size);
    return class_of(type) == SIGNED ? (Range){-count / 2, count / 2 - 1} : (Range){0, count - 1};
}

Range range_join(Range first, Range second) {
    return (Range){least(first.low, second.low), greatest(first.high, second.high)};
}

bool range_fits(Range range, const Type *type) {
    Range whole = range_of_type(type);
    return range.low >= whole.low && range.high <= whole.high;
}

Range range_of_variable(const Variable *variable) {
    if (variable->kind == VARIABLE_EXTENT || variable->kind == VARIABLE_INDEX)
        return (Range){0, INT64_MAX};
    return range_of_type(lane_of(variable->type));
}

static Range product(Range left, Range right) {
    Wide bound = 0;
    if (__builtin_mul_overflow(magnitude(left), magnitude(right), &bound))
        return unbounded;
    Wide corners[] = {left.low * right.high, left.high * right.low, left.high * right.high};
    Range range = {left.low * right.low, left.low * right.low};
    for (int i = 0; i < COUNT_OF(corners); i++)
        range = range_join(range, (Range){corners[i], corners[i]});
    return range;
}

static Range quotient(Range left, Range right) {
    if (right.low < 0 || right.high < 1)
        return (Range){-magnitude(left), magnitude(left)};
    Wide smallest = greatest(right.low, 1);
    return (Range){least(left.low / smallest, left.low / right.high),
                   greatest(left.high / smallest, left.high / right.high)};
}

static Range remainder_range(Range left, Range right) {
    Wide most = greatest(magnitude(right) - 1, 0);
    return (Range){greatest(least(left.low, 0), -most), least(greatest(left.high, 0), most)};
}

// The values with no more significant bits than any of these.
static Range same_width(Range range) {
    Wide high = 0;
    while (high < range.high || -high - 1 > range.low)
        high = 2 * high + 1;
    return (Range){range.low < 0 ? -high - 1 : 0, high};
}

static Range masked(Range left, Range right) {
    if (left.low < 0 && right.low < 0)
        return same_width(range_join(left, right));
    return (Range){
        0, least(left.low < 0 ? right.high : left.high, right.low < 0 ? left.high : right.high)};
}

static Range shifted(BinaryOperator op, Range left, Range count) {
    if (count.low < 0 || count.high > 63)
        return op == BINARY_SHIFT_LEFT ? unbounded
                                       : range_join(left, (Range){left.low < 0 ? -1 : 0, 0});
    if (op == BINARY_SHIFT_LEFT)
        return product(left, (Range){(Wide)1 << count.low, (Wide)1 << count.high});
    return (Range){least(left.low >> count.low, left.low >> count.high),
                   greatest(left.high >> count.low, left.high >> count.high)};
}

Range range_of_operation(BinaryOperator op, Range left, Range right) {
    switch (op) {
    case BINARY_ADD: return (Range){left.low + right.low, left.high + right.high};
    case BINARY_SUBTRACT: return (Range){left.low - right.high, left.high - right.low};
    case BINARY_MULTIPLY: return product(left, right);
    case BINARY_DIVIDE: return quotient(left, right);
    case BINARY_REMAINDER: return remainder_range(left, right);
    case BINARY_AND: return masked(left, right);
    case BINARY_OR:
    case BINARY_XOR: return same_width(range_join(left, right));
    case BINARY_SHIFT_LEFT:
    case BINARY_SHIFT_RIGHT: return shifted(op, left, right);
    case BINARY_EQUAL:
    case BINARY_NOT_EQUAL:
    case BINARY_LESS:
    case BINARY_LESS_EQUAL:
    case BINARY_GREATER:
    case BINARY_GREATER_EQUAL: break;
    }
    return unbounded;
}

static Range range_of_binary(const Expr *expr, VariableRange *variables) {
    if (is_comparison(expr->binary.op))
        return unbounded;
    return range_of_operation(expr->binary.op, range_of(expr->binary.left, variables),
                              range_of(expr->binary.right, variables));
}

static Range range_of_primitive(const Expr *expr, VariableRange *variables) {
    Primitive which = expr->primitive.which;
    if (which == PRIMITIVE_MIN || which == PRIMITIVE_MAX) {
        Range left = range_of(expr->primitive.arguments.items[0], variables);
        Range right = range_of(expr->primitive.arguments.items[1], variables);
        Wide (*pick)(Wide, Wide) = which == PRIMITIVE_MIN ? least : greatest;
        return (Range){pick(left.low, right.low), pick(left.high, right.high)};
    }
    if (which == PRIMITIVE_UNIQUE || which == PRIMITIVE_UNSIGNED_IN_CUDA)
        return range_of(expr->primitive.arguments.items[0], variables);
    if (which == PRIMITIVE_ABS)
        return (Range){0, magnitude(range_of(expr->primitive.arguments.items[0], variables))};
    if (which == PRIMITIVE_POPCOUNT || which == PRIMITIVE_CLZ || which == PRIMITIVE_CTZ)
        return (Range){0, 64};
    if (which == PRIMITIVE_LOCAL_ID || which == PRIMITIVE_LOCAL_SIZE)
        return (Range){which == PRIMITIVE_LOCAL_SIZE,
                       MAX_BLOCK_THREADS - (which == PRIMITIVE_LOCAL_ID)};
    if (primitive_is(which, ASKS_THREAD) || which == PRIMITIVE_WORK_DIM)
        return (Range){which == PRIMITIVE_GROUP_COUNT, range_of_type(expr->type).high};
    return unbounded;
}

static Range range_before_wrapping(const Expr *expr, VariableRange *variables) {
    Range range = unbounded;
    switch (expr->kind) {
    case EXPR_CONSTANT: return (Range){integer_of(expr), integer_of(expr)};
    case EXPR_VARIABLE: return variables(expr->variable);
    case EXPR_EXTENT: return (Range){0, INT64_MAX};
    case EXPR_BINARY: return range_of_binary(expr, variables);
    case EXPR_PRIMITIVE: return range_of_primitive(expr, variables);
    case EXPR_UNARY:
        range = range_of(expr->unary.operand, variables);
        if (expr->unary.op == UNARY_NEGATE)
            return (Range){-range.high, -range.low};
        return expr->unary.op == UNARY_NOT ? unbounded : (Range){~range.high, ~range.low};
    case EXPR_CONDITIONAL:
        return range_join(range_of(expr->conditional.then, variables),
                          range_of(expr->conditional.otherwise, variables));
    case EXPR_CONVERT:
        if (class_of(expr->converted->type) & (INTEGERS | BOOLS))
            range = range_of(expr->converted, variables);
        break;
    case EXPR_POISON:
    case EXPR_DATA:
    case EXPR_FUNCTION:
    case EXPR_INDEX:
    case EXPR_SLICE:
    case EXPR_FIELD:
    case EXPR_COMPOSE:
    case EXPR_ASSIGN:
    case EXPR_CALL:
    case EXPR_PRINT:
    case EXPR_SEQUENCE:
    case EXPR_ARRAY: break;
    }
    return range;
}

Range range_of(const Expr *expr, VariableRange *variables) {
    Range range = range_before_wrapping(expr, variables);
    return range_fits(range, lane_of(expr->type)) ? range : range_of_type(lane_of(expr->type));
}

// Computes with constants, to the same bits as a kernel would.
#include "check/common/nodes.h"

#include <math.h>

Wide integer_of(const Expr *constant) {
    uint64_t bits = constant->constant.bits;
    return class_of(constant->type) == SIGNED ? (Wide)(int64_t)bits : (Wide)bits;
}

bool is_comparison(BinaryOperator op) {
    return op >= BINARY_EQUAL;
}

bool is_shift(BinaryOperator op) {
    return op == BINARY_SHIFT_LEFT || op == BINARY_SHIFT_RIGHT;
}

bool is_bitwise(BinaryOperator op) {
    return op == BINARY_AND || op == BINARY_OR || op == BINARY_XOR;
}

static long double number_of(const Expr *constant) {
    return class_of(constant->type) == FLOATS ? constant->constant.real
                                              : (long double)integer_of(constant);
}

static Wide saturate(long double number, const Type *type) {
    Range range = range_of_type(type);
    if (isnan(number))
        return 0;
    if (number <= (long double)range.low)
        return range.low;
    return number >= (long double)range.high ? range.high : (Wide)number;
}

Expr *fold_convert(Checker *checker, const Expr *operand, const Type *type) {
    if (operand->kind != EXPR_CONSTANT || !is_scalar_of(type, REALS | BOOLS))
        return NULL;
    long double number = number_of(operand);
    if (class_of(type) == FLOATS)
        return make_real(checker, type, number, operand->span);
    if (type == TYPE(BOOL))
        return make_integer(checker, type, number != 0, operand->span);
    Wide whole = class_of(operand->type) == FLOATS ? saturate(number, type) : integer_of(operand);
    return make_integer(checker, type, whole, operand->span);
}

Expr *fold_unary(Checker *checker, UnaryOperator op, const Expr *operand) {
    if (operand->kind != EXPR_CONSTANT)
        return NULL;
    if (class_of(operand->type) == FLOATS)
        return make_real(checker, operand->type, -operand->constant.real, operand->span);
    Wide number = integer_of(operand);
    const Wide results[] = {
        [UNARY_NEGATE] = -number, [UNARY_COMPLEMENT] = ~number, [UNARY_NOT] = !number};
    return make_integer(checker, operand->type, results[op], operand->span);
}

static bool fold_comparison(BinaryOperator op, long double left, long double right) {
    const bool results[] = {
        [BINARY_EQUAL] = left == right,    [BINARY_NOT_EQUAL] = left != right,
        [BINARY_LESS] = (left < right),    [BINARY_LESS_EQUAL] = left <= right,
        [BINARY_GREATER] = (left > right), [BINARY_GREATER_EQUAL] = left >= right};
    return results[op];
}

// An f64 has over twice an f32's digits, so rounding twice gives what rounding once would.
static double fold_float(BinaryOperator op, double left, double right) {
    const double results[] = {[BINARY_ADD] = left + right,
                              [BINARY_SUBTRACT] = left - right,
                              [BINARY_MULTIPLY] = left * right,
                              [BINARY_DIVIDE] = left / right};
    return results[op];
}

static Wide fold_integer(BinaryOperator op, Wide left, Wide right, int64_t width) {
    bool in_width = right >= 0 && right < width;
    const Wide results[] = {
        [BINARY_ADD] = left + right,
        [BINARY_SUBTRACT] = left - right,
        [BINARY_MULTIPLY] = (Wide)((uint64_t)left * (uint64_t)right),
        [BINARY_DIVIDE] = right ? left / right : 0,
        [BINARY_REMAINDER] = right ? left % right : 0,
        [BINARY_AND] = left & right,
        [BINARY_OR] = left | right,
        [BINARY_XOR] = left ^ right,
        [BINARY_SHIFT_LEFT] = in_width ? (Wide)((uint64_t)left << right) : 0,
        [BINARY_SHIFT_RIGHT] = left >> (in_width ? right : 64),
    };
    return results[op];
}

Expr *fold_binary(Checker *checker, BinaryOperator op, const Expr *left, const Expr *right) {
    if (left->kind != EXPR_CONSTANT || right->kind != EXPR_CONSTANT)
        return NULL;
    const Type *type = left->type;
    if (is_comparison(op))
        return make_integer(checker, TYPE(BOOL),
                            fold_comparison(op, number_of(left), number_of(right)), left->span);
    if (class_of(type) == FLOATS)
        return make_real(checker, type, fold_float(op, left->constant.real, right->constant.real),
                         left->span);
    if ((op == BINARY_DIVIDE || op == BINARY_REMAINDER) && integer_of(right) == 0)
        return NULL;
    return make_integer(checker, type,
                        fold_integer(op, integer_of(left), integer_of(right), 8 * type->size),
                        left->span);
}

static double least_float(double left, double right) {
    if (left == right)
        return signbit(left) ? left : right;
    return isnan(right) || left < right ? left : right;
}

static double greatest_float(double left, double right) {
    return -least_float(-left, -right);
}

static double reciprocal_root(double number) {
    return 1 / sqrt(number);
}

static const struct {
    double (*one)(double);
    double (*two)(double, double);
} float_functions[PRIMITIVE_MAX + 1] = {
    [PRIMITIVE_SIN] = {.one = sin},         [PRIMITIVE_COS] = {.one = cos},
    [PRIMITIVE_TAN] = {.one = tan},         [PRIMITIVE_ASIN] = {.one = asin},
    [PRIMITIVE_ACOS] = {.one = acos},       [PRIMITIVE_ATAN] = {.one = atan},
    [PRIMITIVE_ATAN2] = {.two = atan2},     [PRIMITIVE_SINH] = {.one = sinh},
    [PRIMITIVE_COSH] = {.one = cosh},       [PRIMITIVE_TANH] = {.one = tanh},
    [PRIMITIVE_ASINH] = {.one = asinh},     [PRIMITIVE_ACOSH] = {.one = acosh},
    [PRIMITIVE_ATANH] = {.one = atanh},     [PRIMITIVE_HYPOT] = {.two = hypot},
    [PRIMITIVE_EXP] = {.one = exp},         [PRIMITIVE_EXP2] = {.one = exp2},
    [PRIMITIVE_EXP10] = {.one = exp10},     [PRIMITIVE_EXPM1] = {.one = expm1},
    [PRIMITIVE_LOG] = {.one = log},         [PRIMITIVE_LOG2] = {.one = log2},
    [PRIMITIVE_LOG10] = {.one = log10},     [PRIMITIVE_LOG1P] = {.one = log1p},
    [PRIMITIVE_POW] = {.two = pow},         [PRIMITIVE_CBRT] = {.one = cbrt},
    [PRIMITIVE_FMOD] = {.two = fmod},       [PRIMITIVE_ERF] = {.one = erf},
    [PRIMITIVE_ERFC] = {.one = erfc},       [PRIMITIVE_TGAMMA] = {.one = tgamma},
    [PRIMITIVE_LGAMMA] = {.one = lgamma},   [PRIMITIVE_RSQRT] = {.one = reciprocal_root},
    [PRIMITIVE_SQRT] = {.one = sqrt},       [PRIMITIVE_FLOOR] = {.one = floor},
    [PRIMITIVE_CEIL] = {.one = ceil},       [PRIMITIVE_TRUNC] = {.one = trunc},
    [PRIMITIVE_RINT] = {.one = rint},       [PRIMITIVE_ROUND] = {.one = round},
    [PRIMITIVE_ABS] = {.one = fabs},        [PRIMITIVE_COPYSIGN] = {.two = copysign},
    [PRIMITIVE_MIN] = {.two = least_float}, [PRIMITIVE_MAX] = {.two = greatest_float},
};

static Expr *fold_float_primitive(Checker *checker, const Expr *call, bool approximate) {
    Primitive which = precise_form(call->primitive.which);
    const ExprList *arguments = &call->primitive.arguments;
    if (!primitive_is(which, OF_FLOATS) || (!approximate && primitive_is(which, INEXACT_MATH)))
        return NULL;
    double x = arguments->items[0]->constant.real;
    double y = arguments->count > 1 ? (double)number_of(arguments->items[1]) : 0;
    double result = 0;
    if (which == PRIMITIVE_FMA) {
        double z = arguments->items[2]->constant.real;
        result = call->type == TYPE(F32) ? fmaf((float)x, (float)y, (float)z) : fma(x, y, z);
    } else if (which == PRIMITIVE_FAST_DIVIDE) {
        result = x / y;
    } else if (which == PRIMITIVE_LDEXP) {
        result = ldexp(x, (int)y);
    } else {
        result = arguments->count == 1 ? float_functions[which].one(x)
                                       : float_functions[which].two(x, y);
    }
    return make_real(checker, call->type, result, call->span);
}

static Expr *fold_integer_primitive(Checker *checker, const Expr *call) {
    Primitive which = call->primitive.which;
    const ExprList *arguments = &call->primitive.arguments;
    if (!primitive_is(which, OF_INTEGERS))
        return NULL;
    Wide x = integer_of(arguments->items[0]);
    Wide y = integer_of(arguments->items[arguments->count - 1]);
    uint64_t bits = bits_of(arguments->items[0]);
    int width = 8 * (int)arguments->items[0]->type->size;
    const Wide results[] = {
        [PRIMITIVE_ABS] = x < 0 ? -x : x,
        [PRIMITIVE_MIN] = x < y ? x : y,
        [PRIMITIVE_MAX] = x > y ? x : y,
        [PRIMITIVE_POPCOUNT] = __builtin_popcountll(bits),
        [PRIMITIVE_CLZ] = bits ? __builtin_clzll(bits) - (64 - width) : width,
        [PRIMITIVE_CTZ] = bits ? __builtin_ctzll(bits) : width,
    };
    return make_integer(checker, call->type, results[which], call->span);
}

// A constant keeps no NaN's payload, so a cast from or to one waits for run time.
static Expr *fold_bitcast(Checker *checker, const Expr *call, bool approximate) {
    const Expr *operand = call->primitive.arguments.items[0];
    Expr *result = constant_from_bits(checker, call->type, bits_of(operand), call->span);
    return !approximate && (isnan(number_of(operand)) || isnan(number_of(result))) ? NULL : result;
}

Expr *fold_primitive(Checker *checker, const Expr *call, bool approximate) {
    const ExprList *arguments = &call->primitive.arguments;
    if (arguments->count == 0 || call->type->kind != TYPE_SCALAR)
        return NULL;
    LIST_EACH (argument, arguments)
        if ((*argument)->kind != EXPR_CONSTANT)
            return NULL;
    if (call->primitive.which == PRIMITIVE_BITCAST)
        return fold_bitcast(checker, call, approximate);
    if (call->primitive.which == PRIMITIVE_FIT)
        return range_fits(range_of(arguments->items[0], range_of_variable), call->type)
                   ? fold_convert(checker, arguments->items[0], call->type)
                   : NULL;
    if (class_of(arguments->items[0]->type) == FLOATS)
        return fold_float_primitive(checker, call, approximate);
    return fold_integer_primitive(checker, call);
}

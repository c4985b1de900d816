// Turns a value into an expression, once its use says which type it is wanted in.
#include "check/scalars/scalars.h"

#include <math.h>
#include <string.h>

static Expr *refuse_literal(Checker *checker, const PendingValue *value, const Type *type) {
    const char *text = excerpt(checker, value->span);
    const char *fix = "use a wider type";
    if (class_of(type) & INTEGERS)
        fix = phrase(checker, "use a type that holds it, or write (%s)%s to let it wrap",
                     type->name, text);
    if (value->open == OPEN_INTEGER && !strchr("-'0123456789", text[0]))
        text = phrase(checker, "`%s`, which is %.0Lf,", text, (long double)value->exact);
    return reject(checker, value->span, fix, "%s does not fit in %s", text, type->name)->expr;
}

static Expr *compute_literal(Checker *checker, const PendingValue *value, const Type *type) {
    if (class_of(type) & INTEGERS) {
        bool fits = range_fits(value->hull, type) ||
                    (value->is_mask && value->exact < 0 && fits_as_bits(value->hull, type));
        return fits ? make_integer(checker, type, value->exact, value->span)
                    : refuse_literal(checker, value, type);
    }
    Expr *constant =
        make_real(checker, type, type == TYPE(F32) ? value->single : value->real, value->span);
    if (type == TYPE(F32) ? isinf(value->single) && !isinf(value->real)
                          : float_overflows(type->scalar, value->real))
        return refuse_literal(checker, value, type);
    if (constant->constant.real == 0 && value->real != 0 && !checker->current->dead)
        complain(checker, value->span, "use a larger number, or a wider type",
                 "%s is too small for %s, and becomes 0", excerpt(checker, value->span),
                 type->name);
    return constant;
}

static Expr *compute_any(Checker *checker, PendingValue *value, const Type *wanted);

// An operand of integer arithmetic has not met a float, even if that arithmetic is done in one.
static Expr *compute_operand(Checker *checker, const PendingValue *value, int position,
                             const Type *type) {
    Expr *operand = (class_of(value->type) & INEXACT ? compute : compute_any)(
        checker, value->operands[position], type);
    return make_convert(checker, operand, with_lanes_of(checker, type, value->type));
}

// Arrays round each product, as NumPy does, or `x * s - max(x * s)` would not reach 0.
static bool fuses(Checker *checker, const PendingValue *sum, int side, const Type *type) {
    const PendingValue *value = sum->operands[side];
    const Kernel *kernel = checker->current->kernel;
    return value->kind == VALUE_BINARY && value->binary == BINARY_MULTIPLY &&
           class_of(value->type) == FLOATS && working_type(value, type) == type &&
           ((kernel && kernel->fast_math) || !follows_numpy(checker, sum));
}

static Expr *compute_fused(Checker *checker, const PendingValue *sum, int side, const Type *type) {
    PendingValue *product = sum->operands[side];
    Expr *addend = side == 1 ? compute_operand(checker, sum, 0, type) : NULL;
    Expr *first = compute_as(checker, product->operands[0], type, sum->type);
    Expr *second = compute_as(checker, product->operands[1], type, sum->type);
    StmtList statements = {0};
    if (side == 0)
        addend = compute_operand(checker, sum, 1, type);
    else if (has_effects(first) || has_effects(second) || has_effects(addend))
        addend = hoist(checker, &statements, addend);
    Expr **negated = side == 0 ? &addend : &first;
    if (sum->binary == BINARY_SUBTRACT)
        *negated = make_unary(checker, UNARY_NEGATE, *negated, (*negated)->span);
    Expr *fused = make_primitive(checker, PRIMITIVE_FMA, with_lanes_of(checker, type, sum->type),
                                 EXPRS(checker, first, second, addend), sum->span);
    return make_sequence(checker, statements, fused, sum->span);
}

static Expr *compute_complex(Checker *checker, const PendingValue *value, const Type *type) {
    Expr *sides[2];
    for (int i = 0; i < 2; i++) {
        PendingValue *operand = value->operands[i];
        sides[i] = compute(checker, operand, type_is_complex(operand->type) ? type : type->element);
    }
    return complex_binary(checker, value->binary, sides[0], sides[1], value->span);
}

static bool divides_across_signs(const PendingValue *value, const Type *type) {
    BinaryOperator op = value->binary;
    const PendingValue *left = value->operands[0];
    const PendingValue *right = value->operands[1];
    bool divides = op == BINARY_DIVIDE || op == BINARY_REMAINDER;
    return divides && class_of(value->type) & INTEGERS && have_mixed_signs(left, right) &&
           (lane_of(left->type) == TYPE(U64) || lane_of(right->type) == TYPE(U64)) &&
           !((left->crosses_signs || right->crosses_signs) && type == TYPE(F64));
}

static Expr *compute_binary(Checker *checker, PendingValue *value, const Type *type) {
    BinaryOperator op = value->binary;
    if (type_is_complex(type))
        return compute_complex(checker, value, type);
    if (type == TYPE(F64) && is_sum_across_signs(value))
        return sum_across_signs(checker, value);
    if (divides_across_signs(value, type))
        return divide_across_signs(checker, value, type);
    for (int side = 0; side < 2 && class_of(type) == FLOATS && op <= BINARY_SUBTRACT; side++)
        if (fuses(checker, value, side, type))
            return compute_fused(checker, value, side, type);
    Expr *left = compute_operand(checker, value, 0, type);
    const Type *right_type = is_shift(op) ? promoted(lane_of(value->operands[1]->type)) : type;
    Expr *right = compute_operand(checker, value, 1, right_type);
    if ((op == BINARY_DIVIDE || op == BINARY_REMAINDER) && class_of(type) & INTEGERS &&
        right->kind == EXPR_CONSTANT && right->constant.bits == 0 && !checker->current->dead)
        return reject(checker, value->span, NULL, "this divides an integer by zero")->expr;
    if (value->rounds_down && class_of(type) == SIGNED)
        return divide_down(checker, left, right, value->span);
    Expr *result = make_binary(checker, op, left, right, value->span);
    if (op == BINARY_DIVIDE && class_of(value->type) & INTEGERS && type == TYPE(F64))
        return make_primitive(checker, value->rounds_down ? PRIMITIVE_FLOOR : PRIMITIVE_TRUNC,
                              result->type, EXPRS(checker, result), value->span);
    return result;
}

static Expr *compute_choice(Checker *checker, const PendingValue *value, const Type *type) {
    Expr *sides[2];
    for (int i = 0; i < 2; i++) {
        bool dead = value->condition->kind == EXPR_CONSTANT &&
                    value->condition->constant.bits == (uint64_t)i;
        checker->current->dead += dead;
        sides[i] = compute_operand(checker, value, i, type);
        checker->current->dead -= dead;
    }
    return make_conditional(checker, value->condition, sides[0], sides[1], value->span);
}

static Expr *compute_in(Checker *checker, PendingValue *value, const Type *type) {
    Expr *operand = NULL;
    switch (value->kind) {
    case VALUE_EXPR: break;
    case VALUE_LITERAL: return compute_literal(checker, value, type);
    case VALUE_UNARY:
        operand = compute_operand(checker, value, 0, type);
        return type_is_complex(type) ? complex_negate(checker, operand, value->span)
                                     : make_unary(checker, value->unary, operand, value->span);
    case VALUE_BINARY: return compute_binary(checker, value, type);
    case VALUE_CHOICE: return compute_choice(checker, value, type);
    case VALUE_MATH: return compute_math(checker, value, type);
    }
    return value->expr;
}

static Expr *compute_any(Checker *checker, PendingValue *value, const Type *wanted) {
    if (is_poisoned(value))
        return value->expr;
    const Type *type = working_type(value, wanted);
    if (value->wider && type != value->type)
        return compute_any(checker, value->wider, wanted);
    if (value->is_known && class_of(type) & INTEGERS &&
        range_fits((Range){value->exact, value->exact}, type))
        value->expr = make_integer(checker, type, value->exact, value->span);
    else
        value->expr = compute_in(checker, value, type);
    Expr *result = value->expr;
    if (value->must_be_natural)
        result = make_primitive(checker, PRIMITIVE_UNSIGNED_IN_CUDA, result->type,
                                EXPRS(checker, result), value->span);
    return make_convert(checker, result, with_lanes_of(checker, wanted, value->type));
}

Expr *compute(Checker *checker, PendingValue *value, const Type *wanted) {
    if (class_of(wanted) & INEXACT &&
        (refuse_inherited_quotient(checker, value, wanted) || refuse_wrapped_float(checker, value)))
        return make_poison(checker, value->span);
    return compute_any(checker, value, wanted);
}

Expr *compute_for_cast(Checker *checker, PendingValue *value, const Type *wanted) {
    bool is_wide = class_of(wanted) & INEXACT || wanted->size == 8;
    if (value->open == OPEN_FLOAT || !is_wide)
        return as_expr(checker, value);
    // A literal need not fit the type that it is cast to.
    return compute_any(checker, value,
                       value->open ? index_type(value) : working_type(value, wanted));
}

Expr *compute_as(Checker *checker, PendingValue *value, const Type *wanted, const Type *model) {
    return make_convert(checker, compute(checker, value, wanted),
                        with_lanes_of(checker, wanted, model));
}

Expr *as_expr(Checker *checker, PendingValue *value) {
    return value->kind == VALUE_EXPR ? value->expr : compute(checker, value, lane_of(value->type));
}

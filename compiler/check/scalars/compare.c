// Comparisons and conditions. Integers compare by value, whatever their signs.
#include "check/mistakes/mistakes.h"
#include "check/scalars/scalars.h"

static bool is_equality(BinaryOperator op) {
    return op == BINARY_EQUAL || op == BINARY_NOT_EQUAL;
}

// One side is a u64 and the other may be negative, so no type holds both.
static Expr *compare_across_signs(Checker *checker, BinaryOperator op, Expr *left, Expr *right,
                                  Span span) {
    StmtList statements = {0};
    left = hoist(checker, &statements, left);
    right = hoist(checker, &statements, right);
    bool left_is_signed = class_of(left->type) == SIGNED;
    Expr *signed_side = left_is_signed ? left : right;
    Expr *zero = make_zero(checker, signed_side->type, span);
    Expr *negative = make_integer(checker, signed_side->type, -1, span);
    Expr *if_negative = left_is_signed ? make_binary(checker, op, negative, zero, span)
                                       : make_binary(checker, op, zero, negative, span);
    Expr *if_not = make_binary(checker, op, make_convert(checker, left, TYPE(U64)),
                               make_convert(checker, right, TYPE(U64)), span);
    Expr *is_negative = make_binary(checker, BINARY_LESS, signed_side, zero, span);
    return make_sequence(checker, statements,
                         make_conditional(checker, is_negative, if_negative, if_not, span), span);
}

// A sum that wraps may well be a checksum, which is compared with an unsigned one for equality.
static bool is_compared_exactly(BinaryOperator op, const PendingValue *value,
                                const PendingValue *other) {
    if (value->crosses_signs)
        return !is_equality(op) || may_be_negative(other);
    return value->has_product;
}

// An open integer takes the other side's type if it fits, and otherwise keeps its own.
static Expr *compute_side(Checker *checker, BinaryOperator op, PendingValue *value,
                          const PendingValue *other) {
    const Type *type = promoted(other->type);
    Range range = value->is_known && value->kind == VALUE_UNARY ? value->leaves : value->hull;
    if (!value->open || !range_fits(range, type))
        type = type->size == 8 || is_compared_exactly(op, value, other) ? index_type(value)
                                                                        : promoted(value->type);
    else if (is_compared_exactly(op, value, other) && value->overflows)
        type = TYPE(I64);
    else if (other->open)
        type = common_type(type, value->type);
    return compute(checker, value, type);
}

static Expr *compare_integers(Checker *checker, BinaryOperator op, PendingValue *left_value,
                              PendingValue *right_value, Span span) {
    suspect_comparison(checker, op, left_value, right_value, span);
    Expr *left = compute_side(checker, op, left_value, right_value);
    Expr *right = compute_side(checker, op, right_value, left_value);
    if (is_poison(left) || is_poison(right))
        return make_poison(checker, span);
    const Type *type = common_type(left->type, right->type);
    const Expr *signed_side = class_of(left->type) == SIGNED ? left : right;
    if (!type_holds(type, signed_side->type) && range_of(signed_side, range_of_variable).low < 0) {
        if (type == TYPE(U64))
            return compare_across_signs(checker, op, left, right, span);
        type = TYPE(I64);
    }
    return make_binary(checker, op, make_convert(checker, left, type),
                       make_convert(checker, right, type), span);
}

// The other side is what it is in f32, and only the comparison is wider.
static Expr *compute_compared(Checker *checker, PendingValue *value, const Type *type,
                              bool widens) {
    Expr *side = compute(checker, value, outgrows_f32(value) && widens ? TYPE(F64) : type);
    return widens ? make_convert(checker, side, TYPE(F64)) : side;
}

Expr *compare(Checker *checker, BinaryOperator op, PendingValue *left, PendingValue *right,
              Span span) {
    bool by_identity = left->type->kind == TYPE_FUNCTION || left->type == TYPE(BOOL);
    if (is_equality(op) && by_identity && left->type == right->type)
        return make_binary(checker, op, as_expr(checker, left), as_expr(checker, right), span);
    if (is_poisoned(left = require_number(checker, left)) ||
        is_poisoned(right = require_number(checker, right)))
        return make_poison(checker, span);
    unsigned classes = class_of(left->type) | class_of(right->type);
    if (left->type->kind == TYPE_VECTOR || right->type->kind == TYPE_VECTOR)
        return reject(checker, span, "compare a lane, such as v[0] or v.x",
                      "vectors cannot be compared")
            ->expr;
    if (classes & COMPLEXES && !is_equality(op))
        return reject(checker, span, "compare abs(z) or z.real", "complex numbers have no order")
            ->expr;
    if (!(classes & INEXACT))
        return compare_integers(checker, op, left, right, span);
    Openness open = CLOSED;
    const Type *type = meeting_type(left, right, &open);
    bool widens = type == TYPE(F32) && (outgrows_f32(left) || outgrows_f32(right));
    Expr *first = compute_compared(checker, left, type, widens);
    Expr *second = compute_compared(checker, right, type, widens);
    return classes & COMPLEXES ? complex_binary(checker, op, first, second, span)
                               : make_binary(checker, op, first, second, span);
}

Expr *as_condition(Checker *checker, PendingValue *value) {
    if (type_is_complex(value->type) || value->type->kind == TYPE_VECTOR)
        return compare(checker, BINARY_NOT_EQUAL, value, integer_literal(checker, 0, value->span),
                       value->span);
    return make_convert(checker, as_expr(checker, require_number(checker, value)), TYPE(BOOL));
}

Expr *check_condition(Checker *checker, const TermSyntax *term) {
    suspect_condition(checker, term);
    return as_condition(checker, check_value(checker, term));
}

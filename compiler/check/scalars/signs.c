// Arithmetic that mixes signs, and the places where CUDA C's signs are not Kiln's.
#include "check/scalars/scalars.h"

enum { HALF_BITS = 32 };

bool have_mixed_signs(const PendingValue *left, const PendingValue *right) {
    if (class_of(left->type) == UNSIGNED && class_of(right->type) == SIGNED)
        return have_mixed_signs(right, left);
    return class_of(right->type) == UNSIGNED && may_be_negative(left) &&
           class_of(common_type(lane_of(left->type), lane_of(right->type))) == UNSIGNED;
}

PendingValue *signed_beside(Checker *checker, PendingValue *value, const Type *met) {
    if (!value->crosses_signs || lane_of(value->type) != TYPE(U32) || lane_of(met) != TYPE(U64))
        return value;
    Expr *computed = compute(checker, value, TYPE(I64));
    if (is_poison(computed))
        return value;
    PendingValue *wide = with_lineage(checker, computed, value);
    wide->lineage.narrow = TYPE(U32);
    return wide;
}

Expr *with_constant(Checker *checker, BinaryOperator op, Expr *left, Wide constant) {
    Expr *right = make_integer(checker, lane_of(left->type), constant, left->span);
    return make_binary(checker, op, left, make_convert(checker, right, left->type), left->span);
}

static Expr *as_lanes_of(Checker *checker, Expr *expr, const Type *lane) {
    return make_convert(checker, expr, with_lanes_of(checker, lane, expr->type));
}

PendingValue *magnitude_of(Checker *checker, PendingValue *value) {
    Expr *wide = compute(checker, value, TYPE(I64));
    Expr *size =
        make_primitive(checker, PRIMITIVE_ABS, wide->type, EXPRS(checker, wide), value->span);
    return as_value(checker, as_lanes_of(checker, size, TYPE(U64)));
}

bool is_long_across_signs(const PendingValue *value) {
    return value->crosses_signs && lane_of(value->type) == TYPE(U64);
}

bool is_sum_across_signs(const PendingValue *value) {
    if (!is_long_across_signs(value) || value->kind != VALUE_BINARY ||
        value->binary > BINARY_SUBTRACT)
        return false;
    for (int i = 0; i < 2; i++)
        if (is_long_across_signs(value->operands[i]) && !is_sum_across_signs(value->operands[i]))
            return false;
    return true;
}

typedef struct Halves {
    Expr *high, *low;
} Halves;

// The sums of the terms' upper and lower halves, which an i64 holds exactly.
static Halves sum_halves(Checker *checker, StmtList *statements, PendingValue *value,
                         const Type *model) {
    if (is_sum_across_signs(value)) {
        Halves left = sum_halves(checker, statements, value->operands[0], model);
        Halves right = sum_halves(checker, statements, value->operands[1], model);
        return (Halves){make_binary(checker, value->binary, left.high, right.high, value->span),
                        make_binary(checker, value->binary, left.low, right.low, value->span)};
    }
    const Type *wide = lane_of(value->type) == TYPE(U64) ? TYPE(U64) : TYPE(I64);
    Expr *term = hoist(checker, statements, compute_as(checker, value, wide, model));
    if (is_poison(term))
        return (Halves){term, term};
    Expr *high = with_constant(checker, BINARY_SHIFT_RIGHT, term, HALF_BITS);
    Expr *low = with_constant(checker, BINARY_AND, term, UINT32_MAX);
    return (Halves){as_lanes_of(checker, high, TYPE(I64)), as_lanes_of(checker, low, TYPE(I64))};
}

Expr *sum_across_signs(Checker *checker, PendingValue *sum) {
    StmtList statements = {0};
    Halves halves = sum_halves(checker, &statements, sum, sum->type);
    if (is_poison(halves.high))
        return halves.high;
    Expr *high = as_lanes_of(checker, halves.high, TYPE(F64));
    Expr *low = as_lanes_of(checker, halves.low, TYPE(F64));
    Expr *scale =
        make_convert(checker, make_real(checker, TYPE(F64), 0x1p32L, sum->span), high->type);
    Expr *result = make_primitive(checker, PRIMITIVE_FMA, high->type,
                                  EXPRS(checker, high, scale, low), sum->span);
    return make_sequence(checker, statements, result, sum->span);
}

// Divides the magnitudes, and multiplies by the sign.
static Expr *divide_magnitudes(Checker *checker, const PendingValue *operation, Expr **sides,
                               const Type *type) {
    BinaryOperator op = operation->binary;
    Span span = operation->span;
    int with_sign = class_of(sides[1]->type) == SIGNED;
    Expr *below = with_constant(checker, BINARY_SHIFT_RIGHT, sides[with_sign], 63);
    Expr *sign = with_constant(checker, BINARY_OR, below, 1);
    sides[with_sign] = as_lanes_of(
        checker, make_binary(checker, BINARY_MULTIPLY, sides[with_sign], sign, span), TYPE(U64));
    Expr *size = make_binary(checker, op, sides[0], sides[1], span);
    if (operation->rounds_down) {
        Expr *rest = make_binary(checker, BINARY_REMAINDER, sides[0], sides[1], span);
        Expr *most = as_lanes_of(checker, with_constant(checker, BINARY_AND, below, 1), TYPE(U64));
        Expr *step =
            make_primitive(checker, PRIMITIVE_MIN, rest->type, EXPRS(checker, rest, most), span);
        size = make_binary(checker, BINARY_ADD, size, step, span);
    }
    Expr *result = as_lanes_of(checker, size, type);
    if (op == BINARY_REMAINDER && with_sign == 1)
        return result;
    return make_binary(checker, BINARY_MULTIPLY, result, as_lanes_of(checker, sign, type), span);
}

Expr *divide_across_signs(Checker *checker, const PendingValue *operation, const Type *type) {
    StmtList statements = {0};
    Expr *sides[2];
    for (int i = 0; i < 2; i++) {
        PendingValue *operand = operation->operands[i];
        const Type *wide = class_of(operand->type) == SIGNED ? TYPE(I64) : TYPE(U64);
        sides[i] = hoist(checker, &statements, compute_as(checker, operand, wide, operation->type));
        if (is_poison(sides[i]))
            return sides[i];
    }
    Expr *result = divide_magnitudes(checker, operation, sides, type);
    return make_sequence(checker, statements, result, operation->span);
}

static bool is_below_i64(const PendingValue *value) {
    return value->lineage.is_total ||
           (class_of(value->type) & (INTEGERS | BOOLS) && lane_of(value->type) != TYPE(U64));
}

PendingValue *signed_total(Checker *checker, PendingValue *value, const PendingValue *other) {
    if (!value->lineage.is_total || !is_below_i64(other))
        return value;
    Expr *computed = copy_expr(checker, compute(checker, value, TYPE(I64)), value->span);
    PendingValue *wide = with_lineage(checker, computed, value);
    wide->lineage.narrow = TYPE(U64);
    wide->lineage.is_total = false;
    return wide;
}

// The product of two totals may need the last bit.
void follow_totals(PendingValue *operation) {
    const PendingValue *left = operation->operands[0];
    const PendingValue *right = operation->operands[1];
    bool squares =
        operation->binary == BINARY_MULTIPLY && left->lineage.is_total && right->lineage.is_total;
    operation->lineage.is_total = operation->type == TYPE(U64) &&
                                  operation->binary <= BINARY_DIVIDE && is_below_i64(left) &&
                                  is_below_i64(right) && !squares;
}

// The first thread's difference is negative, whatever positive number is taken away.
static bool falls_below_zero(const PendingValue *minuend, const PendingValue *subtrahend) {
    Range taken = reach_of(subtrahend);
    return minuend->lineage.id_use && !subtrahend->lineage.id_use && taken.high > 0 &&
           reach_of(minuend).low < (taken.low > 1 ? taken.low : 1);
}

static void refuse_signed_hash(Checker *checker, const PendingValue *hash) {
    complain(
        checker, hash->span, "write u after the large factor, so that the product is a u32",
        "`%s` wraps to negative numbers here, but not in CUDA C, whose thread ids are unsigned",
        excerpt(checker, hash->span));
}

void follow_thread_ids(Checker *checker, PendingValue *operation) {
    PendingValue *left = operation->operands[0];
    PendingValue *right = operation->operands[1];
    BinaryOperator op = operation->binary;
    IdUse most =
        left->lineage.id_use > right->lineage.id_use ? left->lineage.id_use : right->lineage.id_use;
    if (!most || operation->type != TYPE(I32))
        return;
    bool sees_sign = op == BINARY_DIVIDE || op == BINARY_REMAINDER || op == BINARY_SHIFT_RIGHT;
    if (sees_sign && left->lineage.id_use == ID_HASH && left->overflows)
        refuse_signed_hash(checker, left);
    left->must_be_natural |= op == BINARY_REMAINDER && left->lineage.id_use == ID_DIFFERENCE;
    IdUse *use = &operation->lineage.id_use;
    *use = most == ID_HASH && !sees_sign ? ID_HASH : ID_TERM;
    if (op == BINARY_MULTIPLY && (is_hash_factor(left) || is_hash_factor(right)))
        *use = ID_HASH;
    else if (op == BINARY_SUBTRACT && *use == ID_TERM && falls_below_zero(left, right))
        *use = ID_DIFFERENCE;
}

bool spells_char(const TermSyntax *type) {
    while (type && type->kind == TERM_INDEX)
        type = type->apply.base;
    return type && type->kind == TERM_NAME && names_equal(type->name, "char");
}

static bool is_char_place(const Expr *expr) {
    while (expr->kind == EXPR_INDEX || expr->kind == EXPR_SLICE)
        expr = expr->subscript.base;
    if (is_array_node(expr, ARRAY_EACH))
        return is_char_place(expr->array.operands.items[0]);
    if (expr->kind == EXPR_FIELD)
        return expr->field.field->is_char;
    if (expr->kind == EXPR_CALL && expr->call.callee->kind == EXPR_FUNCTION)
        return spells_char(instance_of(expr->call.callee->function)->symbol->syntax.result);
    return expr->kind == EXPR_VARIABLE && local_of(expr->variable)->is_char;
}

bool is_char(const PendingValue *value) {
    return value->is_char || (value->kind == VALUE_EXPR && is_char_place(value->expr));
}

// `op` is as if `subject` were on the left.
static void suspect_side(Checker *checker, BinaryOperator op, PendingValue *subject,
                         const PendingValue *other, Span span) {
    Range bound = reach_of(other);
    bool splits_at_zero = op == BINARY_LESS || op == BINARY_GREATER_EQUAL;
    bool tests_sign = bound.low == bound.high && bound.low < splits_at_zero;
    if (tests_sign && is_char(subject))
        complain(checker, span, "declare it `signed char`, or `i8`",
                 "`%s` is a `char`, which is unsigned in Kiln, so it is never negative",
                 excerpt(checker, subject->span));
    else if (!(splits_at_zero && is_fixed_number(other) && bound.low == 0 &&
               refuse_lost_sign(checker, subject)))
        suspect_trick(checker, op, subject, other, span);
    subject->must_be_natural |=
        subject->lineage.id_use == ID_DIFFERENCE && op >= BINARY_LESS && bound.high > 0;
}

void suspect_comparison(Checker *checker, BinaryOperator op, PendingValue *left,
                        PendingValue *right, Span span) {
    static const BinaryOperator mirrored[] = {BINARY_GREATER, BINARY_GREATER_EQUAL, BINARY_LESS,
                                              BINARY_LESS_EQUAL};
    suspect_side(checker, op, left, right, span);
    suspect_side(checker, op >= BINARY_LESS ? mirrored[op - BINARY_LESS] : op, right, left, span);
}

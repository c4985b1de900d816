// Types the arithmetic operators, and gathers them as values.
#include "check/scalars/scalars.h"

static Range single(Wide number) {
    return (Range){number, number};
}

// The type that an open integer meets `other` in: that one, or a wider one if it must.
static const Type *make_room(const PendingValue *open, const Type *other) {
    Range range = open->is_mask ? open->leaves : open->hull;
    other = promoted(other);
    if (class_of(other) & INEXACT ||
        (fits_as_bits(range, other) && range.high <= range_of_type(other).high))
        return other;
    return common_type(other, natural_type(range));
}

const Type *meeting_type(const PendingValue *left, const PendingValue *right, Openness *open) {
    if (left->open > right->open)
        return meeting_type(right, left, open);
    const Type *type = lane_of(left->type);
    *open = CLOSED;
    if (right->open == CLOSED)
        return common_type(type, lane_of(right->type));
    if (right->open == OPEN_INTEGER && left->open == CLOSED)
        return make_room(right, type);
    if (left->open == CLOSED && class_of(type) & INEXACT)
        return promoted(type);
    *open = right->open;
    if (right->open == OPEN_INTEGER)
        return natural_type(range_join(left->hull, right->hull));
    return left->open == OPEN_FLOAT ? common_type(type, lane_of(right->type))
                                    : lane_of(right->type);
}

// Notes the exact result of an open integer, unless no type could hold it.
static void set_exact(PendingValue *value, Wide exact) {
    value->is_known = fits_as_bits(single(exact), TYPE(U64));
    value->exact = exact;
    value->hull = range_join(value->hull, single(value->is_known ? exact : INT64_MAX));
    value->type = natural_type(value->hull);
}

static void work_out(PendingValue *value, Wide left, Wide right) {
    BinaryOperator op = value->binary;
    Wide factor = op == BINARY_SHIFT_LEFT && right >= 0 && right <= 64 ? (Wide)1 << right : right;
    Wide product = 0;
    if (__builtin_mul_overflow(left, factor, &product))
        product = (Wide)1 << 100;
    if (is_shift(op) ? right < 0 || right > 64
                     : right == 0 && (op == BINARY_DIVIDE || op == BINARY_REMAINDER))
        return;
    const Wide results[] = {
        [BINARY_ADD] = left + right,
        [BINARY_SUBTRACT] = left - right,
        [BINARY_MULTIPLY] = product,
        [BINARY_DIVIDE] = right ? left / right : 0,
        [BINARY_REMAINDER] = right ? left % right : 0,
        [BINARY_AND] = left & right,
        [BINARY_OR] = left | right,
        [BINARY_XOR] = left ^ right,
        [BINARY_SHIFT_LEFT] = product,
        [BINARY_SHIFT_RIGHT] = op == BINARY_SHIFT_RIGHT ? left >> right : 0,
    };
    set_exact(value, results[op]);
}

static PendingValue *gather(Checker *checker, ValueKind kind, const Type *type, Openness open,
                            Span span, PendingValue *first, PendingValue *second) {
    PendingValue *value = new_value(checker, kind, type, span);
    value->open = open;
    value->operands[0] = first;
    value->operands[1] = second;
    value->count = second ? 2 : 1;
    value->leaves = second ? range_join(first->leaves, second->leaves) : first->leaves;
    value->hull = second ? range_join(first->hull, second->hull) : first->hull;
    return value;
}

static PendingValue *finish(Checker *checker, PendingValue *operation) {
    measure(checker, operation);
    follow_quotients(checker, operation);
    return operation;
}

// A quotient, a remainder or a choice has the signed operand's value, so it needs a signed type.
// Only a u64's own quotient or a choice with one has none.
static void keep_sign(Checker *checker, PendingValue *value) {
    const PendingValue *left = value->operands[0];
    const PendingValue *right = value->operands[1];
    const Type *lane = lane_of(value->type);
    bool divides = value->kind == VALUE_BINARY;
    if (value->open || !have_mixed_signs(left, right) ||
        (lane == TYPE(U64) && !(divides && class_of(left->type) == SIGNED)))
        return;
    if (!(left->open && may_be_negative(left)) && !(right->open && may_be_negative(right)))
        value->lineage.narrow = lane;
    value->type = with_lanes_of(checker, TYPE(I64), value->type);
}

PendingValue *apply_unary(Checker *checker, UnaryOperator op, PendingValue *operand, Span span) {
    if (op == UNARY_NOT)
        return as_value(checker, make_unary(checker, op, as_condition(checker, operand), span));
    operand = require_number(checker, operand);
    if (op == UNARY_NEGATE)
        operand = signed_total(checker, operand, operand);
    if (is_poisoned(operand))
        return operand;
    if (op == UNARY_COMPLEMENT && class_of(operand->type) & INEXACT)
        return reject(checker, span, NULL, "`~` takes an integer, but this is %s",
                      operand->type->name);
    // NumPy negates a mask so, but here the result would be -1 or -2, and always true.
    if (op == UNARY_COMPLEMENT && operand->type == TYPE(BOOL) && follows_numpy(checker, operand))
        return reject(checker, span, "write `!` for the opposite of a condition",
                      "`~` of a bool is never false, since it flips the bits of an i32");
    if (op == UNARY_NEGATE && operand->kind == VALUE_LITERAL && !operand->lineage.quotient)
        return operand->open == OPEN_INTEGER
                   ? integer_literal(checker, -operand->exact, span)
                   : real_literal(checker, -operand->real, -operand->single, span);
    const Type *type = with_lanes_of(checker, promoted(lane_of(operand->type)), operand->type);
    PendingValue *value = gather(checker, VALUE_UNARY, type, operand->open, span, operand, NULL);
    value->unary = op;
    if (operand->is_known)
        set_exact(value, op == UNARY_NEGATE ? -operand->exact : ~operand->exact);
    return finish(checker, value);
}

static bool takes_operands(Checker *checker, BinaryOperator op, const PendingValue *left,
                           const PendingValue *right, Span span) {
    const PendingValue *inexact = class_of(left->type) & INEXACT ? left : right;
    if (op <= BINARY_DIVIDE || !(class_of(inexact->type) & INEXACT))
        return true;
    const char *fix = "use bitcast(u32, x) to work on a float's bits";
    if (op == BINARY_REMAINDER)
        fix = "use fmod(x, y) as in C, or remainder(x, y) as in Python";
    else if (op == BINARY_XOR)
        fix = "`^` is exclusive or; a power is power(x, y), or x * x";
    complain(checker, span, fix, "`%s` takes integers, but `%s` is %s", operator_spelling(op),
             excerpt(checker, inexact->span), inexact->open ? "a float" : inexact->type->name);
    return false;
}

static PendingValue *gather_shift(Checker *checker, PendingValue *left, PendingValue *right,
                                  const Type *model, Span span) {
    const Type *type = with_lanes_of(checker, promoted(lane_of(left->type)), model);
    Openness open = model->kind == TYPE_VECTOR ? CLOSED : left->open;
    PendingValue *value = gather(checker, VALUE_BINARY, type, open, span, left, right);
    value->leaves = left->leaves;
    value->hull = left->hull;
    return value;
}

PendingValue *apply_binary(Checker *checker, BinaryOperator op, PendingValue *left,
                           PendingValue *right, Span span) {
    if (is_poisoned(left) || is_poisoned(right))
        return poisoned(checker, span);
    if (is_comparison(op))
        return as_value(checker, compare(checker, op, left, right, span));
    left = require_number(checker, load_slice(checker, left, right->type));
    if (is_poisoned(left) ||
        is_poisoned(right = require_number(checker, load_slice(checker, right, left->type))))
        return poisoned(checker, span);
    const Type *model = common_lanes(checker, (PendingValue *[]){left, right}, 2, span);
    if (!model || !takes_operands(checker, op, left, right, span) ||
        (op == BINARY_SHIFT_LEFT && refuse_long_shift(checker, left, right, span)) ||
        refuse_scaled_quotient(checker, op, left, right))
        return poisoned(checker, span);
    if (op == BINARY_DIVIDE || op == BINARY_REMAINDER) {
        left = signed_beside(checker, left, right->type);
        right = signed_beside(checker, right, left->type);
    }
    if (op == BINARY_REMAINDER)
        left = as_dividend_of(checker, left, right);
    bool subtracts_total =
        op == BINARY_SUBTRACT && (left->lineage.is_total || right->lineage.is_total);
    if (subtracts_total) {
        left = signed_total(checker, left, right);
        right = signed_total(checker, right, left);
    }
    if (is_poisoned(left) || is_poisoned(right))
        return poisoned(checker, span);
    left->is_mask = right->is_mask = is_bitwise(op);
    right->is_trusted = op == BINARY_DIVIDE;
    Openness open = CLOSED;
    bool bools = is_bitwise(op) && left->type == TYPE(BOOL) && right->type == TYPE(BOOL);
    const Type *lane = bools ? TYPE(BOOL) : meeting_type(left, right, &open);
    PendingValue *value = is_shift(op)
                              ? gather_shift(checker, left, right, model, span)
                              : gather(checker, VALUE_BINARY, with_lanes_of(checker, lane, model),
                                       open, span, left, right);
    value->binary = op;
    if (left->is_known && right->is_known)
        work_out(value, left->exact, right->exact);
    if (op == BINARY_DIVIDE || op == BINARY_REMAINDER)
        keep_sign(checker, value);
    if (subtracts_total && value->type == TYPE(I64))
        value->lineage.narrow = TYPE(U64);
    follow_totals(value);
    follow_thread_ids(checker, value);
    return finish(checker, value);
}

// For two arrays in a kernel or a function; NULL if they cannot be chosen between.
static Expr *choose_place(Checker *checker, Expr *condition, Expr *then, Expr *otherwise,
                          Span span) {
    const Type *type = then->type;
    int rank = rank_of(type);
    if (!is_place(then) || !is_place(otherwise) || is_new_array(then) || is_new_array(otherwise) ||
        rank != rank_of(otherwise->type) || innermost(type) != innermost(otherwise->type))
        return NULL;
    if (type != otherwise->type && rank > MAX_RANK)
        return NULL;
    Expr *choice = make_conditional(checker, condition, then, otherwise, span);
    if (condition->kind != EXPR_CONSTANT && type != otherwise->type)
        choice->type = type_view(checker->types, innermost(type), rank);
    return choice;
}

static PendingValue *choose_other(Checker *checker, Expr *condition, PendingValue *then,
                                  PendingValue *otherwise, Span span) {
    if (then->type != otherwise->type)
        return reject(checker, span, NULL,
                      "the two sides of this choice differ: one is %s, and the "
                      "other is %s",
                      describe_type(checker, then->type), describe_type(checker, otherwise->type));
    return as_value(checker,
                    make_conditional(checker, condition, then->expr, otherwise->expr, span));
}

PendingValue *apply_choice(Checker *checker, Expr *condition, PendingValue *then,
                           PendingValue *otherwise, Span span) {
    if (is_poison(condition) || is_poisoned(then) || is_poisoned(otherwise))
        return poisoned(checker, span);
    if (!scale_of(checker)->has_queue && is_indexable(then->type) &&
        is_indexable(otherwise->type) && !has_elements(checker, condition)) {
        Expr *place = choose_place(checker, condition, then->expr, otherwise->expr, span);
        if (place)
            return as_value(checker, place);
        if (then->type == otherwise->type && then->type->kind == TYPE_ARRAY)
            return choose_other(checker, condition, then, otherwise, span);
    }
    then = each_element(checker, load_slice(checker, then, otherwise->type));
    otherwise = each_element(checker, load_slice(checker, otherwise, then->type));
    if (is_poisoned(then) || is_poisoned(otherwise))
        return poisoned(checker, span);
    if (!class_of(then->type) || !class_of(otherwise->type))
        return choose_other(checker, condition, then, otherwise, span);
    const Type *model = common_lanes(checker, (PendingValue *[]){then, otherwise}, 2, span);
    if (!model)
        return poisoned(checker, span);
    Openness open = CLOSED;
    const Type *type = then->type;
    if (type != otherwise->type || then->open || otherwise->open)
        type = with_lanes_of(checker, meeting_type(then, otherwise, &open), model);
    PendingValue *value = gather(checker, VALUE_CHOICE, type, open, span, then, otherwise);
    value->condition = condition;
    then->is_trusted = otherwise->is_trusted = true;
    const PendingValue *chosen = condition->constant.bits ? then : otherwise;
    if (open == OPEN_INTEGER && condition->kind == EXPR_CONSTANT && chosen->is_known)
        set_exact(value, chosen->exact);
    keep_sign(checker, value);
    return finish(checker, value);
}

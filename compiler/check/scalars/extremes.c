// `min`, `max` and `clamp` where a u64 meets a negative number, so that no type holds both.
#include "check/scalars/scalars.h"

// A u64 holds the greater of the two and an i64 the lesser. Each operand is first cut to the range
// of that type.
static PendingValue *extreme_of_one_sign_each(Checker *checker, Primitive which,
                                              PendingValue *const *operands, const Type *model,
                                              Span span) {
    bool is_least = which == PRIMITIVE_MIN;
    bool negative[2];
    for (int i = 0; i < 2; i++)
        negative[i] = may_be_negative(operands[i]) || operands[i]->crosses_signs;
    bool is_signed = is_least ? negative[0] || negative[1] : negative[0] && negative[1];
    const Type *type = with_lanes_of(checker, is_signed ? TYPE(I64) : TYPE(U64), model);
    ExprList sides = {0};
    for (int i = 0; i < 2; i++) {
        const Type *own = negative[i] ? TYPE(I64) : TYPE(U64);
        Expr *side = compute_as(checker, operands[i], own, model);
        if (own != lane_of(type)) {
            Expr *limit = make_integer(checker, own, is_least ? INT64_MAX : 0, span);
            limit = make_convert(checker, limit, side->type);
            side = make_primitive(checker, which, side->type, EXPRS(checker, side, limit), span);
        }
        list_push(checker->arena, &sides, make_convert(checker, side, type));
    }
    PendingValue *value = as_value(checker, make_primitive(checker, which, type, sides, span));
    if (is_signed && (operands[0]->crosses_signs || operands[1]->crosses_signs))
        value->lineage.narrow = TYPE(U64);
    return value;
}

static Expr *if_guarded(Checker *checker, Expr *guard, Expr *expr) {
    if (!guard || is_poison(expr))
        return expr;
    return make_conditional(checker, guard, expr, make_zero(checker, expr->type, expr->span),
                            expr->span);
}

// A copy that may be computed twice, since its terms are in variables. They are worked out only
// where `guard`, which may be NULL, holds.
static PendingValue *settled(Checker *checker, StmtList *statements, PendingValue *value,
                             Expr *guard) {
    if (value->open)
        return value;
    if (!is_long_across_signs(value) || value->kind == VALUE_EXPR) {
        bool is_signed = may_be_negative(value) || value->crosses_signs;
        Expr *term = compute(checker, value, is_signed ? TYPE(I64) : TYPE(U64));
        return as_value(checker, hoist(checker, statements, if_guarded(checker, guard, term)));
    }
    PendingValue *copy = arena_copy(checker->arena, value, sizeof *value);
    Expr *guards[MAX_OPERANDS] = {guard, guard, guard};
    if (value->kind == VALUE_CHOICE) {
        guards[0] = hoist(checker, statements, if_guarded(checker, guard, value->condition));
        guards[1] =
            if_guarded(checker, guard, make_unary(checker, UNARY_NOT, guards[0], copy->span));
        copy->condition = guards[0];
    }
    for (int i = 0; i < value->count; i++)
        copy->operands[i] = settled(checker, statements, value->operands[i], guards[i]);
    return copy;
}

// Its bits are the same from 2^63 up as below 0, but its value as a float tells those apart.
static Expr *is_past_i64(Checker *checker, PendingValue *value, Expr *bits, Span span) {
    Expr *most = make_integer(checker, TYPE(U64), INT64_MAX, span);
    Expr *halfway = make_real(checker, TYPE(F64), 0x1p62L, span);
    Expr *real = compute_for_cast(checker, value, TYPE(F64));
    return make_binary(
        checker, BINARY_AND, make_binary(checker, BINARY_GREATER, bits, most, span),
        make_binary(checker, BINARY_GREATER, make_convert(checker, real, TYPE(F64)), halfway, span),
        span);
}

static PendingValue *extreme(Checker *checker, Primitive which, PendingValue *const *given,
                             const Type *model, Span span) {
    int side = !is_long_across_signs(given[0]);
    if (!is_long_across_signs(given[side]))
        return extreme_of_one_sign_each(checker, which, given, model, span);
    if (model->kind == TYPE_VECTOR)
        return reject(checker, given[side]->span, "cast it, to i64x2 or to u64x2",
                      "a lane of `%s` may be negative, or too large for an i64",
                      excerpt(checker, given[side]->span));
    StmtList statements = {0};
    PendingValue *operands[2];
    for (int i = 0; i < 2; i++)
        operands[i] = settled(checker, &statements, given[i], NULL);
    Expr *bits = hoist(checker, &statements, compute(checker, operands[side], TYPE(U64)));
    Expr *is_large = is_past_i64(checker, operands[side], bits, span);
    operands[side] = as_value(checker, bits);
    PendingValue *large = extreme(checker, which, operands, model, span);
    operands[side] = as_value(checker, make_convert(checker, bits, TYPE(I64)));
    PendingValue *value = apply_choice(checker, make_sequence(checker, statements, is_large, span),
                                       large, extreme(checker, which, operands, model, span), span);
    value->lineage.narrow = value->type == TYPE(U64) ? TYPE(I64) : TYPE(U64);
    return value;
}

PendingValue *select_by_value(Checker *checker, const Builtin *builtin, PendingValue **operands,
                              const Type *model, const TermSyntax *call) {
    Primitive which = builtin->primitive;
    bool clamps = builtin->rule == RULE_CLAMP;
    if (!clamps && !(builtin->direct && (which == PRIMITIVE_MIN || which == PRIMITIVE_MAX)))
        return NULL;
    bool crosses = false;
    for (int i = 0; i < call->apply.items.count; i++)
        crosses |= may_be_negative(operands[i]) ||
                   (operands[i]->crosses_signs && lane_of(operands[i]->type) == TYPE(U32));
    if (!crosses)
        return NULL;
    if (!clamps)
        return extreme(checker, which, operands, model, call->span);
    PendingValue *raised = extreme(checker, PRIMITIVE_MAX, operands, model, call->span);
    return extreme(checker, PRIMITIVE_MIN, (PendingValue *[]){raised, operands[2]}, model,
                   call->span);
}

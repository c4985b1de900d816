// Keeps a requirement exact where it has a u64. No integer holds every u64 and every negative
// number, so such a value is split into cases by its sign, and what follows is typed once for each.
#include "check/scalars/scalars.h"

static PendingValue *apply_plainly(Checker *checker, const Operation *operation,
                                   PendingValue *const *given) {
    PendingValue *operands[MAX_OPERANDS] = {given[0], given[1], given[2]};
    Span span = operation->span;
    switch (operation->kind) {
    case OPERATION_UNARY: return apply_unary(checker, operation->unary, operands[0], span);
    case OPERATION_BINARY:
        return apply_binary(checker, operation->binary, operands[0], operands[1], span);
    case OPERATION_CAST:
        return as_value(checker, cast(checker, operands[0], operation->type, span));
    case OPERATION_MATH: break;
    }
    return apply_math(checker, operation->builtin, operands, operation->call);
}

PendingValue *with_cases(Checker *checker, PendingValue *plain, Expr *condition, PendingValue *then,
                         PendingValue *otherwise) {
    if (is_poisoned(plain) || is_poisoned(then) || is_poisoned(otherwise))
        return poisoned(checker, plain->span);
    if (!then->cases && !otherwise->cases && then->type == otherwise->type)
        return apply_choice(checker, condition, then, otherwise, plain->span);
    PendingValue *value = arena_copy(checker->arena, plain, sizeof *plain);
    value->cases = NEW(checker->arena, Cases, condition, then, otherwise);
    return value;
}

static PendingValue *apply_with(Checker *checker, const Operation *operation,
                                PendingValue *const *given, int position, PendingValue *operand) {
    PendingValue *operands[MAX_OPERANDS] = {given[0], given[1], given[2]};
    operands[position] = operand;
    return apply_operation(checker, operation, operands);
}

static PendingValue *converted(Checker *checker, PendingValue *value, const Type *type) {
    return as_value(checker, copy_expr(checker, compute(checker, value, type), value->span));
}

static bool does_operator(const Operation *operation, BinaryOperator op) {
    if (operation->kind == OPERATION_MATH)
        return op == BINARY_SUBTRACT && names_equal(operation->builtin->names, "subtract");
    return operation->kind == OPERATION_BINARY && operation->binary == op;
}

static PendingValue *split_difference(Checker *checker, PendingValue *plain,
                                      PendingValue *const *operands) {
    Span span = plain->span;
    PendingValue *gap = apply_binary(checker, BINARY_SUBTRACT, operands[1], operands[0], span);
    return with_cases(checker, plain, compare(checker, BINARY_LESS, operands[0], operands[1], span),
                      apply_unary(checker, UNARY_NEGATE, converted(checker, gap, TYPE(I64)), span),
                      plain);
}

// The operand at `position` is negative, and another is a u64.
static PendingValue *apply_to_negative(Checker *checker, const Operation *operation,
                                       PendingValue *const *given, int position) {
    PendingValue *operands[MAX_OPERANDS] = {given[0], given[1], given[2]};
    bool adds = does_operator(operation, BINARY_ADD);
    if (adds || (does_operator(operation, BINARY_SUBTRACT) && position == 1)) {
        Operation opposite = {OPERATION_BINARY, operation->span,
                              .binary = adds ? BINARY_SUBTRACT : BINARY_ADD};
        operands[0] = given[1 - position];
        operands[1] = magnitude_of(checker, given[position]);
        return apply_operation(checker, &opposite, operands);
    }
    for (int i = 0; i < MAX_OPERANDS && operation->kind == OPERATION_MATH; i++)
        if (given[i] && given[i]->type == TYPE(U64))
            operands[i] = converted(checker, given[i], TYPE(I64));
    return apply_plainly(checker, operation, operands);
}

// The others go by value as they are.
static bool needs_one_sign(const Operation *operation) {
    if (operation->kind == OPERATION_MATH)
        return operation->builtin->flags & DIVIDES && !(operation->builtin->flags & DROPS_SIGNS);
    return operation->kind == OPERATION_BINARY && operation->binary <= BINARY_MULTIPLY;
}

static PendingValue *split_by_sign(Checker *checker, const Operation *operation,
                                   PendingValue *plain, PendingValue *const *operands) {
    int position = -1;
    bool has_long = false;
    for (int i = 0; i < MAX_OPERANDS && operands[i]; i++) {
        has_long |= operands[i]->type == TYPE(U64);
        position = may_be_negative(operands[i]) ? i : position;
    }
    if (!has_long || plain->is_known || !is_scalar_of(plain->type, INTEGERS))
        return plain;
    if (position < 0)
        return does_operator(operation, BINARY_SUBTRACT)
                   ? split_difference(checker, plain, operands)
                   : plain;
    if (!needs_one_sign(operation))
        return plain;
    PendingValue *subject = operands[position];
    PendingValue *negative = apply_to_negative(checker, operation, operands, position);
    if (subject->is_known)
        return negative;
    PendingValue *zero = integer_literal(checker, 0, plain->span);
    return with_cases(
        checker, plain, compare(checker, BINARY_LESS, subject, zero, plain->span), negative,
        apply_with(checker, operation, operands, position, magnitude_of(checker, subject)));
}

PendingValue *apply_operation(Checker *checker, const Operation *operation,
                              PendingValue *const *operands) {
    PendingValue *plain = apply_plainly(checker, operation, operands);
    if (checker->current->exactness != EXACT_CONDITION || is_poisoned(plain))
        return plain;
    if (!has_memory(checker, operation->span))
        return poisoned(checker, operation->span);
    for (int i = 0; i < MAX_OPERANDS && operands[i]; i++) {
        const Cases *cases = operands[i]->cases;
        if (cases)
            return with_cases(checker, plain, cases->condition,
                              apply_with(checker, operation, operands, i, cases->then),
                              apply_with(checker, operation, operands, i, cases->otherwise));
    }
    return split_by_sign(checker, operation, plain, operands);
}

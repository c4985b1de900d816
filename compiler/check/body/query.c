// Builtins that ask about a type, and so are answered while checking.
#include "check/body/body.h"

// A value stands for its type, and is not computed.
static const Type *type_asked_about(Checker *checker, const TermSyntax *term) {
    if (term_is_type(checker, term))
        return resolve_type(checker, term);
    int calls = checker->current->calls.count;
    checker->current->dead++;
    const Type *type = check_value(checker, term)->type;
    checker->current->dead--;
    checker->current->calls.count = calls;
    return type;
}

static PendingValue *query_size(Checker *checker, const Type *type, const TermSyntax *call) {
    if (type->kind == TYPE_VIEW || type == type_void())
        return reject(checker, call->span,
                      type == type_void() ? NULL : "use the name of its extent, or len(a)",
                      "`sizeof` needs a size that is fixed, but this is %s",
                      describe_type(checker, type));
    return integer_literal(checker, type->size, call->span);
}

static PendingValue *query_limit(Checker *checker, const Builtin *builtin, const Type *type,
                                 Span span) {
    if (!is_scalar_of(type, builtin->takes))
        return reject(checker, span, NULL, "%s has no %s", type->name, builtin->names);
    if (builtin->rule == RULE_EPSILON)
        return as_value(checker, make_real(checker, real_part(type),
                                           float_epsilon(real_part(type)->scalar), span));
    bool least = builtin->rule == RULE_MIN_VALUE;
    if (class_of(type) == FLOATS)
        return as_value(
            checker,
            make_real(checker, type, (least ? -1 : 1) * float_format(type->scalar)->largest, span));
    Range range = range_of_type(type);
    return as_value(checker, make_integer(checker, type, least ? range.low : range.high, span));
}

PendingValue *query_type(Checker *checker, const Builtin *builtin, const TermSyntax *call) {
    const TermList *items = &call->apply.items;
    const Type *type = type_asked_about(checker, items->items[0]);
    const Type *other = items->count > 1 ? type_asked_about(checker, items->items[1]) : type;
    if (type == type_poison() || other == type_poison())
        return poisoned(checker, call->span);
    checker->type_tests++;
    if (builtin->rule == RULE_SIZEOF)
        return query_size(checker, type, call);
    if (builtin->rule != RULE_CLASS_TEST && builtin->rule != RULE_SAME_TEST)
        return query_limit(checker, builtin, type, call->span);
    bool holds =
        builtin->rule == RULE_SAME_TEST ? type == other : is_scalar_of(type, builtin->takes);
    return as_value(checker, make_integer(checker, TYPE(BOOL), holds, call->span));
}

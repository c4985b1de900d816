// Makes values, and describes them for messages.
#include "check/common/value.h"

#include <string.h>

PendingValue *new_value(Checker *checker, ValueKind kind, const Type *type, Span span) {
    PendingValue *value = NEW_ARRAY(checker->arena, PendingValue, 1);
    value->kind = kind;
    value->type = type;
    value->span = span;
    return value;
}

PendingValue *as_value(Checker *checker, Expr *expr) {
    PendingValue *value = new_value(checker, VALUE_EXPR, expr->type, expr->span);
    value->expr = expr;
    return value;
}

PendingValue *with_lineage(Checker *checker, Expr *expr, const PendingValue *source) {
    PendingValue *value = as_value(checker, expr);
    value->lineage = source->lineage;
    return value;
}

PendingValue *poisoned(Checker *checker, Span span) {
    checker->current->failed = true;
    if (checker->exhausted)
        return checker->exhausted;
    return as_value(checker, make_poison(checker, span));
}

bool is_poisoned(const PendingValue *value) {
    return value->type == type_poison();
}

const Type *natural_type(Range range) {
    if (range_fits(range, TYPE(I32)))
        return TYPE(I32);
    return range.high > INT64_MAX ? TYPE(U64) : TYPE(I64);
}

bool fits_as_bits(Range range, const Type *type) {
    Wide count = (Wide)1 << (8 * type->size);
    return range.low >= -count / 2 && range.high < count;
}

PendingValue *integer_literal(Checker *checker, Wide number, Span span) {
    Range range = {number, number};
    PendingValue *value = new_value(checker, VALUE_LITERAL, natural_type(range), span);
    value->open = OPEN_INTEGER;
    value->leaves = value->hull = range;
    value->is_known = true;
    value->exact = number;
    value->real = (double)number;
    value->single = (float)number;
    return value;
}

PendingValue *real_literal(Checker *checker, double real, float single, Span span) {
    PendingValue *value = new_value(checker, VALUE_LITERAL, TYPE(F64), span);
    value->open = OPEN_FLOAT;
    value->real = real;
    value->single = single;
    return value;
}

const char *describe_type(Checker *checker, const Type *type) {
    switch (type->kind) {
    case TYPE_VOID: return "a call that gives no value";
    case TYPE_ARRAY: return phrase(checker, "an array, %s", type->name);
    case TYPE_STRUCT: return phrase(checker, "the struct %s", type->name);
    case TYPE_VIEW:
        return phrase(checker, "an array of %s with %s", type->element->name,
                      count_of(checker, type->length, "axis"));
    case TYPE_FUNCTION: return phrase(checker, "a function, %s", type->name);
    case TYPE_POISON:
    case TYPE_SCALAR:
    case TYPE_VECTOR: break;
    }
    return type->name;
}

const char *fix_array_use(Checker *checker, const Expr *array) {
    const LocalSymbol *local = place_variable(array);
    if (!local || !local->variable.name || !is_indexable(local->variable.type))
        return "pick an element, with an index for each axis";
    const char *name = local->variable.name;
    int rank = rank_of(local->variable.type);
    if (rank == 1)
        return phrase(checker, "pick an element, as in %s[i]; or reduce them all, as in sum(%s)",
                      name, name);
    return phrase(
        checker,
        "`%s` takes %d indices, one for each axis, as in %s[i, j%s]; an array is not a pointer",
        name, rank, name, rank > 2 ? ", ..." : "");
}

const char *as_operand(Checker *checker, const PendingValue *value) {
    const char *text = excerpt(checker, value->span);
    bool bare = value->kind != VALUE_BINARY && value->kind != VALUE_CHOICE;
    int depth = 0;
    const char *at = text;
    for (; *at && (depth || at == text); at++)
        depth += (*at == '(') - (*at == ')');
    bare &= !strchr(text, '@');
    bare |= text[0] == '(' && !*at;
    return bare ? text : phrase(checker, "(%s)", text);
}

void offer_wider(PendingValue *value, PendingValue *wider) {
    const Type *own = innermost(value->type);
    if (is_poisoned(value) || is_poisoned(wider))
        return;
    value->wider = wider;
    value->overflows = value->has_product = class_of(own) == SIGNED;
    value->crosses_signs = class_of(own) == UNSIGNED;
    value->has_integer = class_of(own) & INEXACT;
}

// Refuses a value where a number, an integer or a constant is needed and it is none.
#include "check/scalars/scalars.h"

// A function that lacks its `returns:` has its own error.
static bool calls_failed_function(Checker *checker, const Expr *expr) {
    if (expr->kind != EXPR_CALL || expr->call.callee->kind != EXPR_FUNCTION)
        return false;
    Instance *callee = instance_of(expr->call.callee->function);
    check_body(checker, callee);
    return callee->failed;
}

PendingValue *require_number(Checker *checker, PendingValue *value) {
    value = each_element(checker, value);
    if (class_of(value->type) || is_poisoned(value))
        return value;
    if (value->type == type_void() && calls_failed_function(checker, value->expr))
        return poisoned(checker, value->span);
    const char *text = excerpt(checker, value->span);
    const char *fix = NULL;
    if (is_indexable(value->type))
        fix = fix_array_use(checker, value->expr);
    else if (value->type->kind == TYPE_STRUCT)
        fix = phrase(checker, "pick a field, as in %s.%s", text, value->type->fields.items[0].name);
    else if (value->type->kind == TYPE_FUNCTION)
        fix = phrase(checker, "call it: %s(...)", text);
    return reject(checker, value->span, fix, "a number is needed here, but `%s` is %s", text,
                  describe_type(checker, value->type));
}

PendingValue *require_integer(Checker *checker, PendingValue *value, const char *what) {
    value = require_number(checker, value);
    if (is_poisoned(value) || is_scalar_of(value->type, INTEGERS | BOOLS))
        return value;
    return reject(checker, value->span,
                  is_scalar_of(value->type, FLOATS) ? "convert it with a cast, such as (i64)"
                                                    : NULL,
                  "%s must be an integer, but `%s` is %s", what, excerpt(checker, value->span),
                  value->open ? "a float" : value->type->name);
}

const Type *common_lanes(Checker *checker, PendingValue *const *values, int count, Span span) {
    const Type *model = values[0]->type;
    for (int i = 1; i < count; i++) {
        const Type *type = values[i]->type;
        bool vectors = model->kind == TYPE_VECTOR && type->kind == TYPE_VECTOR;
        bool either = model->kind == TYPE_VECTOR || type->kind == TYPE_VECTOR;
        if (vectors ? model->length != type->length
                    : either && (class_of(model) | class_of(type)) & COMPLEXES) {
            complain(checker, span, NULL, "%s and %s cannot be combined lane by lane", model->name,
                     type->name);
            return NULL;
        }
        if (type->kind == TYPE_VECTOR)
            model = type;
    }
    return model;
}

Expr *check_size(Checker *checker, const TermSyntax *term, const char *what) {
    Exactness outer = checker->current->exactness;
    checker->current->exactness = EXACT_SIZE;
    PendingValue *size = require_integer(checker, check_value(checker, term), what);
    Expr *result = compute(checker, size, TYPE(I64));
    checker->current->exactness = outer;
    return result;
}

bool check_constant_integer(Checker *checker, const TermSyntax *term, const char *what,
                            Wide *result) {
    PendingValue *value = require_integer(checker, check_value(checker, term), what);
    Expr *expr = in_terms_of_parameters(checker, as_expr(checker, value));
    const Expr *constant = expr ? evaluate_now(checker, expr) : NULL;
    if (!constant)
        complain(checker, term->span, NULL, "%s must be a constant, but `%s` is not", what,
                 excerpt(checker, term->span));
    if (!constant || is_poison(constant))
        return false;
    *result = integer_of(constant);
    return true;
}

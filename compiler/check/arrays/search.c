// `searchsorted`, which is a function of the library that each value goes through.
#include "check/arrays/arrays.h"
#include "check/declarations/declarations.h"

#include <string.h>

static bool is_text(const TermSyntax *term, const char *text) {
    return term->kind == TERM_STRING && term->string.size == strlen(text) &&
           memcmp(term->string.data, text, term->string.size) == 0;
}

// A float literal meets an array of floats in their own type, as it does in a comparison.
static Expr *as_sought(Checker *checker, PendingValue *value, const Type *element) {
    if (value->open == OPEN_FLOAT)
        return compute(checker, value,
                       is_scalar_of(element, FLOATS) ? promoted(element) : TYPE(F64));
    return compute(checker, value, widest_type(value));
}

PendingValue *check_searchsorted(Checker *checker, const TermSyntax *call) {
    const TermSyntax *keywords[2] = {0};
    const TermSyntax *plain = take_keywords(checker, call, (const char *[2]){"side"}, keywords);
    if (!plain || !check_argument_count(checker, plain, 2, "a, v"))
        return poisoned(checker, call->span);
    const TermSyntax *side = keywords[0];
    if (side && !is_text(side, "left") && !is_text(side, "right"))
        return reject(checker, side->span, NULL, "`side` is \"left\" or \"right\"");
    PendingValue *sorted =
        as_array_value(checker, check_value(checker, plain->apply.items.items[0]));
    PendingValue *value = require_number(
        checker, each_element(checker, check_value(checker, plain->apply.items.items[1])));
    if (is_poisoned(sorted) || is_poisoned(value))
        return poisoned(checker, call->span);
    if (sorted->wider && is_scalar_of(innermost(sorted->type), INTEGERS))
        sorted = sorted->wider;
    const Type *element = innermost(sorted->type);
    if (rank_of(sorted->type) != 1 || element->kind != TYPE_SCALAR)
        return reject(checker, sorted->span, NULL,
                      "`searchsorted` looks in an array of numbers with one axis, but `%s` is %s",
                      excerpt(checker, sorted->span), describe_type(checker, sorted->type));
    if (value->type->kind != TYPE_SCALAR)
        return reject(checker, value->span, NULL,
                      "`searchsorted` looks for numbers, but `%s` is %s",
                      excerpt(checker, value->span), describe_type(checker, value->type));
    const char *name = side && is_text(side, "right") ? "place_after" : "place_before";
    Symbol *symbol = find_in_library(checker, "std/search", name);
    if (!symbol || symbol->kind != SYMBOL_FUNCTION || symbol->routine->types.count != 2 ||
        symbol->routine->params.count != 2)
        return reject(checker, call->span, "install Kiln again",
                      "`searchsorted` needs the function `%s` in std/search", name);
    Expr *sought = as_sought(checker, value, element);
    if (is_poison(sought) || is_poison(refuse_gathered_rows(checker, sorted->expr)))
        return poisoned(checker, call->span);
    const Type *types[] = {element, sought->type};
    Instance *instance =
        instantiate(checker, symbol, arena_copy(checker->arena, types, sizeof types), call->span);
    if (!instance)
        return poisoned(checker, call->span);
    return as_value(checker, make_call(checker, make_function(checker, instance, call->span),
                                       EXPRS(checker, sorted->expr, sought), call->span));
}

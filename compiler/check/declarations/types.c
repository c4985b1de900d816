// Finds the type that a term names.
#include "check/declarations/declarations.h"

#include <inttypes.h>
#include <string.h>

static const Type *no_type(Checker *checker) {
    checker->current->failed = true;
    return type_poison();
}

static const Type *resolve_name(Checker *checker, const TermSyntax *term) {
    const Instance *instance = checker->current;
    int position = find_type_parameter(instance->symbol, term->name);
    if (position >= 0 && instance->type_arguments)
        return instance->type_arguments[position];
    Symbol *symbol = find_symbol(checker, instance->symbol->module, term->name);
    if (symbol && symbol->kind == SYMBOL_STRUCT)
        return struct_type(checker, symbol, term->span);
    const Type *type = find_builtin_type(checker, term->name);
    const LocalSymbol *local = find_local(checker, term->name);
    if (type || (local && local->variable.type == type_poison()))
        return type ? type : no_type(checker);
    if (symbol && symbol->kind == SYMBOL_AMBIGUOUS)
        refuse_ambiguous(checker, symbol, term->span);
    else if (symbol || local || position >= 0)
        complain(checker, term->span, NULL, "`%s` is not a type", term->name);
    else
        refuse_unknown(checker, term->name, term->span, ROLE_TYPE);
    return no_type(checker);
}

static const Type *resolve_partner(Checker *checker, const TermSyntax *term) {
    const Type *type = resolve_type(checker, term->apply.items.items[0]);
    const char *name = term->apply.base->name;
    bool is_whole = is_scalar_of(type, INTEGERS | BOOLS);
    if (names_equal(name, "promoted"))
        return type->kind == TYPE_SCALAR ? promoted(type) : type;
    if (names_equal(name, "sum_type"))
        return !is_whole ? type : class_of(type) == UNSIGNED ? TYPE(U64) : TYPE(I64);
    if (names_equal(name, "mean_type"))
        return is_whole ? TYPE(F64) : type;
    bool real = names_equal(name, "real");
    if (is_scalar_of(type, real ? ALL_SCALARS : INEXACT))
        return real ? real_part(type) : complex_partner(type);
    if (type != type_poison())
        complain(checker, term->span, NULL, "%s has no %s partner", type->name,
                 term->apply.base->name);
    return no_type(checker);
}

const Type *array_of(Checker *checker, const Type *element, Wide length, Span span) {
    if (element == type_poison())
        return element;
    if (length < 1)
        complain(checker, span, NULL, "an array needs at least 1 element, but this is %" PRId64,
                 (int64_t)length);
    else if (length * element->size > MAX_TYPE_BYTES)
        complain(checker, span, "pass it as a buffer",
                 "this array is larger than the limit of %d MiB", MAX_TYPE_BYTES >> 20);
    else if (rank_of(element) >= MAX_ARRAY_RANK)
        complain(checker, span, NULL, "an array has at most %d axes", MAX_ARRAY_RANK);
    else
        return type_array(checker->types, element, (int64_t)length);
    return no_type(checker);
}

static const Type *resolve_array(Checker *checker, const TermSyntax *term) {
    const Type *type = resolve_value_type(checker, term->apply.base, true);
    const TermList *lengths = &term->apply.items;
    if (lengths->count == 0 && type != type_poison()) {
        complain(checker, term->span, NULL, "this array needs a length");
        return type_poison();
    }
    for (int i = lengths->count - 1; i >= 0; i--) {
        Wide length = 0;
        bool known =
            check_constant_integer(checker, lengths->items[i], "an array's length", &length);
        type = known ? array_of(checker, type, length, lengths->items[i]->span) : type_poison();
    }
    return type;
}

const Type *resolve_parameter_type(Checker *checker, const ParameterSyntax *parameter) {
    const TermSyntax *term = parameter->type;
    if (parameter->access == ACCESS_VALUE)
        return resolve_value_type(checker, term, false);
    int rank = term->kind == TERM_INDEX ? term->apply.items.count : 0;
    const Type *element =
        resolve_value_type(checker, term->kind == TERM_INDEX ? term->apply.base : term, true);
    if (rank > MAX_RANK) {
        complain(checker, term->span, "merge two axes, as in [a * b]",
                 "a buffer has at most %d extents, but this has %d", MAX_RANK, rank);
        return type_poison();
    }
    if (rank == 0 || element == type_poison())
        return element;
    return type_view(checker->types, innermost(element), rank + rank_of(element));
}

static const Type *resolve_function_type(Checker *checker, const TermSyntax *term) {
    const TermSyntax *result_term = term->signature.result;
    const Type *result = result_term ? resolve_type(checker, result_term) : type_void();
    bool failed = result == type_poison();
    LIST(TypeParameter) parameters = {0};
    LIST_EACH (parameter, &term->signature.parameters) {
        const Type *type = resolve_parameter_type(checker, parameter);
        failed |= type == type_poison();
        list_push(checker->arena, &parameters, (TypeParameter){parameter->access, type});
    }
    return failed ? type_poison()
                  : type_function(checker->types, result, parameters.items, parameters.count);
}

const Type *resolve_type(Checker *checker, const TermSyntax *term) {
    if (!enter_level(checker, term->span))
        return type_poison();
    const Type *type = type_poison();
    if (term->kind == TERM_NAME)
        type = resolve_name(checker, term);
    else if (term->kind == TERM_CALL && is_partner_call(term))
        type = resolve_partner(checker, term);
    else if (term->kind == TERM_INDEX)
        type = resolve_array(checker, term);
    else if (term->kind == TERM_FUNCTION_TYPE)
        type = resolve_function_type(checker, term);
    else if (term->kind != TERM_ERROR)
        complain(checker, term->span, NULL, "expected a type, but `%s` is a value",
                 excerpt(checker, term->span));
    checker->depth--;
    return type == type_poison() ? no_type(checker) : type;
}

const Type *resolve_value_type(Checker *checker, const TermSyntax *term, bool as_data) {
    const Type *type = resolve_type(checker, term);
    if (type == type_void())
        complain(checker, term->span, NULL, "void has no values, so nothing can have that type");
    else if (as_data && type->kind == TYPE_FUNCTION)
        complain(checker, term->span, "pass the function by value, as a parameter of its own",
                 "a function cannot be kept in a buffer, an array, a struct or a constant");
    else
        return type;
    return type_poison();
}

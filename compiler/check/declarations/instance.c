// Makes the instances of functions, and keeps the functions that are used as values.
#include "check/declarations/declarations.h"

#include <string.h>

Instance *switch_to(Checker *checker, Instance *instance) {
    Instance *outer = checker->current;
    checker->current = instance;
    return outer;
}

Instance *new_instance(Checker *checker, Symbol *symbol, const Type **type_arguments) {
    Instance *instance = NEW_ARRAY(checker->arena, Instance, 1);
    instance->symbol = symbol;
    instance->type_arguments = type_arguments;
    instance->function =
        (Function){.name = symbol->name,
                   .span = symbol->span,
                   .in_prelude = symbol->module->is_prelude,
                   .is_exported = symbol->module == checker->root && !type_arguments,
                   .candidate = -1};
    return instance;
}

bool count_instances(Checker *checker, int64_t count, Span span) {
    if (checker->generic_count + count <= MAX_INSTANCES) {
        checker->generic_count += (int)count;
        return true;
    }
    if (checker->generic_count <= MAX_INSTANCES)
        complain(checker, span, "list fewer types or sizes, or split the module",
                 "with this, the module passes the limit of %d instances", MAX_INSTANCES);
    checker->generic_count = MAX_INSTANCES + 1;
    return false;
}

// A function that passes itself ever larger function types would double their names each time.
static bool are_within_limits(Checker *checker, const Symbol *symbol, const Type **types,
                              Span use) {
    for (int i = 0; types && i < symbol->routine->types.count; i++)
        if (types[i]->kind == TYPE_FUNCTION && strlen(types[i]->name) > MAX_SIGNATURE_LENGTH) {
            // The calls that led here would spell out the types.
            Instance *outer =
                switch_to(checker, new_instance(checker, checker->current->symbol, NULL));
            complain(checker, use, NULL,
                     "`%s` is given a function type longer than the limit of %d characters",
                     symbol->name, MAX_SIGNATURE_LENGTH);
            switch_to(checker, outer);
            return false;
        }
    return count_instances(checker, 1, use);
}

Instance *instantiate(Checker *checker, Symbol *symbol, const Type **type_arguments, Span use) {
    return instantiate_with_sizes(checker, symbol, type_arguments, (SizeList){0}, use);
}

Instance *instantiate_with_sizes(Checker *checker, Symbol *symbol, const Type **type_arguments,
                                 SizeList sizes, Span use) {
    Text key = {.arena = checker->arena};
    text_append(&key, (const void *)&symbol, sizeof symbol);
    if (type_arguments)
        text_append(&key, (const void *)type_arguments,
                    sizeof *type_arguments * (size_t)symbol->routine->types.count);
    LIST_EACH (size, &sizes)
        text_append(&key, size->choices.items, sizeof(int64_t));
    Instance *instance = table_get(&checker->instances, key.chars, key.length);
    if (!instance) {
        if (symbol->routine->broken ||
            ((type_arguments || sizes.count) &&
             !are_within_limits(checker, symbol, type_arguments, use)) ||
            !enter_level(checker, use))
            return NULL;
        instance = new_instance(checker, symbol, type_arguments);
        instance->sizes = sizes;
        table_put(checker->arena, &checker->instances, key.chars, key.length, instance);
        instance->caller = switch_to(checker, instance);
        instance->call = use;
        (symbol->kind == SYMBOL_KERNEL ? check_kernel_signature : check_signature)(checker);
        switch_to(checker, instance->caller);
        checker->depth--;
        list_push(checker->arena, &checker->queue, instance);
    }
    if (!instance->function.type)
        complain(checker, use, NULL, "the signature of `%s` depends on `%s` itself", symbol->name,
                 symbol->name);
    return instance->function.type && !instance->signature_failed ? instance : NULL;
}

// The table holds positions, since the list moves as it grows.
static Candidates *candidates_of(Checker *checker, const Type *type) {
    const int *position = table_get(&checker->candidates, (const void *)&type, sizeof type);
    return position ? &checker->program->candidates.items[*position] : NULL;
}

const Candidates *find_candidates(Checker *checker, const Type *type) {
    return candidates_of(checker, type);
}

void add_candidate(Checker *checker, Function *function) {
    if (function->candidate >= 0)
        return;
    const Type *type = function->type;
    if (!candidates_of(checker, type)) {
        int *position =
            arena_copy(checker->arena, &checker->program->candidates.count, sizeof(int));
        table_put(checker->arena, &checker->candidates, (const void *)&type, sizeof type, position);
        list_push(checker->arena, &checker->program->candidates, (Candidates){.type = type});
    }
    Candidates *candidates = candidates_of(checker, type);
    function->candidate = candidates->functions.count;
    list_push(checker->arena, &candidates->functions, function);
}

Expr *call_prelude(Checker *checker, const char *name, const Type *type, ExprList arguments,
                   Span span) {
    Symbol *symbol = find_in_prelude(checker, name);
    if (!symbol || symbol->kind != SYMBOL_FUNCTION ||
        symbol->routine->types.count > (type != NULL) ||
        symbol->routine->params.count != arguments.count)
        return reject(checker, span, NULL, "Kiln has a bug: its prelude has no fitting `%s`", name)
            ->expr;
    const Type **types = arena_copy(checker->arena, &type, sizeof type);
    Instance *instance =
        instantiate(checker, symbol, symbol->routine->types.count ? types : NULL, span);
    return make_call(checker, make_function(checker, instance, span), arguments, span);
}

// Makes the instances of functions, and keeps the functions that are used as values.
#include "check/pipeline.h"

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

Instance *instance_of(const Function *function) {
    return (Instance *)function;
}

bool count_instances(Checker *checker, int64_t count, Span span) {
    if (checker->generic_count + count <= MAX_INSTANCES) {
        checker->generic_count += (int)count;
        return true;
    }
    if (checker->generic_count <= MAX_INSTANCES)
        complain(checker, span, "list fewer types, or split the module",
                 "with this, the module passes the limit of %d instances", MAX_INSTANCES);
    checker->generic_count = MAX_INSTANCES + 1;
    return false;
}

// A function that passes itself ever larger function types would double their names each time.
static bool are_within_limits(Checker *checker, const Symbol *symbol, const Type **types,
                              Span use) {
    for (int i = 0; i < symbol->routine->types.count; i++)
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
    Text key = {.arena = checker->arena};
    text_append(&key, (const void *)&symbol, sizeof symbol);
    if (type_arguments)
        text_append(&key, (const void *)type_arguments,
                    sizeof *type_arguments * (size_t)symbol->routine->types.count);
    Instance *instance = table_get(&checker->instances, key.chars, key.length);
    if (!instance) {
        if (symbol->routine->broken ||
            (type_arguments && !are_within_limits(checker, symbol, type_arguments, use)) ||
            !enter_level(checker, use))
            return NULL;
        instance = new_instance(checker, symbol, type_arguments);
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

void parse_routine_body(Checker *checker, Symbol *symbol) {
    if (symbol->syntax.body)
        return;
    int errors = checker->diagnostics->error_count;
    ParseContext context = parse_context(checker);
    symbol->syntax.body = parse_body(&context, &symbol->routine->body);
    symbol->syntax.body_failed = checker->diagnostics->error_count != errors;
}

// The host works out such a size, so it must mean the same there.
static void check_sizing_parameters(Checker *checker) {
    LIST_EACH (parameter, &checker->current->function.parameters) {
        const Local *local = local_of(parameter->variable);
        if (local->sizes_array.file && local->assigned.file && checker->current->kernel &&
            !in_pipeline(checker)) {
            complain(checker, local->assigned, "copy it into a variable of your own",
                     "`%s` sets the size of an array, so it cannot be written",
                     local->variable.name);
            note(checker, local->sizes_array, "the size is here");
        }
    }
}

void check_body(Checker *checker, Instance *instance) {
    if (instance->progress != UNSTARTED)
        return;
    instance->progress = STARTED;
    Instance *outer = switch_to(checker, instance);
    int type_tests = checker->type_tests;
    parse_routine_body(checker, instance->symbol);
    instance->failed |= instance->symbol->syntax.body_failed;
    instance->function.body = check_body_statements(checker, instance->symbol->syntax.body);
    check_sizing_parameters(checker);
    if (instance->kernel)
        instance->kernel->body = instance->function.body;
    if (in_pipeline(checker))
        check_array_uses(checker, instance->function.body);
    suspect_lost_results(checker);
    refuse_stale_names(checker);
    instance->tests_types = checker->type_tests != type_tests;
    checker->type_tests = type_tests;
    switch_to(checker, outer);
    instance->progress = FINISHED;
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

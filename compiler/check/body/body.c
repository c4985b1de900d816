// Checks the body of an instance, and then looks it over for mistakes.
#include "check/body/body.h"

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
        const LocalSymbol *local = local_of(parameter->variable);
        if (local->sizes_array.file && local->assigned.file && checker->current->kernel &&
            !scale_of(checker)->has_queue) {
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
    if (instance->has_arrays)
        check_array_uses(checker, instance->function.body);
    suspect_lost_results(checker);
    refuse_stale_names(checker);
    instance->tests_types = checker->type_tests != type_tests;
    checker->type_tests = type_tests;
    switch_to(checker, outer);
    instance->progress = FINISHED;
}

// The order of checking. Kernels come first, so that an error in a function is told with a call
// that leads to it. Whatever the module itself declares is checked, used or not.
#include "check/check.h"

#include "check/body/body.h"

#include <string.h>

// The queue grows meanwhile.
static void check_queued_bodies(Checker *checker) {
    for (int i = 0; i < checker->queue.count; i++)
        check_body(checker, checker->queue.items[i]);
}

// The header declares every struct, whichever spec it is from, under the module's prefix.
static void define_structs(Checker *checker) {
    LIST_EACH (module, &checker->modules)
        LIST_EACH (item, &(*module)->symbols) {
            Symbol *symbol = *item;
            if (symbol->kind != SYMBOL_STRUCT)
                continue;
            Instance *outer = switch_to(checker, new_instance(checker, symbol, NULL));
            struct_type(checker, symbol, symbol->span);
            switch_to(checker, outer);
        }
}

static void define_constant(Checker *checker, Symbol *symbol) {
    Instance *outer = switch_to(checker, new_instance(checker, symbol, NULL));
    Expr *value = as_expr(checker, constant_value(checker, symbol, symbol->span));
    if (!is_poison(value))
        list_push(checker->arena, &checker->program->constants, (Constant){symbol->name, value});
    switch_to(checker, outer);
}

static void instantiate_unused(Checker *checker, Symbol *symbol, const Type **types) {
    instantiate(checker, symbol, types, symbol->span);
}

// A function that takes any type has no instance until it is called, but it can be parsed.
static void check_function(Checker *checker, Symbol *symbol) {
    if (symbol->routine->broken)
        return;
    for_each_choice(checker, symbol, instantiate_unused);
    if (symbol->routine->types.count == 0)
        return;
    signature_syntax(checker, symbol);
    Instance *outer = switch_to(checker, new_instance(checker, symbol, NULL));
    LIST_EACH (parameter, &symbol->routine->params)
        declare_local(checker, parameter->name.chars, parameter->name.span, VARIABLE_LOCAL,
                      type_poison());
    parse_routine_body(checker, symbol);
    switch_to(checker, outer);
}

// C may pass any of the module's functions that has the parameter's signature.
static void offer_functions(Checker *checker, const Variable *parameter) {
    bool found = false;
    bool lost = checker->root->spec->broken;
    LIST_EACH (item, &checker->root->symbols) {
        Symbol *symbol = *item;
        if (symbol->kind != SYMBOL_FUNCTION || symbol->routine->types.count)
            continue;
        Instance *instance = instantiate(checker, symbol, NULL, symbol->span);
        lost |= !instance;
        if (instance && instance->function.type == parameter->type) {
            add_candidate(checker, &instance->function);
            found = true;
        }
    }
    checker->current->failed |= !found;
    if (!found && !lost)
        complain(checker, parameter->span, "declare one under `functions:`, without `types`",
                 "no function of this module has the signature %s, so `%s` cannot be given one",
                 parameter->type->name, parameter->name);
}

static void offer_to_kernels(Checker *checker) {
    LIST_EACH (item, &checker->exported) {
        Instance *instance = *item;
        Instance *outer = switch_to(checker, instance);
        LIST_EACH (parameter, &instance->function.parameters)
            if (parameter->element->kind == TYPE_FUNCTION)
                offer_functions(checker, parameter->variable);
        switch_to(checker, outer);
    }
}

// The header names the other functions too, so that the C compiler can say why one does not fit.
// No value has their types, so this adds nothing for a call to choose from.
static void offer_the_rest(Checker *checker) {
    int used = checker->program->candidates.count;
    LIST_EACH (item, &checker->queue) {
        Instance *instance = *item;
        const Candidates *others = find_candidates(checker, instance->function.type);
        if (!instance->kernel && instance->function.is_exported && !instance->failed &&
            (!others || others - checker->program->candidates.items >= used))
            add_candidate(checker, &instance->function);
    }
}

static void check_cpu_math(Checker *checker) {
    for (int which = 0; which < PRIMITIVE_COUNT; which++)
        for (int wide = 0; wide < 2; wide++) {
            if (!checker->uses_math[which][wide])
                continue;
            const char *name = phrase(checker, "%s_on_cpu", primitive_info[which].name);
            Symbol *symbol = find_in_prelude(checker, name);
            const Type *type = wide ? TYPE(F64) : TYPE(F32);
            const Type **types = arena_copy(checker->arena, &type, sizeof type);
            Instance *instance = symbol ? instantiate(checker, symbol, types, symbol->span) : NULL;
            checker->program->cpu_math[which][wide] = instance ? &instance->function : NULL;
        }
    check_queued_bodies(checker);
}

static void check_each(Checker *checker, SymbolKind kind, void (*check)(Checker *, Symbol *)) {
    LIST_EACH (symbol, &checker->root->symbols)
        if ((*symbol)->kind == kind)
            check(checker, *symbol);
    check_queued_bodies(checker);
}

Program *check_program(Arena *arena, Diagnostics *diagnostics, const Spec *spec,
                       const CheckOptions *options) {
    Types *types = NEW(arena, Types, .arena = arena);
    Program *program =
        NEW(arena, Program, .module = spec->module, .file = spec->file, .types = types);
    Checker checker = {arena, diagnostics, options, program, .types = types};
    checker.root = load_modules(&checker, spec);
    apply_overrides(&checker);
    check_each(&checker, SYMBOL_CONSTANT, define_constant);
    define_structs(&checker);
    int struct_count = program->structs.count;
    check_each(&checker, SYMBOL_KERNEL, check_kernel);
    check_each(&checker, SYMBOL_FUNCTION, check_function);
    offer_to_kernels(&checker);
    check_cpu_math(&checker);
    check_call_graph(&checker);
    offer_the_rest(&checker);
    check_backwards(&checker);
    // The structs of files that whole-array functions brought in are no part of the header.
    program->structs.count = struct_count;
    LIST_EACH (instance, &checker.exported)
        if (!(*instance)->failed)
            list_push(arena, &program->kernels, (*instance)->kernel);
    return program;
}

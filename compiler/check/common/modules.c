// The names that specs, the prelude and the table of builtins declare.
#include "check/common/prelude.h"
#include "check/common/value.h"
#include "spec/read.h"

#include <string.h>

static Symbol *own_symbol(const Module *module, const char *name) {
    return table_get(&module->own, name, strlen(name));
}

static void declare(Checker *checker, Module *module, Snippet name, Symbol fields) {
    const Symbol *earlier = own_symbol(module, name.chars);
    if (earlier) {
        complain(checker, name.span, "rename one of them", "`%s` is declared twice", name.chars);
        note(checker, earlier->span, "the other is here");
        return;
    }
    if (fields.kind != SYMBOL_KERNEL)
        check_name(checker, name.chars, name.span);
    if (fields.kind == SYMBOL_STRUCT && is_reserved_type(checker, name.chars))
        complain(checker, name.span, "choose another name", "`%s` is already a type", name.chars);
    fields.name = name.chars;
    fields.span = name.span;
    fields.module = module;
    Symbol *symbol = arena_copy(checker->arena, &fields, sizeof fields);
    table_put(checker->arena, &module->own, name.chars, strlen(name.chars), symbol);
    list_push(checker->arena, &module->symbols, symbol);
}

static void declare_all(Checker *checker, Module *module, const Spec *spec) {
    LIST_EACH (item, &spec->constants)
        declare(checker, module, item->name, (Symbol){SYMBOL_CONSTANT, .constant = item});
    LIST_EACH (item, &spec->structs)
        declare(checker, module, item->name, (Symbol){SYMBOL_STRUCT, .structure = item});
    LIST_EACH (item, &spec->routines) {
        SymbolKind kind = item->kind == ROUTINE_FUNCTION ? SYMBOL_FUNCTION : SYMBOL_KERNEL;
        declare(checker, module, item->name, (Symbol){kind, .routine = item});
    }
}

Module *load_modules(Checker *checker, const Spec *spec) {
    LIST_EACH (module, &checker->modules)
        if ((*module)->spec == spec)
            return *module;
    Module *module = NEW(checker->arena, Module, .spec = spec);
    LIST_EACH (import, &spec->imports)
        list_push(checker->arena, &module->imports, load_modules(checker, *import));
    declare_all(checker, module, spec);
    list_push(checker->arena, &checker->modules, module);
    return module;
}

static Symbol *merge(Checker *checker, Symbol *first, Symbol *second) {
    if (!first || !second || first == second || second->kind == SYMBOL_KERNEL)
        return first ? first : second;
    if (first->kind == SYMBOL_KERNEL || second->kind == SYMBOL_AMBIGUOUS)
        return second;
    if (first->kind == SYMBOL_AMBIGUOUS)
        return first;
    return NEW(checker->arena, Symbol, SYMBOL_AMBIGUOUS, first->name, .rivals = {first, second});
}

Symbol *find_symbol(Checker *checker, Module *module, const char *name) {
    Symbol *symbol = own_symbol(module, name);
    if (symbol || module->imports.count == 0)
        return symbol;
    Symbol **known = table_get(&module->imported, name, strlen(name));
    if (known)
        return *known;
    LIST_EACH (import, &module->imports)
        symbol = merge(checker, symbol, own_symbol(*import, name));
    if (!symbol)
        LIST_EACH (import, &module->imports)
            symbol = merge(checker, symbol, find_symbol(checker, *import, name));
    table_put(checker->arena, &module->imported, name, strlen(name),
              arena_copy(checker->arena, &symbol, sizeof symbol));
    return symbol;
}

void refuse_ambiguous(Checker *checker, const Symbol *symbol, Span span) {
    complain(checker, span, "rename one of them, or import only one",
             "`%s` could be either of two imported names", symbol->name);
    note(checker, symbol->rivals[0]->span, "one is here");
    note(checker, symbol->rivals[1]->span, "the other is here");
}

Symbol *find_in_prelude(Checker *checker, const char *name) {
    if (!checker->prelude) {
        checker->prelude = NEW(checker->arena, Module, .is_prelude = true);
        SpecReader reader = {.arena = checker->arena, .diagnostics = checker->diagnostics};
        for (const PreludeFile *file = prelude_files; file->path; file++) {
            const Spec *spec = spec_read_bytes(&reader, file->path, file->bytes);
            if (spec)
                declare_all(checker, checker->prelude, spec);
        }
    }
    return own_symbol(checker->prelude, name);
}

static void index_builtins(Checker *checker) {
    for (int group = 0; group < builtin_group_count; group++)
        for (int row = 0; row < builtin_groups[group].count; row++) {
            const Builtin *builtin = &builtin_groups[group].rows[row];
            StringList names = builtin_names(checker->arena, builtin);
            LIST_EACH (name, &names)
                table_put(checker->arena, &checker->builtins, *name, strlen(*name), builtin);
        }
}

static const Builtin *find_c_float(Checker *checker, const char *name) {
    name += strncmp(name, "__", 2) == 0 ? 2 : 0;
    size_t length = strlen(name);
    if (length < 2 || name[length - 1] != 'f')
        return NULL;
    const Builtin *builtin = table_get(&checker->builtins, name, length - 1);
    return builtin && builtin->flags & C_FLOAT ? builtin : NULL;
}

const Builtin *find_builtin(Checker *checker, const char *name) {
    if (checker->builtins.count == 0)
        index_builtins(checker);
    const Builtin *builtin = table_get(&checker->builtins, name, strlen(name));
    if (builtin && builtin->flags & PRELUDE_ONLY && !checker->current->symbol->module->is_prelude)
        return NULL;
    return builtin ? builtin : find_c_float(checker, name);
}

bool spells_c_float(Checker *checker, const char *name) {
    return find_c_float(checker, name) != NULL;
}

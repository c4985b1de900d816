// The variables of the instance that is being checked.
#include "check/common/value.h"

#include <string.h>

LocalSymbol *local_of(const Variable *variable) {
    return (LocalSymbol *)variable;
}

LocalSymbol *find_local(Checker *checker, const char *name) {
    return table_get(&checker->current->names, name, strlen(name));
}

LocalSymbol *new_unnamed(Checker *checker, VariableKind kind, const Type *type, Span span) {
    LocalSymbol *local = NEW_ARRAY(checker->arena, LocalSymbol, 1);
    local->variable = (Variable){.span = span, .kind = kind, .type = type};
    local->position = -1;
    return local;
}

bool check_name(Checker *checker, const char *name, Span span) {
    if (is_keyword(name))
        complain(checker, span, "choose another name", "`%s` is a keyword", name);
    return !is_keyword(name);
}

static void refuse_redeclaration(Checker *checker, const LocalSymbol *earlier, Span span) {
    const char *name = earlier->variable.name;
    const char *fix = "choose another name, or leave out the type to assign to it";
    if (earlier->variable.kind == VARIABLE_INDEX)
        fix = phrase(checker, "`%s` already gives `%s` its value, so remove this",
                     scale_of(checker)->has_tiles ? "tiles" : "over", name);
    else if (earlier->variable.kind == VARIABLE_EXTENT || earlier->position >= 0)
        fix = "choose another name";
    complain(checker, span, fix, "`%s` is already declared", name);
    note(checker, earlier->variable.span, "it is declared here");
}

LocalSymbol *declare_local(Checker *checker, const char *name, Span span, VariableKind kind,
                           const Type *type) {
    Instance *instance = checker->current;
    LocalSymbol *local = new_unnamed(checker, kind, type, span);
    local->variable.name = name;
    local->depth = instance->depth;
    local->hidden = find_local(checker, name);
    if (local->hidden && local->hidden->depth == local->depth &&
        local->hidden->variable.type != type_poison())
        refuse_redeclaration(checker, local->hidden, span);
    if (type == type_poison())
        instance->failed = true;
    table_put(checker->arena, &instance->names, name, strlen(name), local);
    list_push(checker->arena, &instance->locals, local);
    return local;
}

void declare_lost(Checker *checker, const char *name, Span span) {
    if (!find_local(checker, name) && !is_type_name(checker, name) &&
        !find_symbol(checker, checker->current->symbol->module, name))
        declare_local(checker, name, span, VARIABLE_LOCAL, type_poison());
}

void open_scope(Checker *checker) {
    checker->current->depth++;
}

void close_scope(Checker *checker) {
    Instance *instance = checker->current;
    for (; instance->locals.count; instance->locals.count--) {
        const LocalSymbol *local = instance->locals.items[instance->locals.count - 1];
        if (local->depth < instance->depth)
            break;
        const char *name = local->variable.name;
        table_put(checker->arena, &instance->names, name, strlen(name), local->hidden);
    }
    instance->depth--;
}

static bool names_a_type(void *scope, const char *name) {
    return !find_local(scope, name) && is_type_name(scope, name);
}

ParseContext parse_context(Checker *checker) {
    return (ParseContext){checker->arena, checker->diagnostics, names_a_type, checker};
}

bool first_refusal(Checker *checker, const char *name) {
    Instance *instance = checker->current;
    instance->failed = true;
    if (table_get(&instance->refused, name, strlen(name)))
        return false;
    table_put(checker->arena, &instance->refused, name, strlen(name), instance);
    return true;
}

Instance *instance_of(const Function *function) {
    return (Instance *)function;
}

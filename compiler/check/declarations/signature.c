// The parameters and the result of a kernel or a function, and the extents that they name.
#include "check/declarations/declarations.h"

#include <string.h>

static void check_type_parameters(Checker *checker, const Symbol *symbol) {
    for (int i = 0; i < symbol->routine->types.count; i++) {
        const Snippet *name = &symbol->routine->types.items[i].name;
        if (is_reserved_type(checker, name->chars))
            complain(checker, name->span, "list a name of your own, such as T",
                     "`%s` is already a type", name->chars);
        else if (check_name(checker, name->chars, name->span) &&
                 find_type_parameter(symbol, name->chars) != i)
            complain(checker, name->span, NULL, "`%s` is listed twice", name->chars);
    }
}

const RoutineSyntax *signature_syntax(Checker *checker, Symbol *symbol) {
    const RoutineSpec *routine = symbol->routine;
    RoutineSyntax *syntax = &symbol->syntax;
    if (syntax->parameters)
        return syntax;
    Instance *outer = switch_to(checker, new_instance(checker, symbol, NULL));
    check_type_parameters(checker, symbol);
    ParseContext context = parse_context(checker);
    syntax->parameters = NEW_ARRAY(checker->arena, ParameterSyntax, routine->params.count + 1);
    for (int i = 0; i < routine->params.count; i++)
        syntax->parameters[i] = parse_parameter(&context, &routine->params.items[i].value);
    if (routine->returns.chars)
        syntax->result = parse_type(&context, &routine->returns);
    switch_to(checker, outer);
    return syntax;
}

static TermList written_extents(const ParameterSyntax *syntax) {
    return syntax->type->kind == TERM_INDEX ? syntax->type->apply.items : (TermList){0};
}

static bool is_extent_name(Checker *checker, const TermSyntax *term) {
    if (term->kind != TERM_NAME || find_local(checker, term->name))
        return false;
    const Symbol *symbol = find_symbol(checker, checker->current->symbol->module, term->name);
    const Builtin *builtin = find_builtin(checker, term->name);
    if (symbol && (symbol->kind == SYMBOL_CONSTANT || symbol->kind == SYMBOL_AMBIGUOUS))
        return false;
    return !builtin || builtin->rule != RULE_CONSTANT;
}

// An array with no `in` or `out` is one only if it is a function's, of a fixed size.
static bool lacks_access(Checker *checker, const ParameterSyntax *syntax) {
    if (syntax->access != ACCESS_VALUE || syntax->type->kind != TERM_INDEX)
        return false;
    bool lacks = checker->current->kernel || written_extents(syntax).count == 0;
    LIST_EACH (extent, &syntax->type->apply.items)
        lacks |= is_extent_name(checker, *extent);
    return lacks;
}

static bool check_modifiers(Checker *checker, const ParameterSyntax *syntax) {
    if (lacks_access(checker, syntax))
        complain(checker, syntax->span,
                 strchr(excerpt(checker, syntax->span), ':')
                     ? "name its extents too, as in `in f32[n]` or `out f32[rows, columns]`"
                     : phrase(checker, "write `in %s` if it is only read",
                              excerpt(checker, syntax->span)),
                 "an array parameter needs `in`, `out` or `inout`");
    else if (syntax->zeroed && (syntax->access != ACCESS_OUT || !checker->current->kernel))
        complain(checker, syntax->span, NULL, "only a kernel's `out` buffer can be `zeroed`");
    else if (syntax->strided && (!syntax->access || written_extents(syntax).count == 0))
        complain(checker, syntax->span, NULL, "only a buffer with extents can be `strided`");
    else
        return true;
    return false;
}

static const char *spell(Checker *checker, const ParameterSyntax *syntax, const Type *element) {
    static const char *const accesses[] = {"", "in ", "out ", "inout "};
    Text text = {.arena = checker->arena};
    text_printf(&text, "%s%s%s%s", accesses[syntax->access], syntax->strided ? "strided " : "",
                syntax->zeroed ? "zeroed " : "", element->name);
    if (syntax->access == ACCESS_VALUE ||
        (syntax->type->kind != TERM_INDEX && !checker->current->kernel))
        return text_string(&text);
    TermList extents = written_extents(syntax);
    text_add_char(&text, '[');
    for (int i = 0; i < extents.count; i++)
        text_printf(&text, "%s%s", i ? ", " : "", excerpt(checker, extents.items[i]->span));
    text_add_char(&text, ']');
    return text_string(&text);
}

static Parameter declare_parameter(Checker *checker, int position, const ParameterSyntax *syntax) {
    const Snippet *name = &checker->current->symbol->routine->params.items[position].name;
    const Type *type = type_poison();
    if (syntax->type->kind != TERM_ERROR && check_name(checker, name->chars, name->span) &&
        check_modifiers(checker, syntax))
        type = resolve_parameter_type(checker, syntax);
    LocalSymbol *local = declare_local(checker, name->chars, name->span,
                                       syntax->access ? VARIABLE_REFERENCE : VARIABLE_LOCAL, type);
    local->position = position;
    local->access = syntax->access;
    local->is_char = spells_char(syntax->type);
    if (syntax->access == ACCESS_OUT && !checker->current->kernel &&
        is_scalar_of(type, REALS | BOOLS))
        local->slot = ++checker->current->slot_count;
    give_size(checker, local);
    const Type *element = type->kind == TYPE_VIEW ? type->element : type;
    return (Parameter){.variable = &local->variable,
                       .spelling = spell(checker, syntax, element),
                       .access = syntax->access,
                       .element = element,
                       .strided = syntax->strided,
                       .zeroed = syntax->zeroed};
}

static void declare_extents(Checker *checker, const ParameterSyntax *syntax) {
    TermList extents = written_extents(syntax);
    LIST_EACH (extent, &extents)
        if (is_extent_name(checker, *extent))
            declare_local(checker, (*extent)->name, (*extent)->span, VARIABLE_EXTENT, TYPE(I64));
}

static Expr *check_extent(Checker *checker, const TermSyntax *term) {
    if (term->kind == TERM_RANGE || term->kind == TERM_WINDOW || term->kind == TERM_ELLIPSIS)
        return reject(checker, term->span, "write a name, as in f32[n]", "this extent needs a name")
            ->expr;
    Expr *extent = check_size(checker, term, "an extent");
    if (extent->kind == EXPR_CONSTANT && integer_of(extent) < 0)
        return reject(checker, term->span, NULL, "an extent cannot be negative")->expr;
    return extent;
}

static void check_extents(Checker *checker, Parameter *parameter, const ParameterSyntax *syntax) {
    if (parameter->variable->type->kind != TYPE_VIEW)
        return;
    checker->current->host = "an extent";
    LIST_EACH (extent, &syntax->type->apply.items)
        list_push(checker->arena, &parameter->extents, check_extent(checker, *extent));
    checker->current->host = NULL;
    const Type *inner = resolve_type(checker, syntax->type->apply.base);
    for (; inner->kind == TYPE_ARRAY; inner = inner->element)
        list_push(checker->arena, &parameter->extents,
                  make_integer(checker, TYPE(I64), inner->length, syntax->span));
    shape_as_declared(checker, local_of(parameter->variable), &parameter->extents);
}

void check_signature(Checker *checker) {
    Instance *instance = checker->current;
    Function *function = &instance->function;
    const RoutineSyntax *syntax = signature_syntax(checker, instance->symbol);
    int count = instance->symbol->routine->params.count;
    if (count > MAX_PARAMETERS)
        complain(checker, function->span, "group them in a struct",
                 "`%s` has more than the limit of %d parameters", function->name, MAX_PARAMETERS);
    instance->result = syntax->result ? resolve_type(checker, syntax->result) : type_void();
    TypeParameter *types = NEW_ARRAY(checker->arena, TypeParameter, count + 1);
    for (int i = 0; i < count; i++) {
        Parameter parameter = declare_parameter(checker, i, &syntax->parameters[i]);
        types[i] = (TypeParameter){parameter.access, parameter.variable->type};
        list_push(checker->arena, &function->parameters, parameter);
    }
    for (int i = 0; i < count; i++)
        declare_extents(checker, &syntax->parameters[i]);
    for (int i = 0; i < count; i++)
        instance->extents_lost |= syntax->parameters[i].type->kind == TERM_ERROR;
    for (int i = 0; i < count; i++)
        check_extents(checker, &function->parameters.items[i], &syntax->parameters[i]);
    instance->signature_failed = instance->failed;
    function->type = type_function(checker->types, instance->result, types, count);
}

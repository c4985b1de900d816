// Calls of functions and of types.
#include "check/body/body.h"

// For a parameter that is `in`, `out` or `inout`.
static Expr *pass_reference(Checker *checker, PendingValue *value, TypeParameter parameter) {
    const Type *type = parameter.type;
    if (is_indexable(type))
        value = refuse_offset(checker, value, true);
    if (parameter.access == ACCESS_IN && type->kind != TYPE_VIEW)
        return store(checker, value, type);
    if (parameter.access == ACCESS_IN && value->lineage.narrow == type->element)
        value = as_value(checker, store(checker, value, type->element));
    Expr *argument =
        as_array(checker, (parameter.access == ACCESS_IN ? as_expr : as_place)(checker, value));
    const Type *given = argument->type;
    if (is_poison(argument))
        return argument;
    if (type->kind == TYPE_VIEW
            ? rank_of(given) != type->length || innermost(given) != type->element
            : given != type)
        return reject(checker, value->span, NULL,
                      "`%s` is %s, but this parameter is passed by reference and needs %s",
                      excerpt(checker, value->span), describe_type(checker, given),
                      describe_type(checker, type))
            ->expr;
    if (parameter.access != ACCESS_IN && !check_writable(checker, argument))
        return make_poison(checker, value->span);
    return argument;
}

// `values` holds the arguments that are already checked, if any are.
static PendingValue *pass_arguments(Checker *checker, Expr *callee, const TermSyntax *call,
                                    PendingValue **values) {
    ExprList arguments = {0};
    for (int i = 0; i < call->apply.items.count; i++) {
        const TermSyntax *term = call->apply.items.items[i];
        TypeParameter parameter = callee->type->parameters.items[i];
        PendingValue *value = values ? values[i] : NULL;
        Expr *argument = NULL;
        if (parameter.access == ACCESS_VALUE && is_indexable(parameter.type) &&
            may_be_pasted(checker) && !needs_target(checker, term) && term->kind != TERM_STRING)
            value = refuse_offset(checker, value ? value : check_value(checker, term), true);
        if (parameter.access != ACCESS_VALUE)
            argument =
                pass_reference(checker, value ? value : check_value(checker, term), parameter);
        else
            argument = value ? store(checker, value, parameter.type)
                             : check_stored(checker, term, parameter.type);
        list_push(checker->arena, &arguments, argument);
    }
    if (callee->kind == EXPR_FUNCTION &&
        !fit_parameters(checker, &callee->function->parameters, &arguments))
        return poisoned(checker, call->span);
    return as_value(checker, make_call(checker, callee, arguments, call->span));
}

static const char *parameter_names(Checker *checker, const RoutineSpec *routine) {
    Text text = {.arena = checker->arena};
    LIST_EACH (parameter, &routine->params)
        text_printf(&text, "%s%s", text.length ? ", " : "", parameter->name.chars);
    return text_string(&text);
}

// What a generic routine's types are inferred from.
static PendingValue *check_evidence(Checker *checker, Symbol *symbol, int position,
                                    const TermSyntax *term) {
    const TermSyntax *type = signature_syntax(checker, symbol)->parameters[position].type;
    PendingValue *value = check_value(checker, term);
    if (signature_syntax(checker, symbol)->parameters[position].access >= ACCESS_OUT)
        value = as_value(checker, as_place(checker, value));
    if (type->kind == TERM_INDEX && type->apply.items.count)
        return as_array_value(checker, refuse_offset(checker, value, true));
    return value->type->kind == TYPE_VIEW ? each_element(checker, value) : value;
}

PendingValue *call_symbol(Checker *checker, Symbol *symbol, const TermSyntax *term) {
    const RoutineSpec *routine = symbol->routine;
    const TermList *items = &term->apply.items;
    if (routine->broken)
        return check_in_vain(checker, items, term->span);
    if (items->count != routine->params.count) {
        check_argument_count(checker, term, routine->params.count,
                             parameter_names(checker, routine));
        note(checker, symbol->span, "it is declared here");
        return check_in_vain(checker, items, term->span);
    }
    PendingValue **values = NULL;
    Instance *instance = NULL;
    if (routine->types.count) {
        values = NEW_ARRAY(checker->arena, PendingValue *, items->count);
        for (int i = 0; i < items->count; i++)
            if (!needs_target(checker, items->items[i]))
                values[i] = check_evidence(checker, symbol, i, items->items[i]);
        instance = infer_call(checker, symbol, values, term->span);
    } else {
        instance = instantiate(checker, symbol, NULL, term->span);
    }
    if (!instance)
        return values ? poisoned(checker, term->span) : check_in_vain(checker, items, term->span);
    return pass_arguments(checker, make_function(checker, instance, term->apply.base->span), term,
                          values);
}

// T(x) is a cast, and T(a, b) is T{a, b}.
static PendingValue *construct(Checker *checker, const Type *type, const TermSyntax *call) {
    const TermList *items = &call->apply.items;
    if (items->count == 1 && class_of(type) && items->items[0]->kind != TERM_LIST)
        return as_value(checker,
                        cast(checker, check_value(checker, items->items[0]), type, call->span));
    int64_t count = type->kind == TYPE_STRUCT ? type->fields.count : type->length;
    if (type != type_poison() && type != type_void() && items->count &&
        !check_argument_count(checker, call, (int)count, ""))
        return check_in_vain(checker, items, call->span);
    return as_value(checker, check_list(checker, items, type, call->span));
}

static PendingValue *call_value(Checker *checker, const TermSyntax *term) {
    Expr *callee = as_expr(checker, check_value(checker, term->apply.base));
    const Type *type = callee->type;
    if (type->kind != TYPE_FUNCTION && !is_poison(callee))
        complain(checker, callee->span, is_indexable(type) ? "index it with [ ]" : NULL,
                 "`%s` is %s, which cannot be called", excerpt(checker, callee->span),
                 describe_type(checker, type));
    if (type->kind != TYPE_FUNCTION ||
        !check_argument_count(checker, term, type->parameters.count, ""))
        return check_in_vain(checker, &term->apply.items, term->span);
    return pass_arguments(checker, callee, term, NULL);
}

// CUDA's make_float4.
static const Type *maker_named(Checker *checker, const char *name) {
    static const char prefix[] = "make_";
    for (int i = 0; prefix[i]; i++)
        if (name[i] != prefix[i])
            return NULL;
    const Type *type = find_builtin_type(checker, name + sizeof prefix - 1);
    return type && type->kind == TYPE_VECTOR ? type : NULL;
}

// A variable or a kernel called `min` does not hide the function.
static PendingValue *call_name(Checker *checker, const TermSyntax *term) {
    const TermSyntax *callee = term->apply.base;
    const LocalSymbol *local = find_local(checker, callee->name);
    Symbol *symbol = find_symbol(checker, checker->current->symbol->module, callee->name);
    const Builtin *builtin = find_builtin(checker, callee->name);
    if (local &&
        (local->variable.type->kind == TYPE_FUNCTION || local->variable.type == type_poison()))
        return call_value(checker, term);
    PendingValue *step = call_on_arrays(checker, term);
    if (step)
        return step;
    if (symbol && symbol->kind == SYMBOL_FUNCTION)
        return call_symbol(checker, symbol, term);
    if (builtin && builtin->parameters && (!symbol || symbol->kind != SYMBOL_AMBIGUOUS))
        return call_builtin(checker, builtin, term);
    if (local || builtin || (symbol && symbol->kind != SYMBOL_KERNEL))
        return call_value(checker, term);
    if (maker_named(checker, callee->name))
        return construct(checker, maker_named(checker, callee->name), term);
    if (symbol)
        return reject(checker, callee->span, "move the code that both need into `functions:`",
                      "`%s` is a %s, and only the host can launch one", callee->name,
                      symbol->routine->kind == ROUTINE_PIPELINE ? "pipeline" : "kernel");
    refuse_unknown(checker, callee->name, callee->span, ROLE_FUNCTION);
    return check_in_vain(checker, &term->apply.items, term->span);
}

PendingValue *check_call(Checker *checker, const TermSyntax *term) {
    if (term_is_type(checker, term))
        return reject(checker, term->span, NULL, "`%s` is a type, but a value is needed here",
                      excerpt(checker, term->span));
    if (term_is_type(checker, term->apply.base))
        return construct(checker, resolve_type(checker, term->apply.base), term);
    return term->apply.base->kind == TERM_NAME ? call_name(checker, term)
                                               : call_value(checker, term);
}

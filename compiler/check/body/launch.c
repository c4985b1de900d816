// The calls that are no builtins: functions of arrays, and a pipeline's launches.
#include "check/body/body.h"

// One size, or a list of up to three. Gives how many there were.
static int add_sizes(Checker *checker, const TermSyntax *term, const char *what,
                     ExprList *operands) {
    TermList items =
        term->kind == TERM_LIST ? term->apply.items : (TermList){(TermSyntax **)&term, 1, 1};
    if (items.count < 1 || items.count > MAX_GRID_RANK)
        complain(checker, term->span, NULL, "%s has 1 to %d axes", what, MAX_GRID_RANK);
    for (int axis = 0; axis < MAX_GRID_RANK; axis++)
        list_push(checker->arena, operands,
                  axis < items.count ? check_size(checker, items.items[axis], what)
                                     : make_integer(checker, TYPE(I64), 1, term->span));
    return items.count;
}

// Turns the call of a kernel with `sizes` to the instances that it may need.
static Expr *with_sizes_chosen(Checker *checker, Expr *call) {
    if (is_poison(call) || !call->call.callee->function->kernel->is_chooser)
        return call;
    const ExprList *arguments = &call->call.arguments;
    Instance *chosen =
        choose_sizes(checker, instance_of(call->call.callee->function), arguments, call->span);
    if (!chosen || !fit_parameters(checker, &chosen->function.parameters, arguments))
        return make_poison(checker, call->span);
    call->call.callee = make_function(checker, chosen, call->call.callee->span);
    return call;
}

static PendingValue *check_launch(Checker *checker, Symbol *symbol, const TermSyntax *call) {
    bool takes_geometry =
        !symbol->routine->broken && geometry_of(symbol->routine) == GEOMETRY_CALLER;
    const char *names[2] = {takes_geometry ? "grid" : NULL, takes_geometry ? "block" : NULL};
    const TermSyntax *geometry[2] = {0};
    const TermSyntax *plain = take_keywords(checker, call, names, geometry);
    if (!plain)
        return poisoned(checker, call->span);
    Expr *launch = as_expr(checker, call_symbol(checker, symbol, plain));
    ExprList operands = EXPRS(checker, with_sizes_chosen(checker, launch));
    if (takes_geometry && (!geometry[0] || !geometry[1]))
        return reject(checker, call->span,
                      "end the arguments with grid=BLOCKS, block=THREADS; each may be a list, as "
                      "in grid={4, 2}",
                      "`%s` has no geometry of its own, so its launch needs `grid=` and `block=`",
                      symbol->name);
    if (takes_geometry) {
        int grid = add_sizes(checker, geometry[0], "`grid`", &operands);
        int block = add_sizes(checker, geometry[1], "`block`", &operands);
        list_push(checker->arena, &operands,
                  make_integer(checker, TYPE(I64), grid > block ? grid : block, call->span));
    }
    return as_value(checker, make_array(checker, ARRAY_LAUNCH, type_void(), operands, call->span));
}

static PendingValue *check_where(Checker *checker, const TermSyntax *call) {
    if (!check_argument_count(checker, call, 3, "condition, x, y"))
        return check_in_vain(checker, &call->apply.items, call->span);
    TermSyntax *const *items = call->apply.items.items;
    Instance *instance = checker->current;
    int tests_before = checker->type_tests;
    bool in_mask = instance->in_mask;
    instance->in_mask = true;
    suspect_condition(checker, items[0]);
    PendingValue *mask = each_element(checker, check_value(checker, items[0]));
    instance->in_mask = in_mask;
    if (mask->type->kind == TYPE_VECTOR)
        return choose_lanes(checker, mask, call);
    Decision decision = decide(checker, as_condition(checker, mask), tests_before);
    PendingValue *value = choose_as_decided(checker, decision, items[1], items[2], call->span);
    if (!scale_of(checker)->has_queue)
        value = each_element(checker, value);
    value->is_where = true;
    return value;
}

static PendingValue *check_on_cpu(Checker *checker, const TermSyntax *call) {
    if (!check_argument_count(checker, call, 0, ""))
        return poisoned(checker, call->span);
    if (checker->current->host)
        return reject(checker, call->span, "ask in the pipeline's body",
                      "%s cannot depend on the device", checker->current->host);
    return as_value(
        checker, make_primitive(checker, PRIMITIVE_ON_CPU, TYPE(BOOL), (ExprList){0}, call->span));
}

static PendingValue *check_form(Checker *checker, ArrayForm form, const TermSyntax *call) {
    switch (form) {
    case ARRAY_FORM_WHERE: return check_where(checker, call);
    case ARRAY_FORM_EMPTY: return check_empty(checker, call);
    case ARRAY_FORM_RESHAPE: return check_reshape(checker, call);
    case ARRAY_FORM_ARANGE: return check_arange(checker, call);
    case ARRAY_FORM_TRANSPOSE: return check_transpose(checker, call);
    case ARRAY_FORM_ROLL: return check_roll(checker, call);
    case ARRAY_FORM_CONCATENATE: return check_concatenate(checker, call);
    case ARRAY_FORM_ADD_AT: return check_add_at(checker, call);
    case ARRAY_FORM_DOT: return check_dot(checker, call);
    case ARRAY_FORM_SEARCHSORTED: return check_searchsorted(checker, call);
    case ARRAY_FORM_LENGTH: return check_vector_length(checker, call);
    case ARRAY_FORM_ON_CPU: break;
    }
    return check_on_cpu(checker, call);
}

// A kernel or a pipeline may share its name with a function: a statement launches, and any other
// use calls.
PendingValue *call_on_arrays(Checker *checker, const TermSyntax *call) {
    const char *name = call->apply.base->name;
    Symbol *symbol = find_symbol(checker, checker->current->symbol->module, name);
    bool has_queue = scale_of(checker)->has_queue;
    if (!scale_of(checker)->takes_arrays || (symbol && symbol->kind != SYMBOL_KERNEL))
        return NULL;
    if (!has_queue && call == checker->current->step && symbol)
        return NULL;
    if (symbol && call == checker->current->step)
        return check_launch(checker, symbol, call);
    const Builtin *builtin = find_builtin(checker, name);
    const ArrayFunction *row = find_array_function(name);
    if (row && (has_queue || row->reducer) && (!builtin || positional_count(call) == 1))
        return call_array_function(checker, row, call);
    for (int i = 0; i < array_form_count; i++)
        if (names_equal(name, array_forms[i]) &&
            (has_queue || !array_form_needs_queue((ArrayForm)i)))
            return check_form(checker, (ArrayForm)i, call);
    if (!symbol || !has_queue ||
        (builtin && builtin->parameters && builtin_arity(builtin) == call->apply.items.count))
        return NULL;
    return reject(checker, call->span, "pass it a variable for an `out` parameter, and use that",
                  "a launch of `%s` gives no value, and must be a statement of its own", name);
}

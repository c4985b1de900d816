// Puts off reductions along rows, so that the statement that reads them can work them out itself.
// They are put off only on the way down from a statement or a name through formulas, new axes and
// other such reductions. No other view has to know of them.
#include "expand/expander.h"

#include "lang/array_functions.h"

static const Expr *array_of(const Expr *reduction) {
    return reduction->array.operands.items[0]->call.arguments.items[0];
}

static bool reduces_rows(const Expr *expr) {
    if (!is_array_node(expr, ARRAY_FUNCTION) || !expr->array.function->reducer)
        return false;
    const Type *array = array_of(expr)->type;
    return array->kind == TYPE_VIEW && array->length > 1 && expr->array.axis == array->length - 1 &&
           lane_count(array->element) == 1;
}

// What has the same elements, in the same order; or NULL.
static const Expr *same_elements(const Expr *expr) {
    if (is_array_node(expr, ARRAY_EACH) || is_array_node(expr, ARRAY_NEW_AXIS))
        expr = expr->array.operands.items[0];
    else if (expr->kind == EXPR_SLICE && !expr->subscript.low && !expr->subscript.high)
        expr = expr->subscript.base;
    else
        return NULL;
    return expr->type->kind == TYPE_VIEW && expr->type->element->kind == TYPE_SCALAR ? expr : NULL;
}

// ---- Putting them off.

static const Operand *defer(Expander *expander, const Expr *expr) {
    const Operand *array = deferred_operand(expander, array_of(expr));
    if (!has_plain_rows(expander, array))
        return reduce_in_library(expander, expr, settled(expander, array, NULL, 0));
    Operand *deferred = NEW(expander->arena, Operand, OPERAND_DEFERRED, expr->type->element,
                            (int)expr->type->length, .address = ir_i64(expander->body, 0),
                            .call = NEW(expander->arena, DeferredCall, expr));
    for (int axis = 0; axis < deferred->rank; axis++)
        deferred->shape[axis] =
            axis == expr->array.axis ? ir_i64(expander->body, 1) : array->shape[axis];
    make_dense(expander, deferred);
    list_push(expander->arena, &deferred->inputs, (FormulaInput){expr, array, true});
    return deferred;
}

static bool never(const Operand *deferred, int rank) {
    (void)deferred, (void)rank;
    return false;
}

static const Operand *waiting_name(Expander *expander, const Expr *expr) {
    const Operand *bound =
        expr->kind == EXPR_VARIABLE ? bound_operand(expander, expr->variable) : NULL;
    bound = bound ? settled(expander, bound, never, 0) : NULL;
    return bound && deferred_parts(expander, bound).count ? bound : NULL;
}

// A product's kernel reduces no rows.
static bool is_plain_formula(Expander *expander, const Expr *expr) {
    return is_array_node(expr, ARRAY_COMPUTED) && !ends_product(expander, expr);
}

// NULL if it is found as usual.
static const Operand *find_deferred(Expander *expander, const Expr *expr) {
    if (reduces_rows(expr))
        return defer(expander, expr);
    if (is_plain_formula(expander, expr))
        return formula_operand(expander, expr->array.operands.items[0], true);
    if (!same_elements(expr))
        return waiting_name(expander, expr);
    const Operand *inner = deferred_place(expander, same_elements(expr));
    return is_array_node(expr, ARRAY_NEW_AXIS) ? with_new_axis(expander, inner, expr->array.axis)
                                               : inner;
}

const Operand *deferred_place(Expander *expander, const Expr *expr) {
    const Guard *guard = expander->guard;
    expander->guard = NULL;
    const Operand *found = find_deferred(expander, expr);
    expander->guard = guard;
    if (!found)
        return place_operand(expander, expr);
    Operand *operand = copy_operand(expander, found);
    operand->span = expr->span;
    return operand;
}

const Operand *deferred_operand(Expander *expander, const Expr *expr) {
    return (expr->type->kind == TYPE_VIEW ? deferred_place : assigned_operand)(expander, expr);
}

// ---- Running them after all.

static void add_parts(Arena *arena, Arguments *parts, const Operand *operand) {
    LIST_EACH (input, &operand->inputs)
        add_parts(arena, parts, input->operand);
    if (operand->kind == OPERAND_DEFERRED)
        list_push(arena, parts, operand);
}

Arguments deferred_parts(Expander *expander, const Operand *operand) {
    Arguments parts = {0};
    add_parts(expander->arena, &parts, operand);
    return parts;
}

static const Operand *in_result(Expander *expander, const Operand *deferred) {
    DeferredCall *call = deferred->call;
    if (!call->result)
        call->result = reduce_in_library(
            expander, call->expr, settled(expander, deferred->inputs.items[0].operand, NULL, 0));
    Operand *view = copy_operand(expander, deferred);
    view->kind = OPERAND_STORED;
    view->inputs.count = 0;
    view->call = NULL;
    view->address = call->result->address;
    view->owner = call->result->owner;
    view->origin = call->result->origin;
    view->cell = call->result->cell;
    return view;
}

const Operand *settled(Expander *expander, const Operand *operand,
                       bool (*is_due)(const Operand *deferred, int rank), int rank) {
    if (operand->kind == OPERAND_DEFERRED &&
        (operand->call->result || !is_due || is_due(operand, rank)))
        return in_result(expander, operand);
    Operand *changed = NULL;
    for (int i = 0; i < operand->inputs.count; i++) {
        const Operand *input = settled(expander, operand->inputs.items[i].operand, is_due, rank);
        if (input == operand->inputs.items[i].operand)
            continue;
        changed = changed ? changed : copy_operand(expander, operand);
        changed->inputs.items[i].operand = input;
    }
    return changed ? changed : operand;
}

// ---- Looking ahead.

typedef struct Lookahead {
    Expander *expander;
    Table names;
    int mentions;   // of those
    int patient;    // mentions where a reduction can stay deferred
    int reductions; // that may be deferred, or names that have some
} Lookahead;

static void look_into(Lookahead *ahead, const Expr *expr);

static bool look_into_formula(Visitor *visitor, const Expr *expr) {
    if (is_array_node(expr, ARRAY_EACH))
        look_into(visitor->context, expr);
    return expr->kind != EXPR_ARRAY;
}

// It goes where find_deferred does.
static void look_into(Lookahead *ahead, const Expr *expr) {
    ahead->reductions += reduces_rows(expr) || waiting_name(ahead->expander, expr);
    ahead->patient += expr->kind == EXPR_VARIABLE && lists(&ahead->names, expr->variable);
    if (reduces_rows(expr))
        look_into(ahead, array_of(expr));
    else if (is_plain_formula(ahead->expander, expr))
        visit_expr(&(Visitor){ahead->expander->arena, look_into_formula, .context = ahead},
                   expr->array.operands.items[0]);
    else if (same_elements(expr))
        look_into(ahead, same_elements(expr));
}

bool nests_reductions(Expander *expander, const Expr *expr) {
    Lookahead ahead = {expander};
    if (reduces_rows(expr))
        look_into(&ahead, expr);
    return ahead.reductions > 1;
}

static bool count_mention(Visitor *visitor, const Expr *expr) {
    Lookahead *ahead = visitor->context;
    ahead->mentions += expr->kind == EXPR_VARIABLE && lists(&ahead->names, expr->variable);
    return true;
}

// Only declarations may come before that statement, so nothing changes what the name is made of.
// One that reads the name is a further name for its reductions.
bool name_may_wait(Expander *expander, const Variable *name, Stmt *const *later, int count) {
    Lookahead ahead = {expander};
    add_to(expander, &ahead.names, name);
    Visitor counter = {expander->arena, count_mention, .context = &ahead};
    int at = 0;
    for (; at < count && later[at]->kind == STMT_DECLARE; at++) {
        const Variable *variable = later[at]->declare.variable;
        const Expr *initial = later[at]->declare.initial;
        int before = ahead.mentions;
        visit_stmt(&counter, later[at]);
        if (writes_anything(expander->arena, initial))
            return false;
        if (ahead.mentions == before || variable->kind != VARIABLE_REFERENCE)
            continue;
        look_into(&ahead, initial);
        add_to(expander, &ahead.names, variable);
    }
    const Expr *reader =
        at < count && later[at]->kind == STMT_EXPRESSION ? later[at]->expression : NULL;
    if (!reader || !is_array_node(reader, ARRAY_ASSIGN) || assigns_selection(expander, reader))
        return false;
    LIST_EACH (side, &reader->array.operands)
        if (writes_anything(expander->arena, *side))
            return false;
    int before = ahead.patient;
    look_into(&ahead, reader->array.operands.items[1]);
    for (; at < count; at++)
        visit_stmt(&counter, later[at]);
    return ahead.patient > before && ahead.patient == ahead.mentions;
}

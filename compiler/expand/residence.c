// Decides which of a pipeline's variables live on the device: those that are written by an
// expression that touches the device. The host keeps the rest.
#include "expand/expander.h"

Activation *activation(const Expander *expander) {
    return (Activation *)expander->builder.frame;
}

bool lists(const Table *table, const Variable *variable) {
    return table_get(table, (const void *)&variable, sizeof(void *)) != NULL;
}

void add_to(Expander *expander, Table *table, const Variable *variable) {
    table_put(expander->arena, table, (const void *)&variable, sizeof(void *), variable);
}

bool lives_on_device(const Expander *expander, const Variable *variable) {
    return variable->type->kind == TYPE_VIEW || variable->kind == VARIABLE_REFERENCE ||
           lists(&activation(expander)->on_device, variable);
}

bool asks_for_device(const Expr *expr) {
    return expr->kind == EXPR_PRIMITIVE && expr->primitive.which == PRIMITIVE_ON_CPU;
}

typedef struct DeviceSearch {
    const Expander *expander;
    bool found;
} DeviceSearch;

// Printing is left to a kernel, so that the text comes in the order of the queue.
static bool note_touch(Visitor *visitor, const Expr *expr) {
    DeviceSearch *touch = visitor->context;
    touch->found |=
        expr->kind == EXPR_ARRAY || expr->kind == EXPR_PRINT ||
        (expr->kind == EXPR_VARIABLE && lives_on_device(touch->expander, expr->variable));
    return !touch->found && expr->kind != EXPR_EXTENT;
}

bool touches_device(const Expander *expander, const Expr *expr) {
    DeviceSearch touch = {expander, false};
    visit_expr(&(Visitor){expander->arena, note_touch, .context = &touch}, expr);
    return touch.found;
}

static const Expr *whole_of(const Expr *part) {
    if (part->kind == EXPR_INDEX || part->kind == EXPR_SLICE)
        return part->subscript.base;
    return part->kind == EXPR_FIELD ? part->field.base : NULL;
}

const Variable *root_variable(const Expr *place) {
    while (whole_of(place))
        place = whole_of(place);
    if (place->kind == EXPR_ARRAY)
        return place->array.variable;
    return place->kind == EXPR_VARIABLE ? place->variable : NULL;
}

bool is_device_place(const Expander *expander, const Expr *expr, bool at_once) {
    for (; whole_of(expr); expr = whole_of(expr))
        if (at_once && expr->kind != EXPR_FIELD &&
            (touches_device(expander, expr->subscript.low) ||
             touches_device(expander, expr->subscript.high)))
            return false;
    if (expr->kind == EXPR_ARRAY)
        return expr->array.op != ARRAY_EACH;
    return expr->kind == EXPR_VARIABLE && bound_operand(expander, expr->variable);
}

typedef struct Spread {
    Expander *expander;
    bool on_device; // of the whole expression
    bool grew;
} Spread;

static void move_to_device(Spread *spread, const Variable *variable) {
    spread->grew |= !lives_on_device(spread->expander, variable);
    add_to(spread->expander, &activation(spread->expander)->on_device, variable);
}

// Through views of any kind, since a write to one must reach the variable.
static const Variable *owner_of(const Expr *place) {
    return root_variable(root_of(place));
}

static bool note_writes(Visitor *visitor, const Expr *expr) {
    Spread *spread = visitor->context;
    ExprList places = written_places(visitor->arena, expr);
    LIST_EACH (place, &places) {
        const Variable *variable = owner_of(*place);
        add_to(spread->expander, &activation(spread->expander)->written, variable);
        if (spread->on_device)
            move_to_device(spread, variable);
    }
    return true;
}

static bool spread_through(Visitor *visitor, const Expr *whole) {
    Spread *spread = visitor->context;
    spread->on_device = touches_device(spread->expander, whole);
    visit_expr(&(Visitor){visitor->arena, note_writes, .context = spread}, whole);
    return false;
}

// A name for a small array takes that array to the device, where views are.
static bool spread_by_declaration(Visitor *visitor, const Stmt *stmt) {
    Spread *spread = visitor->context;
    const Expr *initial = stmt->kind == STMT_DECLARE ? stmt->declare.initial : NULL;
    if (initial && stmt->declare.variable->kind == VARIABLE_REFERENCE && owner_of(initial))
        move_to_device(spread, owner_of(initial));
    if (initial && touches_device(spread->expander, initial))
        move_to_device(spread, stmt->declare.variable);
    return true;
}

void find_residence(Expander *expander) {
    Spread spread = {expander, .grew = true};
    while (spread.grew) {
        spread.grew = false;
        visit_stmt(&(Visitor){expander->arena, spread_through, spread_by_declaration, &spread},
                   activation(expander)->pipeline->body);
    }
}

// The pipeline of `topk` finds what `argtopk` gives too. Where a block asks for both of the same
// arguments, and nothing can change those in between, it is called once.
#include "expand/expander.h"

#include "lang/array_functions.h"

#include <string.h>

enum { MOST_STATEMENTS_AHEAD = 8 };

// ---- Finding the calls.

// What is in a branch may never be worked out.
static bool note_call(Visitor *visitor, const Expr *expr) {
    if (expr->kind == EXPR_CONDITIONAL || expr->kind == EXPR_SEQUENCE)
        return false;
    visit_operands(visitor, expr);
    if (is_array_node(expr, ARRAY_FUNCTION) && expr->array.function->twin)
        list_push(visitor->arena, (ExprList *)visitor->context, (Expr *)expr);
    return false;
}

static const Expr *target_of(const Stmt *stmt) {
    bool assigns = stmt->kind == STMT_EXPRESSION && is_array_node(stmt->expression, ARRAY_ASSIGN);
    return assigns ? stmt->expression->array.operands.items[0] : NULL;
}

// NULL unless the statement declares or assigns an array, and has no other effect.
static const Expr *value_of(Arena *arena, const Stmt *stmt) {
    const Expr *value = NULL;
    if (stmt->kind == STMT_DECLARE && stmt->declare.variable->kind == VARIABLE_REFERENCE)
        value = stmt->declare.initial;
    else if (target_of(stmt) && !writes_anything(arena, target_of(stmt)))
        value = stmt->expression->array.operands.items[1];
    return value && !writes_anything(arena, value) ? value : NULL;
}

// Those in a call's arguments come before it.
static ExprList calls_in(Arena *arena, const Stmt *stmt) {
    ExprList calls = {0};
    visit_expr(&(Visitor){arena, note_call, .context = &calls}, value_of(arena, stmt));
    return calls;
}

// ---- Comparing them.

static bool note_variable(Visitor *visitor, const Expr *expr) {
    if (expr->kind == EXPR_VARIABLE)
        list_push(visitor->arena, (ExprList *)visitor->context, (Expr *)expr);
    if (!is_array_node(expr, ARRAY_FUNCTION))
        return true;
    for (int i = 0; i < expr->array.function->count; i++)
        visit_expr(visitor, expr->array.operands.items[0]->call.arguments.items[i]);
    return false;
}

static ExprList variables_in(Arena *arena, const Expr *expr) {
    ExprList variables = {0};
    visit_expr(&(Visitor){arena, note_variable, .context = &variables}, expr);
    return variables;
}

static bool is_same_text(Span first, Span second) {
    size_t length = first.end - first.start;
    return first.file && second.file && length == second.end - second.start &&
           memcmp(first.file->text + first.start, second.file->text + second.start, length) == 0;
}

static bool is_same_expression(Arena *arena, const Expr *first, const Expr *second);

static bool have_same_operands(Arena *arena, const Expr *first, const Expr *second) {
    OperandList own = operands_of(arena, (Expr *)first);
    OperandList other = operands_of(arena, (Expr *)second);
    bool same = own.count == other.count;
    for (int i = 0; same && i < own.count; i++)
        same = is_same_expression(arena, *own.items[i], *other.items[i]);
    return same;
}

static bool have_same_arguments(Arena *arena, const Expr *first, const Expr *second) {
    Expr *const *own = first->array.operands.items[0]->call.arguments.items;
    Expr *const *other = second->array.operands.items[0]->call.arguments.items;
    bool same = first->array.axes == second->array.axes &&
                first->array.function->count == second->array.function->count;
    for (int i = 0; same && i < first->array.function->count; i++)
        same = is_same_expression(arena, own[i], other[i]);
    return same;
}

// The same text can mean two things only through its names and its types.
static bool is_same_expression(Arena *arena, const Expr *first, const Expr *second) {
    if (first->kind != second->kind || first->type != second->type ||
        first->kind == EXPR_SEQUENCE || !is_same_text(first->span, second->span))
        return false;
    if (first->kind == EXPR_VARIABLE)
        return first->variable == second->variable;
    if (is_array_node(first, ARRAY_FUNCTION))
        return is_array_node(second, ARRAY_FUNCTION) && have_same_arguments(arena, first, second);
    return have_same_operands(arena, first, second);
}

static bool is_made(const Expander *expander, const Expr *call) {
    LIST_EACH (early, &expander->early)
        if (early->call == call)
            return true;
    return false;
}

static const Expr *twin_in(Expander *expander, const Expr *call, const Stmt *stmt) {
    ExprList calls = calls_in(expander->arena, stmt);
    LIST_EACH (other, &calls)
        if (strcmp((*other)->array.function->name, call->array.function->twin) == 0 &&
            !is_made(expander, *other) && have_same_arguments(expander->arena, call, *other))
            return *other;
    return NULL;
}

// ---- What comes between.

static bool is_new_scratch(const Variable *variable, Stmt *const *statements, int count) {
    for (int i = 0; i < count; i++)
        if (statements[i]->kind == STMT_DECLARE && statements[i]->declare.variable == variable)
            return is_array_node(statements[i]->declare.initial, ARRAY_EMPTY) ||
                   is_array_node(statements[i]->declare.initial, ARRAY_ZEROS);
    return false;
}

// Whether the statement at `at` leaves the call's arguments as they are.
static bool is_harmless(Expander *expander, const Expr *call, Stmt *const *statements, int at) {
    if (!value_of(expander->arena, statements[at]))
        return false;
    if (!target_of(statements[at]))
        return true;
    const Expr *root = root_of(target_of(statements[at]));
    if (root->kind != EXPR_VARIABLE)
        return false;
    const Operand *written = bound_operand(expander, root->variable);
    if (!written)
        return is_new_scratch(root->variable, statements, at);
    ExprList variables = variables_in(expander->arena, call);
    LIST_EACH (read, &variables) {
        const Operand *bound = bound_operand(expander, (*read)->variable);
        if (bound && may_overlap(bound, written))
            return false;
    }
    return true;
}

// The whole array that the statement assigns just this call to, or NULL.
static const Operand *own_target(Expander *expander, const Stmt *stmt, const Expr *call) {
    const Expr *target = target_of(stmt);
    bool is_plain = target && target->kind == EXPR_VARIABLE &&
                    stmt->expression->array.operands.items[1] == call &&
                    bound_operand(expander, target->variable);
    return is_plain ? array_operand(expander, target) : NULL;
}

// The twin's target is written early only where no other statement could see that.
static void call_both(Expander *expander, const Expr *call, const Expr *twin,
                      Stmt *const *statements, int at) {
    begin_statement(expander, statements[0]->span);
    const Operand *results[2] = {own_target(expander, statements[0], call)};
    if (results[0] && at == 1)
        results[1] = own_target(expander, statements[1], twin);
    if (results[1] && may_overlap(results[0], results[1]))
        results[1] = NULL;
    call_for_results(expander, call, results);
    list_push(expander->arena, &expander->early, (EarlyResult){call, results[0]});
    list_push(expander->arena, &expander->early, (EarlyResult){twin, results[1]});
}

void call_twins(Expander *expander, Stmt *const *statements, int count) {
    ExprList calls = calls_in(expander->arena, statements[0]);
    LIST_EACH (call, &calls)
        for (int at = 0; at < count && at <= MOST_STATEMENTS_AHEAD && !is_made(expander, *call);
             at++) {
            const Expr *twin = twin_in(expander, *call, statements[at]);
            if (twin)
                call_both(expander, *call, twin, statements, at);
            else if (!is_harmless(expander, *call, statements, at))
                break;
        }
}

const Operand *take_early_result(Expander *expander, const Expr *call) {
    LIST_EACH (early, &expander->early)
        if (early->call == call) {
            early->call = NULL;
            return early->result;
        }
    return NULL;
}

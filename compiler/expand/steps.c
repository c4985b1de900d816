// A pipeline's statements. The builder makes host code of those that the host can run, and hands
// the rest to this file through its hooks.
#include "expand/expander.h"

void begin_statement(Expander *expander, Span span) {
    locate(&expander->builder, span);
    expander->statement = expander->body->site;
}

const Operand *declare_on_device(Expander *expander, const Variable *variable) {
    Body *body = expander->body;
    Operand *scratch =
        copy_operand(expander, new_scratch(expander, variable->type, 0, NULL, variable->span));
    if (lane_count(variable->type) == 1) {
        scratch->mirror = NEW(expander->arena, Mirror, ir_register(body, SCALAR_BOOL),
                              ir_register(body, lane_type(variable->type)));
        ir_set(body, scratch->mirror->value, ir_zero(body, scratch->mirror->value->type));
        forget_mirror(expander, scratch);
    }
    bind_operand(expander, variable, scratch);
    return scratch;
}

static void assign_expression(Expander *expander, const Operand *target, const Expr *value,
                              unsigned agreed) {
    const Operand *operand =
        ends_product(expander, value)          ? expand_product(expander, value, target, agreed)
        : is_array_node(value, ARRAY_FUNCTION) ? call_library(expander, value, target)
                                               : assigned_operand(expander, value);
    if (operand == target)
        return;
    Assignment only = new_assignment(expander, target, operand, agreed);
    assign_together(expander, &(Assignments){&only, 1, 1}, describe_assignment(expander, &only));
}

static bool is_library_result(const Expander *expander, const Expr *expr) {
    return expr->kind == EXPR_ASSIGN && is_array_node(expr->assign.value, ARRAY_FUNCTION) &&
           is_device_place(expander, expr->assign.target, true);
}

static void run_on_device(Expander *expander, Expr *expr) {
    if (is_array_node(expr, ARRAY_LAUNCH))
        expand_launch(expander, expr);
    else if (is_array_node(expr, ARRAY_SWAP))
        expand_swap(expander, expr);
    else if (is_array_node(expr, ARRAY_SCATTER))
        expand_scatter(expander, expr);
    else if (assigns_selection(expander, expr))
        assign_selection(expander, expr);
    else if (is_array_node(expr, ARRAY_ASSIGN))
        assign_expression(expander, array_operand(expander, expr->array.operands.items[0]),
                          expr->array.operands.items[1], expr->array.agreed);
    else if (is_library_result(expander, expr))
        assign_expression(expander, place_operand(expander, expr->assign.target),
                          expr->assign.value, 0);
    else
        run_serially(expander, &(ExprList){&expr, 1, 1});
}

// A variable that never changes is its value, so that equal extents can be seen to be equal.
static bool declare_on_host(Expander *expander, const Variable *variable, const Expr *initial) {
    if (!initial || lane_count(variable->type) != 1 ||
        lists(&activation(expander)->written, variable))
        return false;
    Place place = {.element = variable->type, .fixed = build_scalar(&expander->builder, initial)};
    bind_place(&expander->builder, variable, place);
    return true;
}

static bool is_device_work(const Expander *expander, const Stmt *stmt) {
    if (stmt->kind == STMT_DECLARE)
        return stmt->declare.variable->kind != VARIABLE_REFERENCE &&
               lives_on_device(expander, stmt->declare.variable);
    return stmt->kind == STMT_EXPRESSION && touches_device(expander, stmt->expression);
}

// Gives what the device has to do for the statement, or NULL if a declaration is all there is.
static Expr *device_work(Expander *expander, const Stmt *stmt) {
    if (stmt->kind == STMT_EXPRESSION)
        return stmt->expression;
    const Variable *variable = stmt->declare.variable;
    const Operand *scratch = declare_on_device(expander, variable);
    if (stmt->declare.initial)
        return assignment_to(expander, variable, stmt->declare.initial);
    if (lane_count(variable->type) != 1)
        clear_operand(expander, scratch);
    return NULL;
}

static Span span_of(const Stmt *stmt) {
    const Expr *initial = stmt->kind == STMT_DECLARE ? stmt->declare.initial : NULL;
    bool follows =
        initial && initial->span.file == stmt->span.file && initial->span.start > stmt->span.start;
    return follows ? span_join(stmt->span, initial->span) : stmt->span;
}

static bool note_array_node(Visitor *visitor, const Expr *expr) {
    *(bool *)visitor->context |= expr->kind == EXPR_ARRAY;
    return true;
}

// Such a statement needs nothing to be launched before it.
static bool is_scalar_work(const Expander *expander, const Stmt *stmt) {
    bool has_array = false;
    if (!is_device_work(expander, stmt))
        return false;
    visit_stmt(&(Visitor){expander->arena, note_array_node, .context = &has_array}, stmt);
    return !has_array;
}

// Scalar statements that follow one another share a kernel. Returns how many it took.
static int run_device_work(Expander *expander, Stmt *const *statements, int count) {
    int held = expander->held.count;
    begin_statement(expander, span_of(statements[0]));
    Expr *first = device_work(expander, statements[0]);
    ExprList run = {0};
    int taken = 1;
    if (first && first->type != type_void() && !is_library_result(expander, first))
        list_push(expander->arena, &run, first);
    else if (first && is_scalar_work(expander, statements[0]))
        list_push(expander->arena, &run, first);
    for (; run.count && taken < count && is_scalar_work(expander, statements[taken]); taken++) {
        Expr *next = device_work(expander, statements[taken]);
        if (next)
            list_push(expander->arena, &run, next);
    }
    if (run.count)
        run_serially(expander, &run);
    else if (first)
        run_on_device(expander, first);
    release_scratch(expander, held);
    return taken;
}

static bool declares_reference(const Stmt *stmt) {
    return stmt->kind == STMT_DECLARE && stmt->declare.variable->kind == VARIABLE_REFERENCE;
}

// `later` is the rest of the block, or NULL if that is not at hand.
static void declare_reference(Expander *expander, const Stmt *stmt, Stmt *const *later, int count) {
    begin_statement(expander, span_of(stmt));
    bind_operand(expander, stmt->declare.variable, named_operand(expander, stmt, later, count));
}

// Takes at least the first statement, and returns how many it took.
static int expand_statements(Expander *expander, Stmt *const *statements, int count) {
    call_twins(expander, statements, count);
    int taken = run_assignments(expander, statements, count);
    if (taken)
        return taken;
    if (is_device_work(expander, statements[0]))
        return run_device_work(expander, statements, count);
    if (declares_reference(statements[0]))
        declare_reference(expander, statements[0], statements + 1, count - 1);
    else
        build_statement(&expander->builder, statements[0]);
    return 1;
}

static void expand_block(Expander *expander, const StmtList *statements) {
    int held = expander->held.count;
    int early = expander->early.count;
    for (int i = 0; i < statements->count && !is_too_large(&expander->builder);)
        i += expand_statements(expander, statements->items + i, statements->count - i);
    expander->early.count = early;
    release_scratch(expander, held);
}

static bool statement_hook(Builder *builder, const Stmt *stmt) {
    Expander *expander = (Expander *)builder;
    if (stmt->kind == STMT_BLOCK) {
        expand_block(expander, &stmt->block);
        return true;
    }
    if (stmt->kind == STMT_IF)
        return expand_decided_branch(expander, stmt);
    if (is_device_work(expander, stmt))
        return run_device_work(expander, (Stmt *const *)&stmt, 1);
    if (stmt->kind != STMT_DECLARE)
        return false;
    if (!declares_reference(stmt))
        return declare_on_host(expander, stmt->declare.variable, stmt->declare.initial);
    declare_reference(expander, stmt, NULL, 0);
    return true;
}

// The host does the arithmetic itself, which costs no launch and keeps && and || lazy.
static bool is_split(const Expr *expr) {
    return expr->kind == EXPR_UNARY || expr->kind == EXPR_BINARY ||
           expr->kind == EXPR_CONDITIONAL ||
           (expr->kind == EXPR_CONVERT && lane_count(expr->converted->type)) ||
           (expr->kind == EXPR_PRIMITIVE && !primitive_is(expr->primitive.which, ACTS));
}

static bool value_hook(Builder *builder, const Expr *expr, Value *value) {
    Expander *expander = (Expander *)builder;
    if (asks_for_device(expr)) {
        *value = scalar_value(expander->on_cpu);
        return true;
    }
    bool is_extent = expr->kind == EXPR_EXTENT && touches_device(expander, expr->subscript.base);
    if (!is_extent && (is_split(expr) || !touches_device(expander, expr)))
        return false;
    const Site *statement = expander->statement;
    int held = expander->held.count;
    begin_statement(expander, expr->span);
    if (is_extent) {
        *value = scalar_value(
            array_operand(expander, expr->subscript.base)->shape[expr->subscript.axis]);
    } else {
        const Operand *operand = is_device_place(expander, expr, false)
                                     ? place_operand(expander, expr)
                                     : evaluated(expander, expr);
        *value = wait_for(expander, stored(expander, operand, NULL));
    }
    release_scratch(expander, held);
    expander->statement = statement;
    return true;
}

const Hooks pipeline_hooks = {statement_hook, value_hook};

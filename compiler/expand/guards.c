// Conditions that the host knows. They keep ?: && and || lazy for reductions, which run before the
// kernel that has the operator, so `n > 0 ? max(x) : 0` is not refused for an empty x.
#include "expand/expander.h"

typedef struct Inquiry {
    Expander *expander;
    bool is_unknown;
} Inquiry;

static bool note_unknown(Visitor *visitor, const Expr *expr) {
    Inquiry *inquiry = visitor->context;
    inquiry->is_unknown |=
        expr->kind == EXPR_VARIABLE && !bound_place(&inquiry->expander->builder, expr->variable);
    return true;
}

// Whether the host can work it out too, with no wait and no effect.
static bool host_knows(Expander *expander, const Expr *condition) {
    Inquiry inquiry = {expander, writes_anything(expander->arena, condition) ||
                                     touches_device(expander, condition)};
    visit_expr(&(Visitor){expander->arena, note_unknown, .context = &inquiry}, condition);
    return !inquiry.is_unknown;
}

void visit_guarded(Expander *expander, Visitor *visitor, const Expr *expr) {
    if (expr->kind != EXPR_CONDITIONAL || !host_knows(expander, expr->conditional.condition)) {
        visit_operands(visitor, expr);
        return;
    }
    visit_expr(visitor, expr->conditional.condition);
    Guard guard = {expr->conditional.condition, true, expander->guard};
    expander->guard = &guard;
    visit_expr(visitor, expr->conditional.then);
    guard.holds = false;
    visit_expr(visitor, expr->conditional.otherwise);
    expander->guard = guard.outer;
}

// What constants alone make of a condition: an OP_CONSTANT, or NULL.
static Inst *constant_condition(Expander *expander, const Expr *condition) {
    if (condition->kind == EXPR_CONDITIONAL) {
        Inst *first = constant_condition(expander, condition->conditional.condition);
        Inst *then = constant_condition(expander, condition->conditional.then);
        Inst *otherwise = constant_condition(expander, condition->conditional.otherwise);
        return first ? (first->bits ? then : otherwise) : then == otherwise ? then : NULL;
    }
    Body *body = expander->body;
    Region *here = body->region;
    body->region = &(Region){0};
    Inst *value = build_scalar(&expander->builder, condition);
    body->region = here;
    return value->op == OP_CONSTANT ? value : NULL;
}

bool expand_decided_branch(Expander *expander, const Stmt *stmt) {
    const Expr *condition = stmt->branch.condition;
    Inst *holds = host_knows(expander, condition) ? constant_condition(expander, condition) : NULL;
    if (!holds)
        return false;
    // Its checks stay.
    build_scalar(&expander->builder, condition);
    const Stmt *taken = holds->bits ? stmt->branch.then : stmt->branch.otherwise;
    Open branch = ir_if(expander->body, ir_bool(expander->body, true));
    if (taken)
        build_statement(&expander->builder, taken);
    ir_close(expander->body, branch);
    return true;
}

static void open_guards(Expander *expander, const Guard *guard) {
    if (!guard)
        return;
    open_guards(expander, guard->outer);
    Open branch = ir_if(expander->body, build_scalar(&expander->builder, guard->condition));
    if (!guard->holds)
        ir_else(expander->body, branch);
}

const Operand *call_guarded(Expander *expander, const Expr *expr, const Guard *guard) {
    const Operand *result = new_scratch(expander, expr->type, 0, NULL, expr->span);
    Region *outside = expander->body->region;
    open_guards(expander, guard);
    call_library(expander, expr, result);
    expander->body->region = outside;
    return result;
}

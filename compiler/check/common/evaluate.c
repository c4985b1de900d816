// Runs code at compile time, for constants and the sizes of arrays. It follows functions that take
// values and keep their work in whole variables.
#include "check/common/entry.h"

// Past this many nodes, a size is too tangled to write out in terms of parameters.
enum { LARGEST_SIZE_EXPRESSION = 512 };

typedef enum Flow { FLOW_ON, FLOW_BREAK, FLOW_CONTINUE, FLOW_RETURN, FLOW_STUCK } Flow;

// One call.
typedef struct Evaluation {
    Checker *checker;
    Table variables;
    Expr *result;
} Evaluation;

static Expr *run_expr(Evaluation *machine, Expr *expr);
static Flow run_stmt(Evaluation *machine, const Stmt *stmt);

static void set_variable(Evaluation *machine, const Variable *variable, const Expr *value) {
    table_put(machine->checker->arena, &machine->variables, &variable, sizeof variable, value);
}

static bool take_step(Checker *checker, Span span) {
    if (checker->evaluation_steps <= MAX_EVALUATION_STEPS)
        checker->evaluation_steps++;
    if (checker->evaluation_steps == MAX_EVALUATION_STEPS)
        complain(checker, span, "compute the value in a kernel, or write it out",
                 "working out constants takes more than the limit of %d steps",
                 MAX_EVALUATION_STEPS);
    return checker->evaluation_steps < MAX_EVALUATION_STEPS && enter_level(checker, span);
}

static Flow run_list(Evaluation *machine, const StmtList *statements) {
    Flow flow = FLOW_ON;
    for (int i = 0; i < statements->count && flow == FLOW_ON; i++)
        flow = run_stmt(machine, statements->items[i]);
    return flow;
}

static Flow run_loop(Evaluation *machine, const Stmt *stmt) {
    for (bool tests = !stmt->loop.tests_last;; tests = true) {
        if (tests && stmt->loop.condition) {
            const Expr *condition = run_expr(machine, stmt->loop.condition);
            if (!condition || !condition->constant.bits)
                return condition ? FLOW_ON : FLOW_STUCK;
        }
        Flow flow = run_stmt(machine, stmt->loop.body);
        if (flow != FLOW_ON && flow != FLOW_CONTINUE)
            return flow == FLOW_BREAK ? FLOW_ON : flow;
        if (stmt->loop.step && !run_expr(machine, stmt->loop.step))
            return FLOW_STUCK;
    }
}

static Flow run_switch(Evaluation *machine, const Stmt *stmt) {
    const Expr *subject = run_expr(machine, stmt->choice.subject);
    if (!subject)
        return FLOW_STUCK;
    int count = stmt->choice.cases.count;
    int start = count;
    for (int i = 0; i < count; i++) {
        const Expr *label = stmt->choice.cases.items[i].label;
        if (label ? label->constant.bits == subject->constant.bits : start == count)
            start = i;
    }
    Flow flow = FLOW_ON;
    for (int i = start; i < count && flow == FLOW_ON; i++)
        flow = run_list(machine, &stmt->choice.cases.items[i].statements);
    return flow == FLOW_BREAK ? FLOW_ON : flow;
}

static Flow run_by_kind(Evaluation *machine, const Stmt *stmt) {
    Expr *value = NULL;
    switch (stmt->kind) {
    case STMT_EXPRESSION: value = run_expr(machine, stmt->expression); break;
    case STMT_DECLARE:
        value = stmt->declare.initial
                    ? run_expr(machine, stmt->declare.initial)
                    : make_zero(machine->checker, stmt->declare.variable->type, stmt->span);
        set_variable(machine, stmt->declare.variable, value);
        return value && stmt->declare.variable->kind == VARIABLE_LOCAL ? FLOW_ON : FLOW_STUCK;
    case STMT_BLOCK: return run_list(machine, &stmt->block);
    case STMT_IF:
        value = run_expr(machine, stmt->branch.condition);
        if (value && (value->constant.bits || stmt->branch.otherwise))
            return run_stmt(machine,
                            value->constant.bits ? stmt->branch.then : stmt->branch.otherwise);
        break;
    case STMT_LOOP: return run_loop(machine, stmt);
    case STMT_SWITCH: return run_switch(machine, stmt);
    case STMT_BREAK: return FLOW_BREAK;
    case STMT_CONTINUE: return FLOW_CONTINUE;
    case STMT_RETURN:
        machine->result = stmt->expression ? run_expr(machine, stmt->expression) : NULL;
        return FLOW_RETURN;
    }
    return value ? FLOW_ON : FLOW_STUCK;
}

static Flow run_stmt(Evaluation *machine, const Stmt *stmt) {
    if (!take_step(machine->checker, stmt->span))
        return FLOW_STUCK;
    Flow flow = run_by_kind(machine, stmt);
    machine->checker->depth--;
    return flow;
}

// The callee and the arguments are constants by now.
static Expr *run_call(Checker *checker, const Expr *call) {
    if (call->call.callee->kind != EXPR_FUNCTION || call->call.lanewise)
        return NULL;
    Instance *callee = instance_of(call->call.callee->function);
    check_body(checker, callee);
    checker->current->failed |= callee->failed;
    if (callee->progress != FINISHED || callee->failed)
        return NULL;
    Evaluation machine = {.checker = checker};
    for (int i = 0; i < call->call.arguments.count; i++) {
        const Parameter *parameter = &callee->function.parameters.items[i];
        if (parameter->access != ACCESS_VALUE)
            return NULL;
        set_variable(&machine, parameter->variable, call->call.arguments.items[i]);
    }
    return run_stmt(&machine, callee->function.body) == FLOW_RETURN ? machine.result : NULL;
}

// Vectors and complex numbers, part by part.
static Expr *fold_parts(Checker *checker, const Expr *expr) {
    ExprList parts = {0};
    for (int i = 0; i < expr->type->length; i++) {
        Expr *left = make_part(checker, expr->binary.left, i);
        Expr *right = make_part(checker, expr->binary.right, i);
        list_push(checker->arena, &parts,
                  make_binary(checker, expr->binary.op, left, right, expr->span));
    }
    return make_compose(checker, expr->type, parts, expr->span);
}

// The operands are constants by now.
static Expr *fold_node(Checker *checker, Expr *expr) {
    if (expr->kind == EXPR_UNARY)
        return fold_unary(checker, expr->unary.op, expr->unary.operand);
    if (expr->kind == EXPR_BINARY && expr->type->element && !is_shift(expr->binary.op))
        return fold_parts(checker, expr);
    if (expr->kind == EXPR_BINARY)
        return fold_binary(checker, expr->binary.op, expr->binary.left, expr->binary.right);
    if (expr->kind == EXPR_CONVERT)
        return make_convert(checker, expr->converted, expr->type);
    if (expr->kind == EXPR_INDEX)
        return make_index(checker, expr->subscript.base, expr->subscript.low, 0, expr->span);
    if (expr->kind == EXPR_FIELD)
        return make_field(checker, expr->field.base, expr->field.field, expr->span);
    // One that holds stands for its condition, which no statement reads.
    if (expr->kind == EXPR_PRIMITIVE && expr->primitive.which == PRIMITIVE_ASSERT) {
        Expr *condition = expr->primitive.arguments.items[0];
        return condition->constant.bits ? condition : NULL;
    }
    if (expr->kind == EXPR_PRIMITIVE)
        return fold_primitive(checker, expr, true);
    return expr->kind == EXPR_CALL ? run_call(checker, expr) : expr;
}

static Expr *run_operator(Evaluation *machine, const Expr *expr) {
    Expr *copy = detached_copy(machine->checker, expr);
    OperandList operands = operands_of(machine->checker->arena, copy);
    LIST_EACH (operand, &operands)
        if (!(**operand = run_expr(machine, **operand)))
            return NULL;
    Expr *result = fold_node(machine->checker, copy);
    return result && (is_constant(result) || result->kind == EXPR_FUNCTION) ? result : NULL;
}

static Expr *run_node(Evaluation *machine, Expr *expr) {
    if (expr->kind == EXPR_VARIABLE)
        return table_get(&machine->variables, &expr->variable, sizeof expr->variable);
    if (expr->kind == EXPR_CONDITIONAL) {
        const Expr *condition = run_expr(machine, expr->conditional.condition);
        if (!condition)
            return NULL;
        return run_expr(machine, condition->constant.bits ? expr->conditional.then
                                                          : expr->conditional.otherwise);
    }
    if (expr->kind == EXPR_ASSIGN && expr->assign.target->kind == EXPR_VARIABLE) {
        Expr *value = run_expr(machine, expr->assign.value);
        set_variable(machine, expr->assign.target->variable, value);
        return expr->type == type_void() ? NULL : value;
    }
    if (expr->kind == EXPR_SEQUENCE)
        return run_list(machine, &expr->sequence.statements) == FLOW_ON && expr->sequence.value
                   ? run_expr(machine, expr->sequence.value)
                   : NULL;
    return expr->kind == EXPR_PRINT || expr->kind == EXPR_ARRAY ? NULL
                                                                : run_operator(machine, expr);
}

static Expr *run_expr(Evaluation *machine, Expr *expr) {
    if (is_constant(expr) || expr->kind == EXPR_FUNCTION)
        return expr;
    if (!take_step(machine->checker, expr->span))
        return NULL;
    Expr *result = run_node(machine, expr);
    machine->checker->depth--;
    return result;
}

Expr *evaluate_now(Checker *checker, Expr *expr) {
    bool failed_before = checker->current->failed;
    checker->current->failed = false;
    Expr *result = is_poison(expr) ? expr : run_expr(&(Evaluation){.checker = checker}, expr);
    if (!result && (checker->current->failed || checker->evaluation_steps >= MAX_EVALUATION_STEPS))
        result = make_poison(checker, expr->span);
    checker->current->failed |= failed_before;
    return result;
}

static Expr *write_out(Checker *checker, Expr *expr, Span use, int *room) {
    bool pure = expr->kind != EXPR_ASSIGN && expr->kind != EXPR_SEQUENCE &&
                expr->kind != EXPR_PRINT && expr->kind != EXPR_ARRAY;
    if (--*room < 0 || !pure ||
        (expr->kind == EXPR_PRIMITIVE &&
         primitive_is(expr->primitive.which, ASKS_THREAD | ASKS_LAUNCH | ACTS)))
        return NULL;
    if (expr->kind == EXPR_VARIABLE) {
        LocalSymbol *local = local_of(expr->variable);
        if (local->definition)
            return write_out(checker, local->definition, use, room);
        if (!local->sizes_array.file)
            local->sizes_array = use;
        bool by_value = local->position >= 0 && local->access == ACCESS_VALUE;
        return by_value || local->variable.kind == VARIABLE_EXTENT ? expr : NULL;
    }
    Expr *copy = detached_copy(checker, expr);
    OperandList operands = operands_of(checker->arena, copy);
    LIST_EACH (operand, &operands)
        if (!(**operand = write_out(checker, **operand, use, room)))
            return NULL;
    return copy;
}

Expr *in_terms_of_parameters(Checker *checker, Expr *expr) {
    int room = LARGEST_SIZE_EXPRESSION;
    return write_out(checker, expr, expr->span, &room);
}

// Finds reads of scalars that some path leaves unset, and functions that may end with no result.
// Only constant conditions are taken into account, so that what compiles is easy to foresee.
#include "check/mistakes/mistakes.h"

#include <string.h>

// A bit for each slot, set where every path to this point has set that variable. Bit 0 is set where
// there is no such path, and then so are all the others.
typedef uint64_t *SetSlots;

typedef struct UnsetFlow {
    Checker *checker;
    size_t words;
    SetSlots now, at_break, at_continue, at_return;
    bool saw_error;
} UnsetFlow;

static void flow_expr(UnsetFlow *flow, Expr *expr);
static void flow_stmt(UnsetFlow *flow, const Stmt *stmt);

static SetSlots unreachable(const UnsetFlow *flow) {
    return memset(NEW_ARRAY(flow->checker->arena, uint64_t, flow->words), 0xff,
                  flow->words * sizeof(uint64_t));
}

static SetSlots copy_facts(const UnsetFlow *flow, SetSlots facts) {
    return arena_copy(flow->checker->arena, facts, flow->words * sizeof(uint64_t));
}

// Another path joins those of `into`.
static SetSlots join(const UnsetFlow *flow, SetSlots into, const uint64_t *other) {
    for (size_t i = 0; i < flow->words; i++)
        into[i] &= other[i];
    return into;
}

static bool holds(const uint64_t *facts, int slot) {
    return facts[slot / 64] >> (slot % 64) & 1;
}

static void record(UnsetFlow *flow, int slot, bool is_set) {
    if (slot == 0 || holds(flow->now, 0))
        return;
    uint64_t bit = UINT64_C(1) << (slot % 64);
    flow->now[slot / 64] = is_set ? flow->now[slot / 64] | bit : flow->now[slot / 64] & ~bit;
}

static int slot_of(const Expr *expr) {
    return expr->kind == EXPR_VARIABLE ? local_of(expr->variable)->slot : 0;
}

static void flow_read(UnsetFlow *flow, const Expr *expr) {
    LocalSymbol *local = local_of(expr->variable);
    if (local->slot == 0 || holds(flow->now, local->slot))
        return;
    const char *name = local->variable.name;
    complain(flow->checker, expr->span,
             local->access ? "declare it `inout` to see the caller's value"
                           : phrase(flow->checker, "give it an initial value, as in %s = 0", name),
             "`%s` may be read here before it is set", name);
    note(flow->checker, local->variable.span, "it is declared here");
    local->slot = 0;
}

// Leaves the facts for where the condition holds, and gives those for where it does not.
static SetSlots flow_condition(UnsetFlow *flow, Expr *condition) {
    SetSlots otherwise = NULL;
    if (condition->kind == EXPR_CONDITIONAL) {
        SetSlots second = flow_condition(flow, condition->conditional.condition);
        otherwise = flow_condition(flow, condition->conditional.then);
        SetSlots then = flow->now;
        flow->now = second;
        join(flow, otherwise, flow_condition(flow, condition->conditional.otherwise));
        join(flow, flow->now, then);
        return otherwise;
    }
    bool swaps = false;
    if (condition->kind == EXPR_UNARY) {
        otherwise = flow_condition(flow, condition->unary.operand);
        swaps = true;
    } else if (condition->kind == EXPR_CONSTANT) {
        otherwise = unreachable(flow);
        swaps = !condition->constant.bits;
    } else {
        flow_expr(flow, condition);
        otherwise = copy_facts(flow, flow->now);
    }
    SetSlots then = flow->now;
    flow->now = swaps ? otherwise : then;
    return swaps ? then : otherwise;
}

static void flow_call(UnsetFlow *flow, Expr *call) {
    const Expr *callee = call->call.callee;
    const ExprList *arguments = &call->call.arguments;
    flow_expr(flow, call->call.callee);
    for (int i = 0; i < arguments->count; i++)
        if (callee->type->parameters.items[i].access != ACCESS_OUT || !slot_of(arguments->items[i]))
            flow_expr(flow, arguments->items[i]);
    for (int i = 0; i < arguments->count; i++) {
        const Function *function = callee->kind == EXPR_FUNCTION ? callee->function : NULL;
        if (callee->type->parameters.items[i].access == ACCESS_OUT &&
            (!function || function->kernel || instance_of(function)->failed ||
             !instance_of(function)->analysed ||
             local_of(function->parameters.items[i].variable)->always_set))
            record(flow, slot_of(arguments->items[i]), true);
    }
}

static bool is_shuffle_of_variable(const Expr *expr) {
    return expr->kind == EXPR_PRIMITIVE && primitive_is(expr->primitive.which, SHUFFLES) &&
           slot_of(expr->primitive.arguments.items[0]);
}

static void flow_list(UnsetFlow *flow, const StmtList *statements) {
    LIST_EACH (stmt, statements)
        flow_stmt(flow, *stmt);
}

static void flow_operands(UnsetFlow *flow, Expr *expr, int first) {
    OperandList operands = operands_of(flow->checker->arena, expr);
    for (int i = first; i < operands.count; i++)
        flow_expr(flow, *operands.items[i]);
}

static void flow_expr(UnsetFlow *flow, Expr *expr) {
    if (!has_memory(flow->checker, expr->span))
        return;
    if (is_poison(expr)) {
        // What is in error may have set anything.
        flow->saw_error = true;
        bool reached = !holds(flow->now, 0);
        flow->now = unreachable(flow);
        flow->now[0] -= reached;
    } else if (expr->kind == EXPR_VARIABLE) {
        flow_read(flow, expr);
    } else if (expr->kind == EXPR_CONDITIONAL) {
        SetSlots otherwise = flow_condition(flow, expr->conditional.condition);
        flow_expr(flow, expr->conditional.then);
        SetSlots then = flow->now;
        flow->now = otherwise;
        flow_expr(flow, expr->conditional.otherwise);
        join(flow, flow->now, then);
    } else if (expr->kind == EXPR_ASSIGN && slot_of(expr->assign.target)) {
        flow_expr(flow, expr->assign.value);
        record(flow, slot_of(expr->assign.target), true);
    } else if (expr->kind == EXPR_CALL) {
        flow_call(flow, expr);
    } else if (flow->checker->current->slot_count) {
        if (expr->kind == EXPR_SEQUENCE)
            flow_list(flow, &expr->sequence.statements);
        flow_operands(flow, expr, is_shuffle_of_variable(expr));
    }
}

static void flow_if(UnsetFlow *flow, const Stmt *stmt) {
    SetSlots otherwise = flow_condition(flow, stmt->branch.condition);
    flow_stmt(flow, stmt->branch.then);
    SetSlots then = flow->now;
    flow->now = otherwise;
    if (stmt->branch.otherwise)
        flow_stmt(flow, stmt->branch.otherwise);
    join(flow, flow->now, then);
}

// Going round again can only set more, so one pass is enough.
static void flow_loop(UnsetFlow *flow, const Stmt *stmt) {
    UnsetFlow outer = *flow;
    Expr *condition = stmt->loop.condition;
    flow->at_break = unreachable(flow);
    flow->at_continue = unreachable(flow);
    if (condition && !stmt->loop.tests_last)
        join(flow, flow->at_break, flow_condition(flow, condition));
    flow_stmt(flow, stmt->loop.body);
    join(flow, flow->now, flow->at_continue);
    if (stmt->loop.step)
        flow_expr(flow, stmt->loop.step);
    if (condition && stmt->loop.tests_last)
        join(flow, flow->at_break, flow_condition(flow, condition));
    flow->now = flow->at_break;
    flow->at_break = outer.at_break;
    flow->at_continue = outer.at_continue;
}

static void flow_switch(UnsetFlow *flow, const Stmt *stmt) {
    flow_expr(flow, stmt->choice.subject);
    SetSlots entry = flow->now;
    SetSlots outer_break = flow->at_break;
    bool has_default = false;
    flow->at_break = unreachable(flow);
    flow->now = unreachable(flow);
    LIST_EACH (item, &stmt->choice.cases) {
        has_default |= !item->label;
        join(flow, flow->now, entry);
        flow_list(flow, &item->statements);
    }
    join(flow, flow->now, flow->at_break);
    if (!has_default)
        join(flow, flow->now, entry);
    flow->at_break = outer_break;
}

static void jump(UnsetFlow *flow, SetSlots target) {
    join(flow, target, flow->now);
    flow->now = unreachable(flow);
}

static void flow_stmt(UnsetFlow *flow, const Stmt *stmt) {
    if (!has_memory(flow->checker, stmt->span))
        return;
    switch (stmt->kind) {
    case STMT_EXPRESSION: flow_expr(flow, stmt->expression); break;
    case STMT_DECLARE:
        if (stmt->declare.initial)
            flow_expr(flow, stmt->declare.initial);
        record(flow, local_of(stmt->declare.variable)->slot, false);
        break;
    case STMT_BLOCK: flow_list(flow, &stmt->block); break;
    case STMT_IF: flow_if(flow, stmt); break;
    case STMT_LOOP: flow_loop(flow, stmt); break;
    case STMT_SWITCH: flow_switch(flow, stmt); break;
    case STMT_BREAK: jump(flow, flow->at_break); break;
    case STMT_CONTINUE: jump(flow, flow->at_continue); break;
    case STMT_RETURN:
        if (stmt->expression)
            flow_expr(flow, stmt->expression);
        jump(flow, flow->at_return);
        break;
    }
}

void check_unset_reads(Checker *checker) {
    const Instance *instance = checker->current;
    UnsetFlow flow = {.checker = checker, .words = (size_t)instance->slot_count / 64 + 1};
    flow.now = NEW_ARRAY(checker->arena, uint64_t, flow.words);
    flow.at_return = unreachable(&flow);
    flow_stmt(&flow, instance->function.body);
    if (!holds(flow.now, 0) && !flow.saw_error && instance->result != type_void() &&
        instance->result != type_poison())
        complain(checker, instance->function.span, "end every path with a return",
                 "`%s` may reach its end without returning a value", instance->function.name);
    join(&flow, flow.at_return, flow.now);
    LIST_EACH (parameter, &instance->function.parameters) {
        LocalSymbol *local = local_of(parameter->variable);
        local->always_set = local->slot && holds(flow.at_return, local->slot);
    }
}

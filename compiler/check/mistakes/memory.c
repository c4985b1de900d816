// Refuses memory that starts with no set value, and that nothing sets: a plain `out` buffer, a
// shared variable or `empty` scratch. If every write follows a read, the first one has read what
// nobody wrote.
#include "check/mistakes/mistakes.h"

typedef struct MemoryWalk {
    Checker *checker;
    LIST(LocalSymbol *) read;  // on every path to here
    LIST(LocalSymbol *) unset; // declared in the body
} MemoryWalk;

typedef enum Use { USE_READ, USE_MAYBE_READ, USE_STORE, USE_ADD } Use;

static bool was_read(const MemoryWalk *walk, const LocalSymbol *local) {
    LIST_EACH (read, &walk->read)
        if (*read == local)
            return true;
    return false;
}

static void note_use(MemoryWalk *walk, LocalSymbol *local, Use use, Span span) {
    Usage *usage = &local->usage;
    if (use <= USE_MAYBE_READ && !usage->read.file)
        usage->read = span;
    if (use == USE_READ && !usage->stored && !was_read(walk, local))
        list_push(walk->checker->arena, &walk->read, local);
    if (use <= USE_MAYBE_READ || usage->stored)
        return;
    usage->stored = !was_read(walk, local);
    if (!usage->updated.file) {
        usage->updated = span;
        usage->adds = use == USE_ADD;
    }
}

// Calls `act` for each variable whose memory the place may be in.
typedef void Act(MemoryWalk *walk, LocalSymbol *local, bool is_sure, const void *detail);

static void for_each_owner(MemoryWalk *walk, const Expr *place, bool is_sure, Act *act,
                           const void *detail) {
    ExprList roots = roots_of(walk->checker->arena, place);
    LIST_EACH (root, &roots) {
        LocalSymbol *local = (*root)->kind == EXPR_VARIABLE ? local_of((*root)->variable) : NULL;
        if (local && (local->alias || local->origin))
            for_each_owner(walk,
                           local->alias ? local->alias
                                        : make_variable(walk->checker, local->origin, place->span),
                           is_sure && roots.count == 1, act, detail);
        else if (local && local->variable.kind != VARIABLE_LOCAL)
            act(walk, local, is_sure && roots.count == 1, detail);
    }
}

typedef struct MemoryUse {
    Use use;
    Span span;
} MemoryUse;

static void touch_owner(MemoryWalk *walk, LocalSymbol *local, bool is_sure, const void *detail) {
    const MemoryUse *touch = detail;
    note_use(walk, local, touch->use == USE_READ && !is_sure ? USE_MAYBE_READ : touch->use,
             touch->span);
}

static void touch(MemoryWalk *walk, const Expr *place, Use use) {
    for_each_owner(walk, place, true, touch_owner, &(MemoryUse){use, place->span});
}

// What it takes to find the place, which is not read.
static void visit_indices(Visitor *visitor, const Expr *place) {
    Expr *sides[2];
    bool is_choice = is_choice_of_places(place, sides);
    if (!base_of(place) && !is_choice) {
        if (place->kind != EXPR_VARIABLE)
            visit_expr(visitor, place);
        return;
    }
    OperandList operands = operands_of(visitor->arena, (Expr *)place);
    for (int i = 0; i < operands.count; i++)
        if (is_choice ? i > 0 : i == 0)
            visit_indices(visitor, *operands.items[i]);
        else if (!is_array_node(place, ARRAY_BITCAST))
            visit_expr(visitor, *operands.items[i]);
}

static bool is_sum(const Expr *value) {
    if (value->kind == EXPR_CONVERT)
        return is_sum(value->converted);
    if (is_array_node(value, ARRAY_COMPUTED))
        return is_sum(value->array.operands.items[0]);
    if (value->kind == EXPR_SEQUENCE)
        return value->sequence.value && is_sum(value->sequence.value);
    return value->kind == EXPR_BINARY
               ? value->binary.op <= BINARY_SUBTRACT
               : value->kind == EXPR_PRIMITIVE && value->primitive.which == PRIMITIVE_FMA;
}

static void visit_assignment(Visitor *visitor, const Expr *target, const Expr *value) {
    visit_indices(visitor, target);
    visit_expr(visitor, value);
    touch(visitor->context, target, is_sum(value) ? USE_ADD : USE_STORE);
}

static void visit_atomic(Visitor *visitor, Primitive which, const ExprList *arguments) {
    MemoryWalk *walk = visitor->context;
    const Expr *place = arguments->items[0];
    visit_indices(visitor, place);
    for (int i = 1; i < arguments->count; i++)
        visit_expr(visitor, arguments->items[i]);
    if (which != PRIMITIVE_ATOMIC_EXCHANGE && which != PRIMITIVE_ATOMIC_STORE)
        touch(walk, place, USE_READ);
    if (which != PRIMITIVE_ATOMIC_LOAD)
        touch(walk, place, primitive_is(which, ADDS_TO_PLACE) ? USE_ADD : USE_STORE);
}

// What a callee writes to a reference parameter, its caller does to the argument. Reads are left
// out, since an argument may be a placeholder that the callee is told not to read.
static void inherit_usage(MemoryWalk *walk, LocalSymbol *local, bool is_sure, const void *detail) {
    (void)is_sure;
    const Usage *inner = detail;
    Usage *usage = &local->usage;
    usage->may_store |= inner->may_store;
    if (inner->stored)
        note_use(walk, local, USE_STORE, inner->updated);
    if (!usage->updated.file) {
        usage->updated = inner->updated;
        usage->adds = inner->adds;
    }
}

static void visit_call(Visitor *visitor, const Expr *call) {
    const Expr *callee = call->call.callee;
    for (int i = 0; i < call->call.arguments.count; i++) {
        const Expr *argument = call->call.arguments.items[i];
        if (callee->type->parameters.items[i].access == ACCESS_VALUE || !is_place(argument)) {
            visit_expr(visitor, argument);
            continue;
        }
        visit_indices(visitor, argument);
        Usage inner = {.stored = callee->type->parameters.items[i].access != ACCESS_IN,
                       .updated = argument->span};
        const Parameter *parameter =
            callee->kind == EXPR_FUNCTION ? &callee->function->parameters.items[i] : NULL;
        if (parameter && !parameter->zeroed)
            inner = local_of(parameter->variable)->usage;
        else if (!inner.stored)
            continue;
        for_each_owner(visitor->context, argument, true, inherit_usage, &inner);
    }
}

// For code that may not run.
static void visit_maybe(Visitor *visitor, const Stmt *stmt, const Expr *expr) {
    MemoryWalk *walk = visitor->context;
    int count = walk->read.count;
    visit_stmt(visitor, stmt);
    visit_expr(visitor, expr);
    walk->read.count = count;
}

static bool follow_expr(Visitor *visitor, const Expr *expr) {
    if (expr->kind == EXPR_ASSIGN) {
        visit_assignment(visitor, expr->assign.target, expr->assign.value);
    } else if ((is_array_node(expr, ARRAY_ASSIGN) || is_array_node(expr, ARRAY_SCATTER)) &&
               expr->array.is_atomic) {
        visit_atomic(visitor, expr->array.atomic, &expr->array.operands);
    } else if (is_array_node(expr, ARRAY_ASSIGN) || is_array_node(expr, ARRAY_SCATTER)) {
        for (int i = 2; i < expr->array.operands.count; i++)
            visit_expr(visitor, expr->array.operands.items[i]);
        visit_assignment(visitor, expr->array.operands.items[0], expr->array.operands.items[1]);
    } else if (is_array_node(expr, ARRAY_SWAP)) {
        LIST_EACH (operand, &expr->array.operands)
            touch(visitor->context, *operand, USE_STORE);
    } else if (expr->kind == EXPR_PRIMITIVE && primitive_is(expr->primitive.which, IS_ATOMIC)) {
        visit_atomic(visitor, expr->primitive.which, &expr->primitive.arguments);
    } else if (expr->kind == EXPR_CALL) {
        visit_call(visitor, expr);
    } else if (expr->kind == EXPR_VARIABLE || base_of(expr) || is_array_node(expr, ARRAY_CHOICE)) {
        visit_indices(visitor, expr);
        touch(visitor->context, expr, USE_READ);
    } else if (expr->kind == EXPR_CONDITIONAL) {
        visit_expr(visitor, expr->conditional.condition);
        visit_maybe(visitor, NULL, expr->conditional.then);
        visit_maybe(visitor, NULL, expr->conditional.otherwise);
    } else {
        return expr->kind != EXPR_EXTENT;
    }
    return false;
}

static bool follow_declaration(Visitor *visitor, const Stmt *stmt) {
    MemoryWalk *walk = visitor->context;
    LocalSymbol *local = local_of(stmt->declare.variable);
    const Expr *initial = stmt->declare.initial;
    if (local->variable.kind == VARIABLE_SHARED || (initial && is_array_node(initial, ARRAY_EMPTY)))
        list_push(visitor->arena, &walk->unset, local);
    if (local->variable.kind != VARIABLE_REFERENCE || !initial)
        return true;
    visit_indices(visitor, initial);
    return false;
}

static bool follow_stmt(Visitor *visitor, const Stmt *stmt) {
    if (stmt->kind == STMT_DECLARE)
        return follow_declaration(visitor, stmt);
    if (stmt->kind == STMT_IF) {
        visit_expr(visitor, stmt->branch.condition);
        visit_maybe(visitor, stmt->branch.then, NULL);
        visit_maybe(visitor, stmt->branch.otherwise, NULL);
    } else if (stmt->kind == STMT_LOOP) {
        if (!stmt->loop.tests_last)
            visit_expr(visitor, stmt->loop.condition);
        visit_maybe(visitor, stmt->loop.body, NULL);
        visit_maybe(visitor, NULL, stmt->loop.step);
        visit_maybe(visitor, NULL, stmt->loop.condition);
    } else if (stmt->kind == STMT_SWITCH) {
        visit_expr(visitor, stmt->choice.subject);
        LIST_EACH (item, &stmt->choice.cases)
            visit_maybe(visitor, &(Stmt){STMT_BLOCK, .block = item->statements}, NULL);
    } else {
        return true;
    }
    return false;
}

static bool may_be_an_input(const Kernel *kernel, int position) {
    LIST_EACH (pair, &kernel->overlaps)
        if (pair->first == position || pair->second == position)
            return true;
    return false;
}

static void check_output(Checker *checker, const LocalSymbol *output) {
    const Variable *variable = &output->variable;
    Usage usage = output->usage;
    if (usage.stored)
        return;
    if (usage.updated.file) {
        complain(
            checker, usage.updated,
            usage.adds
                ? "declare it `out zeroed` to start from 0, or `inout` to add to what it holds"
                : "declare it `inout` and give it its first value, or `out zeroed` to start from 0",
            "`%s` is only ever %s, but a plain `out` buffer is not cleared first", variable->name,
            usage.adds ? "added to" : "updated");
        note(checker, variable->span, "it is declared here");
    } else if (!usage.may_store) {
        complain(checker, variable->span, "store its result; or declare it `in`, or `out zeroed`",
                 "`%s` is an `out` buffer, but nothing writes it", variable->name);
    }
}

static void check_declared(Checker *checker, const LocalSymbol *local) {
    Usage usage = local->usage;
    bool is_shared = local->variable.kind == VARIABLE_SHARED;
    if (usage.stored || (!usage.updated.file && !usage.read.file))
        return;
    complain(checker, usage.updated.file ? usage.updated : usage.read,
             is_shared ? "give it its first value, and then call barrier()"
                       : "give it its first value, or declare it as in f32 t[n]; to start from 0",
             "`%s` is only ever %s, but %s starts with no set value", local->variable.name,
             usage.updated.file ? "updated" : "read",
             is_shared ? "shared memory" : "`empty` scratch");
    note(checker, local->variable.span, "it is declared here");
}

void check_unset_memory(Checker *checker) {
    const Instance *instance = checker->current;
    MemoryWalk walk = {checker};
    visit_stmt(&(Visitor){checker->arena, follow_expr, follow_stmt, &walk},
               instance->function.body);
    LIST_EACH (local, &walk.unset)
        check_declared(checker, *local);
    LIST_EACH (parameter, &instance->function.parameters) {
        LocalSymbol *local = local_of(parameter->variable);
        local->usage.may_store |= instance->tests_types;
        if (instance->kernel && parameter->access == ACCESS_OUT && !parameter->zeroed &&
            !may_be_an_input(instance->kernel, local->position))
            check_output(checker, local);
    }
}

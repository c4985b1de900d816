// Gives neighbouring whole-array statements one kernel. That reads everything before it writes, so
// a statement that reads an earlier one's target gets the earlier one's formula in its place.
#include "expand/expander.h"

enum { MAX_TARGETS = 8 };

// The first part of the operand that shares memory with the target at some other index, or NULL.
static const Operand *crossing_part(const Operand *operand, const Operand *target,
                                    bool element_wise) {
    LIST_EACH (input, &operand->inputs) {
        const Operand *part =
            crossing_part(input->operand, target, element_wise && input->element_wise);
        if (part)
            return part;
    }
    bool crosses = operand->kind == OPERAND_STORED && may_overlap(operand, target) &&
                   !(element_wise && is_same_view(operand, target));
    return crosses ? operand : NULL;
}

// All are replaced at once, since an earlier formula may read the old value of another's target.
static const Operand *after(Expander *expander, const Operand *operand,
                            const Assignments *earlier) {
    LIST_EACH (assignment, earlier)
        if (is_same_view(operand, assignment->target))
            return assignment->value;
    Operand *changed = copy_operand(expander, operand);
    LIST_EACH (input, &changed->inputs)
        input->operand = after(expander, input->operand, earlier);
    return changed;
}

static const char *why_apart(Expander *expander, const Assignment *first, const Assignment *next) {
    Builder *builder = &expander->builder;
    const Operand *target = next->target;
    if (!same_shape(target, first->target->rank, first->target->shape))
        return "their shapes may differ";
    if (target->layout >= LAYOUT_UNSURE || first->target->layout >= LAYOUT_UNSURE)
        return "one of them writes with a stride";
    const Operand *part = crossing_part(next->value, first->target, true);
    part = part ? part : crossing_part(first->value, target, true);
    if (part)
        return arena_printf(expander->arena, "one writes what the other reads as %s",
                            quote(builder, part->span));
    bool reads_first = may_overlap(next->value, first->target);
    bool updates = reads_first && is_same_view(target, first->target);
    if (may_overlap(target, first->target) && !updates)
        return "their targets may overlap";
    if (reads_first && cost_of(expander, first->value).calls_function)
        return "a function would be called twice";
    return NULL;
}

static const char *join(Expander *expander, Assignments *group, Assignment next) {
    LIST_EACH (earlier, group) {
        const char *why = why_apart(expander, earlier, &next);
        if (why)
            return why;
    }
    next.value = after(expander, next.value, group);
    int operands = cost_of(expander, next.value).operands;
    LIST_EACH (earlier, group)
        operands += cost_of(expander, earlier->value).operands;
    if (group->count == MAX_TARGETS || operands > MAX_FUSED_OPERANDS)
        return "that kernel is long enough";
    int at = 0;
    while (at < group->count && !is_same_view(group->items[at].target, next.target))
        at++;
    if (at == group->count)
        list_push(expander->arena, group, next);
    group->items[at] = next;
    return NULL;
}

// The statements that the next kernel is for.
typedef struct Pending {
    Assignments group;
    LIST(const Site *) sites;
    const char *remark;
} Pending;

static void flush(Expander *expander, const Pending *pending) {
    int held = expander->held.count;
    const Site *first = expander->statement = pending->sites.items[0];
    assign_together(expander, &pending->group, pending->remark);
    release_scratch(expander, held);
    for (int i = 1; i < pending->sites.count; i++) {
        expander->statement = pending->sites.items[i];
        add_remark(expander, "fused",
                   arena_printf(expander->arena, "into the kernel of line %d",
                                span_position(first->span).line));
    }
}

static Assignment prepare(Expander *expander, const Expr *statement) {
    const Operand *target = array_operand(expander, statement->array.operands.items[0]);
    const Operand *value = deferred_operand(expander, statement->array.operands.items[1]);
    return new_assignment(expander, target, value, statement->array.agreed);
}

bool is_fusing_assignment(Expander *expander, const Stmt *stmt) {
    if (stmt->kind != STMT_EXPRESSION || !is_array_node(stmt->expression, ARRAY_ASSIGN))
        return false;
    const Expr *value = stmt->expression->array.operands.items[1];
    return (!is_array_node(value, ARRAY_FUNCTION) || nests_reductions(expander, value)) &&
           !ends_product(expander, value) && !assigns_selection(expander, stmt->expression);
}

static bool note_function(Visitor *visitor, const Expr *expr) {
    *(bool *)visitor->context |= is_array_node(expr, ARRAY_FUNCTION);
    return true;
}

static bool may_follow(Expander *expander, const Stmt *stmt) {
    bool has_function = false;
    visit_stmt(&(Visitor){expander->arena, note_function, .context = &has_function}, stmt);
    return is_fusing_assignment(expander, stmt) && !has_function;
}

// A statement's operands are found aside, since the pending kernel goes first if it cannot join.
static void add_statement(Expander *expander, Pending *pending, const Stmt *stmt) {
    Body *body = expander->body;
    Region *here = body->region;
    Region aside = {0};
    begin_statement(expander, stmt->span);
    const Site *site = expander->statement;
    body->region = &aside;
    Assignment next = prepare(expander, stmt->expression);
    body->region = here;
    const char *why = NULL;
    if (pending->sites.count)
        why = region_has(&aside, OP_CALL) ? "something else has to run between them"
                                          : join(expander, &pending->group, next);
    const char *remark = describe_assignment(expander, &next);
    if (why) {
        remark = arena_printf(expander->arena, "%s; not fused with line %d, since %s", remark,
                              span_position(pending->sites.items[0]->span).line, why);
        flush(expander, pending);
        *pending = (Pending){0};
    }
    LIST_EACH (inst, &aside)
        ir_append(body, *inst);
    if (!pending->sites.count) {
        list_push(expander->arena, &pending->group, next);
        pending->remark = remark;
    }
    list_push(expander->arena, &pending->sites, site);
}

int run_assignments(Expander *expander, Stmt *const *statements, int count) {
    if (!is_fusing_assignment(expander, statements[0]))
        return 0;
    int held = expander->held.count;
    Pending pending = {0};
    int taken = 0;
    do
        add_statement(expander, &pending, statements[taken++]);
    while (taken < count && !is_too_large(&expander->builder) &&
           may_follow(expander, statements[taken]));
    flush(expander, &pending);
    release_scratch(expander, held);
    return taken;
}

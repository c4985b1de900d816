// Decides whether an expression that `auto` names can be left to the statements that read it.
#include "expand/expander.h"

// What one later statement does with the name, and with what the expression reads.
typedef struct Survey {
    Expander *expander;
    const Variable *name;
    const Operand *operand;
    bool waits;            // it has reductions that are yet to be run
    Table aliases;         // later names for parts of its inputs
    const Expr *statement; // the statement's own expression, or NULL
    int reads;
    int64_t widest; // the most axes of an expression or a target that it is read into
    bool has_loop, is_shared, is_launched;
    const Expr *changed; // an input that is written
    bool changes_early;  // and that may be before the name is read
} Survey;

// The variable whose memory a place is in, or NULL.
static const Variable *owner_of(const Expr *place) {
    const Expr *whole = root_of(place);
    return whole->kind == EXPR_VARIABLE ? whole->variable : NULL;
}

static bool is_input(const Survey *survey, const Variable *variable) {
    const Operand *bound = bound_operand(survey->expander, variable);
    return lists(&survey->aliases, variable) || (bound && may_overlap(survey->operand, bound));
}

static bool survey_statement(Visitor *visitor, const Stmt *stmt) {
    Survey *survey = visitor->context;
    survey->has_loop |= stmt->kind == STMT_LOOP;
    if (stmt->kind != STMT_DECLARE || stmt->declare.variable->kind != VARIABLE_REFERENCE)
        return true;
    ExprList roots = roots_of(visitor->arena, stmt->declare.initial);
    LIST_EACH (root, &roots) {
        survey->is_shared |= owner_of(*root) == survey->name;
        if (is_input(survey, owner_of(*root)))
            add_to(survey->expander, &survey->aliases, stmt->declare.variable);
    }
    return true;
}

static bool survey_node(Visitor *visitor, const Expr *expr) {
    Survey *survey = visitor->context;
    survey->reads += expr->kind == EXPR_VARIABLE && expr->variable == survey->name;
    ExprList places = written_places(visitor->arena, expr);
    LIST_EACH (place, &places) {
        const Variable *owner = owner_of(*place);
        survey->is_shared |= owner == survey->name;
        if (!is_input(survey, owner))
            continue;
        survey->changed = root_of(*place);
        survey->changes_early |= expr != survey->statement || !is_array_node(expr, ARRAY_ASSIGN);
    }
    int reads = survey->reads;
    visit_operands(visitor, expr);
    if (survey->reads == reads)
        return false;
    survey->is_launched |= is_array_node(expr, ARRAY_LAUNCH);
    const Type *type =
        is_array_node(expr, ARRAY_ASSIGN) ? expr->array.operands.items[0]->type : expr->type;
    if (type->kind == TYPE_VIEW && type->length > survey->widest)
        survey->widest = type->length;
    return false;
}

static bool may_be_broadcast(const Survey *survey) {
    const Operand *operand = survey->operand;
    // A kernel that reduces rows works out once for each row what its elements share.
    if (survey->waits && operand->rank == survey->widest &&
        is_one(operand->shape[operand->rank - 1]))
        return false;
    int long_axes = 0;
    for (int axis = 0; axis < operand->rank; axis++)
        long_axes += !is_one(operand->shape[axis]);
    return survey->widest > long_axes;
}

static const char *why_not_read_there(const Survey *survey, const Expr *changed, int line) {
    Arena *arena = survey->expander->arena;
    if (survey->is_shared)
        return arena_printf(arena, "line %d writes it or names a part of it", line);
    if (survey->is_launched)
        return arena_printf(arena, "line %d passes it by name to a launch", line);
    if (survey->has_loop)
        return arena_printf(arena, "the loop on line %d reads it", line);
    if (may_be_broadcast(survey))
        return arena_printf(arena, "line %d may repeat it along another axis", line);
    if (survey->changes_early)
        changed = survey->changed;
    if (!changed)
        return NULL;
    return arena_printf(arena, "%s changes before line %d has read it",
                        quote(&survey->expander->builder, changed->span), line);
}

// NULL if the `later` statements can each compute what they read of it.
static const char *why_name_is_stored(Expander *expander, const Variable *name,
                                      const Operand *operand, bool waits, Stmt *const *later,
                                      int count) {
    Cost cost = cost_of(expander, operand);
    if (cost.operands > MAX_FUSED_OPERANDS)
        return "it is too long";
    Table aliases = {0};
    const Expr *changed = NULL;
    int reads = 0;
    int readers = 0;
    for (int i = 0; i < count; i++) {
        Survey survey = {expander, name,
                         operand,  waits,
                         aliases,  later[i]->kind == STMT_EXPRESSION ? later[i]->expression : NULL};
        visit_stmt(&(Visitor){expander->arena, survey_node, survey_statement, &survey}, later[i]);
        const char *why =
            survey.reads ? why_not_read_there(&survey, changed, span_position(later[i]->span).line)
                         : NULL;
        if (why)
            return why;
        aliases = survey.aliases;
        changed = changed ? changed : survey.changed;
        reads += survey.reads;
        readers += survey.reads > 0;
    }
    if (reads > 1 && cost.calls_function)
        return "it calls a function and is read more than once";
    // Reading one array again is no dearer than reading a temporary.
    return readers > 1 && cost.arrays > 1 ? "several statements read it" : NULL;
}

static bool is_named(const Operand *deferred, int rank) {
    (void)rank;
    return deferred->call->is_named;
}

const Operand *named_operand(Expander *expander, const Stmt *declaration, Stmt *const *later,
                             int count) {
    const Variable *name = declaration->declare.variable;
    const Expr *initial = declaration->declare.initial;
    const Operand *operand = deferred_place(expander, initial);
    Arguments parts = deferred_parts(expander, operand);
    bool waits = parts.count && later && name_may_wait(expander, name, later, count);
    bool is_formula = operand->kind == OPERAND_COMPUTED && root_of(initial)->kind == EXPR_ARRAY;
    const char *why = NULL;
    if (is_formula)
        why = later ? why_name_is_stored(expander, name, operand, waits, later, count)
                    : "it is named in a case of a switch";
    // Later statements may read an earlier name too, and must find the same bits.
    if (why || (!waits && nests_reductions(expander, initial)))
        return stored(expander, settled(expander, operand, is_named, 0), why);
    LIST_EACH (part, &parts)
        (*part)->call->is_named = true;
    operand = waits ? operand : settled(expander, operand, NULL, 0);
    if (is_formula || waits)
        add_remark(expander, "fused",
                   arena_printf(expander->arena, "into what reads `%s`", name->name));
    return operand;
}

// Decides whether an expression that `auto` names can be left to the statements that read it.
#include "expand/expander.h"

// What one later statement does with the name, and with what the expression reads.
typedef struct Survey {
    Expander *expander;
    const Variable *name;
    const Operand *operand;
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
    int long_axes = 0;
    for (int axis = 0; axis < survey->operand->rank; axis++)
        long_axes += !is_one(survey->operand->shape[axis]);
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

const char *why_name_is_stored(Expander *expander, const Variable *name, const Operand *operand,
                               Stmt *const *later, int count) {
    Cost cost = cost_of(expander, operand);
    if (cost.operands > MAX_FUSED_OPERANDS)
        return "it is too long";
    Table aliases = {0};
    const Expr *changed = NULL;
    int reads = 0;
    int readers = 0;
    for (int i = 0; i < count; i++) {
        Survey survey = {expander, name, operand, aliases,
                         later[i]->kind == STMT_EXPRESSION ? later[i]->expression : NULL};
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

// Whole-array assignments, and what their expressions may not do.
#include "check/arrays/arrays.h"
#include "check/declarations/declarations.h"
#include "check/mistakes/mistakes.h"

Expr *assign_array(Checker *checker, Expr *target, PendingValue *value, Span span) {
    const Type *element = innermost(target->type);
    value = rounded_by_library(checker, value, element);
    Expr *stored = store(checker, each_element(checker, value), element);
    stored = as_array(checker, stored);
    if (is_poison(stored))
        return stored;
    if (rank_of(target->type) > MAX_RANK)
        return each_element(checker, as_value(checker, target))->expr;
    unsigned agreed = 0;
    if (!broadcast(checker, target, EXPRS(checker, copy_expr(checker, stored, value->span)),
                   &agreed))
        return make_poison(checker, span);
    Expr *assignment =
        make_array(checker, ARRAY_ASSIGN, type_void(), EXPRS(checker, target, stored), span);
    assignment->array.agreed = agreed;
    return assignment;
}

static bool is_masked(Checker *checker, const Expr *expr) {
    const Expr *index = expr->kind == EXPR_INDEX ? expr->subscript.low : NULL;
    return index && index->kind == EXPR_CONVERT && index->converted->type == TYPE(BOOL) &&
           has_elements(checker, index);
}

Expr *check_array_assignment(Checker *checker, const TermSyntax *term, Expr *target) {
    if (!scale_of(checker)->takes_arrays)
        return NULL;
    if (has_elements(checker, target))
        return reject(checker, target->span,
                      is_masked(checker, target) ? "keep the others, as in x = where(mask, 0, x)"
                                                 : "write a kernel that stores each element",
                      "a whole-array statement writes a buffer, a row or a slice, and `%s` is not "
                      "one",
                      excerpt(checker, target->span))
            ->expr;
    const TermSyntax *right = term->binary.right;
    if (!is_indexable(target->type) ||
        (target->type->kind == TYPE_ARRAY && needs_target(checker, right)))
        return NULL;
    if (term != checker->current->step)
        return reject(checker, term->span, NULL,
                      "an assignment to a whole array must be a statement of its own")
            ->expr;
    PendingValue *value =
        needs_target(checker, right)
            ? as_value(checker, check_stored(checker, right, innermost(target->type)))
            : check_value(checker, right);
    if (term->kind != TERM_ASSIGN) {
        value = apply_binary(checker, term->binary.op,
                             each_element(checker, as_value(checker, target)), value, term->span);
        value->is_update = value->kind == VALUE_BINARY;
        suspect_axis(checker, term, as_value(checker, target));
    }
    if (!check_writable(checker, target))
        return make_poison(checker, term->span);
    if (term->kind != TERM_ASSIGN && writes_anything(checker->arena, target))
        return reject(checker, target->span, "change it in a statement of its own",
                      "the target of a whole-array update cannot change a variable")
            ->expr;
    return assign_array(checker, target, value, term->span);
}

typedef struct Uses {
    Checker *checker;
    bool gathered; // within the formula of an array
    bool refused;  // this statement has had its error
} Uses;

static bool begin_statement(Visitor *visitor, const Stmt *stmt) {
    bool is_hoisted = stmt->kind == STMT_DECLARE && !stmt->declare.variable->name;
    ((Uses *)visitor->context)->refused &= is_hoisted;
    return true;
}

static void check_formula_node(Checker *checker, const Expr *expr) {
    ExprList places = written_places(checker->arena, expr);
    LIST_EACH (place, &places) {
        const LocalSymbol *local = place_variable(*place);
        if (local && local->variable.name)
            complain(checker, (*place)->span, "change it in a statement of its own",
                     "a whole-array expression runs once for each element, so it cannot write `%s`",
                     local->variable.name);
    }
    if (is_masked(checker, expr))
        complain(checker, expr->subscript.low->span, "keep the shape, as in where(mask, x, 0)",
                 "an array of bool cannot select elements, since the result's size is not known");
}

static bool check_use(Visitor *visitor, const Expr *expr) {
    Uses *uses = visitor->context;
    bool gathered = uses->gathered;
    if (expr->kind != EXPR_ARRAY) {
        if (gathered)
            check_formula_node(uses->checker, expr);
        return true;
    }
    if (expr->array.op == ARRAY_EACH && !gathered && !uses->refused) {
        complain(uses->checker, expr->span,
                 "reduce the expression, with any, all or sum; pick an element; or assign it to an "
                 "array",
                 "`%s` is an array, but one value is needed here",
                 excerpt(uses->checker, expr->span));
        uses->refused = true;
    }
    uses->gathered = expr->array.op == ARRAY_COMPUTED;
    visit_operands(visitor, expr);
    uses->gathered = gathered;
    return false;
}

void check_array_uses(Checker *checker, const Stmt *body) {
    Uses uses = {.checker = checker};
    visit_stmt(&(Visitor){checker->arena, check_use, begin_statement, &uses}, body);
}

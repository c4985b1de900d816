// Turns an array into its element, and an expression of elements back into an array.
#include "check/shapes/shapes.h"

Variable *stand_in(Checker *checker, const Type *type, Span span) {
    Variable *variable = &new_unnamed(checker, VARIABLE_REFERENCE, type, span)->variable;
    variable->name = excerpt(checker, span);
    return variable;
}

Expr *make_array(Checker *checker, ArrayOperator op, const Type *type, ExprList operands,
                 Span span) {
    LIST_EACH (operand, &operands)
        if (is_poison(*operand))
            return make_poison(checker, span);
    Expr *expr = new_expr(checker, EXPR_ARRAY, type, span);
    expr->array.op = op;
    expr->array.operands = operands;
    expr->array.variable = stand_in(checker, type, span);
    return expr;
}

Expr *refuse_gathered_rows(Checker *checker, Expr *expr) {
    if (!in_pipeline(checker) || !is_indexable(expr->type) ||
        !element_wise_rank(checker->arena, expr))
        return expr;
    return reject(checker, expr->span,
                  "index every axis in one pair of brackets, as in m[at[:, None], arange(n)]",
                  "an array as an index gathers elements, but `%s` would gather whole rows",
                  excerpt(checker, expr->span))
        ->expr;
}

PendingValue *each_element(Checker *checker, PendingValue *value) {
    if (!is_indexable(value->type) || !in_pipeline(checker))
        return value;
    if (is_poison(refuse_gathered_rows(checker, value->expr)))
        return poisoned(checker, value->span);
    if (rank_of(value->type) > MAX_RANK)
        return reject(checker, value->span, "take its rows in a loop",
                      "an array in a whole-array expression has at most %d axes", MAX_RANK);
    PendingValue *element = with_lineage(checker,
                                         make_array(checker, ARRAY_EACH, innermost(value->type),
                                                    EXPRS(checker, value->expr), value->span),
                                         value);
    if (value->wider)
        offer_wider(element, each_element(checker, value->wider));
    return element;
}

Expr *as_array(Checker *checker, Expr *expr) {
    if (!in_pipeline(checker) || is_indexable(expr->type) || expr->type == type_void() ||
        expr->type->kind == TYPE_FUNCTION)
        return expr;
    if (is_array_node(expr, ARRAY_EACH))
        return expr->array.operands.items[0];
    int rank = element_wise_rank(checker->arena, expr);
    if (rank == 0)
        return expr;
    return make_array(checker, ARRAY_COMPUTED, type_view(checker->types, expr->type, rank),
                      EXPRS(checker, expr), expr->span);
}

Expr *as_new_array(Checker *checker, Expr *expr) {
    if (!is_array_node(expr, ARRAY_EACH))
        return as_array(checker, expr);
    int rank = element_wise_rank(checker->arena, expr);
    return make_array(checker, ARRAY_COMPUTED, type_view(checker->types, expr->type, rank),
                      EXPRS(checker, expr), expr->span);
}

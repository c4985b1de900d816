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
    checker->current->has_arrays = true;
    expr->array.op = op;
    expr->array.operands = operands;
    expr->array.variable = stand_in(checker, type, span);
    return expr;
}

bool has_elements(Checker *checker, const Expr *expr) {
    return checker->current->has_arrays && element_wise_rank(checker->arena, expr);
}

int rank_of_value(Checker *checker, const PendingValue *value) {
    int rank = value->kind == VALUE_CHOICE ? element_wise_rank(checker->arena, value->condition)
               : value->kind != VALUE_EXPR ? 0
               : is_indexable(value->type) ? rank_of(value->type)
                                           : element_wise_rank(checker->arena, value->expr);
    for (int i = 0; i < value->count; i++) {
        int inner = rank_of_value(checker, value->operands[i]);
        rank = inner > rank ? inner : rank;
    }
    return rank;
}

bool follows_numpy(Checker *checker, const PendingValue *value) {
    return scale_of(checker)->follows_numpy ||
           (checker->current->has_arrays && rank_of_value(checker, value));
}

Expr *refuse_gathered_rows(Checker *checker, Expr *expr) {
    if (!is_indexable(expr->type) || !has_elements(checker, expr))
        return expr;
    return reject(checker, expr->span,
                  "index every axis in one pair of brackets, as in m[at[:, None], arange(n)]",
                  "an array as an index gathers elements, but `%s` would gather whole rows",
                  excerpt(checker, expr->span))
        ->expr;
}

PendingValue *each_element(Checker *checker, PendingValue *value) {
    if (!is_indexable(value->type) || !scale_of(checker)->takes_arrays)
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

static bool note_element(Visitor *visitor, const Expr *expr) {
    if (is_array_node(expr, ARRAY_EACH))
        list_push(visitor->arena, (ExprList *)visitor->context, (Expr *)expr);
    return expr->kind != EXPR_ARRAY;
}

static Expr *gather_elements(Checker *checker, Expr *formula) {
    ExprList elements = {0};
    ExprList arrays = {0};
    visit_expr(&(Visitor){checker->arena, note_element, .context = &elements}, formula);
    LIST_EACH (element, &elements)
        list_push(checker->arena, &arrays, (*element)->array.operands.items[0]);
    unsigned *agreed = NEW_ARRAY(checker->arena, unsigned, arrays.count);
    const ArrayShape *shape = broadcast(checker, NULL, arrays, agreed);
    if (!shape)
        return make_poison(checker, formula->span);
    for (int i = 0; i < elements.count; i++)
        elements.items[i]->array.agreed = agreed[i];
    Expr *array =
        make_array(checker, ARRAY_COMPUTED, type_view(checker->types, formula->type, shape->rank),
                   EXPRS(checker, formula), formula->span);
    local_of(array->array.variable)->shape = shape;
    return array;
}

Expr *as_array(Checker *checker, Expr *expr) {
    if (is_array_node(expr, ARRAY_EACH))
        return expr->array.operands.items[0];
    if (is_indexable(expr->type) || is_poison(expr) || expr->type == type_void() ||
        expr->type->kind == TYPE_FUNCTION || !has_elements(checker, expr))
        return expr;
    return gather_elements(checker, expr);
}

Expr *as_new_array(Checker *checker, Expr *expr) {
    return (is_array_node(expr, ARRAY_EACH) ? gather_elements : as_array)(checker, expr);
}

Expr *make_array_assignment(Checker *checker, Expr *target, Expr *stored, Span value, Span span) {
    stored = (scale_of(checker)->has_queue ? as_array : as_new_array)(checker, stored);
    if (is_poison(stored))
        return stored;
    if (rank_of(target->type) > MAX_RANK)
        return each_element(checker, as_value(checker, target))->expr;
    unsigned agreed = 0;
    if (!broadcast(checker, target, EXPRS(checker, copy_expr(checker, stored, value)), &agreed))
        return make_poison(checker, span);
    Expr *assignment =
        make_array(checker, ARRAY_ASSIGN, type_void(), EXPRS(checker, target, stored), span);
    assignment->array.agreed = agreed;
    assignment->array.keeps_shape = rank_of(stored->type) == rank_of(target->type) &&
                                    agreed == (1U << rank_of(target->type)) - 1;
    return assignment;
}

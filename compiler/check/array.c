// Whole-array expressions and assignments.
#include "check/pipeline.h"

bool in_pipeline(const Checker *checker) {
    const Kernel *kernel = checker->current->kernel;
    return kernel && kernel->geometry == GEOMETRY_PIPELINE;
}

bool is_name(const Term *term, const char *name) {
    return term->kind == TERM_NAME && names_equal(term->name, name);
}

static Variable *stand_in(Checker *checker, const Type *type, Span span) {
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

Value *each_element(Checker *checker, Value *value) {
    if (!is_indexable(value->type) || !in_pipeline(checker))
        return value;
    if (is_poison(refuse_gathered_rows(checker, value->expr)))
        return poisoned(checker, value->span);
    if (rank_of(value->type) > MAX_RANK)
        return reject(checker, value->span, "take its rows in a loop",
                      "an array in a whole-array expression has at most %d axes", MAX_RANK);
    Value *element = with_lineage(checker,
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

Value *as_array_value(Checker *checker, Value *value) {
    if (!in_pipeline(checker) || is_indexable(value->type))
        return value;
    Value *array = with_lineage(checker, as_array(checker, as_expr(checker, value)), value);
    if (!is_indexable(array->type))
        return array;
    if (value->type->kind == TYPE_SCALAR && widest_type(value) != value->type) {
        Expr *wide = compute(checker, value, widest_type(value));
        offer_wider(array, as_value(checker, as_array(checker, wide)));
    }
    return array;
}

static Expr *same_part(Checker *checker, const Expr *part, const Expr *whole, Expr *other) {
    if (part == whole)
        return other;
    const Type *element = innermost(other->type);
    int rank = rank_of(part->type);
    Expr *copy = detached_copy(checker, part);
    copy->type = rank ? type_view(checker->types, element, rank) : element;
    *operands_of(checker->arena, copy).items[0] = same_part(checker, base_of(part), whole, other);
    if (copy->kind == EXPR_ARRAY)
        copy->array.variable = stand_in(checker, copy->type, copy->span);
    return copy;
}

Value *as_part_of(Checker *checker, Expr *part, const Value *whole) {
    if (is_poison(part) || !is_indexable(whole->type))
        return as_value(checker, part);
    Value *value = with_lineage(checker, part, whole);
    if (whole->wider)
        offer_wider(value,
                    as_value(checker, same_part(checker, part, whole->expr, whole->wider->expr)));
    return value;
}

Expr *assign_array(Checker *checker, Expr *target, Value *value, Span span) {
    Expr *stored = store(checker, each_element(checker, value), innermost(target->type));
    stored = as_array(checker, stored);
    if (rank_of(stored->type) > rank_of(target->type))
        return reject(checker, value->span,
                      "reduce it along an axis, as in sum(x, axis=0), or pick a row",
                      "`%s` has %s, but `%s` has only %d", excerpt(checker, value->span),
                      count_of(checker, rank_of(stored->type), "axis"),
                      excerpt(checker, target->span), rank_of(target->type))
            ->expr;
    return make_array(checker, ARRAY_ASSIGN, type_void(), EXPRS(checker, target, stored), span);
}

static bool is_masked(Checker *checker, const Expr *expr) {
    const Expr *index = expr->kind == EXPR_INDEX ? expr->subscript.low : NULL;
    return index && index->kind == EXPR_CONVERT && index->converted->type == TYPE(BOOL) &&
           element_wise_rank(checker->arena, index);
}

Expr *check_array_assignment(Checker *checker, const Term *term, Expr *target) {
    if (!in_pipeline(checker))
        return NULL;
    if (element_wise_rank(checker->arena, target))
        return reject(checker, target->span,
                      is_masked(checker, target) ? "keep the others, as in x = where(mask, 0, x)"
                                                 : "write a kernel that stores each element",
                      "a whole-array statement writes a buffer, a row or a slice, and `%s` is not "
                      "one",
                      excerpt(checker, target->span))
            ->expr;
    const Term *right = term->binary.right;
    if (!is_indexable(target->type) ||
        (target->type->kind == TYPE_ARRAY && needs_target(checker, right)))
        return NULL;
    if (term != checker->current->step)
        return reject(checker, term->span, NULL,
                      "an assignment to a whole array must be a statement of its own")
            ->expr;
    Value *value = needs_target(checker, right)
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
        const Local *local = place_variable(*place);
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

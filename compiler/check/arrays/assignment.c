// Whole-array assignments, and what their expressions may not do.
#include "check/arrays/arrays.h"
#include "check/declarations/declarations.h"
#include "check/mistakes/mistakes.h"

Expr *assign_array(Checker *checker, Expr *target, PendingValue *value, Span span) {
    const Type *element = innermost(target->type);
    if (!has_tile_rank(checker, target))
        return make_poison(checker, span);
    value = rounded_by_library(checker, value, element);
    Expr *stored = store(checker, each_element(checker, value), element);
    // A pipeline copies what overlaps, and a tile is held.
    const Scale *scale = scale_of(checker);
    if (!scale->has_queue && !scale->has_tiles && refuse_overlap(checker, target, stored))
        return make_poison(checker, span);
    return make_array_assignment(checker, target, stored, value->span, span);
}

static bool is_masked(Checker *checker, const Expr *expr) {
    const Expr *index = expr->kind == EXPR_INDEX ? expr->subscript.low : NULL;
    return index && index->kind == EXPR_CONVERT && index->converted->type == TYPE(BOOL) &&
           has_elements(checker, index);
}

Expr *refuse_scatter(Checker *checker, Expr *target) {
    if (!has_elements(checker, target))
        return target;
    return reject(checker, target->span,
                  is_masked(checker, target)     ? "keep the others, as in x = where(mask, 0, x)"
                  : scale_of(checker)->has_queue ? "assign whole elements, or write a kernel"
                  : scale_of(checker)->has_tiles
                      ? "store a window, as in y[r +: 64]; or write a loop that stores each element"
                      : "write a loop that stores each element",
                  "a whole-array statement writes a buffer, a row or a slice, and `%s` is not one",
                  excerpt(checker, target->span))
        ->expr;
}

bool is_array_assignment(Checker *checker, const TermSyntax *term, const Expr *target,
                         const PendingValue *value) {
    const Type *type = target->type;
    if (!is_indexable(type) || scale_of(checker)->has_queue)
        return is_indexable(type);
    bool is_copy = term->kind == TERM_ASSIGN && type->kind == TYPE_ARRAY && value->type == type;
    bool takes_lanes = value->type->kind == TYPE_VECTOR && rank_of(type) == 1 &&
                       is_scalar_of(type->element, REALS);
    return !is_copy && !takes_lanes;
}

bool stands_alone(Checker *checker, const TermSyntax *term) {
    if (term != checker->current->step)
        complain(checker, term->span, NULL,
                 "an assignment to a whole array must be a statement of its own");
    return term == checker->current->step;
}

bool may_assign_whole(Checker *checker, const TermSyntax *term, const Expr *target) {
    if (!check_writable(checker, target))
        return false;
    if (term->kind == TERM_ASSIGN || !writes_anything(checker->arena, target))
        return true;
    complain(checker, target->span, "change it in a statement of its own",
             "the target of a whole-array update cannot change a variable");
    return false;
}

Expr *check_array_assignment(Checker *checker, const TermSyntax *term, Expr *target,
                             PendingValue *value) {
    if (!stands_alone(checker, term))
        return make_poison(checker, term->span);
    if (term->kind != TERM_ASSIGN) {
        value = apply_binary(checker, term->binary.op,
                             each_element(checker, as_value(checker, target)), value, term->span);
        value->is_update = value->kind == VALUE_BINARY;
        suspect_axis(checker, term, as_value(checker, target));
    }
    if (!may_assign_whole(checker, term, target))
        return make_poison(checker, term->span);
    if (term->kind == TERM_ASSIGN && scale_of(checker)->has_tiles)
        suspect_window(checker, target);
    if (target->kind == EXPR_VARIABLE && local_of(target->variable)->access >= ACCESS_OUT)
        checker->current->fills_buffer = term->span;
    if (target->kind == EXPR_VARIABLE)
        local_of(target->variable)->is_filled = true;
    return assign_array(checker, target, value, term->span);
}

static void refuse_element(Checker *checker, const Expr *each, bool is_tested) {
    const char *fix = scale_of(checker)->has_queue
                          ? "reduce the expression, with any, all or sum; pick an element; or "
                            "assign it to an array"
                          : fix_array_use(checker, each->array.operands.items[0]);
    if (is_tested && !scale_of(checker)->has_queue)
        fix = "test one element; or all of them, with any(...) or all(...); or choose for each, "
              "with where(condition, a, b)";
    complain(checker, each->span, fix, "`%s` is an array, but one value is needed here",
             excerpt(checker, each->span));
}

PendingValue *require_one(Checker *checker, PendingValue *value, const Type *target) {
    if (target->kind != TYPE_SCALAR || !is_indexable(value->type))
        return value;
    value = each_element(checker, value);
    if (is_poisoned(value) || !is_array_node(value->expr, ARRAY_EACH))
        return value;
    refuse_element(checker, value->expr, false);
    return poisoned(checker, value->span);
}

typedef struct Uses {
    Checker *checker;
    bool gathered;  // within the formula of an array
    bool refused;   // this statement has had its error
    bool is_tested; // in the condition of a branch or a loop
} Uses;

static bool begin_statement(Visitor *visitor, const Stmt *stmt) {
    bool is_hoisted = stmt->kind == STMT_DECLARE && !stmt->declare.variable->name;
    Uses *uses = visitor->context;
    uses->refused &= is_hoisted;
    if (!is_hoisted)
        uses->is_tested = stmt->kind == STMT_IF || stmt->kind == STMT_LOOP;
    return true;
}

Expr *refuse_mask(Checker *checker, Span span) {
    return reject(checker, span, "keep the shape, as in where(mask, x, 0)",
                  "an array of bool cannot select elements, since the result's size is not known")
        ->expr;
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
    // A pipeline's masks are found among its subscripts, so this is a cast there.
    if (!scale_of(checker)->has_queue && is_masked(checker, expr))
        refuse_mask(checker, expr->subscript.low->span);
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
        refuse_element(uses->checker, expr, uses->is_tested);
        uses->refused = true;
    }
    uses->gathered = expr->array.op == ARRAY_COMPUTED;
    visit_operands(visitor, expr);
    uses->gathered = gathered;
    return false;
}

// `y = 2 * x` under `over: {i: n}` would do all of the work n times.
static void refuse_repeated_work(Checker *checker) {
    const Instance *instance = checker->current;
    if (!instance->kernel || !instance->fills_buffer.file || instance->failed)
        return;
    const OverAxis *last = NULL;
    LIST_EACH (axis, &instance->kernel->over) {
        if (local_of(axis->index)->uses)
            return;
        last = axis->extent->kind == EXPR_CONSTANT ? last : axis;
    }
    if (!last)
        return;
    const char *name = last->index->name;
    const char *index =
        index_step(last) > 1 ? phrase(checker, "%s +: %d", name, (int)last->step) : name;
    complain(checker, instance->fills_buffer,
             phrase(checker, "index each array, as in y[%s] = x[%s]; or move this to a pipeline",
                    index, index),
             "this would assign the whole array again for each `%s`, which the body never uses",
             name);
}

void check_array_uses(Checker *checker, const Stmt *body) {
    Uses uses = {.checker = checker};
    visit_stmt(&(Visitor){checker->arena, check_use, begin_statement, &uses}, body);
    refuse_repeated_work(checker);
    refuse_flat_indices(checker, body);
}

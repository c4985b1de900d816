// Refuses C's flat index, as in b[r * cols + c], where `b` has several axes. It would assign a row.
#include "base/map.h"
#include "check/mistakes/mistakes.h"
#include "check/shapes/shapes.h"
#include "lang/visit.h"

typedef struct FlatSearch {
    Checker *checker;
    Map initial; // of each variable
    Map bound;   // the last thing that a variable was compared with, or the extent of an index
} FlatSearch;

static const Expr *without_conversions(const Expr *expr) {
    while (expr->kind == EXPR_CONVERT)
        expr = expr->converted;
    return expr;
}

static const Expr *written_out(const FlatSearch *search, const Expr *expr) {
    expr = without_conversions(expr);
    const Expr *initial =
        expr->kind == EXPR_VARIABLE ? map_get(&search->initial, expr->variable) : NULL;
    return initial ? written_out(search, initial) : expr;
}

static bool is_operation(const Expr *expr, BinaryOperator op) {
    return expr->kind == EXPR_BINARY && expr->binary.op == op;
}

static bool has_factor(const FlatSearch *search, const Expr *product, Extent width, int depth) {
    product = written_out(search, product);
    if (depth == 0 || !is_operation(product, BINARY_MULTIPLY))
        return extents_agree(integer_as_extent(product), width);
    return has_factor(search, product->binary.left, width, depth - 1) ||
           has_factor(search, product->binary.right, width, depth - 1);
}

static bool is_multiple(const FlatSearch *search, const Expr *expr, Extent width) {
    return is_operation(written_out(search, expr), BINARY_MULTIPLY) &&
           has_factor(search, expr, width, MAX_RANK);
}

static const Expr *bound_of(const FlatSearch *search, const Expr *expr) {
    expr = without_conversions(expr);
    return expr->kind == EXPR_VARIABLE ? map_get(&search->bound, expr->variable) : NULL;
}

// As in r * cols + c, or r * pitch + c where `c` goes up to `cols`.
static bool is_row_and_column(const FlatSearch *search, const Expr *row, const Expr *column,
                              Extent width) {
    const Expr *bound = bound_of(search, column);
    return is_multiple(search, row, width) ||
           (is_operation(written_out(search, row), BINARY_MULTIPLY) && bound &&
            has_factor(search, bound, width, 0));
}

static bool is_flat(const FlatSearch *search, const Expr *index, Extent width) {
    const Expr *bound = bound_of(search, index);
    if (bound && is_multiple(search, bound, width))
        return true;
    const Expr *sum = written_out(search, index);
    return is_operation(sum, BINARY_ADD) &&
           (is_row_and_column(search, sum->binary.left, sum->binary.right, width) ||
            is_row_and_column(search, sum->binary.right, sum->binary.left, width));
}

static void judge_target(const FlatSearch *search, const Expr *target) {
    if (target->kind != EXPR_INDEX || target->subscript.axis != 0)
        return;
    const Expr *buffer = target->subscript.base;
    Extent rows = extent_of(buffer, 0);
    Extent width = extent_of(buffer, rank_of(buffer->type) - 1);
    // An extent such as m * n may well be indexed so, and a small constant be any factor.
    if (rows.kind != EXTENT_NAMED || !rows.name->name || width.kind != EXTENT_NAMED ||
        !is_flat(search, target->subscript.low, width))
        return;
    Checker *checker = search->checker;
    complain(checker, target->span,
             phrase(checker, "%s. For a whole row, write %s[%s, :]", fix_array_use(checker, buffer),
                    excerpt(checker, buffer->span), excerpt(checker, target->subscript.low->span)),
             "`%s` is a whole row, but its index counts elements", excerpt(checker, target->span));
}

static bool note_declaration(Visitor *visitor, const Stmt *stmt) {
    FlatSearch *search = visitor->context;
    if (stmt->kind == STMT_DECLARE && stmt->declare.initial)
        map_put(&search->initial, stmt->declare.variable, stmt->declare.initial);
    return true;
}

static bool judge_node(Visitor *visitor, const Expr *expr) {
    FlatSearch *search = visitor->context;
    if (is_operation(expr, BINARY_LESS) || is_operation(expr, BINARY_GREATER_EQUAL)) {
        const Expr *left = without_conversions(expr->binary.left);
        if (left->kind == EXPR_VARIABLE && left->variable->kind != VARIABLE_INDEX)
            map_put(&search->bound, left->variable, expr->binary.right);
    }
    if (is_array_node(expr, ARRAY_ASSIGN))
        judge_target(search, expr->array.operands.items[0]);
    return true;
}

void refuse_flat_indices(Checker *checker, const Stmt *body) {
    if (scale_of(checker)->has_queue)
        return;
    FlatSearch search = {checker, {checker->arena}, {checker->arena}};
    if (checker->current->kernel)
        LIST_EACH (axis, &checker->current->kernel->over)
            map_put(&search.bound, axis->index, axis->extent);
    visit_stmt(&(Visitor){checker->arena, judge_node, note_declaration, &search}, body);
}

// `@` in a pipeline: its shape, and the call of the library that it becomes.
#include "check/arrays/arrays.h"
#include "check/declarations/declarations.h"

#include <inttypes.h>

static bool check_inner_extents(Checker *checker, const Expr *left, const Expr *right, Span span) {
    int left_rank = rank_of(left->type), right_rank = rank_of(right->type);
    Extent columns = extent_of(left, left_rank - 1);
    Extent rows = extent_of(right, right_rank > 1 ? right_rank - 2 : 0);
    if (!extents_differ(checker, columns, rows))
        return true;
    complain(checker, span,
             right_rank == 2 && extents_agree(columns, extent_of(right, 1))
                 ? phrase(checker, "write transpose(%s)", excerpt(checker, right->span))
                 : NULL,
             "`%s` has %" PRId64 " %s, but `%s` has %" PRId64 " %s", excerpt(checker, left->span),
             columns.offset, left_rank > 1 ? "columns" : "elements", excerpt(checker, right->span),
             rows.offset, right_rank > 1 ? "rows" : "elements");
    return false;
}

// Adds one element of each matrix, as an array of the batch's shape. It is never worked out.
static void add_batch(Checker *checker, ExprList *batches, Expr *side) {
    int rank = rank_of(side->type) - 2;
    if (rank < 1)
        return;
    LocalSymbol *batch = new_unnamed(checker, VARIABLE_REFERENCE,
                                     type_view(checker->types, TYPE(BOOL), rank), side->span);
    ArrayShape *shape = new_shape(checker, rank);
    for (int axis = 0; axis < rank; axis++)
        shape->extents[axis] = extent_of(side, axis);
    batch->shape = shape;
    list_push(checker->arena, batches, make_variable(checker, batch, side->span));
}

// NULL after an error.
static const ArrayShape *shape_of_product(Checker *checker, Expr *left, Expr *right) {
    ExprList batches = {0};
    add_batch(checker, &batches, left);
    add_batch(checker, &batches, right);
    const ArrayShape *batch = broadcast(checker, NULL, batches, (unsigned[2]){0});
    if (!batch)
        return NULL;
    ArrayShape *shape = new_shape(checker, MAX_RANK);
    for (shape->rank = 0; shape->rank < batch->rank; shape->rank++)
        shape->extents[shape->rank] = batch->extents[shape->rank];
    if (rank_of(left->type) > 1)
        shape->extents[shape->rank++] = extent_of(left, rank_of(left->type) - 2);
    if (rank_of(right->type) > 1)
        shape->extents[shape->rank++] = extent_of(right, rank_of(right->type) - 1);
    return shape;
}

Expr *call_product(Checker *checker, Expr *left, Expr *right, Span span) {
    const ArrayShape *shape = check_inner_extents(checker, left, right, span)
                                  ? shape_of_product(checker, left, right)
                                  : NULL;
    if (!shape)
        return make_poison(checker, span);
    const Type *element = innermost(left->type), *result = product_element(element);
    Expr like = {EXPR_ARRAY, shape->rank ? type_view(checker->types, result, shape->rank) : result,
                 span, .array.function = &matrix_product};
    // What the library is told of the two sides is found out when the pipeline is expanded.
    Expr *untold = make_integer(checker, TYPE(BOOL), 0, span);
    Instance *instance =
        library_instance(checker, &matrix_product, matrix_product.name, element, result, span);
    Expr *product = make_library_call(checker, &like, instance,
                                      (Expr *[]){left, right, untold, untold, untold, untold});
    if (!is_poison(product))
        local_of(product->array.variable)->shape = shape;
    return product;
}

// The operator `@`: what it takes at every scale, and the product of two tiles.
#include "check/arrays/arrays.h"

#include <inttypes.h>

const Type *product_element(const Type *element) {
    return is_scalar_of(element, FLOATS) || element == TYPE(I8) ? promoted(element) : NULL;
}

static PendingValue *check_side(Checker *checker, const TermSyntax *term) {
    PendingValue *value = as_array_value(checker, check_value(checker, term));
    if (is_poisoned(value))
        return value;
    if (!is_indexable(value->type))
        return reject(checker, term->span, "to scale an array, write * instead",
                      "`@` multiplies matrices and vectors, but `%s` is %s",
                      excerpt(checker, term->span), describe_type(checker, value->type));
    if (is_poison(refuse_gathered_rows(checker, value->expr)))
        return poisoned(checker, term->span);
    if (rank_of(value->type) > MAX_RANK)
        return each_element(checker, value);
    if (product_element(innermost(value->type)))
        return value;
    return reject(checker, term->span,
                  class_of(innermost(value->type)) & (INTEGERS | BOOLS)
                      ? "cast each side to a float type, or to i8 if its values fit"
                      : NULL,
                  "`@` takes floats or i8, but the elements of `%s` are %s",
                  excerpt(checker, term->span), innermost(value->type)->name);
}

static const char *cast_of(Checker *checker, const Type *type, const TermSyntax *term) {
    bool is_bare = term->parenthesized || term->kind == TERM_NAME || term->kind == TERM_INDEX ||
                   term->kind == TERM_CALL;
    return phrase(checker, is_bare ? "(%s)%s" : "(%s)(%s)", type->name,
                  excerpt(checker, term->span));
}

static PendingValue *refuse_mixed(Checker *checker, const TermSyntax *term, const Type *left,
                                  const Type *right) {
    const TermSyntax *first = term->binary.left, *second = term->binary.right;
    bool casts_left =
        class_of(left) != FLOATS || (class_of(right) == FLOATS && left->size > right->size);
    const char *fix =
        phrase(checker, "cast one side, as in %s",
               casts_left ? cast_of(checker, right, first) : cast_of(checker, left, second));
    if (casts_left && first->kind == TERM_BINARY && !first->parenthesized)
        fix = phrase(checker,
                     "%s; or, since `@` binds only as tightly as *, put the product in "
                     "parentheses",
                     fix);
    return reject(checker, term->span, fix,
                  "both sides of `@` have one element type, but `%s` has %s and `%s` has %s",
                  excerpt(checker, first->span), left->name, excerpt(checker, second->span),
                  right->name);
}

static bool is_outer_constant(Checker *checker, const Expr *side, int axis) {
    Extent extent = extent_of(side, axis);
    if (extent.kind == EXTENT_CONSTANT && extent.offset >= 1)
        return true;
    complain(checker, side->span,
             axis ? "take a window of its columns, as in b[:, c +: 128]"
                  : "take a window of its rows, as in a[r +: 128]",
             "a product is a tile, so `%s` needs a constant number of %s",
             excerpt(checker, side->span), axis ? "columns" : "rows");
    return false;
}

// A vector is a matrix of one row on the left, and of one column on the right.
static Expr *as_matrix(Checker *checker, Expr *side, int new_axis) {
    Expr *matrix =
        rank_of(side->type) == 1 ? add_new_axis(checker, side, new_axis, side->span) : side;
    return as_new_array(checker, each_element(checker, as_value(checker, matrix))->expr);
}

// A block's registers hold the whole result.
static bool fits_registers(Checker *checker, const Expr *product) {
    int64_t rows = extent_of(product, 0).offset, columns = extent_of(product, 1).offset;
    int64_t most = MAX_TILE_ELEMENTS * 4 / innermost(product->type)->size;
    if (rows <= MAX_PRODUCT_SIDE && columns <= MAX_PRODUCT_SIDE && rows * columns <= most)
        return true;
    complain(checker, product->span,
             phrase(checker, "take smaller windows: up to %" PRId64 " by %d, or %d by %" PRId64,
                    most / MAX_PRODUCT_SIDE, MAX_PRODUCT_SIDE, MAX_PRODUCT_SIDE,
                    most / MAX_PRODUCT_SIDE),
             "this product is %" PRId64 " by %" PRId64 ", which a GPU's registers cannot hold",
             rows, columns);
    return false;
}

static Expr *multiply_tiles(Checker *checker, Expr *left, Expr *right, Span span) {
    if (!has_tile_rank(checker, left) || !has_tile_rank(checker, right))
        return make_poison(checker, span);
    Expr *first = as_matrix(checker, left, 0);
    Expr *second = as_matrix(checker, right, 1);
    if (is_poison(first) || is_poison(second) || !is_outer_constant(checker, first, 0) ||
        !is_outer_constant(checker, second, 1))
        return make_poison(checker, span);
    Extent columns = extent_of(first, 1), rows = extent_of(second, 0);
    if (extents_differ(checker, columns, rows))
        return reject(checker, span,
                      extents_agree(columns, extent_of(second, 1))
                          ? phrase(checker,
                                   "give both the same inner extent; or write transpose(%s)",
                                   excerpt(checker, right->span))
                          : NULL,
                      "`%s` has %" PRId64 " columns, but `%s` has %" PRId64 " rows",
                      excerpt(checker, left->span), columns.offset, excerpt(checker, right->span),
                      rows.offset)
            ->expr;
    const Type *type = type_view(checker->types, product_element(innermost(left->type)), 2);
    Expr *product = make_array(checker, ARRAY_PRODUCT, type, EXPRS(checker, first, second), span);
    if (!fits_registers(checker, product))
        return make_poison(checker, span);
    Expr *zero = make_integer(checker, TYPE(I64), 0, span);
    if (rank_of(right->type) == 1)
        product = make_index(checker, product, zero, 1, span);
    return rank_of(left->type) == 1 ? make_index(checker, product, zero, 0, span) : product;
}

PendingValue *check_product(Checker *checker, const TermSyntax *term) {
    const Scale *scale = scale_of(checker);
    if (!scale->has_queue && !scale->has_tiles)
        return reject(
            checker, term->binary.op_span,
            "move it to one of those; for one element, write sum(a[i] * b[:, j])",
            "`@` stands only in a pipeline, or in the body of a kernel that has `tiles:`");
    PendingValue *left = check_side(checker, term->binary.left);
    PendingValue *right = check_side(checker, term->binary.right);
    if (is_poisoned(left) || is_poisoned(right))
        return poisoned(checker, term->span);
    if (innermost(left->type) != innermost(right->type))
        return refuse_mixed(checker, term, innermost(left->type), innermost(right->type));
    return as_value(checker, (scale->has_queue ? call_product : multiply_tiles)(
                                 checker, left->expr, right->expr, term->span));
}

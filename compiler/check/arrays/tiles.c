// What only the body of a kernel with `tiles:` has: windows, and arrays that are held.
#include "check/arrays/arrays.h"
#include "check/declarations/declarations.h"

int64_t check_window_length(Checker *checker, const TermSyntax *window) {
    const char *start = excerpt(checker, window->binary.left->span);
    const TermSyntax *length = window->binary.right;
    if (!scale_of(checker)->has_tiles) {
        complain(checker, window->binary.op_span,
                 phrase(checker, "write the slice %s:%s + %s, which has to lie within the array",
                        start, start, excerpt(checker, length->span)),
                 "a window stands only in the body of a kernel that has `tiles:`");
        return 0;
    }
    return check_tile_extent(checker, length, "a window's length");
}

bool has_tile_rank(Checker *checker, const Expr *array) {
    int rank = rank_of(array->type);
    if (rank <= 2 || !scale_of(checker)->has_tiles)
        return true;
    complain(checker, array->span, "give each of the others an index, as in x[h, r +: 64]",
             "a tile has one or two axes, but `%s` has %d", excerpt(checker, array->span), rank);
    return false;
}

bool is_tile(Checker *checker, const Expr *array) {
    int rank = rank_of(array->type);
    for (int axis = 0; axis < rank; axis++)
        if (extent_of(array, axis).kind != EXTENT_CONSTANT || extent_of(array, axis).offset < 1)
            return false;
    return scale_of(checker)->has_tiles && rank >= 1 && rank <= 2;
}

bool fits_tile(Checker *checker, const Expr *tile) {
    Extent count = element_count(tile);
    if (count.kind == EXTENT_CONSTANT && count.offset <= MAX_TILE_ELEMENTS)
        return true;
    complain(checker, tile->span, "work in smaller tiles, such as 128 by 256",
             "a tile that is worked out has at most %d elements, but `%s` has more",
             MAX_TILE_ELEMENTS, excerpt(checker, tile->span));
    return false;
}

Expr *hold_tile(Checker *checker, Expr *tile) {
    if (!fits_tile(checker, tile))
        return make_poison(checker, tile->span);
    if (is_array_node(tile, ARRAY_PRODUCT) || is_array_node(tile, ARRAY_REDUCED) ||
        is_array_node(tile, ARRAY_HELD))
        return tile;
    Expr *elements =
        is_array_node(tile, ARRAY_COMPUTED)
            ? tile
            : as_new_array(checker, each_element(checker, as_value(checker, tile))->expr);
    return make_array(checker, ARRAY_HELD, elements->type, EXPRS(checker, elements), tile->span);
}

Expr *update_window(Checker *checker, Primitive atomic, Expr *target, PendingValue *value,
                    const TermSyntax *call) {
    if (call != checker->current->step)
        return reject(
                   checker, call->span, NULL,
                   "an atomic on a whole window gives no value, and must be a statement of its own")
            ->expr;
    Expr *update = assign_array(checker, target, value, call->span);
    if (!is_poison(update)) {
        update->array.is_atomic = true;
        update->array.atomic = atomic;
    }
    return update;
}

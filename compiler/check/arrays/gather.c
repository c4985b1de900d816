// Arrays of indices in a pipeline or a tile. The axes that have none are counted through, so that
// what is picked is an element like any other, and fuses as one.
#include "check/arrays/arrays.h"

Expr *with_later_axes(Checker *checker, Expr *element, int count) {
    if (!count || !has_elements(checker, element))
        return element;
    Expr *array = as_array(checker, element);
    for (int i = 0; i < count; i++)
        array = add_new_axis(checker, array, rank_of(array->type), element->span);
    return as_expr(checker, each_element(checker, as_value(checker, array)));
}

// It goes past the subscripts of other axes, since the host would have to wait for those.
static Expr *extent_on(Checker *checker, Expr *view, int axis, Span span) {
    Extent known = extent_of(view, axis);
    if (known.kind == EXTENT_CONSTANT)
        return make_integer(checker, TYPE(I64), known.offset, span);
    while (view->kind == EXPR_INDEX ||
           (view->kind == EXPR_SLICE &&
            (view->subscript.axis != axis || (!view->subscript.low && !view->subscript.high)))) {
        axis += view->kind == EXPR_INDEX && view->subscript.axis <= axis;
        view = view->subscript.base;
    }
    Expr *extent = new_expr(checker, EXPR_EXTENT, TYPE(I64), span);
    extent->subscript.base = view;
    extent->subscript.axis = axis;
    return extent;
}

static Expr *count_along(Checker *checker, const Picks *picks, int axis) {
    Expr *range =
        make_array(checker, ARRAY_RANGE, type_view(checker->types, TYPE(I64), 1),
                   EXPRS(checker, extent_on(checker, picks->view, axis, picks->span)), picks->span);
    if (scale_of(checker)->has_tiles && !is_poison(range)) {
        list_push(checker->arena, &range->array.operands, picks->view);
        range->array.axis = axis;
    }
    return as_expr(checker, each_element(checker, as_value(checker, range)));
}

ExprList index_every_axis(Checker *checker, const Picks *picks) {
    int rank = rank_of(picks->view->type), kept = rank - picks->count;
    int shared = 0, before = 0; // the axes that the indices broadcast to, and those before them
    for (int axis = rank - 1; axis >= 0; axis--)
        if (picks->indices[axis]) {
            int own = element_wise_rank(checker->arena, picks->indices[axis]);
            shared = own > shared ? own : shared;
            before = picks->are_apart ? 0 : axis;
        }
    ExprList indices = {0};
    if (shared + kept > MAX_RANK) {
        complain(checker, picks->span, "give the indices fewer axes, as in reshape(ids, -1)",
                 "an array has at most %d axes, but `%s` would have %d", MAX_RANK,
                 excerpt(checker, picks->span), shared + kept);
        return indices;
    }
    if (kept && writes_anything(checker->arena, picks->view)) {
        complain(checker, picks->span, "change it in a statement of its own",
                 "a subscript beside an array of indices cannot change a variable");
        return indices;
    }
    for (int axis = 0, seen = 0; axis < rank; axis++) {
        Expr *given = picks->indices[axis];
        seen += !given;
        int later = given ? kept - before : kept - seen + (seen <= before ? shared : 0);
        list_push(
            checker->arena, &indices,
            with_later_axes(checker, given ? given : count_along(checker, picks, axis), later));
    }
    return indices;
}

Expr *gather_picks(Checker *checker, const Picks *picks) {
    ExprList indices = index_every_axis(checker, picks);
    Expr *place = indices.count ? picks->view : make_poison(checker, picks->span);
    LIST_EACH (index, &indices)
        place = make_index(checker, place, *index, 0, picks->span);
    return place;
}

// Views of an array in another shape or type, which keep what is known of its value.
#include "check/arrays/arrays.h"

#include <inttypes.h>

PendingValue *as_array_value(Checker *checker, PendingValue *value) {
    if (!scale_of(checker)->takes_arrays || is_indexable(value->type))
        return value;
    PendingValue *array = with_lineage(checker, as_array(checker, as_expr(checker, value)), value);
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

PendingValue *as_part_of(Checker *checker, Expr *part, const PendingValue *whole) {
    if (is_poison(part) || !is_indexable(whole->type))
        return as_value(checker, part);
    PendingValue *value = with_lineage(checker, part, whole);
    if (whole->wider)
        offer_wider(value,
                    as_value(checker, same_part(checker, part, whole->expr, whole->wider->expr)));
    return value;
}

static void add_tuple_items(Checker *checker, const TermSyntax *term, TermList *items) {
    TermSyntax *left = term->binary.left;
    if (left->kind == TERM_COMMA && !left->parenthesized)
        add_tuple_items(checker, left, items);
    else
        list_push(checker->arena, items, left);
    list_push(checker->arena, items, term->binary.right);
}

TermList tuple_items(Checker *checker, const TermSyntax *term) {
    TermList items = {0};
    if (term->kind == TERM_COMMA)
        add_tuple_items(checker, term, &items);
    else
        list_push(checker->arena, &items, (TermSyntax *)term);
    return items;
}

PendingValue *check_reshape(Checker *checker, const TermSyntax *call) {
    const TermList *items = &call->apply.items;
    PendingValue *base =
        items->count ? as_array_value(checker, check_value(checker, items->items[0])) : NULL;
    if (base && is_poisoned(base))
        return base;
    if (!base || !is_indexable(base->type) || rank_of(base->type) > MAX_RANK)
        return reject(checker, call->span, "write it as in reshape(x, rows, columns)",
                      "`reshape` takes an array of at most %d axes, and then its new extents",
                      MAX_RANK);
    ExprList operands = EXPRS(checker, base->expr);
    TermList extents = items->count == 2 ? tuple_items(checker, items->items[1]) : *items;
    const Type *type = check_new_extents(checker, innermost(base->type), &extents,
                                         items->count != 2, &operands, call->span);
    if (!type)
        return poisoned(checker, call->span);
    Expr *view = make_array(checker, ARRAY_RESHAPE, type, operands, call->span);
    if (is_poison(view))
        return as_value(checker, view);
    view->array.may_copy = true;
    Extent before = element_count(base->expr);
    Extent after = element_count(view);
    if (extents_differ(checker, before, after))
        return reject(checker, call->span, NULL,
                      "`%s` has %" PRId64 " elements, but its new shape holds %" PRId64,
                      excerpt(checker, base->span), before.offset, after.offset);
    return as_part_of(checker, view, base);
}

static Expr *make_view(Checker *checker, ArrayOperator op, Expr *array, int rank, Span span) {
    if (is_poison(array))
        return array;
    if (!is_indexable(array->type))
        return reject(checker, array->span, NULL, "an array is needed here, but `%s` is %s",
                      excerpt(checker, array->span), describe_type(checker, array->type))
            ->expr;
    if (rank > MAX_RANK)
        return reject(checker, span, NULL, "a view has at most %d axes, but this has %d", MAX_RANK,
                      rank)
            ->expr;
    return make_array(checker, op, type_view(checker->types, innermost(array->type), rank),
                      EXPRS(checker, array), span);
}

static bool check_order(Checker *checker, const TermSyntax *list, const Expr *array, int *order) {
    int rank = rank_of(array->type);
    unsigned seen = 0;
    TermList axes = tuple_items(checker, list);
    for (int i = 0; axes.count == rank && i < rank; i++) {
        Wide axis = 0;
        if (!check_constant_integer(checker, axes.items[i], "an axis", &axis))
            return false;
        if (axis < -rank || axis >= rank)
            break;
        order[i] = (int)(axis < 0 ? axis + rank : axis);
        seen |= 1U << order[i];
    }
    if (seen == (1U << rank) - 1)
        return true;
    complain(checker, list->span, "list them in their new order, as in transpose(x, (1, 0, 2))",
             "`%s` has %s, and `transpose` needs each of them once", excerpt(checker, array->span),
             count_of(checker, rank, "axis"));
    return false;
}

PendingValue *check_transpose(Checker *checker, const TermSyntax *call) {
    const TermList *items = &call->apply.items;
    if (items->count != 1 && !check_argument_count(checker, call, 2, "x, axes"))
        return check_in_vain(checker, items, call->span);
    PendingValue *base = as_array_value(checker, check_value(checker, items->items[0]));
    int rank = rank_of(base->type);
    Expr *view = make_view(checker, ARRAY_TRANSPOSED, base->expr, rank, call->span);
    if (is_poison(view))
        return as_value(checker, view);
    int *order = NEW_ARRAY(checker->arena, int, rank);
    for (int axis = 0; axis < rank; axis++)
        order[axis] = rank - 1 - axis;
    if (items->count == 2 && !check_order(checker, items->items[1], base->expr, order))
        return poisoned(checker, call->span);
    view->array.order = order;
    return as_part_of(checker, view, base);
}

Expr *add_new_axis(Checker *checker, Expr *array, int axis, Span span) {
    Expr *view = make_view(checker, ARRAY_NEW_AXIS, array, rank_of(array->type) + 1, span);
    if (!is_poison(view))
        view->array.axis = axis;
    return view;
}

Expr *step_through(Checker *checker, Expr *array, int axis, Expr *start, Expr *stop,
                   const TermSyntax *step, Span span) {
    if (!scale_of(checker)->has_queue)
        return reject(checker, step->span,
                      "write a loop with that step; or gather, as in x[2 * arange(n / 2)]",
                      "a slice has a step only in a pipeline")
            ->expr;
    Expr *stride = check_size(checker, step, "a step");
    if (stride->kind == EXPR_CONSTANT && !integer_of(stride) && !checker->current->dead)
        return reject(checker, step->span, NULL, "a slice's step cannot be 0")->expr;
    Expr *absent = new_expr(checker, EXPR_SEQUENCE, type_void(), span);
    const Type *type = type_view(checker->types, innermost(array->type), rank_of(array->type));
    Expr *view = make_array(
        checker, ARRAY_STEPPED, type,
        EXPRS(checker, array, stride, start ? start : absent, stop ? stop : absent), span);
    if (!is_poison(view))
        view->array.axis = axis;
    return view;
}

Expr *as_bitcast_view(Checker *checker, Expr *bitcast) {
    const Expr *each =
        bitcast->kind == EXPR_PRIMITIVE ? bitcast->primitive.arguments.items[0] : NULL;
    if (!each || !is_array_node(each, ARRAY_EACH) || !scale_of(checker)->has_queue)
        return bitcast;
    Expr *base = each->array.operands.items[0];
    if (!place_variable(base) || bitcast->type->alignment > each->type->alignment)
        return bitcast;
    Expr *computed = as_array(checker, bitcast);
    return make_array(checker, ARRAY_BITCAST, computed->type, EXPRS(checker, base, computed),
                      bitcast->span);
}

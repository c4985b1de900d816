// A pipeline's scratch buffers, and its views of a buffer in another shape or type.
#include "check/pipeline.h"

// Adds the extents from `first` on to the operands, and gives their view type, or NULL.
static const Type *check_extents(Checker *checker, const Type *element, const TermList *terms,
                                 int first, ExprList *operands, Span span) {
    int before = operands->count;
    for (int i = first; i < terms->count; i++) {
        Expr *extent = terms->items[i] ? check_size(checker, terms->items[i], "an extent")
                                       : reject(checker, span, "to name an array, use auto",
                                                "a scratch buffer needs its extents")
                                             ->expr;
        if (extent->kind == EXPR_CONSTANT && integer_of(extent) < 0 && !checker->current->dead)
            extent = reject(checker, extent->span, NULL, "an extent cannot be negative")->expr;
        list_push(checker->arena, operands, extent);
    }
    for (; element->kind == TYPE_ARRAY; element = element->element)
        list_push(checker->arena, operands,
                  make_integer(checker, TYPE(I64), element->length, span));
    int rank = operands->count - before;
    if (rank < 1 || rank > MAX_RANK) {
        complain(checker, span, NULL, "a buffer has 1 to %d extents, but this has %d", MAX_RANK,
                 rank);
        return NULL;
    }
    return element == type_poison() ? NULL : type_view(checker->types, element, rank);
}

static Expr *make_scratch(Checker *checker, ArrayOperator op, const Type *element,
                          const TermList *terms, int first, Span span) {
    ExprList extents = {0};
    const Type *type = check_extents(checker, element, terms, first, &extents, span);
    return type ? make_array(checker, op, type, extents, span) : make_poison(checker, span);
}

// A list in braces or a string makes a small array of the host's, as in a kernel.
bool declare_scratch(Checker *checker, const Sentence *sentence, const Type *element,
                     const Declarator *declarator, StmtList *out) {
    const Term *initial = declarator->initial;
    if (!in_pipeline(checker) || !element || element->kind == TYPE_FUNCTION ||
        declarator->extents.count == 0 || sentence->declaration.is_shared ||
        (initial && (initial->kind == TERM_LIST || initial->kind == TERM_STRING)))
        return false;
    Expr *scratch = make_scratch(checker, initial ? ARRAY_EMPTY : ARRAY_ZEROS, element,
                                 &declarator->extents, 0, declarator->span);
    Value *value = initial ? check_value(checker, initial) : NULL;
    Local *local = declare_local(checker, declarator->name, declarator->span, VARIABLE_REFERENCE,
                                 scratch->type);
    local->is_scratch = true;
    local->is_const = sentence->declaration.is_const;
    list_push(checker->arena, out, make_declare(checker, local, scratch));
    if (value && !is_poison(scratch)) {
        Expr *target = make_variable(checker, local, declarator->span);
        Span span = span_join(declarator->span, initial->span);
        list_push(checker->arena, out,
                  make_expression_stmt(checker, assign_array(checker, target, value, span)));
    }
    return true;
}

Value *check_empty(Checker *checker, const Term *call) {
    const TermList *items = &call->apply.items;
    if (items->count == 0 || !term_is_type(checker, items->items[0]))
        return reject(checker, call->span, "write it as in auto t = empty(f32, n, m);",
                      "`empty` takes an element type, and then the extents");
    const Type *element = resolve_value_type(checker, items->items[0], true);
    return as_value(checker, make_scratch(checker, ARRAY_EMPTY, element, items, 1, call->span));
}

Value *check_reshape(Checker *checker, const Term *call) {
    const TermList *items = &call->apply.items;
    Value *base =
        items->count ? as_array_value(checker, check_value(checker, items->items[0])) : NULL;
    if (base && is_poisoned(base))
        return base;
    if (!base || !is_indexable(base->type) || rank_of(base->type) > MAX_RANK)
        return reject(checker, call->span, "write it as in reshape(x, rows, columns)",
                      "`reshape` takes an array of at most %d axes, and then its new extents",
                      MAX_RANK);
    ExprList operands = EXPRS(checker, base->expr);
    const Type *type =
        check_extents(checker, innermost(base->type), items, 1, &operands, call->span);
    if (!type)
        return poisoned(checker, call->span);
    Expr *view = make_array(checker, ARRAY_RESHAPE, type, operands, call->span);
    const Local *origin = place_origin(base->expr);
    if (!is_poison(view))
        view->array.may_copy = !origin || origin->access == ACCESS_IN;
    return as_part_of(checker, view, base);
}

Value *check_arange(Checker *checker, const Term *call) {
    if (!check_argument_count(checker, call, 1, "count")) {
        note(checker, (Span){0}, "for another start or step, write start + step * arange(count)");
        return poisoned(checker, call->span);
    }
    return as_value(
        checker, make_scratch(checker, ARRAY_RANGE, TYPE(I64), &call->apply.items, 0, call->span));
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

Value *check_transpose(Checker *checker, const Term *call) {
    if (!check_argument_count(checker, call, 1, "x"))
        return check_in_vain(checker, &call->apply.items, call->span);
    Value *base = as_array_value(checker, check_value(checker, call->apply.items.items[0]));
    return as_part_of(
        checker, make_view(checker, ARRAY_REVERSED, base->expr, rank_of(base->type), call->span),
        base);
}

Expr *add_new_axis(Checker *checker, Expr *array, int axis, Span span) {
    Expr *view = make_view(checker, ARRAY_NEW_AXIS, array, rank_of(array->type) + 1, span);
    if (!is_poison(view))
        view->array.axis = axis;
    return view;
}

Expr *as_bitcast_view(Checker *checker, Expr *bitcast) {
    const Expr *each =
        bitcast->kind == EXPR_PRIMITIVE ? bitcast->primitive.arguments.items[0] : NULL;
    if (!each || !is_array_node(each, ARRAY_EACH))
        return bitcast;
    Expr *base = each->array.operands.items[0];
    if (!place_variable(base) || bitcast->type->alignment > each->type->alignment)
        return bitcast;
    Expr *computed = as_array(checker, bitcast);
    return make_array(checker, ARRAY_BITCAST, computed->type, EXPRS(checker, base, computed),
                      bitcast->span);
}

// `roll` and `concatenate`, whose elements are those of other arrays.
#include "check/arrays/arrays.h"

#include <inttypes.h>

static PendingValue *check_part(Checker *checker, const TermSyntax *call, const TermSyntax *term) {
    PendingValue *value = as_array_value(checker, check_value(checker, term));
    if (is_poisoned(value) || (is_indexable(value->type) && rank_of(value->type) <= MAX_RANK))
        return value;
    return reject(checker, term->span, NULL, "`%s` takes arrays of 1 to %d axes, but `%s` is %s",
                  call->apply.base->name, MAX_RANK, excerpt(checker, term->span),
                  describe_type(checker, value->type));
}

// The axis may be given by name, or after the others. Gives those, or NULL after an error.
static TermSyntax *const *take_axis(Checker *checker, const TermSyntax *call, int count,
                                    const char *parameters, const TermSyntax **axis) {
    const TermSyntax *keywords[2] = {0};
    const TermSyntax *plain = take_keywords(checker, call, (const char *[2]){"axis"}, keywords);
    if (!plain)
        return NULL;
    const TermList *items = &plain->apply.items;
    bool follows = !keywords[0] && items->count == count + 1;
    *axis = follows ? items->items[count] : keywords[0];
    return follows || check_argument_count(checker, plain, count, parameters) ? items->items : NULL;
}

static bool check_one_axis(Checker *checker, const TermSyntax *term, const Expr *array, int *axis) {
    int rank = rank_of(array->type);
    Wide given = 0;
    if (!check_constant_integer(checker, term, "`axis`", &given))
        return false;
    if (given < -rank || given >= rank) {
        complain(checker, term->span, NULL, "there is no axis %" PRId64 " in `%s`, which has %s",
                 (int64_t)given, excerpt(checker, array->span), count_of(checker, rank, "axis"));
        return false;
    }
    *axis = (int)(given < 0 ? given + rank : given);
    return true;
}

static PendingValue *make_roll(Checker *checker, const PendingValue *array, const ExprList *shifts,
                               const int *axes, Span span) {
    ExprList operands = EXPRS(checker, array->expr);
    LIST_EACH (shift, shifts)
        list_push(checker->arena, &operands, *shift);
    const Type *type = type_view(checker->types, innermost(array->type), rank_of(array->type));
    Expr *roll = make_array(checker, ARRAY_ROLLED, type, operands, span);
    if (is_poison(roll))
        return as_value(checker, roll);
    roll->array.order = axes;
    PendingValue *value = with_lineage(checker, roll, array);
    if (array->wider)
        offer_wider(value, make_roll(checker, array->wider, shifts, axes, span));
    return value;
}

PendingValue *check_roll(Checker *checker, const TermSyntax *call) {
    const TermSyntax *axis = NULL;
    TermSyntax *const *items = take_axis(checker, call, 2, "x, shift", &axis);
    PendingValue *array = items ? check_part(checker, call, items[0]) : NULL;
    if (!array || is_poisoned(array))
        return poisoned(checker, call->span);
    TermList amounts = tuple_items(checker, items[1]);
    TermList named = axis && !is_name(axis, "None") ? tuple_items(checker, axis) : (TermList){0};
    if (amounts.count > 1 && named.count > 1 && amounts.count != named.count)
        return reject(checker, call->span, NULL, "`roll` is given %s for %s",
                      count_of(checker, amounts.count, "shift"),
                      count_of(checker, named.count, "axis"));
    int count = amounts.count > named.count ? amounts.count : named.count;
    int *axes = NEW_ARRAY(checker->arena, int, count);
    ExprList shifts = {0};
    Expr *shift = NULL;
    for (int i = 0; i < count; i++) {
        axes[i] = ALL_AXES;
        if (named.count &&
            !check_one_axis(checker, named.items[i % named.count], array->expr, &axes[i]))
            return poisoned(checker, call->span);
        shift = i < amounts.count ? check_size(checker, amounts.items[i], "a shift") : shift;
        list_push(checker->arena, &shifts, shift);
    }
    return make_roll(checker, array, &shifts, axes, call->span);
}

typedef LIST(PendingValue *) JoinedParts;

// An assignment lets any float take an integer. Here only a wider one does, or f64 as in NumPy.
static bool holds_exactly(const Type *type, const Type *own) {
    if (own->kind != TYPE_SCALAR || type->kind != TYPE_SCALAR || !type_holds(type, own))
        return false;
    int64_t size = type_is_complex(type) ? type->size / 2 : type->size;
    return !(class_of(own) & INTEGERS && class_of(type) & INEXACT) || size > own->size || size == 8;
}

// The element of one of them that holds those of all, or NULL.
static const Type *joined_element(const JoinedParts *parts) {
    LIST_EACH (candidate, parts) {
        const Type *type = innermost((*candidate)->type);
        bool holds = true;
        LIST_EACH (part, parts) {
            const Type *own = innermost((*part)->type);
            holds &= own == type || holds_exactly(type, own);
        }
        if (holds)
            return type;
    }
    return NULL;
}

static bool fits_beside(Checker *checker, const Expr *first, const Expr *part, int along) {
    int rank = rank_of(first->type);
    if (rank_of(part->type) != rank) {
        complain(checker, part->span, "add an axis, as in x[None] or x[:, None]",
                 "`%s` has %s, but `%s` has %d", excerpt(checker, part->span),
                 count_of(checker, rank_of(part->type), "axis"), excerpt(checker, first->span),
                 rank);
        return false;
    }
    for (int axis = 0; axis < rank; axis++)
        if (axis != along &&
            extents_differ(checker, extent_of(first, axis), extent_of(part, axis))) {
            complain(checker, part->span, NULL,
                     "`%s` has extent %" PRId64
                     " on axis %d, so it cannot be joined to `%s`, which has %" PRId64,
                     excerpt(checker, part->span), extent_of(part, axis).offset, axis,
                     excerpt(checker, first->span), extent_of(first, axis).offset);
            return false;
        }
    return true;
}

static PendingValue *make_join(Checker *checker, const JoinedParts *parts, const Type *element,
                               int axis, Span span) {
    ExprList operands = {0};
    Lineage lineage = {0};
    const PendingValue *first = parts->items[0];
    const Type *narrow = first->lineage.narrow ? first->lineage.narrow : innermost(first->type);
    LIST_EACH (item, parts) {
        PendingValue *part = *item;
        const Type *own = innermost(part->type);
        narrow = narrow == (part->lineage.narrow ? part->lineage.narrow : own) ? narrow : NULL;
        lineage.quotient = lineage.quotient ? lineage.quotient : part->lineage.quotient;
        list_push(checker->arena, &operands,
                  own == element
                      ? part->expr
                      : as_array(checker, store(checker, each_element(checker, part), element)));
    }
    lineage.narrow = narrow == element ? NULL : narrow;
    int rank = axis == ALL_AXES ? 1 : rank_of(first->type);
    Expr *join =
        make_array(checker, ARRAY_JOINED, type_view(checker->types, element, rank), operands, span);
    PendingValue *value = as_value(checker, join);
    if (!is_poison(join)) {
        join->array.axis = axis;
        value->lineage = lineage;
    }
    return value;
}

static void offer_wider_join(Checker *checker, PendingValue *join, const JoinedParts *parts,
                             int axis) {
    JoinedParts wider = {0};
    LIST_EACH (part, parts)
        list_push(checker->arena, &wider, (*part)->wider ? (*part)->wider : *part);
    const Type *element = joined_element(&wider);
    if (element && element != innermost(join->type) && !is_poisoned(join))
        offer_wider(join, make_join(checker, &wider, element, axis, join->span));
}

PendingValue *check_concatenate(Checker *checker, const TermSyntax *call) {
    const TermList *given = &call->apply.items;
    if (!given->count || given->items[0]->kind != TERM_COMMA)
        return reject(checker, call->span, "write it as in concatenate((a, b), axis=0)",
                      "`concatenate` takes two or more arrays, in parentheses of their own");
    const TermSyntax *named = NULL;
    if (!take_axis(checker, call, 1, "arrays", &named))
        return poisoned(checker, call->span);
    TermList terms = tuple_items(checker, given->items[0]);
    JoinedParts parts = {0};
    int axis = named && is_name(named, "None") ? ALL_AXES : 0;
    LIST_EACH (term, &terms) {
        PendingValue *part = check_part(checker, call, *term);
        list_push(checker->arena, &parts, part);
        if (is_poisoned(part) ||
            (axis != ALL_AXES &&
             ((named && parts.count == 1 && !check_one_axis(checker, named, part->expr, &axis)) ||
              !fits_beside(checker, parts.items[0]->expr, part->expr, axis))))
            return poisoned(checker, call->span);
    }
    const Type *element = joined_element(&parts);
    if (!element)
        return reject(checker, given->items[0]->span, "cast them to one type, as in (f64)a",
                      "none of these arrays has a type that holds the elements of all");
    PendingValue *join = make_join(checker, &parts, element, axis, call->span);
    offer_wider_join(checker, join, &parts, axis);
    return join;
}

// Matches the shapes of arrays that meet. Extents that are seen to differ are an error, those that
// are seen to agree need no check, and the rest are left to be checked at run time.
#include "check/shapes/shapes.h"

#include <inttypes.h>

static bool is_repeated(Extent extent) {
    return extents_agree(extent, constant_extent(1));
}

// The extent of the two together, if they broadcast at all. A name may turn out to be 1.
static Extent joined(Extent first, Extent second) {
    if (is_repeated(first) || is_repeated(second))
        return is_repeated(first) ? second : first;
    if (first.kind == EXTENT_CONSTANT || extents_agree(first, second))
        return first;
    return second.kind == EXTENT_CONSTANT ? second : (Extent){.kind = EXTENT_UNKNOWN};
}

// An axis that is missing at the front counts as 1.
static Extent aligned_extent(const Expr *array, int axis, int rank) {
    int own = axis - (rank - rank_of(array->type));
    return own < 0 ? constant_extent(1) : extent_of(array, own);
}

static bool broadcast_axis(Checker *checker, const Expr *target, const ExprList *arrays,
                           ArrayShape *shape, int axis) {
    Extent *whole = &shape->extents[axis];
    const Expr *source = target;
    *whole = target ? extent_of(target, axis) : constant_extent(1);
    LIST_EACH (array, arrays) {
        Extent extent = aligned_extent(*array, axis, shape->rank);
        if (source && !is_repeated(extent) && extents_differ(checker, extent, *whole)) {
            complain(checker, (*array)->span, NULL,
                     "`%s` has extent %" PRId64 " on axis %d, which does not broadcast to the "
                     "%" PRId64 " of `%s`",
                     excerpt(checker, (*array)->span), extent.offset,
                     axis - (shape->rank - rank_of((*array)->type)), whole->offset,
                     excerpt(checker, source->span));
            return false;
        }
        Extent both = target ? *whole : joined(*whole, extent);
        source = target || extents_agree(both, *whole) ? source : *array;
        *whole = both;
    }
    return true;
}

const ArrayShape *broadcast(Checker *checker, const Expr *target, ExprList arrays,
                            unsigned *agreed) {
    int rank = target ? rank_of(target->type) : 0;
    LIST_EACH (array, &arrays) {
        int own = rank_of((*array)->type);
        if (own > rank && target) {
            complain(checker, (*array)->span,
                     "reduce it along an axis, as in sum(x, axis=0), or pick a row",
                     "`%s` has %s, but `%s` has only %d", excerpt(checker, (*array)->span),
                     count_of(checker, own, "axis"), excerpt(checker, target->span), rank);
            return NULL;
        }
        rank = own > rank ? own : rank;
    }
    ArrayShape *shape = new_shape(checker, rank);
    for (int axis = 0; axis < rank; axis++)
        if (!broadcast_axis(checker, target, &arrays, shape, axis))
            return NULL;
    for (int i = 0; i < arrays.count; i++) {
        int own = rank_of(arrays.items[i]->type);
        for (int axis = 0; axis < own; axis++)
            if (extents_agree(extent_of(arrays.items[i], axis), shape->extents[axis + rank - own]))
                agreed[i] |= 1U << axis;
    }
    return shape;
}

// What the arguments so far have made one of a callee's extents.
typedef struct ExtentBinding {
    const Variable *name;
    int64_t value;
    const Expr *argument;
} ExtentBinding;
typedef LIST(ExtentBinding) ExtentBindings;

static bool fits_extent(Checker *checker, const Parameter *parameter, const Expr *argument,
                        int axis, ExtentBindings *bindings) {
    Extent given = extent_of(argument, axis);
    Extent wanted = local_of(parameter->variable)->shape->extents[axis];
    const char *text = excerpt(checker, argument->span);
    if (extents_differ(checker, given, wanted)) {
        complain(checker, argument->span, NULL,
                 "`%s` has extent %" PRId64 " on axis %d, but the parameter `%s` is `%s`", text,
                 given.offset, axis, parameter->variable->name, parameter->spelling);
        return false;
    }
    if (given.kind != EXTENT_CONSTANT || !wanted.name || wanted.offset)
        return true;
    LIST_EACH (earlier, bindings)
        if (earlier->name == wanted.name &&
            extents_differ(checker, given, constant_extent(earlier->value))) {
            complain(checker, argument->span, NULL,
                     "`%s` has extent %" PRId64 " on axis %d, but `%s` makes `%s` %" PRId64, text,
                     given.offset, axis, excerpt(checker, earlier->argument->span),
                     wanted.name->name, earlier->value);
            note(checker, parameter->variable->span, "the parameter `%s` is `%s`",
                 parameter->variable->name, parameter->spelling);
            return false;
        }
    list_push(checker->arena, bindings, (ExtentBinding){wanted.name, given.offset, argument});
    return true;
}

bool fit_parameters(Checker *checker, const ParameterList *parameters, const ExprList *arguments) {
    ExtentBindings bindings = {0};
    bool fit = true;
    for (int i = 0; i < arguments->count; i++) {
        const Parameter *parameter = &parameters->items[i];
        bool fits = !is_poison(arguments->items[i]);
        for (int axis = 0; fits && axis < parameter->extents.count; axis++)
            fits = fits_extent(checker, parameter, arguments->items[i], axis, &bindings);
        fit &= fits;
    }
    return fit;
}

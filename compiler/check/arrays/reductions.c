// The reductions that a kernel or a function works out by itself. They have the types that the
// library's have.
#include "check/arrays/arrays.h"

// What the elements are converted to, and the type of the result.
typedef struct ReductionTypes {
    const Type *element, *result;
} ReductionTypes;

static ReductionTypes types_of(Reducer reducer, const Type *given) {
    bool is_whole = !(class_of(given) & INEXACT);
    const Type *wide = promoted(given);
    const Type *total = !is_whole ? wide : class_of(given) == UNSIGNED ? TYPE(U64) : TYPE(I64);
    const Type *mean = is_whole ? TYPE(F64) : wide;
    switch (reducer) {
    case REDUCER_SUM:
    case REDUCER_PRODUCT: return (ReductionTypes){total, total};
    case REDUCER_MEAN: return (ReductionTypes){wide, mean};
    case REDUCER_VARIANCE:
    case REDUCER_DEVIATION: return (ReductionTypes){wide, real_part(mean)};
    case REDUCER_MIN:
    case REDUCER_MAX: return (ReductionTypes){wide, given};
    case REDUCER_ARGMIN:
    case REDUCER_ARGMAX: return (ReductionTypes){wide, TYPE(I64)};
    case REDUCER_ANY:
    case REDUCER_ALL:
    case NO_REDUCER: break;
    }
    return (ReductionTypes){TYPE(BOOL), TYPE(BOOL)};
}

static bool takes_complex(Reducer reducer) {
    return reducer == REDUCER_SUM || reducer == REDUCER_MEAN || reducer == REDUCER_VARIANCE ||
           reducer == REDUCER_DEVIATION || reducer == REDUCER_ANY || reducer == REDUCER_ALL;
}

Expr *reduce_in_place(Checker *checker, const ArrayFunction *row, Expr *array, int axis, bool keeps,
                      Span span) {
    const Type *given = innermost(array->type);
    if (!has_tile_rank(checker, array))
        return make_poison(checker, span);
    if (type_is_complex(given) && scale_of(checker)->has_tiles)
        return reject(checker, span, "reduce z.real and z.imag apart",
                      "a tile's `%s` takes no complex numbers", row->name)
            ->expr;
    if (type_is_complex(given) && !takes_complex(row->reducer))
        return reject(checker, span, "write a loop, or take abs(z) first",
                      "only in a pipeline does `%s` take complex numbers", row->name)
            ->expr;
    ReductionTypes types = types_of(row->reducer, given);
    Expr *element = is_array_node(array, ARRAY_COMPUTED)
                        ? array->array.operands.items[0]
                        : each_element(checker, as_value(checker, array))->expr;
    element = types.element == TYPE(BOOL) ? as_condition(checker, as_value(checker, element))
                                          : make_convert(checker, element, types.element);
    bool has_lines = axis != ALL_AXES && rank_of(array->type) == 2;
    Expr *reduced =
        make_array(checker, ARRAY_REDUCED,
                   has_lines ? type_view(checker->types, types.result, 1) : types.result,
                   EXPRS(checker, as_new_array(checker, element)), span);
    if (is_poison(reduced))
        return reduced;
    reduced->array.function = row;
    reduced->array.axis = has_lines ? axis : ALL_AXES;
    if (has_lines && !is_tile(checker, reduced))
        return reject(checker, span, "take a window of the axis that stays, as in x[r +: 16]",
                      "this gives a tile, so axis %d of `%s` needs a constant extent", !axis,
                      excerpt(checker, array->span))
            ->expr;
    if (has_lines && keeps)
        return add_new_axis(checker, reduced, axis, span);
    return reduced;
}

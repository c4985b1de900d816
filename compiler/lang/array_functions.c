// The table of whole-array functions.
#include "lang/array_functions.h"

#include "base/arena.h"

#include <string.h>

#define OF_X(result) .parameters = "x", .count = 1, .shape = SHAPE_##result
#define OF_X_AND_Q .parameters = "x, q", .count = 2, .shape = SHAPE_REDUCED, .option = OPTION_MANY_Q
#define OF_X_AND_K .parameters = "x, k", .count = 2, .shape = SHAPE_CHOSEN, .along_last = true
#define SPREAD OF_X(REDUCED), .yield = YIELD_STATISTIC, .option = OPTION_DDOF
#define SORTING OF_X(KEPT), .along_last = true, .option = OPTION_DESCENDING
#define OF_FUNCTION(result)                                                                        \
    .parameters = "f, identity, x", .count = 3, .subject = 2, .shape = SHAPE_##result

const ArrayFunction array_functions[] = {
    {"sum", "std/reduce", OF_X(REDUCED), .yield = YIELD_TOTAL, .reducer = REDUCER_SUM},
    {"prod", "std/reduce", OF_X(REDUCED), .yield = YIELD_TOTAL, .reducer = REDUCER_PRODUCT},
    {"min", "std/reduce", OF_X(REDUCED), .yield = YIELD_ELEMENT, .reducer = REDUCER_MIN},
    {"max", "std/reduce", OF_X(REDUCED), .yield = YIELD_ELEMENT, .reducer = REDUCER_MAX},
    {"any", "std/reduce", OF_X(REDUCED), .yield = YIELD_VERDICT, .reducer = REDUCER_ANY},
    {"all", "std/reduce", OF_X(REDUCED), .yield = YIELD_VERDICT, .reducer = REDUCER_ALL},
    {"argmin", "std/reduce", OF_X(REDUCED), .yield = YIELD_VERDICT, .reducer = REDUCER_ARGMIN},
    {"argmax", "std/reduce", OF_X(REDUCED), .yield = YIELD_VERDICT, .reducer = REDUCER_ARGMAX},
    {"nansum", "std/reduce", OF_X(REDUCED), .yield = YIELD_TOTAL},
    {"nanprod", "std/reduce", OF_X(REDUCED), .yield = YIELD_TOTAL},
    {"nanmin", "std/reduce", OF_X(REDUCED), .yield = YIELD_ELEMENT},
    {"nanmax", "std/reduce", OF_X(REDUCED), .yield = YIELD_ELEMENT},
    {"nanargmin", "std/reduce", OF_X(REDUCED), .yield = YIELD_VERDICT},
    {"nanargmax", "std/reduce", OF_X(REDUCED), .yield = YIELD_VERDICT},
    {"reduce", "std/reduce", OF_FUNCTION(REDUCED), .yield = YIELD_FOLD},
    {"mean", "std/stats", OF_X(REDUCED), .yield = YIELD_STATISTIC, .reducer = REDUCER_MEAN},
    {"var", "std/stats", SPREAD, .reducer = REDUCER_VARIANCE},
    {"std", "std/stats", SPREAD, .reducer = REDUCER_DEVIATION},
    {"median", "std/stats", OF_X(REDUCED), .yield = YIELD_STATISTIC},
    {"percentile", "std/stats", OF_X_AND_Q, .yield = YIELD_STATISTIC},
    {"quantile", "std/stats", OF_X_AND_Q, .yield = YIELD_STATISTIC},
    {"nanmean", "std/stats", OF_X(REDUCED), .yield = YIELD_STATISTIC},
    {"nanvar", "std/stats", SPREAD},
    {"nanstd", "std/stats", SPREAD},
    {"nanmedian", "std/stats", OF_X(REDUCED), .yield = YIELD_STATISTIC},
    {"nanpercentile", "std/stats", OF_X_AND_Q, .yield = YIELD_STATISTIC},
    {"nanquantile", "std/stats", OF_X_AND_Q, .yield = YIELD_STATISTIC},
    {"cumsum", "std/scan", OF_X(KEPT), .yield = YIELD_TOTAL},
    {"cumprod", "std/scan", OF_X(KEPT), .yield = YIELD_TOTAL},
    {"nancumsum", "std/scan", OF_X(KEPT), .yield = YIELD_TOTAL},
    {"nancumprod", "std/scan", OF_X(KEPT), .yield = YIELD_TOTAL},
    {"scan", "std/scan", OF_FUNCTION(KEPT), .yield = YIELD_FOLD},
    {"diff", "std/scan", OF_X(SHORTER), .yield = YIELD_DIFFERENCE, .along_last = true},
    {"sort", "std/sort", SORTING, .yield = YIELD_ELEMENT},
    {"argsort", "std/sort", SORTING, .yield = YIELD_VERDICT},
    {"topk", "std/search", OF_X_AND_K, .yield = YIELD_ELEMENT, .twin = "argtopk"},
    {"argtopk", "std/search", OF_X_AND_K, .yield = YIELD_VERDICT, .twin = "topk"},
    {"softmax", "std/softmax", OF_X(SAME), .yield = YIELD_STATISTIC, .along_last = true},
    {"logsumexp", "std/softmax", OF_X(REDUCED), .yield = YIELD_STATISTIC},
};
const int array_function_count = COUNT_OF(array_functions);

const ArrayFunction matrix_product = {"multiply", "std/detail/matmul", .count = 6,
                                      .shape = SHAPE_PRODUCT, .yield = YIELD_FOLD};

bool array_function_widens(const ArrayFunction *function) {
    return function->yield == YIELD_TOTAL || function->yield == YIELD_STATISTIC ||
           function->yield == YIELD_DIFFERENCE;
}

const ArrayFunction *find_array_function(const char *name) {
    for (int i = 0; i < array_function_count; i++)
        if (strcmp(array_functions[i].name, name) == 0)
            return &array_functions[i];
    return NULL;
}

const char *const array_forms[] = {
    [ARRAY_FORM_WHERE] = "where",
    [ARRAY_FORM_EMPTY] = "empty",
    [ARRAY_FORM_RESHAPE] = "reshape",
    [ARRAY_FORM_ARANGE] = "arange",
    [ARRAY_FORM_TRANSPOSE] = "transpose",
    [ARRAY_FORM_ROLL] = "roll",
    [ARRAY_FORM_CONCATENATE] = "concatenate",
    [ARRAY_FORM_ADD_AT] = "add_at",
    [ARRAY_FORM_ON_CPU] = "on_cpu",
    [ARRAY_FORM_DOT] = "dot",
    [ARRAY_FORM_SEARCHSORTED] = "searchsorted",
    [ARRAY_FORM_LENGTH] = "length",
};
const int array_form_count = COUNT_OF(array_forms);

bool array_form_needs_queue(ArrayForm form) {
    return form == ARRAY_FORM_EMPTY || form == ARRAY_FORM_RESHAPE || form == ARRAY_FORM_ON_CPU ||
           form == ARRAY_FORM_ROLL || form == ARRAY_FORM_CONCATENATE || form == ARRAY_FORM_ADD_AT ||
           form == ARRAY_FORM_SEARCHSORTED;
}

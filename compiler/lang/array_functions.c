// The table of whole-array functions.
#include "lang/array_functions.h"

#include "base/arena.h"

#include <string.h>

#define OF_X(result) .parameters = "x", .count = 1, .shape = SHAPE_##result
#define OF_X_AND_Q .parameters = "x, q", .count = 2, .shape = SHAPE_REDUCED
#define OF_FUNCTION(result)                                                                        \
    .parameters = "f, identity, x", .count = 3, .subject = 2, .shape = SHAPE_##result

const ArrayFunction array_functions[] = {
    {"sum", "std/reduce", OF_X(REDUCED), .widens = true},
    {"prod", "std/reduce", OF_X(REDUCED), .widens = true},
    {"min", "std/reduce", OF_X(REDUCED)},
    {"max", "std/reduce", OF_X(REDUCED)},
    {"any", "std/reduce", OF_X(REDUCED)},
    {"all", "std/reduce", OF_X(REDUCED)},
    {"argmin", "std/reduce", OF_X(REDUCED)},
    {"argmax", "std/reduce", OF_X(REDUCED)},
    {"nansum", "std/reduce", OF_X(REDUCED), .widens = true},
    {"nanprod", "std/reduce", OF_X(REDUCED), .widens = true},
    {"nanmin", "std/reduce", OF_X(REDUCED)},
    {"nanmax", "std/reduce", OF_X(REDUCED)},
    {"reduce", "std/reduce", OF_FUNCTION(REDUCED)},
    {"mean", "std/stats", OF_X(REDUCED), .widens = true},
    {"var", "std/stats", OF_X(REDUCED), .widens = true},
    {"std", "std/stats", OF_X(REDUCED), .widens = true},
    {"median", "std/stats", OF_X(REDUCED), .widens = true},
    {"percentile", "std/stats", OF_X_AND_Q, .widens = true},
    {"quantile", "std/stats", OF_X_AND_Q, .widens = true},
    {"nanmean", "std/stats", OF_X(REDUCED), .widens = true},
    {"nanvar", "std/stats", OF_X(REDUCED), .widens = true},
    {"nanstd", "std/stats", OF_X(REDUCED), .widens = true},
    {"nanmedian", "std/stats", OF_X(REDUCED), .widens = true},
    {"nanpercentile", "std/stats", OF_X_AND_Q, .widens = true},
    {"nanquantile", "std/stats", OF_X_AND_Q, .widens = true},
    {"cumsum", "std/scan", OF_X(KEPT), .widens = true},
    {"cumprod", "std/scan", OF_X(KEPT), .widens = true},
    {"nancumsum", "std/scan", OF_X(KEPT), .widens = true},
    {"nancumprod", "std/scan", OF_X(KEPT), .widens = true},
    {"scan", "std/scan", OF_FUNCTION(KEPT)},
    {"diff", "std/scan", OF_X(SHORTER), .widens = true, .along_last = true},
    {"sort", "std/sort", OF_X(KEPT), .along_last = true},
    {"argsort", "std/sort", OF_X(KEPT), .along_last = true},
};
const int array_function_count = COUNT_OF(array_functions);

const ArrayFunction *find_array_function(const char *name) {
    for (int i = 0; i < array_function_count; i++)
        if (strcmp(array_functions[i].name, name) == 0)
            return &array_functions[i];
    return NULL;
}

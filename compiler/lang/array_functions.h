// The whole-array functions of pipelines. Each is the pipeline of the same name in a file of the
// standard library, which takes its array as [outer, n, inner] and works along n.
#pragma once

#include <stdbool.h>

typedef enum ResultShape {
    SHAPE_REDUCED, // the result is [outer, inner]
    SHAPE_KEPT,    // [outer, n, inner]
    SHAPE_SAME,    // likewise, but all the elements as one row still get the array's shape
    SHAPE_SHORTER, // [outer, max(n - 1, 0), inner]
    SHAPE_CHOSEN,  // [outer, k, inner], where k is the second argument
    SHAPE_PRODUCT, // that of `@`, whose pipeline takes batches of matrices instead
} ResultShape;

// What the result is made of, which decides how wide the function and its array are.
typedef enum ArrayYield {
    YIELD_ELEMENT,    // some of the array's own
    YIELD_VERDICT,    // an index or a bool
    YIELD_FOLD,       // whatever the user's function gives
    YIELD_TOTAL,      // 64 bits of integers
    YIELD_STATISTIC,  // a float
    YIELD_DIFFERENCE, // the array's type, which may not hold it
} ArrayYield;

// How a kernel or a function works it out, if they have it.
typedef enum Reducer {
    NO_REDUCER,
    REDUCER_SUM,
    REDUCER_PRODUCT,
    REDUCER_MEAN,
    REDUCER_VARIANCE,
    REDUCER_DEVIATION,
    REDUCER_MIN,
    REDUCER_MAX,
    REDUCER_ARGMIN,
    REDUCER_ARGMAX,
    REDUCER_ANY,
    REDUCER_ALL,
} Reducer;

// What a call may have besides `axis=` and `keepdims=`.
typedef enum ArrayOption { NO_OPTION, OPTION_DESCENDING, OPTION_DDOF, OPTION_MANY_Q } ArrayOption;

typedef struct ArrayFunction {
    const char *name, *file;
    const char *parameters; // as the user gives them; the pipeline has its result after these
    int count, subject;     // how many those are, and which is the array
    ResultShape shape;
    ArrayYield yield;
    Reducer reducer;
    bool along_last; // with no `axis`; the others then take all the elements as one row
    ArrayOption option;
    // The function whose result the pipeline also gives, in one more parameter; or NULL.
    const char *twin;
    // A call that uses the option has a copy of the row, with these set.
    const char *variant; // the pipeline, for any types T and R of the array and the result
    bool is_stacked; // the result has a further first axis, which is that of the second argument
} ArrayFunction;

extern const ArrayFunction array_functions[];
extern const int array_function_count;
// What `@` calls, which has no name in a spec.
extern const ArrayFunction matrix_product;

// Whether it computes new values, which are not rounded back to a narrow type. The pipeline
// wide_NAME then does the same for any types T and R of the array and the result.
bool array_function_widens(const ArrayFunction *function);
// NULL if there is none of that name.
const ArrayFunction *find_array_function(const char *name);

// The calls on arrays and vectors that need no library, and their names.
typedef enum ArrayForm {
    ARRAY_FORM_WHERE,
    ARRAY_FORM_EMPTY,
    ARRAY_FORM_RESHAPE,
    ARRAY_FORM_ARANGE,
    ARRAY_FORM_TRANSPOSE,
    ARRAY_FORM_ROLL,
    ARRAY_FORM_CONCATENATE,
    ARRAY_FORM_ADD_AT,
    ARRAY_FORM_DOT,
    ARRAY_FORM_SEARCHSORTED,
    ARRAY_FORM_LENGTH,
    ARRAY_FORM_ON_CPU,
} ArrayForm;

extern const char *const array_forms[];
extern const int array_form_count;
bool array_form_needs_queue(ArrayForm form);

// The shapes of arrays. An array that is used as a number stands for each of its elements, so
// whole-array expressions are typed by the same code as scalar ones.
#pragma once

#include "check/common/value.h"

typedef enum ExtentKind { EXTENT_UNKNOWN, EXTENT_CONSTANT, EXTENT_NAMED } ExtentKind;

// The length of an axis: `offset`, plus the value of `name` if it has one.
typedef struct Extent {
    ExtentKind kind;
    const Variable *name;
    int64_t offset;
} Extent;

typedef struct ArrayShape {
    int rank;
    Extent *extents;
} ArrayShape;

// extents.c
Extent constant_extent(int64_t length);
// Its name may be a variable that changes, so it holds only for this moment.
Extent integer_as_extent(const Expr *integer);
Extent sum_of_extents(Extent first, Extent second);
Extent difference_of_extents(Extent first, Extent second);
// Axes count through a view's and on into nested fixed arrays.
Extent extent_of(const Expr *array, int axis);
Extent element_count(const Expr *array);
// Each is true only if it is sure, so both may be false. Nothing differs in code that is ruled out.
bool extents_agree(Extent first, Extent second);
bool extents_differ(const Checker *checker, Extent first, Extent second);
// The fixed array of the same shape; or NULL, if an extent is no constant or it is too large.
const Type *fixed_type_of(Checker *checker, const Expr *array);
ArrayShape *new_shape(Checker *checker, int rank);
// Each gives a variable its shape: that of the array that it names, or that of its brackets.
void shape_like(Checker *checker, LocalSymbol *local, const Expr *array);
void shape_as_declared(Checker *checker, LocalSymbol *local, const ExprList *extents);

// broadcast.c
// NumPy's rule. The arrays go to the shape of `target`, which does not give way, or with none to
// the shape of them all. Each one's `agreed` gains a bit for each of its axes that is sure to have
// the extent of the whole. Gives NULL after an error.
const ArrayShape *broadcast(Checker *checker, const Expr *target, ExprList arrays,
                            unsigned *agreed);
// Arguments do not broadcast. Returns false after an error.
bool fit_parameters(Checker *checker, const ParameterList *parameters, const ExprList *arguments);

// elements.c
// Whether an array stands for its elements in it.
bool has_elements(Checker *checker, const Expr *expr);
// The most axes of an array that it is, or is made of.
int rank_of_value(Checker *checker, const PendingValue *value);
// Whether NumPy's rules hold for it, where those differ from C's.
bool follows_numpy(Checker *checker, const PendingValue *value);
// `stored` has the type of the target's elements, and is one value or is made of arrays' elements.
Expr *make_array_assignment(Checker *checker, Expr *target, Expr *stored, Span value, Span span);
Expr *make_array(Checker *checker, ArrayOperator op, const Type *type, ExprList operands,
                 Span span);
// Gives poison for the likes of m[at], where `at` is an array and `m` has further axes.
Expr *refuse_gathered_rows(Checker *checker, Expr *expr);
// At a scale that takes arrays, one becomes its element. Other values stay as they are.
PendingValue *each_element(Checker *checker, PendingValue *value);
// The reverse: an expression of elements becomes an array.
Expr *as_array(Checker *checker, Expr *expr);
// The same, but an array's own elements make a copy of it.
Expr *as_new_array(Checker *checker, Expr *expr);
// The variable that stands for an array node in a kernel.
Variable *stand_in(Checker *checker, const Type *type, Span span);

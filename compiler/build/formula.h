// Arrays inside a kernel or a function. Nothing is allocated for an expression of arrays: it is a
// place whose elements are worked out as they are read.
#pragma once

#include "build/builder.h"
#include "lang/array_functions.h"

// Something that a formula uses, found once for all of its elements.
typedef struct FormulaPart {
    const Expr *expr;
    Place place;    // of an ARRAY_EACH: its array, with the axes of the whole formula
    Inst *is_found; // false if a condition ruled it out
} FormulaPart;

typedef struct Formula {
    Frame *frame;
    const Expr *expr; // NULL for `arange`
    LIST(FormulaPart) parts;
} Formula;

// A loop for each axis of an array, the last innermost.
typedef struct LoopNest {
    int rank;
    Open loops[MAX_RANK];
    Inst *index[MAX_RANK];
} LoopNest;

// ---- formula.c
// Has an expression give that place. With NULL, it is built as usual again.
void stand_for(Builder *builder, const Expr *expr, const Place *place);
Place build_array(Builder *builder, const Expr *array); // with all of its axes
// The elements of an ARRAY_COMPUTED, or one value for them all. They have the shape of `target`
// if there is one, which is the place of the first operand of `assignment`.
Place build_formula(Builder *builder, const Expr *expr, const Expr *assignment,
                    const Place *target);
// The two sides of an ARRAY_ASSIGN.
void build_sides(Builder *builder, const Expr *assignment, Place *target, Place *value);
LoopNest open_nest(Builder *builder, const Place *array);
void close_nest(Builder *builder, const LoopNest *nest);
Place element_at(Builder *builder, Place array, Inst *const *index);

// ---- order.c
// Faults if no order of the elements reads all of `value` before it is written. Gives whether that
// order is from the last to the first.
Inst *must_go_backwards(Builder *builder, Place target, Place value, const Expr *named);

// ---- reduction.c
// An array, and the type that its elements are converted to on their way into a reduction.
typedef struct Terms {
    Place array;
    Scalar type;
    int first_lane; // 1 to take the imaginary parts in place of the real ones
} Terms;

// Opens loops that may be regrouped, and gives the term of each pass.
LoopNest open_reduction(Builder *builder, const Terms *terms, Value *term);
Inst *count_elements(Body *body, const Place *array);
Inst *is_nan(Body *body, Inst *value);
Inst *identity_of(Body *body, Op op, Scalar type);
void check_not_empty(Builder *builder, Inst *extent, Span span);
Register *start_at(Body *body, Inst *first);
void fold_into(Body *body, Register *reg, Op op, Inst *value);
// `type` is the result's, and `span` the call's.
Value reduce_terms(Builder *builder, Reducer reducer, const Terms *terms, Scalar type, Span span);
Value build_reduction(Builder *builder, const Expr *expr);

// ---- statistics.c
// A mean, a variance or a standard deviation, whose lanes have that type.
Value find_statistic(Builder *builder, Reducer reducer, const Terms *terms, Scalar type);
// For a parameter whose feed `reduces`. `averages` keeps what several reductions of a row share.
Inst *reduce_fed_row(Builder *builder, const Parameter *parameter, Map *averages);

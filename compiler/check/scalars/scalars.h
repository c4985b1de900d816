// Arithmetic on numbers and vectors: its types, its width and its conversions.
#pragma once

#include "check/common/entry.h"
#include "check/shapes/shapes.h"

// number.c
// Poisons, with an error, what is not a number or a vector.
Value *require_number(Checker *checker, Value *value);
Value *require_integer(Checker *checker, Value *value, const char *what);
// Gives the vector type among these, or any scalar if there is none; or complains and gives NULL.
const Type *common_shape(Checker *checker, Value *const *values, int count, Span span);
// An i64, in arithmetic that does not wrap.
Expr *check_size(Checker *checker, const Term *term, const char *what);
// Returns false after an error.
bool check_constant_integer(Checker *checker, const Term *term, const char *what, Wide *result);

// operator.c
Value *apply_unary(Checker *checker, UnaryOperator op, Value *operand, Span span);
Value *apply_binary(Checker *checker, BinaryOperator op, Value *left, Value *right, Span span);
Value *apply_choice(Checker *checker, Expr *condition, Value *then, Value *otherwise, Span span);
// The scalar type that two numbers meet in.
const Type *meeting_type(const Value *left, const Value *right, Openness *open);

// compare.c
Expr *compare(Checker *checker, BinaryOperator op, Value *left, Value *right, Span span);
Expr *as_condition(Checker *checker, Value *value);
Expr *check_condition(Checker *checker, const Term *term);

// compute.c
// Gives a number with lanes of the type `wanted`.
Expr *compute(Checker *checker, Value *value, const Type *wanted);
// In the type that loses nothing on the way to `wanted`, for a cast to convert.
Expr *compute_for_cast(Checker *checker, Value *value, const Type *wanted);
// The same, with a scalar spread over the lanes of `shape`.
Expr *compute_as(Checker *checker, Value *value, const Type *wanted, const Type *shape);
// With no context.
Expr *as_expr(Checker *checker, Value *value);

// width.c
Range reach_of(const Value *value);
bool may_be_negative(const Value *value);
// Works out the fields of a new operation from its operands'. In an extent, a geometry or a
// requirement, it also gives the operation a type in which it cannot wrap.
void measure(Checker *checker, Value *operation);
// The scalar type that a value's own operator works in, on its way to `wanted`.
const Type *working_type(const Value *value, const Type *wanted);
// The type that an integer has as an index, or in a sum: 64 bits if it may need them.
const Type *index_type(const Value *value);
// What its own operator works in on the way to a 64-bit type of its sort.
const Type *widest_type(const Value *value);

// signs.c
// Whether one is unsigned, the other may be negative, and C would convert that one.
bool have_mixed_signs(const Value *left, const Value *right);
// Whether it only adds and subtracts, where a u64 meets a negative number.
bool is_sum_across_signs(const Value *value);
// Gives such a sum as an f64, rounded once.
Expr *sum_across_signs(Checker *checker, Value *sum);
// For a quotient or a remainder with mixed signs and a u64 operand. `type` is 64 bits wide.
Expr *divide_across_signs(Checker *checker, const Value *operation, const Type *type);
// Each refuses, or marks for a later refusal, what has another meaning in CUDA C.
void follow_thread_ids(Checker *checker, Value *operation);
void suspect_comparison(Checker *checker, BinaryOperator op, Value *left, Value *right, Span span);
bool spells_char(const Term *type);
bool is_char(const Value *value);

// quotient.c
void follow_quotients(Checker *checker, Value *operation);
bool has_reduction(Checker *checker, const Expr *expr);
// Each complains, and returns true, if an integer that is to become a float has been truncated.
bool refuse_inherited_quotient(Checker *checker, const Value *value, const Type *target);
bool refuse_stored_quotient(Checker *checker, const Value *value, const Type *target);

// complex.c
Expr *complex_negate(Checker *checker, Expr *operand, Span span);
// At least one operand is complex, and the other is that too or has the type of its parts.
Expr *complex_binary(Checker *checker, BinaryOperator op, Expr *left, Expr *right, Span span);

// math.c
Value *apply_math(Checker *checker, const Builtin *builtin, Value **operands, const Term *call);
Expr *compute_math(Checker *checker, Value *value, const Type *type);

// store.c
// Converts as an assignment does.
Expr *store(Checker *checker, Value *value, const Type *target);
Expr *cast(Checker *checker, Value *value, const Type *target, Span span);
// A slice as a vector of its own element, with the lanes of `shape`; other values as they are.
Value *load_slice(Checker *checker, Value *value, const Type *shape);

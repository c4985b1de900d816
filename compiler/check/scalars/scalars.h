// Arithmetic on numbers and vectors: its types, its width and its conversions.
#pragma once

#include "check/common/entry.h"
#include "check/shapes/shapes.h"

// number.c
// Poisons, with an error, what is not a number or a vector.
PendingValue *require_number(Checker *checker, PendingValue *value);
PendingValue *require_integer(Checker *checker, PendingValue *value, const char *what);
// Gives the vector type among these, or any scalar if there is none; or complains and gives NULL.
const Type *common_lanes(Checker *checker, PendingValue *const *values, int count, Span span);
// An i64, in arithmetic that does not wrap.
Expr *check_size(Checker *checker, const TermSyntax *term, const char *what);
// Returns false after an error.
bool check_constant_integer(Checker *checker, const TermSyntax *term, const char *what,
                            Wide *result);

// operator.c
PendingValue *apply_unary(Checker *checker, UnaryOperator op, PendingValue *operand, Span span);
PendingValue *apply_binary(Checker *checker, BinaryOperator op, PendingValue *left,
                           PendingValue *right, Span span);
PendingValue *apply_choice(Checker *checker, Expr *condition, PendingValue *then,
                           PendingValue *otherwise, Span span);
// The scalar type that two numbers meet in.
const Type *meeting_type(const PendingValue *left, const PendingValue *right, Openness *open);

// compare.c
Expr *compare(Checker *checker, BinaryOperator op, PendingValue *left, PendingValue *right,
              Span span);
Expr *as_condition(Checker *checker, PendingValue *value);
Expr *check_condition(Checker *checker, const TermSyntax *term);

// compute.c
// Gives a number with lanes of the type `wanted`.
Expr *compute(Checker *checker, PendingValue *value, const Type *wanted);
// In the type that loses nothing on the way to `wanted`, for a cast to convert.
Expr *compute_for_cast(Checker *checker, PendingValue *value, const Type *wanted);
// The same, with a scalar spread over the lanes of `model`.
Expr *compute_as(Checker *checker, PendingValue *value, const Type *wanted, const Type *model);
// With no context.
Expr *as_expr(Checker *checker, PendingValue *value);

// width.c
Range reach_of(const PendingValue *value);
bool may_be_negative(const PendingValue *value);
bool is_fixed_number(const PendingValue *value); // an integer constant, with a type or not
// Works out the fields of a new operation from its operands'. In an extent, a geometry or a
// requirement, it also gives the operation a type in which it cannot wrap.
void measure(Checker *checker, PendingValue *operation);
// The scalar type that a value's own operator works in, on its way to `wanted`.
const Type *working_type(const PendingValue *value, const Type *wanted);
// The type that an integer has as an index, or in a sum: 64 bits if it may need them.
const Type *index_type(const PendingValue *value);
// What its own operator works in on the way to a 64-bit type of its sort.
const Type *widest_type(const PendingValue *value);

// cancellation.c
// Whether it is an integer that an f32 may not hold.
bool outgrows_f32(const PendingValue *value);
// For a new operation on floats.
void follow_cancellation(Checker *checker, PendingValue *operation);

// tricks.c
// Whether it is written as `16u` is.
bool is_unsigned_literal(const PendingValue *value);
bool is_hash_constant(Wide number);
bool is_hash_factor(const PendingValue *value);
// Whether unsigned arithmetic is meant to wrap, although an operand may be negative.
bool is_hash_step(const PendingValue *operation);
bool is_operator(const PendingValue *value, BinaryOperator op);
// `x % 16u` gives the low bits, in C as in Python. Gives the dividend that makes it so.
PendingValue *as_dividend_of(Checker *checker, PendingValue *value, const PendingValue *modulus);
// Refuses what counts on C's conversion of a signed integer. `op` is as if `subject` were on the
// left.
void suspect_trick(Checker *checker, BinaryOperator op, const PendingValue *subject,
                   const PendingValue *other, Span span);

// unsigned.c
bool works_on_bits(const PendingValue *value); // its own operator is ^, << or ~
// For a new operation of an unsigned type, whose reach is still exact.
void follow_unsigned(PendingValue *value);
// For a value that is to become a float: complains of `-u` or `x[i] - 1` in it, and returns true.
bool refuse_wrapped_float(Checker *checker, const PendingValue *value);
// Each complains, and returns true: of a difference that is asked for its sign; of `abs` or `sign`
// of one, or `max` with 0; and of `x << 32`.
bool refuse_lost_sign(Checker *checker, const PendingValue *value);
bool refuse_sign_functions(Checker *checker, const Builtin *builtin, PendingValue *const *operands);
bool refuse_long_shift(Checker *checker, const PendingValue *left, const PendingValue *count,
                       Span span);

// signs.c
// For an operand that a minus sign goes with: a total is made signed.
PendingValue *signed_total(Checker *checker, PendingValue *value, const PendingValue *other);
void follow_totals(PendingValue *operation);
// Whether one is unsigned, the other may be negative, and C would convert that one.
bool have_mixed_signs(const PendingValue *left, const PendingValue *right);
// For an operand whose sign matters: a u32 that has met a negative number is an i64 beside a u64.
PendingValue *signed_beside(Checker *checker, PendingValue *value, const Type *met);
// The constant goes to each lane.
Expr *with_constant(Checker *checker, BinaryOperator op, Expr *left, Wide constant);
// Of a signed integer, as a u64.
PendingValue *magnitude_of(Checker *checker, PendingValue *value);
// Whether it is a u64 that has met a negative number.
bool is_long_across_signs(const PendingValue *value);
// Whether it only adds and subtracts, where a u64 meets a negative number.
bool is_sum_across_signs(const PendingValue *value);
// Gives such a sum as an f64, rounded once.
Expr *sum_across_signs(Checker *checker, PendingValue *sum);
// For a quotient or a remainder with mixed signs and a u64 operand. `type` is 64 bits wide.
Expr *divide_across_signs(Checker *checker, const PendingValue *operation, const Type *type);
// Each refuses, or marks for a later refusal, what has another meaning in CUDA C.
void follow_thread_ids(Checker *checker, PendingValue *operation);
void suspect_comparison(Checker *checker, BinaryOperator op, PendingValue *left,
                        PendingValue *right, Span span);
bool spells_char(const TermSyntax *type);
bool is_char(const PendingValue *value);

// extremes.c
// For operands that meet in u64. Gives NULL if that type holds them all, or they are not compared.
PendingValue *select_by_value(Checker *checker, const Builtin *builtin, PendingValue **operands,
                              const Type *model, const TermSyntax *call);

// cases.c
typedef struct Operation {
    enum { OPERATION_UNARY, OPERATION_BINARY, OPERATION_CAST, OPERATION_MATH } kind;
    Span span;
    union {
        UnaryOperator unary;
        BinaryOperator binary;
        const Type *type;
        const Builtin *builtin;
    };
    const TermSyntax *call; // of a builtin
} Operation;
// For what the user wrote. There are MAX_OPERANDS operands, of which the unused are NULL.
PendingValue *apply_operation(Checker *checker, const Operation *operation,
                              PendingValue *const *operands);
// `plain` is for the uses that know nothing of cases.
PendingValue *with_cases(Checker *checker, PendingValue *plain, Expr *condition, PendingValue *then,
                         PendingValue *otherwise);

// quotient.c
void follow_quotients(Checker *checker, PendingValue *operation);
bool is_buffer_element(const Expr *expr);
bool has_reduction(Checker *checker, const Expr *expr);
bool is_arithmetic(const PendingValue *value); // a negation, or + - * /
// Each complains, and returns true, if an integer that is to become a float has been truncated.
bool refuse_inherited_quotient(Checker *checker, const PendingValue *value, const Type *target);
bool refuse_stored_quotient(Checker *checker, const PendingValue *value, const Type *target);
bool refuse_scaled_quotient(Checker *checker, BinaryOperator op, const PendingValue *left,
                            const PendingValue *right);
// For the operand of `floor`: a quotient is rounded down, or refused where that is not enough.
PendingValue *rounded_down(Checker *checker, PendingValue *value);
// For signed integers.
Expr *divide_down(Checker *checker, Expr *dividend, Expr *divisor, Span span);

// complex.c
Expr *complex_negate(Checker *checker, Expr *operand, Span span);
// At least one operand is complex, and the other is that too or has the type of its parts.
Expr *complex_binary(Checker *checker, BinaryOperator op, Expr *left, Expr *right, Span span);

// math.c
PendingValue *apply_math(Checker *checker, const Builtin *builtin, PendingValue **operands,
                         const TermSyntax *call);
Expr *compute_math(Checker *checker, PendingValue *value, const Type *type);

// store.c
// Converts as an assignment does.
Expr *store(Checker *checker, PendingValue *value, const Type *target);
// Whether a kernel or a function makes an array of this type element by element from the value.
bool fills_fixed_array(Checker *checker, const PendingValue *value, const Type *type);
// A fault calls the array by the text at `name`, or by its type if that is the value's own.
Expr *fill_fixed_array(Checker *checker, PendingValue *value, const Type *type, Span name);
Expr *cast(Checker *checker, PendingValue *value, const Type *target, Span span);
// A slice as a vector of its own element, with the lanes of `model`; other values as they are.
PendingValue *load_slice(Checker *checker, PendingValue *value, const Type *model);

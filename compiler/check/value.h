// Checks expressions. What an operator computes in can depend on what surrounds it: a literal takes
// the type it meets, a signed product is widened by a store, and a product is fused into a sum. So
// arithmetic is first gathered as a Value, and becomes an Expr once its use is known.
#pragma once

#include "check/build.h"

typedef enum ValueKind {
    VALUE_EXPR,
    VALUE_LITERAL,
    VALUE_UNARY,
    VALUE_BINARY,
    VALUE_CHOICE,
    VALUE_MATH,
} ValueKind;

// An open value has only literals to give it a type, so it takes one from its use.
typedef enum Openness { CLOSED, OPEN_INTEGER, OPEN_FLOAT } Openness;

enum { MAX_OPERANDS = 3 };

// What a value has of CUDA's thread ids, which are unsigned there.
typedef enum IdUse { NO_ID, ID_TERM, ID_DIFFERENCE, ID_HASH } IdUse;

// What a value keeps of how it was written, even through a name that `auto` gives it.
typedef struct Lineage {
    // The type of its operands, where its own is wider to spare it a loss. It is stored in that
    // type with no cast.
    const Type *narrow;
    const Value *quotient; // one that it is made from, and whose truncation no float may inherit
    IdUse id_use;
} Lineage;

struct Value {
    ValueKind kind;
    Openness open;
    Span span;
    const Type *type; // with no context
    Expr *expr;       // of any kind once it is computed, before the conversion to its use
    Value *operands[MAX_OPERANDS];
    int count;
    bool is_mask; // an operand of & | or ^, where a negative literal stands for its bits
    bool is_known;
    bool is_update; // written as `a += b`, so a cast cannot go round its text
    union {
        UnaryOperator unary;
        BinaryOperator binary;
        Expr *condition;
        const Builtin *builtin;
        struct {
            double real;
            float single;
        };
    };
    // Of an open integer: its literals; those and the results worked out from them; and its value.
    Range leaves, hull;
    Wide exact;
    Lineage lineage;
    // Of an array, a part of one or a function's result, which is an Expr before its use is known:
    // the same from 64-bit arithmetic, where that may differ.
    Value *wider;
    bool is_char;  // a cast to plain `char`
    bool is_where; // a choice that gives a new array, whatever it chooses between

    // Of an operation; see width.c.
    Range reach;          // of an integer, if its signed arithmetic is done in 64 bits
    bool overflows;       // an i32 with a step that may not fit
    bool crosses_signs;   // an unsigned integer with an operand that may be negative
    bool has_integer;     // a float with an operand that is an integer, and no literal
    bool is_data;         // see quotient.c
    bool must_be_natural; // see PRIMITIVE_UNSIGNED_IN_CUDA
};

// value.c
Value *new_value(Checker *checker, ValueKind kind, const Type *type, Span span);
Value *as_value(Checker *checker, Expr *expr);
// For an expression that stands for `source` in another form.
Value *with_lineage(Checker *checker, Expr *expr, const Value *source);
Value *poisoned(Checker *checker, Span span);
bool is_poisoned(const Value *value);
Value *integer_literal(Checker *checker, Wide number, Span span);
Value *real_literal(Checker *checker, double real, float single, Span span);
const Type *natural_type(Range range);            // i32, or wider if it must be
bool fits_as_bits(Range range, const Type *type); // as either a signed or an unsigned number
// Poisons, with an error, what is not a number or a vector.
Value *require_number(Checker *checker, Value *value);
// Its text, in parentheses if a cast before it would need them.
const char *as_operand(Checker *checker, const Value *value);
Value *require_integer(Checker *checker, Value *value, const char *what);
// For an array that stands where one of its elements should.
const char *fix_array_use(Checker *checker, const Expr *array);
// "an array, f32[3]", "the struct Particle".
const char *describe_type(Checker *checker, const Type *type);
// Gives the vector type among these, or any scalar if there is none; or complains and gives NULL.
const Type *common_shape(Checker *checker, Value *const *values, int count, Span span);

// operator.c
Value *apply_unary(Checker *checker, UnaryOperator op, Value *operand, Span span);
Value *apply_binary(Checker *checker, BinaryOperator op, Value *left, Value *right, Span span);
Value *apply_choice(Checker *checker, Expr *condition, Value *then, Value *otherwise, Span span);
// The scalar type that two numbers meet in.
const Type *meeting_type(const Value *left, const Value *right, Openness *open);

// compare.c
Expr *compare(Checker *checker, BinaryOperator op, Value *left, Value *right, Span span);
Expr *as_condition(Checker *checker, Value *value);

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
// Has a value give way to `wider` wherever arithmetic would be widened.
void offer_wider(Value *value, Value *wider);

// signs.c
// Whether one is unsigned, the other may be negative, and C would convert that one.
bool have_mixed_signs(const Value *left, const Value *right);
// For an operation that has them, one of whose operands is a u64. `type` is 64 bits wide.
Expr *compute_across_signs(Checker *checker, const Value *operation, const Type *type);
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

// store.c
// Converts as an assignment does.
Expr *store(Checker *checker, Value *value, const Type *target);
Expr *cast(Checker *checker, Value *value, const Type *target, Span span);
// A slice as a vector of its own element, with the lanes of `shape`; other values as they are.
Value *load_slice(Checker *checker, Value *value, const Type *shape);

// initializer.c
// As `store`, and also for what has no type of its own: a list, a string, a generic function.
Expr *check_stored(Checker *checker, const Term *term, const Type *target);
bool needs_target(Checker *checker, const Term *term);
Expr *check_list(Checker *checker, const TermList *items, const Type *type, Span span);
Expr *make_bytes(Checker *checker, Bytes bytes, const Type *array, Span span);

// expression.c
Value *check_value(Checker *checker, const Term *term);
Expr *check_condition(Checker *checker, const Term *term);
// For its effects alone.
Expr *check_discarded(Checker *checker, const Term *term);
// Finds the errors in operands that an earlier error has left with no use.
Value *check_in_vain(Checker *checker, const TermList *terms, Span span);
// An i64, in arithmetic that does not wrap.
Expr *check_size(Checker *checker, const Term *term, const char *what);
// Returns false after an error.
bool check_constant_integer(Checker *checker, const Term *term, const char *what, Wide *result);
// A condition, and whether a test of types has decided it, so that the other way is not checked.
typedef struct Decision {
    Expr *condition;
    bool is_constant, by_type, holds;
} Decision;
Decision check_decision(Checker *checker, const Term *term);

// suspect.c
void suspect_condition(Checker *checker, const Term *term);
void suspect_empty_branch(Checker *checker, const Sentence *sentence);
// For a number or an operator outside a body, where it is read as YAML or as mathematics.
void suspect_notation(Checker *checker, const Term *term);
// For `x - max(x, 1)` and its like. `term` is an operator or an update.
void suspect_axis(Checker *checker, const Term *term, const Value *left);
// For a statement that has no effect.
void suspect_discarded(Checker *checker, const Term *term, const Expr *expr);
// To be told of each term whose value is discarded.
void discount_use(Checker *checker, const Term *statement);
void suspect_lost_results(Checker *checker);

// place.c
Value *check_index(Checker *checker, const Term *term);
Value *check_member(Checker *checker, const Term *term);
// NULL, after an error, if the struct has none of that name.
const Field *find_field(Checker *checker, const Type *type, const char *name, Span span);

// names.c
// For two arrays in a kernel or a function; NULL if they cannot be chosen between.
Expr *choose_place(Checker *checker, Expr *condition, Expr *then, Expr *otherwise, Span span);
// As as_expr, but in a pipeline a choice between two views is a view, and not new elements.
Expr *as_place(Checker *checker, Value *value);
// Makes a variable of `auto` another name for its initial value, unless that is a value.
void name_array(Checker *checker, Local *local, Expr *initial);
Value *check_swap(Checker *checker, const Term *call);
Value *check_copy(Checker *checker, const Term *call);

// stale.c
void refuse_stale_names(Checker *checker);

// assign.c
// Complains unless the place may be written, and notes the write.
bool check_writable(Checker *checker, const Expr *place);
// Computes a place's indices into variables, so that it can be both read and written.
Expr *pin_place(Checker *checker, StmtList *statements, Expr *place);
Expr *check_assignment(Checker *checker, const Term *term, bool discarded);

// call.c
Value *check_call(Checker *checker, const Term *term);
Value *call_symbol(Checker *checker, Symbol *symbol, const Term *term);
// `type` is NULL unless the function is generic. Gives poison if the prelude lacks it.
Expr *call_prelude(Checker *checker, const char *name, const Type *type, ExprList arguments,
                   Span span);
// Complains unless the call has `expected` arguments. `parameters` is for the message.
bool check_argument_count(Checker *checker, const Term *call, int expected, const char *parameters);

// generic.c
// Each gives NULL after an error. An argument is NULL where it needs a target.
Instance *infer_call(Checker *checker, Symbol *symbol, Value *const *arguments, Span span);
Instance *infer_from_type(Checker *checker, Symbol *symbol, const Type *wanted, Span span);

// builtin.c, math.c, query.c, format.c
Value *call_builtin(Checker *checker, const Builtin *builtin, const Term *call);
Value *builtin_as_value(Checker *checker, const Builtin *builtin, const Term *name);
Value *builtin_axis(Checker *checker, const Builtin *builtin, const Term *member);
const Type *builtin_result(const Builtin *builtin, const Type *operand);
Value *apply_math(Checker *checker, const Builtin *builtin, Value **operands, const Term *call);
Expr *compute_math(Checker *checker, Value *value, const Type *type);
Value *query_type(Checker *checker, const Builtin *builtin, const Term *call);
Value *check_printf(Checker *checker, const Term *call);
Value *check_format(Checker *checker, const Term *call);

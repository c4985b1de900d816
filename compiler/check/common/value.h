// An expression before its use is known. What an operator computes in can depend on what surrounds
// it: a literal takes the type it meets, a signed product is widened by a store, and a product is
// fused into a sum. So arithmetic is first gathered as a PendingValue, and becomes an Expr at its
// use.
#pragma once

#include "check/common/nodes.h"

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
    const PendingValue
        *quotient; // one that it is made from, and whose truncation no float may inherit
    IdUse id_use;
    bool is_total; // a u64 that adds up narrower numbers, so that an i64 holds it too
} Lineage;

// A value in a requirement that needs one type or another, as a condition says.
typedef struct Cases {
    Expr *condition;
    PendingValue *then, *otherwise;
} Cases;

struct PendingValue {
    ValueKind kind;
    Openness open;
    Span span;
    const Type *type; // with no context
    Expr *expr;       // of any kind once it is computed, before the conversion to its use
    PendingValue *operands[MAX_OPERANDS];
    int count;
    bool is_mask;    // an operand of & | or ^, where a negative literal stands for its bits
    bool is_trusted; // not to fall below 0: a divisor, or a side of a choice, which may guard it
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
    PendingValue *wider;
    const Cases *cases;
    bool is_char;  // a cast to plain `char`
    bool is_where; // a choice that gives a new array, whatever it chooses between

    // Of an operation; see width.c.
    Range reach;          // of an integer, if its signed arithmetic is done in 64 bits
    bool overflows;       // an i32 with a step that may not fit
    bool has_product;     // an i32 that is made from one
    bool has_hash;        // and a factor of that is a large odd number
    bool crosses_signs;   // an unsigned integer with an operand that may be negative
    bool may_fall;        // an unsigned integer that may be below 0 by value, meant to or not
    bool is_hashed;       // an unsigned integer with a step that is meant to wrap
    bool has_integer;     // a float with an operand that is an integer, and no literal
    double inexact_from;  // see cancellation.c
    bool cancels;         // likewise
    bool is_data;         // see quotient.c
    bool is_share;        // likewise
    bool rounds_down;     // a quotient of integers that `floor` takes
    bool must_be_natural; // see PRIMITIVE_UNSIGNED_IN_CUDA
};

PendingValue *new_value(Checker *checker, ValueKind kind, const Type *type, Span span);
PendingValue *as_value(Checker *checker, Expr *expr);
// For an expression that stands for `source` in another form.
PendingValue *with_lineage(Checker *checker, Expr *expr, const PendingValue *source);
PendingValue *poisoned(Checker *checker, Span span);
bool is_poisoned(const PendingValue *value);
PendingValue *integer_literal(Checker *checker, Wide number, Span span);
PendingValue *real_literal(Checker *checker, double real, float single, Span span);
const Type *natural_type(Range range);            // i32, or wider if it must be
bool fits_as_bits(Range range, const Type *type); // as either a signed or an unsigned number
// Its text, in parentheses if a cast before it would need them.
const char *as_operand(Checker *checker, const PendingValue *value);
// For an array that stands where one of its elements should.
const char *fix_array_use(Checker *checker, const Expr *array);
// "an array, f32[3]", "the struct Particle".
const char *describe_type(Checker *checker, const Type *type);
// Has a value give way to `wider` wherever arithmetic would be widened.
void offer_wider(PendingValue *value, PendingValue *wider);

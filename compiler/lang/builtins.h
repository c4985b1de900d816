// The table of builtins: one row says how each is named, typed, implemented and documented.
#pragma once

#include "lang/tree.h"

// How a call is typed.
typedef enum Rule {
    // The operands convert to one type. The row's primitive serves the classes in `direct`; for
    // the others the prelude has NAME_bool, _signed, _unsigned, _integer, _float, _complex or _any.
    RULE_MATH,
    RULE_CLAMP,   // typed as RULE_MATH; min of max, so that the result's range is known
    RULE_COMPARE, // the row's operator, or RULE_MATH for complex numbers
    RULE_VOTE,    // calls the prelude's NAME_any with a condition, after a u32 mask if it has one
    RULE_AXIS,    // takes an axis
    RULE_AXES,    // not called: has the members x, y and z
    RULE_PLAIN,   // takes nothing
    RULE_UNIFORM,
    RULE_UNIQUE,
    RULE_SWAP,
    RULE_COPY,
    RULE_CONDITION, // takes a condition
    RULE_SHUFFLE,
    RULE_ATOMIC,
    RULE_BITCAST,
    RULE_CONVERT, // from `prototype` to `converted`: by a bitcast if their sizes agree
    RULE_LENGTH,
    RULE_PRINTF,
    RULE_FORMAT,
    RULE_SIZEOF,
    RULE_CLASS_TEST, // whether a type's class is in `takes`
    RULE_SAME_TEST,
    RULE_MIN_VALUE,
    RULE_MAX_VALUE,
    RULE_EPSILON,
    RULE_CONSTANT, // not called: stands for `value`, a literal of the one class in `takes`
} Rule;

// Sets of ScalarClass.
enum {
    BOOLS = 1 << CLASS_BOOL,
    SIGNED = 1 << CLASS_SIGNED,
    UNSIGNED = 1 << CLASS_UNSIGNED,
    FLOATS = 1 << CLASS_FLOAT,
    COMPLEXES = 1 << CLASS_COMPLEX,
    INTEGERS = SIGNED | UNSIGNED,
    REALS = INTEGERS | FLOATS,
    INEXACT = FLOATS | COMPLEXES,
    NUMBERS = REALS | COMPLEXES,
    ALL_SCALARS = NUMBERS | BOOLS,
};

typedef enum BuiltinResult {
    RESULT_SAME, // the operands' type
    RESULT_REAL, // the same, or a complex number's part
    RESULT_BOOL,
    RESULT_I32,
    RESULT_U32,
    RESULT_I64,
    RESULT_VOID,
} BuiltinResult;

enum {
    C_FLOAT = 1 << 0,      // also answers to sinhf and __sinhf, where an integer converts to f32
    KEEPS_HALVES = 1 << 1, // narrow floats are not computed in f32
    PROMOTES = 1 << 2,     // narrow operands are widened, and so is the result
    WRAPS = 1 << 3,        // mixed signs convert as in C, and not to a type that holds both
    NEEDS_BLOCK = 1 << 4,  // has no meaning in an `over` kernel or on the host
    TAKES_MASK = 1 << 5,   // CUDA's mask of lanes comes first
    PRELUDE_ONLY = 1 << 6,
    HAS_PROTOTYPE = 1 << 7,
    ABOUT_TYPE = 1 << 8,   // it works on its operands' bits, so it is never done in a wider type
    GROWS = 1 << 9,        // an integer result may not fit its operands' type
    DIVIDES = 1 << 10,     // it sees the signs of integers, so they cannot just be converted
    DROPS_SIGNS = 1 << 11, // only the magnitudes of its operands matter
};

typedef struct Builtin {
    const char *names;      // the name, then its aliases, separated by spaces
    const char *parameters; // "x, y", ending in "..." if there may be more; NULL if not called
    const char *summary;    // its line in the manual
    Rule rule;
    unsigned takes; // an integer converts to a float if only floats are taken
    unsigned direct;
    unsigned keeps; // classes whose narrow types hold every result, so need no promotion
    Primitive primitive;
    BinaryOperator comparison;
    BuiltinResult result;
    unsigned flags;
    // With HAS_PROTOTYPE, the operands are cast to this type, as a call in CUDA C converts them.
    Scalar prototype;
    Scalar converted;
    double value;
} Builtin;

// A section of the manual.
typedef struct BuiltinGroup {
    const char *title;
    const Builtin *rows;
    int count;
} BuiltinGroup;

extern const BuiltinGroup builtin_groups[];
extern const int builtin_group_count;

// The name and then the aliases.
StringList builtin_names(Arena *arena, const Builtin *builtin);
// The number of parameters before any "...".
int builtin_arity(const Builtin *builtin);

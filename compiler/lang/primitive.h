// The builtins that the compiler implements itself. The rest are Kiln functions in the prelude.
#pragma once

#include <stdbool.h>

// Functions of f32 or f64 that libdevice and libm both have, under C's name. Operands and result
// have one type.
#define LIBRARY_MATH(X)                                                                            \
    X(SIN, "sin")                                                                                  \
    X(COS, "cos")                                                                                  \
    X(TAN, "tan")                                                                                  \
    X(ASIN, "asin")                                                                                \
    X(ACOS, "acos")                                                                                \
    X(ATAN, "atan")                                                                                \
    X(ATAN2, "atan2")                                                                              \
    X(SINH, "sinh")                                                                                \
    X(COSH, "cosh")                                                                                \
    X(TANH, "tanh")                                                                                \
    X(ASINH, "asinh")                                                                              \
    X(ACOSH, "acosh")                                                                              \
    X(ATANH, "atanh")                                                                              \
    X(HYPOT, "hypot")                                                                              \
    X(EXP, "exp")                                                                                  \
    X(EXP2, "exp2")                                                                                \
    X(EXP10, "exp10")                                                                              \
    X(EXPM1, "expm1")                                                                              \
    X(LOG, "log")                                                                                  \
    X(LOG2, "log2")                                                                                \
    X(LOG10, "log10")                                                                              \
    X(LOG1P, "log1p")                                                                              \
    X(POW, "pow")                                                                                  \
    X(CBRT, "cbrt")                                                                                \
    X(FMOD, "fmod")                                                                                \
    X(ERF, "erf")                                                                                  \
    X(ERFC, "erfc")                                                                                \
    X(TGAMMA, "tgamma")                                                                            \
    X(LGAMMA, "lgamma")

// Arithmetic primitives take vectors too, lane by lane. "Float" is f32 or f64, and "integer" is
// 32 or 64 bits wide, unless a line says otherwise.
typedef enum Primitive {
#define X(id, name) PRIMITIVE_##id,
    LIBRARY_MATH(X)
#undef X
        PRIMITIVE_LDEXP, // (float, i32)
    PRIMITIVE_SQRT,
    PRIMITIVE_RSQRT,
    PRIMITIVE_FMA,
    PRIMITIVE_FLOOR,
    PRIMITIVE_CEIL,
    PRIMITIVE_TRUNC,
    PRIMITIVE_RINT,
    PRIMITIVE_ROUND, // halves away from zero
    PRIMITIVE_COPYSIGN,
    PRIMITIVE_ABS,      // a float or a signed integer, which wraps
    PRIMITIVE_MIN,      // integers, or floats as fmin: a NaN loses, and -0 is less than +0
    PRIMITIVE_MAX,      // likewise
    PRIMITIVE_POPCOUNT, // an integer of any width, to i32
    PRIMITIVE_CLZ,      // likewise; the width for 0
    PRIMITIVE_CTZ,      // likewise
    PRIMITIVE_MUL_HI,   // the upper half of the product of two integers
    PRIMITIVE_MUL_MOD,  // (a * b) % m without wrapping, in u32 or u64; faults if m is 0
    PRIMITIVE_BITCAST,  // between scalars or vectors of one size, bool and complex aside
    // These two give their integer as it is, and tell the search for mistakes something about it.
    PRIMITIVE_UNIQUE,           // no two threads have the same
    PRIMITIVE_UNSIGNED_IN_CUDA, // CUDA C would give another result if it were negative

    // These take an i32 axis, which need not be constant; past 2, an id is 0 and a size is 1.
    PRIMITIVE_GLOBAL_ID, // i64
    PRIMITIVE_GLOBAL_SIZE,
    PRIMITIVE_LOCAL_ID, // i32
    PRIMITIVE_LOCAL_SIZE,
    PRIMITIVE_GROUP_ID,
    PRIMITIVE_GROUP_COUNT,
    PRIMITIVE_WORK_DIM, // () to i32
    PRIMITIVE_ON_CPU,   // () to bool; only in a pipeline's body, whose stub works it out

    PRIMITIVE_BARRIER,
    PRIMITIVE_BARRIER_COUNT, // a barrier that gives the i32 number of threads still running
    PRIMITIVE_WARP_BARRIER,
    PRIMITIVE_FENCE,
    PRIMITIVE_UNIFORM, // (scalar): the same value, vouched to be the same throughout the block
    // (a value of any type, i32, a u32 mask). As in CUDA, a lane past the warp's edge gives the
    // caller's own value, and SHUFFLE takes its lane modulo 32. A lane that is not in the mask, or
    // has not come here, gives 0.
    PRIMITIVE_SHUFFLE,
    PRIMITIVE_SHUFFLE_UP,
    PRIMITIVE_SHUFFLE_DOWN,
    PRIMITIVE_SHUFFLE_XOR,
    PRIMITIVE_BALLOT, // (bool) to u32; lanes that have not come here give 0

    // The first operand is a place, and the others have its type: an integer, or for all but
    // AND, OR and XOR a float. ADD and SUB also take f16 and bf16. STORE has no result.
    PRIMITIVE_ATOMIC_ADD,
    PRIMITIVE_ATOMIC_SUB,
    PRIMITIVE_ATOMIC_MIN,
    PRIMITIVE_ATOMIC_MAX,
    PRIMITIVE_ATOMIC_AND,
    PRIMITIVE_ATOMIC_OR,
    PRIMITIVE_ATOMIC_XOR,
    PRIMITIVE_ATOMIC_EXCHANGE,
    PRIMITIVE_ATOMIC_CAS, // (place, expected, desired); floats compare by their bits
    PRIMITIVE_ATOMIC_LOAD,
    PRIMITIVE_ATOMIC_STORE,

    PRIMITIVE_ASSERT, // (bool)
} Primitive;

static inline bool primitive_takes_lanes(Primitive which) {
    return which == PRIMITIVE_WARP_BARRIER ||
           (which >= PRIMITIVE_SHUFFLE && which <= PRIMITIVE_BALLOT);
}

// The builtins that the compiler implements itself. The rest are Kiln functions in the prelude.
#pragma once

#include <stdbool.h>

// Arithmetic primitives take vectors too, lane by lane. "Float" is f32 or f64, and "integer" is
// 32 or 64 bits wide, unless a line says otherwise.
typedef enum Primitive {
    // Functions of floats that libdevice and libm both have. Operands and result have one type.
    PRIMITIVE_SIN,
    PRIMITIVE_COS,
    PRIMITIVE_TAN,
    PRIMITIVE_ASIN,
    PRIMITIVE_ACOS,
    PRIMITIVE_ATAN,
    PRIMITIVE_ATAN2,
    PRIMITIVE_SINH,
    PRIMITIVE_COSH,
    PRIMITIVE_TANH,
    PRIMITIVE_ASINH,
    PRIMITIVE_ACOSH,
    PRIMITIVE_ATANH,
    PRIMITIVE_HYPOT,
    PRIMITIVE_EXP,
    PRIMITIVE_EXP2,
    PRIMITIVE_EXP10,
    PRIMITIVE_EXPM1,
    PRIMITIVE_LOG,
    PRIMITIVE_LOG2,
    PRIMITIVE_LOG10,
    PRIMITIVE_LOG1P,
    PRIMITIVE_POW,
    PRIMITIVE_CBRT,
    PRIMITIVE_FMOD,
    PRIMITIVE_ERF,
    PRIMITIVE_ERFC,
    PRIMITIVE_TGAMMA,
    PRIMITIVE_LGAMMA,

    // The GPU's approximations of f32. In f64, and on the CPU, each is the precise operation.
    PRIMITIVE_FAST_SIN,
    PRIMITIVE_FAST_COS,
    PRIMITIVE_FAST_TAN,
    PRIMITIVE_FAST_EXP,
    PRIMITIVE_FAST_EXP10,
    PRIMITIVE_FAST_LOG,
    PRIMITIVE_FAST_LOG2,
    PRIMITIVE_FAST_LOG10,
    PRIMITIVE_FAST_POW,
    PRIMITIVE_FAST_DIVIDE,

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
    PRIMITIVE_FIT,      // an i64 as an i32, a u32 or a u64; faults unless it fits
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

enum { PRIMITIVE_COUNT = PRIMITIVE_ASSERT + 1 };

typedef enum PrimitiveTrait {
    OF_FLOATS = 1 << 0,     // its result follows from its float operands alone
    OF_INTEGERS = 1 << 1,   // likewise, and constants are folded
    INEXACT_MATH = 1 << 2,  // devices may differ in its last bits
    IN_LIBRARY = 1 << 3,    // libdevice or libm computes it
    HAS_FAST_FORM = 1 << 4, // `math: fast` uses another function of libdevice
    ASKS_THREAD = 1 << 5,   // which thread this is, or how many there are
    ASKS_LAUNCH = 1 << 6,   // about the launch or the device, with no axis
    ACTS = 1 << 7,          // it has an effect, or its result depends on other threads
    SYNCHRONISES = 1 << 8,  // in the IR it is an OP_SYNC
    HALTS_BLOCK = 1 << 9,   // every running thread of the block must come to it
    TAKES_LANES = 1 << 10,  // a warp operation
    SHUFFLES = 1 << 11,
    IS_ATOMIC = 1 << 12,
    ADDS_TO_PLACE = 1 << 13,
    BOUNDS_PLACE = 1 << 14,
    MASKS_PLACE = 1 << 15,
    MAY_SIGNAL = 1 << 16,   // threads can take turns through it, as under a lock
    MARKS_VALUE = 1 << 17,  // as an OP_MATH, it gives its operand as it is; see Assumptions.marked
    APPROXIMATES = 1 << 18, // another, whatever `math:` says
    // Updates whose order does not matter, but for rounding.
    COMBINES_PLACE = ADDS_TO_PLACE | BOUNDS_PLACE | MASKS_PLACE,
} PrimitiveTrait;

typedef struct PrimitiveInfo {
    const char *name; // in the IR's text; of those IN_LIBRARY, C's too
    int cost;         // about how many instructions a GPU needs for it
    unsigned traits;
    Primitive precise; // what it APPROXIMATES
} PrimitiveInfo;
extern const PrimitiveInfo primitive_info[PRIMITIVE_COUNT];

// Whether it has any of the traits.
static inline bool primitive_is(Primitive which, unsigned traits) {
    return primitive_info[which].traits & traits;
}

static inline Primitive precise_form(Primitive which) {
    return primitive_is(which, APPROXIMATES) ? primitive_info[which].precise : which;
}

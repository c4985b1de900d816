// The builtins, in the order of the manual.
#include "lang/builtins.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define MATH(classes) .rule = RULE_MATH, .takes = (classes)
#define DIRECT(classes, id) .direct = (classes), .primitive = PRIMITIVE_##id
#define LIBRARY(classes, id) MATH(classes), DIRECT(FLOATS, id), .flags = C_FLOAT
#define FAST(id) MATH(FLOATS), DIRECT(FLOATS, FAST_##id)
#define PREDICATE(classes) MATH(classes), .result = RESULT_BOOL
#define COMPARE(op)                                                                                \
    .rule = RULE_COMPARE, .takes = ALL_SCALARS, .comparison = BINARY_##op, .result = RESULT_BOOL
#define BIT_COUNT(id) MATH(INTEGERS), DIRECT(INTEGERS, id), .result = RESULT_I32
#define IN_BLOCK(how, id, gives)                                                                   \
    .rule = RULE_##how, .primitive = PRIMITIVE_##id, .result = RESULT_##gives, .flags = NEEDS_BLOCK
#define MASKED(how, id, gives)                                                                     \
    .rule = RULE_##how, .primitive = PRIMITIVE_##id, .result = RESULT_##gives,                     \
    .flags = NEEDS_BLOCK | TAKES_MASK
#define EXACT .keeps = ALL_SCALARS
#define COLLECTIVE(classes) MATH(classes), .flags = NEEDS_BLOCK | PROMOTES
#define SUM MATH(NUMBERS), .flags = NEEDS_BLOCK | PROMOTES | GROWS
#define VOTE .rule = RULE_VOTE, .flags = NEEDS_BLOCK
#define ATOMIC(classes, id)                                                                        \
    .rule = RULE_ATOMIC, .takes = (classes), .primitive = PRIMITIVE_ATOMIC_##id
#define PROTOTYPE(type) .flags = HAS_PROTOTYPE | ABOUT_TYPE, .prototype = SCALAR_##type
#define UPPER_HALF MATH(INTEGERS), DIRECT(INTEGERS, MUL_HI)
#define CONVERT(from, to) .rule = RULE_CONVERT, PROTOTYPE(from), .converted = SCALAR_##to
#define CONSTANT(class, number) .rule = RULE_CONSTANT, .takes = (class), .value = (number)

// clang-format off
static const Builtin trigonometry[] = {
    {"sin", "x", "sine", LIBRARY(INEXACT, SIN)},
    {"cos", "x", "cosine", LIBRARY(INEXACT, COS)},
    {"tan", "x", "tangent", LIBRARY(INEXACT, TAN)},
    {"arcsin asin", "x", "inverse sine", LIBRARY(INEXACT, ASIN)},
    {"arccos acos", "x", "inverse cosine", LIBRARY(INEXACT, ACOS)},
    {"arctan atan", "x", "inverse tangent", LIBRARY(INEXACT, ATAN)},
    {"arctan2 atan2", "y, x", "the angle of the point (x, y)", LIBRARY(FLOATS, ATAN2)},
    {"sinh", "x", "hyperbolic sine", LIBRARY(INEXACT, SINH)},
    {"cosh", "x", "hyperbolic cosine", LIBRARY(INEXACT, COSH)},
    {"tanh", "x", "hyperbolic tangent", LIBRARY(INEXACT, TANH)},
    {"arcsinh asinh", "x", "inverse hyperbolic sine", LIBRARY(INEXACT, ASINH)},
    {"arccosh acosh", "x", "inverse hyperbolic cosine", LIBRARY(INEXACT, ACOSH)},
    {"arctanh atanh", "x", "inverse hyperbolic tangent", LIBRARY(INEXACT, ATANH)},
    {"hypot", "x, y", "the length of (x, y), without needless overflow", LIBRARY(FLOATS, HYPOT)},
    {"deg2rad radians", "x", "degrees to radians", MATH(FLOATS)},
    {"rad2deg degrees", "x", "radians to degrees", MATH(FLOATS)},
};

static const Builtin powers[] = {
    {"exp", "x", "e to the power x", LIBRARY(INEXACT, EXP)},
    {"exp2", "x", "2 to the power x", LIBRARY(INEXACT, EXP2)},
    {"exp10", "x", "10 to the power x", LIBRARY(FLOATS, EXP10)},
    {"expm1", "x", "exp(x) - 1, accurate near 0", LIBRARY(INEXACT, EXPM1)},
    {"log", "x", "natural logarithm", LIBRARY(INEXACT, LOG)},
    {"log2", "x", "logarithm to base 2", LIBRARY(INEXACT, LOG2)},
    {"log10", "x", "logarithm to base 10", LIBRARY(INEXACT, LOG10)},
    {"log1p", "x", "log(1 + x), accurate near 0", LIBRARY(INEXACT, LOG1P)},
    {"logaddexp", "x, y", "log(exp(x) + exp(y))", MATH(FLOATS)},
    {"logaddexp2", "x, y", "log2(exp2(x) + exp2(y))", MATH(FLOATS)},
    {"power", "x, y", "x to the power y; integers stay integers", MATH(NUMBERS), DIRECT(FLOATS, POW), .flags = GROWS | DIVIDES},
    {"pow", "x, y", "x to the power y, always in floating point", LIBRARY(INEXACT, POW)},
    {"sqrt", "x", "square root", LIBRARY(INEXACT, SQRT)},
    {"rsqrt", "x", "1 / sqrt(x)", LIBRARY(FLOATS, RSQRT)},
    {"cbrt", "x", "cube root", LIBRARY(FLOATS, CBRT)},
    {"square", "x", "x * x", MATH(NUMBERS), .flags = GROWS},
    {"reciprocal", "x", "1 / x; integers stay integers", MATH(NUMBERS), .flags = DIVIDES},
    {"erf", "x", "the error function", LIBRARY(FLOATS, ERF)},
    {"erfc", "x", "1 - erf(x), accurate for large x", LIBRARY(FLOATS, ERFC)},
    {"tgamma", "x", "the gamma function", LIBRARY(FLOATS, TGAMMA)},
    {"lgamma", "x", "the logarithm of the gamma function's magnitude", LIBRARY(FLOATS, LGAMMA)},
};

static const Builtin approximations[] = {
    {"__sinf", "x", "sin, approximately", FAST(SIN)},
    {"__cosf", "x", "cos, approximately", FAST(COS)},
    {"__tanf", "x", "tan, approximately", FAST(TAN)},
    {"__expf", "x", "exp, approximately", FAST(EXP)},
    {"__exp10f", "x", "exp10, approximately", FAST(EXP10)},
    {"__logf", "x", "log, approximately", FAST(LOG)},
    {"__log2f", "x", "log2, approximately", FAST(LOG2)},
    {"__log10f", "x", "log10, approximately", FAST(LOG10)},
    {"__powf", "x, y", "pow, approximately", FAST(POW)},
    {"__fdividef", "x, y", "x / y, approximately", FAST(DIVIDE)},
};

static const Builtin floating_point[] = {
    {"isfinite", "x", "whether x is neither infinite nor NaN", PREDICATE(INEXACT)},
    {"isinf", "x", "whether x is infinite", PREDICATE(INEXACT)},
    {"isnan", "x", "whether x is NaN", PREDICATE(INEXACT)},
    {"signbit", "x", "whether the sign bit is set", PREDICATE(FLOATS)},
    {"copysign", "x, y", "x with the sign of y", LIBRARY(FLOATS, COPYSIGN), EXACT},
    {"nextafter", "x, y", "the neighbour of x towards y", MATH(FLOATS), .flags = C_FLOAT | KEEPS_HALVES | ABOUT_TYPE},
    {"spacing", "x", "the step from x to its neighbour away from 0", MATH(FLOATS), .flags = KEEPS_HALVES | ABOUT_TYPE},
    {"ldexp", "x, n", "x times 2 to the integer power n", LIBRARY(FLOATS, LDEXP)},
    {"floor", "x", "rounds down", LIBRARY(REALS, FLOOR), EXACT},
    {"ceil", "x", "rounds up", LIBRARY(REALS, CEIL), EXACT},
    {"trunc", "x", "rounds towards 0", LIBRARY(REALS, TRUNC), EXACT},
    {"rint nearbyint", "x", "rounds to nearest, halves to even", LIBRARY(INEXACT, RINT), EXACT},
    {"round", "x", "rounds to nearest, halves away from 0 as in C", LIBRARY(FLOATS, ROUND), EXACT},
    {"fma", "x, y, z", "x * y + z, rounded once", LIBRARY(FLOATS, FMA)},
};

static const Builtin arithmetic[] = {
    {"add", "x, y", "x + y", MATH(ALL_SCALARS), .flags = GROWS},
    {"subtract", "x, y", "x - y", MATH(NUMBERS), .flags = GROWS},
    {"multiply", "x, y", "x * y, never fused", MATH(ALL_SCALARS), .flags = GROWS},
    {"divide true_divide", "x, y", "x / y, always in floating point", MATH(INEXACT)},
    {"floor_divide", "x, y", "x / y, rounded down", MATH(REALS), .flags = GROWS | DIVIDES},
    {"ceil_div", "x, y", "x / y, rounded up", MATH(INTEGERS), .flags = GROWS | DIVIDES},
    {"negative", "x", "-x", MATH(NUMBERS), .keeps = FLOATS, .flags = GROWS},
    {"remainder mod", "x, y", "the remainder with the sign of y, as in Python", MATH(REALS), .flags = DIVIDES},
    {"fmod", "x, y", "the remainder with the sign of x, as in C", MATH(REALS), DIRECT(FLOATS, FMOD), .flags = C_FLOAT | DIVIDES},
    {"abs absolute", "x", "magnitude", MATH(ALL_SCALARS), DIRECT(SIGNED | FLOATS, ABS), .result = RESULT_REAL, .keeps = FLOATS | UNSIGNED},
    {"fabs", "x", "magnitude, always in floating point", LIBRARY(FLOATS, ABS), EXACT},
    {"sign", "x", "-1, 0, 1 or NaN; x / abs(x) for a complex number", MATH(NUMBERS), EXACT},
    {"conj conjugate", "x", "complex conjugate", MATH(NUMBERS), EXACT},
    {"gcd", "x, y", "greatest common divisor", MATH(INTEGERS), .flags = GROWS | DIVIDES | DROPS_SIGNS},
    {"lcm", "x, y", "least common multiple", MATH(INTEGERS), .flags = GROWS | DIVIDES | DROPS_SIGNS},
    {"mul_hi", "x, y", "the upper half of x * y", UPPER_HALF, .flags = PROMOTES | WRAPS | ABOUT_TYPE},
    {"mul_mod", "x, y, m", "x * y % m, with no overflow in the product", MATH(INTEGERS), DIRECT(UNSIGNED, MUL_MOD), .flags = PROMOTES | DIVIDES},
};

static const Builtin comparisons[] = {
    {"equal", "x, y", "x == y", COMPARE(EQUAL)},
    {"not_equal", "x, y", "x != y", COMPARE(NOT_EQUAL)},
    {"less", "x, y", "x < y; complex numbers order by real part, then imaginary", COMPARE(LESS)},
    {"less_equal", "x, y", "x <= y", COMPARE(LESS_EQUAL)},
    {"greater", "x, y", "x > y", COMPARE(GREATER)},
    {"greater_equal", "x, y", "x >= y", COMPARE(GREATER_EQUAL)},
    {"logical_and", "x, y", "whether both are nonzero", PREDICATE(ALL_SCALARS)},
    {"logical_or", "x, y", "whether either is nonzero", PREDICATE(ALL_SCALARS)},
    {"logical_xor", "x, y", "whether exactly one is nonzero", PREDICATE(ALL_SCALARS)},
    {"logical_not", "x", "whether x is zero", PREDICATE(ALL_SCALARS)},
    {"min", "x, y", "the lesser; a NaN loses", MATH(REALS), DIRECT(REALS, MIN), EXACT},
    {"max", "x, y", "the greater; a NaN loses", MATH(REALS), DIRECT(REALS, MAX), EXACT},
    {"fmin", "x, y", "the lesser; a NaN loses", MATH(ALL_SCALARS), DIRECT(REALS, MIN), .flags = C_FLOAT, EXACT},
    {"fmax", "x, y", "the greater; a NaN loses", MATH(ALL_SCALARS), DIRECT(REALS, MAX), .flags = C_FLOAT, EXACT},
    {"minimum", "x, y", "the lesser; a NaN wins", MATH(ALL_SCALARS), DIRECT(INTEGERS, MIN), EXACT},
    {"maximum", "x, y", "the greater; a NaN wins", MATH(ALL_SCALARS), DIRECT(INTEGERS, MAX), EXACT},
    {"clamp", "x, low, high", "min(max(x, low), high)", .rule = RULE_CLAMP, .takes = REALS, .direct = REALS, EXACT},
};

static const Builtin bits[] = {
    {"bitwise_and", "x, y", "the bits set in both", MATH(INTEGERS | BOOLS), .flags = ABOUT_TYPE},
    {"bitwise_or", "x, y", "the bits set in either", MATH(INTEGERS | BOOLS), .flags = ABOUT_TYPE},
    {"bitwise_xor", "x, y", "the bits set in exactly one", MATH(INTEGERS | BOOLS), .flags = ABOUT_TYPE},
    {"invert bitwise_not", "x", "every bit flipped", MATH(INTEGERS | BOOLS), .flags = ABOUT_TYPE},
    {"left_shift", "x, n", "x << n, in the operands' type", MATH(INTEGERS), .flags = ABOUT_TYPE},
    {"right_shift", "x, n", "x >> n, in the operands' type", MATH(INTEGERS), .flags = ABOUT_TYPE},
    {"popcount", "x", "the number of set bits", BIT_COUNT(POPCOUNT)},
    {"clz", "x", "the number of leading zeros; the width for 0", BIT_COUNT(CLZ)},
    {"ctz", "x", "the number of trailing zeros; the width for 0", BIT_COUNT(CTZ)},
    {"ffs __ffs __ffsll", "x", "ctz(x) + 1, or 0 for 0", MATH(INTEGERS), .result = RESULT_I32, .flags = ABOUT_TYPE},
    {"bitcast", "T, x", "the bits of x as a T of the same size", .rule = RULE_BITCAST},
};

static const Builtin typed[] = {
    {"__popc", "x", "popcount of x as a u32", BIT_COUNT(POPCOUNT), PROTOTYPE(U32)},
    {"__popcll", "x", "popcount of x as a u64", BIT_COUNT(POPCOUNT), PROTOTYPE(U64)},
    {"__clz", "x", "clz of x as an i32", BIT_COUNT(CLZ), PROTOTYPE(I32)},
    {"__clzll", "x", "clz of x as an i64", BIT_COUNT(CLZ), PROTOTYPE(I64)},
    {"__mulhi", "x, y", "mul_hi of two i32", UPPER_HALF, PROTOTYPE(I32)},
    {"__umulhi", "x, y", "mul_hi of two u32", UPPER_HALF, PROTOTYPE(U32)},
    {"__mul64hi", "x, y", "mul_hi of two i64", UPPER_HALF, PROTOTYPE(I64)},
    {"__umul64hi", "x, y", "mul_hi of two u64", UPPER_HALF, PROTOTYPE(U64)},
    {"labs llabs", "x", "abs of x as an i64", MATH(INTEGERS), DIRECT(SIGNED, ABS), PROTOTYPE(I64)},
    {"__float2half __float2half_rn", "x", "the f32 x as an f16", CONVERT(F32, F16)},
    {"__half2float", "x", "the f16 x as an f32", CONVERT(F16, F32)},
    {"__float2bfloat16 __float2bfloat16_rn", "x", "the f32 x as a bf16", CONVERT(F32, BF16)},
    {"__bfloat162float", "x", "the bf16 x as an f32", CONVERT(BF16, F32)},
    {"__float_as_int", "x", "the bits of the f32 x as an i32", CONVERT(F32, I32)},
    {"__float_as_uint", "x", "the bits of the f32 x as a u32", CONVERT(F32, U32)},
    {"__int_as_float", "x", "the bits of the i32 x as an f32", CONVERT(I32, F32)},
    {"__uint_as_float", "x", "the bits of the u32 x as an f32", CONVERT(U32, F32)},
    {"__double_as_longlong", "x", "the bits of the f64 x as an i64", CONVERT(F64, I64)},
    {"__longlong_as_double", "x", "the bits of the i64 x as an f64", CONVERT(I64, F64)},
};

static const Builtin threads[] = {
    {"get_global_id", "axis", "this thread's index in the grid", IN_BLOCK(AXIS, GLOBAL_ID, I64)},
    {"get_global_size", "axis", "the number of threads in the grid", IN_BLOCK(AXIS, GLOBAL_SIZE, I64)},
    {"get_local_id", "axis", "this thread's index in its block", IN_BLOCK(AXIS, LOCAL_ID, I32)},
    {"get_local_size", "axis", "the number of threads in a block", IN_BLOCK(AXIS, LOCAL_SIZE, I32)},
    {"get_group_id", "axis", "this block's index in the grid", IN_BLOCK(AXIS, GROUP_ID, I32)},
    {"get_num_groups", "axis", "the number of blocks in the grid", IN_BLOCK(AXIS, GROUP_COUNT, I32)},
    {"get_work_dim", "", "the number of axes of the launch", IN_BLOCK(PLAIN, WORK_DIM, I32)},
    {"threadIdx", NULL, "get_local_id, as .x, .y and .z", IN_BLOCK(AXES, LOCAL_ID, I32)},
    {"blockDim", NULL, "get_local_size, as .x, .y and .z", IN_BLOCK(AXES, LOCAL_SIZE, I32)},
    {"blockIdx", NULL, "get_group_id, as .x, .y and .z", IN_BLOCK(AXES, GROUP_ID, I32)},
    {"gridDim", NULL, "get_num_groups, as .x, .y and .z", IN_BLOCK(AXES, GROUP_COUNT, I32)},
    {"barrier __syncthreads", "", "waits for the block's running threads", IN_BLOCK(PLAIN, BARRIER, VOID)},
    {"barrier_count", "", "a barrier that counts the running threads", .rule = RULE_PLAIN, .primitive = PRIMITIVE_BARRIER_COUNT, .result = RESULT_I32, .flags = NEEDS_BLOCK | PRELUDE_ONLY},
    {"sub_group_barrier __syncwarp", "", "waits for the warp's running lanes", IN_BLOCK(PLAIN, WARP_BARRIER, VOID)},
    {"mem_fence __threadfence __threadfence_block", "", "orders this thread's accesses, for the whole device", .rule = RULE_PLAIN, .primitive = PRIMITIVE_FENCE, .result = RESULT_VOID},
    {"uniform", "x", "x, which you vouch is the same throughout the block", .rule = RULE_UNIFORM, .primitive = PRIMITIVE_UNIFORM},
};

static const Builtin collectives[] = {
    {"warp_shuffle", "x, lane", "x from that lane, modulo 32", IN_BLOCK(SHUFFLE, SHUFFLE, SAME)},
    {"warp_shuffle_up", "x, delta", "x from `delta` lanes lower, or its own", IN_BLOCK(SHUFFLE, SHUFFLE_UP, SAME)},
    {"warp_shuffle_down", "x, delta", "x from `delta` lanes higher, or its own", IN_BLOCK(SHUFFLE, SHUFFLE_DOWN, SAME)},
    {"warp_shuffle_xor", "x, bits", "x from the lane that differs in `bits`", IN_BLOCK(SHUFFLE, SHUFFLE_XOR, SAME)},
    {"warp_ballot", "condition", "a bit for each lane where the condition holds", IN_BLOCK(CONDITION, BALLOT, U32)},
    {"__activemask", "", "a bit for each lane that has come here", .rule = RULE_VOTE, .flags = NEEDS_BLOCK},
    {"warp_any", "condition", "whether it holds in any running lane", VOTE},
    {"warp_all", "condition", "whether it holds in every running lane", VOTE},
    {"warp_sum", "x", "the sum over the warp", SUM},
    {"warp_min", "x", "the least in the warp", COLLECTIVE(REALS)},
    {"warp_max", "x", "the greatest in the warp", COLLECTIVE(REALS)},
    {"block_sum", "x", "the sum over the block", SUM},
    {"block_min", "x", "the least in the block", COLLECTIVE(REALS)},
    {"block_max", "x", "the greatest in the block", COLLECTIVE(REALS)},
    {"block_scan", "x", "the sum over the block's threads up to and including this one", SUM},
    {"__shfl_sync", "mask, x, lane", "warp_shuffle", MASKED(SHUFFLE, SHUFFLE, SAME)},
    {"__shfl_up_sync", "mask, x, delta", "warp_shuffle_up", MASKED(SHUFFLE, SHUFFLE_UP, SAME)},
    {"__shfl_down_sync", "mask, x, delta", "warp_shuffle_down", MASKED(SHUFFLE, SHUFFLE_DOWN, SAME)},
    {"__shfl_xor_sync", "mask, x, bits", "warp_shuffle_xor", MASKED(SHUFFLE, SHUFFLE_XOR, SAME)},
    {"__ballot_sync", "mask, condition", "warp_ballot, for the lanes of the mask", VOTE},
    {"__any_sync", "mask, condition", "warp_any, for the lanes of the mask", VOTE},
    {"__all_sync", "mask, condition", "warp_all, for the lanes of the mask", VOTE},
};

static const Builtin atomics[] = {
    {"atomic_add atomicAdd", "element, x", "adds x; takes f16 and bf16 too", ATOMIC(REALS, ADD), .flags = KEEPS_HALVES},
    {"atomic_sub atomicSub", "element, x", "subtracts x; takes f16 and bf16 too", ATOMIC(REALS, SUB), .flags = KEEPS_HALVES},
    {"atomic_min atomicMin", "element, x", "keeps the lesser", ATOMIC(REALS, MIN)},
    {"atomic_max atomicMax", "element, x", "keeps the greater", ATOMIC(REALS, MAX)},
    {"atomic_and atomicAnd", "element, x", "clears the bits that x lacks", ATOMIC(INTEGERS, AND)},
    {"atomic_or atomicOr", "element, x", "sets the bits of x", ATOMIC(INTEGERS, OR)},
    {"atomic_xor atomicXor", "element, x", "flips the bits of x", ATOMIC(INTEGERS, XOR)},
    {"atomic_exchange atomicExch", "element, x", "stores x", ATOMIC(REALS, EXCHANGE)},
    {"atomic_cas atomicCAS", "element, expected, x", "stores x if the element has the expected bits", ATOMIC(REALS, CAS)},
    {"atomic_load", "element", "reads the element", ATOMIC(REALS, LOAD)},
    {"atomic_store", "element, x", "stores x, and gives nothing", ATOMIC(REALS, STORE), .result = RESULT_VOID},
};

static const Builtin utilities[] = {
    {"assert", "condition", "faults unless the condition holds", .rule = RULE_CONDITION, .primitive = PRIMITIVE_ASSERT, .result = RESULT_VOID},
    {"unique", "index", "index, which you vouch no other thread or `over` index has", .rule = RULE_UNIQUE, .primitive = PRIMITIVE_UNIQUE},
    {"swap", "a, b", "exchanges two variables, elements or arrays", .rule = RULE_SWAP, .result = RESULT_VOID},
    {"copy", "x", "what x holds now, whatever is stored in it later", .rule = RULE_COPY},
    {"len", "array", "the length of an array's first axis", .rule = RULE_LENGTH, .result = RESULT_I64},
    {"printf", "format, ...", "prints to the host's standard output", .rule = RULE_PRINTF},
    {"format", "array, format, ...", "writes text into a u8 array, and gives the length that all of it needs", .rule = RULE_FORMAT},
};

static const Builtin type_queries[] = {
    {"sizeof", "T", "the size in bytes of a type, or of a value's type", .rule = RULE_SIZEOF},
    {"is_integer", "T", "whether T is an integer type", .rule = RULE_CLASS_TEST, .takes = INTEGERS},
    {"is_signed", "T", "whether T is a signed integer type", .rule = RULE_CLASS_TEST, .takes = SIGNED},
    {"is_float", "T", "whether T is a float type, from fp8 to f64", .rule = RULE_CLASS_TEST, .takes = FLOATS},
    {"is_complex", "T", "whether T is c64 or c128", .rule = RULE_CLASS_TEST, .takes = COMPLEXES},
    {"is_same", "T, U", "whether T and U are one type", .rule = RULE_SAME_TEST},
    {"min_value", "T", "the least finite T", .rule = RULE_MIN_VALUE, .takes = REALS | BOOLS},
    {"max_value", "T", "the greatest finite T", .rule = RULE_MAX_VALUE, .takes = REALS | BOOLS},
    {"epsilon", "T", "the step from 1 to the next T, as a real(T)", .rule = RULE_EPSILON, .takes = INEXACT},
};

static const Builtin constants[] = {
    {"true", NULL, "the bool 1", CONSTANT(BOOLS, 1)},
    {"false", NULL, "the bool 0", CONSTANT(BOOLS, 0)},
    {"INFINITY", NULL, "positive infinity", CONSTANT(FLOATS, INFINITY)},
    {"NAN", NULL, "a quiet NaN", CONSTANT(FLOATS, NAN)},
    {"M_PI", NULL, "pi", CONSTANT(FLOATS, M_PI)},
    {"M_E", NULL, "the base of natural logarithms", CONSTANT(FLOATS, M_E)},
    {"FLT_MAX", NULL, "the greatest finite f32", CONSTANT(FLOATS, FLT_MAX)},
    {"DBL_MAX", NULL, "the greatest finite f64", CONSTANT(FLOATS, DBL_MAX)},
    {"FLT_MIN", NULL, "the least normal f32 above 0", CONSTANT(FLOATS, FLT_MIN)},
    {"DBL_MIN", NULL, "the least normal f64 above 0", CONSTANT(FLOATS, DBL_MIN)},
    {"FLT_EPSILON", NULL, "the step from 1 to the next f32", CONSTANT(FLOATS, FLT_EPSILON)},
    {"DBL_EPSILON", NULL, "the step from 1 to the next f64", CONSTANT(FLOATS, DBL_EPSILON)},
    {"INT_MIN", NULL, "the least i32", CONSTANT(SIGNED, INT32_MIN)},
    {"INT_MAX", NULL, "the greatest i32", CONSTANT(SIGNED, INT32_MAX)},
    {"UINT_MAX", NULL, "the greatest u32", CONSTANT(SIGNED, UINT32_MAX)},
    {"warpSize", NULL, "32, on every device", CONSTANT(SIGNED, 32)},
};
// clang-format on

#define GROUP(title, rows) {(title), (rows), COUNT_OF(rows)}
const BuiltinGroup builtin_groups[] = {
    GROUP("Trigonometry", trigonometry),
    GROUP("Powers and logarithms", powers),
    GROUP("CUDA's fast functions", approximations),
    GROUP("Floating point", floating_point),
    GROUP("Arithmetic", arithmetic),
    GROUP("Comparison and logic", comparisons),
    GROUP("Bits", bits),
    GROUP("C's and CUDA's functions of one type", typed),
    GROUP("Threads", threads),
    GROUP("Warps and blocks", collectives),
    GROUP("Atomics", atomics),
    GROUP("Text, arrays and faults", utilities),
    GROUP("Types", type_queries),
    GROUP("Constants", constants),
};
const int builtin_group_count = COUNT_OF(builtin_groups);

StringList builtin_names(Arena *arena, const Builtin *builtin) {
    StringList names = {0};
    for (const char *rest = builtin->names; *rest; rest += *rest == ' ') {
        size_t length = strcspn(rest, " ");
        list_push(arena, &names, arena_string(arena, rest, length));
        rest += length;
    }
    return names;
}

int builtin_arity(const Builtin *builtin) {
    int count = builtin->parameters[0] != 0;
    for (const char *rest = builtin->parameters; *rest; rest++)
        count += *rest == ',';
    return count - (strstr(builtin->parameters, "...") != NULL);
}

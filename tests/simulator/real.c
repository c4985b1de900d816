// PTX's floating-point instructions, conversions and comparisons. Approximations come out exact.
#include "ptx.h"

#include <fenv.h>
#include <math.h>

typedef union Single {
    uint32_t bits;
    float real;
} Single;

typedef union Double {
    uint64_t bits;
    double real;
} Double;

// Of a float with 16 bits or fewer.
static int fraction_bits(Type type) {
    return type.kind == KIND_BFLOAT ? 7
           : type.kind == KIND_E4M3 ? 3
           : type.kind == KIND_E5M2 ? 2
                                    : 10;
}

static int bias_of(Type type) {
    return (1 << (type.bits - 2 - fraction_bits(type))) - 1;
}

// The bits after those of the largest number: infinity, or NaN for e4m3, which has none.
static uint64_t end_of(Type type) {
    return type.kind == KIND_E4M3 ? 0x7f : (uint64_t)(2 * bias_of(type) + 1) << fraction_bits(type);
}

double real_value(Type type, uint64_t bits) {
    if (type.bits == 64)
        return ((Double){bits}).real;
    if (type.bits == 32 || type.kind == KIND_BFLOAT)
        return ((Single){(uint32_t)bits << (32 - type.bits)}).real;
    uint64_t sign = (uint64_t)1 << (type.bits - 1), rest = bits & (sign - 1);
    int point = fraction_bits(type), exponent = (int)(rest >> point);
    int digits = (int)(rest & ((1U << point) - 1)) + (exponent ? 1 << point : 0);
    double size = rest < end_of(type)
                      ? ldexp(digits, (exponent ? exponent : 1) - bias_of(type) - point)
                  : rest == end_of(type) && type.kind != KIND_E4M3 ? INFINITY
                                                                   : NAN;
    return bits & sign ? -size : size;
}

static double decode(const Instruction *instruction, Type type, uint64_t bits) {
    double real = real_value(type, bits);
    return HAS(instruction, ftz) && type.bits < 64 && fabs(real) < 0x1p-126 ? copysign(0, real)
                                                                            : real;
}

static uint64_t encode_narrow(Type type, long double real, bool stays_finite) {
    int point = fraction_bits(type), bias = bias_of(type);
    uint64_t top = (uint64_t)1 << (type.bits - 1), most = end_of(type) - stays_finite;
    uint64_t sign = signbit(real) ? top : 0;
    if (!isfinite(real))
        return isnan(real) ? top - 1 : sign | most;
    int exponent = real == 0 || ilogbl(real) < 1 - bias ? 1 - bias : ilogbl(real);
    uint64_t bits = ((uint64_t)(exponent + bias - 1) << point) +
                    (uint64_t)fabsl(rintl(ldexpl(real, point - exponent)));
    return sign | (bits < most ? bits : most);
}

static uint64_t encode(const Instruction *instruction, Type type, long double real) {
    if (HAS(instruction, sat))
        real = real > 0 ? fminl(real, 1) : 0;
    if (HAS(instruction, relu) && real <= 0)
        real = 0;
    if (type.bits == 64)
        return ((Double){.real = (double)real}).bits;
    if (type.bits <= 16)
        return encode_narrow(type, real, HAS(instruction, satfinite));
    Single single = {.real = (float)real};
    if (isnan(real))
        return INT32_MAX;
    return HAS(instruction, ftz) && fabsf(single.real) < 0x1p-126F ? single.bits & 1U << 31
                                                                   : single.bits;
}

// Returns whether it changed the host's mode.
static bool set_rounding(const Instruction *instruction) {
    int mode = HAS(instruction, rz) || HAS(instruction, rzi)   ? FE_TOWARDZERO
               : HAS(instruction, rm) || HAS(instruction, rmi) ? FE_DOWNWARD
               : HAS(instruction, rp) || HAS(instruction, rpi) ? FE_UPWARD
                                                               : FE_TONEAREST;
    return mode != FE_TONEAREST && fesetround(mode) == 0;
}

static double extreme(const Instruction *instruction, double a, double b, bool is_min) {
    if (isnan(a) || isnan(b))
        return HAS(instruction, NaN) ? NAN : isnan(a) ? b : a;
    return (a < b || (a == b && signbit(a))) == is_min ? a : b;
}

// A double has enough bits for rounding twice to equal rounding once, except in a fused product.
static double evaluate(const Instruction *instruction, Opcode opcode, double a, double b,
                       double c) {
    switch ((int)opcode) {
    case OP_add: return a + b;
    case OP_sub: return a - b;
    case OP_mul: return a * b;
    case OP_div: return a / b;
    case OP_mad:
    case OP_fma:
        return instruction->type.bits == 32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
    case OP_min:
    case OP_max: return extreme(instruction, a, b, opcode == OP_min);
    case OP_sqrt: return sqrt(a);
    case OP_rsqrt: return 1 / sqrt(a);
    case OP_rcp: return 1 / a;
    case OP_ex2: return exp2(a);
    case OP_lg2: return log2(a);
    case OP_sin: return sin(a);
    case OP_cos: return cos(a);
    case OP_tanh: return tanh(a);
    default: fail("line %d of the PTX has no meaning for floats", instruction->line);
    }
}

uint64_t compute_real(const Instruction *instruction, Opcode opcode, const uint64_t *in) {
    Type type = instruction->type;
    uint64_t sign = (uint64_t)1 << (type.bits - 1);
    if (opcode == OP_copysign)
        return (in[0] & sign) | (in[1] & ~sign);
    if (opcode == OP_abs || opcode == OP_neg)
        return opcode == OP_abs ? in[0] & ~sign : in[0] ^ sign;
    bool directed = set_rounding(instruction);
    // Being volatile keeps the arithmetic between the two changes of mode.
    volatile uint64_t bits =
        encode(instruction, type,
               evaluate(instruction, opcode, decode(instruction, type, in[0]),
                        decode(instruction, type, in[1]), decode(instruction, type, in[2])));
    if (directed)
        fesetround(FE_TONEAREST);
    return bits;
}

static long double exact_value(const Instruction *instruction, Type type, uint64_t bits) {
    if (type.kind >= KIND_FLOAT)
        return decode(instruction, type, bits);
    bits = extend(type, bits);
    return type.kind == KIND_SIGNED ? (long double)(int64_t)bits : (long double)bits;
}

static uint64_t saturate(Type type, Type source, long double real) {
    bool is_signed = type.kind == KIND_SIGNED;
    long double end = ldexpl(1, type.bits - is_signed);
    if (isnan(real))
        return source.bits == 64 || type.bits == 64 ? (uint64_t)1 << (type.bits - 1) : 0;
    real = fmaxl(fminl(real, end - 1), is_signed ? -end : 0);
    return is_signed ? (uint64_t)(int64_t)real : (uint64_t)real;
}

static uint64_t convert_one(const Instruction *instruction, uint64_t value) {
    Type to = {instruction->type.kind, instruction->type.bits};
    Type from = {instruction->source.kind, instruction->source.bits};
    if (to.kind < KIND_FLOAT && from.kind < KIND_FLOAT && !HAS(instruction, sat))
        return extend(to, extend(from, value));
    bool directed = set_rounding(instruction);
    volatile long double real = exact_value(instruction, from, value);
    if (HAS(instruction, rni) || HAS(instruction, rzi) || HAS(instruction, rmi) ||
        HAS(instruction, rpi))
        real = rintl(real);
    volatile uint64_t bits =
        to.kind >= KIND_FLOAT ? encode(instruction, to, real) : saturate(to, from, real);
    if (directed)
        fesetround(FE_TONEAREST);
    return bits;
}

// A pair is made from a pair, or from two operands of which the first gives the upper half.
uint64_t convert(const Instruction *instruction, const uint64_t *in) {
    if (!instruction->type.paired)
        return convert_one(instruction, in[0]);
    Type from = instruction->source;
    return convert_one(instruction, from.paired ? in[0] >> from.bits : in[0])
               << instruction->type.bits |
           convert_one(instruction, in[!from.paired]);
}

bool compare(const Instruction *instruction, uint64_t left, uint64_t right) {
#define BIT(name) ((uint64_t)1 << WITH_##name)
    enum { TO_UNORDERED = WITH_equ - WITH_eq };
    Type type = {instruction->type.kind, instruction->type.bits};
    long double a = exact_value(instruction, type, left);
    long double b = exact_value(instruction, type, right);
    uint64_t ordered = a < b    ? BIT(lt) | BIT(le) | BIT(ne)
                       : a > b  ? BIT(gt) | BIT(ge) | BIT(ne)
                       : a == b ? BIT(eq) | BIT(le) | BIT(ge)
                                : 0;
    uint64_t holding =
        ordered ? ordered | ordered << TO_UNORDERED | BIT(num) : (BIT(num) - BIT(equ)) | BIT(nan);
    return instruction->modifiers & holding;
#undef BIT
}

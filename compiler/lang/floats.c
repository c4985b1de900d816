// The table of float formats, and what follows from it.
#include "lang/floats.h"

#include <float.h>
#include <math.h>
#include <string.h>

const FloatFormat *float_format(Scalar type) {
    static const FloatFormat formats[SCALAR_COUNT] = {
        [SCALAR_F8E4M3] = {3, 7, 448, false},    [SCALAR_F8E5M2] = {2, 15, 57344, true},
        [SCALAR_F16] = {10, 15, 65504, true},    [SCALAR_BF16] = {7, 127, 0x1.fep127, true},
        [SCALAR_F32] = {23, 127, FLT_MAX, true}, [SCALAR_F64] = {52, 1023, DBL_MAX, true},
    };
    return &formats[type];
}

double float_epsilon(Scalar type) {
    return ldexp(1, -float_format(type)->fraction_bits);
}

// Subnormal numbers have that of the least normal one.
static int exponent_in(const FloatFormat *format, long double value) {
    return ilogbl(fmaxl(fabsl(value), ldexpl(1, 1 - format->bias)));
}

// As if exponents had no upper limit.
static long double round_freely(const FloatFormat *format, long double value) {
    if (!isfinite(value))
        return value;
    int step = exponent_in(format, value) - format->fraction_bits;
    return ldexpl(rintl(ldexpl(value, -step)), step);
}

double float_round(Scalar type, long double value) {
    const FloatFormat *format = float_format(type);
    long double rounded = round_freely(format, value);
    if (fabsl(rounded) > format->largest)
        return copysign(scalar_is_fp8(type) ? format->largest : INFINITY, rounded < 0 ? -1 : 1);
    return (double)rounded;
}

bool float_overflows(Scalar type, long double value) {
    const FloatFormat *format = float_format(type);
    return (isfinite(value) || scalar_is_fp8(type)) &&
           fabsl(round_freely(format, value)) > format->largest;
}

// The bits of a finite number's magnitude. A normal number's leading one adds to its exponent.
static uint64_t magnitude_bits(const FloatFormat *format, double value) {
    int exponent = exponent_in(format, value);
    return ((uint64_t)(exponent + format->bias - 1) << format->fraction_bits) +
           (uint64_t)ldexp(fabs(value), format->fraction_bits - exponent);
}

uint64_t float_bits(Scalar type, double value) {
    uint64_t bits = 0;
    if (type == SCALAR_F64)
        memcpy(&bits, &value, sizeof value);
    if (type == SCALAR_F32)
        memcpy(&bits, &(float){(float)value}, sizeof(float));
    if (!scalar_is_storage(type))
        return bits;
    const FloatFormat *format = float_format(type);
    uint64_t sign = UINT64_C(1) << (scalar_bits(type) - 1);
    if (isnan(value) && scalar_is_fp8(type))
        return sign - 1;
    bits = isfinite(value) ? magnitude_bits(format, value)
                           : magnitude_bits(format, format->largest) + 1;
    if (isnan(value))
        bits |= (UINT64_C(1) << format->fraction_bits) / 2;
    return signbit(value) ? sign | bits : bits;
}

double float_from_bits(Scalar type, uint64_t bits) {
    if (!scalar_is_storage(type)) {
        union {
            uint64_t bits;
            float single;
            double full;
        } value = {bits};
        return type == SCALAR_F32 ? value.single : value.full;
    }
    const FloatFormat *format = float_format(type);
    uint64_t sign = UINT64_C(1) << (scalar_bits(type) - 1), size = bits & (sign - 1);
    uint64_t beyond = magnitude_bits(format, format->largest) + 1;
    int one = 1 << format->fraction_bits;
    int fraction = (int)size % one, exponent = (int)size / one;
    double magnitude = ldexp(exponent ? one + fraction : 2 * fraction,
                             exponent - format->bias - format->fraction_bits);
    if (size >= beyond)
        magnitude = size == beyond && format->has_infinity ? INFINITY : NAN;
    return bits & sign ? -magnitude : magnitude;
}

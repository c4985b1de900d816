// The formats of the floats: their limits, their rounding and their bits.
#pragma once

#include "lang/type.h"

typedef struct FloatFormat {
    int fraction_bits, bias;
    double largest;
    bool has_infinity;
} FloatFormat;

const FloatFormat *float_format(Scalar type);
double float_epsilon(Scalar type);
// What a cast gives. A long double holds every integer and every f64, so this rounds only once.
double float_round(Scalar type, long double value);
// Whether a cast would make it infinite, or saturate it.
bool float_overflows(Scalar type, long double value);
// `value` must be one of the type's. A NaN of fewer than 32 bits keeps no payload.
uint64_t float_bits(Scalar type, double value);
double float_from_bits(Scalar type, uint64_t bits);

// Conversions to and from the floats of 16 and 8 bits.
#include <kiln.h>
#include <math.h>

typedef struct Format {
    int fraction_bits, bias;
    unsigned sign, largest, infinity, nan; // as bits; `infinity` is 0 where there is none
    bool is_fp8;                           // it saturates, and its NaN has no sign
} Format;

static const Format f16 = {10, 15, 0x8000, 0x7bff, 0x7c00, 0x7e00, false},
                    bf16 = {7, 127, 0x8000, 0x7f7f, 0x7f80, 0x7fc0, false},
                    f8e4m3 = {3, 7, 0x80, 0x7e, 0, 0x7f, true},
                    f8e5m2 = {2, 15, 0x80, 0x7b, 0x7c, 0x7f, true};

// Whatever the thread's rounding mode is.
static unsigned round_to_even(double value) {
    unsigned whole = (unsigned)value;
    double rest = value - whole;
    return whole + (rest > 0.5 || (rest == 0.5 && whole % 2));
}

static uint16_t narrow(double value, Format format) {
    unsigned sign = signbit(value) ? format.sign : 0;
    if (isnan(value))
        return (uint16_t)(format.is_fp8 ? format.nan : sign | format.nan);
    double magnitude = fmin(fabs(value), ldexp(1, format.bias + 2));
    int exponent = magnitude < ldexp(1, 1 - format.bias) ? 1 - format.bias : ilogb(magnitude);
    unsigned significand = round_to_even(ldexp(magnitude, format.fraction_bits - exponent));
    // The leading bit of a normal number, and a carry from rounding, each add one to the exponent.
    unsigned bits = ((unsigned)(exponent + format.bias - 1) << format.fraction_bits) + significand;
    if (bits > format.largest)
        bits = format.is_fp8 ? format.largest : format.infinity;
    return (uint16_t)(sign | bits);
}

static float widen(uint16_t bits, Format format) {
    unsigned magnitude = bits & (format.sign - 1), leading = 1U << format.fraction_bits;
    int exponent = (int)(magnitude >> format.fraction_bits);
    double value;
    if (magnitude > format.largest)
        value = magnitude == format.infinity ? INFINITY : NAN;
    else if (exponent == 0)
        value = ldexp(magnitude, 1 - format.bias - format.fraction_bits);
    else
        value = ldexp(leading + magnitude % leading, exponent - format.bias - format.fraction_bits);
    return (float)(bits & format.sign ? -value : value);
}

kiln_f16 kiln_f16_from_double(double value) {
    return (kiln_f16){narrow(value, f16)};
}

kiln_f16 kiln_f16_from_float(float value) {
    return kiln_f16_from_double(value);
}

float kiln_f16_to_float(kiln_f16 value) {
    return widen(value.bits, f16);
}

kiln_bf16 kiln_bf16_from_double(double value) {
    return (kiln_bf16){narrow(value, bf16)};
}

kiln_bf16 kiln_bf16_from_float(float value) {
    return kiln_bf16_from_double(value);
}

float kiln_bf16_to_float(kiln_bf16 value) {
    return widen(value.bits, bf16);
}

kiln_f8e4m3 kiln_f8e4m3_from_double(double value) {
    return (kiln_f8e4m3){(uint8_t)narrow(value, f8e4m3)};
}

kiln_f8e4m3 kiln_f8e4m3_from_float(float value) {
    return kiln_f8e4m3_from_double(value);
}

float kiln_f8e4m3_to_float(kiln_f8e4m3 value) {
    return widen(value.bits, f8e4m3);
}

kiln_f8e5m2 kiln_f8e5m2_from_double(double value) {
    return (kiln_f8e5m2){(uint8_t)narrow(value, f8e5m2)};
}

kiln_f8e5m2 kiln_f8e5m2_from_float(float value) {
    return kiln_f8e5m2_from_double(value);
}

float kiln_f8e5m2_to_float(kiln_f8e5m2 value) {
    return widen(value.bits, f8e5m2);
}

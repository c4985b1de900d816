// Sizes of arrays, and the bits of their scalars. Both of Kiln's hosts are little-endian.
#include "driver/values/array.h"

#include "lang/floats.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

int64_t array_size(const Array *array) {
    int64_t size = array->element->size;
    bool overflows = false;
    for (int axis = 0; axis < array->rank; axis++) {
        if (array->shape[axis] <= 0)
            return 0;
        overflows |= __builtin_mul_overflow(size, array->shape[axis], &size);
    }
    return overflows ? -1 : size;
}

const char *array_describe(Arena *arena, const Array *array) {
    Text text = {.arena = arena};
    text_add(&text, array->element->name);
    for (int axis = 0; axis < array->rank; axis++)
        text_printf(&text, "%s%" PRId64 "%s", axis ? ", " : "[", array->shape[axis],
                    axis + 1 == array->rank ? "]" : "");
    return text_string(&text);
}

uint64_t load_integer(Scalar scalar, const unsigned char *bytes) {
    uint64_t bits = 0;
    memcpy(&bits, bytes, (size_t)scalar_info[scalar].size);
    uint64_t sign = scalar_is_signed(scalar) ? UINT64_C(1) << (scalar_bits(scalar) - 1) : 0;
    return (bits ^ sign) - sign;
}

double load_float(Scalar scalar, const unsigned char *bytes) {
    return float_from_bits(scalar, load_integer(scalar, bytes));
}

bool store_float(Scalar scalar, const char *digits, unsigned char *bytes) {
    double value = scalar == SCALAR_F32 ? strtof(digits, NULL) : strtod(digits, NULL);
    bool fits = isinf(value) ? float_format(scalar)->has_infinity && strstr(digits, "Infinity")
                             : !float_overflows(scalar, value);
    uint64_t bits = float_bits(scalar, fits && isinf(value) ? value : float_round(scalar, value));
    memcpy(bytes, &bits, (size_t)scalar_info[scalar].size);
    return fits;
}

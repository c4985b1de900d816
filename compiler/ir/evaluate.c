// The meaning of integer instructions.
#include "ir/ir.h"

Range scalar_range(Scalar type) {
    if (!scalar_is_integer(type))
        return (Range){0, 1};
    Wide size = (Wide)1 << scalar_bits(type);
    return scalar_is_signed(type) ? (Range){-size / 2, size / 2 - 1} : (Range){0, size - 1};
}

Range range_union(Range first, Range second) {
    return (Range){first.low < second.low ? first.low : second.low,
                   first.high > second.high ? first.high : second.high};
}

Scalar unsigned_of_size(int64_t bytes) {
    return bytes == 1 ? SCALAR_U8 : bytes == 2 ? SCALAR_U16 : bytes == 4 ? SCALAR_U32 : SCALAR_U64;
}

Wide wrap(Scalar type, Wide value) {
    if (type == SCALAR_BOOL)
        return value != 0;
    Range range = scalar_range(type);
    Wide low_bits = value & (range.high - range.low);
    return low_bits > range.high ? low_bits + 2 * range.low : low_bits;
}

static Wide multiply(Wide left, Wide right) {
    return (Wide)((unsigned __int128)left * (unsigned __int128)right);
}

static bool evaluate_unwrapped(const Inst *inst, const Wide *operands, Wide *result) {
    Wide a = operands[0];
    int bits = scalar_bits(inst->type);
    switch ((int)inst->op) {
    case OP_CONVERT: *result = a; return true;
    case OP_NOT: *result = !a; return true;
    case OP_SELECT: *result = operands[a ? 1 : 2]; return true;
    case OP_ADD: *result = a + operands[1]; return true;
    case OP_SUBTRACT: *result = a - operands[1]; return true;
    case OP_MULTIPLY: *result = multiply(a, operands[1]); return true;
    case OP_MULTIPLY_HIGH: *result = multiply(a, operands[1]) >> bits; return true;
    case OP_DIVIDE: *result = operands[1] ? a / operands[1] : a; return true;
    case OP_REMAINDER: *result = operands[1] ? a % operands[1] : 0; return true;
    case OP_AND: *result = a & operands[1]; return true;
    case OP_OR: *result = a | operands[1]; return true;
    case OP_XOR: *result = a ^ operands[1]; return true;
    case OP_SHIFT_LEFT: *result = multiply(a, (Wide)1 << (operands[1] & (bits - 1))); return true;
    case OP_SHIFT_RIGHT: *result = a >> (operands[1] & (bits - 1)); return true;
    case OP_MIN: *result = a < operands[1] ? a : operands[1]; return true;
    case OP_MAX: *result = a > operands[1] ? a : operands[1]; return true;
    case OP_EQUAL: *result = a == operands[1]; return true;
    case OP_LESS: *result = a < operands[1]; return true;
    case OP_LESS_EQUAL: *result = a <= operands[1]; return true;
    case OP_BELOW: *result = (uint64_t)a < (uint64_t)operands[1]; return true;
    default: return false;
    }
}

bool evaluate(const Inst *inst, const Wide *operands, Wide *result) {
    if (scalar_is_float(inst->type) || !evaluate_unwrapped(inst, operands, result))
        return false;
    *result = wrap(inst->type, *result);
    return true;
}

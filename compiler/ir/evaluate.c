// The meaning of integer instructions, and simple questions about any.
#include "ir/ir.h"

Purity op_purity(Op op) {
    static const Purity purities[] = {
#define X(id, purity) purity,
        OPS(X)
#undef X
    };
    return purities[op];
}

bool inst_is_pure(const Inst *inst) {
    return op_purity(inst->op) <= PURE;
}

bool inst_is_access(const Inst *inst) {
    return inst->op == OP_LOAD || inst->op == OP_STORE || inst->op == OP_ATOMIC;
}

bool inst_is_warp_operation(const Inst *inst) {
    return inst->op == OP_SYNC && primitive_takes_lanes(inst->primitive);
}

bool inst_is_mark(const Inst *inst) {
    return inst->op == OP_MATH && inst->primitive >= PRIMITIVE_UNIQUE &&
           inst->primitive != PRIMITIVE_UNIFORM;
}

bool inst_is_integer(const Inst *inst) {
    return scalar_is_integer(inst->type);
}

bool inst_constant(const Inst *inst, Wide *value) {
    if (inst->op != OP_CONSTANT || scalar_is_float(inst->type))
        return false;
    if (value)
        *value = inst->range.low;
    return true;
}

bool region_ends(const Region *region) {
    return region->count && region->items[region->count - 1]->op == OP_BREAK;
}

Range scalar_range(Scalar type) {
    if (!scalar_is_integer(type))
        return (Range){0, 1};
    Wide size = (Wide)1 << scalar_bits(type);
    return scalar_is_signed(type) ? (Range){-size / 2, size / 2 - 1} : (Range){0, size - 1};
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

// Simple questions about one instruction.
#include "ir/ir.h"

const OpInfo op_info[OP_COUNT] = {
#define X(id, name, purity, operands, detail, traits)                                              \
    {name, purity, operands, DETAIL_##detail, traits},
    OPS(X)
#undef X
};

Memory *inst_memory(const Inst *inst) {
    return op_info[inst->op].detail == DETAIL_MEMORY ? inst->memory : NULL;
}

bool memory_is_argument(const Memory *memory) {
    return memory->space == SPACE_GLOBAL && !memory->is_twin &&
           memory->parameter != PHASES_PARAMETER;
}

bool inst_touches(const Inst *inst, Space space) {
    return inst_is(inst, ACCESSES) && inst->memory->space == space;
}

int inst_cost(const Inst *inst) {
    enum { DIVISION = 20, DOUBLE_WIDTH = 3 };
    int cost = inst->op == OP_MATH ? primitive_info[inst->primitive].cost : 1;
    if (inst_is(inst, DIVIDES) && !inst_constant(inst->operands[1], NULL))
        cost = DIVISION;
    return cost > 1 && scalar_bits(inst->type) == 64 ? cost * DOUBLE_WIDTH : cost;
}

Induction index_induction(const Inst *loop, Register *reg) {
    Wide step = 0;
    inst_constant(loop->operands[2], &step);
    return (Induction){reg, 1, step > 0 && step <= INT32_MAX ? (int64_t)step : 0};
}

bool inst_is_warp_operation(const Inst *inst) {
    return inst_does(inst, OP_SYNC, TAKES_LANES);
}

bool inst_is_mark(const Inst *inst) {
    return inst_does(inst, OP_MATH, MARKS_VALUE);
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

int square_side(Scalar type) {
    return scalar_info[type].size == 8 ? 4 : 8;
}

bool region_ends(const Region *region) {
    return region->count && region->items[region->count - 1]->op == OP_BREAK;
}

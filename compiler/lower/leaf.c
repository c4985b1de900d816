// Lowers the values that belong to no region: constants, inputs and thread coordinates.
#include "lower/unit.h"

#include "lang/floats.h"

#include <kiln/abi.h>
#include <stddef.h>
#include <string.h>

Ref emit_constant(Unit *unit, const Inst *inst) {
    LLVMTypeRef type = value_type(unit, inst->type);
    if (!scalar_is_float(inst->type))
        return LLVMConstInt(type, inst->bits, scalar_is_signed(inst->type));
    double real;
    memcpy(&real, &inst->bits, sizeof real);
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind
               ? LLVMConstInt(type, float_bits(inst->type, real), false)
               : LLVMConstReal(type, real);
}

static void set_range(const Unit *unit, Ref value, Range range) {
    LLVMTypeRef type = LLVMTypeOf(value);
    LLVMMetadataRef bounds[] = {
        LLVMValueAsMetadata(LLVMConstInt(type, (uint64_t)range.low, false)),
        LLVMValueAsMetadata(LLVMConstInt(type, (uint64_t)range.high + 1, false))};
    set_metadata(unit, value, "range", metadata_list(unit, bounds, 2));
}

static Ref widen(Unit *unit, Ref stored, Scalar type) {
    if (type == SCALAR_BOOL)
        return LLVMBuildIsNotNull(unit->builder, stored, "");
    return type == SCALAR_I64 ? LLVMBuildSExtOrBitCast(unit->builder, stored, unit->i64, "")
                              : stored;
}

// An integer argument's low bytes are its value, since every host is little-endian.
static Ref argument_value(Emitter *emitter, Input input, Scalar type) {
    Unit *unit = emitter->unit;
    static const int64_t members[] = {
        [INPUT_IS_SIGNED] = offsetof(kiln_rt_integer, is_signed),
        [INPUT_ADDRESS] = offsetof(kiln_rt_buffer, address),
        [INPUT_SHAPE] = offsetof(kiln_rt_buffer, shape),
        [INPUT_STRIDE] = offsetof(kiln_rt_buffer, strides),
    };
    int64_t unit_size = input.kind == INPUT_VALUE ? 1 : (int64_t)sizeof(int64_t);
    Ref argument =
        load_at(unit, unit->pointer, emitter->block, input.parameter * (int64_t)sizeof(void *));
    return widen(unit,
                 load_at(unit, stored_type(unit, type), argument,
                         members[input.kind] + input.offset * unit_size),
                 type);
}

static Ref slot_value(Emitter *emitter, const Slot *slot) {
    Unit *unit = emitter->unit;
    const Inst *input = slot->input;
    LLVMTypeRef type = stored_type(unit, slot->type);
    if (input->input.kind == INPUT_ADDRESS)
        type = LLVMPointerTypeInContext(unit->context,
                                        unit->on_gpu ? SPACE_GLOBAL_ID : SPACE_GENERIC_ID);
    Ref stored = load_at(unit, type, emitter->block, slot->offset);
    set_alias_class(unit, stored, "arguments", 0);
    if (input->type == SCALAR_I64 && input->range.low >= 0)
        set_range(unit, stored, input->range);
    return widen(unit, stored, input->type);
}

Ref input_value(Emitter *emitter, Input input, Scalar type) {
    // A stub may look at its arguments only after libkiln has admitted them.
    if (!emitter->variant)
        return argument_value(emitter, input, type);
    const Slot *slot = emitter->variant->slots.items;
    while (!slot->input || slot->input->type != type ||
           memcmp(&slot->input->input, &input, sizeof input) != 0)
        slot++;
    Ref *value = &emitter->slots[slot - emitter->variant->slots.items];
    if (!*value) {
        LLVMBasicBlockRef here = LLVMGetInsertBlock(emitter->builder);
        LLVMPositionBuilderAtEnd(emitter->builder, emitter->entry);
        *value = slot_value(emitter, slot);
        LLVMPositionBuilderAtEnd(emitter->builder, here);
    }
    return *value;
}

Ref coordinate_value(Emitter *emitter, Coordinate coordinate, int axis) {
    static const char *const registers[] = {"tid", "ntid", "ctaid", "nctaid"};
    Unit *unit = emitter->unit;
    if (!unit->on_gpu)
        return emitter->coordinates[coordinate][axis];
    const char *name = arena_printf(unit->arena, "llvm.nvvm.read.ptx.sreg.%s.%c",
                                    registers[coordinate], 'x' + axis);
    return call_intrinsic(unit, name, NULL, 0, NULL);
}

Ref value_of(Emitter *emitter, const Inst *inst) {
    if (inst->op == OP_CONSTANT)
        return emit_constant(emitter->unit, inst);
    if (inst->op == OP_INPUT)
        return input_value(emitter, inst->input, inst->type);
    if (inst->op != OP_COORDINATE)
        return emitter->values[inst->number];
    Ref value = coordinate_value(emitter, inst->coordinate, inst->axis);
    if (emitter->unit->on_gpu)
        set_range(emitter->unit, value, inst->range);
    return value;
}

// Converts between f16 and f32 in integers, to the bits that x86's F16C instructions give. Without
// those, LLVM would call functions that libgcc has only had since gcc 12.
#include "lower/unit.h"

#include <string.h>

enum {
    DROPPED_BITS = 13,  // of an f32's fraction
    REBIAS = 112 << 23, // from an f16's exponent to an f32's
    F16_INFINITY = 0x7c00,
    F32_INFINITY = 0x7f800000,
    F16_QUIET = 0x200,
};

// Stubs are built for the baseline, whatever --cpu says.
bool is_for_old_x86(const Unit *unit) {
    if (!unit->machine->is_x86)
        return false;
    const char *cpu = unit->machine->cpu, attribute[] = "target-cpu";
    Ref function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(unit->builder));
    return strcmp(cpu, "x86-64") == 0 || strcmp(cpu, "x86-64-v2") == 0 ||
           !LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute,
                                          sizeof attribute - 1);
}

static Ref apply(Unit *unit, LLVMOpcode operation, Ref left, Ref right) {
    return LLVMBuildBinOp(unit->builder, operation, left, right, "");
}

static Ref with(Unit *unit, LLVMOpcode operation, Ref left, int64_t right) {
    return apply(unit, operation, left, constant_i32(unit, right));
}

static Ref if_below(Unit *unit, Ref value, int64_t limit, Ref then, Ref otherwise) {
    Ref is_below = LLVMBuildICmp(unit->builder, LLVMIntULT, value, constant_i32(unit, limit), "");
    return LLVMBuildSelect(unit->builder, is_below, then, otherwise, "");
}

Ref widen_f16(Unit *unit, Ref value) {
    LLVMBuilderRef builder = unit->builder;
    LLVMTypeRef f32 = value_type(unit, SCALAR_F32);
    Ref bits =
        LLVMBuildZExt(builder, LLVMBuildBitCast(builder, value, unit->i16, ""), unit->i32, "");
    Ref size = with(unit, LLVMAnd, bits, 0x7fff), moved = with(unit, LLVMShl, size, DROPPED_BITS);
    // Exact, and among f32's normal numbers, so the caller's float mode makes no difference.
    Ref subnormal = LLVMBuildFMul(builder, LLVMBuildSIToFP(builder, size, f32, ""),
                                  LLVMConstReal(f32, 0x1p-24), "");
    Ref result = if_below(unit, size, F16_INFINITY + 1, constant_i32(unit, F32_INFINITY),
                          with(unit, LLVMOr, moved, F32_INFINITY | F16_QUIET << DROPPED_BITS));
    result = if_below(unit, size, F16_INFINITY, with(unit, LLVMAdd, moved, REBIAS), result);
    result =
        if_below(unit, size, 0x400, LLVMBuildBitCast(builder, subnormal, unit->i32, ""), result);
    Ref sign = with(unit, LLVMShl, with(unit, LLVMAnd, bits, 0x8000), 16);
    return LLVMBuildBitCast(builder, apply(unit, LLVMOr, result, sign), f32, "");
}

// Shifts right by 1 to 31 places, to nearest with ties to even.
static Ref shift_rounding(Unit *unit, Ref value, Ref places) {
    Ref is_odd = with(unit, LLVMAnd, apply(unit, LLVMLShr, value, places), 1);
    Ref half = apply(unit, LLVMShl, constant_i32(unit, 1), with(unit, LLVMSub, places, 1));
    Ref carry = apply(unit, LLVMAdd, with(unit, LLVMSub, half, 1), is_odd);
    return apply(unit, LLVMLShr, apply(unit, LLVMAdd, value, carry), places);
}

Ref narrow_to_f16(Unit *unit, Ref value) {
    LLVMBuilderRef builder = unit->builder;
    Ref bits = LLVMBuildBitCast(builder, value, unit->i32, "");
    Ref size = with(unit, LLVMAnd, bits, 0x7fffffff),
        fraction = with(unit, LLVMAnd, bits, 0x7fffff);
    Ref places = apply(unit, LLVMSub, constant_i32(unit, 126), with(unit, LLVMLShr, size, 23));
    Ref subnormal = shift_rounding(unit, with(unit, LLVMOr, fraction, 1 << 23), places);
    Ref normal =
        shift_rounding(unit, with(unit, LLVMSub, size, REBIAS), constant_i32(unit, DROPPED_BITS));
    Ref nan =
        with(unit, LLVMOr, with(unit, LLVMLShr, fraction, DROPPED_BITS), F16_INFINITY | F16_QUIET);
    Ref result = if_below(unit, size, F32_INFINITY + 1, constant_i32(unit, F16_INFINITY), nan);
    result = if_below(unit, size, (127 + 16) << 23, normal, result);
    result = if_below(unit, size, (127 - 14) << 23, subnormal, result);
    result = if_below(unit, size, (127 - 25) << 23, constant_i32(unit, 0), result);
    result =
        apply(unit, LLVMOr, result, with(unit, LLVMAnd, with(unit, LLVMLShr, bits, 16), 0x8000));
    return LLVMBuildBitCast(builder, LLVMBuildTrunc(builder, result, unit->i16, ""),
                            value_type(unit, SCALAR_F16), "");
}

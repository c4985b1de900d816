// Converts between f32 and the narrower floats in integers. For f16 the bits are those that x86's
// F16C instructions give; without those, LLVM would call functions that libgcc has only had since
// gcc 12. For fp8 they are those of the GPUs that have instructions for it.
#include "lower/unit.h"

#include "lang/floats.h"

#include <string.h>

enum {
    DROPPED_BITS = 13,  // of an f32's fraction
    REBIAS = 112 << 23, // from an f16's exponent to an f32's
    F16_INFINITY = 0x7c00,
    F32_INFINITY = 0x7f800000,
    F16_QUIET = 0x200,
    F32_FRACTION_BITS = 23,
    F32_BIAS = 127,
    F32_NAN = 0x7fffffff, // the one that a GPU makes
    FP8_NAN = 0x7f,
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

static bool converts_fp8(const Unit *unit) {
    return unit->on_gpu && unit->machine->architecture->instructions & CONVERTS_FP8;
}

// The instructions convert pairs, of which the low one is used. An f8e5m2 is the top of an f16.
static Ref widen_fp8_on_gpu(Unit *unit, Ref value, Scalar from) {
    LLVMBuilderRef builder = unit->builder;
    Ref half = LLVMBuildZExt(builder, value, unit->i16, "");
    if (from == SCALAR_F8E5M2)
        half =
            LLVMBuildBitCast(builder, apply(unit, LLVMShl, half, LLVMConstInt(unit->i16, 8, false)),
                             value_type(unit, SCALAR_F16), "");
    else
        half = LLVMBuildExtractElement(
            builder, call_intrinsic(unit, "llvm.nvvm.e4m3x2.to.f16x2.rn", NULL, 1, &half),
            constant_i32(unit, 0), "");
    return LLVMBuildFPExt(builder, half, value_type(unit, SCALAR_F32), "");
}

Ref widen_fp8(Unit *unit, Ref value, Scalar from) {
    if (converts_fp8(unit) || (unit->on_gpu && from == SCALAR_F8E5M2))
        return widen_fp8_on_gpu(unit, value, from);
    LLVMBuilderRef builder = unit->builder;
    const FloatFormat *format = float_format(from);
    LLVMTypeRef f32 = value_type(unit, SCALAR_F32);
    int64_t beyond = (int64_t)float_bits(from, format->largest) + 1;
    Ref bits = LLVMBuildZExt(builder, value, unit->i32, ""), size = with(unit, LLVMAnd, bits, 0x7f);
    Ref subnormal = LLVMBuildFMul(builder, LLVMBuildSIToFP(builder, size, f32, ""),
                                  LLVMConstReal(f32, float_from_bits(from, 1)), "");
    Ref result =
        with(unit, LLVMAdd, with(unit, LLVMShl, size, F32_FRACTION_BITS - format->fraction_bits),
             (F32_BIAS - format->bias) << F32_FRACTION_BITS);
    result = if_below(unit, size, 1 << format->fraction_bits,
                      LLVMBuildBitCast(builder, subnormal, unit->i32, ""), result);
    if (format->has_infinity)
        result = if_below(unit, size, beyond++, result, constant_i32(unit, F32_INFINITY));
    result = apply(unit, LLVMOr, result, with(unit, LLVMShl, with(unit, LLVMAnd, bits, 0x80), 24));
    return LLVMBuildBitCast(
        builder, if_below(unit, size, beyond, result, constant_i32(unit, F32_NAN)), f32, "");
}

static Ref round_to_fp8(Unit *unit, Ref value, Scalar to) {
    const FloatFormat *format = float_format(to);
    int dropped = F32_FRACTION_BITS - format->fraction_bits, rebias = F32_BIAS - format->bias;
    Ref bits = LLVMBuildBitCast(unit->builder, value, unit->i32, "");
    Ref size = with(unit, LLVMAnd, bits, 0x7fffffff);
    Ref held = emit_extreme(unit, true, SCALAR_I32, size,
                            constant_i32(unit, (int64_t)float_bits(SCALAR_F32, format->largest)));
    // A subnormal result loses a place for each step that its exponent is short of the least.
    Ref exponent = with(unit, LLVMLShr, held, F32_FRACTION_BITS);
    exponent = emit_extreme(unit, true, SCALAR_I32, exponent, constant_i32(unit, rebias + 1));
    Ref places = apply(unit, LLVMSub, constant_i32(unit, rebias + 1 + dropped), exponent);
    places = emit_extreme(unit, true, SCALAR_I32, places, constant_i32(unit, 31));
    Ref digits = apply(unit, LLVMSub, held,
                       with(unit, LLVMShl, with(unit, LLVMSub, exponent, 1), F32_FRACTION_BITS));
    Ref result = apply(unit, LLVMOr, shift_rounding(unit, digits, places),
                       with(unit, LLVMAnd, with(unit, LLVMLShr, bits, 24), 0x80));
    return if_below(unit, size, F32_INFINITY + 1, result, constant_i32(unit, FP8_NAN));
}

Ref narrow_to_fp8(Unit *unit, Ref value, Scalar to) {
    const char *name =
        to == SCALAR_F8E4M3 ? "llvm.nvvm.ff.to.e4m3x2.rn" : "llvm.nvvm.ff.to.e5m2x2.rn";
    Ref result =
        converts_fp8(unit)
            ? call_intrinsic(unit, name, NULL, 2, (Ref[]){LLVMConstNull(LLVMTypeOf(value)), value})
            : round_to_fp8(unit, value, to);
    return LLVMBuildTrunc(unit->builder, result, unit->i8, "");
}

// Lowers conversions between scalars, to the same bits on every device.
#include "lower/unit.h"

#include <math.h>

static Ref storage_to_f32(Unit *unit, Ref value, Scalar from) {
    LLVMBuilderRef builder = unit->builder;
    LLVMTypeRef f32 = value_type(unit, SCALAR_F32);
    if (scalar_is_fp8(from))
        return widen_fp8(unit, value, from);
    if (from == SCALAR_F16)
        return is_for_old_x86(unit) ? widen_f16(unit, value)
                                    : LLVMBuildFPExt(builder, value, f32, "");
    Ref bits = LLVMBuildShl(builder, LLVMBuildZExt(builder, value, unit->i32, ""),
                            constant_i32(unit, 16), "");
    return LLVMBuildBitCast(builder, bits, f32, "");
}

// In integers on the host, where not every libgcc can do it.
static Ref f32_to_bf16(Unit *unit, Ref value) {
    LLVMBuilderRef builder = unit->builder;
    if (unit->on_gpu)
        return LLVMBuildBitCast(
            builder, LLVMBuildFPTrunc(builder, value, LLVMBFloatTypeInContext(unit->context), ""),
            unit->i16, "");
    Ref bits = LLVMBuildBitCast(builder, value, unit->i32, "");
    Ref sixteen = constant_i32(unit, 16);
    Ref is_odd =
        LLVMBuildAnd(builder, LLVMBuildLShr(builder, bits, sixteen, ""), constant_i32(unit, 1), "");
    Ref rounded = LLVMBuildAdd(builder, LLVMBuildAdd(builder, bits, constant_i32(unit, 0x7fff), ""),
                               is_odd, "");
    Ref is_nan = LLVMBuildFCmp(builder, LLVMRealUNO, value, value, "");
    Ref chosen = LLVMBuildSelect(builder, is_nan, constant_i32(unit, 0x7fff0000), rounded, "");
    return LLVMBuildTrunc(builder, LLVMBuildLShr(builder, chosen, sixteen, ""), unit->i16, "");
}

// Rounding to odd keeps enough for a second rounding to come out as a single one would.
static Ref f64_to_odd_f32(Unit *unit, Ref value) {
    LLVMBuilderRef builder = unit->builder;
    LLVMTypeRef f64 = LLVMTypeOf(value);
    Ref nearest = LLVMBuildFPTrunc(builder, value, value_type(unit, SCALAR_F32), "");
    Ref back = LLVMBuildFPExt(builder, nearest, f64, "");
    Ref went_up =
        LLVMBuildFCmp(builder, LLVMRealOGT, call_intrinsic(unit, "llvm.fabs", f64, 1, &back),
                      call_intrinsic(unit, "llvm.fabs", f64, 1, &value), "");
    Ref inexact = LLVMBuildFCmp(builder, LLVMRealONE, back, value, "");
    Ref bits = LLVMBuildSub(builder, LLVMBuildBitCast(builder, nearest, unit->i32, ""),
                            LLVMBuildZExt(builder, went_up, unit->i32, ""), "");
    bits = LLVMBuildOr(builder, bits, LLVMBuildZExt(builder, inexact, unit->i32, ""), "");
    return LLVMBuildBitCast(builder, bits, LLVMTypeOf(nearest), "");
}

// The same for a 64-bit integer that a double cannot hold: its lowest bits become one odd bit.
static Ref make_exact_in_f64(Unit *unit, Ref value, bool is_signed) {
    LLVMBuilderRef builder = unit->builder;
    Ref low = constant_i64(unit, 0xfff);
    Ref carried = LLVMBuildAdd(builder, LLVMBuildAnd(builder, value, low, ""), low, "");
    Ref odd = LLVMBuildAnd(builder, LLVMBuildOr(builder, value, carried, ""),
                           constant_i64(unit, ~0xfff), "");
    Ref shifted = LLVMBuildAdd(builder, value, constant_i64(unit, is_signed ? 1LL << 52 : 0), "");
    Ref is_small = LLVMBuildICmp(builder, LLVMIntULT, shifted, constant_i64(unit, 1LL << 53), "");
    return LLVMBuildSelect(builder, is_small, value, odd, "");
}

// LLVM 22 takes an integer with few significant bits to be exact as an f16, however large it is,
// and drops the rounding. That does no harm once what overflows is infinite already.
static Ref overflow_as_f16(Unit *unit, Ref value) {
    LLVMBuilderRef builder = unit->builder;
    LLVMTypeRef f32 = LLVMTypeOf(value);
    Ref overflows =
        LLVMBuildFCmp(builder, LLVMRealOGE, call_intrinsic(unit, "llvm.fabs", f32, 1, &value),
                      LLVMConstReal(f32, 65520), "");
    Ref infinite = LLVMBuildFMul(builder, value, LLVMConstReal(f32, INFINITY), "");
    return LLVMBuildSelect(builder, overflows, infinite, value, "");
}

static Ref to_storage(Unit *unit, Ref value, Scalar from, Scalar to) {
    bool f32_holds_it = scalar_bits(from) <= 16 || from == SCALAR_F32 ||
                        (to != SCALAR_BF16 && from != SCALAR_F64); // or it overflows anyway
    if (!f32_holds_it && scalar_is_integer(from) && scalar_bits(from) == 64)
        value = make_exact_in_f64(unit, value, scalar_is_signed(from));
    value = emit_conversion(unit, value, from, f32_holds_it ? SCALAR_F32 : SCALAR_F64);
    if (!f32_holds_it)
        value = f64_to_odd_f32(unit, value);
    if (scalar_is_fp8(to))
        return narrow_to_fp8(unit, value, to);
    if (to == SCALAR_F16 && is_for_old_x86(unit))
        return narrow_to_f16(unit, value);
    if (to == SCALAR_F16 && (LLVMIsASIToFPInst(value) || LLVMIsAUIToFPInst(value)))
        value = overflow_as_f16(unit, value);
    return to == SCALAR_BF16 ? f32_to_bf16(unit, value)
                             : LLVMBuildFPTrunc(unit->builder, value, value_type(unit, to), "");
}

// The GPU's conversion from f32 saturates, and gives 0 for a NaN, by itself.
static Ref saturate_on_gpu(Unit *unit, Ref value, Scalar to) {
    bool is_signed = scalar_is_signed(to);
    Scalar word = is_signed ? SCALAR_I32 : SCALAR_U32;
    Range range = scalar_range(to);
    Ref result =
        call_intrinsic(unit, is_signed ? "llvm.nvvm.f2i.rz" : "llvm.nvvm.f2ui.rz", NULL, 1, &value);
    result = emit_extreme(unit, true, word, result, constant_i32(unit, (int64_t)range.high));
    result = emit_extreme(unit, false, word, result, constant_i32(unit, (int64_t)range.low));
    return LLVMBuildTrunc(unit->builder, result, value_type(unit, to), "");
}

// In selects, which the host's vectoriser handles better than LLVM's saturating intrinsics.
static Ref saturate(Unit *unit, Ref value, Scalar from, Scalar to) {
    LLVMBuilderRef builder = unit->builder;
    if (unit->on_gpu && from == SCALAR_F32 && scalar_bits(to) <= 32)
        return saturate_on_gpu(unit, value, to);
    Range range = scalar_range(to);
    LLVMTypeRef real = LLVMTypeOf(value);
    LLVMTypeRef type = scalar_bits(to) < 32 ? unit->i32 : value_type(unit, to);
    bool is_signed = scalar_is_signed(to) || scalar_bits(to) < 32;
    Ref result = is_signed ? LLVMBuildFPToSI(builder, value, type, "")
                           : LLVMBuildFPToUI(builder, value, type, "");
    Ref too_high = LLVMBuildFCmp(builder, LLVMRealOGE, value,
                                 LLVMConstReal(real, (double)(range.high + 1)), "");
    Ref too_low =
        LLVMBuildFCmp(builder, LLVMRealULE, value, LLVMConstReal(real, (double)range.low), "");
    result = LLVMBuildSelect(builder, too_high, LLVMConstInt(type, (uint64_t)range.high, false),
                             result, "");
    result = LLVMBuildSelect(builder, too_low, LLVMConstInt(type, (uint64_t)range.low, true),
                             result, "");
    if (range.low)
        result = LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealUNO, value, value, ""),
                                 LLVMConstNull(type), result, "");
    return LLVMBuildTrunc(builder, result, value_type(unit, to), "");
}

Ref emit_conversion(Unit *unit, Ref value, Scalar from, Scalar to) {
    LLVMBuilderRef builder = unit->builder;
    LLVMTypeRef type = value_type(unit, to);
    if (from == to)
        return value;
    if (scalar_is_storage(from))
        return emit_conversion(unit, storage_to_f32(unit, value, from), SCALAR_F32, to);
    if (scalar_is_storage(to))
        return to_storage(unit, value, from, to);
    if (to == SCALAR_BOOL)
        return scalar_is_float(from) ? LLVMBuildFCmp(builder, LLVMRealUNE, value,
                                                     LLVMConstNull(LLVMTypeOf(value)), "")
                                     : LLVMBuildIsNotNull(builder, value, "");
    if (scalar_is_float(from))
        return scalar_is_float(to) ? LLVMBuildFPCast(builder, value, type, "")
                                   : saturate(unit, value, from, to);
    if (!scalar_is_float(to))
        return LLVMBuildIntCast2(builder, value, type, scalar_is_signed(from), "");
    return scalar_is_signed(from) ? LLVMBuildSIToFP(builder, value, type, "")
                                  : LLVMBuildUIToFP(builder, value, type, "");
}

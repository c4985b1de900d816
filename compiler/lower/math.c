// Lowers math primitives to intrinsics, libdevice, the prelude's functions for the CPU, or libm.
#include "lower/unit.h"

#include <math.h>

static const char *const intrinsic_names[] = {
    [PRIMITIVE_SQRT] = "llvm.sqrt",   [PRIMITIVE_FMA] = "llvm.fma",
    [PRIMITIVE_FLOOR] = "llvm.floor", [PRIMITIVE_CEIL] = "llvm.ceil",
    [PRIMITIVE_TRUNC] = "llvm.trunc", [PRIMITIVE_RINT] = "llvm.rint",
    [PRIMITIVE_ROUND] = "llvm.round", [PRIMITIVE_COPYSIGN] = "llvm.copysign",
    [PRIMITIVE_ABS] = "llvm.fabs",    [PRIMITIVE_POPCOUNT] = "llvm.ctpop",
    [PRIMITIVE_CLZ] = "llvm.ctlz",    [PRIMITIVE_CTZ] = "llvm.cttz",
};

const char *math_intrinsic(Primitive which) {
    return intrinsic_names[which];
}

static bool needs_more_bits(Primitive which, Scalar type) {
    if (type == SCALAR_F32)
        return which == PRIMITIVE_TGAMMA || which == PRIMITIVE_LGAMMA;
    return which == PRIMITIVE_CBRT || which == PRIMITIVE_COSH || which == PRIMITIVE_TANH ||
           which == PRIMITIVE_LOG10 || which == PRIMITIVE_EXP10 || which == PRIMITIVE_LGAMMA;
}

Ref call_libm(Unit *unit, const Inst *inst, Ref *operands) {
    Primitive which = precise_form(inst->primitive);
    LLVMTypeRef type = value_type(unit, inst->type);
    LLVMTypeRef used = type;
    const char *suffix = inst->type == SCALAR_F32 ? "f" : "";
    if (needs_more_bits(which, inst->type)) {
        used = inst->type == SCALAR_F32 ? value_type(unit, SCALAR_F64)
               : unit->machine->is_x86  ? LLVMX86FP80TypeInContext(unit->context)
                                        : LLVMFP128TypeInContext(unit->context);
        suffix = inst->type == SCALAR_F32 ? "" : "l";
        operands[0] = LLVMBuildFPExt(unit->builder, operands[0], used, "");
    }
    const char *name = arena_printf(unit->arena, "%s%s", primitive_info[which].name, suffix);
    Ref result = call_named(unit, name, used, inst->count, operands);
    // No kernel can see errno. LLVM's own rewrites of these calls would loosen their bounds.
    Ref function = LLVMGetCalledValue(result);
    add_attribute(unit, function, LLVMAttributeFunctionIndex, "memory");
    add_attribute(unit, function, LLVMAttributeFunctionIndex, "willreturn");
    add_attribute(unit, function, LLVMAttributeFunctionIndex, "nobuiltin");
    return LLVMBuildFPCast(unit->builder, result, type, "");
}

static Ref call_library(Unit *unit, const Inst *inst, bool is_fast, Ref *operands) {
    LLVMTypeRef type = value_type(unit, inst->type);
    if (unit->on_gpu) {
        bool is_single = inst->type == SCALAR_F32;
        bool approximates =
            primitive_is(inst->primitive, APPROXIMATES | (is_fast ? HAS_FAST_FORM : 0));
        const char *name =
            arena_printf(unit->arena, "__nv_%s%s%s", is_single && approximates ? "fast_" : "",
                         primitive_info[precise_form(inst->primitive)].name, is_single ? "f" : "");
        return call_named(unit, name, type, inst->count, operands);
    }
    if (has_cpu_math(unit, inst))
        return call_cpu_math(unit, inst, operands);
    if (inst->primitive != PRIMITIVE_RSQRT)
        return call_libm(unit, inst, operands);
    return LLVMBuildFDiv(unit->builder, LLVMConstReal(type, 1),
                         call_intrinsic(unit, "llvm.sqrt", type, 1, operands), "");
}

static Ref emit_mul_mod(Unit *unit, Ref *operands) {
    LLVMBuilderRef builder = unit->builder;
    LLVMTypeRef wide = LLVMInt128TypeInContext(unit->context);
    operands[2] = emit_extreme(unit, false, SCALAR_U64, operands[2], constant_i64(unit, 1));
    for (int i = 0; i < 3; i++)
        operands[i] = LLVMBuildZExt(builder, operands[i], wide, "");
    Ref product = LLVMBuildMul(builder, operands[0], operands[1], "");
    return LLVMBuildTrunc(builder, LLVMBuildURem(builder, product, operands[2], ""), unit->i64, "");
}

Ref emit_math(Emitter *emitter, const Inst *inst) {
    Unit *unit = emitter->unit;
    Primitive which = inst->primitive;
    bool is_fast = unit->on_gpu && emitter->body->kernel->fast_math && inst->type == SCALAR_F32;
    Ref operands[3] = {0};
    for (int i = 0; i < inst->count; i++)
        operands[i] = value_of(emitter, inst->operands[i]);
    if (which == PRIMITIVE_UNIFORM)
        return operands[0];
    if (which == PRIMITIVE_MUL_MOD)
        return emit_mul_mod(unit, operands);
    // Beside a tensor core, the three instructions that keep a subnormal result are what takes
    // time.
    bool flushes = is_fast && emitter->body->kernel->is_tiled;
    if (flushes && (which == PRIMITIVE_EXP || which == PRIMITIVE_EXP2)) {
        Ref scale = LLVMConstReal(LLVMTypeOf(operands[0]), which == PRIMITIVE_EXP ? M_LOG2E : 1);
        Ref power = LLVMBuildFMul(unit->builder, operands[0], scale, "");
        return call_intrinsic(unit, "llvm.nvvm.ex2.approx.ftz", LLVMTypeOf(power), 1, &power);
    }
    if (which == PRIMITIVE_SQRT && is_fast)
        return call_intrinsic(unit, "llvm.nvvm.sqrt.approx.ftz.f", NULL, 1, operands);
    if (which == PRIMITIVE_RSQRT && is_fast)
        return call_intrinsic(unit, "llvm.nvvm.rsqrt.approx.ftz.f", NULL, 1, operands);
    if (which == PRIMITIVE_FAST_DIVIDE && unit->on_gpu && inst->type == SCALAR_F32)
        return call_intrinsic(unit, "llvm.nvvm.div.approx.f", NULL, 2, operands);
    if (which == PRIMITIVE_FAST_DIVIDE)
        return LLVMBuildFDiv(unit->builder, operands[0], operands[1], "");
    if (primitive_is(precise_form(which), IN_LIBRARY))
        return call_library(unit, inst, is_fast, operands);
    int count = inst->count;
    if (which == PRIMITIVE_CLZ || which == PRIMITIVE_CTZ)
        operands[count++] = LLVMConstNull(unit->i1);
    Ref result =
        call_intrinsic(unit, intrinsic_names[which], LLVMTypeOf(operands[0]), count, operands);
    return inst_is_integer(inst) ? LLVMBuildIntCast2(unit->builder, result, unit->i32, false, "")
                                 : result;
}

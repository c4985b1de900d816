// Lowers arithmetic and comparisons.
#include "lower/unit.h"

// An instruction's operands, and the type that they are worked on in.
typedef struct Operands {
    Ref a, b, c;
    Scalar type;
} Operands;

static bool can_narrow(const Inst *inst) {
    Wide count;
    if (inst->op == OP_SHIFT_LEFT || inst->op == OP_SHIFT_RIGHT)
        return inst_constant(inst->operands[1], &count) && count >= 0 && count < 31;
    return inst->op != OP_MULTIPLY_HIGH && inst->op != OP_RECIPROCAL && inst->op != OP_BITCAST;
}

static Ref emit_float_division(Emitter *emitter, Operands in) {
    Unit *unit = emitter->unit;
    if (unit->on_gpu && in.type == SCALAR_F32 && emitter->body->kernel->fast_math)
        return call_intrinsic(unit, "llvm.nvvm.div.full.ftz", NULL, 2, (Ref[]){in.a, in.b});
    return LLVMBuildFDiv(unit->builder, in.a, in.b, "");
}

// The machine's division must see neither 0 nor, for the most negative value's sake, -1.
static Ref emit_division(Emitter *emitter, const Inst *inst, Operands in) {
    LLVMBuilderRef builder = emitter->builder;
    bool is_quotient = inst->op == OP_DIVIDE;
    if (scalar_is_float(in.type))
        return emit_float_division(emitter, in);
    LLVMTypeRef type = LLVMTypeOf(in.b);
    bool has_signs = scalar_is_signed(in.type) && !inst->exact;
    Ref unfit = LLVMBuildIsNull(builder, in.b, "");
    if (has_signs) {
        Ref negates = LLVMBuildICmp(builder, LLVMIntEQ, in.b, LLVMConstAllOnes(type), "");
        in.a = LLVMBuildSelect(builder, negates, LLVMBuildNeg(builder, in.a, ""), in.a, "");
        unfit = LLVMBuildOr(builder, unfit, negates, "");
    }
    if (!inst->exact)
        in.b = LLVMBuildSelect(builder, unfit, LLVMConstInt(type, 1, false), in.b, "");
    LLVMOpcode opcode = has_signs     ? (is_quotient ? LLVMSDiv : LLVMSRem)
                        : is_quotient ? LLVMUDiv
                                      : LLVMURem;
    return LLVMBuildBinOp(builder, opcode, in.a, in.b, "");
}

static Ref emit_ring_operation(Emitter *emitter, const Inst *inst, Operands in, LLVMOpcode integer,
                               LLVMOpcode real) {
    bool is_float = scalar_is_float(in.type);
    Ref result = LLVMBuildBinOp(emitter->builder, is_float ? real : integer, in.a, in.b, "");
    if (inst->exact && LLVMIsAInstruction(result))
        (scalar_is_signed(in.type) ? LLVMSetNSW : LLVMSetNUW)(result, true);
    return result;
}

static Ref emit_high_product(Unit *unit, Operands in) {
    LLVMBuilderRef builder = unit->builder;
    unsigned bits = (unsigned)scalar_bits(in.type);
    bool is_signed = scalar_is_signed(in.type);
    LLVMTypeRef wide = LLVMIntTypeInContext(unit->context, 2 * bits);
    Ref product = LLVMBuildMul(builder, LLVMBuildIntCast2(builder, in.a, wide, is_signed, ""),
                               LLVMBuildIntCast2(builder, in.b, wide, is_signed, ""), "");
    return LLVMBuildTrunc(builder,
                          LLVMBuildLShr(builder, product, LLVMConstInt(wide, bits, false), ""),
                          LLVMTypeOf(in.a), "");
}

static Ref emit_reciprocal(Unit *unit, Ref divisor) {
    LLVMTypeRef wide = LLVMInt128TypeInContext(unit->context);
    Ref quotient = LLVMBuildUDiv(unit->builder, LLVMConstAllOnes(wide),
                                 LLVMBuildZExt(unit->builder, divisor, wide, ""), "");
    return LLVMBuildTrunc(unit->builder, quotient, unit->i64, "");
}

Ref emit_extreme(Unit *unit, bool is_min, Scalar type, Ref left, Ref right) {
    const char *name = scalar_is_float(type)    ? (is_min ? "llvm.minimumnum" : "llvm.maximumnum")
                       : scalar_is_signed(type) ? (is_min ? "llvm.smin" : "llvm.smax")
                                                : (is_min ? "llvm.umin" : "llvm.umax");
    return call_intrinsic(unit, name, LLVMTypeOf(left), 2, (Ref[]){left, right});
}

static Ref emit_comparison(LLVMBuilderRef builder, Operands in, LLVMRealPredicate real,
                           LLVMIntPredicate with_sign, LLVMIntPredicate without) {
    if (scalar_is_float(in.type))
        return LLVMBuildFCmp(builder, real, in.a, in.b, "");
    return LLVMBuildICmp(builder, scalar_is_signed(in.type) ? with_sign : without, in.a, in.b, "");
}

static Ref emit_negation(Unit *unit, Operands in) {
    if (in.type == SCALAR_BF16 || scalar_is_fp8(in.type))
        return LLVMBuildXor(unit->builder, in.a,
                            LLVMConstInt(LLVMTypeOf(in.a), 1U << (scalar_bits(in.type) - 1), false),
                            "");
    return LLVMBuildFNeg(unit->builder, in.a, "");
}

// LLVM 22 turns `count < 64 ? x << count : 0` into one PTX shift, which sees only the low half of a
// 64-bit count. A move, which ptxas drops, hides the count from that rule.
static Ref hide_count(Unit *unit, Ref count) {
    if (!unit->on_gpu || LLVMIsConstant(count))
        return count;
    Ref word = LLVMBuildIntCast2(unit->builder, count, unit->i32, false, "");
    word = call_intrinsic(unit, "llvm.nvvm.move.i32", NULL, 1, &word);
    return LLVMBuildIntCast2(unit->builder, word, LLVMTypeOf(count), false, "");
}

static Ref emit_operation(Emitter *emitter, const Inst *inst, Operands in) {
    Unit *unit = emitter->unit;
    LLVMBuilderRef builder = emitter->builder;
    if (inst->op == OP_SHIFT_LEFT || inst->op == OP_SHIFT_RIGHT)
        in.b = hide_count(unit, in.b);
    switch ((int)inst->op) {
    case OP_ADD: return emit_ring_operation(emitter, inst, in, LLVMAdd, LLVMFAdd);
    case OP_SUBTRACT: return emit_ring_operation(emitter, inst, in, LLVMSub, LLVMFSub);
    case OP_MULTIPLY: return emit_ring_operation(emitter, inst, in, LLVMMul, LLVMFMul);
    case OP_SHIFT_LEFT: return emit_ring_operation(emitter, inst, in, LLVMShl, LLVMShl);
    case OP_SHIFT_RIGHT:
        return LLVMBuildBinOp(builder, scalar_is_signed(in.type) ? LLVMAShr : LLVMLShr, in.a, in.b,
                              "");
    case OP_DIVIDE:
    case OP_REMAINDER: return emit_division(emitter, inst, in);
    case OP_AND: return LLVMBuildAnd(builder, in.a, in.b, "");
    case OP_OR: return LLVMBuildOr(builder, in.a, in.b, "");
    case OP_XOR: return LLVMBuildXor(builder, in.a, in.b, "");
    case OP_MIN:
    case OP_MAX: return emit_extreme(unit, inst->op == OP_MIN, in.type, in.a, in.b);
    case OP_MULTIPLY_HIGH: return emit_high_product(unit, in);
    case OP_RECIPROCAL: return emit_reciprocal(unit, in.a);
    case OP_NEGATE: return emit_negation(unit, in);
    case OP_NOT: return LLVMBuildNot(builder, in.a, "");
    case OP_EQUAL: return emit_comparison(builder, in, LLVMRealOEQ, LLVMIntEQ, LLVMIntEQ);
    case OP_LESS: return emit_comparison(builder, in, LLVMRealOLT, LLVMIntSLT, LLVMIntULT);
    case OP_LESS_EQUAL: return emit_comparison(builder, in, LLVMRealOLE, LLVMIntSLE, LLVMIntULE);
    case OP_BELOW: return LLVMBuildICmp(builder, LLVMIntULT, in.a, in.b, "");
    case OP_SELECT: return LLVMBuildSelect(builder, in.a, in.b, in.c, "");
    case OP_CONVERT: return emit_conversion(unit, in.a, in.type, inst->type);
    case OP_BITCAST: return LLVMBuildBitCast(builder, in.a, value_type(unit, inst->type), "");
    default: return LLVMBuildExtractElement(builder, in.a, constant_i32(unit, inst->element), "");
    }
}

Ref emit_on_values(Emitter *emitter, const Inst *inst, const Ref *operands) {
    Scalar type = inst->operands[inst->count - 1]->type;
    return emit_operation(emitter, inst, (Operands){operands[0], operands[1], operands[2], type});
}

Ref emit_arithmetic(Emitter *emitter, const Inst *inst) {
    Unit *unit = emitter->unit;
    bool narrows = inst->narrow && can_narrow(inst);
    Ref operands[3] = {0};
    for (int i = 0; i < inst->count; i++) {
        operands[i] = value_of(emitter, inst->operands[i]);
        if (narrows && LLVMTypeOf(operands[i]) == unit->i64)
            operands[i] = LLVMBuildTrunc(unit->builder, operands[i], unit->i32, "");
    }
    Scalar type = narrows ? SCALAR_I32 : inst->operands[inst->count - 1]->type;
    Ref result =
        emit_operation(emitter, inst, (Operands){operands[0], operands[1], operands[2], type});
    if (!narrows || !inst_is_integer(inst))
        return result;
    return LLVMBuildIntCast2(unit->builder, result, value_type(unit, inst->type),
                             inst->range.low < 0, "");
}

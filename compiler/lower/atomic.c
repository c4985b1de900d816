// Lowers atomics, which are relaxed and reach as far as their memory does.
#include "lower/unit.h"

#include <string.h>

typedef struct Atomic {
    Emitter *emitter;
    const Inst *inst;
    Ref address, operand, desired;
    LLVMTypeRef bits; // an integer of the element's size
} Atomic;

static void set_scope(const Unit *unit, Ref instruction, const char *scope) {
    if (unit->on_gpu && scope)
        LLVMSetAtomicSyncScopeID(instruction,
                                 LLVMGetSyncScopeID(unit->context, scope, strlen(scope)));
}

void emit_fence(Unit *unit, const char *scope) {
    set_scope(unit,
              LLVMBuildFence(unit->builder, LLVMAtomicOrderingSequentiallyConsistent, false, ""),
              scope);
}

static Ref scoped(const Atomic *atomic, Ref instruction) {
    set_scope(atomic->emitter->unit, instruction,
              atomic->inst->memory->space == SPACE_SHARED ? "block" : "device");
    return instruction;
}

static Ref as_bits(const Atomic *atomic, Ref value) {
    return LLVMBuildBitCast(atomic->emitter->builder, value, atomic->bits, "");
}

static Ref from_bits(const Atomic *atomic, Ref bits) {
    return LLVMBuildBitCast(atomic->emitter->builder, bits,
                            value_type(atomic->emitter->unit, atomic->inst->type), "");
}

static Ref add_floats(Unit *unit, Scalar type, Ref left, Ref right, bool subtracts) {
    Scalar wide = type == SCALAR_F64 ? SCALAR_F64 : SCALAR_F32;
    Ref sum = LLVMBuildBinOp(unit->builder, subtracts ? LLVMFSub : LLVMFAdd,
                             emit_conversion(unit, left, type, wide),
                             emit_conversion(unit, right, type, wide), "");
    return emit_conversion(unit, sum, wide, type);
}

// What the element becomes.
static Ref updated(const Atomic *atomic, Ref old) {
    Unit *unit = atomic->emitter->unit;
    Primitive which = atomic->inst->primitive;
    Scalar type = atomic->inst->type;
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the gaps are never read
    static const LLVMOpcode opcodes[] = {[PRIMITIVE_ATOMIC_ADD] = LLVMAdd,
                                         [PRIMITIVE_ATOMIC_SUB] = LLVMSub,
                                         [PRIMITIVE_ATOMIC_AND] = LLVMAnd,
                                         [PRIMITIVE_ATOMIC_OR] = LLVMOr,
                                         [PRIMITIVE_ATOMIC_XOR] = LLVMXor};
    if (which == PRIMITIVE_ATOMIC_MIN || which == PRIMITIVE_ATOMIC_MAX)
        return emit_extreme(unit, which == PRIMITIVE_ATOMIC_MIN, type, old, atomic->operand);
    if (which == PRIMITIVE_ATOMIC_CAS) {
        Ref same = LLVMBuildICmp(unit->builder, LLVMIntEQ, as_bits(atomic, old),
                                 as_bits(atomic, atomic->operand), "");
        return LLVMBuildSelect(unit->builder, same, atomic->desired, old, "");
    }
    if (!primitive_is(which, COMBINES_PLACE))
        return atomic->operand;
    if (scalar_is_float(type))
        return add_floats(unit, type, old, atomic->operand, which == PRIMITIVE_ATOMIC_SUB);
    return LLVMBuildBinOp(unit->builder, opcodes[which], old, atomic->operand, "");
}

static Ref emit_unshared(const Atomic *atomic) {
    Unit *unit = atomic->emitter->unit;
    Ref old =
        LLVMBuildLoad2(unit->builder, value_type(unit, atomic->inst->type), atomic->address, "");
    set_alias_class(unit, old, "memory", atomic->inst->memory->alias->id);
    if (atomic->operand)
        set_alias_class(unit, LLVMBuildStore(unit->builder, updated(atomic, old), atomic->address),
                        "memory", atomic->inst->memory->alias->id);
    return old;
}

static Ref relaxed(const Atomic *atomic, Ref access) {
    LLVMSetOrdering(access, LLVMAtomicOrderingMonotonic);
    return scoped(atomic, access);
}

static Ref compare_and_swap(const Atomic *atomic, Ref expected, Ref desired) {
    return scoped(atomic, LLVMBuildAtomicCmpXchg(
                              atomic->emitter->builder, atomic->address, as_bits(atomic, expected),
                              as_bits(atomic, desired), LLVMAtomicOrderingMonotonic,
                              LLVMAtomicOrderingMonotonic, false));
}

static Ref emit_retrying(const Atomic *atomic) {
    LLVMBuilderRef builder = atomic->emitter->builder;
    LLVMBasicBlockRef from[] = {LLVMGetInsertBlock(builder), new_block(atomic->emitter)};
    Ref seen[] = {relaxed(atomic, LLVMBuildLoad2(builder, atomic->bits, atomic->address, "")),
                  NULL};
    LLVMBuildBr(builder, from[1]);
    LLVMPositionBuilderAtEnd(builder, from[1]);
    Ref bits = LLVMBuildPhi(builder, atomic->bits, "");
    Ref old = from_bits(atomic, bits);
    Ref outcome = compare_and_swap(atomic, old, updated(atomic, old));
    seen[1] = LLVMBuildExtractValue(builder, outcome, 0, "");
    LLVMAddIncoming(bits, seen, from, 2);
    branch_unless(atomic->emitter, LLVMBuildExtractValue(builder, outcome, 1, ""), from[1]);
    return old;
}

static Ref modify(const Atomic *atomic, LLVMAtomicRMWBinOp op, Ref operand) {
    return scoped(atomic, LLVMBuildAtomicRMW(atomic->emitter->builder, op, atomic->address, operand,
                                             LLVMAtomicOrderingMonotonic, false));
}

static Ref add_brain_floats(const Atomic *atomic) {
    Unit *unit = atomic->emitter->unit;
    Ref operand = LLVMBuildBitCast(unit->builder, atomic->operand,
                                   LLVMBFloatTypeInContext(unit->context), "");
    if (atomic->inst->primitive == PRIMITIVE_ATOMIC_SUB)
        operand = LLVMBuildFNeg(unit->builder, operand, "");
    return from_bits(atomic, modify(atomic, LLVMAtomicRMWBinOpFAdd, operand));
}

static Ref emit_float_update(const Atomic *atomic) {
    Unit *unit = atomic->emitter->unit;
    Primitive which = atomic->inst->primitive;
    if (!unit->on_gpu || !primitive_is(which, ADDS_TO_PLACE))
        return emit_retrying(atomic);
    if (atomic->inst->type == SCALAR_BF16)
        return unit->machine->architecture->instructions & ADDS_BF16_IN_MEMORY
                   ? add_brain_floats(atomic)
                   : emit_retrying(atomic);
    return modify(atomic, LLVMAtomicRMWBinOpFAdd,
                  which == PRIMITIVE_ATOMIC_SUB ? LLVMBuildFNeg(unit->builder, atomic->operand, "")
                                                : atomic->operand);
}

static LLVMAtomicRMWBinOp integer_operation(Primitive which, bool is_signed) {
    static const LLVMAtomicRMWBinOp operations[] = {
        [PRIMITIVE_ATOMIC_ADD] = LLVMAtomicRMWBinOpAdd,
        [PRIMITIVE_ATOMIC_SUB] = LLVMAtomicRMWBinOpSub,
        [PRIMITIVE_ATOMIC_MIN] = LLVMAtomicRMWBinOpMin,
        [PRIMITIVE_ATOMIC_MAX] = LLVMAtomicRMWBinOpMax,
        [PRIMITIVE_ATOMIC_AND] = LLVMAtomicRMWBinOpAnd,
        [PRIMITIVE_ATOMIC_OR] = LLVMAtomicRMWBinOpOr,
        [PRIMITIVE_ATOMIC_XOR] = LLVMAtomicRMWBinOpXor,
        [PRIMITIVE_ATOMIC_EXCHANGE] = LLVMAtomicRMWBinOpXchg,
    };
    if (!is_signed && (which == PRIMITIVE_ATOMIC_MIN || which == PRIMITIVE_ATOMIC_MAX))
        return which == PRIMITIVE_ATOMIC_MIN ? LLVMAtomicRMWBinOpUMin : LLVMAtomicRMWBinOpUMax;
    return operations[which];
}

static void emit_reduction(Unit *unit, const char *operation, Ref address, Ref bits) {
    const char *code = arena_printf(unit->arena, "red.relaxed.gpu.global.%s [$0], $1;", operation);
    const char *constraints = LLVMTypeOf(bits) == unit->i32 ? "l,r,~{memory}" : "l,l,~{memory}";
    LLVMTypeRef type = LLVMFunctionType(
        unit->nothing, (LLVMTypeRef[]){LLVMTypeOf(address), LLVMTypeOf(bits)}, 2, false);
    Ref update = LLVMGetInlineAsm(type, code, strlen(code), constraints, strlen(constraints), true,
                                  false, LLVMInlineAsmDialectATT, false);
    LLVMBuildCall2(unit->builder, type, update, (Ref[]){address, bits}, 2, "");
}

static Ref from_lane(Unit *unit, Ref lanes, Ref value, Ref lane) {
    return call_intrinsic(unit, "llvm.nvvm.shfl.sync.idx.i32", NULL, 4,
                          (Ref[]){lanes, value, lane, constant_i32(unit, WARP_SIZE - 1)});
}

// The GPU adds 16-bit floats only in pairs, and makes a loop of compare-and-swap for one alone. So
// neighbouring lanes that have the two halves of a word join them. Zero cannot stand for a missing
// half, since adding it would change a NaN's bits.
static bool add_in_pairs(const Atomic *atomic) {
    Emitter *emitter = atomic->emitter;
    Unit *unit = emitter->unit;
    LLVMBuilderRef builder = unit->builder;
    const Inst *inst = atomic->inst;
    if (!unit->on_gpu || inst->used || inst->memory->space != SPACE_GLOBAL ||
        !primitive_is(inst->primitive, ADDS_TO_PLACE) ||
        !(inst->type == SCALAR_F16 ||
          (inst->type == SCALAR_BF16 &&
           unit->machine->architecture->instructions & ADDS_BF16_IN_MEMORY)))
        return false;
    Ref lanes = call_intrinsic(unit, "llvm.nvvm.activemask", NULL, 0, NULL);
    Ref address = LLVMBuildPtrToInt(builder, atomic->address, unit->i64, "");
    Ref low = LLVMBuildTrunc(builder, address, unit->i32, "");
    Ref high = LLVMBuildTrunc(builder, LLVMBuildLShr(builder, address, constant_i64(unit, 32), ""),
                              unit->i32, "");
    Ref half = LLVMBuildAnd(builder, low, constant_i32(unit, 2), "");
    // A low half looks at the next lane, and a high half at the one before.
    Ref lane = call_intrinsic(unit, "llvm.nvvm.read.ptx.sreg.laneid", NULL, 0, NULL);
    Ref step = LLVMBuildSub(builder, constant_i32(unit, 1), half, "");
    Ref beside = LLVMBuildAnd(builder, LLVMBuildAdd(builder, lane, step, ""),
                              constant_i32(unit, WARP_SIZE - 1), "");
    Ref value = LLVMBuildZExt(builder, as_bits(atomic, atomic->operand), unit->i32, "");
    if (inst->primitive == PRIMITIVE_ATOMIC_SUB)
        value = LLVMBuildXor(builder, value, constant_i32(unit, 1 << 15), "");
    Ref other = from_lane(unit, lanes, value, beside);
    Ref differences =
        LLVMBuildOr(builder,
                    LLVMBuildXor(builder, LLVMBuildXor(builder, low, constant_i32(unit, 2), ""),
                                 from_lane(unit, lanes, low, beside), ""),
                    LLVMBuildXor(builder, high, from_lane(unit, lanes, high, beside), ""), "");
    Ref is_there = LLVMBuildTrunc(builder, LLVMBuildLShr(builder, lanes, beside, ""), unit->i1, "");
    Ref is_paired = LLVMBuildSelect(builder, is_there, LLVMBuildIsNull(builder, differences, ""),
                                    LLVMConstNull(unit->i1), "");
    LLVMBasicBlockRef paired = new_block(emitter);
    LLVMBasicBlockRef adds = new_block(emitter);
    LLVMBasicBlockRef alone = new_block(emitter);
    LLVMBasicBlockRef done = new_block(emitter);
    LLVMBuildCondBr(builder, is_paired, paired, alone);
    LLVMPositionBuilderAtEnd(builder, paired);
    LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, half, ""), adds, done);
    LLVMPositionBuilderAtEnd(builder, adds);
    emit_reduction(
        unit, inst->type == SCALAR_F16 ? "add.noftz.f16x2" : "add.noftz.bf16x2", atomic->address,
        LLVMBuildOr(builder, value, LLVMBuildShl(builder, other, constant_i32(unit, 16), ""), ""));
    LLVMBuildBr(builder, done);
    LLVMPositionBuilderAtEnd(builder, alone);
    emit_float_update(atomic);
    LLVMBuildBr(builder, done);
    LLVMPositionBuilderAtEnd(builder, done);
    return true;
}

// An update whose old value is not needed does not wait for it. ptxas finds those by itself only in
// a kernel with no fence, and a fault's report has one.
static bool emit_without_waiting(const Atomic *atomic) {
    static const char *const names[] = {
        [PRIMITIVE_ATOMIC_ADD] = "add", [PRIMITIVE_ATOMIC_SUB] = "add",
        [PRIMITIVE_ATOMIC_MIN] = "min", [PRIMITIVE_ATOMIC_MAX] = "max",
        [PRIMITIVE_ATOMIC_AND] = "and", [PRIMITIVE_ATOMIC_OR] = "or",
        [PRIMITIVE_ATOMIC_XOR] = "xor"};
    Unit *unit = atomic->emitter->unit;
    const Inst *inst = atomic->inst;
    Primitive which = inst->primitive;
    bool is_float = scalar_is_float(inst->type);
    int bits = scalar_bits(inst->type);
    if (!unit->on_gpu || inst->used || inst->memory->space != SPACE_GLOBAL || bits < 32 ||
        !primitive_is(which, is_float ? ADDS_TO_PLACE : COMBINES_PLACE))
        return false;
    Ref operand = atomic->operand;
    if (which == PRIMITIVE_ATOMIC_SUB)
        operand = (is_float ? LLVMBuildFNeg : LLVMBuildNeg)(unit->builder, operand, "");
    bool is_signed = primitive_is(which, BOUNDS_PLACE) && scalar_is_signed(inst->type);
    const char *kind = is_float                           ? "f"
                       : primitive_is(which, MASKS_PLACE) ? "b"
                       : is_signed                        ? "s"
                                                          : "u";
    emit_reduction(unit, arena_printf(unit->arena, "%s.%s%d", names[which], kind, bits),
                   atomic->address, as_bits(atomic, operand));
    return true;
}

Ref emit_atomic(Emitter *emitter, const Inst *inst) {
    Unit *unit = emitter->unit;
    Primitive which = inst->primitive;
    Space space = inst->memory->space;
    int first = inst->memory->rank + 1;
    Atomic atomic = {emitter,
                     inst,
                     address_of(emitter, inst),
                     inst->count > first ? value_of(emitter, inst->operands[first]) : NULL,
                     inst->count > first + 1 ? value_of(emitter, inst->operands[first + 1]) : NULL,
                     value_type(unit, unsigned_of_size(scalar_info[inst->type].size))};
    // On the CPU one core runs the whole block.
    if (space != SPACE_GLOBAL && !(space == SPACE_SHARED && unit->on_gpu))
        return emit_unshared(&atomic);
    if (emit_without_waiting(&atomic) || add_in_pairs(&atomic))
        return NULL;
    if (which == PRIMITIVE_ATOMIC_LOAD)
        return from_bits(&atomic, relaxed(&atomic, LLVMBuildLoad2(unit->builder, atomic.bits,
                                                                  atomic.address, "")));
    if (which == PRIMITIVE_ATOMIC_STORE)
        return relaxed(&atomic, LLVMBuildStore(unit->builder, as_bits(&atomic, atomic.operand),
                                               atomic.address));
    if (which == PRIMITIVE_ATOMIC_CAS)
        return from_bits(
            &atomic,
            LLVMBuildExtractValue(
                unit->builder, compare_and_swap(&atomic, atomic.operand, atomic.desired), 0, ""));
    if (scalar_is_float(inst->type) && which != PRIMITIVE_ATOMIC_EXCHANGE)
        return emit_float_update(&atomic);
    return from_bits(&atomic,
                     modify(&atomic, integer_operation(which, scalar_is_signed(inst->type)),
                            as_bits(&atomic, atomic.operand)));
}

// Lowers a math function of the prelude so that it works on several lanes at once. An `if` runs
// when any lane takes it, and sets registers only in those that do. Each lane sees the same
// operations whatever their number, so the bits of its result do not depend on that.
#include "lower/unit.h"

#include <stdlib.h>
#include <string.h>

// The branches that an instruction is in.
typedef struct Branches {
    const Inst *condition;
    bool holds;
    const struct Branches *outer;
} Branches;

typedef struct Widener {
    Unit *unit;
    Ref function;
    unsigned lanes;
    Ref wanted; // the lanes whose results are used, or NULL for all
    Map values, registers;
} Widener;

static LLVMTypeRef lanes_of(const Widener *widener, Scalar type) {
    LLVMTypeRef lane = value_type(widener->unit, type);
    return widener->lanes > 1 ? LLVMVectorType(lane, widener->lanes) : lane;
}

static Ref in_each_lane(const Widener *widener, Ref constant) {
    Ref *lanes = NEW_ARRAY(widener->unit->arena, Ref, widener->lanes);
    for (unsigned i = 0; i < widener->lanes; i++)
        lanes[i] = constant;
    return widener->lanes > 1 ? LLVMConstVector(lanes, widener->lanes) : constant;
}

static LLVMBasicBlockRef add_block(const Widener *widener) {
    return LLVMAppendBasicBlockInContext(widener->unit->context, widener->function, "");
}

static Ref widen_pure(Widener *widener, const Inst *inst);

// A condition is worked out again wherever it is used. LLVM would pack one that lives across a
// branch into bytes, and do so before the branch.
static Ref operand(Widener *widener, const Inst *inst) {
    if (inst->op == OP_CONSTANT)
        return in_each_lane(widener, emit_constant(widener->unit, inst));
    if (inst->type == SCALAR_BOOL && inst_is_pure(inst))
        return widen_pure(widener, inst);
    return map_get(&widener->values, inst);
}

static Ref call_for_each_lane(Widener *widener, const Inst *inst, Ref *operands) {
    Unit *unit = widener->unit;
    LLVMBuilderRef builder = unit->builder;
    if (widener->lanes == 1)
        return call_libm(unit, inst, operands);
    LLVMBasicBlockRef before = LLVMGetInsertBlock(builder);
    LLVMBasicBlockRef loop = add_block(widener), after = add_block(widener);
    LLVMBuildBr(builder, loop);
    LLVMPositionBuilderAtEnd(builder, loop);
    Ref lane = LLVMBuildPhi(builder, unit->i32, "");
    Ref so_far = LLVMBuildPhi(builder, LLVMTypeOf(operands[0]), "");
    Ref first = operands[0];
    for (int i = 0; i < inst->count; i++)
        operands[i] = LLVMBuildExtractElement(builder, i ? operands[i] : so_far, lane, "");
    Ref result = LLVMBuildInsertElement(builder, so_far, call_libm(unit, inst, operands), lane, "");
    Ref next = LLVMBuildAdd(builder, lane, constant_i32(unit, 1), "");
    LLVMAddIncoming(lane, (Ref[]){constant_i32(unit, 0), next}, (LLVMBasicBlockRef[]){before, loop},
                    2);
    LLVMAddIncoming(so_far, (Ref[]){first, result}, (LLVMBasicBlockRef[]){before, loop}, 2);
    LLVMBuildCondBr(
        builder, LLVMBuildICmp(builder, LLVMIntULT, next, constant_i32(unit, widener->lanes), ""),
        loop, after);
    LLVMPositionBuilderAtEnd(builder, after);
    return result;
}

static Ref widen_pure(Widener *widener, const Inst *inst) {
    Unit *unit = widener->unit;
    LLVMTypeRef type = lanes_of(widener, inst->type);
    Ref operands[3] = {0};
    for (int i = 0; i < inst->count; i++)
        operands[i] = operand(widener, inst->operands[i]);
    if (inst_does(inst, OP_MATH, IN_LIBRARY))
        return call_for_each_lane(widener, inst, operands);
    if (inst->op == OP_MATH)
        return call_intrinsic(unit, math_intrinsic(inst->primitive), type, inst->count, operands);
    if (inst->op != OP_CONVERT && inst->op != OP_BITCAST)
        return emit_on_values(&(Emitter){.unit = unit, .builder = unit->builder}, inst, operands);
    // No float becomes an integer, and no unsigned integer is converted.
    LLVMOpcode opcode =
        inst->op == OP_BITCAST ? LLVMBitCast : LLVMGetCastOpcode(operands[0], true, type, true);
    return LLVMBuildCast(unit->builder, opcode, operands[0], type, "");
}

static Ref lanes_under(Widener *widener, const Branches *guard) {
    LLVMBuilderRef builder = widener->unit->builder;
    Ref own = operand(widener, guard->condition);
    own = guard->holds ? own : LLVMBuildNot(builder, own, "");
    return guard->outer ? LLVMBuildAnd(builder, own, lanes_under(widener, guard->outer), "") : own;
}

// Joins the vectors first, since x86 would otherwise pack all their lanes into bytes.
static Ref any_lane(const Widener *widener, Ref bits) {
    Unit *unit = widener->unit;
    LLVMTypeRef real = LLVMGetElementType(LLVMTypeOf(LLVMGetFirstParam(widener->function)));
    bool is_single = LLVMGetTypeKind(real) == LLVMFloatTypeKind;
    Ref words = LLVMBuildSExt(
        unit->builder, bits, LLVMVectorType(is_single ? unit->i32 : unit->i64, widener->lanes), "");
    for (unsigned half = widener->lanes / 2; half >= (is_single ? 8 : 4); half /= 2)
        words = LLVMBuildOr(unit->builder, take_lanes(unit, words, words, 0, half),
                            take_lanes(unit, words, words, half, half), "");
    bits = LLVMBuildICmp(unit->builder, LLVMIntSLT, words, LLVMConstNull(LLVMTypeOf(words)), "");
    return call_intrinsic(unit, "llvm.vector.reduce.or", LLVMTypeOf(bits), 1, &bits);
}

static void widen_region(Widener *widener, const Region *region, const Branches *guard);

static void widen_branch(Widener *widener, const Region *region, const Branches *guard) {
    Unit *unit = widener->unit;
    if (!region->count)
        return;
    Ref any = lanes_under(widener, guard);
    if (widener->wanted)
        any = LLVMBuildAnd(unit->builder, any, widener->wanted, "");
    any = widener->lanes > 1 ? any_lane(widener, any) : any;
    LLVMBasicBlockRef taken = add_block(widener), after = add_block(widener);
    weigh_branch(unit, LLVMBuildCondBr(unit->builder, any, taken, after), 1, 1000);
    LLVMPositionBuilderAtEnd(unit->builder, taken);
    widen_region(widener, region, guard);
    LLVMBuildBr(unit->builder, after);
    LLVMPositionBuilderAtEnd(unit->builder, after);
}

static Ref read_register(Widener *widener, const Register *reg) {
    return LLVMBuildLoad2(widener->unit->builder, lanes_of(widener, reg->type),
                          map_get(&widener->registers, reg), "");
}

static void write_register(Widener *widener, const Inst *set, const Branches *guard) {
    LLVMBuilderRef builder = widener->unit->builder;
    Ref value = operand(widener, set->operands[0]);
    if (guard && widener->lanes > 1)
        value = LLVMBuildSelect(builder, lanes_under(widener, guard), value,
                                read_register(widener, set->reg), "");
    LLVMBuildStore(builder, value, map_get(&widener->registers, set->reg));
}

// Of a parameter, or of a coefficient.
static Ref widen_load(Widener *widener, const Inst *load) {
    const Memory *memory = load->memory;
    if (memory->space != SPACE_CONSTANT)
        return LLVMGetParam(widener->function, (unsigned)memory->parameter);
    Wide offset;
    if (!inst_constant(load->operands[0], &offset))
        abort();
    union {
        float single;
        double wide;
    } value;
    memcpy(&value, memory->data + offset, (size_t)scalar_info[load->type].size);
    return LLVMConstReal(lanes_of(widener, load->type),
                         load->type == SCALAR_F32 ? value.single : value.wide);
}

static void widen_region(Widener *widener, const Region *region, const Branches *guard) {
    LIST_EACH (item, region) {
        const Inst *inst = *item;
        if (inst_is_pure(inst)) {
            if (inst->type != SCALAR_BOOL)
                map_put(&widener->values, inst, widen_pure(widener, inst));
        } else if (inst->op == OP_LOAD) {
            map_put(&widener->values, inst, widen_load(widener, inst));
        } else if (inst->op == OP_GET) {
            map_put(&widener->values, inst, read_register(widener, inst->reg));
        } else if (inst->op == OP_SET) {
            write_register(widener, inst, guard);
        } else if (inst->op == OP_IF) {
            widen_branch(widener, &inst->body, &(Branches){inst->operands[0], true, guard});
            widen_branch(widener, &inst->otherwise, &(Branches){inst->operands[0], false, guard});
        } else if (inst->op == OP_STORE) {
            LLVMBuildRet(widener->unit->builder, operand(widener, inst->operands[inst->count - 1]));
        } else {
            abort(); // the prelude has broken the rules in its cpu_floats.yaml
        }
    }
}

void lower_for_lanes(Unit *unit, const Body *body, Ref function) {
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    Widener widener = {unit, function, 1, NULL, {unit->arena}, {unit->arena}};
    if (LLVMGetTypeKind(result) == LLVMVectorTypeKind)
        widener.lanes = LLVMGetVectorSize(result);
    if (LLVMTypeOf(LLVMGetLastParam(function)) != result)
        widener.wanted = LLVMGetLastParam(function);
    LLVMPositionBuilderAtEnd(unit->builder, add_block(&widener));
    LIST_EACH (reg, &body->registers)
        map_put(&widener.registers, *reg,
                LLVMBuildAlloca(unit->builder, lanes_of(&widener, (*reg)->type), ""));
    widen_region(&widener, &body->root, NULL);
}

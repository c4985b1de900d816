// Lowers what only the GPU has: entries, barriers and warp operations.
#include "lang/limits.h"
#include "lower/unit.h"

#include <string.h>

static Ref emit_shuffle(Emitter *emitter, const Inst *inst) {
    static const char *const modes[] = {[PRIMITIVE_SHUFFLE] = "idx",
                                        [PRIMITIVE_SHUFFLE_UP] = "up",
                                        [PRIMITIVE_SHUFFLE_DOWN] = "down",
                                        [PRIMITIVE_SHUFFLE_XOR] = "bfly"};
    Unit *unit = emitter->unit;
    Ref operands[] = {
        value_of(emitter, inst->operands[2]), value_of(emitter, inst->operands[0]),
        value_of(emitter, inst->operands[1]),
        constant_i32(unit, inst->primitive == PRIMITIVE_SHUFFLE_UP ? 0 : WARP_SIZE - 1)};
    const char *name =
        arena_printf(unit->arena, "llvm.nvvm.shfl.sync.%s.i32", modes[inst->primitive]);
    return call_intrinsic(unit, name, NULL, COUNT_OF(operands), operands);
}

// LLVM would test a bit with a shift, a mask and a comparison. If the masked value is hidden from
// it, ptxas tests up to seven bits of a word with one instruction.
static Ref ballot_condition(Emitter *emitter, const Inst *condition) {
    const Inst *test = condition->op == OP_NOT ? condition->operands[0] : condition;
    Wide compared;
    if (test->op != OP_EQUAL || test->operands[0]->op != OP_AND ||
        !inst_constant(test->operands[1], &compared) || compared != 0 ||
        scalar_bits(test->operands[0]->type) != WARP_SIZE)
        return value_of(emitter, condition);
    LLVMTypeRef type = LLVMFunctionType(emitter->unit->i32, &emitter->unit->i32, 1, false);
    const char *code = "mov.b32 $0, $1;";
    Ref hide = LLVMGetInlineAsm(type, code, strlen(code), "=r,r", strlen("=r,r"), false, false,
                                LLVMInlineAsmDialectATT, false);
    Ref masked = value_of(emitter, test->operands[0]);
    masked = LLVMBuildCall2(emitter->builder, type, hide, &masked, 1, "");
    return (test == condition ? LLVMBuildIsNull : LLVMBuildIsNotNull)(emitter->builder, masked, "");
}

Ref emit_sync(Emitter *emitter, const Inst *inst) {
    Unit *unit = emitter->unit;
    Primitive which = inst->primitive;
    Ref zero = constant_i32(unit, 0);
    if (which == PRIMITIVE_FENCE) {
        emit_fence(unit, "device");
        return NULL;
    }
    if (!unit->on_gpu)
        return emit_pause(emitter, inst);
    if (which == PRIMITIVE_BARRIER)
        return call_intrinsic(unit, "llvm.nvvm.barrier.cta.sync.aligned.all", NULL, 1, &zero);
    if (which == PRIMITIVE_BARRIER_COUNT)
        return call_intrinsic(unit, "llvm.nvvm.barrier.cta.red.popc.aligned.all", NULL, 2,
                              (Ref[]){zero, LLVMConstAllOnes(unit->i1)});
    Ref warp = value_of(emitter, inst->operands[inst->count - 1]);
    if (which == PRIMITIVE_WARP_BARRIER)
        return call_intrinsic(unit, "llvm.nvvm.bar.warp.sync", NULL, 1, &warp);
    if (which == PRIMITIVE_BALLOT)
        return call_intrinsic(unit, "llvm.nvvm.vote.ballot.sync", NULL, 2,
                              (Ref[]){warp, ballot_condition(emitter, inst->operands[0])});
    return emit_shuffle(emitter, inst);
}

static void add_number_attribute(Unit *unit, Ref function, const char *name, int number) {
    add_text_attribute(unit, function, name, arena_printf(unit->arena, "%d", number));
}

// Without a bound, ptxas may take more registers than a block of this size can have. `registers`
// comes first, and libkiln refuses a block that is too large for those that ptxas then took.
static void bound_registers(Unit *unit, Ref function, const Variant *variant) {
    int registers = variant->body->kernel->registers;
    if (variant->scratch.threads <= threads_with_registers(registers))
        add_number_attribute(unit, function, "nvvm.maxntid", variant->scratch.threads);
    if (registers)
        add_number_attribute(unit, function, "nvvm.maxnreg", registers);
    int resident_threads = variant->schedule.resident * variant->scratch.threads;
    if (resident_threads && (!registers || resident_threads <= threads_with_registers(registers)))
        add_number_attribute(unit, function, "nvvm.minctasm", variant->schedule.resident);
}

static void lower_entry(Unit *unit, const KernelPlan *kernel, const Variant *variant) {
    Ref function = LLVMAddFunction(unit->module, variant->entry,
                                   LLVMFunctionType(unit->nothing, &unit->pointer, 1, false));
    LLVMSetFunctionCallConv(function, LLVMPTXKernelCallConv);
    LLVMTypeRef block = LLVMArrayType2(unit->i8, (uint64_t)variant->block_size);
    unsigned by_value = LLVMGetEnumAttributeKindForName("byval", strlen("byval"));
    LLVMAddAttributeAtIndex(function, 1, LLVMCreateTypeAttribute(unit->context, by_value, block));
    LLVMSetParamAlignment(LLVMGetParam(function, 0), (unsigned)variant->block_alignment);
    // TMA reads its maps where the launch left them, and cannot read a copy.
    if (variant->block_alignment == KILN_RT_MAP_ALIGNMENT)
        LLVMAddAttributeAtIndex(function, 1,
                                LLVMCreateStringAttribute(unit->context, "nvvm.grid_constant",
                                                          strlen("nvvm.grid_constant"), "", 0));
    add_attribute(unit, function, LLVMAttributeFunctionIndex, "convergent");
    bound_registers(unit, function, variant);
    Emitter emitter = emitter_open(unit, kernel, variant, function);
    emitter.block = LLVMGetParam(function, 0);
    emit_body(&emitter);
    InstList calls = calls_past_budget(unit->arena, variant);
    unsigned no_inline = LLVMGetEnumAttributeKindForName("noinline", strlen("noinline"));
    LIST_EACH (call, &calls)
        LLVMAddCallSiteAttribute(emitter.values[(*call)->number], LLVMAttributeFunctionIndex,
                                 LLVMCreateEnumAttribute(unit->context, no_inline, 0));
}

void lower_for_gpu(Machine *machine, const Plan *plan, const KernelPlan *kernel) {
    Unit unit = unit_open(machine, plan);
    debug_open(&unit);
    LIST_EACH (variant, &kernel->variants)
        if (is_built_for(*variant, machine->architecture))
            lower_entry(&unit, kernel, *variant);
    debug_close(&unit);
    unit_close(&unit);
}

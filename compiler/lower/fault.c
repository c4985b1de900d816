// Lowers checks: a kernel's raise a fault and stop the thread, and a stub's refuse the call.
#include "lower/unit.h"

#include <kiln/abi.h>
#include <stddef.h>

enum { FIRST_VALUE = 3, FAULT_ARGUMENTS = FIRST_VALUE + KILN_RT_VALUES + 1 };

static LLVMTypeRef device_pointer(const Unit *unit) {
    return LLVMPointerTypeInContext(unit->context,
                                    unit->on_gpu ? SPACE_GLOBAL_ID : SPACE_GENERIC_ID);
}

// raise(fault, messages, number, values..., position) fills in the report, if this is the queue's
// first fault.
static Ref raise_function(Unit *unit) {
    Ref function = LLVMGetNamedFunction(unit->module, "kiln_raise");
    if (function)
        return function;
    LLVMBuilderRef builder = unit->builder;
    LLVMTypeRef types[FAULT_ARGUMENTS] = {device_pointer(unit)};
    for (int i = 1; i < FAULT_ARGUMENTS; i++)
        types[i] = unit->i64;
    function = LLVMAddFunction(unit->module, "kiln_raise",
                               LLVMFunctionType(unit->nothing, types, FAULT_ARGUMENTS, false));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    add_attribute(unit, function, LLVMAttributeFunctionIndex,
                  unit->on_gpu ? "alwaysinline" : "noinline");
    add_attribute(unit, function, LLVMAttributeFunctionIndex, "nounwind");
    LLVMBasicBlockRef here = LLVMGetInsertBlock(builder);
    LLVMBasicBlockRef blocks[3];
    for (int i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = LLVMAppendBasicBlockInContext(unit->context, function, "");
    LLVMPositionBuilderAtEnd(builder, blocks[0]);
    Ref fault = LLVMGetParam(function, 0);
    Ref before = LLVMBuildAtomicRMW(builder, LLVMAtomicRMWBinOpXchg, fault, constant_i32(unit, 1),
                                    LLVMAtomicOrderingMonotonic, false);
    LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, before, ""), blocks[1], blocks[2]);
    LLVMPositionBuilderAtEnd(builder, blocks[1]);
    Ref report = load_at(unit, types[0], fault, offsetof(kiln_rt_fault, report));
    for (unsigned i = 0; i < KILN_RT_VALUES; i++)
        store_at(unit, LLVMGetParam(function, FIRST_VALUE + i), report,
                 (int64_t)(offsetof(kiln_rt_report, values) + i * sizeof(uint64_t)));
    store_at(unit, LLVMGetParam(function, FAULT_ARGUMENTS - 1), report,
             offsetof(kiln_rt_report, position));
    store_at(unit, LLVMGetParam(function, 2), report, offsetof(kiln_rt_report, number));
    emit_fence(unit, NULL);
    store_at(unit, LLVMGetParam(function, 1), report, offsetof(kiln_rt_report, messages));
    LLVMBuildBr(builder, blocks[2]);
    LLVMPositionBuilderAtEnd(builder, blocks[2]);
    LLVMBuildRetVoid(builder);
    LLVMPositionBuilderAtEnd(builder, here);
    return function;
}

// All of a function's checks share one block that reports, and each leaves its values for it.
static void open_faults(Emitter *emitter) {
    Unit *unit = emitter->unit;
    emitter->fault = new_block(emitter);
    emitter->fault_message = new_alloca(emitter, unit->i32, 0);
    for (int i = 0; i < COUNT_OF(emitter->fault_values); i++)
        emitter->fault_values[i] = new_alloca(emitter, unit->i64, 0);
}

void emit_check(Emitter *emitter, const Inst *inst) {
    Unit *unit = emitter->unit;
    LLVMBuilderRef builder = emitter->builder;
    if (!emitter->fault)
        open_faults(emitter);
    LLVMBasicBlockRef failed = new_block(emitter);
    branch_unless(emitter, value_of(emitter, inst->operands[0]), failed);
    LLVMBasicBlockRef next = LLVMGetInsertBlock(builder);
    LLVMPositionBuilderAtEnd(builder, failed);
    debug_fault(emitter);
    LLVMBuildStore(builder, constant_i32(unit, message_number(emitter->kernel, inst)),
                   emitter->fault_message);
    for (int i = 1; i < inst->count; i++)
        LLVMBuildStore(
            builder, LLVMBuildBitCast(builder, value_of(emitter, inst->operands[i]), unit->i64, ""),
            emitter->fault_values[i - 1]);
    LLVMBuildBr(builder, emitter->fault);
    LLVMPositionBuilderAtEnd(builder, next);
}

static void refuse_call(Emitter *emitter, Ref message) {
    Unit *unit = emitter->unit;
    Ref values = new_alloca(emitter, LLVMArrayType2(unit->i64, KILN_RT_VALUES), 0);
    for (int i = 0; i < CHECK_VALUES; i++)
        store_at(unit, load_at(unit, unit->i64, emitter->fault_values[i], 0), values,
                 i * (int64_t)sizeof(uint64_t));
    Ref text =
        call_named(unit, "kiln_rt_message", unit->pointer, 2, (Ref[]){unit->messages, message});
    LLVMBuildRet(unit->builder,
                 call_named(unit, "kiln_rt_refuse", unit->i32, 2, (Ref[]){text, values}));
}

static Ref fault_record(Emitter *emitter) {
    return load_at(emitter->unit, device_pointer(emitter->unit), emitter->block,
                   offsetof(kiln_rt_block, fault));
}

static void raise_fault(Emitter *emitter, Ref message) {
    Unit *unit = emitter->unit;
    int rank = emitter->body->kernel->over.count;
    Ref messages = load_at(unit, unit->i64, emitter->block, offsetof(kiln_rt_block, messages));
    Ref arguments[FAULT_ARGUMENTS] = {fault_record(emitter), messages, message};
    Ref *values = arguments + FIRST_VALUE;
    for (int i = 0; i < KILN_RT_VALUES; i++)
        values[i] = i < CHECK_VALUES + rank ? load_at(unit, unit->i64, emitter->fault_values[i], 0)
                                            : constant_i64(unit, 0);
    for (int i = 0; !rank && i < 2 * MAX_GRID_RANK; i++) {
        Ref id =
            coordinate_value(emitter, i < MAX_GRID_RANK ? COORDINATE_LOCAL_ID : COORDINATE_GROUP_ID,
                             i % MAX_GRID_RANK);
        values[CHECK_VALUES + i] = LLVMBuildZExt(unit->builder, id, unit->i64, "");
    }
    arguments[FAULT_ARGUMENTS - 1] =
        unit->on_gpu ? load_at(unit, unit->i64, emitter->block, offsetof(kiln_rt_block, position))
                     : constant_i64(unit, 0);
    call_function(unit, raise_function(unit), FAULT_ARGUMENTS, arguments);
    if (!unit->on_gpu) {
        stop_thread(emitter);
        return;
    }
    call_intrinsic(unit, "llvm.nvvm.exit", NULL, 0, NULL);
    LLVMBuildUnreachable(unit->builder);
}

void finish_faults(Emitter *emitter) {
    Unit *unit = emitter->unit;
    if (!emitter->fault)
        return;
    LLVMPositionBuilderAtEnd(unit->builder, emitter->fault);
    Ref message = LLVMBuildZExt(unit->builder, load_at(unit, unit->i32, emitter->fault_message, 0),
                                unit->i64, "");
    (emitter->variant ? raise_fault : refuse_call)(emitter, message);
}

Ref is_faulted(Emitter *emitter, bool afresh) {
    Unit *unit = emitter->unit;
    Ref raised = load_at(unit, unit->i32, fault_record(emitter), offsetof(kiln_rt_fault, raised));
    if (afresh)
        LLVMSetOrdering(raised, LLVMAtomicOrderingMonotonic);
    return LLVMBuildIsNotNull(unit->builder, raised, "");
}

void emit_watch(Emitter *emitter, const Inst *inst) {
    Unit *unit = emitter->unit;
    if (!unit->on_gpu && inst->yields)
        emit_pause(emitter, inst);
    Ref is_clear = LLVMBuildNot(unit->builder, is_faulted(emitter, inst->afresh), "");
    LLVMBasicBlockRef stop = new_block(emitter);
    branch_unless(emitter, is_clear, stop);
    LLVMBasicBlockRef next = LLVMGetInsertBlock(unit->builder);
    LLVMPositionBuilderAtEnd(unit->builder, stop);
    stop_thread(emitter);
    LLVMPositionBuilderAtEnd(unit->builder, next);
}

// Lowers stubs, and the records through which libkiln knows a kernel.
#include "lower/unit.h"

#include <kiln/abi.h>
#include <stddef.h>
#include <string.h>

// Kernels with loops may run long, so even a few items are worth sharing out.
enum { LOOP_COST = 64 };

static Ref may_equal_row(Unit *unit, const KernelPlan *kernel, int position) {
    const ParameterList *parameters = &kernel->kernel->parameters;
    uint8_t *row = NEW_ARRAY(unit->arena, uint8_t, parameters->count);
    size_t count = 0;
    for (int other = 0; other < parameters->count; other++)
        if (parameters->items[other].access != ACCESS_VALUE)
            row[count++] = kernel->sharing.may_equal[position * parameters->count + other];
    return private_bytes(unit, row, count, 0);
}

// A kiln_rt_signature.
static Ref signature_record(Unit *unit, const KernelPlan *kernel) {
    const ParameterList *parameters = &kernel->kernel->parameters;
    LIST(Ref) buffers = {0};
    for (int i = 0; i < parameters->count; i++) {
        const Parameter *parameter = &parameters->items[i];
        if (parameter->access == ACCESS_VALUE)
            continue;
        int flags =
            (parameter->access == ACCESS_IN || kernel->kernel->is_serial ? 0 : KILN_RT_WRITTEN) |
            (parameter->strided ? KILN_RT_STRIDED : 0);
        Ref members[] = {private_string(unit, parameter->variable->name),
                         may_equal_row(unit, kernel, i),
                         constant_i32(unit, i),
                         constant_i32(unit, parameter->extents.count),
                         constant_i32(unit, parameter->element->size),
                         constant_i32(unit, parameter->element->alignment),
                         constant_i32(unit, flags)};
        list_push(unit->arena, &buffers, constant_record(unit, members, COUNT_OF(members)));
    }
    Ref members[] = {unit->name, constant_array(unit, buffers.items, buffers.count),
                     constant_i32(unit, buffers.count)};
    return private_global(unit, constant_record(unit, members, COUNT_OF(members)), 0, 8);
}

static int64_t item_cost(const Variant *variant) {
    const Body *body = variant->body;
    bool is_over = body->kernel->over.count > 0;
    int own_loops =
        region_count(&body->root, OP_LOOP) - (is_over ? 2 + (variant->schedule.margin > 0) : 0);
    int64_t cost = (int64_t)(body->size / 4 + 1) * (own_loops > 0 ? LOOP_COST : 1) *
                   (is_over ? 1 : variant->scratch.threads);
    if (body->kernel->is_tiled)
        cost *= LOOP_COST;
    for (int axis = 0; has_panels(&variant->schedule) && axis < MAX_RANK; axis++)
        cost *= variant->schedule.axes[axis].batch;
    return cost < INT32_MAX ? cost : INT32_MAX;
}

static Ref map_record(Unit *unit, const Slot *slot) {
    const TensorMap *map = slot->memory->map;
    Ref members[3 + MAX_RANK] = {constant_i32(unit, slot->offset), constant_i32(unit, map->rank),
                                 constant_i32(unit, map->element_size)};
    for (int axis = 0; axis < MAX_RANK; axis++)
        members[3 + axis] = constant_i32(unit, map->box[axis]);
    return constant_record(unit, members, COUNT_OF(members));
}

// A kiln_rt_kernel.
static Ref kernel_record(Unit *unit, const Variant *variant) {
    LIST(Ref) maps = {0};
    LIST_EACH (slot, &variant->slots)
        if (slot->memory && slot->memory->map)
            list_push(unit->arena, &maps, map_record(unit, slot));
    Ref none = LLVMConstNull(unit->pointer);
    const Region *root = &variant->body->root;
    Ref members[] = {unit->code_record,
                     unit->name,
                     variant->target->is_gpu ? private_string(unit, variant->entry) : none,
                     variant->target->is_gpu ? none
                                             : LLVMGetNamedFunction(unit->module, variant->entry),
                     constant_i32(unit, variant->index),
                     constant_i32(unit, variant->block_size),
                     constant_i32(unit, 0),
                     constant_i32(unit, item_cost(variant)),
                     constant_i32(unit, region_has(root, OP_CHECK) || region_has(root, OP_WATCH) ||
                                            region_has(root, OP_FAULTED)),
                     constant_i32(unit, maps.count),
                     constant_array(unit, maps.items, maps.count)};
    return private_global(unit, constant_record(unit, members, COUNT_OF(members)), 0, 8);
}

static Ref argument(Emitter *emitter, int position) {
    return load_at(emitter->unit, emitter->unit->pointer, emitter->block,
                   position * (int64_t)sizeof(void *));
}

static Ref fill_block(Emitter *emitter, const Inst *inst) {
    Unit *unit = emitter->unit;
    const Variant *variant = inst->call->variant;
    Ref block = new_alloca(emitter, LLVMArrayType2(unit->i8, (uint64_t)variant->block_size),
                           (unsigned)variant->block_alignment);
    store_at(unit, unit->messages, block, offsetof(kiln_rt_block, messages));
    for (int i = 0;
         !variant->target->is_gpu && !emitter->body->kernel->over.count && i < 2 * MAX_GRID_RANK;
         i++)
        store_at(unit,
                 LLVMBuildTrunc(unit->builder, value_of(emitter, inst->operands[i]), unit->i32, ""),
                 block, GEOMETRY_OFFSET + i * (int64_t)sizeof(int32_t));
    Inst *const *value = inst->operands + LAUNCH_OPERANDS;
    LIST_EACH (slot, &variant->slots)
        if (slot->input)
            store_at(unit,
                     LLVMBuildZExtOrBitCast(unit->builder, value_of(emitter, *value++),
                                            stored_type(unit, slot->type), ""),
                     block, slot->offset);
        else
            LLVMBuildMemCpy(unit->builder, byte_offset(unit, block, slot->offset), 1,
                            argument(emitter, slot->memory->parameter), 1,
                            constant_i64(unit, slot->memory->map ? (int64_t)sizeof(kiln_rt_buffer)
                                                                 : slot->memory->size));
    return block;
}

// The last operands, as an array.
static Ref gather_sizes(Emitter *emitter, const Inst *inst) {
    Unit *unit = emitter->unit;
    int count = inst->call->sizes;
    Ref sizes = new_alloca(emitter, LLVMArrayType2(unit->i64, (uint64_t)count), 8);
    for (int i = 0; i < count; i++)
        store_at(unit, value_of(emitter, inst->operands[inst->count - count + i]), sizes,
                 i * (int64_t)sizeof(int64_t));
    return sizes;
}

static Ref call_start(Emitter *emitter, const Inst *inst) {
    Unit *unit = emitter->unit;
    Ref launch = new_alloca(emitter, LLVMArrayType2(unit->i64, LAUNCH_OPERANDS), 8);
    for (int i = 0; i < LAUNCH_OPERANDS; i++)
        store_at(unit, value_of(emitter, inst->operands[i]), launch, i * (int64_t)sizeof(int64_t));
    const Variant *variant = inst->call->variant;
    Ref kernel = kernel_record(unit, variant);
    Ref block = fill_block(emitter, inst);
    if (!variant->manifest)
        return call_named(unit, "kiln_rt_start", unit->i32, 4,
                          (Ref[]){emitter->queue, kernel, launch, block});
    Ref arguments[] = {emitter->queue,
                       kernel,
                       launch,
                       block,
                       manifest_record(unit, variant),
                       emitter->block,
                       gather_sizes(emitter, inst)};
    return call_named(unit, "kiln_rt_check_start", unit->i32, COUNT_OF(arguments), arguments);
}

static Ref call_clear(Emitter *emitter, int position) {
    Unit *unit = emitter->unit;
    const Parameter *parameter = &emitter->body->kernel->parameters.items[position];
    Ref arguments[] = {emitter->queue, argument(emitter, position),
                       constant_i32(unit, parameter->extents.count),
                       constant_i32(unit, parameter->element->size)};
    return call_named(unit, "kiln_rt_clear", unit->i32, COUNT_OF(arguments), arguments);
}

static void return_if_failed(Emitter *emitter, Ref status) {
    LLVMBasicBlockRef failed = new_block(emitter);
    branch_unless(emitter, LLVMBuildIsNull(emitter->builder, status, ""), failed);
    LLVMBasicBlockRef next = LLVMGetInsertBlock(emitter->builder);
    LLVMPositionBuilderAtEnd(emitter->builder, failed);
    LLVMBuildRet(emitter->builder, status);
    LLVMPositionBuilderAtEnd(emitter->builder, next);
}

static Ref call_admit(Emitter *emitter) {
    Unit *unit = emitter->unit;
    Ref device = new_alloca(emitter, unit->i32, 0);
    Ref arguments[] = {emitter->queue, signature_record(unit, emitter->kernel), emitter->block,
                       device};
    return_if_failed(emitter,
                     call_named(unit, "kiln_rt_admit", unit->i32, COUNT_OF(arguments), arguments));
    return load_at(unit, unit->i32, device, 0);
}

static Ref call_load(Emitter *emitter, const Variant *variant) {
    Unit *unit = emitter->unit;
    Ref found = new_alloca(emitter, unit->i32, 0);
    Ref arguments[] = {emitter->queue, kernel_record(unit, variant), found};
    return_if_failed(emitter,
                     call_named(unit, "kiln_rt_load", unit->i32, COUNT_OF(arguments), arguments));
    return load_at(unit, unit->i32, found, 0);
}

Ref emit_host_call(Emitter *emitter, const Inst *inst) {
    switch (inst->call->kind) {
    case HOST_ADMIT: return call_admit(emitter);
    case HOST_LOAD: return call_load(emitter, inst->call->variant);
    case HOST_CLEAR: return_if_failed(emitter, call_clear(emitter, inst->call->parameter)); break;
    case HOST_STEP: emit_step(emitter, inst); break;
    case HOST_LAUNCH: return_if_failed(emitter, call_start(emitter, inst)); break;
    }
    return NULL;
}

Ref add_stub_function(const Unit *unit, const char *name) {
    LLVMTypeRef types[] = {unit->pointer, unit->pointer};
    Ref function =
        LLVMAddFunction(unit->module, name, LLVMFunctionType(unit->i32, types, 2, false));
    add_attribute(unit, function, LLVMAttributeFunctionIndex, "nounwind");
    return function;
}

// What programs call. It has libkiln run the stub, which so knows when the call is over.
static void lower_entry(Unit *unit, Ref stub) {
    Ref entry = add_stub_function(unit, unit_entry_symbol);
    LLVMSetVisibility(entry, LLVMHiddenVisibility);
    LLVMPositionBuilderAtEnd(unit->builder,
                             LLVMAppendBasicBlockInContext(unit->context, entry, ""));
    LLVMSetCurrentDebugLocation2(unit->builder, NULL);
    Ref arguments[] = {LLVMGetParam(entry, 0), LLVMGetParam(entry, 1), stub, unit->name};
    Ref status = call_named(unit, "kiln_rt_call", unit->i32, COUNT_OF(arguments), arguments);
    LLVMSetTailCall(status, true);
    LLVMBuildRet(unit->builder, status);
}

static void lower_stub(Unit *unit, const KernelPlan *kernel) {
    Ref function = add_stub_function(
        unit, kernel->is_internal ? unit_entry_symbol
                                  : arena_printf(unit->arena, "%s.stub", kernel->prefix));
    if (!kernel->is_internal)
        LLVMSetLinkage(function, LLVMInternalLinkage);
    // Code that runs once in a call takes nanoseconds either way, and is half of the host's.
    if (!region_has(&kernel->stub->root, OP_LOOP))
        machine_tidy_only(unit->machine, function);
    Emitter emitter = emitter_open(unit, kernel, NULL, function);
    emitter.queue = LLVMGetParam(function, 0);
    emitter.block = LLVMGetParam(function, 1);
    emitter.finished = constant_i32(unit, KILN_OK);
    emit_body(&emitter);
    finish_pipeline(&emitter);
    if (!kernel->is_internal)
        lower_entry(unit, function);
}

static int cpu_level(const Machine *machine) {
    static const char prefix[] = "x86-64-v";
    if (!machine->is_x86 || strncmp(machine->cpu, prefix, strlen(prefix)) != 0)
        return 0;
    return machine->cpu[strlen(prefix)] - '0';
}

// A kiln_rt_code.
static Ref code_record(Unit *unit, const KernelPlan *kernel, ImageKindList images) {
    Ref members[] = {LLVMAddGlobal(unit->module, unit->i8, KILN_IDENTITY_TEXT),
                     constant_i32(unit, cpu_level(unit->machine)),
                     private_string(unit, unit->plan->program->module),
                     import_images(unit, images),
                     constant_i32(unit, images.count),
                     constant_i32(unit, kernel->variants.count),
                     LLVMConstNull(unit->pointer)};
    Ref record = private_global(unit, constant_record(unit, members, COUNT_OF(members)), 0, 8);
    LLVMSetGlobalConstant(record, false);
    return record;
}

ResolutionList lower_for_host(Machine *machine, const Plan *plan, const KernelPlan *kernel,
                              ImageKindList images) {
    Unit unit = unit_open(machine, plan);
    debug_open(&unit);
    unit.name = import_text(&unit, string_bytes(kernel->name));
    unit.messages = import_messages(&unit);
    unit.code_record = code_record(&unit, kernel, images);
    LIST_EACH (variant, &kernel->variants)
        if (!(*variant)->target->is_gpu)
            lower_worker(&unit, kernel, *variant);
    if (kernel->probed)
        lower_worker(&unit, kernel, kernel->probed);
    lower_stub(&unit, kernel);
    keep_cpu_math(&unit);
    debug_close(&unit);
    unit_close(&unit);
    return unit.imports;
}

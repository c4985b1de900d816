// Lowers the calls that tell the check device what a kernel does, and the manifest that they name.
#include "lower/unit.h"

#include <kiln/check.h>

// The pointer that libkiln left at this place at the start of the scratch.
static Ref given_pointer(Emitter *emitter, int place) {
    Unit *unit = emitter->unit;
    Ref pointer = load_at(unit, unit->pointer, emitter->scratch, place * (int64_t)sizeof(void *));
    set_metadata(unit, pointer, "invariant.load", metadata_list(unit, NULL, 0));
    return pointer;
}

static kiln_rt_atomic atomic_kind(Primitive which) {
    return which == PRIMITIVE_ATOMIC_LOAD       ? KILN_RT_ATOMIC_LOAD
           : which == PRIMITIVE_ATOMIC_STORE    ? KILN_RT_ATOMIC_STORE
           : which == PRIMITIVE_ATOMIC_EXCHANGE ? KILN_RT_ATOMIC_EXCHANGE
                                                : KILN_RT_ATOMIC_UPDATE;
}

// Goes on to `next` if marking the bytes as written is all that the write needs.
static void try_marking(Emitter *emitter, const Inst *inst, Ref area, Ref address,
                        LLVMBasicBlockRef next) {
    Unit *unit = emitter->unit;
    LLVMBuilderRef builder = emitter->builder;
    LLVMBasicBlockRef mark = new_block(emitter);
    LLVMBasicBlockRef call = new_block(emitter);
    Ref distance = load_at(unit, unit->i64, area, 0);
    LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, distance, ""), call, mark);
    LLVMPositionBuilderAtEnd(builder, mark);
    Ref marks =
        LLVMBuildAdd(builder, LLVMBuildPtrToInt(builder, address, unit->i64, ""), distance, "");
    LLVMBuildMemSet(builder, LLVMBuildIntToPtr(builder, marks, unit->pointer, ""),
                    LLVMConstInt(unit->i8, 1, false),
                    constant_i64(unit, scalar_info[inst->type].size), 1);
    LLVMBuildBr(builder, next);
    LLVMPositionBuilderAtEnd(builder, call);
}

static void probe_access(Emitter *emitter, const Inst *inst, Ref who) {
    static const char *const names[] = {[PROBE_READ] = "kiln_rt_check_read",
                                        [PROBE_WRITE] = "kiln_rt_check_write",
                                        [PROBE_ATOMIC] = "kiln_rt_check_atomic"};
    Unit *unit = emitter->unit;
    LLVMBuilderRef builder = emitter->builder;
    const Probe *probe = inst->probe;
    LLVMBasicBlockRef watched = new_block(emitter);
    LLVMBasicBlockRef stop = new_block(emitter);
    LLVMBasicBlockRef next = new_block(emitter);
    Ref area = given_pointer(emitter, 1 + probe->array);
    LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, area, ""), next, watched);
    LLVMPositionBuilderAtEnd(builder, watched);
    Inst access = *inst;
    access.memory = probe->memory;
    Ref address = address_of(emitter, &access);
    if (probe->kind == PROBE_WRITE && probe->memory->own)
        try_marking(emitter, inst, area, address, next);
    Ref arguments[] = {area,
                       who,
                       constant_i32(unit, probe->site),
                       address,
                       constant_i32(unit, scalar_info[inst->type].size),
                       constant_i32(unit, atomic_kind(inst->primitive))};
    Ref goes_on = call_named(unit, names[probe->kind], unit->i32,
                             COUNT_OF(arguments) - (probe->kind != PROBE_ATOMIC), arguments);
    LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, goes_on, ""), stop, next);
    LLVMPositionBuilderAtEnd(builder, stop);
    stop_thread(emitter);
    LLVMPositionBuilderAtEnd(builder, next);
}

void emit_probe(Emitter *emitter, const Inst *inst) {
    Unit *unit = emitter->unit;
    Ref who = emitter->thread ? LLVMBuildZExt(emitter->builder, emitter->thread, unit->i64, "")
                              : value_of(emitter, inst->operands[inst->count - 1]);
    switch (inst->probe->kind) {
    case PROBE_READ:
    case PROBE_WRITE:
    case PROBE_ATOMIC: probe_access(emitter, inst, who); break;
    case PROBE_FENCE:
    case PROBE_END:
        call_named(unit,
                   inst->probe->kind == PROBE_END ? "kiln_rt_check_end" : "kiln_rt_check_fence",
                   unit->nothing, 2, (Ref[]){given_pointer(emitter, 0), who});
        break;
    case PROBE_VOUCH:
        call_named(unit, "kiln_rt_check_vouch", unit->nothing, 4,
                   (Ref[]){given_pointer(emitter, 0), who, constant_i32(unit, inst->probe->site),
                           value_of(emitter, inst->operands[0])});
        break;
    }
}

Ref manifest_record(Unit *unit, const Variant *variant) {
    const Manifest *manifest = variant->manifest;
    LIST(Ref) sites = {0}, arrays = {0}, indices = {0};
    LIST_EACH (site, &manifest->sites) {
        Ref members[] = {import_text(unit, string_bytes(site->place)),
                         import_text(unit, string_bytes(site->calls))};
        list_push(unit->arena, &sites, constant_record(unit, members, COUNT_OF(members)));
    }
    LIST_EACH (array, &manifest->arrays) {
        Ref members[] = {private_string(unit, array->name), constant_i32(unit, array->position),
                         constant_i32(unit, array->rank),   constant_i32(unit, array->element_size),
                         constant_i32(unit, array->flags),  constant_i32(unit, array->grain)};
        list_push(unit->arena, &arrays, constant_record(unit, members, COUNT_OF(members)));
    }
    LIST_EACH (axis, &variant->body->kernel->over) {
        Ref members[] = {private_string(unit, axis->index->name),
                         constant_i64(unit, index_step(axis))};
        list_push(unit->arena, &indices, constant_record(unit, members, COUNT_OF(members)));
    }
    Ref members[] = {constant_array(unit, sites.items, sites.count),
                     constant_array(unit, arrays.items, arrays.count),
                     constant_array(unit, indices.items, indices.count),
                     constant_i32(unit, arrays.count), constant_i32(unit, indices.count)};
    return private_global(unit, constant_record(unit, members, COUNT_OF(members)), 0, 8);
}

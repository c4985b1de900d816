// Lowers addresses, loads and stores.
#include "lower/unit.h"

// A constant this small can be taken out of a 32-bit index without the rest overflowing.
enum { MAX_PEELED = 1 << 19 };

static Ref shared_base(Emitter *emitter) {
    Unit *unit = emitter->unit;
    if (!unit->on_gpu)
        return byte_offset(unit, emitter->scratch, emitter->variant->scratch.shared);
    Ref shared = LLVMGetNamedGlobal(unit->module, "kiln_shared");
    if (!shared) {
        shared = LLVMAddGlobalInAddressSpace(unit->module, LLVMArrayType2(unit->i8, 0),
                                             "kiln_shared", SPACE_SHARED_ID);
        // The hardware's swizzles go by the address.
        LLVMSetAlignment(shared, emitter->body->kernel->is_tiled ? SWIZZLE_BYTES : 16);
    }
    return shared;
}

static Ref local_base(Emitter *emitter, const Memory *memory) {
    Unit *unit = emitter->unit;
    const Variant *variant = emitter->variant;
    if (!variant || variant->target->is_gpu || variant->scratch.memories[memory->id] < 0)
        return new_alloca(emitter, LLVMArrayType2(unit->i8, (uint64_t)memory->size),
                          (unsigned)memory->alignment);
    Ref base = byte_offset(unit, emitter->scratch, variant->scratch.memories[memory->id]);
    if (!variant->pauses)
        return base;
    return LLVMBuildInBoundsGEP2(unit->builder, LLVMArrayType2(unit->i8, (uint64_t)memory->size),
                                 base, &emitter->thread, 1, "");
}

static Ref constant_base(Unit *unit, const Memory *memory) {
    const void *key[] = {memory->data, memory->data + memory->size};
    Ref global = table_get(&unit->constants, (const void *)key, sizeof key);
    if (!global) {
        global = private_bytes(unit, memory->data, (size_t)memory->size,
                               unit->on_gpu ? SPACE_GLOBAL_ID : SPACE_GENERIC_ID);
        table_put(unit->arena, &unit->constants, (const void *)key, sizeof key, global);
    }
    return global;
}

static Ref argument_base(Emitter *emitter, const Memory *memory) {
    Unit *unit = emitter->unit;
    if (!emitter->variant)
        return load_at(unit, unit->pointer, emitter->block,
                       memory->parameter * (int64_t)sizeof(void *));
    const Slot *slot = emitter->variant->slots.items;
    while (slot->memory != memory)
        slot++;
    return byte_offset(unit, emitter->block, slot->offset);
}

static Ref find_base(Emitter *emitter, const Memory *memory) {
    switch (memory->space) {
    case SPACE_GLOBAL:
        return input_value(emitter, (Input){INPUT_ADDRESS, 0, (uint16_t)memory->parameter, 0},
                           SCALAR_U64);
    case SPACE_SHARED: return byte_offset(emitter->unit, shared_base(emitter), memory->offset);
    case SPACE_LOCAL: return local_base(emitter, memory);
    case SPACE_CONSTANT: return constant_base(emitter->unit, memory);
    case SPACE_ARGUMENT: return argument_base(emitter, memory);
    }
    return NULL;
}

Ref memory_base(Emitter *emitter, const Memory *memory) {
    if (!emitter->memories[memory->id]) {
        LLVMBasicBlockRef here = LLVMGetInsertBlock(emitter->builder);
        LLVMPositionBuilderAtEnd(emitter->builder, emitter->entry);
        emitter->memories[memory->id] = find_base(emitter, memory);
        LLVMPositionBuilderAtEnd(emitter->builder, here);
    }
    return emitter->memories[memory->id];
}

static Ref cast_index(Emitter *emitter, const Inst *index, LLVMTypeRef type) {
    return LLVMBuildIntCast2(emitter->builder, value_of(emitter, index), type,
                             scalar_is_signed(index->type), "");
}

// On the GPU an index is rebuilt from its form, less its constant, so that neighbouring accesses
// share one address and differ by immediates.
static Ref variable_part(Emitter *emitter, Inst *index, LLVMTypeRef type, int64_t *constant) {
    LLVMBuilderRef builder = emitter->builder;
    Form form = form_of(index);
    *constant = 0;
    if (!emitter->unit->on_gpu || form.constant < -MAX_PEELED || form.constant > MAX_PEELED)
        return cast_index(emitter, index, type);
    *constant = (int64_t)form.constant;
    bool only_grows = true;
    for (int i = 0; i < form.count; i++)
        only_grows &= form.terms[i].factor > 0 && form.terms[i].factor <= MAX_PEELED &&
                      form.terms[i].atom->range.low >= 0;
    Ref sum = NULL;
    for (int i = 0; i < form.count; i++) {
        Ref factor = type == emitter->unit->i32 ? constant_i32(emitter->unit, form.terms[i].factor)
                                                : constant_i64(emitter->unit, form.terms[i].factor);
        Ref term = (only_grows ? LLVMBuildNSWMul : LLVMBuildMul)(
            builder, cast_index(emitter, form.terms[i].atom, type), factor, "");
        sum = sum ? (only_grows ? LLVMBuildNSWAdd : LLVMBuildAdd)(builder, sum, term, "") : term;
    }
    return sum ? sum : LLVMConstNull(type);
}

Ref address_of(Emitter *emitter, const Inst *access) {
    Unit *unit = emitter->unit;
    LLVMBuilderRef builder = emitter->builder;
    const Memory *memory = access->memory;
    bool is_short =
        unit->on_gpu && (memory->space != SPACE_GLOBAL || emitter->variant->assumptions.narrow);
    LLVMTypeRef type = is_short ? unit->i32 : unit->i64;
    Ref address = memory_base(emitter, memory);
    int64_t elements = 0;
    int64_t bytes;
    if (memory->rank) {
        Ref offset = LLVMConstNull(type);
        for (int axis = 0; axis < row_axes(memory); axis++) {
            Ref stride = input_value(
                emitter, (Input){INPUT_STRIDE, 0, (uint16_t)memory->parameter, axis}, SCALAR_I64);
            Ref step = LLVMBuildNSWMul(builder, cast_index(emitter, access->operands[axis], type),
                                       LLVMBuildTrunc(builder, stride, type, ""), "");
            offset = LLVMBuildNSWAdd(builder, offset, step, "");
        }
        if (!memory->strided)
            offset = LLVMBuildNSWAdd(
                builder, offset,
                variable_part(emitter, access->operands[memory->rank - 1], type, &elements), "");
        address = LLVMBuildGEP2(builder, LLVMArrayType2(unit->i8, (uint64_t)memory->element_size),
                                address, &offset, 1, "");
    }
    Ref inner = variable_part(emitter, access->operands[memory->rank], type, &bytes);
    address = LLVMBuildGEP2(builder, unit->i8, address, &inner, 1, "");
    return byte_offset(unit, address, elements * memory->element_size + bytes);
}

// Type-based alias information says what `noalias` would, but still lets a barrier order accesses.
void set_alias_class(const Unit *unit, Ref access, const char *name, int id) {
    LLVMMetadataRef zero = LLVMValueAsMetadata(constant_i64(unit, 0));
    LLVMMetadataRef root = metadata_list(unit, (LLVMMetadataRef[]){metadata_text(unit, "kiln")}, 1);
    LLVMMetadataRef label = metadata_text(unit, arena_printf(unit->arena, "%s %d", name, id));
    LLVMMetadataRef type = metadata_list(unit, (LLVMMetadataRef[]){label, root, zero}, 3);
    set_metadata(unit, access, "tbaa",
                 metadata_list(unit, (LLVMMetadataRef[]){type, type, zero}, 3));
}

static unsigned alignment_of(const Emitter *emitter, const Inst *access) {
    uint64_t natural = (uint64_t)scalar_info[access->type].size * (uint64_t)access->elements;
    Form position;
    if (!emitter->unit->on_gpu || !position_in_row(access, &position))
        return (unsigned)natural;
    uint64_t bits = (uint64_t)form_alignment(&position, access->memory->alignment) |
                    (uint64_t)position.constant | access->widest;
    bits &= -bits;
    return (unsigned)(bits > natural ? bits : natural);
}

static void describe_access(const Emitter *emitter, const Inst *inst, Ref access) {
    const Unit *unit = emitter->unit;
    const Memory *memory = inst->memory;
    LLVMSetAlignment(access, alignment_of(emitter, inst));
    set_alias_class(unit, access, "memory", memory->alias->id);
    if (emitter->independent && (memory->space != SPACE_LOCAL || memory->own))
        set_metadata(unit, access, "llvm.access.group", emitter->independent);
    // This becomes a load through the GPU's read-only cache.
    if (unit->on_gpu && memory->space == SPACE_GLOBAL && !memory->written &&
        !memory->may_be_another)
        set_metadata(unit, access, "invariant.load", metadata_list(unit, NULL, 0));
}

Ref emit_load(Emitter *emitter, const Inst *inst) {
    LLVMTypeRef type = stored_type(emitter->unit, inst->type);
    Ref load =
        LLVMBuildLoad2(emitter->builder,
                       inst->elements > 1 ? LLVMVectorType(type, (unsigned)inst->elements) : type,
                       address_of(emitter, inst), "");
    describe_access(emitter, inst, load);
    return inst->type == SCALAR_BOOL ? LLVMBuildIsNotNull(emitter->builder, load, "") : load;
}

void emit_prefetch(Emitter *emitter, const Inst *inst) {
    enum { FOR_READING = 0, SECOND_CACHE = 2, OF_DATA = 1 };
    Unit *unit = emitter->unit;
    Ref arguments[] = {address_of(emitter, inst), constant_i32(unit, FOR_READING),
                       constant_i32(unit, SECOND_CACHE), constant_i32(unit, OF_DATA)};
    call_intrinsic(unit, "llvm.prefetch", unit->pointer, COUNT_OF(arguments), arguments);
}

void emit_store(Emitter *emitter, const Inst *inst) {
    Unit *unit = emitter->unit;
    LLVMTypeRef type = stored_type(unit, inst->type);
    Inst *const *values = inst->operands + inst->count - inst->elements;
    Ref value = LLVMBuildZExtOrBitCast(unit->builder, value_of(emitter, values[0]), type, "");
    if (inst->elements > 1)
        value = LLVMGetPoison(LLVMVectorType(type, (unsigned)inst->elements));
    for (int element = 0; inst->elements > 1 && element < inst->elements; element++)
        value = LLVMBuildInsertElement(unit->builder, value, value_of(emitter, values[element]),
                                       constant_i32(unit, element), "");
    describe_access(emitter, inst, LLVMBuildStore(unit->builder, value, address_of(emitter, inst)));
}

// Describes the language's types in DWARF.
#include "lower/debug.h"

enum { BITS = 8, WORD_BITS = 64 };
enum { DW_OP_DEREF = 0x06, DW_OP_CONSTU = 0x10, DW_OP_MINUS = 0x1c };
enum { DW_OP_PLUS_UCONST = 0x23, DW_OP_PUSH_OBJECT_ADDRESS = 0x97 };

static Metadata describe_type(Unit *unit, const Type *type);

static Metadata describe_scalar(const Debug *debug, const Type *type) {
    static const LLVMDWARFTypeEncoding encodings[] = {
        [CLASS_BOOL] = 0x02,  [CLASS_SIGNED] = 0x05,  [CLASS_UNSIGNED] = 0x07,
        [CLASS_FLOAT] = 0x04, [CLASS_COMPLEX] = 0x03,
    };
    // Only by this name does gdb tell it from an f16.
    const char *name = type->scalar == SCALAR_BF16 ? "__bf16" : type->name;
    // It knows no float of one byte, so it is shown the bits.
    ScalarClass class =
        scalar_is_fp8(type->scalar) ? CLASS_UNSIGNED : scalar_info[type->scalar].class;
    return LLVMDIBuilderCreateBasicType(debug->builder, WITH_LENGTH(name),
                                        (uint64_t)type->size * BITS, encodings[class],
                                        LLVMDIFlagZero);
}

static Metadata describe_array(Unit *unit, const Type *element, int64_t length) {
    LLVMDIBuilderRef builder = unit->debug->builder;
    Metadata range = LLVMDIBuilderGetOrCreateSubrange(builder, 0, length);
    return LLVMDIBuilderCreateArrayType(builder, (uint64_t)(element->size * length) * BITS, 0,
                                        describe_type(unit, element), &range, 1);
}

static Metadata member(const Debug *debug, const char *name, Metadata type, int64_t offset,
                       int64_t size) {
    return LLVMDIBuilderCreateMemberType(debug->builder, NULL, WITH_LENGTH(name), NULL, 0,
                                         (uint64_t)size * BITS, 0, (uint64_t)offset * BITS,
                                         LLVMDIFlagZero, type);
}

static Metadata record(const Debug *debug, const char *name, int64_t size, Metadata *members,
                       int count) {
    return LLVMDIBuilderCreateStructType(debug->builder, NULL, WITH_LENGTH(name), NULL, 0,
                                         (uint64_t)size * BITS, 0, LLVMDIFlagZero, NULL, members,
                                         (unsigned)count, 0, NULL, WITH_LENGTH(""));
}

static Metadata describe_struct(Unit *unit, const Type *type) {
    LIST(Metadata) members = {0};
    LIST_EACH (field, &type->fields)
        list_push(unit->arena, &members,
                  member(unit->debug, field->name, describe_type(unit, field->type), field->offset,
                         field->type->size));
    return record(unit->debug, type->name, type->size, members.items, members.count);
}

// A function value is an index among its candidates, so an enum shows its name.
static Metadata describe_function(Unit *unit, const Type *type) {
    LLVMDIBuilderRef builder = unit->debug->builder;
    const Candidates *candidates = program_candidates(unit->plan->program, type);
    LIST(Metadata) names = {0};
    for (int i = 0; candidates && i < candidates->functions.count; i++)
        list_push(unit->arena, &names,
                  LLVMDIBuilderCreateEnumerator(
                      builder, WITH_LENGTH(candidates->functions.items[i]->name), i, false));
    return LLVMDIBuilderCreateEnumerationType(
        builder, NULL, WITH_LENGTH(""), NULL, 0, (uint64_t)type->size * BITS, 0, names.items,
        (unsigned)names.count, describe_type(unit, type_scalar(SCALAR_I32)));
}

static Metadata describe_new_type(Unit *unit, const Type *type) {
    switch (type->kind) {
    case TYPE_SCALAR: return describe_scalar(unit->debug, type);
    case TYPE_VECTOR:
    case TYPE_ARRAY: return describe_array(unit, type->element, type->length);
    case TYPE_STRUCT: return describe_struct(unit, type);
    case TYPE_FUNCTION: return describe_function(unit, type);
    case TYPE_POISON:
    case TYPE_VOID:
    case TYPE_VIEW: break; // no element has these types
    }
    return NULL;
}

static Metadata describe_type(Unit *unit, const Type *type) {
    Metadata node = table_get(&unit->debug->types, (const void *)&type, sizeof(void *));
    if (!node) {
        node = describe_new_type(unit, type);
        table_put(unit->arena, &unit->debug->types, (const void *)&type, sizeof(void *), node);
    }
    return node;
}

// As with Fortran's arrays, the debugger reads the bounds and the address from the descriptor.
static Metadata describe_sized_array(Unit *unit, const Local *local) {
    LLVMDIBuilderRef builder = unit->debug->builder;
    Metadata index = describe_type(unit, type_scalar(SCALAR_I64));
    Metadata *ranges = NEW_ARRAY(unit->arena, Metadata, local->rank);
    for (int axis = 0; axis < local->rank; axis++) {
        uint64_t last[] = {DW_OP_PUSH_OBJECT_ADDRESS,
                           DW_OP_PLUS_UCONST,
                           (uint64_t)(1 + axis) * sizeof(int64_t),
                           DW_OP_DEREF,
                           DW_OP_CONSTU,
                           1,
                           DW_OP_MINUS};
        ranges[axis] = LLVMDIBuilderCreateSubrangeType(
            builder, NULL, WITH_LENGTH(""), 0, NULL, WORD_BITS, 0, LLVMDIFlagZero, index, NULL,
            LLVMDIBuilderCreateExpression(builder, last, COUNT_OF(last)), NULL, NULL);
    }
    uint64_t data[] = {DW_OP_PUSH_OBJECT_ADDRESS, DW_OP_DEREF};
    return LLVMDIBuilderCreateDynamicArrayType(
        builder, NULL, WITH_LENGTH(""), 0, NULL, 0, 0, describe_type(unit, local->type), ranges,
        (unsigned)local->rank, LLVMDIBuilderCreateExpression(builder, data, COUNT_OF(data)), NULL,
        NULL, NULL, NULL);
}

static Metadata describe_scattered(Unit *unit, const Local *local) {
    const Debug *debug = unit->debug;
    int64_t word = sizeof(int64_t);
    int64_t list = local->rank * word;
    Metadata numbers = describe_array(unit, type_scalar(SCALAR_I64), local->rank);
    Metadata pointer = LLVMDIBuilderCreatePointerType(
        debug->builder, describe_type(unit, local->type), WORD_BITS, 0, 0, WITH_LENGTH(""));
    Metadata members[] = {member(debug, "data", pointer, 0, word),
                          member(debug, "shape", numbers, word, list),
                          member(debug, "strides", numbers, word + list, list)};
    return record(debug, "", word + 2 * list, members, COUNT_OF(members));
}

Metadata describe_local(Unit *unit, const Local *local) {
    switch (local->layout) {
    case LOCAL_VALUE:
    case LOCAL_ADDRESS: return describe_type(unit, local->type);
    case LOCAL_ARRAY: return describe_sized_array(unit, local);
    case LOCAL_SCATTERED: return describe_scattered(unit, local);
    }
    return NULL;
}

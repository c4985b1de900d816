// Makes and lays out canonical types.
#include "lang/type.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

const ScalarInfo scalar_info[SCALAR_COUNT] = {
#define X(id, ...) {__VA_ARGS__},
    SCALARS(X)
#undef X
};

bool scalar_is_integer(Scalar scalar) {
    return scalar_is_signed(scalar) || scalar_info[scalar].class == CLASS_UNSIGNED;
}

bool scalar_is_signed(Scalar scalar) {
    return scalar_info[scalar].class == CLASS_SIGNED;
}

bool scalar_is_float(Scalar scalar) {
    return scalar_info[scalar].class == CLASS_FLOAT;
}

bool scalar_is_fp8(Scalar scalar) {
    return scalar == SCALAR_F8E4M3 || scalar == SCALAR_F8E5M2;
}

bool scalar_is_storage(Scalar scalar) {
    return scalar_is_float(scalar) && scalar_info[scalar].size < 4;
}

int scalar_bits(Scalar scalar) {
    return 8 * scalar_info[scalar].size;
}

static const Type scalar_types[SCALAR_COUNT] = {
#define PARTS(class) ((class) == CLASS_COMPLEX ? 2 : 1)
#define X(id, spelling, c_name, class, bytes, code)                                                \
    {.kind = TYPE_SCALAR,                                                                          \
     .name = (spelling),                                                                           \
     .size = (bytes),                                                                              \
     .alignment = (bytes) / PARTS(class),                                                          \
     .scalar = SCALAR_##id,                                                                        \
     .element = PARTS(class) == 1 ? NULL : &scalar_types[(bytes) == 8 ? SCALAR_F32 : SCALAR_F64],  \
     .length = PARTS(class)},
    SCALARS(X)
#undef X
};

const Type *type_poison(void) {
    static const Type poison = {.kind = TYPE_POISON, .name = "<error>", .size = 1, .alignment = 1};
    return &poison;
}

const Type *type_void(void) {
    static const Type nothing = {.kind = TYPE_VOID, .name = "void", .alignment = 1};
    return &nothing;
}

const Type *type_scalar(Scalar scalar) {
    return &scalar_types[scalar];
}

bool is_partner_function(const char *name) {
    static const char *const names[] = {"real", "complex", "promoted", "sum_type", "mean_type"};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

bool type_is_complex(const Type *type) {
    return type->kind == TYPE_SCALAR && scalar_info[type->scalar].class == CLASS_COMPLEX;
}

// Finds the type with these parts, or makes one that has no name yet.
static Type *intern(Types *types, TypeKind kind, const Type *element, int64_t length,
                    const TypeParameter *parameters) {
    Text key = {.arena = types->arena};
    text_printf(&key, "%d %p %" PRId64, kind, (const void *)element, length);
    for (int i = 0; parameters && i < length; i++)
        text_printf(&key, " %d %p", parameters[i].access, (const void *)parameters[i].type);
    Type *type = table_get(&types->known, key.chars, key.length);
    if (!type && types->shared)
        type = table_get(&types->shared->known, key.chars, key.length);
    if (!type) {
        type = NEW(types->arena, Type, .kind = kind, .element = element, .length = length,
                   .alignment = element->alignment);
        table_put(types->arena, &types->known, key.chars, key.length, type);
    }
    return type;
}

const Type *type_vector(Types *types, const Type *element, int lanes) {
    Type *type = intern(types, TYPE_VECTOR, element, lanes, NULL);
    if (!type->name) {
        type->name = arena_printf(types->arena, "%sx%d", element->name, lanes);
        type->size = type->alignment = element->size * lanes;
    }
    return type;
}

const Type *type_array(Types *types, const Type *element, int64_t length) {
    Type *type = intern(types, TYPE_ARRAY, element, length, NULL);
    if (!type->name) {
        int stem = (int)strcspn(element->name, "[");
        type->name = arena_printf(types->arena, "%.*s[%" PRId64 "]%s", stem, element->name, length,
                                  element->name + stem);
        type->size = element->size * length;
    }
    return type;
}

const Type *type_view(Types *types, const Type *element, int rank) {
    Type *type = intern(types, TYPE_VIEW, element, rank, NULL);
    if (!type->name) {
        Text name = {.arena = types->arena};
        text_printf(&name, "%s[", element->name);
        for (int axis = 0; axis < rank; axis++)
            text_add(&name, axis ? ", :" : ":");
        text_add(&name, "]");
        type->name = name.chars;
    }
    return type;
}

const Type *type_function(Types *types, const Type *result, const TypeParameter *parameters,
                          int count) {
    static const char *const prefixes[] = {"", "in ", "out ", "inout "};
    Type *type = intern(types, TYPE_FUNCTION, result, count, parameters);
    if (type->name)
        return type;
    Text name = {.arena = types->arena};
    text_add(&name, "fn(");
    for (int i = 0; i < count; i++) {
        list_push(types->arena, &type->parameters, parameters[i]);
        text_printf(&name, "%s%s%s", i ? ", " : "", prefixes[parameters[i].access],
                    parameters[i].type->name);
    }
    text_add(&name, ")");
    if (result->kind != TYPE_VOID)
        text_printf(&name, " -> %s", result->name);
    type->name = name.chars;
    type->size = type->alignment = 4;
    return type;
}

int64_t round_up(int64_t size, int64_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

const Type *type_struct(Types *types, const char *name, const Field *fields, int count) {
    Type *type = NEW(types->arena, Type, .kind = TYPE_STRUCT, .name = name, .alignment = 1);
    for (int i = 0; i < count; i++) {
        Field field = fields[i];
        field.offset = round_up(type->size, field.type->alignment);
        type->size = field.offset + field.type->size;
        if (field.type->alignment > type->alignment)
            type->alignment = field.type->alignment;
        list_push(types->arena, &type->fields, field);
    }
    type->size = round_up(type->size, type->alignment);
    return type;
}

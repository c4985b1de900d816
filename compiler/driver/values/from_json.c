// Turns JSON into values of a parameter's type, refusing whatever would not survive.
#include "driver/values/array.h"

#include "base/diagnostics.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// The path to a part is put together only after a failure, on the way out.
typedef struct Converter {
    Arena *arena;
    const char *path, *problem;
} Converter;

static bool convert(Converter *converter, const DataLiteral *json, const Type *type,
                    unsigned char *bytes);

PRINTF_LIKE(2) static bool fail(Converter *converter, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    converter->problem = arena_vprintf(converter->arena, format, arguments);
    va_end(arguments);
    return false;
}

static bool fail_expecting(Converter *converter, const char *expected, const DataLiteral *json) {
    return fail(converter, "must be %s, not %s", expected,
                literal_describe(converter->arena, json));
}

static bool fail_length(Converter *converter, int64_t length, const DataLiteral *json) {
    return fail_expecting(converter, arena_printf(converter->arena, "a list of %" PRId64, length),
                          json);
}

static bool fail_inside_item(Converter *converter, int index) {
    converter->path = arena_printf(converter->arena, "[%d]%s", index, converter->path);
    return false;
}

static bool is_text_for(const DataLiteral *json, const Type *element) {
    return json->kind == LITERAL_STRING && element == type_scalar(SCALAR_U8);
}

static bool convert_bool(Converter *converter, const DataLiteral *json, unsigned char *bytes) {
    bool is_digit = json->kind == LITERAL_INTEGER && json->text.size == 1;
    if (json->kind != LITERAL_BOOL && !(is_digit && json->text.data[0] <= '1'))
        return fail_expecting(converter, "true or false", json);
    *bytes = is_digit ? json->text.data[0] == '1' : json->truth;
    return true;
}

static bool convert_integer(Converter *converter, const DataLiteral *json, Scalar scalar,
                            unsigned char *bytes) {
    if (json->kind != LITERAL_INTEGER)
        return fail_expecting(converter, "an integer", json);
    bool negative = json->text.data[0] == '-', is_signed = scalar_is_signed(scalar);
    errno = 0;
    uint64_t magnitude = strtoull(json->text.data + negative, NULL, 10);
    uint64_t highest = UINT64_MAX >> (64 - scalar_bits(scalar) + is_signed);
    uint64_t deepest = is_signed ? highest + 1 : 0;
    if (errno || magnitude > (negative ? deepest : highest))
        return fail(converter, "is %s, which does not fit %s (%s%" PRIu64 " to %" PRIu64 ")",
                    json->text.data, scalar_info[scalar].name, is_signed ? "-" : "", deepest,
                    highest);
    uint64_t bits = negative ? -magnitude : magnitude;
    memcpy(bytes, &bits, (size_t)scalar_info[scalar].size);
    return true;
}

static bool convert_float(Converter *converter, const DataLiteral *json, Scalar scalar,
                          unsigned char *bytes) {
    if (json->kind != LITERAL_INTEGER && json->kind != LITERAL_FLOAT)
        return fail_expecting(converter, "a number", json);
    if (!store_float(scalar, json->text.data, bytes))
        return fail(converter, "is %s, which does not fit %s", json->text.data,
                    scalar_info[scalar].name);
    return true;
}

// An array, a vector or a complex number. Text may be shorter than its array.
static bool convert_parts(Converter *converter, const DataLiteral *json, const Type *type,
                          unsigned char *bytes) {
    if (is_text_for(json, type->element)) {
        if (json->text.size > (size_t)type->length)
            return fail(converter, "has %zu bytes, which do not fit %s", json->text.size,
                        type->name);
        memcpy(bytes, json->text.data, json->text.size);
        return true;
    }
    if (json->kind != LITERAL_LIST || json->items.count != type->length)
        return fail_length(converter, type->length, json);
    for (int i = 0; i < json->items.count; i++)
        if (!convert(converter, &json->items.items[i], type->element,
                     bytes + i * type->element->size))
            return fail_inside_item(converter, i);
    return true;
}

static bool has_field(const Type *type, const char *name) {
    LIST_EACH (field, &type->fields)
        if (strcmp(field->name, name) == 0)
            return true;
    return false;
}

static bool convert_struct(Converter *converter, const DataLiteral *json, const Type *type,
                           unsigned char *bytes) {
    if (json->kind != LITERAL_OBJECT)
        return fail_expecting(
            converter,
            arena_printf(converter->arena, "an object with the fields of %s", type->name), json);
    LIST_EACH (member, &json->items)
        if (!has_field(type, member->key))
            return fail(converter, "has '%s', which is no field of %s", member->key, type->name);
    LIST_EACH (field, &type->fields) {
        const DataLiteral *member = literal_member(json, field->name);
        if (!member)
            return fail(converter, "lacks the field '%s' of %s", field->name, type->name);
        if (!convert(converter, member, field->type, bytes + field->offset)) {
            converter->path = arena_printf(converter->arena, ".%s%s", field->name, converter->path);
            return false;
        }
    }
    return true;
}

static bool convert_scalar(Converter *converter, const DataLiteral *json, const Type *type,
                           unsigned char *bytes) {
    switch (scalar_info[type->scalar].class) {
    case CLASS_BOOL: return convert_bool(converter, json, bytes);
    case CLASS_SIGNED:
    case CLASS_UNSIGNED: return convert_integer(converter, json, type->scalar, bytes);
    case CLASS_FLOAT: return convert_float(converter, json, type->scalar, bytes);
    case CLASS_COMPLEX: break;
    }
    return json->kind == LITERAL_LIST ? convert_parts(converter, json, type, bytes)
                                      : convert(converter, json, type->element, bytes);
}

static bool convert(Converter *converter, const DataLiteral *json, const Type *type,
                    unsigned char *bytes) {
    switch (type->kind) {
    case TYPE_SCALAR: return convert_scalar(converter, json, type, bytes);
    case TYPE_VECTOR:
    case TYPE_ARRAY: return convert_parts(converter, json, type, bytes);
    case TYPE_STRUCT: return convert_struct(converter, json, type, bytes);
    case TYPE_POISON:
    case TYPE_VOID:
    case TYPE_VIEW:
    case TYPE_FUNCTION: break;
    }
    return fail(converter, "has the type %s, which JSON cannot give", type->name);
}

// The first row sets each extent, and the others must agree before any memory is taken.
static bool measure(Converter *converter, const DataLiteral *json, Array *array, int axis) {
    if (axis == array->rank)
        return true;
    bool is_text = axis + 1 == array->rank && is_text_for(json, array->element);
    if (!is_text && json->kind != LITERAL_LIST)
        return fail_expecting(converter, "a list", json);
    int64_t length = is_text ? (int64_t)json->text.size : json->items.count;
    if (array->shape[axis] == EXTENT_UNKNOWN)
        array->shape[axis] = length;
    if (length != array->shape[axis])
        return fail(converter, "has length %" PRId64 ", but the rows before it have %" PRId64,
                    length, array->shape[axis]);
    for (int i = 0; i < json->items.count; i++)
        if (!measure(converter, &json->items.items[i], array, axis + 1))
            return fail_inside_item(converter, i);
    return true;
}

static bool fill(Converter *converter, const DataLiteral *json, const Type *element, int axes,
                 unsigned char **next) {
    if (axes == 0) {
        *next += element->size;
        return convert(converter, json, element, *next - element->size);
    }
    if (json->kind == LITERAL_STRING)
        *next = mempcpy(*next, json->text.data, json->text.size);
    for (int i = 0; i < json->items.count; i++)
        if (!fill(converter, &json->items.items[i], element, axes - 1, next))
            return fail_inside_item(converter, i);
    return true;
}

const char *array_from_json(Arena *arena, const DataLiteral *json, const char *name, Array *array) {
    Converter converter = {.arena = arena, .path = ""};
    for (int axis = 0; axis < array->rank; axis++)
        array->shape[axis] = EXTENT_UNKNOWN;
    if (measure(&converter, json, array, 0)) {
        unsigned char *next = array->data = arena_allocate(arena, (size_t)array_size(array));
        if (fill(&converter, json, array->element, array->rank, &next))
            return NULL;
    }
    return arena_printf(arena, "%s%s %s", name, converter.path, converter.problem);
}

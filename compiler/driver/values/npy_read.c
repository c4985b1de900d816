// Reads .npy files: the header, then how its dtype maps onto the wanted type, then the items.
#include "driver/values/npy.h"

#include "base/diagnostics.h"
#include "base/json.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_AXES = 64, MAX_HEADER_BYTES = 1 << 20, MAX_PADDING_BYTES = 1 << 30 };

typedef struct NpyShape {
    int64_t extents[MAX_AXES];
    int rank;
} NpyShape;

// Copies `size` bytes of an item in the file to their place in C's layout.
typedef struct ByteRun {
    int64_t from, to, size;
    int swap; // reverses each run of this many bytes; 1 reverses nothing
    bool is_bool;
} ByteRun;

typedef struct NpyReader {
    Arena *arena;
    const DataLiteral *dtype;
    bool fortran_order;
    NpyShape shape;
    Bytes data;
    LIST(ByteRun) moves;
    int64_t item_size; // in the file; grows as the dtype is matched
    const char *field; // the one being matched, for messages
    const char *problem;
} NpyReader;

static bool match_item(NpyReader *reader, const DataLiteral *dtype, const Type *type, int64_t to);

PRINTF_LIKE(2) static bool fail(NpyReader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    reader->problem = arena_vprintf(reader->arena, format, arguments);
    va_end(arguments);
    return false;
}

static bool fail_damaged(NpyReader *reader, const char *detail) {
    return fail(reader, "has a damaged header: %s", detail);
}

const Type *npy_item_type(const Type *type) {
    while (type->kind == TYPE_ARRAY || type->kind == TYPE_VECTOR)
        type = type->element;
    return type;
}

// ---- The header.

static bool read_shape(NpyReader *reader, const DataLiteral *tuple, NpyShape *shape) {
    if (tuple->kind != LITERAL_LIST || tuple->items.count > MAX_AXES)
        return fail_damaged(reader, "a shape is not a short tuple");
    LIST_EACH (item, &tuple->items) {
        errno = 0;
        int64_t extent = item->kind == LITERAL_INTEGER ? strtoll(item->text.data, NULL, 10) : -1;
        if (extent < 0 || errno)
            return fail_damaged(reader, "an extent is not a count");
        shape->extents[shape->rank++] = extent;
    }
    return true;
}

static bool read_dictionary(NpyReader *reader, const char *text) {
    DataLiteral header;
    const char *problem = literal_parse(reader->arena, DIALECT_PYTHON, text, &header);
    if (problem)
        return fail_damaged(reader, problem);
    const DataLiteral *order = literal_member(&header, "fortran_order");
    const DataLiteral *shape = literal_member(&header, "shape");
    reader->dtype = literal_member(&header, "descr");
    if (!reader->dtype || !shape || !order || order->kind != LITERAL_BOOL)
        return fail_damaged(reader, "it must give descr, fortran_order and shape");
    reader->fortran_order = order->truth;
    return read_shape(reader, shape, &reader->shape);
}

static bool read_header(NpyReader *reader, Bytes file) {
    enum { MAGIC_BYTES = 6, VERSION_END = 8 };
    const unsigned char *bytes = (const unsigned char *)file.data;
    if (!file.size)
        return fail(reader, "is empty");
    if (file.size >= 2 && memcmp(bytes, "PK", 2) == 0)
        return fail(reader, "is an archive, as numpy.savez writes; save the one array with "
                            "numpy.save");
    if (memcmp(bytes, "\x93NUMPY", file.size < MAGIC_BYTES ? file.size : MAGIC_BYTES) != 0)
        return fail(reader, "is not a .npy file; write it with numpy.save");
    if (file.size < VERSION_END + sizeof(uint32_t))
        return fail(reader, "is cut short in its header");
    int major = bytes[MAGIC_BYTES], minor = bytes[MAGIC_BYTES + 1];
    if (major < 1 || major > 3 || minor)
        return fail(reader, "is of .npy version %d.%d, but Kiln reads 1.0 to 3.0", major, minor);
    Scalar length_type = major == 1 ? SCALAR_U16 : SCALAR_U32;
    size_t start = VERSION_END + (size_t)scalar_info[length_type].size;
    size_t length = load_integer(length_type, bytes + VERSION_END);
    if (length > file.size - start)
        return fail(reader, "is cut short in its header");
    if (length > MAX_HEADER_BYTES)
        return fail(reader, "has a header of more than %d bytes", MAX_HEADER_BYTES);
    reader->data = (Bytes){file.data + start + length, file.size - start - length};
    return read_dictionary(reader, arena_string(reader->arena, file.data + start, length));
}

// ---- The dtype.

// "<f4" without its byte order.
static const char *type_code(const DataLiteral *dtype) {
    const char *code = dtype->text.data;
    return *code && strchr("<>|=", *code) ? code + 1 : code;
}

// Either fp8 may be raw bytes, but ml_dtypes writes its float8_e5m2 as a float of one byte.
static bool is_dtype_of(const DataLiteral *dtype, Scalar scalar) {
    return strcmp(type_code(dtype), scalar_info[scalar].numpy_code) == 0 ||
           (scalar == SCALAR_F8E5M2 && strcmp(type_code(dtype), "f1") == 0);
}

static const char *describe_dtype(NpyReader *reader, const DataLiteral *dtype) {
    if (dtype->kind != LITERAL_STRING)
        return "structs";
    for (int i = 0; i < SCALAR_COUNT; i++)
        if (is_dtype_of(dtype, (Scalar)i))
            return i == SCALAR_F8E4M3 ? "fp8" : scalar_info[i].name;
    Text text = {.arena = reader->arena};
    text_add(&text, "NumPy's ");
    text_add_json_string(&text, dtype->text.data);
    return text_string(&text);
}

static bool fail_type(NpyReader *reader, const DataLiteral *dtype, const Type *type) {
    const char *place =
        reader->field ? arena_printf(reader->arena, " in the field '%s'", reader->field) : "";
    return fail(reader, "holds %s%s, not %s; convert it with NumPy's astype",
                describe_dtype(reader, dtype), place, type->name);
}

static const char *describe_shape(NpyReader *reader, const NpyShape *shape) {
    Text text = {.arena = reader->arena};
    for (int axis = 0; axis < shape->rank; axis++)
        text_printf(&text, "%s%" PRId64, axis ? ", " : "", shape->extents[axis]);
    return arena_printf(reader->arena, "(%s%s)", text_string(&text), shape->rank == 1 ? "," : "");
}

// Whether the axes from `axis` on are those of the type's vectors and arrays.
static bool ends_as_type(const NpyShape *shape, int axis, const Type *type) {
    for (const Type *item = npy_item_type(type); type != item; type = type->element, axis++)
        if (axis >= shape->rank || shape->extents[axis] != type->length)
            return false;
    return axis == shape->rank;
}

// Matches `count` neighbouring scalars.
static bool match_scalars(NpyReader *reader, const DataLiteral *dtype, const Type *type, int64_t to,
                          int64_t count) {
    if (type->kind != TYPE_SCALAR || dtype->kind != LITERAL_STRING ||
        !is_dtype_of(dtype, type->scalar))
        return fail_type(reader, dtype, type);
    int part_size = (int)(type_is_complex(type) ? type->element : type)->size;
    ByteRun move = {.from = reader->item_size,
                    .to = to,
                    .size = count * type->size,
                    .swap = dtype->text.data[0] == '>' ? part_size : 1,
                    .is_bool = type->scalar == SCALAR_BOOL};
    list_push(reader->arena, &reader->moves, move);
    reader->item_size += move.size;
    return true;
}

// entry = (name, dtype) or (name, dtype, shape)
static bool match_field(NpyReader *reader, const DataLiteral *entry, const Field *field,
                        int64_t to) {
    const DataLiteral *parts = entry->items.items;
    NpyShape shape = {0};
    if (entry->items.count == 3 && !read_shape(reader, &parts[2], &shape))
        return false;
    if (!ends_as_type(&shape, 0, field->type))
        return fail(reader, "gives the field '%s' the shape %s, but it is %s", field->name,
                    describe_shape(reader, &shape), field->type->name);
    const Type *item = npy_item_type(field->type);
    reader->field = field->name;
    if (item->kind != TYPE_STRUCT)
        return match_scalars(reader, &parts[1], item, to, field->type->size / item->size);
    for (int64_t offset = 0; offset < field->type->size; offset += item->size)
        if (!match_item(reader, &parts[1], item, to + offset))
            return false;
    return true;
}

// NumPy writes the gaps of a struct as nameless fields of raw bytes.
static bool skip_padding(NpyReader *reader, const DataLiteral *entry) {
    const DataLiteral *dtype = &entry->items.items[1];
    const char *code = dtype->kind == LITERAL_STRING ? type_code(dtype) : "";
    int64_t size = code[0] == 'V' ? strtoll(code + 1, NULL, 10) : -1;
    if (entry->items.count != 2 || size < 0 || size > MAX_PADDING_BYTES)
        return fail_damaged(reader, "a field has no name");
    reader->item_size += size;
    return true;
}

static const char *entry_name(const DataLiteral *entry) {
    if (entry->kind != LITERAL_LIST || entry->items.count < 2 || entry->items.count > 3)
        return NULL;
    const DataLiteral *name = &entry->items.items[0];
    if (name->kind == LITERAL_LIST && name->items.count == 2) // (title, name)
        name = &name->items.items[1];
    return name->kind == LITERAL_STRING ? name->text.data : NULL;
}

static int field_position(const Type *type, const char *name) {
    for (int i = 0; i < type->fields.count; i++)
        if (strcmp(type->fields.items[i].name, name) == 0)
            return i;
    return -1;
}

// Fields are matched by name, so the file may order and pack them as it likes.
static bool match_struct(NpyReader *reader, const DataLiteral *dtype, const Type *type,
                         int64_t to) {
    bool *seen = NEW_ARRAY(reader->arena, bool, type->fields.count);
    LIST_EACH (entry, &dtype->items) {
        const char *name = entry_name(entry);
        if (!name)
            return fail_damaged(reader, "a field is not a name and a type");
        if (!*name) {
            if (!skip_padding(reader, entry))
                return false;
            continue;
        }
        int position = field_position(type, name);
        if (position < 0)
            return fail(reader, "has '%s', which is no field of %s", name, type->name);
        if (seen[position])
            return fail_damaged(reader, "a field is repeated");
        seen[position] = true;
        const Field *field = &type->fields.items[position];
        if (!match_field(reader, entry, field, to + field->offset))
            return false;
    }
    for (int i = 0; i < type->fields.count; i++)
        if (!seen[i])
            return fail(reader, "lacks the field '%s' of %s", type->fields.items[i].name,
                        type->name);
    return true;
}

static bool match_item(NpyReader *reader, const DataLiteral *dtype, const Type *type, int64_t to) {
    return type->kind == TYPE_STRUCT && dtype->kind == LITERAL_LIST
               ? match_struct(reader, dtype, type, to)
               : match_scalars(reader, dtype, type, to, 1);
}

// ---- The items.

static bool take_shape(NpyReader *reader, Array *array) {
    const Type *element = array->element;
    if (!ends_as_type(&reader->shape, array->rank, element))
        return fail(reader, "has the shape %s, but must have %d %s%s%s",
                    describe_shape(reader, &reader->shape), array->rank,
                    array->rank == 1 ? "axis" : "axes",
                    element == npy_item_type(element) ? "" : " and then those of ",
                    element == npy_item_type(element) ? "" : element->name);
    memcpy(array->shape, reader->shape.extents, sizeof(int64_t) * (size_t)array->rank);
    return true;
}

static bool count_items(NpyReader *reader, const Array *array, int64_t *count) {
    int64_t size = array_size(array), needed = 0;
    *count = size / npy_item_type(array->element)->size;
    if (size < 0 || __builtin_mul_overflow(*count, reader->item_size, &needed))
        return fail_damaged(reader, "its shape is too large for any file");
    if ((uint64_t)needed == reader->data.size)
        return true;
    return fail(reader, "%s: its shape needs %" PRId64 " bytes of data, and it has %zu",
                (uint64_t)needed > reader->data.size ? "is cut short" : "is too long", needed,
                reader->data.size);
}

static void move_item(const NpyReader *reader, const unsigned char *from, unsigned char *to) {
    LIST_EACH (move, &reader->moves)
        for (int64_t i = 0; i < move->size; i++) {
            unsigned char byte = from[move->from + (i ^ (move->swap - 1))];
            to[move->to + i] = move->is_bool ? byte != 0 : byte;
        }
}

// Where the file keeps the item that is `index` in row-major order.
static int64_t position_in_file(const NpyReader *reader, int64_t index) {
    if (!reader->fortran_order)
        return index;
    int64_t position = 0;
    for (int axis = reader->shape.rank - 1; axis >= 0; axis--) {
        int64_t extent = reader->shape.extents[axis];
        position = position * extent + index % extent;
        index /= extent;
    }
    return position;
}

static bool is_already_in_place(const NpyReader *reader, const Type *item) {
    LIST_EACH (move, &reader->moves)
        if (move->from != move->to || move->swap != 1 || move->is_bool)
            return false;
    return !reader->fortran_order && reader->item_size == item->size;
}

bool npy_holds(Arena *arena, Bytes file, const Type *element) {
    NpyReader reader = {.arena = arena};
    return read_header(&reader, file) &&
           match_item(&reader, reader.dtype, npy_item_type(element), 0);
}

const char *array_from_npy(Arena *arena, Bytes file, Array *array) {
    NpyReader reader = {.arena = arena};
    const Type *item = npy_item_type(array->element);
    int64_t count = 0;
    if (!read_header(&reader, file) || !match_item(&reader, reader.dtype, item, 0) ||
        !take_shape(&reader, array) || !count_items(&reader, array, &count))
        return reader.problem;
    unsigned char *items = (unsigned char *)reader.data.data;
    if (is_already_in_place(&reader, item)) {
        array->data = items;
        return NULL;
    }
    array->data = arena_allocate(arena, (size_t)array_size(array));
    for (int64_t i = 0; i < count; i++)
        move_item(&reader, items + position_in_file(&reader, i) * reader.item_size,
                  array->data + i * item->size);
    return NULL;
}

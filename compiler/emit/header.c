// Writes the C header of a module: its types and constants here, and its stubs through stubs.c.
#include "emit/header.h"

#include "emit/c_text.h"
#include "emit/stubs.h"
#include "lang/floats.h"

#include <inttypes.h>
#include <kiln/abi.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// ---- Values.

static const char *integer_literal(Arena *arena, Scalar scalar, uint64_t bits) {
    bool wide = scalar_bits(scalar) == 64;
    int64_t value = (int64_t)bits;
    if (scalar == SCALAR_U32 || scalar == SCALAR_U64)
        return arena_printf(arena, wide ? "UINT64_C(%" PRIu64 ")" : "%" PRIu64 "u", bits);
    if (value == (wide ? INT64_MIN : INT32_MIN))
        return wide ? "INT64_MIN" : "INT32_MIN";
    return arena_printf(arena, wide ? "INT64_C(%" PRId64 ")" : "%" PRId64, value);
}

// The fewest digits that read back as the same value.
static const char *real_literal(Arena *arena, double value, bool single) {
    const char *suffix = single ? "f" : "";
    if (isnan(value))
        return arena_printf(arena, "__builtin_nan%s(\"\")", suffix);
    if (isinf(value))
        return arena_printf(arena, "%s__builtin_inf%s()", value < 0 ? "-" : "", suffix);
    char digits[32];
    for (int precision = 6; precision <= 17; precision++) {
        (void)snprintf(digits, sizeof digits, "%.*g", precision, value);
        if ((single ? strtof(digits, NULL) : strtod(digits, NULL)) == value)
            break;
    }
    return arena_printf(arena, "%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0", suffix);
}

// `bits` are the scalar's own, as they lie in memory.
static const char *scalar_literal(Arena *arena, Scalar scalar, uint64_t bits) {
    float single;
    double wide;
    memcpy(&single, &bits, sizeof single);
    memcpy(&wide, &bits, sizeof wide);
    if (scalar == SCALAR_BOOL)
        return bits ? "true" : "false";
    if (scalar_is_storage(scalar))
        return arena_printf(arena, "{0x%0*" PRIx64 "}", 2 * scalar_info[scalar].size, bits);
    if (scalar_is_float(scalar))
        return real_literal(arena, scalar == SCALAR_F32 ? single : wide, scalar == SCALAR_F32);
    uint64_t sign = scalar_is_signed(scalar) ? UINT64_C(1) << (scalar_bits(scalar) - 1) : 0;
    return integer_literal(arena, scalar, (bits ^ sign) - sign);
}

static int64_t part_count(const Type *type) {
    return type->kind == TYPE_STRUCT ? type->fields.count : type->length;
}

static Field part_of(const Type *type, int64_t index) {
    if (type->kind == TYPE_STRUCT)
        return type->fields.items[index];
    return (Field){.type = type->element, .offset = index * type->element->size};
}

static const char *initialiser(Arena *arena, const Type *type, const unsigned char *bytes);

static StringList initialisers(Arena *arena, const Type *type, const unsigned char *bytes) {
    StringList parts = {0};
    for (int64_t i = 0; i < part_count(type); i++) {
        Field part = part_of(type, i);
        list_push(arena, &parts, initialiser(arena, part.type, bytes + part.offset));
    }
    return parts;
}

static const char *initialiser(Arena *arena, const Type *type, const unsigned char *bytes) {
    if (type->kind == TYPE_FUNCTION || (type->kind == TYPE_SCALAR && !type_is_complex(type))) {
        uint64_t bits = 0;
        memcpy(&bits, bytes, (size_t)type->size);
        return type->kind == TYPE_FUNCTION ? arena_printf(arena, "{%" PRIu64 "}", bits)
                                           : scalar_literal(arena, type->scalar, bits);
    }
    StringList parts = initialisers(arena, type, bytes);
    Text text = {.arena = arena};
    text_add(&text, type->kind == TYPE_VECTOR ? "{{" : "{");
    write_list(&text, &parts);
    text_add(&text, type->kind == TYPE_VECTOR ? "}}" : "}");
    return text_string(&text);
}

static void store_scalar(const Expr *value, unsigned char *bytes) {
    Scalar scalar = value->type->scalar;
    uint64_t bits =
        scalar_is_float(scalar) ? float_bits(scalar, value->constant.real) : value->constant.bits;
    memcpy(bytes, &bits, (size_t)value->type->size);
}

// Lays a value out as C does, in zeroed bytes. False if it is nothing that C could be given.
static bool store(const Expr *value, unsigned char *bytes) {
    if (value->kind == EXPR_CONSTANT)
        store_scalar(value, bytes);
    if (value->kind == EXPR_DATA)
        memcpy(bytes, value->data, (size_t)value->type->size);
    for (int i = 0; value->kind == EXPR_COMPOSE && i < value->parts.count; i++)
        if (!store(value->parts.items[i], bytes + part_of(value->type, i).offset))
            return false;
    return value->kind == EXPR_CONSTANT || value->kind == EXPR_DATA || value->kind == EXPR_COMPOSE;
}

// A number is a macro, so that it can size an array.
static void write_constant(Text *out, const CNames *names, const Constant *constant) {
    const Type *type = constant->value->type;
    const char *name = c_global(names, constant->name);
    unsigned char *bytes = arena_allocate(names->arena, (size_t)type->size);
    if (!store(constant->value, bytes))
        return;
    if (type->kind == TYPE_ARRAY) {
        StringList parts = initialisers(names->arena, type, bytes);
        text_printf(out, "KILN_CONSTANT %s = {", c_declaration(names, type, name));
        write_list(out, &parts);
        text_add(out, "};\n");
        return;
    }
    const char *value = initialiser(names->arena, type, bytes);
    if (value[0] == '{')
        text_printf(out, "KILN_CONSTANT %s = %s;\n", c_declaration(names, type, name), value);
    else
        text_printf(out, value[0] == '-' ? "#define %s (%s)\n" : "#define %s %s\n", name, value);
}

// ---- Types.

static void write_function_type(Text *out, const CNames *names, const Type *type) {
    const char *name = c_type(names, type);
    write_comment(out, arena_printf(names->arena, "A function of this module: %s", type->name));
    text_printf(out, "typedef struct %s {\n    int32_t index;\n} %s;\n", name, name);
    text_printf(out, "KILN_BUFFER_TYPES(%s, %s);\n", name, name);
    const Candidates *candidates = program_candidates(names->program, type);
    for (int i = 0; candidates && i < candidates->functions.count; i++)
        if (candidates->functions.items[i]->is_exported)
            text_printf(out, "KILN_CONSTANT %s %s = {%d};\n", name,
                        c_global(names, candidates->functions.items[i]->name), i);
    text_add(out, "\n");
}

static void write_struct(Text *out, const CNames *names, const Type *type) {
    const char *name = c_type(names, type);
    text_printf(out, "typedef struct %s {\n", name);
    LIST_EACH (field, &type->fields)
        text_printf(out, "    %s;\n",
                    c_declaration(names, field->type, c_field(names, type, field)));
    text_printf(out, "} %s;\nKILN_BUFFER_TYPES(%s, %s);\n", name, name, name);
    text_printf(out, "KILN_ASSERT_SIZE(%s, %" PRId64 ", %" PRId64 ");\n", name, type->size,
                type->alignment);
    LIST_EACH (field, &type->fields)
        text_printf(out, "KILN_ASSERT_OFFSET(%s, %s, %" PRId64 ");\n", name,
                    c_field(names, type, field), field->offset);
    text_add(out, "\n");
}

// ---- The file.

static void write_opening(Text *out, const CNames *names) {
    const char *module = names->program->module;
    write_comment(out, arena_printf(names->arena,
                                    "Module %s, which kiln made from %s. Edit that, not this.\n"
                                    "Link with %s.o and libkiln.",
                                    module, names->program->file->name, module));
    if (is_system_header(module))
        text_printf(out,
                    "\n/* On the include path, this file hides the system's own, so it stands in "
                    "for it. */\n"
                    "#if __INCLUDE_LEVEL__\n#pragma GCC system_header\n"
                    "#if __has_include_next(<%s.h>)\n#include_next <%s.h>\n#endif\n#endif\n\n",
                    module, module);
    text_printf(out, "#ifndef KILN_MODULE_%s\n#define KILN_MODULE_%s\n\n#include <kiln.h>\n\n",
                module, module);
    text_printf(out,
                "#if KILN_RT_ABI != %d\n"
                "#error \"%s.h and <kiln.h> come from different versions of Kiln\"\n#endif\n\n",
                KILN_RT_ABI, module);
}

const char *emit_header(Arena *arena, const Program *program) {
    Text out = {.arena = arena};
    CNames names = c_names_of(arena, program);
    write_opening(&out, &names);
    LIST_EACH (type, &names.function_types)
        write_function_type(&out, &names, *type);
    LIST_EACH (type, &program->structs)
        write_struct(&out, &names, *type);
    LIST_EACH (constant, &program->constants)
        write_constant(&out, &names, constant);
    if (program->constants.count)
        text_add(&out, "\n");
    uint64_t fingerprint = program_fingerprint(program);
    for (int first = 0; first < program->kernels.count;) {
        Family family = family_at(program, first);
        write_stubs(&out, &names, fingerprint, family);
        first += family.count;
    }
    text_add(&out, "#endif\n");
    return text_string(&out);
}

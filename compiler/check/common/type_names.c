// Tells the names and the terms that stand for types from those that do not.
#include "check/common/value.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    Scalar scalar;
} aliases[] = {
    {"char", SCALAR_U8},
    {"uchar", SCALAR_U8},
    {"short", SCALAR_I16},
    {"ushort", SCALAR_U16},
    {"int", SCALAR_I32},
    {"uint", SCALAR_U32},
    {"long", SCALAR_I64},
    {"ulong", SCALAR_U64},
    {"longlong", SCALAR_I64},
    {"ulonglong", SCALAR_U64},
    {"half", SCALAR_F16},
    {"__half", SCALAR_F16},
    {"__nv_bfloat16", SCALAR_BF16},
    {"__nv_fp8_e4m3", SCALAR_F8E4M3},
    {"__nv_fp8_e5m2", SCALAR_F8E5M2},
    {"float", SCALAR_F32},
    {"double", SCALAR_F64},
    {"size_t", SCALAR_U64},
    {"ssize_t", SCALAR_I64},
    {"ptrdiff_t", SCALAR_I64},
    {"_Bool", SCALAR_BOOL},
};

static bool starts_as(const char *name, size_t length, const char *word) {
    return name[0] == word[0] && strncmp(name, word, length) == 0 && !word[length];
}

static const Type *find_scalar(const char *name, size_t length) {
    for (int i = 0; i < SCALAR_COUNT; i++)
        if (starts_as(name, length, scalar_info[i].name) ||
            (scalar_is_integer((Scalar)i) && starts_as(name, length, scalar_info[i].c_name)))
            return type_scalar((Scalar)i);
    return NULL;
}

static const Type *find_alias(const char *name, size_t length) {
    for (int i = 0; i < COUNT_OF(aliases); i++)
        if (starts_as(name, length, aliases[i].name))
            return type_scalar(aliases[i].scalar);
    return NULL;
}

// f32x4, or CUDA's float4. CUDA has no more than four lanes, and int16 is not one of its vectors.
static const Type *find_vector(Checker *checker, const char *name) {
    size_t stem = strlen(name);
    while (stem > 1 && name[stem - 1] >= '0' && name[stem - 1] <= '9')
        stem--;
    long lanes = name[stem] == '0' ? 0 : strtol(name + stem, NULL, 10);
    if (lanes < 2 || lanes > MAX_VECTOR_LANES || (lanes & (lanes - 1)))
        return NULL;
    const Type *lane = name[stem - 1] == 'x' ? find_scalar(name, stem - 1) : NULL;
    if (!lane && lanes <= 4)
        lane = find_alias(name, stem);
    if (!lane || !(class_of(lane) & REALS) || lane->size * lanes > MAX_VECTOR_BYTES)
        return NULL;
    return type_vector(checker->types, lane, (int)lanes);
}

const Type *find_builtin_type(Checker *checker, const char *name) {
    const Type *type = find_scalar(name, strlen(name));
    if (!type)
        type = find_alias(name, strlen(name));
    if (!type && names_equal(name, "void"))
        type = type_void();
    return type ? type : find_vector(checker, name);
}

// Specs that are older than the fp8 types may have used their names.
bool is_reserved_type(Checker *checker, const char *name) {
    const Type *type = find_builtin_type(checker, name);
    return type && !is_fp8(lane_of(type));
}

int find_type_parameter(const Symbol *symbol, const char *name) {
    if (symbol->kind == SYMBOL_FUNCTION || symbol->kind == SYMBOL_KERNEL)
        for (int i = 0; i < symbol->routine->types.count; i++)
            if (names_equal(symbol->routine->types.items[i].name.chars, name))
                return i;
    return -1;
}

bool is_type_name(Checker *checker, const char *name) {
    if (find_type_parameter(checker->current->symbol, name) >= 0)
        return true;
    const Symbol *symbol = find_symbol(checker, checker->current->symbol->module, name);
    if (symbol && symbol->kind != SYMBOL_KERNEL)
        return symbol->kind == SYMBOL_STRUCT;
    return find_builtin_type(checker, name) != NULL;
}

bool is_partner_call(const TermSyntax *term) {
    const TermSyntax *callee = term->apply.base;
    return callee->kind == TERM_NAME && term->apply.items.count == 1 &&
           is_partner_function(callee->name);
}

bool term_is_type(Checker *checker, const TermSyntax *term) {
    if (term->kind == TERM_NAME)
        return !find_local(checker, term->name) && is_type_name(checker, term->name);
    if (term->kind == TERM_CALL)
        return is_partner_call(term) && term_is_type(checker, term->apply.items.items[0]);
    if (term->kind == TERM_INDEX)
        return term_is_type(checker, term->apply.base);
    return term->kind == TERM_FUNCTION_TYPE;
}

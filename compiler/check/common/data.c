// Constants as bytes: lays arrays and structs out, and reads their parts back.
#include "check/common/nodes.h"

#include <string.h>

bool is_constant(const Expr *expr) {
    if (expr->kind == EXPR_COMPOSE)
        LIST_EACH (part, &expr->parts)
            if (!is_constant(*part))
                return false;
    return expr->kind == EXPR_CONSTANT || expr->kind == EXPR_DATA || expr->kind == EXPR_COMPOSE;
}

uint64_t bits_of(const Expr *constant) {
    const Type *type = constant->type;
    if (is_scalar_of(type, FLOATS))
        return float_bits(type->scalar, constant->constant.real);
    return constant->constant.bits & (UINT64_MAX >> (64 - 8 * type->size));
}

Expr *constant_from_bits(Checker *checker, const Type *type, uint64_t bits, Span span) {
    if (!is_scalar_of(type, FLOATS))
        return make_integer(checker, type, bits, span);
    Expr *constant = new_expr(checker, EXPR_CONSTANT, type, span);
    constant->constant.real = float_from_bits(type->scalar, bits);
    return constant;
}

// Every host and device is little-endian.
static void write_constant(unsigned char *bytes, const Expr *constant) {
    const Type *type = constant->type;
    if (constant->kind == EXPR_DATA)
        memcpy(bytes, constant->data, (size_t)type->size);
    if (constant->kind == EXPR_CONSTANT)
        memcpy(bytes, &(uint64_t){bits_of(constant)}, (size_t)type->size);
    for (int i = 0; constant->kind == EXPR_COMPOSE && i < constant->parts.count; i++)
        write_constant(bytes + (type->kind == TYPE_STRUCT ? type->fields.items[i].offset
                                                          : i * type->element->size),
                       constant->parts.items[i]);
}

static bool is_aggregate(const Type *type) {
    return type->kind == TYPE_ARRAY || type->kind == TYPE_STRUCT;
}

Expr *as_data(Checker *checker, Expr *constant) {
    if (constant->kind != EXPR_COMPOSE || !is_aggregate(constant->type))
        return constant;
    checker->data_bytes += constant->type->size;
    if (checker->data_bytes > MAX_DATA_BYTES) {
        complain(checker, constant->span, "pass large tables as buffers",
                 "with this, the module's constants pass the limit of %d MiB",
                 MAX_DATA_BYTES >> 20);
        return make_poison(checker, constant->span);
    }
    unsigned char *bytes = arena_allocate(checker->arena, (size_t)constant->type->size);
    write_constant(bytes, constant);
    Expr *data = new_expr(checker, EXPR_DATA, constant->type, constant->span);
    data->data = bytes;
    return data;
}

static Expr *read_constant(Checker *checker, const unsigned char *bytes, const Type *type,
                           Span span) {
    if (is_aggregate(type)) {
        Expr *data = new_expr(checker, EXPR_DATA, type, span);
        data->data = bytes;
        return data;
    }
    if (type->element) {
        ExprList parts = {0};
        for (int64_t i = 0; i < type->length; i++)
            list_push(checker->arena, &parts,
                      read_constant(checker, bytes + i * type->element->size, type->element, span));
        return make_compose(checker, type, parts, span);
    }
    uint64_t bits = 0;
    memcpy(&bits, bytes, (size_t)type->size);
    return constant_from_bits(checker, type, bits, span);
}

Expr *constant_part(Checker *checker, const Expr *whole, int64_t position, int64_t offset,
                    const Type *type) {
    if (whole->kind == EXPR_DATA)
        return read_constant(checker, whole->data + offset, type, whole->span);
    return position < whole->parts.count ? whole->parts.items[position]
                                         : make_zero(checker, type, whole->span);
}

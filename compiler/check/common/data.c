// Constants as bytes: lays arrays and structs out, and reads their parts back.
#include "check/common/nodes.h"

#include <math.h>
#include <string.h>

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_QUIET = 0x200, HALF_FRACTION_BITS = 10 };

bool is_constant(const Expr *expr) {
    if (expr->kind == EXPR_COMPOSE)
        LIST_EACH (part, &expr->parts)
            if (!is_constant(*part))
                return false;
    return expr->kind == EXPR_CONSTANT || expr->kind == EXPR_DATA || expr->kind == EXPR_COMPOSE;
}

static uint64_t half_bits(double real) {
    uint64_t sign = signbit(real) ? HALF_SIGN : 0;
    if (!isfinite(real))
        return sign | HALF_INFINITY | (isnan(real) ? HALF_QUIET : 0);
    int exponent = fabs(real) < 0x1p-14 ? -14 : ilogb(real);
    // The leading digit of a normal number carries into its exponent.
    return sign | (((uint64_t)(exponent + 14) << HALF_FRACTION_BITS) +
                   (uint64_t)ldexp(fabs(real), HALF_FRACTION_BITS - exponent));
}

static double half_from_bits(uint64_t bits) {
    int exponent = (int)((bits & HALF_INFINITY) >> HALF_FRACTION_BITS);
    int fraction = (int)(bits & ((1U << HALF_FRACTION_BITS) - 1));
    double real = exponent ? ldexp(fraction + (1 << HALF_FRACTION_BITS), exponent - 25)
                           : ldexp(fraction, -24);
    if ((bits & HALF_INFINITY) == HALF_INFINITY)
        real = fraction ? NAN : INFINITY;
    return bits & HALF_SIGN ? -real : real;
}

uint64_t bits_of(const Expr *constant) {
    const Type *type = constant->type;
    if (type == TYPE(F16))
        return half_bits(constant->constant.real);
    if (type == TYPE(F32) || type == TYPE(BF16)) {
        float single = (float)constant->constant.real;
        uint32_t bits = 0;
        memcpy(&bits, &single, sizeof bits);
        return type == TYPE(BF16) ? bits >> 16 : bits;
    }
    return constant->constant.bits & (UINT64_MAX >> (64 - 8 * type->size));
}

Expr *constant_from_bits(Checker *checker, const Type *type, uint64_t bits, Span span) {
    if (type == TYPE(F16))
        return make_real(checker, type, half_from_bits(bits), span);
    if (type == TYPE(F32) || type == TYPE(BF16)) {
        uint32_t word = (uint32_t)(type == TYPE(BF16) ? bits << 16 : bits);
        float single = 0;
        memcpy(&single, &word, sizeof single);
        return make_real(checker, type, single, span);
    }
    Expr *constant = make_integer(checker, type == TYPE(F64) ? TYPE(U64) : type, bits, span);
    constant->type = type;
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

// How types relate to each other in arithmetic.
#include "check/common/nodes.h"

const Type *lane_of(const Type *type) {
    return type->kind == TYPE_VECTOR ? type->element : type;
}

unsigned class_of(const Type *type) {
    type = lane_of(type);
    return type->kind == TYPE_SCALAR ? 1U << scalar_info[type->scalar].class : 0;
}

bool is_scalar_of(const Type *type, unsigned classes) {
    return type->kind == TYPE_SCALAR && class_of(type) & classes;
}

bool is_fp8(const Type *type) {
    return type->kind == TYPE_SCALAR && scalar_is_fp8(type->scalar);
}

bool is_indexable(const Type *type) {
    return type->kind == TYPE_ARRAY || type->kind == TYPE_VIEW;
}

const Type *with_lanes_of(Checker *checker, const Type *lane, const Type *model) {
    return model->kind == TYPE_VECTOR ? type_vector(checker->types, lane, (int)model->length)
                                      : lane;
}

const Type *real_part(const Type *scalar) {
    return type_is_complex(scalar) ? scalar->element : scalar;
}

const Type *complex_partner(const Type *scalar) {
    return real_part(scalar) == TYPE(F64) ? TYPE(C128) : TYPE(C64);
}

const Type *unsigned_partner(const Type *scalar) {
    if (class_of(scalar) != SIGNED)
        return scalar;
    return type_scalar((Scalar)(scalar->scalar - SCALAR_I8 + SCALAR_U8));
}

const Type *promoted(const Type *scalar) {
    if (scalar->size >= 4)
        return scalar;
    return class_of(scalar) == FLOATS ? TYPE(F32) : TYPE(I32);
}

bool type_holds(const Type *target, const Type *source) {
    if (target == source)
        return true;
    if (!(class_of(source) & INEXACT))
        return class_of(target) & INEXACT || range_fits(range_of_type(source), target);
    if (!(class_of(target) & INEXACT) || class_of(source) > class_of(target))
        return false;
    return real_part(target) == real_part(source) ||
           real_part(target)->size > real_part(source)->size;
}

const Type *common_type(const Type *first, const Type *second) {
    first = promoted(first);
    second = promoted(second);
    unsigned classes = class_of(first) | class_of(second);
    if (classes & INEXACT) {
        bool wide = real_part(first) == TYPE(F64) || real_part(second) == TYPE(F64);
        const Type *real = wide ? TYPE(F64) : TYPE(F32);
        return classes & COMPLEXES ? complex_partner(real) : real;
    }
    if (first->size != second->size)
        return first->size > second->size ? first : second;
    return class_of(first) == UNSIGNED ? first : second;
}

int rank_of(const Type *type) {
    int rank = 0;
    for (; is_indexable(type); type = type->element)
        rank += type->kind == TYPE_VIEW ? (int)type->length : 1;
    return rank;
}

const Type *innermost(const Type *type) {
    while (is_indexable(type))
        type = type->element;
    return type;
}

const Type *builtin_result(const Builtin *builtin, const Type *operand) {
    switch (builtin->result) {
    case RESULT_SAME: return operand;
    case RESULT_REAL: return real_part(operand);
    case RESULT_BOOL: return TYPE(BOOL);
    case RESULT_I32: return TYPE(I32);
    case RESULT_U32: return TYPE(U32);
    case RESULT_I64: return TYPE(I64);
    case RESULT_VOID: break;
    }
    return type_void();
}

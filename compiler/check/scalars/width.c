// Chooses how wide arithmetic is. An operator has C's type, but where its result goes on to a wider
// one, the steps that could lose something are done in that type too.
#include "check/scalars/scalars.h"

static bool is_integer(const PendingValue *value) {
    return class_of(value->type) & (INTEGERS | BOOLS);
}

Range reach_of(const PendingValue *value) {
    if (value->is_known)
        return (Range){value->exact, value->exact};
    if (value->wider)
        return reach_of(value->wider);
    return value->kind == VALUE_EXPR ? range_of(value->expr, range_of_variable) : value->reach;
}

bool may_be_negative(const PendingValue *value) {
    // ~0 and its like stand for their bits.
    if (value->is_known && value->kind == VALUE_UNARY)
        return value->leaves.low < 0;
    return class_of(value->type) == SIGNED && (value->overflows || reach_of(value).low < 0);
}

bool is_fixed_number(const PendingValue *value) {
    return value->is_known ||
           (value->kind == VALUE_EXPR && is_integer(value) && value->expr->kind == EXPR_CONSTANT);
}

static bool shifts_left(const PendingValue *value) {
    if (value->kind != VALUE_BINARY)
        return false;
    return value->binary == BINARY_SHIFT_LEFT ||
           (is_bitwise(value->binary) &&
            (shifts_left(value->operands[0]) || shifts_left(value->operands[1])));
}

// `x << 24 >> 24` means to lose the upper bits.
static bool extends_sign(const PendingValue *value) {
    return value->kind == VALUE_BINARY && value->binary == BINARY_SHIFT_RIGHT &&
           shifts_left(value->operands[0]);
}

static Range reach_of_math(const PendingValue *value) {
    const Builtin *builtin = value->builtin;
    Range reach = reach_of(value->operands[0]);
    if (builtin->flags & ABOUT_TYPE)
        return range_of_type(lane_of(value->type));
    if (builtin->direct && builtin->primitive == PRIMITIVE_ABS)
        return (Range){0, reach.high > -reach.low ? reach.high : -reach.low};
    if (!(builtin->keeps & SIGNED))
        return range_of_type(builtin->flags & GROWS ? TYPE(I64) : lane_of(value->type));
    for (int i = 1; i < value->count; i++)
        reach = range_join(reach, reach_of(value->operands[i]));
    // sign(x) may be none of its operand's values.
    return value->count == 1 ? range_join(reach, (Range){0, 0}) : reach;
}

static Range reach_of_operation(const PendingValue *value) {
    if (value->kind == VALUE_MATH)
        return reach_of_math(value);
    Range first = extends_sign(value) && lane_of(value->type) == TYPE(I32)
                      ? range_of_type(TYPE(I32))
                      : reach_of(value->operands[0]);
    if (value->kind == VALUE_UNARY)
        return value->unary == UNARY_NEGATE ? (Range){-first.high, -first.low}
                                            : (Range){~first.high, ~first.low};
    Range second = reach_of(value->operands[1]);
    return value->kind == VALUE_CHOICE ? range_join(first, second)
                                       : range_of_operation(value->binary, first, second);
}

// How many of the first operands are worked out in the operation's own type.
static int typed_operands(const PendingValue *value) {
    if (value->kind == VALUE_MATH && value->builtin->flags & ABOUT_TYPE)
        return 0;
    bool takes_count = value->kind == VALUE_BINARY
                           ? is_shift(value->binary)
                           : value->kind == VALUE_MATH && value->builtin->direct &&
                                 value->builtin->primitive == PRIMITIVE_LDEXP;
    return takes_count ? 1 : value->count;
}

// A remainder or a mask of a sum that wraps is how a hash is used.
static bool goes_by_value(const PendingValue *value) {
    if (value->kind == VALUE_BINARY)
        return value->binary <= BINARY_DIVIDE;
    if (value->kind == VALUE_MATH) {
        const Builtin *builtin = value->builtin;
        // A u64 goes by value as an f64, so the function must mean the same for floats.
        bool suits_floats = builtin->takes & FLOATS && !(builtin->flags & DIVIDES);
        return !(builtin->flags & ABOUT_TYPE) &&
               (suits_floats || lane_of(value->type) != TYPE(U64));
    }
    return value->kind == VALUE_CHOICE ||
           (value->kind == VALUE_UNARY && value->unary == UNARY_NEGATE);
}

static bool crosses_signs(const PendingValue *value) {
    if (class_of(value->type) != UNSIGNED || value->open || !goes_by_value(value))
        return false;
    if (is_hash_step(value))
        return false;
    for (int i = 0; i < value->count; i++)
        if (value->operands[i]->crosses_signs)
            return true;
    return value->count == 2 && have_mixed_signs(value->operands[0], value->operands[1]);
}

static bool can_wrap(const PendingValue *value) {
    if (value->kind == VALUE_UNARY)
        return value->unary == UNARY_NEGATE;
    if (value->kind == VALUE_MATH)
        return !(value->builtin->flags & ABOUT_TYPE);
    if (value->kind == VALUE_CHOICE)
        return crosses_signs(value);
    return value->kind == VALUE_BINARY &&
           (value->binary <= BINARY_DIVIDE || value->binary == BINARY_SHIFT_LEFT);
}

// The stub checks what is left: that 64 bits are enough. A requirement stays in u64 where it can,
// since it may be about a modulus or a seed, which a size never is.
static void make_exact(const Instance *instance, PendingValue *value) {
    const Type *type = value->type;
    if (type->kind != TYPE_SCALAR || value->is_known || !can_wrap(value) ||
        range_fits(value->reach, type))
        return;
    if (type == TYPE(U64) && !crosses_signs(value) && instance->exactness != EXACT_SIZE)
        return;
    value->lineage.narrow = type;
    value->type = TYPE(I64);
    value->open = CLOSED;
}

static bool multiplies(const PendingValue *value) {
    static const char *const names[] = {"multiply", "square", "power"};
    for (int i = 0; value->kind == VALUE_MATH && i < COUNT_OF(names); i++)
        if (names_equal(value->builtin->names, names[i]))
            return true;
    return value->kind == VALUE_BINARY && value->binary == BINARY_MULTIPLY;
}

static void follow_products(PendingValue *value) {
    value->has_product = multiplies(value);
    for (int i = 0; i < typed_operands(value); i++) {
        const PendingValue *operand = value->operands[i];
        value->has_product |= operand->has_product;
        value->has_hash |= operand->has_hash || (multiplies(value) && is_hash_factor(operand));
    }
}

static void measure_integer(Checker *checker, PendingValue *value) {
    value->reach = reach_of_operation(value);
    if (checker->current->exactness)
        make_exact(checker->current, value);
    const Type *type = lane_of(value->type);
    value->crosses_signs = crosses_signs(value);
    if ((type == TYPE(U32) || type == TYPE(U64)) && !checker->current->exactness)
        follow_unsigned(value);
    if (type == TYPE(I32) && !value->is_known)
        follow_products(value);
    if (type == TYPE(I32) && !value->is_known && !extends_sign(value)) {
        value->overflows = !range_fits(value->reach, type);
        for (int i = 0; i < typed_operands(value); i++)
            value->overflows |= value->operands[i]->overflows;
    }
    const Type *holder = value->overflows ? TYPE(I64) : type;
    bool converts_sign = false;
    for (int i = 0; i < typed_operands(value); i++)
        converts_sign |= class_of(type) == UNSIGNED && may_be_negative(value->operands[i]);
    if (converts_sign || !range_fits(value->reach, holder))
        value->reach = range_of_type(holder);
}

void measure(Checker *checker, PendingValue *operation) {
    if (is_integer(operation)) {
        measure_integer(checker, operation);
        return;
    }
    for (int i = 0; i < typed_operands(operation); i++) {
        const PendingValue *operand = operation->operands[i];
        operation->has_integer |=
            operand->has_integer || (class_of(operand->type) & INTEGERS && !operand->open);
    }
    follow_cancellation(checker, operation);
}

// Bytes that are put together, on their way to a float, are a number with its sign.
static bool assembles_bits(const PendingValue *value, const Type *wanted) {
    return class_of(wanted) & INEXACT && shifts_left(value) && is_bitwise(value->binary);
}

static bool mixes_bits(const PendingValue *value) {
    for (int i = 0; i < typed_operands(value); i++)
        if (mixes_bits(value->operands[i]))
            return true;
    return works_on_bits(value);
}

// As in `(low + high) / 2`. A divisor that varies would make 64 bits slow.
static bool scales_sum_down(const PendingValue *value) {
    if (value->kind != VALUE_BINARY ||
        (value->binary != BINARY_DIVIDE && value->binary != BINARY_SHIFT_RIGHT))
        return false;
    const PendingValue *sum = value->operands[0];
    return sum->overflows && sum->kind == VALUE_BINARY && sum->binary <= BINARY_SUBTRACT &&
           !sum->has_hash && is_fixed_number(value->operands[1]) && !mixes_bits(sum);
}

// Nobody divides a number that is meant to wrap, or takes its magnitude, wherever the result goes.
// But a hash is cut down by `%` and `>>`.
static bool needs_exact_operands(const PendingValue *value) {
    bool cuts = value->kind == VALUE_BINARY &&
                (value->binary == BINARY_REMAINDER || value->binary == BINARY_SHIFT_RIGHT);
    bool sees_size = value->kind == VALUE_MATH
                         ? !(value->builtin->flags & NEEDS_BLOCK)
                         : value->kind == VALUE_BINARY && value->binary == BINARY_DIVIDE;
    if (value->crosses_signs)
        return sees_size && (lane_of(value->type) == TYPE(U32) ||
                             (value->kind == VALUE_MATH && value->builtin->direct &&
                              value->builtin->primitive == PRIMITIVE_ABS));
    if (value->overflows && scales_sum_down(value))
        return true;
    bool takes_product = false;
    for (int i = 0; i < typed_operands(value); i++)
        takes_product |= value->operands[i]->has_product;
    return value->overflows && takes_product && (sees_size || (cuts && !value->has_hash));
}

static const Type *integer_working_type(const PendingValue *value, const Type *wanted) {
    const Type *own = lane_of(value->type);
    if (value->open && class_of(wanted) & INTEGERS) {
        if (value->kind == VALUE_LITERAL)
            return wanted;
        Range range = value->is_known || value->is_mask ? value->leaves : value->hull;
        if (fits_as_bits(range, promoted(wanted)) &&
            range.high <= range_of_type(promoted(wanted)).high)
            return promoted(wanted);
    }
    if (!(class_of(wanted) & INEXACT) && needs_exact_operands(value))
        return TYPE(I64);
    if (!(class_of(wanted) & INEXACT) && wanted->size < 8)
        return own;
    // No integer holds every u64 and every negative number, but a float does.
    if (value->crosses_signs && own == TYPE(U64))
        return class_of(wanted) & INEXACT ? TYPE(F64) : own;
    return value->crosses_signs || (value->overflows && !assembles_bits(value, wanted)) ? TYPE(I64)
                                                                                        : own;
}

const Type *working_type(const PendingValue *value, const Type *wanted) {
    const Type *own = lane_of(value->type);
    bool to_float = class_of(wanted) & INEXACT;
    if (value->kind == VALUE_LITERAL && to_float)
        return real_part(wanted);
    if (value->open == OPEN_FLOAT && to_float)
        return value->cancels ? TYPE(F64) : promoted(real_part(wanted));
    if (is_integer(value))
        return integer_working_type(value, wanted);
    if (value->has_integer && real_part(wanted) == TYPE(F64))
        return type_is_complex(own) ? TYPE(C128) : TYPE(F64);
    return own;
}

const Type *index_type(const PendingValue *value) {
    const Type *own = promoted(lane_of(value->type));
    return own->size < 8 && (value->overflows || value->crosses_signs) ? TYPE(I64) : own;
}

const Type *widest_type(const PendingValue *value) {
    if (!is_integer(value))
        return working_type(value, TYPE(F64));
    return value->overflows || value->crosses_signs ? index_type(value) : lane_of(value->type);
}

// Unsigned arithmetic wraps, as hashes and timers need. This finds the arithmetic that is neither,
// which goes by value on its way to a wider type, and refuses what can only be a mistake.
#include "check/scalars/scalars.h"

#include <ctype.h>

static bool is_operator(const PendingValue *value, BinaryOperator op) {
    return value->kind == VALUE_BINARY && value->binary == op;
}

static bool subtracts(const PendingValue *value) {
    return is_operator(value, BINARY_SUBTRACT) ||
           (value->kind == VALUE_UNARY && value->unary == UNARY_NEGATE);
}

static bool is_arithmetic(const PendingValue *value) {
    return subtracts(value) || (value->kind == VALUE_BINARY && value->binary <= BINARY_DIVIDE);
}

bool works_on_bits(const PendingValue *value) {
    return is_operator(value, BINARY_XOR) || is_operator(value, BINARY_SHIFT_LEFT) ||
           (value->kind == VALUE_UNARY && value->unary == UNARY_COMPLEMENT);
}

static bool makes_hash(const PendingValue *step, const PendingValue *operand) {
    bool mixes = is_operator(step, BINARY_ADD) || is_operator(step, BINARY_MULTIPLY);
    return operand->is_hashed || works_on_bits(operand) || may_be_negative(operand) ||
           (mixes && is_fixed_number(operand) && is_hash_constant(reach_of(operand).low));
}

// `now - start` is right even where the counter has wrapped between the two.
static bool is_elapsed_time(const PendingValue *value) {
    for (int i = 0; i < value->count; i++)
        if (is_fixed_number(value->operands[i]) || is_arithmetic(value->operands[i]))
            return false;
    return is_operator(value, BINARY_SUBTRACT);
}

void follow_unsigned(PendingValue *value) {
    if (value->open || (!is_arithmetic(value) && value->kind != VALUE_CHOICE))
        return;
    bool wraps = !range_fits(value->reach, lane_of(value->type));
    bool has_minus = subtracts(value);
    bool is_fixed = value->kind != VALUE_CHOICE;
    value->may_fall = has_minus && value->reach.low < 0;
    for (int i = 0; i < value->count; i++) {
        const PendingValue *operand = value->operands[i];
        value->is_hashed |= makes_hash(value, operand);
        value->may_fall |= operand->may_fall;
        wraps |= operand->outgrows;
        has_minus |= operand->has_minus;
        is_fixed &= is_fixed_number(operand);
    }
    value->may_fall &= !is_fixed;
    if (value->is_hashed || is_fixed || is_elapsed_time(value))
        return;
    value->has_minus = has_minus;
    value->outgrows = wraps && (has_minus || lane_of(value->type) == TYPE(U32));
}

PendingValue *unwrapped_terms(Checker *checker, PendingValue *value) {
    if (!value->outgrows || value->crosses_signs || value->type != TYPE(U32))
        return value;
    const Type *type = working_type(value, TYPE(I64));
    PendingValue *wide = with_lineage(checker, compute(checker, value, type), value);
    wide->lineage.narrow = TYPE(U32);
    wide->lineage.is_total = type == TYPE(U64);
    return wide;
}

bool refuse_lost_sign(Checker *checker, const PendingValue *value) {
    if (!value->may_fall || value->crosses_signs || checker->current->dead)
        return false;
    const char *text = as_operand(checker, value);
    const char *name = lane_of(value->type)->name;
    const char *fix = phrase(checker,
                             "cast its first operand to i64; or, if it is to wrap, "
                             "write (%s)%s",
                             name, text);
    if (is_operator(value, BINARY_SUBTRACT) && value->operands[0]->kind == VALUE_EXPR)
        fix = phrase(checker, "write (i64)%s - (i64)%s; or, if it is to wrap, (%s)%s",
                     as_operand(checker, value->operands[0]),
                     as_operand(checker, value->operands[1]), name, text);
    complain(checker, value->span, fix, "`%s` is %s, so it wraps and is never negative",
             excerpt(checker, value->span), name);
    return true;
}

static bool is_zero(const PendingValue *value) {
    return is_fixed_number(value) && reach_of(value).low == 0;
}

bool refuse_sign_functions(Checker *checker, const Builtin *builtin,
                           PendingValue *const *operands) {
    bool is_max = builtin->direct && builtin->primitive == PRIMITIVE_MAX;
    if (is_max && is_zero(operands[0]))
        return refuse_lost_sign(checker, operands[1]);
    bool tests_sign = is_max || builtin->rule == RULE_CLAMP
                          ? is_zero(operands[1])
                          : (builtin->direct && builtin->primitive == PRIMITIVE_ABS) ||
                                names_equal(builtin->names, "sign");
    return tests_sign && refuse_lost_sign(checker, operands[0]);
}

bool refuse_long_shift(Checker *checker, const PendingValue *left, const PendingValue *count,
                       Span span) {
    const Instance *instance = checker->current;
    if (left->type != TYPE(U32) || left->open || instance->exactness || instance->dead ||
        instance->type_arguments || count->kind != VALUE_LITERAL || count->exact < 32 ||
        count->exact > 63 || !isdigit((unsigned char)count->span.file->text[count->span.start]))
        return false;
    complain(checker, span,
             phrase(checker, "write (u64)%s << %d", as_operand(checker, left), (int)count->exact),
             "`%s` is u32, so this shifts all of its bits out", excerpt(checker, left->span));
    return true;
}

// Unsigned arithmetic wraps, as hashes and timers need. This refuses what can hardly be meant to.
#include "check/scalars/scalars.h"

#include <ctype.h>

static bool subtracts(const PendingValue *value) {
    return is_operator(value, BINARY_SUBTRACT) ||
           (value->kind == VALUE_UNARY && value->unary == UNARY_NEGATE);
}

bool works_on_bits(const PendingValue *value) {
    return is_operator(value, BINARY_XOR) || is_operator(value, BINARY_SHIFT_LEFT) ||
           (value->kind == VALUE_UNARY && value->unary == UNARY_COMPLEMENT);
}

static bool makes_hash(const PendingValue *step, const PendingValue *operand) {
    bool mixes = is_operator(step, BINARY_ADD) || is_operator(step, BINARY_MULTIPLY);
    return operand->is_hashed || works_on_bits(operand) ||
           (may_be_negative(operand) && !step->crosses_signs) ||
           (mixes && is_fixed_number(operand) && is_hash_constant(reach_of(operand).low));
}

void follow_unsigned(PendingValue *value) {
    if (value->open || (!is_arithmetic(value) && value->kind != VALUE_CHOICE))
        return;
    bool is_fixed = value->kind != VALUE_CHOICE;
    value->may_fall = subtracts(value) && value->reach.low < 0;
    for (int i = 0; i < value->count; i++) {
        const PendingValue *operand = value->operands[i];
        value->is_hashed |= makes_hash(value, operand);
        value->may_fall |= operand->may_fall;
        is_fixed &= is_fixed_number(operand);
    }
    value->may_fall &= !is_fixed;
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

static bool has_element(const PendingValue *value) {
    if (value->kind == VALUE_EXPR)
        return is_array_node(value->expr, ARRAY_EACH) || is_buffer_element(value->expr);
    for (int i = 0; i < value->count && is_arithmetic(value); i++)
        if (has_element(value->operands[i]))
            return true;
    return false;
}

// The reach of `x + 16` starts at 0, since it may wrap, but that is not what `- 1` is blamed for.
static Wide least_of(const PendingValue *value) {
    return is_operator(value, BINARY_ADD)
               ? least_of(value->operands[0]) + least_of(value->operands[1])
               : reach_of(value).low;
}

// A scalar less a constant is most often a count less one.
static bool lowers_element(const PendingValue *value) {
    return is_operator(value, BINARY_SUBTRACT) && is_fixed_number(value->operands[1]) &&
           least_of(value->operands[0]) < reach_of(value->operands[1]).low &&
           has_element(value->operands[0]);
}

// The first step of this integer that wraps where its author expects a negative number; or NULL.
static const PendingValue *wrapped_step(const PendingValue *value, bool is_trusted) {
    if (value->is_hashed || (!is_arithmetic(value) && value->kind != VALUE_CHOICE))
        return NULL;
    is_trusted |= value->is_trusted;
    for (int i = 0; i < value->count; i++) {
        const PendingValue *step = wrapped_step(value->operands[i], is_trusted);
        if (step)
            return step;
    }
    bool is_suspect = value->kind == VALUE_UNARY || (!is_trusted && lowers_element(value));
    return is_suspect && value->may_fall && !value->crosses_signs ? value : NULL;
}

bool refuse_wrapped_float(Checker *checker, const PendingValue *value) {
    const PendingValue *step = class_of(value->type) & INTEGERS ? wrapped_step(value, false) : NULL;
    if (!step || checker->current->dead)
        return false;
    const char *name = lane_of(step->type)->name;
    const Type *real = lane_of(step->type) == TYPE(U32) ? TYPE(F32) : TYPE(F64);
    // A vector may have too many lanes for i64.
    const char *wide =
        step->type->kind == TYPE_VECTOR ? with_lanes_of(checker, real, step->type)->name : "i64";
    const char *first = as_operand(checker, step->operands[0]);
    const char *text = excerpt(checker, step->span);
    const char *with_sign =
        step->kind == VALUE_UNARY
            ? phrase(checker, "-(%s)%s", wide, first)
            : phrase(checker, "(%s)%s - %s", wide, first, as_operand(checker, step->operands[1]));
    complain(checker, step->span,
             phrase(checker, "write %s; or, if it is to wrap, (%s)%s", with_sign, step->type->name,
                    as_operand(checker, step)),
             "`%s` is %s, so it wraps, and gives a huge float in place of a negative one", text,
             name);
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

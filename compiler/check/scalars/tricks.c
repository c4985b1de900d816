// The idioms of C that count on a signed integer being turned into an unsigned one. Those that are
// plain to see keep their meaning, and those that could be read either way are refused.
#include "check/scalars/scalars.h"

#include <ctype.h>
#include <string.h>

enum { LEAST_HASH_FACTOR = 1 << 16, LEAST_UNSIGNED_INCREMENT = 1 << 10, LEAST_INCREMENT = 1 << 28 };

static const char *first_token(const PendingValue *value) {
    const char *text = value->span.file->text + value->span.start;
    return text + strspn(text, "( ");
}

bool is_unsigned_literal(const PendingValue *value) {
    return value->kind == VALUE_EXPR && value->expr->kind == EXPR_CONSTANT &&
           class_of(value->type) == UNSIGNED && isdigit((unsigned char)*first_token(value));
}

bool is_hash_constant(Wide number) {
    return number > LEAST_HASH_FACTOR && number % 2;
}

bool is_hash_factor(const PendingValue *value) {
    return value->is_known && is_hash_constant(value->exact);
}

bool is_operator(const PendingValue *value, BinaryOperator op) {
    return value->kind == VALUE_BINARY && value->binary == op;
}

static bool is_hash_increment(const PendingValue *value) {
    if (!value->is_known && !is_unsigned_literal(value))
        return false;
    Wide number = reach_of(value).low;
    return number % 2 && number > (value->is_known ? LEAST_INCREMENT : LEAST_UNSIGNED_INCREMENT);
}

// `i * 2654435761u` and `state * a + 12345u` ask for unsigned arithmetic.
bool is_hash_step(const PendingValue *operation) {
    PendingValue *const *sides = operation->operands;
    if (is_operator(operation, BINARY_MULTIPLY)) {
        Range factor = reach_of(sides[class_of(sides[1]->type) == UNSIGNED]);
        return factor.low == factor.high && !sides[0]->crosses_signs && !sides[1]->crosses_signs;
    }
    for (int i = 0; i < 2 && is_operator(operation, BINARY_ADD); i++)
        if (is_operator(sides[i], BINARY_MULTIPLY) && sides[i]->type == operation->type &&
            is_hash_increment(sides[!i]))
            return true;
    return false;
}

PendingValue *as_dividend_of(Checker *checker, PendingValue *value, const PendingValue *modulus) {
    if (!is_unsigned_literal(modulus) || !have_mixed_signs(value, modulus) ||
        __builtin_popcountll(modulus->expr->constant.bits) != 1)
        return value;
    const Type *type = with_lanes_of(checker, modulus->type, value->type);
    return as_value(checker, cast(checker, value, type, value->span));
}

// `c - '0' < 10u` tests both ends of a range at once.
static void suspect_range_test(Checker *checker, const PendingValue *subject,
                               const PendingValue *bound, Span span) {
    Range reach = reach_of(bound);
    bool is_unsigned = class_of(promoted(bound->type)) == UNSIGNED && !bound->crosses_signs;
    bool wraps_in_c = subject->crosses_signs
                          ? subject->type == TYPE(U32) && (is_unsigned || reach.low == reach.high)
                          : is_unsigned_literal(bound) && have_mixed_signs(subject, bound);
    if (!is_operator(subject, BINARY_SUBTRACT) || !wraps_in_c || reach.high <= 0)
        return;
    const char *text = as_operand(checker, subject);
    complain(checker, span,
             phrase(checker, "write (%s)%s for C's meaning, or (i64)%s to keep the sign",
                    bound->type == TYPE(U64) ? "u64" : "u32", text, text),
             "`%s` may be negative, and C would then take it for a huge number",
             excerpt(checker, subject->span));
}

// `x != -1` for a u32, and `x == 0xff800000` for an i32, have one outcome whatever `x` is.
static void suspect_bit_pattern(Checker *checker, BinaryOperator op, const PendingValue *subject,
                                const PendingValue *pattern) {
    if (pattern->kind != VALUE_LITERAL && !is_unsigned_literal(pattern))
        return;
    const Type *type = subject->type;
    Range bits = reach_of(pattern);
    Range reach = reach_of(subject);
    const char *token = first_token(pattern);
    bool spells_bits =
        is_unsigned_literal(pattern) || (token[0] == '0' && tolower(token[1]) == 'x');
    if (!(class_of(type) & INTEGERS) || subject->open || reach.low == reach.high ||
        subject->crosses_signs || (subject->overflows && !spells_bits) || range_fits(bits, type) ||
        !fits_as_bits(bits, type) ||
        (op >= BINARY_LESS &&
         (!spells_bits || type->size < 4 || bits.low < 0 || subject->overflows)))
        return;
    const char *text = excerpt(checker, pattern->span);
    const char *fix = op >= BINARY_LESS
                          ? phrase(checker, "to compare the bits, write (%s)%s",
                                   unsigned_partner(type)->name, as_operand(checker, subject))
                          : phrase(checker, "to compare the bits, write (%s)%s", type->name, text);
    complain(checker, pattern->span, fix,
             "`%s` is %s, which never holds %s, and integers compare by value",
             excerpt(checker, subject->span), type->name, text);
}

void suspect_trick(Checker *checker, BinaryOperator op, const PendingValue *subject,
                   const PendingValue *other, Span span) {
    if (checker->current->dead)
        return;
    if (op >= BINARY_LESS)
        suspect_range_test(checker, subject, other, span);
    // Generic code may test for a value that only some of its types have.
    if (!checker->current->type_arguments && !checker->current->host)
        suspect_bit_pattern(checker, op, subject, other);
}

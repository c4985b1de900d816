// Refuses the integer quotients whose author can hardly have meant them to be truncated.
#include "check/scalars/scalars.h"

static bool is_constant_integer(const PendingValue *value) {
    Range reach = reach_of(value);
    return reach.low == reach.high;
}

static bool is_division(const PendingValue *value) {
    return value->kind == VALUE_BINARY && value->binary == BINARY_DIVIDE &&
           class_of(value->type) & INTEGERS;
}

static bool divides_constants(const PendingValue *quotient) {
    return is_constant_integer(quotient->operands[0]) && is_constant_integer(quotient->operands[1]);
}

static bool may_truncate(const PendingValue *quotient) {
    Wide divisor = reach_of(quotient->operands[1]).low;
    if (!is_constant_integer(quotient->operands[1]))
        return true;
    if (divisor >= -1 && divisor <= 1)
        return false;
    return !divides_constants(quotient) || reach_of(quotient->operands[0]).low % divisor;
}

static bool note_reduction(Visitor *visitor, const Expr *expr) {
    *(bool *)visitor->context |=
        is_array_node(expr, ARRAY_FUNCTION) || is_array_node(expr, ARRAY_REDUCED) ||
        (expr->kind == EXPR_VARIABLE && local_of(expr->variable)->is_reduction);
    return expr->kind != EXPR_INDEX && expr->kind != EXPR_EXTENT;
}

bool has_reduction(Checker *checker, const Expr *expr) {
    bool found = false;
    if (checker->current->has_arrays)
        visit_expr(&(Visitor){checker->arena, note_reduction, .context = &found}, expr);
    return found;
}

// Whether it is made of an array's elements or of a reduction, which NumPy divides in floats.
static bool is_data(Checker *checker, const PendingValue *value) {
    if (value->kind == VALUE_EXPR)
        return has_elements(checker, value->expr) || has_reduction(checker, value->expr);
    return value->is_data;
}

static bool is_written_in_digits(const PendingValue *value) {
    char first = value->span.file->text[value->span.start];
    return value->kind == VALUE_LITERAL && (first == '-' || (first >= '0' && first <= '9'));
}

static bool is_reciprocal(const PendingValue *quotient) {
    const PendingValue *dividend = quotient->operands[0];
    return dividend->is_known && (dividend->exact == 1 || dividend->exact == -1);
}

// As in `x * (1 / n)` and `x * (255 / most)`.
static bool is_scale(const PendingValue *quotient) {
    const PendingValue *dividend = quotient->operands[0];
    return is_reciprocal(quotient) || (is_written_in_digits(dividend) && dividend->exact);
}

static Extent as_extent(const PendingValue *value) {
    if (value->is_known && range_fits(reach_of(value), TYPE(I64)))
        return constant_extent((int64_t)value->exact);
    if (value->kind == VALUE_EXPR)
        return integer_as_extent(value->expr);
    if (value->kind != VALUE_BINARY || value->binary > BINARY_SUBTRACT)
        return (Extent){EXTENT_UNKNOWN};
    return (value->binary == BINARY_ADD ? sum_of_extents : difference_of_extents)(
        as_extent(value->operands[0]), as_extent(value->operands[1]));
}

static const PendingValue *undoubled(const PendingValue *value) {
    for (int i = 0; i < 2 && value->kind == VALUE_BINARY && value->binary == BINARY_MULTIPLY; i++)
        if (value->operands[i]->is_known && value->operands[i]->exact == 2)
            return value->operands[!i];
    return value;
}

// As in `i / n`, `(i + 1) / n` and `2 * i / (n - 1)`, for an index below `n`: how far along it is.
static bool is_share_of_range(const Checker *checker, const PendingValue *quotient) {
    const Kernel *kernel = checker->current->kernel;
    Extent index = as_extent(undoubled(quotient->operands[0]));
    if (!kernel || index.kind != EXTENT_NAMED || index.offset < 0 || index.offset > 1)
        return false;
    LIST_EACH (axis, &kernel->over) {
        if (axis->index != index.name || !axis->extent)
            continue;
        Extent range = integer_as_extent(axis->extent);
        Extent divisor = as_extent(quotient->operands[1]);
        Extent spare = difference_of_extents(divisor, range);
        // Of three indices, i / 2 is more likely a pair's number than a share.
        bool is_short = range.kind == EXTENT_CONSTANT && range.offset < 8;
        return spare.kind == EXTENT_CONSTANT && spare.offset >= (is_short ? 0 : -1);
    }
    return false;
}

// `i - WIDTH / 2` is integer arithmetic in earnest. `9 / 5 * c`, and whatever has a 0, is not.
static bool passes_on(const PendingValue *operation, const PendingValue *quotient) {
    if (operation->kind == VALUE_BINARY && operation->binary > BINARY_DIVIDE)
        return false;
    if (quotient->is_data || quotient->is_share || is_constant_integer(operation) ||
        operation->kind != VALUE_BINARY)
        return true;
    if (!divides_constants(quotient))
        return is_reciprocal(quotient) || operation->binary > BINARY_SUBTRACT;
    return reach_of(quotient).low == 0 || (is_written_in_digits(quotient->operands[0]) &&
                                           is_written_in_digits(quotient->operands[1]));
}

static bool is_function_in(const PendingValue *value, const char *const *names, int count) {
    for (int i = 0; value->kind == VALUE_MATH && i < count; i++)
        if (names_equal(value->builtin->names, names[i]))
            return true;
    return false;
}

void follow_quotients(Checker *checker, PendingValue *operation) {
    static const char *const meant[] = {"floor", "trunc", "remainder mod", "fmod"};
    if (!(class_of(operation->type) & INTEGERS))
        return;
    operation->is_data = operation->kind == VALUE_MATH && operation->builtin->flags & NEEDS_BLOCK;
    for (int i = 0; i < operation->count; i++) {
        const PendingValue *quotient = operation->operands[i]->lineage.quotient;
        operation->is_data |= is_data(checker, operation->operands[i]);
        if (quotient && passes_on(operation, quotient) &&
            !is_function_in(operation, meant, COUNT_OF(meant)))
            operation->lineage.quotient = quotient;
    }
    operation->is_share = is_division(operation) && is_share_of_range(checker, operation);
    if (is_division(operation) && may_truncate(operation) &&
        (operation->is_data || operation->is_share || divides_constants(operation) ||
         is_scale(operation)))
        operation->lineage.quotient = operation;
}

bool is_arithmetic(const PendingValue *value) {
    return value->kind == VALUE_UNARY
               ? value->unary == UNARY_NEGATE
               : value->kind == VALUE_BINARY && value->binary <= BINARY_DIVIDE;
}

static bool is_sum(const PendingValue *value) {
    return value->kind == VALUE_BINARY && value->binary <= BINARY_SUBTRACT;
}

// Whether an operand of a quotient has lost a fraction too, which a cast round it would hide.
static bool has_lost_fraction(const PendingValue *value) {
    if (!is_arithmetic(value))
        return false;
    if (is_division(value) && may_truncate(value))
        return true;
    for (int i = 0; i < value->count && (!is_sum(value) || value->lineage.quotient); i++)
        if (has_lost_fraction(value->operands[i]))
            return true;
    return false;
}

// One that reaches this arithmetic through a name or a function, so that its fix is elsewhere.
static const PendingValue *distant_quotient(const PendingValue *value) {
    if (!is_arithmetic(value))
        return value->lineage.quotient;
    for (int i = 0; i < value->count && value->lineage.quotient; i++) {
        const PendingValue *quotient = distant_quotient(value->operands[i]);
        if (quotient)
            return quotient;
    }
    return NULL;
}

// The text of a value that has lost a fraction, with the casts that keep it.
static const char *with_fractions(Checker *checker, const PendingValue *value, const char *real) {
    const char *sides[2] = {0};
    bool is_real = false;
    for (int i = 0; i < value->count; i++) {
        const PendingValue *operand = value->operands[i];
        if (!has_lost_fraction(operand)) {
            sides[i] = as_operand(checker, operand);
            continue;
        }
        bool is_loose = i == 1 || value->count == 1 || (is_sum(operand) && !is_sum(value));
        sides[i] =
            phrase(checker, is_loose ? "(%s)" : "%s", with_fractions(checker, operand, real));
        is_real = true;
    }
    if (value->count == 1)
        return phrase(checker, "-%s", sides[0]);
    if (!is_real)
        sides[0] = is_written_in_digits(value->operands[0])
                       ? phrase(checker, "%.1Lf", (long double)value->operands[0]->exact)
                       : phrase(checker, "(%s)%s", real, sides[0]);
    return phrase(checker, "%s %s %s", sides[0], operator_spelling(value->binary), sides[1]);
}

static bool refuse(Checker *checker, const PendingValue *quotient, const PendingValue *use,
                   const Type *target) {
    if (checker->current->dead)
        return false;
    const PendingValue *earlier = distant_quotient(quotient);
    if (earlier)
        return refuse(checker, earlier, use, target);
    const char *text = excerpt(checker, quotient->span);
    const char *real = promoted(real_part(target))->name;
    const char *fix =
        phrase(checker, "write %s; or, if the fraction is meant to go, (%s)%s",
               with_fractions(checker, quotient, real), real, as_operand(checker, use));
    if (divides_constants(quotient))
        complain(checker, quotient->span, fix, "`%s` divides integers, so it is %.0Lf", text,
                 (long double)reach_of(quotient).low);
    else
        complain(checker, quotient->span, fix, "`%s` divides integers, so it loses its fraction",
                 text);
    if (use->span.file != quotient->span.file || use->span.start > quotient->span.start ||
        use->span.end < quotient->span.end)
        note(checker, use->span, "it becomes a float here");
    return true;
}

bool refuse_inherited_quotient(Checker *checker, const PendingValue *value, const Type *target) {
    return class_of(value->type) & INTEGERS && value->lineage.quotient &&
           refuse(checker, value->lineage.quotient, value, target);
}

// The quotient that a value is, but for its sign or a choice.
static const PendingValue *as_quotient(const PendingValue *value) {
    if (is_division(value))
        return may_truncate(value) ? value : NULL;
    bool passes = value->kind == VALUE_UNARY || value->kind == VALUE_CHOICE;
    for (int i = 0; passes && i < value->count; i++) {
        const PendingValue *quotient = as_quotient(value->operands[i]);
        if (quotient)
            return quotient;
    }
    return NULL;
}

bool refuse_stored_quotient(Checker *checker, const PendingValue *value, const Type *target) {
    const PendingValue *quotient = as_quotient(value->is_update ? value->operands[1] : value);
    return quotient && refuse(checker, quotient, quotient, target);
}

bool is_buffer_element(const Expr *expr) {
    const LocalSymbol *origin = base_of(expr) ? place_origin(expr) : NULL;
    return origin && origin->position >= 0 && origin->access != ACCESS_VALUE &&
           is_indexable(origin->variable.type);
}

static bool has_buffer_element(const PendingValue *value) {
    if (value->kind == VALUE_EXPR)
        return is_buffer_element(value->expr);
    for (int i = 0; i < value->count && is_arithmetic(value); i++)
        if (has_buffer_element(value->operands[i]))
            return true;
    return false;
}

// The quotient of a buffer's element that is a factor of this integer; or NULL.
static const PendingValue *quotient_factor(Checker *checker, const PendingValue *value) {
    if (is_division(value))
        return may_truncate(value) && has_buffer_element(value->operands[0]) ? value : NULL;
    for (int i = 0; i < value->count && is_arithmetic(value) && !is_sum(value); i++) {
        const PendingValue *quotient = quotient_factor(checker, value->operands[i]);
        // `x[i] / 16 * 16` rounds to a multiple.
        if (quotient &&
            (value->count == 1 || !names_equal(excerpt(checker, value->operands[!i]->span),
                                               excerpt(checker, quotient->operands[1]->span))))
            return quotient;
    }
    return NULL;
}

bool refuse_scaled_quotient(Checker *checker, BinaryOperator op, const PendingValue *left,
                            const PendingValue *right) {
    const PendingValue *real = class_of(left->type) & INEXACT ? left : right;
    const PendingValue *whole = real == left ? right : left;
    if ((op != BINARY_MULTIPLY && op != BINARY_DIVIDE) || !(class_of(real->type) & INEXACT) ||
        !(class_of(whole->type) & INTEGERS) || whole->lineage.quotient)
        return false;
    const PendingValue *quotient = quotient_factor(checker, whole);
    return quotient &&
           refuse(checker, quotient, whole, real->open ? TYPE(F32) : lane_of(real->type));
}

static bool has_sign(const PendingValue *value) {
    bool found = may_be_negative(value) || value->crosses_signs;
    for (int i = 0; i < value->count && !found; i++)
        found = has_sign(value->operands[i]);
    return found;
}

static const PendingValue *quotient_within(const PendingValue *value) {
    const PendingValue *quotient = as_quotient(value);
    bool descends = is_arithmetic(value) && class_of(value->type) & INTEGERS;
    for (int i = 0; descends && i < value->count && !quotient; i++)
        quotient = quotient_within(value->operands[i]);
    return quotient;
}

PendingValue *rounded_down(Checker *checker, PendingValue *value) {
    const PendingValue *quotient = quotient_within(value);
    if (!quotient || !has_sign(value))
        return value;
    if (quotient != value || has_lost_fraction(value->operands[0]) ||
        has_lost_fraction(value->operands[1]))
        return refuse(checker, quotient, quotient, TYPE(F64)) ? poisoned(checker, value->span)
                                                              : value;
    value->rounds_down = true;
    if (value->is_known)
        value->exact -= (value->operands[0]->exact < 0) != (value->operands[1]->exact < 0);
    value->hull.low -= value->open && value->hull.low > range_of_type(lane_of(value->type)).low;
    value->reach.low -= value->reach.low > range_of_type(lane_of(value->type)).low;
    return value;
}

// One less than the truncated quotient, where the remainder is not 0 and has not the divisor's
// sign.
Expr *divide_down(Checker *checker, Expr *dividend, Expr *divisor, Span span) {
    StmtList statements = {0};
    dividend = hoist(checker, &statements, dividend);
    divisor = hoist(checker, &statements, divisor);
    Expr *quotient =
        hoist(checker, &statements, make_binary(checker, BINARY_DIVIDE, dividend, divisor, span));
    Expr *rest = hoist(checker, &statements,
                       make_binary(checker, BINARY_REMAINDER, dividend, divisor, span));
    if (is_poison(rest))
        return rest;
    Expr *is_left =
        make_binary(checker, BINARY_OR, rest, make_unary(checker, UNARY_NEGATE, rest, span), span);
    Expr *is_below = make_binary(checker, BINARY_AND, is_left,
                                 make_binary(checker, BINARY_XOR, rest, divisor, span), span);
    Expr *step =
        with_constant(checker, BINARY_SHIFT_RIGHT, is_below, 8 * lane_of(rest->type)->size - 1);
    return make_sequence(checker, statements,
                         make_binary(checker, BINARY_ADD, quotient, step, span), span);
}

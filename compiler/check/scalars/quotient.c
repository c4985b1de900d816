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
        is_array_node(expr, ARRAY_FUNCTION) ||
        (expr->kind == EXPR_VARIABLE && local_of(expr->variable)->is_reduction);
    return expr->kind != EXPR_INDEX && expr->kind != EXPR_EXTENT;
}

bool has_reduction(Checker *checker, const Expr *expr) {
    bool found = false;
    if (scale_of(checker)->takes_arrays)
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

// `i - WIDTH / 2` is integer arithmetic in earnest. `9 / 5 * c`, and whatever has a 0, is not.
static bool passes_on(const PendingValue *operation, const PendingValue *quotient) {
    if (operation->kind == VALUE_BINARY && operation->binary > BINARY_DIVIDE)
        return false;
    if (!divides_constants(quotient) || is_constant_integer(operation) ||
        operation->kind != VALUE_BINARY)
        return true;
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
    if (is_division(operation) && may_truncate(operation) &&
        (operation->is_data || divides_constants(operation)))
        operation->lineage.quotient = operation;
}

static bool refuse(Checker *checker, const PendingValue *quotient, const PendingValue *use,
                   const Type *target) {
    if (checker->current->dead)
        return false;
    const char *text = excerpt(checker, quotient->span);
    const char *real = promoted(real_part(target))->name;
    const PendingValue *dividend = quotient->operands[0];
    const char *as_float = is_written_in_digits(dividend)
                               ? phrase(checker, "%.1Lf", (long double)dividend->exact)
                               : phrase(checker, "(%s)%s", real, as_operand(checker, dividend));
    const char *fix =
        phrase(checker, "write %s / %s; or, if the fraction is meant to go, (%s)%s", as_float,
               as_operand(checker, quotient->operands[1]), real, as_operand(checker, use));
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

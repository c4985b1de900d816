// Refuses `max(x, 1)` where it is set against `x` itself, as NumPy's reduction along an axis would
// be.
#include "check/mistakes/mistakes.h"

#include <string.h>

// A name that hides another may lead back to itself.
enum { MAX_STEPS = 16 };

static bool same_text(Checker *checker, const TermSyntax *first, const TermSyntax *second) {
    const char *a = excerpt(checker, first->span);
    const char *b = excerpt(checker, second->span);
    for (;; a++, b++) {
        a += strspn(a, " ()");
        b += strspn(b, " ()");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

// Looks through casts, and through the names that `auto` gave.
static const TermSyntax *written_out(Checker *checker, const TermSyntax *term) {
    for (int step = 0; step < MAX_STEPS; step++) {
        const LocalSymbol *local = term->kind == TERM_NAME ? find_local(checker, term->name) : NULL;
        if (local && local->written && !local->assigned.file)
            term = local->written;
        else if (term->kind == TERM_CAST)
            term = term->binary.right;
        else
            break;
    }
    return term;
}

static bool calls_builtin(Checker *checker, const TermSyntax *term, const char *name, int count) {
    if (term->kind != TERM_CALL || term->apply.items.count != count ||
        !is_name(term->apply.base, name))
        return false;
    const Symbol *own = find_symbol(checker, checker->current->symbol->module, name);
    return !(own && own->kind == SYMBOL_FUNCTION);
}

static bool is_one_number(Checker *checker, const TermSyntax *term) {
    const LocalSymbol *local = term->kind == TERM_NAME ? find_local(checker, term->name) : NULL;
    if (local)
        return !is_indexable(local->variable.type);
    return term->kind == TERM_NAME || term->kind == TERM_INTEGER || term->kind == TERM_REAL ||
           calls_builtin(checker, term, "epsilon", 1);
}

static bool names_axis(const TermSyntax *term, int rank) {
    bool from_end = term->kind == TERM_UNARY && term->unary.op == UNARY_NEGATE;
    const TermSyntax *number = from_end ? term->unary.operand : term;
    return number->kind == TERM_INTEGER && number->literal.integer < (uint64_t)rank + from_end;
}

// The call with what may be an axis that a term is, but for a guard against 0; or NULL.
static const TermSyntax *find_extreme(Checker *checker, const TermSyntax *term, int rank) {
    for (int step = 0; step < MAX_STEPS; step++) {
        term = written_out(checker, term);
        bool is_max = calls_builtin(checker, term, "max", 2);
        if ((is_max || calls_builtin(checker, term, "min", 2)) &&
            names_axis(term->apply.items.items[1], rank))
            return term;
        bool adds = term->kind == TERM_BINARY && term->binary.op == BINARY_ADD;
        if (!adds && !is_max && !calls_builtin(checker, term, "maximum", 2))
            break;
        const TermSyntax *first = adds ? term->binary.left : term->apply.items.items[0];
        const TermSyntax *second = adds ? term->binary.right : term->apply.items.items[1];
        if (!is_one_number(checker, first) && !is_one_number(checker, second))
            break;
        term = is_one_number(checker, second) ? first : second;
    }
    return NULL;
}

static bool is_extreme_of(Checker *checker, const TermSyntax *call, const TermSyntax *array) {
    const TermSyntax *subject = written_out(checker, call->apply.items.items[0]);
    array = written_out(checker, array);
    return same_text(checker, subject, array) ||
           (calls_builtin(checker, subject, "abs", 1) &&
            same_text(checker, written_out(checker, subject->apply.items.items[0]), array));
}

// `max(x, 0) - min(x, 0)`
static bool is_spread(Checker *checker, const TermSyntax *first, const TermSyntax *second) {
    return !names_equal(first->apply.base->name, second->apply.base->name) &&
           same_text(checker, first->apply.items.items[0], second->apply.items.items[0]) &&
           same_text(checker, first->apply.items.items[1], second->apply.items.items[1]);
}

static void refuse_axis(Checker *checker, const TermSyntax *call) {
    const char *name = call->apply.base->name;
    const char *array = excerpt(checker, call->apply.items.items[0]->span);
    const char *axis = excerpt(checker, call->apply.items.items[1]->span);
    complain(checker, call->span,
             phrase(checker,
                    "write %s(%s, axis=%s, keepdims=true) to reduce along that axis, or "
                    "%simum(%s, %s) to compare each element with %s",
                    name, array, axis, name, array, axis, axis),
             "NumPy would take this %s for an axis, but here it is a value", axis);
}

void suspect_axis(Checker *checker, const TermSyntax *term, const PendingValue *left) {
    BinaryOperator op = term->binary.op;
    if (!scale_of(checker)->takes_arrays ||
        (op != BINARY_SUBTRACT && op != BINARY_DIVIDE && !is_comparison(op)))
        return;
    int rank = rank_of_value(checker, left);
    if (rank < 2)
        return;
    const TermSyntax *sides[] = {term->binary.left, term->binary.right};
    const TermSyntax *calls[] = {find_extreme(checker, sides[0], rank),
                                 find_extreme(checker, sides[1], rank)};
    for (int i = 0; i < 2; i++)
        if (calls[i] && (is_extreme_of(checker, calls[i], sides[!i]) ||
                         (calls[!i] && is_spread(checker, calls[0], calls[1]))))
            refuse_axis(checker, calls[i]);
}

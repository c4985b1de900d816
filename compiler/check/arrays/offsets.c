// Refuses, in kernels and functions, the arithmetic on an array that CUDA C would take for moving
// a pointer.
#include "check/arrays/arrays.h"

// The variable, through any other names for the whole of it; or NULL.
static const LocalSymbol *whole_variable(const Expr *array) {
    if (array->kind != EXPR_VARIABLE || !is_indexable(array->type))
        return NULL;
    const LocalSymbol *local = local_of(array->variable);
    if (local->alias)
        return whole_variable(local->alias);
    return local->position >= 0 || local->variable.kind != VARIABLE_REFERENCE ? local : NULL;
}

static bool is_offset(Checker *checker, const PendingValue *value) {
    return is_scalar_of(value->type, INTEGERS) && !rank_of_value(checker, value);
}

// The whole array that the value only adds integers to, or takes them from; or NULL.
static const Expr *moved_array(Checker *checker, const PendingValue *value) {
    if (value->kind != VALUE_BINARY || value->binary > BINARY_SUBTRACT)
        return NULL;
    int side = value->binary == BINARY_ADD && is_offset(checker, value->operands[0]);
    const PendingValue *base = value->operands[side];
    if (!is_offset(checker, value->operands[!side]))
        return NULL;
    if (base->kind != VALUE_EXPR || !is_array_node(base->expr, ARRAY_EACH))
        return moved_array(checker, base);
    const Expr *array = base->expr->array.operands.items[0];
    return whole_variable(array) ? array : NULL;
}

PendingValue *refuse_offset(Checker *checker, PendingValue *value, bool of_local_too) {
    if (scale_of(checker)->has_queue || !checker->current->has_arrays)
        return value;
    const Expr *array = moved_array(checker, value);
    if (!array || (!of_local_too && whole_variable(array)->variable.kind == VARIABLE_LOCAL))
        return value;
    const char *name = excerpt(checker, array->span);
    return reject(
        checker, value->span,
        phrase(
            checker,
            "write %s[i] for an element, %s[i:] for those from i on, or %s[:] + i to add to each",
            name, name, name),
        "`%s` could be a pointer into `%s`, or arithmetic on its elements",
        excerpt(checker, value->span), name);
}

bool refuse_moved_parameter(Checker *checker, const TermSyntax *term, const Expr *target,
                            const PendingValue *right) {
    const LocalSymbol *local = whole_variable(target);
    if (!local || local->position < 0 || local->access == ACCESS_VALUE)
        return false;
    const Kernel *kernel = checker->current->kernel;
    bool has_threads = kernel && kernel->geometry != GEOMETRY_OVER;
    const Expr *source = right->kind == VALUE_EXPR ? right->expr : moved_array(checker, right);
    const LocalSymbol *from = source ? whole_variable(source) : NULL;
    bool moves = term->kind == TERM_ASSIGN
                     ? from && (from == local || (has_threads && from->position >= 0))
                     : term->binary.op <= BINARY_SUBTRACT && is_offset(checker, right);
    if (!moves)
        return false;
    const char *name = excerpt(checker, target->span);
    const char *sign = term->kind == TERM_ASSIGN ? "" : operator_spelling(term->binary.op);
    bool is_step = right->span.start <= term->span.start || right->span.end > term->span.end ||
                   (term->kind != TERM_ASSIGN && right->kind == VALUE_LITERAL && right->exact == 1);
    complain(
        checker, term->span,
        phrase(checker,
               "write %s[:] %s= %s to change every element, or name a part: auto rest = %s[k:];",
               name, sign, is_step ? "1" : excerpt(checker, right->span), name),
        "`%s` could move a pointer, or change every element of `%s`", excerpt(checker, term->span),
        name);
    return true;
}

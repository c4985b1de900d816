// Refuses, in kernels and functions, the arithmetic on an array that CUDA C would take for moving
// a pointer, and the assignments that it would take for pointing one elsewhere.
#include "check/arrays/arrays.h"

bool may_be_pasted(const Checker *checker) {
    const Kernel *kernel = checker->current->kernel;
    return !scale_of(checker)->has_queue && (!kernel || kernel->geometry != GEOMETRY_OVER);
}

// The variable, through any other names for the whole of it; or NULL.
static const LocalSymbol *whole_variable(const Expr *array) {
    if (array->kind != EXPR_VARIABLE || !is_indexable(array->type))
        return NULL;
    const LocalSymbol *local = local_of(array->variable);
    if (local->alias)
        return whole_variable(local->alias);
    return local->position >= 0 || local->variable.kind != VARIABLE_REFERENCE ? local : NULL;
}

// Whether CUDA C could spell it. It has no slices or columns, and computes no arrays.
static bool decays_to_pointer(const Expr *array) {
    Expr *sides[2];
    if (!is_indexable(array->type))
        return false;
    if (is_choice_of_places(array, sides))
        return decays_to_pointer(sides[0]) || decays_to_pointer(sides[1]);
    if (array->kind == EXPR_INDEX)
        return array->subscript.axis == 0 && decays_to_pointer(array->subscript.base);
    if (array->kind != EXPR_VARIABLE)
        return array->kind == EXPR_FIELD || array->kind == EXPR_DATA;
    const PendingValue *source = local_of(array->variable)->source;
    return !source || (is_place(source->expr) && !is_new_array(source->expr));
}

static bool is_offset(Checker *checker, const PendingValue *value) {
    return is_scalar_of(value->type, INTEGERS | BOOLS) && !rank_of_value(checker, value);
}

static const Expr *moved_array(Checker *checker, const PendingValue *value);

// The array that the value would point into, moved or not; or NULL.
static const Expr *pointed_array(Checker *checker, const PendingValue *value) {
    if (value->kind != VALUE_EXPR)
        return moved_array(checker, value);
    const Expr *array = value->expr;
    if (is_array_node(array, ARRAY_EACH))
        array = array->array.operands.items[0];
    return decays_to_pointer(array) ? array : NULL;
}

// The array that the value only adds integers to, or takes them from; or NULL.
static const Expr *moved_array(Checker *checker, const PendingValue *value) {
    if (value->kind == VALUE_CHOICE && !value->is_where &&
        !has_elements(checker, value->condition)) {
        const Expr *then = moved_array(checker, value->operands[0]);
        return then ? then : moved_array(checker, value->operands[1]);
    }
    if (value->kind != VALUE_BINARY || value->binary > BINARY_SUBTRACT)
        return NULL;
    int side = value->binary == BINARY_ADD && is_offset(checker, value->operands[0]);
    return is_offset(checker, value->operands[!side])
               ? pointed_array(checker, value->operands[side])
               : NULL;
}

PendingValue *refuse_offset(Checker *checker, PendingValue *value, bool of_local_too) {
    if (scale_of(checker)->has_queue || !checker->current->has_arrays)
        return value;
    const Expr *array = moved_array(checker, value);
    const LocalSymbol *whole = array ? whole_variable(array) : NULL;
    bool is_suspect = whole && (of_local_too || whole->variable.kind != VARIABLE_LOCAL);
    if (!array || !(is_suspect || may_be_pasted(checker)))
        return value;
    const char *name = excerpt(checker, array->span);
    if (array->kind == EXPR_CONDITIONAL && name[0] != '(')
        name = phrase(checker, "(%s)", name);
    return reject(
        checker, value->span,
        phrase(
            checker,
            "write %s[i] for an element, %s[i:] for those from i on, or %s[:] + i to add to each",
            name, name, name),
        "`%s` could be a pointer into `%s`, or arithmetic on its elements",
        excerpt(checker, value->span), name);
}

static bool is_written_as_step(const TermSyntax *term, const PendingValue *right) {
    return right->span.start <= term->span.start || right->span.end >= term->span.end + 1 ||
           term->kind == TERM_POST_UPDATE;
}

static void refuse_move(Checker *checker, const PointerMove *move) {
    const TermSyntax *term = move->term;
    const char *name = excerpt(checker, move->target->span);
    const char *sign = term->kind == TERM_ASSIGN ? "" : operator_spelling(term->binary.op);
    bool is_step = is_written_as_step(term, move->right) ||
                   (term->kind != TERM_ASSIGN && move->right->kind == VALUE_LITERAL &&
                    move->right->exact == 1);
    const char *right = is_step ? "1" : excerpt(checker, move->right->span);
    const char *other = term->kind == TERM_ASSIGN && move->right->kind == VALUE_EXPR
                            ? phrase(checker, "give it a new name: auto next = %s;", right)
                            : phrase(checker, "name a part: auto rest = %s[k:];", name);
    complain(checker, term->span,
             phrase(checker, "write %s[:] %s= %s to change every element, or %s", name, sign, right,
                    other),
             "`%s` could move a pointer, or change every element of `%s`",
             excerpt(checker, term->span), name);
}

// `reassigned`: it is given an array as it is, which makes a copy of one that is a value.
static bool may_be_pointer(const Expr *target, bool reassigned) {
    Expr *sides[2];
    if (is_choice_of_places(target, sides))
        return may_be_pointer(sides[0], reassigned) && may_be_pointer(sides[1], reassigned);
    if (target->kind != EXPR_VARIABLE || !decays_to_pointer(target))
        return false;
    const LocalSymbol *local = local_of(target->variable);
    if (local->alias || (local->position >= 0 && local->access != ACCESS_VALUE))
        return true;
    return !reassigned && (local->source || local->position >= 0);
}

// Nobody points a parameter at an array of the thread's own: this hands over a result.
static bool gives_result(const Expr *target, const Expr *source) {
    const LocalSymbol *to = place_variable(target);
    const LocalSymbol *from = place_origin(source);
    return to && to->position >= 0 && (!from || from->variable.kind == VARIABLE_LOCAL) &&
           root_of(source)->kind != EXPR_CONDITIONAL;
}

bool refuse_moved_pointer(Checker *checker, const TermSyntax *term, const Expr *target,
                          const PendingValue *right) {
    bool assigns = term->kind == TERM_ASSIGN;
    bool reassigns = assigns && right->kind == VALUE_EXPR;
    if (scale_of(checker)->has_queue || !may_be_pointer(target, reassigns))
        return false;
    const Expr *source = assigns ? pointed_array(checker, right) : NULL;
    if (assigns ? !source || (reassigns && gives_result(target, source))
                : term->binary.op > BINARY_SUBTRACT || !is_offset(checker, right))
        return false;
    const LocalSymbol *whole = whole_variable(target);
    bool moves_buffer = whole && whole->position >= 0 && whole->access != ACCESS_VALUE &&
                        (!assigns || whole_variable(source) == whole);
    const PointerMove *move = NEW(checker->arena, PointerMove, term, target, right);
    LocalSymbol *name = place_variable(target);
    if (!moves_buffer && !may_be_pasted(checker)) {
        if (!name || !name->alias)
            return false;
        // Under `over` this may be NumPy's, until the name is used as a pointer is.
        if (!name->is_subscripted && (assigns || !is_written_as_step(term, right))) {
            name->move = move;
            return false;
        }
    }
    refuse_move(checker, move);
    return true;
}

void note_subscript(Checker *checker, const Expr *array) {
    if (array->kind != EXPR_VARIABLE)
        return;
    LocalSymbol *name = local_of(array->variable);
    name->is_subscripted = true;
    if (name->move)
        refuse_move(checker, name->move);
    name->move = NULL;
}

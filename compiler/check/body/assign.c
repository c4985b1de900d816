// Assignments and updates.
#include "check/body/body.h"

static Expr *check_target(Checker *checker, const TermSyntax *term) {
    bool unknown = term->kind == TERM_NAME && !find_local(checker, term->name) &&
                   !find_symbol(checker, checker->current->symbol->module, term->name);
    if (!unknown || is_type_name(checker, term->name))
        return as_place(checker, check_value(checker, term));
    const Builtin *builtin = find_builtin(checker, term->name);
    if (builtin && !builtin->parameters)
        return as_expr(checker, check_value(checker, term));
    refuse_unknown(checker, term->name, term->span, ROLE_TARGET);
    return make_poison(checker, term->span);
}

// A slice takes a vector, lane by lane.
static const Type *stored_type(Checker *checker, const Expr *target, const PendingValue *value) {
    const Type *type = target->type;
    if (!is_indexable(type) || is_poisoned(value))
        return type;
    if (value->type->kind == TYPE_VECTOR) {
        const Type *vector =
            load_slice(checker, as_value(checker, (Expr *)target), value->type)->type;
        if (vector != type)
            return vector;
    }
    if (type->kind != TYPE_VIEW)
        return type;
    const char *text = excerpt(checker, target->span);
    complain(checker, target->span, fix_array_use(checker, target),
             "`%s` is %s, and a kernel cannot assign to the whole of one", text,
             describe_type(checker, type));
    return type_poison();
}

static Expr *check_plain(Checker *checker, const TermSyntax *term, Expr *target) {
    const TermSyntax *right = term->binary.right;
    if (target->type->kind != TYPE_VIEW &&
        (needs_target(checker, right) || right->kind == TERM_STRING)) {
        Expr *value = check_stored(checker, right, target->type);
        return check_writable(checker, target) ? make_assign(checker, target, value, term->span)
                                               : make_poison(checker, term->span);
    }
    PendingValue *value = rounded_by_library(checker, check_value(checker, right), target->type);
    if (!check_writable(checker, target))
        return make_poison(checker, term->span);
    return make_assign(checker, target, store(checker, value, stored_type(checker, target, value)),
                       term->span);
}

static Expr *check_update(Checker *checker, const TermSyntax *term, Expr *target, bool gives_old) {
    BinaryOperator op = term->binary.op;
    if (term->binary.right->kind == TERM_STRING)
        return refuse_text(checker, term->span)->expr;
    PendingValue *change = check_value(checker, term->binary.right);
    if (!check_writable(checker, target))
        return make_poison(checker, term->span);
    StmtList statements = {0};
    if (has_effects(target) || gives_old)
        target = pin_place(checker, &statements, target);
    Expr *old = gives_old && class_of(target->type) ? hoist(checker, &statements, target) : target;
    PendingValue *value = apply_binary(checker, op, as_value(checker, old), change, term->span);
    value->is_update = value->kind == VALUE_BINARY;
    Expr *stored = store(checker, value, stored_type(checker, target, value));
    Expr *assignment = make_assign(checker, target, stored, term->span);
    if (!gives_old || is_poison(assignment))
        return make_sequence(checker, statements, assignment, term->span);
    list_push(checker->arena, &statements, make_expression_stmt(checker, assignment));
    return make_sequence(checker, statements, old, term->span);
}

Expr *check_assignment(Checker *checker, const TermSyntax *term, bool discarded) {
    if (checker->current->host)
        return reject(checker, term->span, "to compare, write ==", "%s cannot assign",
                      checker->current->host)
            ->expr;
    Expr *target = check_target(checker, term->binary.left);
    Expr *whole = check_array_assignment(checker, term, target);
    if (whole)
        return whole;
    if (term->kind == TERM_ASSIGN)
        return check_plain(checker, term, target);
    return check_update(checker, term, target, term->kind == TERM_POST_UPDATE && !discarded);
}

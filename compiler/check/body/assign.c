// Assignments and updates.
#include "check/body/body.h"

static Expr *check_target(Checker *checker, const TermSyntax *term, Picks *picks) {
    if (term->kind == TERM_INDEX && scale_of(checker)->has_queue)
        return as_place(checker, check_subscripts(checker, term, picks));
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
    return type;
}

// The right side of an assignment or an update.
static PendingValue *check_source(Checker *checker, const TermSyntax *term, const Type *target) {
    const TermSyntax *right = term->binary.right;
    if (right->kind == TERM_STRING && term->kind != TERM_ASSIGN)
        return refuse_text(checker, term->span);
    bool is_typed_by_target = needs_target(checker, right) || right->kind == TERM_STRING;
    if (is_typed_by_target && target->kind == TYPE_VIEW)
        return as_value(checker, check_stored(checker, right, innermost(target)));
    if (is_typed_by_target && term->kind == TERM_ASSIGN)
        return as_value(checker, check_stored(checker, right, target));
    return check_value(checker, right);
}

static Expr *check_plain(Checker *checker, const TermSyntax *term, Expr *target,
                         PendingValue *value) {
    value = rounded_by_library(checker, require_one(checker, value, target->type), target->type);
    if (!check_writable(checker, target))
        return make_poison(checker, term->span);
    return make_assign(checker, target, store(checker, value, stored_type(checker, target, value)),
                       term->span);
}

static Expr *check_update(Checker *checker, const TermSyntax *term, Expr *target,
                          PendingValue *change, bool gives_old) {
    BinaryOperator op = term->binary.op;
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
    Picks picks = {0};
    Expr *target = refuse_scatter(checker, check_target(checker, term->binary.left, &picks));
    PendingValue *value = check_source(checker, term, target->type);
    if ((picks.count || picks.mask) && !is_poison(target))
        return assign_picks(checker, term, &picks, value);
    if (refuse_moved_pointer(checker, term, target, value))
        return make_poison(checker, term->span);
    bool is_list = target->type->kind == TYPE_ARRAY && needs_target(checker, term->binary.right);
    if (!is_list && is_array_assignment(checker, term, target, value))
        return check_array_assignment(checker, term, target, value);
    if (term->kind == TERM_ASSIGN)
        return check_plain(checker, term, target, value);
    return check_update(checker, term, target, value, term->kind == TERM_POST_UPDATE && !discarded);
}

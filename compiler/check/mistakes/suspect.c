// Code that has a meaning, but seldom the one that its author had in mind. It is an error
// where it is sure to be a mistake, and otherwise a warning.
#include "check/mistakes/mistakes.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

// `while (next = step())` is an idiom, but a number that is assigned decides the branch.
void suspect_condition(Checker *checker, const TermSyntax *term) {
    if (term->kind != TERM_ASSIGN || term->parenthesized || checker->current->host)
        return;
    static const char fix[] = "to compare, write ==; to assign, add parentheses round it";
    if (term->binary.right->kind == TERM_CALL || term->binary.right->kind == TERM_INDEX)
        warn(checker, term->span, fix, "this condition assigns");
    else
        complain(checker, term->span, fix, "this condition assigns");
}

void suspect_empty_branch(Checker *checker, const Sentence *sentence) {
    const Sentence *then = sentence->branch.then;
    if (then->kind == SENTENCE_BLOCK && !sentence->branch.otherwise &&
        then->span.file->text[then->span.start] == ';')
        complain(checker, then->span, "remove it", "this `;` is all that the `if` controls");
}

static bool is_decimal(Checker *checker, const TermSyntax *term) {
    const char *text = excerpt(checker, term->span);
    return term->kind == TERM_INTEGER && isdigit((unsigned char)text[0]) &&
           (text[0] != '0' || !text[1]);
}

// The term next to an operator: `^` binds so loosely that in 3 * 2^10 - 1 it has neither number.
static const TermSyntax *neighbour(const TermSyntax *side, bool is_left) {
    while (!side->parenthesized && (side->kind == TERM_BINARY || side->kind == TERM_UNARY))
        side = side->kind == TERM_UNARY ? side->unary.operand
               : is_left                ? side->binary.right
                                        : side->binary.left;
    return side;
}

static bool reads_as_power(Checker *checker, const TermSyntax *base, const TermSyntax *exponent) {
    if (is_decimal(checker, base))
        return is_decimal(checker, exponent) ||
               (exponent->kind != TERM_INTEGER &&
                (base->literal.integer == 2 || base->literal.integer == 10));
    return base->kind == TERM_NAME && is_decimal(checker, exponent) &&
           exponent->literal.integer > 1 && exponent->span.start == base->span.end + 1;
}

void suspect_notation(Checker *checker, const TermSyntax *term) {
    if (!checker->current->host)
        return;
    const char *start = term->span.file->text + term->span.start;
    const char *text = start[0] == '0' ? excerpt(checker, term->span) : "";
    if (term->kind == TERM_INTEGER && text[0] && isdigit((unsigned char)text[1]) &&
        term->literal.integer > 7)
        complain(checker, term->span,
                 phrase(checker, "write %s, or 0x%" PRIx64 " for the octal value",
                        text + strspn(text, "0"), term->literal.integer),
                 "the leading zero makes %s octal, so it is %" PRIu64, text, term->literal.integer);
    if (term->kind != TERM_BINARY || term->binary.op != BINARY_XOR)
        return;
    const TermSyntax *base = neighbour(term->binary.left, true);
    const TermSyntax *exponent = neighbour(term->binary.right, false);
    if (reads_as_power(checker, base, exponent))
        complain(checker, term->binary.op_span,
                 phrase(checker, "write power(%s, %s); for exclusive or, write in hexadecimal",
                        excerpt(checker, base->span), excerpt(checker, exponent->span)),
                 "`^` is exclusive or, and not a power");
}

static bool is_bare_comparison(const TermSyntax *term) {
    return term->kind == TERM_BINARY && is_comparison(term->binary.op) && !term->parenthesized;
}

void suspect_precedence(Checker *checker, const TermSyntax *term, const PendingValue *left,
                        const PendingValue *right) {
    bool on_right = is_bare_comparison(term->binary.right);
    const TermSyntax *test = on_right ? term->binary.right : term->binary.left;
    const PendingValue *other = on_right ? left : right;
    if (!is_bitwise(term->binary.op) || !is_bare_comparison(test) ||
        !is_scalar_of(innermost(other->type), INTEGERS))
        return;
    const char *sign = operator_spelling(term->binary.op);
    const char *relation = operator_spelling(test->binary.op);
    const char *bits = excerpt(checker, other->span);
    const char *first = excerpt(checker, test->binary.left->span);
    const char *second = excerpt(checker, test->binary.right->span);
    const char *meant =
        on_right ? phrase(checker, "(%s %s %s) %s %s", bits, sign, first, relation, second)
                 : phrase(checker, "%s %s (%s %s %s)", first, relation, second, sign, bits);
    complain(checker, term->span,
             phrase(checker, "write %s; or, for C's meaning, put `%s` in parentheses", meant,
                    excerpt(checker, test->span)),
             "`%s` binds more tightly than `%s`, which here takes its result of 0 or 1", relation,
             sign);
}

// A bare name or number is harmless, and a call of the user's function may be for its effects.
void suspect_discarded(Checker *checker, const TermSyntax *term, const Expr *expr) {
    static const char message[] = "this is computed, and then nothing is done with it";
    const Expr *core = expr->kind == EXPR_CONVERT ? expr->converted : expr;
    const Builtin *builtin = term->kind == TERM_CALL && term->apply.base->kind == TERM_NAME
                                 ? find_builtin(checker, term->apply.base->name)
                                 : NULL;
    bool is_math = builtin && builtin->rule == RULE_MATH && !(builtin->flags & NEEDS_BLOCK) &&
                   core->kind == EXPR_CALL && core->call.callee->kind == EXPR_FUNCTION &&
                   core->call.callee->function->in_prelude;
    if (is_poison(expr) || (has_effects(expr) && !is_math && !is_array_node(expr, ARRAY_FUNCTION) &&
                            !is_array_node(expr, ARRAY_REDUCED) && term->kind != TERM_BINARY))
        return;
    bool compares = term->kind == TERM_BINARY && term->binary.op == BINARY_EQUAL;
    if (term->kind == TERM_BINARY || term->kind == TERM_CALL || term->kind == TERM_UNARY)
        complain(checker, term->span, compares ? "to assign, write =" : "assign the result",
                 message);
    else
        warn(checker, term->span, NULL, message);
}

void discount_use(Checker *checker, const TermSyntax *statement) {
    TermKind kind = statement->kind;
    if (kind != TERM_ASSIGN && kind != TERM_UPDATE && kind != TERM_POST_UPDATE)
        return;
    const TermSyntax *target = statement->binary.left;
    while (target->kind == TERM_MEMBER || target->kind == TERM_INDEX)
        target = target->kind == TERM_MEMBER ? target->member.base : target->apply.base;
    LocalSymbol *local = target->kind == TERM_NAME ? find_local(checker, target->name) : NULL;
    if (local)
        local->uses--;
}

void suspect_lost_results(Checker *checker) {
    const Instance *instance = checker->current;
    // A test of types may have left out the code that reads it.
    if (instance->failed || instance->type_arguments || instance->sizes.count)
        return;
    LIST_EACH (parameter, &instance->function.parameters) {
        const LocalSymbol *local = local_of(parameter->variable);
        if (local->access == ACCESS_VALUE && local->assigned.file && local->uses == 0)
            complain(checker, local->assigned,
                     phrase(checker, "declare it `out %s%s`", parameter->element->name,
                            instance->kernel ? "[]" : ""),
                     "`%s` is passed by value, so the caller never sees this",
                     local->variable.name);
    }
}

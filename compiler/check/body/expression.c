// Checks a term of any kind, and the kinds that need no file of their own.
#include "check/body/body.h"

static PendingValue *check_number(Checker *checker, const TermSyntax *term) {
    const NumberLiteral *literal = &term->literal;
    suspect_notation(checker, term);
    PendingValue *value = term->kind == TERM_INTEGER
                              ? integer_literal(checker, literal->integer, term->span)
                              : real_literal(checker, literal->real, literal->single, term->span);
    return literal->type ? as_value(checker, compute(checker, value, literal->type)) : value;
}

static PendingValue *use_local(Checker *checker, LocalSymbol *local, Span span) {
    const char *host = checker->current->host;
    const Variable *variable = &local->variable;
    local->uses++;
    checker->type_tests += local->is_size;
    if (local->constant)
        return as_value(checker, copy_expr(checker, local->constant, span));
    if (host && variable->kind == VARIABLE_INDEX)
        return reject(checker, span, "cover the whole range, and test the indices in the body",
                      "%s cannot use the index `%s`", host, variable->name);
    if (host && variable->kind == VARIABLE_REFERENCE && variable->type != type_poison())
        return reject(checker, span, "use the names of its extents, or a scalar parameter",
                      "%s cannot use the buffer `%s`", host, variable->name);
    Expr *expr = make_variable(checker, local, span);
    return local->source && !local->assigned.file ? with_lineage(checker, expr, local->source)
                                                  : as_value(checker, expr);
}

static PendingValue *use_function(Checker *checker, Symbol *symbol, Span span) {
    if (symbol->routine->types.count)
        return reject(checker, span, "call it, or pass it where a function of some type is needed",
                      "`%s` is generic, and nothing here says which types it is to have",
                      symbol->name);
    Instance *instance = instantiate(checker, symbol, NULL, span);
    if (instance)
        add_candidate(checker, &instance->function);
    return as_value(checker, make_function(checker, instance, span));
}

static PendingValue *check_name_term(Checker *checker, const TermSyntax *term) {
    LocalSymbol *local = find_local(checker, term->name);
    if (local)
        return use_local(checker, local, term->span);
    Symbol *symbol = find_symbol(checker, checker->current->symbol->module, term->name);
    const Builtin *builtin = find_builtin(checker, term->name);
    if (is_type_name(checker, term->name))
        return reject(checker, term->span, NULL, "`%s` is a type, but a value is needed here",
                      term->name);
    if (symbol && symbol->kind == SYMBOL_CONSTANT)
        return constant_value(checker, symbol, term->span);
    if (symbol && symbol->kind == SYMBOL_FUNCTION)
        return use_function(checker, symbol, term->span);
    if (symbol && symbol->kind == SYMBOL_AMBIGUOUS)
        refuse_ambiguous(checker, symbol, term->span);
    else if (builtin)
        return builtin_as_value(checker, builtin, term);
    else if (symbol)
        complain(checker, term->span, NULL, "`%s` is a kernel, but a value is needed here",
                 term->name);
    else
        refuse_unknown(checker, term->name, term->span, ROLE_VALUE);
    return poisoned(checker, term->span);
}

static bool joins_text(const TermSyntax *term) {
    if (term->kind == TERM_STRING)
        return true;
    return term->kind == TERM_BINARY && term->binary.op == BINARY_ADD &&
           (term->binary.right->kind == TERM_STRING || joins_text(term->binary.left));
}

static bool is_bare_ordering(const TermSyntax *term) {
    return term->kind == TERM_BINARY && term->binary.op >= BINARY_LESS && !term->parenthesized;
}

static PendingValue *check_unary(Checker *checker, const TermSyntax *term) {
    PendingValue *operands[MAX_OPERANDS] = {check_value(checker, term->unary.operand)};
    Operation operation = {OPERATION_UNARY, term->span, .unary = term->unary.op};
    return apply_operation(checker, &operation, operands);
}

static PendingValue *check_binary(Checker *checker, const TermSyntax *term) {
    if (joins_text(term))
        return refuse_text(checker, term->span);
    if (term->binary.op >= BINARY_LESS && is_bare_ordering(term->binary.left))
        complain(checker, term->span, "write a < b && b < c",
                 "comparisons do not chain: this compares the first one's result, which is 0 or 1");
    PendingValue *left = check_value(checker, term->binary.left);
    PendingValue *right = check_value(checker, term->binary.right);
    suspect_notation(checker, term);
    suspect_precedence(checker, term, left, right);
    suspect_axis(checker, term, left);
    if (checker->current->in_mask && is_comparison(term->binary.op) &&
        (innermost(left->type)->kind == TYPE_VECTOR || innermost(right->type)->kind == TYPE_VECTOR))
        return compare_lanes(checker, term->binary.op, left, right, term->span);
    Operation operation = {OPERATION_BINARY, term->span, .binary = term->binary.op};
    return apply_operation(checker, &operation, (PendingValue *[MAX_OPERANDS]){left, right});
}

Decision decide(const Checker *checker, Expr *condition, int tests_before) {
    Decision decision = {condition};
    decision.is_constant = decision.condition->kind == EXPR_CONSTANT;
    decision.holds = decision.is_constant && decision.condition->constant.bits;
    decision.by_type = decision.is_constant && checker->type_tests != tests_before;
    return decision;
}

Decision check_decision(Checker *checker, const TermSyntax *term) {
    int tests_before = checker->type_tests;
    return decide(checker, check_condition(checker, term), tests_before);
}

// Checks what is evaluated only if the decision goes the given way.
static PendingValue *check_guarded(Checker *checker, const TermSyntax *term, Decision decision,
                                   bool way) {
    bool dead = decision.is_constant && decision.holds != way;
    checker->current->dead += dead;
    PendingValue *value = check_value(checker, term);
    checker->current->dead -= dead;
    return value;
}

static PendingValue *check_logical(Checker *checker, const TermSyntax *term) {
    bool goes_on = term->kind == TERM_AND;
    Decision left = check_decision(checker, term->binary.left);
    Expr *early = make_integer(checker, TYPE(BOOL), !goes_on, term->span);
    if (left.by_type && left.holds != goes_on)
        return as_value(checker, early);
    Expr *right = as_condition(checker, check_guarded(checker, term->binary.right, left, goes_on));
    return as_value(checker, make_conditional(checker, left.condition, goes_on ? right : early,
                                              goes_on ? early : right, term->span));
}

PendingValue *choose_as_decided(Checker *checker, Decision decision, const TermSyntax *first,
                                const TermSyntax *second, Span span) {
    if (decision.by_type)
        return check_value(checker, decision.holds ? first : second);
    PendingValue *then = check_guarded(checker, first, decision, true);
    PendingValue *otherwise = check_guarded(checker, second, decision, false);
    PendingValue *choice = apply_choice(checker, decision.condition, then, otherwise, span);
    bool has_cases = then->cases || otherwise->cases || have_mixed_signs(then, otherwise);
    return checker->current->exactness == EXACT_CONDITION && has_cases
               ? with_cases(checker, choice, decision.condition, then, otherwise)
               : choice;
}

static PendingValue *check_comma(Checker *checker, const TermSyntax *term, bool discarded) {
    if (checker->current->host)
        return reject(checker, term->span, "write a list of sizes as [16, 16]",
                      "there are no tuples: a comma in parentheses keeps only its last value");
    StmtList statements = {0};
    Expr *first = check_discarded(checker, term->binary.left);
    list_push(checker->arena, &statements, make_expression_stmt(checker, first));
    Expr *second = discarded ? check_discarded(checker, term->binary.right)
                             : as_expr(checker, check_value(checker, term->binary.right));
    if (is_poison(first))
        return as_value(checker, first);
    if (second->type->kind == TYPE_VIEW)
        return reject(checker, term->span, NULL, "a comma cannot give a row or a slice");
    return as_value(checker, make_sequence(checker, statements, second, term->span));
}

static PendingValue *check_cast(Checker *checker, const TermSyntax *term) {
    const Type *type = resolve_type(checker, term->binary.left);
    const TermSyntax *operand = term->binary.right;
    if (operand->kind == TERM_LIST)
        return as_value(checker, check_list(checker, &operand->apply.items, type, term->span));
    PendingValue *value = cast_by_library(checker, check_value(checker, operand), type);
    if (type != type_void() || is_poisoned(value)) {
        Operation operation = {OPERATION_CAST, term->span, .type = type};
        value = apply_operation(checker, &operation, (PendingValue *[MAX_OPERANDS]){value});
        value->is_char = spells_char(term->binary.left);
        return value;
    }
    Expr *nothing = new_expr(checker, EXPR_SEQUENCE, type, term->span);
    if (has_effects(as_expr(checker, value)))
        list_push(checker->arena, &nothing->sequence.statements,
                  make_expression_stmt(checker, value->expr));
    return as_value(checker, nothing);
}

static PendingValue *refuse_term(Checker *checker, const TermSyntax *term) {
    if (term->kind == TERM_STRING)
        return reject(checker, term->span,
                      "a character is written 'a'; to build text, write into a u8 array with "
                      "format(buffer, \"%d\", value)",
                      "a kernel cannot allocate text: a string is a format or a u8 array's "
                      "initial value, and nothing else");
    if (term->kind == TERM_ADDRESS)
        return reject(checker, term->span,
                      "an `out` or `inout` argument needs no &, and part of an array is a slice: "
                      "x[lo:hi]",
                      "there are no pointers, so nothing has an address");
    if (term->kind == TERM_DEREFERENCE)
        return reject(checker, term->span,
                      "index an array, as in x[i]; an `out f32[]` is used by its name alone",
                      "there are no pointers to dereference");
    if (term->kind == TERM_RANGE || term->kind == TERM_WINDOW || term->kind == TERM_ELLIPSIS)
        return reject(checker, term->span, NULL, "a slice cannot be a size");
    return reject(checker, term->span, "put its type before it, as in (f32x2){1, 2}",
                  "nothing here says which type this list has");
}

static PendingValue *check_by_kind(Checker *checker, const TermSyntax *term) {
    switch (term->kind) {
    case TERM_ERROR: return poisoned(checker, term->span);
    case TERM_INTEGER:
    case TERM_REAL: return check_number(checker, term);
    case TERM_NAME: return check_name_term(checker, term);
    case TERM_UNARY: return check_unary(checker, term);
    case TERM_PLUS: return require_number(checker, check_value(checker, term->unary.operand));
    case TERM_BINARY: return check_binary(checker, term);
    case TERM_PRODUCT: return check_product(checker, term);
    case TERM_AND:
    case TERM_OR: return check_logical(checker, term);
    case TERM_COMMA: return check_comma(checker, term, false);
    case TERM_CHOICE:
        return choose_as_decided(checker, check_decision(checker, term->choice.condition),
                                 term->choice.then, term->choice.otherwise, term->span);
    case TERM_ASSIGN:
    case TERM_UPDATE:
    case TERM_POST_UPDATE: return as_value(checker, check_assignment(checker, term, false));
    case TERM_CAST: return check_cast(checker, term);
    case TERM_CALL: return check_call(checker, term);
    case TERM_INDEX: return check_index(checker, term);
    case TERM_MEMBER: return check_member(checker, term);
    case TERM_STRING:
    case TERM_ADDRESS:
    case TERM_DEREFERENCE:
    case TERM_RANGE:
    case TERM_WINDOW:
    case TERM_ELLIPSIS:
    case TERM_LIST:
    case TERM_DESIGNATED:
    case TERM_FUNCTION_TYPE: break;
    }
    return refuse_term(checker, term);
}

PendingValue *check_value(Checker *checker, const TermSyntax *term) {
    if (!enter_level(checker, term->span))
        return poisoned(checker, term->span);
    PendingValue *value = check_by_kind(checker, term);
    checker->depth--;
    return value;
}

Expr *check_discarded(Checker *checker, const TermSyntax *term) {
    discount_use(checker, term);
    if (term->kind == TERM_POST_UPDATE)
        return check_assignment(checker, term, true);
    if (term->kind == TERM_COMMA)
        return check_comma(checker, term, true)->expr;
    Expr *expr = as_expr(checker, check_value(checker, term));
    suspect_discarded(checker, term, expr);
    return expr;
}

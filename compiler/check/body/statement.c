// Checks statements.
#include "check/body/body.h"

// Each returns whether a test of types has made the statements after it unreachable. Those are not
// checked, so a generic function can deal with one type and return.
static bool check_sentence(Checker *checker, const Sentence *sentence, StmtList *out);

static bool check_sentences(Checker *checker, const SentenceList *sentences, StmtList *out) {
    bool ended = false;
    open_scope(checker);
    for (int i = 0; i < sentences->count && !ended; i++)
        ended = check_sentence(checker, sentences->items[i], out);
    close_scope(checker);
    return ended;
}

// A branch or the body of a loop, which has a scope of its own.
static Stmt *check_nested(Checker *checker, Sentence *sentence, bool dead, bool *ended) {
    Stmt *block = new_stmt(checker, STMT_BLOCK, sentence->span);
    SentenceList alone = {&sentence, 1, 1};
    checker->current->dead += dead;
    bool ends = check_sentences(
        checker, sentence->kind == SENTENCE_BLOCK ? &sentence->block : &alone, &block->block);
    checker->current->dead -= dead;
    if (ended)
        *ended = ends;
    return block;
}

static bool always_jumps(const Stmt *stmt) {
    if (stmt->kind == STMT_BLOCK)
        return stmt->block.count && always_jumps(stmt->block.items[stmt->block.count - 1]);
    if (stmt->kind == STMT_IF)
        return stmt->branch.otherwise && always_jumps(stmt->branch.then) &&
               always_jumps(stmt->branch.otherwise);
    return stmt->kind == STMT_RETURN || stmt->kind == STMT_BREAK || stmt->kind == STMT_CONTINUE;
}

static Stmt *check_if(Checker *checker, const Sentence *sentence, bool *ended) {
    Decision decision = check_decision(checker, sentence->branch.condition);
    suspect_empty_branch(checker, sentence);
    Sentence *ways[] = {sentence->branch.otherwise, sentence->branch.then};
    Stmt *checked[] = {NULL, NULL};
    for (int way = 1; way >= 0; way--) {
        bool dead = decision.is_constant && decision.holds != way;
        if (ways[way] && !(dead && decision.by_type))
            checked[way] = check_nested(checker, ways[way], dead, decision.by_type ? ended : NULL);
    }
    if (decision.is_constant) {
        Stmt *taken = checked[decision.holds];
        *ended |= decision.by_type && taken && always_jumps(taken);
        return taken ? taken : new_stmt(checker, STMT_BLOCK, sentence->span);
    }
    Stmt *stmt = new_stmt(checker, STMT_IF, sentence->span);
    stmt->branch.condition = decision.condition;
    stmt->branch.then = checked[1];
    stmt->branch.otherwise = checked[0];
    return stmt;
}

static int check_unroll(Checker *checker, const Sentence *loop) {
    const TermSyntax *term = loop->loop.unroll_count;
    Wide count = 0;
    if (!term)
        return loop->loop.unrolled ? UNROLL_FULLY : UNROLL_DEFAULT;
    if (!check_constant_integer(checker, term, "the count of `#pragma unroll`", &count))
        return UNROLL_DEFAULT;
    int *unrolled = &checker->current->unrolled;
    Wide copies = count * (*unrolled ? *unrolled : 1);
    if (copies < 1 || copies > MAX_UNROLL) {
        complain(checker, term->span, NULL,
                 "a loop can be unrolled from 1 to %d times, with the loops round it", MAX_UNROLL);
        return UNROLL_DEFAULT;
    }
    *unrolled = (int)copies;
    return (int)count;
}

static Expr *check_step(Checker *checker, const TermSyntax *term) {
    checker->current->step = term;
    return check_discarded(checker, term);
}

static Stmt *check_loop(Checker *checker, const Sentence *sentence) {
    Stmt *block = new_stmt(checker, STMT_BLOCK, sentence->span);
    Stmt *loop = new_stmt(checker, STMT_LOOP, sentence->span);
    loop->loop.tests_last = sentence->loop.tests_last;
    int unrolled = checker->current->unrolled;
    loop->loop.unroll = check_unroll(checker, sentence);
    open_scope(checker);
    if (sentence->loop.start)
        check_sentence(checker, sentence->loop.start, &block->block);
    if (sentence->loop.condition)
        loop->loop.condition = check_condition(checker, sentence->loop.condition);
    if (sentence->loop.step)
        loop->loop.step = check_step(checker, sentence->loop.step);
    checker->current->loops++;
    loop->loop.body = check_nested(checker, sentence->loop.body, false, NULL);
    checker->current->loops--;
    checker->current->unrolled = unrolled;
    close_scope(checker);
    list_push(checker->arena, &block->block, loop);
    return block->block.count == 1 ? loop : block;
}

// `seen` maps each earlier label, and an empty key for `default`, to its case.
static Expr *check_label(Checker *checker, const CaseSyntax *entry, const Type *type, Table *seen) {
    Wide number = 0;
    if (entry->label && (!check_constant_integer(checker, entry->label, "a case", &number) ||
                         type == type_poison()))
        return make_poison(checker, entry->span);
    Span span = entry->label ? entry->label->span : entry->span;
    size_t size = entry->label ? sizeof number : 1;
    const CaseSyntax *earlier = table_get(seen, &number, size);
    table_put(checker->arena, seen, &number, size, entry);
    if (earlier) {
        complain(checker, span, NULL, "this switch already has this case");
        note(checker, earlier->span, "it is here");
    }
    return entry->label ? store(checker, integer_literal(checker, number, span), type) : NULL;
}

static Stmt *check_switch(Checker *checker, const Sentence *sentence) {
    Stmt *stmt = new_stmt(checker, STMT_SWITCH, sentence->span);
    PendingValue *subject = require_integer(checker, check_value(checker, sentence->choice.subject),
                                            "the subject of a switch");
    stmt->choice.subject = compute(checker, subject, promoted(subject->type));
    Table seen = {0};
    checker->current->switches++;
    LIST_EACH (entry, &sentence->choice.cases) {
        SwitchCase checked = {.label =
                                  check_label(checker, entry, stmt->choice.subject->type, &seen)};
        check_sentences(checker, &entry->body, &checked.statements);
        list_push(checker->arena, &stmt->choice.cases, checked);
    }
    checker->current->switches--;
    return stmt;
}

static Stmt *check_jump(Checker *checker, const Sentence *sentence) {
    const Instance *instance = checker->current;
    bool breaks = sentence->kind == SENTENCE_BREAK;
    if (instance->loops || (breaks && instance->switches))
        return new_stmt(checker, breaks ? STMT_BREAK : STMT_CONTINUE, sentence->span);
    PendingValue *error =
        reject(checker, sentence->span,
               instance->kernel ? "to finish this index or thread, write return;" : NULL,
               "`%s` is not inside a loop", breaks ? "break" : "continue");
    return make_expression_stmt(checker, error->expr);
}

static Stmt *check_return(Checker *checker, const Sentence *sentence) {
    const Instance *instance = checker->current;
    const TermSyntax *term = sentence->term;
    Stmt *stmt = new_stmt(checker, STMT_RETURN, sentence->span);
    if (term && instance->result != type_void()) {
        stmt->expression = check_stored(checker, term, instance->result);
    } else if (term) {
        PendingValue *value = check_value(checker, term);
        if (value->type == type_void() || is_poisoned(value)) {
            Stmt *block = new_stmt(checker, STMT_BLOCK, sentence->span);
            list_push(checker->arena, &block->block, make_expression_stmt(checker, value->expr));
            list_push(checker->arena, &block->block, stmt);
            return block;
        }
        if (instance->kernel)
            complain(checker, term->span, "store it in an `out` parameter",
                     "a %s cannot return a value", scale_of(checker)->noun);
        else if (first_refusal(checker, "return"))
            complain(checker, term->span, phrase(checker, "add `returns: %s`", value->type->name),
                     "`%s` returns a value, but has no `returns:`", instance->symbol->name);
    } else if (instance->result != type_void() && instance->result != type_poison()) {
        complain(checker, sentence->span, NULL, "`%s` must return a value of type %s",
                 instance->symbol->name, instance->result->name);
    }
    return stmt;
}

static Stmt *check_lost(Checker *checker, const Sentence *sentence) {
    LIST_EACH (name, &sentence->lost_names)
        declare_lost(checker, *name, sentence->span);
    return make_expression_stmt(checker, make_poison(checker, sentence->span));
}

static bool check_sentence(Checker *checker, const Sentence *sentence, StmtList *out) {
    if (!enter_level(checker, sentence->span))
        return true;
    Stmt *stmt = NULL;
    bool ended = false;
    switch (sentence->kind) {
    case SENTENCE_ERROR: stmt = check_lost(checker, sentence); break;
    case SENTENCE_TERM:
        stmt = make_expression_stmt(checker, check_step(checker, sentence->term));
        break;
    case SENTENCE_DECLARATION: check_declaration(checker, sentence, out); break;
    case SENTENCE_BLOCK: stmt = check_nested(checker, (Sentence *)sentence, false, &ended); break;
    case SENTENCE_IF: stmt = check_if(checker, sentence, &ended); break;
    case SENTENCE_LOOP: stmt = check_loop(checker, sentence); break;
    case SENTENCE_SWITCH: stmt = check_switch(checker, sentence); break;
    case SENTENCE_BREAK:
    case SENTENCE_CONTINUE: stmt = check_jump(checker, sentence); break;
    case SENTENCE_RETURN: stmt = check_return(checker, sentence); break;
    }
    if (stmt)
        list_push(checker->arena, out, stmt);
    checker->depth--;
    return ended;
}

// The body shares the scope of the parameters, as in C.
Stmt *check_body_statements(Checker *checker, const Sentence *body) {
    Stmt *block = new_stmt(checker, STMT_BLOCK, body->span);
    if (body->kind != SENTENCE_BLOCK)
        check_sentence(checker, body, &block->block);
    for (int i = 0; body->kind == SENTENCE_BLOCK && i < body->block.count; i++)
        if (check_sentence(checker, body->block.items[i], &block->block))
            break;
    return block;
}

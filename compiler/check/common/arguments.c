// What calls of every kind ask of their arguments: a count, names, and errors of their own.
#include "check/common/entry.h"

bool is_name(const TermSyntax *term, const char *name) {
    return term->kind == TERM_NAME && names_equal(term->name, name);
}

bool check_argument_count(Checker *checker, const TermSyntax *call, int expected,
                          const char *parameters) {
    int count = call->apply.items.count;
    if (count == expected)
        return true;
    complain(checker, call->span, NULL, "`%s` takes %s%s%s%s, but is given %d",
             excerpt(checker, call->apply.base->span), count_of(checker, expected, "argument"),
             *parameters ? " (" : "", parameters, *parameters ? ")" : "", count);
    return false;
}

static bool is_keyword_argument(const TermSyntax *term) {
    return term->kind == TERM_ASSIGN && term->binary.left->kind == TERM_NAME &&
           !term->parenthesized;
}

int positional_count(const TermSyntax *call) {
    int count = 0;
    while (count < call->apply.items.count && !is_keyword_argument(call->apply.items.items[count]))
        count++;
    return count;
}

static const char *list_keywords(Checker *checker, int count, const char *const *names) {
    while (count && !names[count - 1])
        count--;
    if (!count)
        return "give its arguments in order, with no names";
    const char *list = phrase(checker, "it takes %s`%s=`", count == 1 ? "only " : "", names[0]);
    for (int i = 1; i < count; i++)
        list = phrase(checker, "%s%s `%s=`", list, i == count - 1 ? " and" : ",", names[i]);
    return list;
}

static bool take_keyword(Checker *checker, const TermSyntax *call, const TermSyntax *item,
                         int count, const char *const *names, const TermSyntax **values) {
    if (!is_keyword_argument(item)) {
        complain(checker, item->span, NULL, "an argument with no name cannot follow a named one");
        return false;
    }
    const char *name = item->binary.left->name;
    for (int i = 0; i < count; i++) {
        if (!names[i] || !names_equal(names[i], name))
            continue;
        bool is_first = !values[i];
        if (!is_first)
            complain(checker, item->span, NULL, "`%s` is given twice", name);
        values[i] = item->binary.right;
        return is_first;
    }
    complain(checker, item->binary.left->span, list_keywords(checker, count, names),
             "`%s` takes no `%s=`", call->apply.base->name, name);
    return false;
}

const TermSyntax *take_many_keywords(Checker *checker, const TermSyntax *call, int count,
                                     const char *const *names, const TermSyntax **values) {
    TermSyntax *plain = arena_copy(checker->arena, call, sizeof *call);
    plain->apply.items.count = positional_count(call);
    for (int i = plain->apply.items.count; i < call->apply.items.count; i++)
        if (!take_keyword(checker, call, call->apply.items.items[i], count, names, values))
            return NULL;
    return plain;
}

const TermSyntax *take_keywords(Checker *checker, const TermSyntax *call, const char *const *names,
                                const TermSyntax **values) {
    return take_many_keywords(checker, call, 2, names, values);
}

PendingValue *check_in_vain(Checker *checker, const TermList *terms, Span span) {
    LIST_EACH (item, terms) {
        const TermSyntax *term = *item;
        TermKind kind = term->kind;
        if (kind == TERM_BINARY || kind == TERM_CALL || kind == TERM_INDEX || kind == TERM_CHOICE)
            if (!term_is_type(checker, term))
                check_value(checker, term);
    }
    return poisoned(checker, span);
}

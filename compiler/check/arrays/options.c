// The options of whole-array functions: `axis=`, `keepdims=`, and those that pick another pipeline.
#include "check/arrays/arrays.h"
#include "check/declarations/declarations.h"

#include <inttypes.h>
#include <string.h>

const TermSyntax *take_options(Checker *checker, const ArrayFunction *row, const TermSyntax *call,
                               const TermSyntax **keywords) {
    const char *option = !scale_of(checker)->has_queue      ? NULL
                         : row->option == OPTION_DESCENDING ? "descending"
                         : row->option == OPTION_DDOF       ? "ddof"
                                                            : NULL;
    if (row->shape == SHAPE_REDUCED)
        return take_many_keywords(checker, call, KEYWORD_COUNT,
                                  (const char *[]){"axis", "keepdims", option}, keywords);
    const TermSyntax *given[2] = {0};
    const TermSyntax *plain = take_keywords(checker, call, (const char *[]){"axis", option}, given);
    keywords[KEYWORD_AXIS] = given[0];
    keywords[KEYWORD_OPTION] = given[1];
    return plain;
}

// ---- Axes.

// Reads one axis, or a list such as (0, 2), whose commas nest to the left.
static bool add_axes(Checker *checker, const TermSyntax *term, const Expr *array, unsigned *axes) {
    for (bool has_more = true; has_more; term = has_more ? term->binary.left : term) {
        has_more = term->kind == TERM_COMMA;
        const TermSyntax *item = has_more ? term->binary.right : term;
        int rank = rank_of(array->type);
        Wide given = 0;
        if (!check_constant_integer(checker, item, "`axis`", &given))
            return false;
        if (given < -rank || given >= rank) {
            complain(checker, item->span, NULL,
                     "there is no axis %" PRId64 " in `%s`, which has %s", (int64_t)given,
                     excerpt(checker, array->span), count_of(checker, rank, "axis"));
            return false;
        }
        int axis = (int)(given < 0 ? given + rank : given);
        if (*axes >> axis & 1) {
            complain(checker, item->span, NULL, "axis %d is named twice", axis);
            return false;
        }
        *axes |= 1U << axis;
    }
    return true;
}

static bool check_axes(Checker *checker, const TermSyntax *term, const Expr *array,
                       CallOptions *options) {
    const ArrayFunction *row = options->row;
    int rank = rank_of(array->type);
    unsigned all = (1U << rank) - 1;
    bool is_whole = term ? is_name(term, "None") : !row->along_last;
    if (term && term->kind == TERM_LIST) {
        complain(checker, term->span, "write them as in axis=(0, 1)",
                 "a list of axes is in parentheses");
        return false;
    }
    if (term && term->kind == TERM_COMMA &&
        (row->shape != SHAPE_REDUCED || strstr(row->name, "arg"))) {
        complain(checker, term->span, "merge them with `reshape` first",
                 "`%s` works along one axis, not several", row->name);
        return false;
    }
    if (is_whole || !term)
        options->axes = is_whole ? all : (all + 1) / 2;
    else if (!add_axes(checker, term, array, &options->axes))
        return false;
    if (!is_whole && __builtin_popcount(options->axes) == 1)
        options->axis = __builtin_ctz(options->axes);
    else
        options->axis = options->axes == all ? ALL_AXES : SOME_AXES;
    return true;
}

static bool check_flag(Checker *checker, const TermSyntax *term, const char *what, bool *flag) {
    Wide given = term && is_name(term, "True");
    bool known = !term || given || is_name(term, "False") ||
                 check_constant_integer(checker, term, what, &given);
    *flag = given != 0;
    return known;
}

// ---- Variants.

static ArrayFunction *use_variant(Checker *checker, CallOptions *options, const char *suffix) {
    ArrayFunction *row = arena_copy(checker->arena, options->row, sizeof *row);
    row->variant = phrase(checker, "%s_%s", row->name, suffix);
    options->row = row;
    return row;
}

static bool check_descending(Checker *checker, const TermSyntax *term, CallOptions *options) {
    bool descends;
    if (!check_flag(checker, term, "`descending`", &descends))
        return false;
    if (descends)
        use_variant(checker, options, "descending");
    return true;
}

static bool check_ddof(Checker *checker, const TermSyntax *term, CallOptions *options) {
    if (!term || (term->kind == TERM_INTEGER && !term->literal.integer))
        return true;
    ArrayFunction *row = use_variant(checker, options, "with_ddof");
    row->count++;
    row->reducer = NO_REDUCER;
    options->last =
        store(checker, require_one(checker, check_value(checker, term), TYPE(F64)), TYPE(F64));
    return !is_poison(options->last);
}

static bool check_many_q(Checker *checker, const TermSyntax *term, PendingValue **q,
                         CallOptions *options) {
    if (term->kind == TERM_LIST && term->apply.items.count) {
        const Type *type = type_array(checker->types, TYPE(F64), term->apply.items.count);
        *q = as_value(checker, check_list(checker, &term->apply.items, type, term->span));
    }
    int rank = *q ? rank_of_value(checker, *q) : 0;
    if (rank > 1)
        complain(checker, term->span, "flatten it with `reshape`",
                 "an array of `q` has one axis, but `%s` has %d", excerpt(checker, term->span),
                 rank);
    if (rank != 1)
        return !rank;
    use_variant(checker, options, "of_each")->is_stacked = true;
    options->last = as_array(checker, store(checker, each_element(checker, *q), TYPE(F64)));
    *q = NULL;
    return !is_poison(options->last);
}

bool check_options(Checker *checker, const TermSyntax *call, const TermSyntax *const *keywords,
                   PendingValue **values, CallOptions *options) {
    const Expr *array = values[options->row->subject]->expr;
    if (!check_axes(checker, keywords[KEYWORD_AXIS], array, options) ||
        !check_flag(checker, keywords[KEYWORD_KEEPDIMS], "`keepdims`", &options->keeps))
        return false;
    switch (options->row->option) {
    case OPTION_DESCENDING: return check_descending(checker, keywords[KEYWORD_OPTION], options);
    case OPTION_DDOF: return check_ddof(checker, keywords[KEYWORD_OPTION], options);
    case OPTION_MANY_Q:
        return check_many_q(checker, call->apply.items.items[1], &values[1], options);
    case NO_OPTION: break;
    }
    return true;
}

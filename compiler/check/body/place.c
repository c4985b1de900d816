// Indices, slices and members.
#include "check/body/body.h"

#include <inttypes.h>
#include <string.h>

// The length of an axis, or -1 if it is not known until run time.
static int64_t fixed_length(const Type *type) {
    return type->kind == TYPE_VIEW ? -1 : type->length;
}

static Expr *as_bound(Checker *checker, PendingValue *value, const TermSyntax *term, int64_t length,
                      bool is_slice) {
    value = require_integer(checker, value, "an index");
    Expr *bound = compute(checker, value, index_type(value));
    if (bound->kind != EXPR_CONSTANT || checker->current->dead)
        return bound;
    if (integer_of(bound) < 0)
        return reject(checker, term->span, "count from the extent, as in x[n - 1]",
                      "an index cannot be negative, and does not count from the end")
            ->expr;
    if (length >= 0 && integer_of(bound) >= length + is_slice)
        return reject(checker, term->span, NULL,
                      "the index %" PRIu64 " is out of range for a length of %" PRId64,
                      bound->constant.bits, length)
            ->expr;
    return bound;
}

static Expr *check_bound(Checker *checker, const TermSyntax *term, int64_t length) {
    return term ? as_bound(checker, check_value(checker, term), term, length, true) : NULL;
}

static Expr *check_slice(Checker *checker, Expr *base, const TermSyntax *range, int axis,
                         Span span) {
    int64_t length = is_poison(base) ? -1 : fixed_length(base->type);
    Expr *low = check_bound(checker, range->binary.left, length);
    bool is_window = range->kind == TERM_WINDOW;
    if (is_window && has_elements(checker, low))
        low = reject(checker, low->span, "gather with the array alone, as in x[ids]",
                     "a window has one start, but `%s` is an array", excerpt(checker, low->span))
                  ->expr;
    int64_t count = is_window ? check_window_length(checker, range) : 0;
    Expr *high = !is_window ? check_bound(checker, range->binary.right, length)
                 : count    ? make_integer(checker, TYPE(I64), count, range->binary.right->span)
                            : make_poison(checker, span);
    if (is_poison(base) || (low && is_poison(low)) || (high && is_poison(high)))
        return make_poison(checker, span);
    if (!is_indexable(base->type) || !is_place(base) || rank_of(base->type) > MAX_RANK)
        return reject(checker, span, NULL, "only a named array of at most %d axes can be sliced",
                      MAX_RANK)
            ->expr;
    if (range->binary.step)
        return step_through(checker, base, axis, low, high, range->binary.step, span);
    const Type *type = type_view(checker->types, innermost(base->type), rank_of(base->type));
    Expr *slice = new_expr(checker, EXPR_SLICE, type, span);
    slice->subscript.base = base;
    slice->subscript.low = low;
    slice->subscript.high = high;
    slice->subscript.axis = axis;
    slice->subscript.is_window = is_window;
    Extent extent = extent_of(slice, axis);
    if (scale_of(checker)->has_tiles && extent.kind == EXTENT_CONSTANT && extent.offset > 0 &&
        extent.offset <= MAX_TILE_ELEMENTS)
        slice->subscript.length = (int)extent.offset;
    return slice;
}

static Expr *refuse_index(Checker *checker, const Expr *base, const TermSyntax *term) {
    const TermSyntax *named = term->apply.base;
    while (named->kind == TERM_INDEX)
        named = named->apply.base;
    const LocalSymbol *local = named->kind == TERM_NAME ? find_local(checker, named->name) : NULL;
    const char *text = excerpt(checker, named->span);
    if (local && is_indexable(local->variable.type))
        return reject(checker, term->span, NULL, "this has too many indices: `%s` has %s", text,
                      count_of(checker, rank_of(local->variable.type), "axis"))
            ->expr;
    const char *fix = NULL;
    if (local && local->position >= 0 && local->access == ACCESS_VALUE)
        fix = phrase(checker, "to make it a buffer, declare it as `in %s[n]`", base->type->name);
    else if (local && local->position >= 0)
        fix = phrase(checker, "it is one value, so write `%s` alone", text);
    return reject(checker, term->span, fix, "`%s` is %s, which cannot be indexed",
                  excerpt(checker, base->span), describe_type(checker, base->type))
        ->expr;
}

static bool is_new_axis(Checker *checker, const TermSyntax *term) {
    return scale_of(checker)->takes_arrays && is_name(term, "None") &&
           !find_local(checker, term->name) &&
           !find_symbol(checker, checker->current->symbol->module, term->name);
}

static bool keeps_axis(const TermSyntax *subscript) {
    return subscript->kind == TERM_RANGE || subscript->kind == TERM_WINDOW ||
           subscript->kind == TERM_ELLIPSIS;
}

// The subscripts of one pair of brackets, as far as they are applied.
typedef struct Subscripter {
    const TermSyntax *term;
    Picks *picks;
    Expr *place;
    int axis; // each slice keeps its axis, so later subscripts apply past it
    int runs; // of indices with nothing between them
    bool has_ellipsis;
    int skipped; // by an ellipsis that is the latest subscript
} Subscripter;

static bool is_plain_index(Checker *checker, const TermSyntax *item) {
    return !keeps_axis(item) && !is_new_axis(checker, item);
}

static void skip_axes(Checker *checker, Subscripter *state, int position) {
    const TermList *items = &state->term->apply.items;
    if (state->has_ellipsis)
        state->place =
            reject(checker, items->items[position]->span, "write `:` for each other axis",
                   "a pair of brackets takes only one `...`")
                ->expr;
    state->has_ellipsis = true;
    int count = rank_of(state->place->type) - state->axis;
    for (int i = position + 1; i < items->count; i++)
        count -= !is_new_axis(checker, items->items[i]);
    for (; state->skipped < count; state->skipped++)
        state->place = check_slice(checker, state->place, &(TermSyntax){TERM_RANGE}, state->axis++,
                                   state->term->span);
}

static void add_mask(Checker *checker, Subscripter *state, PendingValue *mask) {
    Picks *picks = state->picks;
    int rank = rank_of_value(checker, mask);
    state->axis += rank - (state->skipped < rank - 1 ? state->skipped : rank - 1);
    if (state->axis > rank_of(state->place->type))
        state->place = refuse_index(checker, state->place, state->term);
    else if (picks->mask)
        state->place = reject(checker, mask->span, "join them, as in m[rows[:, None] && columns]",
                              "a pair of brackets takes only one mask")
                           ->expr;
    picks->mask = as_condition(checker, each_element(checker, mask));
    picks->mask_end = state->axis;
}

static void apply_index(Checker *checker, Subscripter *state, const TermSyntax *item) {
    Expr *place = state->place;
    const Type *type = place->type;
    PendingValue *value = check_value(checker, item);
    const Scale *scale = scale_of(checker);
    bool picks = (scale->has_queue || scale->has_tiles) && is_indexable(type) &&
                 rank_of(type) <= MAX_RANK && !is_poisoned(value) && rank_of_value(checker, value);
    // Only a view takes an index past an axis that stays.
    if (picks && type->kind != TYPE_VIEW && rank_of(type) > 1)
        state->place = check_slice(checker, place, &(TermSyntax){TERM_RANGE}, 0, state->term->span);
    if (picks && innermost(value->type) == TYPE(BOOL)) {
        add_mask(checker, state, value);
        return;
    }
    Expr *index = as_bound(checker, value, item, is_poison(place) ? -1 : fixed_length(type), false);
    if (picks && !is_poison(index)) {
        state->picks->indices[state->axis++] = index;
        state->picks->count++;
    } else {
        state->place = make_index(checker, place, index, state->axis, state->term->span);
    }
}

static void apply_subscript(Checker *checker, Subscripter *state, int position) {
    const TermSyntax *term = state->term;
    const TermSyntax *item = term->apply.items.items[position];
    const Type *type = state->place->type;
    if (item->kind == TERM_ELLIPSIS) {
        skip_axes(checker, state, position);
        return;
    }
    if (!is_new_axis(checker, item) && !is_poison(state->place) && type->kind != TYPE_VECTOR &&
        state->axis >= rank_of(type))
        state->place = refuse_index(checker, state->place, term);
    if (is_new_axis(checker, item)) {
        state->place = add_new_axis(checker, state->place, state->axis++, term->span);
    } else if (keeps_axis(item)) {
        state->place = check_slice(checker, state->place, item, state->axis++, term->span);
    } else {
        state->runs += !position || !is_plain_index(checker, term->apply.items.items[position - 1]);
        apply_index(checker, state, item);
    }
    state->skipped = 0;
}

static PendingValue *apply_subscripts(Checker *checker, const TermSyntax *term, Picks *picks,
                                      bool reads) {
    if (term_is_type(checker, term))
        return reject(checker, term->span, "declare an array as in f32 a[4];",
                      "`%s` is a type, but a value is needed here", excerpt(checker, term->span));
    PendingValue *base = as_array_value(
        checker, refuse_offset(checker, check_value(checker, term->apply.base), true));
    Subscripter state = {term, picks, as_expr(checker, base)};
    // To NumPy, m[at][j] is one of the gathered rows, and not m[at, j].
    if (term->apply.base->kind == TERM_INDEX)
        state.place = refuse_gathered_rows(checker, state.place);
    if (term->apply.items.count == 0 && !is_poison(state.place))
        return reject(checker, term->span, NULL, "these brackets need an index");
    if (term->apply.items.count && !keeps_axis(term->apply.items.items[0]))
        note_subscript(checker, state.place);
    for (int i = 0; i < term->apply.items.count; i++)
        apply_subscript(checker, &state, i);
    picks->view = state.place;
    picks->are_apart = state.runs > 1;
    picks->span = term->span;
    if (reads && picks->mask && !is_poison(state.place))
        return as_value(checker, refuse_mask(checker, picks->mask->span));
    bool gathers = reads && picks->count && !is_poison(state.place);
    return as_part_of(checker, gathers ? gather_picks(checker, picks) : state.place, base);
}

PendingValue *check_subscripts(Checker *checker, const TermSyntax *term, Picks *picks) {
    return apply_subscripts(checker, term, picks, false);
}

PendingValue *check_index(Checker *checker, const TermSyntax *term) {
    return apply_subscripts(checker, term, &(Picks){0}, true);
}

// The lane or the part that a member names, or -1.
static int part_named(const Type *type, const char *name) {
    static const char lanes[] = "xyzw";
    const char *lane = name[1] ? NULL : strchr(lanes, name[0]);
    if (type_is_complex(type) && (names_equal(name, "real") || names_equal(name, "imag")))
        return name[0] == 'i';
    if (type->kind == TYPE_VECTOR && lane && lane - lanes < type->length)
        return (int)(lane - lanes);
    return -1;
}

static PendingValue *refuse_member(Checker *checker, const Expr *base, const TermSyntax *term) {
    const char *fix = NULL;
    const char *name = term->member.name;
    if (is_array_node(base, ARRAY_EACH) && is_scalar_of(base->type, REALS | BOOLS))
        base = base->array.operands.items[0];
    if (is_indexable(base->type) &&
        (find_array_function(name) || names_equal(name, "reshape") || names_equal(name, "T")))
        fix = phrase(checker, "call it as a function, as in %s(%s)",
                     names_equal(name, "T") ? "transpose" : name, excerpt(checker, base->span));
    else if (type_is_complex(base->type))
        fix = "its parts are .real and .imag";
    else if (base->type->kind == TYPE_VECTOR)
        fix = "its first lanes are .x, .y, .z and .w, as far as it has them; v[i] reaches any";
    else if (is_indexable(base->type) && innermost(base->type)->kind == TYPE_STRUCT)
        fix = "pick an element first, as in a[i].field";
    else if (is_indexable(base->type))
        fix = "an extent has a name, as n does in `in f32[n]`; len(a) gives the first one too";
    return reject(checker, term->member.name_span, fix, "`%s` is %s, which has no member `%s`",
                  excerpt(checker, base->span), describe_type(checker, base->type),
                  term->member.name);
}

static const Builtin *axes_named(Checker *checker, const TermSyntax *term) {
    if (term->kind != TERM_NAME || find_local(checker, term->name))
        return NULL;
    const Builtin *builtin = find_builtin(checker, term->name);
    return builtin && builtin->rule == RULE_AXES ? builtin : NULL;
}

PendingValue *check_member(Checker *checker, const TermSyntax *term) {
    const Builtin *axes = axes_named(checker, term->member.base);
    if (axes)
        return builtin_axis(checker, axes, term);
    Expr *base = as_expr(checker, each_element(checker, check_value(checker, term->member.base)));
    const char *name = term->member.name;
    if (is_poison(base))
        return as_value(checker, base);
    if (base->type->kind == TYPE_STRUCT) {
        const Field *field = find_field(checker, base->type, name, term->member.name_span);
        return field ? as_value(checker, make_field(checker, base, field, term->span))
                     : poisoned(checker, term->span);
    }
    int part = part_named(base->type, name);
    if (part >= 0)
        return as_value(checker, copy_expr(checker, make_part(checker, base, part), term->span));
    return refuse_member(checker, base, term);
}

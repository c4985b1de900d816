// Stores through arrays of indices and through masks, in a pipeline.
#include "check/arrays/arrays.h"

static PendingValue *updated(Checker *checker, const TermSyntax *term, Expr *old,
                             PendingValue *value) {
    if (term->kind == TERM_ASSIGN)
        return value;
    value = apply_binary(checker, term->binary.op, each_element(checker, as_value(checker, old)),
                         value, term->span);
    value->is_update = value->kind == VALUE_BINARY;
    return value;
}

static bool is_vouched_for(const Expr *index) {
    return index->kind == EXPR_PRIMITIVE && index->primitive.which == PRIMITIVE_UNIQUE;
}

// One axis that may repeat is enough for the element to.
static unsigned repeating_axes(const Picks *picks) {
    unsigned axes = 0;
    bool repeats = false;
    for (int axis = 0; axis < MAX_RANK; axis++) {
        axes |= (unsigned)(picks->indices[axis] != NULL) << axis;
        repeats |= picks->indices[axis] && !is_vouched_for(picks->indices[axis]);
    }
    return repeats ? axes : 0;
}

static Expr *make_scatter(Checker *checker, const Picks *picks, PendingValue *value) {
    Span span = picks->span;
    Expr *picked = as_array(checker, gather_picks(checker, picks));
    Expr *stored = as_array(
        checker, store(checker, each_element(checker, value), innermost(picks->view->type)));
    unsigned agreed = 0;
    if (is_poison(picked) || is_poison(stored) ||
        !broadcast(checker, picked, EXPRS(checker, copy_expr(checker, stored, value->span)),
                   &agreed))
        return make_poison(checker, span);
    ExprList operands = EXPRS(checker, picks->view, stored);
    ExprList indices = index_every_axis(checker, picks);
    LIST_EACH (index, &indices)
        list_push(checker->arena, &operands, as_array(checker, *index));
    Expr *scatter = make_array(checker, ARRAY_SCATTER, type_void(), operands, span);
    if (!is_poison(scatter)) {
        scatter->array.agreed = agreed;
        scatter->array.repeating = repeating_axes(picks);
    }
    return scatter;
}

static bool may_be_unset(const Expr *view) {
    const LocalSymbol *origin = place_origin(view);
    return origin && (origin->access == ACCESS_OUT || origin->is_scratch) && !origin->is_filled;
}

static Expr *store_where(Checker *checker, const Picks *picks, Expr *mask, PendingValue *value) {
    Expr *guard = as_array(checker, mask);
    Expr *scatter = make_scatter(checker, picks, value);
    if (is_poison(scatter) || is_poison(guard) ||
        !broadcast(checker, picks->view, EXPRS(checker, guard), &(unsigned){0}))
        return make_poison(checker, picks->span);
    list_push(checker->arena, &scatter->array.operands, guard);
    return scatter;
}

// It is x = where(mask, value, x), which fuses with its neighbours, if `x` is there to be read.
static Expr *assign_masked(Checker *checker, const TermSyntax *term, const Picks *picks,
                           PendingValue *value) {
    Expr *view = picks->view;
    int later = rank_of(view->type) - picks->mask_end;
    if (picks->count)
        return reject(checker, picks->span, "gather, choose with where(...), and store the result",
                      "a mask cannot share its brackets with an array of indices")
            ->expr;
    if (rank_of_value(checker, value) > later)
        return reject(checker, value->span, "choose for each element, as in x = where(mask, y, x)",
                      "`%s` would have to match what the mask selects, whose size is not known",
                      excerpt(checker, value->span))
            ->expr;
    if (writes_anything(checker->arena, view))
        return reject(checker, picks->span, "change it in a statement of its own",
                      "a subscript beside a mask cannot change a variable")
            ->expr;
    Expr *mask = with_later_axes(checker, picks->mask, later);
    if (term->kind == TERM_ASSIGN && may_be_unset(view))
        return store_where(checker, picks, mask, value);
    Expr *stored = store(checker, each_element(checker, updated(checker, term, view, value)),
                         innermost(view->type));
    Expr *chosen = make_conditional(
        checker, mask, stored, as_expr(checker, each_element(checker, as_value(checker, view))),
        term->span);
    return make_array_assignment(checker, view, chosen, picks->mask->span, term->span);
}

static Expr *refuse_update(Checker *checker, const TermSyntax *term, const Picks *picks,
                           const PendingValue *value) {
    const TermSyntax *target = term->binary.left;
    const char *array = "y", *ids = "ids", *amount = "x";
    if (target->apply.items.count == 1) {
        array = excerpt(checker, target->apply.base->span);
        ids = excerpt(checker, target->apply.items.items[0]->span);
        bool is_step = term->binary.right->span.start == term->binary.op_span.start;
        amount = is_step                         ? "1"
                 : term->binary.op == BINARY_ADD ? excerpt(checker, value->span)
                                                 : as_operand(checker, value);
    }
    const char *fix = phrase(checker, "if no index repeats, write %s[unique(%s)]", array, ids);
    if (term->binary.op <= BINARY_SUBTRACT)
        fix = phrase(checker, "write add_at(%s, %s, %s%s) to count them all; or, %s", array, ids,
                     term->binary.op == BINARY_ADD ? "" : "-", amount, fix);
    return reject(checker, picks->span, fix,
                  "where an index repeats, `%s` would get only one of its updates",
                  excerpt(checker, picks->span))
        ->expr;
}

Expr *assign_picks(Checker *checker, const TermSyntax *term, const Picks *picks,
                   PendingValue *value) {
    if (!stands_alone(checker, term) || !may_assign_whole(checker, term, picks->view) ||
        is_poisoned(value))
        return make_poison(checker, term->span);
    if (picks->mask)
        return assign_masked(checker, term, picks, value);
    if (term->kind != TERM_ASSIGN && repeating_axes(picks))
        return refuse_update(checker, term, picks, value);
    if (term->kind != TERM_ASSIGN)
        value = updated(checker, term, gather_picks(checker, picks), value);
    return make_scatter(checker, picks, value);
}

static bool check_places(Checker *checker, const TermSyntax *term, Picks *picks) {
    TermList items = tuple_items(checker, term);
    if (items.count > rank_of(picks->view->type)) {
        complain(checker, term->span, NULL, "this has too many indices: `%s` has %s",
                 excerpt(checker, picks->view->span),
                 count_of(checker, rank_of(picks->view->type), "axis"));
        return false;
    }
    int rank = 0;
    LIST_EACH (item, &items) {
        PendingValue *value = require_integer(checker, check_value(checker, *item), "an index");
        if (value->type == TYPE(BOOL))
            value = reject(checker, value->span, "write y[mask] += x",
                           "`add_at` takes indices, and not a mask");
        if (is_poisoned(value))
            return false;
        rank += rank_of_value(checker, value);
        picks->indices[picks->count++] = compute(checker, value, index_type(value));
    }
    if (!rank)
        complain(checker, term->span, "write y[i] += x",
                 "`add_at` takes an array of indices, but `%s` has none",
                 excerpt(checker, term->span));
    return rank;
}

PendingValue *check_add_at(Checker *checker, const TermSyntax *call) {
    TermSyntax *const *items = call->apply.items.items;
    if (!check_argument_count(checker, call, 3, "y, ids, x") || !stands_alone(checker, call))
        return poisoned(checker, call->span);
    Picks picks = {as_array(checker, as_place(checker, check_value(checker, items[0]))),
                   .span = call->span};
    if (is_poison(picks.view))
        return as_value(checker, picks.view);
    const Type *element = innermost(picks.view->type);
    if (!is_indexable(picks.view->type) || rank_of(picks.view->type) > MAX_RANK ||
        !is_scalar_of(element, REALS) || element->size < (class_of(element) == FLOATS ? 2 : 4))
        return reject(checker, items[0]->span, NULL,
                      "`add_at` adds to an array of floats of 16 bits or more, or of integers of "
                      "32 or 64, but `%s` is %s",
                      excerpt(checker, items[0]->span), describe_type(checker, picks.view->type));
    if (!check_writable(checker, picks.view) || !check_places(checker, items[1], &picks))
        return poisoned(checker, call->span);
    Expr *scatter = make_scatter(checker, &picks, check_value(checker, items[2]));
    if (!is_poison(scatter)) {
        scatter->array.is_atomic = true;
        scatter->array.atomic = PRIMITIVE_ATOMIC_ADD;
    }
    return as_value(checker, scatter);
}

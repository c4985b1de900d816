// Refuses an array statement of a kernel that is seen to write elements before it has read them,
// in any order. What the text does not show is tested when it runs, by build/order.c.
#include "check/arrays/arrays.h"

// What a place takes of one axis of its variable.
typedef struct AxisPart {
    Extent start, length;
    bool is_whole;
    bool is_left; // it is still an axis of the place
} AxisPart;

typedef struct Outline {
    const Variable *variable;
    int rank;
    AxisPart axes[MAX_RANK];
    bool is_rearranged; // its elements are not read in the order in which they lie
} Outline;

static AxisPart *axis_left(Outline *outline, int axis) {
    for (AxisPart *reach = outline->axes;; reach++)
        if (reach->is_left && axis-- == 0)
            return reach;
}

// Returns false where the text does not show it.
static bool find_outline(Checker *checker, const Expr *place, Outline *outline) {
    if (place->kind == EXPR_VARIABLE) {
        *outline = (Outline){place->variable, rank_of(place->type)};
        for (int axis = 0; axis < outline->rank && axis < MAX_RANK; axis++)
            outline->axes[axis] =
                (AxisPart){constant_extent(0), extent_of(place, axis), true, true};
        return outline->rank && outline->rank <= MAX_RANK;
    }
    const Expr *base = base_of(place);
    if (!base || !is_indexable(base->type) || !find_outline(checker, base, outline))
        return false;
    if (place->kind == EXPR_ARRAY) {
        outline->is_rearranged |= place->array.op == ARRAY_NEW_AXIS || rank_of(place->type) > 1;
        return true;
    }
    if (root_of(base) != base && outline->is_rearranged && !has_elements(checker, base))
        return false;
    AxisPart *reach = axis_left(outline, place->subscript.axis);
    const Expr *low = place->subscript.low;
    reach->is_left = place->kind == EXPR_SLICE;
    if (low && has_elements(checker, low)) {
        outline->is_rearranged = true;
        return true;
    }
    if (low)
        reach->start = sum_of_extents(reach->start, integer_as_extent(low));
    reach->length = reach->is_left ? extent_of(place, place->subscript.axis) : constant_extent(1);
    reach->is_whole &= !low && !place->subscript.high;
    return true;
}

// A length that is no constant is taken to be long.
static bool reaches(const AxisPart *reach, int64_t distance) {
    return reach->length.kind != EXTENT_CONSTANT || distance < reach->length.offset;
}

typedef enum Need {
    NEEDS_NOTHING = 0,
    NEEDS_FORWARDS = 1,
    NEEDS_BACKWARDS = 2,
    NEEDS_BOTH = 3
} Need;

static Need need_of(const Outline *written, const Outline *read) {
    Need need = NEEDS_NOTHING;
    bool in_step = !read->is_rearranged;
    for (int axis = 0; axis < written->rank; axis++) {
        const AxisPart *ours = &written->axes[axis], *theirs = &read->axes[axis];
        Extent gap = difference_of_extents(theirs->start, ours->start);
        bool is_known = gap.kind == EXTENT_CONSTANT && gap.offset != INT64_MIN;
        bool meet = is_known ? reaches(ours, gap.offset) && reaches(theirs, -gap.offset)
                             : ours->is_whole || theirs->is_whole;
        if (!meet)
            return NEEDS_NOTHING;
        in_step &= ours->is_left == theirs->is_left || !reaches(ours, 1);
        if (is_known && gap.offset && !need)
            need = gap.offset > 0 ? NEEDS_FORWARDS : NEEDS_BACKWARDS;
    }
    return in_step ? need : NEEDS_BOTH;
}

typedef struct OverlapSearch {
    Checker *checker;
    Outline written;
    unsigned needs;
    const Expr *culprit;
} OverlapSearch;

static bool note_read(Visitor *visitor, const Expr *expr) {
    OverlapSearch *search = visitor->context;
    bool is_each = is_array_node(expr, ARRAY_EACH);
    if (!has_elements(search->checker, expr) || search->culprit)
        return false;
    const Expr *place = is_each ? expr->array.operands.items[0] : expr;
    Outline read;
    if (find_outline(search->checker, place, &read) && read.variable == search->written.variable)
        search->needs |= need_of(&search->written, &read);
    if (search->needs == NEEDS_BOTH)
        search->culprit = place;
    if (expr->kind != EXPR_INDEX)
        return !is_each;
    for (; expr->kind == EXPR_INDEX; expr = expr->subscript.base)
        visit_expr(visitor, expr->subscript.low);
    return false;
}

bool refuse_overlap(Checker *checker, const Expr *target, const Expr *formula) {
    OverlapSearch search = {checker};
    if (!find_outline(checker, target, &search.written) || search.written.is_rearranged ||
        checker->current->dead)
        return false;
    visit_expr(&(Visitor){checker->arena, note_read, .context = &search}, formula);
    if (search.culprit)
        complain(checker, search.culprit->span,
                 "store the result in another array; or, if its extents are constants, read a "
                 "copy(...) of it",
                 "`%s` overlaps `%s`, and no order reads each element before it is written",
                 excerpt(checker, search.culprit->span), excerpt(checker, target->span));
    return search.culprit;
}

// Rows, slices, broadcasts and other shapes of an operand. The element-wise inputs of a computed
// operand all have its shape, so a view of it is the same view of each of them.
#include "expand/expander.h"

enum { NEW_AXIS = -1 };

typedef struct ViewChange ViewChange;
struct ViewChange {
    const Operand *(*of_stored)(Expander *expander, const Operand *stored,
                                const ViewChange *change);
    int rank;
    Inst *shape[MAX_RANK];
    int from[MAX_RANK]; // the old axis that each new one is, or NEW_AXIS
    int axis;           // the old one that `start` is an index of
    Inst *start;        // or NULL
    Inst *step;         // along that axis, or NULL
    unsigned stretched; // new axes whose old extent may turn out to be 1
    const int *ends;
    Inst *had_one; // of a fold: whether the second axis had extent 1
    bool permutes, may_copy, squeezes;
};

Operand *copy_operand(Expander *expander, const Operand *operand) {
    Operand *copy = arena_copy(expander->arena, operand, sizeof *operand);
    copy->inputs = (__typeof__(copy->inputs)){0};
    LIST_EACH (input, &operand->inputs)
        list_push(expander->arena, &copy->inputs, *input);
    return copy;
}

static Operand *in_shape(Expander *expander, const Operand *operand, const ViewChange *change) {
    Operand *copy = copy_operand(expander, operand);
    copy->rank = change->rank;
    for (int axis = 0; axis < change->rank; axis++)
        copy->shape[axis] = change->shape[axis];
    return copy;
}

static bool has_strides(const Operand *operand) {
    return operand->kind != OPERAND_HOST && operand->kind != OPERAND_COMPUTED &&
           operand->kind != OPERAND_DRAIN;
}

static const Operand *apply(Expander *expander, const Operand *operand, const ViewChange *change) {
    if (has_strides(operand))
        return change->of_stored(expander, operand, change);
    Operand *changed = in_shape(expander, operand, change);
    LIST_EACH (input, &changed->inputs)
        if (input->element_wise)
            input->operand = apply(expander, input->operand, change);
    return changed;
}

void make_dense(Expander *expander, Operand *stored) {
    for (int axis = 0; axis < stored->rank; axis++)
        stored->strides[axis] =
            product_of(expander, stored->shape + axis + 1, stored->rank - axis - 1);
    stored->layout = LAYOUT_DENSE;
    stored->has_gaps = false;
    stored->backwards = 0;
}

bool is_absent(const Operand *stored, int axis) {
    return stored->absent >> axis & 1;
}

bool is_stepped(const Operand *stored, int axis) {
    return !is_absent(stored, axis) && !is_one(stored->shape[axis]);
}

// Whether the change skips elements between those that it keeps, or takes them out of order.
static bool leaves_gaps(const Operand *stored, const ViewChange *change) {
    bool gaps = change->permutes || change->step;
    for (int axis = 0; change->start && axis < change->axis; axis++)
        gaps |= !is_one(stored->shape[axis]) && !is_one(stored->shape[change->axis]);
    return gaps;
}

static Layout layout_after(const Operand *stored, const Operand *view, const ViewChange *change) {
    if (view->rank < 1)
        return LAYOUT_DENSE;
    if (view->backwards || (change->step && change->axis == view->rank - 1))
        return LAYOUT_STRIDED;
    Layout layout = stored->layout;
    if (layout == LAYOUT_DENSE &&
        (view->absent || change->stretched || leaves_gaps(stored, change)))
        layout = LAYOUT_ROWS;
    int last = view->rank - 1;
    if (!is_stepped(view, last))
        return layout;
    if (is_one(view->strides[last]))
        return layout == LAYOUT_DENSE ? LAYOUT_DENSE : LAYOUT_ROWS;
    for (int axis = change->from[last] + 1; axis < stored->rank; axis++) {
        if (is_stepped(stored, axis))
            return LAYOUT_STRIDED;
        if (layout == LAYOUT_ROWS)
            layout = LAYOUT_UNSURE;
    }
    return layout < LAYOUT_UNSURE && change->stretched >> last ? LAYOUT_UNSURE : layout;
}

static const Operand *pick_axes(Expander *expander, const Operand *stored,
                                const ViewChange *change) {
    Body *body = expander->body;
    Operand *view = in_shape(expander, stored, change);
    if (change->start && !is_absent(stored, change->axis)) {
        Inst *elements = ir_binary(body, OP_MULTIPLY, change->start, stored->strides[change->axis]);
        int64_t size = stored->kind == OPERAND_COUNTED ? 1 : stored->element->size;
        view->address =
            ir_binary(body, OP_ADD, stored->address, ir_with(body, OP_MULTIPLY, elements, size));
    }
    view->absent = view->backwards = 0;
    for (int axis = 0; axis < change->rank; axis++) {
        int old = change->from[axis];
        bool absent = old == NEW_AXIS ? !is_one(change->shape[axis]) : is_absent(stored, old);
        absent |= change->squeezes && is_one(change->shape[axis]);
        view->absent |= (unsigned)absent << axis;
        view->strides[axis] = old == NEW_AXIS ? ir_i64(body, !absent) : stored->strides[old];
        if (change->stretched >> axis & 1)
            view->strides[axis] = ir_select(body, ir_with(body, OP_EQUAL, stored->shape[old], 1),
                                            ir_i64(body, 0), view->strides[axis]);
        if (old != NEW_AXIS)
            view->backwards |= (stored->backwards >> old & 1) << axis;
    }
    if (change->step && !is_absent(view, change->axis)) {
        view->strides[change->axis] =
            ir_binary(body, OP_MULTIPLY, view->strides[change->axis], change->step);
        bool rises = change->step->op == OP_CONSTANT && (int64_t)change->step->bits > 0;
        view->backwards |= (unsigned)!rises << change->axis;
    }
    view->layout = layout_after(stored, view, change);
    view->has_gaps |= leaves_gaps(stored, change);
    return view;
}

static ViewChange all_axes_but(const Operand *operand, unsigned left_out) {
    ViewChange change = {.of_stored = pick_axes};
    for (int axis = 0; axis < operand->rank; axis++)
        if (!(left_out >> axis & 1)) {
            change.shape[change.rank] = operand->shape[axis];
            change.from[change.rank++] = axis;
        }
    return change;
}

const Operand *row_of(Expander *expander, const Operand *operand, int axis, Inst *index) {
    ViewChange change = all_axes_but(operand, 1U << axis);
    change.axis = axis;
    change.start = index;
    return apply(expander, operand, &change);
}

const Operand *slice_of(Expander *expander, const Operand *operand, int axis, Inst *low,
                        Inst *high) {
    if (low == ir_i64(expander->body, 0) && surely_equal(high, operand->shape[axis]))
        return operand;
    ViewChange change = all_axes_but(operand, 0);
    change.axis = axis;
    change.start = low;
    Inst *length = ir_binary(expander->body, OP_SUBTRACT, high, low);
    Inst *one = ir_i64(expander->body, 1);
    change.shape[axis] = surely_equal(length, one) ? one : length;
    return apply(expander, operand, &change);
}

const Operand *steps_of(Expander *expander, const Operand *operand, int axis, Inst *start,
                        Inst *step, Inst *count) {
    ViewChange change = all_axes_but(operand, 0);
    change.axis = axis;
    change.start = start;
    change.step = is_one(step) ? NULL : step;
    change.shape[axis] = count;
    return apply(expander, operand, &change);
}

const Operand *with_new_axis(Expander *expander, const Operand *operand, int axis) {
    ViewChange change = {.of_stored = pick_axes, .rank = operand->rank + 1};
    for (int at = 0; at < change.rank; at++) {
        change.from[at] = at == axis ? NEW_AXIS : at - (at > axis);
        change.shape[at] = at == axis ? ir_i64(expander->body, 1) : operand->shape[change.from[at]];
    }
    return apply(expander, operand, &change);
}

const Operand *permuted(Expander *expander, const Operand *operand, const int *order) {
    ViewChange change = {.of_stored = pick_axes, .rank = operand->rank};
    for (int axis = 0; axis < change.rank; axis++) {
        change.from[axis] = order[axis];
        change.shape[axis] = operand->shape[order[axis]];
        change.permutes |= order[axis] != axis;
    }
    return apply(expander, operand, &change);
}

const Operand *transposed(Expander *expander, const Operand *operand) {
    int order[MAX_RANK] = {0};
    for (int axis = 0; axis < operand->rank; axis++)
        order[axis] = operand->rank - 1 - axis;
    return permuted(expander, operand, order);
}

const Operand *with_last_axes_swapped(Expander *expander, const Operand *operand) {
    int order[MAX_RANK] = {0};
    for (int axis = 0; axis < operand->rank; axis++)
        order[axis] = axis < operand->rank - 2 ? axis : 2 * operand->rank - 3 - axis;
    return permuted(expander, operand, order);
}

bool is_transpose(const Operand *stored) {
    return stored->rank > 1 && stored->layout == LAYOUT_STRIDED && is_stepped(stored, 0) &&
           !stored->backwards && is_one(stored->strides[0]);
}

const Operand *present_axes(Expander *expander, const Operand *stored) {
    ViewChange change = all_axes_but(stored, stored->absent);
    return stored->absent ? pick_axes(expander, stored, &change) : stored;
}

const Operand *squeezed(Expander *expander, const Operand *operand) {
    ViewChange change = all_axes_but(operand, 0);
    change.squeezes = true;
    return apply(expander, operand, &change);
}

static void add_strided_parts(Arena *arena, Arguments *parts, const Operand *operand) {
    if (has_strides(operand) && operand->kind != OPERAND_GIVEN)
        list_push(arena, parts, operand);
    LIST_EACH (input, &operand->inputs)
        if (input->element_wise)
            add_strided_parts(arena, parts, input->operand);
}

bool steps_along(const Operand *operand, int axis) {
    LIST_EACH (input, &operand->inputs)
        if (input->element_wise && steps_along(input->operand, axis))
            return true;
    return has_strides(operand) && is_stepped(operand, axis);
}

static const Operand *fold_stored(Expander *expander, const Operand *stored,
                                  const ViewChange *change) {
    Operand *view = in_shape(expander, stored, change);
    view->strides[1] =
        ir_select(expander->body, change->had_one, stored->strides[0], stored->strides[1]);
    view->layout = stored->layout == LAYOUT_DENSE ? LAYOUT_ROWS : stored->layout;
    return view;
}

// NULL if some part is broadcast along only one of the two axes.
static Inst *may_fold(Expander *expander, const Arguments *parts, Inst *second) {
    Body *body = expander->body;
    Inst *follows = ir_bool(body, true);
    LIST_EACH (item, parts) {
        const Operand *part = *item;
        if (is_absent(part, 0) != is_absent(part, 1))
            return NULL;
        if (is_absent(part, 0))
            continue;
        Inst *span = ir_binary(body, OP_MULTIPLY, second, part->strides[1]);
        if (!surely_equal(part->strides[0], span))
            follows =
                ir_binary(body, OP_AND, follows, ir_binary(body, OP_EQUAL, part->strides[0], span));
    }
    return follows;
}

void fold_first_axis(Expander *expander, const Operand **operands, int count) {
    Body *body = expander->body;
    Inst *first = operands[0]->shape[0], *second = operands[0]->shape[1];
    Arguments parts = {0};
    for (int i = 0; i < count; i++)
        add_strided_parts(expander->arena, &parts, operands[i]);
    Inst *folds = is_one(second) ? ir_bool(body, true) : may_fold(expander, &parts, second);
    if (is_one(first) || !folds)
        return;
    Inst *had_one = ir_with(body, OP_EQUAL, second, 1);
    if (folds != ir_bool(body, true))
        folds = ir_binary(body, OP_OR, folds, had_one);
    Inst *shape[] = {ir_select(body, folds, ir_i64(body, 1), first),
                     ir_select(body, folds, ir_binary(body, OP_MULTIPLY, first, second), second)};
    for (int i = 0; i < count; i++) {
        ViewChange change = all_axes_but(operands[i], 0);
        change.of_stored = is_one(second) ? pick_axes : fold_stored;
        change.had_one = had_one;
        for (int axis = 0; axis < 2; axis++) {
            change.shape[axis] = shape[axis];
            change.from[axis] = !axis;
        }
        operands[i] = apply(expander, operands[i], &change);
    }
}

static void check_stretch(Expander *expander, const Operand *operand, int axis, Inst *wanted,
                          const char *whole) {
    Body *body = expander->body;
    Arena *arena = expander->arena;
    Inst *given = operand->shape[axis];
    locate(&expander->builder, operand->span);
    build_check(&expander->builder,
                ir_binary(body, OP_OR, ir_binary(body, OP_EQUAL, given, wanted),
                          ir_with(body, OP_EQUAL, given, 1)),
                arena_printf(arena,
                             "%s has extent %s on axis %d, which does not broadcast to the "
                             "%s of %s",
                             quote(&expander->builder, operand->span),
                             placeholder(arena, 0, SCALAR_I64), axis,
                             placeholder(arena, 1, SCALAR_I64), whole),
                2, (Inst *[]){given, wanted});
}

const Operand *stretched(Expander *expander, const Operand *operand, int rank, Inst *const *shape,
                         unsigned agreed, const char *whole) {
    ViewChange change = {.of_stored = pick_axes, .rank = rank};
    for (int axis = 0; axis < rank; axis++) {
        int old = axis - (rank - operand->rank);
        change.shape[axis] = shape[axis];
        change.from[axis] = old < 0 || is_one(operand->shape[old]) ? NEW_AXIS : old;
        if (change.from[axis] == NEW_AXIS || agreed >> old & 1 ||
            surely_equal(operand->shape[old], shape[axis]))
            continue;
        check_stretch(expander, operand, old, shape[axis], whole);
        change.stretched |= 1U << axis;
    }
    return apply(expander, operand, &change);
}

static const Operand *reshape_stored(Expander *expander, const Operand *stored,
                                     const ViewChange *change) {
    bool is_one_value = stored->absent != 0;
    for (int axis = 0; axis < stored->rank; axis++)
        is_one_value &= !is_stepped(stored, axis);
    if (is_one_value) {
        ViewChange spread = *change;
        for (int axis = 0; axis < change->rank; axis++)
            spread.from[axis] = NEW_AXIS;
        return pick_axes(expander, stored, &spread);
    }
    if (stored->layout != LAYOUT_DENSE && stored->kind == OPERAND_COUNTED) {
        Inst *count = product_of(expander, stored->shape, stored->rank);
        return apply(expander, merged_by_index(expander, stored, 1, &stored->rank, &count), change);
    }
    if (stored->layout != LAYOUT_DENSE)
        return arranged(expander, stored, change->rank, change->shape, change->may_copy);
    Operand *view = in_shape(expander, stored, change);
    make_dense(expander, view);
    return view;
}

const Operand *reshaped(Expander *expander, const Operand *operand, int rank, Inst *const *shape,
                        bool may_copy) {
    ViewChange change = {.of_stored = reshape_stored, .rank = rank, .may_copy = may_copy};
    for (int axis = 0; axis < rank; axis++)
        change.shape[axis] = shape[axis];
    return apply(expander, operand, &change);
}

// Sets each group's one stepped axis, or NEW_AXIS. Returns false if a group that is stepped along
// is more than that axis.
static bool find_lone_axes(const Operand *stored, int rank, const int *ends, int *from) {
    bool lone = true;
    for (int group = 0, axis = 0; group < rank; group++) {
        int long_axes = 0;
        from[group] = NEW_AXIS;
        for (; axis < ends[group]; axis++) {
            long_axes += !is_one(stored->shape[axis]);
            from[group] = is_stepped(stored, axis) ? axis : from[group];
        }
        lone &= from[group] == NEW_AXIS || long_axes == 1;
    }
    return lone;
}

bool regroups_in_place(const Operand *stored, int rank, const int *ends) {
    int from[MAX_RANK];
    if (stored->layout != LAYOUT_ROWS)
        return stored->layout == LAYOUT_DENSE;
    return find_lone_axes(stored, rank, ends, from) &&
           (from[rank - 1] == NEW_AXIS || from[rank - 1] == stored->rank - 1);
}

// A caller's buffer is usually dense, so the kernel is made for that, and any other is copied.
static const Operand *regroup_stored(Expander *expander, const Operand *stored,
                                     const ViewChange *change) {
    if (stored->layout == LAYOUT_DENSE)
        return reshape_stored(expander, stored, change);
    ViewChange lone = *change;
    if (find_lone_axes(stored, change->rank, change->ends, lone.from) &&
        (stored->layout != LAYOUT_STRIDED || !stored->has_gaps))
        return pick_axes(expander, stored, &lone);
    if (stored->absent || stored->has_gaps || stored->kind == OPERAND_COUNTED)
        return merged_by_index(expander, stored, change->rank, change->ends, change->shape);
    return arranged(expander, stored, change->rank, change->shape, true);
}

const Operand *regrouped(Expander *expander, const Operand *operand, int rank, const int *ends) {
    ViewChange change = {.of_stored = regroup_stored, .rank = rank, .ends = ends};
    for (int group = 0; group < rank; group++) {
        int first = group ? ends[group - 1] : 0;
        change.shape[group] = product_of(expander, operand->shape + first, ends[group] - first);
    }
    return apply(expander, operand, &change);
}

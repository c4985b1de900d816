// Specialises a kernel for its arguments. A parameter that is given a formula, a value on the
// device, a constant function or bool, or a drain gets a feed, and what that touches gets new
// parameters.
#include "expand/expander.h"

typedef struct Fusion {
    Expander *expander;
    Kernel *kernel;
    Arguments *arguments;
    Text key;
    int first_input; // of the new parameters
    Parameter fed;   // the one that is being given its feed
} Fusion;

const Kernel *remembered(Expander *expander, const Text *key, const Kernel *kernel) {
    const Kernel *known = table_get(&expander->expansions->kernels, key->chars, key->length);
    if (!known)
        table_put(expander->arena, &expander->expansions->kernels, key->chars, key->length, kernel);
    return known ? known : kernel;
}

static bool is_constant_choice(const Operand *operand) {
    const Type *type = operand->element;
    return operand->kind == OPERAND_HOST && operand->place.fixed &&
           operand->place.fixed->op == OP_CONSTANT &&
           (type->kind == TYPE_FUNCTION || type == type_scalar(SCALAR_BOOL));
}

static bool is_same_value(const Operand *first, const Operand *second) {
    return first->kind == OPERAND_HOST && second->kind == OPERAND_HOST &&
           first->element == second->element && first->place.fixed &&
           first->place.fixed == second->place.fixed;
}

// What is read twice is passed once, so that the kernel loads it once. So is a target that a
// statement updates.
static int find_input(const Fusion *fusion, const Parameter *wanted, const Operand *passed) {
    for (int i = 0; i < fusion->arguments->count; i++) {
        const Parameter *other = &fusion->kernel->parameters.items[i];
        bool is_updated = other->access == ACCESS_INOUT && fusion->kernel->is_statement &&
                          !fusion->kernel->is_serial;
        if (other->feed || (i < fusion->first_input && !is_updated))
            continue;
        if (is_same_value(fusion->arguments->items[i], passed))
            return i;
        bool same = is_same_view(fusion->arguments->items[i], passed);
        for (int axis = 0; same && axis < passed->rank; axis++)
            same = other->extents.items[axis] == wanted->extents.items[axis];
        if (same)
            return i;
    }
    return -1;
}

// `access` is to a stored operand.
static void pass_operand(Fusion *fusion, Feed *feed, const Operand *operand, bool element_wise,
                         Access access) {
    Expander *expander = fusion->expander;
    bool is_stored = operand->kind == OPERAND_STORED;
    const Operand *passed = is_stored ? present_axes(expander, operand) : operand;
    // A transpose is passed as the buffer that it is of, so that the kernel is tiled for that.
    feed->reverses = is_stored && element_wise && is_transpose(passed);
    passed = feed->reverses ? transposed(expander, passed) : passed;
    Parameter parameter = new_parameter(expander, span_excerpt(expander->arena, operand->span),
                                        is_stored ? access : ACCESS_VALUE, operand->element,
                                        is_stored ? passed->rank : 0, NULL);
    if (is_stored && element_wise)
        feed->axes = ((1U << operand->rank) - 1) & ~operand->absent;
    for (int axis = 0, own = 0; axis < MAX_RANK; axis++)
        if (feed->axes >> axis & 1) {
            int at = feed->reverses ? passed->rank - 1 - own : own;
            parameter.extents.items[at] = fusion->fed.extents.items[axis];
            own++;
        }
    // What does not change along a row is read once for many elements, so it need not be dense.
    bool walks_rows = operand->rank && feed->axes >> (operand->rank - 1);
    bool may_copy = walks_rows && !fusion->fed.strided && access == ACCESS_IN;
    parameter.strided = is_stored && passed->layout >= (may_copy ? LAYOUT_STRIDED : LAYOUT_UNSURE);
    feed->parameter = find_input(fusion, &parameter, passed);
    if (feed->parameter < 0) {
        feed->parameter = fusion->arguments->count;
        list_push(expander->arena, &fusion->kernel->parameters, parameter);
        list_push(expander->arena, fusion->arguments, passed);
    }
    text_printf(&fusion->key, "%d %p %d %d %u %d;", feed->parameter,
                (const void *)parameter.variable->type, parameter.access, parameter.strided,
                feed->axes, feed->reverses);
}

static void fix_feed(Fusion *fusion, Feed *feed, const Inst *constant) {
    feed->is_constant = true;
    feed->constant = (int)constant->bits;
    text_printf(&fusion->key, "=%d;", feed->constant);
}

static void add_integer(Fusion *fusion, Feed *feed, Inst *integer, Span span) {
    Expander *expander = fusion->expander;
    Feed *input = NEW(expander->arena, Feed, .type = feed->type);
    Value value = scalar_value(integer);
    if (integer->op == OP_CONSTANT && integer->bits <= INT32_MAX)
        fix_feed(fusion, input, integer);
    else
        pass_operand(fusion, input, host_operand(expander, feed->type, &value, span), false,
                     ACCESS_IN);
    list_push(expander->arena, &feed->inputs, input);
}

static void count_in_feed(Fusion *fusion, Feed *feed, const Operand *counted) {
    feed->counts = true;
    add_integer(fusion, feed, counted->address, counted->span);
    for (int axis = 0; axis < counted->rank; axis++)
        if (is_stepped(counted, axis)) {
            feed->axes |= 1U << axis;
            add_integer(fusion, feed, counted->strides[axis], counted->span);
        }
    text_printf(&fusion->key, "+%u;", feed->axes);
}

static Feed *make_feed(Fusion *fusion, const Operand *operand, bool element_wise);

// Returns its position.
static int add_fed(Fusion *fusion, Parameter parameter, const Feed *feed, const Operand *operand) {
    parameter.feed = feed;
    parameter.access = ACCESS_VALUE;
    list_push(fusion->expander->arena, &fusion->kernel->parameters, parameter);
    list_push(fusion->expander->arena, fusion->arguments, operand);
    return fusion->arguments->count - 1;
}

static bool same_elements(const Operand *first, const Operand *second) {
    if (first->kind != second->kind || !same_shape(first, second->rank, second->shape))
        return false;
    if (first->kind != OPERAND_COMPUTED)
        return first == second || is_same_view(first, second) || is_same_value(first, second) ||
               (first->call && first->call == second->call);
    bool same = first->formula == second->formula;
    for (int i = 0; same && i < first->inputs.count; i++)
        same = same_elements(first->inputs.items[i].operand, second->inputs.items[i].operand);
    return same;
}

// Its first axes are those of `over`. Reductions of one array get one parameter, so that they can
// share a loop.
static int pass_rows(Fusion *fusion, const Operand *array) {
    Expander *expander = fusion->expander;
    for (int i = fusion->first_input; i < fusion->arguments->count; i++)
        if (fusion->kernel->parameters.items[i].feed &&
            fusion->kernel->parameters.items[i].extents.count &&
            same_elements(fusion->arguments->items[i], array))
            return i;
    Parameter rows = new_parameter(expander, span_excerpt(expander->arena, array->span), ACCESS_IN,
                                   array->element, array->rank, array->shape);
    const Operand *target = fusion->arguments->items[0];
    for (int axis = 0; axis < array->rank; axis++) {
        if (axis < array->rank - 1 ||
            (axis < target->rank && surely_equal(array->shape[axis], target->shape[axis])))
            rows.extents.items[axis] = fusion->kernel->parameters.items[0].extents.items[axis];
        else
            text_printf(&fusion->key, "own %lld;",
                        array->shape[axis]->op == OP_CONSTANT ? (long long)array->shape[axis]->bits
                                                              : -1);
    }
    Parameter outer = fusion->fed;
    fusion->fed = rows;
    const Feed *feed = make_feed(fusion, array, true);
    fusion->fed = outer;
    return add_fed(fusion, rows, feed, array);
}

// A reduction is a parameter with one value, which the kernel works out before its body.
static int pass_reduction(Fusion *fusion, const Operand *deferred) {
    Expander *expander = fusion->expander;
    const Expr *call = deferred->call->expr;
    for (int i = fusion->first_input; i < fusion->arguments->count; i++)
        if (!fusion->kernel->parameters.items[i].extents.count &&
            fusion->arguments->items[i]->call == deferred->call)
            return i;
    int rows = pass_rows(fusion, deferred->inputs.items[0].operand);
    text_printf(&fusion->key, "%p of %d;", (const void *)call, rows);
    Parameter value = new_parameter(expander, span_excerpt(expander->arena, call->span),
                                    ACCESS_VALUE, deferred->element, 0, NULL);
    value.variable->span = call->span;
    return add_fed(fusion, value,
                   NEW(expander->arena, Feed, deferred->element, .parameter = rows,
                       .reduces = call->array.function),
                   deferred);
}

static bool reads_view(const Operand *value, const Operand *view) {
    LIST_EACH (input, &value->inputs)
        if (reads_view(input->operand, view))
            return true;
    return is_same_view(value, view);
}

// The target goes first, so that a formula which reads it finds that parameter.
static void make_drain(Fusion *fusion, Feed *feed, const Operand *drain) {
    Arena *arena = fusion->expander->arena;
    const Operand *target = drain->inputs.items[0].operand, *value = drain->inputs.items[1].operand;
    Feed *stored = NEW(arena, Feed, .type = target->element);
    pass_operand(fusion, stored, target, true,
                 reads_view(value, target) ? ACCESS_INOUT : ACCESS_OUT);
    feed->drains = true;
    list_push(arena, &feed->inputs, stored);
    list_push(arena, &feed->inputs, make_feed(fusion, value, true));
    // The formula has its own pipeline's math, if nothing else in the kernel minds.
    bool is_fast = value->kind == OPERAND_COMPUTED;
    LIST_EACH (argument, fusion->arguments)
        is_fast &= !is_precise(*argument);
    fusion->kernel->fast_math |= is_fast;
    text_printf(&fusion->key, "drain %d;", is_fast);
}

static Feed *make_feed(Fusion *fusion, const Operand *operand, bool element_wise) {
    Arena *arena = fusion->expander->arena;
    Feed *feed = NEW(arena, Feed, .type = operand->element);
    if (is_constant_choice(operand)) {
        fix_feed(fusion, feed, operand->place.fixed);
    } else if (operand->kind == OPERAND_COUNTED) {
        count_in_feed(fusion, feed, operand);
    } else if (operand->kind == OPERAND_DEFERRED) {
        feed->parameter = pass_reduction(fusion, operand);
        text_printf(&fusion->key, "@%d;", feed->parameter);
    } else if (operand->kind == OPERAND_DRAIN) {
        make_drain(fusion, feed, operand);
    } else if (operand->kind == OPERAND_GIVEN) {
        feed->is_given = true;
        text_add(&fusion->key, "given;");
    } else if (operand->kind == OPERAND_COMPUTED) {
        feed->formula = operand->formula;
        feed->unchecked = operand->unchecked;
        text_printf(&fusion->key, "%p(", (const void *)operand->formula);
        LIST_EACH (input, &operand->inputs) {
            Feed *inner = make_feed(fusion, input->operand, input->element_wise);
            inner->key = input->key;
            text_printf(&fusion->key, "%p:", input->key);
            list_push(arena, &feed->inputs, inner);
        }
        text_add(&fusion->key, ")");
    } else {
        pass_operand(fusion, feed, operand, element_wise, ACCESS_IN);
    }
    return feed;
}

static bool needs_feed(const Kernel *kernel, const Parameter *parameter, const Operand *operand) {
    if (parameter->access == ACCESS_VALUE)
        return operand->kind != OPERAND_HOST || is_constant_choice(operand);
    if (parameter->access != ACCESS_IN)
        return operand->kind == OPERAND_DRAIN;
    return operand->kind != OPERAND_STORED || operand->is_read_in_place ||
           (kernel->is_statement && !kernel->is_serial);
}

// What is squeezed lacks these axes, so the kernel must know that it has only one index on each.
static unsigned single_axes(const Operand *operand) {
    unsigned singles = 0;
    for (int axis = 0; axis < operand->rank; axis++)
        singles |= (unsigned)is_one(operand->shape[axis]) << axis;
    return operand->is_read_in_place || operand->kind == OPERAND_DRAIN ? singles : 0;
}

// One thread cannot race with itself, so all of its buffers may overlap.
static void list_overlaps(Fusion *fusion, const Kernel *original) {
    Kernel *kernel = fusion->kernel;
    const Parameter *parameters = kernel->parameters.items;
    kernel->overlaps = (__typeof__(kernel->overlaps)){0};
    LIST_EACH (pair, &original->overlaps)
        if (parameters[pair->first].access && parameters[pair->second].access)
            list_push(fusion->expander->arena, &kernel->overlaps, *pair);
    for (int first = 0; kernel->is_serial && first < kernel->parameters.count; first++)
        for (int second = 0; second < first; second++)
            if (parameters[first].access && parameters[second].access)
                list_push(fusion->expander->arena, &kernel->overlaps, (Overlap){first, second});
}

const Kernel *fuse(Expander *expander, const Kernel *kernel, Arguments *arguments) {
    Arena *arena = expander->arena;
    Fusion fusion = {expander,
                     arena_copy(arena, kernel, sizeof *kernel),
                     arguments,
                     {.arena = arena},
                     arguments->count};
    fusion.kernel->parameters = (ParameterList){0};
    LIST_EACH (parameter, &kernel->parameters)
        list_push(arena, &fusion.kernel->parameters, *parameter);
    text_printf(&fusion.key, "fused %p ", (const void *)kernel);
    bool changed = kernel->is_serial;
    for (int i = 0; i < kernel->parameters.count; i++) {
        fusion.fed = kernel->parameters.items[i];
        if (!needs_feed(kernel, &fusion.fed, arguments->items[i]))
            continue;
        unsigned singles = single_axes(arguments->items[i]);
        text_printf(&fusion.key, "#%d %u ", i, singles);
        Feed *feed = make_feed(&fusion, arguments->items[i], true);
        feed->singles = singles;
        fusion.kernel->parameters.items[i].feed = feed;
        fusion.kernel->parameters.items[i].access = ACCESS_VALUE;
        changed = true;
    }
    if (!changed)
        return kernel;
    list_overlaps(&fusion, kernel);
    return remembered(expander, &fusion.key, fusion.kernel);
}

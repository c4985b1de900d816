// Sees to it that an array statement reads each element before it writes it. Calls are inlined, so
// the memories are known here, and what is left is arithmetic that the simplifier mostly decides.
#include "build/formula.h"

#include "lang/visit.h"

// Which orders of the elements are right. The plain ones are so even if the arrays do meet.
typedef struct Orders {
    Inst *forwards, *backwards, *plainly_forwards, *plainly_backwards;
} Orders;

// A place in a real memory, and the condition under which it is used.
typedef struct Footprint {
    Place place;
    Inst *is_used;
    bool in_step; // its axes are the statement's; otherwise any element may be read at any time
} Footprint;
typedef LIST(Footprint) Footprints;

static Inst *both(Body *body, Inst *first, Inst *second) {
    return ir_binary(body, OP_AND, first, second);
}

static Inst *either(Body *body, Inst *first, Inst *second) {
    return ir_binary(body, OP_OR, first, second);
}

static void add_footprints(Builder *builder, Footprints *list, Footprint whole) {
    Body *body = builder->body;
    const Memory *memory = whole.place.memory;
    if (memory->formula) {
        LIST_EACH (part, &memory->formula->parts) {
            bool is_each = is_array_node(part->expr, ARRAY_EACH);
            if (part->place.rank)
                add_footprints(builder, list,
                               (Footprint){is_each ? seen_through(builder, whole.place, part->place)
                                                   : part->place,
                                           both(body, whole.is_used, part->is_found),
                                           whole.in_step && is_each});
        }
    } else if (memory->choices) {
        Inst *picks[] = {memory->chooses_first, ir_unary(body, OP_NOT, memory->chooses_first)};
        for (int side = 0; side < 2; side++)
            add_footprints(builder, list,
                           (Footprint){chosen_side(builder, whole.place, side),
                                       both(body, whole.is_used, picks[side]), whole.in_step});
    } else {
        list_push(builder->arena, list, whole);
    }
}

static Footprints footprints_of(Builder *builder, Place place) {
    Footprints list = {0};
    add_footprints(builder, &list, (Footprint){place, ir_bool(builder->body, true), true});
    return list;
}

// How far a place reaches on one coordinate of its addresses. With a `period`, whole steps of that
// size are left out.
static Inst *width_on(Body *body, const Place *place, int coordinate, Inst *period) {
    Inst *width = ir_i64(body, coordinate == place->memory->rank ? place->element->size : 1);
    for (const Axis *axis = place->axes; axis < place->axes + place->rank; axis++) {
        if (axis->coordinate != coordinate)
            continue;
        Inst *reach =
            ir_binary(body, OP_MULTIPLY, ir_with(body, OP_SUBTRACT, axis->extent, 1), axis->scale);
        if (period)
            reach = ir_select(
                body,
                ir_with(body, OP_EQUAL, ir_binary(body, OP_REMAINDER, axis->scale, period), 0),
                ir_i64(body, 0), reach);
        width = ir_binary(body, OP_ADD, width, reach);
    }
    return width;
}

static Inst *lies_before(Body *body, const Place *first, const Place *second, int coordinate) {
    Inst *end = ir_binary(body, OP_ADD, first->address[coordinate],
                          width_on(body, first, coordinate, NULL));
    return ir_binary(body, OP_LESS_EQUAL, end, second->address[coordinate]);
}

// The rows of a fixed array share one coordinate, so its columns interleave there.
static Inst *interleave(Body *body, const Place *first, const Place *second, const Axis *axis) {
    int coordinate = axis->coordinate;
    Inst *period = ir_with(body, OP_MAX, axis->scale, 1);
    Inst *gap =
        ir_binary(body, OP_SUBTRACT, second->address[coordinate], first->address[coordinate]);
    gap = ir_binary(body, OP_ADD, ir_binary(body, OP_REMAINDER, gap, period), period);
    gap = ir_binary(body, OP_REMAINDER, gap, period);
    Inst *end = ir_binary(body, OP_ADD, gap, width_on(body, second, coordinate, period));
    return both(body,
                ir_binary(body, OP_LESS_EQUAL, width_on(body, first, coordinate, period), gap),
                ir_binary(body, OP_LESS_EQUAL, end, period));
}

static Inst *are_apart(Body *body, const Footprint *first, const Footprint *second) {
    const Place *places[] = {&first->place, &second->place};
    Inst *apart = ir_unary(body, OP_NOT, both(body, first->is_used, second->is_used));
    for (int side = 0; side < 2; side++) {
        const Place *one = places[side], *other = places[!side];
        for (int coordinate = 0; coordinate <= one->memory->rank; coordinate++)
            apart = either(body, apart, lies_before(body, one, other, coordinate));
        for (const Axis *axis = one->axes; axis < one->axes + one->rank; axis++) {
            apart = either(body, apart, ir_with(body, OP_EQUAL, axis->extent, 0));
            if (axis->scale != ir_i64(body, 0) && axis->scale != ir_i64(body, 1))
                apart = either(body, apart, interleave(body, one, other, axis));
        }
    }
    return apart;
}

// Whether each element that is read lies the same distance from the one that is written.
static Inst *step_alike(Body *body, const Place *written, const Footprint *read) {
    Inst *alike = ir_bool(body, read->in_step && read->place.element == written->element);
    for (int i = 0; i < written->rank && read->in_step; i++) {
        Axis ours = written->axes[i], theirs = read->place.axes[i];
        Inst *same = ours.coordinate == theirs.coordinate
                         ? ir_binary(body, OP_EQUAL, ours.scale, theirs.scale)
                         : ir_bool(body, false);
        alike = both(body, alike, either(body, same, ir_with(body, OP_EQUAL, ours.extent, 1)));
    }
    return alike;
}

// Whether the loops go through memory from its start to its end, as they do not for a transpose.
static Inst *follows_memory(Body *body, const Place *place) {
    Inst *follows = ir_bool(body, true);
    const Axis *outer = NULL;
    for (const Axis *axis = place->axes; axis < place->axes + place->rank; axis++) {
        if (axis->scale == ir_i64(body, 0))
            continue;
        if (outer)
            follows = both(body, follows,
                           outer->coordinate == axis->coordinate
                               ? ir_binary(body, OP_LESS, axis->scale, outer->scale)
                               : ir_bool(body, outer->coordinate < axis->coordinate));
        outer = axis;
    }
    return follows;
}

// Whether `first` starts before `second`. A coordinate that no axis moves along does not count:
// where that differs, the two do not meet.
static Inst *starts_before(Body *body, const Place *first, const Place *second,
                           const Place *written) {
    Inst *before = ir_bool(body, false);
    for (int coordinate = written->memory->rank; coordinate >= 0; coordinate--) {
        bool moves = false;
        for (const Axis *axis = written->axes; axis < written->axes + written->rank; axis++)
            moves |= axis->coordinate == coordinate && axis->scale != ir_i64(body, 0);
        Inst *ours = first->address[coordinate], *theirs = second->address[coordinate];
        if (moves && ours != theirs)
            before = either(body, ir_binary(body, OP_LESS, ours, theirs),
                            both(body, ir_binary(body, OP_EQUAL, ours, theirs), before));
    }
    return before;
}

static void restrict_orders(Body *body, Orders *orders, const Footprint *target,
                            const Footprint *read) {
    const Place *written = &target->place;
    Inst *alike = step_alike(body, written, read);
    Inst *behind = starts_before(body, &read->place, written, written);
    Inst *ahead = starts_before(body, written, &read->place, written);
    Inst *scattered = ir_unary(body, OP_NOT, follows_memory(body, written));
    Inst *apart = are_apart(body, target, read);
    Inst *spoils[] = {either(body, behind, both(body, ahead, scattered)),
                      either(body, ahead, both(body, behind, scattered))};
    Inst **plain[] = {&orders->plainly_forwards, &orders->plainly_backwards};
    Inst **right[] = {&orders->forwards, &orders->backwards};
    for (int way = 0; way < 2; way++) {
        Inst *works = both(body, alike, ir_unary(body, OP_NOT, spoils[way]));
        *plain[way] = both(body, *plain[way], works);
        *right[way] = both(body, *right[way], either(body, works, apart));
    }
}

Inst *must_go_backwards(Builder *builder, Place target, Place value, const Expr *named) {
    Body *body = builder->body;
    Inst *yes = ir_bool(body, true);
    Orders orders = {yes, yes, yes, yes};
    Footprints writes = footprints_of(builder, target), reads = footprints_of(builder, value);
    LIST_EACH (written, &writes)
        LIST_EACH (read, &reads)
            if (read->place.memory == written->place.memory)
                restrict_orders(body, &orders, written, read);
    if (orders.plainly_forwards == yes)
        return ir_bool(body, false);
    build_check(
        builder, either(body, orders.forwards, orders.backwards),
        arena_printf(builder->arena,
                     "%s overlaps the right side, and no order reads each element before it "
                     "is written",
                     quote(builder, named->span)),
        0, NULL);
    return both(body, ir_unary(body, OP_NOT, orders.plainly_forwards),
                either(body, orders.plainly_backwards, ir_unary(body, OP_NOT, orders.forwards)));
}

void check_formula_lasts(Builder *builder, const Variable *variable) {
    const Function *function = builder->frame->function;
    const Place *named = bound_place(builder, variable);
    if (!function || !named->memory || !named->memory->formula)
        return;
    Footprints reads = footprints_of(builder, *named);
    LIST_EACH (parameter, &function->parameters) {
        const Place *output = bound_place(builder, parameter->variable);
        if (parameter->access < ACCESS_OUT || !output->memory)
            continue;
        Footprints writes = footprints_of(builder, *output);
        LIST_EACH (written, &writes)
            LIST_EACH (read, &reads)
                if (read->place.memory == written->place.memory)
                    build_check(
                        builder, are_apart(builder->body, written, read),
                        arena_printf(builder->arena,
                                     "`%s` is worked out at each use, from memory that `%s` "
                                     "may change",
                                     variable->name, parameter->variable->name),
                        0, NULL);
    }
}

// Finds where values live, and checks the indices on the way there.
#include "build/builder.h"
#include "lang/visit.h"

#include <stdlib.h>

int lane_count(const Type *type) {
    if (type->kind == TYPE_FUNCTION)
        return 1;
    return type->kind == TYPE_SCALAR || type->kind == TYPE_VECTOR ? (int)type->length : 0;
}

Scalar lane_type(const Type *type) {
    if (type->kind == TYPE_FUNCTION)
        return SCALAR_I32;
    return type->element ? type->element->scalar : type->scalar;
}

Value scalar_value(Inst *inst) {
    return (Value){.lanes = {inst}, .count = 1};
}

Place place_in(Builder *builder, Memory *memory, const Type *type) {
    Place place = {.element = type, .memory = memory};
    for (int i = 0; i <= MAX_RANK; i++)
        place.address[i] = ir_i64(builder->body, 0);
    return place;
}

// Calls are inlined, so without this each would add its arrays to the stack. Small ones are left
// apart, since they may yet live in registers.
static Memory *local_memory(Builder *builder, const Type *type) {
    if (type->size < LEAST_REUSED_BYTES)
        return ir_memory(builder->body, SPACE_LOCAL, type->size, type->alignment);
    int best = builder->spare.count - 1;
    for (int i = 0; i < builder->spare.count; i++)
        if (llabs(builder->spare.items[i]->size - type->size) <
            llabs(builder->spare.items[best]->size - type->size))
            best = i;
    Memory *memory = best < 0 ? ir_memory(builder->body, SPACE_LOCAL, 0, WIDEST_ACCESS)
                              : builder->spare.items[best];
    if (best >= 0)
        builder->spare.items[best] = builder->spare.items[--builder->spare.count];
    memory->size = memory->size > type->size ? memory->size : type->size;
    list_push(builder->arena, &builder->held, memory);
    return memory;
}

void release_locals(Builder *builder, int keep) {
    while (builder->held.count > keep)
        list_push(builder->arena, &builder->spare, builder->held.items[--builder->held.count]);
}

Place new_local(Builder *builder, const Type *type, const char *name) {
    if (lane_count(type) == 1)
        return (Place){.element = type, .reg = ir_register(builder->body, lane_type(type))};
    Memory *memory = local_memory(builder, type);
    memory->name = name;
    return place_in(builder, memory, type);
}

void bind_place(Builder *builder, const Variable *variable, Place place) {
    if (place.reg && !place.reg->name)
        place.reg->name = variable->name;
    table_put(builder->arena, &builder->frame->places, (const void *)&variable, sizeof(void *),
              arena_copy(builder->arena, &place, sizeof place));
}

const Place *bound_place(const Builder *builder, const Variable *variable) {
    return table_get(&builder->frame->places, (const void *)&variable, sizeof(void *));
}

static Axis *copy_axes(Builder *builder, const Place *place, int room) {
    Axis *axes = NEW_ARRAY(builder->arena, Axis, room);
    for (int axis = 0; axis < place->rank && axis < room; axis++)
        axes[axis] = place->axes[axis];
    return axes;
}

Place with_rank(Builder *builder, Place place, int rank) {
    if (place.rank >= rank)
        return place;
    place.axes = copy_axes(builder, &place, rank);
    while (place.rank < rank) {
        const Type *outer = place.element;
        place.element = outer->element;
        place.axes[place.rank++] =
            (Axis){ir_i64(builder->body, outer->length), ir_i64(builder->body, place.element->size),
                   // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an array is in memory
                   place.memory->rank};
    }
    return place;
}

Place step_along(Builder *builder, Place place, int axis, Inst *index) {
    const Axis *along = &place.axes[axis];
    // Tiles compare addresses before they are simplified.
    if (along->scale == ir_i64(builder->body, 0))
        return place;
    Inst *step = ir_binary(builder->body, OP_MULTIPLY, index, along->scale);
    place.address[along->coordinate] =
        ir_binary(builder->body, OP_ADD, place.address[along->coordinate], step);
    return place;
}

Inst *present_count(const Axis *axis) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): with_rank has made every axis
    return axis->present ? axis->present : axis->extent;
}

Place without_absent(Builder *builder, Place place) {
    place.axes = copy_axes(builder, &place, place.rank);
    for (Axis *axis = place.axes; axis < place.axes + place.rank; axis++)
        *axis = (Axis){present_count(axis), axis->scale, axis->coordinate};
    return place;
}

// In `x[i, j]` and `x[i][j]` alike, `j` is on axis 1 of `x`.
static const char *describe_axis(Builder *builder, const Expr *expr, const Place *place) {
    const Expr *base = expr->subscript.base;
    int axis = expr->subscript.axis;
    while (base->kind == EXPR_INDEX ||
           (base->kind == EXPR_SLICE && base->span.end == expr->span.end)) {
        axis += base->kind == EXPR_INDEX && base->subscript.axis <= axis;
        base = base->subscript.base;
    }
    const char *name = quote(builder, base->span);
    if (place->rank == 1 && axis == 0)
        return name;
    return arena_printf(builder->arena, "axis %d of %s", axis, name);
}

static Place build_index(Builder *builder, const Expr *expr) {
    Body *body = builder->body;
    int axis = expr->subscript.axis;
    Place place = with_rank(builder, build_place(builder, expr->subscript.base), axis + 1);
    Inst *given = build_scalar(builder, expr->subscript.low);
    Inst *index = ir_convert(body, SCALAR_I64, given);
    Inst *extent = present_count(&place.axes[axis]);
    locate(builder, expr->span);
    Inst *fits = ir_binary(body, OP_BELOW, index, extent);
    if (builder->kernel->unchecked && !builder->on_host)
        ir_assume(body, fits);
    else if (fits != ir_bool(body, true))
        build_check(builder, fits,
                    arena_printf(builder->arena,
                                 "index %s is out of range for %s, whose extent is %s",
                                 placeholder(builder->arena, 0, given->type),
                                 describe_axis(builder, expr, &place),
                                 placeholder(builder->arena, 1, SCALAR_I64)),
                    2, (Inst *[]){index, extent});
    place = step_along(builder, place, axis, index);
    Axis *remaining = copy_axes(builder, &place, place.rank);
    place.rank--;
    for (int later = axis; later < place.rank; later++)
        remaining[later] = remaining[later + 1];
    place.axes = remaining;
    return place;
}

static Inst *build_bound(Builder *builder, const Expr *bound, Inst *absent) {
    return bound ? ir_convert(builder->body, SCALAR_I64, build_scalar(builder, bound)) : absent;
}

static void check_slice(Builder *builder, const Expr *expr, const Place *place, Inst *low,
                        Inst *high) {
    Body *body = builder->body;
    Arena *arena = builder->arena;
    bool is_window = expr->subscript.is_window;
    Inst *extent = place->axes[expr->subscript.axis].extent;
    Inst *starts = ir_binary(body, OP_LESS_EQUAL, ir_i64(body, 0), low);
    Inst *fits = ir_binary(body, OP_AND, starts,
                           ir_binary(body, OP_LESS_EQUAL, is_window ? low : high, extent));
    if (!is_window)
        fits = ir_binary(body, OP_AND, fits, ir_binary(body, OP_LESS_EQUAL, low, high));
    if (builder->kernel->unchecked && !builder->on_host) {
        ir_assume(body, fits);
        return;
    }
    const char *text = is_window ? "window %s +: %s starts out of range for %s, whose extent is %s"
                                 : "slice %s:%s is out of range for %s, whose extent is %s";
    build_check(builder, fits,
                arena_printf(arena, text, placeholder(arena, 0, SCALAR_I64),
                             placeholder(arena, 1, SCALAR_I64), describe_axis(builder, expr, place),
                             placeholder(arena, 2, SCALAR_I64)),
                3, (Inst *[]){low, high, extent});
}

static Axis sliced_axis(Body *body, Axis axis, Inst *low, Inst *length, bool is_window) {
    Axis part = {length, axis.scale, axis.coordinate};
    if (!is_window && !axis.present)
        return part;
    Inst *left = ir_binary(body, OP_SUBTRACT, present_count(&axis), low);
    if (axis.present && low != ir_i64(body, 0))
        left = ir_with(body, OP_MAX, left, 0);
    Inst *present = ir_binary(body, OP_MIN, left, length);
    part.present = present == length ? NULL : present;
    return part;
}

static Place build_slice(Builder *builder, const Expr *expr) {
    Body *body = builder->body;
    int axis = expr->subscript.axis;
    Place place = with_rank(builder, build_place(builder, expr->subscript.base), axis + 1);
    Inst *low = build_bound(builder, expr->subscript.low, ir_i64(body, 0));
    Inst *high = build_bound(builder, expr->subscript.high, place.axes[axis].extent);
    locate(builder, expr->span);
    check_slice(builder, expr, &place, low, high);
    place = step_along(builder, place, axis, low);
    place.axes = copy_axes(builder, &place, place.rank);
    Inst *length = expr->subscript.length ? ir_i64(body, expr->subscript.length)
                                          : ir_binary(body, OP_SUBTRACT, high, low);
    place.axes[axis] = sliced_axis(body, place.axes[axis], low, length, expr->subscript.is_window);
    return with_rank(builder, place, (int)expr->type->length);
}

static Place build_data(Builder *builder, const Expr *expr) {
    const void *key[] = {expr->data, expr->type};
    Memory *memory = table_get(&builder->memories, (const void *)key, sizeof key);
    if (!memory) {
        memory = ir_memory(builder->body, SPACE_CONSTANT, expr->type->size, 16);
        memory->data = expr->data;
        table_put(builder->arena, &builder->memories, (const void *)key, sizeof key, memory);
    }
    return place_in(builder, memory, expr->type);
}

static Place build_field(Builder *builder, const Expr *expr) {
    Place place = build_place(builder, expr->field.base);
    Inst **offset = &place.address[place.memory->rank];
    *offset = ir_with(builder->body, OP_ADD, *offset, expr->field.field->offset);
    place.element = expr->type;
    return place;
}

// A value that is no place is given one.
static Place build_temporary(Builder *builder, const Expr *expr) {
    Value value = build_value(builder, expr);
    if (!value.count)
        return value.place;
    Place place = new_local(builder, expr->type, NULL);
    write_place(builder, place, &value);
    return place;
}

static Place named_place(Builder *builder, const Variable *variable) {
    Place place = *bound_place(builder, variable);
    if (!place.rank || !place.axes[0].count)
        return place;
    place.axes = arena_copy(builder->arena, place.axes, (size_t)place.rank * sizeof(Axis));
    for (Axis *axis = place.axes; axis < place.axes + place.rank; axis++)
        *axis =
            (Axis){axis->extent, axis->scale, axis->coordinate, ir_get(builder->body, axis->count)};
    return place;
}

Place build_place(Builder *builder, const Expr *expr) {
    const Place *input = input_place(builder, expr);
    if (input)
        return *input;
    if (expr->kind == EXPR_VARIABLE)
        return named_place(builder, expr->variable);
    if (expr->kind == EXPR_DATA)
        return build_data(builder, expr);
    if (expr->kind == EXPR_FIELD)
        return build_field(builder, expr);
    if (expr->kind == EXPR_SLICE)
        return build_slice(builder, expr);
    if (expr->kind == EXPR_INDEX) {
        Place place = build_index(builder, expr);
        bool is_view = expr->type->kind == TYPE_VIEW;
        return is_view ? with_rank(builder, place, (int)expr->type->length) : place;
    }
    if (is_choice_of_places(expr, (Expr *[2]){0}))
        return choose_between(builder, expr);
    if (expr->kind == EXPR_SEQUENCE && expr->sequence.value) {
        build_statements(builder, &expr->sequence.statements);
        return build_place(builder, expr->sequence.value);
    }
    return build_temporary(builder, expr);
}

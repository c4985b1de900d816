// Works out, inside a kernel, the arguments that a pipeline has fused into it.
#include "build/formula.h"

// The element that a feed is worked out for.
typedef struct FedElement {
    Inst *const *index;
    Inst *given; // what the kernel stores there, if the feed is part of a drain
} FedElement;

static Frame *outermost_frame(const Builder *builder) {
    Frame *frame = builder->frame;
    while (frame->caller)
        frame = frame->caller;
    return frame;
}

// The stub has made the extents agree, so the index that was good for the whole needs no check.
static Place parameter_place(Builder *builder, const Feed *feed, Inst *const *index) {
    Frame *inner = builder->frame;
    builder->frame = outermost_frame(builder);
    Place place =
        *bound_place(builder, builder->kernel->parameters.items[feed->parameter].variable);
    builder->frame = inner;
    int count = __builtin_popcount(feed->axes);
    for (int axis = 0, own = 0; axis < MAX_RANK; axis++)
        if (feed->axes & 1U << axis) {
            place = step_along(builder, place, feed->reverses ? count - 1 - own : own, index[axis]);
            own++;
        }
    place.rank -= count;
    return place;
}

static Place feed_place(Builder *builder, const Feed *feed, FedElement at);

// The formula is the pipeline's text, so it has the pipeline's checks and no caller in the kernel.
static Place formula_place(Builder *builder, const Feed *feed, FedElement at) {
    Frame *inner = builder->frame;
    const Site *site = builder->body->site;
    const Kernel *kernel = builder->kernel;
    Kernel settings = *kernel;
    settings.unchecked = feed->unchecked;
    Frame frame = {.caller = outermost_frame(builder), .has_inputs = true};
    builder->frame = &frame;
    builder->kernel = &settings;
    locate(builder, feed->formula->span);
    LIST_EACH (input, &feed->inputs) {
        Place place = feed_place(builder, *input, at);
        table_put(builder->arena, &frame.places, (const void *)&(*input)->key, sizeof(void *),
                  arena_copy(builder->arena, &place, sizeof place));
    }
    Value value = build_value(builder, feed->formula);
    Place result = new_local(builder, feed->type, NULL);
    write_place(builder, result, &value);
    builder->kernel = kernel;
    builder->frame = inner;
    builder->body->site = site;
    return result;
}

static Place constant_place(Builder *builder, const Feed *feed) {
    return (Place){.element = feed->type,
                   .fixed = ir_integer(builder->body, lane_type(feed->type), feed->constant)};
}

static Place counted_place(Builder *builder, const Feed *feed, FedElement at) {
    Body *body = builder->body;
    const Feed *const *input = feed->inputs.items;
    Inst *sum = read_place(builder, feed_place(builder, *input++, at)).lanes[0];
    for (int axis = 0; axis < MAX_RANK; axis++)
        if (feed->axes & 1U << axis) {
            Inst *step = read_place(builder, feed_place(builder, *input++, at)).lanes[0];
            sum = ir_binary(body, OP_ADD, sum, ir_binary(body, OP_MULTIPLY, at.index[axis], step));
        }
    return (Place){.element = feed->type, .fixed = sum};
}

static Place feed_place(Builder *builder, const Feed *feed, FedElement at) {
    if (feed->counts)
        return counted_place(builder, feed, at);
    if (feed->is_given)
        return (Place){.element = feed->type, .fixed = at.given};
    if (feed->is_constant)
        return constant_place(builder, feed);
    return feed->formula ? formula_place(builder, feed, at)
                         : parameter_place(builder, feed, at.index);
}

Place fed_place(Builder *builder, const Parameter *parameter, Inst *const *extents) {
    if (parameter->feed->is_constant)
        return constant_place(builder, parameter->feed);
    if (!extents || !parameter->extents.count)
        return (Place){.element = parameter->element};
    Memory *memory = NEW(builder->arena, Memory, .name = parameter->variable->name,
                         .rank = parameter->extents.count, .feed = parameter->feed);
    Place place = place_in(builder, memory, parameter->element);
    place.rank = memory->rank;
    place.axes = NEW_ARRAY(builder->arena, Axis, place.rank);
    for (int axis = 0; axis < place.rank; axis++)
        place.axes[axis] = (Axis){extents[axis], ir_i64(builder->body, 1), axis};
    return place;
}

void name_single_extents(Builder *builder, const Parameter *parameter) {
    for (int axis = 0; parameter->feed && axis < parameter->extents.count; axis++) {
        const Expr *extent = parameter->extents.items[axis];
        if (parameter->feed->singles >> axis & 1 && extent->kind == EXPR_VARIABLE &&
            extent->variable->kind == VARIABLE_EXTENT)
            bind_place(builder, extent->variable,
                       (Place){.element = extent->type, .fixed = ir_i64(builder->body, 1)});
    }
}

void bind_fed_values(Builder *builder) {
    FedElement no_index = {(Inst *[MAX_RANK]){0}};
    Map averages = {builder->arena};
    LIST_EACH (parameter, &builder->kernel->parameters) {
        if (!parameter->feed || parameter->feed->is_constant || parameter->extents.count)
            continue;
        Value value = parameter->feed->reduces
                          ? scalar_value(reduce_fed_row(builder, parameter, &averages))
                          : read_place(builder, feed_place(builder, parameter->feed, no_index));
        Place copy = new_local(builder, parameter->element, NULL);
        write_place(builder, copy, &value);
        bind_place(builder, parameter->variable, copy);
    }
}

const Place *input_place(const Builder *builder, const Expr *expr) {
    const Place *named =
        expr->kind == EXPR_ARRAY ? bound_place(builder, expr->array.variable) : NULL;
    if (named || !builder->frame->has_inputs)
        return named;
    return table_get(&builder->frame->places, (const void *)&expr, sizeof(void *));
}

static Inst *load_chosen(Builder *builder, Place place, Scalar type) {
    Body *body = builder->body;
    Register *value = ir_register(body, type);
    Open branch = ir_if(body, place.memory->chooses_first);
    ir_set(body, value, load_scalar(builder, chosen_side(builder, place, 0), type));
    ir_else(body, branch);
    ir_set(body, value, load_scalar(builder, chosen_side(builder, place, 1), type));
    ir_close(body, branch);
    return ir_get(body, value);
}

Inst *load_scalar(Builder *builder, Place place, Scalar type) {
    const Memory *memory = place.memory;
    if (memory->keeper)
        return memory->keeper->load(builder, place);
    if (memory->choices)
        return load_chosen(builder, place, type);
    if (!memory->feed && !memory->formula)
        return ir_load(builder->body, place.memory, place.address, type, 1);
    place.rank = 0;
    Place element = memory->feed ? feed_place(builder, memory->feed, (FedElement){place.address})
                                 : work_out_element(builder, place);
    if (!element.memory)
        return read_place(builder, element).lanes[0];
    Inst **offset = &element.address[element.memory->rank];
    *offset = ir_binary(builder->body, OP_ADD, *offset, place.address[memory->rank]);
    return ir_load(builder->body, element.memory, element.address, type, 1);
}

void drain_scalar(Builder *builder, Place place, Inst *value) {
    const Feed *const *inputs = place.memory->feed->inputs.items;
    FedElement at = {place.address, value};
    Value result = read_place(builder, feed_place(builder, inputs[1], at));
    write_place(builder, feed_place(builder, inputs[0], at), &result);
}

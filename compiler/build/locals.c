// Records variables for a debugger.
#include "build/locals.h"

#include "build/builder.h"

static Memory *new_home(Builder *builder, int64_t size) {
    return ir_memory(builder->body, SPACE_LOCAL, size, sizeof(int64_t));
}

static Inst *pointer_to(Body *body, Memory *memory) {
    Inst *pointer = ir_emit(body, OP_POINTER, SCALAR_U64, 0, NULL);
    pointer->memory = memory;
    return pointer;
}

static Memory *home_of_values(Builder *builder, Inst *const *values, int count) {
    Body *body = builder->body;
    int64_t size = scalar_info[values[0]->type].size;
    Memory *home = new_home(builder, count * size);
    for (int i = 0; i < count; i++)
        ir_store(body, home, (Inst *[]){ir_i64(body, i * size)}, &values[i], 1);
    return home;
}

static void declare(Builder *builder, Local local, Memory *home) {
    Frame *frame = builder->frame;
    local.outer = frame->locals;
    frame->locals = arena_copy(builder->arena, &local, sizeof local);
    pointer_to(builder->body, home)->site =
        NEW(builder->arena, Site, local.span, frame->function ? frame->function->name : NULL,
            frame->call, .locals = frame->locals, .declares = true);
}

// The bytes that so many steps of one coordinate of an address cover.
static Inst *in_bytes(Body *body, const Memory *memory, int coordinate, Inst *steps) {
    if (coordinate == memory->rank)
        return steps;
    if (coordinate < memory->rank - 1 || memory->strided)
        steps = ir_binary(body, OP_MULTIPLY, steps,
                          ir_input(body, SCALAR_I64, INPUT_STRIDE, memory->parameter, coordinate));
    return ir_with(body, OP_MULTIPLY, steps, memory->element_size);
}

static Inst *address_in(Body *body, const Place *place) {
    Inst *address = ir_convert(body, SCALAR_I64, pointer_to(body, place->memory));
    for (int i = 0; i <= place->memory->rank; i++)
        address =
            ir_binary(body, OP_ADD, address, in_bytes(body, place->memory, i, place->address[i]));
    return address;
}

static Inst *stride_of(Body *body, const Place *place, int axis) {
    const Axis *along = &place->axes[axis];
    return ir_with(body, OP_DIVIDE, in_bytes(body, place->memory, along->coordinate, along->scale),
                   place->element->size);
}

// Pitches that are no multiples of each other fit no C array. Then the address is made null, so
// that the debugger shows an error and not the wrong elements.
static void describe_as_array(Body *body, const Place *place, Inst **words) {
    Inst *inner = ir_i64(body, 1);
    for (int axis = place->rank - 1; axis > 0; axis--) {
        Inst *dense = ir_binary(body, OP_MULTIPLY, inner, place->axes[axis].extent);
        Inst *pitch = ir_select(body, ir_with(body, OP_EQUAL, place->axes[axis - 1].extent, 1),
                                dense, stride_of(body, place, axis - 1));
        words[1 + axis] = ir_binary(body, OP_DIVIDE, pitch, inner);
        Inst *fits = ir_with(body, OP_EQUAL, ir_binary(body, OP_REMAINDER, pitch, inner), 0);
        words[0] = ir_select(body, fits, words[0], ir_i64(body, 0));
        inner = pitch;
    }
}

static Memory *describe_place(Builder *builder, const Place *place, Local *local) {
    Body *body = builder->body;
    Inst *words[1 + 2 * MAX_AXES] = {address_in(body, place)};
    int count = 1;
    for (int axis = 0; axis < place->rank; axis++)
        words[count++] = place->axes[axis].extent;
    local->rank = place->rank;
    if (!place->rank) {
        local->layout = LOCAL_ADDRESS;
    } else if (stride_of(body, place, place->rank - 1) == ir_i64(body, 1)) {
        local->layout = LOCAL_ARRAY;
        describe_as_array(body, place, words);
    } else {
        local->layout = LOCAL_SCATTERED;
        for (int axis = 0; axis < place->rank; axis++)
            words[count++] = stride_of(body, place, axis);
    }
    return home_of_values(builder, words, count);
}

static void show(Builder *builder, const Variable *variable, int position) {
    const Function *function = builder->frame->function;
    if (!builder->debugged || !variable->name || !variable->span.file ||
        (function && function->in_prelude))
        return;
    const Place *place = bound_place(builder, variable);
    Local local = {variable->name, variable->span, place->element, .position = position};
    if (place->fixed) {
        declare(builder, local, home_of_values(builder, &place->fixed, 1));
    } else if (place->reg) {
        if (!place->reg->home)
            place->reg->home = new_home(builder, scalar_info[place->reg->type].size);
        declare(builder, local, place->reg->home);
    } else if (place->memory && !place->memory->feed && !place->memory->formula &&
               !place->memory->choices) {
        Memory *home = describe_place(builder, place, &local);
        declare(builder, local, home);
    }
}

void show_variable(Builder *builder, const Variable *variable) {
    show(builder, variable, 0);
}

static int next_position(const Builder *builder) {
    return builder->frame->locals ? builder->frame->locals->position + 1 : 1;
}

static bool is_shown(const Builder *builder, const Variable *variable) {
    const Local *local = builder->frame->locals;
    while (local && local->name != variable->name)
        local = local->outer;
    return local != NULL;
}

void show_parameters(Builder *builder, const ParameterList *parameters) {
    LIST_EACH (parameter, parameters)
        show(builder, parameter->variable, next_position(builder));
    LIST_EACH (parameter, parameters)
        LIST_EACH (extent, &parameter->extents)
            if ((*extent)->kind == EXPR_VARIABLE && (*extent)->variable->kind == VARIABLE_EXTENT &&
                !is_shown(builder, (*extent)->variable))
                show(builder, (*extent)->variable, next_position(builder));
}

static void show_coordinates(Builder *builder, const char *name, Coordinate which) {
    Field fields[MAX_GRID_RANK];
    Inst *values[MAX_GRID_RANK];
    for (int axis = 0; axis < MAX_GRID_RANK; axis++) {
        fields[axis] = (Field){arena_printf(builder->arena, "%c", 'x' + axis),
                               .type = type_scalar(SCALAR_I32)};
        values[axis] = ir_coordinate(builder->body, which, axis);
    }
    const Type *type = type_struct(builder->program->types, "dim3", fields, MAX_GRID_RANK);
    declare(builder, (Local){name, builder->kernel->span, type},
            home_of_values(builder, values, MAX_GRID_RANK));
}

void show_thread(Builder *builder) {
    LIST_EACH (axis, &builder->kernel->over)
        show(builder, axis->index, next_position(builder));
    if (!builder->debugged || builder->kernel->over.count)
        return;
    show_coordinates(builder, "gridDim", COORDINATE_GROUP_COUNT);
    show_coordinates(builder, "blockDim", COORDINATE_LOCAL_SIZE);
    show_coordinates(builder, "blockIdx", COORDINATE_GROUP_ID);
    show_coordinates(builder, "threadIdx", COORDINATE_LOCAL_ID);
}

static Inst *move_home(Body *body, Inst *inst, void *context) {
    (void)context;
    if ((inst->op != OP_GET && inst->op != OP_SET) || !inst->reg->home)
        return ir_append(body, inst);
    Inst *address[] = {ir_i64(body, 0)};
    return inst->op == OP_GET ? ir_load(body, inst->reg->home, address, inst->type, 1)
                              : ir_store(body, inst->reg->home, address, inst->operands, 1);
}

static bool forget_site(Inst *inst, void *exit) {
    if (inst != exit)
        inst->site = NULL;
    return inst == exit;
}

bool expose_locals(Body *body) {
    region_any(&body->root, forget_site, body->exit);
    region_rewrite(body, &body->root, move_home, NULL);
    return true;
}

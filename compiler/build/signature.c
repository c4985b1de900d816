// What a kernel and its stub both work out from the arguments: values, extents and geometry.
#include "build/builder.h"

#include <kiln/abi.h>
#include <stddef.h>

enum { DEFAULT_BLOCK_THREADS = 256 };

static Place argument_place(Builder *builder, int position, const Assumptions *assumptions) {
    Body *body = builder->body;
    const Parameter *parameter = &builder->kernel->parameters.items[position];
    const Type *type = parameter->variable->type;
    if (parameter->feed)
        return fed_place(builder, parameter, NULL);
    if (parameter == assumptions->chosen)
        return (Place){.element = type, .fixed = ir_integer(body, SCALAR_I32, assumptions->choice)};
    if (lane_count(type) == 1)
        return (Place){.element = type,
                       .fixed = ir_input(body, lane_type(type), INPUT_VALUE, position, 0)};
    Memory *memory = ir_memory(body, SPACE_ARGUMENT, type->size, type->alignment);
    memory->parameter = position;
    memory->name = parameter->variable->name;
    return place_in(builder, memory, type);
}

void bind_values(Builder *builder, const Assumptions *assumptions) {
    const ParameterList *parameters = &builder->kernel->parameters;
    for (int i = 0; i < parameters->count; i++)
        if (parameters->items[i].access == ACCESS_VALUE)
            bind_place(builder, parameters->items[i].variable,
                       argument_place(builder, i, assumptions));
}

void bind_shapes(Builder *builder, Inst *(*shapes)[MAX_RANK]) {
    const ParameterList *parameters = &builder->kernel->parameters;
    for (int i = 0; i < parameters->count; i++)
        for (int axis = 0; axis < parameters->items[i].extents.count; axis++)
            shapes[i][axis] = ir_input(builder->body, SCALAR_I64, INPUT_SHAPE, i, axis);
    name_extents(builder, parameters, shapes);
    LIST_EACH (parameter, parameters)
        name_single_extents(builder, parameter);
}

static Inst *callers(Builder *builder, size_t member, int axis) {
    return ir_input(builder->body, SCALAR_I64, INPUT_VALUE, builder->kernel->parameters.count,
                    (int64_t)(member + (size_t)axis * sizeof(int64_t)));
}

// Whole warps along x, and the rest along y if there is one.
static int default_block(int rank, int axis) {
    if (rank == 1)
        return axis == 0 ? DEFAULT_BLOCK_THREADS : 1;
    return axis == 0 ? WARP_SIZE : axis == 1 ? DEFAULT_BLOCK_THREADS / WARP_SIZE : 1;
}

static Inst *build_axis(Builder *builder, const ExprList *given, int axis) {
    return axis < given->count ? build_scalar(builder, given->items[axis])
                               : ir_i64(builder->body, 1);
}

void build_geometry(Builder *builder, Inst **grid) {
    Body *body = builder->body;
    const Kernel *kernel = builder->kernel;
    if (kernel->geometry == GEOMETRY_CALLER) {
        for (int axis = 0; axis < MAX_GRID_RANK; axis++) {
            grid[axis] = callers(builder, offsetof(kiln_geometry, grid), axis);
            builder->block[axis] = callers(builder, offsetof(kiln_geometry, block), axis);
        }
        builder->work_dim =
            ir_convert(body, SCALAR_I32, callers(builder, offsetof(kiln_geometry, rank), 0));
        return;
    }
    int rank = kernel->grid.count > kernel->block.count ? kernel->grid.count : kernel->block.count;
    builder->work_dim = ir_integer(body, SCALAR_I32, rank);
    for (int axis = 0; axis < MAX_GRID_RANK; axis++) {
        builder->block[axis] = kernel->block.count ? build_axis(builder, &kernel->block, axis)
                                                   : ir_i64(body, default_block(rank, axis));
        grid[axis] = build_axis(builder, &kernel->grid, axis);
        if (kernel->geometry != GEOMETRY_THREADS)
            continue;
        builder->threads[axis] = grid[axis];
        build_check(builder, ir_with(body, OP_BELOW, grid[axis], EXTENT_LIMIT),
                    arena_printf(builder->arena,
                                 "`threads` is %s on axis %d, which is out of range",
                                 placeholder(builder->arena, 0, SCALAR_I64), axis),
                    1, &grid[axis]);
        grid[axis] = ir_ceil_divide(body, grid[axis], builder->block[axis]);
    }
}

// Builds a kernel's body, after all that its stub has made sure of.
#include "build/builder.h"

int merged_rank(const Parameter *parameter) {
    int rank = parameter->extents.count;
    while (!parameter->strided && rank > 1 &&
           parameter->extents.items[rank - 1]->kind == EXPR_CONSTANT)
        rank--;
    return rank;
}

// Rows of `w + 2` elements are seldom aligned where rows of `w` are, so that is not asked for. Nor
// is it of one row of 3, which LLVM would then read as 4.
static int64_t likely_alignment(const Memory *memory, const Inst *row_length) {
    Wide extra;
    bool is_uneven = memory->rank < 2
                         ? inst_constant(row_length, &extra)
                         : (row_length->op == OP_ADD || row_length->op == OP_SUBTRACT) &&
                               inst_constant(row_length->operands[1], &extra);
    if (!is_uneven)
        return WIDEST_ACCESS;
    int64_t bytes = (int64_t)(extra % WIDEST_ACCESS) * (memory->merged % WIDEST_ACCESS) *
                    (memory->element_size % WIDEST_ACCESS);
    bytes |= WIDEST_ACCESS;
    return bytes & -bytes;
}

static void bind_buffer(Builder *builder, int position, Inst **extents,
                        const Assumptions *assumptions) {
    Body *body = builder->body;
    const Parameter *parameter = &builder->kernel->parameters.items[position];
    Memory *memory = ir_memory(body, SPACE_GLOBAL, 0, parameter->element->alignment);
    memory->name = parameter->variable->name;
    memory->parameter = position;
    memory->element_size = parameter->element->size;
    memory->strided = parameter->strided;
    memory->written = parameter->access != ACCESS_IN;
    memory->rank = assumptions->dense ? merged_rank(parameter) : parameter->extents.count;

    Place place = place_in(builder, memory, parameter->element);
    place.rank = parameter->extents.count;
    place.axes = NEW_ARRAY(builder->arena, Axis, place.rank);
    for (int axis = place.rank - 1; axis >= 0; axis--) {
        bool in_row = axis >= memory->rank - 1;
        place.axes[axis] = (Axis){extents[axis], ir_i64(body, in_row ? memory->merged : 1),
                                  in_row ? memory->rank - 1 : axis};
        if (axis >= memory->rank)
            memory->merged *= (int64_t)parameter->extents.items[axis]->constant.bits;
        else
            memory->extents[axis] = inst_is_leaf(extents[axis])
                                        ? extents[axis]
                                        : ir_input(body, SCALAR_I64, INPUT_SHAPE, position, axis);
    }
    if (assumptions->narrow && memory->rank && !memory->strided)
        memory->best_alignment = likely_alignment(memory, extents[memory->rank - 1]);
    if (memory->best_alignment < memory->alignment)
        memory->best_alignment = memory->alignment;
    bind_place(builder, parameter->variable, place);
}

static int64_t extent_limit(const Assumptions *assumptions) {
    return assumptions->narrow || assumptions->short_axes ? NARROW_LIMIT : EXTENT_LIMIT;
}

static void bind_buffers(Builder *builder, const Assumptions *assumptions) {
    Body *body = builder->body;
    const ParameterList *parameters = &builder->kernel->parameters;
    int64_t limit = extent_limit(assumptions);
    for (int i = 0; i < parameters->count; i++)
        for (int axis = 0; axis < parameters->items[i].extents.count; axis++)
            ir_input(body, SCALAR_I64, INPUT_SHAPE, i, axis)->range = (Range){0, limit};
    Inst *(*shapes)[MAX_RANK] =
        (Inst * (*)[MAX_RANK]) NEW_ARRAY(builder->arena, Inst *, parameters->count * MAX_RANK);
    bind_shapes(builder, shapes);
    compare_extents(builder, parameters, shapes);
    for (int i = 0; i < parameters->count; i++) {
        for (int axis = 0; axis < parameters->items[i].extents.count; axis++)
            ir_assume(body, ir_with(body, OP_BELOW, shapes[i][axis], limit + 1));
        if (parameters->items[i].access != ACCESS_VALUE)
            bind_buffer(builder, i, shapes[i], assumptions);
        else if (parameters->items[i].feed)
            bind_place(builder, parameters->items[i].variable,
                       fed_place(builder, &parameters->items[i], shapes[i]));
    }
}

static void assume_geometry(Builder *builder) {
    Body *body = builder->body;
    Inst *grid[MAX_GRID_RANK];
    build_geometry(builder, grid);
    for (int axis = 0; axis < MAX_GRID_RANK; axis++) {
        body->grid[axis] = grid[axis];
        body->block[axis] = builder->block[axis];
        body->threads[axis] = builder->threads[axis];
        Inst *local = ir_coordinate(body, COORDINATE_LOCAL_ID, axis);
        Inst *group = ir_coordinate(body, COORDINATE_GROUP_ID, axis);
        Inst *groups = ir_coordinate(body, COORDINATE_GROUP_COUNT, axis);
        Wide threads = MAX_BLOCK_THREADS;
        Wide blocks = axis ? MAX_GRID_HEIGHT : INT32_MAX;
        // The runtime refuses a block or a grid outside these bounds.
        if (!inst_constant(builder->block[axis], &threads) || threads < 1) {
            threads = MAX_BLOCK_THREADS;
            Inst *size = builder->block[axis];
            ir_assume(body, ir_with(body, OP_BELOW, ir_with(body, OP_SUBTRACT, size, 1), threads));
            ir_assume(body, ir_with(body, OP_BELOW, size, threads + 1));
        }
        local->range = (Range){0, threads - 1};
        ir_coordinate(body, COORDINATE_LOCAL_SIZE, axis)->range = (Range){1, threads};
        if (inst_constant(builder->block[axis], NULL))
            ir_coordinate(body, COORDINATE_LOCAL_SIZE, axis)->range.low = threads;
        group->range = (Range){0, blocks - 1};
        groups->range = (Range){1, blocks};
        ir_assume(body, ir_binary(body, OP_LESS, ir_convert(body, SCALAR_I64, local),
                                  builder->block[axis]));
        ir_assume(body, ir_binary(body, OP_LESS, ir_convert(body, SCALAR_I64, group), grid[axis]));
        ir_assume(body,
                  ir_binary(body, OP_EQUAL, ir_convert(body, SCALAR_I64, groups), grid[axis]));
    }
}

static Inst *unconverted(Inst *value) {
    while (value->op == OP_CONVERT && scalar_is_integer(value->operands[0]->type) &&
           scalar_info[value->type].size >= scalar_info[value->operands[0]->type].size &&
           scalar_info[value->type].size >= 4)
        value = value->operands[0];
    return value;
}

// Crosses off the block sizes that are this product's factors; false if it has another factor.
static bool cross_off_sizes(Inst *product, Inst **sizes) {
    product = unconverted(product);
    if (product->op == OP_MULTIPLY)
        return cross_off_sizes(product->operands[0], sizes) &&
               cross_off_sizes(product->operands[1], sizes);
    for (int axis = 0; axis < MAX_GRID_RANK && product->op == OP_INPUT; axis++)
        if (sizes[axis] == product) {
            sizes[axis] = NULL;
            return true;
        }
    return false;
}

// After `width * height <= 256`, a block of [width, height] may give each thread more registers.
static void limit_block(Builder *builder, Inst *condition) {
    Wide limit;
    if ((condition->op != OP_LESS && condition->op != OP_LESS_EQUAL) ||
        !inst_constant(condition->operands[1], &limit) || limit > MAX_BLOCK_THREADS)
        return;
    limit -= condition->op == OP_LESS;
    Inst *sizes[MAX_GRID_RANK];
    for (int axis = 0; axis < MAX_GRID_RANK; axis++)
        sizes[axis] = unconverted(builder->block[axis]);
    if (limit < 1 || !cross_off_sizes(condition->operands[0], sizes))
        return;
    for (int axis = 0; axis < MAX_GRID_RANK; axis++)
        if (sizes[axis])
            limit *= ir_coordinate(builder->body, COORDINATE_LOCAL_SIZE, axis)->range.high;
    int *known = &builder->body->block_limit;
    if (limit < (*known ? *known : MAX_BLOCK_THREADS))
        *known = (int)limit;
}

static void assume_requirements(Builder *builder) {
    InstList conditions = {0};
    LIST_EACH (requirement, &builder->kernel->requirements) {
        Inst *condition = build_scalar(builder, *requirement);
        ir_assume(builder->body, condition);
        list_push(builder->arena, &conditions, condition);
    }
    if (builder->kernel->geometry == GEOMETRY_OVER)
        return;
    assume_geometry(builder);
    LIST_EACH (condition, &conditions)
        limit_block(builder, *condition);
}

Inst *count_steps(Body *body, const OverAxis *axis, Inst *extent) {
    if (axis->step <= 1)
        return extent;
    // Adding the step first could wrap.
    Inst *rest = ir_with(body, OP_MIN, ir_with(body, OP_REMAINDER, extent, axis->step), 1);
    return ir_binary(body, OP_ADD, ir_with(body, OP_DIVIDE, extent, axis->step), rest);
}

void bind_index(Builder *builder, int axis, Inst *steps) {
    const OverAxis *over = &builder->kernel->over.items[axis];
    Inst *index = ir_with(builder->body, OP_MULTIPLY, steps, index_step(over));
    builder->indices[axis] = index;
    bind_place(builder, over->index, (Place){.element = over->index->type, .fixed = index});
}

void open_over(Builder *builder, const Assumptions *assumptions) {
    Body *body = builder->body;
    int rank = builder->kernel->over.count;
    int64_t limit = extent_limit(assumptions);
    Inst *extents[MAX_RANK], *counts[MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++) {
        const OverAxis *over = &builder->kernel->over.items[axis];
        extents[axis] = build_scalar(builder, over->extent);
        // An empty range launches nothing.
        ir_assume(body, ir_with(body, OP_BELOW, extents[axis], limit + 1));
        ir_assume(body, ir_binary(body, OP_LESS, ir_i64(body, 0), extents[axis]));
        counts[axis] = count_steps(body, over, extents[axis]);
        ir_coordinate(body, COORDINATE_INDEX, axis)->range =
            (Range){0, (limit - 1) / index_step(over)};
    }
    ir_open(body, ir_new(body, OP_OVER, SCALAR_BOOL, rank, counts));
    for (int axis = 0; axis < rank; axis++) {
        bind_index(builder, axis, ir_coordinate(body, COORDINATE_INDEX, axis));
        if (counts[axis] != extents[axis])
            ir_assume(body, ir_binary(body, OP_LESS, builder->indices[axis], extents[axis]));
    }
}

// A scalar parameter is a variable that each run of the body starts afresh.
static void make_values_assignable(Builder *builder) {
    LIST_EACH (parameter, &builder->kernel->parameters) {
        Place given = *bound_place(builder, parameter->variable);
        if (!given.fixed || given.element->kind == TYPE_FUNCTION ||
            (builder->written && !set_has(builder->written, parameter->variable)))
            continue;
        Place variable = new_local(builder, given.element, NULL);
        ir_set(builder->body, variable.reg, given.fixed);
        bind_place(builder, parameter->variable, variable);
    }
}

// A struct is read where the launch left it, unless the body writes to it.
static void copy_written_arguments(Builder *builder) {
    LIST_EACH (parameter, &builder->kernel->parameters) {
        Place copy = *bound_place(builder, parameter->variable);
        if (!copy.memory || copy.memory->space != SPACE_ARGUMENT || !copy.memory->written)
            continue;
        Memory *original =
            ir_memory(builder->body, SPACE_ARGUMENT, copy.memory->size, copy.memory->alignment);
        original->parameter = copy.memory->parameter;
        copy.memory->space = SPACE_LOCAL;
        Value value = read_place(builder, place_in(builder, original, copy.element));
        write_place(builder, copy, &value);
    }
}

static void stop_spare_threads(Builder *builder) {
    Body *body = builder->body;
    for (int axis = 0; axis < MAX_GRID_RANK; axis++) {
        Inst *group = ir_convert(body, SCALAR_I64, ir_coordinate(body, COORDINATE_GROUP_ID, axis));
        Inst *local = ir_convert(body, SCALAR_I64, ir_coordinate(body, COORDINATE_LOCAL_ID, axis));
        Inst *id = ir_binary(body, OP_ADD,
                             ir_binary(body, OP_MULTIPLY, group, builder->block[axis]), local);
        ir_break_if(body, ir_binary(body, OP_LESS_EQUAL, builder->threads[axis], id), body->exit);
    }
}

void build_kernel_body(Builder *builder) {
    Body *body = builder->body;
    builder->proven = false;
    Open block = ir_block(body);
    body->exit = builder->frame->exit = block.inst;
    Region statements = {0};
    body->region = &statements;
    bind_fed_values(builder);
    make_values_assignable(builder);
    show_parameters(builder, &builder->kernel->parameters);
    show_thread(builder);
    build_statement(builder, builder->kernel->body);
    body->region = &block.inst->body;
    locate(builder, builder->kernel->span);
    if (builder->threads[0] && !region_has_collective(&statements))
        stop_spare_threads(builder);
    copy_written_arguments(builder);
    LIST_EACH (inst, &statements)
        ir_append(body, *inst);
    ir_close(body, block);
    LIST_EACH (memory, &body->memories)
        if ((*memory)->space == SPACE_SHARED && !(*memory)->size)
            (*memory)->offset = body->fixed_shared;
}

Builder start_kernel_builder(Arena *arena, const Program *program, const Kernel *kernel,
                             const Assumptions *assumptions) {
    // Only the general variant is verified, and another may be larger.
    bool is_verified = !assumptions->narrow && !assumptions->debugged;
    return (Builder){arena,
                     body_new(arena, kernel),
                     program,
                     kernel,
                     NEW_ARRAY(arena, Frame, 1),
                     .proven = true,
                     .room = is_verified ? MAX_INLINED_INSTRUCTIONS : 0,
                     .has_teams = assumptions->has_teams,
                     .debugged = assumptions->debugged,
                     .marked = assumptions->marked};
}

void bind_kernel(Builder *builder, const Assumptions *assumptions) {
    locate(builder, builder->kernel->span);
    bind_values(builder, assumptions);
    bind_buffers(builder, assumptions);
    locate(builder, builder->kernel->span);
    assume_requirements(builder);
}

Body *finish_kernel(Builder *builder, Diagnostics *diagnostics) {
    const Kernel *kernel = builder->kernel;
    builder->body->region = &builder->body->root;
    if (!builder->too_large)
        return builder->body;
    Diagnostic *error =
        report_error(diagnostics, kernel->span,
                     "kernel `%s` is too large: with its calls inlined it passes %d instructions",
                     kernel->name, MAX_INLINED_INSTRUCTIONS);
    add_fix(diagnostics, error, "call large functions from a loop, in one place");
    return NULL;
}

Body *build_kernel(Arena *arena, Diagnostics *diagnostics, const Program *program,
                   const Kernel *kernel, const Assumptions *assumptions) {
    Builder builder = start_kernel_builder(arena, program, kernel, assumptions);
    bind_kernel(&builder, assumptions);
    if (kernel->geometry == GEOMETRY_OVER)
        open_over(&builder, assumptions);
    build_kernel_body(&builder);
    return finish_kernel(&builder, diagnostics);
}

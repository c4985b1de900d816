// Plans a kernel's stub: refuse bad arguments, clear what is zeroed, pick a variant, launch it.
#include "plan/plan.h"
#include "transform/guards.h"

#include <kiln/abi.h>

typedef struct Stub {
    Body *body;
    StubValues values;
    Inst *image; // of a kernel of tiles, what kiln_rt_load has found
} Stub;

static Inst *call(Body *body, HostCall details, int count, Inst *const *operands) {
    Inst *inst = ir_emit(body, OP_CALL, SCALAR_U32, count, operands);
    inst->call = arena_copy(body->arena, &details, sizeof details);
    return inst;
}

static Inst *expand_derived(Body *stub, Inst *inst, void *context) {
    const Body *kernel = context;
    if (inst->op == OP_INPUT && inst->input.parameter == PHASES_PARAMETER)
        return ir_zero(stub, inst->type);
    if (inst->op != OP_INPUT || inst->input.kind != INPUT_DERIVED)
        return NULL;
    return value_copy(stub, kernel->derived.items[inst->input.offset], expand_derived, context);
}

// A value of the kernel that is made only of inputs, as the stub computes it.
static Inst *in_stub(Body *stub, const Variant *variant, Inst *value) {
    return value_copy(stub, value, expand_derived, variant->body);
}

static void require(Body *body, Inst **conditions, Inst *condition) {
    *conditions = ir_binary(body, OP_AND, *conditions, condition);
}

// An axis of one element is never stepped along, so its stride may be anything.
static Inst *unless_single(Body *body, Inst *extent, Inst *condition) {
    return ir_binary(body, OP_OR, ir_with(body, OP_LESS_EQUAL, extent, 1), condition);
}

static void require_narrow(Body *body, Inst **conditions, const Parameter *parameter,
                           const Memory *memory) {
    Inst *span = ir_i64(body, 0);
    int64_t dense = 1;
    for (int axis = parameter->extents.count - 1; axis >= 0; axis--) {
        Inst *extent = ir_input(body, SCALAR_I64, INPUT_SHAPE, memory->parameter, axis);
        Inst *stride = ir_input(body, SCALAR_I64, INPUT_STRIDE, memory->parameter, axis);
        if (axis >= memory->rank - 1 && !memory->strided && axis < parameter->extents.count - 1)
            require(body, conditions,
                    unless_single(body, extent, ir_with(body, OP_EQUAL, stride, dense)));
        if (axis >= memory->rank)
            dense *= (int64_t)parameter->extents.items[axis]->constant.bits;
        if (memory->strided)
            stride = ir_binary(body, OP_MAX, stride,
                               ir_binary(body, OP_SUBTRACT, ir_i64(body, 0), stride));
        require(body, conditions, ir_with(body, OP_LESS_EQUAL, extent, NARROW_LIMIT));
        span =
            ir_binary(body, OP_ADD, span,
                      ir_binary(body, OP_MULTIPLY, ir_with(body, OP_SUBTRACT, extent, 1), stride));
    }
    require(body, conditions, ir_with(body, OP_LESS, span, NARROW_LIMIT));
}

static void require_alignment(Body *body, Inst **conditions, const Variant *variant,
                              const Memory *memory) {
    Inst *extents[MAX_RANK];
    for (int axis = 0; axis < memory->rank; axis++)
        extents[axis] = in_stub(body, variant, memory->extents[axis]);
    require(body, conditions, rows_are_aligned(body, memory, extents, memory->alignment));
}

// A fused argument has no memory, and may be far larger than the buffers that it is made from.
static void require_narrow_feeds(Body *body, Inst **conditions) {
    const ParameterList *parameters = &body->kernel->parameters;
    for (int i = 0; i < parameters->count; i++)
        for (int axis = 0; parameters->items[i].feed && axis < parameters->items[i].extents.count;
             axis++)
            require(body, conditions,
                    ir_with(body, OP_LESS_EQUAL, ir_input(body, SCALAR_I64, INPUT_SHAPE, i, axis),
                            NARROW_LIMIT));
}

static void require_maps(Body *body, Inst **conditions, const Variant *variant) {
    const ParameterList *parameters = &body->kernel->parameters;
    for (int i = 0; i < parameters->count; i++)
        for (int axis = 0; axis < parameters->items[i].extents.count; axis++)
            require(body, conditions,
                    ir_with(body, OP_LESS_EQUAL, ir_input(body, SCALAR_I64, INPUT_SHAPE, i, axis),
                            NARROW_LIMIT));
    LIST_EACH (buffer, &variant->tiles->fetched) {
        Inst *extents[MAX_RANK];
        for (int axis = 0; axis < (*buffer)->rank; axis++) {
            extents[axis] = ir_input(body, SCALAR_I64, INPUT_SHAPE, (*buffer)->parameter, axis);
            require(body, conditions, ir_binary(body, OP_LESS, ir_i64(body, 0), extents[axis]));
        }
        require(body, conditions, rows_are_aligned(body, *buffer, extents, WIDEST_ACCESS));
    }
}

static Inst *count_tiles(const Stub *stub, bool to_their_ends) {
    Body *body = stub->body;
    Inst *count = ir_i64(body, 1), *longest = count;
    for (int axis = 0; axis < body->kernel->over.count; axis++) {
        Inst *steps = stub->values.over[axis];
        count = ir_binary(body, OP_MULTIPLY, count, steps);
        longest = ir_binary(
            body, OP_MAX, longest,
            ir_with(body, OP_MULTIPLY, steps, index_step(&body->kernel->over.items[axis])));
    }
    return to_their_ends ? ir_binary(body, OP_MAX, count, longest) : count;
}

static Inst *suits_tiles(const Stub *stub, const Variant *variant) {
    Body *body = stub->body;
    bool needs_cubin = variant->tiles->has_warpgroups;
    Inst *image = ir_with(body, OP_AND, stub->image,
                          (needs_cubin ? 2 * KILN_RT_FROM_PTX : KILN_RT_FROM_PTX) - 1);
    Inst *conditions = ir_with(body, OP_EQUAL, image, variant->target->capability);
    if (needs_cubin) {
        require_maps(body, &conditions, variant);
        require(body, &conditions,
                ir_with(body, OP_LESS_EQUAL, count_tiles(stub, true), NARROW_LIMIT));
    }
    return conditions;
}

static void tile_geometry(const Stub *stub, const TileLaunch *tiles, Inst **grid, Inst **block) {
    Body *body = stub->body;
    Inst *processors = ir_with(body, OP_SHIFT_RIGHT, stub->image, KILN_RT_PROCESSORS_SHIFT);
    Inst *most =
        tiles->persists
            ? ir_with(body, OP_MULTIPLY, ir_convert(body, SCALAR_I64, processors), tiles->resident)
            : ir_i64(body, NARROW_LIMIT);
    grid[0] = ir_binary(body, OP_MIN, count_tiles(stub, false), most);
    block[0] = ir_i64(body, tiles->threads);
    grid[1] = grid[2] = block[1] = block[2] = ir_i64(body, 1);
}

// Whether the call is one that the variant assumes.
static Inst *suits(const Stub *stub, const Variant *variant) {
    Body *body = stub->body;
    const Kernel *kernel = body->kernel;
    Inst *conditions = ir_bool(body, true);
    if (variant->tiles)
        return suits_tiles(stub, variant);
    if (!variant->assumptions.narrow)
        return conditions;
    LIST_EACH (item, &variant->body->memories) {
        const Memory *memory = *item;
        if (!memory_is_argument(memory))
            continue;
        const Parameter *parameter = &kernel->parameters.items[memory->parameter];
        require_narrow(body, &conditions, parameter, memory);
        if (memory->alignment > parameter->element->alignment)
            require_alignment(body, &conditions, variant, memory);
    }
    require_narrow_feeds(body, &conditions);
    Inst *total = ir_i64(body, 1);
    for (int axis = 0; axis < kernel->over.count; axis++)
        total = ir_binary(body, OP_MULTIPLY, total, stub->values.over[axis]);
    require(body, &conditions, ir_with(body, OP_LESS_EQUAL, total, NARROW_LIMIT));
    LIST_EACH (condition, &variant->conditions)
        require(body, &conditions, in_stub(body, variant, *condition));
    if (variant->schedule.condition)
        require(body, &conditions, in_stub(body, variant, variant->schedule.condition));
    const Parameter *chosen = variant->assumptions.chosen;
    if (chosen) {
        Inst *function =
            ir_input(body, SCALAR_I32, INPUT_VALUE, (int)(chosen - kernel->parameters.items), 0);
        require(body, &conditions, ir_with(body, OP_EQUAL, function, variant->assumptions.choice));
    }
    return conditions;
}

// Its offset in the block of arguments, or 0 if the kernel has no use for it.
static int phase_slot(const Variant *variant, InputKind kind) {
    LIST_EACH (slot, &variant->slots)
        if (slot->input && slot->input->input.parameter == PHASES_PARAMETER &&
            slot->input->input.kind == kind)
            return slot->offset;
    return 0;
}

static void launch(const Stub *stub, const Variant *variant) {
    Body *body = stub->body;
    InstList sizes = variant->manifest ? list_sizes(body, variant->manifest, variant->body,
                                                    &stub->values, variant->scratch.shared)
                                       : (InstList){0};
    Inst **operands = (Inst **)NEW_ARRAY(body->arena, Inst *,
                                         LAUNCH_OPERANDS + variant->slots.count + sizes.count);
    Inst **grid = operands;
    Inst **block = operands + MAX_GRID_RANK;
    Inst *items = ir_i64(body, 1);
    if (variant->tiles) {
        tile_geometry(stub, variant->tiles, grid, block);
    } else if (body->kernel->over.count) {
        Inst *extents[MAX_RANK];
        for (int axis = 0; axis < body->kernel->over.count; axis++)
            extents[axis] = variant->schedule.extents[axis]
                                ? in_stub(body, variant, variant->schedule.extents[axis])
                                : stub->values.over[axis];
        over_geometry(body, &variant->schedule, variant->target, extents, grid, block, &items);
        if (variant->schedule.blocks) {
            grid[0] = in_stub(body, variant, variant->schedule.blocks);
            grid[1] = ir_i64(body, 1);
            block[0] = in_stub(body, variant, variant->schedule.threads);
        }
    }
    for (int axis = 0; !body->kernel->over.count && axis < MAX_GRID_RANK; axis++) {
        grid[axis] = stub->values.grid[axis];
        block[axis] = stub->values.block[axis];
        items = ir_binary(body, OP_MULTIPLY, items, grid[axis]);
    }
    int count = 2 * MAX_GRID_RANK;
    operands[count++] =
        body->kernel->over.count ? ir_i64(body, variant->body->fixed_shared) : stub->values.shared;
    operands[count++] = items;
    const Schedule *schedule = &variant->schedule;
    operands[count++] = schedule->phases
                            ? in_stub(body, variant, schedule->phase_bytes)
                            : ir_with(body, OP_ADD, stub->values.shared, variant->scratch.shared);
    operands[count++] =
        schedule->phases ? in_stub(body, variant, schedule->phases) : ir_i64(body, 1);
    operands[count++] = ir_i64(body, phase_slot(variant, INPUT_VALUE));
    operands[count++] = ir_i64(body, phase_slot(variant, INPUT_ADDRESS));
    LIST_EACH (slot, &variant->slots)
        if (slot->input)
            operands[count++] = ir_convert(body, slot->type, in_stub(body, variant, slot->input));
    LIST_EACH (size, &sizes)
        operands[count++] = *size;
    call(body,
         (HostCall){HOST_LAUNCH, .variant = variant, .sizes = sizes.count,
                    .function = variant->entry},
         count, operands);
}

static void choose_variant(Stub *stub, const KernelPlan *kernel, bool on_gpu) {
    LIST_EACH (variant, &kernel->variants)
        if (on_gpu && !stub->image && (*variant)->tiles && !(*variant)->tiles->has_warpgroups)
            stub->image = call(stub->body, (HostCall){HOST_LOAD, .variant = *variant}, 0, NULL);
    LIST_EACH (variant, &kernel->variants) {
        if ((*variant)->target->is_gpu != on_gpu)
            continue;
        Open test = ir_if(stub->body, suits(stub, *variant));
        launch(stub, *variant);
        ir_else(stub->body, test);
    }
}

Body *plan_stub(Plan *plan, KernelPlan *kernel) {
    Stub stub = {.body = body_new(plan->arena, kernel->kernel)};
    Body *body = stub.body;
    Inst *device = call(body, (HostCall){.kind = HOST_ADMIT}, 0, NULL);
    int count = kernel->variants.count;
    const Variant *general = count ? kernel->variants.items[count - 1] : kernel->probed;
    build_stub_checks(body, plan->program, general->body, &stub.values);
    const ParameterList *parameters = &kernel->kernel->parameters;
    for (int i = 0; i < parameters->count; i++)
        if (parameters->items[i].zeroed)
            call(body, (HostCall){HOST_CLEAR, .parameter = i}, 0, NULL);
    // With no GPU code, the CPU's launch is tried, and libkiln says what is missing.
    Open on_gpu = ir_if(body, plan->options.gpu ? ir_with(body, OP_EQUAL, device, KILN_RT_GPU)
                                                : ir_bool(body, false));
    choose_variant(&stub, kernel, true);
    ir_else(body, on_gpu);
    if (kernel->probed) {
        Open on_check = ir_if(body, ir_with(body, OP_EQUAL, device, KILN_RT_CHECK));
        launch(&stub, kernel->probed);
        ir_else(body, on_check);
    }
    choose_variant(&stub, kernel, false);
    ir_close(body, on_gpu);
    simplify(body, &(SimplifyOptions){0});
    lower_loops(body);
    finish_body(plan, kernel, body, true);
    return body;
}

// Starts a pipeline: as a stub, on its caller's arguments, or inlined, on operands.
#include "expand/expander.h"

#include <kiln/abi.h>
#include <stddef.h>

static bool is_listed_overlap(const Kernel *pipeline, int first, int second) {
    LIST_EACH (pair, &pipeline->overlaps)
        if ((pair->first == first && pair->second == second) ||
            (pair->first == second && pair->second == first))
            return true;
    return false;
}

// An input is what it was at the call, whatever the pipeline then writes.
static const Operand *protected_input(Expander *expander, const Kernel *pipeline,
                                      const Arguments *arguments, int position) {
    const Operand *operand = arguments->items[position];
    if (pipeline->parameters.items[position].access > ACCESS_IN)
        return operand;
    for (int i = 0; i < arguments->count; i++)
        if (pipeline->parameters.items[i].access > ACCESS_IN)
            operand = kept_apart(expander, operand, arguments->items[i],
                                 operand->kind == OPERAND_STORED &&
                                     is_listed_overlap(pipeline, position, i));
    return operand;
}

static void bind_parameter(Expander *expander, const Parameter *parameter, const Operand *operand) {
    Builder *builder = &expander->builder;
    const Variable *variable = parameter->variable;
    bool is_written = lists(&activation(expander)->written, variable);
    if (parameter->access || (operand->kind != OPERAND_HOST && !is_written)) {
        bind_operand(expander, variable,
                     operand->kind == OPERAND_HOST ? stored(expander, operand, NULL) : operand);
    } else if (lives_on_device(expander, variable)) {
        assign(expander, declare_on_device(expander, variable), operand, NULL);
    } else if (is_written) {
        Value value = read_place(builder, operand->place);
        Place copy = new_local(builder, variable->type, variable->name);
        write_place(builder, copy, &value);
        bind_place(builder, variable, copy);
    } else {
        bind_place(builder, variable, operand->place);
    }
}

static void bind_arguments(Expander *expander, const Kernel *pipeline, const Arguments *arguments) {
    for (int i = 0; i < arguments->count; i++)
        if (arguments->items[i]->kind != OPERAND_HOST)
            add_to(expander, &activation(expander)->on_device,
                   pipeline->parameters.items[i].variable);
    find_residence(expander);
    for (int i = 0; i < arguments->count; i++)
        bind_parameter(expander, &pipeline->parameters.items[i], arguments->items[i]);
}

static void run_body(Expander *expander, const Kernel *pipeline, const Arguments *arguments) {
    for (int i = 0; i < arguments->count; i++)
        if (pipeline->parameters.items[i].zeroed)
            clear_operand(expander, arguments->items[i]);
    expander->need = "a condition";
    Open block = ir_block(expander->body);
    expander->builder.frame->exit = block.inst;
    build_statement(&expander->builder, pipeline->body);
    ir_close(expander->body, block);
}

// Afterwards the operands have the very extents that the pipeline's names stand for.
static void check_signature(Expander *expander, const Kernel *pipeline,
                            const Arguments *arguments) {
    Inst *(*shapes)[MAX_RANK] =
        (Inst * (*)[MAX_RANK]) NEW_ARRAY(expander->arena, Inst *, arguments->count * MAX_RANK);
    for (int i = 0; i < arguments->count; i++)
        for (int axis = 0; axis < arguments->items[i]->rank; axis++)
            shapes[i][axis] = arguments->items[i]->shape[axis];
    name_extents(&expander->builder, &pipeline->parameters, shapes);
    expander->need = "a requirement";
    expander->builder.sizing = expander->builder.frame;
    LIST_EACH (requirement, &pipeline->requirements)
        check_requirement(&expander->builder, *requirement);
    expander->need = "an extent";
    compare_extents(&expander->builder, &pipeline->parameters, shapes);
    expander->builder.sizing = NULL;
    for (int i = 0; i < arguments->count; i++) {
        if (!arguments->items[i]->rank)
            continue;
        Operand *operand = copy_operand(expander, arguments->items[i]);
        for (int axis = 0; axis < operand->rank; axis++)
            if (operand->shape[axis]->op != OP_CONSTANT)
                operand->shape[axis] = shapes[i][axis];
        bind_operand(expander, pipeline->parameters.items[i].variable, operand);
    }
}

void inline_pipeline(Expander *expander, const Kernel *pipeline, Arguments arguments, Span call) {
    Builder *builder = &expander->builder;
    if (builder->too_large)
        return;
    const Site *statement = expander->statement;
    const char *need = expander->need;
    int held = expander->held.count;
    for (int i = 0; i < arguments.count; i++)
        arguments.items[i] = protected_input(expander, pipeline, &arguments, i);
    add_remark(expander, "call",
               arena_printf(expander->arena, "`%s`, whose conditions choose among these steps",
                            pipeline->name));
    locate(builder, call);
    const Function *function = NEW(expander->arena, Function, .name = pipeline->name);
    Activation inner = {{function, builder->frame, expander->body->site, .hooks = &pipeline_hooks},
                        pipeline};
    builder->frame = &inner.frame;
    bind_arguments(expander, pipeline, &arguments);
    check_signature(expander, pipeline, &arguments);
    run_body(expander, pipeline, &arguments);
    builder->frame = inner.frame.caller;
    expander->statement = statement;
    expander->need = need;
    release_scratch(expander, held);
}

// libkiln has admitted the buffers, so only those listed under `overlap` can share memory.
static const Operand *callers_buffer(Expander *expander, const Kernel *pipeline, int position) {
    Body *body = expander->body;
    const Parameter *parameter = &pipeline->parameters.items[position];
    Operand *buffer =
        NEW(expander->arena, Operand, OPERAND_STORED, parameter->element, parameter->extents.count,
            .span = parameter->variable->span, .origin = parameter);
    for (int axis = 0; axis < buffer->rank; axis++) {
        buffer->shape[axis] = build_scalar(&expander->builder, parameter->extents.items[axis]);
        buffer->strides[axis] = ir_input(body, SCALAR_I64, INPUT_STRIDE, position, axis);
    }
    buffer->address = ir_input(body, SCALAR_I64, INPUT_ADDRESS, position, 0);
    buffer->owner =
        ir_input(body, SCALAR_I64, INPUT_VALUE, position, offsetof(kiln_rt_buffer, slot));
    buffer->layout = parameter->strided ? LAYOUT_STRIDED : LAYOUT_ROWS;
    if (!parameter->strided && buffer->rank <= 1)
        make_dense(expander, buffer);
    else if (!parameter->strided)
        buffer->strides[buffer->rank - 1] = ir_i64(body, 1);
    LIST_EACH (pair, &pipeline->overlaps)
        if (pair->first == position || pair->second == position)
            buffer->origin = pipeline;
    return buffer;
}

static Arguments callers_arguments(Expander *expander, const Kernel *pipeline) {
    Arguments arguments = {0};
    for (int i = 0; i < pipeline->parameters.count; i++) {
        const Variable *variable = pipeline->parameters.items[i].variable;
        list_push(expander->arena, &arguments,
                  pipeline->parameters.items[i].access
                      ? callers_buffer(expander, pipeline, i)
                      : NEW(expander->arena, Operand, OPERAND_HOST, variable->type,
                            .span = variable->span,
                            .place = *bound_place(&expander->builder, variable)));
    }
    return arguments;
}

// A device that the module has no code for is offered the CPU's, and libkiln says what is missing.
static Inst *runs_cpu_code(Body *body, const Expansions *expansions, Inst *device) {
    Inst *other = ir_bool(body, false);
    if (!expansions->lacks_gpu_code)
        other = ir_with(body, OP_EQUAL, device, KILN_RT_GPU);
    if (!expansions->lacks_check_code)
        other = ir_binary(body, OP_OR, other, ir_with(body, OP_EQUAL, device, KILN_RT_CHECK));
    return ir_unary(body, OP_NOT, other);
}

Body *expand_pipeline(Expansions *expansions, Diagnostics *diagnostics, const Kernel *pipeline) {
    Arena *arena = expansions->arena;
    Body *body = body_new(arena, pipeline);
    Activation outermost = {.pipeline = pipeline};
    Expander expander = {{arena, body, expansions->program, pipeline, &outermost.frame,
                          .on_host = true, .room = MAX_INLINED_INSTRUCTIONS,
                          .most_bytes = expansions->most_bytes},
                         arena,
                         body,
                         expansions,
                         .statement = NEW(arena, Site, pipeline->span)};
    Inst *device = ir_emit(body, OP_CALL, SCALAR_U32, 0, NULL);
    device->call = NEW(arena, HostCall, HOST_ADMIT);
    expander.on_cpu = runs_cpu_code(body, expansions, device);
    build_argument_checks(&expander.builder);
    expander.name =
        text_pointer(&expander, arena_printf(arena, "%s_%s", expansions->program->module,
                                             pipeline->instance_name));
    Arguments arguments = callers_arguments(&expander, pipeline);
    outermost.frame.hooks = &pipeline_hooks;
    bind_arguments(&expander, pipeline, &arguments);
    run_body(&expander, pipeline, &arguments);
    if (!expander.builder.too_large)
        return body;
    Diagnostic *error = report_error(
        diagnostics, pipeline->span,
        "pipeline `%s` is too large: with its calls inlined it passes %d instructions or %d MiB",
        pipeline->name, MAX_INLINED_INSTRUCTIONS, MAX_PIPELINE_BYTES >> 20);
    add_fix(diagnostics, error, "call large pipelines from a loop, in one place");
    return NULL;
}

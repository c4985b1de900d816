// Works out the shapes of the outputs that `kiln run` allocates. An extent may be any expression,
// calls included, so rather than interpret it, this compiles a small kernel that stores it.
#include "driver/run/call.h"

#include <inttypes.h>
#include <string.h>

// One axis of one argument.
typedef struct BufferAxis {
    const Parameter *parameter;
    Expr *expression;
    int64_t *length;
    bool has_value; // the argument was given
} BufferAxis;
typedef LIST(BufferAxis) AxisList;

static AxisList axes_of(Arena *arena, const RunCall *call) {
    AxisList axes = {0};
    for (int i = 0; i < call->kernel->parameters.count; i++) {
        const Parameter *parameter = &call->kernel->parameters.items[i];
        for (int axis = 0; axis < parameter->extents.count; axis++)
            list_push(arena, &axes,
                      (BufferAxis){parameter, parameter->extents.items[axis],
                                   &call->values[i].shape[axis], call->values[i].data != NULL});
    }
    return axes;
}

// ---- The named extents.

// Buffers that disagree with each other are left for the stub to refuse.
static void settle_extent(Session *session, const RunCall *call, AxisList axes,
                          ExtentValue *extent) {
    const char *name = extent->variable->name;
    bool is_in_empty_value = false;
    LIST_EACH (axis, &axes) {
        if (call_extent(call, axis->expression) != extent || !axis->has_value)
            continue;
        if (*axis->length == EXTENT_UNKNOWN) {
            is_in_empty_value = true;
            continue;
        }
        if (extent->value != EXTENT_UNKNOWN && extent->value != *axis->length)
            report_error(session->diagnostics, (Span){0},
                         "%s is given as %" PRId64 ", but the value of %s makes it %" PRId64, name,
                         extent->value, axis->parameter->variable->name, *axis->length);
        extent->value = *axis->length;
        return;
    }
    if (extent->value == EXTENT_UNKNOWN && is_in_empty_value)
        extent->value = 0;
    if (extent->value == EXTENT_UNKNOWN) {
        Diagnostic *error =
            report_error(session->diagnostics, (Span){0}, "no value gives the extent %s", name);
        add_fix(session->diagnostics, error, "set it, as in %s=1024", name);
    }
}

// ---- The kernel that stores the computed ones.

typedef struct ExtentProbe {
    Arena *arena;
    const Kernel *original;
    Kernel kernel;
    LIST(Array) values;
} ExtentProbe;

static Variable *new_variable(ExtentProbe *probe, VariableKind kind, const Type *type) {
    return NEW(probe->arena, Variable, .span = probe->original->span, .kind = kind, .type = type,
               .name = arena_printf(probe->arena, "extent%d", probe->values.count));
}

static Expr *new_i64(ExtentProbe *probe, Expr expression) {
    expression.type = type_scalar(SCALAR_I64);
    expression.span = probe->original->span;
    return arena_copy(probe->arena, &expression, sizeof expression);
}

static void add_parameter(ExtentProbe *probe, Parameter parameter, Array value) {
    list_push(probe->arena, &probe->kernel.parameters, parameter);
    list_push(probe->arena, &probe->values, value);
}

// `in u8[n, 0]` gives n its value, and takes no memory.
static void add_extent(ExtentProbe *probe, Types *types, const ExtentValue *extent) {
    const Type *byte = type_scalar(SCALAR_U8);
    Parameter parameter = {.variable =
                               new_variable(probe, VARIABLE_REFERENCE, type_view(types, byte, 2)),
                           .spelling = "in u8[n, 0]",
                           .access = ACCESS_IN,
                           .element = byte};
    Expr named = {.kind = EXPR_VARIABLE, .variable = (Variable *)extent->variable};
    list_push(probe->arena, &parameter.extents, new_i64(probe, named));
    list_push(probe->arena, &parameter.extents, new_i64(probe, (Expr){.kind = EXPR_CONSTANT}));
    add_parameter(probe, parameter, (Array){.element = byte, .rank = 2, .shape = {extent->value}});
}

static void add_result(ExtentProbe *probe, Expr *expression) {
    const Type *i64 = type_scalar(SCALAR_I64);
    Variable *result = new_variable(probe, VARIABLE_REFERENCE, i64);
    add_parameter(
        probe,
        (Parameter){
            .variable = result, .spelling = "out i64[]", .access = ACCESS_OUT, .element = i64},
        (Array){.element = i64});
    Expr *target = new_i64(probe, (Expr){.kind = EXPR_VARIABLE, .variable = result});
    Expr *store = new_i64(probe, (Expr){.kind = EXPR_ASSIGN, .assign = {target, expression}});
    list_push(probe->arena, &probe->kernel.body->block,
              NEW(probe->arena, Stmt, .kind = STMT_EXPRESSION, .span = expression->span,
                  .expression = store));
}

// One thread, with the scalars and the named extents of the real call.
static void start_probe(ExtentProbe *probe, const RunCall *call) {
    const Kernel *original = probe->original = call->kernel;
    probe->kernel =
        (Kernel){.name = original->name,
                 .instance_name = original->instance_name,
                 .span = original->span,
                 .geometry = GEOMETRY_OVER,
                 .body = NEW(probe->arena, Stmt, .kind = STMT_BLOCK, .span = original->span)};
    OverAxis once = {new_variable(probe, VARIABLE_INDEX, type_scalar(SCALAR_I64)),
                     new_i64(probe, (Expr){.kind = EXPR_CONSTANT, .constant.bits = 1})};
    list_push(probe->arena, &probe->kernel.over, once);
    for (int i = 0; i < original->parameters.count; i++)
        if (!parameter_is_buffer(&original->parameters.items[i]))
            add_parameter(probe, original->parameters.items[i], call->values[i]);
    LIST_EACH (extent, &call->extents)
        add_extent(probe, call->program->types, extent);
}

static bool compute_lengths(Session *session, const RunCall *call, AxisList axes) {
    ExtentProbe probe = {.arena = session->arena};
    start_probe(&probe, call);
    int first_result = probe.values.count;
    LIST_EACH (axis, &axes)
        add_result(&probe, axis->expression);
    RunCall stores = {
        .program = call->program, .kernel = &probe.kernel, .values = probe.values.items};
    if (!call_execute(session, &stores, "cpu", NULL))
        return false;
    for (int i = 0; i < axes.count; i++) {
        const BufferAxis *axis = &axes.items[i];
        *axis->length = (int64_t)load_integer(SCALAR_I64, stores.values[first_result + i].data);
        if (*axis->length < 0)
            report_error(session->diagnostics, axis->expression->span,
                         "with these values, this extent of %s is %" PRId64,
                         axis->parameter->variable->name, *axis->length);
    }
    return !session->diagnostics->error_count;
}

bool call_complete_shapes(Session *session, RunCall *call) {
    AxisList axes = axes_of(session->arena, call), computed = {0};
    LIST_EACH (extent, &call->extents)
        settle_extent(session, call, axes, extent);
    if (session->diagnostics->error_count)
        return false;
    LIST_EACH (axis, &axes) {
        if (*axis->length != EXTENT_UNKNOWN)
            continue;
        const ExtentValue *named = call_extent(call, axis->expression);
        if (named)
            *axis->length = named->value;
        else if (axis->expression->kind == EXPR_CONSTANT)
            *axis->length = (int64_t)axis->expression->constant.bits;
        else
            list_push(session->arena, &computed, *axis);
    }
    return !computed.count || compute_lengths(session, call, computed);
}

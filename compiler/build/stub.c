// Builds the checks that a stub makes on its arguments' values.
#include "build/builder.h"

#include "base/text.h"

static void refuse_unless(Builder *builder, Inst *condition, Inst *value, const char *before,
                          const char *after) {
    build_check(builder, condition,
                arena_printf(builder->arena, "%s %s, %s", before,
                             placeholder(builder->arena, 0, value->type), after),
                1, &value);
}

static void check_integer(Builder *builder, int position, const Variable *variable) {
    Body *body = builder->body;
    Range range = scalar_range(variable->type->scalar);
    Inst *bits = ir_input(body, SCALAR_U64, INPUT_VALUE, position, 0);
    Inst *value = ir_convert(body, SCALAR_I64, bits);
    Inst *negative = ir_binary(body, OP_AND, ir_with(body, OP_LESS, value, 0),
                               ir_input(body, SCALAR_BOOL, INPUT_IS_SIGNED, position, 0));
    const char *before = arena_printf(builder->arena, "`%s` is", variable->name);
    const char *after =
        arena_printf(builder->arena, "which does not fit its type, %s (%lld to %llu)",
                     variable->type->name, (long long)range.low, (unsigned long long)range.high);
    Open sign = ir_if(body, negative);
    refuse_unless(builder, ir_unary(body, OP_NOT, ir_with(body, OP_LESS, value, range.low)), value,
                  before, after);
    ir_else(body, sign);
    refuse_unless(builder, ir_with(body, OP_LESS_EQUAL, bits, range.high), bits, before, after);
    ir_close(body, sign);
}

static void check_function(Builder *builder, const Variable *variable) {
    Body *body = builder->body;
    const Candidates *candidates = program_candidates(builder->program, variable->type);
    Inst *index = ir_convert(body, SCALAR_I64, bound_place(builder, variable)->fixed);
    refuse_unless(builder,
                  ir_with(body, OP_BELOW, index, candidates ? candidates->functions.count : 0),
                  index, arena_printf(builder->arena, "`%s` is", variable->name),
                  arena_printf(builder->arena, "which is no function of this module with type %s",
                               variable->type->name));
}

static void check_parameters(Builder *builder) {
    Body *body = builder->body;
    const ParameterList *parameters = &builder->kernel->parameters;
    for (int i = 0; i < parameters->count; i++) {
        const Parameter *parameter = &parameters->items[i];
        const Type *type = parameter->variable->type;
        bool by_value = parameter->access == ACCESS_VALUE && !parameter->feed;
        if (by_value && type->kind == TYPE_FUNCTION)
            check_function(builder, parameter->variable);
        if (by_value && type->kind == TYPE_SCALAR && scalar_is_integer(type->scalar))
            check_integer(builder, i, parameter->variable);
        for (int axis = 0; axis < parameter->extents.count; axis++) {
            Inst *extent = ir_input(body, SCALAR_I64, INPUT_SHAPE, i, axis);
            refuse_unless(
                builder, ir_with(body, OP_BELOW, extent, EXTENT_LIMIT + 1), extent,
                arena_printf(builder->arena, "`%s` has extent", parameter->variable->name),
                "which is more than 2^56");
        }
    }
}

// The scalar parameters and extents that a requirement speaks of.
typedef struct Mentions {
    const Variable *variables[CHECK_VALUES];
    int count;
} Mentions;

static void find_mentions(const Builder *builder, const Expr *expr, Mentions *mentions) {
    const ExprList *list = NULL;
    if (expr->kind == EXPR_VARIABLE) {
        const Place *place = bound_place(builder, expr->variable);
        bool is_new = place && place->fixed && expr->variable->name;
        for (int i = 0; i < mentions->count; i++)
            is_new &= mentions->variables[i] != expr->variable;
        if (is_new && mentions->count < CHECK_VALUES)
            mentions->variables[mentions->count++] = expr->variable;
    } else if (expr->kind == EXPR_UNARY || expr->kind == EXPR_CONVERT) {
        find_mentions(builder, expr->kind == EXPR_UNARY ? expr->unary.operand : expr->converted,
                      mentions);
    } else if (expr->kind == EXPR_BINARY) {
        find_mentions(builder, expr->binary.left, mentions);
        find_mentions(builder, expr->binary.right, mentions);
    } else if (expr->kind == EXPR_CONDITIONAL) {
        find_mentions(builder, expr->conditional.condition, mentions);
        find_mentions(builder, expr->conditional.then, mentions);
        find_mentions(builder, expr->conditional.otherwise, mentions);
    } else if (expr->kind == EXPR_CALL || expr->kind == EXPR_PRIMITIVE) {
        list = expr->kind == EXPR_CALL ? &expr->call.arguments : &expr->primitive.arguments;
    }
    for (int i = 0; list && i < list->count; i++)
        find_mentions(builder, list->items[i], mentions);
}

void check_requirement(Builder *builder, const Expr *requirement) {
    Inst *holds = build_scalar(builder, requirement);
    Mentions mentions = {.count = 0};
    find_mentions(builder, requirement, &mentions);
    Text text = {.arena = builder->arena};
    text_printf(&text, "requires %s", quote(builder, requirement->span));
    Inst *values[CHECK_VALUES];
    for (int i = 0; i < mentions.count; i++) {
        values[i] = bound_place(builder, mentions.variables[i])->fixed;
        text_printf(&text, "%s %s is %s", i ? " and" : ", but", mentions.variables[i]->name,
                    placeholder(builder->arena, i, values[i]->type));
    }
    if (!mentions.count)
        text_add(&text, ", which does not hold");
    locate(builder, requirement->span);
    build_check(builder, holds, text.chars, mentions.count, values);
}

static void check_over(Builder *builder, StubValues *values) {
    Body *body = builder->body;
    Inst *total = ir_real(body, SCALAR_F64, 1);
    for (int axis = 0; axis < builder->kernel->over.count; axis++) {
        Inst *extent = build_scalar(builder, builder->kernel->over.items[axis].extent);
        extent = ir_with(body, OP_MAX, extent, 0);
        values->over[axis] = count_steps(body, &builder->kernel->over.items[axis], extent);
        total = ir_binary(body, OP_MULTIPLY, total, ir_convert(body, SCALAR_F64, extent));
    }
    body->site = NULL;
    refuse_unless(builder, ir_binary(body, OP_LESS, total, ir_real(body, SCALAR_F64, EXTENT_LIMIT)),
                  total, builder->kernel->is_tiled ? "`tiles` covers" : "`over` covers",
                  "indices, which is more than 2^56");
}

static Inst *check_sized_array(Builder *builder, const Variable *array, StubValues *values) {
    Body *body = builder->body;
    if (array->kind == VARIABLE_SHARED)
        list_push(builder->arena, &values->shared_shapes, values->shared);
    const char *name = arena_printf(builder->arena, "array `%s` would", array->name);
    Inst *bytes = ir_i64(body, array->type->element->size);
    LIST_EACH (item, &array->extents) {
        Inst *extent = build_scalar(builder, *item);
        if (array->kind == VARIABLE_SHARED)
            list_push(builder->arena, &values->shared_shapes, extent);
        locate(builder, array->span);
        refuse_unless(builder, ir_with(body, OP_BELOW, extent, NARROW_LIMIT), extent,
                      arena_printf(builder->arena, "%s have extent", name),
                      "which is out of range");
        bytes = ir_binary(body, OP_MULTIPLY, bytes, extent);
        refuse_unless(builder, ir_with(body, OP_BELOW, bytes, NARROW_LIMIT), bytes,
                      arena_printf(builder->arena, "%s have a size in bytes of at least", name),
                      "which no device has");
    }
    return array->kind == VARIABLE_SHARED ? sized_array_bytes(builder, array) : ir_i64(body, 0);
}

void build_argument_checks(Builder *builder) {
    bind_values(builder, &(Assumptions){0});
    check_parameters(builder);
    const Kernel *kernel = builder->kernel;
    Inst *(*shapes)[MAX_RANK] = (Inst * (*)[MAX_RANK])
        NEW_ARRAY(builder->arena, Inst *, kernel->parameters.count * MAX_RANK);
    bind_shapes(builder, shapes);
    builder->sizing = builder->frame;
    // An extent such as `n / width` may rely on a requirement.
    LIST_EACH (requirement, &kernel->requirements)
        check_requirement(builder, *requirement);
    compare_extents(builder, &kernel->parameters, shapes);
    builder->sizing = NULL;
}

void build_stub_checks(Body *stub, const Program *program, const Body *built, StubValues *values) {
    Frame frame = {0};
    const Kernel *kernel = stub->kernel;
    Builder builder = {stub->arena, stub, program, kernel, &frame, .on_host = true};
    build_argument_checks(&builder);
    builder.sizing = &frame;
    stub->site = NULL;
    if (kernel->geometry == GEOMETRY_OVER)
        check_over(&builder, values);
    else
        build_geometry(&builder, values->grid);
    for (int axis = 0; axis < MAX_GRID_RANK; axis++)
        values->block[axis] = builder.block[axis];
    values->shared = ir_i64(stub, built->fixed_shared);
    LIST_EACH (array, &built->sized_arrays)
        values->shared =
            ir_binary(stub, OP_ADD, values->shared, check_sized_array(&builder, *array, values));
    stub->site = NULL;
}

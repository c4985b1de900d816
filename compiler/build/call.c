// Inlines calls.
#include "build/builder.h"

static bool is_bare_extent(const Expr *extent) {
    return extent->kind == EXPR_VARIABLE && extent->variable->kind == VARIABLE_EXTENT;
}

static const char *describe_extent(Builder *builder, const Parameter *parameter, int axis) {
    const char *name = parameter->variable->name;
    if (parameter->extents.count == 1)
        return arena_printf(builder->arena, "`%s`", name);
    return arena_printf(builder->arena, "axis %d of `%s`", axis, name);
}

// Where a name got its value, as the end of a sentence.
static const char *describe_origin(Builder *builder, const ParameterList *parameters,
                                   const Expr *extent) {
    LIST_EACH (parameter, parameters)
        for (int axis = 0; is_bare_extent(extent) && axis < parameter->extents.count; axis++) {
            const Expr *other = parameter->extents.items[axis];
            if (is_bare_extent(other) && other->variable == extent->variable)
                return arena_printf(builder->arena, ", from %s",
                                    describe_extent(builder, parameter, axis));
        }
    return "";
}

static const char *describe_mismatch(Builder *builder, const ParameterList *parameters,
                                     const Parameter *parameter, int axis) {
    Arena *arena = builder->arena;
    const Expr *extent = parameter->extents.items[axis];
    const char *wanted = extent->kind == EXPR_CONSTANT
                             ? "it must be"
                             : arena_printf(arena, "%s is", quote(builder, extent->span));
    return arena_printf(
        arena, "%s has extent %s, but %s %s%s", describe_extent(builder, parameter, axis),
        placeholder(arena, 0, SCALAR_I64), wanted, placeholder(arena, 1, SCALAR_I64),
        describe_origin(builder, parameters, extent));
}

void name_extents(Builder *builder, const ParameterList *parameters, Inst *(*actual)[MAX_RANK]) {
    for (int i = 0; i < parameters->count; i++)
        for (int axis = 0; axis < parameters->items[i].extents.count; axis++) {
            const Expr *extent = parameters->items[i].extents.items[axis];
            if (is_bare_extent(extent) && !bound_place(builder, extent->variable))
                bind_place(builder, extent->variable,
                           (Place){.element = extent->type, .fixed = actual[i][axis]});
        }
}

void compare_extents(Builder *builder, const ParameterList *parameters, Inst *(*actual)[MAX_RANK]) {
    for (int i = 0; i < parameters->count; i++)
        for (int axis = 0; axis < parameters->items[i].extents.count; axis++) {
            Inst *given = actual[i][axis];
            Inst *wanted = build_scalar(builder, parameters->items[i].extents.items[axis]);
            if (wanted == given)
                continue;
            builder->body->site = builder->frame->call;
            build_check(builder, ir_binary(builder->body, OP_EQUAL, given, wanted),
                        describe_mismatch(builder, parameters, &parameters->items[i], axis), 2,
                        (Inst *[]){given, wanted});
            actual[i][axis] = wanted;
        }
}

static Place pass_value(Builder *builder, const Type *type, const Value *value) {
    if (type->kind == TYPE_FUNCTION)
        return (Place){.element = type, .fixed = value->lanes[0]};
    Place place = new_local(builder, type, NULL);
    write_place(builder, place, value);
    return place;
}

static Place build_argument(Builder *builder, const TypeParameter *parameter, const Expr *expr) {
    if (parameter->access == ACCESS_VALUE) {
        Value value = build_value(builder, expr);
        return pass_value(builder, parameter->type, &value);
    }
    Place place = build_place(builder, expr);
    bool is_view = parameter->type->kind == TYPE_VIEW;
    return is_view
               ? without_absent(builder, with_rank(builder, place, (int)parameter->type->length))
               : place;
}

static void inline_function(Builder *builder, const Function *function, const Place *arguments,
                            Place result) {
    Body *body = builder->body;
    for (const Frame *frame = builder->frame; frame; frame = frame->caller)
        if (frame->function == function) {
            build_check(builder, ir_bool(body, false),
                        arena_printf(builder->arena, "`%s` calls itself through a function value",
                                     function->name),
                        0, NULL);
            return;
        }
    if (builder->too_large)
        return;
    Frame frame = {function, builder->frame, body->site, .result = result};
    builder->frame = &frame;
    const ParameterList *parameters = &function->parameters;
    Inst *(*actual)[MAX_RANK] =
        (Inst * (*)[MAX_RANK]) NEW_ARRAY(builder->arena, Inst *, parameters->count * MAX_RANK);
    for (int i = 0; i < parameters->count; i++) {
        bind_place(builder, parameters->items[i].variable, arguments[i]);
        for (int axis = 0; axis < parameters->items[i].extents.count; axis++)
            actual[i][axis] = arguments[i].axes[axis].extent;
    }
    name_extents(builder, parameters, actual);
    compare_extents(builder, parameters, actual);
    LIST_EACH (parameter, parameters)
        check_formula_lasts(builder, parameter->variable);
    show_parameters(builder, parameters);
    Open block = ir_block(body);
    frame.exit = block.inst;
    build_statement(builder, function->body);
    ir_close(body, block);
    builder->frame = frame.caller;
    body->site = frame.call;
}

// Which function runs is a chain of tests, which folds away where the value is known.
static void inline_candidates(Builder *builder, const Type *type, Inst *chosen,
                              const Place *arguments, Place result) {
    Body *body = builder->body;
    const Candidates *candidates = program_candidates(builder->program, type);
    int count = candidates ? candidates->functions.count : 0;
    Region *outside = body->region;
    for (int i = 0; i < count; i++) {
        Inst *is_this = i + 1 == count ? ir_bool(body, true) : ir_with(body, OP_EQUAL, chosen, i);
        if (is_this == ir_bool(body, false))
            continue;
        Open branch = ir_if(body, is_this);
        inline_function(builder, candidates->functions.items[i], arguments, result);
        if (is_this == ir_bool(body, true))
            break;
        ir_else(body, branch);
    }
    body->region = outside;
}

static Value call_once(Builder *builder, const Expr *expr, Inst *chosen, const Place *arguments) {
    const Expr *callee = expr->call.callee;
    Place result = new_local(builder, callee->type->element, NULL);
    locate(builder, expr->span);
    int held = builder->held.count;
    if (chosen)
        inline_candidates(builder, callee->type, chosen, arguments, result);
    else
        inline_function(builder, callee->function, arguments, result);
    release_locals(builder, held);
    return read_place(builder, result);
}

static Value call_for_each_lane(Builder *builder, const Expr *expr, Inst *chosen, Place *places) {
    const ExprList *arguments = &expr->call.arguments;
    Value *vectors = NEW_ARRAY(builder->arena, Value, arguments->count);
    for (int i = 0; i < arguments->count; i++)
        vectors[i] = build_value(builder, arguments->items[i]);
    Value result = {.count = lane_count(expr->type)};
    for (int lane = 0; lane < result.count; lane++) {
        for (int i = 0; i < arguments->count; i++) {
            Value value = scalar_value(vectors[i].lanes[vectors[i].count == 1 ? 0 : lane]);
            places[i] = pass_value(builder, type_scalar(value.lanes[0]->type), &value);
        }
        result.lanes[lane] = call_once(builder, expr, chosen, places).lanes[0];
    }
    return result;
}

Value build_call(Builder *builder, const Expr *expr) {
    const Expr *callee = expr->call.callee;
    Inst *chosen = callee->kind == EXPR_FUNCTION ? NULL : build_scalar(builder, callee);
    Place *places = NEW_ARRAY(builder->arena, Place, expr->call.arguments.count);
    if (expr->call.lanewise)
        return call_for_each_lane(builder, expr, chosen, places);
    for (int i = 0; i < expr->call.arguments.count; i++)
        places[i] = build_argument(builder, &callee->type->parameters.items[i],
                                   expr->call.arguments.items[i]);
    return call_once(builder, expr, chosen, places);
}

Body *build_function(Arena *arena, const Program *program, const Function *function) {
    const Kernel *nobody = NEW(arena, Kernel, .name = function->name);
    Builder builder = {arena, body_new(arena, nobody), program, nobody, &(Frame){0}};
    const Type *type = function->type->element;
    int count = function->parameters.count;
    Place *places = NEW_ARRAY(arena, Place, count + 1);
    for (int i = 0; i <= count; i++) {
        Memory *memory = ir_memory(builder.body, SPACE_GLOBAL, type->size, type->size);
        memory->parameter = i;
        memory->written = i == count;
        places[i] = place_in(&builder, memory, type);
        if (i == count)
            break;
        Value argument = read_place(&builder, places[i]);
        places[i] = pass_value(&builder, type, &argument);
    }
    Place result = new_local(&builder, type, NULL);
    inline_function(&builder, function, places, result);
    Value value = read_place(&builder, result);
    write_place(&builder, places[count], &value);
    return builder.body;
}

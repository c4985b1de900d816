// Launches a kernel from a pipeline, through the kernel's own stub, which checks the arguments.
#include "expand/expander.h"

#include "build/chooser.h"

#include <kiln/abi.h>
#include <stddef.h>

enum { GEOMETRY_MEMBERS = sizeof(kiln_geometry) / sizeof(int64_t) };

static bool any_uses(Arena *arena, const ExprList *expressions, const Variable *variable) {
    LIST_EACH (expr, expressions)
        if (uses_variable(arena, *expr, variable))
            return true;
    return false;
}

static bool note_sized_array(Visitor *visitor, const Stmt *stmt) {
    VariableSearch *search = visitor->context;
    search->found |= stmt->kind == STMT_DECLARE &&
                     any_uses(visitor->arena, &stmt->declare.variable->extents, search->variable);
    return true;
}

// What the kernel's stub works out from this parameter, or NULL.
static const char *host_use(Arena *arena, const Kernel *kernel, const Variable *variable) {
    VariableSearch search = {variable, false};
    visit_stmt(&(Visitor){arena, NULL, note_sized_array, &search}, kernel->body);
    LIST_EACH (parameter, &kernel->parameters)
        search.found |= any_uses(arena, &parameter->extents, variable);
    if (search.found)
        return "an extent";
    LIST_EACH (axis, &kernel->over)
        search.found |= uses_variable(arena, axis->extent, variable);
    if (search.found || any_uses(arena, &kernel->grid, variable) ||
        any_uses(arena, &kernel->block, variable))
        return "the geometry";
    return any_uses(arena, &kernel->requirements, variable) ? "a requirement" : NULL;
}

static const Operand *brought_to_host(Expander *expander, const Kernel *kernel,
                                      const Operand *operand, const char *use) {
    const char *outer = expander->need;
    expander->need = arena_printf(expander->arena, "%s of `%s`", use, kernel->name);
    Value value = wait_for(expander, stored(expander, operand, NULL));
    expander->need = outer;
    return host_operand(expander, operand->element, &value, operand->span);
}

static const Operand *prepare_input(Expander *expander, const Kernel *kernel,
                                    const Parameter *parameter, const Operand *operand) {
    if (operand->kind == OPERAND_HOST || parameter->access > ACCESS_IN)
        return operand;
    const char *use =
        parameter->access ? NULL : host_use(expander->arena, kernel, parameter->variable);
    if (use)
        return brought_to_host(expander, kernel, operand, use);
    if (kernel->fast_math && !kernel->is_statement && is_precise(operand))
        return stored(expander, operand,
                      arena_printf(expander->arena, "`%s` has `math: fast`", kernel->name));
    return operand;
}

// A plain buffer that overlaps a written one is the stub's to refuse, or to allow.
static const Operand *protect_input(Expander *expander, const Kernel *kernel,
                                    const Arguments *arguments, int position) {
    const Operand *operand = arguments->items[position];
    Access access = kernel->parameters.items[position].access;
    if (kernel->is_serial || access > ACCESS_IN ||
        (access == ACCESS_IN && operand->kind == OPERAND_STORED && !kernel->is_statement))
        return operand;
    for (int i = 0; i < arguments->count; i++)
        if (kernel->parameters.items[i].access > ACCESS_IN)
            operand = kept_apart(expander, operand, arguments->items[i], kernel->is_statement);
    return operand;
}

// The stub never looks at the value of a parameter with a feed, so a stand-in will do.
static Inst *argument_record(Expander *expander, const Parameter *parameter,
                             const Operand *operand) {
    Body *body = expander->body;
    const Type *type = parameter->element;
    if (parameter->access || parameter->extents.count)
        return buffer_record(expander, operand);
    Value value = {.count = 0};
    if (operand->kind == OPERAND_HOST)
        value = read_place(&expander->builder, operand->place);
    if (type->kind == TYPE_SCALAR && scalar_is_integer(type->scalar)) {
        Place record = new_record(expander, type, sizeof(kiln_rt_integer));
        store_in_record(expander, record, offsetof(kiln_rt_integer, bits),
                        value.count ? ir_convert(body, SCALAR_I64, value.lanes[0])
                                    : ir_i64(body, 0));
        store_in_record(expander, record, offsetof(kiln_rt_integer, is_signed),
                        ir_i64(body, scalar_is_signed(type->scalar)));
        return pointer_to(expander, record);
    }
    Place record = new_record(expander, type, type->size);
    if (operand->kind == OPERAND_HOST)
        write_place(&expander->builder, record, &value);
    else if (type->kind == TYPE_FUNCTION)
        clear_place(&expander->builder, record);
    return pointer_to(expander, record);
}

static const char *describe_launch(Expander *expander, const Kernel *kernel,
                                   const Arguments *arguments) {
    Text text = {.arena = expander->arena};
    for (int i = 0; i < arguments->count; i++) {
        const Operand *operand = arguments->items[i];
        const Parameter *parameter = &kernel->parameters.items[i];
        const char *given = quote(&expander->builder, operand->span);
        if (operand->kind == OPERAND_COMPUTED)
            text_printf(&text, "%sfuses %s as `%s`", text.length ? "; " : "",
                        quote(&expander->builder, operand->formula->span),
                        parameter->variable->name);
        else if (operand->kind == OPERAND_DRAIN && operand->inputs.items[1].operand->formula)
            text_printf(&text, "%sstores %s", text.length ? "; " : "",
                        quote(&expander->builder, operand->inputs.items[1].operand->formula->span));
        else if (operand->kind == OPERAND_STORED && parameter->access == ACCESS_VALUE)
            text_printf(&text, "%sreads %s on the device", text.length ? "; " : "", given);
    }
    return text_string(&text);
}

static void call_stub(Expander *expander, const Kernel *kernel, const Arguments *arguments,
                      Inst *const *geometry, const char *remark) {
    int64_t word = sizeof(uint64_t);
    Place pointers = new_record(expander, NULL, word * (arguments->count + 1));
    for (int i = 0; i < arguments->count; i++)
        store_in_record(
            expander, pointers, i * word,
            argument_record(expander, &kernel->parameters.items[i], arguments->items[i]));
    if (geometry) {
        Place record = new_record(expander, NULL, sizeof(kiln_geometry));
        for (int i = 0; i < GEOMETRY_MEMBERS; i++)
            store_in_record(expander, record, i * word, geometry[i]);
        store_in_record(expander, pointers, arguments->count * word, pointer_to(expander, record));
    }
    Inst *pointer = pointer_to(expander, pointers);
    HostCall call = {
        .kernel = kernel, .label = kernel->is_statement ? "kernel" : "launch", .remark = remark};
    call_step(expander, call, 1, &pointer);
}

// Copies of two written buffers would hide from the stub that they overlap, so those stay.
static bool needs_dense_rows(const Kernel *kernel, const Arguments *arguments, int position) {
    const Parameter *parameters = kernel->parameters.items;
    const Operand *operand = arguments->items[position];
    Access access = parameters[position].access;
    for (int i = 0; access > ACCESS_IN && i < arguments->count; i++)
        if (i != position && parameters[i].access > ACCESS_IN &&
            may_overlap(operand, arguments->items[i]))
            return false;
    return access != ACCESS_VALUE && !parameters[position].strided &&
           operand->layout >= LAYOUT_UNSURE;
}

void launch(Expander *expander, const Kernel *kernel, Arguments arguments, Inst *const *geometry,
            const char *remark) {
    for (int i = 0; i < arguments.count; i++)
        arguments.items[i] =
            prepare_input(expander, kernel, &kernel->parameters.items[i], arguments.items[i]);
    if (!remark)
        remark = describe_launch(expander, kernel, &arguments);
    for (int i = 0; i < arguments.count; i++)
        arguments.items[i] = protect_input(expander, kernel, &arguments, i);
    kernel = fuse(expander, kernel, &arguments);
    Arguments passed = {0};
    for (int i = 0; i < arguments.count; i++) {
        const Operand *operand = arguments.items[i];
        if (kernel->parameters.items[i].access > ACCESS_IN)
            forget_mirror(expander, operand);
        if (needs_dense_rows(kernel, &arguments, i))
            operand = arranged(expander, operand, operand->rank, operand->shape, true);
        list_push(expander->arena, &passed, operand);
    }
    call_stub(expander, kernel, &passed, geometry, remark);
    for (int i = 0; i < arguments.count; i++)
        if (kernel->parameters.items[i].access > ACCESS_IN && passed.items[i] != arguments.items[i])
            put_back(expander, arguments.items[i], passed.items[i]);
}

const Operand *argument_operand(Expander *expander, const Parameter *parameter, const Expr *expr) {
    if (parameter->extents.count)
        return array_operand(expander, expr);
    return parameter->access > ACCESS_IN ? place_operand(expander, expr)
                                         : value_operand(expander, expr);
}

typedef struct Launch {
    Arguments arguments;
    Inst *const *geometry; // or NULL
    Span span;
} Launch;

static void start_launch(Expander *expander, const Kernel *kernel, Launch call) {
    if (kernel->geometry == GEOMETRY_PIPELINE)
        inline_pipeline(expander, kernel, call.arguments, call.span);
    else
        launch(expander, kernel, call.arguments, call.geometry, NULL);
}

static void start_instance(Builder *builder, const Kernel *instance, void *context) {
    Expander *expander = (Expander *)builder;
    const Launch *shared = context;
    Launch call = {.geometry = shared->geometry, .span = shared->span};
    LIST_EACH (argument, &shared->arguments)
        list_push(expander->arena, &call.arguments, *argument);
    int held = expander->held.count;
    add_remark(expander, "where", spell_sizes(expander->arena, &instance->sizes));
    start_launch(expander, instance, call);
    release_scratch(expander, held);
}

static void choose_instance(Expander *expander, const Kernel *chooser, Launch call) {
    Inst **values = NEW_ARRAY(expander->arena, Inst *, chooser->sizes.count);
    for (int i = 0; i < chooser->sizes.count; i++) {
        const SizeParameter *size = &chooser->sizes.items[i];
        const Operand **given = &call.arguments.items[size->parameter];
        if (size->axis == SIZE_IS_VALUE && (*given)->kind != OPERAND_HOST)
            *given = brought_to_host(expander, chooser, *given, "a size");
        values[i] = size->axis == SIZE_IS_VALUE
                        ? ir_convert(expander->body, SCALAR_I64,
                                     read_place(&expander->builder, (*given)->place).lanes[0])
                        : (*given)->shape[size->axis];
    }
    locate(&expander->builder, call.span);
    build_chooser(&expander->builder, chooser, values,
                  arena_printf(expander->arena, "`%s` ", chooser->name), start_instance, &call);
}

void expand_launch(Expander *expander, const Expr *expr) {
    const ExprList *operands = &expr->array.operands;
    const Expr *call = operands->items[0];
    const Kernel *kernel = call->call.callee->function->kernel;
    int count = call->call.arguments.count;
    Arguments arguments = {NEW_ARRAY(expander->arena, const Operand *, count), count, count};
    for (int i = 0; i < count; i++)
        arguments.items[i] =
            argument_operand(expander, &kernel->parameters.items[i], call->call.arguments.items[i]);
    Inst *geometry[GEOMETRY_MEMBERS];
    for (int i = 1; i < operands->count; i++)
        geometry[i - 1] = host_size(expander, operands->items[i], "the geometry");
    (kernel->is_chooser ? choose_instance : start_launch)(
        expander, kernel, (Launch){arguments, operands->count > 1 ? geometry : NULL, expr->span});
}

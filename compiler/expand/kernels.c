// Writes the kernels that a pipeline's statements become. A whole-array statement is a kernel that
// copies, with the right side fused into it. Scalar statements run on one thread.
#include "expand/expander.h"

static Expr *new_expr(Expander *expander, Expr expr) {
    if (!expr.span.file)
        expr.span = expander->statement->span;
    return arena_copy(expander->arena, &expr, sizeof expr);
}

static Expr *constant(Expander *expander, uint64_t value) {
    return new_expr(expander,
                    (Expr){EXPR_CONSTANT, type_scalar(SCALAR_I64), .constant.bits = value});
}

static Variable *new_variable(Expander *expander, const char *name, VariableKind kind,
                              const Type *type) {
    return NEW(expander->arena, Variable, name, expander->statement->span, kind, type);
}

static Expr *use(Expander *expander, const Variable *variable) {
    return new_expr(expander,
                    (Expr){EXPR_VARIABLE, variable->type, .variable = (Variable *)variable});
}

static Expr *assignment(Expander *expander, Expr *target, const Expr *value) {
    return new_expr(expander, (Expr){EXPR_ASSIGN, target->type, .assign = {target, (Expr *)value}});
}

Expr *assignment_to(Expander *expander, const Variable *variable, const Expr *value) {
    return assignment(expander, use(expander, variable), value);
}

const Type *array_type(Expander *expander, const Type *element, int rank) {
    return rank ? type_view(expander->builder.program->types, element, rank) : element;
}

Parameter new_parameter(Expander *expander, const char *name, Access access, const Type *element,
                        int rank, Inst *const *shape) {
    Parameter parameter = {new_variable(expander, name,
                                        access ? VARIABLE_REFERENCE : VARIABLE_LOCAL,
                                        array_type(expander, element, rank)),
                           "", access, element};
    for (int axis = 0; axis < rank; axis++)
        list_push(expander->arena, &parameter.extents,
                  shape && shape[axis]->op == OP_CONSTANT
                      ? constant(expander, shape[axis]->bits)
                      : use(expander,
                            new_variable(expander, "n", VARIABLE_EXTENT, type_scalar(SCALAR_I64))));
    return parameter;
}

// It starts as a kernel of one thread, with nothing to do.
static Kernel *new_kernel(Expander *expander, Text *key) {
    const Kernel *pipeline = activation(expander)->pipeline;
    Span span = expander->statement->span;
    const char *name = arena_printf(expander->arena, "%s_line%d", pipeline->instance_name,
                                    span_position(span).line);
    Kernel *kernel =
        NEW(expander->arena, Kernel, name, name, .span = span, .geometry = GEOMETRY_GRID,
            .is_serial = true, .is_statement = true, .fast_math = pipeline->fast_math,
            .unchecked = pipeline->unchecked, .body = NEW(expander->arena, Stmt, STMT_BLOCK, span));
    list_push(expander->arena, &kernel->grid, constant(expander, 1));
    list_push(expander->arena, &kernel->block, constant(expander, 1));
    text_printf(key, "%p %u;", (const void *)pipeline, span.start);
    return kernel;
}

static void add_statement(Expander *expander, Kernel *kernel, Expr *expr) {
    list_push(expander->arena, &kernel->body->block,
              NEW(expander->arena, Stmt, STMT_EXPRESSION, expr->span, .expression = expr));
}

// `column` is the index on an axis that follows those of `over`, or NULL.
static Expr *element_at_index(Expander *expander, const Kernel *kernel, int position,
                              const Variable *column) {
    const Parameter *parameter = &kernel->parameters.items[position];
    int rank = parameter->extents.count;
    Expr *place = use(expander, parameter->variable);
    for (int axis = 0; axis < rank; axis++) {
        const Variable *index =
            column && axis == rank - 1 ? column : kernel->over.items[axis].index;
        place = new_expr(expander, (Expr){EXPR_INDEX,
                                          array_type(expander, parameter->element, rank - axis - 1),
                                          .subscript = {place, use(expander, index)}});
    }
    return place;
}

static void add_extent_to_key(Text *key, const Expr *extent) {
    text_printf(key, " %lld",
                extent->kind == EXPR_CONSTANT ? (long long)extent->constant.bits : -1);
}

// Gives its index.
static const Variable *add_axis(Expander *expander, Kernel *kernel, Expr *extent) {
    static const char *const indices[MAX_RANK] = {"i", "j", "k", "l"};
    Variable *index =
        new_variable(expander, indices[kernel->over.count], VARIABLE_INDEX, extent->type);
    list_push(expander->arena, &kernel->over, (OverAxis){index, extent});
    kernel->geometry = GEOMETRY_OVER;
    kernel->is_serial = false;
    kernel->grid = kernel->block = (ExprList){0};
    return index;
}

// Has the kernel's body run for each `column` below the extent.
static void loop_over(Expander *expander, Kernel *kernel, Variable *column, Expr *extent) {
    Arena *arena = expander->arena;
    Span span = kernel->span;
    Expr *within =
        new_expr(expander, (Expr){EXPR_BINARY, type_scalar(SCALAR_BOOL),
                                  .binary = {BINARY_LESS, use(expander, column), extent}});
    Expr *next = new_expr(
        expander, (Expr){EXPR_BINARY, column->type,
                         .binary = {BINARY_ADD, use(expander, column), constant(expander, 1)}});
    Stmt *loop = NEW(arena, Stmt, STMT_LOOP, span,
                     .loop = {within, assignment_to(expander, column, next), kernel->body});
    kernel->body = NEW(arena, Stmt, STMT_BLOCK, span);
    list_push(arena, &kernel->body->block,
              NEW(arena, Stmt, STMT_DECLARE, span, .declare = {column, constant(expander, 0)}));
    list_push(arena, &kernel->body->block, loop);
}

static bool is_read_by_any(const Assignments *assignments, const Operand *target) {
    LIST_EACH (item, assignments)
        if (may_overlap(item->value, target))
            return true;
    return false;
}

// Its parameters are each target and then its value.
static const Kernel *copy_kernel(Expander *expander, const Assignments *assignments, bool by_rows) {
    Arena *arena = expander->arena;
    Text key = {.arena = arena};
    Kernel *kernel = new_kernel(expander, &key);
    ExprList stores = {0};
    Variable *column =
        by_rows ? new_variable(expander, NULL, VARIABLE_LOCAL, type_scalar(SCALAR_I64)) : NULL;
    LIST_EACH (item, assignments) {
        const Operand *target = item->target;
        int position = kernel->parameters.count;
        // Two buffers may be the same only where no loop touches them, so it is passed once.
        Access access = by_rows && is_read_by_any(assignments, target) ? ACCESS_INOUT : ACCESS_OUT;
        Parameter to = new_parameter(expander, span_excerpt(arena, target->span), access,
                                     target->element, target->rank, target->shape);
        Parameter from =
            new_parameter(expander, "value", ACCESS_IN, target->element, target->rank, NULL);
        to.strided = target->layout >= LAYOUT_UNSURE;
        from.extents = to.extents = position ? kernel->parameters.items[0].extents : to.extents;
        list_push(arena, &kernel->parameters, to);
        list_push(arena, &kernel->parameters, from);
        text_printf(&key, "copy %p %d %d %d", (const void *)to.variable->type, to.strided, access,
                    by_rows);
        for (int axis = 0; !position && axis < to.extents.count; axis++) {
            add_extent_to_key(&key, to.extents.items[axis]);
            if (axis < to.extents.count - by_rows)
                add_axis(expander, kernel, to.extents.items[axis]);
        }
        Variable *value = new_variable(expander, NULL, VARIABLE_LOCAL, target->element);
        list_push(
            arena, &kernel->body->block,
            NEW(arena, Stmt, STMT_DECLARE, value->span,
                .declare = {value, element_at_index(expander, kernel, position + 1, column)}));
        list_push(arena, &stores,
                  assignment(expander, element_at_index(expander, kernel, position, column),
                             use(expander, value)));
    }
    LIST_EACH (store, &stores)
        add_statement(expander, kernel, *store);
    if (by_rows)
        loop_over(expander, kernel, column,
                  kernel->parameters.items[0].extents.items[kernel->over.count]);
    return remembered(expander, &key, kernel);
}

// Its parameters are the whole, the indices, and then the value.
static const Kernel *selection_kernel(Expander *expander, const Selection *selection) {
    Arena *arena = expander->arena;
    const Operand *whole = selection->whole;
    Text key = {.arena = arena};
    Kernel *kernel = new_kernel(expander, &key);
    Parameter to = new_parameter(expander, span_excerpt(arena, whole->span), ACCESS_INOUT,
                                 whole->element, whole->rank, whole->shape);
    to.strided = whole->layout >= LAYOUT_UNSURE;
    list_push(arena, &kernel->parameters, to);
    text_printf(&key, "select %p %d", (const void *)to.variable->type, to.strided);
    Expr *place = use(expander, to.variable);
    place->span = whole->span;
    ExprList extents = {0};
    for (int axis = 0; axis < whole->rank; axis++) {
        const Operand *given = selection->indices[axis];
        Expr *extent = to.extents.items[axis];
        const Variable *index;
        if (given) {
            Parameter parameter =
                new_parameter(expander, "index", ACCESS_VALUE, given->element, 0, NULL);
            list_push(arena, &kernel->parameters, parameter);
            text_printf(&key, " at %p", (const void *)given->element);
            index = parameter.variable;
        } else {
            list_push(arena, &extents, extent);
            index = add_axis(expander, kernel, extent);
        }
        add_extent_to_key(&key, extent);
        place =
            new_expr(expander, (Expr){EXPR_INDEX,
                                      array_type(expander, whole->element, whole->rank - axis - 1),
                                      selection->span, .subscript = {place, use(expander, index)}});
    }
    Parameter from =
        new_parameter(expander, "value", ACCESS_IN, whole->element, extents.count, NULL);
    from.extents = extents;
    list_push(arena, &kernel->parameters, from);
    add_statement(
        expander, kernel,
        assignment(expander, place,
                   element_at_index(expander, kernel, kernel->parameters.count - 1, NULL)));
    return remembered(expander, &key, kernel);
}

void store_in_selection(Expander *expander, const Selection *selection, const Operand *value) {
    Arguments arguments = {0};
    list_push(expander->arena, &arguments, selection->whole);
    for (int axis = 0; axis < MAX_RANK; axis++)
        if (selection->indices[axis])
            list_push(expander->arena, &arguments, selection->indices[axis]);
    list_push(expander->arena, &arguments, value);
    const char *remark = describe_assignment(expander, &(Assignment){selection->whole, value});
    launch(expander, selection_kernel(expander, selection), arguments, NULL,
           arena_printf(expander->arena, "%s, to an index that it reads on the device", remark));
}

typedef struct Scatterer {
    Expander *expander;
    Kernel *kernel;
    Arguments arguments;
    Text key;
    ExprList extents; // of `over`
} Scatterer;

static Expr *pass_indexed(Scatterer *scatterer, const Operand *array, Access access) {
    Expander *expander = scatterer->expander;
    Parameter parameter = new_parameter(expander, span_excerpt(expander->arena, array->span),
                                        access, array->element, array->rank, array->shape);
    parameter.strided = array->layout >= LAYOUT_UNSURE;
    list_push(expander->arena, &scatterer->kernel->parameters, parameter);
    list_push(expander->arena, &scatterer->arguments, array);
    text_printf(&scatterer->key, " %p %d", (const void *)parameter.variable->type,
                parameter.strided);
    LIST_EACH (extent, &parameter.extents)
        add_extent_to_key(&scatterer->key, *extent);
    Expr *whole = use(expander, parameter.variable);
    whole->span = array->span;
    return whole;
}

// Gives a variable with the element at the index of `over`.
static Expr *pass_each(Scatterer *scatterer, const Operand *array) {
    Expander *expander = scatterer->expander;
    Kernel *kernel = scatterer->kernel;
    Parameter parameter =
        new_parameter(expander, "value", ACCESS_IN, array->element, array->rank, array->shape);
    for (int axis = kernel->over.count; axis < array->rank; axis++) {
        add_axis(expander, kernel, parameter.extents.items[axis]);
        add_extent_to_key(&scatterer->key, parameter.extents.items[axis]);
        scatterer->extents = parameter.extents;
    }
    parameter.extents = scatterer->extents;
    list_push(expander->arena, &kernel->parameters, parameter);
    list_push(expander->arena, &scatterer->arguments, array);
    text_printf(&scatterer->key, " %p", (const void *)parameter.variable->type);
    Variable *element = new_variable(expander, NULL, VARIABLE_LOCAL, array->element);
    list_push(expander->arena, &kernel->body->block,
              NEW(expander->arena, Stmt, STMT_DECLARE, element->span,
                  .declare = {element, element_at_index(expander, kernel,
                                                        kernel->parameters.count - 1, NULL)}));
    return use(expander, element);
}

// The index is 0 on the other axes.
static Expr *indexed_on(Expander *expander, Expr *place, Expr *const *indices, unsigned axes,
                        Span span) {
    const Type *element = place->type->element;
    for (int axis = 0, rank = (int)place->type->length; axis < rank; axis++)
        place = new_expr(
            expander,
            (Expr){EXPR_INDEX, array_type(expander, element, rank - axis - 1), span,
                   .subscript = {place, axes >> axis & 1 ? indices[axis] : constant(expander, 0)}});
    return place;
}

void launch_scatter(Expander *expander, const Scatter *scatter, const char *remark) {
    Arena *arena = expander->arena;
    Scatterer scatterer = {expander, .key = {.arena = arena}};
    Kernel *kernel = scatterer.kernel = new_kernel(expander, &scatterer.key);
    Expr *whole = pass_indexed(&scatterer, scatter->whole, ACCESS_INOUT);
    Expr *indices[MAX_RANK] = {0};
    unsigned axes = 0;
    for (int axis = 0; axis < MAX_RANK; axis++)
        if (scatter->indices[axis]) {
            indices[axis] = pass_each(&scatterer, scatter->indices[axis]);
            axes |= 1U << axis;
        }
    Expr *value = pass_each(&scatterer, scatter->value);
    Expr *place = indexed_on(expander, whole, indices, axes, scatter->span);
    Expr *store = assignment(expander, place, value);
    if (scatter->is_atomic) {
        *store = (Expr){EXPR_PRIMITIVE,
                        scatter->atomic == PRIMITIVE_ATOMIC_STORE ? type_void() : place->type,
                        scatter->span, .primitive.which = scatter->atomic};
        list_push(arena, &store->primitive.arguments, place);
        list_push(arena, &store->primitive.arguments, value);
    }
    Stmt *stmt = NEW(arena, Stmt, STMT_EXPRESSION, store->span, .expression = store);
    if (scatter->mask)
        stmt = NEW(arena, Stmt, STMT_IF, store->span,
                   .branch = {pass_each(&scatterer, scatter->mask), stmt});
    if (scatter->claims) {
        Expr *ticket = pass_each(&scatterer, scatter->tickets);
        Expr *claim = indexed_on(expander, pass_indexed(&scatterer, scatter->claims, ACCESS_IN),
                                 indices, scatter->claimed, scatter->span);
        Expr *is_last = new_expr(expander, (Expr){EXPR_BINARY, type_scalar(SCALAR_BOOL),
                                                  .binary = {BINARY_EQUAL, claim, ticket}});
        stmt = NEW(arena, Stmt, STMT_IF, store->span, .branch = {is_last, stmt});
    }
    list_push(arena, &kernel->body->block, stmt);
    text_printf(&scatterer.key, " scatter %u %u %u %d %d", scatter->span.start, axes,
                scatter->claimed, scatter->is_atomic, scatter->atomic);
    launch(expander, remembered(expander, &scatterer.key, kernel), scatterer.arguments, NULL,
           remark);
}

Assignment new_assignment(Expander *expander, const Operand *target, const Operand *value,
                          unsigned agreed) {
    const char *whole = quote(&expander->builder, target->span);
    value = stretched(expander, value, target->rank, target->shape, agreed, whole);
    if (is_transpose(target))
        return (Assignment){transposed(expander, target), transposed(expander, value)};
    return (Assignment){target, value};
}

const char *describe_assignment(Expander *expander, const Assignment *assignment) {
    const Operand *value = assignment->value;
    return arena_printf(expander->arena, "%s %s",
                        value->kind == OPERAND_COMPUTED ? "computes"
                        : value->kind == OPERAND_HOST   ? "stores"
                                                        : "copies",
                        quote(&expander->builder, value->span));
}

void launch_assignments(Expander *expander, const Assignments *assignments, bool by_rows,
                        const char *remark) {
    Arguments arguments = {0};
    LIST_EACH (item, assignments) {
        list_push(expander->arena, &arguments, item->target);
        list_push(expander->arena, &arguments, item->value);
    }
    launch(expander, copy_kernel(expander, assignments, by_rows), arguments, NULL, remark);
}

void assign(Expander *expander, const Operand *target, const Operand *value, const char *why) {
    Assignment only = new_assignment(expander, target, value, 0);
    const char *remark = describe_assignment(expander, &only);
    if (why)
        remark = arena_printf(expander->arena, "%s; not fused with what reads it, since %s", remark,
                              why);
    assign_together(expander, &(Assignments){&only, 1, 1}, remark);
}

typedef struct Capture {
    Expander *expander;
    Kernel *kernel;
    Arguments arguments;
    Table known, written;
} Capture;

static void capture_variable(Capture *capture, const Variable *variable, const Expr *expr) {
    Expander *expander = capture->expander;
    if (lists(&capture->known, variable))
        return;
    add_to(expander, &capture->known, variable);
    const Operand *operand = value_operand(expander, expr);
    Access access = operand->kind == OPERAND_HOST        ? ACCESS_VALUE
                    : lists(&capture->written, variable) ? ACCESS_INOUT
                                                         : ACCESS_IN;
    Parameter parameter =
        new_parameter(expander, NULL, access, operand->element, operand->rank, NULL);
    parameter.variable = (Variable *)variable;
    parameter.strided = operand->kind == OPERAND_STORED && operand->layout >= LAYOUT_UNSURE;
    list_push(expander->arena, &capture->kernel->parameters, parameter);
    list_push(expander->arena, &capture->arguments, operand);
}

static bool capture_node(Visitor *visitor, const Expr *expr) {
    Capture *capture = visitor->context;
    if (expr->kind == EXPR_ARRAY || expr->kind == EXPR_VARIABLE)
        capture_variable(capture, root_variable(expr), expr);
    else
        visit_guarded(capture->expander, visitor, expr);
    return false;
}

static bool note_own_variable(Visitor *visitor, const Stmt *stmt) {
    Capture *capture = visitor->context;
    if (stmt->kind != STMT_DECLARE)
        return true;
    add_to(capture->expander, &capture->known, stmt->declare.variable);
    return true;
}

static bool note_written(Visitor *visitor, const Expr *expr) {
    Capture *capture = visitor->context;
    ExprList places = written_places(visitor->arena, expr);
    LIST_EACH (place, &places)
        add_to(capture->expander, &capture->written, root_variable(*place));
    return expr->kind != EXPR_ARRAY;
}

void run_serially(Expander *expander, const ExprList *expressions) {
    Arena *arena = expander->arena;
    Text key = {.arena = arena};
    Capture capture = {expander, new_kernel(expander, &key)};
    LIST_EACH (expr, expressions)
        visit_expr(&(Visitor){arena, note_written, .context = &capture}, *expr);
    LIST_EACH (item, expressions) {
        Expr *expr = *item;
        visit_expr(&(Visitor){arena, capture_node, note_own_variable, &capture}, expr);
        add_statement(expander, capture.kernel, expr);
        // An assignment may be new, but what it assigns is the pipeline's own.
        text_printf(&key, "%p ", (void *)(expr->kind == EXPR_ASSIGN ? expr->assign.value : expr));
    }
    LIST_EACH (parameter, &capture.kernel->parameters)
        text_printf(&key, "%d%d%d", parameter->access, parameter->strided,
                    parameter->extents.count);
    const char *remark =
        expressions->count > 1
            ? arena_printf(arena, "runs this and the next %d on one thread", expressions->count - 1)
            : "runs it on one thread";
    launch(expander, remembered(expander, &key, capture.kernel), capture.arguments, NULL, remark);
}

const Operand *evaluated(Expander *expander, const Expr *expr) {
    const Variable *result = new_variable(expander, "result", VARIABLE_REFERENCE, expr->type);
    const Operand *scratch = new_scratch(expander, expr->type, 0, NULL, expr->span);
    bind_operand(expander, result, scratch);
    Expr *store = assignment_to(expander, result, expr);
    run_serially(expander, &(ExprList){&store, 1, 1});
    return scratch;
}

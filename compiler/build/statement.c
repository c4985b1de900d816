// Translates statements.
#include "build/builder.h"

enum { SHARED_ALIGNMENT = 16 };

Inst *sized_array_bytes(Builder *builder, const Variable *variable) {
    Body *body = builder->body;
    Inst *bytes = ir_i64(body, variable->type->element->size);
    LIST_EACH (extent, &variable->extents)
        bytes = ir_binary(body, OP_MULTIPLY, bytes, build_scalar(builder, *extent));
    return ir_with(body, OP_MULTIPLY, ir_ceil_divide(body, bytes, ir_i64(body, SHARED_ALIGNMENT)),
                   SHARED_ALIGNMENT);
}

static Place declare_sized_array(Builder *builder, const Variable *variable) {
    Body *body = builder->body;
    const Type *element = variable->type->element;
    bool was_proven = builder->proven;
    builder->proven = true;
    Place place;
    if (variable->kind == VARIABLE_SHARED) {
        place = place_in(builder, ir_memory(body, SPACE_SHARED, 0, SHARED_ALIGNMENT), element);
        LIST_EACH (earlier, &body->sized_arrays)
            if ((*earlier)->kind == VARIABLE_SHARED)
                place.address[0] =
                    ir_binary(body, OP_ADD, place.address[0], sized_array_bytes(builder, *earlier));
    } else {
        place = new_local(builder, type_array(builder->program->types, element, variable->capacity),
                          NULL);
        clear_place(builder, place);
        place.element = element;
    }
    place.memory->name = variable->name;
    place.memory->variable = variable;
    list_push(builder->arena, &body->sized_arrays, variable);
    place.rank = variable->extents.count;
    place.axes = NEW_ARRAY(builder->arena, Axis, place.rank);
    Inst *scale = ir_i64(body, element->size);
    for (int axis = place.rank - 1; axis >= 0; axis--) {
        Inst *extent = build_scalar(builder, variable->extents.items[axis]);
        ir_assume(body, ir_with(body, OP_BELOW, extent, NARROW_LIMIT));
        place.axes[axis] = (Axis){extent, scale, 0};
        scale = ir_binary(body, OP_MULTIPLY, scale, extent);
    }
    builder->proven = was_proven;
    return place;
}

static Place declare_shared(Builder *builder, const Variable *variable) {
    Body *body = builder->body;
    Memory *memory = table_get(&builder->memories, (const void *)&variable, sizeof(void *));
    if (!memory) {
        memory = ir_memory(body, SPACE_SHARED, variable->type->size, SHARED_ALIGNMENT);
        memory->name = variable->name;
        memory->variable = variable;
        memory->offset = body->fixed_shared;
        body->fixed_shared += (memory->size + SHARED_ALIGNMENT - 1) & -SHARED_ALIGNMENT;
        table_put(builder->arena, &builder->memories, (const void *)&variable, sizeof(void *),
                  memory);
    }
    return place_in(builder, memory, variable->type);
}

static Place declare(Builder *builder, const Variable *variable, const Expr *initial) {
    if (variable->kind == VARIABLE_REFERENCE) {
        Place place = build_place(builder, initial);
        bool is_view = variable->type->kind == TYPE_VIEW;
        return is_view ? with_rank(builder, place, (int)variable->type->length) : place;
    }
    if (variable->type->kind == TYPE_VIEW)
        return declare_sized_array(builder, variable);
    if (variable->kind == VARIABLE_SHARED)
        return declare_shared(builder, variable);
    if (builder->written && !builder->frame->function && initial &&
        lane_count(variable->type) == 1 && !set_has(builder->written, variable))
        return (Place){.element = variable->type, .fixed = build_scalar(builder, initial)};
    Place place = new_local(builder, variable->type, variable->name);
    bind_place(builder, variable, place);
    if (initial) {
        Value value = build_value(builder, initial);
        write_place(builder, place, &value);
    } else {
        clear_place(builder, place);
    }
    return place;
}

static Inst *build_condition(Builder *builder, const Expr *condition) {
    Inst *value = build_scalar(builder, condition);
    locate(builder, condition->span);
    return value;
}

static void build_if(Builder *builder, const Stmt *stmt) {
    Open branch = ir_if(builder->body, build_condition(builder, stmt->branch.condition));
    build_statement(builder, stmt->branch.then);
    ir_else(builder->body, branch);
    if (stmt->branch.otherwise)
        build_statement(builder, stmt->branch.otherwise);
    ir_close(builder->body, branch);
}

static void build_loop_test(Builder *builder, const Expr *condition, Inst *loop) {
    if (condition)
        ir_break_if(builder->body,
                    ir_unary(builder->body, OP_NOT, build_condition(builder, condition)), loop);
}

void build_loop(Builder *builder, const Stmt *stmt) {
    Frame *frame = builder->frame;
    Inst *outer_break = frame->break_target;
    Inst *outer_continue = frame->continue_target;
    Open loop = ir_loop(builder->body);
    loop.inst->loop->unroll = stmt->loop.unroll;
    loop.inst->loop->is_users = !frame->function || !frame->function->in_prelude;
    if (!stmt->loop.tests_last)
        build_loop_test(builder, stmt->loop.condition, loop.inst);
    Open pass = ir_block(builder->body);
    frame->break_target = loop.inst;
    frame->continue_target = pass.inst;
    build_statement(builder, stmt->loop.body);
    frame->break_target = outer_break;
    frame->continue_target = outer_continue;
    ir_close(builder->body, pass);
    if (stmt->loop.step)
        build_statement(builder, NEW(builder->arena, Stmt, STMT_EXPRESSION, stmt->loop.step->span,
                                     .expression = stmt->loop.step));
    if (stmt->loop.tests_last)
        build_loop_test(builder, stmt->loop.condition, loop.inst);
    ir_close(builder->body, loop);
}

// Each case starts where a block ends, and the innermost block picks which of them to leave.
static void build_switch(Builder *builder, const Stmt *stmt) {
    Body *body = builder->body;
    Inst *subject = build_condition(builder, stmt->choice.subject);
    int count = stmt->choice.cases.count;
    Open whole = ir_block(body);
    Open *entries = NEW_ARRAY(builder->arena, Open, count);
    for (int i = count - 1; i >= 0; i--)
        entries[i] = ir_block(body);
    Inst *fallback = whole.inst;
    for (int i = 0; i < count; i++) {
        const Expr *label = stmt->choice.cases.items[i].label;
        if (label)
            ir_break_if(body, ir_binary(body, OP_EQUAL, subject, build_scalar(builder, label)),
                        entries[i].inst);
        else
            fallback = entries[i].inst;
    }
    ir_break(body, fallback);
    Inst *outer_break = builder->frame->break_target;
    builder->frame->break_target = whole.inst;
    for (int i = 0; i < count; i++) {
        ir_close(body, entries[i]);
        build_statements(builder, &stmt->choice.cases.items[i].statements);
    }
    builder->frame->break_target = outer_break;
    ir_close(body, whole);
}

static void build_return(Builder *builder, const Expr *result) {
    if (result) {
        Value value = build_value(builder, result);
        if (result->type->kind != TYPE_VOID)
            write_place(builder, builder->frame->result, &value);
    }
    builder->body->returns_early |= !builder->frame->function;
    ir_break(builder->body, builder->frame->exit);
}

bool is_too_large(Builder *builder) {
    builder->too_large |= builder->room && builder->body->next_id > builder->room;
    builder->too_large |= builder->most_bytes && builder->arena->total > builder->most_bytes;
    return builder->too_large;
}

void build_statement(Builder *builder, const Stmt *stmt) {
    if (is_too_large(builder))
        return;
    locate(builder, stmt->span);
    if (builder->frame->hooks && builder->frame->hooks->statement(builder, stmt))
        return;
    int held = builder->held.count;
    switch (stmt->kind) {
    case STMT_EXPRESSION:
        build_value(builder, stmt->expression);
        release_locals(builder, held);
        break;
    case STMT_DECLARE:
        bind_place(builder, stmt->declare.variable,
                   declare(builder, stmt->declare.variable, stmt->declare.initial));
        check_formula_lasts(builder, stmt->declare.variable);
        show_variable(builder, stmt->declare.variable);
        break;
    case STMT_BLOCK: build_statements(builder, &stmt->block); break;
    case STMT_IF: build_if(builder, stmt); break;
    case STMT_LOOP: build_loop(builder, stmt); break;
    case STMT_SWITCH: build_switch(builder, stmt); break;
    case STMT_BREAK: ir_break(builder->body, builder->frame->break_target); break;
    case STMT_CONTINUE: ir_break(builder->body, builder->frame->continue_target); break;
    case STMT_RETURN: build_return(builder, stmt->expression); break;
    }
}

void build_statements(Builder *builder, const StmtList *statements) {
    const Local *outer = builder->frame->locals;
    LIST_EACH (stmt, statements)
        build_statement(builder, *stmt);
    builder->frame->locals = outer;
}

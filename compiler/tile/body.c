// Takes over the statements and the expressions of a kernel's body that have to do with tiles.
#include "lang/visit.h"
#include "tile/tiler.h"

static Place declare_zeros(Tiler *tiler, const Expr *expr) {
    Body *body = tiler->body;
    Axis axes[2];
    Place like = {expr->type->element, .rank = expr->array.operands.count, .axes = axes};
    for (int axis = 0; axis < like.rank; axis++)
        axes[axis] = (Axis){build_scalar(&tiler->builder, expr->array.operands.items[axis])};
    Place tile = new_tile(tiler, expr, &like, axis_for_vector(tiler, &like));
    fill_tile(tiler, tile, ir_zero(body, lane_type(like.element)));
    if (tiler->warns)
        map_put(&tiler->skips, tile.memory, NEW(body->arena, Skips, tiler->loop));
    return tile;
}

static bool take_value(Builder *builder, const Expr *expr, Value *value) {
    Tiler *tiler = tiler_of(builder);
    if (expr->kind != EXPR_ARRAY || input_place(builder, expr))
        return false;
    *value = (Value){.count = 0};
    if (expr->array.op == ARRAY_ASSIGN)
        build_tile_assignment(tiler, expr);
    else if (expr->array.op == ARRAY_REDUCED)
        *value = reduce_tile(tiler, expr);
    else if (expr->array.op == ARRAY_PRODUCT)
        value->place = build_product(tiler, expr);
    else if (expr->array.op == ARRAY_ZEROS)
        value->place = declare_zeros(tiler, expr);
    else if (expr->array.op == ARRAY_HELD)
        value->place =
            hold_elements(tiler, expr, build_array(builder, expr->array.operands.items[0]));
    else
        return false;
    return true;
}

static bool has_only_indices(const Place *array) {
    const Formula *formula = array->memory ? array->memory->formula : NULL;
    for (int i = 0; formula && i < formula->parts.count; i++)
        if (!has_only_indices(&formula->parts.items[i].place))
            return false;
    return formula || array->fixed;
}

// A tile that only counts, such as `r + arange(64)` or a mask, is cheaper to work out at each use.
// It can then go along either axis too.
static void declare_value(Tiler *tiler, const Variable *variable, const Expr *held) {
    Builder *builder = &tiler->builder;
    Place value = build_array(builder, held->array.operands.items[0]);
    Work work = work_on(tiler, value);
    bool is_cheap = has_only_indices(&value) && !scalar_is_float(lane_type(value.element)) &&
                    lane_count(value.element) == 1 && !try_work(tiler, &work, NULL).needs_guard;
    bind_place(builder, variable, is_cheap ? value : hold_elements(tiler, held, value));
}

static void run_loop(Tiler *tiler, const Stmt *stmt) {
    Body *body = tiler->body;
    UserLoop *loop = NEW(body->arena, UserLoop, tiler->loop, body->next_id);
    Region *outside = body->region;
    Region code = {0};
    body->region = &code;
    tiler->loop = loop;
    build_loop(&tiler->builder, stmt);
    tiler->loop = loop->outer;
    loop->end_id = body->next_id;
    LIST_EACH (inst, &code)
        loop->inst = *inst;
    list_push(body->arena, &tiler->loops, loop);
    body->region = outside;
    LIST_EACH (resident, &loop->residents)
        ir_set(body, resident->is_stale, ir_bool(body, true));
    ir_append_all(body, &code);
    release_residents(tiler, loop);
}

static bool take_statement(Builder *builder, const Stmt *stmt) {
    Tiler *tiler = tiler_of(builder);
    if (tiler->trial || tiler->sweep)
        return false;
    bool is_plain = stmt->kind == STMT_EXPRESSION &&
                    is_array_node(stmt->expression, ARRAY_ASSIGN) &&
                    !writes_anything(builder->arena, stmt->expression->array.operands.items[0]) &&
                    !writes_anything(builder->arena, stmt->expression->array.operands.items[1]);
    tiler->statement_id = is_plain ? builder->body->next_id : INT32_MAX;
    if (stmt->kind == STMT_LOOP) {
        run_loop(tiler, stmt);
        return true;
    }
    const Expr *initial = stmt->kind == STMT_DECLARE ? stmt->declare.initial : NULL;
    if (!initial ||
        !(is_array_node(initial, ARRAY_HELD) || is_array_node(initial, ARRAY_PRODUCT) ||
          is_array_node(initial, ARRAY_REDUCED)) ||
        initial->type->kind != TYPE_VIEW)
        return false;
    const Variable *variable = stmt->declare.variable;
    if (set_has(&tiler->replaced, variable)) {
        bind_with_counts(tiler, variable, build_array(builder, initial));
        return true;
    }
    if (!is_array_node(initial, ARRAY_HELD) || set_has(builder->written, variable))
        return false;
    declare_value(tiler, variable, initial);
    return true;
}

static void note_roots(Visitor *visitor, const Expr *place) {
    ExprList roots = roots_of(visitor->arena, place);
    LIST_EACH (root, &roots)
        if ((*root)->kind == EXPR_VARIABLE)
            set_add(visitor->context, (*root)->variable);
}

static bool note_writes(Visitor *visitor, const Expr *expr) {
    ExprList places = written_places(visitor->arena, expr);
    LIST_EACH (place, &places)
        note_roots(visitor, *place);
    return true;
}

// What has another name may be written through that.
static bool note_names(Visitor *visitor, const Stmt *stmt) {
    if (stmt->kind == STMT_DECLARE && stmt->declare.variable->kind == VARIABLE_REFERENCE)
        note_roots(visitor, stmt->declare.initial);
    return true;
}

static bool note_replaced(Visitor *visitor, const Expr *expr) {
    const Variable *variable = replaced_by(visitor->arena, expr);
    if (variable)
        set_add(visitor->context, variable);
    return true;
}

void take_over_tiles(Tiler *tiler) {
    static const Hooks hooks = {take_statement, take_value};
    Builder *builder = &tiler->builder;
    Set *written = NEW(builder->arena, Set, builder->arena);
    visit_stmt(&(Visitor){builder->arena, note_writes, note_names, written}, builder->kernel->body);
    builder->written = written;
    tiler->replaced = (Set){builder->arena};
    tiler->skips = (Map){builder->arena};
    visit_stmt(&(Visitor){builder->arena, note_replaced, .context = &tiler->replaced},
               builder->kernel->body);
    builder->frame->hooks = &hooks;
}

// What becomes of a named tile's absent elements when it is assigned.
#include "lang/visit.h"
#include "tile/tiler.h"

// ---- A tile from `auto` is a value, so a new value brings its own counts.

static bool reads_target(Arena *arena, const Expr *assignment) {
    Expr *const *sides = assignment->array.operands.items;
    return uses_variable(arena, sides[1], sides[0]->variable);
}

const Variable *replaced_by(Arena *arena, const Expr *expr) {
    const Expr *target = is_array_node(expr, ARRAY_ASSIGN) ? expr->array.operands.items[0] : NULL;
    return target && target->kind == EXPR_VARIABLE && expr->array.keeps_shape &&
                   !expr->array.is_atomic && !reads_target(arena, expr)
               ? target->variable
               : NULL;
}

void bind_with_counts(Tiler *tiler, const Variable *variable, Place tile) {
    tile.axes = arena_copy(tiler->body->arena, tile.axes, (size_t)tile.rank * sizeof(Axis));
    for (Axis *axis = tile.axes; axis < tile.axes + tile.rank; axis++)
        axis->count = start_at(tiler->body, present_count(axis));
    bind_place(&tiler->builder, variable, tile);
}

void replace_counts(Tiler *tiler, const Expr *assignment, Place *target, const Place *value) {
    const Variable *variable = replaced_by(tiler->body->arena, assignment);
    const Axis *named = variable ? bound_place(&tiler->builder, variable)->axes : NULL;
    for (int axis = 0; named && named->count && axis < target->rank; axis++) {
        ir_set(tiler->body, named[axis].count, present_count(&value->axes[axis]));
        target->axes[axis].present = value->axes[axis].present;
    }
}

// ---- A declared tile has all of its elements, so a reduction takes in those that were skipped.

static bool is_zero(const Expr *value) {
    return value->kind == EXPR_CONSTANT && !value->constant.bits;
}

void note_skips(Tiler *tiler, const Expr *assignment, const Place *target, const Place *value) {
    const Expr *named = assignment->array.operands.items[0];
    Skips *skips = map_get(&tiler->skips, target->memory);
    if (!skips || named->kind != EXPR_VARIABLE)
        return;
    bool is_update = reads_target(tiler->body->arena, assignment), is_fill = !is_update;
    for (int axis = 0; axis < target->rank; axis++) {
        if (!value->axes[axis].present)
            continue;
        is_fill = false;
        skips->scales[axis] = target->axes[axis].scale;
        skips->assignment = assignment;
        skips->is_stale |= !is_update && tiler->loop != skips->loop;
    }
    if (is_fill)
        skips->loop = tiler->loop;
    skips->is_meant |= is_fill && !is_zero(assignment->array.operands.items[1]);
}

static bool suspect_axis_of(Tiler *tiler, const Expr *reduction, const Place *tile, int axis) {
    const Skips *skips = map_get(&tiler->skips, tile->memory);
    Reducer reducer = reduction->array.function->reducer;
    const Inst *scale = tile->axes[axis].scale;
    if (!skips || (scale != skips->scales[ROWS] && scale != skips->scales[COLUMNS]) ||
        (!skips->is_stale && (skips->is_meant || reducer == REDUCER_SUM || reducer == REDUCER_ANY)))
        return false;
    const char *name = skips->assignment->array.operands.items[0]->variable->name;
    Diagnostic *warning = report_warning(
        tiler->diagnostics, reduction->span, "at an edge, this also takes in %s in `%s`",
        skips->is_stale ? "what an earlier pass left" : "the zeros that are left", name);
    add_note(tiler->diagnostics, warning, skips->assignment->span,
             "this skips what is absent, but a tile that is declared with its extents has every "
             "element");
    add_fix(tiler->diagnostics, warning,
            "make `%s` with auto, from its first value; or first fill it with what cannot count, "
            "such as -INFINITY for a max",
            name);
    return true;
}

void suspect_reduction(Tiler *tiler, const Expr *reduction, const Place *source) {
    const Formula *formula = source->memory->formula;
    for (int axis = 0; axis < source->rank; axis++) {
        if (source->axes[axis].present ||
            (reduction->type->kind == TYPE_VIEW && axis != reduction->array.axis))
            continue;
        if (suspect_axis_of(tiler, reduction, source, axis))
            return;
        for (int i = 0; formula && i < formula->parts.count; i++) {
            const Place *part = &formula->parts.items[i].place;
            int own = source->axes[axis].coordinate;
            if (part->memory && own < part->rank && suspect_axis_of(tiler, reduction, part, own))
                return;
        }
    }
}

// Reductions of a tile, whole or along an axis. They leave absent elements out.
#include "tile/tiler.h"

#include <math.h>

enum { NO_AXIS = -1 };

typedef enum FoldedTerm { TERM_ITSELF, TERM_SQUARED_GAP, TERM_POSITION } FoldedTerm;

// The lines of a tile that this thread has a part in. On the CPU there is one.
typedef struct Lines {
    Tiler *tiler;
    Work work;
    Sweep sweep;
    int kept; // the sweep's axis along which the lines lie side by side, or NO_AXIS
    int count;
    bool is_whole; // the work's two axes are both reduced
} Lines;

typedef struct Folding {
    const Lines *lines;
    Op op;
    Scalar type;
    FoldedTerm term;
    Inst **given; // for each line: its mean, or its extreme
    Register **totals;
} Folding;

// OP_MIN and OP_MAX pass over a NaN, which here must win.
static Inst *combine(Tiler *tiler, Op op, Inst *first, Inst *second) {
    Body *body = tiler->body;
    if (!(op_info[op].traits & PICKS) || !scalar_is_float(first->type))
        return ir_binary(body, op, first, second);
    if (first->type == SCALAR_F32 && tiler->launch &&
        tiler->launch->target->instructions & MULTIPLIES_WIDE)
        return ptx_results(tiler, OP_PTX_VALUE,
                           op == OP_MIN ? "min.NaN.f32 $0, $1, $2;" : "max.NaN.f32 $0, $1, $2;",
                           SCALAR_F32, 1, 2, (Inst *[]){first, second});
    return ir_select(body, ir_binary(body, OP_OR, is_nan(body, first), is_nan(body, second)),
                     ir_real(body, first->type, NAN), ir_binary(body, op, first, second));
}

// `index` is in the work's order.
static Inst *term_of(const Folding *folding, Inst *value, int line, Inst *const *index) {
    const Lines *lines = folding->lines;
    Body *body = lines->tiler->body;
    if (folding->term == TERM_POSITION) {
        Inst *matches =
            ir_binary(body, OP_OR, ir_binary(body, OP_EQUAL, value, folding->given[line]),
                      is_nan(body, value));
        Inst *position = index[COLUMNS];
        if (lines->is_whole)
            position = ir_binary(
                body, OP_ADD, position,
                ir_binary(body, OP_MULTIPLY, index[ROWS], lines->work.source.axes[COLUMNS].extent));
        return ir_select(body, matches, position, identity_of(body, OP_MIN, SCALAR_I64));
    }
    value = ir_convert(body, folding->type, value);
    if (folding->term == TERM_ITSELF)
        return value;
    Inst *gap = ir_binary(body, OP_SUBTRACT, value, folding->given[line]);
    return ir_binary(body, OP_MULTIPLY, gap, gap);
}

// A few chains for each line keep the arithmetic from waiting on itself.
static void fold_elements(const Folding *folding, const Chunk *chunk, Inst **before, bool masks) {
    enum { CHAINS = 2 };
    const Lines *lines = folding->lines;
    Tiler *tiler = lines->tiler;
    Body *body = tiler->body;
    Inst **chains = NEW_ARRAY(body->arena, Inst *, lines->count * CHAINS);
    int *lengths = NEW_ARRAY(body->arena, int, lines->count);
    for (int i = 0; i < chunk->count[ROWS] * chunk->count[COLUMNS]; i++) {
        int slots[] = {i / chunk->count[COLUMNS], i % chunk->count[COLUMNS]};
        int line = lines->kept == NO_AXIS ? 0 : chunk->first[lines->kept] + slots[lines->kept];
        Inst *index[2], *is_present = ir_bool(body, true);
        for (int axis = 0; axis < 2; axis++) {
            index[axis ^ lines->sweep.is_turned] = chunk->index[axis][slots[axis]];
            if (masks && axis != lines->kept)
                is_present = ir_binary(body, OP_AND, is_present, chunk->has[axis][slots[axis]]);
        }
        Inst *term = ir_select(body, is_present, term_of(folding, chunk->values[i], line, index),
                               identity_of(body, folding->op, folding->type));
        Inst **chain = &chains[line * CHAINS + lengths[line]++ % CHAINS];
        *chain = *chain ? combine(tiler, folding->op, *chain, term) : term;
    }
    for (int line = 0; line < lines->count; line++) {
        Inst *total = before[line];
        for (int i = 0; i < CHAINS && i < lengths[line]; i++) {
            Inst *chain = chains[line * CHAINS + i];
            total = total ? combine(tiler, folding->op, total, chain) : chain;
        }
        if (lengths[line])
            ir_set(body, folding->totals[line], total);
    }
}

// The usual fold stays in line with the code that makes the elements. An edge folds them again.
static void fold_chunk(Tiler *tiler, const Chunk *chunk, void *context) {
    Body *body = tiler->body;
    const Folding *folding = context;
    const Lines *lines = folding->lines;
    const Sweep *sweep = chunk->sweep;
    Inst **before = NEW_ARRAY(body->arena, Inst *, lines->count);
    bool is_all = !sweep->is_looped[ROWS] && !sweep->is_looped[COLUMNS] &&
                  chunk->count[ROWS] == sweep->slots[ROWS] &&
                  chunk->count[COLUMNS] == sweep->slots[COLUMNS];
    for (int line = 0; !is_all && line < lines->count; line++)
        before[line] = ir_get(body, folding->totals[line]);
    Inst *is_full = ir_bool(body, true);
    for (int axis = 0; axis < 2; axis++)
        if (axis != lines->kept)
            is_full = ir_binary(body, OP_AND, is_full, chunk->has[axis][chunk->count[axis] - 1]);
    fold_elements(folding, chunk, before, false);
    Open edge = ir_if(body, ir_unary(body, OP_NOT, is_full));
    edge.inst->unlikely = true;
    fold_elements(folding, chunk, before, true);
    ir_close(body, edge);
}

// Every thread takes the warps' parts in one order, so all get the same bits.
static void join_warps(const Folding *folding, Inst **totals) {
    const Lines *lines = folding->lines;
    Tiler *tiler = lines->tiler;
    Body *body = tiler->body;
    const AxisSpread *spreads = lines->sweep.layout.axes;
    const AxisSpread *kept = lines->kept == NO_AXIS ? NULL : &spreads[lines->kept];
    int warps = kept ? spreads[!lines->kept].warps : tiler->threads / WARP_SIZE;
    if (warps == 1)
        return;
    int size = scalar_info[folding->type].size;
    int pitch = size * (kept ? slot_offset(kept, lines->count - 1) + kept->reach : 1);
    Memory *parts = workspace(tiler, (int64_t)warps * pitch);
    Inst *own = ir_with(body, OP_MULTIPLY, kept ? spreads[!lines->kept].warp : tiler->warp, pitch);
    Inst *first = kept ? ir_with(body, OP_MULTIPLY, as_u32(body, kept->base), size)
                       : ir_zero(body, SCALAR_U32);
    unsigned lanes = kept ? spreads[!lines->kept].lanes : WARP_SIZE - 1;
    sync_threads(tiler);
    Open leader =
        ir_if(body, ir_with(body, OP_EQUAL, ir_with(body, OP_AND, tiler->lane, lanes), 0));
    for (int line = 0; line < lines->count; line++)
        store_shared(tiler, parts,
                     ir_with(body, OP_ADD, ir_binary(body, OP_ADD, own, first),
                             kept ? slot_offset(kept, line) * size : 0),
                     &totals[line], 1);
    ir_close(body, leader);
    sync_threads(tiler);
    for (int line = 0; line < lines->count; line++)
        for (int warp = 0; warp < warps; warp++) {
            Inst *offset = ir_with(body, OP_ADD, first,
                                   warp * pitch + (kept ? slot_offset(kept, line) * size : 0));
            Inst *part = load_shared(tiler, parts, offset, folding->type, 1);
            totals[line] = warp ? combine(tiler, folding->op, totals[line], part) : part;
        }
}

static Inst **fold_lines(const Lines *lines, Op op, Scalar type, FoldedTerm term, Inst **given) {
    Tiler *tiler = lines->tiler;
    Body *body = tiler->body;
    Folding folding = {lines, op,    type,
                       term,  given, NEW_ARRAY(body->arena, Register *, lines->count)};
    Inst **totals = NEW_ARRAY(body->arena, Inst *, lines->count);
    for (int line = 0; line < lines->count; line++)
        folding.totals[line] = start_at(body, identity_of(body, op, type));
    if (!tiler->launch) {
        LoopNest nest = open_loops(tiler, &lines->work);
        Inst *value = term_of(&folding, do_work(tiler, &lines->work, nest.index), 0, nest.index);
        ir_set(body, folding.totals[0], combine(tiler, op, ir_get(body, folding.totals[0]), value));
        close_nest(&tiler->builder, &nest);
        totals[0] = ir_get(body, folding.totals[0]);
        return totals;
    }
    run_sweep(tiler, &lines->sweep, fold_chunk, &folding);
    unsigned lanes =
        lines->kept == NO_AXIS ? WARP_SIZE - 1 : lines->sweep.layout.axes[!lines->kept].lanes;
    for (int line = 0; line < lines->count; line++) {
        totals[line] = ir_get(body, folding.totals[line]);
        for (int bit = 1; bit < WARP_SIZE; bit *= 2)
            if (lanes & (unsigned)bit)
                totals[line] =
                    combine(tiler, op, totals[line], shuffle_across(tiler, totals[line], bit));
    }
    join_warps(&folding, totals);
    return totals;
}

static Inst **average(const Lines *lines, Scalar type, FoldedTerm term, Inst **given) {
    Body *body = lines->tiler->body;
    Inst *const *counts = lines->work.counts;
    Inst *count = lines->is_whole ? ir_binary(body, OP_MULTIPLY, counts[ROWS], counts[COLUMNS])
                                  : counts[COLUMNS];
    Inst **totals = fold_lines(lines, OP_ADD, type, term, given);
    for (int line = 0; line < lines->count; line++)
        totals[line] = ir_binary(body, OP_DIVIDE, totals[line], ir_convert(body, type, count));
    return totals;
}

static Inst **find_results(const Lines *lines, Reducer reducer, Scalar type) {
    Scalar element = lane_type(lines->work.source.element);
    Op pick = reducer == REDUCER_MIN || reducer == REDUCER_ARGMIN ? OP_MIN : OP_MAX;
    switch (reducer) {
    case REDUCER_SUM: return fold_lines(lines, OP_ADD, element, TERM_ITSELF, NULL);
    case REDUCER_PRODUCT: return fold_lines(lines, OP_MULTIPLY, element, TERM_ITSELF, NULL);
    case REDUCER_ANY: return fold_lines(lines, OP_OR, element, TERM_ITSELF, NULL);
    case REDUCER_ALL: return fold_lines(lines, OP_AND, element, TERM_ITSELF, NULL);
    case REDUCER_MEAN: return average(lines, type, TERM_ITSELF, NULL);
    case REDUCER_VARIANCE:
    case REDUCER_DEVIATION:
        return average(lines, type, TERM_SQUARED_GAP, average(lines, type, TERM_ITSELF, NULL));
    case REDUCER_ARGMIN:
    case REDUCER_ARGMAX:
        return fold_lines(lines, OP_MIN, type, TERM_POSITION,
                          fold_lines(lines, pick, element, TERM_ITSELF, NULL));
    case REDUCER_MIN:
    case REDUCER_MAX:
    case NO_REDUCER: break;
    }
    return fold_lines(lines, pick, element, TERM_ITSELF, NULL);
}

static Inst *finish_result(Body *body, Reducer reducer, Scalar type, Inst *result) {
    if (reducer == REDUCER_DEVIATION)
        return ir_math(body, PRIMITIVE_SQRT, type, 1, &result);
    if (reducer == REDUCER_ARGMIN || reducer == REDUCER_ARGMAX)
        return ir_select(body, ir_binary(body, OP_EQUAL, result, identity_of(body, OP_MIN, type)),
                         ir_i64(body, 0), result);
    // The least of none is the greatest number of the elements' own type.
    if (result->type != type && scalar_is_integer(type))
        result = ir_with(body, OP_MIN, ir_with(body, OP_MAX, result, scalar_range(type).low),
                         scalar_range(type).high);
    if (result->type != type && type == SCALAR_BOOL)
        return ir_binary(body, OP_LESS, ir_zero(body, result->type), result);
    return ir_convert(body, type, result);
}

static Inst *reduce_to_one(Tiler *tiler, const Expr *expr, Place source, bool is_whole) {
    Reducer reducer = expr->array.function->reducer;
    Scalar type = lane_type(expr->type->kind == TYPE_VIEW ? expr->type->element : expr->type);
    Lines lines = {tiler, work_on(tiler, source), .kept = NO_AXIS, .count = 1,
                   .is_whole = is_whole};
    if (tiler->launch) {
        Trial trial = try_work(tiler, &lines.work, NULL);
        bool goes_down = trial.loads.count && dense_axis(&trial, trial.loads.items[0]) == ROWS;
        lines.sweep = plan_sweep(tiler, &lines.work, (SweepWish){EITHER_WAY, goes_down, .run = 4});
    }
    return finish_result(tiler->body, reducer, type, find_results(&lines, reducer, type)[0]);
}

static Place reduce_rows_in_turn(Tiler *tiler, const Expr *expr, Place source, const Place *like) {
    Builder *builder = &tiler->builder;
    Body *body = tiler->body;
    Place result = new_tile(tiler, expr, like, COLUMNS);
    Open loop = ir_for(body, ir_i64(body, 0), present_count(&source.axes[ROWS]), ir_i64(body, 1));
    Place row = step_along(builder, source, ROWS, loop.inst);
    row.rank = 1;
    row.axes++;
    Inst *value = reduce_to_one(tiler, expr, row, false);
    store_scalar(builder, element_at(builder, result, &loop.inst), value);
    ir_close(body, loop);
    return result;
}

// Each of a thread's lines has code of its own, so very many go along an axis that gives far fewer.
static int axis_for_lines(const Tiler *tiler, int usual, const Inst *count) {
    enum { MOST_LINES = 64 };
    int lines = slots_for(&tiler->layout.axes[usual], constant_or_zero(count));
    int others = slots_for(&tiler->layout.axes[!usual], constant_or_zero(count));
    return lines > MOST_LINES && others <= lines / 4 ? !usual : usual;
}

// The source has a row for each result.
static Place reduce_rows(Tiler *tiler, const Expr *expr, Place source) {
    Body *body = tiler->body;
    Reducer reducer = expr->array.function->reducer;
    Place like = {expr->type->element, .rank = 1, .axes = source.axes};
    Scalar type = lane_type(like.element);
    if (!tiler->launch)
        return reduce_rows_in_turn(tiler, expr, source, &like);
    if (constant_or_zero(source.axes[ROWS].extent) == 1) {
        Place result = new_register_tile(tiler, expr, &like, ROWS);
        fill_tile(tiler, result, reduce_to_one(tiler, expr, source, false));
        return settle_tile(tiler, result);
    }
    Lines lines = {tiler, work_on(tiler, source)};
    int along = axis_for_lines(tiler, !expr->array.axis, source.axes[ROWS].extent);
    lines.sweep = plan_sweep(tiler, &lines.work, (SweepWish){EITHER_WAY, along, 1U << ROWS});
    lines.kept = lines.sweep.is_turned ? COLUMNS : ROWS;
    lines.count = lines.sweep.slots[lines.kept];
    Inst **results = find_results(&lines, reducer, type);
    Place result = new_register_tile(tiler, expr, &like, lines.kept);
    for (int line = 0; line < lines.count; line++)
        ir_set(body, held_at(result)->registers[line],
               finish_result(body, reducer, type, results[line]));
    return settle_tile(tiler, result);
}

Value reduce_tile(Tiler *tiler, const Expr *expr) {
    Builder *builder = &tiler->builder;
    Reducer reducer = expr->array.function->reducer;
    Place source = build_place(builder, expr->array.operands.items[0]);
    suspect_reduction(tiler, expr, &source);
    source = as_two_axes(tiler, source);
    bool is_whole = expr->type->kind != TYPE_VIEW;
    note_shape(tiler, (TileShape){{constant_or_zero(source.axes[ROWS].extent),
                                   constant_or_zero(source.axes[COLUMNS].extent)}});
    locate(builder, expr->span);
    bool picks = reducer == REDUCER_MIN || reducer == REDUCER_MAX || reducer == REDUCER_ARGMIN ||
                 reducer == REDUCER_ARGMAX;
    for (int axis = 0; picks && axis < 2; axis++)
        if ((is_whole || axis == expr->array.axis) && !constant_or_zero(source.axes[axis].extent))
            check_not_empty(builder, source.axes[axis].extent, expr->span);
    if (is_whole)
        return scalar_value(reduce_to_one(tiler, expr, source, true));
    return (Value){
        .place = reduce_rows(tiler, expr,
                             expr->array.axis == ROWS ? turned_place(tiler, source) : source)};
}

// Takes a block's threads through the elements of a tile, a chunk at a time.
#include "tile/tiler.h"

enum { CHUNK_COLUMNS = 16, CHUNK_ELEMENTS = 32, LOOPED_RUNS = 4 };

Open open_steps(Body *body, Inst *first, Inst *end, int step) {
    Open loop = ir_for(body, first, end, ir_integer(body, first->type, step));
    loop.inst->loop->unroll = 1;
    loop.inst->loop->rises = true;
    return loop;
}

LoopNest open_loops(Tiler *tiler, const Work *work) {
    Axis axes[] = {{work->counts[ROWS]}, {work->counts[COLUMNS]}};
    return open_nest(&tiler->builder, &(Place){.rank = 2, .axes = axes});
}

// ---- Planning.

static int pattern_of(const AxisSpread *spread) {
    return spread->run * spread->groups;
}

// A pass of a loop takes a few runs, so that their loads are in flight together.
static void choose_slots(Sweep *sweep, unsigned loopable) {
    int runs = LOOPED_RUNS;
    for (int axis = ROWS; axis <= COLUMNS; axis++) {
        const AxisSpread *spread = &sweep->layout.axes[axis];
        int64_t extent = constant_or_zero(sweep->extents[axis]);
        int patterns = spread->groups > 1 ? 1 : runs;
        while (extent && patterns > 1 && (int64_t)(patterns - 1) * spread->period >= extent)
            patterns--;
        sweep->is_looped[axis] =
            loopable >> axis & 1 && (!extent || extent > (int64_t)patterns * spread->period);
        sweep->slots[axis] = sweep->is_looped[axis]             ? patterns * pattern_of(spread)
                             : sweep->replicates && extent == 1 ? 1
                                                                : slots_for(spread, extent);
        runs = runs / patterns ? runs / patterns : 1;
    }
}

static Inst *first_index(Tiler *tiler, const Sweep *sweep, int axis) {
    if (sweep->replicates && constant_or_zero(sweep->extents[axis]) == 1)
        return ir_i64(tiler->body, 0);
    return sweep->layout.axes[axis].base;
}

Inst *slot_index(Tiler *tiler, const Sweep *sweep, int axis, int slot) {
    return ir_with(tiler->body, OP_ADD, first_index(tiler, sweep, axis),
                   slot_offset(&sweep->layout.axes[axis], slot));
}

static Sweep try_sweep(Tiler *tiler, const Work *work, const SweepWish *wish, bool is_turned,
                       bool is_free, unsigned loopable) {
    Sweep sweep = {work, tiler->layout, is_turned, .replicates = wish->replicates};
    for (int axis = 0; axis < 2; axis++) {
        sweep.extents[axis] = work->source.axes[axis ^ is_turned].extent;
        sweep.counts[axis] = work->counts[axis ^ is_turned];
        if (wish->kept >> (axis ^ is_turned) & 1)
            loopable &= ~(1U << axis);
        else if (!constant_or_zero(sweep.extents[axis]))
            loopable |= 1U << axis;
    }
    if (is_free)
        sweep.layout = free_layout(tiler, constant_or_zero(sweep.extents[COLUMNS]), wish->run);
    choose_slots(&sweep, loopable);
    Inst *index[2];
    for (int axis = 0; axis < 2; axis++)
        index[axis ^ is_turned] = sweep.is_looped[axis] ? NULL : first_index(tiler, &sweep, axis);
    sweep.trial = try_work(tiler, work, index);
    return sweep;
}

Sweep plan_sweep(Tiler *tiler, const Work *work, SweepWish wish) {
    enum { BOTH = 3 };
    bool first_turn = wish.turns == TURNED || (wish.turns == EITHER_WAY && wish.prefers_turned);
    Sweep best = try_sweep(tiler, work, &wish, first_turn, !wish.kept, BOTH);
    for (int other = 0; other <= (wish.turns == EITHER_WAY); other++)
        for (int loopable = BOTH; loopable >= 0 && best.trial.misses; loopable--) {
            Sweep sweep =
                try_sweep(tiler, work, &wish, first_turn ^ other, false, (unsigned)loopable);
            if (sweep.trial.misses < best.trial.misses)
                best = sweep;
        }
    return best;
}

// ---- Running.

// The slots of one axis, in a pass that starts there.
typedef struct Slots {
    Inst **index, **has;
} Slots;

static Slots list_slots(Tiler *tiler, const Sweep *sweep, int axis, Inst *start) {
    Body *body = tiler->body;
    const AxisSpread *spread = &sweep->layout.axes[axis];
    int count = sweep->slots[axis];
    Slots slots = {NEW_ARRAY(body->arena, Inst *, count), NEW_ARRAY(body->arena, Inst *, count)};
    Inst *base = first_index(tiler, sweep, axis);
    int reach = inst_constant(base, NULL) ? 1 : spread->reach;
    Inst *left = ir_binary(body, OP_SUBTRACT, sweep->counts[axis], start);
    int64_t known = constant_or_zero(left);
    int span = slot_offset(spread, count - 1) + reach;
    left =
        ir_convert(body, SCALAR_I32, ir_with(body, OP_MAX, ir_with(body, OP_MIN, left, span), 0));
    Inst *room = ir_binary(body, OP_SUBTRACT, left, ir_convert(body, SCALAR_I32, base));
    Inst *first = ir_binary(body, OP_ADD, start, base);
    int64_t whole = constant_or_zero(sweep->counts[axis]);
    bool goes_past = sweep->covers[axis] && whole != constant_or_zero(sweep->extents[axis]);
    bool is_even =
        sweep->is_looped[axis] && whole && whole % slot_offset(spread, count) == 0 && !goes_past;
    for (int slot = 0; slot < count; slot++) {
        int offset = slot_offset(spread, slot);
        slots.index[slot] = ir_with(body, OP_ADD, first, offset);
        slots.has[slot] =
            is_even || offset + reach <= known
                ? ir_bool(body, true)
                : ir_binary(body, OP_LESS, ir_integer(body, SCALAR_I32, offset), room);
    }
    return slots;
}

static void run_guarded(Tiler *tiler, Chunk *chunk, LateChecks *late) {
    Body *body = tiler->body;
    const Sweep *sweep = chunk->sweep;
    const Inst *model = sweep->trial.value;
    for (int i = 0; i < chunk->count[ROWS] * chunk->count[COLUMNS]; i++) {
        int row = i / chunk->count[COLUMNS], column = i % chunk->count[COLUMNS];
        Inst *index[2];
        index[ROWS ^ sweep->is_turned] = chunk->index[ROWS][row];
        index[COLUMNS ^ sweep->is_turned] = chunk->index[COLUMNS][column];
        Register *result = model ? start_at(body, ir_zero(body, model->type)) : NULL;
        Open guard = ir_if(
            body, ir_binary(body, OP_AND, chunk->has[ROWS][row], chunk->has[COLUMNS][column]));
        Open element = ir_block(body);
        Inst *value = do_work(tiler, sweep->work, index);
        if (result)
            ir_set(body, result, value);
        put_checks_off(tiler, late, element.inst);
        ir_close(body, guard);
        chunk->values[i] = result ? ir_get(body, result) : NULL;
    }
}

static void run_chunks(Tiler *tiler, const Sweep *sweep, const Slots *slots, LateChecks *late,
                       TakeChunk *take, void *context) {
    // Work that touches no memory has no loads to keep in bounds.
    bool is_whole = !sweep->trial.loads.count && !sweep->trial.stores.count;
    int width =
        is_whole || sweep->slots[COLUMNS] < CHUNK_COLUMNS ? sweep->slots[COLUMNS] : CHUNK_COLUMNS;
    int height = is_whole                  ? sweep->slots[ROWS]
                 : sweep->layout.is_matrix ? 2
                                           : CHUNK_ELEMENTS / width;
    for (int row = 0; row < sweep->slots[ROWS]; row += height)
        for (int column = 0; column < sweep->slots[COLUMNS]; column += width) {
            Chunk chunk = {sweep, {row, column}, {height, width}};
            for (int axis = 0; axis < 2; axis++) {
                if (chunk.count[axis] > sweep->slots[axis] - chunk.first[axis])
                    chunk.count[axis] = sweep->slots[axis] - chunk.first[axis];
                chunk.index[axis] = slots[axis].index + chunk.first[axis];
                chunk.has[axis] = slots[axis].has + chunk.first[axis];
            }
            chunk.values = NEW_ARRAY(tiler->body->arena, Inst *, height * width);
            if (sweep->trial.needs_guard)
                run_guarded(tiler, &chunk, late);
            else
                run_unguarded(tiler, &chunk);
            if (!sweep->keeps_stores)
                store_moves(tiler, &chunk);
            if (take)
                take(tiler, &chunk, context);
        }
}

// Otherwise LLVM works out each slot's index ahead of the spec's loops, in a register of its own.
static void hide_bases(Tiler *tiler, const Sweep *sweep, const Region *code) {
    Body *body = tiler->body;
    Map hidden = {body->arena};
    for (const AxisSpread *spread = sweep->layout.axes; spread < sweep->layout.axes + 2; spread++) {
        if (spread->reach == 1)
            continue;
        Inst *copy = ptx_results(tiler, OP_PTX, "mov.b32 $0, $1;", SCALAR_U32, 1, 1,
                                 (Inst *[]){as_u32(body, spread->base)});
        int bits = (2 << (31 - __builtin_clz((unsigned)spread->reach - 1))) - spread->run;
        copy = ir_with(body, OP_AND, copy, bits);
        ir_assume(body, ir_with(body, OP_LESS, copy, spread->reach));
        map_put(&hidden, spread->base, ir_convert(body, SCALAR_I64, copy));
    }
    region_replace(code, &hidden);
}

void run_sweep(Tiler *tiler, const Sweep *sweep, TakeChunk *take, void *context) {
    Body *body = tiler->body;
    int first_id = body->next_id;
    tiler->sweep = sweep;
    LateChecks late = start_late_checks(tiler, &sweep->trial);
    Region *outside = body->region;
    Region code = {0};
    body->region = &code;
    Slots slots[2];
    for (int axis = 0; axis < 2; axis++) {
        Inst *start = ir_i64(body, 0);
        if (sweep->is_looped[axis])
            start = open_steps(body, start,
                               (sweep->covers[axis] ? sweep->extents : sweep->counts)[axis],
                               slot_offset(&sweep->layout.axes[axis], sweep->slots[axis]))
                        .inst;
        slots[axis] = list_slots(tiler, sweep, axis, start);
    }
    run_chunks(tiler, sweep, slots, &late, take, context);
    body->region = outside;
    hide_bases(tiler, sweep, &code);
    ir_append_all(body, &code);
    finish_late_checks(tiler, &late);
    tiler->sweep = NULL;
    list_push(body->arena, &tiler->swept, (Range){first_id, body->next_id - 1});
}

static void add_chunk(Tiler *tiler, const Chunk *chunk, void *context) {
    (void)tiler;
    Chunk *whole = context;
    for (int axis = 0; axis < 2; axis++)
        whole->has[axis] = chunk->has[axis] - chunk->first[axis];
    for (int row = 0; row < chunk->count[ROWS]; row++)
        for (int column = 0; column < chunk->count[COLUMNS]; column++)
            whole->values[(chunk->first[ROWS] + row) * whole->count[COLUMNS] +
                          chunk->first[COLUMNS] + column] =
                chunk->values[row * chunk->count[COLUMNS] + column];
}

Chunk gather_sweep(Tiler *tiler, const Sweep *sweep) {
    Chunk whole = {sweep, .count = {sweep->slots[ROWS], sweep->slots[COLUMNS]}};
    whole.values = NEW_ARRAY(tiler->body->arena, Inst *, whole.count[ROWS] * whole.count[COLUMNS]);
    run_sweep(tiler, sweep, add_chunk, &whole);
    return whole;
}

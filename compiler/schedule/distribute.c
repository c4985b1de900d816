// Deals the indices of an `over` kernel out to threads, and works out the launch to match.
#include "build/build.h"
#include "schedule/indices.h"
#include "schedule/schedule.h"
#include "transform/transform.h"

// Those of a block that lie along an axis. Packed threads belong to no one axis.
static int threads_on(const Schedule *schedule, int axis) {
    return schedule->packed ? 1 : schedule->axes[axis].lanes * schedule->axes[axis].warps;
}

static int lead_of(const Schedule *schedule, int axis) {
    return axis == schedule->fastest ? schedule->lead : 0;
}

static Inst *is_crowded(Body *body, const Schedule *schedule, Inst *const *extents) {
    if (!schedule->crowd)
        return ir_bool(body, true);
    Inst *total = ir_i64(body, 1);
    for (int axis = 0; axis < body->kernel->over.count; axis++)
        total = ir_binary(body, OP_MULTIPLY, extents[axis], total);
    return ir_binary(body, OP_LESS_EQUAL, ir_i64(body, schedule->crowd), total);
}

// `wide` if threads take their whole batches, and `single` if each takes one index.
static Inst *by_crowd(Body *body, Inst *crowded, Inst *wide, Inst *single) {
    return inst_constant(crowded, NULL) ? wide : ir_select(body, crowded, wide, single);
}

static Inst *divide_up(Body *body, Inst *value, int64_t divisor) {
    return divisor == 1 ? value : ir_ceil_divide(body, value, ir_i64(body, divisor));
}

// How many steps cover each axis, where a step is a thread's if they are packed, else a block's.
// Returns their product.
static Inst *count_steps(Body *body, const Schedule *schedule, Inst *const *extents, Inst **steps) {
    Inst *total = ir_i64(body, 1);
    Inst *crowded = is_crowded(body, schedule, extents);
    for (int axis = 0; axis < body->kernel->over.count; axis++) {
        int64_t threads = threads_on(schedule, axis);
        Inst *covered = ir_with(body, OP_ADD, extents[axis], lead_of(schedule, axis));
        steps[axis] =
            by_crowd(body, crowded, divide_up(body, covered, schedule->axes[axis].batch * threads),
                     divide_up(body, extents[axis], threads));
        total = ir_binary(body, OP_MULTIPLY, steps[axis], total);
    }
    return total;
}

// The indices that one thread takes: on each axis, `count` of them from `first`, `spacing` apart.
typedef struct Share {
    Inst *first[MAX_RANK], *count[MAX_RANK];
    Inst *spacing;
} Share;

static Batch list_batch(Body *body, const Schedule *schedule, Inst *const *first, Inst *spacing) {
    int rank = body->kernel->over.count;
    Batch batch = {.count = 1};
    for (int axis = 0; axis < rank; axis++) {
        batch.count *= schedule->axes[axis].batch;
        batch.axes |= (unsigned)(schedule->axes[axis].batch > 1) << axis;
    }
    batch.indices = (Inst * (*)[MAX_RANK]) NEW_ARRAY(body->arena, Inst *, batch.count * MAX_RANK);
    for (int member = 0; member < batch.count; member++)
        for (int axis = rank - 1, rest = member; axis >= 0; rest /= schedule->axes[axis--].batch)
            batch.indices[member][axis] =
                ir_binary(body, OP_ADD, first[axis],
                          ir_with(body, OP_MULTIPLY, spacing, rest % schedule->axes[axis].batch));
    return batch;
}

// A batch that the edge cuts runs one index at a time.
static void emit_partial_batch(Body *body, const Schedule *schedule, const Inst *over,
                               const Share *share) {
    Open loops[MAX_RANK] = {0};
    Inst *indices[MAX_RANK] = {0};
    for (int axis = 0; axis < over->count; axis++) {
        Inst *first = indices[axis] = share->first[axis];
        if (schedule->axes[axis].batch == 1)
            continue;
        Inst *end = ir_binary(body, OP_ADD, first,
                              ir_binary(body, OP_MULTIPLY, share->spacing, share->count[axis]));
        if (lead_of(schedule, axis))
            first = ir_with(body, OP_MAX, first, 0);
        loops[axis] =
            ir_for(body, first, ir_binary(body, OP_MIN, end, over->operands[axis]), share->spacing);
        loops[axis].inst->loop->unroll = 1;
        indices[axis] = loops[axis].inst;
        ir_assume(body, ir_binary(body, OP_BELOW, indices[axis], over->operands[axis]));
    }
    emit_once(body, &over->body, indices);
    for (int axis = over->count - 1; axis >= 0; axis--)
        if (schedule->axes[axis].batch > 1)
            ir_close(body, loops[axis]);
}

// Runs the whole batch together if `crowded` and it is all in range, and otherwise `fewer`.
static void emit_share(Body *body, const Schedule *schedule, const Inst *over, Inst *crowded,
                       Inst *const *first, const Share *fewer) {
    Inst *any =
        schedule->spaced ? ir_binary(body, OP_LESS, first[0], fewer->spacing) : ir_bool(body, true);
    Inst *all = crowded;
    for (int axis = 0; axis < over->count; axis++) {
        Inst *extent = over->operands[axis];
        Inst *last =
            ir_binary(body, OP_ADD, first[axis],
                      ir_with(body, OP_MULTIPLY, fewer->spacing, schedule->axes[axis].batch - 1));
        any = ir_binary(body, OP_AND, any, ir_binary(body, OP_LESS, fewer->first[axis], extent));
        all = ir_binary(body, OP_AND, all, ir_binary(body, OP_LESS, last, extent));
        if (lead_of(schedule, axis))
            all = ir_binary(body, OP_AND, all,
                            ir_binary(body, OP_LESS_EQUAL, ir_i64(body, 0), first[axis]));
    }
    Batch batch = list_batch(body, schedule, first, fewer->spacing);
    Open whole = ir_if(body, all);
    ir_open(body, ir_new(body, OP_BATCH, SCALAR_BOOL, 0, NULL));
    emit_batch(body, &over->body, &batch);
    ir_else(body, whole);
    if (batch.count > 1) {
        ir_if(body, any);
        emit_partial_batch(body, schedule, over, fewer);
    }
    ir_close(body, whole);
}

// Blocks come in one line, which is folded in two dimensions only if it is too long for one.
static Inst *block_number(Body *body, const Schedule *schedule, bool narrow) {
    if (narrow)
        return bounded_coordinate(body, COORDINATE_GROUP_ID, 0, 0,
                                  schedule->packed ? NARROW_LIMIT / block_threads(schedule)
                                                   : NARROW_LIMIT);
    Inst *line = bounded_coordinate(body, COORDINATE_GROUP_ID, 1, 0, MAX_GRID_HEIGHT);
    return ir_binary(body, OP_ADD, ir_with(body, OP_MULTIPLY, line, INT32_MAX),
                     bounded_coordinate(body, COORDINATE_GROUP_ID, 0, 0, INT32_MAX));
}

static void find_batches(Body *body, const Schedule *schedule, Inst *step, Inst *const *steps,
                         Inst **batches) {
    Inst *thread = bounded_coordinate(body, COORDINATE_LOCAL_ID, 0, 0, block_threads(schedule) - 1);
    if (schedule->packed)
        step = ir_binary(body, OP_ADD, ir_with(body, OP_MULTIPLY, step, block_threads(schedule)),
                         thread);
    for (int axis = body->kernel->over.count - 1; axis >= 0; axis--) {
        batches[axis] = take_digit(body, &step, steps[axis], axis == 0);
        if (threads_on(schedule, axis) > 1)
            batches[axis] = ir_binary(
                body, OP_ADD, ir_with(body, OP_MULTIPLY, batches[axis], threads_on(schedule, axis)),
                take_digit(body, &thread, ir_i64(body, threads_on(schedule, axis)), false));
    }
}

// Where the grid has fewer blocks than there are steps, each takes several.
static Inst *open_steps(Body *body, const Schedule *schedule, Inst *batches) {
    Open steps = ir_for(
        body, block_number(body, schedule, true), divide_up(body, batches, block_threads(schedule)),
        bounded_coordinate(body, COORDINATE_GROUP_COUNT, 0, 1, schedule->most_blocks));
    steps.inst->loop->unroll = 1;
    ir_assume(body,
              ir_with(body, OP_BELOW, steps.inst, NARROW_LIMIT / block_threads(schedule) + 1));
    return steps.inst;
}

// One batch for each thread and step.
static void map_threads(Body *body, const Schedule *schedule, const Inst *over, bool narrow) {
    Inst *steps[MAX_RANK] = {0};
    Inst *batches[MAX_RANK] = {0};
    Inst *first[MAX_RANK] = {0};
    Inst *total = count_steps(body, schedule, over->operands, steps);
    find_batches(body, schedule,
                 schedule->most_blocks ? open_steps(body, schedule, total)
                                       : block_number(body, schedule, narrow),
                 steps, batches);
    Inst *crowded = is_crowded(body, schedule, over->operands);
    Share fewer = {.spacing = schedule->spaced ? steps[0] : ir_i64(body, 1)};
    for (int axis = 0; axis < over->count; axis++) {
        Inst *batch = ir_i64(body, schedule->axes[axis].batch);
        first[axis] =
            schedule->spaced ? batches[axis] : ir_binary(body, OP_MULTIPLY, batches[axis], batch);
        // The grid overshoots by less than a block.
        if (narrow)
            ir_assume(body, ir_with(body, OP_BELOW, first[axis], INT32_MAX - MAX_BLOCK_THREADS));
        first[axis] = ir_with(body, OP_SUBTRACT, first[axis], lead_of(schedule, axis));
        fewer.first[axis] = by_crowd(body, crowded, first[axis], batches[axis]);
        fewer.count[axis] = by_crowd(body, crowded, batch, ir_i64(body, 1));
    }
    emit_share(body, schedule, over, crowded, first, &fewer);
    body->region = &body->root;
}

// Runs whole groups of indices side by side, and gives the first index that is left.
static Inst *emit_abreast(Body *body, const Schedule *schedule, const Inst *over,
                          Inst *const *first, Inst *count) {
    Inst *indices[MAX_RANK] = {0};
    Schedule grouped = *schedule;
    grouped.axes[schedule->fastest].batch = schedule->members;
    Inst *start = first[schedule->fastest];
    Inst *end = ir_binary(body, OP_ADD, start, ir_with(body, OP_AND, count, -schedule->members));
    Inst *stretch = ir_with(body, OP_SHIFT_RIGHT, count, __builtin_ctz(schedule->members));
    Open run = schedule->has_stretches
                   ? ir_for(body, start, ir_binary(body, OP_ADD, start, stretch), ir_i64(body, 1))
                   : ir_for(body, start, end, ir_i64(body, schedule->members));
    run.inst->loop->unroll = 1;
    for (int axis = 0; axis < over->count; axis++)
        indices[axis] = axis == schedule->fastest ? run.inst : first[axis];
    ir_assume(body, ir_binary(body, OP_BELOW, run.inst, over->operands[schedule->fastest]));
    Batch batch =
        list_batch(body, &grouped, indices, schedule->has_stretches ? stretch : ir_i64(body, 1));
    emit_batch(body, &over->body, &batch);
    ir_close(body, run);
    return end;
}

// Away from a row's ends the edge tests fold, which leaves a loop that vectorises well.
static void emit_run(Body *body, const Schedule *schedule, const Inst *over, Inst *const *first,
                     Inst *count, bool is_inner) {
    Inst *indices[MAX_RANK] = {0};
    Inst *start = first[schedule->fastest];
    Inst *end = ir_binary(body, OP_ADD, start, count);
    if (schedule->members > 1)
        start = emit_abreast(body, schedule, over, first, count);
    Open run = ir_for(body, start, end, ir_i64(body, 1));
    run.inst->loop->independent = is_inner && schedule->kind != SCHEDULE_LANES;
    run.inst->loop->cold = !is_inner;
    for (int axis = 0; axis < over->count; axis++)
        indices[axis] = axis == schedule->fastest ? run.inst : first[axis];
    int margin = is_inner ? schedule->margin : 0;
    ir_assume(body, ir_binary(body, OP_LESS_EQUAL, ir_i64(body, margin), run.inst));
    ir_assume(body,
              ir_binary(body, OP_LESS, run.inst,
                        ir_with(body, OP_SUBTRACT, over->operands[schedule->fastest], margin)));
    Batch batch = list_batch(body, schedule, indices, ir_i64(body, 1));
    emit_batch(body, &over->body, &batch);
    ir_close(body, run);
}

// A CPU worker walks its items a row, or a part of one, at a time.
static void map_items(Body *body, const Schedule *schedule, const Inst *over) {
    Inst *steps[MAX_RANK] = {0};
    Inst *first[MAX_RANK] = {0};
    count_steps(body, schedule, over->operands, steps);
    ItemLoop items = open_items(body);
    Inst *item = items.next;
    for (int axis = over->count - 1; axis >= 0; axis--) {
        first[axis] = take_digit(body, &item, steps[axis], axis == 0);
        ir_assume(body, ir_binary(body, OP_BELOW, first[axis], steps[axis]));
    }
    Inst *start = first[schedule->fastest];
    Inst *length = steps[schedule->fastest];
    Inst *inner_end = ir_with(body, OP_SUBTRACT, length, schedule->margin);
    Inst *before = ir_with(body, OP_LESS, start, schedule->margin);
    Inst *after = ir_binary(body, OP_LESS_EQUAL, inner_end, start);
    Inst *stop = ir_select(body, after, length,
                           ir_select(body, before, ir_i64(body, schedule->margin), inner_end));
    Inst *count = ir_binary(
        body, OP_MIN, ir_binary(body, OP_SUBTRACT, ir_binary(body, OP_MIN, stop, length), start),
        ir_binary(body, OP_SUBTRACT, items.end, items.next));
    Open near_end = ir_if(body, schedule->margin ? ir_binary(body, OP_OR, before, after)
                                                 : ir_bool(body, false));
    if (schedule->margin)
        emit_run(body, schedule, over, first, count, false);
    ir_else(body, near_end);
    emit_run(body, schedule, over, first, count, true);
    ir_close(body, near_end);
    close_items(body, &items, count);
}

void distribute(Body *body, Schedule *schedule, const Target *target, bool narrow) {
    Inst *over = take_over(body);
    // Such batches gain too little from any alignment to turn calls away for it.
    if (schedule->is_unaligned)
        settle_alignments(body);
    if (schedule->flattens)
        flatten(body, schedule, over);
    if (!target->is_gpu)
        map_items(body, schedule, over);
    else
        map_threads(body, schedule, over, narrow);
}

void over_geometry(Body *stub, const Schedule *schedule, const Target *target, Inst *const *extents,
                   Inst **grid, Inst **block, Inst **items) {
    Inst *steps[MAX_RANK] = {0};
    *items = has_panels(schedule) ? count_panel_items(stub, schedule, extents)
                                  : count_steps(stub, schedule, extents, steps);
    for (int axis = 0; axis < MAX_GRID_RANK; axis++)
        grid[axis] = block[axis] = ir_i64(stub, 1);
    if (!target->is_gpu)
        return;
    block[0] = ir_i64(stub, block_threads(schedule));
    Inst *blocks = schedule->packed ? ir_ceil_divide(stub, *items, block[0]) : *items;
    grid[0] =
        ir_with(stub, OP_MIN, blocks, schedule->most_blocks ? schedule->most_blocks : INT32_MAX);
    grid[1] = ir_with(stub, OP_MAX, divide_up(stub, blocks, INT32_MAX), 1);
}

// Assignments to tiles, windows and buffers.
#include "tile/tiler.h"

static void assign_in_loops(Tiler *tiler, const Work *work) {
    LoopNest nest = open_loops(tiler, work);
    do_work(tiler, work, nest.index);
    close_nest(&tiler->builder, &nest);
}

// ---- To registers.

static bool lies_turned(const Place *tile) {
    for (int axis = 0; axis < 2; axis++)
        if (constant_or_zero(tile->axes[axis].extent) != 1)
            return tile->axes[axis].coordinate != axis;
    return false;
}

// Every value is worked out before any register is set.
static void assign_registers(Tiler *tiler, Work work) {
    Body *body = tiler->body;
    Place target = work.target;
    bool is_turned = lies_turned(&target);
    work.target = (Place){0};
    bool is_fixed =
        constant_or_zero(target.axes[ROWS].extent) && constant_or_zero(target.axes[COLUMNS].extent);
    Sweep sweep =
        is_fixed
            ? plan_sweep(tiler, &work,
                         (SweepWish){is_turned ? TURNED : STRAIGHT, .kept = 3, .replicates = true})
            : (Sweep){0};
    // Each thread that has a copy of an element would print it.
    if (!is_fixed || region_has(&sweep.trial.code, OP_PRINT)) {
        note_setback(tiler, &setbacks_of(tiler, held_at(target)->node)->is_shared);
        return;
    }
    Chunk all = gather_sweep(tiler, &sweep);
    bool spoils[2];
    for (int axis = 0; axis < 2; axis++)
        spoils[axis] = may_spoil(tiler, target, axis ^ is_turned, sweep.counts[axis]);
    for (int i = 0; i < all.count[ROWS] * all.count[COLUMNS]; i++) {
        int slots[] = {i / all.count[COLUMNS], i % all.count[COLUMNS]};
        Inst *index[2];
        Inst *is_written = ir_bool(body, true);
        for (int axis = 0; axis < 2; axis++) {
            index[axis ^ is_turned] = slot_index(tiler, &sweep, axis, slots[axis]);
            if (!spoils[axis])
                is_written = ir_binary(body, OP_AND, is_written, all.has[axis][slots[axis]]);
        }
        Register *reg = held_register(tiler, element_at(&tiler->builder, target, index));
        if (reg)
            ir_set(body, reg, ir_select(body, is_written, all.values[i], ir_get(body, reg)));
    }
}

// ---- To memory.

static bool has_address_of(const Tiler *tiler, const Inst *load, const Inst *store) {
    // The parts of one element have offsets of their own.
    int count = load->memory->rank ? load->memory->rank : 1;
    bool same = load->memory->rank == store->memory->rank;
    for (int i = 0; same && i < count; i++)
        same = is_same_value(load->operands[i], store->operands[i], tiler->statement_id);
    return same;
}

// A formula does not move along an axis of extent 1, though its target would.
static bool reads_other_elements(Tiler *tiler, const Work *work) {
    Inst *index[2] = {0};
    for (int axis = 0; axis < 2; axis++)
        if (constant_or_zero(work->target.axes[axis].extent) == 1)
            index[axis] = ir_i64(tiler->body, 0);
    Trial trial = try_work(tiler, work, index);
    LIST_EACH (load, &trial.loads) {
        bool is_written = false, is_own = false;
        LIST_EACH (store, &trial.stores) {
            bool aliases = may_alias(tiler->body->kernel, (*load)->memory, (*store)->memory);
            is_written |= aliases;
            is_own |= aliases && has_address_of(tiler, *load, *store);
        }
        if (is_written && !is_own)
            return true;
    }
    return false;
}

static bool can_be_held(const Place *array) {
    int64_t rows = constant_or_zero(array->axes[ROWS].extent);
    int64_t columns = constant_or_zero(array->axes[COLUMNS].extent);
    return rows > 0 && columns > 0 && rows <= MAX_TILE_ELEMENTS / columns;
}

static void refuse_overlapping(Tiler *tiler, const Expr *assignment) {
    Diagnostic *error = report_error(tiler->diagnostics, assignment->span,
                                     "this reads elements that it may also write, and its right "
                                     "side is no tile that could be held meanwhile");
    add_fix(tiler->diagnostics, error,
            "assign one window at a time, or store the result in another buffer");
    tiler->has_failed = true;
}

// A buffer that only one statement touches, once for each tile, needs no barrier.
static bool needs_barriers(Tiler *tiler, const Work *work, const Trial *trial) {
    LIST_EACH (store, &trial->stores)
        if ((*store)->memory->space == SPACE_SHARED)
            return true;
    return !work->assignment || tiler->loop || setbacks_of(tiler, work->assignment)->is_ordered;
}

static void assign_memory(Tiler *tiler, const Work *work, const Trial *trial) {
    Body *body = tiler->body;
    const Inst *store = trial->stores.items[0];
    int64_t size = work->target.element->size;
    Sweep sweep = plan_sweep(tiler, work,
                             (SweepWish){EITHER_WAY, dense_axis(trial, store) == ROWS,
                                         .run = size < WIDEST_ACCESS && !(size & (size - 1))
                                                    ? WIDEST_ACCESS / (int)size
                                                    : 1});
    // Single elements that lie side by side in one thread would not coalesce.
    if (sweep.trial.needs_guard)
        sweep = plan_sweep(tiler, work,
                           (SweepWish){EITHER_WAY, dense_axis(trial, store) == ROWS, .run = 1});
    bool is_ordered = needs_barriers(tiler, work, trial);
    int first_id = body->next_id;
    if (is_ordered)
        sync_threads(tiler);
    if (!store_through_outbox(tiler, &sweep, is_ordered))
        run_sweep(tiler, &sweep, NULL, NULL);
    if (is_ordered)
        sync_threads(tiler);
    for (int i = 0; !is_ordered && i < trial->stores.count; i++)
        list_push(body->arena, &tiler->writes,
                  (BufferWrite){work->assignment,
                                trial->stores.items[i]->memory,
                                {first_id, body->next_id - 1}});
}

// Each thread has all of an array that is no tile.
static bool is_private(const Trial *trial) {
    LIST_EACH (store, &trial->stores)
        if ((*store)->memory->space == SPACE_LOCAL || (*store)->memory->space == SPACE_ARGUMENT)
            return true;
    return !trial->stores.count;
}

void assign_tile(Tiler *tiler, const Expr *assignment, Place target, Place value) {
    Work work = work_on(tiler, value);
    work.target = as_two_axes(tiler, target);
    work.assignment = assignment;
    for (int axis = 0; axis < 2; axis++)
        if (work.target.axes[axis].present)
            work.counts[axis] =
                work.source.axes[axis].present
                    ? lesser_count(tiler->body, work.target.axes[axis].present, work.counts[axis])
                    : work.target.axes[axis].present;
    if (held_at(target)) {
        assign_registers(tiler, work);
        return;
    }
    if (assignment && reads_other_elements(tiler, &work)) {
        if (!can_be_held(&work.target)) {
            refuse_overlapping(tiler, assignment);
            return;
        }
        value.axes = arena_copy(tiler->body->arena, value.axes, (size_t)value.rank * sizeof(Axis));
        for (int axis = 0; axis < value.rank; axis++)
            value.axes[axis].present = work.counts[axis + 2 - value.rank];
        work.source = as_two_axes(tiler, hold_elements(tiler, assignment, value));
    }
    Trial trial = try_work(tiler, &work, NULL);
    if (!tiler->launch || is_private(&trial))
        assign_in_loops(tiler, &work);
    else
        assign_memory(tiler, &work, &trial);
}

// A vector goes with the rows if it is made from what does, or has as many elements as they are.
int axis_for_vector(Tiler *tiler, const Place *vector) {
    if (!tiler->launch || vector->rank == 2)
        return COLUMNS;
    int64_t length = constant_or_zero(vector->axes[0].extent);
    bool fits[2] = {0};
    LIST_EACH (shape, &tiler->study->shapes)
        for (int axis = 0; axis < 2; axis++)
            fits[axis] |= shape->extents[axis] == length && shape->extents[ROWS] != 1;
    bool goes_down = fits[ROWS] && (tiler->layout.is_matrix || !fits[COLUMNS]);
    if (!vector->memory)
        return goes_down ? ROWS : COLUMNS;
    Work work = work_on(tiler, *vector);
    return plan_sweep(tiler, &work, (SweepWish){EITHER_WAY, goes_down, 3, .replicates = true})
                   .is_turned
               ? ROWS
               : COLUMNS;
}

Place hold_elements(Tiler *tiler, const Expr *node, Place value) {
    Place tile = new_tile(tiler, node, &value, axis_for_vector(tiler, &value));
    assign_tile(tiler, NULL, tile, value);
    return tile;
}

void fill_tile(Tiler *tiler, Place tile, Inst *value) {
    Body *body = tiler->body;
    const Held *held = held_at(tile);
    for (int i = 0; held && i < held->slots[ROWS] * held->slots[COLUMNS]; i++)
        ir_set(body, held->registers[i], value);
    if (held)
        return;
    Place filling = tile;
    Place one = place_in(&tiler->builder,
                         ir_memory(body, SPACE_LOCAL, tile.element->size, tile.element->size),
                         tile.element);
    store_scalar(&tiler->builder, one, value);
    filling.memory = one.memory;
    filling.axes = arena_copy(body->arena, tile.axes, (size_t)tile.rank * sizeof(Axis));
    for (int axis = 0; axis < tile.rank; axis++)
        filling.axes[axis].scale = ir_i64(body, 0);
    assign_tile(tiler, NULL, tile, filling);
}

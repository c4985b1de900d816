// Where tiles are held. On a GPU that is registers, for as long as every thread touches only its
// own elements; else shared memory. On the CPU it is an array.
#include "tile/tiler.h"

enum { MOST_WORDS = 160 }; // of a thread's registers, for one tile

static int64_t extent_on(const Place *like, int along, int axis) {
    if (like->rank == 2)
        return constant_or_zero(like->axes[axis].extent);
    return axis == along ? constant_or_zero(like->axes[0].extent) : 1;
}

static Place shaped_like(Tiler *tiler, Memory *memory, const Place *like) {
    Place place = place_in(&tiler->builder, memory, like->element);
    place.rank = like->rank;
    place.axes = arena_copy(tiler->body->arena, like->axes, (size_t)like->rank * sizeof(Axis));
    return place;
}

static Place array_in(Tiler *tiler, Space space, const Place *like, int64_t rows, int64_t pitch) {
    Memory *memory = ir_memory(tiler->body, space, rows * pitch, WIDEST_ACCESS);
    memory->is_tile = memory->written = true;
    Place place = shaped_like(tiler, memory, like);
    for (int axis = 0; axis < place.rank; axis++) {
        place.axes[axis].scale =
            ir_i64(tiler->body, axis < place.rank - 1 ? pitch : like->element->size);
        place.axes[axis].coordinate = 0;
    }
    return place;
}

Place new_padded_tile(Tiler *tiler, const Place *like, int rows, int columns) {
    return array_in(tiler, SPACE_LOCAL, like, round_up(extent_on(like, COLUMNS, ROWS), rows),
                    round_up(extent_on(like, COLUMNS, COLUMNS), columns) * like->element->size);
}

// Long rows are padded, so that a column does not lie in one bank.
static Place new_shared_tile(Tiler *tiler, const Place *like) {
    int64_t pitch = extent_on(like, COLUMNS, COLUMNS) * like->element->size;
    return array_in(tiler, SPACE_SHARED, like, extent_on(like, COLUMNS, ROWS),
                    pitch + (pitch % PANEL_BYTES ? 0 : WIDEST_ACCESS));
}

Held *held_at(Place place) {
    return place.memory ? (Held *)place.memory->keeper : NULL;
}

enum { MISSED = -1, PADDING = -2 };

static int find_slot(const Tiler *tiler, const Held *held, int axis, const Inst *index) {
    const AxisSpread *spread = &tiler->layout.axes[axis];
    Wide factor, shift;
    if (held->extents[axis] == 1)
        return 0;
    if (!is_linear_in(index, spread->base, &factor, &shift) || factor != (spread->reach > 1))
        return MISSED;
    for (int slot = 0; slot < held->slots[axis]; slot++)
        if (slot_offset(spread, slot) == shift)
            return slot;
    return shift >= held->extents[axis] ? PADDING : MISSED;
}

static void note_miss(Tiler *tiler, const Held *held) {
    if (tiler->trial)
        tiler->trial->misses++;
    else
        note_setback(tiler, &setbacks_of(tiler, held->node)->is_shared);
}

Register *held_register(Tiler *tiler, Place element) {
    const Held *held = held_at(element);
    int row = find_slot(tiler, held, ROWS, element.address[ROWS]);
    int column = find_slot(tiler, held, COLUMNS, element.address[COLUMNS]);
    if (row == MISSED || column == MISSED)
        note_miss(tiler, held);
    return row < 0 || column < 0 ? NULL : held->registers[row * held->slots[COLUMNS] + column];
}

// A read of a slice goes further into the tile than the sweep's own count.
static void note_read(Tiler *tiler, Held *held) {
    const Sweep *sweep = tiler->sweep;
    for (int axis = 0; axis < 2; axis++) {
        bool is_whole = sweep && constant_or_zero(sweep->extents[axis]) == held->extents[axis];
        Inst *count = is_whole ? sweep->counts[axis] : NULL;
        InstList *seen = &held->seen[axis];
        if (!seen->count || seen->items[seen->count - 1] != count)
            list_push(tiler->body->arena, seen, count);
    }
}

// So does a window that starts further in, which shows where a trial takes the first slots.
static void note_shift(Tiler *tiler, Place element) {
    Held *held = held_at(element);
    for (int axis = 0; axis < 2; axis++) {
        int slot = find_slot(tiler, held, axis, element.address[axis]);
        if (slot != 0 && slot != MISSED)
            list_push(tiler->body->arena, &held->seen[axis], NULL);
    }
}

static Inst *load_held(Builder *builder, Place element) {
    Tiler *tiler = tiler_of(builder);
    Register *reg = held_register(tiler, element);
    if (tiler->trial)
        note_shift(tiler, element);
    else
        note_read(tiler, held_at(element));
    return reg ? ir_get(tiler->body, reg)
               : ir_zero(tiler->body, held_at(element)->registers[0]->type);
}

// An assignment to the tile itself does not come here. Any other store would miss some copy.
static void store_held(Builder *builder, Place element, Inst *value) {
    (void)value;
    Tiler *tiler = tiler_of(builder);
    note_setback(tiler, &setbacks_of(tiler, held_at(element)->node)->is_shared);
}

static int slots_on(const Tiler *tiler, int axis, int64_t extent) {
    return extent == 1 ? 1 : slots_for(&tiler->layout.axes[axis], extent);
}

Place new_register_tile(Tiler *tiler, const Expr *node, const Place *like, int along) {
    Body *body = tiler->body;
    Held *held = NEW(body->arena, Held, {load_held, store_held}, node);
    for (int axis = 0; axis < 2; axis++) {
        held->extents[axis] = extent_on(like, along, axis);
        held->slots[axis] = slots_on(tiler, axis, held->extents[axis]);
    }
    int count = held->slots[ROWS] * held->slots[COLUMNS];
    held->registers = NEW_ARRAY(body->arena, Register *, count);
    for (int i = 0; i < count; i++)
        held->registers[i] = ir_register(body, lane_type(like->element));
    list_push(body->arena, &tiler->held, held);
    Place place =
        shaped_like(tiler, NEW(body->arena, Memory, .rank = 2, .keeper = &held->keeper), like);
    for (int axis = 0; axis < place.rank; axis++) {
        place.axes[axis].scale = ir_i64(body, 1);
        place.axes[axis].coordinate = place.rank == 2 ? axis : along;
    }
    return place;
}

// A single row would be copied into every warp.
static bool suits_registers(const Tiler *tiler, const Place *like, int along) {
    int64_t rows = extent_on(like, along, ROWS), columns = extent_on(like, along, COLUMNS);
    int slots = slots_on(tiler, ROWS, rows) * slots_on(tiler, COLUMNS, columns);
    int words = slots * (like->element->size == 8 ? 2 : 1);
    bool is_copied = rows == 1 && tiler->layout.is_matrix && columns > 1;
    return lane_count(like->element) == 1 && words <= MOST_WORDS && !is_copied;
}

Place new_tile(Tiler *tiler, const Expr *node, const Place *like, int along) {
    note_shape(tiler,
               (TileShape){{extent_on(like, COLUMNS, ROWS), extent_on(like, COLUMNS, COLUMNS)}});
    if (!tiler->launch)
        return new_padded_tile(tiler, like, 1, 1);
    if (setbacks_of(tiler, node)->is_shared || !suits_registers(tiler, like, along))
        return new_shared_tile(tiler, like);
    return new_register_tile(tiler, node, like, along);
}

Place settle_tile(Tiler *tiler, Place tile) {
    const Expr *node = held_at(tile)->node;
    if (!setbacks_of(tiler, node)->is_shared)
        return tile;
    Place shared = new_shared_tile(tiler, &tile);
    assign_tile(tiler, NULL, shared, tile);
    return shared;
}

// ---- An assignment must skip what is absent. Keeping those elements takes a choice for each, and
// as many registers again. That is spared where whatever reads the tile skips them too.

bool may_spoil(Tiler *tiler, Place target, int axis, Inst *count) {
    Held *held = held_at(target);
    const Axis *along = &target.axes[axis];
    int64_t extent = constant_or_zero(along->extent);
    if (extent == 1 || extent != held->extents[along->coordinate] ||
        setbacks_of(tiler, held->node)->keeps_absent[along->coordinate])
        return false;
    if (count != present_count(along))
        list_push(tiler->body->arena, &held->skipped[along->coordinate], count);
    return true;
}

static bool is_same_throughout(const Tiler *tiler, const Inst *count) {
    LIST_EACH (loop, &tiler->loops)
        if (!is_made_outside(count, (Range){(*loop)->first_id, (*loop)->end_id}))
            return false;
    return true;
}

// Whether `count` is at most `bound`, which is made of the same minimums.
static bool is_within(const Tiler *tiler, const Inst *count, const Inst *bound, int64_t extent) {
    if (bound->op == OP_MIN)
        return is_within(tiler, count, bound->operands[0], extent) &&
               is_within(tiler, count, bound->operands[1], extent);
    if (constant_or_zero(bound) >= extent)
        return true;
    if (count && count->op == OP_MIN)
        return is_within(tiler, count->operands[0], bound, extent) ||
               is_within(tiler, count->operands[1], bound, extent);
    return count && is_same_value(count, bound, INT32_MAX) && is_same_throughout(tiler, bound);
}

void review_tiles(Tiler *tiler) {
    LIST_EACH (item, &tiler->held)
        for (int axis = 0; axis < 2; axis++)
            LIST_EACH (bound, &(*item)->skipped[axis])
                LIST_EACH (count, &(*item)->seen[axis])
                    if (!is_within(tiler, *count, *bound, (*item)->extents[axis]))
                        note_setback(tiler, &setbacks_of(tiler, (*item)->node)->keeps_absent[axis]);
}

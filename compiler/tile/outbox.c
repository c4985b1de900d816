// Stores a product's result. A lane has only two neighbours, which would fill sectors by halves, so
// each warp gathers its rows in shared memory first, in boxes of 16 rows by 128 bytes.
#include "tile/tiler.h"

enum { BOX_BYTES = WARP_ROWS * PANEL_BYTES, LEAST_COLUMNS = 16 };

typedef struct Outbox {
    Window window;
    Scalar type;
    Memory *memory;
    bool is_async; // TMA empties it, so there are two boxes to a warp
} Outbox;

// `values` has two rows, so far apart.
static void fill_box(Tiler *tiler, const Outbox *outbox, Inst *box, Inst *const *values, int pitch,
                     int slots) {
    Body *body = tiler->body;
    int size = scalar_info[outbox->type].size;
    if (size == 2 && tiler->launch->has_warpgroups) {
        Inst *row = ir_with(body, OP_REMAINDER, tiler->lane, WARP_ROWS);
        Inst *byte = ir_with(body, OP_AND, tiler->lane, WIDEST_ACCESS);
        for (int slot = 0; slot < slots; slot += 4) {
            Inst *offset =
                ir_binary(body, OP_ADD, box, swizzled(body, WARP_ROWS, row, 0, byte, slot * 8));
            Inst *operands[5] = {shared_address(tiler, outbox->memory, offset)};
            for (int i = 0; i < 4; i++) {
                Inst *const *pair = values + i % 2 * pitch + slot + i / 2 * 2;
                operands[1 + i] = pack_pair(tiler, pair[0], pair[1]);
            }
            run_ptx(tiler, "stmatrix.sync.aligned.m8n8.x4.shared.b16 [$0], {$1, $2, $3, $4};", 5,
                    operands);
        }
        return;
    }
    Inst *row = ir_with(body, OP_DIVIDE, tiler->lane, 4);
    Inst *byte =
        ir_with(body, OP_MULTIPLY, ir_with(body, OP_REMAINDER, tiler->lane, 4), (Wide)2 * size);
    for (int i = 0; i < slots; i++) {
        Inst *const *pair = values + i % 2 * pitch + i / 2 * 2;
        Inst *offset = ir_binary(body, OP_ADD, box,
                                 swizzled(body, WARP_ROWS, row, i % 2 * 8, byte, i / 2 * 8 * size));
        if (size == 2)
            store_shared(tiler, outbox->memory, offset,
                         (Inst *[]){pack_pair(tiler, pair[0], pair[1])}, 1);
        else
            store_shared(tiler, outbox->memory, offset, pair, 2);
    }
}

static void copy_out(Tiler *tiler, const Outbox *outbox, Inst *box, Inst *const *corner, Inst *row,
                     Inst *column, int elements) {
    Body *body = tiler->body;
    Inst *byte = ir_with(body, OP_MULTIPLY, column, scalar_info[outbox->type].size);
    Inst *offset = ir_binary(body, OP_ADD, box, swizzled(body, WARP_ROWS, row, 0, byte, 0));
    Inst *load = load_shared(tiler, outbox->memory, offset, outbox->type, elements);
    Inst *values[WIDEST_ACCESS], *address[MAX_RANK + 1];
    for (int i = 0; i < elements; i++)
        values[i] = ir_extract(body, load, i);
    Inst *index[] = {ir_binary(body, OP_ADD, corner[ROWS], row),
                     ir_binary(body, OP_ADD, corner[COLUMNS], column)};
    window_address(body, &outbox->window, index, address);
    ir_store(body, outbox->window.buffer, address, values, elements);
}

static void store_box_by_tma(Tiler *tiler, const Outbox *outbox, Inst *box, Inst *const *address) {
    Body *body = tiler->body;
    const Memory *buffer = outbox->window.buffer;
    Open first = ir_if(body, ir_with(body, OP_EQUAL, tiler->lane, 0));
    InstList operands = {0};
    list_push(body->arena, &operands,
              tensor_map(tiler, buffer, outbox->window.axes[ROWS], WARP_ROWS));
    list_push(body->arena, &operands, shared_address(tiler, outbox->memory, box));
    const char *coordinates = box_coordinates(tiler, buffer, address, &operands);
    run_ptx(tiler,
            arena_printf(body->arena,
                         "cp.async.bulk.tensor.%dd.global.shared::cta.bulk_group [$0, %s], [$1];",
                         buffer->rank, coordinates),
            operands.count, operands.items);
    ir_close(body, first);
}

// TMA clips a box at the buffer's own edge, but a row only to 16 bytes. An empty buffer has no map.
static Inst *is_clipped_to(Body *body, const Window *window, Inst *const *address, int axis,
                           Inst *count) {
    int own = window->axes[axis];
    Inst *end = ir_binary(body, OP_ADD, as_u32(body, address[own]), count);
    Inst *ends = ir_binary(body, OP_EQUAL, end, as_u32(body, window->buffer->extents[own]));
    ends =
        ir_binary(body, OP_AND, ends, ir_binary(body, OP_LESS, ir_zero(body, count->type), count));
    if (axis == ROWS)
        return ends;
    Inst *rest = ir_with(body, OP_REMAINDER, count, WIDEST_ACCESS / window->buffer->element_size);
    return ir_binary(body, OP_AND, ends, ir_with(body, OP_EQUAL, rest, 0));
}

static void empty_box(Tiler *tiler, const Outbox *outbox, const Sweep *sweep, Inst *box,
                      Inst *const *corner) {
    Body *body = tiler->body;
    int size = scalar_info[outbox->type].size;
    int sides[] = {WARP_ROWS, PANEL_BYTES / size};
    Inst *left[2], *address[MAX_RANK + 1];
    window_address(body, &outbox->window, corner, address);
    Inst *is_quick = is_aligned_for_boxes(tiler, outbox->window.buffer, address);
    for (int axis = 0; axis < 2; axis++) {
        Inst *count =
            ir_binary(body, OP_SUBTRACT, ir_convert(body, SCALAR_I32, sweep->counts[axis]),
                      ir_convert(body, SCALAR_I32, corner[axis]));
        left[axis] =
            as_u32(body, ir_with(body, OP_MAX, ir_with(body, OP_MIN, count, sides[axis]), 0));
        Inst *fits = ir_with(body, OP_EQUAL, left[axis], sides[axis]);
        if (outbox->is_async)
            fits = ir_binary(body, OP_OR, fits,
                             is_clipped_to(body, &outbox->window, address, axis, left[axis]));
        is_quick = ir_binary(body, OP_AND, is_quick, fits);
    }
    Open branch = ir_if(body, is_quick);
    if (outbox->is_async)
        store_box_by_tma(tiler, outbox, box, address);
    for (int row = 0; !outbox->is_async && row < WARP_ROWS; row += 4)
        copy_out(tiler, outbox, box, corner,
                 ir_with(body, OP_ADD, ir_with(body, OP_DIVIDE, tiler->lane, 8), row),
                 ir_with(body, OP_MULTIPLY, ir_with(body, OP_REMAINDER, tiler->lane, 8),
                         WIDEST_ACCESS / size),
                 WIDEST_ACCESS / size);
    ir_else(body, branch);
    Open rows = open_steps(body, ir_zero(body, SCALAR_U32), left[ROWS], 1);
    for (int first = 0; first < sides[COLUMNS]; first += WARP_SIZE) {
        Inst *column = ir_with(body, OP_ADD, tiler->lane, first);
        Open guard = ir_if(body, ir_binary(body, OP_LESS, column, left[COLUMNS]));
        copy_out(tiler, outbox, box, corner, rows.inst, column, 1);
        ir_close(body, guard);
    }
    ir_close(body, branch);
}

// Waits until the warp's next box is free, and gives its offset.
static Inst *take_box(Tiler *tiler, const Outbox *outbox) {
    Body *body = tiler->body;
    Inst *box = ir_with(body, OP_MULTIPLY, tiler->warp, (Wide)(1 + outbox->is_async) * BOX_BYTES);
    if (outbox->is_async) {
        Inst *turn = ir_get(body, tiler->outbox_turn);
        ir_set(body, tiler->outbox_turn, ir_with(body, OP_XOR, turn, BOX_BYTES));
        box = ir_binary(body, OP_ADD, box, turn);
        run_ptx(tiler, "cp.async.bulk.wait_group.read 1;", 0, NULL);
    }
    sync_warp(tiler);
    return box;
}

static void store_chunk(Tiler *tiler, const Chunk *chunk, void *context) {
    Body *body = tiler->body;
    const Outbox *outbox = context;
    const TileLayout *layout = &chunk->sweep->layout;
    int width = chunk->count[COLUMNS];
    int box_slots = PANEL_BYTES / scalar_info[outbox->type].size / 4;
    for (int i = 0; i < chunk->stores.count; i++) {
        const Inst *store = chunk->stores.items[i].access;
        chunk->values[i] = store->operands[store->count - 1];
    }
    for (int slot = 0; slot < width; slot += box_slots) {
        Inst *corner[2];
        for (int axis = 0; axis < 2; axis++) {
            const AxisSpread *spread = &layout->axes[axis];
            corner[axis] =
                ir_with(body, OP_ADD,
                        ir_with(body, OP_MULTIPLY, spread->warp, spread->period / spread->warps),
                        slot_offset(spread, chunk->first[axis] + (axis == COLUMNS ? slot : 0)));
        }
        Inst *box = take_box(tiler, outbox);
        fill_box(tiler, outbox, box, chunk->values + slot, width,
                 width - slot < box_slots ? width - slot : box_slots);
        if (outbox->is_async)
            publish_to_async(tiler);
        sync_warp(tiler);
        empty_box(tiler, outbox, chunk->sweep, box, corner);
        // Even an empty group keeps the count by which take_box waits.
        if (outbox->is_async)
            run_ptx(tiler, "cp.async.bulk.commit_group;", 0, NULL);
    }
}

bool store_through_outbox(Tiler *tiler, Sweep *sweep, bool is_ordered) {
    if (!sweep->layout.is_matrix || sweep->is_turned || sweep->is_looped[ROWS] ||
        sweep->is_looped[COLUMNS] || sweep->trial.needs_guard || sweep->trial.stores.count != 1 ||
        constant_or_zero(sweep->extents[COLUMNS]) < LEAST_COLUMNS)
        return false;
    Trial trial = try_work(tiler, sweep->work, NULL);
    const Inst *store = trial.stores.items[0];
    Outbox outbox = {.type = store->type};
    int size = scalar_info[store->type].size;
    if ((size != 2 && size != 4) || dense_axis(&trial, store) != COLUMNS ||
        !find_window(tiler, &trial, store, &outbox.window))
        return false;
    int bytes = tiler->threads / WARP_SIZE * BOX_BYTES;
    outbox.is_async = tiler->launch->has_warpgroups && !is_ordered && !tiler->study->is_crowded;
    if (outbox.is_async && !tiler->outbox)
        tiler->outbox = new_shared(tiler, "outbox", (int64_t)2 * bytes, SWIZZLE_BYTES);
    outbox.memory = outbox.is_async ? tiler->outbox : workspace(tiler, bytes);
    if (!outbox.is_async && !is_ordered)
        sync_threads(tiler);
    if (outbox.is_async)
        remark(tiler, sweep->work->assignment->span, "TMA stores it");
    sweep->keeps_stores = true;
    run_sweep(tiler, sweep, store_chunk, &outbox);
    return true;
}

// Brings a piece of a product's operand to shared memory, or to registers. Whatever is absent on
// the inner axis arrives as 0. What is absent on the outer one reaches only results that are absent
// too.
#include "tile/product.h"

enum { MOST_BOX_ROWS = 256, PHASE_ROWS = SWIZZLE_BYTES / PANEL_BYTES };

int element_bytes(const TileProduct *product) {
    return scalar_info[product->type].size;
}

int panel_rows(const TileProduct *product, const Operand *operand) {
    return operand->is_deep ? operand->outer : product->piece;
}

static int panel_count(const TileProduct *product, const Operand *operand, int outer) {
    return (int)round_up((int64_t)(operand->is_deep ? product->piece : outer) *
                             element_bytes(product),
                         PANEL_BYTES) /
           PANEL_BYTES;
}

int operand_bytes(const TileProduct *product, const Operand *operand) {
    return panel_count(product, operand, operand->outer) * panel_rows(product, operand) *
           PANEL_BYTES;
}

Inst *element_offset(Body *body, const TileProduct *product, const Operand *operand, Inst *outer,
                     int more_outer, Inst *inner, int more_inner) {
    int size = element_bytes(product), rows = panel_rows(product, operand);
    Inst *within = operand->is_deep
                       ? swizzled(body, rows, outer, more_outer,
                                  ir_with(body, OP_MULTIPLY, inner, size), more_inner * size)
                       : swizzled(body, rows, inner, more_inner,
                                  ir_with(body, OP_MULTIPLY, outer, size), more_outer * size);
    if (within->op != OP_ADD || !inst_constant(within->operands[1], NULL))
        return ir_binary(body, OP_ADD, operand->offset, within);
    return ir_binary(body, OP_ADD, ir_binary(body, OP_ADD, operand->offset, within->operands[0]),
                     within->operands[1]);
}

// A feed hands its value over in a register.
static const Inst *source_of(const Trial *trial, const Inst *value) {
    LIST_EACH (inst, &trial->code)
        if (value->op == OP_GET && (*inst)->op == OP_SET && (*inst)->reg == value->reg &&
            region_count(&trial->code, OP_IF) == 0)
            return source_of(trial, (*inst)->operands[0]);
    return value;
}

void study_operand(Tiler *tiler, Operand *operand) {
    Work work = work_on(tiler, operand->place);
    Trial trial = try_work(tiler, &work, NULL);
    const Inst *load = trial.loads.count ? trial.loads.items[0] : NULL;
    operand->reads_tile = trial.misses > 0;
    LIST_EACH (item, &trial.loads) {
        operand->reads_tile |= !tiler->launch && (*item)->memory->is_tile;
        if (dense_axis(&trial, load) < 0)
            load = *item;
    }
    operand->is_deep = !load || dense_axis(&trial, load) != OUTER;
    operand->is_window = load && !trial.needs_guard && source_of(&trial, trial.value) == load &&
                         !buffer_may_change(tiler->body->kernel, load->memory) &&
                         find_window(tiler, &trial, load, &operand->window);
}

static int own_extent(const Operand *operand) {
    return (int)constant_or_zero(operand->place.axes[OUTER].extent);
}

// ---- By TMA.

// `outer` elements of the outer axis, from `at` on. A box has to start at a multiple of 16 bytes.
// One that should not is fetched in vain, and mended.
static void fetch_part(Tiler *tiler, const TileProduct *product, const Operand *operand,
                       Inst *start, const Ring *ring, int offset, Inst *at, int outer) {
    Body *body = tiler->body;
    const Window *window = &operand->window;
    int size = element_bytes(product), last = window->buffer->rank - 1;
    int rows = operand->is_deep ? (int)round_up(outer, PHASE_ROWS) : product->piece;
    int panels = panel_count(product, operand, outer);
    Inst *address[MAX_RANK + 1];
    window_address(body, window, (Inst *[]){ir_convert(body, SCALAR_I64, at), start}, address);
    Inst *first = ir_with(body, OP_AND, address[last], -(WIDEST_ACCESS / size));
    Inst *map =
        tensor_map(tiler, window->buffer, window->axes[operand->is_deep ? OUTER : INNER], rows);
    Inst *place = ir_with(body, OP_MULTIPLY, at, operand->is_deep ? PANEL_BYTES : rows * size);
    expect_bytes(tiler, ring, panels * rows * PANEL_BYTES);
    for (int panel = 0; panel < panels; panel++) {
        address[last] = ir_with(body, OP_ADD, first, panel * PANEL_BYTES / size);
        fetch_box(tiler, ring,
                  ir_with(body, OP_ADD, place,
                          offset + panel * panel_rows(product, operand) * PANEL_BYTES),
                  map, window->buffer, address);
    }
}

// TMA takes longer over a row that is past a buffer's end than over three that are there. So a
// window that is half absent comes in small parts, and only those that have something.
void fetch_operand(Tiler *tiler, const TileProduct *product, const Operand *operand, Inst *start,
                   const Ring *ring, int offset) {
    Body *body = tiler->body;
    const Window *window = &operand->window;
    int extent = own_extent(operand);
    int part = operand->is_deep ? WARP_ROWS : PANEL_BYTES / element_bytes(product);
    Inst *zero = ir_zero(body, SCALAR_U32);
    Inst *present = as_u32(body, present_count(&operand->place.axes[OUTER]));
    Open branch = ir_if(body, extent >= 2 * part && !operand->is_resident
                                  ? ir_with(body, OP_LESS_EQUAL, present, extent / 2)
                                  : ir_bool(body, false));
    if (branch.inst->operands[0] != ir_bool(body, false))
        fetch_part(tiler, product, operand, start, ring, offset,
                   open_steps(body, zero, present, part).inst, part);
    ir_else(body, branch);
    fetch_part(tiler, product, operand, start, ring, offset, zero, extent);
    ir_close(body, branch);
    LIST_EACH (known, &tiler->launch->fetched)
        if (*known == window->buffer)
            return;
    list_push(body->arena, &tiler->launch->fetched, window->buffer);
}

// TMA gives zeros past a buffer's end, but the inner axis may end sooner than that.
void mend_operand(Tiler *tiler, const TileProduct *product, const Operand *operand, Inst *start) {
    Body *body = tiler->body;
    const Window *window = &operand->window;
    Memory *buffer = window->buffer;
    int first_id = body->next_id;
    Inst *stray = ir_with(body, OP_AND, window->origin[buffer->rank - 1],
                          WIDEST_ACCESS / element_bytes(product) - 1);
    Inst *is_shifted = ir_unary(body, OP_NOT, ir_with(body, OP_EQUAL, stray, 0));
    Inst *available = ir_binary(body, OP_SUBTRACT, buffer->extents[window->axes[INNER]],
                                window->origin[window->axes[INNER]]);
    Inst *is_cut = ir_binary(
        body, OP_AND, ir_binary(body, OP_LESS, product->depth, available),
        ir_binary(body, OP_LESS, product->depth, ir_with(body, OP_ADD, start, product->used)));
    Open mending = ir_if(body, ir_binary(body, OP_OR, is_shifted, is_cut));
    mending.inst->unlikely = true;
    int width = operand->is_deep ? product->used : own_extent(operand);
    Open loop = open_steps(body, tiler->thread,
                           ir_integer(body, SCALAR_U32, (Wide)product->used * own_extent(operand)),
                           tiler->threads);
    Inst *index[2];
    index[operand->is_deep ? INNER : OUTER] = ir_with(body, OP_REMAINDER, loop.inst, width);
    index[operand->is_deep ? OUTER : INNER] = ir_with(body, OP_DIVIDE, loop.inst, width);
    Inst *offset = element_offset(body, product, operand, index[OUTER], 0, index[INNER], 0);
    index[OUTER] = ir_convert(body, SCALAR_I64, index[OUTER]);
    index[INNER] = ir_binary(body, OP_ADD, start, ir_convert(body, SCALAR_I64, index[INNER]));
    Scalar bits = unsigned_of_size(element_bytes(product));
    Open is_present = ir_if(body, ir_binary(body, OP_LESS, index[INNER], product->depth));
    ir_else(body, is_present);
    store_shared(tiler, operand->memory, offset, (Inst *[]){ir_zero(body, bits)}, 1);
    body->region = &is_present.inst->body;
    ir_if(body, ir_binary(body, OP_AND, is_shifted,
                          ir_binary(body, OP_LESS, index[OUTER],
                                    present_count(&operand->place.axes[OUTER]))));
    Inst *address[MAX_RANK + 1];
    window_address(body, window, index, address);
    store_shared(tiler, operand->memory, offset,
                 (Inst *[]){ir_load(body, buffer, address, bits, 1)}, 1);
    ir_close(body, loop);
    publish_to_async(tiler);
    sync_threads(tiler);
    ir_close(body, mending);
    list_push(body->arena, &tiler->swept, (Range){first_id, body->next_id - 1});
}

// ---- By the threads.

static Inst *count_within(Body *body, Inst *count, Inst *start, int most) {
    return ir_with(body, OP_MIN,
                   ir_with(body, OP_MAX, ir_binary(body, OP_SUBTRACT, count, start), 0), most);
}

// Eight threads take a row of a panel. A copy that is given fewer bytes than 16 makes the rest 0.
static void copy_ahead(Tiler *tiler, const TileProduct *product, const Operand *operand,
                       Inst *start, bool is_whole) {
    enum { ACROSS = PANEL_BYTES / WIDEST_ACCESS };
    Body *body = tiler->body;
    const Window *window = &operand->window;
    int size = element_bytes(product), down = tiler->threads / ACROSS;
    int along = operand->is_deep ? INNER : OUTER;
    int sides[] = {[OUTER] = own_extent(operand), [INNER] = product->used};
    Inst *counts[] = {[OUTER] = present_count(&operand->place.axes[OUTER]),
                      [INNER] = count_within(body, product->depth, start, product->used)};
    Inst *index[2], *address[MAX_RANK + 1];
    Inst *row = index[!along] = ir_with(body, OP_DIVIDE, tiler->thread, ACROSS);
    index[along] = ir_with(body, OP_MULTIPLY, ir_with(body, OP_REMAINDER, tiler->thread, ACROSS),
                           WIDEST_ACCESS / size);
    window_address(body, window,
                   (Inst *[]){index[OUTER], ir_binary(body, OP_ADD, start,
                                                      ir_convert(body, SCALAR_I64, index[INNER]))},
                   address);
    Inst *source = address_in(tiler, window->buffer, address);
    Inst *stride =
        ir_input(body, SCALAR_I64, INPUT_STRIDE, window->buffer->parameter, window->axes[!along]);
    Inst *step =
        ir_with(body, OP_MULTIPLY, ir_convert(body, SCALAR_U64, stride), (Wide)down * size);
    Inst *left = ir_convert(
        body, SCALAR_I32, ir_binary(body, OP_SUBTRACT, as_u32(body, counts[along]), index[along]));
    for (int first = 0; first < sides[!along];
         first += down, source = ir_binary(body, OP_ADD, source, step)) {
        Inst *own = ir_with(body, OP_ADD, row, first);
        Open guard =
            ir_if(body, first + down <= sides[!along] ? ir_bool(body, true)
                                                      : ir_with(body, OP_LESS, own, sides[!along]));
        Inst *has_row = ir_binary(body, OP_LESS, own, as_u32(body, counts[!along]));
        for (int column = 0; column < sides[along]; column += PANEL_BYTES / size) {
            Inst *bytes =
                ir_with(body, OP_MULTIPLY, ir_with(body, OP_SUBTRACT, left, column), size);
            bytes = ir_with(body, OP_MIN, ir_with(body, OP_MAX, bytes, 0), WIDEST_ACCESS);
            int more[2];
            more[along] = column;
            more[!along] = first;
            Inst *offset = element_offset(body, product, operand, index[OUTER], more[OUTER],
                                          index[INNER], more[INNER]);
            Inst *operands[] = {shared_address(tiler, operand->memory, offset),
                                ir_with(body, OP_ADD, source, (Wide)column * size),
                                ir_select(body, has_row, bytes, ir_zero(body, SCALAR_I32))};
            run_ptx(tiler,
                    is_whole ? "cp.async.cg.shared.global [$0], [$1], 16;"
                             : "cp.async.cg.shared.global [$0], [$1], 16, $2;",
                    is_whole ? 2 : 3, operands);
        }
        ir_close(body, guard);
    }
}

// A count of bytes costs each copy several instructions, so only a piece at an edge has them.
static void copy_piece(Tiler *tiler, const TileProduct *product, const Operand *operand,
                       Inst *start) {
    Body *body = tiler->body;
    int dense = operand->is_deep ? product->used : own_extent(operand);
    Inst *is_whole = ir_binary(
        body, OP_AND,
        ir_with(body, OP_EQUAL, present_count(&operand->place.axes[OUTER]), own_extent(operand)),
        ir_binary(body, OP_LESS_EQUAL, ir_with(body, OP_ADD, start, product->used),
                  product->depth));
    bool fills_panels = dense * element_bytes(product) % PANEL_BYTES == 0;
    Open branch = ir_if(body, fills_panels ? is_whole : ir_bool(body, false));
    copy_ahead(tiler, product, operand, start, true);
    ir_else(body, branch);
    copy_ahead(tiler, product, operand, start, false);
    ir_close(body, branch);
}

static Work piece_of(Tiler *tiler, const TileProduct *product, const Operand *operand, Inst *start,
                     int length) {
    Body *body = tiler->body;
    Place piece = step_along(&tiler->builder, operand->place, INNER, start);
    piece.axes = arena_copy(body->arena, piece.axes, 2 * sizeof(Axis));
    piece.axes[INNER].extent = ir_i64(body, length);
    bool is_all =
        start == ir_i64(body, 0) && constant_or_zero(operand->place.axes[INNER].extent) == length;
    piece.axes[INNER].present =
        is_all ? product->depth : count_within(body, product->depth, start, length);
    return work_on(tiler, piece);
}

typedef struct Staging {
    const TileProduct *product;
    const Operand *operand;
} Staging;

static void store_piece(Tiler *tiler, const Chunk *chunk, void *context) {
    Body *body = tiler->body;
    const TileProduct *product = ((const Staging *)context)->product;
    const Operand *operand = ((const Staging *)context)->operand;
    const Sweep *sweep = chunk->sweep;
    int inner = INNER ^ sweep->is_turned;
    int width = (inner == COLUMNS) == operand->is_deep ? sweep->layout.axes[COLUMNS].run : 1;
    if (width * element_bytes(product) > WIDEST_ACCESS)
        width = WIDEST_ACCESS / element_bytes(product);
    for (int row = 0; row < chunk->count[ROWS]; row++)
        for (int column = 0; column < chunk->count[COLUMNS]; column += width) {
            Inst *values[WIDEST_ACCESS];
            for (int i = 0; i < width; i++)
                values[i] =
                    ir_select(body, chunk->has[inner][inner == ROWS ? row : column + i],
                              ir_convert(body, product->type,
                                         chunk->values[row * chunk->count[COLUMNS] + column + i]),
                              ir_zero(body, product->type));
            Inst *index[2];
            index[ROWS ^ sweep->is_turned] = as_u32(body, chunk->index[ROWS][row]);
            index[COLUMNS ^ sweep->is_turned] = as_u32(body, chunk->index[COLUMNS][column]);
            Open guard =
                ir_if(body, ir_binary(body, OP_AND,
                                      ir_with(body, OP_LESS, index[OUTER], own_extent(operand)),
                                      ir_with(body, OP_LESS, index[INNER], product->used)));
            store_shared(tiler, operand->memory,
                         element_offset(body, product, operand, index[OUTER], 0, index[INNER], 0),
                         values, width);
            ir_close(body, guard);
        }
}

void stage_operand(Tiler *tiler, const TileProduct *product, const Operand *operand, Inst *start) {
    Body *body = tiler->body;
    bool may_copy = operand->is_window && tiler->launch->target->instructions & COPIES_AHEAD;
    Open branch = ir_if(
        body, may_copy ? is_aligned_for_boxes(tiler, operand->window.buffer, operand->window.origin)
                       : ir_bool(body, false));
    if (may_copy)
        copy_piece(tiler, product, operand, start);
    ir_else(body, branch);
    Work work = piece_of(tiler, product, operand, start, product->used);
    Trial trial = try_work(tiler, &work, NULL);
    bool goes_down =
        trial.loads.count ? dense_axis(&trial, trial.loads.items[0]) == OUTER : !operand->is_deep;
    // What cannot be copied is not aligned, and coalesces best in short runs.
    int run = may_copy || trial.needs_guard ? 1 : WIDEST_ACCESS / element_bytes(product);
    Sweep sweep = plan_sweep(tiler, &work, (SweepWish){EITHER_WAY, goes_down, .run = run});
    sweep.covers[INNER ^ sweep.is_turned] = true;
    run_sweep(tiler, &sweep, store_piece, &(Staging){product, operand});
    ir_close(body, branch);
}

// ---- To registers.

void pack_operand(Tiler *tiler, const TileProduct *product, Operand *operand) {
    Body *body = tiler->body;
    Work work = piece_of(tiler, product, operand, ir_i64(body, 0),
                         (int)constant_or_zero(operand->place.axes[INNER].extent));
    Sweep sweep = plan_sweep(tiler, &work, (SweepWish){STRAIGHT, .kept = 3});
    Chunk all = gather_sweep(tiler, &sweep);
    int pairs = all.count[COLUMNS] / 2, count = all.count[ROWS] * pairs;
    Register **words = NEW_ARRAY(body->arena, Register *, count);
    for (int i = 0; i < count; i++)
        words[i] = start_at(
            body, pack_pair(tiler, ir_convert(body, product->type, all.values[2 * (size_t)i]),
                            ir_convert(body, product->type, all.values[2 * i + 1])));
    Open edge = ir_if(body, ir_with(body, OP_LESS, product->depth,
                                    slot_offset(&sweep.layout.axes[COLUMNS], all.count[COLUMNS])));
    edge.inst->unlikely = true;
    for (int i = 0; i < count; i++) {
        Inst *const *has = all.has[COLUMNS] + (size_t)(i % pairs) * 2;
        Inst *mask = ir_select(body, has[1], ir_integer(body, SCALAR_U32, UINT32_MAX),
                               ir_select(body, has[0], ir_integer(body, SCALAR_U32, UINT16_MAX),
                                         ir_zero(body, SCALAR_U32)));
        ir_set(body, words[i], ir_binary(body, OP_AND, ir_get(body, words[i]), mask));
    }
    ir_close(body, edge);
    operand->words = NEW_ARRAY(body->arena, Inst *, count);
    for (int i = 0; i < count; i++)
        operand->words[i] = ir_get(body, words[i]);
}

void fragment_of(const Tiler *tiler, const Operand *operand, int block, int step, Inst **words) {
    int pairs = slots_for(&tiler->layout.axes[COLUMNS],
                          constant_or_zero(operand->place.axes[INNER].extent)) /
                2;
    for (int i = 0; i < 4; i++)
        words[i] = step * 2 < pairs ? operand->words[(block * 2 + i % 2) * pairs + step * 2 + i / 2]
                                    : ir_zero(tiler->body, SCALAR_U32);
}

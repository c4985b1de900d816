// Runs a product on a GPU: gives each operand a route, and goes along the inner axis piece by
// piece.
#include "tile/product.h"

enum { MOST_PIECE_BYTES = 64 << 10, SMALL_PIECE_BYTES = 16 << 10, MOST_WHOLE_DEPTH = 256 };

static int64_t full_depth(const TileProduct *product) {
    int64_t left = constant_or_zero(product->operands[ROWS].place.axes[INNER].extent);
    return left ? left : constant_or_zero(product->operands[COLUMNS].place.axes[INNER].extent);
}

static bool is_passing(const Operand *operand, Route route) {
    return operand->route == route && !operand->is_resident;
}

static int passing_bytes(const TileProduct *product, Route route) {
    int bytes = 0;
    for (int side = 0; side < 2; side++)
        bytes += is_passing(&product->operands[side], route)
                     ? operand_bytes(product, &product->operands[side])
                     : 0;
    return bytes;
}

// ---- Choices.

static bool suits_registers(Tiler *tiler, const TileProduct *product, const Operand *left) {
    int64_t depth = constant_or_zero(left->place.axes[INNER].extent);
    if (!left->reads_tile || element_bytes(product) != 2 || !depth || depth > MOST_WHOLE_DEPTH ||
        tiler->layout.axes[COLUMNS].warps > 1)
        return false;
    Work work = work_on(tiler, left->place);
    return !plan_sweep(tiler, &work, (SweepWish){STRAIGHT, .kept = 3}).trial.misses;
}

static bool is_same_in_loop(const Tiler *tiler, const TileProduct *product,
                            const Operand *operand) {
    if (!tiler->loop || !operand->is_window || tiler->study->is_crowded)
        return false;
    Range ids = {tiler->loop->first_id, INT32_MAX};
    bool all = is_made_outside(product->depth, ids) &&
               is_made_outside(present_count(&operand->place.axes[OUTER]), ids);
    for (int i = 0; i < operand->window.buffer->rank; i++)
        all &= is_made_outside(operand->window.origin[i], ids);
    return all;
}

static void choose_route(Tiler *tiler, TileProduct *product, int side) {
    Operand *operand = &product->operands[side];
    const AxisSpread *spread = &tiler->layout.axes[side];
    operand->outer = (int)round_up(
        slot_offset(spread, held_at(product->result)->slots[side] - 1) + spread->reach, WARP_ROWS);
    if (operand->reads_tile) {
        Work work = work_on(tiler, operand->place);
        operand->is_deep =
            !plan_sweep(tiler, &work, (SweepWish){EITHER_WAY, side == COLUMNS, .run = 1}).is_turned;
    }
    // Only 16-bit elements can be turned on their way into a tensor core.
    if (element_bytes(product) == 1 && !operand->is_deep) {
        operand->is_deep = true;
        operand->is_window = false;
    }
    operand->is_window &= lane_type(operand->place.element) == product->type;
    operand->route = side == ROWS && suits_registers(tiler, product, operand) ? ROUTE_REGISTERS
                     : operand->is_window && tiler->launch->has_warpgroups &&
                             !setbacks_of(tiler, product->expr)->loads_in_line
                         ? ROUTE_FETCHED
                         : ROUTE_STAGED;
    operand->is_resident = is_same_in_loop(tiler, product, operand);
}

// Returns whether one piece is all of the inner axis.
static bool choose_piece(const Tiler *tiler, TileProduct *product) {
    int panel = PANEL_BYTES / element_bytes(product);
    int64_t depth = full_depth(product);
    if (depth > 0 && depth <= MOST_WHOLE_DEPTH) {
        product->piece = (int)round_up(depth, panel);
        product->used = (int)round_up(depth, uses_tensor_cores(product->type)
                                                 ? INSTRUCTION_BYTES / element_bytes(product)
                                                 : 8);
        bool fits = passing_bytes(product, ROUTE_FETCHED) + passing_bytes(product, ROUTE_STAGED) <=
                    MOST_PIECE_BYTES;
        for (int side = 0; side < 2; side++)
            fits &= !product->operands[side].is_resident ||
                    operand_bytes(product, &product->operands[side]) <= MOST_PIECE_BYTES;
        if (product->piece == panel || (fits && !tiler->study->is_crowded))
            return true;
    }
    product->operands[ROWS].is_resident = product->operands[COLUMNS].is_resident = false;
    product->piece = panel;
    if (passing_bytes(product, ROUTE_FETCHED) <= SMALL_PIECE_BYTES &&
        !passing_bytes(product, ROUTE_STAGED) && product->operands[ROWS].route != ROUTE_REGISTERS &&
        !adds_up_apart(tiler, product))
        product->piece *= 2;
    product->used = product->piece;
    return false;
}

// ---- Residents.

void release_residents(Tiler *tiler, const UserLoop *loop) {
    Body *body = tiler->body;
    LIST_EACH (resident, &loop->residents) {
        if (!resident->ring)
            continue;
        Open held = ir_if(body, ir_get(body, resident->is_held));
        release_slot(tiler, resident->ring, ir_zero(body, SCALAR_U32));
        ir_set(body, resident->is_held, ir_bool(body, false));
        ir_close(body, held);
    }
}

static void await_staging(Tiler *tiler) {
    if (tiler->launch->target->instructions & COPIES_AHEAD)
        run_ptx(tiler, "cp.async.wait_all;", 0, NULL);
    publish_to_async(tiler);
    sync_threads(tiler);
}

// It comes at its first use in each run of the loop, and stays until that is over.
static void bring_resident(Tiler *tiler, const TileProduct *product, Operand *operand) {
    Body *body = tiler->body;
    int bytes = operand_bytes(product, operand);
    Inst *start = ir_i64(body, 0);
    Resident resident = {ir_register(body, SCALAR_BOOL), ir_register(body, SCALAR_BOOL),
                         operand->route == ROUTE_FETCHED ? new_ring(tiler, 1, bytes) : NULL};
    list_push(body->arena, &tiler->loop->residents, resident);
    operand->memory =
        resident.ring ? resident.ring->slots : new_shared(tiler, "resident", bytes, SWIZZLE_BYTES);
    operand->offset = ir_zero(body, SCALAR_U32);
    Open first = ir_if(body, ir_get(body, resident.is_stale));
    first.inst->unlikely = true;
    ir_set(body, resident.is_stale, ir_bool(body, false));
    if (resident.ring) {
        Open fetch = begin_fetch(tiler, product->expr, resident.ring);
        fetch_operand(tiler, product, operand, start, resident.ring, 0);
        end_fetch(tiler, resident.ring, fetch);
        acquire_slot(tiler, resident.ring);
        ir_set(body, resident.is_held, ir_bool(body, true));
        mend_operand(tiler, product, operand, start);
    } else {
        sync_threads(tiler);
        stage_operand(tiler, product, operand, start);
        await_staging(tiler);
    }
    ir_close(body, first);
}

// ---- One piece.

static void place_operands(Body *body, TileProduct *product, Route route, Memory *memory,
                           Inst *offset) {
    for (Operand *operand = product->operands; operand < product->operands + 2; operand++)
        if (is_passing(operand, route)) {
            operand->memory = memory;
            operand->offset = offset;
            offset = ir_with(body, OP_ADD, offset, operand_bytes(product, operand));
        }
}

static void grow_to(Tiler *tiler, int *most, int bytes) {
    tiler->study->has_changed |= bytes > *most;
    *most = bytes > *most ? bytes : *most;
}

// Gives the slot, or NULL if nothing is fetched. All of a kernel's products share one ring.
static Inst *receive_piece(Tiler *tiler, TileProduct *product, Inst *start) {
    Body *body = tiler->body;
    Study *study = tiler->study;
    if (!passing_bytes(product, ROUTE_FETCHED))
        return NULL;
    grow_to(tiler, &study->slot_bytes, passing_bytes(product, ROUTE_FETCHED));
    if (!tiler->ring)
        tiler->ring = new_ring(tiler, study->stages, study->slot_bytes);
    int offset = 0;
    Open fetch = begin_fetch(tiler, product->expr, tiler->ring);
    for (const Operand *operand = product->operands; operand < product->operands + 2; operand++)
        if (is_passing(operand, ROUTE_FETCHED)) {
            fetch_operand(tiler, product, operand, start, tiler->ring, offset);
            offset += operand_bytes(product, operand);
        }
    end_fetch(tiler, tiler->ring, fetch);
    Inst *slot = acquire_slot(tiler, tiler->ring);
    place_operands(body, product, ROUTE_FETCHED, tiler->ring->slots,
                   ir_with(body, OP_MULTIPLY, slot, tiler->ring->bytes));
    for (const Operand *operand = product->operands; operand < product->operands + 2; operand++)
        if (is_passing(operand, ROUTE_FETCHED))
            mend_operand(tiler, product, operand, start);
    return slot;
}

static void stage_piece(Tiler *tiler, TileProduct *product, Inst *start, Inst *stage, int stages) {
    int bytes = passing_bytes(product, ROUTE_STAGED);
    place_operands(tiler->body, product, ROUTE_STAGED, workspace(tiler, (int64_t)stages * bytes),
                   ir_with(tiler->body, OP_MULTIPLY, stage, bytes));
    for (int side = 0; start && side < 2; side++)
        if (is_passing(&product->operands[side], ROUTE_STAGED))
            stage_operand(tiler, product, &product->operands[side], start);
}

static bool uses_warpgroups(const Tiler *tiler, const TileProduct *product) {
    return tiler->launch->has_warpgroups && uses_tensor_cores(product->type);
}

static void multiply_piece(Tiler *tiler, TileProduct *product, Inst *start) {
    Inst *slot = receive_piece(tiler, product, start);
    bool in_turns = uses_warpgroups(tiler, product) && tiler->threads > GROUP_THREADS &&
                    tiler->loop && product->is_fresh && !product->operands[ROWS].reads_tile;
    if (in_turns)
        await_turn(tiler);
    if (uses_warpgroups(tiler, product))
        multiply_by_warpgroups(tiler, product, start, false);
    else if (uses_tensor_cores(product->type))
        multiply_by_warps(tiler, product, start);
    else
        multiply_by_threads(tiler, product);
    if (in_turns)
        pass_turn(tiler);
    if (slot)
        release_slot(tiler, tiler->ring, slot);
    product->is_fresh = false;
}

static void run_piece(Tiler *tiler, TileProduct *product, Inst *start) {
    if (passing_bytes(product, ROUTE_STAGED)) {
        sync_threads(tiler);
        stage_piece(tiler, product, start, ir_zero(tiler->body, SCALAR_U32), 1);
        await_staging(tiler);
    }
    multiply_piece(tiler, product, start);
}

// ---- Loops.

// One piece's instructions are still running when the next one's are given, so a slot is released a
// pass late. The test comes last: with any way round the loop to the wait, ptxas runs each alone.
static void run_on(Tiler *tiler, TileProduct *product) {
    Body *body = tiler->body;
    Inst *zero = ir_i64(body, 0);
    Register *earlier = start_at(body, ir_zero(body, SCALAR_U32)), *done = start_at(body, zero);
    Open any = ir_if(body, ir_binary(body, OP_LESS, zero, product->depth));
    Open loop = ir_loop(body);
    loop.inst->loop->unroll = 1;
    Inst *start = ir_get(body, done);
    ir_assume(body, ir_binary(body, OP_BELOW, start, product->depth));
    Inst *slot = receive_piece(tiler, product, start);
    int groups = multiply_by_warpgroups(tiler, product, start, true);
    run_ptx(tiler, arena_printf(body->arena, "wgmma.wait_group.sync.aligned %d;", groups), 0, NULL);
    Open later = ir_if(body, ir_binary(body, OP_LESS, zero, start));
    release_slot(tiler, tiler->ring, ir_get(body, earlier));
    ir_close(body, later);
    ir_set(body, earlier, slot);
    Inst *next = ir_with(body, OP_ADD, start, product->piece);
    ir_set(body, done, next);
    ir_break_if(body, ir_binary(body, OP_LESS_EQUAL, product->depth, next), loop.inst);
    ir_close(body, loop);
    await_warpgroups(tiler, product);
    release_slot(tiler, tiler->ring, ir_get(body, earlier));
    ir_close(body, any);
}

// Each pass stages a later piece than it multiplies. The first few have none to multiply yet.
static void run_ahead(Tiler *tiler, TileProduct *product, int stages) {
    Body *body = tiler->body;
    bool copies = tiler->launch->target->instructions & COPIES_AHEAD;
    int lead = (stages - 1) * product->piece;
    Register *filling = start_at(body, ir_zero(body, SCALAR_U32));
    Open loop = open_steps(body, ir_i64(body, 0), ir_with(body, OP_ADD, product->depth, lead),
                           product->piece);
    if (copies)
        run_ptx(tiler, arena_printf(body->arena, "cp.async.wait_group %d;", stages - 2), 0, NULL);
    publish_to_async(tiler);
    sync_threads(tiler);
    Inst *stage = ir_get(body, filling);
    Open has_more = ir_if(body, ir_binary(body, OP_LESS, loop.inst, product->depth));
    stage_piece(tiler, product, loop.inst, stage, stages);
    ir_close(body, has_more);
    if (copies)
        run_ptx(tiler, "cp.async.commit_group;", 0, NULL);
    Inst *next = ir_with(body, OP_ADD, stage, 1);
    next = ir_select(body, ir_with(body, OP_EQUAL, next, stages), ir_zero(body, SCALAR_U32), next);
    ir_set(body, filling, next);
    Inst *start = ir_with(body, OP_SUBTRACT, loop.inst, lead);
    ir_if(body, ir_binary(body, OP_LESS_EQUAL, ir_i64(body, 0), start));
    stage_piece(tiler, product, NULL, next, stages);
    multiply_piece(tiler, product, start);
    ir_close(body, loop);
}

static void run_loop(Tiler *tiler, TileProduct *product) {
    Body *body = tiler->body;
    Study *study = tiler->study;
    int staged = passing_bytes(product, ROUTE_STAGED);
    if (staged)
        grow_to(tiler, &study->staged_bytes, staged);
    if (staged && study->staged_stages > 1) {
        run_ahead(tiler, product, study->staged_stages);
    } else if (!staged && uses_warpgroups(tiler, product) && !adds_up_apart(tiler, product) &&
               study->stages > 1) {
        run_on(tiler, product);
    } else {
        Open loop = open_steps(body, ir_i64(body, 0), product->depth, product->piece);
        run_piece(tiler, product, loop.inst);
        ir_close(body, loop);
    }
}

static const char *route_words(const Tiler *tiler, const Operand *operand) {
    if (operand->route != ROUTE_STAGED)
        return operand->route == ROUTE_FETCHED ? "comes by TMA" : "stays in registers";
    return operand->is_window && tiler->launch->target->instructions & COPIES_AHEAD
               ? "comes by cp.async (if aligned)"
               : "is worked out into shared memory";
}

static void describe(Tiler *tiler, const TileProduct *product) {
    const Operand *left = &product->operands[ROWS], *right = &product->operands[COLUMNS];
    remark(tiler, product->expr->span,
           arena_printf(tiler->body->arena,
                        "%s, %d deep at a time; the left side %s%s, and the right %s%s",
                        uses_warpgroups(tiler, product)    ? "wgmma"
                        : uses_tensor_cores(product->type) ? "mma.sync"
                                                           : "fma",
                        product->used, route_words(tiler, left),
                        left->is_resident ? " once for the loop" : "", route_words(tiler, right),
                        right->is_resident ? " once for the loop" : ""));
}

void multiply_on_gpu(Tiler *tiler, TileProduct *product) {
    Body *body = tiler->body;
    product->type = operand_type(tiler->launch, lane_type(product->operands[ROWS].place.element));
    for (int side = 0; side < 2; side++)
        choose_route(tiler, product, side);
    bool is_one = choose_piece(tiler, product);
    describe(tiler, product);
    // A register is named by a constant, so the pieces of a held tile are written out.
    bool is_unrolled =
        is_one || (full_depth(product) > 0 && full_depth(product) <= MOST_WHOLE_DEPTH &&
                   (product->operands[ROWS].reads_tile || product->operands[COLUMNS].reads_tile));
    if (product->is_fresh && !(is_unrolled && uses_warpgroups(tiler, product))) {
        fill_tile(tiler, product->result, ir_zero(body, lane_type(product->result.element)));
        product->is_fresh = false;
    }
    for (Operand *operand = product->operands; operand < product->operands + 2; operand++)
        if (operand->route == ROUTE_REGISTERS)
            pack_operand(tiler, product, operand);
        else if (operand->is_resident)
            bring_resident(tiler, product, operand);
    if (!is_unrolled)
        run_loop(tiler, product);
    for (int start = 0; is_unrolled && start < full_depth(product); start += product->piece)
        run_piece(tiler, product, ir_i64(body, start));
}

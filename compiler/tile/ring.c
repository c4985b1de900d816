// Rings of slots in shared memory. Each slot has two barriers: one passes when TMA has filled it,
// and the other when every warp has done with it.
#include "tile/tiler.h"

enum { BARRIER_BYTES = 8, FULL = 0, EMPTY = 1 };

#define TRY_WAIT "mbarrier.try_wait.parity.shared::cta.b64"

Ring *new_ring(Tiler *tiler, int stages, int bytes) {
    Body *body = tiler->body;
    Ring *ring =
        NEW(body->arena, Ring, new_shared(tiler, "slots", (int64_t)stages * bytes, SWIZZLE_BYTES),
            new_shared(tiler, "barriers", (int64_t)stages * 2 * BARRIER_BYTES, WIDEST_ACCESS),
            stages, bytes, ir_register(body, SCALAR_U32), ir_register(body, SCALAR_U32));
    list_push(body->arena, &tiler->rings, ring);
    return ring;
}

static Inst *barrier_of(Tiler *tiler, const Ring *ring, Inst *slot, int kind) {
    Body *body = tiler->body;
    return ir_with(body, OP_ADD,
                   shared_address(tiler, ring->barriers,
                                  ir_with(body, OP_MULTIPLY, slot, (Wide)2 * BARRIER_BYTES)),
                   (Wide)kind * BARRIER_BYTES);
}

// A fresh barrier counts as having passed once, so the first round of a ring waits for nothing.
static Inst *earlier_parity(Body *body, const Ring *ring) {
    return ir_with(body, OP_XOR, ir_get(body, ring->parity), 1);
}

static void wait_for(Tiler *tiler, Inst *barrier, Inst *parity) {
    PTX(tiler, "{ .reg .pred p; again: " TRY_WAIT " p, [$0], $1; @!p bra again; }", barrier,
        parity);
}

static void advance(Body *body, const Ring *ring) {
    Inst *next = ir_with(body, OP_ADD, ir_get(body, ring->slot), 1);
    Inst *wraps = ir_with(body, OP_EQUAL, next, ring->stages);
    ir_set(body, ring->slot, ir_select(body, wraps, ir_zero(body, SCALAR_U32), next));
    ir_set(body, ring->parity,
           ir_binary(body, OP_XOR, ir_get(body, ring->parity), as_u32(body, wraps)));
}

// Threads that have stopped at a fault empty no slot, so the producer looks for their flag. Both
// use atomics, which racecheck knows to be meant.
Open begin_fetch(Tiler *tiler, const Expr *product, const Ring *ring) {
    Body *body = tiler->body;
    Open fetch = ir_block(body);
    list_push(body->arena, &tiler->fetches, (Fetch){fetch.inst, product});
    Inst *slot = ir_get(body, ring->slot);
    Inst *operands[] = {barrier_of(tiler, ring, slot, EMPTY), earlier_parity(body, ring),
                        shared_address(tiler, tiler->stop_flag, NULL)};
    Inst *stopped = ptx_results(tiler, OP_PTX,
                                "{ .reg .pred p; .reg .b32 flag; mov.b32 flag, 0; again: " TRY_WAIT
                                " p, [$1], $2; @p bra done; atom.shared.or.b32 flag, [$3], 0; "
                                "setp.eq.u32 p, flag, 0; @p bra again; done: mov.b32 $0, flag; }",
                                SCALAR_U32, 1, COUNT_OF(operands), operands);
    ir_break_if(body, ir_unary(body, OP_NOT, ir_with(body, OP_EQUAL, stopped, 0)), tiler->work);
    return fetch;
}

void expect_bytes(Tiler *tiler, const Ring *ring, int bytes) {
    Body *body = tiler->body;
    PTX(tiler, arena_printf(body->arena, "mbarrier.expect_tx.shared::cta.b64 [$0], %d;", bytes),
        barrier_of(tiler, ring, ir_get(body, ring->slot), FULL));
}

void end_fetch(Tiler *tiler, const Ring *ring, Open fetch) {
    PTX(tiler, "mbarrier.arrive.shared::cta.b64 _, [$0];",
        barrier_of(tiler, ring, ir_get(tiler->body, ring->slot), FULL));
    ir_close(tiler->body, fetch);
}

void fetch_box(Tiler *tiler, const Ring *ring, Inst *offset, Inst *map, const Memory *buffer,
               Inst *const *address) {
    Body *body = tiler->body;
    Inst *slot = ir_get(body, ring->slot);
    InstList operands = {0};
    list_push(
        body->arena, &operands,
        ir_binary(body, OP_ADD,
                  shared_address(tiler, ring->slots, ir_with(body, OP_MULTIPLY, slot, ring->bytes)),
                  offset));
    list_push(body->arena, &operands, map);
    list_push(body->arena, &operands, barrier_of(tiler, ring, slot, FULL));
    const char *coordinates = box_coordinates(tiler, buffer, address, &operands);
    run_ptx(
        tiler,
        arena_printf(body->arena,
                     "cp.async.bulk.tensor.%dd.shared::cluster.global.mbarrier::complete_tx::bytes "
                     "[$0], [$1, %s], [$2];",
                     buffer->rank, coordinates),
        operands.count, operands.items);
}

Inst *acquire_slot(Tiler *tiler, const Ring *ring) {
    Body *body = tiler->body;
    Inst *slot = ir_get(body, ring->slot);
    wait_for(tiler, barrier_of(tiler, ring, slot, FULL), ir_get(body, ring->parity));
    advance(body, ring);
    return slot;
}

void release_slot(Tiler *tiler, const Ring *ring, Inst *slot) {
    PTX(tiler,
        "{ .reg .pred p; setp.eq.u32 p, $1, 0; @p mbarrier.arrive.shared::cta.b64 _, [$0]; }",
        barrier_of(tiler, ring, slot, EMPTY), tiler->lane);
}

void start_rings(Tiler *tiler) {
    Body *body = tiler->body;
    Inst *zero = ir_zero(body, SCALAR_U32);
    Open first = ir_if(body, ir_binary(body, OP_EQUAL, tiler->thread, zero));
    store_shared(tiler, tiler->stop_flag, NULL, &zero, 1);
    LIST_EACH (ring, &tiler->rings)
        for (int i = 0; i < (*ring)->stages * 2; i++)
            PTX(tiler,
                arena_printf(body->arena, "mbarrier.init.shared::cta.b64 [$0], %d;",
                             i % 2 == FULL ? 1 : tiler->threads / WARP_SIZE),
                barrier_of(tiler, *ring, ir_integer(body, SCALAR_U32, i / 2), i % 2));
    publish_to_async(tiler);
    ir_close(body, first);
    LIST_EACH (ring, &tiler->rings) {
        ir_set(body, (*ring)->slot, zero);
        ir_set(body, (*ring)->parity, zero);
    }
}

// After a fault nobody else waits for the last loads, which must not outlast the block.
void drain_rings(Tiler *tiler) {
    Body *body = tiler->body;
    LIST_EACH (ring, &tiler->rings) {
        Open loop = open_steps(body, ir_zero(body, SCALAR_U32),
                               ir_integer(body, SCALAR_U32, (*ring)->stages), 1);
        wait_for(tiler, barrier_of(tiler, *ring, ir_get(body, (*ring)->slot), FULL),
                 earlier_parity(body, *ring));
        advance(body, *ring);
        ir_close(body, loop);
    }
}

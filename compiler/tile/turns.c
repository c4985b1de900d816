// Warpgroups that start a product together also end it together, and then leave the tensor cores
// idle while they all work on its result. So they take such a product in turns.
#include "tile/tiler.h"

enum { FIRST_TURN_BARRIER = 2 };

// A warpgroup waits at a barrier of its own, for the one before it.
static void meet(Tiler *tiler, const char *text, int ahead) {
    Body *body = tiler->body;
    Inst *group = ir_with(body, OP_DIVIDE, tiler->warp, GROUP_THREADS / WARP_SIZE);
    group = ir_with(body, OP_ADD, group, ahead);
    group = ir_select(body, ir_with(body, OP_EQUAL, group, tiler->threads / GROUP_THREADS),
                      ir_zero(body, SCALAR_U32), group);
    PTX(tiler, text, ir_with(body, OP_ADD, group, FIRST_TURN_BARRIER));
}

void await_turn(Tiler *tiler) {
    tiler->has_turns = true;
    meet(tiler, "bar.sync $0, 256;", 0);
}

void pass_turn(Tiler *tiler) {
    meet(tiler, "bar.arrive $0, 256;", 1);
}

void append_with_turns(Tiler *tiler, const Region *work) {
    Body *body = tiler->body;
    int warps = GROUP_THREADS / WARP_SIZE, last = tiler->threads / WARP_SIZE - warps;
    if (tiler->has_turns) {
        Open is_last = ir_if(body, ir_with(body, OP_LESS, tiler->warp, last));
        ir_else(body, is_last);
        pass_turn(tiler);
        ir_close(body, is_last);
    }
    ir_append_all(body, work);
    // A fault skips this last wait, since a warp that has stopped would never come to it.
    if (tiler->has_turns) {
        Region *outside = body->region;
        body->region = &tiler->work->body;
        ir_if(body, ir_with(body, OP_LESS, tiler->warp, warps));
        await_turn(tiler);
        body->region = outside;
    }
}

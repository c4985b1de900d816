// Every thread runs a tile's scalar code, and must come to the same values, or they would part ways
// and never meet at a barrier. What that code does to the outside happens once.
#include "tile/tiler.h"

static bool is_swept(const Tiler *tiler, const Inst *inst) {
    LIST_EACH (ids, &tiler->swept)
        if (inst->id >= ids->low && inst->id <= ids->high)
            return true;
    return false;
}

static void in_first_thread(Tiler *tiler, Inst *inst, Memory *mailbox) {
    Body *body = tiler->body;
    Open first = ir_if(body, ir_with(body, OP_EQUAL, tiler->thread, 0));
    ir_append(body, inst);
    if (mailbox)
        store_shared(tiler, mailbox, NULL, &inst, 1);
    ir_close(body, first);
}

static void stop_if(Tiler *tiler, Inst *condition, Inst *check) {
    Body *body = tiler->body;
    Open stop = ir_if(body, condition);
    stop.inst->unlikely = true;
    take_leave(tiler);
    if (check)
        ir_append(body, check);
    ir_break(body, tiler->work);
    ir_close(body, stop);
}

// Another tile may change the element meanwhile. An atomic may be waiting for one that has faulted.
static Inst *ask_first_thread(Tiler *tiler, Inst *inst) {
    Body *body = tiler->body;
    Memory *mailbox = workspace(tiler, WIDEST_ACCESS);
    sync_threads(tiler);
    in_first_thread(tiler, inst, mailbox);
    if (inst->op == OP_ATOMIC)
        stop_if(tiler, sync_on_any(tiler, ir_emit(body, OP_FAULTED, SCALAR_BOOL, 0, NULL)), NULL);
    else
        sync_threads(tiler);
    return load_shared(tiler, mailbox, NULL, inst->type, 1);
}

static Inst *do_once(Body *body, Inst *inst, void *context) {
    Tiler *tiler = context;
    const Memory *memory = inst_is(inst, ACCESSES) ? inst->memory : NULL;
    bool is_outside = memory && (memory->space == SPACE_GLOBAL || memory->is_tile);
    bool writes = inst->op == OP_STORE ||
                  (inst->op == OP_ATOMIC && inst->primitive == PRIMITIVE_ATOMIC_STORE);
    if (is_swept(tiler, inst))
        return ir_append(body, inst);
    if (inst->op == OP_CHECK) {
        stop_if(tiler, ir_unary(body, OP_NOT, inst->operands[0]), inst);
    } else if (inst->op == OP_PRINT) {
        in_first_thread(tiler, inst, NULL);
    } else if (writes && is_outside) {
        sync_threads(tiler);
        in_first_thread(tiler, inst, NULL);
        sync_threads(tiler);
    } else if (inst->op == OP_ATOMIC ||
               (inst->op == OP_LOAD && buffer_may_change(body->kernel, memory))) {
        return ask_first_thread(tiler, inst);
    } else {
        ir_append(body, inst);
    }
    return inst;
}

void do_scalars_once(Tiler *tiler, Region *region) {
    region_rewrite(tiler->body, region, do_once, tiler);
}

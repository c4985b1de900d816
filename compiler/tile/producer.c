// The producer is the kernel again, with only its fetches left, and the scalar code that leads to
// them. It knows nothing that comes from a tile, from another thread, or from what may change.
#include "tile/tiler.h"

typedef struct Splitter {
    Tiler *tiler;
    Set fetches;
    Set unknown;  // instructions, registers and local memories
    Set in_doubt; // the blocks and loops that may have been left by now, and so the fetches in them
    Set stranded; // fetches that it cannot tell whether to make
    bool again;
} Splitter;

static bool is_unknown(const Splitter *splitter, const Inst *inst) {
    const Memory *memory = inst_memory(inst);
    for (int i = 0; i < inst->count; i++)
        if (inst->operands[i]->op == OP_COORDINATE &&
            inst->operands[i]->coordinate == COORDINATE_LOCAL_ID)
            return true;
    if (uses_any(inst, &splitter->unknown) || inst_is(inst, IS_PTX) || inst->op == OP_SYNC ||
        inst->op == OP_ATOMIC || inst->op == OP_PRINT || inst->op == OP_FAULTED)
        return true;
    if (inst->op == OP_GET || inst->op == OP_SET)
        return set_has(&splitter->unknown, inst->reg);
    if (!memory || inst->op == OP_ADDRESS)
        return false;
    if (memory->space == SPACE_GLOBAL)
        return buffer_may_change(splitter->tiler->body->kernel, memory);
    return memory->space == SPACE_SHARED || set_has(&splitter->unknown, memory);
}

static void mark_unknown(Splitter *splitter, Inst *inst) {
    set_add(&splitter->unknown, inst);
    if (inst->op == OP_SET)
        splitter->again |= set_add(&splitter->unknown, inst->reg);
    if (inst->op == OP_STORE)
        splitter->again |= set_add(&splitter->unknown, inst->memory);
    // A fault ends everything, and the producer hears of it.
    if (inst->op != OP_BREAK || inst->target == splitter->tiler->work)
        return;
    set_add(&splitter->in_doubt, inst->target);
    if (inst_is(inst->target, REPEATS))
        splitter->again |= set_add(&splitter->unknown, inst->target);
}

typedef struct Enclosure {
    const Inst *inst;
    const struct Enclosure *outer;
} Enclosure;

static bool is_in_doubt(const Splitter *splitter, const Enclosure *enclosure) {
    for (; enclosure; enclosure = enclosure->outer)
        if (set_has(&splitter->in_doubt, enclosure->inst) ||
            set_has(&splitter->unknown, enclosure->inst))
            return true;
    return false;
}

static void trace(Splitter *splitter, const Region *region, const Enclosure *enclosure) {
    LIST_EACH (item, region) {
        Inst *inst = *item;
        bool is_doubtful = is_in_doubt(splitter, enclosure);
        if (set_has(&splitter->fetches, inst)) {
            if (is_doubtful)
                set_add(&splitter->stranded, inst);
            continue;
        }
        if (is_doubtful || is_unknown(splitter, inst))
            mark_unknown(splitter, inst);
        trace(splitter, &inst->body, &(Enclosure){inst, enclosure});
        trace(splitter, &inst->otherwise, &(Enclosure){inst, enclosure});
    }
}

static bool needs_unknown(Inst *inst, void *context) {
    const Splitter *splitter = context;
    return uses_any(inst, &splitter->unknown) ||
           (inst->op == OP_GET && set_has(&splitter->unknown, inst->reg));
}

// A stranded fetch makes its ring unknown, through no fault of the others.
static void review_fetches(Splitter *splitter) {
    Tiler *tiler = splitter->tiler;
    LIST_EACH (fetch, &tiler->fetches)
        if (splitter->stranded.count ? set_has(&splitter->stranded, fetch->block)
                                     : inst_any(fetch->block, needs_unknown, splitter))
            note_setback(tiler, &setbacks_of(tiler, fetch->product)->loads_in_line);
}

// The others report a check that fails.
static void copy_known(Splitter *splitter, const Region *region, Map *copies) {
    Body *body = splitter->tiler->body;
    LIST_EACH (item, region) {
        Inst *inst = *item;
        if (set_has(&splitter->unknown, inst))
            continue;
        if (inst->op == OP_CHECK) {
            Inst *holds = map_get(copies, inst->operands[0]);
            ir_break_if(body, ir_unary(body, OP_NOT, holds ? holds : inst->operands[0]),
                        map_get(copies, splitter->tiler->work));
            continue;
        }
        Inst *copy = inst_duplicate(body, inst);
        region_replace(&(Region){&copy, 1, 1}, copies);
        map_put(copies, inst, copy);
        Open open = ir_open(body, copy);
        copy_known(splitter, &inst->body, copies);
        ir_else(body, open);
        copy_known(splitter, &inst->otherwise, copies);
        ir_close(body, open);
    }
}

static Inst *drop_fetch(Body *body, Inst *inst, void *fetches) {
    return set_has(fetches, inst) ? NULL : ir_append(body, inst);
}

Region split_off_producer(Tiler *tiler, Region *region) {
    Body *body = tiler->body;
    Arena *arena = body->arena;
    Splitter splitter = {tiler, {arena}, {arena}, {arena}, {arena}, true};
    LIST_EACH (fetch, &tiler->fetches)
        set_add(&splitter.fetches, fetch->block);
    while (splitter.again) {
        splitter.again = false;
        splitter.in_doubt = (Set){arena};
        trace(&splitter, &body->root, NULL);
    }
    review_fetches(&splitter);
    Region producer = {0};
    Region *outside = body->region;
    body->region = &producer;
    copy_known(&splitter, region, &(Map){arena});
    body->region = outside;
    region_rewrite(body, region, drop_fetch, &splitter.fetches);
    return producer;
}

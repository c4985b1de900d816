// Gives each warp operation the mask of the lanes that come to it. The hardware cannot say which
// those are, since lanes on one path need not be in step; so they vote wherever they may part.
// Lanes that have returned stay in the masks, as nothing waits for them.
#include "analysis/divergence.h"
#include "build/build.h"
#include "transform/transform.h"

typedef struct Tracker {
    Body *body;
    const bool *parts; // see find_partings
    int known;         // later instructions are blocks of this pass, which lanes leave apart
    Set holders;       // the blocks and loops round this place that have a warp operation
} Tracker;

// The breaks that take some lanes out of one instruction, while others go on after it.
typedef struct Escapes {
    Tracker *tracker;
    Inst *block; // which they leave instead, or NULL if there are none
    Register *way;
    InstList targets; // `way` is a position among these, from 1; or 0 for lanes that stay
} Escapes;

static bool is_warp_operation(Inst *inst, void *context) {
    (void)context;
    return inst_is_warp_operation(inst);
}

static bool may_part(const Tracker *tracker, const Inst *inst) {
    return inst->id >= tracker->known || tracker->parts[inst->id];
}

static Inst *vote(Body *body, Inst *condition, Inst *mask) {
    Inst *ballot = ir_sync(body, PRIMITIVE_BALLOT, SCALAR_U32, 1, &condition);
    ballot->operands[1] = mask;
    return ballot;
}

static Inst *redirect(Body *body, Inst *inst, void *context) {
    Escapes *escapes = context;
    const Tracker *tracker = escapes->tracker;
    if (inst->op != OP_BREAK || !set_has(&tracker->holders, inst->target) ||
        !may_part(tracker, inst->target))
        return ir_append(body, inst);
    if (!escapes->block) {
        escapes->block = ir_new(body, OP_BLOCK, SCALAR_BOOL, 0, NULL);
        escapes->way = ir_register(body, SCALAR_I32);
    }
    int way = 0;
    while (way < escapes->targets.count && escapes->targets.items[way] != inst->target)
        way++;
    if (way == escapes->targets.count)
        list_push(body->arena, &escapes->targets, inst->target);
    ir_set(body, escapes->way, ir_integer(body, SCALAR_I32, way + 1));
    ir_break(body, escapes->block);
    return NULL;
}

static Inst *track_region(Tracker *tracker, Region *region, Inst *mask);

static void hold(Tracker *tracker, const Inst *target, bool holds) {
    if (holds && target != tracker->body->exit)
        set_add(&tracker->holders, target);
    else
        set_remove(&tracker->holders, target);
}

// Each pass starts with the lanes that the last one kept.
static void track_loop(Tracker *tracker, Inst *loop, Inst *mask) {
    Body *body = tracker->body;
    Region *here = body->region;
    Register *lanes = ir_register(body, SCALAR_U32);
    ir_set(body, lanes, mask);
    Region rest = loop->body;
    loop->body = (Region){0};
    body->region = &loop->body;
    mask = track_region(tracker, &rest, ir_get(body, lanes));
    LIST_EACH (inst, &rest)
        ir_append(body, *inst);
    ir_set(body, lanes, mask);
    body->region = here;
}

static void track_control(Tracker *tracker, Inst *inst, Inst *mask, bool has_escapes) {
    Body *body = tracker->body;
    bool parts = may_part(tracker, inst);
    hold(tracker, inst, true);
    if (inst->op == OP_IF && parts) {
        Inst *taken = vote(body, inst->operands[0], mask);
        Inst *others = ir_binary(body, OP_XOR, mask, taken);
        track_region(tracker, &inst->body, taken);
        track_region(tracker, &inst->otherwise, others);
    } else if (inst_is(inst, REPEATS) && (parts || has_escapes)) {
        track_loop(tracker, inst, mask);
    } else {
        track_region(tracker, &inst->body, mask);
        track_region(tracker, &inst->otherwise, mask);
    }
    hold(tracker, inst, false);
}

// Appends the instruction, and gives the mask after it. Lanes that leave it for somewhere further
// out first come to its end, to be counted out.
static Inst *append_control(Tracker *tracker, Inst *inst, Inst *mask) {
    Body *body = tracker->body;
    Escapes escapes = {tracker};
    region_rewrite(body, &inst->body, redirect, &escapes);
    region_rewrite(body, &inst->otherwise, redirect, &escapes);
    body->site = inst->site;
    Open block = {NULL, body->region};
    if (escapes.block) {
        ir_set(body, escapes.way, ir_zero(body, SCALAR_I32));
        block = ir_open(body, escapes.block);
        hold(tracker, escapes.block, true);
    }
    if (inst_any(inst, is_warp_operation, NULL))
        track_control(tracker, inst, mask, escapes.block != NULL);
    ir_append(body, inst);
    ir_close(body, block);
    if (!escapes.block)
        return mask;
    hold(tracker, escapes.block, false);
    body->site = inst->site;
    Inst *way = ir_get(body, escapes.way);
    mask = vote(body, ir_with(body, OP_EQUAL, way, 0), mask);
    for (int i = 0; i < escapes.targets.count; i++)
        ir_break_if(body, ir_with(body, OP_EQUAL, way, i + 1), escapes.targets.items[i]);
    return mask;
}

// Gives the mask at its end.
static Inst *track_region(Tracker *tracker, Region *region, Inst *mask) {
    Body *body = tracker->body;
    Region *outside = body->region;
    Region old = *region;
    *region = (Region){0};
    body->region = region;
    LIST_EACH (item, &old) {
        Inst *inst = *item;
        if (inst_is_warp_operation(inst))
            inst->operands[inst->count - 1] = mask;
        if (inst_is(inst, HAS_BODY))
            mask = append_control(tracker, inst, mask);
        else
            ir_append(body, inst);
    }
    body->region = outside;
    return mask;
}

static Inst *count_lanes_by_mask(Body *body, Inst *inst, void *context) {
    (void)context;
    bool counts = inst->op == OP_SYNC && inst->primitive == PRIMITIVE_BALLOT &&
                  inst->operands[0] == ir_bool(body, true);
    return counts ? inst->operands[1] : ir_append(body, inst);
}

static bool has_whole_warps(const Body *body) {
    Wide threads = 1;
    for (int axis = 0; axis < MAX_GRID_RANK; axis++) {
        Wide size = 1;
        inst_constant(body->block[axis], &size);
        threads *= size;
    }
    return threads % WARP_SIZE == 0;
}

bool track_lanes(Body *body) {
    if (!region_any(&body->root, is_warp_operation, NULL))
        return false;
    Tracker tracker = {body, find_partings(body), .holders = {body->arena}};
    tracker.known = body->next_id;
    track_region(&tracker, &body->root, ir_integer(body, SCALAR_U32, -1));
    // A thread that faults may then spoil the others' results, which no longer count.
    if (has_whole_warps(body) && !tracker.parts[body->exit->id])
        region_rewrite(body, &body->root, count_lanes_by_mask, NULL);
    return true;
}

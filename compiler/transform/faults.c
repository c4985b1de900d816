// Keeps a fault, in this launch or an earlier one, from hanging a kernel or sending it astray.
#include "analysis/dependence.h"
#include "transform/transform.h"

typedef struct Watcher {
    Set loaded; // whatever depends on memory that a launch may have written
    bool heard; // by this place, the thread may have had a value from another of its launch
    // Its barriers and its shared memory are a schedule's, which sees to threads that have stopped.
    bool is_scheduled;
} Watcher;

static bool reads_changeable_memory(const Inst *inst) {
    return inst->op == OP_ATOMIC || (inst->op == OP_LOAD && inst->memory->space != SPACE_CONSTANT &&
                                     inst->memory->space != SPACE_ARGUMENT);
}

static bool exits_on_data(Inst *inst, void *watcher) {
    return inst->op == OP_IF && set_has(&((const Watcher *)watcher)->loaded, inst) &&
           (region_has(&inst->body, OP_BREAK) || region_has(&inst->otherwise, OP_BREAK));
}

static bool runs_on_data(Inst *inst, void *watcher) {
    return inst->op == OP_LOOP && region_any(&inst->body, exits_on_data, watcher);
}

// A plain count ends by itself, whatever the other threads do.
static bool ends_by_itself(Watcher *watcher, Inst *loop) {
    LIST_EACH (item, &loop->body)
        if ((*item)->op == OP_IF && region_ends(&(*item)->body))
            return loop->loop->inductions.count && !runs_on_data(loop, watcher);
    return false;
}

static bool observes_others(Inst *inst, void *context) {
    (void)context;
    return inst->op == OP_ATOMIC || (inst->op == OP_SYNC && inst->primitive == PRIMITIVE_FENCE);
}

static bool is_barrier(Inst *inst, void *context) {
    (void)context;
    return inst_does(inst, OP_SYNC, HALTS_BLOCK);
}

// A loop may wait on others through an atomic, a fence, or shared memory behind a barrier.
static bool may_wait(Watcher *watcher, Inst *loop) {
    if (region_any(&loop->body, observes_others, NULL))
        return !ends_by_itself(watcher, loop);
    return region_any(&loop->body, is_barrier, NULL) && runs_on_data(loop, watcher) &&
           (loop->loop->is_users || !watcher->is_scheduled);
}

// Every warp reading the fault word afresh would queue at one place, so most reads are cached.
static Inst *emit_watch(Body *body, bool afresh) {
    Inst *watch = ir_emit(body, OP_WATCH, SCALAR_BOOL, 0, NULL);
    watch->afresh = afresh;
    return watch;
}

static Inst *watch_loop(Body *body, Inst *inst, void *context) {
    Watcher *watcher = context;
    Open open = ir_open(body, inst);
    if (inst->op == OP_LOOP && may_wait(watcher, inst))
        emit_watch(body, true)->yields = !body->kernel->over.count;
    ir_close(body, open);
    return inst;
}

static bool hears_others(Inst *inst, void *watcher) {
    if (((const Watcher *)watcher)->is_scheduled)
        return observes_others(inst, NULL) && !inst_touches(inst, SPACE_SHARED);
    return inst->op == OP_ATOMIC || inst->op == OP_SYNC;
}

// As late as can be, so that its load is in flight along with those that the loop waits for.
static void watch_before_loops(Body *body, Region *region, Watcher *watcher) {
    Region old = ir_take(body, region);
    bool watched = false;
    LIST_EACH (item, &old) {
        Inst *inst = *item;
        if (!watched && inst->op != OP_LOOP) {
            watch_before_loops(body, &inst->body, watcher);
            watch_before_loops(body, &inst->otherwise, watcher);
        }
        body->region = region;
        if (!watched && inst->op == OP_LOOP && inst_any(inst, runs_on_data, watcher)) {
            emit_watch(body, watcher->heard);
            watched = true;
        }
        watcher->heard |= inst_any(inst, hears_others, watcher);
        ir_append(body, inst);
    }
}

void watch_for_faults(Body *body, bool on_gpu) {
    bool has_loops = region_has(&body->root, OP_LOOP);
    Watcher watcher = {.is_scheduled = body->kernel->over.count};
    if (has_loops) {
        watcher.loaded = find_dependents(body->arena, &body->root, reads_changeable_memory);
        region_rewrite(body, &body->root, watch_loop, &watcher);
    }
    // The CPU runs nothing after a fault.
    if (on_gpu && has_loops && !body->kernel->unchecked)
        watch_before_loops(body, &body->root, &watcher);
    if (!on_gpu || !body->kernel->unchecked)
        return;
    Region rest = ir_take(body, &body->root);
    emit_watch(body, false);
    ir_append_all(body, &rest);
}

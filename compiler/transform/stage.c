// Finds which of a batch's accesses can move to its ends, and groups them into strips.
#include "transform/strips.h"

enum { MAX_STRIPS = 256, MAX_REACH = 1 << 18 };

typedef struct BatchStaging {
    Body *body;
    Inst *inst;
    Set fixed, late; // the batch's values that are known from its start, and the others
    Set movable;     // accesses outside loops, whose addresses are fixed
    Set pinned;      // memories whose accesses stay where they are
    bool orders;     // it has an atomic or a fence, which stores may not pass
    Region start;
    LIST(Strip *) strips;
    Map cells; // by access
} BatchStaging;

static bool has_fixed_operands(const BatchStaging *staging, const Inst *inst, int count) {
    for (int i = 0; i < count; i++)
        if (set_has(&staging->late, inst->operands[i]))
            return false;
    return true;
}

static void sort_values(BatchStaging *staging, const Region *region, bool in_loop) {
    LIST_EACH (item, region) {
        Inst *inst = *item;
        bool is_fixed = inst_is_pure(inst) && has_fixed_operands(staging, inst, inst->count);
        set_add(is_fixed ? &staging->fixed : &staging->late, inst);
        staging->orders |= inst->op == OP_ATOMIC || inst->op == OP_SYNC;
        if (inst_touches(inst, SPACE_GLOBAL)) {
            Form position;
            bool moves = !in_loop && inst->op != OP_ATOMIC &&
                         has_fixed_operands(staging, inst, inst->memory->rank + 1) &&
                         position_in_row(inst, &position);
            if (moves)
                set_add(&staging->movable, inst);
            if (inst->memory->any_overlap || (!moves && inst->memory->written))
                set_add(&staging->pinned, inst->memory);
        }
        sort_values(staging, &inst->body, in_loop || inst_is(inst, REPEATS));
        sort_values(staging, &inst->otherwise, in_loop);
    }
}

static BatchStaging open_batch(Body *body, Inst *batch) {
    Set empty = {body->arena};
    BatchStaging staging = {body, batch, empty, empty, empty, empty, .cells = empty};
    sort_values(&staging, &batch->body, false);
    return staging;
}

static bool can_move(const BatchStaging *staging, const Inst *inst) {
    return set_has(&staging->movable, inst) && !set_has(&staging->pinned, inst->memory) &&
           !(inst->memory->written && staging->orders);
}

static void prepend_start(BatchStaging *staging) {
    LIST_EACH (inst, &staging->inst->body)
        list_push(staging->body->arena, &staging->start, *inst);
    staging->inst->body = staging->start;
}

static Inst *keep_outer(Body *body, Inst *inst, void *context) {
    (void)body;
    return set_has(&((BatchStaging *)context)->fixed, inst) ? NULL : inst;
}

static void copy_address(BatchStaging *staging, Inst *access) {
    staging->body->region = &staging->start;
    for (int i = 0; i <= access->memory->rank; i++)
        access->operands[i] = value_copy(staging->body, access->operands[i], keep_outer, staging);
}

static bool hoist_address(Inst *inst, void *staging) {
    if (can_move(staging, inst))
        copy_address(staging, inst);
    return false;
}

static bool hoist_in_batch(Inst *inst, void *body) {
    if (inst->op != OP_BATCH)
        return false;
    BatchStaging staging = open_batch(body, inst);
    region_any(&inst->body, hoist_address, &staging);
    prepend_start(&staging);
    return false;
}

bool hoist_batch_addresses(Body *body) {
    region_any(&body->root, hoist_in_batch, body);
    return region_has(&body->root, OP_BATCH);
}

// A buffer that is written can be kept in registers only if no two strips may meet.
static Strip *strip_for(BatchStaging *staging, Inst *access, const Form *position) {
    Memory *memory = access->memory;
    LIST_EACH (strip, &staging->strips) {
        RowRelation relation =
            (*strip)->memory == memory
                ? relate_rows((*strip)->leader, &(*strip)->position, access, position)
                : OTHER_ROW;
        if (relation == SAME_ROW)
            return *strip;
        if (relation == ANY_ROW && memory->written)
            set_add(&staging->pinned, memory);
    }
    if (staging->strips.count == MAX_STRIPS)
        set_add(&staging->pinned, memory);
    else
        list_push(staging->body->arena, &staging->strips,
                  NEW(staging->body->arena, Strip, memory, access, *position));
    return staging->strips.items[staging->strips.count - 1];
}

static Cell *cell_for(BatchStaging *staging, Strip *strip, Inst *access, int64_t offset) {
    int at = strip->cells.count;
    while (at && strip->cells.items[at - 1]->offset >= offset)
        at--;
    if (at < strip->cells.count && strip->cells.items[at]->offset == offset)
        return strip->cells.items[at];
    Cell *cell = NEW(staging->body->arena, Cell, offset, access->type, access);
    list_push(staging->body->arena, &strip->cells, cell);
    for (int i = strip->cells.count - 1; i > at; i--)
        strip->cells.items[i] = strip->cells.items[i - 1];
    return strip->cells.items[at] = cell;
}

static bool collect(Inst *inst, void *context) {
    BatchStaging *staging = context;
    Form position;
    if (!can_move(staging, inst) || !position_in_row(inst, &position))
        return false;
    Strip *strip = strip_for(staging, inst, &position);
    if (position.constant < -MAX_REACH || position.constant > MAX_REACH)
        set_add(&staging->pinned, inst->memory);
    if (set_has(&staging->pinned, inst->memory))
        return false;
    Cell *cell = cell_for(staging, strip, inst, (int64_t)position.constant);
    if (cell->type != inst->type)
        set_add(&staging->pinned, inst->memory);
    cell->loaded |= inst->op == OP_LOAD;
    cell->stored |= inst->op == OP_STORE;
    map_put(&staging->cells, inst, cell);
    return false;
}

static Inst *redirect(Body *body, Inst *inst, void *context) {
    const BatchStaging *staging = context;
    if (!can_move(staging, inst))
        return ir_append(body, inst);
    const Cell *cell = map_get(&staging->cells, inst);
    if (inst->op == OP_LOAD)
        return cell->stored ? ir_get(body, cell->value) : loaded_value(body, cell);
    ir_set(body, cell->value, inst->operands[inst->count - 1]);
    ir_set(body, cell->dirty, ir_bool(body, true));
    return NULL;
}

static void start_stored_cells(Body *body, const Strip *strip) {
    LIST_EACH (item, &strip->cells) {
        Cell *cell = *item;
        if (!cell->stored)
            continue;
        cell->value = ir_register(body, cell->type);
        cell->dirty = ir_register(body, SCALAR_BOOL);
        ir_set(body, cell->value,
               cell->loaded ? loaded_value(body, cell) : ir_zero(body, cell->type));
        ir_set(body, cell->dirty, ir_bool(body, false));
    }
}

static void drop_pinned_strips(BatchStaging *staging) {
    int kept = 0;
    LIST_EACH (strip, &staging->strips)
        if (!set_has(&staging->pinned, (*strip)->memory))
            staging->strips.items[kept++] = *strip;
    staging->strips.count = kept;
}

static bool combine_in_batch(Inst *inst, void *context) {
    Body *body = context;
    if (inst->op != OP_BATCH)
        return false;
    BatchStaging staging = open_batch(body, inst);
    region_any(&staging.inst->body, collect, &staging);
    drop_pinned_strips(&staging);
    LIST_EACH (strip, &staging.strips) {
        LIST_EACH (cell, &(*strip)->cells)
            copy_address(&staging, (*cell)->access);
        load_strip(body, *strip);
    }
    LIST_EACH (strip, &staging.strips)
        start_stored_cells(body, *strip);
    region_rewrite(body, &staging.inst->body, redirect, &staging);
    prepend_start(&staging);
    body->region = &staging.inst->body;
    LIST_EACH (strip, &staging.strips)
        store_strip(body, *strip);
    return false;
}

bool combine_batch_accesses(Body *body) {
    region_any(&body->root, combine_in_batch, body);
    return true;
}

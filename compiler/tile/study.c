// What one building of a kernel learns for the next.
#include "analysis/dependence.h"
#include "tile/tiler.h"

#include <string.h>

const Setbacks *setbacks_of(Tiler *tiler, const Expr *node) {
    Map *all = &tiler->study->setbacks;
    if (!map_get(all, node))
        map_put(all, node, NEW_ARRAY(all->arena, Setbacks, 1));
    return map_get(all, node);
}

void note_setback(Tiler *tiler, const bool *setback) {
    tiler->study->has_changed |= !*setback;
    *(bool *)setback = true;
}

void note_shape(Tiler *tiler, TileShape shape) {
    if (!tiler->launch)
        list_push(tiler->study->setbacks.arena, &tiler->study->shapes, shape);
}

bool has_tile_product(const Study *study) {
    LIST_EACH (shape, &study->shapes)
        if (shape->operands)
            return true;
    return false;
}

void remark(Tiler *tiler, Span span, const char *words) {
    Arena *arena = tiler->body->arena;
    list_push(arena, &tiler->remarks,
              arena_printf(arena, "%s:%d: %s", span.file->name, span_position(span).line, words));
}

static bool reads_buffer(const Inst *inst) {
    return inst_touches(inst, SPACE_GLOBAL) && inst_is(inst, GIVES);
}

static bool differs_by_tile(const Inst *inst) {
    for (int i = 0; i < inst->count; i++)
        if (inst->operands[i]->op == OP_COORDINATE)
            return true;
    return reads_buffer(inst);
}

static bool ends_on(Inst *inst, void *values) {
    for (int i = 0; inst->op == OP_LOOP && inst->loop->is_users && i < inst->body.count; i++)
        if (set_has(values, inst->body.items[i]) &&
            region_has(&inst->body.items[i]->body, OP_BREAK))
            return true;
    return false;
}

static bool is_left_on(Inst *inst, void *values) {
    return inst->op == OP_IF && set_has(values, inst) &&
           (region_has(&inst->body, OP_BREAK) || region_has(&inst->otherwise, OP_BREAK));
}

static bool may_end_on(Inst *inst, void *values) {
    return inst->op == OP_LOOP && region_any(&inst->body, is_left_on, values);
}

void study_loops(Study *study, Body *body) {
    Set varying = find_dependents(body->arena, &body->root, differs_by_tile);
    Set loaded = find_dependents(body->arena, &body->root, reads_buffer);
    study->is_uneven = region_any(&body->root, ends_on, &varying);
    study->must_watch = body->kernel->unchecked || region_any(&body->root, may_end_on, &loaded);
}

bool may_alias(const Kernel *kernel, const Memory *first, const Memory *second) {
    if (first->space != SPACE_GLOBAL || second->space != SPACE_GLOBAL)
        return first == second;
    LIST_EACH (pair, &kernel->overlaps)
        if ((pair->first == first->parameter && pair->second == second->parameter) ||
            (pair->first == second->parameter && pair->second == first->parameter))
            return true;
    return first == second;
}

bool buffer_may_change(const Kernel *kernel, const Memory *memory) {
    if (memory->space != SPACE_GLOBAL)
        return false;
    LIST_EACH (pair, &kernel->overlaps)
        if (pair->first == memory->parameter || pair->second == memory->parameter)
            return true;
    return memory->written;
}

typedef struct Stranger {
    const Kernel *kernel;
    const BufferWrite *write;
} Stranger;

static bool is_stranger(Inst *inst, void *context) {
    const Stranger *search = context;
    return inst_is(inst, ACCESSES) &&
           may_alias(search->kernel, inst->memory, search->write->buffer) &&
           (inst->id < search->write->ids.low || inst->id > search->write->ids.high);
}

void review_writes(Tiler *tiler) {
    LIST_EACH (write, &tiler->writes)
        if (region_any(&tiler->body->root, is_stranger, &(Stranger){tiler->body->kernel, write}))
            note_setback(tiler, &setbacks_of(tiler, write->statement)->is_ordered);
}

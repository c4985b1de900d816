// Makes a call in place give what a call on separate buffers gives.
#include "analysis/accesses.h"
#include "analysis/copies.h"
#include "transform/guards.h"
#include "transform/transform.h"

// An input that may be an output is touched only at the `over` index, so each thread's own stores
// are all that it has to stay ahead of.
typedef struct Forerunner {
    Copies copies;
    Set stored; // aliases that have been stored to
    Set late;   // loads that may follow such a store
    Region early;
} Forerunner;

static bool note_store(Inst *inst, void *context) {
    if (inst->op == OP_STORE)
        set_add(&((Forerunner *)context)->stored, inst->memory->alias);
    return false;
}

static bool find_late_load(Inst *inst, void *context) {
    Forerunner *forerunner = context;
    note_store(inst, forerunner);
    if (inst_is(inst, REPEATS))
        region_any(&inst->body, note_store, forerunner);
    if (inst->op == OP_LOAD && inst->memory->own && !inst->memory->written &&
        !inst->memory->any_overlap && set_has(&forerunner->stored, inst->memory->alias))
        set_add(&forerunner->late, inst);
    return false;
}

static Inst *through_copies(Body *body, Inst *inst, void *copies) {
    Inst *first = origin(copies, inst);
    return first == inst ? NULL : value_copy(body, first, through_copies, copies);
}

static Inst *hoist(Body *body, Inst *inst, void *context) {
    Forerunner *forerunner = context;
    if (!set_has(&forerunner->late, inst))
        return ir_append(body, inst);
    body->region = &forerunner->early;
    Inst *address[MAX_RANK + 1];
    for (int i = 0; i < inst->count; i++)
        address[i] = value_copy(body, inst->operands[i], through_copies, &forerunner->copies);
    return load_if_present(body, inst->memory, address, inst->type);
}

bool read_inputs_first(Body *body) {
    Inst *over = find_over(body);
    if (!over)
        return false;
    Forerunner forerunner = {find_copies(body), {body->arena}, {body->arena}};
    region_any(&over->body, find_late_load, &forerunner);
    region_rewrite(body, &over->body, hoist, &forerunner);
    LIST_EACH (inst, &over->body)
        list_push(body->arena, &forerunner.early, *inst);
    over->body = forerunner.early;
    return true;
}

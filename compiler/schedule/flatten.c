// Runs an `over` kernel on dense buffers as if they had one long row, so that the length of their
// rows need not suit wide accesses.
#include "build/build.h"
#include "schedule/schedule.h"
#include "transform/transform.h"

typedef struct RowSearch {
    const Inst *over;
    Set followers; // values that are made from the indices
    Set walked;    // buffers that are touched at the element that the indices name
    Set other;     // buffers that are touched elsewhere
} RowSearch;

// Whether it is at the element, or in the short row of elements, that the indices name.
static bool is_at_indices(const RowSearch *search, const Inst *access) {
    const Memory *memory = access->memory;
    int last = search->over->count - 1;
    if (memory->rank != last + 1 || memory->strided)
        return false;
    for (int axis = 0; axis <= last; axis++)
        if (memory->extents[axis] != search->over->operands[axis] ||
            (axis < last && !is_over_index(access->operands[axis], axis)))
            return false;
    Form along = form_of(access->operands[last]);
    return along.count == 1 && is_over_index(along.terms[0].atom, last) &&
           along.terms[0].factor == memory->merged && along.constant >= 0 &&
           along.constant < memory->merged;
}

// Flattening changes the indices. That goes unseen only if they serve as the address of buffers
// that are flattened with them, and for nothing else; and those buffers are touched in no other
// way.
static bool sees_rows(Inst *inst, void *context) {
    RowSearch *search = context;
    int first = 0;
    if (inst_is(inst, ACCESSES) && inst->memory->rank) {
        bool is_walked = is_at_indices(search, inst);
        if (set_has(is_walked ? &search->other : &search->walked, inst->memory))
            return true;
        set_add(is_walked ? &search->walked : &search->other, inst->memory);
        first = is_walked ? inst->memory->rank : 0;
    }
    bool follows = false;
    for (int i = first; i < inst->count; i++)
        follows |= inst->operands[i]->op == OP_COORDINATE ||
                   set_has(&search->followers, inst->operands[i]);
    if (follows)
        set_add(&search->followers, inst);
    return follows && !inst_is_pure(inst);
}

static Inst *is_one_row(Body *body, const Memory *memory) {
    Inst *dense = ir_bool(body, true);
    Inst *length = ir_i64(body, memory->merged);
    for (int axis = memory->rank - 1; axis > 0; axis--) {
        length = ir_binary(body, OP_MULTIPLY, memory->extents[axis], length);
        Inst *stride = ir_input(body, SCALAR_I64, INPUT_STRIDE, memory->parameter, axis - 1);
        dense = ir_binary(body, OP_AND, dense,
                          ir_binary(body, OP_OR, ir_binary(body, OP_EQUAL, stride, length),
                                    ir_with(body, OP_EQUAL, memory->extents[axis - 1], 1)));
    }
    return dense;
}

// Where those buffers are all dense, the stub passes the extents 1, ..., 1, total.
void flatten(Body *body, Schedule *schedule, Inst *over) {
    RowSearch search = {over, {body->arena}, {body->arena}, {body->arena}};
    schedule->flattens = !region_any(&over->body, sees_rows, &search);
    if (!schedule->flattens)
        return;
    Inst *dense = ir_bool(body, true);
    Inst *total = ir_i64(body, 1);
    int64_t merged = 1;
    LIST_EACH (item, &body->memories) {
        const Memory *memory = *item;
        if (!set_has(&search.walked, memory))
            continue;
        dense = ir_binary(body, OP_AND, dense, is_one_row(body, memory));
        merged = memory->merged > merged ? memory->merged : merged;
    }
    for (int axis = 0; axis < over->count; axis++) {
        total = ir_binary(body, OP_MULTIPLY, over->operands[axis], total);
        Inst *flat = axis == over->count - 1 ? total : ir_i64(body, 1);
        Inst *extent = derive_input(body, ir_select(body, dense, flat, over->operands[axis]));
        extent->range = (Range){1, NARROW_LIMIT / merged + 1};
        schedule->extents[axis] = over->operands[axis] = extent;
        LIST_EACH (memory, &body->memories)
            if (set_has(&search.walked, *memory))
                (*memory)->extents[axis] = extent;
    }
}

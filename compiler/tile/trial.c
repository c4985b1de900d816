// Builds the code for one element and looks at it, to learn what a formula reads and how. That sees
// through views, transposes and whatever a pipeline has fused.
#include "tile/tiler.h"

Work work_on(Tiler *tiler, Place source) {
    source = as_two_axes(tiler, source);
    return (Work){source, .counts = {present_count(&source.axes[ROWS]),
                                     present_count(&source.axes[COLUMNS])}};
}

Inst *do_work(Tiler *tiler, const Work *work, Inst *const *index) {
    Builder *builder = &tiler->builder;
    Value element = read_place(builder, element_at(builder, work->source, index));
    if (!work->target.memory)
        return element.lanes[0];
    const Site *outer = tiler->body->site;
    if (work->assignment) {
        locate(builder, work->assignment->array.operands.items[0]->span);
        Site *site = arena_copy(builder->arena, tiler->body->site, sizeof *site);
        site->fills_array = true;
        tiler->body->site = site;
    }
    Place target = element_at(builder, work->target, index);
    if (work->assignment && work->assignment->array.is_atomic)
        atomic_at(builder, work->assignment->array.atomic, target, element.lanes, 1);
    else
        write_place(builder, target, &element);
    tiler->body->site = outer;
    return NULL;
}

static bool has_plain_address(const Trial *trial, const Inst *access) {
    for (int i = 0; i <= access->memory->rank; i++)
        if (!is_made_outside(access->operands[i], (Range){trial->first_id, INT32_MAX}))
            return false;
    return true;
}

// A load under a condition of the element's own is of an array that the formula is made of, and so
// is in range either way. A condition from outside may be what makes it so.
static void inspect(Arena *arena, Trial *trial, const Region *region, bool may_load,
                    bool may_store) {
    LIST_EACH (item, region) {
        Inst *inst = *item;
        if (inst_is(inst, ACCESSES) && inst->memory->id < trial->first_memory) {
            list_push(arena, inst->op == OP_LOAD ? &trial->loads : &trial->stores, inst);
            trial->needs_guard |=
                !(inst->op == OP_LOAD ? may_load : may_store && inst->op == OP_STORE) ||
                !has_plain_address(trial, inst);
        }
        trial->needs_guard |= inst->op == OP_CHECK || inst->op == OP_ASSUME ||
                              inst->op == OP_PRINT || inst->op == OP_LOOP;
        bool is_own = inst->op == OP_BLOCK ||
                      (inst->op == OP_IF && inst->operands[0]->id >= trial->first_id &&
                       !inst_is_leaf(inst->operands[0]));
        inspect(arena, trial, &inst->body, may_load && is_own, false);
        inspect(arena, trial, &inst->otherwise, may_load && is_own, false);
    }
}

Trial try_work(Tiler *tiler, const Work *work, Inst *const *index) {
    Body *body = tiler->body;
    Trial trial = {0};
    for (int axis = 0; axis < 2; axis++)
        trial.index[axis] =
            index && index[axis] ? index[axis] : ir_new(body, OP_FAULTED, SCALAR_I64, 0, NULL);
    trial.first_id = body->next_id;
    trial.first_memory = body->memories.count;
    Region *outside = body->region;
    body->region = &trial.code;
    tiler->trial = &trial;
    trial.value = do_work(tiler, work, trial.index);
    tiler->trial = NULL;
    body->region = outside;
    inspect(body->arena, &trial, &trial.code, true, true);
    return trial;
}

enum { UNEVENLY = 2 };

// 0 if a coordinate does not move with an index, 1 if it moves in step, and else UNEVENLY or more.
static int movement(const Trial *trial, const Inst *value, int axis) {
    if (value == trial->index[axis])
        return 1;
    if (inst_is_leaf(value) || value->id < trial->first_id ||
        (value->op == OP_MULTIPLY && inst_constant(value->operands[1], NULL) &&
         !constant_or_zero(value->operands[1])))
        return 0;
    if (!is_made_outside(value, (Range){trial->first_id, INT32_MAX}))
        return UNEVENLY;
    int total = 0;
    for (int i = 0; i < value->count; i++)
        total += movement(trial, value->operands[i], axis);
    return total && value->op != OP_ADD ? UNEVENLY : total;
}

int dense_axis(const Trial *trial, const Inst *access) {
    const Memory *memory = access->memory;
    for (int axis = COLUMNS; memory->rank && axis >= ROWS; axis--)
        if (movement(trial, access->operands[memory->rank - 1], axis) == 1)
            return axis;
    return -1;
}

static Inst *at_origin(Body *body, Inst *inst, void *context) {
    const Trial *trial = context;
    if (inst == trial->index[ROWS] || inst == trial->index[COLUMNS])
        return ir_i64(body, 0);
    return inst_is_leaf(inst) || inst->id < trial->first_id ? inst : NULL;
}

bool find_window(Tiler *tiler, const Trial *trial, const Inst *access, Window *window) {
    Memory *buffer = access->memory;
    if (buffer->space != SPACE_GLOBAL || buffer->strided || buffer->rank < 2 ||
        buffer->element_size != scalar_info[access->type].size || dense_axis(trial, access) < 0)
        return false;
    *window = (Window){buffer};
    for (int axis = 0; axis < 2; axis++) {
        int total = 0;
        for (int i = 0; i <= buffer->rank; i++) {
            int moves = movement(trial, access->operands[i], axis);
            window->axes[axis] = moves ? i : window->axes[axis];
            total += moves;
        }
        if (total != 1)
            return false;
    }
    for (int i = 0; i <= buffer->rank; i++)
        window->origin[i] = value_copy(tiler->body, access->operands[i], at_origin, (void *)trial);
    return window->axes[ROWS] != window->axes[COLUMNS];
}

void window_address(Body *body, const Window *window, Inst *const *index, Inst **address) {
    for (int i = 0; i <= window->buffer->rank; i++)
        address[i] = window->origin[i];
    for (int axis = 0; axis < 2; axis++)
        address[window->axes[axis]] = ir_binary(body, OP_ADD, window->origin[window->axes[axis]],
                                                ir_convert(body, SCALAR_I64, index[axis]));
}

// Gives each block its own copies, in shared memory, of the small buffers that only atomics fold
// values into. A few blocks take all the indices in turns, and then fold their copies into the
// buffers, so the GPU's memory sees few atomics.
#include "analysis/dependence.h"
#include "build/build.h"
#include "lang/limits.h"
#include "schedule/indices.h"
#include "schedule/schedule.h"

#include <string.h>

enum {
    COPIES_THREADS = 512,
    LEAST_INDICES = 4096,
    LEAST_INDICES_FOR_EACH_ELEMENT = 4,
    MAX_RUNNING_TOTALS = 16,
};

typedef struct Copied {
    Memory *buffer, *slots;
    Scalar type;
    Primitive joins; // the atomic that folds a copy into the buffer
    bool is_spoiled; // something else touches it
    bool is_walked;  // neighbouring lanes have neighbouring elements, so they need no copies apart
    Inst *elements;
    Inst *copies; // a power of two; those of an element lie side by side, each in its own bank
} Copied;

// An atomic whose address never changes folds into a register first.
typedef struct RunningTotal {
    const Inst *atomic;
    Register *reg;
} RunningTotal;

typedef struct Copier {
    Body *body;
    LIST(Copied) buffers;
    LIST(RunningTotal) totals;
    LaunchValues launch;
    Inst *thread;
} Copier;

static Copied *copied_of(const Copier *copier, const Inst *inst) {
    LIST_EACH (copied, &copier->buffers)
        if (inst_is(inst, ACCESSES) && copied->buffer == inst->memory)
            return copied;
    return NULL;
}

static Primitive joiner_of(const Inst *atomic) {
    return primitive_is(atomic->primitive, ADDS_TO_PLACE) ? PRIMITIVE_ATOMIC_ADD
                                                          : atomic->primitive;
}

static bool only_folds(const Inst *inst) {
    const Memory *memory = inst->memory;
    Wide offset;
    return inst_does(inst, OP_ATOMIC,
                     inst_is_integer(inst) ? ADDS_TO_PLACE | BOUNDS_PLACE | MASKS_PLACE
                                           : ADDS_TO_PLACE) &&
           memory->element_size >= 4 && memory->element_size == scalar_info[inst->type].size &&
           inst_constant(inst->operands[memory->rank], &offset) && offset == 0 &&
           !memory->may_be_another && !memory->own;
}

static void list_buffers(Copier *copier, const Nest *nest, int fastest) {
    LIST_EACH (access, &nest->accesses) {
        Inst *inst = access->inst;
        if (!copied_of(copier, inst))
            list_push(nest->body->arena, &copier->buffers,
                      (Copied){inst->memory, NULL, inst->type, joiner_of(inst)});
        Copied *copied = copied_of(copier, inst);
        copied->is_spoiled |=
            !only_folds(inst) || copied->joins != joiner_of(inst) || copied->type != inst->type;
        copied->is_walked |= access->along & 1U << fastest && !(access->along & ON_DATA);
    }
    int kept = 0;
    LIST_EACH (copied, &copier->buffers)
        if (!copied->is_spoiled)
            copier->buffers.items[kept++] = *copied;
    copier->buffers.count = kept;
}

bool choose_copies(Schedule *schedule, const Nest *nest) {
    Copier copier = {nest->body};
    list_buffers(&copier, nest, schedule->fastest);
    if (!copier.buffers.count || !schedule->packed ||
        threads_with_registers(nest->body->kernel->registers) < COPIES_THREADS)
        return false;
    schedule->kind = SCHEDULE_PRIVATE_COPIES;
    return true;
}

static Inst *length_of_axis(Body *body, const Memory *memory, int axis) {
    return ir_with(body, OP_MULTIPLY, memory->extents[axis],
                   axis == memory->rank - 1 ? memory->merged : 1);
}

// What folding leaves a value as it was.
static Inst *neutral_value(Body *body, const Copied *copied) {
    Scalar type = copied->type;
    if (scalar_info[type].class == CLASS_FLOAT)
        return ir_real(body, type, -0.0);
    Range range = scalar_range(type);
    return ir_integer(body, type,
                      copied->joins == PRIMITIVE_ATOMIC_MIN   ? range.high
                      : copied->joins == PRIMITIVE_ATOMIC_MAX ? range.low
                      : copied->joins == PRIMITIVE_ATOMIC_AND ? wrap(type, -1)
                                                              : 0);
}

static void fold_into(Body *body, Register *reg, Primitive atomic, Inst *value) {
    static const Op ops[] = {[PRIMITIVE_ATOMIC_ADD] = OP_ADD, [PRIMITIVE_ATOMIC_SUB] = OP_SUBTRACT,
                             [PRIMITIVE_ATOMIC_MIN] = OP_MIN, [PRIMITIVE_ATOMIC_MAX] = OP_MAX,
                             [PRIMITIVE_ATOMIC_AND] = OP_AND, [PRIMITIVE_ATOMIC_OR] = OP_OR,
                             [PRIMITIVE_ATOMIC_XOR] = OP_XOR};
    ir_set(body, reg, ir_binary(body, ops[atomic], ir_get(body, reg), value));
}

static Open open_unless_neutral(Body *body, const Copied *copied, Inst *value) {
    Scalar bits = unsigned_of_size(scalar_info[copied->type].size);
    return ir_if(body, ir_unary(body, OP_NOT,
                                ir_binary(body, OP_EQUAL, ir_bitcast(body, bits, value),
                                          ir_bitcast(body, bits, neutral_value(body, copied)))));
}

static Inst *slot_address(Body *body, const Copied *copied, Inst *element, Inst *copy) {
    Inst *slot =
        ir_binary(body, OP_ADD, ir_binary(body, OP_MULTIPLY, element, copied->copies),
                  ir_binary(body, OP_AND, copy, ir_with(body, OP_SUBTRACT, copied->copies, 1)));
    Inst *offset = ir_with(body, OP_MULTIPLY, slot, copied->buffer->element_size);
    ir_assume(body, ir_with(body, OP_BELOW, offset, copied->slots->size));
    return offset;
}

// The value follows the address.
static void emit_atomic(Body *body, Memory *memory, Primitive primitive, Inst *const *operands) {
    Inst *value = operands[memory->rank + 1];
    Inst *atomic = ir_emit(body, OP_ATOMIC, value->type, memory->rank + 2, operands);
    atomic->memory = memory;
    atomic->primitive = primitive;
}

static void fold_into_copy(const Copier *copier, const Copied *copied, Primitive primitive,
                           Inst *const *address, Inst *value) {
    Body *body = copier->body;
    Inst *element = ir_i64(body, 0);
    for (int axis = 0; axis < copied->buffer->rank; axis++)
        element = ir_binary(
            body, OP_ADD,
            ir_binary(body, OP_MULTIPLY, element, length_of_axis(body, copied->buffer, axis)),
            address[axis]);
    emit_atomic(body, copied->slots, primitive,
                (Inst *[]){slot_address(body, copied, element, copier->thread), value});
}

static Register *running_total(Copier *copier, const Inst *atomic) {
    size_t rank = (size_t)atomic->memory->rank;
    for (size_t axis = 0; axis < rank; axis++)
        if (!is_launch_value(&copier->launch, atomic->operands[axis]))
            return NULL;
    LIST_EACH (total, &copier->totals)
        if (total->atomic->memory == atomic->memory &&
            memcmp((const void *)total->atomic->operands, (const void *)atomic->operands,
                   rank * sizeof(Inst *)) == 0)
            return total->reg;
    if (copier->totals.count == MAX_RUNNING_TOTALS)
        return NULL;
    Register *reg = ir_register(copier->body, atomic->type);
    list_push(copier->body->arena, &copier->totals, (RunningTotal){atomic, reg});
    return reg;
}

static Inst *redirect(Body *body, Inst *inst, void *context) {
    Copier *copier = context;
    const Copied *copied = copied_of(copier, inst);
    if (!copied)
        return ir_append(body, inst);
    Inst *value = inst->operands[inst->count - 1];
    Register *total = running_total(copier, inst);
    if (total)
        fold_into(body, total, inst->primitive, value);
    else
        fold_into_copy(copier, copied, inst->primitive, inst->operands, value);
    return NULL;
}

// Each buffer gets an equal part of the shared memory, and as many copies as fit there.
static void size_copies(const Copier *copier, Schedule *schedule, Inst *indices) {
    Body *body = copier->body;
    int64_t bytes = STATIC_SHARED_BYTES / copier->buffers.count & -WIDEST_ACCESS;
    schedule->condition = ir_binary(body, OP_LESS_EQUAL, ir_i64(body, LEAST_INDICES), indices);
    schedule->condition_words = "its atomics are many, and their buffers fit in shared memory";
    LIST_EACH (copied, &copier->buffers) {
        const Memory *buffer = copied->buffer;
        copied->slots = new_shared_memory(body, buffer->name, bytes);
        Inst *room = ir_i64(body, bytes / buffer->element_size);
        copied->elements = ir_i64(body, 1);
        for (int axis = 0; axis < buffer->rank; axis++)
            copied->elements =
                ir_binary(body, OP_MULTIPLY, copied->elements, length_of_axis(body, buffer, axis));
        Inst *most = ir_binary(body, OP_MIN, room,
                               ir_with(body, OP_DIVIDE, indices, LEAST_INDICES_FOR_EACH_ELEMENT));
        Inst *fits = ir_binary(body, OP_LESS_EQUAL, copied->elements, most);
        schedule->condition = ir_binary(body, OP_AND, schedule->condition, fits);
        ir_assume(body, ir_binary(body, OP_LESS_EQUAL, copied->elements, room));
        Inst *copies =
            ir_with(body, OP_MIN, ir_binary(body, OP_DIVIDE, room, copied->elements), WARP_SIZE);
        copied->copies =
            copied->is_walked ? ir_i64(body, 1) : power_of_two(body, floor_log2(body, copies));
    }
}

static Open open_for_each(const Copier *copier, Inst *count) {
    Open loop = ir_for(copier->body, copier->thread, count, ir_i64(copier->body, COPIES_THREADS));
    loop.inst->loop->unroll = 1;
    return loop;
}

static void clear_copies(const Copier *copier) {
    Body *body = copier->body;
    LIST_EACH (total, &copier->totals)
        ir_set(body, total->reg, neutral_value(body, copied_of(copier, total->atomic)));
    LIST_EACH (copied, &copier->buffers) {
        Open slot =
            open_for_each(copier, ir_binary(body, OP_MULTIPLY, copied->elements, copied->copies));
        Inst *offset = ir_with(body, OP_MULTIPLY, slot.inst, copied->buffer->element_size);
        ir_store(body, copied->slots, &offset, (Inst *[]){neutral_value(body, copied)}, 1);
        ir_close(body, slot);
    }
}

// A total that is still neutral may have an address that was never checked.
static void hand_in_total(const Copier *copier, const RunningTotal *total) {
    Body *body = copier->body;
    const Copied *copied = copied_of(copier, total->atomic);
    Inst *value = ir_get(body, total->reg);
    Open changed = open_unless_neutral(body, copied, value);
    Inst *address[MAX_RANK] = {0};
    for (int axis = 0; axis < copied->buffer->rank; axis++)
        address[axis] = value_copy(body, total->atomic->operands[axis], NULL, NULL);
    fold_into_copy(copier, copied, copied->joins, address, value);
    ir_close(body, changed);
}

// Each thread starts at another copy of its element, and so in another bank.
static void hand_in_copies(const Copier *copier, const Copied *copied) {
    Body *body = copier->body;
    Memory *buffer = copied->buffer;
    Open element = open_for_each(copier, copied->elements);
    Register *all = ir_register(body, copied->type);
    ir_set(body, all, neutral_value(body, copied));
    Open copy = ir_for(body, ir_i64(body, 0), copied->copies, ir_i64(body, 1));
    Inst *offset = slot_address(body, copied, element.inst,
                                ir_binary(body, OP_ADD, copy.inst, copier->thread));
    fold_into(body, all, copied->joins, ir_load(body, copied->slots, &offset, copied->type, 1));
    ir_close(body, copy);
    Inst *operands[MAX_RANK + 2];
    operands[buffer->rank] = ir_i64(body, 0);
    operands[buffer->rank + 1] = ir_get(body, all);
    open_unless_neutral(body, copied, operands[buffer->rank + 1]);
    Inst *rest = element.inst;
    for (int axis = buffer->rank - 1; axis >= 0; axis--)
        operands[axis] = take_digit(body, &rest, length_of_axis(body, buffer, axis), axis == 0);
    emit_atomic(body, buffer, copied->joins, operands);
    ir_close(body, element);
}

bool carry_out_copies(Body *body, Schedule *schedule, const Target *target) {
    Copier copier = {body};
    Nest nest = find_nest(body, (Unrolling){0});
    list_buffers(&copier, &nest, schedule->fastest);
    if (!copier.buffers.count)
        return false;
    const Inst *over = take_over(body);
    copier.thread = bounded_coordinate(body, COORDINATE_LOCAL_ID, 0, 0, COPIES_THREADS - 1);
    size_copies(&copier, schedule, count_indices(body, over, OVER_AXES));
    int start = body->root.count;
    ir_append(body, nest.over);
    // Loosening may have made a short last axis the fastest, and left the warps on another.
    for (int axis = 0; axis < MAX_RANK; axis++)
        schedule->axes[axis].warps = axis == schedule->fastest ? COPIES_THREADS / WARP_SIZE : 1;
    schedule->flattens = false;
    schedule->most_blocks = target->multiprocessors * (target->resident_threads / COPIES_THREADS);
    schedule->next = schedule->widens && schedule->attempt == 0 ? 1 : LAST_ATTEMPT;
    fit_batches(schedule, body, target);
    distribute(body, schedule, target, true);

    copier.launch = find_launch_values(body);
    Region work = {0};
    for (int i = start; i < body->root.count; i++)
        list_push(body->arena, &work, body->root.items[i]);
    body->root.count = start;
    region_rewrite(body, &work, redirect, &copier);
    body->region = &body->root;
    body->site = over->site;
    clear_copies(&copier);
    block_barrier(body);
    ir_append_all(body, &work);
    LIST_EACH (total, &copier.totals)
        hand_in_total(&copier, total);
    block_barrier(body);
    LIST_EACH (copied, &copier.buffers)
        hand_in_copies(&copier, copied);
    return true;
}

// Runs a loop a slice at a time. While the threads work on one slice, the next is on its way to
// their registers, and from there it goes to the other half of shared memory; so a slice takes one
// barrier.
#include "schedule/indices.h"
#include "schedule/staged.h"
#include "transform/guards.h"

enum { GROUP = 4, BANK_BYTES = 4 };

// One run of a staged loop.
typedef struct Slicer {
    Patch *patch;
    Spreader *spreader;
    StagedLoop *staged;
    Inst *loop;
    Inst *first, *passes;
} Slicer;

static int size_of(const StagedAccess *staged) {
    return scalar_info[staged->access->type].size;
}

static int side_length(const PatchSide *side) {
    return side->threads * side->batch;
}

// A slice has a row for each pass. In that, this many of a thread's indices lie together.
static int group_of(const PatchSide *side) {
    return side->batch < GROUP ? side->batch : GROUP;
}

// The gap after a row spreads a column over the banks.
static int64_t row_bytes(const Patch *patch, const StagedAccess *staged) {
    const PatchSide *side = &patch->sides[staged->side];
    int gap = group_of(side) * size_of(staged);
    return side_length(side) * size_of(staged) + (gap > BANK_BYTES ? gap : BANK_BYTES);
}

int64_t slice_bytes(const Patch *patch, const StagedAccess *staged) {
    return (row_bytes(patch, staged) * patch->depth + WIDEST_ACCESS - 1) & -WIDEST_ACCESS;
}

static int thread_count(const Patch *patch) {
    return patch->sides[0].threads * patch->sides[1].threads;
}

int elements_for_each_thread(const Patch *patch, const StagedAccess *staged) {
    return side_length(&patch->sides[staged->side]) * patch->depth / thread_count(patch);
}

Inst *number_on_side(Body *body, const PatchSide *side, Inst *thread, Inst *position) {
    Inst *within =
        ir_binary(body, OP_ADD, thread, ir_with(body, OP_MULTIPLY, position, side->threads));
    return ir_binary(body, OP_ADD, side->first, within);
}

void find_side_indices(const Patch *patch, int side, Inst *number, Inst **indices) {
    Body *body = patch->body;
    const PatchSide *its = &patch->sides[side];
    find_indices(body, patch->over, its->axes,
                 ir_binary(body, OP_MIN, number, ir_with(body, OP_SUBTRACT, its->count, 1)),
                 indices);
}

// One element that this thread moves between a buffer and a slice.
typedef struct SliceElement {
    const Slicer *slicer;
    Inst *pass;   // within the slice
    Inst *number; // of its index, on its side
    Inst *offset; // in the slice
    Inst *index;  // of the loop
    Inst *indices[MAX_RANK];
} SliceElement;

static SliceElement find_element(const Slicer *slicer, const StagedAccess *staged, int which) {
    const Patch *patch = slicer->patch;
    Body *body = patch->body;
    const PatchSide *side = &patch->sides[staged->side];
    Inst *rest = ir_with(body, OP_ADD, patch->thread, (Wide)which * thread_count(patch));
    Inst *low = take_digit(
        body, &rest, ir_i64(body, staged->along_passes ? patch->depth : side_length(side)), false);
    Inst *pass = staged->along_passes ? low : rest;
    Inst *column = staged->along_passes ? rest : low;
    Inst *offset =
        ir_binary(body, OP_ADD, ir_with(body, OP_MULTIPLY, pass, row_bytes(patch, staged)),
                  ir_with(body, OP_MULTIPLY, column, size_of(staged)));
    Inst *position = take_digit(body, &column, ir_i64(body, group_of(side)), false);
    Inst *thread = take_digit(body, &column, ir_i64(body, side->threads), false);
    position =
        ir_binary(body, OP_ADD, position, ir_with(body, OP_MULTIPLY, column, group_of(side)));
    return (SliceElement){slicer, pass, number_on_side(body, side, thread, position), offset};
}

static Inst *for_element(Body *body, Inst *inst, void *context) {
    (void)body;
    const SliceElement *element = context;
    if (inst == element->slicer->loop)
        return element->index;
    if (inst->op == OP_COORDINATE)
        return element->indices[inst->axis];
    return inst->op == OP_FOR ? member_value(element->slicer->spreader, inst, 0) : NULL;
}

// Past the end of a side or of the loop, it is the last element again.
static void find_address(SliceElement *element, const StagedAccess *staged, Inst *start,
                         Inst **address) {
    const Slicer *slicer = element->slicer;
    const Patch *patch = slicer->patch;
    Body *body = patch->body;
    for (int axis = 0; axis < MAX_RANK; axis++)
        element->indices[axis] = patch->indices[axis];
    find_side_indices(patch, staged->side, element->number, element->indices);
    Inst *pass = ir_binary(body, OP_MIN, ir_binary(body, OP_ADD, start, element->pass),
                           ir_with(body, OP_SUBTRACT, slicer->passes, 1));
    element->index = index_of_pass(body, slicer->loop, slicer->first, pass);
    for (int i = 0; i <= staged->access->memory->rank; i++)
        address[i] = value_copy(body, staged->access->operands[i], for_element, element);
}

static void fetch_slice(const Slicer *slicer, Inst *start) {
    Body *body = slicer->patch->body;
    LIST_EACH (staged, &slicer->staged->accesses) {
        const Inst *load = staged->access;
        body->site = load->site;
        for (int i = 0; staged->ahead && i < elements_for_each_thread(slicer->patch, staged); i++) {
            SliceElement element = find_element(slicer, staged, i);
            Inst *address[MAX_RANK + 1];
            find_address(&element, staged, start, address);
            ir_set(body, staged->ahead[i],
                   staged->may_be_absent ? load_if_present(body, load->memory, address, load->type)
                                         : ir_load(body, load->memory, address, load->type, 1));
        }
    }
}

static Inst *in_half(const Slicer *slicer, const StagedAccess *staged, Inst *half, Inst *offset) {
    Body *body = slicer->patch->body;
    return ir_binary(
        body, OP_ADD, offset,
        ir_with(body, OP_MULTIPLY, half, staged->ahead ? slice_bytes(slicer->patch, staged) : 0));
}

static void put_slice(const Slicer *slicer, Inst *half) {
    Body *body = slicer->patch->body;
    LIST_EACH (staged, &slicer->staged->accesses) {
        for (int i = 0; staged->ahead && i < elements_for_each_thread(slicer->patch, staged); i++) {
            Inst *offset = in_half(slicer, staged, half, find_element(slicer, staged, i).offset);
            ir_store(body, staged->slices, &offset, (Inst *[]){ir_get(body, staged->ahead[i])}, 1);
        }
    }
}

static void flush_slice(const Slicer *slicer, const StagedAccess *staged, Inst *start) {
    const Patch *patch = slicer->patch;
    Body *body = patch->body;
    body->site = staged->access->site;
    for (int i = 0; i < elements_for_each_thread(patch, staged); i++) {
        SliceElement element = find_element(slicer, staged, i);
        Inst *value = ir_load(body, staged->slices, &element.offset, staged->access->type, 1);
        Inst *is_pass =
            ir_binary(body, OP_LESS, ir_binary(body, OP_ADD, start, element.pass), slicer->passes);
        Inst *is_index = ir_binary(body, OP_LESS, element.number, patch->sides[staged->side].count);
        Open real = ir_if(body, ir_binary(body, OP_AND, is_pass, is_index));
        Inst *address[MAX_RANK + 1];
        find_address(&element, staged, start, address);
        ir_store(body, staged->access->memory, address, &value, 1);
        ir_close(body, real);
    }
}

// Where this thread's index at that position is, in the slice's row for a pass.
static Inst *own_offset(const Slicer *slicer, const StagedAccess *staged, Inst *half, Inst *pass,
                        int position) {
    Body *body = slicer->patch->body;
    const PatchSide *side = &slicer->patch->sides[staged->side];
    int group = group_of(side);
    Inst *column = ir_with(body, OP_ADD, ir_with(body, OP_MULTIPLY, side->thread, group),
                           position / group * group * side->threads + position % group);
    return in_half(slicer, staged, half,
                   ir_binary(body, OP_ADD,
                             ir_with(body, OP_MULTIPLY, pass, row_bytes(slicer->patch, staged)),
                             ir_with(body, OP_MULTIPLY, column, size_of(staged))));
}

static void bind_operand(const Slicer *slicer, const StagedAccess *staged, Inst *half, Inst *pass) {
    Body *body = slicer->patch->body;
    const PatchSide *sides = slicer->patch->sides;
    int at_once = WIDEST_ACCESS / size_of(staged);
    at_once = at_once < group_of(&sides[staged->side]) ? at_once : group_of(&sides[staged->side]);
    Inst *load = NULL;
    for (int position = 0; position < sides[staged->side].batch; position++) {
        if (staged->ahead && position % at_once == 0) {
            Inst *offset = own_offset(slicer, staged, half, pass, position);
            load = ir_load(body, staged->slices, &offset, staged->access->type, at_once);
        }
        Inst *value = load ? ir_extract(body, load, position % at_once) : NULL;
        for (int other = 0; other < sides[!staged->side].batch; other++)
            bind_member(slicer->spreader, staged->access,
                        staged->side ? other * sides[1].batch + position
                                     : position * sides[1].batch + other,
                        value);
    }
}

static void emit_passes(const Slicer *slicer, Inst *start, Inst *half, Inst *count, int unroll) {
    const Patch *patch = slicer->patch;
    Body *body = patch->body;
    Open passes = ir_for(body, ir_i64(body, 0), count, ir_i64(body, 1));
    passes.inst->loop->unroll = unroll;
    Inst *index = index_of_pass(body, slicer->loop, slicer->first,
                                ir_binary(body, OP_ADD, start, passes.inst));
    for (int member = 0; member < patch->sides[0].batch * patch->sides[1].batch; member++)
        bind_member(slicer->spreader, slicer->loop, member, index);
    LIST_EACH (staged, &slicer->staged->accesses)
        bind_operand(slicer, staged, half, passes.inst);
    spread_region(slicer->spreader, &slicer->loop->body);
    // Only a thread with one index stores through a slice.
    LIST_EACH (staged, &slicer->staged->accesses) {
        if (staged->ahead)
            continue;
        Inst *offset = own_offset(slicer, staged, half, passes.inst, 0);
        Inst *value =
            member_value(slicer->spreader, staged->access->operands[staged->access->count - 1], 0);
        ir_store(body, staged->slices, &offset, &value, 1);
    }
    ir_close(body, passes);
}

static void emit_slice(const Slicer *slicer, Inst *number, bool stores) {
    enum { MAX_UNROLLED_CODE = 2000 };
    const Patch *patch = slicer->patch;
    Body *body = patch->body;
    Inst *start = ir_with(body, OP_MULTIPLY, number, patch->depth);
    Inst *end = ir_with(body, OP_ADD, start, patch->depth);
    Inst *half = ir_with(body, OP_AND, number, 1);
    put_slice(slicer, half);
    block_barrier(body);
    Open more = ir_if(body, ir_binary(body, OP_LESS, end, slicer->passes));
    fetch_slice(slicer, end);
    ir_close(body, more);
    int unroll = patch->depth;
    int64_t cost =
        region_cost(&slicer->loop->body) * patch->sides[0].batch * patch->sides[1].batch / 2;
    while (unroll > 1 && unroll * cost > MAX_UNROLLED_CODE)
        unroll /= 2;
    Open whole = ir_if(body, ir_binary(body, OP_LESS_EQUAL, end, slicer->passes));
    emit_passes(slicer, start, half, ir_i64(body, patch->depth), unroll);
    ir_else(body, whole);
    emit_passes(slicer, start, half, ir_binary(body, OP_SUBTRACT, slicer->passes, start), 1);
    ir_close(body, whole);
    if (stores)
        block_barrier(body);
    LIST_EACH (staged, &slicer->staged->accesses)
        if (!staged->ahead)
            flush_slice(slicer, staged, start);
}

// Each loop's slices lie over the last one's, with a barrier between.
static bool make_slices(const Slicer *slicer) {
    const Patch *patch = slicer->patch;
    Body *body = patch->body;
    int64_t most = body->fixed_shared;
    body->fixed_shared = 0;
    bool stores = false;
    LIST_EACH (staged, &slicer->staged->accesses) {
        bool loads = staged->access->op == OP_LOAD;
        int count = elements_for_each_thread(patch, staged);
        stores |= !loads;
        staged->slices = new_shared_memory(body, staged->access->memory->name,
                                           slice_bytes(patch, staged) * (1 + loads));
        staged->ahead = loads ? (Register **)NEW_ARRAY(body->arena, Register *, count) : NULL;
        for (int i = 0; loads && i < count; i++)
            staged->ahead[i] = ir_register(body, staged->access->type);
    }
    body->fixed_shared = most > body->fixed_shared ? most : body->fixed_shared;
    return stores;
}

bool stage_loop(Spreader *spreader, Inst *loop, Patch *patch) {
    Body *body = patch->body;
    StagedLoop *staged = map_get(&patch->loops, loop);
    if (!staged)
        return false;
    note_loop_use(patch->schedule, loop, LOOP_STAGED);
    body->site = loop->site;
    Slicer slicer = {patch, spreader, staged, loop, member_value(spreader, loop->operands[0], 0)};
    slicer.passes =
        count_loop_passes(body, loop, slicer.first, member_value(spreader, loop->operands[1], 0));
    bool stores = make_slices(&slicer);
    Open any = ir_if(body, ir_binary(body, OP_LESS, ir_i64(body, 0), slicer.passes));
    block_barrier(body);
    fetch_slice(&slicer, ir_i64(body, 0));
    Inst *last =
        ir_with(body, OP_DIVIDE, ir_with(body, OP_SUBTRACT, slicer.passes, 1), patch->depth);
    Open slices = ir_for(body, ir_i64(body, 0), ir_with(body, OP_ADD, last, 1), ir_i64(body, 1));
    slices.inst->loop->unroll = 1;
    emit_slice(&slicer, slices.inst, stores);
    ir_close(body, slices);
    if (stores)
        block_barrier(body);
    ir_close(body, any);
    return true;
}

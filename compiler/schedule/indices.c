// Numbers indices and passes.
#include "schedule/indices.h"

#include "build/build.h"

Inst *bounded_coordinate(Body *body, Coordinate which, int axis, int64_t low, int64_t high) {
    Inst *value = ir_coordinate(body, which, axis);
    value->range = (Range){low, high};
    return ir_convert(body, SCALAR_I64, value);
}

Inst *take_digit(Body *body, Inst **number, Inst *radix, bool is_first) {
    if (is_first)
        return *number;
    Inst *digit = ir_binary(body, OP_REMAINDER, *number, radix);
    *number = ir_binary(body, OP_DIVIDE, *number, radix);
    return digit;
}

Inst *count_indices(Body *body, const Inst *over, unsigned axes) {
    Inst *count = ir_i64(body, 1);
    for (int axis = 0; axis < over->count; axis++)
        if (axes >> axis & 1)
            count = ir_binary(body, OP_MULTIPLY, over->operands[axis], count);
    ir_assume(body, ir_binary(body, OP_LESS, ir_i64(body, 0), count));
    ir_assume(body, ir_with(body, OP_LESS_EQUAL, count, NARROW_LIMIT));
    return count;
}

void find_indices(Body *body, const Inst *over, unsigned axes, Inst *number, Inst **indices) {
    for (int axis = over->count - 1; axis >= 0; axis--) {
        if (!(axes >> axis & 1))
            continue;
        indices[axis] =
            take_digit(body, &number, over->operands[axis], !(axes & ((1U << axis) - 1)));
        ir_assume(body, ir_binary(body, OP_BELOW, indices[axis], over->operands[axis]));
    }
}

Inst *count_loop_passes(Body *body, const Inst *loop, Inst *first, Inst *end) {
    first = ir_convert(body, SCALAR_I64, first);
    end = ir_with(body, OP_ADD, ir_convert(body, SCALAR_I64, end), loop->loop->inclusive);
    return ir_binary(body, OP_SUBTRACT, ir_binary(body, OP_MAX, end, first), first);
}

Inst *index_of_pass(Body *body, const Inst *loop, Inst *first, Inst *pass) {
    return ir_convert(body, loop->type,
                      ir_binary(body, OP_ADD, ir_convert(body, SCALAR_I64, first), pass));
}

Inst *floor_log2(Body *body, Inst *value) {
    Inst *zeros =
        ir_math(body, PRIMITIVE_CLZ, SCALAR_I32, 1, (Inst *[]){ir_with(body, OP_MAX, value, 1)});
    return ir_binary(body, OP_SUBTRACT, ir_i64(body, 63), ir_convert(body, SCALAR_I64, zeros));
}

Inst *ceil_log2(Body *body, Inst *value) {
    return floor_log2(body, ir_with(body, OP_SUBTRACT, ir_with(body, OP_MULTIPLY, value, 2), 1));
}

Inst *power_of_two(Body *body, Inst *exponent) {
    return ir_binary(body, OP_SHIFT_LEFT, ir_i64(body, 1), exponent);
}

void block_barrier(Body *body) {
    ir_sync(body, PRIMITIVE_BARRIER, SCALAR_I32, 0, NULL);
}

Memory *new_shared_memory(Body *body, const char *name, int64_t bytes) {
    Memory *memory = ir_memory(body, SPACE_SHARED, bytes, WIDEST_ACCESS);
    memory->name = name;
    memory->written = true;
    memory->offset = body->fixed_shared;
    body->fixed_shared += (bytes + WIDEST_ACCESS - 1) & -WIDEST_ACCESS;
    return memory;
}

Open open_steps_of(Body *body, Inst *first, Inst *end, int step) {
    Open loop = ir_for(body, first, end, ir_i64(body, step));
    loop.inst->loop->unroll = 1;
    loop.inst->loop->rises = true;
    return loop;
}

Open open_lanes(Body *body, int count) {
    Open lanes = ir_for(body, ir_i64(body, 0), ir_i64(body, count), ir_i64(body, 1));
    *lanes.inst->loop = (Loop){.unroll = 1, .rises = true, .independent = true, .lanes = count};
    return lanes;
}

Memory *new_lane_memory(Body *body, Scalar type, int count) {
    int size = scalar_info[type].size;
    Memory *memory = ir_memory(body, SPACE_LOCAL, (int64_t)count * size, size);
    memory->written = memory->own = true;
    return memory;
}

Inst *take_over(Body *body) {
    Inst *over = body->root.items[--body->root.count];
    body->region = &body->root;
    body->site = over->site;
    return over;
}

void settle_alignments(Body *body) {
    LIST_EACH (memory, &body->memories)
        (*memory)->best_alignment = (*memory)->alignment;
}

ItemLoop open_items(Body *body) {
    ItemLoop items = {.end = bounded_coordinate(body, COORDINATE_ITEM, 1, 0, EXTENT_LIMIT)};
    items.done = ir_register(body, SCALAR_I64);
    ir_set(body, items.done, bounded_coordinate(body, COORDINATE_ITEM, 0, 0, EXTENT_LIMIT));
    items.loop = ir_loop(body);
    items.loop.inst->loop->unroll = 1;
    items.next = ir_get(body, items.done);
    ir_break_if(body, ir_binary(body, OP_LESS_EQUAL, items.end, items.next), items.loop.inst);
    ir_assume(body, ir_with(body, OP_BELOW, items.next, EXTENT_LIMIT));
    return items;
}

void close_items(Body *body, const ItemLoop *items, Inst *taken) {
    ir_set(body, items->done, ir_binary(body, OP_ADD, items->next, taken));
    ir_close(body, items->loop);
}

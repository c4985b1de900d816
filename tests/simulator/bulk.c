// cp.async.bulk.tensor: copies of a tensor's boxes to and from shared memory.
#include "block.h"
#include "tensor_map.h"

#include <stdlib.h>
#include <string.h>

enum { PIECE = 16, BOX_ALIGNMENT = 128 };

typedef struct Transfer {
    Work work;
    TensorMap map;
    int32_t origin[MAX_RANK];
    uint32_t address, size; // in shared memory
    uint32_t barrier;       // of a load
    char rows[];            // the box with no swizzle, on its way
} Transfer;

// A copy in local memory will not do, and neither will a parameter that may be less aligned.
static bool may_hold_map(Block *block, const Thread *thread, uint64_t address) {
    const Function *entry = block->launch->entry;
    for (int i = 1; i < entry->parameter_count; i++) {
        Extent parameter = {(uintptr_t)thread->frame + (uint64_t)entry->parameters[i].offset,
                            (uint64_t)entry->parameters[i].size};
        if (holds(parameter, address, MAP_BYTES))
            return entry->parameters[i].alignment >= MAP_ALIGNMENT;
    }
    return is_global(block, address, MAP_BYTES);
}

static TensorMap read_map(Block *block, const Thread *thread, uint64_t address) {
    if (address % MAP_ALIGNMENT || !may_hold_map(block, thread, address))
        stop(block, thread,
             "gave a tensor map that is not aligned to 64 in a parameter or in global memory");
    TensorMap map;
    memcpy(&map, (const void *)(uintptr_t)address, sizeof map);
    if (map.mark != MAP_MARK)
        stop(block, thread, "gave a tensor map that cuTensorMapEncodeTiled did not make");
    if (map.rank != thread->next[-1].shape[0])
        stop(block, thread, "gave a tensor map of rank %d", map.rank);
    return map;
}

// `tensor` is the map's operand, which the coordinates follow.
static Transfer *start_transfer(Block *block, Thread *thread, Queue *queue, const Operand *tensor,
                                Operand place) {
    TensorMap map = read_map(block, thread, read_operand(thread, tensor[0]));
    uint64_t size = map.strides[0];
    for (int axis = 0; axis < map.rank; axis++)
        size *= map.box[axis];
    uint32_t address = read_word(thread, place),
             bytes = size > INT32_MAX ? INT32_MAX : (uint32_t)size;
    shared_locate(block, thread, address, bytes, BOX_ALIGNMENT);
    Transfer *transfer = issue(queue, thread, sizeof *transfer + bytes);
    transfer->map = map;
    transfer->address = address;
    transfer->size = bytes;
    for (int axis = 0; axis < map.rank; axis++)
        transfer->origin[axis] = (int32_t)read_word(thread, tensor[1 + axis]);
    if ((uint64_t)transfer->origin[0] * map.strides[0] % PIECE)
        stop(block, thread, "started a box at element %d, which is no multiple of 16 bytes",
             transfer->origin[0]);
    return transfer;
}

static void start_load(Block *block, Thread *thread, const Instruction *instruction) {
    const Operand *operands = instruction->operands;
    Transfer *load = start_transfer(block, thread, &block->loads, operands + 1, operands[0]);
    load->barrier = read_word(thread, operands[2 + load->map.rank]);
    mbarrier_check(block, thread, load->barrier);
    shared_begin_write(block, thread, load->address, load->size);
}

static void start_store(Block *block, Thread *thread, const Instruction *instruction) {
    const Operand *operands = instruction->operands;
    Transfer *store = start_transfer(block, thread, &thread->stores, operands,
                                     operands[1 + instruction->shape[0]]);
    for (int axis = 0; axis < store->map.rank; axis++)
        if (store->origin[axis] < 0)
            stop(block, thread, "stored a box at a negative coordinate");
    shared_begin_read(block, thread, store->address, store->size);
}

// Finds where a row of the box would start if its first coordinate were 0, unless it is outside.
static bool find_row(const Transfer *transfer, uint32_t row, uint64_t *start) {
    const TensorMap *map = &transfer->map;
    *start = map->base;
    for (int axis = 1; axis < map->rank; row /= map->box[axis++]) {
        uint64_t index = (uint64_t)((int64_t)transfer->origin[axis] + row % map->box[axis]);
        if (index >= map->extents[axis])
            return false;
        *start += index * map->strides[axis];
    }
    return true;
}

// A load stops at the last element of a row, but a store goes on to the end of its 16 bytes.
static void exchange_with_tensor(Block *block, Transfer *transfer, bool stores) {
    const TensorMap *map = &transfer->map;
    int64_t element = (int64_t)map->strides[0], width = map->box[0] * element;
    int64_t left = transfer->origin[0] * element, edge = (int64_t)map->extents[0] * element;
    edge = stores ? (edge + PIECE - 1) / PIECE * PIECE : edge;
    int64_t first = left > 0 ? left : 0, end = left + width < edge ? left + width : edge;
    for (uint32_t row = 0; first < end && row < transfer->size / width; row++) {
        uint64_t start, size = (uint64_t)(end - first);
        if (!find_row(transfer, row, &start))
            continue;
        if (!is_global(block, start + (uint64_t)first, size))
            stop_at(block, transfer->work.thread, transfer->work.instruction,
                    "went outside memory");
        char *global = (char *)(uintptr_t)start + first;
        char *held = transfer->rows + row * width + (first - left);
        memcpy(stores ? global : held, stores ? held : global, size);
    }
}

static void exchange_with_shared(const Block *block, Transfer *transfer, bool stores) {
    for (uint32_t i = 0; i < transfer->size; i += PIECE) {
        char *shared = block->shared + swizzle(transfer->address + i, transfer->map.span);
        memcpy(stores ? transfer->rows + i : shared, stores ? shared : transfer->rows + i, PIECE);
    }
}

static bool is_polled(const Block *block, uint32_t barrier) {
    for (int i = 0; i < block->count; i++)
        if (block->threads[i].state == POLLING && block->threads[i].awaited == barrier)
            return true;
    return false;
}

bool bulk_land_load(Block *block) {
    Queue others = {0};
    Transfer *load = NULL;
    while (block->loads.first) {
        Transfer *next = (Transfer *)dequeue(&block->loads);
        if (!load && is_polled(block, next->barrier))
            load = next;
        else
            enqueue(&others, &next->work);
    }
    block->loads = others;
    if (!load)
        return false;
    exchange_with_tensor(block, load, false);
    exchange_with_shared(block, load, false);
    shared_end_write(block, load->address, load->size);
    mbarrier_deliver(block, load->work.thread, load->barrier, load->size);
    free(load);
    return true;
}

static void write_oldest(Block *block, Thread *thread) {
    Transfer *store = (Transfer *)dequeue(&thread->writes);
    exchange_with_tensor(block, store, true);
    free(store);
}

void bulk_finish_wait(Block *block, Thread *thread) {
    const Instruction *wait = thread->next - 1;
    uint64_t allowed = wait->operands[0].constant;
    while (has_due(&thread->stores, allowed)) {
        Transfer *store = (Transfer *)dequeue(&thread->stores);
        exchange_with_shared(block, store, true);
        shared_end_read(block, store->address, store->size);
        enqueue(&thread->writes, &store->work);
    }
    while (!HAS(wait, read) && has_due(&thread->writes, allowed))
        write_oldest(block, thread);
    thread->state = RUNNING;
}

void bulk_step(Block *block, Thread *thread, const Instruction *instruction) {
    if (instruction->opcode == OP_cp_async_bulk_tensor)
        (HAS(instruction, bulk_group) ? start_store : start_load)(block, thread, instruction);
    else if (instruction->opcode == OP_cp_async_bulk_commit_group)
        thread->writes.commits = ++thread->stores.commits;
    else if (has_due(&thread->stores, instruction->operands[0].constant))
        thread->state = AWAITING_STORES;
    else
        bulk_finish_wait(block, thread);
}

static void check_drained(const Block *block, const Queue *queue) {
    if (queue->first)
        stop_at(block, queue->first->thread, queue->first->instruction,
                "started a bulk copy that was still in flight when the block ended");
}

void bulk_end_block(Block *block) {
    check_drained(block, &block->loads);
    for (Thread *thread = block->threads; thread < block->threads + block->count; thread++) {
        check_drained(block, &thread->stores);
        while (thread->writes.first)
            write_oldest(block, thread);
    }
}

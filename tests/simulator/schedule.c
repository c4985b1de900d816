// Runs a launch a block at a time, and a block's threads in turn. When none can run, it finishes
// one thing that some wait for, or says who waits for what.
#include "block.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A thread that spins on memory never waits, so the others' waits end after so many rounds anyway.
// One that polls an mbarrier may have another way out of its loop, which it gets so many tries at.
enum { MOST_ROUNDS = 4096, MOST_RETRIES = 1000 };

// Returns whether any thread ran.
static bool run_warp(Block *block, Thread *lanes, int count) {
    bool ran = false;
    // The last lane goes first, so that a thread which tramples on the next one's work is seen.
    for (int lane = count - 1; lane >= 0; lane--) {
        if (lanes[lane].state == RUNNING) {
            run_thread(block, &lanes[lane]);
            ran = true;
        }
    }
    if (ran)
        finish_warp_operations(block, lanes, count);
    return ran;
}

static bool run_round(Block *block) {
    bool ran = false;
    for (int first = 0; first < block->count; first += WARP)
        ran |= run_warp(block, block->threads + first,
                        block->count - first < WARP ? block->count - first : WARP);
    return ran;
}

static bool wake(Thread *threads, int count, State state) {
    bool woke = false;
    for (int i = 0; i < count; i++) {
        if (threads[i].state == state) {
            threads[i].state = RUNNING;
            woke = true;
        }
    }
    return woke;
}

static bool finish_group_operation(Block *block, int first, Opcode opcode) {
    Thread *group = block->threads + first;
    if (first % GROUP || first + GROUP > block->count)
        return false;
    for (int i = 0; i < GROUP; i++)
        if (group[i].state != IN_GROUP_OPERATION || group[i].next != group->next)
            return false;
    if (group->next[-1].opcode != opcode)
        return false;
    if (opcode == OP_wgmma_wait_group)
        wgmma_finish_wait(block, group);
    else if (!resize_registers(block, group))
        return false;
    return wake(group, GROUP, IN_GROUP_OPERATION);
}

// What reads shared memory comes last, so that whoever might overwrite it gets as far as it can.
static bool end_one_wait(Block *block) {
    for (int first = 0; first < block->count; first += GROUP)
        if (finish_group_operation(block, first, OP_setmaxnreg))
            return true;
    if (wake(block->threads, block->count, GIVING_WAY) || bulk_land_load(block))
        return true;
    for (int i = 0; i < block->count; i++) {
        if (finish_group_operation(block, i, OP_wgmma_wait_group))
            return true;
        if (block->threads[i].state == AWAITING_STORES) {
            bulk_finish_wait(block, &block->threads[i]);
            return true;
        }
    }
    return false;
}

static void describe_wait(const Block *block, const Thread *thread, char *text, size_t size) {
    if (thread->state == POLLING) {
        mbarrier_describe(block, thread, text, size);
    } else if (thread->state == AT_BARRIER) {
        const Barrier *barrier = &block->barriers[thread->awaited];
        snprintf(text, size, "barrier %u, which has %d of its %d threads", thread->awaited,
                 barrier->arrived, barrier->expected);
    } else if (thread->state == IN_WARP_OPERATION) {
        snprintf(text, size, "a lane of its mask that will never come");
    } else {
        snprintf(text, size, "the rest of its warpgroup%s",
                 thread->next[-1].opcode == OP_setmaxnreg ? ", or spare registers" : "");
    }
}

static bool waits_alike(const Thread *one, const Thread *other) {
    return one->state == other->state && one->next == other->next && one->awaited == other->awaited;
}

static _Noreturn void report_deadlock(const Block *block) {
    char report[8192] = "";
    for (int first = 0, last = 0; first < block->count; first = ++last) {
        const Thread *thread = &block->threads[first];
        while (last + 1 < block->count && waits_alike(thread, &block->threads[last + 1]))
            last++;
        if (thread->state == EXITED)
            continue;
        char wait[256];
        describe_wait(block, thread, wait, sizeof wait);
        size_t length = strlen(report);
        snprintf(report + length, sizeof report - length,
                 "\n  threads %d to %d, at line %d of the PTX, wait for %s", first, last,
                 thread->next[-1].line, wait);
    }
    fail("%s: no thread of block %" PRIu64 " can go on:%s", block->launch->entry->name,
         block->threads->registers[CTAID], report);
}

static bool has_ended(const Block *block) {
    for (int i = 0; i < block->count; i++)
        if (block->threads[i].state != EXITED)
            return false;
    return true;
}

static void run_block(Block *block) {
    uint64_t progress = 0;
    for (int retries = 0; !has_ended(block);) {
        int rounds = 0;
        while (rounds < MOST_ROUNDS && run_round(block))
            rounds++;
        if (barrier_excuse_exited(block) || end_one_wait(block) || has_ended(block))
            continue;
        bool is_busy = rounds == MOST_ROUNDS;
        retries = is_busy || progress != block->progress ? 0 : retries + 1;
        progress = block->progress;
        if (retries == MOST_RETRIES || !(wake(block->threads, block->count, POLLING) || is_busy))
            report_deadlock(block);
    }
}

static void end_block(Block *block) {
    bulk_end_block(block);
    for (int i = 0; i < block->count; i++)
        copies_abandon(&block->threads[i]);
    for (int i = 0; i < MAX_WARPS; i++) {
        const Work *product = block->warps[i].products.first;
        if (product)
            stop_at(block, product->thread, product->instruction, "never waited for its wgmma");
    }
}

static void start_thread(const Block *block, Thread *thread, uint64_t block_id) {
    const Launch *launch = block->launch;
    const Function *entry = launch->entry;
    uint64_t id = (uint64_t)index_of(block, thread);
    *thread = (Thread){thread->registers, thread->frame, entry->module->code + launch->start};
    thread->registers[LANE] = id % WARP;
    thread->registers[SHARED_START] = block->allotted.start;
    for (int axis = 0; axis < 3; id /= launch->block[axis], block_id /= launch->grid[axis++]) {
        thread->registers[TID + axis] = id % launch->block[axis];
        thread->registers[NTID + axis] = launch->block[axis];
        thread->registers[CTAID + axis] = block_id % launch->grid[axis];
        thread->registers[NCTAID + axis] = launch->grid[axis];
    }
    for (int i = 1; i < entry->parameter_count; i++)
        memcpy(thread->frame + entry->parameters[i].offset, launch->arguments[i - 1],
               (size_t)entry->parameters[i].size);
}

static void start_block(Block *block, uint64_t id) {
    shared_reset(block);
    memset(block->warps, 0, sizeof block->warps);
    memset(block->barriers, 0, sizeof block->barriers);
    block->spare_registers = 0;
    for (int i = 0; i < block->count; i++)
        start_thread(block, &block->threads[i], id);
}

void run_launch(const Launch *launch) {
    size_t count = (size_t)launch->block[0] * launch->block[1] * launch->block[2];
    size_t registers = (size_t)launch->entry->registers;
    size_t frame = ((size_t)launch->entry->frame / FRAME_ALIGNMENT + 1) * FRAME_ALIGNMENT;
    Block block = {launch, host_allocate(count * sizeof(Thread)), (int)count};
    uint64_t *all_registers = host_allocate(count * registers * sizeof(uint64_t));
    char *frames = aligned_alloc(FRAME_ALIGNMENT, count * frame);
    if (!frames)
        fail("the host is out of memory");
    memset(frames, 0xcd, count * frame);
    shared_create(&block);
    for (size_t i = 0; i < count; i++)
        block.threads[i] = (Thread){all_registers + i * registers, frames + i * frame};
    for (uint64_t id = 0; id < (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
         id++) {
        start_block(&block, id);
        run_block(&block);
        end_block(&block);
    }
    shared_destroy(&block);
    free(frames);
    free(all_registers);
    free(block.threads);
}

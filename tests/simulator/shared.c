// A block's shared memory, and the races between its threads and their work in flight.
#include "block.h"

#include <stdlib.h>
#include <string.h>

// The hardware keeps the first addresses for itself. No asynchronous access is finer than a cell.
enum { RESERVED = 1024, CELL = 4 };

typedef struct Cell {
    uint32_t written; // the time of the last ordinary write, if nothing has landed since
    int line;         // of the latest work to hold it
    uint16_t readers; // in flight
    uint8_t writer;   // the warp of that ordinary write
    bool is_awaited;  // a write is in flight
} Cell;

static size_t end_of_shared(const Block *block) {
    return block->allotted.start + block->allotted.size;
}

// It starts at an odd multiple of the alignment that the PTX declares, so as to have no more.
void shared_create(Block *block) {
    const Module *module = block->launch->entry->module;
    uint64_t alignment = (uint64_t)module->shared_alignment;
    block->allotted =
        (Extent){alignment < RESERVED ? RESERVED + alignment : alignment, block->launch->shared};
    block->shared = aligned_alloc(RESERVED, (end_of_shared(block) / RESERVED + 1) * RESERVED);
    if (!block->shared)
        fail("the host is out of memory");
    if (module->is_asynchronous)
        block->cells = host_allocate((end_of_shared(block) / CELL + 1) * sizeof(Cell));
}

// These bytes are NaN in every float type.
void shared_reset(Block *block) {
    memset(block->shared + block->allotted.start, 0xff, block->allotted.size);
    if (block->cells)
        memset(block->cells, 0, (end_of_shared(block) / CELL + 1) * sizeof(Cell));
    block->time = 1;
}

void shared_destroy(Block *block) {
    free(block->cells);
    free(block->shared);
}

char *shared_locate(const Block *block, const Thread *thread, uint32_t address, uint32_t size,
                    uint32_t alignment) {
    if (!holds(block->allotted, address, size))
        stop(block, thread, "went outside shared memory (%u bytes at %u; it has %u to %zu)", size,
             address, (unsigned)block->allotted.start, end_of_shared(block));
    if (address & (alignment - 1))
        stop(block, thread, "gave shared address %u, which is no multiple of %u", address,
             alignment);
    return block->shared + address;
}

#define EACH_CELL(cell, block, address, size)                                                      \
    for (Cell *cell = (block)->cells + (address) / CELL,                                           \
              *last = (block)->cells + ((address) + (size) - 1) / CELL;                            \
         cell <= last; cell++)

static int address_of(const Block *block, const Cell *cell) {
    return (int)(cell - block->cells) * CELL;
}

static inline void check_race(const Block *block, const Thread *thread, const Cell *cell,
                              bool writes) {
    if (cell->is_awaited || (writes && cell->readers))
        stop(block, thread, "%s shared address %d before a wait for line %d, which %s it",
             writes ? "wrote" : "read", address_of(block, cell), cell->line,
             cell->is_awaited ? "writes" : "reads");
}

void shared_access(Block *block, const Thread *thread, uint32_t address, uint32_t size,
                   bool writes) {
    if (!block->cells)
        return;
    EACH_CELL(cell, block, address, size) {
        check_race(block, thread, cell, writes);
        if (writes)
            *cell = (Cell){block->time, .writer = (uint8_t)(index_of(block, thread) / WARP)};
    }
}

// A proxy fence serves on either side of the barrier between the writer and the reader.
void shared_begin_read(Block *block, const Thread *thread, uint32_t address, uint32_t size) {
    uint32_t fenced = warp_of(block, thread)->fenced;
    EACH_CELL(cell, block, address, size) {
        check_race(block, thread, cell, false);
        if (cell->written > fenced && cell->written > block->warps[cell->writer].fenced)
            stop(block, thread,
                 "read shared address %d with no fence.proxy.async since warp %d wrote it",
                 address_of(block, cell), cell->writer);
        cell->readers++;
        cell->line = thread->next[-1].line;
    }
}

void shared_begin_write(Block *block, const Thread *thread, uint32_t address, uint32_t size) {
    EACH_CELL(cell, block, address, size) {
        check_race(block, thread, cell, true);
        *cell = (Cell){.line = thread->next[-1].line, .is_awaited = true};
    }
}

void shared_end_read(Block *block, uint32_t address, uint32_t size) {
    EACH_CELL(cell, block, address, size) {
        cell->readers--;
    }
}

void shared_end_write(Block *block, uint32_t address, uint32_t size) {
    EACH_CELL(cell, block, address, size) {
        cell->is_awaited = false;
    }
}

void shared_fence(Block *block, const Thread *thread) {
    warp_of(block, thread)->fenced = block->time++;
}

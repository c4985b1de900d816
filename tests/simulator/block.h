// The threads of one block, and the work that they have in flight.
//
// Asynchronous work is done as late as it may be: when a thread waits for it, and mostly only once
// no other thread can run. Until then it holds its part of shared memory, and an access that races
// with it is an error. So a missing wait or an early release shows on every run.
#pragma once

#include "ptx.h"

enum { WARP = 32, GROUP_WARPS = 4, GROUP = GROUP_WARPS * WARP, MAX_WARPS = 32, BARRIERS = 16 };

typedef enum State {
    RUNNING,
    IN_WARP_OPERATION,  // until the other lanes come
    IN_GROUP_OPERATION, // its warp has come to an operation of the warpgroup
    AT_BARRIER,
    POLLING,    // its test of an mbarrier has failed, and it tries again when that may help
    GIVING_WAY, // to those that its arrival at an mbarrier has woken
    AWAITING_STORES,
    EXITED,
} State;

typedef struct Thread Thread;

// The first member of each kind of asynchronous work.
typedef struct Work {
    struct Work *next;
    Thread *thread;
    const Instruction *instruction;
    uint64_t group; // how many commits came before it
} Work;

typedef struct Queue {
    Work *first, *last;
    uint64_t commits;
} Queue;

struct Thread {
    uint64_t *registers;
    char *frame;
    const Instruction *next;
    State state;
    int steps;
    uint32_t awaited;             // a barrier's number, or an mbarrier's address
    Queue copies, stores, writes; // cp.async; bulk stores before and after they read their data
};

typedef struct Warp {
    Queue products;
    uint32_t fenced;   // the time of its last proxy fence
    int register_gain; // for each thread, since the launch
} Warp;

typedef struct Barrier {
    int arrived, expected; // in threads, by whole warps
    bool is_counted;
} Barrier;

typedef struct Block {
    const Launch *launch;
    Thread *threads;
    int count;
    char *shared;       // where address 0 would be
    Extent allotted;    // the addresses that are the block's own
    struct Cell *cells; // NULL if the module does nothing asynchronous
    Extent recent[4];
    unsigned oldest;
    uint32_t time;     // counts proxy fences
    uint64_t progress; // counts what a thread that only polls cannot do
    int spare_registers;
    Queue loads;
    Warp warps[MAX_WARPS];
    Barrier barriers[BARRIERS];
} Block;

static inline uint64_t read_operand(const Thread *thread, Operand operand) {
    return (thread->registers[operand.index] + operand.constant) ^ operand.negated;
}

// A register may have anything above the bits of its type.
static inline uint32_t read_word(const Thread *thread, Operand operand) {
    return (uint32_t)read_operand(thread, operand);
}

static inline bool holds(Extent extent, uint64_t address, uint64_t size) {
    return address - extent.start < extent.size && address - extent.start + size <= extent.size;
}

static inline int index_of(const Block *block, const Thread *thread) {
    return (int)(thread - block->threads);
}

static inline Warp *warp_of(Block *block, const Thread *thread) {
    return &block->warps[index_of(block, thread) / WARP];
}

static inline void enqueue(Queue *queue, Work *work) {
    work->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = work;
    queue->last = work;
}

static inline Work *dequeue(Queue *queue) {
    Work *work = queue->first;
    queue->first = work->next;
    return work;
}

// New work of `size` bytes, for the instruction that the thread is at.
static inline void *issue(Queue *queue, Thread *thread, size_t size) {
    Work *work = host_allocate(size);
    *work = (Work){NULL, thread, thread->next - 1, queue->commits};
    enqueue(queue, work);
    return work;
}

// Whether a wait that leaves the latest `allowed` groups in flight has anything to wait for.
static inline bool has_due(const Queue *queue, uint64_t allowed) {
    return queue->first && queue->first->group + allowed < queue->commits;
}

// ---- run.c
void run_thread(Block *block, Thread *thread);
bool is_global(Block *block, uint64_t address, uint64_t size);
_Noreturn __attribute__((format(printf, 4, 5))) void stop_at(const Block *block,
                                                             const Thread *thread,
                                                             const Instruction *instruction,
                                                             const char *format, ...);
#define stop(block, thread, ...) stop_at(block, thread, (thread)->next - 1, __VA_ARGS__)

// ---- warp.c
void finish_warp_operations(Block *block, Thread *lanes, int count);

// ---- barrier.c
void barrier_arrive(Block *block, Thread *lanes, uint32_t members);
// Opens a barrier of the whole block that lacks only warps which have exited, if there is one.
bool barrier_excuse_exited(Block *block);
// Does a warpgroup's setmaxnreg, unless the block has too few registers to spare.
bool resize_registers(Block *block, const Thread *group);

// ---- shared.c: addresses are offsets in shared memory.
void shared_create(Block *block);
void shared_reset(Block *block);
void shared_destroy(Block *block);
// Stops unless the bytes are the block's own and start at a multiple of `alignment`.
char *shared_locate(const Block *block, const Thread *thread, uint32_t address, uint32_t size,
                    uint32_t alignment);
// Each of these stops if it races with work in flight.
void shared_access(Block *block, const Thread *thread, uint32_t address, uint32_t size,
                   bool writes);
void shared_begin_read(Block *block, const Thread *thread, uint32_t address, uint32_t size);
void shared_begin_write(Block *block, const Thread *thread, uint32_t address, uint32_t size);
void shared_end_read(Block *block, uint32_t address, uint32_t size);
void shared_end_write(Block *block, uint32_t address, uint32_t size);
void shared_fence(Block *block, const Thread *thread);
// Where a swizzle over `span` bytes puts an address. A span of 16 moves nothing.
static inline uint32_t swizzle(uint32_t address, uint32_t span) {
    return address ^ (address >> 3 & (span - 16));
}

// ---- mbarrier.c
void mbarrier_step(Block *block, Thread *thread, const Instruction *instruction);
void mbarrier_check(const Block *block, const Thread *thread, uint32_t address);
void mbarrier_deliver(Block *block, const Thread *thread, uint32_t address, uint32_t bytes);
void mbarrier_describe(const Block *block, const Thread *poller, char *text, size_t size);

// ---- copy.c
void copy_step(Block *block, Thread *thread, const Instruction *instruction);
void copies_abandon(Thread *thread);

// ---- bulk.c
void bulk_step(Block *block, Thread *thread, const Instruction *instruction);
// Lands the oldest load whose mbarrier a thread polls, if there is one.
bool bulk_land_load(Block *block);
void bulk_finish_wait(Block *block, Thread *thread);
void bulk_end_block(Block *block);

// ---- matrix.c: `lanes` are a whole warp.
enum { MAX_DEPTH = 32, MAX_COLUMNS = 256 };
void move_matrices(Block *block, Thread *lanes);
void multiply_in_warp(const Block *block, Thread *lanes);
// Stops unless the instruction's types are simulated.
void check_factors(const Block *block, const Thread *thread);
// The value of each pattern of bits.
const float *values_of(Type type);
typedef struct Factors {
    float left[16][MAX_DEPTH];
    float right[MAX_DEPTH][MAX_COLUMNS];
} Factors;
// Fills `left` from the registers that start at `operands`.
void read_left(float (*left)[MAX_DEPTH], const Thread *lanes, const Operand *operands, int count);
// The product goes to the instruction's results, with or without the addends.
void multiply(const Instruction *instruction, Thread *lanes, const Factors *factors,
              const Operand *addends, bool adds);

// ---- wgmma.c
void wgmma_issue(Block *block, Thread *lanes);
void wgmma_finish_wait(Block *block, Thread *group);

// Barriers in shared memory, whose phase ends when both its arrivals and its bytes have come.
#include "block.h"

#include <stdio.h>
#include <string.h>

enum { MARK = 0x5a, MOST_BYTES = (1 << 20) - 1 };

// It lies in the eight bytes themselves, so that a kernel which overwrites them is found out.
typedef struct Mbarrier {
    signed bytes : 24;
    unsigned parity : 1, mark : 7;
    uint16_t pending, expected;
} Mbarrier;
_Static_assert(sizeof(Mbarrier) == 8, "an mbarrier is a .b64");

static Mbarrier fetch(const Block *block, const Thread *thread, uint32_t address) {
    Mbarrier barrier;
    memcpy(&barrier, shared_locate(block, thread, address, 8, 8), sizeof barrier);
    if (barrier.mark != MARK)
        stop(block, thread, "used shared address %u, which holds no mbarrier", address);
    return barrier;
}

void mbarrier_check(const Block *block, const Thread *thread, uint32_t address) {
    fetch(block, thread, address);
}

// Returns whether that woke a thread.
static bool update(Block *block, const Thread *thread, uint32_t address, uint32_t arrivals,
                   int64_t bytes) {
    Mbarrier barrier = fetch(block, thread, address);
    if (arrivals > barrier.pending)
        stop(block, thread, "arrived at the mbarrier at %u, whose phase has had all its arrivals",
             address);
    bytes += barrier.bytes;
    if (bytes > MOST_BYTES || bytes < -MOST_BYTES)
        stop(block, thread, "put too many bytes on the mbarrier at %u", address);
    barrier.bytes = (int)bytes;
    barrier.pending -= arrivals;
    bool ends = !barrier.pending && !barrier.bytes, woke = false;
    if (ends) {
        barrier.parity ^= 1;
        barrier.pending = barrier.expected;
    }
    memcpy(block->shared + address, &barrier, sizeof barrier);
    block->progress++;
    for (Thread *other = block->threads; ends && other < block->threads + block->count; other++) {
        if (other->state == POLLING && other->awaited == address) {
            other->state = RUNNING;
            woke = true;
        }
    }
    return woke;
}

void mbarrier_deliver(Block *block, const Thread *thread, uint32_t address, uint32_t bytes) {
    update(block, thread, address, 0, -(int64_t)bytes);
}

static void initialise(Block *block, const Thread *thread, uint32_t address, uint32_t count) {
    char *bytes = shared_locate(block, thread, address, 8, 8);
    if (count - 1 >= UINT16_MAX)
        stop(block, thread, "made an mbarrier for %u arrivals", count);
    shared_access(block, thread, address, 8, true);
    memcpy(bytes, &(Mbarrier){0, 0, MARK, (uint16_t)count, (uint16_t)count}, 8);
}

// A parity passes once its phase has ended, which is while the other is the current one.
static void poll(const Block *block, Thread *thread, const Instruction *test, uint32_t address,
                 uint32_t parity) {
    if (parity > 1)
        stop(block, thread, "waited for a parity of %u", parity);
    bool passes = fetch(block, thread, address).parity != parity;
    thread->registers[test->operands[0].index] = passes;
    thread->state = passes ? RUNNING : POLLING;
    thread->awaited = address;
}

void mbarrier_step(Block *block, Thread *thread, const Instruction *instruction) {
    Opcode opcode = instruction->opcode;
    int results = opcode != OP_mbarrier_init && opcode != OP_mbarrier_inval &&
                  opcode != OP_mbarrier_expect_tx;
    uint64_t given = read_operand(thread, instruction->operands[results]);
    uint32_t address =
        (uint32_t)(HAS(instruction, shared) ? given : given - (uintptr_t)block->shared);
    uint32_t value = read_word(thread, instruction->operands[results + 1]);
    switch ((int)opcode) {
    case OP_mbarrier_init: initialise(block, thread, address, value); break;
    case OP_mbarrier_inval:
        mbarrier_check(block, thread, address);
        memset(block->shared + address, 0xff, 8);
        break;
    case OP_mbarrier_expect_tx: update(block, thread, address, 0, value); break;
    case OP_mbarrier_arrive_expect_tx: update(block, thread, address, 1, value); break;
    case OP_mbarrier_arrive:
        if (update(block, thread, address, instruction->count > 2 ? value : 1, 0))
            thread->state = GIVING_WAY;
        break;
    default: poll(block, thread, instruction, address, value);
    }
}

void mbarrier_describe(const Block *block, const Thread *poller, char *text, size_t size) {
    Mbarrier barrier = fetch(block, poller, poller->awaited);
    snprintf(text, size,
             "parity %d of the mbarrier at %u, which lacks %d of %d arrivals and %d bytes",
             (int)barrier.parity, poller->awaited, barrier.pending, barrier.expected,
             (int)barrier.bytes);
}

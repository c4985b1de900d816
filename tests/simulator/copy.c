// cp.async: a thread's own copies to shared memory, which land when it waits for their group.
#include "block.h"

#include <stdlib.h>
#include <string.h>

typedef struct Copy {
    Work work;
    uint64_t from;
    uint32_t to, size, taken; // zeros follow the bytes that are taken
} Copy;

static void start_copy(Block *block, Thread *thread, const Instruction *instruction) {
    const Operand *operands = instruction->operands;
    Copy *copy = issue(&thread->copies, thread, sizeof *copy);
    copy->to = read_word(thread, operands[0]);
    copy->from = read_operand(thread, operands[1]);
    copy->size = read_word(thread, operands[2]);
    copy->taken = instruction->count > 3 ? read_word(thread, operands[3]) : copy->size;
    if (copy->taken > copy->size)
        stop(block, thread, "took %u bytes for a copy of %u", copy->taken, copy->size);
    if (copy->taken && !is_global(block, copy->from, copy->taken))
        stop(block, thread, "went outside memory");
    if (copy->taken && copy->from & (copy->size - 1))
        stop(block, thread, "made a misaligned access");
    shared_locate(block, thread, copy->to, copy->size, copy->size);
    shared_begin_write(block, thread, copy->to, copy->size);
}

// To wgmma and to bulk stores it is an ordinary write, which needs a fence after the wait.
static void land(Block *block, Copy *copy) {
    memset(block->shared + copy->to, 0, copy->size);
    if (copy->taken)
        memcpy(block->shared + copy->to, (const void *)(uintptr_t)copy->from, copy->taken);
    shared_end_write(block, copy->to, copy->size);
    shared_access(block, copy->work.thread, copy->to, copy->size, true);
    free(copy);
}

void copy_step(Block *block, Thread *thread, const Instruction *instruction) {
    Opcode opcode = instruction->opcode;
    if (opcode == OP_cp_async) {
        start_copy(block, thread, instruction);
        return;
    }
    thread->copies.commits += opcode != OP_cp_async_wait_group;
    while (opcode != OP_cp_async_commit_group &&
           has_due(&thread->copies, instruction->operands[0].constant))
        land(block, (Copy *)dequeue(&thread->copies));
}

void copies_abandon(Thread *thread) {
    while (thread->copies.first)
        free(dequeue(&thread->copies));
}

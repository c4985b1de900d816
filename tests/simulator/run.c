// Runs a launch a block at a time. A thread runs until it has to wait, or has looked at what
// another may change; then the next one does.
#include "ptx.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { WARP = 32, MAX_THREAD_STEPS = 200000000 };
#define GARBAGE UINT64_C(0xdeadbeefdeadbeef)

typedef enum State { RUNNING, AT_BARRIER, IN_WARP_OPERATION, EXITED } State;

typedef struct Thread {
    uint64_t *registers;
    char *frame;
    const Instruction *next;
    State state;
    int steps;
} Thread;

typedef struct Block {
    const Launch *launch;
    Thread *threads;
    int count;
    char *shared;
    Extent recent[4];
    unsigned oldest;
} Block;

static inline uint64_t read_operand(const Thread *thread, Operand operand) {
    return (thread->registers[operand.index] + operand.constant) ^ operand.negated;
}

static _Noreturn void stop(const Block *block, const Thread *thread, const char *why) {
    fail("%s: thread %d of block %" PRIu64 " %s, at line %d of the PTX", block->launch->entry->name,
         (int)(thread - block->threads), thread->registers[CTAID], why, thread->next[-1].line);
}

// ---- Memory.

static bool holds(Extent extent, uint64_t address, uint64_t size) {
    return address - extent.start < extent.size && address - extent.start + size <= extent.size;
}

static bool is_global(Block *block, uint64_t address, uint64_t size) {
    for (int i = 0; i < 4; i++)
        if (holds(block->recent[i], address, size))
            return true;
    return holds(block->recent[block->oldest++ % 4] = memory_find(address), address, size);
}

// Where a space's offsets count from.
static uint64_t base_of(const Block *block, const Thread *thread, const Instruction *access) {
    if (HAS(access, shared))
        return (uintptr_t)block->shared;
    return HAS(access, local) || HAS(access, param) ? (uintptr_t)thread->frame : 0;
}

static char *locate(Block *block, const Thread *thread, const Instruction *access, Operand operand,
                    uint64_t size) {
    uint64_t base = base_of(block, thread, access);
    uint64_t address = read_operand(thread, operand);
    address = base ? base + (uint32_t)address : address;
    Extent shared = {(uintptr_t)block->shared, block->launch->shared};
    Extent frame = {(uintptr_t)thread->frame, (uint64_t)block->launch->entry->frame};
    bool inside = base ? holds(HAS(access, shared) ? shared : frame, address, size)
                       : (!HAS(access, global) &&
                          (holds(shared, address, size) || holds(frame, address, size))) ||
                             is_global(block, address, size);
    if (!inside)
        stop(block, thread, "went outside memory");
    if (address & (size - 1))
        stop(block, thread, "made a misaligned access");
    return (char *)(uintptr_t)address;
}

static uint64_t size_of(Type type) {
    return (uint64_t)type.bits / 8 << type.paired;
}

static void load(Block *block, Thread *thread, const Instruction *access) {
    uint64_t size = size_of(access->type);
    int count = access->results;
    const char *from = locate(block, thread, access, access->operands[count], size * count);
    for (int i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, from + i * size, size);
        thread->registers[access->operands[i].index] = extend(access->type, bits);
    }
}

static void store(Block *block, const Thread *thread, const Instruction *access) {
    uint64_t size = size_of(access->type);
    int count = access->count - 1;
    char *to = locate(block, thread, access, access->operands[0], size * count);
    for (int i = 0; i < count; i++)
        memcpy(to + i * size, &(uint64_t){read_operand(thread, access->operands[1 + i])}, size);
}

// ---- Arithmetic.

static uint64_t compute_lane(const Instruction *instruction, Opcode opcode, const uint64_t *in,
                             uint64_t *carry) {
    return instruction->type.kind >= KIND_FLOAT ? compute_real(instruction, opcode, in)
                                                : compute_integer(instruction, opcode, in, carry);
}

static uint64_t compute(const Instruction *instruction, Opcode opcode, const uint64_t *in,
                        uint64_t *carry) {
    uint64_t low = compute_lane(instruction, opcode, in, carry);
    if (!instruction->type.paired)
        return instruction->type.bits == 1 ? low & 1 : low;
    uint64_t high[] = {in[0] >> 16, in[1] >> 16, in[2] >> 16, 0};
    return compute_lane(instruction, opcode, high, carry) << 16 | (uint16_t)low;
}

static void update_atomically(Block *block, Thread *thread, const Instruction *atomic) {
    const Operand *operands = atomic->operands + (atomic->opcode == OP_atom);
    uint64_t size = size_of(atomic->type);
    char *element = locate(block, thread, atomic, operands[0], size);
    uint64_t in[4] = {0, read_operand(thread, operands[1]), read_operand(thread, operands[2])};
    memcpy(in, element, size);
    uint64_t value = in[1];
    Opcode opcode = HAS(atomic, add)   ? OP_add
                    : HAS(atomic, min) ? OP_min
                    : HAS(atomic, max) ? OP_max
                    : HAS(atomic, and) ? OP_and
                    : HAS(atomic, or)  ? OP_or
                                       : OP_xor;
    if (HAS(atomic, cas))
        value = in[0] == extend(atomic->type, in[1]) ? in[2] : in[0];
    else if (!HAS(atomic, exch))
        value = compute(atomic, opcode, in, NULL);
    memcpy(element, &value, size);
    if (atomic->opcode == OP_atom)
        thread->registers[atomic->operands[0].index] = in[0];
}

// It also packs a vector into a word, and unpacks one.
static void move(Thread *thread, const Instruction *instruction, const uint64_t *in) {
    int sources = instruction->count - instruction->results;
    int bits = instruction->type.bits << instruction->type.paired;
    uint64_t word = 0;
    for (int i = 0; i < sources; i++)
        word |= extend((Type){.bits = (uint8_t)(bits / sources)}, in[i]) << i * bits / sources;
    for (int i = 0; i < instruction->results; i++)
        thread->registers[instruction->operands[i].index] = word >> i * bits / instruction->results;
}

static void operate(const Block *block, Thread *thread, const Instruction *instruction) {
    const Operand *sources = instruction->operands + instruction->results;
    uint64_t in[] = {read_operand(thread, sources[0]), read_operand(thread, sources[1]),
                     read_operand(thread, sources[2]), read_operand(thread, sources[3])};
    uint64_t *result = &thread->registers[instruction->operands[0].index];
    switch ((int)instruction->opcode) {
    case OP_mov: move(thread, instruction, in); break;
    case OP_selp: *result = in[2] ? in[0] : in[1]; break;
    case OP_setp:
        *result = compare(instruction, in[0], in[1]);
        if (instruction->type.paired)
            thread->registers[instruction->operands[1].index] =
                compare(instruction, in[0] >> 16, in[1] >> 16);
        break;
    case OP_cvt:
        *result = convert(instruction, in[0]);
        if (instruction->type.paired)
            *result = *result << 16 | convert(instruction, in[1]);
        break;
    case OP_cvta:
        *result = in[0] + (HAS(instruction, to) ? -base_of(block, thread, instruction)
                                                : base_of(block, thread, instruction));
        break;
    default: *result = compute(instruction, instruction->opcode, in, &thread->registers[CARRY]);
    }
}

// ---- One thread.

static void print(const Thread *thread, const Function *vprintf) {
    const char *arguments[2];
    for (int i = 0; i < 2; i++)
        memcpy((void *)&arguments[i], thread->frame + vprintf->parameters[1 + i].offset, 8);
    print_formatted(arguments[0], arguments[1]);
}

// Returns whether the thread goes on.
static bool step(Block *block, Thread *thread, const Instruction *instruction) {
    const Instruction *code = block->launch->entry->module->code;
    const Operand *operands = instruction->operands;
    switch ((int)instruction->opcode) {
    case OP_ld:
        load(block, thread, instruction);
        return !HAS(instruction, relaxed) && !HAS(instruction, volatile) &&
               !HAS(instruction, acquire);
    case OP_st: store(block, thread, instruction); return true;
    case OP_atom:
    case OP_red: update_atomically(block, thread, instruction); return false;
    case OP_copy:
        memcpy(thread->frame + operands[0].constant, thread->frame + operands[1].constant,
               operands[2].constant);
        return true;
    case OP_vprintf: print(thread, instruction->target->function); return true;
    case OP_call:
        thread->registers[instruction->target->function->link] = (uint64_t)(thread->next - code);
        // fall through
    case OP_bra:
    case OP_brx:
        if ((uint32_t)read_operand(thread, operands[0]) == operands[1].constant)
            thread->next = code + instruction->target->value.constant;
        return true;
    case OP_ret: thread->next = code + read_operand(thread, operands[0]); return true;
    case OP_trap: stop(block, thread, "trapped");
    case OP_exit: thread->state = EXITED; return false;
    case OP_fence:
    case OP_membar:
    case OP_nanosleep: return false;
    case OP_bar:
    case OP_barrier:
        thread->state = HAS(instruction, warp) ? IN_WARP_OPERATION : AT_BARRIER;
        return false;
    case OP_activemask:
    case OP_shfl:
    case OP_vote: thread->state = IN_WARP_OPERATION; return false;
    default: operate(block, thread, instruction); return true;
    }
}

static void run_thread(Block *block, Thread *thread) {
    for (bool goes_on = true; goes_on;) {
        const Instruction *instruction = thread->next++;
        if (++thread->steps == MAX_THREAD_STEPS)
            stop(block, thread, "seems to run for ever");
        goes_on = !read_operand(thread, instruction->guard) || step(block, thread, instruction);
    }
}

// ---- Threads together.

static uint32_t mask_of(const Thread *thread) {
    const Instruction *operation = thread->next - 1;
    return (uint32_t)read_operand(thread, operation->operands[operation->count - 1]);
}

static uint64_t shuffled(const Thread *lanes, uint32_t members, int lane) {
    const Instruction *shuffle = lanes[lane].next - 1;
    const Operand *sources = shuffle->operands + shuffle->results;
    int amount = (int)(read_operand(&lanes[lane], sources[1]) % WARP);
    int from = HAS(shuffle, up)     ? lane - amount
               : HAS(shuffle, down) ? lane + amount
               : HAS(shuffle, bfly) ? lane ^ amount
                                    : amount;
    from = from < 0 || from >= WARP ? lane : from;
    if (!(members >> from & 1))
        return GARBAGE;
    const Instruction *theirs = lanes[from].next - 1;
    return read_operand(&lanes[from], theirs->operands[theirs->results]);
}

// As in PTX, lanes meet in operations of one kind that have one mask, wherever those are. Gives
// the lanes of the mask that have not exited, or 0 if one of them has yet to come.
static uint32_t members_with(const Thread *lanes, int count, const Thread *first) {
    const Instruction *operation = first->next - 1;
    uint32_t members = 0;
    if (operation->opcode == OP_activemask) {
        for (int lane = 0; lane < count; lane++)
            if (lanes[lane].state == IN_WARP_OPERATION && lanes[lane].next == first->next)
                members |= 1U << lane;
        return members;
    }
    uint32_t mask = mask_of(first);
    for (int lane = 0; lane < count; lane++) {
        const Thread *other = &lanes[lane];
        if (!(mask >> lane & 1) || other->state == EXITED)
            continue;
        if (other->state != IN_WARP_OPERATION || other->next[-1].opcode != operation->opcode ||
            other->next[-1].modifiers != operation->modifiers || mask_of(other) != mask)
            return 0;
        members |= 1U << lane;
    }
    return members;
}

static void finish_warp_operation(Thread *lanes, int count, uint32_t members) {
    uint32_t ballot = 0;
    uint64_t results[WARP];
    for (int lane = 0; lane < count; lane++) {
        const Instruction *operation = lanes[lane].next - 1;
        bool is_member = members >> lane & 1;
        if (is_member && operation->opcode == OP_vote)
            ballot |= (uint32_t)(read_operand(&lanes[lane], operation->operands[1]) & 1) << lane;
        results[lane] =
            is_member && operation->opcode == OP_shfl ? shuffled(lanes, members, lane) : members;
    }
    for (int lane = 0; lane < count; lane++) {
        if (!(members >> lane & 1))
            continue;
        const Instruction *operation = lanes[lane].next - 1;
        uint64_t vote = HAS(operation, all)   ? ballot == members
                        : HAS(operation, any) ? ballot != 0
                                              : ballot;
        if (operation->opcode != OP_bar)
            lanes[lane].registers[operation->operands[0].index] =
                operation->opcode == OP_vote ? vote : results[lane];
        lanes[lane].state = RUNNING;
    }
}

static void finish_warp_operations(const Block *block, Thread *lanes, int count) {
    for (int lane = 0; lane < count; lane++) {
        if (lanes[lane].state != IN_WARP_OPERATION)
            continue;
        if (lanes[lane].next[-1].opcode != OP_activemask && !(mask_of(&lanes[lane]) >> lane & 1))
            stop(block, &lanes[lane], "is not in the mask of its own warp operation");
        uint32_t members = members_with(lanes, count, &lanes[lane]);
        if (members)
            finish_warp_operation(lanes, count, members);
    }
}

static void finish_barrier(const Block *block) {
    uint64_t count = 0;
    for (const Thread *thread = block->threads; thread < block->threads + block->count; thread++) {
        if (thread->state == IN_WARP_OPERATION)
            stop(block, thread, "waits for a lane of its mask that will never come");
        if (thread->state == AT_BARRIER && HAS(thread->next - 1, red))
            count += read_operand(thread, thread->next[-1].operands[2]) & 1;
    }
    for (Thread *thread = block->threads; thread < block->threads + block->count; thread++) {
        if (thread->state == EXITED)
            continue;
        if (HAS(thread->next - 1, red))
            thread->registers[thread->next[-1].operands[0].index] = count;
        thread->state = RUNNING;
    }
}

// Returns whether it can go on without a barrier.
static bool run_warp(Block *block, Thread *lanes, int count) {
    // The last lane goes first, so that a thread which tramples on the next one's work is seen.
    for (int lane = count - 1; lane >= 0; lane--)
        if (lanes[lane].state == RUNNING)
            run_thread(block, &lanes[lane]);
    finish_warp_operations(block, lanes, count);
    for (int lane = 0; lane < count; lane++)
        if (lanes[lane].state == RUNNING)
            return true;
    return false;
}

static void run_block(Block *block) {
    for (bool alive = true; alive;) {
        bool runs = false;
        for (int first = 0; first < block->count; first += WARP)
            runs |= run_warp(block, block->threads + first,
                             block->count - first < WARP ? block->count - first : WARP);
        if (runs)
            continue;
        finish_barrier(block);
        alive = false;
        for (int i = 0; i < block->count; i++)
            alive |= block->threads[i].state != EXITED;
    }
}

static void start_thread(const Launch *launch, Thread *thread, uint64_t id, uint64_t block_id) {
    const Function *entry = launch->entry;
    thread->next = entry->module->code + launch->start;
    thread->state = RUNNING;
    thread->steps = 0;
    thread->registers[LANE] = id % WARP;
    for (int axis = 0; axis < 3; id /= launch->block[axis], block_id /= launch->grid[axis++]) {
        thread->registers[TID + axis] = id % launch->block[axis];
        thread->registers[NTID + axis] = launch->block[axis];
        thread->registers[CTAID + axis] = block_id % launch->grid[axis];
        thread->registers[NCTAID + axis] = launch->grid[axis];
    }
    memcpy(thread->frame + entry->parameters[1].offset, launch->argument,
           (size_t)entry->parameters[1].size);
}

void run_launch(const Launch *launch) {
    size_t count = (size_t)launch->block[0] * launch->block[1] * launch->block[2];
    size_t registers = (size_t)launch->entry->registers;
    size_t frame = (size_t)launch->entry->frame;
    Block block = {launch, calloc(count, sizeof(Thread)), (int)count, malloc(launch->shared + 1)};
    uint64_t *all_registers = calloc(count * registers, sizeof(uint64_t));
    char *frames = malloc(count * frame);
    if (!block.threads || !block.shared || !all_registers || !frames)
        fail("the host is out of memory");
    memset(frames, 0xcd, count * frame);
    for (size_t i = 0; i < count; i++)
        block.threads[i] = (Thread){all_registers + i * registers, frames + i * frame};
    for (uint64_t id = 0; id < (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
         id++) {
        memset(block.shared, 0xcd, launch->shared);
        for (size_t i = 0; i < count; i++)
            start_thread(launch, &block.threads[i], i, id);
        run_block(&block);
    }
    free(frames);
    free(all_registers);
    free(block.shared);
    free(block.threads);
}

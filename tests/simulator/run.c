// Runs one thread until it has to wait, or has looked at what another may change.
#include "block.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_THREAD_STEPS = 200000000 };

void stop_at(const Block *block, const Thread *thread, const Instruction *instruction,
             const char *format, ...) {
    char why[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    fail("%s: thread %d of block %" PRIu64 " %s, at line %d of the PTX", block->launch->entry->name,
         index_of(block, thread), thread->registers[CTAID], why, instruction->line);
}

// ---- Memory.

bool is_global(Block *block, uint64_t address, uint64_t size) {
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
    Extent shared = {(uintptr_t)block->shared + block->allotted.start, block->allotted.size};
    Extent frame = {(uintptr_t)thread->frame, (uint64_t)block->launch->entry->frame};
    bool inside = base ? holds(HAS(access, shared) ? shared : frame, address, size)
                       : (!HAS(access, global) &&
                          (holds(shared, address, size) || holds(frame, address, size))) ||
                             is_global(block, address, size);
    if (!inside)
        stop(block, thread, "went outside memory");
    if (address & (size - 1))
        stop(block, thread, "made a misaligned access");
    if (block->cells && holds(shared, address, size))
        shared_access(block, thread, (uint32_t)(address - (uintptr_t)block->shared), (uint32_t)size,
                      access->opcode != OP_ld);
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

// Gives the value that was there.
static uint64_t update_element(const Instruction *atomic, char *element, uint64_t value,
                               uint64_t replacement) {
    uint64_t size = size_of(atomic->type);
    uint64_t in[4] = {0, value, replacement};
    memcpy(in, element, size);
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
    return in[0];
}

static void update_atomically(Block *block, Thread *thread, const Instruction *atomic) {
    bool returns = atomic->opcode == OP_atom;
    int count = returns ? atomic->results : atomic->count - 1;
    const Operand *operands = atomic->operands + (returns ? count : 0);
    uint64_t size = size_of(atomic->type);
    char *elements = locate(block, thread, atomic, operands[0], size * count);
    for (int i = 0; i < count; i++) {
        uint64_t before =
            update_element(atomic, elements + i * size, read_operand(thread, operands[1 + i]),
                           read_operand(thread, operands[2]));
        if (returns)
            thread->registers[atomic->operands[i].index] = before;
    }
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

static bool combine(const Instruction *setp, bool holding, bool other) {
    return HAS(setp, and)   ? holding && other
           : HAS(setp, or)  ? holding || other
           : HAS(setp, xor) ? holding != other
                            : holding;
}

static void set_predicates(Thread *thread, const Instruction *setp, const uint64_t *in) {
    bool first = compare(setp, in[0], in[1]);
    bool second = setp->type.paired ? compare(setp, in[0] >> 16, in[1] >> 16) : !first;
    for (int i = 0; i < setp->results; i++)
        thread->registers[setp->operands[i].index] = combine(setp, i ? second : first, in[2]);
}

static void operate(const Block *block, Thread *thread, const Instruction *instruction) {
    const Operand *sources = instruction->operands + instruction->results;
    uint64_t in[] = {read_operand(thread, sources[0]), read_operand(thread, sources[1]),
                     read_operand(thread, sources[2]), read_operand(thread, sources[3])};
    uint64_t *result = &thread->registers[instruction->operands[0].index];
    switch ((int)instruction->opcode) {
    case OP_mov: move(thread, instruction, in); break;
    case OP_selp: *result = in[2] ? in[0] : in[1]; break;
    case OP_setp: set_predicates(thread, instruction, in); break;
    case OP_cvt: *result = convert(instruction, in); break;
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
    case OP_exit:
        thread->state = EXITED;
        block->progress++;
        return false;
    case OP_prefetch:
    case OP_griddepcontrol:
    case OP_wgmma_fence: return true;
    case OP_fence_proxy_async: shared_fence(block, thread); return false;
    case OP_fence:
    case OP_membar:
    case OP_nanosleep: return false;
    case OP_mbarrier_init:
    case OP_mbarrier_inval:
    case OP_mbarrier_arrive:
    case OP_mbarrier_arrive_expect_tx:
    case OP_mbarrier_expect_tx:
    case OP_mbarrier_try_wait_parity:
    case OP_mbarrier_test_wait_parity: mbarrier_step(block, thread, instruction); break;
    case OP_cp_async:
    case OP_cp_async_commit_group:
    case OP_cp_async_wait_group:
    case OP_cp_async_wait_all: copy_step(block, thread, instruction); break;
    case OP_cp_async_bulk_tensor:
    case OP_cp_async_bulk_commit_group:
    case OP_cp_async_bulk_wait_group: bulk_step(block, thread, instruction); break;
    case OP_wgmma_wait_group:
        if (!has_due(&warp_of(block, thread)->products, operands[0].constant))
            return true;
        // fall through
    case OP_bar:
    case OP_bar_warp:
    case OP_activemask:
    case OP_shfl:
    case OP_vote:
    case OP_elect:
    case OP_setmaxnreg:
    case OP_ldmatrix:
    case OP_stmatrix:
    case OP_mma:
    case OP_wgmma_mma_async:
    case OP_wgmma_commit_group: thread->state = IN_WARP_OPERATION; return false;
    default: operate(block, thread, instruction); return true;
    }
    return thread->state == RUNNING;
}

void run_thread(Block *block, Thread *thread) {
    for (bool goes_on = true; goes_on;) {
        const Instruction *instruction = thread->next++;
        if (++thread->steps == MAX_THREAD_STEPS)
            stop(block, thread, "seems to run for ever");
        goes_on = !read_operand(thread, instruction->guard) || step(block, thread, instruction);
    }
}

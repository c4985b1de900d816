// What a block's warps wait for from one another: numbered barriers, and registers.
#include "block.h"

static int threads_in_warps(int threads) {
    return (threads + WARP - 1) / WARP * WARP;
}

static bool waits_at(const Thread *thread, uint32_t number) {
    return thread->state == AT_BARRIER && thread->awaited == number;
}

static void open_barrier(Block *block, uint32_t number) {
    Thread *end = block->threads + block->count;
    uint64_t present = 0, ayes = 0;
    for (const Thread *thread = block->threads; thread < end; thread++) {
        if (!waits_at(thread, number) || !HAS(thread->next - 1, red))
            continue;
        present++;
        ayes += read_word(thread, thread->next[-1].operands[thread->next[-1].count - 1]) & 1;
    }
    for (Thread *thread = block->threads; thread < end; thread++) {
        if (!waits_at(thread, number))
            continue;
        const Instruction *bar = thread->next - 1;
        if (HAS(bar, red))
            thread->registers[bar->operands[0].index] = HAS(bar, and)  ? ayes == present
                                                        : HAS(bar, or) ? ayes != 0
                                                                       : ayes;
        thread->state = RUNNING;
    }
    block->barriers[number].arrived = 0;
}

// The operands are the number and perhaps a count, which bar.red has between two others.
void barrier_arrive(Block *block, Thread *lanes, uint32_t members) {
    const Thread *first = &lanes[__builtin_ctz(members)];
    const Instruction *bar = first->next - 1;
    int reduces = HAS(bar, red), all = threads_in_warps(block->count);
    bool is_counted = bar->count == 2 + 2 * reduces;
    uint32_t number = read_word(first, bar->operands[reduces]);
    int expected = is_counted ? (int)read_word(first, bar->operands[reduces + 1]) : all;
    if (number >= BARRIERS || expected <= 0 || expected > all || expected % WARP)
        stop(block, first, "asked for barrier %u with %d threads", number, expected);
    Barrier *barrier = &block->barriers[number];
    if (barrier->arrived && barrier->expected != expected)
        stop(block, first, "expects %d threads at barrier %u, where others expect %d", expected,
             number, barrier->expected);
    for (int lane = 0; lane < WARP; lane++) {
        if (!(members >> lane & 1))
            continue;
        if (read_word(&lanes[lane], lanes[lane].next[-1].operands[reduces]) != number)
            stop(block, &lanes[lane], "is at another barrier than the rest of its warp");
        lanes[lane].state = HAS(bar, arrive) ? RUNNING : AT_BARRIER;
        lanes[lane].awaited = number;
    }
    *barrier = (Barrier){barrier->arrived + WARP, expected, is_counted};
    if (barrier->arrived == expected)
        open_barrier(block, number);
}

bool barrier_excuse_exited(Block *block) {
    uint32_t living = 0;
    for (int i = 0; i < block->count; i++)
        living |= (uint32_t)(block->threads[i].state != EXITED) << i / WARP;
    for (uint32_t number = 0; living && number < BARRIERS; number++) {
        const Barrier *barrier = &block->barriers[number];
        if (!barrier->is_counted && barrier->arrived == __builtin_popcount(living) * WARP) {
            open_barrier(block, number);
            return true;
        }
    }
    return false;
}

// ptxas gives a kernel that has setmaxnreg as many as its directives allow.
static int registers_at_launch(const Function *entry) {
    int blocks = entry->resident_blocks ? entry->resident_blocks : 1;
    int most = (1 << 16) / (blocks * threads_in_warps(entry->max_threads)) / 8 * 8;
    return entry->max_registers ? entry->max_registers : most < 256 ? most : 256;
}

bool resize_registers(Block *block, const Thread *group) {
    const Instruction *resize = group->next - 1;
    Warp *warp = warp_of(block, group);
    int held = registers_at_launch(block->launch->entry) + warp->register_gain;
    int gain = (int)resize->operands[0].constant - held;
    if (HAS(resize, dec) ? gain > 0 : gain < 0)
        stop(block, group, "has %d registers, and cannot %s that to %d", held,
             gain > 0 ? "lower" : "raise", held + gain);
    if (gain * GROUP > block->spare_registers)
        return false;
    block->spare_registers -= gain * GROUP;
    warp->register_gain += gain;
    return true;
}

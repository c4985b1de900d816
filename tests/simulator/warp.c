// Operations in which the lanes of a warp meet.
#include "block.h"

#define GARBAGE UINT64_C(0xdeadbeefdeadbeef)

static bool has_mask(Opcode opcode) {
    return opcode == OP_bar_warp || opcode == OP_shfl || opcode == OP_vote || opcode == OP_elect;
}

static uint32_t mask_of(const Thread *thread) {
    const Instruction *operation = thread->next - 1;
    return has_mask(operation->opcode)
               ? read_word(thread, operation->operands[operation->count - 1])
               : UINT32_MAX;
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

// An operation's result, and the predicate that may follow it after a `|`.
typedef struct Outcome {
    uint64_t value;
    bool predicate;
} Outcome;

static Outcome shuffled(const Thread *lanes, uint32_t members, int lane) {
    const Instruction *shuffle = lanes[lane].next - 1;
    const Operand *sources = shuffle->operands + shuffle->results;
    int amount = (int)(read_word(&lanes[lane], sources[1]) % WARP);
    uint32_t bounds = read_word(&lanes[lane], sources[2]);
    int kept = (int)(bounds >> 8) % WARP; // the bits of a lane that name its segment
    int limit = (lane & kept) | ((int)(bounds % WARP) & ~kept);
    int from = HAS(shuffle, up)     ? lane - amount
               : HAS(shuffle, down) ? lane + amount
               : HAS(shuffle, bfly) ? lane ^ amount
                                    : (lane & kept) | (amount & ~kept);
    bool is_inside = HAS(shuffle, up) ? from >= limit : from <= limit;
    from = is_inside ? from : lane;
    if (!(members >> from & 1))
        return (Outcome){GARBAGE, is_inside};
    const Instruction *theirs = lanes[from].next - 1;
    return (Outcome){read_operand(&lanes[from], theirs->operands[theirs->results]), is_inside};
}

static uint32_t ballot_of(const Thread *lanes, uint32_t members) {
    uint32_t ballot = 0;
    for (int lane = 0; lane < WARP; lane++)
        if (members >> lane & 1)
            ballot |= (read_word(&lanes[lane], lanes[lane].next[-1].operands[1]) & 1) << lane;
    return ballot;
}

static void exchange(Thread *lanes, uint32_t members, const Instruction *operation) {
    int leader = __builtin_ctz(members);
    uint32_t common = operation->opcode == OP_elect ? (uint32_t)leader : members;
    if (operation->opcode == OP_vote) {
        uint32_t ballot = ballot_of(lanes, members);
        common = HAS(operation, all)   ? ballot == members
                 : HAS(operation, any) ? ballot != 0
                                       : ballot;
    }
    Outcome outcomes[WARP];
    for (int lane = 0; lane < WARP; lane++)
        outcomes[lane] = members >> lane & 1 && operation->opcode == OP_shfl
                             ? shuffled(lanes, members, lane)
                             : (Outcome){common, lane == leader};
    for (int lane = 0; lane < WARP; lane++) {
        if (!(members >> lane & 1))
            continue;
        const Instruction *own = lanes[lane].next - 1;
        lanes[lane].registers[own->operands[0].index] = outcomes[lane].value;
        if (own->results == 2)
            lanes[lane].registers[own->operands[1].index] = outcomes[lane].predicate;
    }
}

// One that every lane must do at the same place. Gives the state in which it leaves them.
static State do_aligned(Block *block, Thread *lanes, uint32_t members) {
    const Thread *first = &lanes[__builtin_ctz(members)];
    for (int lane = 0; lane < WARP; lane++)
        if (!(members >> lane & 1) || lanes[lane].next != first->next)
            stop(block, first, "needs its whole warp, but lane %d is not there", lane);
    switch ((int)first->next[-1].opcode) {
    case OP_ldmatrix:
    case OP_stmatrix: move_matrices(block, lanes); return RUNNING;
    case OP_mma: multiply_in_warp(block, lanes); return RUNNING;
    case OP_wgmma_mma_async: wgmma_issue(block, lanes); return RUNNING;
    case OP_wgmma_commit_group: warp_of(block, lanes)->products.commits++; return RUNNING;
    default: return IN_GROUP_OPERATION;
    }
}

static void finish_warp_operation(Block *block, Thread *lanes, uint32_t members) {
    const Instruction *operation = lanes[__builtin_ctz(members)].next - 1;
    State state = RUNNING;
    switch ((int)operation->opcode) {
    case OP_bar: barrier_arrive(block, lanes, members); return;
    case OP_bar_warp: break;
    case OP_activemask:
    case OP_shfl:
    case OP_vote:
    case OP_elect: exchange(lanes, members, operation); break;
    default: state = do_aligned(block, lanes, members);
    }
    for (int lane = 0; lane < WARP; lane++)
        if (members >> lane & 1)
            lanes[lane].state = state;
}

void finish_warp_operations(Block *block, Thread *lanes, int count) {
    for (int lane = 0; lane < count; lane++) {
        if (lanes[lane].state != IN_WARP_OPERATION)
            continue;
        if (!(mask_of(&lanes[lane]) >> lane & 1))
            stop(block, &lanes[lane], "is not in the mask of its own warp operation");
        uint32_t members = members_with(lanes, count, &lanes[lane]);
        if (members)
            finish_warp_operation(block, lanes, members);
    }
}

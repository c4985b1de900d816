// Watches a block's threads take turns: for barriers and warp operations that only some of them
// reach, and for loops that none of them will ever leave.
#include "check/checker.h"

#include "cpu/team.h"

#include <stdlib.h>
#include <string.h>

// At each power of two of rounds from the first, the next few are compared with a snapshot.
enum { FIRST_SNAPSHOT = 1 << 12, COMPARED_ROUNDS = 128 };

void kiln_rt_check_vouch(Checker *checker, uint64_t who, uint32_t site, uint64_t bits) {
    Testimony *testimony = &checker->testimony[who];
    *testimony = (Testimony){0, checker->order.block_start, bits, site};
}

void kiln_rt_check_end(Checker *checker, uint64_t who) {
    checker->testimony[who].ended_in = checker->order.block_start;
}

void kiln_stall_stop(Stall *stall) {
    free(stall->snapshot);
    *stall = (Stall){stall->rounds};
}

void kiln_stall_note(Stall *stall, const char *address, uint32_t size) {
    if (stall->address && memcmp(stall->address, &stall->before, stall->size) != 0) {
        kiln_stall_stop(stall);
        return;
    }
    stall->address = address;
    stall->size = size;
    if (address)
        memcpy(&stall->before, address, size);
}

// All of a block's state is in its scratch. If that repeats while no buffer changes, it always
// will.
static bool repeats(Checker *checker, uint32_t last) {
    Stall *stall = &checker->stall;
    size_t size = (size_t)checker->given.launch->scratch;
    uint64_t rounds = ++stall->rounds;
    if (rounds < FIRST_SNAPSHOT)
        return false;
    uint64_t since = rounds - (UINT64_C(1) << (63 - __builtin_clzll(rounds)));
    if (since == 0) {
        stall->last = last;
        stall->snapshot = malloc(size);
        if (stall->snapshot)
            memcpy(stall->snapshot, checker->scratch, size);
        return false;
    }
    if (since == COMPARED_ROUNDS)
        kiln_stall_stop(stall);
    kiln_stall_note(stall, NULL, 0);
    return stall->snapshot && stall->last == last &&
           memcmp(stall->snapshot, checker->scratch, size) == 0;
}

static uint32_t first_ready(const kiln_rt_team *team, uint32_t first, uint32_t end) {
    while (first < end && team->state[first] < KILN_RT_READY)
        first++;
    return first;
}

// Returns whether any of these threads goes on. If one does, all must that have not returned; but
// at a warp operation, only those in its mask.
static bool go_together(Checker *checker, const kiln_rt_team *team, const uint8_t *kinds,
                        uint32_t first, uint32_t end) {
    uint32_t ready = first_ready(team, first, end);
    bool has_mask = ready < end && kinds[team->state[ready] - KILN_RT_READY] > KILN_RT_YIELD;
    for (uint32_t other = first; ready < end && other < end; other++)
        if (team->state[other] < KILN_RT_READY &&
            (!has_mask ||
             (team->state[other] != KILN_RT_FINISHED && team->mask[ready] >> other % WARP & 1)) &&
            (team->state[other] != KILN_RT_FINISHED ||
             checker->testimony[other].ended_in == checker->order.block_start))
            kiln_report_divergence(checker, team, kinds, ready, other);
    return ready < end;
}

uint32_t kiln_rt_check_schedule(kiln_rt_team *team, uint32_t count, const uint8_t *kinds,
                                uint32_t last, Checker *checker) {
    uint32_t pause = kiln_team_pick(team, count, kinds, last);
    if (pause == KILN_RT_FINISHED)
        return pause;
    kiln_rt_pause kind = (kiln_rt_pause)kinds[pause];
    if (kind < KILN_RT_YIELD && go_together(checker, team, kinds, 0, count))
        kiln_order_barrier(&checker->order, count);
    for (uint32_t first = 0; kind > KILN_RT_YIELD && first < count; first += WARP)
        if (go_together(checker, team, kinds, first, first + WARP < count ? first + WARP : count))
            kiln_order_warp(&checker->order, first / WARP, kind == KILN_RT_WARP_BARRIER);
    if (repeats(checker, last))
        kiln_report_stall(checker, pause, first_ready(team, 0, count));
    return kiln_checker_stopped(checker) ? KILN_RT_FINISHED : pause;
}

// Decides which threads of a block run next on the CPU, and carries out their warp operations.
#include "cpu/team.h"

#include <sched.h>
#include <stdbool.h>

static uint32_t source_lane(kiln_rt_pause kind, uint32_t lane, uint32_t operand) {
    operand %= WARP;
    if (kind == KILN_RT_SHUFFLE_UP)
        return operand <= lane ? lane - operand : lane;
    if (kind == KILN_RT_SHUFFLE_DOWN)
        return lane + operand < WARP ? lane + operand : lane;
    return kind == KILN_RT_SHUFFLE_XOR ? lane ^ operand : operand;
}

static void exchange_in_warp(kiln_rt_team *team, uint32_t first, uint32_t lanes, uint32_t pause,
                             kiln_rt_pause kind) {
    const uint16_t *state = team->state + first;
    uint32_t *value = team->value + first;
    uint32_t given[WARP] = {0};
    uint32_t ballot = 0;
    for (uint32_t lane = 0; lane < lanes; lane++) {
        given[lane] = state[lane] == pause ? value[lane] : 0;
        ballot |= (uint32_t)(given[lane] != 0) << lane;
    }
    for (uint32_t lane = 0; lane < lanes; lane++)
        if (state[lane] == pause)
            value[lane] = kind == KILN_RT_BALLOT
                              ? ballot
                              : given[source_lane(kind, lane, (uint32_t)team->lane[first + lane])];
}

static uint32_t lanes_from(uint32_t first, uint32_t count) {
    return count - first < WARP ? count - first : WARP;
}

// Whether every thread that has not finished is at this pause.
static bool all_at(const uint16_t *state, uint32_t count, uint32_t pause) {
    uint16_t elsewhere = 0;
    for (uint32_t i = 0; i < count; i++)
        elsewhere |= state[i] == (uint16_t)pause ? 0 : state[i];
    return !elsewhere;
}

static void wake(uint16_t *state, uint32_t count, uint32_t pause) {
    for (uint32_t i = 0; i < count; i++)
        state[i] |= state[i] == (uint16_t)pause ? KILN_RT_READY : 0;
}

// Whether some lanes of the warp are at this pause, and all that they wait for have come.
static bool warp_has_met(const kiln_rt_team *team, uint32_t first, uint32_t count, uint32_t pause) {
    uint32_t awaited = 0;
    uint32_t elsewhere = 0;
    for (uint32_t lane = 0; lane < lanes_from(first, count); lane++) {
        uint32_t state = team->state[first + lane];
        awaited |= state == pause ? team->mask[first + lane] : 0;
        elsewhere |= (uint32_t)(state != pause && state != KILN_RT_FINISHED) << lane;
    }
    return awaited && !(awaited & elsewhere);
}

// With `only_met`, a warp operation goes ahead only in the warps whose lanes have all come to it.
static uint32_t resume(kiln_rt_team *team, uint32_t count, uint32_t pause, kiln_rt_pause kind,
                       bool only_met) {
    if (kind == KILN_RT_BARRIER_COUNT) {
        uint32_t running = 0;
        for (uint32_t i = 0; i < count; i++)
            running += team->state[i] != KILN_RT_FINISHED;
        for (uint32_t i = 0; i < count; i++)
            team->value[i] = team->state[i] == pause ? running : team->value[i];
    }
    if (kind < KILN_RT_WARP_BARRIER) {
        wake(team->state, count, pause);
        return pause;
    }
    for (uint32_t first = 0; first < count; first += WARP) {
        uint32_t lanes = lanes_from(first, count);
        if (only_met && !warp_has_met(team, first, count, pause))
            continue;
        if (kind != KILN_RT_WARP_BARRIER)
            exchange_in_warp(team, first, lanes, pause, kind);
        wake(team->state + first, lanes, pause);
    }
    return pause;
}

// Of two pauses, the one that comes first when counting round from `last`.
static uint32_t sooner(uint32_t best, uint32_t pause, uint32_t last) {
    return !best || (uint16_t)(pause - last - 1) < (uint16_t)(best - last - 1) ? pause : best;
}

// Spinning threads and complete warps take turns. A barrier waits for everything else, and so does
// a warp operation that some lanes will never reach, as after a `uniform` that was false.
static uint32_t schedule_apart(kiln_rt_team *team, uint32_t count, const uint8_t *kinds,
                               uint32_t last) {
    uint32_t free_to_run = 0;
    uint32_t partial = 0;
    uint32_t barrier = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t pause = team->state[i];
        uint32_t first = i - i % WARP;
        if (pause == KILN_RT_FINISHED || (i > first && pause == team->state[i - 1]))
            continue;
        if (kinds[pause] < KILN_RT_YIELD)
            barrier = sooner(barrier, pause, 0);
        else if (kinds[pause] == KILN_RT_YIELD || warp_has_met(team, first, count, pause))
            free_to_run = sooner(free_to_run, pause, last);
        else
            partial = sooner(partial, pause, 0);
    }
    uint32_t pause = free_to_run ? free_to_run : partial ? partial : barrier;
    return resume(team, count, pause, (kiln_rt_pause)kinds[pause], free_to_run != 0);
}

uint32_t kiln_team_pick(kiln_rt_team *team, uint32_t count, const uint8_t *kinds, uint32_t last) {
    uint32_t first = 0;
    while (first < count && team->state[first] == KILN_RT_FINISHED)
        first++;
    if (first == count)
        return KILN_RT_FINISHED;
    uint32_t pause = team->state[first];
    return all_at(team->state, count, pause)
               ? resume(team, count, pause, (kiln_rt_pause)kinds[pause], false)
               : schedule_apart(team, count, kinds, last);
}

uint32_t kiln_rt_schedule(kiln_rt_team *team, uint32_t count, const uint8_t *kinds, uint32_t last) {
    uint32_t pause = kiln_team_pick(team, count, kinds, last);
    // What it spins on is another block's to do, perhaps on this very core.
    if (pause == last && kinds[pause] == KILN_RT_YIELD)
        sched_yield();
    return pause;
}

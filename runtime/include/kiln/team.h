/* How the threads of one block take turns on the CPU. For generated code only.
 *
 * A kernel is cut at its pauses: barriers, warp operations and the ends of loops that may spin.
 * A thread's state is the pause that it is waiting at. The worker asks kiln_rt_schedule which pause
 * to resume, runs each ready thread from there to its next pause, and asks again. */
#ifndef KILN_TEAM_H
#define KILN_TEAM_H

#include <stdint.h>

enum { KILN_RT_TEAM_SIZE = 1024, KILN_RT_FINISHED = 0, KILN_RT_READY = 0x8000 };

typedef enum kiln_rt_pause {
    KILN_RT_BARRIER,
    KILN_RT_BARRIER_COUNT,
    KILN_RT_YIELD,
    KILN_RT_WARP_BARRIER,
    KILN_RT_SHUFFLE,
    KILN_RT_SHUFFLE_UP,
    KILN_RT_SHUFFLE_DOWN,
    KILN_RT_SHUFFLE_XOR,
    KILN_RT_BALLOT
} kiln_rt_pause;

typedef struct kiln_rt_team {
    uint16_t state[KILN_RT_TEAM_SIZE]; /* pauses count from 1 */
    uint32_t value[KILN_RT_TEAM_SIZE]; /* what a thread brings to a pause, and then takes from it */
    int32_t lane[KILN_RT_TEAM_SIZE];   /* a shuffle's second operand */
    uint32_t
        mask[KILN_RT_TEAM_SIZE]; /* the lanes that come to a warp operation, or have finished */
} kiln_rt_team;

#pragma GCC visibility push(default)

/* Picks a pause, carries out its exchange, and adds KILN_RT_READY to the state of the threads that
 * may go on. `kinds` has a kiln_rt_pause for each pause, and `last` is the previous result, or 0.
 * Returns the pause, or KILN_RT_FINISHED when every thread has. */
uint32_t kiln_rt_schedule(kiln_rt_team *team, uint32_t count, const uint8_t *kinds, uint32_t last);

#pragma GCC visibility pop

#endif

// Starts the threads, and wakes now and then until they have ended.
#include "driver/units/crew.h"

#include "base/interrupt.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// The stages recurse over the spec. Only the pages that they touch cost memory.
enum { WORKER_STACK_BYTES = 256 << 20 };
// A build is long once it has taken a second.
enum { SECOND = 1000000000, TICKS_IN_A_SECOND = 20, QUIET_TICKS = TICKS_IN_A_SECOND };

typedef struct Watch {
    Crew *crew;
    sigset_t mask;
    int ticks;
    int shown; // the count that the terminal has, or -1
} Watch;

void crew_begin_writing(Crew *crew) {
    pthread_rwlock_rdlock(&crew->writing);
}

void crew_end_writing(Crew *crew) {
    pthread_rwlock_unlock(&crew->writing);
}

// A job in the background must not write over what its user is typing.
static bool has_terminal(void) {
    const char *kind = getenv("TERM");
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0) &&
           (foreground < 0 || foreground == getpgrp());
}

static void show_progress(Watch *watch) {
    const Crew *crew = watch->crew;
    int done = crew->kernels_done;
    if (++watch->ticks < QUIET_TICKS || !crew->module || done == watch->shown || !has_terminal())
        return;
    fprintf(stderr, "\rkiln: %.32s: %d of %d compiled\033[K", crew->module, done, crew->kernels);
    watch->shown = done;
}

static void erase_progress(Watch *watch) {
    if (watch->shown >= 0)
        fputs("\r\033[K", stderr);
    watch->shown = -1;
}

// This returns only if the signal is one that the process ignores.
static void admit_interrupt(Watch *watch) {
    erase_progress(watch);
    pthread_rwlock_wrlock(&watch->crew->writing);
    release_interrupts(&watch->mask);
    hold_interrupts();
    pthread_rwlock_unlock(&watch->crew->writing);
}

static bool ends_within_a_tick(pthread_t thread) {
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_nsec += SECOND / TICKS_IN_A_SECOND;
    end.tv_sec += end.tv_nsec / SECOND;
    end.tv_nsec %= SECOND;
    return pthread_timedjoin_np(thread, NULL, &end) == 0;
}

static int start_threads(pthread_t *threads, int count, void *(*work)(void *), void *context) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
    int started = 0;
    while (started < count && pthread_create(&threads[started], &attributes, work, context) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    return started;
}

void crew_run(Crew *crew, Arena *arena, int count, void *(*work)(void *), void *context) {
    // Otherwise threads that write in turns could put an interrupt off for ever.
    crew->writing = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    Watch watch = {crew, hold_interrupts(), .shown = -1};
    pthread_t *threads = NEW_ARRAY(arena, pthread_t, count);
    int started = start_threads(threads, count, work, context);
    for (int i = 0; i < started; i++)
        while (!ends_within_a_tick(threads[i])) {
            show_progress(&watch);
            if (interrupt_is_waiting())
                admit_interrupt(&watch);
        }
    erase_progress(&watch);
    release_interrupts(&watch.mask);
    if (!started)
        work(context);
}

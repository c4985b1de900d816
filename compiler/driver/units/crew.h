// Threads that work side by side, while the calling one shows progress and looks out for
// interrupts.
#pragma once

#include "base/arena.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct Crew {
    const char *module; // for the line of progress; NULL to show none
    int kernels;
    atomic_int kernels_done;
    pthread_rwlock_t writing;
} Crew;

// Calls `work` on each of `count` threads, or on as many as the system gives, and waits for them.
void crew_run(Crew *crew, Arena *arena, int count, void *(*work)(void *), void *context);

// An interrupt does not end the process between these, so no draft or scratch file is left behind.
void crew_begin_writing(Crew *crew);
void crew_end_writing(Crew *crew);

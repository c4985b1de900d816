// Blocks and unblocks the signals that ask a program to end.
#include "base/interrupt.h"

#include "base/arena.h"

static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP};

sigset_t hold_interrupts(void) {
    sigset_t held, before;
    sigemptyset(&held);
    for (int i = 0; i < COUNT_OF(interrupts); i++)
        sigaddset(&held, interrupts[i]);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    return before;
}

void release_interrupts(const sigset_t *before) {
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

bool interrupt_is_waiting(void) {
    sigset_t waiting;
    sigpending(&waiting);
    for (int i = 0; i < COUNT_OF(interrupts); i++)
        if (sigismember(&waiting, interrupts[i]))
            return true;
    return false;
}

void pass_on_interrupts(pid_t child) {
    sigset_t waiting;
    sigpending(&waiting);
    for (int i = 0; i < COUNT_OF(interrupts); i++)
        if (sigismember(&waiting, interrupts[i]))
            kill(child, interrupts[i]);
}

// Puts off the signals that ask a program to end, so that they do not cut a file short.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

// For this thread, and those that it then starts. Returns the mask to put back.
sigset_t hold_interrupts(void);
// One that has come meanwhile now has its usual effect.
void release_interrupts(const sigset_t *before);
bool interrupt_is_waiting(void);
// Sends a child that has just started those that are waiting, which it may have missed.
void pass_on_interrupts(pid_t child);

// What a queue knows of each thread that uses it: whether it is in a call, and whether it has yet
// to hear of a fault.
#pragma once

#include "device.h"

struct Listener {
    _Atomic uint64_t thread;  // 0 once that has ended, and another may have this
    _Atomic uint64_t calls;   // odd while the thread is in one
    int depth;                // of calls within calls
    atomic_bool has_launched; // since its last wait
    // The rest change under kiln_fault_lock.
    atomic_bool is_owed; // `fault`, at its next wait
    bool is_launcher;    // of work that the fault may have spoiled
    char fault[MESSAGE_SIZE];
    Listener *next;
};

// This thread's number, which no other ever has.
uint64_t kiln_this_thread(void);

// Around the time that any queue is open, under the lock in queue.c.
kiln_status kiln_start_listening(void);
void kiln_stop_listening(void);
// In the child of a fork.
void kiln_forget_other_threads(void);
void kiln_free_listeners(kiln_queue *queue);

// This thread's listener, or NULL.
Listener *kiln_find_listener(const kiln_queue *queue);
// Only a thread's first use of a queue allocates, or takes a lock. Refuses a null queue.
kiln_status kiln_listen(kiln_queue *queue, const char *call, Listener **listener);

// Begins a call that gives the queue work. No buffer that it is let use is freed before it ends.
kiln_status kiln_enter(kiln_queue *queue, const char *call, Listener **listener);
// Returns `status`.
kiln_status kiln_leave(Listener *listener, kiln_status status);
// Waits for the calls that other threads are in now.
void kiln_await_calls(const kiln_queue *queue);

// Evaluates an expression, which gives a kiln_status, as such a call.
#define AS_CALL(queue, call, work)                                                                 \
    ({                                                                                             \
        Listener *caller;                                                                          \
        kiln_status began = kiln_enter(queue, call, &caller);                                      \
        began == KILN_OK ? kiln_leave(caller, work) : began;                                       \
    })

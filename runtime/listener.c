// Keeps a listener for each thread that uses a queue, and brackets the calls that give it work.
#include "listener.h"

#include "fault.h"

#include <stdlib.h>
#include <time.h>

enum { PAUSE_NANOSECONDS = 50000 };

// The listener that it used last spares it a search.
static _Thread_local struct {
    uint64_t number, queue_number;
    Listener *listener;
} here;

// Its destructor tells of a thread's end. It is deleted when no queue is open, so that the library
// that holds this code can then be unloaded.
static pthread_key_t ending;

uint64_t kiln_this_thread(void) {
    static _Atomic uint64_t count;
    if (!here.number)
        here.number = ++count;
    return here.number;
}

static void retire(bool this_thread) {
    for (kiln_queue *queue = kiln_open_queues; queue; queue = queue->next)
        for (Listener *listener = queue->listeners; listener; listener = listener->next) {
            if ((listener->thread == here.number) != this_thread)
                continue;
            kiln_excuse(queue, listener);
            listener->has_launched = false;
            listener->calls += listener->calls % 2;
            listener->depth = 0;
            listener->thread = 0;
        }
}

static void end_thread(void *unused) {
    (void)unused;
    pthread_mutex_lock(&kiln_fault_lock);
    retire(true);
    here.queue_number = 0;
    pthread_mutex_unlock(&kiln_fault_lock);
}

void kiln_forget_other_threads(void) {
    retire(false);
}

kiln_status kiln_start_listening(void) {
    return pthread_key_create(&ending, end_thread) == 0
               ? KILN_OK
               : kiln_fail(KILN_ERROR_MEMORY, "kiln_open: the process is out of thread keys");
}

void kiln_stop_listening(void) {
    pthread_key_delete(ending);
}

void kiln_free_listeners(kiln_queue *queue) {
    for (Listener *listener = queue->listeners, *next; listener; listener = next) {
        next = listener->next;
        free(listener);
    }
}

static Listener *listener_of(const kiln_queue *queue, uint64_t thread) {
    Listener *listener = queue->listeners;
    while (listener && listener->thread != thread)
        listener = listener->next;
    return listener;
}

Listener *kiln_find_listener(const kiln_queue *queue) {
    return listener_of(queue, kiln_this_thread());
}

// The list only grows while the queue is open, so it can be read without the lock.
static Listener *add_listener(kiln_queue *queue) {
    pthread_mutex_lock(&kiln_fault_lock);
    Listener *listener = listener_of(queue, 0);
    if (!listener && (listener = calloc(1, sizeof *listener))) {
        listener->next = queue->listeners;
        queue->listeners = listener;
    }
    if (listener) {
        listener->thread = kiln_this_thread();
        pthread_setspecific(ending, listener);
        kiln_greet(queue, listener);
    }
    pthread_mutex_unlock(&kiln_fault_lock);
    return listener;
}

kiln_status kiln_listen(kiln_queue *queue, const char *call, Listener **listener) {
    if (!queue) {
        kiln_require_queue(queue, call);
        return KILN_ERROR_ARGUMENT;
    }
    if (here.queue_number == queue->number) {
        *listener = here.listener;
        return KILN_OK;
    }
    *listener = kiln_find_listener(queue);
    if (!*listener && !(*listener = add_listener(queue))) {
        kiln_fail(KILN_ERROR_MEMORY, "%s: the host is out of memory", call);
        return KILN_ERROR_MEMORY;
    }
    here.queue_number = queue->number;
    here.listener = *listener;
    return KILN_OK;
}

static kiln_status claim(kiln_queue *queue, const char *call) {
    uint64_t owner = 0;
    if (queue->owner == here.number ||
        atomic_compare_exchange_strong(&queue->owner, &owner, here.number))
        return KILN_OK;
    return REFUSE("%s: the queue is another thread's, and cudaStreamPerThread means another stream "
                  "on each; open a queue for each thread",
                  call);
}

kiln_status kiln_enter(kiln_queue *queue, const char *call, Listener **listener) {
    TRY(kiln_listen(queue, call, listener));
    if (queue->is_for_one_thread)
        TRY(claim(queue, call));
    // Either kiln_free sees this, or the call sees that the buffer has ended.
    if ((*listener)->depth++ == 0)
        (*listener)->calls++;
    return KILN_OK;
}

kiln_status kiln_leave(Listener *listener, kiln_status status) {
    if (--listener->depth == 0)
        atomic_store_explicit(&listener->calls, listener->calls + 1, memory_order_release);
    return status;
}

// It looks now and then, so that the end of a call need wake nobody.
void kiln_await_calls(const kiln_queue *queue) {
    for (const Listener *listener = queue->listeners; listener; listener = listener->next)
        for (uint64_t calls = listener->calls; calls % 2 && listener->calls == calls;)
            nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
}

kiln_status kiln_rt_call(kiln_queue *queue, const void *const *arguments, kiln_rt_entry *stub,
                         const char *name) {
    return AS_CALL(queue, name, stub(queue, arguments));
}

// Brings a fault to everyone who waits for the work that it spoiled.
//
// A fault is *noticed* when the host first sees its report. That spoils the history of its queue,
// and of each event and queue that comes after the launch. A wait on a spoiled queue *delivers* the
// fault: the queue works again, and every thread that has used it is owed the news at its next
// wait.
#pragma once

#include "listener.h"

// Guards histories and what listeners are owed. Nothing that may block is done under it.
extern pthread_mutex_t kiln_fault_lock;

void kiln_history_open(History *history);
void kiln_history_close(History *history);
// Takes a closing queue out of the other histories.
void kiln_forget_queue(const kiln_queue *queue);

// Gives the event the history of the work that is on the queue now.
kiln_status kiln_history_record(kiln_queue *queue, const Listener *listener, kiln_event *event);
// Adds the event's history to the queue's. `is_reached` if the event has been waited for.
kiln_status kiln_history_follow(kiln_queue *queue, const kiln_event *event, bool is_reached);
// For an event that has been reached. It stays spoiled until it is recorded again.
kiln_status kiln_history_report(const kiln_event *event);

// ---- For a backend's take_fault.

// Each notices a fault in that report, and says whether there is one to lower.
bool kiln_notice_fault(kiln_queue *queue);
bool kiln_notice_graph_fault(Device *device);
void kiln_end_graph_fault(Device *device);
// Once the queue's fault is lowered: delivers it, and reports what this thread is owed.
kiln_status kiln_deliver_fault(kiln_queue *queue);

// ---- What listeners are owed.

// Under the lock: one that is new, and one that need not hear after all.
void kiln_greet(const kiln_queue *queue, Listener *listener);
void kiln_excuse(kiln_queue *queue, Listener *listener);

// A thread that goes on to new work need not hear of a fault that all its launchers have heard of.
void kiln_drop_old_news(kiln_queue *queue, Listener *listener);

// Before work that a fault would spoil is given to the queue.
static inline void kiln_note_launch(kiln_queue *queue, Listener *listener) {
    if (atomic_load_explicit(&queue->is_news, memory_order_relaxed))
        queue->is_news = false;
    if (atomic_load_explicit(&listener->has_launched, memory_order_relaxed))
        return;
    if (listener->is_owed)
        kiln_drop_old_news(queue, listener);
    listener->has_launched = true;
}

// Spreads a fault from its launch to the events, queues and threads that wait for it.
#include "fault.h"

#include <stdlib.h>
#include <string.h>

pthread_mutex_t kiln_fault_lock = PTHREAD_MUTEX_INITIALIZER;

static History *histories;

static void unlock(const int *held) {
    (void)held;
    pthread_mutex_unlock(&kiln_fault_lock);
}

// Holds the lock until the function returns.
#define LOCKED()                                                                                   \
    __attribute__((cleanup(unlock), unused)) const int held = pthread_mutex_lock(&kiln_fault_lock)

// ---- Histories.

void kiln_history_open(History *history) {
    LOCKED();
    history->next = histories;
    history->place = &histories;
    if (histories)
        histories->place = &history->next;
    histories = history;
}

void kiln_history_close(History *history) {
    LOCKED();
    *history->place = history->next;
    if (history->next)
        history->next->place = history->place;
    free(history->sources);
}

static Source *find_source(const History *history, const kiln_queue *queue) {
    for (int i = 0; i < history->source_count; i++)
        if (history->sources[i].queue == queue)
            return &history->sources[i];
    return NULL;
}

void kiln_forget_queue(const kiln_queue *queue) {
    LOCKED();
    for (History *history = histories; history; history = history->next) {
        Source *source = find_source(history, queue);
        if (source)
            *source = history->sources[--history->source_count];
    }
}

static kiln_status add_source(const char *call, History *history, Source source) {
    Source *known = find_source(history, source.queue);
    if (known) {
        known->position = known->position > source.position ? known->position : source.position;
        return KILN_OK;
    }
    if (history->source_count == history->source_room) {
        int room = 2 * history->source_room + 2;
        Source *sources = realloc(history->sources, (size_t)room * sizeof *sources);
        if (!sources)
            return kiln_fail(KILN_ERROR_MEMORY, "%s: the host is out of memory", call);
        history->sources = sources;
        history->source_room = room;
    }
    history->sources[history->source_count++] = source;
    return KILN_OK;
}

static kiln_status add_sources(const char *call, History *to, const History *from) {
    for (int i = 0; i < from->source_count; i++)
        TRY(add_source(call, to, from->sources[i]));
    return KILN_OK;
}

// The earliest fault is the one to tell of.
static void spoil(History *history, const char *fault) {
    if (!history->is_spoiled)
        memcpy(history->fault, fault, strlen(fault) + 1);
    history->is_spoiled = true;
}

// ---- Noticing.

static void spread(kiln_queue *queue, uint64_t position, const char *fault) {
    spoil(&queue->history, fault);
    for (History *history = histories; history; history = history->next) {
        const Source *source = find_source(history, queue);
        if (source && source->position > position)
            spoil(history, fault);
    }
}

static const char *messages_in(const kiln_rt_report *report) {
    return report ? __atomic_load_n(&report->messages, __ATOMIC_ACQUIRE) : NULL;
}

static void notice_own(kiln_queue *queue) {
    const char *messages = messages_in(queue->report);
    if (!messages || queue->is_noticed)
        return;
    char fault[MESSAGE_SIZE];
    kiln_format_message(fault, kiln_rt_message(messages, queue->report->number),
                        queue->report->values);
    spread(queue, queue->report->position, fault);
    queue->is_noticed = true;
}

// A graph may have been replayed on any stream, at any time.
static void notice_graphs(Device *device) {
    const kiln_rt_report *report = device->graph_report;
    const char *messages = messages_in(report);
    if (!messages)
        return;
    char fault[MESSAGE_SIZE];
    kiln_format_message(fault, kiln_rt_message(messages, report->number), report->values);
    for (kiln_queue *queue = kiln_open_queues; queue; queue = queue->next)
        if (queue->device == device)
            spread(queue, 0, fault);
    device->is_graph_fault_noticed = true;
}

static void notice_sources(const History *history) {
    for (int i = 0; i < history->source_count; i++) {
        kiln_queue *queue = history->sources[i].queue;
        notice_own(queue);
        if (!queue->device->is_graph_fault_noticed)
            notice_graphs(queue->device);
    }
}

bool kiln_notice_fault(kiln_queue *queue) {
    if (!messages_in(queue->report))
        return false;
    LOCKED();
    notice_own(queue);
    return true;
}

bool kiln_notice_graph_fault(Device *device) {
    if (!messages_in(device->graph_report))
        return false;
    LOCKED();
    notice_graphs(device);
    return true;
}

void kiln_end_graph_fault(Device *device) {
    LOCKED();
    device->is_graph_fault_noticed = false;
}

// ---- Events.

kiln_status kiln_history_record(kiln_queue *queue, const Listener *listener, kiln_event *event) {
    const char *call = "kiln_event_record";
    History *history = &event->history;
    LOCKED();
    history->source_count = 0;
    history->is_spoiled = false;
    if (listener->is_owed)
        spoil(history, listener->fault);
    if (queue->history.is_spoiled)
        spoil(history, queue->history.fault);
    if (!event->handle)
        return KILN_OK;
    TRY(add_sources(call, history, &queue->history));
    return add_source(call, history, (Source){queue, ++queue->position});
}

kiln_status kiln_history_follow(kiln_queue *queue, const kiln_event *event, bool is_reached) {
    LOCKED();
    notice_sources(&event->history);
    if (event->history.is_spoiled)
        spoil(&queue->history, event->history.fault);
    return is_reached ? KILN_OK : add_sources("kiln_wait_event", &queue->history, &event->history);
}

kiln_status kiln_history_report(const kiln_event *event) {
    LOCKED();
    notice_sources(&event->history);
    return event->history.is_spoiled ? kiln_fail(KILN_ERROR_FAULT, "%s", event->history.fault)
                                     : KILN_OK;
}

// ---- Threads.

static void owe(Listener *listener, const char *fault) {
    if (!listener->is_owed)
        memcpy(listener->fault, fault, strlen(fault) + 1);
    listener->is_owed = true;
}

void kiln_greet(const kiln_queue *queue, Listener *listener) {
    if (queue->is_news && queue->unaware_launchers)
        owe(listener, queue->history.fault);
}

void kiln_excuse(kiln_queue *queue, Listener *listener) {
    queue->unaware_launchers -= listener->is_launcher;
    listener->is_launcher = false;
    listener->is_owed = false;
}

void kiln_drop_old_news(kiln_queue *queue, Listener *listener) {
    LOCKED();
    if (!queue->unaware_launchers)
        listener->is_owed = false;
}

static void deliver(kiln_queue *queue) {
    for (Listener *listener = queue->listeners; listener; listener = listener->next) {
        if (!listener->thread)
            continue;
        owe(listener, queue->history.fault);
        if (listener->has_launched && !listener->is_launcher) {
            listener->is_launcher = true;
            queue->unaware_launchers++;
        }
    }
    queue->is_news = true;
    queue->is_noticed = false;
    queue->history.is_spoiled = false;
}

kiln_status kiln_deliver_fault(kiln_queue *queue) {
    Listener *listener;
    TRY(kiln_listen(queue, "a wait", &listener));
    LOCKED();
    notice_sources(&queue->history);
    if (queue->history.is_spoiled)
        deliver(queue);
    listener->has_launched = false;
    if (!listener->is_owed)
        return KILN_OK;
    kiln_excuse(queue, listener);
    return kiln_fail(KILN_ERROR_FAULT, "%s", listener->fault);
}

int kiln_has_fault(const kiln_queue *queue) {
    if (!queue || queue->device->kind != KILN_RT_GPU)
        return false;
    if (messages_in(queue->report) || queue->history.is_spoiled)
        return true;
    const Listener *listener = queue->unaware_launchers ? kiln_find_listener(queue) : NULL;
    if (!listener)
        return false;
    LOCKED();
    return listener->is_launcher;
}

// Events. On a device whose calls finish before they return, an event is just a time of day.
#include "fault.h"

#include <stdlib.h>
#include <time.h>

static kiln_status require_event(const char *call, const kiln_event *event) {
    return event ? KILN_OK : REFUSE("%s: the event is null; make one with kiln_event_create", call);
}

static kiln_status require_recorded(const char *call, const kiln_event *event) {
    TRY(require_event(call, event));
    return event->recorded ? KILN_OK : REFUSE("%s: the event was never recorded", call);
}

kiln_status kiln_event_create(kiln_queue *queue, kiln_event **event) {
    if (!event)
        return REFUSE("kiln_event_create: the place for the event is null");
    *event = NULL;
    TRY(kiln_require_queue(queue, "kiln_event_create"));
    kiln_event *made = calloc(1, sizeof *made);
    if (!made)
        return kiln_fail(KILN_ERROR_MEMORY, "kiln_event_create: the host is out of memory");
    made->device = queue->device;
    const Backend *backend = queue->device->backend;
    kiln_status status = backend->create_event ? backend->create_event(made) : KILN_OK;
    if (status != KILN_OK) {
        free(made);
        return status;
    }
    kiln_history_open(&made->history);
    *event = made;
    return KILN_OK;
}

kiln_status kiln_event_destroy(kiln_event *event) {
    if (!event)
        return KILN_OK;
    kiln_status status = event->handle ? event->device->backend->destroy_event(event) : KILN_OK;
    kiln_history_close(&event->history);
    free(event);
    return status;
}

static kiln_status record(kiln_queue *queue, const Listener *listener, kiln_event *event) {
    const char *call = "kiln_event_record";
    TRY(require_event(call, event));
    if (event->device != queue->device)
        return REFUSE("%s: the event is of %s, and the queue on %s", call, event->device->info.id,
                      queue->device->info.id);
    if (event->handle) {
        TRY(queue->device->backend->record_event(queue, event));
    } else {
        TRY(kiln_drain(queue, call));
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        event->moment = now.tv_sec * 1000000000 + now.tv_nsec;
    }
    kiln_status status = kiln_history_record(queue, listener, event);
    event->recorded = status == KILN_OK;
    return status;
}

kiln_status kiln_event_record(kiln_queue *queue, kiln_event *event) {
    Listener *listener;
    TRY(kiln_enter(queue, "kiln_event_record", &listener));
    return kiln_leave(listener, record(queue, listener, event));
}

static kiln_status await(kiln_event *event) {
    return event->handle ? event->device->backend->await_event(event) : KILN_OK;
}

kiln_status kiln_event_sync(kiln_event *event) {
    TRY(require_recorded("kiln_event_sync", event));
    TRY(await(event));
    return kiln_history_report(event);
}

static kiln_status follow(kiln_queue *queue, Listener *listener, kiln_event *event) {
    TRY(require_recorded("kiln_wait_event", event));
    kiln_note_launch(queue, listener);
    const Backend *backend = queue->device->backend;
    bool is_queued = event->handle && event->device->backend == backend;
    TRY(is_queued ? backend->follow_event(queue, event) : await(event));
    return kiln_history_follow(queue, event, !is_queued);
}

kiln_status kiln_wait_event(kiln_queue *queue, kiln_event *event) {
    Listener *listener;
    TRY(kiln_enter(queue, "kiln_wait_event", &listener));
    return kiln_leave(listener, follow(queue, listener, event));
}

kiln_status kiln_event_elapsed(double *seconds, kiln_event *start, kiln_event *end) {
    const char *call = "kiln_event_elapsed";
    if (!seconds)
        return REFUSE("%s: `seconds` is null", call);
    TRY(require_recorded(call, start));
    TRY(require_recorded(call, end));
    if (start->device != end->device)
        return REFUSE("%s: `start` is of %s, and `end` of %s", call, start->device->info.id,
                      end->device->info.id);
    TRY(kiln_event_sync(start));
    TRY(kiln_event_sync(end));
    if (start->handle)
        return start->device->backend->time_events(seconds, start, end);
    *seconds = (double)(end->moment - start->moment) * 1e-9;
    return KILN_OK;
}

// What each kind of device provides, and what devices and queues have in common.
#pragma once

#include "error.h"
#include "layout.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct Backend Backend;
typedef struct Listener Listener;

// The oldest GPU that Kiln builds code for.
enum { OLDEST_CAPABILITY = 75 };

// A backend's own device starts with this. Devices last as long as the process.
typedef struct Device {
    const Backend *backend;
    kiln_rt_device kind;
    kiln_device_info info;
    int64_t shared_limit; // bytes of shared memory that one block may have
    int queue_count;      // guarded by the lock in queue.c
    // Where launches that were captured in a graph report their faults; NULL until there is one.
    kiln_rt_report *_Atomic graph_report;
    bool is_graph_fault_noticed;
} Device;

// The launches on a GPU's queue that came before the event with this position.
typedef struct Source {
    kiln_queue *queue;
    uint64_t position;
} Source;

// The work that comes before an event, or before a queue's next wait. It is fault.c's.
typedef struct History {
    Source *sources; // whose work may not have been done yet
    int source_count, source_room;
    atomic_bool is_spoiled;
    char fault[MESSAGE_SIZE];
    struct History *next, **place;
} History;

#define SHARED_QUEUE_BIT (UINT64_C(1) << 63)

// A backend's own queue starts with this.
struct kiln_queue {
    Device *device;
    void *stream;
    kiln_rt_report *report;
    uint64_t number; // which no other queue ever has
    uint64_t bit;    // which stands for it among the users of a buffer
    Listener *_Atomic listeners;
    // Its stream's handle has its meaning only on one thread, which is the first to give it work.
    atomic_bool is_for_one_thread;
    _Atomic uint64_t owner;
    atomic_bool is_lent; // the program knows its stream, and so may capture it

    History history;
    _Atomic uint64_t position; // events recorded so far
    bool is_noticed;           // the fault in `report`
    atomic_bool is_news;       // nothing has been launched since a fault was delivered
    atomic_int unaware_launchers;
    kiln_queue *next;
};

struct kiln_event {
    Device *device;
    atomic_bool recorded;
    void *handle;           // the driver's
    _Atomic int64_t moment; // for a device that has no driver, in nanoseconds
    History history;
};

typedef enum Direction { WITHIN_DEVICE, FROM_HOST, TO_HOST } Direction;

// `call` names the user's call or pipeline, for messages. Sizes and transfers are never empty.
struct Backend {
    kiln_status (*open)(Device *device, kiln_queue **queue);
    // The queue is idle.
    void (*close)(kiln_queue *queue);
    // The device's last queue is about to close, and its buffers are freed.
    void (*rest)(Device *device);

    // Refuses if the queue is being captured in a graph.
    kiln_status (*may_wait)(kiln_queue *queue, const char *call);
    kiln_status (*wait)(kiln_queue *queue, const char *call);
    // After a wait: makes the queue work again, and reports a fault that this thread is owed.
    kiln_status (*take_fault)(kiln_queue *queue);

    kiln_status (*allocate)(kiln_queue *queue, const char *call, int64_t size, uint64_t *address);
    kiln_status (*release)(kiln_queue *queue, uint64_t address);
    // Memory that comes and goes in the queue's order.
    kiln_status (*borrow)(kiln_queue *queue, const char *call, int64_t size, uint64_t *address);
    void (*give_back)(kiln_queue *queue, uint64_t address);
    kiln_status (*allocate_host)(kiln_queue *queue, int64_t size, void **pointer);
    kiln_status (*release_host)(kiln_queue *queue, void *pointer);
    // Refuses the caller's memory unless kernels can reach all of it.
    kiln_status (*adopt)(kiln_queue *queue, Footprint footprint);

    // The two sides do not overlap, and a side on the host is dense.
    kiln_status (*copy)(kiln_queue *queue, const Transfer *transfer, Direction direction);
    // Repeats the pattern along each run of the transfer's target.
    kiln_status (*fill)(kiln_queue *queue, const Transfer *transfer, const void *pattern,
                        uint32_t pattern_size);
    // The geometry is within the limits, and not empty.
    kiln_status (*launch)(kiln_queue *queue, const kiln_rt_kernel *kernel,
                          const kiln_rt_launch *launch, kiln_rt_block *block);

    // All null for a device whose work is done by the time the call that gave it returns.
    kiln_status (*create_event)(kiln_event *event);
    kiln_status (*destroy_event)(kiln_event *event);
    kiln_status (*record_event)(kiln_queue *queue, kiln_event *event);
    kiln_status (*follow_event)(kiln_queue *queue, kiln_event *event);
    kiln_status (*await_event)(kiln_event *event);
    kiln_status (*time_events)(double *seconds, kiln_event *start, kiln_event *end);
};

// The lock in queue.c.
void kiln_lock_devices(void);
void kiln_unlock_devices(void);
// Changed under both that lock and kiln_fault_lock.
extern kiln_queue *kiln_open_queues;

// The lock in queue.c is held during each of these, and during open, close and rest.
Device *kiln_cpu_device(void);
Device *kiln_check_device(void);
// Fails with KILN_ERROR_NO_DEVICE, and the reason, rather than count no GPUs.
kiln_status kiln_cuda_count(int *count);
kiln_status kiln_cuda_device(int ordinal, Device **device);
kiln_status kiln_cuda_adopt_stream(void *stream, kiln_queue **queue);

// In the child of a fork, where only the forking thread lives on.
void kiln_cpu_after_fork(void);

static inline kiln_status kiln_require_queue(const kiln_queue *queue, const char *call) {
    return queue ? KILN_OK : REFUSE("%s: the queue is null; open one with kiln_open", call);
}

// Waits for the queue, unless it is being captured, and leaves a fault for a later wait.
kiln_status kiln_drain(kiln_queue *queue, const char *call);

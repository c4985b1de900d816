// Finds devices, and opens, waits for and closes their queues.
#include "fault.h"
#include "slots.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// Guards the devices' set-up and their counts of queues. Taken before libkiln's other locks.
static pthread_mutex_t device_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t fork_handlers = PTHREAD_ONCE_INIT;

kiln_queue *kiln_open_queues;

static void before_fork(void) {
    pthread_mutex_lock(&device_lock);
    pthread_mutex_lock(&kiln_fault_lock);
    pthread_mutex_lock(&kiln_slot_lock);
}

static void after_fork(void) {
    pthread_mutex_unlock(&kiln_slot_lock);
    pthread_mutex_unlock(&kiln_fault_lock);
    pthread_mutex_unlock(&device_lock);
}

static void after_fork_in_child(void) {
    kiln_cpu_after_fork();
    kiln_forget_other_threads();
    after_fork();
}

static void watch_forks(void) {
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

void kiln_lock_devices(void) {
    pthread_once(&fork_handlers, watch_forks);
    pthread_mutex_lock(&device_lock);
}

void kiln_unlock_devices(void) {
    pthread_mutex_unlock(&device_lock);
}

const char *kiln_version(void) {
    return KILN_VERSION_TEXT;
}

// The N of "cuda:N", or -1.
static int gpu_ordinal(const char *name) {
    if (strcmp(name, "cuda") == 0)
        return 0;
    if (strncmp(name, "cuda:", 5) != 0 || name[5] < '0' || name[5] > '9')
        return -1;
    char *end;
    long ordinal = strtol(name + 5, &end, 10);
    return *end || ordinal > INT_MAX ? -1 : (int)ordinal;
}

static kiln_status find_device(const char *name, const char *origin, Device **device) {
    if (strcmp(name, "cpu") == 0) {
        *device = kiln_cpu_device();
        return KILN_OK;
    }
    if (strcmp(name, "check") == 0) {
        *device = kiln_check_device();
        return KILN_OK;
    }
    int ordinal = gpu_ordinal(name);
    if (ordinal < 0)
        return REFUSE(
            "kiln_open: unknown device \"%s\"%s; use \"cpu\", \"cuda\", \"cuda:N\" or \"check\"",
            name, origin);
    return kiln_cuda_device(ordinal, device);
}

// The first GPU that there can be code for, or else the CPU.
static kiln_status find_default_device(Device **device) {
    for (int ordinal = 0;; ordinal++) {
        kiln_status status = kiln_cuda_device(ordinal, device);
        if (status == KILN_ERROR_NO_DEVICE)
            return find_device("cpu", "", device);
        if (status != KILN_OK || (*device)->info.capability >= OLDEST_CAPABILITY)
            return status;
    }
}

static kiln_status choose_device(const char *name, Device **device) {
    if (name && *name)
        return find_device(name, "", device);
    name = getenv("KILN_DEVICE");
    if (name && *name)
        return find_device(name, " in $KILN_DEVICE", device);
    return find_default_device(device);
}

static uint64_t free_bit(const Device *device) {
    uint64_t taken = 0;
    for (const kiln_queue *queue = kiln_open_queues; queue; queue = queue->next)
        taken |= queue->device == device ? queue->bit & ~SHARED_QUEUE_BIT : 0;
    return ~taken & (taken + 1);
}

// Adds a queue that a backend has just opened to those that are open.
static kiln_status enlist(kiln_queue **place) {
    static uint64_t count;
    kiln_queue *queue = *place;
    kiln_status status = kiln_open_queues ? KILN_OK : kiln_start_listening();
    if (status != KILN_OK) {
        queue->device->backend->close(queue);
        *place = NULL;
        return status;
    }
    queue->device->queue_count++;
    queue->number = ++count;
    queue->bit = free_bit(queue->device);
    kiln_history_open(&queue->history);
    pthread_mutex_lock(&kiln_fault_lock);
    queue->next = kiln_open_queues;
    kiln_open_queues = queue;
    pthread_mutex_unlock(&kiln_fault_lock);
    return KILN_OK;
}

static void delist(kiln_queue *queue) {
    kiln_queue **place = &kiln_open_queues;
    while (*place != queue)
        place = &(*place)->next;
    pthread_mutex_lock(&kiln_fault_lock);
    *place = queue->next;
    pthread_mutex_unlock(&kiln_fault_lock);
    kiln_forget_queue(queue);
    kiln_history_close(&queue->history);
    kiln_free_listeners(queue);
    if (queue->bit != SHARED_QUEUE_BIT)
        kiln_slots_drop_user(queue);
    if (!kiln_open_queues)
        kiln_stop_listening();
}

kiln_status kiln_open(kiln_queue **queue, const char *name) {
    if (!queue)
        return REFUSE("kiln_open: the place for the queue is null");
    *queue = NULL;
    kiln_lock_devices();
    Device *device = NULL;
    kiln_status status = choose_device(name, &device);
    if (status == KILN_OK && device)
        status = device->backend->open(device, queue);
    if (*queue)
        status = enlist(queue);
    kiln_unlock_devices();
    return status;
}

kiln_status kiln_open_stream(kiln_queue **queue, void *stream) {
    if (!queue)
        return REFUSE("kiln_open_stream: the place for the queue is null");
    *queue = NULL;
    kiln_lock_devices();
    kiln_status status = kiln_cuda_adopt_stream(stream, queue);
    if (*queue)
        status = enlist(queue);
    kiln_unlock_devices();
    return status;
}

kiln_status kiln_drain(kiln_queue *queue, const char *call) {
    TRY(queue->device->backend->may_wait(queue, call));
    return queue->device->backend->wait(queue, call);
}

kiln_status kiln_sync(kiln_queue *queue) {
    Listener *listener;
    TRY(kiln_listen(queue, "kiln_sync", &listener));
    TRY(kiln_drain(queue, "kiln_sync"));
    return queue->device->backend->take_fault(queue);
}

kiln_status kiln_take_fault(kiln_queue *queue) {
    TRY(kiln_require_queue(queue, "kiln_take_fault"));
    return queue->device->backend->take_fault(queue);
}

static void free_what_is_left(kiln_queue *queue) {
    const Backend *backend = queue->device->backend;
    Allocation allocation;
    for (uint32_t cursor = 0; kiln_slot_release_next(queue->device, &cursor, &allocation);) {
        if (allocation.low && allocation.ownership == OWNED)
            backend->release(queue, allocation.low);
        if (allocation.low && allocation.ownership == BORROWED)
            backend->give_back(queue, allocation.low);
    }
    backend->rest(queue->device);
}

kiln_status kiln_close(kiln_queue *queue) {
    if (!queue)
        return KILN_OK;
    const Backend *backend = queue->device->backend;
    // Only a capture keeps the queue open: one whose device has failed must still close.
    kiln_status status = backend->may_wait(queue, "kiln_close");
    if (status == KILN_ERROR_ARGUMENT)
        return status;
    if (status == KILN_OK)
        status = backend->wait(queue, "kiln_close");
    Listener *listener = kiln_find_listener(queue);
    if (listener)
        kiln_drop_old_news(queue, listener);
    if (status == KILN_OK)
        status = backend->take_fault(queue);
    kiln_lock_devices();
    delist(queue);
    if (--queue->device->queue_count == 0)
        free_what_is_left(queue);
    backend->close(queue);
    kiln_unlock_devices();
    return status;
}

const char *kiln_queue_device(const kiln_queue *queue) {
    return queue ? queue->device->info.id : "";
}

void *kiln_queue_stream(const kiln_queue *queue) {
    if (!queue)
        return NULL;
    ((kiln_queue *)queue)->is_lent = true;
    return queue->stream;
}

kiln_status kiln_queue_info(const kiln_queue *queue, kiln_device_info *info) {
    TRY(kiln_require_queue(queue, "kiln_queue_info"));
    if (!info)
        return REFUSE("kiln_queue_info: `info` is null");
    *info = queue->device->info;
    return KILN_OK;
}

static kiln_status list_devices(kiln_device_info *devices, int capacity, int *count) {
    int gpus = 0;
    kiln_status status = kiln_cuda_count(&gpus);
    if (status != KILN_OK && status != KILN_ERROR_NO_DEVICE)
        return status;
    for (int i = 0; i < gpus && i < capacity; i++) {
        Device *device;
        TRY(kiln_cuda_device(i, &device));
        devices[i] = device->info;
    }
    if (gpus < capacity)
        devices[gpus] = kiln_cpu_device()->info;
    *count = gpus + 1;
    return KILN_OK;
}

kiln_status kiln_list_devices(kiln_device_info *devices, int capacity, int *count) {
    if (!count || (capacity > 0 && !devices))
        return REFUSE("kiln_list_devices: `devices` or `count` is null");
    *count = 0;
    kiln_lock_devices();
    kiln_status status = list_devices(devices, capacity, count);
    kiln_unlock_devices();
    return status;
}

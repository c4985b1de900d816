/* libkiln: queues, typed buffers and copies, for C11 and C++17.
 *
 * A call that can fail returns a kiln_status, where KILN_OK is 0, and leaves the cause in
 * kiln_error(). Nothing prints, exits or aborts. Any thread may use any queue.
 *
 * These take buffers of any type, so they are macros in C and templates in C++. Each evaluates its
 * arguments once.
 *
 *   kiln_alloc(queue, &buffer, extents...)       dense and row-major; the contents are unspecified
 *   kiln_wrap(queue, &buffer, pointer, extents...)              adopts memory, which stays yours
 *   kiln_wrap_strided(queue, &buffer, pointer, shape, strides)
 *   kiln_free(queue, &buffer)
 *   kiln_upload(queue, buffer, host, count)      `host` may be reused once this returns
 *   kiln_download(queue, host, buffer, count)    waits, and reports a fault
 *   kiln_upload_async, kiln_download_async       `host` is in use until the next wait
 *   kiln_copy(queue, to, from)
 *   kiln_fill(queue, buffer, value)
 *   kiln_slice(&view, buffer, axis, low, high)
 *   kiln_reshape(&view, buffer, extents...)
 *   kiln_address(buffer)                         of the first element, as a void pointer
 *   kiln_alloc_host(queue, &pointer, count)      pinned memory, for asynchronous copies
 *   kiln_grid(blocks, threads)                   for a kernel that leaves geometry to its caller
 *   kiln_grid3(blocks x, y, z, threads x, y, z)
 */
#ifndef KILN_H
#define KILN_H

#include "kiln/abi.h"
#include "kiln/types.h"
#include "kiln/untyped.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

const char *kiln_version(void);
/* This thread's last failure, in words. A call that succeeds does not clear it. */
const char *kiln_error(void);

/* ---- Queues. Work on one queue runs in order. */

/* `name` is "cpu", "cuda" or "cuda:N". NULL means $KILN_DEVICE, else the first GPU of sm_75 or
 * later, else the CPU. */
kiln_status kiln_open(kiln_queue **queue, const char *name);
/* Adopts a cudaStream_t or CUstream, which stays the caller's and must outlive the queue. */
kiln_status kiln_open_stream(kiln_queue **queue, void *stream);
/* Waits for the queue, and returns KILN_ERROR_FAULT, once to each thread, if a launch on it or
 * before an event that it follows has faulted. */
kiln_status kiln_sync(kiln_queue *queue);
/* Waits as kiln_sync does. Closing a device's last queue frees the buffers that are left on it. */
kiln_status kiln_close(kiln_queue *queue);
/* "cpu" or "cuda:N". */
const char *kiln_queue_device(const kiln_queue *queue);
/* The queue's cudaStream_t; NULL on the CPU. */
void *kiln_queue_stream(const kiln_queue *queue);

/* Frees what kiln_alloc_host gave, after waiting for every queue. */
kiln_status kiln_free_host(kiln_queue *queue, void *pointer);

/* ---- Events: points in a queue's order. Whoever waits for one hears of a fault before it. */

typedef struct kiln_event kiln_event;

kiln_status kiln_event_create(kiln_queue *queue, kiln_event **event);
kiln_status kiln_event_destroy(kiln_event *event);
/* Moves the event to the present end of a queue of its device. */
kiln_status kiln_event_record(kiln_queue *queue, kiln_event *event);
/* Later work on the queue, which may be of any device, runs after the event. */
kiln_status kiln_wait_event(kiln_queue *queue, kiln_event *event);
/* Blocks this thread until the event is reached. */
kiln_status kiln_event_sync(kiln_event *event);
/* Waits for both events, and gives the time from the first to the second. */
kiln_status kiln_event_elapsed(double *seconds, kiln_event *start, kiln_event *end);

/* ---- Devices. */

typedef struct kiln_device_info {
    char id[16];        /* for kiln_open: "cuda:0", "cpu" */
    char name[128];     /* "NVIDIA H100 80GB HBM3" */
    int64_t memory;     /* in bytes */
    int processors;     /* a GPU's multiprocessors, or the threads that the CPU device uses */
    int capability;     /* 90 for sm_90; on the CPU, 3 for x86-64-v3 */
    int driver_version; /* 13000 for CUDA 13.0; 0 on the CPU */
} kiln_device_info;

/* Lists the GPUs and then the CPU. `count` is how many there are, even if `capacity` is less.
 * Where there is no GPU this still succeeds, and kiln_error() says why there is none. */
kiln_status kiln_list_devices(kiln_device_info *devices, int capacity, int *count);
kiln_status kiln_queue_info(const kiln_queue *queue, kiln_device_info *info);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#ifdef __cplusplus
#include "kiln/templates.h"
#else
#include "kiln/macros.h"
#endif

#endif

/* The functions beneath kiln_alloc and its kin, for bindings and for programs that learn their
 * types at run time. Each makes every check on values; the rank and the element's size are the
 * caller's to get right. */
#ifndef KILN_UNTYPED_H
#define KILN_UNTYPED_H

#include "abi.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* One that makes a buffer leaves it as it was if it fails. */
kiln_status kiln_untyped_alloc(kiln_queue *queue, kiln_rt_buffer *buffer, uint32_t rank,
                               uint32_t element_size, const int64_t *shape);
/* Null strides mean dense and row-major. */
kiln_status kiln_untyped_wrap(kiln_queue *queue, kiln_rt_buffer *buffer, uint32_t rank,
                              uint32_t element_size, const void *pointer, const int64_t *shape,
                              const int64_t *strides);
kiln_status kiln_untyped_free(kiln_queue *queue, kiln_rt_buffer *buffer, uint32_t rank,
                              uint32_t element_size);

kiln_status kiln_untyped_slice(kiln_rt_buffer *view, const kiln_rt_buffer *buffer, uint32_t rank,
                               uint32_t element_size, int64_t axis, int64_t low, int64_t high);
kiln_status kiln_untyped_reshape(kiln_rt_buffer *view, uint32_t view_rank,
                                 const kiln_rt_buffer *buffer, uint32_t rank, const int64_t *shape);

kiln_status kiln_untyped_upload(kiln_queue *queue, const kiln_rt_buffer *buffer, uint32_t rank,
                                uint32_t element_size, const void *host, int64_t count);
kiln_status kiln_untyped_upload_async(kiln_queue *queue, const kiln_rt_buffer *buffer,
                                      uint32_t rank, uint32_t element_size, const void *host,
                                      int64_t count);
kiln_status kiln_untyped_download(kiln_queue *queue, const kiln_rt_buffer *buffer, uint32_t rank,
                                  uint32_t element_size, void *host, int64_t count);
kiln_status kiln_untyped_download_async(kiln_queue *queue, const kiln_rt_buffer *buffer,
                                        uint32_t rank, uint32_t element_size, void *host,
                                        int64_t count);
kiln_status kiln_untyped_copy(kiln_queue *queue, const kiln_rt_buffer *to,
                              const kiln_rt_buffer *from, uint32_t rank, uint32_t element_size);
/* `element` points to the bytes of one element. */
kiln_status kiln_untyped_fill(kiln_queue *queue, const kiln_rt_buffer *buffer, uint32_t rank,
                              uint32_t element_size, const void *element);
/* Refuses a value that the elements cannot hold. */
kiln_status kiln_untyped_fill_integer(kiln_queue *queue, const kiln_rt_buffer *buffer,
                                      uint32_t rank, uint32_t element_size, int element_is_signed,
                                      const kiln_rt_integer *value);

kiln_status kiln_untyped_alloc_host(kiln_queue *queue, void **pointer, uint64_t element_size,
                                    int64_t count);

/* ---- For a binding to a framework whose current stream may change from call to call. Each thread
 * has a queue from kiln_open_stream for each GPU, and the binding looks for faults in them all. */

/* Like kiln_untyped_wrap, for memory that the framework says is on the queue's device. That spares
 * asking the system or the driver. */
kiln_status kiln_untyped_wrap_known(kiln_queue *queue, kiln_rt_buffer *buffer, uint32_t rank,
                                    uint32_t element_size, const void *pointer,
                                    const int64_t *shape, const int64_t *strides);
/* Makes the queue this thread's, and sends its later work to `stream`. Earlier streams may end. A
 * fault in a graph that is captured from it is this queue's, wherever the graph is replayed. */
kiln_status kiln_follow_stream(kiln_queue *queue, void *stream);
/* Waits for all work on the queue's GPU, and reports no fault. Refused if the queue is this
 * thread's and is being captured. */
kiln_status kiln_wait_device(kiln_queue *queue);
/* Whether a GPU's queue has met a fault that nobody has heard of, or that may have spoiled this
 * thread's launches and that it has not. It does not wait, and costs a few loads. */
int kiln_has_fault(const kiln_queue *queue);
/* What kiln_sync does after its wait. Any thread may call it. */
kiln_status kiln_take_fault(kiln_queue *queue);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif

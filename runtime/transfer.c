// Uploads, downloads, copies and fills.
#include "listener.h"
#include "overlap.h"
#include "slots.h"

#include <inttypes.h>

static kiln_status check_target(const char *call, const char *name, View view) {
    if (kiln_self_overlap(view) == OVERLAP_NO)
        return KILN_OK;
    return REFUSE("%s: `%s` is written, but with shape %s and strides %s it may overlap itself",
                  call, name, kiln_list_text(view.buffer->shape, view.rank).chars,
                  kiln_list_text(view.buffer->strides, view.rank).chars);
}

// A dense buffer at this address, of the shape of a measured view.
static kiln_rt_buffer dense_like(View view, uint64_t address) {
    kiln_rt_buffer dense = {.address = address};
    kiln_make_dense("", &dense, view.rank, view.element_size, view.buffer->shape);
    return dense;
}

static kiln_status move(kiln_queue *queue, View to, const kiln_rt_buffer *from,
                        Direction direction) {
    Transfer transfer = kiln_plan_transfer(to, from);
    return queue->device->backend->copy(queue, &transfer, direction);
}

typedef struct Exchange {
    const char *call;
    Direction direction;
    bool waits;
} Exchange;

static kiln_status check_and_exchange(kiln_queue *queue, Exchange how, View view, const void *host,
                                      int64_t count) {
    Footprint footprint;
    TRY(kiln_check_call(queue, how.call, "buffer", view, &footprint));
    if (count != footprint.count)
        return REFUSE(
            "%s: `count` is %" PRId64 ", but the buffer has %" PRId64 " elements, in the shape %s",
            how.call, count, footprint.count, kiln_list_text(view.buffer->shape, view.rank).chars);
    if (count && !host)
        return REFUSE("%s: `host` is null", how.call);
    const Backend *backend = queue->device->backend;
    if (how.waits)
        TRY(backend->may_wait(queue, how.call));
    if (count) {
        kiln_rt_buffer dense = dense_like(view, (uintptr_t)host);
        if (how.direction == FROM_HOST) {
            TRY(check_target(how.call, "buffer", view));
            TRY(move(queue, view, &dense, FROM_HOST));
        } else {
            TRY(move(queue, (View){&dense, view.rank, view.element_size}, view.buffer, TO_HOST));
        }
    }
    return how.waits ? backend->wait(queue, how.call) : KILN_OK;
}

static kiln_status exchange(kiln_queue *queue, Exchange how, View view, const void *host,
                            int64_t count) {
    return AS_CALL(queue, how.call, check_and_exchange(queue, how, view, host, count));
}

// This waits because a copy from pinned memory would read it after the call had returned.
kiln_status kiln_untyped_upload(kiln_queue *queue, const kiln_rt_buffer *buffer, uint32_t rank,
                                uint32_t element_size, const void *host, int64_t count) {
    return exchange(queue, (Exchange){"kiln_upload", FROM_HOST, true},
                    (View){buffer, rank, element_size}, host, count);
}

kiln_status kiln_untyped_upload_async(kiln_queue *queue, const kiln_rt_buffer *buffer,
                                      uint32_t rank, uint32_t element_size, const void *host,
                                      int64_t count) {
    return exchange(queue, (Exchange){"kiln_upload_async", FROM_HOST, false},
                    (View){buffer, rank, element_size}, host, count);
}

kiln_status kiln_untyped_download(kiln_queue *queue, const kiln_rt_buffer *buffer, uint32_t rank,
                                  uint32_t element_size, void *host, int64_t count) {
    TRY(exchange(queue, (Exchange){"kiln_download", TO_HOST, true},
                 (View){buffer, rank, element_size}, host, count));
    return queue->device->backend->take_fault(queue);
}

kiln_status kiln_untyped_download_async(kiln_queue *queue, const kiln_rt_buffer *buffer,
                                        uint32_t rank, uint32_t element_size, void *host,
                                        int64_t count) {
    return exchange(queue, (Exchange){"kiln_download_async", TO_HOST, false},
                    (View){buffer, rank, element_size}, host, count);
}

kiln_status kiln_rt_read(kiln_queue *queue, const char *name, void *host, uint64_t address,
                         uint64_t size) {
    const Backend *backend = queue->device->backend;
    TRY(backend->may_wait(queue, name));
    Transfer transfer = kiln_flat_transfer((uintptr_t)host, address, (int64_t)size);
    if (size)
        TRY(backend->copy(queue, &transfer, TO_HOST));
    TRY(backend->wait(queue, name));
    return backend->take_fault(queue);
}

// For views that overlap: reads all of the source before it writes any of the target.
static kiln_status copy_through_scratch(kiln_queue *queue, View to, View from, int64_t count) {
    const Backend *backend = queue->device->backend;
    uint64_t address;
    TRY(backend->borrow(queue, "kiln_copy", count * to.element_size, &address));
    kiln_rt_buffer scratch = dense_like(to, address);
    kiln_status status =
        move(queue, (View){&scratch, to.rank, to.element_size}, from.buffer, WITHIN_DEVICE);
    if (status == KILN_OK)
        status = move(queue, to, &scratch, WITHIN_DEVICE);
    backend->give_back(queue, address);
    return status;
}

static kiln_status copy(kiln_queue *queue, const kiln_rt_buffer *to, const kiln_rt_buffer *from,
                        uint32_t rank, uint32_t element_size) {
    const char *call = "kiln_copy";
    View target = {to, rank, element_size}, source = {from, rank, element_size};
    Footprint written, read;
    TRY(kiln_check_call(queue, call, "to", target, &written));
    TRY(kiln_check_call(queue, call, "from", source, &read));
    for (uint32_t axis = 0; axis < rank; axis++)
        if (to->shape[axis] != from->shape[axis])
            return REFUSE("%s: `to` has shape %s, but `from` has shape %s", call,
                          kiln_list_text(to->shape, rank).chars,
                          kiln_list_text(from->shape, rank).chars);
    if (written.count == 0 || kiln_is_identical(target, source))
        return KILN_OK;
    TRY(check_target(call, "to", target));
    if (kiln_overlap(target, written, source, read) != OVERLAP_NO)
        return copy_through_scratch(queue, target, source, written.count);
    return move(queue, target, from, WITHIN_DEVICE);
}

kiln_status kiln_untyped_copy(kiln_queue *queue, const kiln_rt_buffer *to,
                              const kiln_rt_buffer *from, uint32_t rank, uint32_t element_size) {
    return AS_CALL(queue, "kiln_copy", copy(queue, to, from, rank, element_size));
}

static kiln_status fill(kiln_queue *queue, View view, const void *pattern, uint32_t pattern_size) {
    Footprint footprint;
    TRY(kiln_check_call(queue, "kiln_fill", "buffer", view, &footprint));
    if (!pattern)
        return REFUSE("kiln_fill: `value` is null");
    if (footprint.count == 0)
        return KILN_OK;
    Transfer transfer = kiln_plan_transfer(view, view.buffer);
    return queue->device->backend->fill(queue, &transfer, pattern, pattern_size);
}

// The length of the shortest start of the element that, repeated, makes all of it.
static uint32_t period_of(const unsigned char *element, uint32_t size) {
    for (uint32_t period = 1; element && period < size && size % period == 0; period *= 2) {
        uint32_t i = period;
        while (i < size && element[i] == element[i - period])
            i++;
        if (i == size)
            return period;
    }
    return size;
}

kiln_status kiln_untyped_fill(kiln_queue *queue, const kiln_rt_buffer *buffer, uint32_t rank,
                              uint32_t element_size, const void *element) {
    return AS_CALL(
        queue, "kiln_fill",
        fill(queue, (View){buffer, rank, element_size}, element, period_of(element, element_size)));
}

kiln_status kiln_untyped_fill_integer(kiln_queue *queue, const kiln_rt_buffer *buffer,
                                      uint32_t rank, uint32_t element_size, int element_is_signed,
                                      const kiln_rt_integer *value) {
    if (!value || element_size == 0 || element_size > sizeof value->bits)
        return REFUSE("kiln_fill: `value` is null, or the elements are not integers");
    uint32_t bits = 8 * element_size;
    uint64_t greatest = (UINT64_MAX >> (64 - bits)) >> (element_is_signed != 0);
    bool negative = value->is_signed && (int64_t)value->bits < 0;
    if (negative ? !element_is_signed || ~value->bits > greatest : value->bits > greatest)
        return REFUSE("kiln_fill: `value` is %s%" PRIu64 ", which does not fit in %c%u",
                      negative ? "-" : "", negative ? -value->bits : value->bits,
                      element_is_signed ? 'i' : 'u', bits);
    // Every host is little-endian.
    return kiln_untyped_fill(queue, buffer, rank, element_size, &value->bits);
}

kiln_status kiln_rt_clear(kiln_queue *queue, const kiln_rt_buffer *buffer, uint32_t rank,
                          uint32_t element_size) {
    return fill(queue, (View){buffer, rank, element_size}, "", 1);
}

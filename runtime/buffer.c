// Makes buffers, views of them and pinned host memory.
#include "device.h"
#include "slots.h"

#include <inttypes.h>

// Gives a dense buffer of this shape its memory and its slot.
static kiln_status create(kiln_queue *queue, const char *call, Ownership ownership,
                          kiln_rt_buffer *buffer, View type, const int64_t *shape) {
    TRY(kiln_require_queue(queue, call));
    if (!buffer)
        return REFUSE("%s: the place for the buffer is null", call);
    kiln_rt_buffer made = {0};
    TRY(kiln_make_dense(call, &made, type.rank, type.element_size, shape));
    int64_t size = type.element_size;
    for (uint32_t axis = 0; axis < type.rank; axis++)
        size *= made.shape[axis];

    const Backend *backend = queue->device->backend;
    if (size)
        TRY((ownership == OWNED ? backend->allocate : backend->borrow)(queue, call, size,
                                                                       &made.address));
    Allocation allocation = {ownership, made.address, made.address + (uint64_t)size};
    kiln_status status = kiln_slot_take(call, queue->device, allocation, &made);
    if (status == KILN_OK)
        *buffer = made;
    else if (size && ownership == OWNED)
        backend->release(queue, made.address);
    else if (size)
        backend->give_back(queue, made.address);
    return status;
}

kiln_status kiln_untyped_alloc(kiln_queue *queue, kiln_rt_buffer *buffer, uint32_t rank,
                               uint32_t element_size, const int64_t *shape) {
    return create(queue, "kiln_alloc", OWNED, buffer, (View){NULL, rank, element_size}, shape);
}

kiln_status kiln_rt_borrow(kiln_queue *queue, const char *name, kiln_rt_buffer *buffer,
                           uint32_t rank, uint32_t element_size) {
    return create(queue, name, BORROWED, buffer, (View){NULL, rank, element_size}, buffer->shape);
}

void kiln_rt_give_back(kiln_queue *queue, kiln_rt_buffer *buffer) {
    Allocation allocation;
    if (buffer->slot && kiln_slot_release(buffer, &allocation) && allocation.low)
        queue->device->backend->give_back(queue, allocation.low);
    *buffer = (kiln_rt_buffer){0};
}

// Memory from `known_from` up is taken to be the device's.
static kiln_status wrap(kiln_queue *queue, kiln_rt_buffer *buffer, uint32_t rank,
                        uint32_t element_size, const void *pointer, const int64_t *shape,
                        const int64_t *strides, uint64_t known_from) {
    const char *call = "kiln_wrap";
    TRY(kiln_require_queue(queue, call));
    if (!buffer)
        return REFUSE("%s: the place for the buffer is null", call);
    kiln_rt_buffer made = {.address = (uintptr_t)pointer};
    TRY(kiln_make_dense(call, &made, rank, element_size, shape));
    for (uint32_t axis = 0; strides && axis < rank; axis++)
        made.strides[axis] = strides[axis];
    Footprint footprint;
    if (!kiln_measure((View){&made, rank, element_size}, &footprint))
        return REFUSE("%s: from %p, the shape %s and strides %s overflow the address space", call,
                      pointer, kiln_list_text(made.shape, rank).chars,
                      kiln_list_text(made.strides, rank).chars);
    if (footprint.count && !pointer)
        return REFUSE("%s: the pointer is null, but the shape %s has elements", call,
                      kiln_list_text(made.shape, rank).chars);
    if (footprint.count && footprint.low < known_from)
        TRY(queue->device->backend->adopt(queue, footprint));
    TRY(kiln_slot_take(call, queue->device, (Allocation){ADOPTED, footprint.low, footprint.high},
                       &made));
    *buffer = made;
    return KILN_OK;
}

kiln_status kiln_untyped_wrap(kiln_queue *queue, kiln_rt_buffer *buffer, uint32_t rank,
                              uint32_t element_size, const void *pointer, const int64_t *shape,
                              const int64_t *strides) {
    return wrap(queue, buffer, rank, element_size, pointer, shape, strides, UINT64_MAX);
}

// A view whose storage was taken from under it, as sharded training does, has its offset for an
// address. So a low one is still asked about.
kiln_status kiln_untyped_wrap_known(kiln_queue *queue, kiln_rt_buffer *buffer, uint32_t rank,
                                    uint32_t element_size, const void *pointer,
                                    const int64_t *shape, const int64_t *strides) {
    return wrap(queue, buffer, rank, element_size, pointer, shape, strides, UINT64_C(1) << 40);
}

static kiln_status check_source(const char *call, const kiln_rt_buffer *view, View source,
                                Footprint *footprint) {
    *footprint = (Footprint){0};
    if (!view || !source.buffer || source.rank > MAX_RANK)
        return REFUSE("%s: `view` or `buffer` is null, or of no rank that a buffer can have", call);
    TRY(kiln_check_alive(call, "buffer", source.buffer));
    if (!kiln_measure(source, footprint))
        return REFUSE("%s: `buffer` has the impossible shape %s", call,
                      kiln_list_text(source.buffer->shape, source.rank).chars);
    return KILN_OK;
}

kiln_status kiln_untyped_slice(kiln_rt_buffer *view, const kiln_rt_buffer *buffer, uint32_t rank,
                               uint32_t element_size, int64_t axis, int64_t low, int64_t high) {
    Footprint footprint;
    TRY(check_source("kiln_slice", view, (View){buffer, rank, element_size}, &footprint));
    if (axis < 0 || axis >= rank)
        return REFUSE("kiln_slice: there is no axis %" PRId64 " in a buffer of rank %u", axis,
                      rank);
    if (low < 0 || low > high || high > buffer->shape[axis])
        return REFUSE("kiln_slice: the range [%" PRId64 ", %" PRId64 ") is not within axis %" PRId64
                      ", whose extent is %" PRId64,
                      low, high, axis, buffer->shape[axis]);
    *view = *buffer;
    view->shape[axis] = high - low;
    if (footprint.count && low < high)
        view->address += (uint64_t)(low * view->strides[axis] * element_size);
    return KILN_OK;
}

kiln_status kiln_untyped_reshape(kiln_rt_buffer *view, uint32_t view_rank,
                                 const kiln_rt_buffer *buffer, uint32_t rank,
                                 const int64_t *shape) {
    const char *call = "kiln_reshape";
    View source = {buffer, rank, 1};
    Footprint before, after;
    TRY(check_source(call, view, source, &before));
    kiln_rt_buffer made = {
        .address = buffer->address, .slot = buffer->slot, .generation = buffer->generation};
    TRY(kiln_make_dense(call, &made, view_rank, 1, shape));
    if (!kiln_measure((View){&made, view_rank, 1}, &after) || after.count != before.count)
        return REFUSE("%s: the shape %s does not hold the %" PRId64 " elements of the shape %s",
                      call, kiln_list_text(shape, view_rank).chars, before.count,
                      kiln_list_text(buffer->shape, rank).chars);
    if (before.count && !kiln_is_dense(source))
        return REFUSE("%s: `buffer` is not dense: it has shape %s and strides %s; copy it first",
                      call, kiln_list_text(buffer->shape, rank).chars,
                      kiln_list_text(buffer->strides, rank).chars);
    *view = made;
    return KILN_OK;
}

kiln_status kiln_untyped_alloc_host(kiln_queue *queue, void **pointer, uint64_t element_size,
                                    int64_t count) {
    TRY(kiln_require_queue(queue, "kiln_alloc_host"));
    if (!pointer)
        return REFUSE("kiln_alloc_host: the place for the pointer is null");
    *pointer = NULL;
    int64_t size;
    if (count < 0 || __builtin_mul_overflow(count, element_size, &size) || size > MAX_BYTES)
        return REFUSE("kiln_alloc_host: %" PRId64 " elements of %" PRIu64 " bytes cannot exist",
                      count, element_size);
    return size ? queue->device->backend->allocate_host(queue, size, pointer) : KILN_OK;
}

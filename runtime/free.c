// Frees buffers and pinned host memory, once no queue can still be using them.
#include "listener.h"
#include "slots.h"

#include <inttypes.h>

// Waits for the calls that are giving the queue work, and then for the work.
static kiln_status settle(kiln_queue *queue, const char *call) {
    kiln_await_calls(queue);
    return kiln_drain(queue, call);
}

static kiln_status settle_users(kiln_queue *queue, uint64_t users) {
    const char *call = "kiln_free";
    kiln_status status = settle(queue, call);
    // The last bit is shared by all the queues that came too late for one of their own.
    if (status != KILN_OK || (users == queue->bit && users != SHARED_QUEUE_BIT))
        return status;
    kiln_lock_devices();
    for (kiln_queue *other = kiln_open_queues; other && status == KILN_OK; other = other->next)
        if (other != queue && other->device == queue->device && (other->bit & users))
            status = settle(other, call);
    kiln_unlock_devices();
    return status;
}

// The first wait lets calls finish with the buffer whole, and leaves it so if the wait is refused.
// The second is for a call that began just before the buffer ended.
static kiln_status free_owned(kiln_queue *queue, kiln_rt_buffer *buffer, const Slot *slot) {
    TRY(settle_users(queue, slot->users));
    if (!kiln_slot_end(buffer))
        return kiln_check_alive("kiln_free", "buffer", buffer);
    kiln_status status = settle_users(queue, slot->users);
    uint64_t address = slot->low;
    kiln_slot_recycle(buffer->slot);
    // The slot and generation stay, so that a later use is told what happened.
    buffer->address = 0;
    kiln_status released = address ? queue->device->backend->release(queue, address) : KILN_OK;
    return released == KILN_OK ? status : released;
}

kiln_status kiln_untyped_free(kiln_queue *queue, kiln_rt_buffer *buffer, uint32_t rank,
                              uint32_t element_size) {
    const char *call = "kiln_free";
    if (!buffer)
        return REFUSE("%s: the address of the buffer is null", call);
    if (buffer->slot == 0 && buffer->generation == 0)
        return KILN_OK;
    Footprint footprint;
    TRY(kiln_check_call(queue, call, "buffer", (View){buffer, rank, element_size}, &footprint));
    const Slot *slot = kiln_slot(buffer->slot);
    if (footprint.high - footprint.low != slot->high - slot->low)
        return REFUSE("%s: `buffer` is a slice, with %" PRIu64 " of its allocation's %" PRIu64
                      " bytes; free the buffer that it was cut from",
                      call, footprint.high - footprint.low, slot->high - slot->low);
    if (slot->ownership == OWNED)
        return free_owned(queue, buffer, slot);
    Allocation allocation;
    if (!kiln_slot_release(buffer, &allocation))
        return kiln_check_alive(call, "buffer", buffer);
    buffer->address = 0;
    return KILN_OK;
}

// Nothing records who uses host memory, so this waits for every queue that may. Another queue
// that is being captured, or has failed, has no work that could be waited for.
kiln_status kiln_free_host(kiln_queue *queue, void *pointer) {
    const char *call = "kiln_free_host";
    if (!pointer)
        return KILN_OK;
    TRY(kiln_require_queue(queue, call));
    TRY(settle(queue, call));
    kiln_lock_devices();
    for (kiln_queue *other = kiln_open_queues; other; other = other->next)
        if (other != queue)
            settle(other, call);
    kiln_unlock_devices();
    return queue->device->backend->release_host(queue, pointer);
}

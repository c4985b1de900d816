// The table of allocations, and the refusal of buffers that it does not vouch for.
#include "slots.h"

#include <inttypes.h>
#include <stdlib.h>

Slot *_Atomic kiln_slot_chunks[SLOT_CHUNKS];
pthread_mutex_t kiln_slot_lock = PTHREAD_MUTEX_INITIALIZER;

// Slot 0 is never used, so that it can stand for none.
static uint32_t slot_count = 1, first_free;

static uint32_t find_free_slot(void) {
    if (first_free) {
        uint32_t number = first_free;
        first_free = kiln_slot(number)->next_free;
        return number;
    }
    if (slot_count == SLOTS_IN_CHUNK * SLOT_CHUNKS)
        return 0;
    if (!kiln_slot(slot_count)) {
        Slot *chunk = calloc(SLOTS_IN_CHUNK, sizeof *chunk);
        if (!chunk)
            return 0;
        kiln_slot_chunks[slot_count / SLOTS_IN_CHUNK] = chunk;
    }
    return slot_count++;
}

kiln_status kiln_slot_take(const char *call, Device *device, Allocation allocation,
                           kiln_rt_buffer *buffer) {
    pthread_mutex_lock(&kiln_slot_lock);
    uint32_t number = find_free_slot();
    if (number) {
        Slot *slot = kiln_slot(number);
        slot->ownership = allocation.ownership;
        atomic_store_explicit(&slot->device, device, memory_order_relaxed);
        atomic_store_explicit(&slot->low, allocation.low, memory_order_relaxed);
        atomic_store_explicit(&slot->high, allocation.high, memory_order_relaxed);
        atomic_store_explicit(&slot->users, allocation.ownership == OWNED ? 0 : UINT64_MAX,
                              memory_order_relaxed);
        buffer->slot = number;
        buffer->generation = ++slot->generation;
    }
    pthread_mutex_unlock(&kiln_slot_lock);
    return number
               ? KILN_OK
               : kiln_fail(KILN_ERROR_MEMORY, "%s: out of memory for the table of buffers", call);
}

static void end(Slot *slot) {
    slot->generation++;
    atomic_store_explicit(&slot->device, NULL, memory_order_relaxed);
}

static bool end_if_alive(const kiln_rt_buffer *buffer) {
    Slot *slot = kiln_slot(buffer->slot);
    bool alive = slot && slot->device && slot->generation == buffer->generation;
    if (alive)
        end(slot);
    return alive;
}

static Allocation recycle(uint32_t number) {
    Slot *slot = kiln_slot(number);
    // A slot that has run through its generations is retired, or an old buffer could match again.
    if (slot->generation != UINT32_MAX - 1) {
        slot->next_free = first_free;
        first_free = number;
    }
    return (Allocation){slot->ownership, slot->low, slot->high};
}

bool kiln_slot_release(const kiln_rt_buffer *buffer, Allocation *allocation) {
    pthread_mutex_lock(&kiln_slot_lock);
    bool alive = end_if_alive(buffer);
    if (alive)
        *allocation = recycle(buffer->slot);
    pthread_mutex_unlock(&kiln_slot_lock);
    return alive;
}

bool kiln_slot_end(const kiln_rt_buffer *buffer) {
    pthread_mutex_lock(&kiln_slot_lock);
    bool alive = end_if_alive(buffer);
    pthread_mutex_unlock(&kiln_slot_lock);
    return alive;
}

void kiln_slot_recycle(uint32_t number) {
    pthread_mutex_lock(&kiln_slot_lock);
    recycle(number);
    pthread_mutex_unlock(&kiln_slot_lock);
}

void kiln_slots_drop_user(const kiln_queue *queue) {
    pthread_mutex_lock(&kiln_slot_lock);
    for (uint32_t number = 1; number < slot_count; number++) {
        Slot *slot = kiln_slot(number);
        if (slot->device == queue->device && slot->ownership == OWNED)
            slot->users &= ~queue->bit;
    }
    pthread_mutex_unlock(&kiln_slot_lock);
}

bool kiln_slot_release_next(const Device *device, uint32_t *cursor, Allocation *allocation) {
    bool found = false;
    pthread_mutex_lock(&kiln_slot_lock);
    while (!found && ++*cursor < slot_count) {
        found = kiln_slot(*cursor)->device == device;
        if (found) {
            end(kiln_slot(*cursor));
            *allocation = recycle(*cursor);
        }
    }
    pthread_mutex_unlock(&kiln_slot_lock);
    return found;
}

kiln_status kiln_check_alive(const char *call, const char *name, const kiln_rt_buffer *buffer) {
    const Slot *slot = kiln_slot(buffer->slot);
    if (!slot || buffer->generation % 2 == 0 || buffer->generation > slot->generation)
        return REFUSE("%s: `%s` was never allocated; give it memory with kiln_alloc or kiln_wrap",
                      call, name);
    if (buffer->generation != slot->generation)
        return REFUSE("%s: `%s` was freed, by kiln_free or by closing its device's last queue",
                      call, name);
    return KILN_OK;
}

kiln_status kiln_refuse_view(const kiln_queue *queue, const char *call, const char *name,
                             View view) {
    const kiln_rt_buffer *buffer = view.buffer;
    TRY(kiln_check_alive(call, name, buffer));
    const Slot *slot = kiln_slot(buffer->slot);
    const Device *device = slot->device;
    if (device && device != queue->device)
        return REFUSE("%s: `%s` is a buffer of another device: it is on %s, and the queue on %s",
                      call, name, device->info.id, queue->device->info.id);
    return REFUSE("%s: `%s`, with shape %s and strides %s, reaches outside its allocation of "
                  "%" PRIu64 " bytes",
                  call, name, kiln_list_text(buffer->shape, view.rank).chars,
                  kiln_list_text(buffer->strides, view.rank).chars, slot->high - slot->low);
}

kiln_status kiln_check_call(const kiln_queue *queue, const char *call, const char *name, View view,
                            Footprint *footprint) {
    *footprint = (Footprint){0};
    TRY(kiln_require_queue(queue, call));
    if (!view.buffer || view.rank > MAX_RANK || view.element_size == 0)
        return REFUSE("%s: `%s` is null, or of no type that a buffer can have", call, name);
    return kiln_check_view(queue, call, name, view, footprint);
}

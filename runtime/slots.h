// The table of allocations. Buffers are copied by value and addresses are reused, so a buffer names
// its allocation by a slot here and by the generation that the slot had then.
#pragma once

#include "device.h"

typedef enum Ownership { OWNED, BORROWED, ADOPTED } Ownership;

// Launches read the atomic fields without the lock. A generation is odd while its slot is in use.
typedef struct Slot {
    _Atomic uint32_t generation;
    uint32_t next_free;
    Device *_Atomic device;
    _Atomic uint64_t low, high;
    // The bits of the queues that have used it. Only an owned allocation's matter; others have all.
    _Atomic uint64_t users;
    Ownership ownership;
} Slot;

enum { SLOTS_IN_CHUNK = 1024, SLOT_CHUNKS = 16384 };

// Chunks are added, and never moved or freed.
extern Slot *_Atomic kiln_slot_chunks[SLOT_CHUNKS] __attribute__((visibility("hidden")));
extern pthread_mutex_t kiln_slot_lock;

// NULL if there has never been a slot of that number.
static inline Slot *kiln_slot(uint32_t number) {
    if (number >= SLOTS_IN_CHUNK * SLOT_CHUNKS)
        return NULL;
    Slot *chunk =
        atomic_load_explicit(&kiln_slot_chunks[number / SLOTS_IN_CHUNK], memory_order_acquire);
    return chunk ? &chunk[number % SLOTS_IN_CHUNK] : NULL;
}

typedef struct Allocation {
    Ownership ownership;
    uint64_t low, high;
} Allocation;

// Sets the buffer's slot and generation.
kiln_status kiln_slot_take(const char *call, Device *device, Allocation allocation,
                           kiln_rt_buffer *buffer);
// Ends the buffer's allocation and tells what it was. False if it has ended already.
bool kiln_slot_release(const kiln_rt_buffer *buffer, Allocation *allocation);
// The same in two steps, between which the slot still describes the allocation.
bool kiln_slot_end(const kiln_rt_buffer *buffer);
void kiln_slot_recycle(uint32_t number);
// For a queue that is closing, so that its bit can be another's.
void kiln_slots_drop_user(const kiln_queue *queue);
// Ends the device's next allocation from slot *cursor on, which starts at 0. False at the end.
bool kiln_slot_release_next(const Device *device, uint32_t *cursor, Allocation *allocation);

// Says what is wrong with a view that kiln_check_view does not pass.
kiln_status kiln_refuse_view(const kiln_queue *queue, const char *call, const char *name,
                             View view);

// False if the allocation has ended before the queue was known to use it.
static inline bool kiln_add_user(Slot *slot, const kiln_queue *queue, uint32_t generation) {
    if (slot->users & queue->bit)
        return true;
    slot->users |= queue->bit;
    return slot->generation == generation;
}

// Refuses a view unless it lies in a live allocation of the queue's device, and measures it. The
// queue then counts as one of its users.
static inline kiln_status kiln_check_view(const kiln_queue *queue, const char *call,
                                          const char *name, View view, Footprint *footprint) {
    const kiln_rt_buffer *buffer = view.buffer;
    Slot *slot = kiln_slot(buffer->slot);
    if (slot && slot->generation == buffer->generation &&
        atomic_load_explicit(&slot->device, memory_order_relaxed) == queue->device &&
        kiln_add_user(slot, queue, buffer->generation) && kiln_measure(view, footprint) &&
        (footprint->count == 0 ||
         (footprint->low >= atomic_load_explicit(&slot->low, memory_order_relaxed) &&
          footprint->high <= atomic_load_explicit(&slot->high, memory_order_relaxed))))
        return KILN_OK;
    kiln_refuse_view(queue, call, name, view);
    return KILN_ERROR_ARGUMENT;
}

// The same for the arguments of an untyped call, which may be null or of no rank that exists.
kiln_status kiln_check_call(const kiln_queue *queue, const char *call, const char *name, View view,
                            Footprint *footprint);
// Refuses a buffer that was never given memory, or whose memory was freed.
kiln_status kiln_check_alive(const char *call, const char *name, const kiln_rt_buffer *buffer);

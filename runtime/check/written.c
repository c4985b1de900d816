// Keeps a byte for each byte of an allocation, which says whether it has been written.
#include "check/written.h"

#include "slots.h"

#include <string.h>

typedef struct Record {
    _Atomic uint64_t prefix; // so many bytes from the start are known to be written
    uint8_t map[];
} Record;

// Sizes are often whole pages, and a processor stalls on two stores that are whole pages apart.
enum { STAGGER = 2048 };

static uint64_t record_offset(uint64_t size) {
    return (size + sizeof(Record) - 1) / sizeof(Record) * sizeof(Record) + STAGGER;
}

int64_t kiln_written_size(int64_t size) {
    return (int64_t)(record_offset((uint64_t)size) + sizeof(Record)) + size;
}

void kiln_written_start(uint64_t address, int64_t size) {
    Record *record = kiln_pointer_to(address + record_offset((uint64_t)size));
    memset(kiln_pointer_to(address), POISON, (size_t)size);
    atomic_init(&record->prefix, 0);
    memset(record->map, 0, (size_t)size);
}

// NULL for memory that is the program's, and so counts as written.
static Record *record_of(uint32_t number, uint64_t *start) {
    const Slot *slot = number ? kiln_slot(number) : NULL;
    if (!slot || slot->ownership == ADOPTED)
        return NULL;
    *start = slot->low;
    return kiln_pointer_to(slot->low + record_offset(slot->high - slot->low));
}

uint8_t *kiln_written_map(uint32_t slot, Footprint footprint) {
    uint64_t start;
    Record *record = record_of(slot, &start);
    if (!record)
        return NULL;
    uint64_t low = footprint.low - start, high = footprint.high - start, prefix = record->prefix;
    if (high <= prefix)
        return NULL;
    uint64_t from = low > prefix ? low : prefix;
    const uint8_t *gap = memchr(record->map + from, 0, high - from);
    if (from == prefix)
        record->prefix = gap ? (uint64_t)(gap - record->map) : high;
    return gap ? record->map + low : NULL;
}

static void mark(const Transfer *transfer, int rank, uint8_t *to, const uint8_t *from) {
    if (rank == 0 && from)
        memcpy(to, from, (size_t)transfer->run);
    else if (rank == 0)
        memset(to, 1, (size_t)transfer->run);
    for (int64_t i = 0; rank && i < transfer->axes[rank - 1].count; i++)
        mark(transfer, rank - 1, to + i * transfer->axes[rank - 1].to_stride,
             from ? from + i * transfer->axes[rank - 1].from_stride : NULL);
}

void kiln_written_transfer(const Transfer *transfer, bool has_source) {
    uint64_t to_start, from_start;
    Record *to = record_of(transfer->to_slot, &to_start);
    if (!to)
        return;
    Record *from = has_source ? record_of(transfer->from_slot, &from_start) : NULL;
    mark(transfer, transfer->rank, to->map + (transfer->to - to_start),
         from ? from->map + (transfer->from - from_start) : NULL);
    if (from)
        to->prefix = 0;
}

void kiln_rt_clear_unwritten(kiln_queue *queue, const kiln_rt_buffer *buffer) {
    uint64_t start;
    const Slot *slot = kiln_slot(buffer->slot);
    if (queue->device->kind != KILN_RT_CHECK || slot->high == slot->low)
        return;
    const Record *record = record_of(buffer->slot, &start);
    for (uint64_t i = 0; record && i < slot->high - start; i++)
        if (!record->map[i])
            *(uint8_t *)kiln_pointer_to(start + i) = 0;
}

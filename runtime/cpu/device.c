// The CPU device. A call does its work before it returns; only a fault waits to be asked for.
#include "cpu/queue.h"

#include "cpu/processor.h"
#include "fault.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    ALIGNMENT = 256,           // as on a GPU
    SHARED_LIMIT = 227 * 1024, // the most that any GPU has
    HUGE_PAGE = 2 << 20,
};

kiln_status kiln_cpu_open(Device *device, size_t size, kiln_queue **result) {
    CpuQueue *queue = calloc(1, size);
    if (!queue)
        return kiln_fail(KILN_ERROR_MEMORY, "kiln_open: the host is out of memory");
    queue->base.device = device;
    pthread_mutex_init(&queue->turn, NULL);
    queue->base.report = queue->fault.report = &queue->report;
    *result = &queue->base;
    return KILN_OK;
}

static kiln_status open_queue(Device *device, kiln_queue **result) {
    return kiln_cpu_open(device, sizeof(CpuQueue), result);
}

static void close_queue(kiln_queue *base) {
    CpuQueue *queue = (CpuQueue *)base;
    pthread_mutex_destroy(&queue->turn);
    free(queue->scratch.bytes);
    free(queue);
}

static void rest(Device *device) {
    (void)device;
    kiln_pool_stop();
}

void kiln_cpu_after_fork(void) {
    kiln_pool_forget();
    for (kiln_queue *base = kiln_open_queues; base; base = base->next) {
        if (base->device->kind == KILN_RT_GPU)
            continue;
        CpuQueue *queue = (CpuQueue *)base;
        // Another thread was in the middle of a launch, which the child will never finish.
        if (pthread_mutex_trylock(&queue->turn) != 0)
            queue->scratch = (Scratch){0};
        else
            pthread_mutex_unlock(&queue->turn);
        pthread_mutex_init(&queue->turn, NULL);
    }
}

static kiln_status may_wait(kiln_queue *queue, const char *call) {
    (void)queue, (void)call;
    return KILN_OK;
}

static kiln_status wait_for_turn(kiln_queue *base, const char *call) {
    (void)call;
    CpuQueue *queue = kiln_cpu_take_turn(base);
    kiln_notice_fault(base);
    return kiln_cpu_end_turn(queue, KILN_OK);
}

static kiln_status take_fault(kiln_queue *base) {
    CpuQueue *queue = kiln_cpu_take_turn(base);
    kiln_notice_fault(base);
    queue->fault.raised = 0;
    queue->report.messages = NULL;
    return kiln_cpu_end_turn(queue, kiln_deliver_fault(base));
}

static kiln_status allocate(kiln_queue *queue, const char *call, int64_t size, uint64_t *address) {
    (void)queue;
    bool huge = size >= 2 * (int64_t)HUGE_PAGE;
    void *memory;
    if (posix_memalign(&memory, huge ? HUGE_PAGE : ALIGNMENT, (size_t)size) != 0)
        return kiln_fail(KILN_ERROR_MEMORY, "%s: cpu is out of memory for %" PRId64 " bytes", call,
                         size);
    if (huge)
        madvise(memory, (size_t)size / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    *address = (uintptr_t)memory;
    return KILN_OK;
}

static kiln_status release_host(kiln_queue *queue, void *pointer) {
    (void)queue;
    free(pointer);
    return KILN_OK;
}

static kiln_status release(kiln_queue *queue, uint64_t address) {
    return release_host(queue, kiln_pointer_to(address));
}

static void give_back(kiln_queue *queue, uint64_t address) {
    release(queue, address);
}

static kiln_status allocate_host(kiln_queue *queue, int64_t size, void **pointer) {
    uint64_t address = 0;
    TRY(allocate(queue, "kiln_alloc_host", size, &address));
    *pointer = kiln_pointer_to(address);
    return KILN_OK;
}

// The kernel reads the byte for us, so that a GPU's memory is an error and not a crash. Where a
// sandbox forbids the call, the caller is trusted.
static bool is_readable(uint64_t address) {
    char byte;
    struct iovec here = {&byte, 1}, there = {kiln_pointer_to(address), 1};
    return syscall(SYS_process_vm_readv, getpid(), &here, 1UL, &there, 1UL, 0UL) == 1 ||
           errno != EFAULT;
}

static kiln_status adopt(kiln_queue *queue, Footprint footprint) {
    if (is_readable(footprint.low) && is_readable(footprint.high - 1))
        return KILN_OK;
    return REFUSE("kiln_wrap: %s cannot reach [%#" PRIx64 ", %#" PRIx64
                  "): it is not all host memory",
                  queue->device->info.id, footprint.low, footprint.high);
}

typedef struct Pattern {
    const void *bytes;
    size_t size;
} Pattern;

static void repeat(char *to, size_t size, const Pattern *pattern) {
    if (pattern->size == 1) {
        memset(to, *(const unsigned char *)pattern->bytes, size);
        return;
    }
    memcpy(to, pattern->bytes, pattern->size);
    // Doubles what is written, until that would no longer be read from the nearest cache.
    for (size_t done = pattern->size, step = done; done < size;) {
        size_t part = step < size - done ? step : size - done;
        memcpy(to + done, to, part);
        done += part;
        if (step < 8192)
            step = done;
    }
}

// Copies each run within the innermost `rank` axes, or with a pattern fills it.
static void walk(const Transfer *transfer, int rank, uint64_t to, uint64_t from,
                 const Pattern *pattern) {
    if (rank > 0) {
        struct TransferAxis axis = transfer->axes[rank - 1];
        for (int64_t i = 0; i < axis.count; i++)
            walk(transfer, rank - 1, to + (uint64_t)(i * axis.to_stride),
                 from + (uint64_t)(i * axis.from_stride), pattern);
    } else if (pattern) {
        repeat(kiln_pointer_to(to), (size_t)transfer->run, pattern);
    } else {
        // A wrapped buffer may be the very memory that is uploaded to it.
        memmove(kiln_pointer_to(to), kiln_pointer_to(from), (size_t)transfer->run);
    }
}

static kiln_status copy(kiln_queue *base, const Transfer *transfer, Direction direction) {
    (void)direction;
    CpuQueue *queue = kiln_cpu_take_turn(base);
    walk(transfer, transfer->rank, transfer->to, transfer->from, NULL);
    return kiln_cpu_end_turn(queue, KILN_OK);
}

static kiln_status fill(kiln_queue *base, const Transfer *transfer, const void *pattern,
                        uint32_t pattern_size) {
    CpuQueue *queue = kiln_cpu_take_turn(base);
    walk(transfer, transfer->rank, transfer->to, 0, &(Pattern){pattern, pattern_size});
    return kiln_cpu_end_turn(queue, KILN_OK);
}

static kiln_status launch(kiln_queue *base, const kiln_rt_kernel *kernel,
                          const kiln_rt_launch *launch, kiln_rt_block *block) {
    const kiln_device_info *info = &base->device->info;
    if (!kernel->worker)
        return kiln_fail(KILN_ERROR_UNSUPPORTED, "%s: its object has no code for the CPU",
                         kernel->name);
    if (kernel->code->cpu_level > (uint32_t)info->capability)
        return kiln_fail(KILN_ERROR_UNSUPPORTED,
                         "%s: its CPU code needs x86-64-v%u, but this processor (%s) has "
                         "x86-64-v%d; build module %s with a lower --cpu",
                         kernel->name, kernel->code->cpu_level, info->name, info->capability,
                         kernel->code->module);
    if (launch->items <= 0)
        return KILN_OK;
    Job job = {kernel->worker, block, launch->items, launch->scratch,
               kernel->cost ? kernel->cost : 1};
    CpuQueue *queue = kiln_cpu_take_turn(base);
    block->fault = &queue->fault;
    if (queue->fault.raised || base->history.is_spoiled ||
        kiln_pool_run(&job, info->processors, &queue->scratch))
        return kiln_cpu_end_turn(queue, KILN_OK);
    return kiln_cpu_end_turn(queue,
                             kiln_fail(KILN_ERROR_MEMORY,
                                       "%s: %s is out of memory for a block's %" PRId64 " bytes",
                                       kernel->name, info->id, launch->scratch));
}

const Backend kiln_cpu_backend = {
    .open = open_queue,
    .close = close_queue,
    .rest = rest,
    .may_wait = may_wait,
    .wait = wait_for_turn,
    .take_fault = take_fault,
    .allocate = allocate,
    .release = release,
    .borrow = allocate,
    .give_back = give_back,
    .allocate_host = allocate_host,
    .release_host = release_host,
    .adopt = adopt,
    .copy = copy,
    .fill = fill,
    .launch = launch,
};

Device *kiln_cpu_device(void) {
    static Device device = {.backend = &kiln_cpu_backend,
                            .kind = KILN_RT_CPU,
                            .info.id = "cpu",
                            .shared_limit = SHARED_LIMIT};
    if (!device.info.processors) {
        kiln_processor_name(device.info.name, sizeof device.info.name);
        device.info.memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
        device.info.capability = kiln_processor_level();
    }
    if (device.queue_count == 0)
        device.info.processors = kiln_processor_count();
    return &device;
}

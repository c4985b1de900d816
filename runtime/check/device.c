// The check device: the CPU device, with a record of what has been written and a checker for each
// queue.
#include "check/checker.h"
#include "check/written.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static kiln_status open_queue(Device *device, kiln_queue **queue) {
    return kiln_cpu_open(device, sizeof(Checker), queue);
}

static void close_queue(kiln_queue *queue) {
    free(((Checker *)queue)->cells);
    kiln_cpu_backend.close(queue);
}

// The pool's threads are the CPU device's, which may still be using them.
static void rest(Device *device) {
    (void)device;
}

static kiln_status allocate(kiln_queue *queue, const char *call, int64_t size, uint64_t *address) {
    // This device touches every page at once, so it cannot leave it to the system to overcommit.
    if (size > queue->device->info.memory / 2 ||
        kiln_cpu_backend.allocate(queue, call, kiln_written_size(size), address) != KILN_OK)
        return kiln_fail(KILN_ERROR_MEMORY, "%s: check is out of memory for %" PRId64 " bytes",
                         call, size);
    kiln_written_start(*address, size);
    return KILN_OK;
}

static kiln_status copy(kiln_queue *queue, const Transfer *transfer, Direction direction) {
    kiln_cpu_take_turn(queue);
    kiln_written_transfer(transfer, true);
    kiln_cpu_end_turn((CpuQueue *)queue, KILN_OK);
    return kiln_cpu_backend.copy(queue, transfer, direction);
}

static kiln_status fill(kiln_queue *queue, const Transfer *transfer, const void *pattern,
                        uint32_t pattern_size) {
    kiln_cpu_take_turn(queue);
    kiln_written_transfer(transfer, false);
    kiln_cpu_end_turn((CpuQueue *)queue, KILN_OK);
    return kiln_cpu_backend.fill(queue, transfer, pattern, pattern_size);
}

static kiln_status launch(kiln_queue *queue, const kiln_rt_kernel *kernel,
                          const kiln_rt_launch *launch, kiln_rt_block *block) {
    if (kernel->worker == kiln_check_run)
        return kiln_cpu_backend.launch(queue, kernel, launch, block);
    return kiln_fail(KILN_ERROR_UNSUPPORTED,
                     "%s: its object has no code for the check device; build module %s with "
                     "--sanitize",
                     kernel->name, kernel->code->module);
}

Device *kiln_check_device(void) {
    static Backend backend;
    static Device device;
    if (device.backend)
        return &device;
    backend = kiln_cpu_backend;
    backend.open = open_queue;
    backend.close = close_queue;
    backend.rest = rest;
    backend.allocate = backend.borrow = allocate;
    backend.copy = copy;
    backend.fill = fill;
    backend.launch = launch;
    const Device *cpu = kiln_cpu_device();
    device = (Device){&backend, KILN_RT_CHECK, cpu->info, cpu->shared_limit};
    memcpy(device.info.id, "check", sizeof "check");
    device.info.processors = 1;
    return &device;
}

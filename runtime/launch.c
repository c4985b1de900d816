// The checks that every stub makes on its buffers and its geometry. After a thread's first call
// on a queue, they take no lock and allocate nothing.
#include "fault.h"
#include "overlap.h"
#include "slots.h"

#include <inttypes.h>
#include <string.h>

static View view_of(const kiln_rt_parameter *parameter, const void *const *arguments) {
    return (View){arguments[parameter->position], parameter->rank, parameter->element_size};
}

static kiln_status refuse_layout(const char *call, const kiln_rt_parameter *parameter, View view,
                                 const char *problem) {
    return REFUSE("%s: `%s`, with shape %s and strides %s, %s", call, parameter->name,
                  kiln_list_text(view.buffer->shape, view.rank).chars,
                  kiln_list_text(view.buffer->strides, view.rank).chars, problem);
}

// For a view with elements.
static kiln_status check_layout(const char *call, const kiln_rt_parameter *parameter, View view) {
    const kiln_rt_buffer *buffer = view.buffer;
    if (buffer->address & (parameter->element_alignment - 1))
        return REFUSE("%s: `%s` is at %#" PRIx64 ", but its elements must be aligned to %u bytes",
                      call, parameter->name, buffer->address, parameter->element_alignment);
    if (view.rank == 0 || (view.rank == 1 && buffer->strides[0] == 1))
        return KILN_OK;
    if (!(parameter->flags & KILN_RT_STRIDED)) {
        uint32_t last = view.rank - 1;
        if (buffer->shape[last] > 1 && buffer->strides[last] != 1)
            return refuse_layout(call, parameter, view,
                                 "is not dense in its last axis; declare it `strided`, or copy it");
        for (uint32_t axis = 0; axis < last; axis++)
            if (buffer->shape[axis] > 1 && buffer->strides[axis] < 0)
                return refuse_layout(call, parameter, view,
                                     "runs backwards; declare it `strided`, or copy it");
    }
    if ((parameter->flags & KILN_RT_WRITTEN) && kiln_self_overlap(view) != OVERLAP_NO)
        return refuse_layout(call, parameter, view, "is written but may overlap itself");
    return KILN_OK;
}

// For two buffers whose footprints meet.
static kiln_status check_pair(const kiln_rt_signature *signature, const void *const *arguments,
                              const Footprint *footprints, uint32_t i, uint32_t j) {
    const kiln_rt_parameter *first = &signature->buffers[i], *second = &signature->buffers[j];
    if (!((first->flags | second->flags) & KILN_RT_WRITTEN))
        return KILN_OK;
    View a = view_of(first, arguments), b = view_of(second, arguments);
    const char *written = second->flags & KILN_RT_WRITTEN ? second->name : first->name;
    if (kiln_is_identical(a, b)) {
        if ((first->may_equal && first->may_equal[j]) ||
            (second->may_equal && second->may_equal[i]))
            return KILN_OK;
        return REFUSE("%s: `%s` and `%s` overlap: they are the same view, at %#" PRIx64
                      ", and `%s` is written. If that is safe, list `overlap: [[%s, %s]]`",
                      signature->name, first->name, second->name, a.buffer->address, written,
                      first->name, second->name);
    }
    Overlap overlap = kiln_overlap(a, footprints[i], b, footprints[j]);
    if (overlap == OVERLAP_NO)
        return KILN_OK;
    return REFUSE("%s: `%s` and `%s` %s, and `%s` is written: they lie in [%#" PRIx64 ", %#" PRIx64
                  ") and [%#" PRIx64 ", %#" PRIx64 ")",
                  signature->name, first->name, second->name,
                  overlap == OVERLAP_YES ? "overlap" : "may overlap", written, footprints[i].low,
                  footprints[i].high, footprints[j].low, footprints[j].high);
}

kiln_status kiln_rt_admit(kiln_queue *queue, const kiln_rt_signature *signature,
                          const void *const *arguments, uint32_t *device) {
    TRY(kiln_require_queue(queue, signature->name));
    Footprint footprints[signature->buffer_count + 1];
    for (uint32_t j = 0; j < signature->buffer_count; j++) {
        const kiln_rt_parameter *parameter = &signature->buffers[j];
        View view = view_of(parameter, arguments);
        TRY(kiln_check_view(queue, signature->name, parameter->name, view, &footprints[j]));
        if (footprints[j].count == 0)
            continue;
        TRY(check_layout(signature->name, parameter, view));
        for (uint32_t i = 0; i < j; i++)
            if (footprints[i].low < footprints[j].high && footprints[j].low < footprints[i].high)
                TRY(check_pair(signature, arguments, footprints, i, j));
    }
    *device = queue->device->kind;
    return KILN_OK;
}

// The same on every GPU that CUDA 12 supports.
enum { MAX_THREADS = 1024 };
static const int64_t grid_limits[3] = {INT32_MAX, 65535, 65535};
static const int64_t block_limits[3] = {MAX_THREADS, MAX_THREADS, 64};

static kiln_status check_geometry(const Device *device, const kiln_rt_kernel *kernel,
                                  const kiln_rt_launch *launch) {
    for (int axis = 0; axis < 3; axis++) {
        if (launch->grid[axis] < 0 || launch->grid[axis] > grid_limits[axis])
            return REFUSE("%s: the grid has %" PRId64 " blocks in %c, but %s allows 0 to %" PRId64,
                          kernel->name, launch->grid[axis], 'x' + axis, device->info.id,
                          grid_limits[axis]);
        if (launch->block[axis] < 1 || launch->block[axis] > block_limits[axis])
            return REFUSE("%s: a block has %" PRId64 " threads in %c, but %s allows 1 to %" PRId64,
                          kernel->name, launch->block[axis], 'x' + axis, device->info.id,
                          block_limits[axis]);
    }
    int64_t threads = launch->block[0] * launch->block[1] * launch->block[2];
    if (threads > MAX_THREADS)
        return REFUSE("%s: a block of %s has %" PRId64 " threads, but %s allows %d", kernel->name,
                      kiln_list_text(launch->block, 3).chars, threads, device->info.id,
                      MAX_THREADS);
    if (launch->shared < 0 || launch->shared > device->shared_limit - kernel->fixed_shared)
        return REFUSE("%s: a block needs %" PRIu64
                      " bytes of shared memory, but %s allows %" PRId64,
                      kernel->name, (uint64_t)launch->shared + kernel->fixed_shared,
                      device->info.id, device->shared_limit);
    return KILN_OK;
}

static bool is_empty(const int64_t grid[3]) {
    return (grid[0] == 0 || grid[1] == 0 || grid[2] == 0) && (grid[0] | grid[1] | grid[2]) >= 0;
}

static kiln_status start_phases(kiln_queue *queue, const kiln_rt_kernel *kernel,
                                const kiln_rt_launch *launch, kiln_rt_block *block) {
    const Backend *backend = queue->device->backend;
    uint64_t scratch = 0;
    if (launch->scratch_at) {
        TRY(backend->borrow(queue, kernel->name, launch->scratch, &scratch));
        memcpy((char *)block + launch->scratch_at, &scratch, sizeof scratch);
    }
    kiln_status status = KILN_OK;
    for (int64_t phase = 0; phase < launch->phases && status == KILN_OK; phase++) {
        memcpy((char *)block + launch->phase_at, &phase, sizeof phase);
        status = backend->launch(queue, kernel, launch, block);
    }
    if (scratch)
        backend->give_back(queue, scratch);
    return status;
}

kiln_status kiln_rt_start(kiln_queue *queue, const kiln_rt_kernel *kernel,
                          const kiln_rt_launch *launch, kiln_rt_block *block) {
    if (is_empty(launch->grid))
        return KILN_OK;
    TRY(check_geometry(queue->device, kernel, launch));
    Listener *listener;
    TRY(kiln_listen(queue, kernel->name, &listener));
    kiln_note_launch(queue, listener);
    if (launch->phases > 1)
        return start_phases(queue, kernel, launch, block);
    return queue->device->backend->launch(queue, kernel, launch, block);
}

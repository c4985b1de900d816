// The scratch memory of pipelines, and the copies that they fall back on.
#include "device.h"
#include "overlap.h"
#include "slots.h"

#include <string.h>

// Up to this much is kept until the pipeline ends, so that a loop borrows it only once.
enum { KEPT_BYTES = 256 << 10 };

kiln_status kiln_rt_hold(kiln_queue *queue, const char *name, kiln_rt_scratch *scratch,
                         const kiln_rt_buffer *like, uint32_t rank, uint32_t element_size) {
    kiln_rt_buffer view = {0};
    TRY(kiln_make_dense(name, &view, rank, element_size, like->shape));
    int64_t size = element_size;
    for (uint32_t axis = 0; axis < rank; axis++)
        size *= view.shape[axis];
    kiln_rt_buffer *memory = &scratch->memory;
    if (!memory->slot || memory->shape[0] < size) {
        kiln_rt_give_back(queue, memory);
        memory->shape[0] = size;
        TRY(kiln_rt_borrow(queue, name, memory, 1, 1));
    }
    view.address = memory->address;
    view.slot = memory->slot;
    view.generation = memory->generation;
    scratch->view = view;
    return KILN_OK;
}

kiln_status kiln_rt_release(kiln_queue *queue, kiln_rt_scratch *scratch) {
    if (scratch->memory.shape[0] > KEPT_BYTES)
        kiln_rt_give_back(queue, &scratch->memory);
    return KILN_OK;
}

void kiln_rt_finish(kiln_queue *queue, kiln_rt_scratch *scratch, uint32_t count) {
    while (count-- > 0)
        if (scratch[count].memory.slot)
            kiln_rt_give_back(queue, &scratch[count].memory);
}

kiln_status kiln_rt_add_note(kiln_status status, const char *note) {
    // A fault belongs to an earlier launch, and says so itself.
    return status == KILN_ERROR_FAULT ? status : kiln_fail(status, "%s%s", kiln_error(), note);
}

static kiln_status copy_to_scratch(kiln_queue *queue, const char *name, kiln_rt_scratch *scratch,
                                   View from) {
    TRY(kiln_rt_hold(queue, name, scratch, from.buffer, from.rank, from.element_size));
    return kiln_untyped_copy(queue, &scratch->view, from.buffer, from.rank, from.element_size);
}

// Gives `to` the strides that reach the elements of `from` in row-major order, if there are any.
// The shapes have the same number of elements, which is not 0.
static bool find_strides(kiln_rt_buffer *to, uint32_t rank, View from) {
    const kiln_rt_buffer *old = from.buffer;
    uint32_t old_axis = from.rank;
    int64_t left = 1, stride = 1; // of the run of evenly spaced elements that is being dealt out
    for (uint32_t axis = rank; axis-- > 0;) {
        while (left % to->shape[axis] != 0) {
            old_axis--;
            if (old->shape[old_axis] == 1)
                continue;
            if (left == 1)
                stride = old->strides[old_axis];
            else if (old->strides[old_axis] != stride * left)
                return false;
            left *= old->shape[old_axis];
        }
        if (to->shape[axis] > 1 && (axis == rank - 1 ? stride != 1 : stride < 0))
            return false;
        to->strides[axis] = stride;
        stride *= to->shape[axis];
        left /= to->shape[axis];
    }
    return true;
}

kiln_status kiln_rt_arrange(kiln_queue *queue, const char *name, kiln_rt_scratch *scratch,
                            const kiln_rt_buffer *from, uint32_t rank, uint32_t element_size,
                            const kiln_rt_buffer *like, uint32_t new_rank, uint32_t may_copy) {
    View source = {from, rank, element_size};
    kiln_rt_buffer view = *from;
    Footprint before, after;
    TRY(kiln_make_dense(name, &view, new_rank, element_size, like->shape));
    if (!kiln_measure(source, &before) ||
        !kiln_measure((View){&view, new_rank, element_size}, &after) || before.count != after.count)
        return REFUSE("%s: the shape %s does not hold the elements of the shape %s", name,
                      kiln_list_text(like->shape, new_rank).chars,
                      kiln_list_text(from->shape, rank).chars);
    if (before.count == 0 || find_strides(&view, new_rank, source)) {
        scratch->view = view;
        return KILN_OK;
    }
    if (!may_copy)
        return REFUSE("%s: a buffer with shape %s and strides %s has gaps, so it cannot be viewed "
                      "in the shape %s",
                      name, kiln_list_text(from->shape, rank).chars,
                      kiln_list_text(from->strides, rank).chars,
                      kiln_list_text(like->shape, new_rank).chars);
    TRY(copy_to_scratch(queue, name, scratch, source));
    return kiln_make_dense(name, &scratch->view, new_rank, element_size, like->shape);
}

kiln_status kiln_rt_put_back(kiln_queue *queue, const kiln_rt_buffer *to,
                             const kiln_rt_buffer *arranged, uint32_t rank, uint32_t element_size) {
    return arranged->address == to->address
               ? KILN_OK
               : kiln_untyped_copy(queue, to, arranged, rank, element_size);
}

kiln_status kiln_rt_separate(kiln_queue *queue, const char *name, kiln_rt_scratch *scratch,
                             const kiln_rt_buffer *from, uint32_t rank, uint32_t element_size,
                             const kiln_rt_buffer *written, uint32_t written_rank,
                             uint32_t written_size, uint32_t may_equal) {
    View source = {from, rank, element_size}, target = {written, written_rank, written_size};
    Footprint read_print, written_print;
    scratch->view = *from;
    if (!kiln_measure(source, &read_print) || !kiln_measure(target, &written_print) ||
        read_print.low >= written_print.high || written_print.low >= read_print.high ||
        (may_equal && kiln_is_identical(source, target)) ||
        kiln_overlap(source, read_print, target, written_print) == OVERLAP_NO)
        return KILN_OK;
    return copy_to_scratch(queue, name, scratch, source);
}

// Puts what the check device finds into words.
#include "check/checker.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const verbs[] = {"reads", "writes", "atomically reads", "atomically writes"};
static const char *const nouns[] = {"read", "write", "atomic read", "atomic write"};

__attribute__((format(printf, 2, 3))) static void say(Checker *checker, const char *format, ...) {
    size_t length = strlen(checker->finding);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(checker->finding + length, FINDING_SIZE - length, format, arguments);
    va_end(arguments);
}

static const kiln_rt_site *site_of(const Checker *checker, uint32_t site) {
    return &checker->given.manifest->sites[site];
}

static void begin(Checker *checker, uint32_t site) {
    checker->finding[0] = '\0';
    say(checker, "%s: ", site_of(checker, site)->place);
}

static void end_first_line(Checker *checker, uint32_t site) {
    say(checker, "; in %s%s", checker->given.kernel->name, site_of(checker, site)->calls);
}

static void raise_finding(Checker *checker) {
    checker->unwritten_read = 0;
    checker->queue.fault.raised = 1;
    checker->queue.report.number = 0;
    checker->queue.report.messages = checker->finding;
}

static bool is_first(const Checker *checker) {
    return !kiln_checker_stopped(checker) && !checker->unwritten_read;
}

static void say_coordinates(Checker *checker, uint64_t number, const int64_t *extents) {
    uint64_t width = (uint64_t)extents[0], height = (uint64_t)extents[1];
    say(checker, "(%" PRIu64 ", %" PRIu64 ", %" PRIu64 ")", number % width, number / width % height,
        number / width / height);
}

// The index on one axis of the element with this row-major number.
static uint64_t index_on(uint32_t axis, uint64_t number, const int64_t *extents, uint32_t rank) {
    while (--rank > axis)
        number /= (uint64_t)extents[rank];
    return number % (uint64_t)extents[axis];
}

static void say_thread(Checker *checker, uint64_t block, uint32_t thread) {
    const Inspection *given = &checker->given;
    uint32_t rank = given->manifest->index_count;
    for (uint32_t axis = 0; axis < rank; axis++)
        say(checker, "%s%s = %" PRIu64, axis ? ", " : "index ", given->manifest->indices[axis].name,
            index_on(axis, block, given->sizes, rank) * given->manifest->indices[axis].step);
    if (rank)
        return;
    say(checker, "thread ");
    say_coordinates(checker, thread, given->launch->block);
    say(checker, " of block ");
    say_coordinates(checker, block, given->launch->grid);
}

static void say_doer(Checker *checker, Stamp stamp) {
    say_thread(checker, kiln_order_block_of(&checker->order, stamp), stamp_thread(stamp));
}

// Takes the axes by falling stride, which is exact for any view that does not overlap itself.
static void find_indices(const kiln_rt_buffer *buffer, uint32_t rank, int64_t element,
                         int64_t *indices) {
    unsigned done = 0;
    for (uint32_t round = 0; round < rank; round++) {
        uint32_t axis = rank;
        for (uint32_t i = 0; i < rank; i++)
            if (!(done >> i & 1) &&
                (axis == rank || llabs(buffer->strides[i]) > llabs(buffer->strides[axis])))
                axis = i;
        done |= 1U << axis;
        int64_t stride = llabs(buffer->strides[axis]), last = buffer->shape[axis] - 1;
        int64_t steps = stride && element / stride < last ? element / stride : stride ? last : 0;
        element -= steps * stride;
        indices[axis] = buffer->strides[axis] < 0 ? last - steps : steps;
    }
}

static void say_element(const Area *area, size_t offset) {
    Checker *checker = area->checker;
    const kiln_rt_array *array = area->array;
    uint64_t element = offset / array->element_size;
    int64_t indices[MAX_RANK] = {0};
    if (!area->is_shared)
        find_indices(checker->given.arguments[array->position], array->rank, (int64_t)element,
                     indices);
    say(checker, "%s`%s", area->is_shared ? "shared " : "", array->name);
    for (uint32_t axis = 0; axis < array->rank; axis++)
        say(checker, "%s%" PRIu64, axis ? ", " : "[",
            area->is_shared
                ? index_on(axis, element, &checker->given.sizes[array->position + 1], array->rank)
                : (uint64_t)indices[axis]);
    say(checker, "%s`", array->rank ? "]" : "");
    if (offset % array->element_size)
        say(checker, ", at byte %zu", offset % array->element_size);
}

static const char *remedy(const Checker *checker, Stamp earlier, Stamp now) {
    if (checker->is_over)
        return "indices run in any order: give each its own elements, or use atomics for both";
    if (earlier < checker->order.block_start)
        return "between blocks, use atomics for both, or put mem_fence() both before the atomic "
               "that signals and after the one that sees the signal";
    if (stamp_thread(earlier) / WARP == stamp_thread(now) / WARP)
        return "even in a warp, put sub_group_barrier() or barrier() between them, or use atomics "
               "for both";
    return "put barrier() between them, or use atomics for both";
}

void kiln_report_race(const Area *area, size_t offset, Stamp earlier, Stamp now) {
    Checker *checker = area->checker;
    bool explains = checker->unwritten_read && (now & TOUCH_WRITE) &&
                    stamp_site(earlier) == stamp_site(checker->unwritten_read);
    if (kiln_order_failed(&checker->order) || kiln_checker_stopped(checker) ||
        (checker->unwritten_read && !explains))
        return;
    begin(checker, stamp_site(now));
    say(checker, "data race on ");
    say_element(area, offset);
    say(checker, ": ");
    say_doer(checker, now);
    say(checker, " %s it, in no order with the %s by ", verbs[stamp_touch(now)],
        nouns[stamp_touch(earlier)]);
    say_doer(checker, earlier);
    end_first_line(checker, stamp_site(now));
    const kiln_rt_site *other = site_of(checker, stamp_site(earlier));
    say(checker, "\n%s: note: that %s is here%s\nnote: %s", other->place,
        nouns[stamp_touch(earlier)], other->calls, remedy(checker, earlier, now));
    raise_finding(checker);
}

void kiln_hold_unwritten(const Area *area, size_t offset, Stamp now) {
    Checker *checker = area->checker;
    if (!is_first(checker))
        return;
    checker->unwritten_read = now;
    begin(checker, stamp_site(now));
    say(checker, "read of unwritten memory: ");
    say_doer(checker, now);
    say(checker, " %s ", stamp_touch(now) == TOUCH_ATOMIC_WRITE ? "atomically updates" : "reads");
    say_element(area, offset);
    say(checker, ", which %s",
        area->is_shared ? "no thread of its block has written" : "nothing has written");
    end_first_line(checker, stamp_site(now));
}

// It came before any fault that the kernel itself has raised since.
void kiln_report_held(Checker *checker) {
    if (checker->unwritten_read)
        raise_finding(checker);
}

static const char *pause_name(uint8_t kind) {
    return kind < KILN_RT_YIELD ? "barrier" : "warp operation";
}

static void say_false_witness(Checker *checker, uint32_t thread, uint32_t other) {
    const Testimony *first = &checker->testimony[thread], *second = &checker->testimony[other];
    Stamp block = checker->order.block_start;
    if (first->vouched_in != block || second->vouched_in != block ||
        first->vouched_site != second->vouched_site || first->vouched_bits == second->vouched_bits)
        return;
    const kiln_rt_site *site = site_of(checker, first->vouched_site);
    say(checker, "\n%s: note: this value is not uniform: the two threads differ in it%s",
        site->place, site->calls);
}

void kiln_report_divergence(Checker *checker, const kiln_rt_team *team, const uint8_t *kinds,
                            uint32_t thread, uint32_t other) {
    uint32_t pause = team->state[thread] & ~KILN_RT_READY, elsewhere = team->state[other];
    if (!is_first(checker)) {
        kiln_report_held(checker);
        return;
    }
    begin(checker, pause);
    say(checker, "not every %s reaches this %s: ", kinds[pause] < KILN_RT_YIELD ? "thread" : "lane",
        pause_name(kinds[pause]));
    say_thread(checker, checker->order.block, thread);
    say(checker, " waits here, but ");
    say_thread(checker, checker->order.block, other);
    say(checker, elsewhere ? " waits at another place" : " went past it, to the end of the kernel");
    end_first_line(checker, pause);
    if (elsewhere)
        say(checker, "\n%s: note: it waits at this %s%s", site_of(checker, elsewhere)->place,
            pause_name(kinds[elsewhere]), site_of(checker, elsewhere)->calls);
    say_false_witness(checker, thread, other);
    if (!elsewhere)
        say(checker, "\nnote: only a thread that leaves by `return` need not come");
    raise_finding(checker);
}

void kiln_report_stall(Checker *checker, uint32_t pause, uint32_t thread) {
    if (!is_first(checker)) {
        kiln_report_held(checker);
        return;
    }
    begin(checker, pause);
    say(checker, "endless wait: ");
    say_thread(checker, checker->order.block, thread);
    say(checker, " keeps coming here, and nothing in its block changes any more");
    end_first_line(checker, pause);
    say(checker,
        "\nnote: a block may wait only on blocks that have started, and later ones may not "
        "have");
    raise_finding(checker);
}

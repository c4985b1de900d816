// What the runtime's tests share: checks on statuses, and a kernel made by hand.
#pragma once

#include "mock_driver.h"

#include <criterion/criterion.h>
#include <kiln.h>
#include <stdatomic.h>
#include <string.h>

#define OK(call) cr_assert_eq((call), KILN_OK, "%s", kiln_error())

#define FAILS(status, call, words)                                                                 \
    do {                                                                                           \
        cr_assert_eq((call), status, "%s", kiln_error());                                          \
        cr_assert(strstr(kiln_error(), words), "no \"%s\" in: %s", words, kiln_error());           \
    } while (0)
#define REFUSED(call, words) FAILS(KILN_ERROR_ARGUMENT, call, words)

// Adds 1 to counts[i] for each item i, and faults at `bad`. On the mock it does so for all items.
typedef struct Tally {
    kiln_rt_block block;
    uint64_t counts;
    int64_t items, bad;
} Tally;

extern kiln_rt_code tally_code;
extern kiln_rt_kernel tally_kernel;

kiln_queue *open_or_fail(const char *device);
// What a stub does, with no fault if `bad` is -1.
kiln_status tally(kiln_queue *queue, kiln_i32_1d counts, int64_t bad);
// Starts it with no items, to try a geometry.
kiln_status start_with(kiln_queue *queue, kiln_rt_launch launch);
int count_threads(void);

// libkiln's calls of the allocator, of pthread_create and of dlopen come through support.c.
typedef struct Host {
    long calls, fail_at; // the call to fail, in a count of allocations and thread starts
    bool has_no_driver;
} Host;
extern _Thread_local Host host;
extern atomic_long host_blocks; // allocated and not freed

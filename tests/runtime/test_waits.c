// Faults and frees on a GPU whose work is late: the mock's launches are held back, and run when a
// test says, as a real GPU's or a graph's would be.
#include "support.h"

#include <pthread.h>

static kiln_queue *first, *second;
static kiln_i32_1d counts;
static void (*run_on_mock)(const char *entry, void *block);

static void set_up(void) {
    first = open_or_fail("cuda");
    second = open_or_fail("cuda");
    OK(kiln_alloc(first, &counts, 4));
    run_on_mock = mock.kernel;
    tally_kernel.may_stop = true;
}

// Criterion leaks when a test has an earlier deadline than one that is running, such as a
// failure's.
TestSuite(waits, .init = set_up, .timeout = 200);

static Tally held;

static void hold(const char *entry, void *block) {
    (void)entry;
    held = *(Tally *)block;
}

static void launch_late(kiln_queue *queue, int64_t bad) {
    mock.kernel = hold;
    OK(tally(queue, counts, bad));
    mock.kernel = run_on_mock;
}

static void capture(kiln_queue *queue, int64_t bad) {
    mock.capturing = kiln_queue_stream(queue);
    launch_late(queue, bad);
    mock.capturing = NULL;
    cr_assert(!mock.capture_spoiled);
}

static void run_held(void) {
    run_on_mock("tally", &held);
}

static kiln_event *recorded(kiln_queue *queue) {
    static kiln_event *events[8];
    static int count;
    OK(kiln_event_create(queue, &events[count]));
    OK(kiln_event_record(queue, events[count]));
    return events[count++];
}

Test(waits, carry_a_late_fault_to_what_comes_after_it_only) {
    kiln_queue *third = open_or_fail("cuda:1");
    kiln_event *before = recorded(first);
    launch_late(first, 2);
    OK(kiln_wait_event(second, before));
    kiln_event *still_before = recorded(second);
    OK(kiln_wait_event(second, recorded(first)));
    kiln_event *after = recorded(second);
    OK(kiln_wait_event(third, after));
    run_held();
    FAILS(KILN_ERROR_FAULT, kiln_sync(third), "item 2");
    OK(kiln_sync(third));
    FAILS(KILN_ERROR_FAULT, kiln_close(first), "item 2");
    FAILS(KILN_ERROR_FAULT, kiln_sync(second), "item 2");
    FAILS(KILN_ERROR_FAULT, kiln_event_sync(after), "item 2");
    OK(kiln_event_sync(before));
    OK(kiln_event_sync(still_before));
    OK(kiln_event_sync(recorded(second)));
}

Test(waits, hear_of_a_replay_on_any_stream_even_after_its_queue_has_closed) {
    capture(first, 3);
    OK(kiln_sync(first));
    kiln_event *event = recorded(second);
    run_held();
    FAILS(KILN_ERROR_FAULT, kiln_event_sync(event), "item 3");
    FAILS(KILN_ERROR_FAULT, kiln_sync(second), "item 3");
    OK(kiln_sync(second));
    FAILS(KILN_ERROR_FAULT, kiln_close(first), "item 3");
    run_held();
    FAILS(KILN_ERROR_FAULT, kiln_sync(second), "item 3");
    OK(kiln_sync(second));
}

Test(waits, keep_a_fault_to_a_queue_that_was_never_captured) {
    capture(first, -1);
    cr_assert(kiln_queue_stream(second));
    OK(tally(second, counts, 1));
    OK(kiln_sync(first));
    FAILS(KILN_ERROR_FAULT, kiln_sync(second), "item 1");
}

static long calls_to_launch(void) {
    OK(tally(first, counts, -1));
    long before = mock.calls;
    OK(tally(first, counts, -1));
    return mock.calls - before;
}

Test(waits, look_for_a_capture_only_where_one_could_hide_a_fault) {
    CudaContext context;
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxPushCurrent_v2(context);
    cr_assert_eq(calls_to_launch(), 2);
    cr_assert(kiln_queue_stream(first));
    cr_assert_eq(calls_to_launch(), 3);
    tally_kernel.may_stop = false;
    cr_assert_eq(calls_to_launch(), 2);
}

Test(waits, of_a_free_are_for_the_buffers_users) {
    // More queues than have a bit of their own.
    kiln_queue *queues[70];
    for (int i = 0; i < 70; i++)
        queues[i] = open_or_fail("cuda");
    OK(tally(queues[0], counts, -1));
    OK(kiln_fill(queues[68], counts, 0));
    mock.capturing = kiln_queue_stream(queues[0]);
    REFUSED(kiln_free(queues[69], &counts), "captured");
    mock.capturing = NULL;
    OK(tally(queues[0], counts, -1));
    long before[] = {mock_waits_for(kiln_queue_stream(queues[0])),
                     mock_waits_for(kiln_queue_stream(queues[68]))};
    OK(kiln_free(queues[69], &counts));
    cr_assert_gt(mock_waits_for(kiln_queue_stream(queues[0])), before[0]);
    cr_assert_gt(mock_waits_for(kiln_queue_stream(queues[68])), before[1]);
    cr_assert_eq(mock_waits_for(kiln_queue_stream(queues[1])), 0);
}

Test(waits, of_a_free_are_not_for_the_heir_of_a_users_bit) {
    OK(tally(second, counts, -1));
    OK(kiln_close(second));
    mock.capturing = kiln_queue_stream(open_or_fail("cuda"));
    OK(kiln_free(first, &counts));
}

Test(waits, for_host_memory_are_for_every_queue) {
    int32_t *pinned;
    OK(kiln_alloc_host(first, &pinned, 4));
    OK(kiln_download_async(second, pinned, counts, 4));
    OK(kiln_free_host(first, pinned));
    cr_assert_eq(mock_waits_for(kiln_queue_stream(second)), 1);
}

static void *fault_there(void *queue) {
    return kiln_fill((kiln_queue *)queue, counts, 0) || tally(queue, counts, 1) ? NULL : queue;
}

Test(waits, reach_another_threads_own_stream) {
    kiln_queue *queue;
    pthread_t thread;
    void *launched;
    OK(kiln_open_stream(&queue, (void *)PER_THREAD_STREAM));
    pthread_create(&thread, NULL, fault_there, queue);
    pthread_join(thread, &launched);
    cr_assert(launched);
    REFUSED(kiln_fill(queue, counts, 0), "the queue is another thread's");
    FAILS(KILN_ERROR_FAULT, kiln_close(queue), "item 1");
    cr_assert_eq(mock.context_waits, 1);
}

Test(waits, of_a_follower_leave_a_capture_whole) {
    kiln_queue *queue;
    REFUSED(kiln_follow_stream(first, NULL), "kiln_open_stream");
    OK(kiln_open_stream(&queue, NULL));
    REFUSED(kiln_follow_stream(queue, kiln_queue_stream(open_or_fail("cuda:1"))), "of cuda:0");
    OK(kiln_follow_stream(queue, kiln_queue_stream(first)));
    capture(queue, 2);
    cr_assert(!kiln_has_fault(queue));
    run_held();
    cr_assert(kiln_has_fault(queue));
    mock.capturing = kiln_queue_stream(first);
    REFUSED(kiln_wait_device(queue), "captured");
    FAILS(KILN_ERROR_FAULT, kiln_take_fault(queue), "item 2");
    cr_assert(!kiln_has_fault(queue) && !mock.capture_spoiled);
}

// On $KILN_DEVICE, everyone who waits for faulted work hears of it, and a buffer outlasts its
// users.
#include "expect.h"
#include "stress.h"

#include <pthread.h>
#include <stdatomic.h>

enum { LENGTH = 8 };

static kiln_queue *first, *second;
static kiln_i32_1d x;
static int32_t values[LENGTH];
static int rounds = 2000;
static int64_t long_length = 1 << 20;

#define FAULTS(call) FAILS(KILN_ERROR_FAULT, call, "stress.yaml:")

static kiln_event *recorded(kiln_queue *queue) {
    kiln_event *event;
    OK(kiln_event_create(queue, &event));
    OK(kiln_event_record(queue, event));
    return event;
}

// Makes `queue` wait for what is on `source`, with an event that is gone before the wait is.
static void follow(kiln_queue *queue, kiln_queue *source) {
    kiln_event *event = recorded(source);
    OK(kiln_wait_event(queue, event));
    OK(kiln_event_destroy(event));
}

static void through_events(void) {
    kiln_event *before = recorded(first);
    OK(stress_each(first, 0, x));
    kiln_event *after = recorded(first);
    double seconds;
    FAULTS(kiln_event_sync(after));
    FAULTS(kiln_event_elapsed(&seconds, before, after));
    OK(kiln_event_sync(before));
    OK(kiln_wait_event(second, before));
    OK(kiln_sync(second));
    FAULTS(kiln_sync(first));

    OK(kiln_wait_event(second, after));
    FAULTS(kiln_download(second, values, x, LENGTH));
    OK(kiln_sync(second));
    OK(kiln_event_record(first, after));
    OK(kiln_event_sync(after));
    OK(kiln_event_destroy(before));
    OK(kiln_event_destroy(after));
}

static void along_a_chain_of_queues(void) {
    kiln_queue *source, *host;
    OK(kiln_open(&source, NULL));
    OK(kiln_open(&host, "cpu"));
    OK(stress_each(source, 0, x));
    follow(first, source);
    follow(second, first);
    follow(host, second);
    FAULTS(kiln_close(source));
    FAULTS(kiln_close(host));
    FAULTS(kiln_sync(second));
    FAULTS(stress_waiting(first, 1, x));

    OK(kiln_fill(first, x, 1));
    OK(stress_each(first, 1, x));
    follow(second, first);
    OK(kiln_download(second, values, x, LENGTH));
    EXPECT(values[0] == 2);
    OK(kiln_sync(first));
}

static void on_another_thread(void *(*work)(void *)) {
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, work, NULL) == 0);
    pthread_join(thread, NULL);
}

static void *hears_once(void *unused) {
    FAULTS(kiln_download(first, values, x, LENGTH));
    OK(kiln_sync(first));
    return unused;
}

static void *works(void *unused) {
    OK(stress_each(first, 1, x));
    OK(kiln_sync(first));
    return unused;
}

static void *only_launches(void *unused) {
    OK(stress_each(first, 0, x));
    return unused;
}

static void *launches_and_hears(void *unused) {
    return hears_once(only_launches(unused));
}

static void on_a_shared_queue(void) {
    only_launches(NULL);
    on_another_thread(hears_once);
    on_another_thread(hears_once);
    kiln_event *event = recorded(first);
    FAULTS(kiln_event_sync(event));
    OK(kiln_event_destroy(event));
    hears_once(NULL);
    on_another_thread(works);

    on_another_thread(only_launches);
    hears_once(NULL);
    on_another_thread(works);

    // Once its launcher has heard of a fault, waiting for it is told, and new work is not.
    on_another_thread(launches_and_hears);
    hears_once(NULL);
    on_another_thread(launches_and_hears);
    works(NULL);
}

static atomic_bool is_over;

static void *keeps_waiting(void *unused) {
    while (!is_over) {
        kiln_status status = kiln_sync(first);
        EXPECT(status == KILN_OK || status == KILN_ERROR_FAULT);
    }
    return unused;
}

static void under_a_race(void) {
    pthread_t rival;
    EXPECT(pthread_create(&rival, NULL, keeps_waiting, NULL) == 0);
    for (int round = 0; round < rounds; round++) {
        OK(stress_each(first, 0, x));
        FAULTS(kiln_sync(first));
    }
    is_over = true;
    pthread_join(rival, NULL);
    OK(kiln_sync(first));
}

static kiln_i32_1d doomed;
static atomic_int launches;

static void *uses_until_it_is_freed(void *is_pipeline) {
    kiln_i32_1d copy = doomed;
    kiln_status status = KILN_OK;
    for (; status == KILN_OK; launches++) {
        status = is_pipeline ? stress_staged(first, 1, copy) : stress_each(first, 1, copy);
        OK(kiln_sync(first));
    }
    REFUSED(status, "was freed");
    return NULL;
}

static void freeing_through_another_queue(void) {
    for (int round = 0; round < 6; round++) {
        pthread_t user;
        OK(kiln_alloc(second, &doomed, long_length));
        OK(kiln_fill(second, doomed, 0));
        OK(kiln_sync(second));
        launches = 0;
        EXPECT(pthread_create(&user, NULL, uses_until_it_is_freed, round % 2 ? &x : NULL) == 0);
        while (!launches)
            sched_yield();
        kiln_i32_1d copy = doomed;
        OK(kiln_free(second, &copy));
        pthread_join(user, NULL);
    }
}

// NOLINTNEXTLINE(bugprone-reserved-identifier, misc-use-internal-linkage): TSan's hook
const char *__tsan_default_suppressions(void) {
    return "called_from_lib:libcuda.so\n";
}

int main(void) {
    OK(kiln_open(&first, NULL));
    OK(kiln_open(&second, NULL));
    if (getenv("KILN_SIMULATED") || strcmp(kiln_queue_device(first), "check") == 0) {
        rounds = 200;
        long_length = 1 << 13;
    }
    OK(kiln_alloc(first, &x, LENGTH));
    OK(kiln_fill(first, x, 0));
    through_events();
    along_a_chain_of_queues();
    on_a_shared_queue();
    under_a_race();
    freeing_through_another_queue();
    OK(kiln_close(first));
    OK(kiln_close(second));
    return 0;
}

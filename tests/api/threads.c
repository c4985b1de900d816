// Sixteen threads at once on $KILN_DEVICE, each on a queue of its own and on one that they share.
#include "expect.h"
#include "stress.h"

#include <pthread.h>
#include <stdatomic.h>

// The buffers are long enough for the CPU device to share a launch among its threads.
enum { THREADS = 16, LENGTH = 30000, ROUNDS = 100 };

static int64_t length = LENGTH;
static int rounds = ROUNDS;
static kiln_queue *shared;
static kiln_i64_0d shared_total;
static pthread_barrier_t everyone;

static bool is_chosen_at_barrier(void) {
    return pthread_barrier_wait(&everyone) != 0;
}

static kiln_i32_1d zeros(kiln_queue *queue, int64_t count) {
    kiln_i32_1d x;
    OK(kiln_alloc(queue, &x, count));
    OK(kiln_fill(queue, x, 0));
    return x;
}

static int32_t last_of(kiln_queue *queue, kiln_i32_1d x) {
    int32_t value;
    OK(kiln_slice(&x, x, 0, x.shape[0] - 1, x.shape[0]));
    OK(kiln_download(queue, &value, x, 1));
    return value;
}

// The process's first launches: the threads race to load the module and each kernel, to make the
// pool, and to raise a kernel's shared memory, each to another size.
static void launch_first(kiln_queue *own, int number) {
    pthread_barrier_wait(&everyone);
    OK(stress_count(number % 2 ? own : shared, kiln_grid(1, 1), shared_total));
    kiln_i32_1d x = zeros(own, 1 + 60 * number);
    pthread_barrier_wait(&everyone);
    OK(stress_in_large_shared(own, 1, x));
    OK(stress_staged(own, 1, x));
    EXPECT(last_of(own, x) == 2);
    OK(kiln_free(own, &x));
}

static void launch_many(kiln_queue *own) {
    kiln_i32_1d x = zeros(own, length), y = zeros(shared, 100);
    for (int round = 1; round <= rounds; round++) {
        OK(stress_each(own, 1, x));
        OK(stress_count(shared, kiln_grid(2, 3), shared_total));
        OK(stress_staged(shared, 1, y));
        if (round % 10 == 0)
            EXPECT(last_of(own, x) == round && last_of(shared, y) == round);
    }
    OK(kiln_free(own, &x));
    OK(kiln_free(shared, &y));
}

// A fault stays on its queue, and all who wait for that queue are told, once each.
static void fault(kiln_queue *own) {
    kiln_i32_1d x = zeros(own, 10);
    OK(stress_each_strided(own, 0, x));
    FAILS(KILN_ERROR_FAULT, kiln_sync(own), "zero");
    OK(kiln_sync(shared));
    if (is_chosen_at_barrier())
        OK(stress_each(shared, 0, x));
    pthread_barrier_wait(&everyone);
    FAILS(KILN_ERROR_FAULT, kiln_sync(shared), "out of range");
    OK(kiln_sync(shared));
    OK(kiln_free(own, &x));
}

static void *work(void *unused) {
    static atomic_int started;
    kiln_queue *own;
    pthread_barrier_wait(&everyone);
    OK(kiln_open(&own, NULL));
    if (is_chosen_at_barrier()) {
        OK(kiln_open(&shared, NULL));
        OK(kiln_alloc(shared, &shared_total));
        OK(kiln_upload(shared, shared_total, &(int64_t){0}, 1));
    }
    launch_first(own, started++);
    launch_many(own);
    fault(own);
    OK(kiln_close(own));
    return unused;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier, misc-use-internal-linkage): TSan's hook
const char *__tsan_default_suppressions(void) {
    // The driver is not instrumented, so the order that its own atomics give cannot be seen.
    return "called_from_lib:libcuda.so\n";
}

int main(void) {
    const char *device = getenv("KILN_DEVICE");
    if (getenv("KILN_SIMULATED") || strcmp(device ? device : "", "check") == 0) {
        length = 100;
        rounds = 10;
    }
    pthread_t workers[THREADS];
    pthread_barrier_init(&everyone, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&workers[i], NULL, work, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i], NULL);
    int64_t total;
    OK(kiln_download(shared, &total, shared_total, 1));
    EXPECT(total == (int64_t)THREADS * (1 + 6 * rounds));
    OK(kiln_close(shared));
    return 0;
}

// The CPU device: its pool, its faults, and what it leaves behind.
#include "support.h"

#include <fenv.h>
#include <float.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static kiln_queue *queue;

static void set_up(void) {
    setenv("KILN_THREADS", "4", 1);
    queue = open_or_fail("cpu");
}

static void tear_down(void) {
    OK(kiln_close(queue));
}

TestSuite(cpu, .init = set_up, .fini = tear_down, .timeout = 60);

static kiln_i32_1d zeros(int64_t count) {
    kiln_i32_1d counts;
    OK(kiln_alloc(queue, &counts, count));
    OK(kiln_fill(queue, counts, 0));
    return counts;
}

static bool all_are(kiln_i32_1d counts, int32_t value) {
    const int32_t *values = kiln_address(counts);
    for (int64_t i = 0; i < counts.shape[0]; i++)
        if (values[i] != value)
            return false;
    return true;
}

static kiln_status run(kiln_rt_worker *worker, int64_t items, int64_t scratch) {
    kiln_rt_kernel kernel = {&tally_code, "test", .worker = worker, .cost = 1000000};
    kiln_rt_launch launch = {{1, 1, 1}, {1, 1, 1}, .items = items, .scratch = scratch};
    return kiln_rt_start(queue, &kernel, &launch, &(kiln_rt_block){0});
}

Test(cpu, runs_each_item_once) {
    for (int64_t count = 0; count < 300000; count = count * 3 + 1) {
        kiln_i32_1d counts = zeros(count);
        for (int i = 0; i < 20; i++)
            OK(tally(queue, counts, -1));
        cr_assert(all_are(counts, 20), "with %ld items", (long)count);
    }
}

Test(cpu, starts_threads_only_for_large_launches_and_ends_them) {
    int before = count_threads();
    OK(tally(queue, zeros(100), -1));
    cr_assert_eq(count_threads(), before);
    OK(tally(queue, zeros(100000), -1));
    cr_assert_geq(count_threads(), before + 3);
    int during = count_threads();
    OK(kiln_close(queue));
    queue = NULL;
    // The kernel lists a joined thread for a moment longer.
    while (count_threads() > during - 3)
        sched_yield();
}

Test(cpu, honours_the_affinity_mask) {
    OK(kiln_close(queue));
    unsetenv("KILN_THREADS");
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    queue = open_or_fail("cpu");
    kiln_device_info info;
    OK(kiln_queue_info(queue, &info));
    cr_assert_eq(info.processors, 1);
}

static _Atomic int64_t finished;

static void wait_for_the_one_before(const void *block, int64_t first, int64_t last, void *scratch) {
    (void)block, (void)scratch;
    for (int64_t i = first; i < last; i++) {
        while (finished != i)
            sched_yield();
        finished++;
    }
}

Test(cpu, lets_an_item_wait_for_an_earlier_one) {
    OK(run(wait_for_the_one_before, 500, 0));
    cr_assert_eq(finished, 500);
}

static void *_Atomic scratches[4];

// Returns only once four threads are inside it.
static void meet(const void *block, int64_t first, int64_t last, void *scratch) {
    (void)block, (void)last;
    memset(scratch, 1, 5000);
    scratches[first] = scratch;
    for (finished++; finished < 4;)
        sched_yield();
}

Test(cpu, gives_each_thread_its_own_aligned_scratch) {
    OK(run(meet, 4, 5000));
    for (int i = 0; i < 4; i++) {
        cr_assert_eq((uintptr_t)scratches[i] % 64, 0);
        cr_assert_neq(scratches[i], scratches[(i + 1) % 4]);
    }
}

Test(cpu, keeps_the_first_fault_for_the_next_wait) {
    kiln_i32_1d counts = zeros(100000), later = zeros(10);
    OK(tally(queue, counts, 777));
    OK(tally(queue, later, 3));
    cr_assert(all_are(later, 0));
    FAILS(KILN_ERROR_FAULT, kiln_sync(queue), "tally: item 777 is bad");
    OK(kiln_sync(queue));
    OK(tally(queue, later, -1));
    cr_assert(all_are(later, 1));
    OK(tally(queue, later, 4));
    FAILS(KILN_ERROR_FAULT, kiln_close(queue), "item 4");
    queue = NULL;
}

static volatile float third, tiny = FLT_MIN;

static void divide(const void *block, int64_t first, int64_t last, void *scratch) {
    (void)block, (void)first, (void)last, (void)scratch;
    volatile float one = 1;
    third = one / 3;
    tiny = tiny / 2;
}

Test(cpu, computes_in_the_default_float_mode) {
    fesetround(FE_DOWNWARD);
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8000); // flush to zero
#endif
    kiln_status status = run(divide, 1, 0);
    volatile float one = 1, outside = one / 3;
    fesetenv(FE_DFL_ENV);
    OK(status);
    cr_assert(third == 0x1.555556p-2F && outside == 0x1.555554p-2F && tiny == 0x1p-127F);
}

Test(cpu, refuses_code_that_it_cannot_run) {
    kiln_i32_1d counts = zeros(1);
    tally_code.cpu_level = 5;
    FAILS(KILN_ERROR_UNSUPPORTED, tally(queue, counts, -1), "needs x86-64-v5");
}

#if defined(__x86_64__) && !defined(__clang__)
Test(cpu, finds_the_level_that_gcc_finds) {
    kiln_device_info info;
    OK(kiln_queue_info(queue, &info));
    cr_assert_eq(info.capability, 1 + !!__builtin_cpu_supports("x86-64-v2") +
                                      !!__builtin_cpu_supports("x86-64-v3") +
                                      !!__builtin_cpu_supports("x86-64-v4"));
}
#endif

Test(cpu, refuses_to_wrap_what_it_cannot_read) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + page, page, PROT_NONE);
    kiln_u8_1d bytes;
    OK(kiln_wrap(queue, &bytes, pages, page));
    REFUSED(kiln_wrap(queue, &bytes, pages, page + 1), "cpu cannot reach");
}

Test(cpu, works_in_the_child_of_a_fork) {
    kiln_i32_1d counts = zeros(100000);
    OK(tally(queue, counts, -1));
    // A helper that was still starting could hold ASan's allocator, which a child never gets back.
    OK(run(meet, 4, 5000));
    finished = 0;
    pid_t child = fork();
    if (child == 0)
        _exit(tally(queue, counts, -1) || !all_are(counts, 2) || run(meet, 4, 5000) ||
              kiln_close(queue));
    int status = -1;
    waitpid(child, &status, 0);
    cr_assert_eq(status, 0);
    OK(tally(queue, counts, -1));
    cr_assert(all_are(counts, 2));
}

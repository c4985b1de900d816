// The CUDA device, against the mock driver.
#include "support.h"

#include "layout.h"

#include <pthread.h>
#include <stdlib.h>

TestSuite(cuda, .timeout = 60);

static const kiln_rt_launch one_thread = {{1, 1, 1}, {1, 1, 1}, 0, 0, 0};

static CudaContext current(void) {
    CudaContext context;
    cuCtxGetCurrent(&context);
    return context;
}

static CudaContext primary(int ordinal) {
    CudaContext context;
    cuDevicePrimaryCtxRetain(&context, ordinal);
    return context;
}

static void expect_fallback(const char *reason) {
    kiln_queue *queue;
    FAILS(KILN_ERROR_NO_DEVICE, kiln_open(&queue, "cuda"), reason);
    cr_assert_null(queue);
    FAILS(KILN_ERROR_NO_DEVICE, kiln_open_stream(&queue, NULL), reason);
    setenv("KILN_DEVICE", "cuda", 1);
    FAILS(KILN_ERROR_NO_DEVICE, kiln_open(&queue, NULL), reason);
    unsetenv("KILN_DEVICE");
    queue = open_or_fail(NULL);
    cr_assert_str_eq(kiln_queue_device(queue), "cpu");
    OK(kiln_close(queue));
    kiln_device_info devices[2];
    int count;
    FAILS(KILN_OK, kiln_list_devices(devices, 2, &count), reason);
    cr_assert(count == 1 && strcmp(devices[0].id, "cpu") == 0);
}

Test(cuda, with_no_driver) {
    host.has_no_driver = true;
    expect_fallback("there is no CUDA driver");
}

Test(cuda, with_an_old_driver) {
    mock.version = 11080;
    expect_fallback("it is for CUDA 11.8");
}

Test(cuda, with_no_gpu) {
    mock.gpu_count = 0;
    expect_fallback("finds no GPU");
}

Test(cuda, is_left_alone_for_the_cpu) {
    OK(kiln_close(open_or_fail("cpu")));
    cr_assert_eq(mock.calls, 0);
}

Test(cuda, is_chosen_and_named) {
    unsetenv("KILN_DEVICE");
    kiln_queue *first = open_or_fail(NULL), *second = open_or_fail("cuda:1"), *none;
    cr_assert_str_eq(kiln_queue_device(first), "cuda:0");
    cr_assert_str_eq(kiln_queue_device(second), "cuda:1");
    FAILS(KILN_ERROR_NO_DEVICE, kiln_open(&none, "cuda:2"), "the last GPU is cuda:1");
    const char *bad[] = {"gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999", "CUDA"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        REFUSED(kiln_open(&none, bad[i]), bad[i]);
    kiln_i32_1d counts;
    OK(kiln_alloc(first, &counts, 4));
    REFUSED(tally(second, counts, -1), "it is on cuda:0, and the queue on cuda:1");
    REFUSED(kiln_wrap(second, &counts, kiln_address(counts), 4), "memory of cuda:0");
    OK(kiln_close(first));
    OK(kiln_close(second));
}

Test(cuda, is_listed_without_a_context) {
    kiln_device_info devices[3] = {0};
    int count;
    OK(kiln_list_devices(devices, 1, &count));
    cr_assert(count == 3 && !devices[1].id[0]);
    OK(kiln_list_devices(devices, 3, &count));
    cr_assert_str_eq(devices[1].name, "Mock GPU 1");
    cr_assert(devices[1].capability == 90 && devices[1].driver_version == 13000);
    cr_assert(devices[1].memory == 1 << 30 && mock.retained[1] == 0);
    cr_assert_str_eq(devices[2].id, "cpu");
}

static kiln_status load(int capability, const kiln_rt_image *images, uint32_t count) {
    mock.capability = capability;
    tally_code.images = images;
    tally_code.image_count = count;
    kiln_queue *queue = open_or_fail("cuda");
    kiln_status status = start_with(queue, one_thread);
    OK(kiln_close(queue));
    return status;
}

static const kiln_rt_image many[] = {{"75", 75, 0},     {"86", 86, 0}, {"80", 80, 0},
                                     {"ptx 75", 75, 1}, {"90", 90, 0}, {"ptx 90", 90, 1}};

Test(cuda, loads_the_nearest_cubin_of_its_generation) {
    OK(load(89, many, 6));
    cr_assert_str_eq(mock.last_image, "86");
    kiln_rt_unload(&tally_code);
    cr_assert(mock.libraries == 0 && !tally_code.loaded);
}

Test(cuda, loads_ptx_for_a_later_generation) {
    OK(load(120, many, 6));
    cr_assert_str_eq(mock.last_image, "ptx 90");
}

Test(cuda, falls_back_on_ptx_when_a_cubin_fails_late) {
    OK(load(90, (kiln_rt_image[]){{"late", 90, 0}, {"ptx", 90, 1}}, 2));
    cr_assert_str_eq(mock.last_image, "ptx");
    cr_assert_eq(mock.libraries, 1);
}

Test(cuda, says_all_that_is_known_when_nothing_loads) {
    static const kiln_rt_image bad[] = {{"bad", 90, 0}, {"bad", 80, 1}};
    const char *words[] = {"Mock GPU 0, sm_90, driver for CUDA 13.0", "holds sm_90, PTX for sm_80",
                           "cubin for sm_90 failed with MOCK_ERROR_209", "unsupported .version"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        FAILS(KILN_ERROR_UNSUPPORTED, load(90, bad, 2), words[i]);
}

Test(cuda, has_no_image_for_an_earlier_gpu) {
    FAILS(KILN_ERROR_UNSUPPORTED, load(80, many + 4, 2), "--arch sm_80");
    FAILS(KILN_ERROR_UNSUPPORTED, load(80, NULL, 0), "only CPU code");
}

Test(cuda, gives_a_tegras_cubin_to_no_other_gpu) {
    OK(load(89, (kiln_rt_image[]){{"80", 80, 0}, {"87", 87, 0}, {"88", 88, 0}}, 3));
    cr_assert_str_eq(mock.last_image, "80");
}

Test(cuda, gives_a_tegra_its_own_cubin) {
    OK(load(87, (kiln_rt_image[]){{"86", 86, 0}, {"87", 87, 0}}, 2));
    cr_assert_str_eq(mock.last_image, "87");
}

Test(cuda, tries_every_image_that_may_serve) {
    kiln_rt_image images[] = {{"ptx 75", 75, 1}, {"bad", 89, 1}, {"80", 80, 0},
                              {"late", 86, 0},   {"bad", 89, 0}, {"90", 90, 0}};
    OK(load(89, images, 6));
    cr_assert_str_eq(mock.last_image, "80");
    kiln_rt_unload(&tally_code);
    images[2].bytes = "bad";
    OK(load(89, images, 6));
    cr_assert_str_eq(mock.last_image, "ptx 75");
}

Test(cuda, is_passed_over_if_it_is_too_old) {
    unsetenv("KILN_DEVICE");
    FAILS(KILN_ERROR_UNSUPPORTED, load(70, many, 6), "is sm_70, and Kiln needs sm_75 or later");
    kiln_queue *queue = open_or_fail(NULL);
    cr_assert_str_eq(kiln_queue_device(queue), "cpu");
    OK(kiln_close(queue));
}

Test(cuda, is_the_first_that_is_new_enough) {
    unsetenv("KILN_DEVICE");
    mock.capability = 61;
    mock.second_capability = 75;
    kiln_queue *queue = open_or_fail(NULL);
    cr_assert_str_eq(kiln_queue_device(queue), "cuda:1");
    OK(kiln_close(queue));
}

Test(cuda, blames_a_large_stack_for_the_memory_that_it_takes) {
    mock.stack_bytes = 240000;
    FAILS(KILN_ERROR_MEMORY, load(90, many, 6),
          "240000 bytes of stack, which the driver reserves for each of the 8192 threads that "
          "cuda:0 can hold: 1.97 GB of its 1.07");
}

static void expect_cheap_launches(kiln_queue *queue) {
    kiln_i32_1d counts;
    OK(kiln_alloc(queue, &counts, 4));
    OK(tally(queue, counts, -1));
    CudaContext before = current();
    long calls = mock.calls, allocations = host.calls;
    for (int i = 0; i < 100; i++)
        OK(tally(queue, counts, -1));
    cr_assert_eq(mock.calls - calls, 200);
    cr_assert_eq(host.calls, allocations);
    cr_assert_eq(current(), before);
}

Test(cuda, launches_in_two_calls_whatever_context_is_current) {
    kiln_queue *queue = open_or_fail("cuda");
    cr_assert_null(current());
    expect_cheap_launches(queue);
    cuCtxPushCurrent_v2(mock_foreign_context());
    expect_cheap_launches(queue);
    cuCtxPushCurrent_v2(primary(0));
    expect_cheap_launches(queue);
    OK(kiln_close(queue));
}

Test(cuda, pushes_the_context_if_the_driver_insists) {
    mock.launches_need_context = true;
    kiln_queue *queue = open_or_fail("cuda");
    OK(start_with(queue, one_thread));
    long calls = mock.calls;
    OK(start_with(queue, one_thread));
    cr_assert(mock.launches == 2 && mock.calls - calls == 4 && !current());
    OK(kiln_close(queue));
}

Test(cuda, only_raises_the_shared_memory_of_a_kernel) {
    kiln_queue *queue = open_or_fail("cuda");
    const int64_t sizes[] = {100, 100000, 60000, MOCK_SHARED_LIMIT, 0, 100000};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        OK(start_with(queue, (kiln_rt_launch){{1, 1, 1}, {1, 1, 1}, .shared = sizes[i]}));
    cr_assert(mock.launches == 6 && !mock.shared_lowered);
    OK(kiln_close(queue));
}

Test(cuda, refuses_more_threads_than_a_kernel_has_registers_for) {
    mock.max_threads = 512;
    kiln_queue *queue = open_or_fail("cuda");
    REFUSED(start_with(queue, (kiln_rt_launch){.grid = {1, 1, 1}, .block = {32, 32, 1}}),
            "1024 threads, but each takes 128 registers, so cuda:0 has room for 512");
    OK(kiln_close(queue));
}

Test(cuda, reports_a_fault_once_and_only_on_its_queue) {
    kiln_queue *queue = open_or_fail("cuda"), *other = open_or_fail("cuda");
    kiln_i32_1d counts;
    int32_t values[4] = {0};
    OK(kiln_alloc(queue, &counts, 4));
    OK(tally(queue, counts, 2));
    OK(tally(queue, counts, 3));
    OK(kiln_upload(queue, counts, values, 4));
    OK(kiln_sync(other));
    FAILS(KILN_ERROR_FAULT, kiln_download(queue, values, counts, 4), "item 2 is bad");
    OK(kiln_sync(queue));
    OK(tally(queue, counts, 1));
    FAILS(KILN_ERROR_FAULT, kiln_close(queue), "item 1 is bad");
    OK(kiln_close(other));
}

Test(cuda, adopts_streams_of_primary_contexts_only) {
    CudaStream good, foreign;
    CudaContext popped;
    cuCtxPushCurrent_v2(mock_foreign_context());
    cuStreamCreate(&foreign, 0);
    cuCtxPushCurrent_v2(primary(1));
    cuStreamCreate(&good, 0);
    kiln_queue *by_default, *queue;
    OK(kiln_open_stream(&by_default, NULL));
    cuCtxPopCurrent_v2(&popped);
    cuCtxPopCurrent_v2(&popped);
    cr_assert_str_eq(kiln_queue_device(by_default), "cuda:1");
    OK(start_with(by_default, one_thread));
    REFUSED(kiln_open_stream(&queue, foreign), "not of the primary context");
    OK(kiln_open_stream(&queue, good));
    cr_assert(kiln_queue_stream(queue) == good && !current());
    cr_assert_str_eq(kiln_queue_device(queue), "cuda:1");
    int streams = mock.streams;
    OK(kiln_close(queue));
    OK(kiln_close(by_default));
    cr_assert_eq(mock.streams, streams);
    cuStreamDestroy_v2(good);
    cuStreamDestroy_v2(foreign);
}

Test(cuda, keeps_a_capture_whole) {
    kiln_queue *queue = open_or_fail("cuda"), *other;
    kiln_i32_1d counts, more;
    int32_t values[4] = {0};
    OK(kiln_alloc(queue, &counts, 4));
    mock.capturing = kiln_queue_stream(queue);
    OK(tally(queue, counts, -1));
    OK(kiln_fill(queue, counts, 1));
    OK(kiln_upload_async(queue, counts, values, 4));
    kiln_rt_buffer scratch = {.shape = {8}};
    OK(kiln_rt_borrow(queue, "pipe", &scratch, 1, 4));
    REFUSED(kiln_rt_read(queue, "pipe", values, scratch.address, 4), "pipe: it has to wait");
    kiln_rt_give_back(queue, &scratch);
    REFUSED(kiln_sync(queue), "captured");
    REFUSED(kiln_upload(queue, counts, values, 4), "captured");
    REFUSED(kiln_download(queue, values, counts, 4), "captured");
    REFUSED(kiln_free(queue, &counts), "captured");
    REFUSED(kiln_close(queue), "captured");
    other = open_or_fail("cuda");
    OK(kiln_alloc(other, &more, 4));
    OK(kiln_free(other, &more));
    OK(kiln_close(other));
    cr_assert(!mock.capture_spoiled);
    mock.capturing = NULL;
    OK(kiln_close(queue));
}

Test(cuda, borrows_without_a_pool) {
    mock.has_no_pools = true;
    kiln_queue *queue = open_or_fail("cuda");
    int allocations = mock.allocations;
    kiln_rt_buffer scratch = {.shape = {8}};
    OK(kiln_rt_borrow(queue, "pipe", &scratch, 1, 4));
    cr_assert_eq(mock.allocations, allocations + 1);
    kiln_rt_give_back(queue, &scratch);
    kiln_rt_give_back(queue, &scratch);
    cr_assert_eq(mock.allocations, allocations);
    OK(kiln_close(queue));
}

Test(cuda, takes_back_scratch_that_nothing_has_waited_for) {
    mock.memory = 1 << 20;
    kiln_queue *queue = open_or_fail("cuda");
    kiln_rt_buffer scratch = {.shape = {600000}};
    kiln_u8_1d bytes;
    OK(kiln_rt_borrow(queue, "pipe", &scratch, 1, 1));
    kiln_rt_give_back(queue, &scratch);
    mock.capturing = kiln_queue_stream(queue);
    FAILS(KILN_ERROR_MEMORY, kiln_alloc(queue, &bytes, 600000), "out of memory");
    cr_assert(!mock.capture_spoiled);
    mock.capturing = NULL;
    OK(kiln_alloc(queue, &bytes, 600000));
    OK(kiln_close(queue));
}

Test(cuda, starts_afresh_after_a_reset) {
    cuCtxPushCurrent_v2(primary(0));
    kiln_queue *queue = open_or_fail("cuda");
    OK(start_with(queue, one_thread));
    OK(kiln_close(queue));
    int allocations = mock.allocations;
    mock_reset(0);
    queue = open_or_fail("cuda");
    OK(start_with(queue, one_thread));
    cr_assert_gt(mock.allocations, allocations, "the old fault record was used again");
    OK(kiln_close(queue));
}

Test(cuda, does_not_grow_with_opens_and_closes) {
    Mock after_one = {0};
    for (int i = 0; i < 10000; i++) {
        kiln_queue *queue;
        kiln_i32_1d left;
        if (kiln_open(&queue, "cuda") || kiln_alloc(queue, &left, 4) || tally(queue, left, -1) ||
            kiln_close(queue) || left.kiln_slot != 1)
            cr_assert_fail("%s", kiln_error());
        if (i == 0)
            after_one = mock;
    }
    cr_assert(mock.allocations == after_one.allocations && mock.streams == after_one.streams);
    cr_assert(mock.retained[0] == 1 && mock.loads == 1);
}

enum { THREADS = 16, ROUNDS = 200, ITEMS = 2000 };
static pthread_barrier_t start_line;
static kiln_queue *shared_queue;
static kiln_i32_1d shared_counts;

static void *launch_on_two_queues(void *failed) {
    kiln_queue *own = NULL;
    kiln_i32_1d counts;
    int32_t values[ITEMS] = {0};
    pthread_barrier_wait(&start_line);
    bool bad = tally(shared_queue, shared_counts, -1) ||
               kiln_open(&own, kiln_queue_device(shared_queue)) ||
               kiln_alloc(own, &counts, ITEMS) || kiln_fill(own, counts, 0);
    for (int i = 0; i < ROUNDS && !bad; i++)
        bad = tally(own, counts, -1) || (i && tally(shared_queue, shared_counts, -1)) ||
              kiln_sync(shared_queue);
    bad = bad || kiln_download(own, values, counts, ITEMS) || kiln_free(own, &counts);
    *(bool *)failed = kiln_close(own) || bad || values[ITEMS - 1] != ROUNDS;
    return NULL;
}

static void race_on(const char *device) {
    shared_queue = open_or_fail(device);
    OK(kiln_alloc(shared_queue, &shared_counts, ITEMS));
    OK(kiln_fill(shared_queue, shared_counts, 0));
    pthread_t threads[THREADS];
    bool failed[THREADS];
    pthread_barrier_init(&start_line, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, launch_on_two_queues, &failed[i]);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        cr_expect(!failed[i]);
    }
    int32_t values[ITEMS];
    OK(kiln_download(shared_queue, values, shared_counts, ITEMS));
    cr_assert(values[0] == THREADS * ROUNDS && values[ITEMS - 1] == THREADS * ROUNDS);
    OK(kiln_close(shared_queue));
}

Test(cuda, loads_once_under_a_race) {
    race_on("cuda");
    cr_assert_eq(mock.loads, 1);
    setenv("KILN_THREADS", "3", 1);
    race_on("cpu");
}

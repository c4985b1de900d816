// Fails each call of the driver, and each allocation, in turn. Every attempt is a new process, so
// that the calls which happen only once are failed too.
#include "support.h"

#include "error.h"
#include "failing.h"
#include "slots.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROWS = 16, COLUMNS = 128 };

typedef struct Session {
    kiln_queue *queue, *adopted;
    kiln_event *event;
    int32_t *pinned;
    kiln_rt_buffer scratch;
} Session;

static kiln_status use_memory(Session *session) {
    kiln_queue *queue = session->queue;
    kiln_i32_2d matrix, wide, narrow;
    kiln_i32_1d flat, wrapped;
    int32_t values[ROWS * COLUMNS];
    TRY(kiln_alloc(queue, &matrix, ROWS, COLUMNS));
    TRY(kiln_reshape(&flat, matrix, ROWS * COLUMNS));
    TRY(kiln_slice(&wide, matrix, 1, 0, 100));
    TRY(kiln_slice(&narrow, matrix, 1, 0, 2));
    TRY(kiln_fill(queue, matrix, 0));
    TRY(kiln_fill(queue, matrix, 5));
    TRY(kiln_fill(queue, narrow, 7));
    TRY(tally(queue, flat, -1));
    TRY(kiln_download(queue, values, wide, ROWS * 100));
    if (values[1] != 8 || values[2] != 6)
        abort();
    TRY(kiln_upload(queue, narrow, values, ROWS * 2));
    TRY(kiln_alloc_host(queue, &session->pinned, 4));
    TRY(kiln_wrap(queue, &wrapped, session->pinned, 4));
    TRY(kiln_rt_borrow(queue, "pipe", &session->scratch, 1, 4));
    TRY(tally(queue, flat, 9));
    kiln_status status = kiln_sync(queue);
    if (status == KILN_OK)
        abort();
    return status == KILN_ERROR_FAULT ? kiln_free(queue, &matrix) : status;
}

static kiln_status use_everything(Session *session, const char *device) {
    double seconds;
    TRY(kiln_open(&session->queue, device));
    if (kiln_queue_stream(session->queue))
        TRY(kiln_open_stream(&session->adopted, kiln_queue_stream(session->queue)));
    TRY(kiln_event_create(session->queue, &session->event));
    TRY(kiln_event_record(session->queue, session->event));
    TRY(kiln_wait_event(session->queue, session->event));
    TRY(kiln_event_elapsed(&seconds, session->event, session->event));
    TRY(start_with(session->queue, (kiln_rt_launch){{1, 1, 1}, {1, 1, 1}, .shared = 100000}));
    return use_memory(session);
}

static bool is_any_borrowed(void) {
    const Slot *slot;
    for (uint32_t number = 1; (slot = kiln_slot(number)); number++)
        if (slot->device && slot->ownership == BORROWED)
            return true;
    return false;
}

// Closing the queue would free scratch that the pipeline had lost, so it is looked for first. The
// mock runs none of these kernels.
static kiln_status use_pipeline(Session *session, const char *device) {
    kiln_i32_1d x;
    kiln_i32_0d total;
    int32_t value;
    TRY(kiln_open(&session->queue, device));
    TRY(kiln_alloc(session->queue, &x, 4));
    TRY(kiln_alloc(session->queue, &total));
    TRY(kiln_fill(session->queue, x, 1));
    TRY(kiln_fill(session->queue, total, 0));
    kiln_status status = failing_everything(session->queue, x, total);
    if (is_any_borrowed())
        abort();
    TRY(status);
    TRY(kiln_download(session->queue, &value, total, 1));
    if (value != 27 && !kiln_queue_stream(session->queue))
        abort();
    return KILN_OK;
}

static kiln_status (*scenario)(Session *session, const char *device) = use_everything;

static kiln_status run_session(const char *device) {
    Session session = {.scratch.shape = {8}};
    kiln_status status = scenario(&session, device);
    // Tidying up is not failed here, since what a failed free leaves behind would look like a leak.
    mock.fail_at = host.fail_at = 0;
    kiln_rt_give_back(session.queue, &session.scratch);
    kiln_free_host(session.queue, session.pinned);
    kiln_event_destroy(session.event);
    kiln_close(session.adopted);
    kiln_close(session.queue);
    return status;
}

typedef struct Outcome {
    bool injected, reported;
    char function[64];
    int allocations, streams, events, libraries, retained;
    long host_blocks;
} Outcome;

// After one session with the failure, a second must work.
static int attempt(const char *device, long *fail_at, long number, Outcome *outcome) {
    host.calls = 0;
    host_blocks = 0;
    *fail_at = number;
    long host_target = host.fail_at;
    kiln_status status = run_session(device);
    outcome->injected = mock.failed || (host_target && host.calls >= host_target);
    outcome->reported = status != KILN_OK;
    (void)snprintf(outcome->function, sizeof outcome->function, "%s",
                   mock.failed ? mock.failed : "an allocation");
    if (status == KILN_ERROR_ARGUMENT || (status != KILN_OK && !kiln_error()[0]))
        return 1;
    CudaContext context;
    if (run_session(device) != KILN_OK || cuCtxGetCurrent(&context) || context)
        return 2;
    outcome->allocations = mock.allocations;
    outcome->host_blocks = host_blocks;
    outcome->streams = mock.streams;
    outcome->events = mock.events;
    outcome->libraries = mock.libraries;
    outcome->retained = mock.retained[0];
    return 0;
}

static Outcome attempt_in_child(const char *device, long *fail_at, long number) {
    Outcome *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    if (child == 0)
        _exit(attempt(device, fail_at, number, shared));
    int status = -1;
    waitpid(child, &status, 0);
    Outcome outcome = *shared;
    munmap(shared, sizeof *shared);
    cr_assert_eq(status, 0, "status %#x after failing call %ld, %s", status, number,
                 outcome.function);
    return outcome;
}

// Their failure loses nothing: they put back the thread's state, or free what is done with.
static bool may_go_unreported(const char *function) {
    return strstr("cuDriverGetVersion cuCtxGetCurrent cuCtxPushCurrent_v2 cuCtxPopCurrent_v2 "
                  "cuThreadExchangeStreamCaptureMode cuMemFreeAsync an allocation",
                  function);
}

// A cubin that does not load gives way to the PTX. With no pool, scratch is freed after a wait.
static bool is_got_past(const char *function) {
    return scenario == use_pipeline &&
           (strstr("cuLibraryLoadData cuLibraryGetKernel cuKernelGetFunction", function) ||
            (mock.has_no_pools && strstr("cuStreamSynchronize cuMemFree_v2", function)));
}

static long fail_each(const char *device, long *fail_at) {
    Outcome clean = attempt_in_child(device, fail_at, 0);
    cr_assert(!clean.reported);
    for (long number = 1;; number++) {
        Outcome outcome = attempt_in_child(device, fail_at, number);
        if (!outcome.injected) {
            cr_log_info("%s: %ld calls were failed", device, number - 1);
            return number - 1;
        }
        cr_assert(outcome.reported || may_go_unreported(outcome.function) ||
                      is_got_past(outcome.function),
                  "%s, call %ld, was lost", outcome.function, number);
        // Memory cannot be freed if the context cannot be entered.
        bool stranded = may_go_unreported(outcome.function) && fail_at == &mock.fail_at;
        cr_assert(outcome.allocations <= clean.allocations + stranded &&
                      outcome.host_blocks == clean.host_blocks &&
                      outcome.streams == clean.streams && outcome.events == 0 &&
                      outcome.libraries == clean.libraries && outcome.retained == clean.retained,
                  "a leak after failing %s, call %ld", outcome.function, number);
    }
}

TestSuite(failures, .timeout = 200);

Test(failures, of_each_driver_call) {
    cr_assert_gt(fail_each("cuda", &mock.fail_at), 150);
}

Test(failures, of_each_allocation_on_a_gpu) {
    cr_assert_geq(fail_each("cuda", &host.fail_at), 10);
}

Test(failures, of_each_allocation_and_thread_on_the_cpu) {
    setenv("KILN_THREADS", "3", 1);
    cr_assert_geq(fail_each("cpu", &host.fail_at), 10);
}

Test(failures, of_each_call_in_a_pipeline_on_a_gpu) {
    if (!HAS_GPU_CODE)
        cr_skip_test("there is no CUDA toolkit to build GPU code with");
    scenario = use_pipeline;
    cr_assert_gt(fail_each("cuda", &mock.fail_at), 150);
    cr_assert_geq(fail_each("cuda", &host.fail_at), 5);
    mock.has_no_pools = true;
    cr_assert_gt(fail_each("cuda", &mock.fail_at), 150);
}

Test(failures, of_each_allocation_in_a_pipeline_on_the_cpu) {
    scenario = use_pipeline;
    cr_assert_geq(fail_each("cpu", &host.fail_at), 10);
    cr_assert_geq(fail_each("check", &host.fail_at), 30);
}

Test(failures, while_closing_still_close) {
    for (long number = 1; number == 1 || mock.failed; number++) {
        kiln_queue *queue = open_or_fail("cuda");
        kiln_i32_1d left, probe;
        OK(kiln_alloc(queue, &left, 4));
        mock.failed = NULL;
        mock.fail_at = mock.calls + number;
        cr_assert_neq(kiln_close(queue), KILN_ERROR_ARGUMENT);
        mock.fail_at = 0;
        cr_assert_eq(mock.retained[0], 1);
        REFUSED(kiln_slice(&probe, left, 0, 0, 1), "was freed");
    }
}

Test(failures, for_want_of_memory_say_so) {
    kiln_queue *queue = open_or_fail("cuda");
    kiln_i32_1d counts;
    FAILS(KILN_ERROR_MEMORY, kiln_alloc(queue, &counts, 1 << 29),
          "cuda:0 is out of memory for 2147483648 bytes");
    kiln_rt_buffer scratch = {.shape = {1 << 29}};
    FAILS(KILN_ERROR_MEMORY, kiln_rt_borrow(queue, "pipe", &scratch, 1, 4), "pipe: cuda:0 is out");
    OK(kiln_alloc(queue, &counts, 4));
    mock.failure = RESULT_OUT_OF_MEMORY;
    for (long number = 1; !mock.failed || strcmp(mock.failed, "cuLibraryLoadData") != 0; number++) {
        mock.fail_at = mock.calls + number;
        FAILS(KILN_ERROR_MEMORY, tally(queue, counts, -1), "out of memory");
    }
    OK(tally(queue, counts, -1));
    OK(kiln_close(queue));
}

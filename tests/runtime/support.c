// A kernel made by hand, and the failures that tests can have the host make.
#include "support.h"

#include "layout.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>

static void raise_fault(const kiln_rt_block *block, int64_t item) {
    kiln_rt_fault *fault = mock_memory((uintptr_t)block->fault);
    if (__atomic_exchange_n(&fault->raised, 1, __ATOMIC_SEQ_CST))
        return;
    fault->report->values[0] = (uint64_t)item;
    fault->report->position = block->position;
    fault->report->number = 1;
    __atomic_store_n(&fault->report->messages, "not this one\0tally: item \1ad is bad",
                     __ATOMIC_RELEASE);
}

// mock_memory() leaves a host address as it is.
static void run_tally(const void *block, int64_t first, int64_t last, void *scratch) {
    (void)scratch;
    const Tally *arguments = block;
    int32_t *counts = mock_memory(arguments->counts);
    for (int64_t i = first; i < last; i++)
        if (i == arguments->bad)
            raise_fault(&arguments->block, i);
        else
            counts[i]++;
}

static void run_on_mock(const char *entry, void *block) {
    if (strcmp(entry, "tally") == 0)
        run_tally(block, 0, ((const Tally *)block)->items, NULL);
}

static const kiln_rt_image image = {"cubin 90", 90, 0};
kiln_rt_code tally_code = {NULL, 0, "test", &image, 1, 1, NULL};
kiln_rt_kernel tally_kernel = {&tally_code, "tally", "tally", run_tally, 0, sizeof(Tally), 0, 100};

__attribute__((constructor)) static void teach_the_mock(void) {
    mock.kernel = run_on_mock;
}

kiln_queue *open_or_fail(const char *device) {
    kiln_queue *queue;
    OK(kiln_open(&queue, device));
    return queue;
}

kiln_status tally(kiln_queue *queue, kiln_i32_1d counts, int64_t bad) {
    static const kiln_rt_parameter parameter = {"counts", NULL, 0, 1, 4, 4, KILN_RT_WRITTEN};
    static const kiln_rt_signature signature = {"tally", &parameter, 1};
    uint32_t device;
    kiln_status status = kiln_rt_admit(queue, &signature, (const void *[]){&counts}, &device);
    if (status != KILN_OK)
        return status;
    Tally block = {.counts = (uintptr_t)kiln_address(counts), .items = counts.shape[0], .bad = bad};
    kiln_rt_launch launch = {{1, 1, 1}, {1, 1, 1}, .items = block.items, .scratch = 100};
    return kiln_rt_start(queue, &tally_kernel, &launch, &block.block);
}

kiln_status start_with(kiln_queue *queue, kiln_rt_launch launch) {
    Tally block = {.bad = -1};
    return kiln_rt_start(queue, &tally_kernel, &launch, &block.block);
}

int count_threads(void) {
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;
    for (const struct dirent *entry; tasks && (entry = readdir(tasks));)
        count += entry->d_name[0] != '.';
    if (tasks)
        closedir(tasks);
    return count;
}

_Thread_local Host host;
atomic_long host_blocks;

static bool fails_now(void) {
    return ++host.calls == host.fail_at;
}

static void *counted(void *memory) {
    host_blocks += memory != NULL;
    return memory;
}

// The linker chooses these names, and calls them.
// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses, misc-use-internal-linkage)
#define WRAP(type, name, parameters, work)                                                         \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters {                                                                \
        work;                                                                                      \
    }

WRAP(void *, malloc, (size_t size), return fails_now() ? NULL : counted(__real_malloc(size)))
WRAP(void *, calloc, (size_t count, size_t size),
     return fails_now() ? NULL : counted(__real_calloc(count, size)))
WRAP(void *, aligned_alloc, (size_t alignment, size_t size),
     return fails_now() ? NULL : counted(__real_aligned_alloc(alignment, size)))
WRAP(void *, realloc, (void *old, size_t size), {
    if (fails_now())
        return NULL;
    host_blocks += !old;
    return __real_realloc(old, size);
})
WRAP(int, posix_memalign, (void **memory, size_t alignment, size_t size), {
    int failure = fails_now() ? ENOMEM : __real_posix_memalign(memory, alignment, size);
    host_blocks += !failure;
    return failure;
})
WRAP(void, free, (void *memory), host_blocks -= memory != NULL; __real_free(memory))
WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument),
     return fails_now() ? EAGAIN : __real_pthread_create(thread, attributes, run, argument))
WRAP(void *, dlopen, (const char *name, int flags),
     return __real_dlopen(host.has_no_driver ? "libcuda-absent.so.1" : name, flags))
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses, misc-use-internal-linkage)

// The entry point of the kiln command, and the ways in which it can end early.
#include "driver/commands.h"

#include "base/interrupt.h"

#include <llvm-c/ErrorHandling.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

// The stages recurse over the spec. Only the pages that they touch cost memory.
enum { STACK_BYTES = 512 << 20, LEAST_STACK_BYTES = 16 << 20, SIGNAL_STACK_BYTES = 64 << 10 };

typedef struct Invocation {
    int count;
    char **arguments;
    ExitStatus status;
} Invocation;

static void say(const char *words) {
    (void)!write(STDERR_FILENO, words, strlen(words));
}

static void end_out_of_memory(void) {
    say("kiln: error: out of memory\n");
    _exit(STATUS_FAILED);
}

static void end_after_llvm_error(const char *reason) {
    say("kiln: error: LLVM failed: ");
    say(reason);
    say("\nfix: this is a bug in Kiln, not in the spec; please report it with the spec\n");
    _exit(STATUS_FAILED);
}

static void end_after_crash(int signal_number) {
    say("kiln: error: crashed\nfix: unless a kernel was running with its checks off, this is a bug "
        "in Kiln; please report it with the spec\n");
    raise(signal_number);
}

static void report_crashes(void) {
    const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    struct sigaction action = {.sa_handler = end_after_crash,
                               .sa_flags = (int)(SA_ONSTACK | SA_RESETHAND)};
    for (int i = 0; i < COUNT_OF(crashes); i++) {
        struct sigaction earlier; // a sanitizer's handler has more to say
        if (sigaction(crashes[i], NULL, &earlier) == 0 && earlier.sa_handler == SIG_DFL)
            sigaction(crashes[i], &action, NULL);
    }
}

static void *run_invocation(void *pointer) {
    Invocation *invocation = pointer;
    Arena arena = {.exhausted = end_out_of_memory};
    stack_t earlier, spare = {.ss_sp = arena_allocate(&arena, SIGNAL_STACK_BYTES),
                              .ss_size = SIGNAL_STACK_BYTES};
    bool has_spare = sigaltstack(&spare, &earlier) == 0;
    invocation->status = run_command_line(&arena, invocation->count, invocation->arguments);
    if (has_spare)
        sigaltstack(&earlier, NULL);
    arena_release(&arena);
    return NULL;
}

static bool run_on_stack(size_t size, Invocation *invocation) {
    pthread_attr_t attributes;
    pthread_t thread;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    bool started = pthread_attr_setstacksize(&attributes, size) == 0 &&
                   pthread_create(&thread, &attributes, run_invocation, invocation) == 0;
    pthread_attr_destroy(&attributes);
    if (started)
        hold_interrupts(); // so that they go to the new thread, which may hold them back too
    return started && pthread_join(thread, NULL) == 0;
}

int main(int count, char **arguments) {
    signal(SIGXFSZ, SIG_IGN); // so that a limit on file size is an error like a full disk
    signal(SIGCHLD, SIG_DFL); // if the parent ignores it, nothing can be waited for
    report_crashes();
    LLVMInstallFatalErrorHandler(end_after_llvm_error);
    Invocation invocation = {count - 1, arguments + 1, STATUS_FAILED};
    for (size_t size = STACK_BYTES; !run_on_stack(size, &invocation); size /= 2)
        if (size <= LEAST_STACK_BYTES)
            end_out_of_memory();
    return (int)invocation.status;
}

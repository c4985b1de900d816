// Finding, starting and waiting for other programs.
#include "base/process.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/list.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// This thread may be holding interrupts back, which the child must not.
static int spawn_unblocked(pid_t *child, const char *const *arguments, char *const *variables,
                           const posix_spawn_file_actions_t *actions) {
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int cause =
        posix_spawn(child, arguments[0], actions, &attributes, (char *const *)arguments, variables);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

// Returns 0 or an error number.
static int start(pid_t *child, const char *const *arguments, char *const *variables,
                 const char *folder, int output) {
    posix_spawn_file_actions_t actions;
    int cause = posix_spawn_file_actions_init(&actions);
    if (cause)
        return cause;
    cause = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!cause)
        cause = posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    if (!cause)
        cause = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!cause && folder)
        cause = posix_spawn_file_actions_addchdir_np(&actions, folder);
    if (!cause)
        cause = spawn_unblocked(child, arguments, variables, &actions);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

static ProcessResult failure(Arena *arena, const char *what, int cause) {
    return (ProcessResult){.ending = arena_printf(arena, "%s (%s)", what, strerror(cause)),
                           .output = ""};
}

static ProcessResult wait_for(Arena *arena, pid_t child, const char *output) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return failure(arena, "could not be waited for", errno);
    ProcessResult result = {.exited = WIFEXITED(status), .output = output};
    result.succeeded = result.exited && WEXITSTATUS(status) == 0;
    result.ending = result.exited
                        ? arena_printf(arena, "exited with status %d", WEXITSTATUS(status))
                        : arena_printf(arena, "was ended by signal %d (%s)", WTERMSIG(status),
                                       strsignal(WTERMSIG(status)));
    return result;
}

static char *const *environment_with(Arena *arena, const char *setting) {
    StringList variables = {0};
    for (char **variable = environ; *variable; variable++) {
        if (setting && strncmp(*variable, setting, strcspn(setting, "=") + 1) == 0)
            setting = NULL;
        list_push(arena, &variables, *variable);
    }
    list_push(arena, &variables, setting);
    list_push(arena, &variables, NULL);
    return (char *const *)variables.items;
}

ProcessResult process_run(Arena *arena, const char *const *arguments, const char *folder) {
    return process_run_with(arena, arguments, folder, NULL);
}

ProcessResult process_run_with(Arena *arena, const char *const *arguments, const char *folder,
                               const char *setting) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return failure(arena, "could not be started", errno);
    pid_t child = 0;
    int cause = start(&child, arguments, environment_with(arena, setting), folder, ends[1]);
    close(ends[1]);
    Bytes output = {"", 0};
    if (!cause) {
        pass_on_interrupts(child);
        descriptor_read_all(arena, ends[0], &output);
    }
    close(ends[0]);
    return cause ? failure(arena, "could not be started", cause)
                 : wait_for(arena, child, output.data);
}

// Links are not followed, because a compiler cache acts on the name that it was called by.
static const char *absolute_program(Arena *arena, const char *path) {
    if (!file_exists(path) || access(path, X_OK) != 0)
        return NULL;
    char here[PATH_MAX];
    if (path[0] == '/')
        return path;
    return getcwd(here, sizeof here) ? path_join(arena, here, path) : NULL;
}

const char *program_find(Arena *arena, const char *name) {
    if (strchr(name, '/'))
        return absolute_program(arena, name);
    const char *folders = getenv("PATH");
    while (folders && *folders) {
        size_t length = strcspn(folders, ":");
        const char *folder = arena_string(arena, folders, length);
        const char *found = absolute_program(arena, path_join(arena, folder, name));
        if (found)
            return found;
        folders += length + (folders[length] == ':');
    }
    return NULL;
}

int usable_cores(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                               : (int)sysconf(_SC_NPROCESSORS_ONLN);
}

const char *own_folder(Arena *arena) {
    const char *path = path_resolve(arena, "/proc/self/exe");
    return path ? path_folder(arena, path) : NULL;
}

// Writes new files beside the old ones and renames them into place. No system call renames two
// files at once, so a detached child does the work, and finishes it if the compiler is killed.
#include "base/replace.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

typedef struct Replacement {
    const OutputFile *output;
    const char *target, *fresh, *backup;
    bool is_stream; // a device or a pipe, which is written to and must not be replaced
    bool existed;
    struct stat old;
    Bytes access_list; // the old file's, if it has one
} Replacement;

static const char access_list_name[] = "system.posix_acl_access";

// A cause of 0 is success.
typedef struct Outcome {
    int position, cause;
} Outcome;

static bool report_failure(Diagnostics *diagnostics, const char *path, int cause) {
    Diagnostic *error =
        report_error(diagnostics, (Span){0}, "cannot write %s: %s", path, strerror(cause));
    bool is_full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    add_fix(diagnostics, error, "%s; earlier outputs are as they were",
            is_full ? "make room, or write somewhere else" : "name a place that you can write to");
    return false;
}

static Bytes read_access_list(Arena *arena, const char *path) {
    ssize_t size = getxattr(path, access_list_name, NULL, 0);
    char *list = size > 0 ? arena_allocate(arena, (size_t)size) : NULL;
    size = list ? getxattr(path, access_list_name, list, (size_t)size) : 0;
    return (Bytes){list, size > 0 ? (size_t)size : 0};
}

static bool prepare(Arena *arena, const OutputFile *output, Replacement *replacement) {
    struct stat status = {0};
    if (!folder_make(arena, path_folder(arena, output->path)))
        return false;
    bool existed = stat(output->path, &status) == 0;
    if (existed && S_ISDIR(status.st_mode))
        errno = EISDIR;
    if (existed ? S_ISDIR(status.st_mode) : errno != ENOENT)
        return false;
    bool is_stream = existed && !S_ISREG(status.st_mode);
    const char *target = is_stream ? output->path : path_destination(arena, output->path);
    const char *folder = path_folder(arena, target);
    uint64_t tag = 0;
    if (getrandom(&tag, sizeof tag, 0) < 0)
        return false;
    *replacement = (Replacement){
        .output = output,
        .target = target,
        .fresh = arena_printf(arena, "%s/.kiln-%016" PRIx64 ".new", folder, tag),
        .backup = arena_printf(arena, "%s/.kiln-%016" PRIx64 ".old", folder, tag),
        .is_stream = is_stream,
        .existed = existed,
        .old = status,
        .access_list = read_access_list(arena, target),
    };
    return true;
}

// ---- The child's part, which may call only what is safe after a fork.

// Only root may give a file away, and a group that cannot be kept gets no more than others had.
static bool keep_permissions(const Replacement *replacement, int descriptor) {
    const struct stat *old = &replacement->old;
    mode_t mode = old->st_mode & ACCESSPERMS;
    if (fchown(descriptor, old->st_uid, old->st_gid) != 0 &&
        fchown(descriptor, (uid_t)-1, old->st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    Bytes list = replacement->access_list;
    if (!list.size)
        fremovexattr(descriptor, access_list_name); // one that the folder gives to new files
    else if (fsetxattr(descriptor, access_list_name, list.data, list.size, 0) != 0)
        return false;
    // A file system that has no modes says EPERM.
    return fchmod(descriptor, mode) == 0 || errno == EPERM || errno == ENOTSUP;
}

static bool stage(const Replacement *replacement) {
    if (replacement->is_stream)
        return file_write(replacement->target, replacement->output->bytes);
    int descriptor = open(replacement->fresh, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                          replacement->existed ? 0600 : 0666);
    if (descriptor < 0)
        return false;
    bool is_ready = !replacement->existed || keep_permissions(replacement, descriptor);
    return descriptor_write_and_close(descriptor,
                                      is_ready ? replacement->output->bytes : (Bytes){0}) &&
           is_ready;
}

static bool install(const Replacement *replacement) {
    if (replacement->is_stream)
        return true;
    // A file system without hard links loses only the way back from a rename that fails.
    if (replacement->existed && link(replacement->target, replacement->backup) != 0 &&
        errno == ENOSPC)
        return false;
    return rename(replacement->fresh, replacement->target) == 0;
}

static void restore(const Replacement *replacement) {
    if (!replacement->existed)
        unlink(replacement->target);
    else if (!replacement->is_stream)
        rename(replacement->backup, replacement->target);
}

static Outcome stage_and_install(const Replacement *replacements, int count) {
    for (int i = 0; i < count; i++)
        if (!stage(&replacements[i]))
            return (Outcome){i, errno};
    for (int i = 0; i < count; i++) {
        if (install(&replacements[i]))
            continue;
        Outcome outcome = {i, errno};
        for (int earlier = 0; earlier < i; earlier++)
            restore(&replacements[earlier]);
        return outcome;
    }
    return (Outcome){0};
}

static Outcome replace_all(const Replacement *replacements, int count) {
    Outcome outcome = stage_and_install(replacements, count);
    for (int i = 0; i < count; i++) {
        unlink(replacements[i].fresh);
        unlink(replacements[i].backup);
    }
    return outcome;
}

// ---- The parent's part.

static Outcome replace_detached(const Replacement *replacements, int count) {
    Outcome *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return replace_all(replacements, count);
    *shared = (Outcome){.cause = EINTR};
    pid_t child = fork();
    if (child == 0) {
        setsid(); // out of reach of a signal to the build's process group
        sigset_t every;
        sigfillset(&every);
        sigprocmask(SIG_BLOCK, &every, NULL);
        *shared = replace_all(replacements, count);
        _exit(0);
    }
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    Outcome outcome = child > 0 ? *shared : replace_all(replacements, count);
    munmap(shared, sizeof *shared);
    return outcome;
}

// The child inherits the lock. Where folders cannot be locked, each file is still replaced whole.
static int lock_folder(const char *path) {
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (descriptor >= 0 && flock(descriptor, LOCK_EX) != 0 && errno == EINTR)
        continue;
    return descriptor;
}

bool replace_files(Diagnostics *diagnostics, const OutputList *outputs, SparedList spared) {
    if (!outputs->count)
        return true;
    if (!verify_outputs(diagnostics, outputs, spared))
        return false;
    Arena *arena = diagnostics->arena;
    Replacement *replacements = NEW_ARRAY(arena, Replacement, outputs->count);
    for (int i = 0; i < outputs->count; i++)
        if (!prepare(arena, &outputs->items[i], &replacements[i]))
            return report_failure(diagnostics, outputs->items[i].path, errno);
    int lock = lock_folder(path_folder(arena, outputs->items[0].path));
    Outcome outcome = replace_detached(replacements, outputs->count);
    if (lock >= 0)
        close(lock);
    return !outcome.cause ||
           report_failure(diagnostics, outputs->items[outcome.position].path, outcome.cause);
}

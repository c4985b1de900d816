// Paths and whole files, over POSIX.
#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 }; // as many as Linux follows

const char *path_join(Arena *arena, const char *folder, const char *name) {
    size_t length = strlen(folder);
    bool needs_slash = length && folder[length - 1] != '/';
    return arena_printf(arena, "%s%s%s", folder, needs_slash ? "/" : "", name);
}

const char *path_folder(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : arena_string(arena, path, (size_t)(slash - path));
}

const char *path_resolve(Arena *arena, const char *path) {
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? arena_string(arena, resolved, strlen(resolved)) : NULL;
}

// `links` counts down, so that links which form a ring come to an end.
static const char *destination(Arena *arena, const char *path, int *links) {
    const char *resolved = path_resolve(arena, path), *slash = strrchr(path, '/');
    if (resolved || strcmp(path, ".") == 0 || strcmp(path, "/") == 0)
        return resolved ? resolved : path;
    const char *name = slash ? slash + 1 : path;
    const char *folder = destination(arena, path_folder(arena, path), links);
    if (!*name || strcmp(name, ".") == 0)
        return folder;
    if (strcmp(name, "..") == 0)
        return path_folder(arena, folder);
    path = path_join(arena, folder, name);
    char *link = arena_allocate(arena, PATH_MAX + 1);
    if (readlink(path, link, PATH_MAX) < 0 || --*links < 0)
        return path;
    return destination(arena, link[0] == '/' ? link : path_join(arena, folder, link), links);
}

const char *path_destination(Arena *arena, const char *path) {
    return destination(arena, path, &(int){MOST_LINKS});
}

bool file_exists(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

static bool folder_exists(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static void close_keeping_errno(int descriptor) {
    int cause = errno;
    close(descriptor);
    errno = cause;
}

bool descriptor_read_all(Arena *arena, int descriptor, Bytes *bytes) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    // The spare room lets the read that finds the end of a regular file happen without growing.
    size_t capacity = (S_ISREG(status.st_mode) ? (size_t)status.st_size : 0) + 4096, size = 0;
    char *data = arena_allocate(arena, capacity + 1);
    for (;;) {
        if (size == capacity) {
            capacity *= 2;
            data = memcpy(arena_allocate(arena, capacity + 1), data, size);
        }
        ssize_t count = read(descriptor, data + size, capacity - size);
        if (count == 0)
            break;
        if (count > 0)
            size += (size_t)count;
        else if (errno != EINTR)
            return false;
    }
    *bytes = (Bytes){data, size};
    return true;
}

bool file_read(Arena *arena, const char *path, Bytes *bytes) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool done = descriptor_read_all(arena, descriptor, bytes);
    close_keeping_errno(descriptor);
    return done;
}

bool descriptor_write_and_close(int descriptor, Bytes bytes) {
    for (size_t written = 0; written < bytes.size;) {
        ssize_t count = write(descriptor, bytes.data + written, bytes.size - written);
        if (count >= 0) {
            written += (size_t)count;
        } else if (errno != EINTR) {
            close_keeping_errno(descriptor);
            return false;
        }
    }
    // A network file system may first report a full disk here.
    return close(descriptor) == 0;
}

bool file_write(const char *path, Bytes bytes) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return descriptor >= 0 && descriptor_write_and_close(descriptor, bytes);
}

// A parallel build may make the same folder at any moment, so finding it there is success.
static bool make_one_folder(const char *path) {
    if (mkdir(path, 0777) == 0)
        return true;
    int cause = errno == EEXIST ? ENOTDIR : errno;
    bool exists = folder_exists(path);
    errno = cause;
    return exists;
}

bool folder_make(Arena *arena, const char *path) {
    for (const char *next = path; *next; next++)
        if (*next == '/' && next > path &&
            !make_one_folder(arena_string(arena, path, (size_t)(next - path))))
            return false;
    return make_one_folder(path);
}

const char *temporary_root(void) {
    const char *root = getenv("TMPDIR");
    return root && *root ? root : "/tmp";
}

const char *folder_make_temporary(Arena *arena) {
    char *path = arena_printf(arena, "%s/kiln-XXXXXX", temporary_root());
    return mkdtemp(path) ? path_resolve(arena, path) : NULL;
}

void folder_remove(const char *path) {
    DIR *folder = opendir(path);
    if (!folder)
        return;
    int descriptor = dirfd(folder);
    for (struct dirent *entry = readdir(folder); entry && descriptor >= 0; entry = readdir(folder))
        unlinkat(descriptor, entry->d_name, 0);
    closedir(folder);
    rmdir(path);
}

// A tool is known by its contents and not by its path or its times, so that a cache which is
// restored on another machine still serves.
#include "driver/units/tools.h"

#include "base/process.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

// File systems keep times coarsely, so a file this new could change again and look the same.
enum { SETTLING_SECONDS = 3, READ_BYTES = 1 << 18 };

static Digest digest_status(const struct stat *status) {
    const int64_t numbers[] = {(int64_t)status->st_dev, (int64_t)status->st_ino, status->st_size,
                               status->st_mtime,        status->st_mtim.tv_nsec, status->st_ctime,
                               status->st_ctim.tv_nsec};
    Hasher hasher;
    hasher_start(&hasher, "status");
    hasher_add(&hasher, (Bytes){(const char *)numbers, sizeof numbers});
    return hasher_finish(&hasher);
}

static bool digest_contents(Arena *arena, int descriptor, Digest *digest) {
    Hasher hasher;
    hasher_start(&hasher, "contents");
    char *chunk = arena_allocate(arena, READ_BYTES);
    ssize_t count;
    while ((count = read(descriptor, chunk, READ_BYTES)) > 0)
        llvm_blake3_hasher_update(&hasher, chunk, (size_t)count);
    *digest = hasher_finish(&hasher);
    return count == 0;
}

// ptxas is tens of megabytes, so the cache remembers its digest for as long as it is untouched.
static bool add_open_file(Hasher *hasher, Cache *cache, Arena *arena, int descriptor) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    Digest key = digest_status(&status), contents;
    BytesList fields = {0};
    if (!cache_get(cache, arena, &key, &fields)) {
        bool is_settled = status.st_ctime < time(NULL) - SETTLING_SECONDS;
        if (!digest_contents(arena, descriptor, &contents))
            return false;
        list_push(arena, &fields, digest_bytes(&contents));
        if (is_settled)
            cache_put(cache, arena, &key, fields);
    }
    hasher_add(hasher, fields.items[0]);
    return true;
}

static bool add_file(Hasher *hasher, Cache *cache, Arena *arena, const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool added = add_open_file(hasher, cache, arena, descriptor);
    close(descriptor);
    return added;
}

// The linker's own digest of a loaded file, which spares reading it; or no bytes.
static Bytes build_id(const struct dl_phdr_info *file) {
    for (const Elf64_Phdr *segment = file->dlpi_phdr; segment < file->dlpi_phdr + file->dlpi_phnum;
         segment++) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers
        const char *notes = (const char *)(file->dlpi_addr + segment->p_vaddr);
        size_t mask = segment->p_align == 8 ? 7 : 3;
        for (size_t at = 0; segment->p_type == PT_NOTE && at < segment->p_memsz;) {
            const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
            at = (at + sizeof *note + note->n_namesz + mask) & ~mask;
            if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof ELF_NOTE_GNU &&
                memcmp(note + 1, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
                return (Bytes){notes + at, note->n_descsz};
            at = (at + note->n_descsz + mask) & ~mask;
        }
    }
    return (Bytes){0};
}

typedef struct LoadedFiles {
    Hasher hasher;
    Cache *cache;
    Arena *arena;
} LoadedFiles;

static int add_loaded_file(struct dl_phdr_info *file, size_t size, void *context) {
    (void)size;
    LoadedFiles *files = context;
    const char *path = *file->dlpi_name ? file->dlpi_name : "/proc/self/exe";
    if (!strchr(path, '/')) // the system's own, which is no file
        return 0;
    Bytes id = build_id(file);
    if (!id.size)
        return !add_file(&files->hasher, files->cache, files->arena, path);
    hasher_add(&files->hasher, id);
    return 0;
}

bool identify_compiler(Cache *cache, Arena *arena, Digest *identity) {
    LoadedFiles files = {.cache = cache, .arena = arena};
    hasher_start(&files.hasher, "compiler");
    bool is_known = dl_iterate_phdr(add_loaded_file, &files) == 0;
    *identity = hasher_finish(&files.hasher);
    return is_known;
}

// The file may be only a script that runs the real one, so its version is asked for too.
bool identify_toolkit(Cache *cache, Arena *arena, const Toolkit *toolkit, Digest *identity) {
    Hasher hasher;
    hasher_start(&hasher, "toolkit");
    const char *const arguments[] = {toolkit->ptxas, "--version", NULL};
    hasher_add_string(&hasher, process_run(arena, arguments, NULL).output);
    bool is_known = add_file(&hasher, cache, arena, toolkit->ptxas) &&
                    add_file(&hasher, cache, arena, toolkit->libdevice);
    *identity = hasher_finish(&hasher);
    return is_known;
}

// An entry is a file: a seal, and then each field after its size. The seal is the digest of the key
// and the rest, so neither damage nor another entry's bytes pass for it, and it needs no fsync.
// Entries are spread over shards, each with its share of the bound, so a build lists only a few.
#include "driver/units/cache.h"

#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { SHARDS = 64, SHARD_BYTES = (1 << 30) / SHARDS, BLOCK_BYTES = 4096, FIELD_ALIGNMENT = 8 };
enum { NAME_DIGITS = 2 * sizeof(Digest) };
// A draft that is this old was left by a build that was killed.
enum { DRAFT_SECONDS = 600 };

static const char draft_mark[] = ".draft";

struct Cache {
    const char *folder;
    _Atomic uint64_t grown; // a bit for each shard
};

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

const char *cache_folder(Arena *arena) {
    const char *base = variable("XDG_CACHE_HOME"), *home = variable("HOME");
    if (variable("KILN_CACHE"))
        return variable("KILN_CACHE");
    if (base && base[0] == '/')
        return path_join(arena, base, "kiln");
    return home ? path_join(arena, home, ".cache/kiln") : NULL;
}

// It holds the user's code, so a folder that is made here is private.
Cache *cache_open(Arena *arena, const char *folder) {
    folder_make(arena, path_folder(arena, folder));
    mkdir(folder, S_IRWXU);
    return NEW(arena, Cache, folder);
}

static int shard_of(const Digest *key) {
    return key->bytes[0] % SHARDS;
}

static const char *shard_path(const Cache *cache, Arena *arena, int shard) {
    return arena_printf(arena, "%s/%02x", cache->folder, shard);
}

static const char *entry_path(const Cache *cache, Arena *arena, const Digest *key) {
    char name[NAME_DIGITS + 1];
    for (size_t i = 0; i < sizeof key->bytes; i++)
        snprintf(name + 2 * i, 3, "%02x", key->bytes[i]);
    return path_join(arena, shard_path(cache, arena, shard_of(key)), name);
}

static Digest seal(const Digest *key, Bytes entry) {
    Hasher hasher;
    hasher_start(&hasher, "seal");
    hasher_add(&hasher, digest_bytes(key));
    hasher_add(&hasher, (Bytes){entry.data + sizeof(Digest), entry.size - sizeof(Digest)});
    return hasher_finish(&hasher);
}

static size_t padding_after(size_t size) {
    return FIELD_ALIGNMENT - size % FIELD_ALIGNMENT;
}

// Opening a pipe that lies in an entry's place must not wait. The time of last change is made the
// time of last use.
static bool read_entry(Arena *arena, const char *path, Bytes *entry) {
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    struct stat status;
    bool is_read = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
                   status.st_size <= SHARD_BYTES && descriptor_read_all(arena, descriptor, entry);
    futimens(descriptor, NULL);
    close(descriptor);
    return is_read;
}

bool cache_get(const Cache *cache, Arena *arena, const Digest *key, BytesList *fields) {
    Bytes entry;
    if (!read_entry(arena, entry_path(cache, arena, key), &entry) || entry.size < sizeof(Digest))
        return false;
    Digest expected = seal(key, entry);
    if (memcmp(entry.data, &expected, sizeof expected) != 0)
        return false;
    *fields = (BytesList){0};
    for (size_t at = sizeof expected; at < entry.size;) {
        uint64_t size;
        memcpy(&size, entry.data + at, sizeof size);
        list_push(arena, fields, (Bytes){entry.data + at + sizeof size, size});
        at += sizeof size + size + padding_after(size);
    }
    return true;
}

static Bytes make_entry(Arena *arena, const Digest *key, BytesList fields) {
    size_t total = sizeof(Digest);
    LIST_EACH (field, &fields)
        total += sizeof(uint64_t) + field->size + padding_after(field->size);
    char *entry = arena_allocate(arena, total), *next = entry + sizeof(Digest);
    LIST_EACH (field, &fields) {
        next = mempcpy(next, &(uint64_t){field->size}, sizeof(uint64_t));
        if (field->size)
            memcpy(next, field->data, field->size);
        next += field->size + padding_after(field->size);
    }
    Digest sealed = seal(key, (Bytes){entry, total});
    return (Bytes){memcpy(entry, &sealed, sizeof sealed), total};
}

void cache_put(Cache *cache, Arena *arena, const Digest *key, BytesList fields) {
    Bytes entry = make_entry(arena, key, fields);
    uint64_t tag;
    if (entry.size > SHARD_BYTES || getrandom(&tag, sizeof tag, 0) < 0)
        return;
    const char *path = entry_path(cache, arena, key);
    const char *draft = arena_printf(arena, "%s%s%016" PRIx64, path, draft_mark, tag);
    mkdir(path_folder(arena, path), ACCESSPERMS);
    if (!file_write(draft, entry) || rename(draft, path) != 0)
        unlink(draft);
    cache->grown |= UINT64_C(1) << shard_of(key);
}

// ---- Trimming.

typedef struct StoredEntry {
    const char *name;
    int64_t bytes, used; // in nanoseconds
} StoredEntry;
typedef LIST(StoredEntry) StoredEntryList;

// Also removes old drafts. Whatever has another kind of name is not the cache's, and is left alone.
static StoredEntryList list_shard(Arena *arena, DIR *shard, int descriptor) {
    StoredEntryList entries = {0};
    for (const struct dirent *file; (file = readdir(shard));) {
        const char *name = file->d_name;
        struct stat status;
        if (strspn(name, "0123456789abcdef") != NAME_DIGITS ||
            fstatat(descriptor, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        if (!name[NAME_DIGITS])
            list_push(
                arena, &entries,
                (StoredEntry){arena_string(arena, name, NAME_DIGITS),
                              (status.st_size / BLOCK_BYTES + 1) * BLOCK_BYTES,
                              status.st_mtime * INT64_C(1000000000) + status.st_mtim.tv_nsec});
        else if (strncmp(name + NAME_DIGITS, draft_mark, strlen(draft_mark)) == 0 &&
                 status.st_mtime < time(NULL) - DRAFT_SECONDS)
            unlinkat(descriptor, name, 0);
    }
    return entries;
}

static int latest_first(const void *left, const void *right) {
    const StoredEntry *first = left, *second = right;
    return (first->used < second->used) - (first->used > second->used);
}

static void trim_shard(Arena *arena, const char *path) {
    DIR *shard = opendir(path);
    int descriptor = shard ? dirfd(shard) : -1;
    if (descriptor < 0)
        return;
    StoredEntryList entries = list_shard(arena, shard, descriptor);
    if (entries.count)
        qsort(entries.items, (size_t)entries.count, sizeof(StoredEntry), latest_first);
    int64_t room = SHARD_BYTES;
    LIST_EACH (entry, &entries)
        if (entry->bytes <= room)
            room -= entry->bytes;
        else
            unlinkat(descriptor, entry->name, 0);
    closedir(shard);
}

void cache_trim(const Cache *cache, Arena *arena) {
    for (int shard = 0; shard < SHARDS; shard++)
        if (cache->grown >> shard & 1)
            trim_shard(arena, shard_path(cache, arena, shard));
}

// A bump allocator over zeroed chunks.
#include "base/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 256 * 1024 };

struct ArenaChunk {
    ArenaChunk *previous;
    alignas(max_align_t) char bytes[];
};

static char *add_chunk(Arena *arena, size_t size) {
    ArenaChunk *chunk = calloc(1, sizeof(ArenaChunk) + size);
    if (!chunk) {
        if (arena->exhausted)
            arena->exhausted();
        abort();
    }
    chunk->previous = arena->chunks;
    arena->chunks = chunk;
    arena->total += size;
    return chunk->bytes;
}

void *arena_allocate(Arena *arena, size_t size) {
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (size > CHUNK_BYTES / 4)
        return add_chunk(arena, size);
    if (!arena->next || size > (size_t)(arena->end - arena->next)) {
        arena->next = add_chunk(arena, CHUNK_BYTES);
        arena->end = arena->next + CHUNK_BYTES;
    }
    void *memory = arena->next;
    arena->next += size;
    return memory;
}

void *arena_copy(Arena *arena, const void *bytes, size_t size) {
    void *copy = arena_allocate(arena, size);
    if (size)
        memcpy(copy, bytes, size);
    return copy;
}

char *arena_string(Arena *arena, const char *chars, size_t length) {
    char *copy = arena_allocate(arena, length + 1);
    if (length)
        memcpy(copy, chars, length);
    return copy;
}

char *arena_vprintf(Arena *arena, const char *format, va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    int length = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    size_t size = length < 0 ? 1 : (size_t)length + 1;
    char *string = arena_allocate(arena, size);
    vsnprintf(string, size, format, arguments);
    return string;
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return string;
}

void arena_begin_task(Arena *arena) {
    arena->before_task = arena->total;
}

size_t arena_task_bytes(const Arena *arena) {
    return arena->total - arena->before_task;
}

void arena_release(Arena *arena) {
    while (arena->chunks) {
        ArenaChunk *previous = arena->chunks->previous;
        free(arena->chunks);
        arena->chunks = previous;
    }
    *arena = (Arena){.exhausted = arena->exhausted};
}

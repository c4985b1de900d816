// Memory that lives as long as one compilation.
#pragma once

#include <stdarg.h>
#include <stddef.h>

typedef struct ArenaChunk ArenaChunk;

// A zeroed Arena is ready for use. One thread uses it at a time.
typedef struct Arena {
    ArenaChunk *chunks;
    char *next, *end;
    size_t total;            // bytes taken from the system
    size_t before_task;      // what that was when the present task began
    void (*exhausted)(void); // called when the system has no more; must not return. NULL aborts.
} Arena;

// Returns zeroed memory, aligned for any type. Never fails.
void *arena_allocate(Arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_copy(Arena *arena, const void *bytes, size_t size) __attribute__((returns_nonnull));
// Copies `length` bytes and ends them with a NUL.
char *arena_string(Arena *arena, const char *chars, size_t length);
char *arena_printf(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
char *arena_vprintf(Arena *arena, const char *format, va_list arguments);
void arena_release(Arena *arena);
// So that each of several tasks in one arena can be held to a limit of its own.
void arena_begin_task(Arena *arena);
size_t arena_task_bytes(const Arena *arena);

#define NEW(arena, T, ...) ((T *)arena_copy((arena), &(T){__VA_ARGS__}, sizeof(T)))
#define NEW_ARRAY(arena, T, count) ((T *)arena_allocate((arena), sizeof(T) * (size_t)(count)))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

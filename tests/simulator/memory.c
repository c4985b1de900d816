// Device memory is host memory, with a table that says which addresses are inside it.
#include "ptx.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256, MOST_POISONED = 1 << 24 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Extent *extents;
static size_t count, capacity;

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("simulated GPU: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void *host_allocate(size_t size) {
    void *start = calloc(1, size ? size : 1);
    if (!start)
        fail("the host is out of memory");
    return start;
}

void *memory_allocate(size_t size) {
    void *start;
    if (posix_memalign(&start, ALIGNMENT, size + ALIGNMENT))
        return NULL;
    memset(start, 0xcd, size < MOST_POISONED ? size : 0);
    pthread_mutex_lock(&lock);
    if (count == capacity) {
        capacity = 2 * capacity + 16;
        Extent *larger = realloc(extents, capacity * sizeof *extents);
        if (!larger)
            fail("the host is out of memory");
        extents = larger;
    }
    extents[count++] = (Extent){(uintptr_t)start, size};
    pthread_mutex_unlock(&lock);
    return start;
}

void memory_free(void *start) {
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < count; i++)
        if (extents[i].start == (uintptr_t)start)
            extents[i] = extents[--count];
    pthread_mutex_unlock(&lock);
    free(start);
}

Extent memory_find(uint64_t address) {
    Extent found = {0};
    pthread_mutex_lock(&lock);
    for (size_t i = count; i-- && !found.size;)
        if (address - extents[i].start < extents[i].size)
            found = extents[i];
    pthread_mutex_unlock(&lock);
    return found;
}

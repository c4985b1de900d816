// What the program's files share: stopping at a failure, and memory.
#pragma once

#include "../example.h"

#define FAIL(...) (fprintf(stderr, "gpt2: " __VA_ARGS__), fputc('\n', stderr), exit(EXIT_FAILURE))

static inline void *allocate(int64_t count, size_t size) {
    void *memory = calloc((size_t)count + 1, size); // so text ends in a 0
    if (!memory)
        FAIL("out of memory");
    return memory;
}

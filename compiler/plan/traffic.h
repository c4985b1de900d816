// Reads from PTX how wide a buffer's loads and stores are. LLVM joins and splits accesses as it
// sees fit, so the IR cannot tell.
#pragma once

#include "base/arena.h"

// Each is a set of sizes in bytes, which are powers of two.
typedef struct AccessWidths {
    unsigned loads, stores;
} AccessWidths;

// For the buffer whose address is `offset` bytes into the entry's argument.
AccessWidths find_traffic(Arena *arena, const char *ptx, const char *entry, int offset);

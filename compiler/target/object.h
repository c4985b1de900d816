// Joins the ELF objects that LLVM has written for a 64-bit, little-endian host, as `ld -r` would.
#pragma once

#include "base/list.h"
#include "base/text.h"

#include <stdbool.h>

// What a global symbol of one part is to stand for. A symbol with no resolution keeps its name.
typedef struct Resolution {
    const char *name;
    const char *symbol; // its name in the whole; or NULL, for
    Bytes bytes;        // constant data, which gets a closing NUL
    bool is_image;      // those are a GPU's code
    bool is_local;      // of a symbol that this part defines: only the other parts may use it
} Resolution;
typedef LIST(Resolution) ResolutionList;

typedef struct ObjectPart {
    Bytes object; // aligned to 8 bytes
    ResolutionList resolutions;
} ObjectPart;

// `host` is "x86_64" or "aarch64". The last sections are the names, the symbols, and then the
// relocations.
Bytes join_objects(Arena *arena, const char *host, const ObjectPart *parts, int count);

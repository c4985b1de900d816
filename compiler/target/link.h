// Turns a module's object into a shared library, so that loading it takes no linker.
#pragma once

#include "base/diagnostics.h"
#include "base/text.h"

// A process may hold several copies of libkiln, and the dynamic linker would pick the first. So the
// library leaves libkiln's symbols to whoever loads it, and lists them under this name.
#define LIBRARY_IMPORTS "kiln_library_imports"

// The loader stores the symbol's address at `place`. Both count bytes from the start of the list,
// which ends with zeros. runtime/python reads these too.
typedef struct LibraryImport {
    int64_t name, place;
} LibraryImport;

// `object` is from join_objects. Its global symbols are exported. Returns false after an error.
bool link_shared_library(Diagnostics *diagnostics, Bytes object, Bytes *library);

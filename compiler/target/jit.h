// Loads a module's object into this process, so that `kiln run` needs no C compiler or linker.
#pragma once

#include "base/diagnostics.h"
#include "base/text.h"

#include <kiln/abi.h>

// "x86_64" or "aarch64": the host that this compiler runs on.
const char *native_host(void);

typedef struct LoadedEntry {
    kiln_rt_entry *entry;
    void *library;
} LoadedEntry;

// Links the object against this process's libkiln. Only one may be loaded at a time. Returns false
// after an error.
bool jit_load(Diagnostics *diagnostics, Bytes object, const char *symbol, LoadedEntry *loaded);
// Every queue that the entry was called on must be closed first.
void jit_unload(LoadedEntry *loaded);

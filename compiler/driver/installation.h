// Where Kiln's own files are, found from the executable so that the tree can be moved.
#pragma once

#include "base/arena.h"

// A part that is not there is NULL.
typedef struct Installation {
    const char *standard_folder; // std/NAME
    const char *include_folder;  // kiln.h
    const char *library;         // libkiln.a
    const char *python_folder;   // the sources that --python copies into a package
    const char *python_library;  // and libkiln, as Python calls it
} Installation;

Installation installation_find(Arena *arena);

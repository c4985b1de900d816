// Reads spec files, and the files they import.
#pragma once

#include "base/diagnostics.h"
#include "base/text.h"
#include "lang/spec.h"

// Fill in the first four members and zero the rest.
typedef struct SpecReader {
    Arena *arena;
    Diagnostics *diagnostics;
    StringList import_paths;     // each -I
    const char *standard_folder; // where std/NAME lives; may be NULL
    StringList files;            // out: the path of every file that was read
    SpecList specs;              // out: every spec, each after those it imports
    Table opened;                // the reader's own: each file, by device and inode
} SpecReader;

// `path` may be std/NAME. Returns NULL, after an error, if there is nothing to check.
// A file that this reader has read before gives the same Spec again.
Spec *spec_read_file(SpecReader *reader, const char *path);
// The same for a file's bytes, with `path` to name it and to find its imports.
Spec *spec_read_bytes(SpecReader *reader, const char *path, Bytes bytes);

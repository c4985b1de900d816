// The files that a command is about to write, and the test that none of them destroys anything.
#pragma once

#include "base/diagnostics.h"
#include "base/text.h"

// Whether the file at `path`, which holds `found`, is an earlier output of the same kind.
typedef bool Recogniser(Arena *arena, const char *path, Bytes found);

typedef struct OutputFile {
    const char *path;
    Bytes bytes;
    Recogniser *is_earlier; // NULL if the user has named the file, to be replaced whatever it holds
    const char *role;       // for messages: "the header"
} OutputFile;
typedef LIST(OutputFile) OutputList;

// A file that the command needs for something else. It may be the output of the same role.
typedef struct SparedFile {
    const char *path, *role;
} SparedFile;
typedef LIST(SparedFile) SparedList;

// Refuses an output that is a spared file or another output, by any name, and one that would
// replace somebody else's file. It touches nothing, and does not look at the outputs' bytes.
bool verify_outputs(Diagnostics *diagnostics, const OutputList *outputs, SparedList spared);

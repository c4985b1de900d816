// The specs that implement the builtins which are not primitives. The build embeds them.
#pragma once

#include "base/text.h"

typedef struct PreludeFile {
    const char *path;
    Bytes bytes;
} PreludeFile;

// Ended by one with no path.
extern const PreludeFile prelude_files[];

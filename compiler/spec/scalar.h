// Reads a scalar's value from the file, and records where each byte came from.
#pragma once

#include "spec/document.h"

// In both uses, white space at the end of a block is dropped, and so is the indentation of its
// first line.
typedef enum ScalarUse {
    AS_PROSE, // lines fold into spaces, as YAML has it
    AS_CODE,  // lines stay lines, so that `//` comments end; only literals fold
} ScalarUse;

// After an error, `chars` is NULL.
Snippet read_scalar(const Reading *reading, const YamlNode *node, ScalarUse use);

// Replaces a set of files together, or not at all.
#pragma once

#include "base/outputs.h"

// Verifies the outputs first, and makes missing folders. A replaced file keeps its permissions, and
// a symbolic link stays one. No reader sees part of a file, and callers whose first files share a
// folder take turns. Killing the caller does not interrupt it. Returns false after an error, with
// every file as it was.
bool replace_files(Diagnostics *diagnostics, const OutputList *outputs, SparedList spared);

// Tells apart the tools that make code, so that the cache never serves one's work as another's.
#pragma once

#include "driver/units/cache.h"
#include "target/toolkit.h"

// Each returns false if a file cannot be read.

// This program and the libraries that it has loaded: LLVM, and the libm that folds constants.
bool identify_compiler(Cache *cache, Arena *arena, Digest *identity);
// ptxas and libdevice.
bool identify_toolkit(Cache *cache, Arena *arena, const Toolkit *toolkit, Digest *identity);

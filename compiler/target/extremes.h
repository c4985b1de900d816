// Holds a float's minimum and maximum to their meaning in host code: -0 is less than 0, and a NaN
// loses.
#pragma once

#include <llvm-c/Types.h>

// For an optimised module.
void mend_extremes(LLVMModuleRef module, const char *cpu);

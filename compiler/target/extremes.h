// Keeps the sign of a least or greatest zero in host code that LLVM has vectorised.
#pragma once

#include <llvm-c/Types.h>

// For an optimised module.
void mend_extremes(LLVMModuleRef module);

// Tells the files that `kiln build` wrote, in any release, from other files of their names.
#pragma once

#include "base/outputs.h"

Recogniser is_kiln_object, is_kiln_header, is_kiln_ptx, is_kiln_cubin, is_kiln_llvm, is_kiln_ir,
    is_kiln_interface, is_kiln_depfile;
// The parts of a Python package: its __init__.py, its library, and the files in _kiln.
Recogniser is_kiln_package, is_kiln_package_library, is_kiln_support;
// For a file that Kiln only ever leaves empty.
Recogniser is_never_kiln;

// Writes the parts of a Python package that differ from one module to the next.
#pragma once

#include "lang/program.h"

// The package's name: the module's, unless Python has taken that word.
const char *python_package_name(Arena *arena, const Program *program);

// __init__.py: a typed function for each kernel, and the structs, functions and constants.
const char *emit_python(Arena *arena, const Program *program);

// Describes a module's interface to programs that cannot read its header.
#pragma once

#include "lang/program.h"

// JSON, ended by a newline; docs/command-line.md gives its shape.
// Only a Python package's has a `digest`; it may be NULL.
const char *emit_interface(Arena *arena, const Program *program, const char *digest);

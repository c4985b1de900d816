// The IR as text, which docs/ir.md describes. It has all that the passes look at. Of a debugger's
// variables and of what a stub calls it has only names, so a body that was read is not for
// lowering.
#pragma once

#include "base/diagnostics.h"
#include "ir/ir.h"

// With `lines`, comments say which line of the spec the instructions come from.
const char *print_body(Arena *arena, const Body *body, const char *title, bool lines);

typedef struct TitledBody {
    const char *title;
    Body *body;
} TitledBody;

// Reads the body that starts at or after `*offset`, and moves that past it. Each instruction's site
// is its own place in the file. The body is NULL at the file's end, and after an error.
TitledBody body_from_text(Arena *arena, Diagnostics *diagnostics, const SourceFile *file,
                          uint32_t *offset);

// Errors, warnings and advice: collected while compiling, and printed at the end.
#pragma once

#include "base/list.h"
#include "base/source.h"
#include "base/table.h"

#include <stdbool.h>
#include <stdio.h>

typedef enum Severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_ADVICE } Severity;

typedef struct Note {
    Span span; // may be no place
    const char *message;
} Note;

typedef struct Diagnostic {
    Severity severity;
    Span span; // no place for a problem outside the spec, such as a missing ptxas
    const char *message;
    LIST(Note) notes;
    const char *fix; // what to do, or NULL
} Diagnostic;

// Start with `Diagnostics diagnostics = {.arena = arena}`.
typedef struct Diagnostics {
    Arena *arena;
    LIST(Diagnostic *) list;
    int error_count; // repeats too, so a rise always means that something failed
    bool warnings_are_errors;
    Table reported; // the places and words of those in the list
} Diagnostics;

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

// A repeat of the same words at the same place, as instances of one kernel give, is dropped;
// the diagnostic returned for it may still be given notes, which go nowhere.
Diagnostic *report_error(Diagnostics *diagnostics, Span span, const char *format, ...)
    PRINTF_LIKE(3);
Diagnostic *report_warning(Diagnostics *diagnostics, Span span, const char *format, ...)
    PRINTF_LIKE(3);
// On speed. It never becomes an error.
Diagnostic *report_advice(Diagnostics *diagnostics, Span span, const char *format, ...)
    PRINTF_LIKE(3);
void add_note(Diagnostics *diagnostics, Diagnostic *diagnostic, Span span, const char *format, ...)
    PRINTF_LIKE(4);
void add_fix(Diagnostics *diagnostics, Diagnostic *diagnostic, const char *format, ...)
    PRINTF_LIKE(3);
// Reports again one that was made in another arena.
void copy_diagnostic(Diagnostics *diagnostics, const Diagnostic *original);

typedef enum DiagnosticStyle { STYLE_PLAIN, STYLE_COLOUR, STYLE_JSON } DiagnosticStyle;

enum { MAX_PRINTED_DIAGNOSTICS = 50 };

// Prints them in the order of their places: `FILE:LINE:COL: error: MESSAGE`, the line with a
// caret, each note as `FILE:LINE:COL: note: ...` or `note: ...`, and `fix: ...`. Past the
// maximum they are only counted. JSON has them all, as one array on one line, even if it is empty.
void diagnostics_print(const Diagnostics *diagnostics, DiagnosticStyle style, FILE *stream);

// The candidate that `name` is most likely a misspelling of, or NULL if none is close.
const char *closest_name(const char *name, const char *const *candidates, int count);

// Collects errors and warnings.
#include "base/diagnostics.h"

#include <string.h>

static bool is_repeat(Diagnostics *diagnostics, const Diagnostic *diagnostic) {
    const uint64_t key[] = {(uintptr_t)diagnostic->span.file, diagnostic->span.start,
                            diagnostic->severity,
                            hash_bytes(diagnostic->message, strlen(diagnostic->message))};
    const Diagnostic *earlier = table_get(&diagnostics->reported, key, sizeof key);
    if (earlier && strcmp(earlier->message, diagnostic->message) == 0)
        return true;
    table_put(diagnostics->arena, &diagnostics->reported, key, sizeof key, diagnostic);
    return false;
}

static Diagnostic *report(Diagnostics *diagnostics, Severity severity, Span span,
                          const char *message) {
    Diagnostic *diagnostic =
        NEW(diagnostics->arena, Diagnostic, .severity = severity, .span = span, .message = message);
    // A repeat counts, so that a stage can tell from the count that it has failed.
    diagnostics->error_count += severity == SEVERITY_ERROR;
    if (!is_repeat(diagnostics, diagnostic))
        list_push(diagnostics->arena, &diagnostics->list, diagnostic);
    return diagnostic;
}

Diagnostic *report_error(Diagnostics *diagnostics, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(diagnostics->arena, format, arguments);
    va_end(arguments);
    return report(diagnostics, SEVERITY_ERROR, span, message);
}

Diagnostic *report_warning(Diagnostics *diagnostics, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(diagnostics->arena, format, arguments);
    va_end(arguments);
    Severity severity = diagnostics->warnings_are_errors ? SEVERITY_ERROR : SEVERITY_WARNING;
    return report(diagnostics, severity, span, message);
}

Diagnostic *report_advice(Diagnostics *diagnostics, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(diagnostics->arena, format, arguments);
    va_end(arguments);
    return report(diagnostics, SEVERITY_ADVICE, span, message);
}

void add_note(Diagnostics *diagnostics, Diagnostic *diagnostic, Span span, const char *format,
              ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(diagnostics->arena, format, arguments);
    va_end(arguments);
    list_push(diagnostics->arena, &diagnostic->notes, (Note){span, message});
}

void add_fix(Diagnostics *diagnostics, Diagnostic *diagnostic, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diagnostic->fix = arena_vprintf(diagnostics->arena, format, arguments);
    va_end(arguments);
}

void copy_diagnostic(Diagnostics *diagnostics, const Diagnostic *original) {
    Diagnostic *copy = report(diagnostics, original->severity, original->span,
                              arena_printf(diagnostics->arena, "%s", original->message));
    LIST_EACH (note, &original->notes)
        add_note(diagnostics, copy, note->span, "%s", note->message);
    if (original->fix)
        add_fix(diagnostics, copy, "%s", original->fix);
}

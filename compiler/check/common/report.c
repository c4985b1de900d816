// Reports errors, with the calls and the types that led to them.
#include "check/common/value.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_CALLS_SHOWN = 8 };

bool names_equal(const char *first, const char *second) {
    return strcmp(first, second) == 0;
}

const char *phrase(Checker *checker, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(checker->arena, format, arguments);
    va_end(arguments);
    return text;
}

const char *excerpt(Checker *checker, Span span) {
    return span_excerpt(checker->arena, span);
}

const char *count_of(Checker *checker, int64_t count, const char *noun) {
    if (count != 1 && names_equal(noun, "axis"))
        return phrase(checker, "%" PRId64 " axes", count);
    return phrase(checker, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}

// ", with T = f32", or nothing.
static const char *with_types(Checker *checker, const Instance *instance) {
    Text text = {.arena = checker->arena};
    for (int i = 0; instance->type_arguments && i < instance->symbol->routine->types.count; i++)
        text_printf(&text, "%s %s = %s", i ? "," : ", with",
                    instance->symbol->routine->types.items[i].name.chars,
                    instance->type_arguments[i]->name);
    if (instance->sizes.count)
        text_printf(&text, "%s %s", text.length ? "," : ", with",
                    spell_sizes(checker->arena, &instance->sizes));
    return text_string(&text);
}

static void note_context(Checker *checker, const Instance *instance) {
    for (int shown = 0; instance && shown < MOST_CALLS_SHOWN; shown++) {
        const char *name = instance->symbol->name;
        const char *types = with_types(checker, instance);
        if (instance->caller)
            note(checker, instance->call, "in `%s`%s, used here by `%s`", name, types,
                 instance->caller->symbol->name);
        else if (*types)
            note(checker, (Span){0}, "in `%s`%s", name, types);
        instance = instance->caller;
    }
}

// Instances of one declaration make the same mistake in different words, so a repeat is known by
// its place and its format.
static bool is_repeat(Checker *checker, Span span, const char *format) {
    const uintptr_t key[] = {(uintptr_t)span.file, span.start, span.end, (uintptr_t)format};
    if (span.file && table_get(&checker->reported, key, sizeof key))
        return true;
    table_put(checker->arena, &checker->reported, key, sizeof key, format);
    return false;
}

static void report(Checker *checker, Severity severity, Span span, const char *fix,
                   const char *format, va_list arguments) {
    const Instance *instance = checker->current;
    checker->last = NULL;
    if (instance && severity == SEVERITY_ERROR)
        checker->current->failed = true;
    if (checker->exhausted || is_repeat(checker, span, format))
        return;
    const char *message = arena_vprintf(checker->arena, format, arguments);
    if (instance && instance->symbol->module->is_prelude) {
        message = phrase(checker, "Kiln has a bug in this builtin: %s:%d: %s",
                         span.file ? span.file->path : "", span.file ? span_position(span).line : 0,
                         message);
        for (; instance && instance->symbol->module->is_prelude; instance = instance->caller)
            span = instance->call;
    }
    checker->last = severity == SEVERITY_ERROR
                        ? report_error(checker->diagnostics, span, "%s", message)
                        : report_warning(checker->diagnostics, span, "%s", message);
    if (fix)
        add_fix(checker->diagnostics, checker->last, "%s", fix);
    if (severity == SEVERITY_ERROR)
        note_context(checker, instance);
}

void complain(Checker *checker, Span span, const char *fix, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(checker, SEVERITY_ERROR, span, fix, format, arguments);
    va_end(arguments);
}

PendingValue *reject(Checker *checker, Span span, const char *fix, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(checker, SEVERITY_ERROR, span, fix, format, arguments);
    va_end(arguments);
    return poisoned(checker, span);
}

void warn(Checker *checker, Span span, const char *fix, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(checker, SEVERITY_WARNING, span, fix, format, arguments);
    va_end(arguments);
}

static bool is_in_prelude(const Checker *checker, Span span) {
    if (checker->prelude)
        LIST_EACH (symbol, &checker->prelude->symbols)
            if ((*symbol)->span.file == span.file)
                return true;
    return false;
}

void note(Checker *checker, Span span, const char *format, ...) {
    if (!checker->last || is_in_prelude(checker, span))
        return;
    va_list arguments;
    va_start(arguments, format);
    add_note(checker->diagnostics, checker->last, span, "%s",
             arena_vprintf(checker->arena, format, arguments));
    va_end(arguments);
}

bool has_memory(Checker *checker, Span span) {
    if (!checker->current || arena_task_bytes(checker->arena) <= MAX_WORKING_BYTES)
        return true;
    // A builtin is not the cause, so the call that led to it takes the blame.
    Instance *instance = checker->current;
    instance->failed = true;
    for (; checker->current->symbol->module->is_prelude && checker->current->caller;
         checker->current = checker->current->caller)
        span = checker->current->call;
    checker->exhausted = reject(
        checker, span, "split the module, list fewer `types`, or pass large tables as buffers",
        "checking this module takes more than the limit of %d MiB", MAX_WORKING_BYTES >> 20);
    checker->current = instance;
    return false;
}

// The parser bounds each body. This bounds bodies that are checked within others, for a constant.
bool enter_level(Checker *checker, Span span) {
    if (!has_memory(checker, span))
        return false;
    if (checker->depth < 2 * MAX_NESTING) {
        checker->depth++;
        return true;
    }
    complain(checker, span, "split the constants or functions that lead here",
             "with the definitions that need it, this is nested more than %d levels deep",
             2 * MAX_NESTING);
    return false;
}

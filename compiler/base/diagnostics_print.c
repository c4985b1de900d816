// Prints diagnostics, for a person or as JSON.
#include "base/diagnostics.h"
#include "base/json.h"
#include "base/utf8.h"

#include <stdlib.h>
#include <string.h>

enum {
    TAB_WIDTH = 4,
    WINDOW = 160,     // the most bytes of a line that are shown
    WINDOW_LEAD = 60, // how many of them come before the caret, where a line is cut
    MAX_PRINTED_NOTES = 12,
};

#define BOLD "\033[1m"
#define RED "\033[1;31m"
#define GREEN "\033[1;32m"
#define YELLOW "\033[1;33m"
#define CYAN "\033[1;36m"
#define RESET "\033[0m"

typedef struct DiagnosticPrinter {
    Text text;
    bool colour;
} DiagnosticPrinter;

// A diagnostic, and what decides its turn.
typedef struct Ranked {
    const Diagnostic *diagnostic;
    int64_t keys[3];
} Ranked;

static int compare_ranks(const void *first, const void *second) {
    const Ranked *a = first;
    const Ranked *b = second;
    for (int i = 0; i < COUNT_OF(a->keys); i++)
        if (a->keys[i] != b->keys[i])
            return a->keys[i] < b->keys[i] ? -1 : 1;
    return 0;
}

// Files come in the order of their first diagnostics.
static Ranked *sort_by_place(Arena *arena, const Diagnostics *diagnostics) {
    Ranked *ranked = NEW_ARRAY(arena, Ranked, diagnostics->list.count);
    Table first_in_file = {0};
    for (int i = 0; i < diagnostics->list.count; i++) {
        const Diagnostic *diagnostic = diagnostics->list.items[i];
        uintptr_t file = (uintptr_t)diagnostic->span.file;
        const Ranked *first = table_get(&first_in_file, &file, sizeof file);
        if (!first)
            table_put(arena, &first_in_file, &file, sizeof file, &ranked[i]);
        ranked[i] = (Ranked){diagnostic, {first ? first - ranked : i, diagnostic->span.start, i}};
    }
    qsort(ranked, (size_t)diagnostics->list.count, sizeof *ranked, compare_ranks);
    return ranked;
}

static const struct {
    const char *name, *colour;
} severities[] = {[SEVERITY_ERROR] = {"error", RED},
                  [SEVERITY_WARNING] = {"warning", YELLOW},
                  [SEVERITY_ADVICE] = {"advice", CYAN}};

static void set_colour(DiagnosticPrinter *printer, const char *colour) {
    if (printer->colour)
        text_add(&printer->text, colour);
}

// Control characters and changes of writing direction would let a spec steer the terminal.
static uint32_t printable(uint32_t code) {
    bool control = code < ' ' || (code >= 0x7F && code <= 0x9F);
    bool layout = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return control || layout ? REPLACEMENT_CHARACTER : code;
}

static void add_words(DiagnosticPrinter *printer, const char *words) {
    while (*words) {
        Character character = utf8_decode(words);
        bool spacing = character.code == '\n' || character.code == '\t';
        utf8_append(&printer->text, spacing ? character.code : printable(character.code));
        words += character.size;
    }
}

// Adds the file's bytes [start, end) from the cell `column` on, and returns the next cell.
static int add_source(DiagnosticPrinter *printer, const char *text, uint32_t start, uint32_t end,
                      int column) {
    while (start < end) {
        Character character = utf8_decode(text + start);
        int width = character_width(printable(character.code));
        if (character.code == '\t') {
            width = TAB_WIDTH - (column % TAB_WIDTH);
            text_printf(&printer->text, "%*s", width, "");
        } else {
            utf8_append(&printer->text, printable(character.code));
        }
        column += width;
        start += (uint32_t)character.size;
    }
    return column;
}

static uint32_t character_start(const char *text, uint32_t offset, uint32_t floor) {
    while (offset > floor && utf8_continues(text[offset]))
        offset--;
    return offset;
}

static uint32_t clamp(uint32_t value, uint32_t low, uint32_t high) {
    value = value < low ? low : value;
    return value > high ? high : value;
}

static void add_caret(DiagnosticPrinter *printer, int gutter, int first_cell, int end_cell) {
    text_printf(&printer->text, " %*s | %*s", gutter, "", first_cell, "");
    set_colour(printer, GREEN);
    text_add_char(&printer->text, '^');
    for (int cell = first_cell + 1; cell < end_cell; cell++)
        text_add_char(&printer->text, '~');
    set_colour(printer, RESET);
    text_add_char(&printer->text, '\n');
}

static void add_line(DiagnosticPrinter *printer, Span span, int line) {
    const char *text = span.file->text;
    uint32_t line_start = span.file->line_starts[line - 1];
    uint32_t line_end =
        line < span.file->line_count ? span.file->line_starts[line] : span.file->length;
    while (line_end > line_start && (text[line_end - 1] == '\n' || text[line_end - 1] == '\r'))
        line_end--;
    uint32_t caret = character_start(text, clamp(span.start, line_start, line_end), line_start);
    uint32_t left = line_start;
    if (line_end - line_start > WINDOW && caret - line_start > WINDOW_LEAD)
        left = character_start(text, caret - WINDOW_LEAD, line_start);
    uint32_t right = character_start(text, clamp(left + WINDOW, caret, line_end), caret);
    uint32_t marked = character_start(text, clamp(span.end, caret, right), caret);

    const char *number = arena_printf(printer->text.arena, "%4d", line);
    const char *cut = left > line_start ? "..." : "";
    text_printf(&printer->text, " %s | %s", number, cut);
    int first_cell = add_source(printer, text, left, caret, (int)strlen(cut));
    int end_cell = add_source(printer, text, caret, marked, first_cell);
    add_source(printer, text, marked, right, end_cell);
    text_add(&printer->text, right < line_end ? "...\n" : "\n");
    add_caret(printer, (int)strlen(number), first_cell, end_cell);
}

static void add_message(DiagnosticPrinter *printer, Span span, const char *colour,
                        const char *label, const char *message) {
    Position position = span_position(span);
    if (span.file) {
        set_colour(printer, BOLD);
        add_words(printer, span.file->path);
        text_printf(&printer->text, ":%d:%d: ", position.line, position.column);
    }
    set_colour(printer, colour);
    text_printf(&printer->text, "%s:", label);
    set_colour(printer, RESET);
    text_add_char(&printer->text, ' ');
    add_words(printer, message);
    text_add_char(&printer->text, '\n');
    if (span.file)
        add_line(printer, span, position.line);
}

static void add_diagnostic(DiagnosticPrinter *printer, const Diagnostic *diagnostic) {
    if (!diagnostic->span.file)
        text_add(&printer->text, "kiln: ");
    add_message(printer, diagnostic->span, severities[diagnostic->severity].colour,
                severities[diagnostic->severity].name, diagnostic->message);
    int hidden = diagnostic->notes.count - MAX_PRINTED_NOTES;
    for (int i = 0; i < diagnostic->notes.count; i++) {
        const Note *note = &diagnostic->notes.items[i];
        // Of a long chain of calls, the two ends say the most.
        int past_middle = i - (MAX_PRINTED_NOTES / 2);
        if (hidden < 2 || past_middle < 0 || past_middle >= hidden)
            add_message(printer, note->span, CYAN, "note", note->message);
        else if (past_middle == 0)
            text_printf(&printer->text, "(%d more notes)\n", hidden);
    }
    if (diagnostic->fix)
        add_message(printer, (Span){0}, GREEN, "fix", diagnostic->fix);
}

// Errors have first call on the room, so that warnings cannot hide why a build failed.
static void add_for_people(DiagnosticPrinter *printer, const Ranked *ranked, int count) {
    int room[] = {MAX_PRINTED_DIAGNOSTICS, MAX_PRINTED_DIAGNOSTICS, MAX_PRINTED_DIAGNOSTICS};
    for (int i = 0; i < count; i++)
        for (int lesser = SEVERITY_ADVICE; lesser > (int)ranked[i].diagnostic->severity; lesser--)
            room[lesser]--;
    for (int i = 0; i < count; i++)
        if (room[ranked[i].diagnostic->severity]-- > 0)
            add_diagnostic(printer, ranked[i].diagnostic);
    if (count > MAX_PRINTED_DIAGNOSTICS)
        text_printf(&printer->text, "kiln: %d more not shown\n", count - MAX_PRINTED_DIAGNOSTICS);
}

static void add_json_message(Text *text, Span span, const char *message) {
    if (span.file) {
        Position start = span_position(span);
        Position end = span_position((Span){span.file, span.end, span.end});
        text_add(text, "\"file\": ");
        text_add_json_string(text, span.file->path);
        text_printf(text, ", \"line\": %d, \"column\": %d, \"end_line\": %d, \"end_column\": %d, ",
                    start.line, start.column, end.line, end.column);
    }
    text_add(text, "\"message\": ");
    text_add_json_string(text, message);
}

static void add_json_diagnostic(Text *text, const Diagnostic *diagnostic) {
    text_printf(text, "{\"severity\": \"%s\", ", severities[diagnostic->severity].name);
    add_json_message(text, diagnostic->span, diagnostic->message);
    text_add(text, ", \"notes\": [");
    LIST_EACH (note, &diagnostic->notes) {
        text_add(text, note == diagnostic->notes.items ? "{" : ", {");
        add_json_message(text, note->span, note->message);
        text_add_char(text, '}');
    }
    text_add_char(text, ']');
    if (diagnostic->fix) {
        text_add(text, ", \"fix\": ");
        text_add_json_string(text, diagnostic->fix);
    }
    text_add_char(text, '}');
}

static void add_json(Text *text, const Ranked *ranked, int count) {
    text_add_char(text, '[');
    for (int i = 0; i < count; i++) {
        text_add(text, i ? ", " : "");
        add_json_diagnostic(text, ranked[i].diagnostic);
    }
    text_add(text, "]\n");
}

void diagnostics_print(const Diagnostics *diagnostics, DiagnosticStyle style, FILE *stream) {
    DiagnosticPrinter printer = {{.arena = diagnostics->arena}, style == STYLE_COLOUR};
    const Ranked *ranked = sort_by_place(diagnostics->arena, diagnostics);
    if (style == STYLE_JSON)
        add_json(&printer.text, ranked, diagnostics->list.count);
    else
        add_for_people(&printer, ranked, diagnostics->list.count);
    // One write, so that the messages of a parallel build do not mix.
    fwrite(text_string(&printer.text), 1, printer.text.length, stream);
}

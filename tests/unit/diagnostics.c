// How diagnostics are collected and printed.
#include "base/diagnostics.h"
#include "base/text.h"
#include "base/utf8.h"

#include <criterion/criterion.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

static Arena arena;
static Diagnostics diagnostics = {.arena = &arena};

static void release(void) {
    arena_release(&arena);
}

TestSuite(diagnostics, .fini = release);

static const SourceFile *file_of(const char *text) {
    return source_new(&arena, "a.yaml", "a.yaml", text, (uint32_t)strlen(text));
}

static Span find(const SourceFile *file, const char *word) {
    uint32_t start = (uint32_t)(strstr(file->text, word) - file->text);
    return (Span){file, start, start + (uint32_t)strlen(word)};
}

static const char *printed(DiagnosticStyle style) {
    char *chars = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&chars, &size);
    diagnostics_print(&diagnostics, style, stream);
    fclose(stream);
    const char *copy = arena_string(&arena, chars, size);
    free(chars);
    return copy;
}

Test(diagnostics, come_once_each_in_the_order_of_their_places) {
    const SourceFile *file = file_of("one\r\ntwo\r\n");
    Diagnostic *error = report_error(&diagnostics, find(file, "two"), "second");
    add_note(&diagnostics, error, (Span){0}, "why");
    add_fix(&diagnostics, error, "how");
    add_note(&diagnostics, report_error(&diagnostics, find(file, "two"), "second"), (Span){0},
             "no");
    report_warning(&diagnostics, find(file, "ne"), "first");
    report_error(&diagnostics, (Span){0}, "nowhere");
    cr_assert_str_eq(printed(STYLE_PLAIN), "a.yaml:1:2: warning: first\n"
                                           "    1 | one\n"
                                           "      |  ^~\n"
                                           "a.yaml:2:1: error: second\n"
                                           "    2 | two\n"
                                           "      | ^~~\n"
                                           "note: why\n"
                                           "fix: how\n"
                                           "kiln: error: nowhere\n");
}

Test(diagnostics, the_caret_allows_for_tabs_and_wide_characters) {
    report_error(&diagnostics, find(file_of("a\té漢 x漢"), "x漢"), "here");
    cr_assert_str_eq(printed(STYLE_PLAIN), "a.yaml:1:6: error: here\n"
                                           "    1 | a   é漢 x漢\n"
                                           "      |         ^~~\n");
}

Test(diagnostics, widths_do_not_depend_on_the_locale) {
    cr_assert(setlocale(LC_ALL, "C"));
    cr_assert_eq(character_width(0x6F22), 2);
    cr_assert_eq(character_width(0x1F600), 2);
    cr_assert_eq(character_width(0x0301), 0);
    cr_assert_eq(character_width(0x05B0), 0);
    cr_assert_eq(character_width(0x10FFFF), 1);
    cr_assert_eq(MB_CUR_MAX, 1, "the thread's locale is left as it was");
}

Test(diagnostics, a_long_line_is_shown_around_the_caret) {
    Text line = {.arena = &arena};
    for (int i = 0; i < 2000; i++)
        text_add(&line, i == 1000 ? "X" : "é");
    report_error(&diagnostics, find(file_of(line.chars), "X"), "here");
    const char *text = printed(STYLE_PLAIN);
    cr_assert(strstr(text, "a.yaml:1:1001: error: here\n    1 | ...é"));
    cr_assert(strstr(text, arena_printf(&arena, "é...\n      | %33s^\n", "")));
    cr_assert_lt(strlen(text), 300);
}

Test(diagnostics, only_the_colour_style_sends_escapes_to_the_terminal) {
    report_error(&diagnostics, find(file_of("\033[2J x"), "x"), "\033[2J");
    cr_assert_null(strchr(printed(STYLE_PLAIN), '\033'));
    cr_assert(strstr(printed(STYLE_COLOUR), "\033[1;31merror:\033[0m"));
    cr_assert_null(strstr(printed(STYLE_COLOUR), "\033[2J"));
}

Test(diagnostics, json_is_one_array) {
    cr_assert_str_eq(printed(STYLE_JSON), "[]\n");
    diagnostics.warnings_are_errors = true;
    Diagnostic *error = report_warning(&diagnostics, find(file_of("é b\nc"), "b\nc"), "\"\\\t\xFF");
    add_note(&diagnostics, error, (Span){0}, "why");
    add_fix(&diagnostics, error, "a\nb");
    cr_assert_str_eq(printed(STYLE_JSON),
                     "[{\"severity\": \"error\", \"file\": \"a.yaml\", \"line\": 1, \"column\": 3, "
                     "\"end_line\": 2, \"end_column\": 2, \"message\": \"\\\"\\\\\\u0009\uFFFD\", "
                     "\"notes\": [{\"message\": \"why\"}], \"fix\": \"a\\nb\"}]\n");
}

Test(diagnostics, a_flood_of_warnings_does_not_hide_an_error) {
    for (int i = 0; i < MAX_PRINTED_DIAGNOSTICS + 9; i++)
        report_warning(&diagnostics, (Span){0}, "%d", i);
    report_error(&diagnostics, (Span){0}, "the cause");
    cr_assert(strstr(printed(STYLE_PLAIN),
                     "warning: 48\nkiln: error: the cause\nkiln: 10 more not shown\n"));
}

Test(diagnostics, excerpts_are_one_short_line) {
    const SourceFile *file = file_of(arena_printf(&arena, "a +\n\t b %0100d end", 0));
    cr_assert_str_eq(span_excerpt(&arena, find(file, "a +\n\t b ")), "a + b");
    cr_assert_str_eq(span_excerpt(&arena, (Span){file, 0, file->length}),
                     arena_printf(&arena, "a + b %034d ... %016d end", 0, 0));
}

Test(diagnostics, only_close_names_are_suggested) {
    const char *const names[] = {"x", "body", "params", "barrier"};
    cr_assert_str_eq(closest_name("bdoy", names, COUNT_OF(names)), "body");
    cr_assert_str_eq(closest_name("PARAM", names, COUNT_OF(names)), "params");
    cr_assert_null(closest_name("y", names, COUNT_OF(names)));
    cr_assert_null(closest_name("malloc", names, COUNT_OF(names)));
}
